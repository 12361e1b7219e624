"""From JSON to a conversation: straight into typed Structs where that works, else by way of a plain parse."""

from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from chatcodec.dialects import envelope as envelopes
from chatcodec.dialects import openai_stream
from chatcodec.dialects.base import Dialect
from chatcodec.dialects.detection import claimants, open_document
from chatcodec.dialects.envelope import Envelope
from chatcodec.dialects.reader import Reader, within
from chatcodec.dialects.registry import families, lookup
from chatcodec.history.meaning import same_meaning
from chatcodec.model import Conversation, DecodeError, ManyConversationsError, jsontext


class Reading(Struct):
    """A conversation and what read it."""

    conversation: Conversation
    reader: Reader
    wires: list[Any]
    named: str | None
    # Whether the messages came with no object around them.
    bare: bool

    @property
    def dialect(self) -> str:
        """The dialect's name. Telling it from its siblings takes a pass, so that waits until asked."""
        return self.named or self.reader.name_of(self.wires)


def read(data: Any, dialect: Dialect | None, spell_for: Dialect | bool) -> Reading:
    """Read one conversation. Spelling is recorded always, never, or if the input is in the dialect given."""
    if isinstance(data, (bytearray, memoryview)):
        data = bytes(data)
    if isinstance(data, (bytes, str)) and len(data) > jsontext.MAX_DOCUMENT_BYTES:
        raise jsontext.too_large()
    if spell_for is not True and (dialect is None or dialect is not spell_for):
        reading = _read_typed(data, dialect, spell_for or None)
        if reading is not None:
            return reading
    document = _parse(data) if isinstance(data, (bytes, str)) else data
    chunks = document if isinstance(document, list) else [document]
    if chunks and openai_stream.is_chunk(chunks[0]):
        document = openai_stream.only_response(chunks)
    envelope, candidates = open_document(document, dialect)
    first, *others = claimants(envelope, candidates)
    if others:
        first = _settle(envelope, [first, *others])
    return _read_loose(envelope, first, dialect is not None, spell_for, document)


def _parse(data: bytes | str) -> Any:
    try:
        return jsontext.loads(data)
    except DecodeError as error:
        text = data if isinstance(data, str) else data.decode("utf-8-sig", "replace")
        first, _, others = text.strip().partition("\n")
        if not first:
            return []
        if openai_stream.starts_stream(first):
            return openai_stream.only_response(text)
        if others and error.line and error.line > 1 and "extra data" in error.reason:
            reason = "more JSON follows the first document"
            raise ManyConversationsError(
                reason, remedy="read JSON Lines with iter_decode", line=error.line
            ) from None
        raise


@cache
def _typed_route(reader: type[Reader]) -> tuple[Any, Callable[[Any], Any]]:
    keys: list[Any] = [(key, Any, UNSET) for key in ("id", *reader.request_keys)]
    messages = list[reader.wire_type]  # type: ignore[name-defined]
    record = msgspec.defstruct("Record", [(reader.list_key, messages), *keys], forbid_unknown_fields=True)
    return messages | record, msgspec.json.Decoder(messages | record, float_hook=jsontext.exact_number).decode


def _read_typed(data: Any, dialect: Dialect | None, spell_for: Dialect | None) -> Reading | None:
    """The fast route. The Structs refuse unknown keys, so input that one family's take is that family's."""
    is_text = isinstance(data, (bytes, str))
    for candidate in (dialect,) if dialect else families():
        kind = candidate.reader
        if kind.wire_type is None:
            continue
        shape, decode = _typed_route(kind)
        try:
            document = decode(data) if is_text else msgspec.convert(data, shape)
            if kind.loose_markers:
                text = (
                    data if type(data) is bytes else data.encode() if is_text else msgspec.json.encode(data)
                )
                if any(marker in text for marker in kind.loose_markers):
                    return None
        except msgspec.ValidationError:
            continue
        except (ValueError, TypeError, RecursionError):
            return None
        if type(document) is list:
            envelope = Envelope(None, document, "$[{}]", ())
        else:
            fields = msgspec.structs.asdict(document)
            envelope = envelopes.unwrap({key: value for key, value in fields.items() if value is not UNSET})
            envelope.items, envelope.path = fields[kind.list_key], f"$.{kind.list_key}[{{}}]"
        reader = kind(candidate)
        named = dialect and dialect.name
        if spell_for and spell_for.family == candidate.family:
            if (named or reader.name_of(envelope.items)) == spell_for.name:
                return None
        return Reading(
            reader.read(envelope, envelope.items), reader, envelope.items, named, envelope.request is None
        )
    return None


def _read_loose(
    envelope: Envelope, dialect: Dialect, named: bool, spell_for: Dialect | bool, document: Any = None
) -> Reading:
    reader = dialect.reader(dialect)
    wires: list[Any] = []
    try:
        for item in envelope.items:
            wires.append(reader.load(item))
    except DecodeError as error:
        raise within(error, envelope.path.format(len(wires))) from None
    name = dialect.name if named else reader.name_of(wires)
    if spell_for is not True and (spell_for is False or spell_for.name != name):
        return Reading(reader.read(envelope, wires), reader, wires, name, envelope.request is None)
    reader.spells = name
    target = lookup(name)
    if envelope.request is not None and {"text", "strings"}.intersection(envelope.forms):
        document = _with_parsed_messages(document, envelope)
    conversation = target.dialect.writer(target).learn(reader.read(envelope, wires), envelope, document)
    return Reading(conversation, reader, wires, name, envelope.request is None)


def _with_parsed_messages(document: dict[str, Any], envelope: Envelope) -> dict[str, Any]:
    return {**document, "messages": envelope.items} if "messages" in document else document


def _settle(envelope: Envelope, rivals: list[Dialect]) -> Dialect:
    """The first of several families with a claim, if all that can read the input read it alike."""
    readings, errors = [], []
    for rival in rivals:
        try:
            readings.append((rival, _read_loose(envelope, rival, False, False)))
        except DecodeError as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    first, reading = readings[0]
    for _, other in readings[1:]:
        if not same_meaning(reading.conversation, other.conversation):
            reason = f"{reading.dialect} and {other.dialect} would read this differently"
            raise DecodeError(reason, remedy="say which it is with --from")
    return first
