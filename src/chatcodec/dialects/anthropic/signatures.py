"""On newer models a thinking block's signature also covers the system prompt, the tools and all before it."""

from collections.abc import Sequence

from chatcodec.dialects.report import Note
from chatcodec.model import LOSS_CODES, Message, Reasoning

# Any client would have sent these to Anthropic the way that they are written here.
_AS_IT_WAS_SENT = frozenset(
    {"developer-role", "chunk-as-message", "blank-arguments", "turns-regrouped", "removal", "weight"}
    | {"speaker-names", "standard-role", "tool-schema"}
)


def voided_signatures(messages: Sequence[Message], notes: Sequence[Note]) -> list[Note]:
    """A loss for each signed block that was written after something that the conversion changed."""
    changed = [
        -1 if index is None or code == "system-hoisted" else index
        for code, index, _, _ in notes
        if LOSS_CODES[code][0] != "metadata" and code not in _AS_IT_WAS_SENT
    ]
    if not changed:
        return []
    first = min(changed)
    dropped = {(index, place) for code, index, place, _ in notes if code == "reasoning"}
    mended = any(note[:2] == ("half-emoji", first) for note in notes)
    voided: list[Note] = []
    for index in range(max(first, 0), len(messages)):
        # In the message that changed, what follows a block does not count.
        is_after = index > first or mended
        for position, part in enumerate(messages[index].parts):
            if type(part) is not Reasoning:
                continue
            place = f".parts[{position}]"
            if (index, place) in dropped:
                is_after = True
            elif is_after and part.signature:
                voided.append(("signature-context", index, f"{place}.signature", None))
    return voided
