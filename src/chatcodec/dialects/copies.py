"""Extras that are second copies of a value. A writer leaves one out in silence once the value is edited."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import replace

from chatcodec.dialects.report import Note
from chatcodec.dialects.spelling import fingerprint
from chatcodec.model import Extra, Message, Node

N = TypeVar("N", bound=Node)


def tied_anew(before: N, after: N) -> N:
    """The node after a change that is no edit, and so must void none of its copies."""
    if not any(extra.shadows for extra in after.extras):
        return after
    old, new = fingerprint(before), fingerprint(after)
    extras = [replace(extra, shadows=new) if extra.shadows == old else extra for extra in after.extras]
    return replace(after, extras=tuple(extras))


def voided_copies(before: Message, after: Message, index: int) -> list[Note]:
    """A loss for each copy that an edit voided."""
    void = {id(extra) for _, extra, holds in _copies(after) if not holds}
    return [
        ("extra-content" if extra.content else "unknown-key", index, place, extra)
        for place, extra, holds in (_copies(before) if void else ())
        if holds and id(extra) in void
    ]


def _copies(message: Message) -> Iterator[tuple[str, Extra, bool]]:
    """Each copy's place, the copy, and whether the value is still as it was."""
    for place, node in [("", message), *((f".parts[{at}]", part) for at, part in enumerate(message.parts))]:
        for extra in node.extras:
            if extra.shadows:
                yield place, extra, extra.shadows == fingerprint(node)
