"""What a Responses request or response holds beside its items."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.pieces import RESPONSE_KEY, last_reply
from chatcodec.dialects.reader import Reader
from chatcodec.dialects.usage import UsageKeys, read_usage, write_usage
from chatcodec.dialects.wire import Leftovers, Wire, attempt, tag_of, without_nulls
from chatcodec.dialects.writer import Writer
from chatcodec.model import AssistantMessage, Message, OpaquePart, Tool, jsontext

_SETTINGS = frozenset({"model", "instructions", "tools", "previous_response_id", "store"})
_USAGE: UsageKeys = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "total_tokens": "total_tokens",
    "input_tokens_details": {
        "cached_tokens": "cache_read_tokens",
        "cache_write_tokens": "cache_creation_tokens",
    },
    "output_tokens_details": {"reasoning_tokens": "reasoning_tokens"},
}


class FunctionTool(Wire, tag_field="type", tag="function"):
    name: str
    description: str | None = None
    parameters: Any = None
    strict: bool | None = None


def find_items(request: dict[str, Any]) -> tuple[Any, str] | None:
    """Data sets have `input` and `output` too, with other meanings."""
    given = request.get("input")
    if isinstance(request.get("output"), list) and request.get("object") == "response":
        return request["output"], ".output[{}]"
    if isinstance(given, list) and all(isinstance(item, dict) for item in given):
        return given, ".input[{}]"
    if isinstance(given, str) and (len(request) == 1 or not _SETTINGS.isdisjoint(request)):
        return [{"type": "message", "role": "user", "content": given}], ".input"
    return None


def read_response(
    messages: Sequence[Message], request: dict[str, Any], leftovers: Leftovers
) -> list[Message]:
    """Move usage and model from the response to its last assistant message."""
    del request["output"], request["object"]
    if request.get("status") == "completed":
        del request["status"]
    done = list(messages)
    if (last := last_reply(done)) is not None:
        usage = None
        if isinstance(request.get("usage"), dict):
            usage, rest = read_usage(request.pop("usage"), _USAGE, (RESPONSE_KEY, "usage"))
            leftovers += rest
        model = request.pop("model") if isinstance(request.get("model"), str) else None
        done[last] = replace(done[last], usage=usage, model=model)
    return done


def write_response(messages: Sequence[Message], items: list[Any]) -> dict[str, Any]:
    written = {"object": "response", "output": items}
    last = last_reply(messages)
    if last is not None and isinstance(reply := messages[last], AssistantMessage):
        written |= without_nulls(
            {"model": reply.model, "usage": reply.usage and write_usage(reply.usage, _USAGE)}
        )
    return written


def read_tool(reader: Reader, raw: Any) -> Tool | OpaquePart:
    tool = attempt(raw, FunctionTool) if tag_of(raw) == "function" else None
    if tool is None:
        return OpaquePart(reader.family, jsontext.copy(raw))
    return Tool(
        tool.name, tool.description, jsontext.copy(tool.parameters), tool.strict, **reader.pockets(tool)
    )


def write_tool(writer: Writer, tool: Tool, place: str) -> dict[str, Any]:
    if tool.cache:
        writer.lose("cache-control", f"{place}.cache")
    written = without_nulls({"type": "function", "name": tool.name, "description": tool.description})
    # Unlike the other APIs, this one is strict unless it is told not to be.
    strict = tool.strict if writer.own else bool(tool.strict)
    return written | {"parameters": writer.value(tool.parameters, place), "strict": strict}
