"""LangChain's content list, where the blocks of every provider and LangChain's own mix freely."""

from typing import Any, TypeVar

from msgspec.structs import replace

from chatcodec.dialects.anthropic import blocks as anthropic
from chatcodec.dialects.anthropic import citations as located
from chatcodec.dialects.cache import read_cache
from chatcodec.dialects.citations import read_citations, write_citation
from chatcodec.dialects.langchain import standard
from chatcodec.dialects.langchain.wire import CallBlock, GeminiCallBlock, ListedCall
from chatcodec.dialects.media import AnyMedia, issuer_of, split_url
from chatcodec.dialects.openai import parts as openai
from chatcodec.dialects.openai_responses import items as responses
from chatcodec.dialects.reader import Reader
from chatcodec.dialects.wire import Leftovers, attempt, choices, tag_of
from chatcodec.dialects.writer import Writer
from chatcodec.model import (
    Audio,
    Extra,
    File,
    Image,
    Media,
    OpaquePart,
    Part,
    Reasoning,
    Refusal,
    Signature,
    Text,
    ToolCall,
    jsontext,
)

P = TypeVar("P", bound=Part)

STANDARD_CALLS = ("tool_call", "invalid_tool_call", "tool_call_chunk")
CALL_BLOCKS = ("tool_use", "function_call", "functionCall", *STANDARD_CALLS)

_OPENAI = choices(openai.AnyPart)
_ANTHROPIC = choices(anthropic.MappedBlock)
_ITEM_ID = (responses.FAMILY, responses.ITEM_ID)
_PROVIDERS_KEYS = {
    ("anthropic", located.LOCATION),
    _ITEM_ID,
    (responses.FAMILY, (responses.ITEM_KEY, "id")),
    (responses.FAMILY, (responses.ITEM_KEY, "phase")),
}
PROVIDERS_WITH_KEYS = frozenset(family for family, _ in _PROVIDERS_KEYS)
# The integrations send these on with the media. On a message, `context` is the application's own.
_MEDIA_CONTENT_KEYS = ("context", "video_metadata", "videoMetadata")
# How each format that providers take inline begins, in base64.
_TYPES_BY_START = {
    "JVBERi0": "application/pdf",
    "iVBORw0KGg": "image/png",
    "/9j/": "image/jpeg",
    "R0lGOD": "image/gif",
}


def owner_of(block: Any) -> str:
    """The family that understands a block which has no part of its own."""
    tag = tag_of(block)
    return (
        "anthropic"
        if anthropic.is_own_type(tag)
        else "openai-responses"
        if responses.is_own_type(tag)
        else "langchain"
    )


def is_providers_key(extra: Extra) -> bool:
    """Whether an extra is one that a provider's block holds here as it does in that provider's dialect."""
    return (extra.dialect, extra.path) in _PROVIDERS_KEYS


def has_item_id(call: Part) -> bool:
    """Whether a call has the id of its Responses item, which a replay of the reasoning before it needs."""
    return any((extra.dialect, extra.path) == _ITEM_ID for extra in call.extras)


def with_item_id(call: P, item_id: str) -> P:
    return replace(call, extras=(*call.extras, Extra(*_ITEM_ID, item_id)))


def take_item_id(writer: Writer, call: ToolCall) -> Any:
    """The item id, for a caller that has a place for it."""
    item: dict[str, Any] = {}
    writer.place_each([extra for extra in call.extras if (extra.dialect, extra.path) == _ITEM_ID], item)
    return item.get("id")


