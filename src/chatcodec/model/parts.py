"""What a message is made of."""

from typing import Any, ClassVar, final

from chatcodec.model import jsontext
from chatcodec.model.pockets import Frozen, Node


class Signature(Frozen, frozen=True):
    """A token that only the provider that issued it can verify or decrypt."""

    value: str
    # "anthropic", "google", "openai" or "bedrock"; None where the source does not say.
    provider: str | None = None


class Cache(Frozen, frozen=True):
    """Asks the provider to cache the prompt up to and including this part."""

    ttl: str | None = None


class Citation(Node, frozen=True):
    """A source for a text part; `start` and `end` are offsets in that text."""

    url: str | None = None
    title: str | None = None
    quote: str | None = None
    start: int | None = None
    end: int | None = None


class BasePart(Node, frozen=True, kw_only=True, tag_field="type"):
    signature: Signature | None = None
    cache: Cache | None = None


@final
class Text(BasePart, frozen=True, tag="text"):
    text: str
    citations: tuple[Citation, ...] = ()


class Media(BasePart, frozen=True):
    """Bytes given by URL, as base64 text, or by the id that a provider gave an upload."""

    kind: ClassVar[str]

    url: str | None = None
    data: str | None = None
    mime_type: str | None = None
    name: str | None = None
    file_id: str | None = None
    # Who issued `file_id`, where the source says.
    provider: str | None = None


@final
class Image(Media, frozen=True, tag="image"):
    kind = "image"

    # Lower case: "auto", "low", "medium", "high", "ultra_high" or "original".
    detail: str | None = None


@final
class Audio(Media, frozen=True, tag="audio"):
    kind = "audio"


@final
class Video(Media, frozen=True, tag="video"):
    kind = "video"


@final
class File(Media, frozen=True, tag="file"):
    kind = "file"


@final
class Reasoning(BasePart, frozen=True, tag="reasoning"):
    """A model's thinking. When `redacted`, the signature holds the encrypted block and there is no text."""

    text: str = ""
    redacted: bool = False
    # OpenAI's item id ("rs_..."), which a replay needs.
    id: str | None = None


@final
class Refusal(BasePart, frozen=True, tag="refusal"):
    text: str


@final
class ToolCall(BasePart, frozen=True, tag="tool_call"):
    """A request to run a tool. `arguments` is as received: JSON, broken JSON or, if `custom`, free text."""

    name: str
    arguments: str = "{}"
    id: str | None = None
    custom: bool = False
    # In a chunk: which of the parallel calls this fragment continues.
    index: int | None = None

    @property
    def args(self) -> dict[str, Any] | None:
        """The parsed arguments, or None if they are no JSON object."""
        return None if self.custom else jsontext.parse_object(self.arguments)


@final
class OpaquePart(BasePart, frozen=True, tag="opaque"):
    """A part that only `dialect` understands, kept whole."""

    dialect: str
    value: Any


Part = Text | Image | Audio | Video | File | Reasoning | Refusal | ToolCall | OpaquePart
