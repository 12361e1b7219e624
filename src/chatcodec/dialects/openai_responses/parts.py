"""The content of a Responses message or of a call's output."""

from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.citations import read_citations, write_citation
from chatcodec.dialects.media import AnyMedia, as_url, has_url, is_public_url, one_source, split_url
from chatcodec.dialects.openai.parts import DETAILS, Breakpoint, mark_cache, with_file_name
from chatcodec.dialects.reader import Reader
from chatcodec.dialects.wire import Unknown, Wire, without_nulls
from chatcodec.dialects.writer import Writer
from chatcodec.model import Audio, Cache, File, Image, Media, OpaquePart, Part, Refusal, Text, jsontext


class InputPart(Wire, tag_field="type", kw_only=True):
    prompt_cache_breakpoint: Breakpoint | None = None


class InputText(InputPart, tag="input_text"):
    text: str


class InputImage(InputPart, tag="input_image"):
    image_url: str | None = None
    file_id: str | None = None
    detail: str | None = None


class InputFile(InputPart, tag="input_file"):
    file_url: str | None = None
    file_data: str | None = None
    file_id: str | None = None
    filename: str | None = None


class InputAudio(InputPart, tag="input_audio"):
    audio_url: str | None = None
    file_id: str | None = None


class OutputText(InputPart, tag="output_text"):
    text: str
    annotations: list[Any] | None = None
    logprobs: list[Any] | None = None


class OutputRefusal(InputPart, tag="refusal"):
    refusal: str


AnyPart = InputText | InputImage | InputFile | InputAudio | OutputText | OutputRefusal | Unknown


def read_part(reader: Reader, wire: AnyPart) -> Part:
    if isinstance(wire, Unknown):
        return OpaquePart(reader.family, jsontext.copy(wire.value), spelling=reader.spelling(["content"]))
    part: Part
    forms, leftovers = [], []
    if isinstance(wire, OutputText):
        citations = read_citations(reader, wire.annotations) if wire.annotations else ()
        part = Text(wire.text, citations or ())
        forms.append("output_text")
        if citations is None:
            leftovers.append((("annotations",), wire.annotations))
        if wire.logprobs:
            leftovers.append((("logprobs",), wire.logprobs))
    elif isinstance(wire, InputText):
        part = Text(wire.text)
        forms.append("input_text")
    elif isinstance(wire, OutputRefusal):
        part = Refusal(wire.refusal)
    else:
        part = _read_media(wire)
    mark = wire.prompt_cache_breakpoint
    if wire.rest is None and mark is None and not leftovers and not reader.spells:
        return part
    pockets = reader.pockets(wire, *forms, leftovers=list(leftovers))
    return replace(part, cache=mark and Cache(mark.ttl), **pockets)


def _read_media(wire: InputImage | InputFile | InputAudio) -> AnyMedia:
    file_id, provider = (wire.file_id, "openai") if wire.file_id else (None, None)
    if isinstance(wire, InputFile):
        _, data, mime_type = split_url(wire.file_data or "")
        return File(
            wire.file_url, data if mime_type else wire.file_data, mime_type, wire.filename, file_id, provider
        )
    url = wire.image_url if isinstance(wire, InputImage) else wire.audio_url
    url, data, mime_type = split_url(url) if url else (None, None, None)
    if isinstance(wire, InputAudio):
        return Audio(url, data, mime_type, None, file_id, provider)
    # The key is required, so "auto" is how to say nothing.
    detail = (wire.detail or "auto").lower()
    return Image(url, data, mime_type, None, file_id, provider, None if detail == "auto" else detail)


def narrow_media(part: Media, own: bool) -> AnyMedia | None:
    if not isinstance(part, (Image, Audio, File)) or (own and part.file_id and part.provider != "openai"):
        return None
    if not own:
        # Audio comes inline or as an upload.
        reachable = part.url is None or (not isinstance(part, Audio) and is_public_url(part.url))
        if not one_source(part, "openai") or not reachable or (part.data is not None and not has_url(part)):
            return None
        if isinstance(part, Image) and part.detail not in DETAILS:
            part = replace(part, detail=None)
    return replace(
        part,
        name=part.name if isinstance(part, File) else None,
        mime_type=None if part.data is None else part.mime_type,
    )


def write_part(writer: Writer, part: Part, text_type: str) -> Any:
    """`text_type` is "input_text" or "output_text", whichever the role has by default."""
    written: dict[str, Any]
    if isinstance(part, Text):
        forms = writer.forms(part)
        text_type = next((form for form in ("input_text", "output_text") if form in forms), text_type)
        written = {"type": text_type, "text": part.text}
        if text_type == "output_text" or part.citations:
            written["annotations"] = [write_citation(writer, each, "url_citation") for each in part.citations]
    elif isinstance(part, Refusal):
        written = {"type": "refusal", "refusal": part.text}
    elif isinstance(part, Media):
        source = _source(with_file_name(writer, part))
        written = without_nulls({"type": f"input_{part.kind}", **source, "file_id": part.file_id})
    else:
        assert isinstance(part, OpaquePart)
        return writer.value(part.value, ".parts")
    if part.cache is not None:
        mark_cache(written, part.cache, (), "breakpoint")
    return writer.place(part, written)


def _source(part: Media) -> dict[str, Any]:
    inline = as_url(replace(part, url=None, file_id=None))
    if isinstance(part, File):
        return {"file_url": part.url, "file_data": inline or part.data, "filename": part.name}
    if isinstance(part, Image):
        return {"image_url": inline or part.url, "detail": part.detail or "auto"}
    return {"audio_url": inline or part.url}
