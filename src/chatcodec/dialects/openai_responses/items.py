"""The Responses items that LangChain also keeps in its content."""

from typing import Any

from chatcodec.dialects.reader import Reader
from chatcodec.dialects.wire import Wire
from chatcodec.dialects.writer import Writer
from chatcodec.model import Reasoning, Signature, ToolCall

_BETWEEN_SUMMARIES = "\n\n"


class Item(Wire, tag_field="type"):
    pass


class ReasoningItem(Item, tag="reasoning"):
    summary: list[dict[str, Any]]
    id: str | None = None
    encrypted_content: str | None = None


class FunctionCall(Item, tag="function_call"):
    call_id: str | None
    name: str
    arguments: str


def is_own_type(item_type: str) -> bool:
    """Whether an item that has no part of its own belongs to the Responses API."""
    return item_type in (
        "web_search_call",
        "file_search_call",
        "computer_call",
        "code_interpreter_call",
        "image_generation_call",
        "mcp_call",
        "mcp_list_tools",
        "mcp_approval_request",
        "mcp_approval_response",
    )


def read_reasoning(reader: Reader, wire: ReasoningItem) -> Reasoning | None:
    """None if a summary entry holds more than its text."""
    texts = [entry.get("text") for entry in wire.summary]
    for entry, text in zip(wire.summary, texts, strict=True):
        if not isinstance(text, str) or any(entry[key] for key in entry.keys() - {"type", "text", "index"}):
            return None
    signature = Signature(wire.encrypted_content, "openai") if wire.encrypted_content else None
    forms = ("summaries",) if len(texts) > 1 else ()
    text = _BETWEEN_SUMMARIES.join(map(str, texts))
    return Reasoning(text, id=wire.id, signature=signature, **reader.pockets(wire, *forms))


def write_reasoning(writer: Writer, part: Reasoning) -> dict[str, Any]:
    texts = part.text.split(_BETWEEN_SUMMARIES) if "summaries" in writer.forms(part) else [part.text]
    written: dict[str, Any] = (
        {"type": "reasoning"} if part.id is None else {"type": "reasoning", "id": part.id}
    )
    written["summary"] = [{"type": "summary_text", "text": text} for text in texts] if part.text else []
    if part.signature is not None:
        written["encrypted_content"] = part.signature.value
    return writer.place(part, written)


def read_call(reader: Reader, wire: FunctionCall) -> ToolCall:
    return ToolCall(wire.name, wire.arguments, wire.call_id or None, **reader.pockets(wire))


def write_call(call: ToolCall) -> dict[str, Any]:
    """The item without its extras, which the caller places."""
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
