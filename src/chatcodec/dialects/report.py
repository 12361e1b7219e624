"""Losses as writers note them: cheap tuples, which become `Loss` values when somebody asks."""

from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter

from chatcodec.model import LOSS_CODES, Extra, KeyPath, Loss

# The code, the message's index, the path inside that message, and the extra that was lost, if it was one.
Note = tuple[str, int | None, str, Extra | None]

CONTENT_CODES = frozenset(code for code, (kind, _) in LOSS_CODES.items() if kind == "content")


def losses_of(notes: Sequence[Note]) -> tuple[Loss, ...]:
    """The notes as losses: the conversation's own, then those of its messages in order."""
    if not notes:
        return ()
    of_conversation, of_messages = [], []
    for code, index, place, extra in notes:
        kind, detail = LOSS_CODES[code]
        if extra is not None:
            place, detail = f"{place}.extras", _naming(extra.dialect, extra.path)
        if index is None:
            of_conversation.append(Loss(code, kind, index, f"${place}", detail))
        else:
            of_messages.append(Loss(code, kind, index, f"$.messages[{index}]{place}", detail))
    return (*of_conversation, *sorted(of_messages, key=attrgetter("message")))


@lru_cache(maxsize=256)
def _naming(dialect: str, path: KeyPath) -> str:
    keys = ".".join([key[:60] for key in path if key != "$request"][:8])
    return f"only {dialect} has a place for {keys!r}"
