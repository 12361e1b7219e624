"""ChatMessageSerializer's JSON, in every era from 0.21 on."""

from typing import Any, final

from msgspec import UNSET, UnsetType

from chatcodec.dialects.wire import Inner, Unknown, Wire


class Tagged(Wire, tag_field="type", rename="camel"):
    pass


class Source(Inner, rename="camel"):
    url: str | None = None
    base64_data: str | None = None
    mime_type: str | None = None


class AudioSource(Source):
    # Jackson writes a byte array as base64 text.
    binary_data: str | None = None


class TextContent(Tagged, tag="TEXT"):
    text: str | UnsetType | None = UNSET


class ImageContent(Tagged, tag="IMAGE"):
    image: Source
    detail_level: str | None = None


class AudioContent(Tagged, tag="AUDIO"):
    audio: AudioSource


class VideoContent(Tagged, tag="VIDEO"):
    video: Source


class PdfContent(Tagged, tag="PDF"):
    pdf_file: Source


class TextFileContent(Tagged, tag="TEXT_FILE"):
    text_file: Source


Content = TextContent | ImageContent | AudioContent | VideoContent | PdfContent | TextFileContent | Unknown


class Request(Wire):
    id: str | None = None
    name: str | None = None
    arguments: str | None = None


class Spoken(Tagged, kw_only=True):
    text: str | UnsetType | None = UNSET
    attributes: dict[str, Any] | None = None


@final
class System(Spoken, tag="SYSTEM"):
    pass


@final
class User(Spoken, tag="USER"):
    name: str | None = None
    contents: list[Content] | UnsetType | None = UNSET


@final
class Ai(Spoken, tag="AI"):
    thinking: str | None = None
    tool_execution_requests: list[Request] | None = None
    # Before 0.25.
    tool_execution_request: Request | None = None


@final
class Result(Spoken, tag="TOOL_EXECUTION_RESULT"):
    id: str | None = None
    tool_name: str | None = None
    contents: list[Content] | UnsetType | None = UNSET
    is_error: bool | None = None


@final
class Custom(Tagged, tag="CUSTOM"):
    attributes: dict[str, Any]


KnownMessage = System | User | Ai | Result | Custom
