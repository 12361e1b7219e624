"""A generateContent response: its first candidate is the conversation's one message."""

import re
from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.pieces import RESPONSE_KEY, PieceWriter
from chatcodec.dialects.reader import Reader
from chatcodec.dialects.usage import UsageKeys, read_usage, write_usage
from chatcodec.dialects.wire import Leftovers, without_nulls
from chatcodec.model import AssistantMessage, Conversation, Extra, Usage, jsontext

_SNAKE_CASE = "snake-case"
_COUNTS = {
    "input_tokens": "promptTokenCount",
    "output_tokens": "candidatesTokenCount",
    "total_tokens": "totalTokenCount",
    "cache_read_tokens": "cachedContentTokenCount",
    "reasoning_tokens": "thoughtsTokenCount",
}
# Where the extras of the first candidate are kept, and the other candidates.
_CANDIDATE, _CANDIDATES = "$candidate", "$candidates"


def _key(camel: str, snake: bool) -> str:
    return re.sub("[A-Z]", r"_\g<0>", camel).lower() if snake else camel


def _usage_keys(snake: bool) -> UsageKeys:
    return {_key(key, snake): name for name, key in _COUNTS.items()}


def find_content(request: dict[str, Any]) -> tuple[Any, str] | None:
    if "contents" in request or "messages" in request:
        return None
    match request:
        case {"candidates": [{"content": dict(content)}, *_]}:
            # A candidate that was cut short may have no role.
            return [{**content, "role": content.get("role") or "model"}], ".candidates[0].content"
        case {"candidates": [{"finishReason": _} | {"finish_reason": _}]}:
            # It was blocked, so there is no message.
            return [], ".candidates"
    blocked = not request.get("candidates") and (
        request.get("promptFeedback") or request.get("prompt_feedback")
    )
    return ([], ".candidates") if blocked else None


def read_response(
    reader: Reader,
    conversation: Conversation,
    request: dict[str, Any],
    leftovers: Leftovers,
    forms: list[str],
) -> Conversation:
    """Move usage, model and finish reason from the response to its message."""
    first, *others = request.pop("candidates")
    candidate = {
        key: value for key, value in first.items() if key != "content" and (key, value) != ("index", 0)
    }
    snake = "finish_reason" in candidate or "usage_metadata" in request or "model_version" in request
    forms += [_SNAKE_CASE] if snake else []

    def take(holder: dict[str, Any], camel: str, kind: type) -> Any:
        return holder.pop(_key(camel, snake)) if isinstance(holder.get(_key(camel, snake)), kind) else None

    messages = conversation.messages
    if isinstance(message := messages[0], AssistantMessage):
        at = (RESPONSE_KEY, _key("usageMetadata", snake))
        usage, rest = read_usage(take(request, "usageMetadata", dict) or {}, _usage_keys(snake), at)
        leftovers += rest
        model, reason = take(request, "modelVersion", str), take(candidate, "finishReason", str)
        messages = (
            replace(message, usage=usage and _count_thoughts(usage, 1), model=model, finish_reason=reason),
        )
    leftovers += [((_CANDIDATE, key), value) for key, value in candidate.items()]
    extras = (Extra(reader.family, (_CANDIDATES,), jsontext.copy(others), content=True),) if others else ()
    return replace(conversation, messages=messages, extras=extras)


def write_response(
    writer: PieceWriter, conversation: Conversation, content: Any, forms: tuple[str, ...]
) -> dict[str, Any]:
    snake = _SNAKE_CASE in forms
    candidate, written = {"content": content}, {}
    if isinstance(message := conversation.messages[0], AssistantMessage):
        candidate |= without_nulls({_key("finishReason", snake): message.finish_reason})
        usage = message.usage and write_usage(_count_thoughts(message.usage, -1), _usage_keys(snake))
        written = without_nulls(
            {_key("usageMetadata", snake): usage, _key("modelVersion", snake): message.model}
        )
    spare: dict[str, Any] = {_CANDIDATE: candidate}
    writer.place_each(
        [each for each in conversation.extras if each.path[0] in (_CANDIDATE, _CANDIDATES)], spare
    )
    return writer.place_response(
        conversation, {"candidates": [candidate, *spare.get(_CANDIDATES, ())], **written}
    )


def _count_thoughts(usage: Usage, sign: int) -> Usage:
    """Gemini counts thoughts apart from the output, and the model within it."""
    if usage.output_tokens is None:
        return usage
    return replace(usage, output_tokens=usage.output_tokens + sign * (usage.reasoning_tokens or 0))
