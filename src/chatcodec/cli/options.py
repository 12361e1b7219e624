"""Options that several commands share. Each is a decorator, named after the parameter that it fills."""

from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)
INPUT = click.Path(dir_okay=False, allow_dash=True)


def _split_codes(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> object:
    codes = tuple(code.strip() for value in values for code in value.split(","))
    return "all" if "all" in codes else codes


to = click.option("--to", required=True, metavar="DIALECT", help="Dialect to write, as NAME or NAME@VARIANT.")
source = click.option(
    "--from", "source", metavar="DIALECT", help="Dialect to read.  [default: detected per conversation]"
)
# Gives "all" or a tuple of codes, as the library's `allow` takes them.
allow = click.option(
    "--allow",
    multiple=True,
    metavar="CODE|all",
    callback=_split_codes,
    help="Accept this content loss. Repeat it, or join codes with commas.",
)
signatures_from = click.option(
    "--signatures-from",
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
    help="How a Redis export lists its messages, where its keys do not say.",
)
