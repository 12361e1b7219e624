"""The model's own JSON, which loses nothing."""

import math
from collections.abc import Sequence
from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from chatcodec.dialects import wire
from chatcodec.dialects.base import Abilities, Dialect
from chatcodec.dialects.envelope import Envelope
from chatcodec.dialects.reader import MAYBE, NO, SURE, Reader
from chatcodec.dialects.writer import Writer
from chatcodec.model import Conversation, DecodeError, Message, jsontext
from chatcodec.model.messages import BaseMessage

FORMAT_VERSION = 1

# Strict JSON has no NaN, so it is {"$number": "NaN"}.
# An object whose one key is a tag is written {"$literal": [key, value]}.
_NUMBERS = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
_TAGS = ("$number", "$literal")
# The limit on a free-form value, and the model's own levels around it.
_DEEPEST = jsontext.MAX_DEPTH + 12
_TYPES = frozenset(kind.__struct_config__.tag for kind in get_args(Message))
_MESSAGE_KEYS = frozenset(name for kind in get_args(Message) for name in kind.__struct_fields__)


class CanonicalReader(Reader):
    wire_type = Message
    request_keys = ("chatcodec", "tools", "extras", "spelling")
    # The keys of the free-form values, which may hold tags and must be held to the limit on nesting.
    loose_markers = (b'"value"', b'"artifact"', b'"$')

    @staticmethod
    def claim(raw: Any) -> int:
        if wire.tag_of(raw) not in _TYPES or not _MESSAGE_KEYS.issuperset(raw.keys() - {"type"}):
            return NO
        return SURE if "parts" in raw else MAYBE

    @staticmethod
    def claim_request(request: dict[str, Any]) -> bool:
        return "chatcodec" in request

    def load(self, raw: Any) -> Any:
        return _convert(raw, Message)

    def read(self, envelope: Envelope, wires: Sequence[Message]) -> Conversation:
        request = {**(envelope.request or {}), "messages": []}
        version = request.pop("chatcodec", FORMAT_VERSION)
        if version != FORMAT_VERSION or type(version) is not int:
            found = f"version {version}" if type(version) is int else "an unknown version"
            reason = f"the format is {found}, and this release reads version {FORMAT_VERSION}"
            raise DecodeError(reason, "$.chatcodec", "upgrade chatcodec")
        if envelope.outside:
            raise DecodeError("the canonical format has no wrapper", remedy="pass the inner object alone")
        conversation = _convert(request, Conversation) if len(request) > 1 else Conversation()
        return replace(conversation, messages=tuple(wires), id=envelope.id)


class CanonicalWriter(Writer):
    def write(self, conversation: Conversation, record: bool = False) -> Any:
        messages = conversation.messages
        if self.signatures_from:
            messages = tuple(
                [replace(each, parts=tuple(map(self.with_signer, each.parts))) for each in messages]
            )
        head = {"id": conversation.id, "tools": conversation.tools, "extras": conversation.extras}
        document: dict[str, Any] = {
            "chatcodec": FORMAT_VERSION,
            **{key: value for key, value in head.items() if value not in (None, ())},
            "messages": messages,
        }
        if conversation.spelling is not None:
            document["spelling"] = conversation.spelling
        self.items, self.is_parsed = list(messages), False
        return document

    def dump(self, value: Any) -> bytes:
        data = jsontext.dumps_finite(value)
        # Fields at their default are left out, so a null is rare, and may stand for a NaN.
        if b"null" in data or b'"$' in data:
            return jsontext.dumps_finite(_tagged(jsontext.as_builtins(value)))
        return data

    def learn(self, conversation: Conversation, source: Envelope, document: Any) -> Conversation:
        return conversation


def _convert(raw: Any, kind: Any) -> Any:
    if isinstance(raw, BaseMessage):
        return raw
    try:
        return msgspec.convert(_untagged(raw, _DEEPEST), kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise wire.invalid(error) from None


def _tagged(value: Any) -> Any:
    if isinstance(value, dict):
        inner = {key: _tagged(item) for key, item in value.items()}
        return {"$literal": list(*inner.items())} if len(inner) == 1 and next(iter(inner)) in _TAGS else inner
    if isinstance(value, (list, tuple)):
        return [_tagged(item) for item in value]
    if jsontext.is_non_finite(value):
        return {"$number": "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"}
    return value


def _untagged(value: Any, depth: int) -> Any:
    if not isinstance(value, (dict, list, tuple)):
        return jsontext.copy(value)
    if not depth:
        raise jsontext.too_deep()
    match value:
        case {"$number": str(name)} if len(value) == 1 and name in _NUMBERS:
            return _NUMBERS[name]
        case {"$literal": [str(key), item]} if len(value) == 1:
            return {key: _untagged(item, depth - 1)}
        case dict():
            return {key: _untagged(item, depth - 1) for key, item in value.items()}
    return [_untagged(item, depth - 1) for item in value]


_ABILITIES = Abilities(calls="ids", document="line")
CANONICAL = Dialect(
    name="canonical",
    summary="chatcodec's own model as JSON; loses nothing",
    family="canonical",
    reader=CanonicalReader,
    writer=CanonicalWriter,
    abilities=lambda variant: _ABILITIES if variant is None else None,
)
