"""The benchmark command. It prints Markdown, each section as it ends."""

import os
import tempfile
import time
import traceback
from itertools import chain
from pkgutil import resolve_name

import click
import pytest

from benchmarks.report import Run, hardware, versions

# Each section is a function of its name in this module, imported only when it is asked for.
SECTIONS = {
    "library": "library",
    "pairs": "library",
    "rosetta": "library",
    "growth": "growth",
    "history": "history",
    "command": "command",
    "migration": "migration",
    "stores": "stores",
    "spark": "spark",
}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--seed", default=1, show_default=True, help="Seed of the generated conversations.")
@click.option("--quick", is_flag=True, help="A twentieth of the input and fewer rounds; rough figures only.")
def main(sections: tuple[str, ...], seed: int, quick: bool) -> None:
    """Time chatcodec beside its rivals, in the sections named or in all.

    It needs Linux and the extra `bench`; `stores` needs .ci/install-servers, and `spark` needs Java.
    """
    click.echo(f"{versions()}.\n{hardware()}. Seed {seed}{', quick' if quick else ''}.\n")
    with tempfile.TemporaryDirectory() as bytecode:
        # Every process that is timed finds its bytecode cached, as it would in an installed package.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = bytecode
        failed = [name for name in sections or SECTIONS if not _print_section(name, Run(seed, quick))]
    if failed:
        raise click.ClickException(f"these sections failed: {', '.join(failed)}")


def _print_section(name: str, run: Run) -> bool:
    """Whether it ran to its end. One that fails, as for a missing server, does not stop the others."""
    start = time.perf_counter()
    try:
        section = resolve_name(f"benchmarks.{SECTIONS[name]}:{name}")
        for block in chain([f"## {name}", section.__doc__], section(run)):
            click.echo(f"{block}\n")
    except (Exception, pytest.fail.Exception):
        traceback.print_exc()
        return False
    click.echo(f"({name} took {time.perf_counter() - start:.0f} s)\n", err=True)
    return True


main()
