"""Reading every conversation of a file, for the commands that only look."""

from collections.abc import Iterator
from typing import NamedTuple

import click

from chatcodec.cli.status import say_error
from chatcodec.cli.values import NAME
from chatcodec.dialects.registry import lookup
from chatcodec.files import Order, open_input
from chatcodec.model import Conversation, DecodeError

target = click.option(
    "--for",
    "target",
    type=NAME,
    metavar="DIALECT",
    help="Also apply this dialect's own rules, as NAME or NAME@VARIANT.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON Lines instead of text.")


class Found(NamedTuple):
    conversation: Conversation
    dialect: str
    file: str
    line: int | None

    @property
    def place(self) -> str:
        """Such as "chats.jsonl:41 (s1)"."""
        place = f"{self.file}:{self.line}" if self.line else self.file
        return place if self.conversation.id is None else f"{place} ({self.conversation.id})"


class Reader:
    """Goes on past a conversation that cannot be read, after saying why."""

    def __init__(self, path: str, dialect: str | None, order: Order | None) -> None:
        if dialect is not None:
            lookup(dialect)
        self._path, self._dialect, self._order = path, dialect, order
        self.many = False
        self.read = 0
        self.failed = 0

    def __iter__(self) -> Iterator[Found | None]:
        """None stands for a conversation that failed, so that the others keep their positions."""
        with open_input(self._path, self._order) as opened:
            self.many = opened.many
            for record in opened.records():
                try:
                    dialect, conversation = record.read(self._dialect)
                except DecodeError as error:
                    if not self.many:
                        raise
                    self.failed += 1
                    say_error(error)
                    yield None
                else:
                    self.read += 1
                    yield Found(conversation, dialect, record.file, record.line)
