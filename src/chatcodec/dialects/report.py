"""Losses as writers note them: cheap tuples, which become `Loss` values when somebody asks."""

from collections.abc import Iterable
from itertools import islice

from chatcodec.model import LOSS_CODES, Extra, Loss

# The code, the message's index, the path inside that message, and the extra that was lost, if it was one.
Note = tuple[str, int | None, str, Extra | None]

CONTENT_CODES = frozenset(code for code, (kind, _) in LOSS_CODES.items() if kind == "content")


def losses_of(notes: Iterable[Note]) -> tuple[Loss, ...]:
    """The notes as losses, in the order of their messages."""
    losses = []
    for code, index, place, extra in notes:
        kind, detail = LOSS_CODES[code]
        if extra is not None:
            keys = ".".join(islice((key[:60] for key in extra.path if key != "$request"), 8))
            place += ".extras"
            detail = f"only {extra.dialect} has a place for {keys!r}"
        path = f"${place}" if index is None else f"$.messages[{index}]{place}"
        losses.append(Loss(code, kind, index, path, detail))
    losses.sort(key=lambda loss: -1 if loss.message is None else loss.message)
    return tuple(losses)
