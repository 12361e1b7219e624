"""LangChain's own content blocks: v0, and v1 in Python's and JavaScript's spelling."""

import base64
from typing import Any

from chatcodec.dialects.cache import CacheControl, write_cache
from chatcodec.dialects.media import AnyMedia, as_url, has_url, issuer_of, split_url
from chatcodec.dialects.reader import Reader
from chatcodec.dialects.wire import Inner, Leftovers, Wire, attempt, tag_of, without_nulls
from chatcodec.dialects.writer import Writer
from chatcodec.model import Audio, Cache, File, Image, Media, Reasoning, Signature, Video

MEDIA: dict[str, type[AnyMedia]] = {"image": Image, "audio": Audio, "video": Video, "file": File}
# What JavaScript calls the keys and types of the v1 blocks that have no part of their own.
_JAVASCRIPT = {
    "mime_type": "mimeType",
    "file_id": "fileId",
    "base64": "data",
    "tool_call_id": "toolCallId",
    "server_tool_result": "server_tool_call_result",
}
_PYTHON = {javascript: python for python, javascript in _JAVASCRIPT.items()}
_TRANSLATED = ("text-plain", "server_tool_result", "server_tool_call_result")


class Details(Inner):
    filename: str | None = None
    detail: str | None = None


class MediaBlock(Wire):
    type: str
    source_type: str | None = None
    url: str | None = None
    base64: str | None = None
    # JavaScript writes a Uint8Array as {"0": 137, "1": 80, ...}.
    data: str | dict[str, int] | None = None
    id: Any = None
    file_id: str | None = None
    fileId: str | None = None
    mime_type: str | None = None
    mimeType: str | None = None
    filename: str | None = None
    extras: Details | None = None
    metadata: Details | None = None
    cache_control: CacheControl | None = None


class ReasoningBlock(Wire, tag_field="type", tag="reasoning"):
    reasoning: str | None = None
    signature: str | None = None
    encrypted_content: str | None = None
    id: str | None = None


class BedrockThought(Inner):
    text: str = ""
    signature: str | None = None


class BedrockBlock(Wire, tag_field="type", tag="reasoning_content"):
    reasoning_content: BedrockThought


def language_of(block: Any) -> str | None:
    """The language whose v1 spelling a block is in: "py" or "js", or None if both read it."""
    tag = tag_of(block)
    if (tag not in MEDIA and tag not in _TRANSLATED) or "source_type" in block or "source" in block:
        return None
    names = {tag, *block}
    return "js" if not names.isdisjoint(_PYTHON) else "py" if not names.isdisjoint(_JAVASCRIPT) else None


def translate(block: Any, language: str) -> Any:
    """A block that is kept whole, in a language's spelling."""
    if tag_of(block) not in _TRANSLATED or language_of(block) in (None, language):
        return block
    names = _JAVASCRIPT if language == "js" else _PYTHON
    if any(names.get(key) in block for key in block):
        return block
    return {names.get(key, key): value for key, value in block.items()} | {
        "type": names.get(block["type"], block["type"])
    }


def read_media(reader: Reader, raw: dict[str, Any], *forms: str) -> AnyMedia | None:
    block = attempt(raw, MediaBlock)
    if block is None or block.source_type == "text":
        return None
    layout = "v0" if block.source_type else language_of(raw) or "py"
    leftovers: Leftovers = []

    def first(**values: Any) -> Any:
        """The first value given. The keys are forms of one field, so a second is a leftover."""
        given = [(tuple(key.split("__")), value) for key, value in values.items() if value is not None]
        leftovers.extend(given[1:])
        return given[0][1] if given else None

    url, data = block.url, first(base64=block.base64, data=block.data)
    if isinstance(data, dict):
        if list(data) != list(map(str, range(len(data)))) or not all(
            0 <= byte < 256 for byte in data.values()
        ):
            return None
        data = base64.b64encode(bytes(data.values())).decode()
    mime_type = first(mime_type=block.mime_type, mimeType=block.mimeType)
    by_id = block.source_type == "id" and isinstance(block.id, str)
    file_id = first(id=block.id if by_id else None, file_id=block.file_id, fileId=block.fileId)
    if url is None and data is None and file_id is None:
        return None
    if not by_id:
        leftovers.append((("id",), block.id))
    extras, metadata = block.extras or Details(), block.metadata or Details()
    name = first(
        filename=block.filename, extras__filename=extras.filename, metadata__filename=metadata.filename
    )
    forms += (
        layout,
        "filename" if block.filename else "extras" if extras.filename else "metadata" if name else "",
    )
    fields: dict[str, Any] = {"cache": block.cache_control and Cache(block.cache_control.ttl)}
    kind = MEDIA[tag_of(raw)]
    if kind is Image:
        fields["detail"] = (
            first(extras__detail=extras.detail, metadata__detail=metadata.detail) or ""
        ).lower() or None
    else:
        leftovers += [(("extras", "detail"), extras.detail), (("metadata", "detail"), metadata.detail)]
    if url and data is None and (inline := split_url(url))[2] and mime_type in (None, inline[2]):
        (url, data, mime_type), forms = inline, (*forms, "data-url")
    fields |= reader.pockets(block, *filter(None, forms), leftovers=leftovers)
    return kind(url, data, mime_type, name, file_id, issuer_of(file_id), **fields)


