"""LiteLLM appends Gemini's signature to a call's id, as clients of any of its APIs send an id back.

Such an id stays whole in the model and in its own dialect. Anywhere else the signature is taken out of it.
"""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from chatcodec.history.pairing import CallIds, calls
from chatcodec.model import Message, Part, Signature, ToolCall, ToolResult

SEPARATOR = "__thought__"


def signature_in(call_id: str | None) -> Signature | None:
    token = call_id and call_id.partition(SEPARATOR)[2]
    return Signature(token, "google") if token else None


def signature_of(part: Part) -> Signature | None:
    """As for LiteLLM, a signature in a field of its own outranks one in the id."""
    return part.signature or (signature_in(part.id) if type(part) is ToolCall else None)


def hides_signature(call: ToolCall) -> bool:
    """Whether the id holds a signature other than the one that counts."""
    inside = signature_in(call.id)
    return inside is not None and call.signature is not None and inside.value != call.signature.value


def bare_ids(messages: Sequence[Message], is_own: Callable[[Message], bool]) -> dict[str, str]:
    """A new id for each signed one that no own message keeps. Ids that differed still differ."""
    uses = [(call.id, messages[index]) for (index, _), call in calls(messages)]
    called = {call_id for call_id, _ in uses}
    uses += [
        (each.call_id, each) for each in messages if type(each) is ToolResult and each.call_id not in called
    ]
    kept = {call_id for call_id, message in uses if is_own(message)}
    maker = CallIds(messages)
    new: dict[str, str] = {}
    for old, _ in uses:
        if old and signature_in(old) and old not in kept and old not in new:
            head = old.partition(SEPARATOR)[0]
            new[old] = head if head and head not in maker.taken else maker.make(head, "")
            maker.taken.add(new[old])
    return new


def with_new_id(call: ToolCall, call_id: str) -> ToolCall:
    """The call under another id, with the signature that the old one held."""
    return replace(call, id=call_id, signature=signature_of(call))
