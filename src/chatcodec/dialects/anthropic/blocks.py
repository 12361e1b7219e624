"""Anthropic's content blocks. LangChain keeps the same blocks in its content."""

import base64
from typing import Any, Literal

from chatcodec.dialects.cache import Block, read_cache, write_cache
from chatcodec.dialects.reader import Reader
from chatcodec.dialects.wire import Inner, Leftovers
from chatcodec.dialects.writer import Writer
from chatcodec.model import File, Image, Media, Part, Reasoning, Signature, ToolCall, jsontext


class Thinking(Block, tag="thinking"):
    thinking: str = ""
    signature: str | None = None


class RedactedThinking(Block, tag="redacted_thinking"):
    data: str


class Base64Source(Inner, tag_field="type", tag="base64"):
    data: str
    media_type: str | None = None


class UrlSource(Inner, tag_field="type", tag="url"):
    url: str


class TextSource(Inner, tag_field="type", tag="text"):
    data: str
    media_type: Literal["text/plain"]


class FileSource(Inner, tag_field="type", tag="file"):
    file_id: str


class ImageBlock(Block, tag="image"):
    source: Base64Source | UrlSource | FileSource


class Document(Block, tag="document"):
    source: Base64Source | TextSource | UrlSource | FileSource
    title: str | None = None


class ToolUse(Block, tag="tool_use"):
    id: str | None
    name: str
    input: dict[str, Any]
    caller: Any = None


MappedBlock = Thinking | RedactedThinking | ImageBlock | Document | ToolUse


def is_own_type(block_type: str) -> bool:
    """Whether a block that has no part of its own is Anthropic's."""
    return (block_type.endswith("_tool_result") and block_type != "server_tool_result") or block_type in (
        "server_tool_use",
        "mcp_tool_use",
        "tool_result",
        "search_result",
        "container_upload",
        "compaction",
        "document",
    )


def read_block(reader: Reader, wire: MappedBlock, signer: str | None = "anthropic") -> Part:
    if isinstance(wire, ToolUse):
        return read_call(reader, wire)
    forms = ("base64",) if type(wire) is Document and type(wire.source) is Base64Source else ()
    is_bare = not forms and wire.rest is None and wire.cache_control is None
    common = {} if is_bare else {"cache": read_cache(wire), **reader.pockets(wire, *forms)}
    if isinstance(wire, Thinking):
        signature = Signature(wire.signature, signer) if wire.signature else None
        return Reasoning(wire.thinking, signature=signature, **common)
    if isinstance(wire, RedactedThinking):
        return Reasoning(redacted=True, signature=Signature(wire.data, "anthropic"), **common)
    source = wire.source
    if isinstance(source, Base64Source):
        common |= {"data": source.data, "mime_type": source.media_type}
    elif isinstance(source, TextSource):
        common |= {"data": _encoded(source.data), "mime_type": source.media_type}
    elif isinstance(source, UrlSource):
        common["url"] = source.url
    else:
        common |= {"file_id": source.file_id, "provider": "anthropic"}
    return File(name=wire.title, **common) if isinstance(wire, Document) else Image(**common)


def read_call(reader: Reader, wire: ToolUse) -> ToolCall:
    arguments = jsontext.text_of(wire.input)
    if wire.rest is None and wire.cache_control is None and wire.caller is None:
        return ToolCall(wire.name, arguments, wire.id or None)
    # A direct call is the default, which responses spell out.
    leftovers: Leftovers = [] if wire.caller == {"type": "direct"} else [(("caller",), wire.caller)]
    pockets = reader.pockets(wire, leftovers=leftovers)
    return ToolCall(wire.name, arguments, wire.id or None, cache=read_cache(wire), **pockets)


def plain_text_of(part: Media) -> str | None:
    """The text of an inline text file, which Anthropic takes as text and not as base64."""
    if type(part) is not File or part.mime_type != "text/plain" or part.data is None:
        return None
    try:
        text = base64.b64decode(part.data).decode(errors="surrogatepass")
    except ValueError:
        return None
    return text if _encoded(text) == part.data else None


def _encoded(text: str) -> str:
    return base64.b64encode(text.encode(errors="surrogatepass")).decode()


def tool_use(call: ToolCall, arguments: dict[str, Any]) -> dict[str, Any]:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}


def write_block(writer: Writer, part: Reasoning | Media | ToolCall) -> dict[str, Any]:
    """The block; a call's extras are left for the caller to place."""
    written: dict[str, Any]
    if isinstance(part, ToolCall):
        written = tool_use(part, writer.arguments(part) or {})
    elif isinstance(part, Reasoning):
        token = part.signature.value if part.signature else ""
        if part.redacted:
            written = {"type": "redacted_thinking", "data": token}
        else:
            written = {"type": "thinking", "thinking": part.text, "signature": token}
    else:
        source = _source(part, writer.forms(part))
        written = {"type": "image" if isinstance(part, Image) else "document", "source": source}
        if part.name is not None:
            written["title"] = part.name
    if part.cache is not None:
        written["cache_control"] = write_cache(part.cache)
    return written if isinstance(part, ToolCall) else writer.place(part, written)


def _source(part: Media, forms: tuple[str, ...]) -> dict[str, Any]:
    if part.file_id is not None:
        return {"type": "file", "file_id": part.file_id}
    if "base64" not in forms and (text := plain_text_of(part)) is not None:
        return {"type": "text", "media_type": part.mime_type, "data": text}
    if part.data is not None:
        return {"type": "base64", "media_type": part.mime_type, "data": part.data}
    return {"type": "url", "url": part.url}
