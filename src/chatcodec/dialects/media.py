"""Media that a format gives as one URL, which may be a data URL."""

import re

from chatcodec.model import Audio, File, Image, Media, Video

# The kinds of Media, each of which is also a Part.
AnyMedia = Image | Audio | Video | File

_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+(?:;[\w-]+=[\w.+-]+)*);base64,")
_GOOGLE_UPLOADS = "https://generativelanguage.googleapis.com/"


def split_url(url: str) -> tuple[str | None, str | None, str | None]:
    """A part's `url`, `data` and `mime_type`."""
    if found := _DATA_URL.match(url):
        return None, url[found.end() :], found[1]
    return url, None, None


def has_url(part: Media) -> bool:
    """Whether one URL says where the bytes are. Unlike `as_url`, it copies none of them."""
    if part.data is None:
        return part.url is not None and part.file_id is None
    has_type = _DATA_URL.fullmatch(f"data:{part.mime_type};base64,") is not None
    return has_type and part.url is None and part.file_id is None


def as_url(part: Media) -> str | None:
    """That URL, if there is one."""
    if not has_url(part):
        return None
    return part.url if part.data is None else f"data:{part.mime_type};base64,{part.data}"


def issuer_of(file_id: str | None) -> str | None:
    """The provider whose file ids look like this one."""
    if file_id and file_id.startswith(_GOOGLE_UPLOADS):
        return "google"
    return {"file-": "openai", "file_": "anthropic"}.get((file_id or "")[:5])


def one_source(part: Media, provider: str) -> bool:
    """Whether a part gives its bytes in exactly one way, which is not another provider's upload."""
    if (part.url, part.data, part.file_id).count(None) != 2:
        return False
    return part.file_id is None or (part.provider or issuer_of(part.file_id)) == provider


def is_public_url(url: str) -> bool:
    """Whether any provider can fetch it."""
    return url[:8].lower().startswith(("http://", "https://")) and issuer_of(url) is None
