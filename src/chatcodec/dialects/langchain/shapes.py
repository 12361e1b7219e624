"""The shapes that one LangChain message comes in, to and from the stored one: `{"type", "data"}`."""

from typing import Any

from chatcodec.dialects.wire import tag_of
from chatcodec.model import jsontext

ESCAPE = "__lc_escaped__"
CLASSES = {
    "human": "HumanMessage",
    "system": "SystemMessage",
    "ai": "AIMessage",
    "tool": "ToolMessage",
    "function": "FunctionMessage",
    "chat": "ChatMessage",
    "remove": "RemoveMessage",
}
# Each name of a type, in lower case: the stored type, and the forms that the name gives away.
_NAMES: dict[str, tuple[str, tuple[str, ...]]] = {
    **{kind: (kind, ()) for kind in CLASSES},
    **{name.lower(): (kind, ()) for kind, name in CLASSES.items()},
    **{f"{name}chunk".lower(): (kind, ("chunk",)) for kind, name in CLASSES.items()},
    "generic": ("chat", ("generic",)),
    "user": ("human", ("openai-role",)),
    "assistant": ("ai", ("openai-role",)),
    "developer": ("system", ("developer",)),
}
_OPENAI_ROLES = {"human": "user", "ai": "assistant"}
CONSTRUCTOR_KEYS = ("lc", "type", "id", "kwargs")


def is_type(name: str) -> bool:
    return name in _NAMES


def constructor_class(raw: dict[str, Any]) -> str:
    """The class that a constructor names, in lower case. Nothing is ever imported or built from it."""
    path = raw.get("id")
    named = tag_of(raw) == "constructor" and isinstance(path, (list, tuple)) and path
    return path[-1].lower() if named and isinstance(path[-1], str) else ""  # type: ignore[index]


def to_stored(raw: Any) -> tuple[dict[str, Any], tuple[str, ...], str] | None:
    """The message in stored shape, the forms it came in, and the path of its fields; or None."""
    if not isinstance(raw, dict):
        if isinstance(raw, str):
            return {"type": "human", "data": {"content": raw}}, ("string",), ""
        if isinstance(raw, (list, tuple)) and len(raw) == 2 and isinstance(raw[0], str):
            return _from_role({"role": raw[0], "content": raw[1]}, "pair")
        return None
    name = tag_of(raw)
    if name == "constructor":
        if (name := constructor_class(raw)) not in _NAMES:
            return None
        kind, forms = _NAMES[name]
        outer = {key: value for key, value in raw.items() if key not in (*CONSTRUCTOR_KEYS, "data")}
        origin = "python-id" if raw["id"][0] == "langchain" or len(raw["id"]) > 3 else "javascript-id"
        return (
            {**outer, "type": kind, "data": _unescape_fields(raw.get("kwargs"))},
            (*forms, "constructor", origin),
            ".kwargs",
        )
    if name not in _NAMES:
        return _from_role(raw, "role") if isinstance(raw.get("role"), str) and not name else None
    kind, forms = _NAMES[name]
    if "data" in raw and "content" not in raw:
        data = raw["data"]
        # JavaScript escapes in this shape too. Python does not, and repeats `type` inside.
        if isinstance(data, dict) and "type" not in data and (plain := _unescape_fields(data)) is not data:
            data, forms = plain, (*forms, "escaped")
        return {**raw, "type": kind, "data": data}, forms, ".data"
    data = dict(raw)
    del data["type"]
    if "text" in data and "content" not in data and "content_blocks" not in data:
        data["content"] = data.pop("text")
        return {"type": kind, "data": data}, (*forms, "text"), ""
    python = ("python-keys",) if "name" in data and "id" in data and "lc_kwargs" not in data else ()
    # JavaScript makes this shape from the stored one, escapes included.
    if not python and (plain := _unescape_fields(data)) is not data:
        data, forms = plain, (*forms, "escaped")
    return {"type": kind, "data": _move_raw_calls(data)}, (*forms, "flat", *python), ""


def _from_role(raw: dict[str, Any], shape: str) -> tuple[dict[str, Any], tuple[str, ...], str]:
    role = raw["role"].lower()
    data = dict(raw)
    kind, forms = _NAMES[role] if role in _NAMES and role not in ("chat", "generic") else ("chat", ())
    if kind != "chat":
        del data["role"]
    return {"type": kind, "data": _move_raw_calls(data)}, (*forms, shape), ""


