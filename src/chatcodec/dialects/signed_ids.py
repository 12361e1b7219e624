"""Taking Gemini's signatures out of call ids, so that a writer treats them as it does any other."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from chatcodec.dialects.copies import tied_anew
from chatcodec.dialects.report import Note
from chatcodec.history.signed_ids import SEPARATOR, bare_ids, hides_signature, signature_of, with_new_id
from chatcodec.model import Message, ToolCall, ToolResult


def has_signed_id(messages: Sequence[Message]) -> bool:
    for message in messages:
        if type(message) is ToolResult:
            if SEPARATOR in (message.call_id or ""):
                return True
        else:
            for part in message.parts:
                if type(part) is ToolCall and SEPARATOR in (part.id or ""):
                    return True
    return False


def without_signed_ids(
    messages: Sequence[Message], origins: Sequence[int], is_own: Callable[[Message], bool], notes: list[Note]
) -> Iterator[Message]:
    new = bare_ids(messages, is_own)
    for index, message in zip(origins, messages, strict=True):
        parts = list(message.parts)
        for position, part in enumerate(parts):
            if type(part) is ToolCall and part.id in new:
                notes.append(("signed-id", index, f".parts[{position}].id", None))
                if hides_signature(part):
                    notes.append(("signature", index, f".parts[{position}].id", None))
                parts[position] = tied_anew(part, with_new_id(part, new[part.id]))
        done = replace(message, parts=tuple(parts))
        if type(done) is ToolResult and done.call_id in new:
            notes.append(("signed-id", index, ".call_id", None))
            done = replace(done, call_id=new[done.call_id])
        yield tied_anew(message, done)


def with_stray_signature(call: ToolCall) -> ToolCall:
    """LiteLLM also looks inside `function`. A signature that stands only there is content."""
    signature = signature_of(call)
    held = (None, "", signature and signature.value)
    extras = [
        replace(extra, content=True)
        if isinstance(extra.value, dict) and extra.value.get("thought_signature") not in held
        else extra
        for extra in call.extras
    ]
    return replace(call, extras=tuple(extras))
