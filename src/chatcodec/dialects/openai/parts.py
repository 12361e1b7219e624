"""Chat Completions content parts. LangChain keeps the same parts in its content."""

from collections.abc import Sequence
from typing import Any, final

from msgspec.structs import replace

from chatcodec.dialects.cache import Block, read_cache, write_cache
from chatcodec.dialects.media import AnyMedia, as_url, has_url, split_url
from chatcodec.dialects.reader import Reader
from chatcodec.dialects.wire import Inner, Unknown, without_nulls
from chatcodec.dialects.writer import Writer
from chatcodec.model import Audio, Cache, File, Image, Media, OpaquePart, Part, Refusal, Text, Video, jsontext

AUDIO_FORMATS = {"audio/wav": "wav", "audio/mpeg": "mp3"}
_SUFFIXES = {"plain": "txt", "markdown": "md"}
_AUDIO_ALIASES = {"audio/mp3": "audio/mpeg", "audio/x-wav": "audio/wav", "audio/wave": "audio/wav"}
# How long a cache breakpoint may last.
LIFETIMES = ("30m", "12h")
DETAILS = ("auto", "low", "high", "original")


class Breakpoint(Inner):
    mode: str
    ttl: str | None = None


class ContentPart(Block, kw_only=True):
    prompt_cache_breakpoint: Breakpoint | None = None


@final
class TextPart(ContentPart, tag="text"):
    text: str


class Url(Inner):
    url: str


class ImageUrl(Url):
    detail: str | None = None


@final
class ImagePart(ContentPart, tag="image_url"):
    image_url: str | ImageUrl


@final
class VideoPart(ContentPart, tag="video_url"):
    video_url: Url


class InputAudio(Inner):
    data: str
    format: str


@final
class AudioPart(ContentPart, tag="input_audio"):
    input_audio: InputAudio


class FileSource(Inner):
    file_id: str | None = None
    file_data: str | None = None
    filename: str | None = None


@final
class FilePart(ContentPart, tag="file"):
    file: FileSource


@final
class RefusalPart(ContentPart, tag="refusal"):
    refusal: str


AnyPart = TextPart | ImagePart | VideoPart | AudioPart | FilePart | RefusalPart | Unknown


def read_part(reader: Reader, wire: AnyPart) -> Part:
    if type(wire) is Unknown:
        return OpaquePart(reader.family, jsontext.copy(wire.value))
    if wire.rest is None and wire.cache_control is None and wire.prompt_cache_breakpoint is None:
        if type(wire) is TextPart:
            return Text(wire.text)
        common: dict[str, Any] = {}
    else:
        forms = ["cache_control"] if wire.cache_control else []
        mark = wire.prompt_cache_breakpoint
        forms += ["breakpoint"] if mark else []
        common = {"cache": read_cache(wire) or (mark and Cache(mark.ttl)), **reader.pockets(wire, *forms)}
    if type(wire) is TextPart:
        return Text(wire.text, **common)
    if type(wire) is RefusalPart:
        return Refusal(wire.refusal, **common)
    if type(wire) is VideoPart:
        return Video(*split_url(wire.video_url.url), **common)
    if type(wire) is AudioPart:
        mime_type = f"audio/{wire.input_audio.format.lower()}"
        return Audio(
            None, wire.input_audio.data, "audio/mpeg" if mime_type == "audio/mp3" else mime_type, **common
        )
    if type(wire) is FilePart:
        source = wire.file
        _, data, mime = split_url(source.file_data or "")
        provider = "openai" if source.file_id else None
        return File(
            None,
            data if mime else source.file_data,
            mime,
            source.filename,
            source.file_id,
            provider,
            **common,
        )
    if isinstance(wire.image_url, str):
        forms = [*(common["spelling"].forms if common.get("spelling") else ()), "bare-url"]
        return Image(*split_url(wire.image_url), **{**common, "spelling": reader.spelling(forms)})
    detail = wire.image_url.detail
    return Image(*split_url(wire.image_url.url), detail=detail.lower() if detail else None, **common)


