"""Calls and results that the model holds as opaque, such as a Responses `shell_call` and its output."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from chatcodec.model import AssistantMessage, Message, OpaqueMessage, OpaquePart, ToolCall, ToolResult


def with_stand_ins(messages: Sequence[Message]) -> list[Message]:
    """The messages with an ordinary call or result in the place of each opaque one. For pairing only."""
    found = list(messages)
    for index, message in enumerate(messages):
        if type(message) is OpaqueMessage:
            found[index] = stand_in(message)
            continue
        for part in message.parts:
            if type(part) is OpaquePart:
                found[index] = stand_in(message)
                break
    return found


def stand_in(message: Message) -> Message:
    if type(message) is OpaqueMessage:
        item = _read(message.value)
        return AssistantMessage((item,)) if isinstance(item, ToolCall) else item or message
    items = [_read(part.value) if type(part) is OpaquePart else None for part in message.parts]
    # LangChain keeps a call that the server ran, its output and the answer in one message.
    answered = {item.call_id for item in items if type(item) is ToolResult}
    parts = [
        item if type(item) is ToolCall and item.id not in answered else part
        for item, part in zip(items, message.parts, strict=True)
    ]
    return replace(message, parts=tuple(parts))


def _read(item: Any) -> ToolCall | ToolResult | None:
    if type(item) is not dict or type(kind := item.get("type")) is not str:
        return None
    # This one output has its call's `call_id` under `id`.
    key = "id" if kind == "local_shell_call_output" and "call_id" not in item else "call_id"
    if key not in item:
        return None
    # A tool search that the server ran has a null id, and so pairs by name.
    id = item[key] if type(item[key]) is str else None
    name = kind.removesuffix("_output").removesuffix("_call")
    return ToolResult(name=name, call_id=id) if kind.endswith("_output") else ToolCall(name, id=id)
