"""`chatcodec dialects`."""

import click

from chatcodec.cli.terminal import say
from chatcodec.dialects import registry
from chatcodec.model.losses import LOSS_CODES


@click.command(short_help="List the dialects and their variants, or the loss codes.")
@click.option("--losses", is_flag=True, help="List the loss codes instead.")
def dialects(losses: bool) -> None:
    """List the dialects that --from and --to take. Write a variant as NAME@VARIANT."""
    if losses:
        rows = [(code, f"{kind}: {meaning}") for code, (kind, meaning) in LOSS_CODES.items()]
    else:
        rows = [(name, _described(name)) for name in registry.names()]
    table = click.HelpFormatter()
    table.write_dl(rows)
    click.echo(table.getvalue(), nl=False)
    for fault in () if losses else registry.faults():
        say(fault)


def _described(name: str) -> str:
    dialect = registry.lookup(name).dialect
    variants = " ".join(f"@{variant}" for variant in dialect.variants)
    return f"{dialect.summary} ({variants})" if variants else dialect.summary
