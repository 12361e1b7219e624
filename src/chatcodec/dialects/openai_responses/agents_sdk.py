"""What the Agents SDK keeps in an item's `provider_data` when another provider answered."""

from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.reader import Reader
from chatcodec.dialects.spelling import fingerprint
from chatcodec.model import Extra, Reasoning, Signature, ToolCall

PROVIDER_DATA = "provider_data"
THOUGHT_SIGNATURE = "thought_signature"


def holds_content(provider_data: Any) -> bool:
    """Signatures and thinking sit there, beside a model's name and a response's id."""
    return isinstance(provider_data, dict) and not provider_data.keys() <= {"model", "response_id"}


def with_signature(reader: Reader, call: ToolCall) -> ToolCall:
    """Move Gemini's signature from the extras to the call."""
    for at, extra in enumerate(call.extras):
        if extra.path == (PROVIDER_DATA,) and isinstance(extra.value, dict):
            rest = dict(extra.value)
            if (token := rest.pop(THOUGHT_SIGNATURE, None)) and isinstance(token, str):
                extras = (*call.extras[:at], *reader.extras([(extra.path, rest)]), *call.extras[at + 1 :])
                return replace(call, signature=Signature(token, "google"), extras=extras)
    return call


def with_copies_tied(part: Reasoning) -> Reasoning:
    """One thinking block is stored three times. The copies are no content, and an edit voids them."""
    extras = [
        replace(extra, content=False, shadows=fingerprint(part)) if _is_copy(extra, part) else extra
        for extra in part.extras
    ]
    return replace(part, extras=tuple(extras))


def _is_copy(extra: Extra, part: Reasoning) -> bool:
    if extra.path == ("content",):
        return bool(extra.value == [{"type": "reasoning_text", "text": part.text}])
    if extra.path != (PROVIDER_DATA,) or not isinstance(extra.value, dict) or part.signature is None:
        return False
    rest = dict(extra.value)
    block = {"type": "thinking", "thinking": part.text, "signature": part.signature.value}
    return rest.pop("thinking_blocks", None) == [block] and not holds_content(rest)
