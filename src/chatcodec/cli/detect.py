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

    A file that mixes dialects gives one name a line, the commonest first. A conversation without
    messages fits every dialect, so it names none.
    """
    found: Counter[str] = Counter()
    empty = failed = 0
    # A dialect does not depend on the order of the messages, so a Redis export need not state it.
    with (
        open_input(input, "oldest-first", lines=lines) as opened,
        Progress("reading", opened.size) as progress,
    ):
        for batch in opened.batches():
            for record in batch:
                try:
                    dialect, conversation = codec.read(record.data, spelling=False)
                except DecodeError as error:
                    failed += 1
                    say_error(record.locate(error))
                    continue
                if conversation.messages:
                    found[dialect] += 1
                else:
                    empty += 1
            progress.update(opened.position, counted(found.total() + empty + failed, "conversation"))
    for name, _ in found.most_common():
        click.echo(name)
    if opened.many or empty:
        kinds = [*found.most_common(), ("without messages", empty)]
        shares = ", ".join(f"{count:,} {name}" for name, count in kinds if count)
        say(counted(found.total() + empty + failed, "conversation") + (f": {shares}" if shares else ""))
    sys.exit(run_status(failed, refused=0))
