"""The kinds of message."""

from typing import Any

from chatcodec.model.parts import Part, Text, ToolCall
from chatcodec.model.pockets import Frozen, Node


class Usage(Frozen, frozen=True):
    """Token counts. Input includes the cached tokens, and output the reasoning tokens."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    total_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_creation_tokens: int | None = None
    reasoning_tokens: int | None = None


class BaseMessage(Node, frozen=True, tag_field="type"):
    parts: tuple[Part, ...] = ()
    id: str | None = None
    name: str | None = None

    @property
    def text(self) -> str:
        """The text parts, one after another with a newline between them."""
        return "\n".join([part.text for part in self.parts if type(part) is Text])


class SystemMessage(BaseMessage, frozen=True, tag="system"):
    developer: bool = False


class UserMessage(BaseMessage, frozen=True, tag="user"):
    pass


class AssistantMessage(BaseMessage, frozen=True, tag="assistant"):
    usage: Usage | None = None
    model: str | None = None
    finish_reason: str | None = None
    # In fine-tuning data, 0 keeps the model from learning this message.
    weight: int | float | None = None

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        return tuple([part for part in self.parts if type(part) is ToolCall])


class AssistantChunk(AssistantMessage, frozen=True, tag="assistant_chunk"):
    """A piece of a streamed assistant message. Chunks add with `+`."""

    def __add__(self, other: "AssistantChunk") -> "AssistantChunk":
        # Imported here because that module builds on this one.
        from chatcodec.model.chunks import sum_chunks

        return sum_chunks((self, other)) if type(other) is AssistantChunk else NotImplemented


class ToolResult(BaseMessage, frozen=True, tag="tool_result"):
    """What a tool returned. `name` is the tool's; `artifact` is for the application, not the model."""

    call_id: str | None = None
    is_error: bool = False
    artifact: Any = None

    @property
    def tool_name(self) -> str | None:
        return self.name


class CustomMessage(BaseMessage, frozen=True, kw_only=True, tag="custom"):
    """A message under a role that the application made up."""

    role: str


class Removal(BaseMessage, frozen=True, tag="removal"):
    """A pending order to delete the message whose id is `id`."""


class OpaqueMessage(BaseMessage, frozen=True, kw_only=True, tag="opaque"):
    """A message that only `dialect` understands, kept whole."""

    dialect: str
    value: Any


Message = (
    SystemMessage
    | UserMessage
    | AssistantMessage
    | AssistantChunk
    | ToolResult
    | CustomMessage
    | Removal
    | OpaqueMessage
)
