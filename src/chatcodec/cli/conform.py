"""`chatcodec conform`: run the fixtures against chatcodec or another program."""

import shlex
import sys
from contextlib import ExitStack
from pathlib import Path

import click

from chatcodec.cli.status import Status
from chatcodec.cli.terminal import counted, printable, say
from chatcodec.cli.values import FILE, NAME
from chatcodec.conformance import Outcome, check_chatcodec, check_program, load_cases, reports
from chatcodec.conformance.driver import DEFAULT_TIMEOUT
from chatcodec.conformance.known import load_known_failures, mark_known
from chatcodec.files.output import AtomicFile, refuse_overwrite


def _split_command(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str] | None:
    if text is None:
        return None
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from None
    if not words:
        raise click.BadParameter("It is empty.")
    return words


@click.command(short_help="Test a serializer or store with the fixtures.")
@click.option(
    "--command",
    metavar="CMD",
    callback=_split_command,
    help="The program to test. It is split like a shell command, but no shell runs it.",
)
@click.option(
    "--dialect", type=NAME, metavar="DIALECT", help="What the program reads and writes: NAME or NAME@VARIANT."
)
@click.option(
    "--fixtures",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Run the cases in this folder, not the bundled ones. Repeat it for more.",
)
@click.option("--known-failures", type=FILE, help="Cases that must fail, with the reasons.")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, max=86400, min_open=True),
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for one answer, the program's start included.",
)
@click.option("--junit", type=FILE, help="Write a JUnit XML report.")
@click.option("--json", type=FILE, help="Write a JSON report.")
def conform(
    command: list[str] | None,
    dialect: str | None,
    fixtures: tuple[Path, ...],
    known_failures: Path | None,
    timeout: float,
    junit: Path | None,
    json: Path | None,
) -> None:
    """Check that chatcodec, or your own serializer or store, keeps every fixture's meaning.

    A program reads one history per line and writes each back on one line, or "error: REASON".

    \b
    Examples:
      chatcodec conform
      chatcodec conform --command "node runner.js stored" --dialect langchain-js
    """
    if (command is None) != (dialect is None):
        raise click.UsageError("--command and --dialect go together.")
    refuse_overwrite({"--known-failures": known_failures, "--junit": junit, "--json": json})
    cases = load_cases(*fixtures)
    reasons = load_known_failures(known_failures, cases, dialect) if known_failures else {}
    if command is None or dialect is None:
        run = check_chatcodec(cases)
    else:
        run = check_program(command, dialect, cases, timeout)
    outcomes = []
    with ExitStack() as stack:
        wanted = (junit, reports.junit_report), (json, reports.json_report)
        files = [(stack.enter_context(AtomicFile(path)), render) for path, render in wanted if path]
        for outcome in mark_known(run, reasons):
            click.echo(printable(_line(outcome)))
            outcomes.append(outcome)
        for file, render in files:
            file.write(render(outcomes, dialect or "chatcodec"))
            file.commit()
    if not outcomes:
        raise click.UsageError("Every case is an invalid one, so there is nothing to send.")
    # Its own line may be far above, behind those of the cases that were not run.
    if broken := next((outcome for outcome in outcomes if outcome.status == "broken"), None):
        say(f"the first fault: {broken.explanation}")
    failed = sum(not outcome.passed for outcome in outcomes)
    statuses = ", ".join(f"{count} {status}" for status, count in reports.counts(outcomes).items())
    say(f"{counted(len(outcomes), 'case')}: {statuses}; {f'{failed} failed' if failed else 'passed'}")
    sys.exit(Status.FAILED if failed else Status.DONE)


def _line(outcome: Outcome) -> str:
    known = " (known)" if outcome.known is not None else ""
    return f"{outcome.status:<8}  {outcome.case}{known}  {outcome.explanation}".rstrip()