def narrow_media(part: AnyMedia, lenient: bool) -> AnyMedia | None:
    """What a part keeps of some media. `lenient` allows what compatible servers have added."""
    if type(part) is File:
        if part.url is not None or (part.file_id and part.provider != "openai"):
            return None
        if not lenient and not part.file_id and not has_url(part):
            return None
        return replace(part, mime_type=None) if part.data is None and part.mime_type else part
    if part.name is not None:
        part = replace(part, name=None)
    if type(part) is Audio:
        mime_type = part.mime_type or ""
        if part.data is None or part.url or part.file_id or not mime_type.startswith("audio/"):
            return None
        mime_type = mime_type if lenient else _AUDIO_ALIASES.get(mime_type, mime_type)
        return replace(part, mime_type=mime_type) if lenient or mime_type in AUDIO_FORMATS else None
    if not has_url(part) or (type(part) is Video and not lenient):
        return None
    if type(part) is Image and part.detail and part.detail not in DETAILS and not lenient:
        part = replace(part, detail=None)
    return replace(part, mime_type=None) if part.data is None and part.mime_type else part


def with_file_name(writer: Writer, part: Media) -> Media:
    """OpenAI's types let an inline file go without a name, but its API asks for one."""
    if type(part) is not File or part.name or part.file_id or part.data is None or writer.own:
        return part
    writer.lose("generated-file-name", ".parts")
    subtype = (part.mime_type or "").partition(";")[0].rpartition("/")[2]
    suffix = _SUFFIXES.get(subtype, subtype)
    return replace(part, name=f"file.{suffix}" if suffix.isalnum() else "file")


def write_part(writer: Writer, part: Part, cache_form: str = "breakpoint") -> Any:
    written: dict[str, Any]
    if type(part) is Text:
        written = {"type": "text", "text": part.text}
    elif type(part) is Refusal:
        written = {"type": "refusal", "refusal": part.text}
    elif isinstance(part, Media):
        written = _write_media(with_file_name(writer, part), writer.forms(part))
    else:
        assert isinstance(part, OpaquePart)
        return writer.value(part.value, ".parts")
    if part.cache is not None:
        mark_cache(written, part.cache, writer.forms(part), cache_form)
    return writer.place(part, written) if part.extras else written


def plain_parts(parts: Sequence[Part]) -> list[Any] | None:
    """Texts and images that have no pockets; None if an image has more to it than its URL and detail."""
    written: list[Any] = []
    for part in parts:
        if type(part) is Text:
            written.append({"type": "text", "text": part.text})
        elif type(part) is Image and narrow_media(part, False) is part:
            written.append(_write_media(part, ()))
        else:
            return None
    return written


def mark_cache(written: dict[str, Any], cache: Cache, forms: tuple[str, ...], default: str) -> None:
    by_default = default == "cache_control" and "breakpoint" not in forms and cache.ttl not in LIFETIMES
    if "cache_control" in forms or by_default:
        written["cache_control"] = write_cache(cache)
    if "breakpoint" in forms or "cache_control" not in written:
        written["prompt_cache_breakpoint"] = (
            {"mode": "explicit", "ttl": cache.ttl} if cache.ttl else {"mode": "explicit"}
        )


def _write_media(part: Media, forms: tuple[str, ...]) -> dict[str, Any]:
    if type(part) is Image:
        if not part.detail:
            url = as_url(part)
            return {"type": "image_url", "image_url": url if "bare-url" in forms else {"url": url}}
        return {"type": "image_url", "image_url": {"url": as_url(part), "detail": part.detail}}
    if type(part) is Video:
        return {"type": "video_url", "video_url": {"url": as_url(part)}}
    if type(part) is Audio:
        mime_type = part.mime_type or ""
        audio_format = AUDIO_FORMATS.get(mime_type, mime_type.removeprefix("audio/"))
        return {"type": "input_audio", "input_audio": {"data": part.data, "format": audio_format}}
    data = part.data if part.data is None else as_url(replace(part, file_id=None)) or part.data
    source = {"file_id": part.file_id, "file_data": data, "filename": part.name}
    return {"type": "file", "file": without_nulls(source)}
