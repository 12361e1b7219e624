"""`chatcodec detect`."""

import sys
from collections import Counter

import click

from chatcodec import codec
from chatcodec.cli import options
from chatcodec.cli.status import run_status, say_error
from chatcodec.cli.terminal import Progress, counted, say
from chatcodec.files import open_input
from chatcodec.model.errors import DecodeError


@click.command(short_help="Name the dialect of a file's conversations.")
@options.input
@options.lines
def detect(input: str, lines: bool) -> None:
    """Name the dialect of the conversations in INPUT (default: standard input).

    A file that mixes dialects gives one name a line, the commonest first.
    """
    found: Counter[str] = Counter()
    failed = 0
    # A dialect does not depend on the order of the messages, so a Redis export need not state it.
    with (
        open_input(input, "oldest-first", lines=lines) as opened,
        Progress("reading", opened.size) as progress,
    ):
        for batch in opened.batches():
            for record in batch:
                try:
                    found[codec.detect(record.data)] += 1
                except DecodeError as error:
                    failed += 1
                    say_error(record.locate(error))
            progress.update(opened.position, counted(found.total() + failed, "conversation"))
    for name, _ in found.most_common():
        click.echo(name)
    if opened.many:
        shares = ", ".join(f"{count:,} {name}" for name, count in found.most_common())
        say(counted(found.total() + failed, "conversation") + (f": {shares}" if shares else ""))
    sys.exit(run_status(failed, refused=0))
