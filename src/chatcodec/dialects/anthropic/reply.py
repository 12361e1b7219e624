"""What a response says beside its content: id, model, stop reason and usage."""

from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.anthropic.wire import Reply
from chatcodec.dialects.usage import UsageKeys, read_usage, write_usage
from chatcodec.dialects.wire import Leftovers, without_nulls
from chatcodec.model import AssistantMessage, Usage

# A message with these forms has a place against the losses of the same names.
FORMS = ("message-id", "model-name", "finish-reason", "usage")
_USAGE: UsageKeys = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_input_tokens": "cache_read_tokens",
    "cache_creation_input_tokens": "cache_creation_tokens",
    "output_tokens_details": {"thinking_tokens": "reasoning_tokens"},
}


def read_reply(wire: Reply, forms: list[str], leftovers: Leftovers) -> dict[str, Any]:
    """The message's fields."""
    usage = None
    if wire.usage:
        usage, rest = read_usage(wire.usage, _USAGE, ("usage",))
        leftovers += rest
    if wire.type != "message":
        leftovers.append((("type",), wire.type))
    fields = {"id": wire.id, "model": wire.model, "finish_reason": wire.stop_reason, "usage": usage}
    if fields := without_nulls(fields):
        forms += FORMS
    if wire.type == "message":
        forms.append("typed")
    return fields | {"usage": usage and _count_cached(usage, 1)}


def write_reply(message: AssistantMessage, forms: tuple[str, ...]) -> dict[str, Any]:
    written: dict[str, Any] = {"type": "message"} if "typed" in forms else {}
    if FORMS[0] in forms:
        usage = message.usage and write_usage(_count_cached(message.usage, -1), _USAGE)
        written |= {"id": message.id, "model": message.model, "stop_reason": message.finish_reason}
        written["usage"] = usage
    return without_nulls(written)


def _count_cached(usage: Usage, sign: int) -> Usage:
    """Anthropic counts cached tokens apart from the input, and the model within it."""
    if usage.input_tokens is None:
        return usage
    cached = (usage.cache_read_tokens or 0) + (usage.cache_creation_tokens or 0)
    return replace(usage, input_tokens=usage.input_tokens + sign * cached)
