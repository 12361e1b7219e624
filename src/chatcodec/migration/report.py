"""What a run did. It holds ids and counts, never message text or a password."""

from collections import Counter
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from chatcodec.model import jsontext

REPORT_FORMAT = 1

Cause = Literal["unreadable", "content-loss", "id", "limit", "conflict", "hook", "refused", "read-back"]


class Rejection(Struct, frozen=True):
    """A conversation that did not reach the target."""

    id: str
    cause: Cause
    reason: str
    # The source's row, line or document that is at fault, where one is.
    row: str | None = None
    # For a content loss: the codes that would have to be allowed.
    codes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"conversation {self.id!r}{f', row {self.row}' if self.row else ''}: {self.reason}"


class Side(Struct, frozen=True):
    address: str
    place: str
    layout: str

    def __str__(self) -> str:
        place = "" if self.address in self.place else f", {self.place}"
        return f"{self.address}{place} ({self.layout})"


class Report(Struct, kw_only=True):
    """Always, read = written + unchanged + rejected. In a dry run, "written" is what would be."""

    format: int = REPORT_FORMAT
    source: Side
    target: Side
    to: str
    dry_run: bool
    # Conversations in the source, where that is known beforehand.
    total: int | None = None
    read: int = 0
    written: int = 0
    unchanged: int = 0
    rejected: int = 0
    # Of those written, how many the target already had a part of.
    extended: int = 0
    messages_written: int = 0
    # Each of these counts by code, for what this run wrote.
    losses: Counter[str] = field(default_factory=Counter)
    findings: Counter[str] = field(default_factory=Counter)
    changes: Counter[str] = field(default_factory=Counter)
    # By code, conversations of which there is more to say; see NOTES.
    notes: Counter[str] = field(default_factory=Counter)
    # The source's keys or files that were taken for no conversations, by name or by a pattern that ends in *.
    passed_over: Counter[str] = field(default_factory=Counter)
    # What the target's library may reject although nothing was lost, and the way out.
    advice: list[str] = []
    rejections: list[Rejection] = []

    def as_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields

    def as_json(self) -> bytes:
        return jsontext.dumps(self.as_dict())


NOTES = {
    "tied-order": "some messages have the same place in the store's sequence, so their order is a guess",
    "mapped-id": "the conversation has another id in the target",
    "target-ahead": "the target has all of the source's turns, and later ones",
    "older-turns": "the target starts later than the source; the turns before that were not added",
}
