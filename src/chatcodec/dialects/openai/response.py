"""A chat completion: its first choice is the conversation's one message."""

from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.copies import tied_anew
from chatcodec.dialects.envelope import REQUEST
from chatcodec.dialects.reader import Reader
from chatcodec.dialects.usage import OPENAI_USAGE, read_usage, write_usage
from chatcodec.dialects.wire import Leftovers
from chatcodec.dialects.writer import Writer
from chatcodec.model import AssistantMessage, Conversation, Extra, jsontext

# Where the extras of the first choice are kept, and the other choices.
_CHOICE_PATHS = (("$choice",), ("$choices",))


def find_message(request: dict[str, Any]) -> tuple[Any, str] | None:
    match request:
        case {"choices": [{"message": dict(message)}, *_]} if "messages" not in request:
            return [message], ".choices[0].message"
    return None


def read_response(
    reader: Reader, conversation: Conversation, request: dict[str, Any], leftovers: Leftovers
) -> Conversation:
    """Move usage, model and finish reason from the response to its message."""
    first, *others = request.pop("choices")
    choice = {key: value for key, value in first.items() if key != "message" and (key, value) != ("index", 0)}
    message = conversation.messages[0]
    if isinstance(message, AssistantMessage):
        usage = None
        if isinstance(request.get("usage"), dict):
            usage, rest = read_usage(request.pop("usage"), OPENAI_USAGE, (REQUEST, "usage"))
            leftovers += rest
        model = request.pop("model") if isinstance(request.get("model"), str) else None
        reason = choice.pop("finish_reason") if isinstance(choice.get("finish_reason"), str) else None
        message = tied_anew(message, replace(message, usage=usage, model=model, finish_reason=reason))
    if request.get("object") == "chat.completion":
        del request["object"]
    leftovers += [(("$choice", key), value) for key, value in choice.items()]
    extras = (Extra(reader.family, ("$choices",), jsontext.copy(others), content=True),) if others else ()
    return replace(conversation, messages=(message,), extras=extras, spelling=reader.spelling(["completion"]))


def write_response(writer: Writer, conversation: Conversation, item: Any) -> dict[str, Any]:
    choice = {"message": item}
    written: dict[str, Any] = {"object": "chat.completion", "choices": [choice]}
    message = conversation.messages[0]
    if isinstance(message, AssistantMessage):
        if message.finish_reason is not None:
            choice["finish_reason"] = message.finish_reason
        if message.model is not None:
            written["model"] = message.model
        if message.usage is not None:
            written["usage"] = write_usage(message.usage, OPENAI_USAGE)
    spare: dict[str, Any] = {"$choice": choice}
    writer.place_each([extra for extra in conversation.extras if extra.path[:1] in _CHOICE_PATHS], spare)
    choice.setdefault("index", 0)
    if isinstance(others := spare.get("$choices"), list):
        written["choices"] += others
    return written
