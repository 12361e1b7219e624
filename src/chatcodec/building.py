"""Short ways to build messages and their parts."""

import base64
import os
import re
from typing import Any, TypeVar

from chatcodec.dialects.media import split_url
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    Audio,
    CustomMessage,
    File,
    Image,
    Media,
    Part,
    SystemMessage,
    Text,
    ToolCall,
    ToolResult,
    UsageError,
    UserMessage,
    Video,
    jsontext,
)
from chatcodec.model.parts import BasePart

# A URL as text, the bytes themselves, or a file as a Path. Text is never taken for a file name.
MediaSource = str | bytes | os.PathLike[str]
AnyMedia = TypeVar("AnyMedia", bound=Media)

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")


def _parts(content: tuple[str | Part, ...]) -> tuple[Part, ...]:
    for item in content:
        if not isinstance(item, (str, BasePart)):
            raise UsageError(f"content must be text or parts, each an argument, not {type(item).__name__}")
    return tuple([Text(item) if isinstance(item, str) else item for item in content])


def system(*content: str | Part, **fields: Any) -> SystemMessage:
    return SystemMessage(_parts(content), **fields)


def user(*content: str | Part, **fields: Any) -> UserMessage:
    """Such as `user("What is this?", image(url), name="Alice")`. Keywords set the message's fields."""
    return UserMessage(_parts(content), **fields)


def assistant(*content: str | Part, **fields: Any) -> AssistantMessage:
    return AssistantMessage(_parts(content), **fields)


def chunk(*content: str | Part, **fields: Any) -> AssistantChunk:
    return AssistantChunk(_parts(content), **fields)


def custom(role: str, *content: str | Part, **fields: Any) -> CustomMessage:
    return CustomMessage(_parts(content), role=role, **fields)


def tool_call(name: str, arguments: str | dict[str, Any] = "{}", **fields: Any) -> ToolCall:
    """`arguments` is a dict, or JSON text, which is kept as it is."""
    text = arguments if isinstance(arguments, str) else jsontext.dumps(jsontext.copy(arguments)).decode()
    return ToolCall(name, text, **fields)


def tool_result(call: ToolCall, *content: str | Part, **fields: Any) -> ToolResult:
    """The result of `call`, with its id and its tool's name."""
    return ToolResult(_parts(content), name=call.name, call_id=call.id, **fields)


def image(source: MediaSource, mime_type: str | None = None, **fields: Any) -> Image:
    """An image from a URL, from bytes and their media type, or from a file given as a Path."""
    return _media(Image, source, mime_type, fields)


def audio(source: MediaSource, mime_type: str | None = None, **fields: Any) -> Audio:
    return _media(Audio, source, mime_type, fields)


def video(source: MediaSource, mime_type: str | None = None, **fields: Any) -> Video:
    return _media(Video, source, mime_type, fields)


def file(source: MediaSource, mime_type: str | None = None, **fields: Any) -> File:
    """A document such as a PDF. One that is read from a Path is named after it."""
    if isinstance(source, os.PathLike):
        fields.setdefault("name", os.path.basename(source))
    return _media(File, source, mime_type, fields)


def _media(
    kind: type[AnyMedia], source: MediaSource, mime_type: str | None, fields: dict[str, Any]
) -> AnyMedia:
    if isinstance(source, str):
        if not _URL.match(source):
            raise UsageError(f"this {kind.kind} is no URL; give a file as a pathlib.Path and data as bytes")
        url, data, own_type = split_url(source)
        return kind(url=url, data=data, mime_type=mime_type or own_type, **fields)
    if isinstance(source, os.PathLike):
        mime_type = mime_type or _type_by_name(source)
        with open(source, "rb") as stream:
            source = stream.read()
    if not mime_type:
        raise UsageError(f"the media type of this {kind.kind} is unknown; give it as mime_type")
    return kind(data=base64.b64encode(source).decode(), mime_type=mime_type, **fields)


def _type_by_name(path: os.PathLike[str]) -> str | None:
    # It takes longer to import than the rest of this module.
    import mimetypes

    mime_type, compression = mimetypes.guess_type(path)
    if compression:
        # The guess is the type of what is inside.
        return "application/gzip" if compression == "gzip" else None
    # Providers know WAV as audio/wav alone.
    return mime_type and mime_type.replace("/x-wav", "/wav")
