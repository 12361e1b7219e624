"""Inline and file data. Gemini has no kinds of media part: the media type tells."""

import re
from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.gemini.wire import MediaPart
from chatcodec.dialects.media import AnyMedia, issuer_of, one_source
from chatcodec.model import Audio, File, Image, Media, Video

_KINDS: dict[str, type[AnyMedia]] = {"image": Image, "audio": Audio, "video": Video}
# Python's own table differs from one machine and release to the next.
_BY_SUFFIX = {
    **{suffix: f"image/{suffix}" for suffix in ("png", "jpeg", "gif", "webp", "heic", "heif")},
    **{suffix: f"audio/{suffix}" for suffix in ("wav", "flac", "ogg", "aac")},
    **{suffix: f"video/{suffix}" for suffix in ("mp4", "webm", "mpeg")},
    "pdf": "application/pdf",
    "jpg": "image/jpeg",
    "mp3": "audio/mpeg",
    "mov": "video/quicktime",
}
_USUAL: dict[type, str] = {Image: "image/jpeg", Audio: "audio/mpeg", Video: "video/mp4"}
_YOUTUBE = re.compile(r"https?://(www\.|m\.)?(youtube\.com|youtu\.be)/").match
_URL_SAFE = re.compile(r"[\w-]+={0,2}", re.ASCII).fullmatch
_STANDARD = re.compile(r"[A-Za-z0-9+/]+").fullmatch
# Gemini takes these as they stand, in place of a real signature.
_PLACEHOLDERS = ("skip_thought_signature_validator", "context_engineering_is_the_way_to_go")


def standard_base64(text: str, field: str, forms: list[str]) -> str:
    """The SDK writes the URL-safe alphabet, which no other format reads. How `field` was written is noted."""
    if ("-" in text or "_" in text) and _URL_SAFE(text) and text not in _PLACEHOLDERS:
        text = text.replace("-", "+").replace("_", "/")
        forms.append(f"url-safe-{field}")
    if len(text) % 4 > 1 and _STANDARD(text):
        text += "=" * (-len(text) % 4)
        forms.append(f"unpadded-{field}")
    return text


def spelled_base64(text: str, field: str, forms: tuple[str, ...]) -> str:
    if f"url-safe-{field}" in forms:
        text = text.replace("+", "-").replace("/", "_")
    return text.rstrip("=") if f"unpadded-{field}" in forms else text


def _guess_type(url: str | None) -> str | None:
    if url and _YOUTUBE(url):
        return "video/mp4"
    return _BY_SUFFIX.get(re.split("[?#]", url or "", maxsplit=1)[0].rpartition(".")[2].lower())


def kind_of(mime_type: str | None, url: str | None) -> type[AnyMedia]:
    return _KINDS.get((mime_type or _guess_type(url) or "").partition("/")[0].lower(), File)


def read_media(wire: MediaPart, forms: list[str]) -> AnyMedia:
    if (blob := wire.inlineData) is not None:
        data = standard_base64(blob.data, "data", forms)
        return kind_of(blob.mimeType, None)(None, data, blob.mimeType, blob.displayName)
    file = wire.fileData
    assert file is not None
    kind = kind_of(file.mimeType, file.fileUri)
    if issuer_of(file.fileUri) == "google":
        return kind(None, None, file.mimeType, file.displayName, file.fileUri, "google")
    return kind(file.fileUri, None, file.mimeType, file.displayName)


def narrow_media(part: AnyMedia, own: bool) -> AnyMedia | None:
    if not one_source(part, "google"):
        return None
    if isinstance(part, Image):
        part = replace(part, detail=None)
    if own:
        return part
    if part.data is not None and part.mime_type is None:
        return None
    if (part.url or "").startswith("data:"):
        # One that is no base64; `fileUri` is for a file that Gemini can fetch.
        return None
    # Only some of the APIs take a display name.
    return replace(part, name=None)


def likely_type(part: Media) -> str | None:
    """A media type for a URL or an upload that has none. Without one, Gemini cannot tell its kind."""
    guess = _guess_type(part.url)
    return guess if kind_of(guess, None) is type(part) else _USUAL.get(type(part))


def write_media(part: Media, forms: tuple[str, ...]) -> dict[str, Any]:
    source = {} if part.mime_type is None else {"mimeType": part.mime_type}
    if part.name is not None:
        source["displayName"] = part.name
    if part.data is not None:
        return {"inlineData": {**source, "data": spelled_base64(part.data, "data", forms)}}
    return {"fileData": {**source, "fileUri": part.file_id or part.url}}