def read_block(reader: Reader, raw: Any, signer: str | None, speaks: bool) -> Part:
    """`signer` is the message's provider. Only an assistant, who `speaks`, has calls and reasoning."""
    if isinstance(raw, str):
        return Text(raw, spelling=reader.spelling(["bare"]))
    if type(raw) is dict and len(raw) == 2:
        # The two commonest blocks, where there is no more to them.
        kind = raw.get("type")
        if kind == "text" and type(raw.get(kind)) is str:
            return Text(raw[kind])
        if kind == "image_url" and type(source := raw.get(kind)) is dict and not reader.spells:
            if len(source) == 1 and type(url := source.get("url")) is str:
                return Image(*split_url(url))
    forms: tuple[str, ...] = ()
    if tag_of(raw) == "non_standard" and raw.keys() == {"type", "value"} and isinstance(raw["value"], dict):
        raw, forms = raw["value"], ("non_standard",)
    part = _read_signed(reader, raw, signer, forms) if isinstance(raw, dict) else None
    if isinstance(part, Media) and part.extras:
        marked = [
            replace(extra, content=True) if extra.path[-1] in _MEDIA_CONTENT_KEYS else extra
            for extra in part.extras
        ]
        return replace(part, extras=tuple(marked))
    if part is not None and (speaks or not isinstance(part, (Reasoning, ToolCall))):
        return part
    forms += tuple(filter(None, [standard.language_of(raw)]))
    value = standard.translate(jsontext.copy(raw), "py")
    owner = owner_of(raw)
    extras = () if owner == "langchain" else reader.extras(_take_stream_keys(value))
    return OpaquePart(owner, value, extras=extras, spelling=reader.spelling(forms))


def _take_stream_keys(block: dict[str, Any]) -> Leftovers:
    """Streaming leaves an index on a block, and a server tool's input as text. Its provider refuses both."""
    text = block.get("partial_json")
    if isinstance(text, str) and block.get("input") == {} and (arguments := jsontext.parse_object(text)):
        block["input"] = arguments
    keys = ("index", "partial_json") if block.get("input") else ("index",)
    return [((key,), block.pop(key)) for key in keys if key in block]


def _read_signed(
    reader: Reader, raw: dict[str, Any], signer: str | None, forms: tuple[str, ...]
) -> Part | None:
    """Any block may hold a signature in `extras`."""
    extras = raw.get("extras")
    for key, provider in (
        (("signature", signer), ("encrypted_content", "openai")) if isinstance(extras, dict) else ()
    ):
        if isinstance(token := extras.get(key), str) and token:  # type: ignore[union-attr]
            rest = {other: value for other, value in extras.items() if other != key}  # type: ignore[union-attr]
            part = _read_known(reader, {**raw, "extras": rest}, signer, (*forms, "signed"))
            if part is not None and part.signature is None:
                return replace(part, signature=Signature(token, provider))
    return _read_known(reader, raw, signer, forms)


def _read_known(
    reader: Reader, raw: dict[str, Any], signer: str | None, forms: tuple[str, ...]
) -> Part | None:
    tag = tag_of(raw)
    wire: Any
    if tag == "text":
        return _read_text(reader, raw, forms)
    if tag in _OPENAI and (tag != "file" or "file" in raw):
        wire = attempt(raw, _OPENAI[tag], (*forms, "openai") if reader.spells else ())
        return wire and openai.read_part(reader, wire) if tag != "$unknown" else None
    if tag == "tool_use" and isinstance(raw.get("input"), str):
        # Streaming leaves the arguments as text, in Python's Bedrock and JavaScript's Anthropic integration.
        call = _read_known(reader, {**raw, "input": {}}, signer, forms)
        return replace(call, arguments=raw["input"] or "{}") if type(call) is ToolCall else None
    if tag in _ANTHROPIC and (tag != "image" or "source" in raw):
        forms += (tag if tag == "tool_use" else "anthropic",)
        wire = attempt(raw, _ANTHROPIC[tag], forms if reader.spells else ())
        return wire and anthropic.read_block(reader, wire, "google" if signer == "google" else "anthropic")
    if tag == "media":
        return standard.read_gemini_media(reader, raw, *forms)  # type: ignore[return-value]
    if tag in standard.MEDIA:
        return standard.read_media(reader, raw, *forms)
    if tag == "reasoning" and "summary" in raw:
        wire = attempt(raw, responses.ReasoningItem, (*forms, "responses"))
        return wire and responses.read_reasoning(reader, wire)
    if tag in ("reasoning", "reasoning_content"):
        return standard.read_reasoning(reader, raw, signer, *forms)
    if tag == "function_call":
        wire = attempt(raw, responses.FunctionCall, (*forms, tag))
        return wire and responses.read_call(reader, wire)
    if tag == "functioncall" and (wire := attempt(raw, GeminiCallBlock, (*forms, "functionCall"))):
        made = wire.functionCall
        return ToolCall(made.name, jsontext.text_of(made.args or {}), made.id or None, **reader.pockets(wire))
    match raw:
        case {"extras": {"item_id": str(item_id), **others}} if tag in STANDARD_CALLS and item_id:
            call = _read_known(reader, {**raw, "extras": others}, signer, forms)
            return call and with_item_id(call, item_id)
    if tag in STANDARD_CALLS and (wire := attempt(raw, CallBlock, (*forms, tag))):
        fields = {"cache": read_cache(wire), **reader.pockets(wire)}
        return ToolCall(wire.name or "", arguments_of(wire), wire.id or None, **fields)
    return None


