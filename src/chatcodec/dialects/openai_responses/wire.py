"""Responses items as they are written, and how they group into an assistant's turns."""

from typing import Any

from msgspec import UNSET, UnsetType

from chatcodec.dialects import wire as wires
from chatcodec.dialects.openai_responses.items import (
    CustomCall,
    FunctionCall,
    Item,
    ReasoningItem,
    is_own_type,
)
from chatcodec.dialects.openai_responses.parts import AnyPart
from chatcodec.dialects.wire import Unknown, tag_of
from chatcodec.model import DecodeError


class MessageItem(Item, tag="message"):
    role: str
    content: str | list[AnyPart] | UnsetType | None = UNSET
    phase: str | None = None


class Output(Item, tag="function_call_output"):
    output: str | list[AnyPart] | None
    call_id: str | None = None
    name: str | None = None


class CustomOutput(Output, tag="custom_tool_call_output"):
    pass


KnownItem = MessageItem | FunctionCall | CustomCall | Output | CustomOutput | ReasoningItem
TYPES = wires.choices(KnownItem)

# The kinds of item in an assistant's turn.
SPEECH, THOUGHT, CALL, SERVER_CALL = "speech", "thought", "call", "server call"
_KINDS = {"reasoning": THOUGHT, "function_call": CALL, "custom_tool_call": CALL}


def load_item(raw: Any) -> Any:
    tag = tag_of(raw)
    if not isinstance(raw, dict) or not (tag or "role" in raw or "id" in raw):
        raise DecodeError("expected an item with a `type` or a `role`", remedy="check the dialect")
    if not tag and "role" in raw:
        raw, tag = {**raw, "type": "message"}, "message"
    return wires.load(raw, TYPES.get(tag, Unknown))


def kind_in_turn(item: Any) -> str | None:
    """What a written item is in an assistant's turn; None if it is no part of one."""
    tag = tag_of(item) or "message"
    if tag == "message":
        return SPEECH if tag_of(item, "role") == "assistant" else None
    return SERVER_CALL if is_own_type(tag) else _KINDS.get(tag)


def ends_turn(previous: str | None, kind: str, has_called: bool) -> bool:
    """Whether an item of `kind` starts a new turn. Nothing may come between calls and their results."""
    return previous is None or (previous == SPEECH and kind in (SPEECH, THOUGHT) and not has_called)
