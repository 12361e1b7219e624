"""Where a request names its tools outside the messages. All of these follow when a tool is renamed."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from chatcodec.model import Extra, OpaquePart, Tool

# The model has no field for these, so they are extras of the conversation.
_SETTINGS = frozenset({"tool_choice", "function_call", "toolConfig", "tool_config"})
_NAME_KEYS = ("name", "allowedFunctionNames", "allowed_function_names")
# A choice of any other type, such as "mcp", names no tool that the request defines.
_TYPES = (None, "function", "custom", "tool", "allowed_tools")


def renamed_tool(tool: Tool | OpaquePart, names: Mapping[str, str]) -> Tool | OpaquePart:
    if isinstance(tool, Tool):
        return replace(tool, name=names.get(tool.name, tool.name))
    # OpenAI's free-text tools are opaque, although their calls are not.
    is_custom = isinstance(tool.value, dict) and tool.value.get("type") == "custom"
    return replace(tool, value=_renamed(tool.value, names)) if is_custom else tool


def renamed_choice(extra: Extra, names: Mapping[str, str]) -> Extra:
    is_choice = not _SETTINGS.isdisjoint(extra.path[-1:])
    return replace(extra, value=_renamed(extra.value, names)) if is_choice else extra


def _renamed(value: Any, names: Mapping[str, str], key: str = "") -> Any:
    """`key` is the one that the value, or its list, stands under."""
    if isinstance(value, dict) and value.get("type") in _TYPES:
        return {inner: _renamed(item, names, inner) for inner, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, names, key) for item in value]
    return names.get(value, value) if key in _NAME_KEYS and isinstance(value, str) else value
