"""Run the command in this process, and read the run as a transcript."""

import shlex
from typing import NamedTuple

from click.testing import CliRunner

from chatcodec.cli import main


class Run(NamedTuple):
    command: str
    status: int
    stdout: str
    stderr: str

    @property
    def transcript(self):
        """The command, its standard output, its standard error after "! ", and its exit status."""
        notices = [f"! {line}" for line in self.stderr.splitlines()]
        return "\n".join([f"$ {self.command}", *self.stdout.splitlines(), *notices, f"[{self.status}]"])


def run(*args, stdin=None):
    args = [str(arg) for arg in args]
    result = CliRunner().invoke(main, args, input=stdin, catch_exceptions=False, terminal_width=80)
    return Run(shlex.join(["chatcodec", *args]), result.exit_code, result.stdout, result.stderr)
