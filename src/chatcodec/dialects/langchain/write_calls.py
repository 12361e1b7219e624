"""Writing a call to each of the places where LangChain keeps one."""

from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.anthropic import blocks as anthropic
from chatcodec.dialects.cache import write_cache
from chatcodec.dialects.langchain.blocks import sign
from chatcodec.dialects.langchain.read_calls import GEMINI_SIGNATURES
from chatcodec.dialects.openai import calls as openai
from chatcodec.dialects.openai_responses import items as responses
from chatcodec.dialects.writer import Writer
from chatcodec.model import ToolCall


def write_call(writer: Writer, call: ToolCall, data: dict[str, Any], javascript: bool) -> None:
    """Add a call to the lists and `additional_kwargs` of a message's fields."""
    forms = writer.forms(call)
    kwargs = data["additional_kwargs"]
    copies: dict[str, Any] = {}
    if call.id is None and openai.is_legacy(writer, call) and "function_call" not in kwargs:
        copies["$function"] = kwargs["function_call"] = openai.write_function(writer, call)
    elif "unlisted" not in forms:
        copies = _list(writer, call, data, forms)
    if "raw" in forms:
        copies["$raw"] = openai.write_call(writer, call)
        kwargs.setdefault("tool_calls", []).append(copies["$raw"])
    if "function-copy" in forms:
        kwargs["function_call"] = openai.write_function(writer, call)
    if call.signature is not None and call.signature.provider == "google" and call.id is not None:
        kwargs.setdefault(GEMINI_SIGNATURES, {})[call.id] = call.signature.value
    if call.extras:
        # Python's loader raises on any other key in a call.
        strict = not (javascript or writer.own)
        extras = [
            e for e in call.extras if e.path[0] in copies and not (strict and e.path != ("$invalid", "error"))
        ]
        writer.place_each(extras, copies)


def _list(writer: Writer, call: ToolCall, data: dict[str, Any], forms: tuple[str, ...]) -> dict[str, Any]:
    copies = {}
    is_chunk = "tool_call_chunks" in data
    if is_chunk:
        copies["$chunk"] = {
            "name": call.name or None,
            "args": call.arguments,
            "id": call.id,
            "index": call.index,
            "type": "tool_call_chunk",
        }
        data["tool_call_chunks"].append(copies["$chunk"])
    arguments: Any
    if call.custom:
        arguments = {"input": call.arguments}
    elif not call.arguments.strip() and (is_chunk or "invalid" in forms):
        arguments = {} if is_chunk else None
    else:
        arguments = None if "invalid" in forms else writer.arguments(call)
    if arguments is None:
        entry = {
            "name": call.name,
            "args": call.arguments,
            "id": call.id,
            "error": None,
            "type": "invalid_tool_call",
        }
        data["invalid_tool_calls"].append(entry)
        return copies | {"$invalid": entry}
    entry = {"name": call.name, "args": arguments, "id": call.id, "type": "tool_call"}
    data["tool_calls"].append(entry | {"isCustomTool": True} if call.custom else entry)
    return copies | {"$listed": data["tool_calls"][-1]}


def write_call_block(writer: Writer, call: ToolCall, form: str) -> dict[str, Any]:
    """A call's copy in the content."""
    copy: dict[str, Any] = {}
    if writer.own:
        writer.place_each([extra for extra in call.extras if extra.path[0] == "$copy"], {"$copy": copy})
    shown = replace(
        call, name=str(copy.get("name", call.name)), arguments=str(copy.get("arguments", call.arguments))
    )
    written: dict[str, Any]
    if form == "function_call":
        written = responses.write_call(shown)
    elif form in ("tool_use", "tool_call") and shown.args is None and not (writer.own and form == "tool_use"):
        return write_call_block(writer, call, "invalid_tool_call")
    elif form == "tool_use":
        written = anthropic.write_block(
            writer, shown if shown.args is not None else replace(shown, arguments="{}")
        )
    else:
        arguments = writer.arguments(shown) if form == "tool_call" else shown.arguments
        written = {"type": form, "id": call.id, "name": shown.name, "args": arguments}
    if call.cache is not None:
        written["cache_control"] = write_cache(call.cache)
    writer.place_each([extra for extra in call.extras if not extra.path[0].startswith("$")], written)
    if "signed" in writer.forms(call):
        sign(call, written)
    return {"type": "non_standard", "value": written} if "non_standard" in writer.forms(call) else written
