"""Function declarations. Their parameters are JSON Schema, or the older subset of OpenAPI's."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from chatcodec.dialects.pieces import PieceReader
from chatcodec.dialects.wire import Wire, attempt, without_nulls
from chatcodec.dialects.writer import Writer
from chatcodec.model import OpaquePart, Tool, jsontext

_LISTS = ("functionDeclarations", "function_declarations")
_SCHEMAS = ("parametersJsonSchema", "parameters_json_schema", "parameters")
_COUNTS = {
    f"{end}_{what}": end + what.title()
    for end in ("min", "max")
    for what in ("items", "length", "properties")
}
# JSON Schema's name for each key that Gemini or its SDK spells another way.
_KEYS = _COUNTS | {
    "any_of": "anyOf",
    "additional_properties": "additionalProperties",
    "property_ordering": "propertyOrdering",
    "ref": "$ref",
    "defs": "$defs",
}
_GEMINI_KEYS = {standard: key for key, standard in _KEYS.items()}
# Gemini lists an enum's values as text, whatever their type.
_QUOTED_TYPES = ("integer", "number", "boolean")
_IS_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?").fullmatch
_NULLS = {"enum": None, "anyOf": {"type": "null"}}
_Schema = dict[str, Any]


class Declaration(Wire):
    name: str
    description: str | None = None


def read_tools(reader: PieceReader, entries: Sequence[Any]) -> tuple[Tool | OpaquePart, ...]:
    """An entry may hold several declarations and built-in tools. The first of each has the form "opens"."""
    tools: list[Tool | OpaquePart] = []
    for entry in entries:
        found: list[Tool | OpaquePart] = []
        rest = without_nulls(entry) if isinstance(entry, dict) else entry
        for key in _LISTS:
            raws = rest.get(key) if isinstance(rest, dict) else None
            declared = [_read_declaration(reader, raw, key) for raw in raws] if isinstance(raws, list) else []
            if declared and all(declared):
                found += filter(None, declared)
                del rest[key]
        if rest or not found:
            found.append(OpaquePart(reader.family, jsontext.copy(rest)))
        tools += [reader.with_forms(found[0], "opens"), *found[1:]]
    return tuple(tools)


def _read_declaration(reader: PieceReader, raw: Any, list_key: str) -> Tool | None:
    if not isinstance(raw, dict):
        return None
    rest = dict(raw)
    key = next((key for key in _SCHEMAS if isinstance(raw.get(key), dict)), None)
    schema = jsontext.copy(rest.pop(key)) if key else None
    forms = {list_key, key or _SCHEMAS[0]}
    if key == "parameters":
        schema = _each_schema(schema, lambda each: _as_json_schema(each, forms))
    wire = attempt(rest, Declaration)
    if wire is None:
        return None
    return Tool(wire.name, wire.description, schema, **reader.pockets(wire, *sorted(forms)))


def write_declaration(writer: Writer, tool: Tool, place: str) -> dict[str, Any]:
    forms = writer.forms(tool)
    key = next((key for key in _SCHEMAS if key in forms), _SCHEMAS[0])
    schema = writer.value(tool.parameters, place)
    if key == "parameters":
        schema = _each_schema(schema, lambda each: _as_openapi(each, forms))
    if tool.strict:
        writer.lose("tool-schema", f"{place}.strict")
    if tool.cache:
        writer.lose("cache-control", f"{place}.cache")
    return without_nulls({"name": tool.name, "description": tool.description, key: schema})


def write_entries(writer: Writer, held: Sequence[tuple[Tool | OpaquePart, Any]]) -> list[Any]:
    entries: list[Any] = []
    declares = False
    for tool, written in held:
        forms = writer.forms(tool)
        if isinstance(tool, Tool):
            if not declares or "opens" in forms:
                entries.append({})
            entries[-1].setdefault(_LISTS[_LISTS[1] in forms], []).append(written)
        elif declares and writer.own and "opens" not in forms and isinstance(written, dict):
            entries[-1] |= written
        else:
            entries.append(written)
        declares = isinstance(tool, Tool)
    return entries


def _each_schema(schema: Any, change: Callable[[_Schema], _Schema]) -> Any:
    """Apply `change` to a schema and those inside it. Property names, defaults and examples are user data."""
    if isinstance(schema, list):
        return [_each_schema(each, change) for each in schema]
    if not isinstance(schema, dict):
        return schema
    changed = change(schema)
    for key in changed.keys() & {"items", "anyOf", "any_of", "additionalProperties", "additional_properties"}:
        changed[key] = _each_schema(changed[key], change)
    for key in ("properties", "$defs", "defs"):
        if isinstance(named := changed.get(key), dict):
            changed[key] = {name: _each_schema(each, change) for name, each in named.items()}
    return changed


def _as_json_schema(schema: _Schema, forms: set[str]) -> _Schema:
    schema = without_nulls(schema)
    forms.update(_KEYS.keys() & schema.keys())
    schema = {_KEYS.get(key, key): value for key, value in schema.items()}
    for key in _COUNTS.values():
        # REST writes 64-bit integers as text.
        if isinstance(count := schema.get(key), str) and count.isdecimal() and len(count) < 20:
            schema[key] = int(count)
    if isinstance(kind := schema.get("type"), str):
        forms.update(["upper-case"] if kind.isupper() else [])
        schema["type"] = kind.lower()
    if schema.get("type") == "type_unspecified":
        del schema["type"]
    if schema.get("type") in _QUOTED_TYPES and isinstance(values := schema.get("enum"), list):
        schema["enum"] = [
            jsontext.loads(each) if isinstance(each, str) and _IS_LITERAL(each) else each for each in values
        ]
    schema = _retargeted(schema, "#/defs/", "#/$defs/")
    if schema.get("nullable") is not True:
        return schema
    forms.add("nullable")
    return _or_null(schema)


def _retargeted(schema: _Schema, old: str, new: str) -> _Schema:
    if isinstance(target := schema.get("$ref"), str) and target.startswith(old):
        return schema | {"$ref": new + target.removeprefix(old)}
    return schema


def _or_null(schema: _Schema) -> _Schema:
    """JSON Schema has no `nullable`: each keyword that limits the value must let null through."""
    if "$ref" in schema and "anyOf" not in schema:
        schema["anyOf"] = [{"$ref": schema.pop("$ref")}]
    nulls = {key: [*schema[key], null] for key, null in _NULLS.items() if isinstance(schema.get(key), list)}
    if isinstance(schema.get("type"), str):
        nulls["type"] = [schema["type"], "null"]
    return {key: value for key, value in (schema | nulls).items() if key != "nullable" or not nulls}


def _as_openapi(schema: _Schema, forms: tuple[str, ...]) -> _Schema:
    for key, null in _NULLS.items():
        if "nullable" in forms and isinstance(values := schema.get(key), list) and values[-1:] == [null]:
            schema = schema | {key: values[:-1], "nullable": True}
    if "defs" in forms:
        schema = _retargeted(schema, "#/$defs/", "#/defs/")
    schema = {
        _GEMINI_KEYS[key] if _GEMINI_KEYS.get(key) in forms else key: value for key, value in schema.items()
    }
    match schema.get("type"):
        case [str(kind), "null"]:
            schema |= {"type": kind, "nullable": True}
    if schema.get("type") in _QUOTED_TYPES and isinstance(values := schema.get("enum"), list):
        schema["enum"] = [each if isinstance(each, str) else jsontext.text_of(each) for each in values]
    if "upper-case" in forms and isinstance(schema.get("type"), str):
        schema["type"] = schema["type"].upper()
    return schema
