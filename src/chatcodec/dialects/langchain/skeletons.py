"""The stored shape of each kind of message with nothing but its content, as each language writes it.

These are Structs, which take a third of the time of dicts to build and give the collector nothing to walk.
"""

from typing import Any

from msgspec import UNSET, Struct, UnsetType

from chatcodec.model import Message, ToolResult


class _Object(Struct, frozen=True, gc=False):
    pass


class _Array(_Object, frozen=True, array_like=True):
    pass


# Written as {} and []. Unlike a dict or a list, one serves every message.
_NO_KEYS, _NO_ITEMS = _Object(), _Array()


class Stored(_Object, frozen=True):
    type: str
    data: Any


class ListedCall(_Object, frozen=True):
    name: str
    args: Any
    id: str | None
    type: str = "tool_call"


class _Fields(_Object, frozen=True):
    content: Any
    additional_kwargs: _Object
    response_metadata: _Object
    # JavaScript leaves out the type, and a name or id that is null.
    type: str | UnsetType
    name: str | UnsetType | None
    id: str | UnsetType | None


class _AiFields(_Fields, frozen=True):
    tool_calls: Any
    invalid_tool_calls: _Array = _NO_ITEMS
    usage_metadata: UnsetType | None = None


class _ToolFields(_Fields, frozen=True):
    tool_call_id: str | None
    artifact: UnsetType | None = None
    status: str | UnsetType = "success"


def python_human(message: Message, content: Any, kind: str = "human") -> Stored:
    return Stored(kind, _Fields(content, _NO_KEYS, _NO_KEYS, kind, message.name, message.id))


def python_ai(message: Message, content: str, calls: Any = _NO_ITEMS) -> Stored:
    return Stored("ai", _AiFields(content, _NO_KEYS, _NO_KEYS, "ai", message.name, message.id, calls))


def python_tool(result: ToolResult, content: str) -> Stored:
    fields = _ToolFields(content, _NO_KEYS, _NO_KEYS, "tool", result.name, result.id, result.call_id)
    return Stored("tool", fields)


def _javascript_head(message: Message, content: Any) -> tuple[Any, _Object, _Object, UnsetType, Any, Any]:
    name, message_id = message.name, message.id
    name_given, id_given = UNSET if name is None else name, UNSET if message_id is None else message_id
    return content, _NO_KEYS, _NO_KEYS, UNSET, name_given, id_given


def javascript_human(message: Message, content: Any, kind: str = "human") -> Stored:
    return Stored(kind, _Fields(*_javascript_head(message, content)))


def javascript_ai(message: Message, content: str, calls: Any = _NO_ITEMS) -> Stored:
    return Stored("ai", _AiFields(*_javascript_head(message, content), calls, _NO_ITEMS, UNSET))


def javascript_tool(result: ToolResult, content: str) -> Stored:
    return Stored("tool", _ToolFields(*_javascript_head(result, content), result.call_id, UNSET, UNSET))


PYTHON = (python_human, python_ai, python_tool)
JAVASCRIPT = (javascript_human, javascript_ai, javascript_tool)
