"""`chatcodec convert`."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click

from chatcodec import codec
from chatcodec.cli import options
from chatcodec.cli.conversion import Conversion, Outcome, Tally
from chatcodec.cli.status import run_status, say_error
from chatcodec.cli.summary import say_changes, say_losses
from chatcodec.cli.terminal import Progress, counted, say
from chatcodec.cli.values import FILE, OUTPUT
from chatcodec.files import AtomicFile, Order, open_input, refuse_overwrite
from chatcodec.workers import ordered_map

# With --report, the errors after these are there alone.
_ERRORS_SHOWN = 20


@click.command(short_help="Convert a file of conversations to another dialect.")
@options.input
@options.to
@options.source
@click.option(
    "--output",
    "-o",
    type=OUTPUT,
    help="Write this file, whole or not at all.  [default: standard output]",
)
@options.allow
@click.option("--report", type=FILE, help="Write each loss, change and error here, as JSON Lines.")
@click.option("--rejects", type=FILE, help="Keep the conversations that fail here, and write the others.")
@options.signatures_from
@options.edits
@options.order
@options.lines
@options.jobs
def convert(
    input: str,
    output: Path | None,
    report: Path | None,
    rejects: Path | None,
    order: Order | None,
    lines: bool,
    jobs: int | None,
    **how: Any,
) -> None:
    """Convert the conversations in INPUT (default: standard input) to another dialect.

    INPUT holds one conversation, JSON Lines, a map of conversations or a store's export, and may be
    compressed. One conversation gives one JSON document; a container for many gives JSON Lines.
    A conversation that would lose content is refused until you allow that loss.

    \b
    Examples:
      chatcodec convert chat.json --to openai
      chatcodec convert chats.jsonl.gz --to langchain4j -o out.jsonl \\
          --allow reasoning --report losses.jsonl --rejects rest.jsonl
    """
    codec.check_options(how["to"], how["source"], how["allow"], how["signatures_from"])
    if output == Path("-"):
        output = None
    refuse_overwrite(
        {
            "the input": sys.stdin if input == "-" else input,
            "-o" if output else "standard output": output or sys.stdout,
            "--report": report,
            "--rejects": rejects,
        }
    )
    with ExitStack() as stack:
        opened = stack.enter_context(open_input(input, order, lines=lines))
        files = [
            stack.enter_context(AtomicFile(path)) if path else None for path in (output, report, rejects)
        ]
        run = _Run(*files)
        conversion = Conversion(**how, as_lines=opened.many, reporting=report is not None)
        with (
            # Lines of output would tear a bar that shares their terminal.
            Progress("converting", opened.size, hidden=not output and sys.stdout.isatty()) as progress,
            closing(ordered_map(conversion, opened.batches(), jobs)) as outcomes,
        ):
            for outcome in outcomes:
                run.write(outcome)
                progress.update(opened.position, counted(run.tally.total, "conversation"))
        written = run.finish(opened.many)
    if opened.many or written:
        _summarise(run.tally, conversion.to)
    if run.tally.total > run.tally.converted and opened.many:
        _say_whereabouts(run.tally, None if written else output, report, rejects)
    sys.exit(run_status(run.tally.failed, run.tally.refused))


class _Run:
    """Sends the outcome of each batch to the files and the terminal."""

    def __init__(
        self, output: AtomicFile | None, report: AtomicFile | None, rejects: AtomicFile | None
    ) -> None:
        self.tally = Tally()
        self._output = output
        self._report = report
        self._rejects = rejects

    def write(self, outcome: Outcome) -> None:
        earlier = self.tally.total - self.tally.converted
        self.tally.add(outcome.tally)
        (self._output or sys.stdout.buffer).write(outcome.output)
        if self._report:
            self._report.write(outcome.report)
        if self._rejects:
            self._rejects.write(outcome.rejects)
        for error in outcome.errors[: max(_ERRORS_SHOWN - earlier, 0)] if self._report else outcome.errors:
            say_error(error)
        for change in outcome.changes:
            say(change)

    def finish(self, many: bool) -> bool:
        """Commit the files, and say whether the output was among them."""
        sys.stdout.flush()
        accounted_for = self.tally.converted == self.tally.total or (many and self._rejects is not None)
        # The output comes last: it must never stand without the rejects that it lacks.
        for file in (self._rejects, self._report, self._output if accounted_for else None):
            if file:
                file.commit()
        return accounted_for


def _summarise(tally: Tally, to: str) -> None:
    count = counted(tally.total, "conversation")
    if tally.converted < tally.total:
        count = f"{tally.converted:,} of {count}"
    sources = f" from {', '.join(sorted(tally.sources))}" if tally.sources else ""
    losses = f", {counted(tally.losses.total(), 'loss', 'losses')}" if tally.losses else ", no losses"
    say(f"converted {count}{sources} to {to}{losses if tally.converted else ''}")
    say_losses(tally.losses)
    say_changes(tally.changes)
    for advice, times in sorted(tally.advice.items()):
        say(f"note on {counted(times, 'conversation')}: {advice}")


def _say_whereabouts(tally: Tally, unwritten: Path | None, report: Path | None, rejects: Path | None) -> None:
    if tally.failed:
        say(f"{tally.failed:,} could not be read")
    if tally.refused:
        codes = ",".join(sorted(tally.refusals))
        say(f"{tally.refused:,} refused for content loss; to accept that, pass --allow {codes}")
    if report and tally.failed + tally.refused > _ERRORS_SHOWN:
        say(f"the first {_ERRORS_SHOWN} errors are above, and all are in {report}")
    if rejects:
        say(f"kept {counted(tally.failed + tally.refused, 'conversation')} unchanged in {rejects}")
    if unwritten:
        say(f"{unwritten} was not written; pass --rejects FILE to write the good conversations")
