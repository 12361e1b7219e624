"""Normal forms: copies of model values that are equal, and hash alike, exactly when they mean the same.

They are for comparing only. Their JSON fields hold `Json` and `Arguments` objects, so they cannot be written.
With `content_only`, a normal form leaves out what a model would not read.
"""

from collections.abc import Hashable
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from chatcodec.history.signed_ids import SEPARATOR, signature_of
from chatcodec.model import (
    AssistantMessage,
    DecodeError,
    Extra,
    Image,
    Media,
    Message,
    OpaqueMessage,
    OpaquePart,
    Part,
    Reasoning,
    Removal,
    Signature,
    SystemMessage,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
    jsontext,
)

_EMPTY_PARTS = (Text(""), Reasoning())
_EMPTY_USAGE = Usage()
_STANDARD_BASE64 = str.maketrans("-_", "+/")


class Json:
    """A JSON value that compares as JSON does."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return type(other) is Json and jsontext.same(self.value, other.value)

    def __hash__(self) -> int:
        return hash(_frozen(self.value))

    def __repr__(self) -> str:
        return repr(self.value)


class Arguments:
    """Argument text that compares as the JSON it holds, or as text if it holds none. Parsed only on need."""

    __slots__ = ("value",)

    def __init__(self, value: str) -> None:
        self.value = value

    def _parsed(self) -> Hashable:
        try:
            return Json(jsontext.copy(jsontext.loads(self.value)))
        except DecodeError:
            return self.value

    def __eq__(self, other: object) -> bool:
        return type(other) is Arguments and (self.value == other.value or self._parsed() == other._parsed())

    def __hash__(self) -> int:
        return hash(self._parsed())

    def __repr__(self) -> str:
        return repr(self.value)


def _frozen(value: Any) -> Hashable:
    if isinstance(value, dict):
        return frozenset(zip(value, map(_frozen, value.values()), strict=True))
    if isinstance(value, (list, tuple)):
        return tuple(map(_frozen, value))
    if jsontext.is_non_finite(value):
        return None
    return Decimal(repr(value)) if isinstance(value, float) else value


def normal_extras(extras: tuple[Extra, ...], content_only: bool) -> tuple[Extra, ...]:
    kept = [
        Extra(extra.dialect, extra.path, Json(extra.value), extra.content)
        for extra in extras
        if (extra.content or not content_only) and not jsontext.is_blank(extra.value)
    ]
    return tuple(sorted(kept, key=lambda extra: (extra.dialect, extra.path)))


def normal_part(part: Part, content_only: bool) -> Part | None:
    """None for empty text or reasoning, which means nothing."""
    if not (part.extras or part.signature or part.cache):
        # Nearly every part is one of these two, and a migration compares millions.
        if type(part) is Text and not part.citations:
            return (Text(part.text) if part.spelling else part) if part.text else None
        if type(part) is ToolCall and not part.custom and SEPARATOR not in (part.id or ""):
            return ToolCall(part.name, Arguments(part.arguments))  # type: ignore[arg-type]
    changes: dict[str, Any] = {"spelling": None}
    if part.extras:
        changes["extras"] = normal_extras(part.extras, content_only)
    # Who issued a signature or a file id is a label that not every dialect stores; the value decides.
    if signature := signature_of(part):
        changes["signature"] = Signature(signature.value)
    if content_only:
        changes["cache"] = None
    if type(part) is ToolCall:
        changes["id"] = changes["index"] = None
        if not part.custom:
            changes["arguments"] = Arguments(part.arguments)
    elif type(part) is Text:
        changes["citations"] = tuple(
            replace(citation, spelling=None, extras=normal_extras(citation.extras, False))
            for citation in (() if content_only else part.citations)
        )
    elif isinstance(part, Media):
        changes["provider"] = None
        if part.data and ("-" in part.data or "_" in part.data):
            changes["data"] = part.data.translate(_STANDARD_BASE64)
        if content_only:
            changes["name"] = changes["mime_type"] = None
        if type(part) is Image and (content_only or part.detail == "auto"):
            changes["detail"] = None
    elif type(part) is OpaquePart:
        changes["value"] = Json(part.value)
    elif type(part) is Reasoning and content_only:
        changes["id"] = None
    normal = replace(part, **changes)
    return None if normal in _EMPTY_PARTS else normal


def normal_message(message: Message, content_only: bool) -> Message:
    """The message apart from its neighbours: no call id, and with `content_only` no name."""
    parts: tuple[Part, ...]
    if len(message.parts) == 1:
        parts = (only,) if (only := normal_part(message.parts[0], content_only)) else ()
    else:
        parts = tuple(filter(None, [normal_part(part, content_only) for part in message.parts]))
    extras = message.extras and normal_extras(message.extras, content_only)
    id, name = (None, None) if content_only else (message.id or None, message.name or None)
    if type(message) is UserMessage:
        return UserMessage(parts, id, name, extras=extras)
    if isinstance(message, AssistantMessage):
        weight = None if message.weight == 1 else message.weight
        if content_only:
            return AssistantMessage(parts, weight=weight, extras=extras)
        usage = message.usage and _normal_usage(message.usage)
        model, finish_reason = message.model or None, message.finish_reason or None
        return type(message)(parts, id, name, usage, model, finish_reason, weight, extras=extras)
    if type(message) is ToolResult:
        if content_only:
            # Beside text, the error flag only repeats what the text says.
            return ToolResult(parts, is_error=message.is_error and not message.text.strip(), extras=extras)
        artifact = None if jsontext.is_blank(message.artifact) else Json(message.artifact)
        return ToolResult(parts, id, name, None, message.is_error, artifact, extras=extras)
    if type(message) is OpaqueMessage:
        return replace(
            message, parts=parts, id=id, name=name, value=Json(message.value), extras=extras, spelling=None
        )
    if type(message) is Removal:
        id = message.id
    elif content_only and type(message) is SystemMessage:
        return SystemMessage(parts, extras=extras)
    return replace(message, parts=parts, id=id, name=name, extras=extras, spelling=None)


def _normal_usage(usage: Usage) -> Usage | None:
    if usage.total_tokens == (usage.input_tokens or 0) + (usage.output_tokens or 0):
        usage = replace(usage, total_tokens=None)
    return None if usage == _EMPTY_USAGE else usage


def normal_tool(tool: Tool | OpaquePart, content_only: bool) -> Tool | Part | None:
    if isinstance(tool, OpaquePart):
        return normal_part(tool, content_only)
    return Tool(
        tool.name,
        tool.description or None,
        Json(tool.parameters) if tool.parameters else None,
        tool.strict or None,
        None if content_only else tool.cache,
        extras=normal_extras(tool.extras, content_only),
    )
