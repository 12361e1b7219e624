"""The Responses items that LangChain also keeps in its content."""

from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.reader import Reader
from chatcodec.dialects.wire import Leftovers, Wire
from chatcodec.dialects.writer import Writer
from chatcodec.model import Extra, Reasoning, Signature, ToolCall

FAMILY = "openai-responses"
# The path of the extra that holds a call's item id, "fc_...", which is not the id that links its result.
ITEM_ID = ("id",)
# Where a part holds the keys of the message item that it opens, if they are not the message's own.
ITEM_KEY = "$item"
# What the Agents SDK puts in place of an id when another provider answered.
FAKE_ID = "__fake_id__"
BETWEEN_SUMMARIES = "\n\n"


class Item(Wire, tag_field="type", kw_only=True):
    id: str | None = None
    status: str | None = None


class ReasoningItem(Item, tag="reasoning"):
    summary: list[dict[str, Any]]
    content: list[Any] | None = None
    encrypted_content: str | None = None


class FunctionCall(Item, tag="function_call"):
    call_id: str | None
    name: str
    arguments: str


class CustomCall(Item, tag="custom_tool_call"):
    call_id: str | None
    name: str
    input: str


def is_own_type(item_type: str) -> bool:
    """Whether an item that has no part of its own belongs in a reply of the Responses API."""
    return item_type in (
        "web_search_call",
        "file_search_call",
        "computer_call",
        "code_interpreter_call",
        "image_generation_call",
        "local_shell_call",
        "shell_call",
        "apply_patch_call",
        "tool_search_call",
        "mcp_call",
        "mcp_list_tools",
        "mcp_approval_request",
        "mcp_approval_response",
    )


def unusual_status(wire: Item) -> Leftovers:
    """Every finished item says "completed", so that is spelling."""
    return [] if wire.status in (None, "completed") else [(("status",), wire.status)]


def _texts(entries: list[Any]) -> list[str] | None:
    """None if an entry holds more than its text."""
    for entry in entries:
        if not isinstance(entry, dict) or not isinstance(entry.get("text"), str):
            return None
        if any(entry[key] for key in entry.keys() - {"type", "text", "index"}):
            return None
    return [entry["text"] for entry in entries]


def read_reasoning(reader: Reader, wire: ReasoningItem) -> Reasoning:
    leftovers = unusual_status(wire)
    forms = []
    texts = _texts(wire.summary)
    if texts is None:
        leftovers.append((("summary",), wire.summary))
    # Open models give the reasoning itself, and no summary.
    if not wire.summary and (texts := _texts(wire.content or [])):
        forms.append("reasoning-text")
    else:
        leftovers.append((("content",), wire.content))
    if texts and len(texts) > 1:
        forms.append("summaries")
    signer = None if wire.id == FAKE_ID else "openai"
    signature = Signature(wire.encrypted_content, signer) if wire.encrypted_content else None
    pockets = reader.pockets(wire, *forms, leftovers=leftovers)
    pockets["extras"] = tuple(
        replace(extra, content=True) if extra.path == ("summary",) else extra for extra in pockets["extras"]
    )
    return Reasoning(BETWEEN_SUMMARIES.join(texts or ()), id=wire.id, signature=signature, **pockets)


def write_reasoning(writer: Writer, part: Reasoning) -> dict[str, Any]:
    forms = writer.forms(part)
    texts = part.text.split(BETWEEN_SUMMARIES) if "summaries" in forms else [part.text]
    written: dict[str, Any] = {"type": "reasoning", "id": part.id, "summary": []}
    if part.id is None:
        del written["id"]
    if "reasoning-text" in forms:
        written["content"] = [{"type": "reasoning_text", "text": text} for text in texts]
    elif part.text:
        written["summary"] = [{"type": "summary_text", "text": text} for text in texts]
    if part.signature is not None:
        written["encrypted_content"] = part.signature.value
    return writer.place(part, written)


def read_call(reader: Reader, wire: FunctionCall | CustomCall) -> ToolCall:
    if isinstance(wire, FunctionCall):
        call = ToolCall(wire.name, wire.arguments, wire.call_id or None)
    else:
        call = ToolCall(wire.name, wire.input, wire.call_id or None, True)
    if wire.rest is None and wire.id is None and wire.status is None:
        return call
    pockets = reader.pockets(wire, leftovers=unusual_status(wire))
    if wire.id:
        # Labelled as this API's wherever it was read, so that it crosses between LangChain and here.
        pockets["extras"] += (Extra(FAMILY, ITEM_ID, wire.id),)
    return replace(call, **pockets)


def write_call(call: ToolCall) -> dict[str, Any]:
    """A function call's item without its extras, which the caller places."""
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
