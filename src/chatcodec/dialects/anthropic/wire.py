"""Anthropic's messages as they are written."""

from typing import Any

from msgspec import UNSET, UnsetType

from chatcodec.dialects import wire as wires
from chatcodec.dialects.anthropic.blocks import Document, ImageBlock, RedactedThinking, Thinking, ToolUse
from chatcodec.dialects.cache import Block
from chatcodec.dialects.reader import within
from chatcodec.dialects.wire import Unknown, Wire, tag_of
from chatcodec.model import DecodeError


class TextBlock(Block, tag="text"):
    text: str
    citations: Any = None


ResultBlock = TextBlock | ImageBlock | Document | Unknown


class Result(Block, tag="tool_result"):
    tool_use_id: str | None
    content: str | list[ResultBlock] | None = None
    is_error: bool | None = None
    status: str | None = None


UserBlock = ResultBlock | Result
AssistantBlock = TextBlock | Thinking | RedactedThinking | ToolUse | Unknown


class User(Wire, tag_field="role", tag="user"):
    content: str | list[UserBlock] | UnsetType | None = UNSET


class Assistant(Wire, tag_field="role", tag="assistant"):
    content: str | list[AssistantBlock] | UnsetType | None = UNSET


class Reply(Assistant, tag="assistant"):
    """A response, alone or appended to a history as it came."""

    id: str | None = None
    type: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: dict[str, Any] | None = None


class Other(Wire):
    """A system message, or one under a role that the application made up."""

    role: str
    content: str | list[TextBlock | Unknown] | UnsetType | None = UNSET


Turn = User | Assistant | Other
_TURNS: dict[str, type[Turn]] = {"user": User, "assistant": Reply}
_BLOCKS = {
    User: wires.choices(UserBlock),
    Reply: wires.choices(AssistantBlock),
    Other: wires.choices(TextBlock),
    Result: wires.choices(ResultBlock),
}


def load_turn(raw: Any) -> Turn:
    turn: Turn = _load_holder(raw, _TURNS.get(tag_of(raw, "role"), Other))
    return turn


def _load_holder(raw: Any, kind: Any) -> Any:
    content = raw.get("content") if isinstance(raw, dict) else None
    if not isinstance(content, (list, tuple)):
        return wires.load(raw, kind)
    holder = wires.load({**raw, "content": None}, kind)
    holder.content = []
    for index, block in enumerate(content):
        try:
            holder.content.append(_load_block(block, _BLOCKS[kind].get(tag_of(block), Unknown)))
        except DecodeError as error:
            raise within(error, f"$.content[{index}]") from None
    return holder


def _load_block(raw: Any, kind: type[Wire]) -> Any:
    if kind is ImageBlock or kind is Document:
        # There are sources that no part can hold, such as a list of blocks.
        return wires.attempt(raw, kind) or wires.load(raw, Unknown)
    return _load_holder(raw, kind) if kind is Result else wires.load(raw, kind)