def _move_raw_calls(data: dict[str, Any]) -> dict[str, Any]:
    """LangChain's coercion takes calls in OpenAI's form too."""
    if (data.get("tool_calls") or "function_call" in data) and not data.get("additional_kwargs"):
        match data:
            case {"tool_calls": [{"function": _}, *_]} | {"function_call": dict()}:
                keys = [key for key in ("tool_calls", "function_call") if key in data]
                data["additional_kwargs"] = {key: data.pop(key) for key in keys}
    return data


def from_stored(stored: dict[str, Any], forms: tuple[str, ...], javascript: bool) -> Any:
    """A written message in the shape that `forms` name, as far as that shape can hold it."""
    kind, data = stored["type"], stored["data"]
    name = CLASSES.get(kind, "ChatMessage") + ("Chunk" if "chunk" in forms else "")
    if "chunk" in forms and not javascript:
        stored["type"] = data["type"] = name
    if "constructor" in forms:
        if not javascript:
            data = {key: value for key, value in data.items() if value is not None and value != {}}
        by_javascript = "javascript-id" in forms or (javascript and "python-id" not in forms)
        module = ["langchain_core", "messages"] if by_javascript else ["langchain", "schema", "messages"]
        outer = {key: value for key, value in stored.items() if key not in ("type", "data")}
        return {
            **outer,
            "lc": 1,
            "type": "constructor",
            "id": [*module, name],
            "kwargs": _escape_fields(data),
        }
    if "escaped" in forms:
        stored["data"] = data = _escape_fields(data)
    if "flat" in forms:
        return {**data, "type": stored["type"]}
    said = {key: value for key, value in data.items() if key != "type" and not jsontext.is_blank(value)}
    if "text" in forms and isinstance(data.get("content"), str) and "tool_calls" not in said:
        return {"type": stored["type"], "text": said.pop("content", ""), **said}
    if {"role", "pair", "string"}.isdisjoint(forms):
        return stored
    return _as_shorthand(kind, {**said, "content": data["content"]} if "content" in data else said, forms)


def _as_shorthand(kind: str, said: dict[str, Any], forms: tuple[str, ...]) -> Any:
    role = _OPENAI_ROLES.get(kind, kind) if "openai-role" in forms else kind
    if "developer" in forms and said.get("additional_kwargs") == {"__openai_role__": "developer"}:
        role = said.pop("additional_kwargs")["__openai_role__"]
    if kind in ("chat", "generic"):
        role = said.pop("role", "")
    is_short = said.keys() == {"content"}
    if is_short and "string" in forms and kind == "human" and isinstance(said["content"], str):
        return said["content"]
    return [role, said["content"]] if is_short and "pair" in forms else {"role": role, **said}


def _escape_fields(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: _escape(value) for key, value in fields.items()}


def _escape(value: Any) -> Any:
    """Wrap what the loader would take for a serialized object. It unwraps one layer, and no more."""
    if isinstance(value, dict):
        return {ESCAPE: value} if _needs_escape(value) else _escape_fields(value)
    return [_escape(item) for item in value] if isinstance(value, list) else value


def _needs_escape(value: Any) -> bool:
    return isinstance(value, dict) and ("lc" in value or value.keys() == {ESCAPE})


def _unescape_fields(fields: Any) -> Any:
    """The same object if nothing in it is escaped."""
    if not isinstance(fields, dict):
        return fields
    try:
        if ESCAPE.encode() not in jsontext.dumps_finite(fields):
            return fields
    except (TypeError, ValueError, RecursionError):
        pass
    copied = jsontext.copy(fields, depth=jsontext.MAX_DEPTH + 6)
    plain = {key: _unescape(value) for key, value in copied.items()}
    return fields if plain == copied else plain


def _unescape(value: Any) -> Any:
    if isinstance(value, dict):
        # The key around anything else is the user's own.
        if len(value) == 1 and _needs_escape(value.get(ESCAPE)):
            return value[ESCAPE]
        return {key: _unescape(item) for key, item in value.items()}
    return [_unescape(item) for item in value] if isinstance(value, list) else value
