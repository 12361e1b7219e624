"""The `chatcodec` command: a table of commands, each imported only when it runs."""

from importlib import import_module
from typing import Any

import click

from chatcodec.cli.status import one_line_errors

# Each module holds a click command under the command's own name.
COMMANDS = {
    "convert": "chatcodec.cli.convert",
    "migrate": "chatcodec.cli.migrate",
    "detect": "chatcodec.cli.detect",
    "dialects": "chatcodec.cli.dialects",
    "conform": "chatcodec.cli.conform",
    "show": "chatcodec.cli.show",
    "diff": "chatcodec.cli.diff",
    "check": "chatcodec.cli.check",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(COMMANDS[cmd_name]), cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with one_line_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with one_line_errors():
            return super().invoke(ctx)


@click.group("chatcodec", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="chatcodec", message="%(prog)s %(version)s")
def main() -> None:
    """Convert stored chat histories between LLM stacks without losing anything silently.

    Data goes to standard output and everything else to standard error.

    \b
    Exit status:
      0  done
      1  unreadable input, failed records or findings
      2  wrong usage
      3  refused, because content would be lost
    """
