"""`chatcodec migrate`."""

import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from itertools import islice
from typing import Any

import click

from chatcodec.cli import options
from chatcodec.cli.status import run_status, say_error
from chatcodec.cli.summary import say_changes, say_losses
from chatcodec.cli.terminal import Progress, counted, say
from chatcodec.cli.values import FILE, NAME
from chatcodec.migration.report import NOTES, Report
from chatcodec.model.errors import ChatcodecError

# With --journal, the rejections after these are there alone.
_REJECTIONS_SHOWN = 20
_NAMES_SHOWN = 10


def _place_option(side: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        f"--{side}-table",
        f"--{side}-prefix",
        f"--{side}-collection",
        f"{side}_name",
        metavar="NAME",
        help=f"The {side}'s table, key prefix or collection.",
    )


@click.command(short_help="Copy the conversations of one store into another.")
@click.argument("source_store", metavar="SOURCE")
@click.argument("target_store", metavar="TARGET")
@click.option(
    "--to", type=NAME, metavar="DIALECT", help="Dialect to write.  [default: that of the target's layout]"
)
@options.source
@options.allow
@click.option("--dry-run", is_flag=True, help="Convert and compare everything, but write nothing.")
@click.option("--journal", type=FILE, help="Append rejections and mapped ids here, as JSON Lines.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON, on standard output.")
@click.option(
    "--source-layout", type=NAME, metavar="NAME|FILE", help="The source's layout.  [default: detected]"
)
@click.option(
    "--target-layout", type=NAME, metavar="NAME|FILE", help="The target's layout.  [default: see above]"
)
@_place_option("source")
@_place_option("target")
@click.option("--id", "ids", multiple=True, metavar="ID", help="Only this conversation. Repeat it for more.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the first N conversations.")
@click.option(
    "--map-ids", is_flag=True, help="Give a repeatable UUID to an id that does not fit or collides."
)
@options.signatures_from
@options.edits
@options.jobs
def migrate(
    source_store: str, target_store: str, source: str | None, ids: tuple[str, ...], as_json: bool, **how: Any
) -> None:
    """Copy the conversations in SOURCE into TARGET.

    Each is a folder, a file, or a sqlite, postgresql, mysql, redis or mongodb URL. An existing target keeps
    its layout; a new one gets that of the dialect's own library.

    SOURCE is only read, and nothing in TARGET is overwritten. A rerun changes nothing, a later run adds
    the new messages, and a run in the other direction is a rollback. The editing options apply to a
    conversation's first write.

    \b
    Examples:
      chatcodec migrate chats.db chats.db --to langchain4j --dry-run
      chatcodec migrate redis://localhost postgresql://app@localhost/app \\
          --to langchain-py --map-ids --journal migration.jsonl
    """
    # Here, so that --help does not wait for the stores' libraries.
    from chatcodec.migration import run

    with ExitStack() as stack:
        watcher = _Watcher(stack, has_journal=how["journal"] is not None)
        try:
            report = run.migrate(
                source_store, target_store, dialect=source, ids=ids or None, progress=watcher, **how
            )
        except (ChatcodecError, OSError, KeyboardInterrupt):
            if watcher.read:
                say(f"stopped after reading {counted(watcher.read, 'conversation')}; run it again to finish")
            raise
    if as_json:
        sys.stdout.buffer.write(report.as_json() + b"\n")
    else:
        _summarise(report)
    if how["journal"] and report.rejected > _REJECTIONS_SHOWN:
        say(f"the first {_REJECTIONS_SHOWN} rejections are above, and all are in {how['journal']}")
    refused = sum(rejection.cause == "content-loss" for rejection in report.rejections)
    sys.exit(run_status(report.rejected - refused, refused))


class _Watcher:
    """Shows the progress bar, and each rejection as it happens."""

    def __init__(self, stack: ExitStack, *, has_journal: bool) -> None:
        self.read = 0
        self._stack = stack
        self._most = _REJECTIONS_SHOWN if has_journal else None
        self._rejected = 0
        self._bar: Progress | None = None

    def __call__(self, report: Report) -> None:
        for rejection in report.rejections[self._rejected : self._most]:
            say_error(rejection)
        self.read, self._rejected = report.read, report.rejected
        if self._bar is None:
            label = "trying" if report.dry_run else "migrating"
            self._bar = self._stack.enter_context(Progress(label, report.total))
        self._bar.update(report.read, counted(report.read, "conversation"))


def _summarise(report: Report) -> None:
    say(f"from {report.source}")
    say(f"to   {report.target} as {report.to}")
    say(
        f"{report.read:,} read = {report.written:,} written + {report.unchanged:,} unchanged"
        f" + {report.rejected:,} rejected"
    )
    if report.written:
        extended = f", {counted(report.extended, 'conversation')} extended" if report.extended else ""
        losses = counted(report.losses.total(), "loss", "losses") if report.losses else "no losses"
        say(f"{counted(report.messages_written, 'message')} written{extended}, {losses}")
    say_losses(report.losses)
    say_changes(report.changes)
    for line in report.advice:
        say(line)
    if report.findings:
        say(f"check finds {_by_code(report.findings)}; --repair mends these in a first write")
    for code, count in sorted(report.notes.items()):
        say(f"{counted(count, 'conversation')}, {code}: {NOTES[code]}")
    if passed := report.passed_over:
        names = ", ".join(map(repr, islice(passed, _NAMES_SHOWN)))
        more = " and more, which --json lists" if len(passed) > _NAMES_SHOWN else ""
        what = counted(passed.total(), "key or file", "keys or files")
        say(f"passed over {what} that did not look like a conversation: {names}{more}")
    if codes := sorted({code for rejection in report.rejections for code in rejection.codes}):
        say(f"to accept the refused content losses, pass --allow {','.join(codes)}")
    if report.dry_run:
        say("this was a dry run: nothing was written")


def _by_code(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counts[code]:,} {code}" for code in sorted(counts))
