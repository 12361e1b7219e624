"""The settings of a request that name its tools, which must follow when a tool is renamed."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from chatcodec.model import Extra

# The model has no field for these, so they are extras of the conversation.
_SETTINGS = frozenset({"tool_choice", "function_call", "toolConfig", "tool_config"})
_NAME_KEYS = ("name", "allowedFunctionNames", "allowed_function_names")
# A choice of any other type, such as "mcp" or "custom", names no function of the request.
_TYPES = (None, "function", "tool", "allowed_tools")


def with_new_names(extras: tuple[Extra, ...], names: Mapping[str, str]) -> tuple[Extra, ...]:
    return tuple(
        extra if _SETTINGS.isdisjoint(extra.path[-1:]) else replace(extra, value=_renamed(extra.value, names))
        for extra in extras
    )


def _renamed(value: Any, names: Mapping[str, str], key: str = "") -> Any:
    """`key` is the one that the value, or its list, stands under."""
    if isinstance(value, dict) and value.get("type") in _TYPES:
        return {inner: _renamed(item, names, inner) for inner, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, names, key) for item in value]
    return names.get(value, value) if key in _NAME_KEYS and isinstance(value, str) else value