def _read_text(reader: Reader, raw: dict[str, Any], forms: tuple[str, ...]) -> Part | None:
    rest = dict(raw)
    citations = read_citations(reader, raw["annotations"]) if raw.get("annotations") else None
    if citations:
        del rest["annotations"]
    elif citations := located.read_citations(raw.get("citations")):
        del rest["citations"]
    # The text of a Responses message has that item's keys, and a replay of its reasoning needs the id.
    of_item = ("id", "phase") if str(raw.get("id")).startswith("msg_") else ()
    item_keys = [
        Extra(responses.FAMILY, (responses.ITEM_KEY, key), rest.pop(key))
        for key in of_item
        if rest.get(key) and isinstance(rest[key], str)
    ]
    wire = attempt(rest, openai.TextPart, forms)
    if wire is None:
        return None
    part = openai.read_part(reader, wire)
    return replace(part, citations=citations or (), extras=(*part.extras, *item_keys))


def arguments_of(call: ListedCall) -> str:
    return jsontext.text_of(call.args) if isinstance(call.args, dict) else call.args or ""


def write_block(writer: Writer, part: Part, language: str, v1: bool, by_gemini: bool = False) -> Any:
    """Any part but a call. In a message flagged `v1`, JavaScript ignores a provider's media blocks."""
    forms = writer.forms(part)
    written: Any
    if type(part) is OpaquePart:
        spelled = "js" if "js" in forms else "py" if "py" in forms else language
        written = writer.place(part, standard.translate(writer.value(part.value, ".parts"), spelled))
    elif type(part) is Reasoning and by_gemini and not (part.signature or part.id):
        # JavaScript's Gemini integration throws on a `reasoning` block.
        written = writer.place(part, {"type": "thinking", "thinking": part.text})
    elif type(part) is Reasoning:
        written = _write_reasoning(writer, part, forms, language)
    elif isinstance(part, Media):
        written = _write_media(writer, part, forms, language, v1)
    else:
        assert isinstance(part, (Text, Refusal))
        written = openai.write_part(writer, part, "cache_control")
        if type(part) is Text and part.extras:
            writer.place_each(
                [extra for extra in part.extras if extra.path[:1] == (responses.ITEM_KEY,)],
                {responses.ITEM_KEY: written},
            )
        if type(part) is Text and part.citations and all(map(located.is_located, part.citations)):
            written["citations"] = [located.write_citation(writer, citation) for citation in part.citations]
        elif type(part) is Text and part.citations:
            default = ("citation", "camel") if language == "js" else ("citation",)
            written["annotations"] = [
                write_citation(writer, citation, *default) for citation in part.citations
            ]
        if "bare" in forms and len(written) == 2 and part.signature is None:
            return part.text
    if isinstance(part, (Text, Refusal, Media)):
        sign(part, written)
    return {"type": "non_standard", "value": written} if "non_standard" in forms else written


