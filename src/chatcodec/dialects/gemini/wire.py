"""Gemini's contents in REST's camelCase. `load_content` brings the SDKs' spellings into it."""

from typing import Any

from chatcodec.dialects import wire as wires
from chatcodec.dialects.reader import within
from chatcodec.dialects.wire import Inner, Rest, Unknown, Wire, tag_of, without_nulls
from chatcodec.model import DecodeError

_PAYLOADS = frozenset({"text", "inlineData", "fileData", "functionCall", "functionResponse"})
_SOURCES = ("inlineData", "fileData")
# Each key that is in snake_case becomes a form, as one part may mix the two spellings.
_CAMEL = {
    "inline_data": "inlineData",
    "file_data": "fileData",
    "function_call": "functionCall",
    "function_response": "functionResponse",
    "thought_signature": "thoughtSignature",
    "mime_type": "mimeType",
    "file_uri": "fileUri",
    "display_name": "displayName",
}


class Blob(Inner):
    data: str
    mimeType: str | None = None
    displayName: str | None = None


class FileData(Inner):
    fileUri: str
    mimeType: str | None = None
    displayName: str | None = None


class MediaPart(Wire):
    inlineData: Blob | None = None
    fileData: FileData | None = None

    def __post_init__(self) -> None:
        if (self.inlineData is None) == (self.fileData is None):
            raise ValueError("expected one payload")


class FunctionCall(Inner):
    name: str | None = None
    args: dict[str, Any] | None = None
    id: str | None = None


class FunctionResponse(Inner):
    name: str | None = None
    response: dict[str, Any] | None = None
    id: str | None = None
    # Left for `load_part`, on either route.
    parts: list[Any] | None = None


class UserPart(MediaPart):
    text: str | None = None
    functionResponse: FunctionResponse | None = None

    def __post_init__(self) -> None:
        if (self.text, self.functionResponse, self.inlineData, self.fileData).count(None) != 3:
            raise ValueError("expected one payload")


class ModelPart(MediaPart):
    text: str | None = None
    functionCall: FunctionCall | None = None
    thought: bool | None = None
    thoughtSignature: str | None = None

    def __post_init__(self) -> None:
        if (self.text, self.functionCall, self.inlineData, self.fileData).count(None) != 3:
            raise ValueError("expected one payload")


class TextPart(Wire):
    text: str


class User(Wire, tag_field="role", tag="user"):
    parts: list[UserPart]


class Model(Wire, tag_field="role", tag="model"):
    parts: list[ModelPart]


class Other(Wire):
    """A system instruction, or a turn under a role that the application made up."""

    role: str
    parts: list[TextPart]


Content = User | Model | Other
_PARTS: dict[type[Content], type[Wire]] = {User: UserPart, Model: ModelPart, Other: TextPart}


def payload(part: Any, key: str) -> Any:
    """What a parsed part holds under a snake_case key, in either spelling."""
    return (part.get(_CAMEL[key]) or part.get(key)) if isinstance(part, dict) else None


def load_content(raw: Any) -> Content:
    if not isinstance(raw, dict):
        return wires.load(raw, User)
    parts = raw.get("parts")
    # The API and the SDKs take one part in place of a list.
    forms = ("one-part",) if parts and isinstance(parts, (str, dict)) else ()
    parts = [parts] if forms else parts or []
    if not isinstance(parts, (list, tuple)):
        raise DecodeError("expected an array of parts", "$.parts", "correct the value")
    kind = _kind_of(raw, parts)
    role = raw["role"] if kind is Other else kind.__struct_config__.tag
    content: Any = wires.load({**raw, "role": role, "parts": []}, kind, forms)
    for index, part in enumerate(parts):
        try:
            content.parts.append(load_part(part, _PARTS[kind]))
        except DecodeError as error:
            raise within(error, f"$.parts[{index}]") from None
    return content  # type: ignore[no-any-return]


def _kind_of(raw: dict[str, Any], parts: Any) -> type[Content]:
    role = tag_of(raw, "role")
    # Older histories give results the role "function", and some the model's.
    if role == "user" or not raw.get("role"):
        return User
    if any(payload(part, "function_response") for part in parts):
        return Model if any(payload(part, "function_call") for part in parts) else User
    return Model if role in ("model", "assistant") else Other


def load_part(raw: Any, kind: type[Wire]) -> Any:
    """A `kind`, or Unknown if its payload is none that a `kind` has."""
    if isinstance(raw, str) and kind is not MediaPart:
        return wires.load({"text": raw}, kind, ("bare",))
    if not isinstance(raw, dict):
        raise DecodeError("expected an object", remedy="correct the value")
    # A plain model_dump() writes every field, most as null.
    given = without_nulls(raw)
    forms: list[str] = []
    part = _camel(given, kind, forms)
    if kind is ModelPart and part and part.keys() <= {"thought", "thoughtSignature"}:
        part["text"] = ""
    found = _PAYLOADS.intersection(part)
    if len(found) != 1 or not found.issubset(kind.__struct_fields__):
        return Unknown(rest=Rest([((), given)]))
    for key, source in zip(_SOURCES, (Blob, FileData), strict=True):
        if isinstance(part.get(key), dict):
            part[key] = _camel(part[key], source, forms)
    return wires.load(part, kind, tuple(forms))


def _camel(raw: dict[str, Any], kind: type[Wire], forms: list[str]) -> dict[str, Any]:
    renamed = dict(raw)
    for key in _CAMEL.keys() & raw.keys():
        if _CAMEL[key] in kind.__struct_fields__ and _CAMEL[key] not in raw:
            renamed[_CAMEL[key]] = renamed.pop(key)
            forms.append(key)
    forms.sort()
    return renamed


def respell(part: dict[str, Any], forms: tuple[str, ...]) -> None:
    """Put the keys of a written part into the spelling that `forms` name."""
    for holder in [part[key] for key in _SOURCES if isinstance(part.get(key), dict)] + [part]:
        for key in forms:
            if key in _CAMEL and _CAMEL[key] in holder:
                holder[key] = holder.pop(_CAMEL[key])
