"""LangChain's stored shape. `shapes` brings the other shapes into it."""

from typing import Any

from msgspec import UNSET, UnsetType

from chatcodec.dialects.cache import CacheControl
from chatcodec.dialects.wire import Inner, Wire


class ListedCall(Wire):
    name: str | None = None
    # An object in `tool_calls`; text in `invalid_tool_calls` and `tool_call_chunks`.
    args: dict[str, Any] | str | None = None
    id: str | None = None
    type: str | None = None


class CallBlock(ListedCall):
    cache_control: CacheControl | None = None


class GeminiCall(Inner):
    name: str
    args: dict[str, Any] | None = None
    id: str | None = None


class GeminiCallBlock(Wire, tag_field="type", tag="functionCall"):
    functionCall: GeminiCall


class CallChunk(ListedCall):
    index: int | None = None


class Fields(Inner):
    content: str | list[Any] | UnsetType | None = UNSET
    content_blocks: list[Any] | None = None
    additional_kwargs: dict[str, Any] | None = None
    response_metadata: dict[str, Any] | None = None
    type: str | None = None
    name: str | None = None
    id: str | int | None = None
    example: bool | None = None
    # JavaScript's `{...message}` keeps the constructor's arguments too.
    lc_kwargs: Any = None


class AiFields(Fields):
    tool_calls: list[ListedCall] | None = None
    invalid_tool_calls: list[ListedCall] | None = None
    tool_call_chunks: list[CallChunk] | None = None
    usage_metadata: dict[str, Any] | None = None


class ToolFields(Fields):
    # JavaScript stores whatever the tool returned.
    content: Any = UNSET
    tool_call_id: str | int | None = None
    artifact: Any = None
    status: str | None = None


class ChatFields(Fields, kw_only=True):
    role: str


class Stored(Wire, tag_field="type"):
    data: Fields


class Human(Stored, tag="human"):
    pass


class System(Stored, tag="system"):
    pass


class Ai(Stored, tag="ai"):
    data: AiFields


class Tool(Stored, tag="tool"):
    data: ToolFields


class Function(Stored, tag="function"):
    pass


class Chat(Stored, tag="chat"):
    data: ChatFields


class Remove(Stored, tag="remove"):
    pass


KnownMessage = Human | System | Ai | Tool | Function | Chat | Remove