def sign(part: Part, written: dict[str, Any]) -> None:
    if part.signature is not None:
        key = "encrypted_content" if part.signature.provider == "openai" else "signature"
        others = written.get("extras")
        written["extras"] = {**(others if isinstance(others, dict) else {}), key: part.signature.value}


def _write_reasoning(
    writer: Writer, part: Reasoning, forms: tuple[str, ...], language: str
) -> dict[str, Any]:
    provider = part.signature and part.signature.provider
    form: str | None
    if part.signature is None or "signed" in forms or "signature" in forms:
        form = next(
            (form for form in ("anthropic", "responses", "bedrock", "standard") if form in forms), None
        )
    else:
        form = None
    if form is None or part.redacted:
        by_provider = {
            "anthropic": "anthropic",
            "google": "anthropic",
            "bedrock": "bedrock",
            "openai": "responses",
        }
        form = by_provider.get(
            provider or "", "standard" if provider is None and not part.id else "responses"
        )
        form = "standard" if part.signature and provider is None else form
    in_extras = "signed" in forms and not part.redacted
    unsigned = replace(part, signature=None) if in_extras else part
    if form == "anthropic":
        written = anthropic.write_block(writer, unsigned)
    elif form == "responses":
        written = responses.write_reasoning(writer, unsigned)
    else:
        at_top = "signature" in forms or (language == "js" and not in_extras)
        in_extras |= form == "standard" and not at_top
        written = standard.write_reasoning(
            writer, unsigned, "signature" if form == "standard" and at_top else form
        )
    if in_extras:
        sign(part, written)
    return written


def narrow_media(part: AnyMedia, language: str) -> AnyMedia:
    """Media as the library can send it to a model."""
    if part.data is not None and part.mime_type is None:
        # Python raises on inline media that has no type.
        found = (name for start, name in _TYPES_BY_START.items() if part.data.startswith(start))
        part = replace(part, mime_type=next(found, None))
    if type(part) is Image and language == "py" and part.detail not in (None, "auto") and part.cache is None:
        # Python 0.3 reads a detail only in `image_url`, which holds no name, and no type for a URL.
        kept = openai.narrow_media(part, lenient=False)
        if type(kept) is Image and kept.detail:
            return kept
    return part


def _write_media(
    writer: Writer, part: AnyMedia, forms: tuple[str, ...], language: str, v1: bool
) -> dict[str, Any]:
    foreign_id = part.file_id is not None and part.provider != issuer_of(part.file_id)
    if ("anthropic" in forms or (foreign_id and part.provider == "anthropic")) and _fits_anthropic(part):
        return anthropic.write_block(writer, part)
    # Every release of both languages, and every provider's integration, reads `image_url`.
    # But with a cache mark on it, Python's `content_blocks` no longer sees an image.
    plain_image = type(part) is Image and part.cache is None
    # From a standard block, Python would tell OpenAI that the format is "mpeg".
    python_mp3 = language == "py" and type(part) is Audio and part.mime_type == "audio/mpeg"
    by_default = ((plain_image or python_mp3) and not v1 and not forms) or (foreign_id and type(part) is File)
    if ("openai" in forms or by_default) and openai.narrow_media(part, lenient="openai" in forms) == part:
        return openai.write_part(writer, part, "cache_control")  # type: ignore[no-any-return]
    # Python 0.3 cannot use v1 blocks, and JavaScript only in a message that is flagged v1.
    # Python knows no v0 video.
    default = language if v1 or (part.kind == "video" and language == "py") else "v0"
    return standard.write_media(
        writer, part, next((form for form in ("v0", "py", "js") if form in forms), default)
    )


def _fits_anthropic(part: Media) -> bool:
    sources = sum(source is not None for source in (part.url, part.data, part.file_id))
    if sources != 1 or (part.mime_type is not None and part.data is None):
        return False
    return type(part) is File or (type(part) is Image and part.name is None and part.detail is None)
