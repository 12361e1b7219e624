"""Options that several commands share. Each is a decorator, named after the parameter that it fills."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from chatcodec.cli.values import INPUT, NAME
from chatcodec.edits import Edits


def _given_or_piped(context: click.Context, _argument: click.Parameter, path: str | None) -> str:
    if path is None and sys.stdin.isatty():
        raise click.UsageError("Name a file, or pipe one in.", context)
    return path or "-"


def _split_codes(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> object:
    codes = tuple(code.strip() for value in values for code in value.split(","))
    return "all" if "all" in codes else codes


input = click.argument("input", type=INPUT, required=False, callback=_given_or_piped)
to = click.option(
    "--to",
    required=True,
    type=NAME,
    metavar="DIALECT",
    help="Dialect to write, as NAME or NAME@VARIANT. `chatcodec dialects` lists them.",
)
source = click.option(
    "--from",
    "source",
    type=NAME,
    metavar="DIALECT",
    help="Dialect to read.  [default: detected per conversation]",
)
# Gives "all" or a tuple of codes, as the library's `allow` takes them.
allow = click.option(
    "--allow",
    multiple=True,
    type=NAME,
    metavar="CODE|all",
    callback=_split_codes,
    help="Accept this content loss. Repeat it, or join codes with commas.",
)
signatures_from = click.option(
    "--signatures-from",
    type=NAME,
    metavar="PROVIDER",
    help="The provider that made the reasoning signatures, where the source does not say.",
)
jobs = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(min=1),
    metavar="N",
    help="Worker processes for large input.  [default: one per core]",
)
order = click.option(
    "--order",
    type=click.Choice(["oldest-first", "newest-first"]),
    help="How the input lists its messages. Some Redis exports need it.",
)
lines = click.option(
    "--lines", is_flag=True, help="The input is JSON Lines, though it may have one line and no such name."
)

_EDITS = [
    click.option("--apply-removals", is_flag=True, help="Apply pending removals, as LangGraph would."),
    click.option("--merge-chunks", is_flag=True, help="Sum each run of stream chunks into one message."),
    click.option(
        "--keep-last",
        type=click.IntRange(min=0),
        metavar="N",
        help="Keep the last N messages, the system message among them. A call stays with its results.",
    ),
    click.option("--upgrade", is_flag=True, help="Give legacy calls ids and write today's spellings."),
    click.option("--repair", is_flag=True, help="Mend what the target would reject, and list each change."),
]


def edits(command: Callable[..., None]) -> Callable[..., None]:
    """The editing options, handed to a command as one `edits: Edits | None`."""

    @wraps(command)
    def with_edits(**given: Any) -> None:
        asked = {name: given.pop(name) for name in Edits.__struct_fields__}
        command(**given, edits=Edits(**asked) or None)

    for option in reversed(_EDITS):
        option(with_edits)
    return with_edits
