"""Which result answers which call. Everything that needs to know asks here."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from chatcodec.model import AssistantMessage, Message, ToolCall, ToolResult

# Where a call stands: the index of its message, and of the part in that message.
CallPlace = tuple[int, int]
Key = TypeVar("Key")


def pair(messages: Sequence[Message]) -> dict[int, CallPlace]:
    """Map the index of each result that has a call to that call's place.

    A result with an id answers the nearest call before it with that id. One without answers a call
    without an id, by tool name and position. Calls that share a key within one message are answered
    in order. Only a call with an id can be answered twice.
    """
    pairs: dict[int, CallPlace] = {}
    # Per key, the latest message that has such calls, and the positions of its calls, last first.
    by_id: dict[str, tuple[int, list[int]]] = {}
    by_name: dict[str | None, tuple[int, list[int]]] = {}
    answered: set[CallPlace] = set()
    for index, message in enumerate(messages):
        if type(message) is ToolResult:
            if message.call_id is not None:
                if waiting := by_id.get(message.call_id):
                    owner, positions = waiting
                    pairs[index] = owner, positions.pop() if len(positions) > 1 else positions[0]
            elif waiting := by_name.get(message.name or None):
                owner, positions = waiting
                while positions and (owner, positions[-1]) in answered:
                    positions.pop()
                if positions:
                    pairs[index] = place = owner, positions.pop()
                    answered.add(place)
        elif isinstance(message, AssistantMessage):
            position = len(message.parts)
            for part in reversed(message.parts):
                position -= 1
                if type(part) is not ToolCall:
                    continue
                if part.id is None:
                    _enqueue(by_name, part.name or None, index, position)
                    if part.name:
                        _enqueue(by_name, None, index, position)
                else:
                    _enqueue(by_id, part.id, index, position)
    return pairs


def _enqueue(waiting: dict[Key, tuple[int, list[int]]], key: Key, index: int, position: int) -> None:
    latest = waiting.get(key)
    if latest is not None and latest[0] == index:
        latest[1].append(position)
    else:
        waiting[key] = index, [position]


def call_at(messages: Sequence[Message], place: CallPlace) -> ToolCall:
    call = messages[place[0]].parts[place[1]]
    assert isinstance(call, ToolCall)
    return call


class CallIds:
    """Makes repeatable call ids: a hash of name and arguments, and a count of that hash so far."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self._counts: Counter[str] = Counter()
        self._taken = {part.id for message in messages for part in message.parts if type(part) is ToolCall}
        self._taken.update(message.call_id for message in messages if type(message) is ToolResult)

    def make(self, name: str, arguments: str) -> str:
        seed = f"{name}\0{arguments}".encode(errors="surrogatepass")
        digest = hashlib.blake2b(seed, digest_size=8).hexdigest()
        while True:
            self._counts[digest] += 1
            call_id = f"call_{digest}_{self._counts[digest]}"
            if call_id not in self._taken:
                return call_id


def with_call_ids(messages: Sequence[Message]) -> list[Message]:
    """Give an id to every call and result that has none. Untouched messages are the same objects."""
    pairs = pair(messages)
    ids = CallIds(messages)
    done: list[Message] = []
    for index, message in enumerate(messages):
        if type(message) is ToolResult and message.call_id is None:
            place = pairs.get(index)
            # An orphan's id is seeded apart from any call's, so that it stays an orphan.
            call_id = call_at(done, place).id if place else ids.make("", message.name or "")
            message = replace(message, call_id=call_id)
        elif isinstance(message, AssistantMessage) and any(call.id is None for call in message.tool_calls):
            parts = [
                replace(part, id=ids.make(part.name, part.arguments))
                if type(part) is ToolCall and part.id is None
                else part
                for part in message.parts
            ]
            message = replace(message, parts=tuple(parts))
        done.append(message)
    return done
