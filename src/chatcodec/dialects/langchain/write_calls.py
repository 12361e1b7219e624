"""Writing a call to each of the places where LangChain keeps one."""

from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.anthropic import blocks as anthropic
from chatcodec.dialects.cache import write_cache
from chatcodec.dialects.langchain.blocks import STANDARD_CALLS, sign, take_item_id
from chatcodec.dialects.langchain.read_calls import GEMINI_SIGNATURES, ITEM_IDS
from chatcodec.dialects.openai import calls as openai
from chatcodec.dialects.openai_responses import items as responses
from chatcodec.dialects.writer import Writer
from chatcodec.model import Extra, Signature, ToolCall


def write_call(writer: Writer, call: ToolCall, data: dict[str, Any], javascript: bool) -> None:
    """Add a call to the lists and `additional_kwargs` of a message's fields."""
    forms = writer.forms(call) if call.spelling else ()
    kwargs = data["additional_kwargs"]
    # Each copy that is written, under the name that its extras' paths start with.
    copies: dict[str, Any] = {}
    if call.id is None and openai.is_legacy(writer, call) and "function_call" not in kwargs:
        copies["$function"] = kwargs["function_call"] = openai.write_function(writer, call)
    elif "unlisted" not in forms:
        _list(writer, call, data, "invalid" in forms, copies)
    if "raw" in forms:
        copies["$raw"] = openai.write_call(writer, call)
        kwargs.setdefault("tool_calls", []).append(copies["$raw"])
    if "function-copy" in forms:
        kwargs["function_call"] = openai.write_function(writer, call)
    if call.signature and call.signature.provider == "google" and call.id and "signed-copy" not in forms:
        kwargs.setdefault(GEMINI_SIGNATURES, {})[call.id] = call.signature.value
    if call.extras:
        beside = "item-ids" in forms or (javascript and not writer.own)
        if beside and call.id and (item_id := take_item_id(writer, call)):
            kwargs.setdefault(ITEM_IDS, {})[call.id] = item_id
        entry: dict[str, Any] = copies.setdefault("$map", {}) if writer.own and call.id else {}
        _place_extras(writer, call, copies, javascript or writer.own)
        if "signature" in entry:
            kwargs.setdefault(GEMINI_SIGNATURES, {})[call.id] = entry["signature"]


def _place_extras(writer: Writer, call: ToolCall, copies: dict[str, Any], any_key: bool) -> None:
    # Python's loader raises on a key in a call that it does not know.
    extras = [extra for extra in call.extras if any_key or extra.path == ("$invalid", "error")]
    writer.place_each(list(filter(_is_of_a_copy, extras)), copies)


def _is_of_a_copy(extra: Extra) -> bool:
    """The other extras of a call are keys of its block in the content."""
    return len(extra.path) > 1 and extra.path[0].startswith("$")


def _list(
    writer: Writer, call: ToolCall, data: dict[str, Any], invalid: bool, copies: dict[str, Any]
) -> None:
    name, text, call_id = call.name, call.arguments, call.id
    arguments: Any = None
    if "tool_call_chunks" in data:
        chunk = {
            "name": name or None,
            "args": text,
            "id": call_id,
            "index": call.index,
            "type": "tool_call_chunk",
        }
        data["tool_call_chunks"].append(copies.setdefault("$chunk", chunk))
        arguments = None if text.strip() else {}
    if call.custom:
        arguments = {"input": text}
    elif arguments is None and not invalid:
        arguments = writer.arguments(call)
    entry: dict[str, Any]
    if arguments is None:
        entry = {"name": name, "args": text, "id": call_id, "error": None, "type": "invalid_tool_call"}
        data["invalid_tool_calls"].append(copies.setdefault("$invalid", entry))
    else:
        entry = copies["$listed"] = {"name": name, "args": arguments, "id": call_id, "type": "tool_call"}
        data["tool_calls"].append(entry)
        if call.custom:
            entry["isCustomTool"] = True


def write_call_block(writer: Writer, call: ToolCall, form: str) -> dict[str, Any]:
    """A call's copy in the content."""
    copy: dict[str, Any] = {}
    if writer.own:
        writer.place_each(list(filter(_is_of_a_copy, call.extras)), {"$copy": copy})
    shown = replace(
        call, name=str(copy.get("name", call.name)), arguments=str(copy.get("arguments", call.arguments))
    )
    written: dict[str, Any]
    is_broken = shown.args is None and bool(shown.arguments.strip())
    if form == "function_call":
        written = responses.write_call(shown)
    elif (
        form in ("tool_use", "tool_call", "functionCall")
        and is_broken
        and not (writer.own and form == "tool_use")
    ):
        return write_call_block(writer, call, "invalid_tool_call")
    elif form == "functionCall":
        written = {"type": form, form: {"name": shown.name, "args": writer.arguments(shown)}}
    elif form == "tool_use":
        written = anthropic.write_block(
            writer, shown if shown.args is not None else replace(shown, arguments="{}")
        )
    else:
        arguments = writer.arguments(shown) if form == "tool_call" else shown.arguments
        written = {"type": form, "id": call.id, "name": shown.name, "args": arguments}
    if form in STANDARD_CALLS and (item_id := take_item_id(writer, call)):
        written["extras"] = {"item_id": item_id}
    if call.cache is not None:
        written["cache_control"] = write_cache(call.cache)
    # The `extras` of a v1 block would be sent on with a provider's block, and refused.
    unfit = () if writer.own or form in STANDARD_CALLS else ("extras",)
    fitting = [extra for extra in call.extras if not _is_of_a_copy(extra) and extra.path != unfit]
    writer.place_each(fitting, written)
    if "signed" in writer.forms(call):
        sign(replace(call, signature=Signature(copy["signature"])) if "signature" in copy else call, written)
    return {"type": "non_standard", "value": written} if "non_standard" in writer.forms(call) else written