def read_gemini_media(reader: Reader, raw: dict[str, Any], *forms: str) -> Media | None:
    """The `media` block of Gemini's integrations, where only the media type tells the kind."""
    block = {"url" if key in ("file_uri", "fileUri") else key: value for key, value in raw.items()}
    mime_type = raw.get("mime_type") or raw.get("mimeType")
    if not isinstance(mime_type, str) or len(block) != len(raw) or "video_metadata" in raw:
        return None
    kind = mime_type.partition("/")[0]
    block |= {"type": kind if kind in MEDIA else "file", "source_type": "url" if "url" in block else "base64"}
    return read_media(reader, block, *forms)


def write_media(writer: Writer, part: Media, layout: str) -> dict[str, Any]:
    """`layout` is "v0", "py" or "js"."""
    forms = writer.forms(part)
    url, data, mime_type = part.url, part.data, part.mime_type
    if "data-url" in forms and has_url(part):
        url, data, mime_type = as_url(part), None, None
    if layout == "v0" and sum(source is not None for source in (url, data, part.file_id)) > 1:
        layout = "js" if writer.target.dialect.name == "langchain-js" else "py"
    fields = {"url": url, "base64": data, "file_id": part.file_id, "mime_type": mime_type}
    if layout == "js":
        fields = {_JAVASCRIPT.get(key, key): value for key, value in fields.items()}
    elif layout == "v0":
        source_type = "url" if url is not None else "base64" if data is not None else "id"
        fields = {
            "source_type": source_type,
            "url": url,
            "data": data,
            "id": part.file_id,
            "mime_type": mime_type,
        }
    written: dict[str, Any] = {
        "type": part.kind,
        **without_nulls(fields),
    }
    pocket = "extras" if layout == "py" else "metadata"
    at_top = layout == "v0" and writer.target.dialect.name != "langchain-js" and "metadata" not in forms
    # A second name among the extras must not be read in place of this one.
    at_top = at_top or (not writer.own and any(extra.path[-1] == "filename" for extra in part.extras))
    if part.name is not None and ("filename" in forms or at_top):
        written["filename"] = part.name
    elif part.name is not None:
        written[next((key for key in ("extras", "metadata") if key in forms), pocket)] = {
            "filename": part.name
        }
    if isinstance(part, Image) and part.detail:
        written.setdefault(pocket, {})["detail"] = part.detail
    for extra in part.extras:
        if extra.path[:-1] in (("extras",), ("metadata",)):
            written.setdefault(extra.path[0], {})
    if part.cache is not None:
        written["cache_control"] = write_cache(part.cache)
    return writer.place(part, written)


def read_reasoning(reader: Reader, raw: dict[str, Any], signer: str | None, *forms: str) -> Reasoning | None:
    if tag_of(raw) == "reasoning_content":
        bedrock = attempt(raw, BedrockBlock, (*forms, "bedrock"))
        if bedrock is None or any(
            path[-1] == "redacted_content" for path, _ in (bedrock.rest.keys if bedrock.rest else ())
        ):
            return None
        thought = bedrock.reasoning_content
        signature = Signature(thought.signature, "bedrock") if thought.signature else None
        return Reasoning(thought.text, signature=signature, **reader.pockets(bedrock))
    block = attempt(raw, ReasoningBlock)
    if block is None:
        return None
    # Any other id is LangChain's own, for the block.
    item_id = block.id if (block.id or "").startswith("rs_") else None
    forms += ("standard", "signature") if block.signature else ("standard",)
    leftovers: Leftovers = [] if item_id else [(("id",), block.id)]
    signature = Signature(block.encrypted_content, "openai") if block.encrypted_content else None
    if block.signature:
        signature = Signature(block.signature, signer)
        leftovers.append((("encrypted_content",), block.encrypted_content))
    pockets = reader.pockets(block, *forms, leftovers=leftovers)
    return Reasoning(block.reasoning or "", id=item_id, signature=signature, **pockets)


def write_reasoning(writer: Writer, part: Reasoning, form: str) -> dict[str, Any]:
    """`form` is "bedrock", "standard", or "signature" for JavaScript's place for the signature."""
    signature = {"signature": part.signature.value} if part.signature else {}
    written: dict[str, Any] = {"type": "reasoning", "reasoning": part.text}
    if form == "bedrock":
        written = {"type": "reasoning_content", "reasoning_content": {"text": part.text, **signature}}
    elif form == "signature":
        written |= signature
    if part.id is not None:
        written["id"] = part.id
    return writer.place(part, written)
