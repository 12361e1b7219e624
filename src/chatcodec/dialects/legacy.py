"""Legacy function calling: one call a message, linked to its result by name and position alone."""

from collections.abc import Sequence

from msgspec.structs import replace

from chatcodec.history.pairing import CallPlace
from chatcodec.model import AssistantMessage, Message, ToolCall, ToolResult


def split_calls(messages: Sequence[Message], pairs: dict[int, CallPlace]) -> list[tuple[int, Message]]:
    """Turn parallel calls into call, result, call, result. Each message comes with its old index.

    Only the results that stand directly after their calls move.
    """
    split: list[tuple[int, Message]] = []
    moved: set[int] = set()
    for index, message in enumerate(messages):
        if index in moved:
            continue
        parts = message.parts
        calls = [at for at, part in enumerate(parts) if type(part) is ToolCall] if len(parts) > 1 else []
        if len(calls) < 2:
            split.append((index, message))
            continue
        results: dict[CallPlace, list[int]] = {}
        following = index + 1
        while following < len(messages) and type(messages[following]) is ToolResult:
            if following in pairs:
                results.setdefault(pairs[following], []).append(following)
            following += 1
        others = [part for part in message.parts if type(part) is not ToolCall]
        weight = message.weight if isinstance(message, AssistantMessage) else None
        for position in calls:
            call = message.parts[position]
            if position == calls[0]:
                split.append((index, replace(message, parts=(*others, call))))
            else:
                split.append((index, AssistantMessage((call,), name=message.name, weight=weight)))
            for result in results.get((index, position), ()):
                split.append((result, messages[result]))
                moved.add(result)
    return split


def without_call_ids(message: Message) -> Message:
    """The same object if it has no call id."""
    if type(message) is ToolResult:
        return message if message.call_id is None else replace(message, call_id=None)
    for call in message.parts:
        if type(call) is ToolCall and call.id is not None:
            parts = [replace(part, id=None) if type(part) is ToolCall else part for part in message.parts]
            return replace(message, parts=tuple(parts))
    return message
