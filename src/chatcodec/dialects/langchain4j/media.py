"""LangChain4j's content parts."""

from typing import Any, TypeVar

from msgspec import UNSET
from msgspec.structs import replace

from chatcodec.dialects.langchain4j import java, wire
from chatcodec.dialects.media import AnyMedia, as_url, split_url
from chatcodec.dialects.reader import Reader, require_content
from chatcodec.dialects.wire import Leftovers, Unknown, Wire, without_nulls
from chatcodec.dialects.writer import Writer
from chatcodec.model import Audio, File, Image, Media, OpaquePart, Part, Text, Video, jsontext

M = TypeVar("M", bound=Media)

_PDF = "application/pdf"


def read_content(reader: Reader, content: wire.Content) -> Part:
    if type(content) is wire.TextContent:
        if content.rest is None:
            return Text(content.text or "")
        if content.text is UNSET:
            require_content(content)
        return Text(content.text or "", **reader.pockets(content))
    if isinstance(content, wire.ImageContent):
        detail = (content.detail_level or "auto").lower()
        image = _read_media(reader, Image, content, content.image)
        return image if detail == "auto" else replace(image, detail=detail)
    if isinstance(content, wire.AudioContent):
        return _read_media(reader, Audio, content, content.audio)
    if isinstance(content, wire.VideoContent):
        return _read_media(reader, Video, content, content.video)
    if isinstance(content, wire.TextFileContent):
        return _read_media(reader, File, content, content.text_file, "text-file")
    if isinstance(content, wire.PdfContent):
        file = _read_media(reader, File, content, content.pdf_file)
        return file if file.mime_type else replace(file, mime_type=_PDF)
    assert isinstance(content, Unknown)
    return OpaquePart(reader.family, jsontext.copy(content.value))


def _read_media(reader: Reader, kind: type[M], content: Wire, source: wire.Source, *forms: str) -> M:
    url, data, mime_type = source.url, source.base64_data, source.mime_type
    leftovers: Leftovers = []
    if isinstance(source, wire.AudioSource) and source.binary_data:
        if data:
            leftovers.append((("audio", "binaryData"), source.binary_data))
        else:
            data, forms = source.binary_data, (*forms, "binary")
    if url and data is None:
        inline = split_url(url)
        if inline[2] is not None and mime_type in (None, inline[2]):
            (url, data, mime_type), forms = inline, (*forms, "data-url")
    return kind(url, data, mime_type, **reader.pockets(content, *forms, leftovers=leftovers))


def narrow_media(part: AnyMedia, features: frozenset[str], lenient: bool) -> AnyMedia | None:
    if part.file_id is not None or (type(part) is not Image and "media" not in features):
        return None
    if not lenient:
        if not (part.url or part.data) or len(part.data or part.url or "") > java.LONGEST_STRING:
            return None
        if type(part) is File and not _is_pdf(part):
            if "text-file" not in features or not (part.mime_type or "").startswith("text/"):
                return None
        elif type(part) is File:
            part = replace(part, mime_type=_PDF)
        if part.url:
            part = replace(part, url=java.as_uri(part.url))
        levels = ("low", "high", "medium", "ultra_high") if "fine-detail" in features else ("low", "high")
        if type(part) is Image and part.detail not in levels:
            part = replace(part, detail=None)
    return part if part.name is None else replace(part, name=None)


def _is_pdf(part: Media) -> bool:
    if part.mime_type is not None:
        return part.mime_type == _PDF
    names = (part.name or "", (part.url or "").partition("?")[0])
    return any(name.lower().endswith(".pdf") for name in names) or (part.data or "").startswith("JVBERi0")


def write_media(writer: Writer, part: Media, features: frozenset[str]) -> dict[str, Any]:
    forms = writer.forms(part)
    fields = {"url": part.url, "binaryData" if "binary" in forms else "base64Data": part.data}
    fields["mimeType"] = part.mime_type
    if "data-url" in forms and (url := as_url(part)):
        fields = {"url": url}
    source = without_nulls(fields)
    written: dict[str, Any]
    if type(part) is Image:
        written = {"image": source, "detailLevel": (part.detail or "auto").upper(), "type": "IMAGE"}
    elif type(part) is not File:
        written = {part.kind: source, "type": part.kind.upper()}
    elif "text-file" in forms or (not writer.own and part.mime_type != _PDF):
        written = {"textFile": source, "type": "TEXT_FILE"}
    else:
        if part.mime_type == _PDF and ("pdf-type" not in features or writer.own):
            source.pop("mimeType", None)
        written = {"pdfFile": source, "type": "PDF"}
    return writer.place(part, written)
