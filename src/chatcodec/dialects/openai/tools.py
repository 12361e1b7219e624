"""Tool definitions in a Chat Completions request."""

from typing import Any

from chatcodec.dialects.reader import Reader
from chatcodec.dialects.wire import Inner, Wire, attempt, without_nulls
from chatcodec.dialects.writer import Writer
from chatcodec.model import OpaquePart, Tool, jsontext


class Definition(Inner):
    name: str
    description: str | None = None
    parameters: Any = None
    strict: bool | None = None


class FunctionTool(Wire):
    function: Definition
    type: str | None = None


def read_tools(reader: Reader, request: dict[str, Any]) -> tuple[Tool | OpaquePart, ...]:
    """Take `tools`, or the legacy `functions`, out of a request."""
    for key in ("tools", "functions"):
        if request.get(key) and isinstance(request[key], list):
            return tuple(_read_tool(reader, raw, key == "functions") for raw in request.pop(key))
    return ()


def _read_tool(reader: Reader, raw: Any, legacy: bool) -> Tool | OpaquePart:
    forms = ("legacy",) if legacy else ()
    wire = attempt({"function": raw} if legacy else raw, FunctionTool, forms)
    if wire is None:
        return OpaquePart(reader.family, jsontext.copy(raw), spelling=reader.spelling(forms))
    function = wire.function
    parameters = jsontext.copy(function.parameters)
    return Tool(function.name, function.description, parameters, function.strict, **reader.pockets(wire))


def match_choice(request: dict[str, Any]) -> None:
    """OpenAI takes `tool_choice` only beside `tools`, and `function_call` only beside `functions`."""
    if "tools" in request and "function_call" in request and "tool_choice" not in request:
        choice = request.pop("function_call")
        request["tool_choice"] = (
            {"type": "function", "function": choice} if isinstance(choice, dict) else choice
        )
    elif "functions" in request and "function_call" not in request:
        match request.get("tool_choice"):
            case (("auto" | "none") as choice) | {"function": dict(choice)}:
                request["function_call"] = choice
                del request["tool_choice"]


def write_tools(writer: Writer, tools: tuple[Tool | OpaquePart, ...]) -> dict[str, Any]:
    legacy = "legacy" in writer.forms(tools[0]) if writer.own else writer.abilities.calls == "legacy"
    written = []
    for number, tool in enumerate(tools):
        place = f".tools[{number}]"
        if isinstance(tool, Tool):
            writer.check_declared_name(tool, place)
            if tool.cache:
                writer.lose("cache-control", f"{place}.cache")
            function = {
                "name": tool.name,
                "description": tool.description,
                "parameters": writer.value(tool.parameters, place),
                "strict": tool.strict,
            }
            function = without_nulls(function)
            modern = {"function": function} if legacy else {"type": "function", "function": function}
            extras = writer.fit_extras(tool, place).extras
            writer.place_each([extra for extra in extras if not legacy or len(extra.path) > 1], modern)
            written.append(function if legacy else modern)
        elif tool.dialect == writer.family and (writer.own or not legacy):
            written.append(writer.value(tool.value, place))
        else:
            writer.lose("tool-definitions", place)
    return {"functions" if legacy else "tools": written} if written else {}
