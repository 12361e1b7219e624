"""A history and what travels with it."""

from collections.abc import Iterator
from typing import Any, overload

from chatcodec.model.messages import Message
from chatcodec.model.parts import Cache, OpaquePart
from chatcodec.model.pockets import Node


class Tool(Node, frozen=True, tag_field="type", tag="tool"):
    """A function offered to the model; `parameters` is its JSON Schema."""

    name: str
    description: str | None = None
    parameters: Any = None
    strict: bool | None = None
    cache: Cache | None = None


class Conversation(Node, frozen=True):
    """Messages in order. It reads like a sequence; its extras hold the rest of its envelope."""

    messages: tuple[Message, ...] = ()
    id: str | None = None
    # A provider's built-in tools are opaque.
    tools: tuple[Tool | OpaquePart, ...] = ()

    def __len__(self) -> int:
        return len(self.messages)

    def __iter__(self) -> Iterator[Message]:
        return iter(self.messages)

    @overload
    def __getitem__(self, index: int) -> Message: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Message, ...]: ...
    def __getitem__(self, index: int | slice) -> Message | tuple[Message, ...]:
        return self.messages[index]
