"""From JSON to a conversation: straight into typed Structs where that works, else by way of a plain parse."""

import json
from contextlib import suppress
from typing import Any

from msgspec import Struct

from chatcodec.dialects import openai_stream, typed
from chatcodec.dialects.base import Dialect
from chatcodec.dialects.detection import claimants, open_document, outside_claimant
from chatcodec.dialects.envelope import Envelope, with_messages
from chatcodec.dialects.reader import Reader, within
from chatcodec.dialects.registry import lookup
from chatcodec.history.meaning import same_meaning
from chatcodec.model import Conversation, DecodeError, ManyConversationsError, jsontext


class Reading(Struct, gc=False):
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
    text = data if type(data) is bytes else _as_text(data)
    if text is not None and len(text) > jsontext.MAX_DOCUMENT_BYTES:
        raise jsontext.too_large()
    named = dialect.name if dialect else None
    if text is not None and spell_for is not True and spell_for is not dialect:
        if found := typed.decode(text, dialect):
            family, envelope = found
            reader = family.reader(family)
            if not _spelled(reader, envelope.items, named, spell_for):
                return _read_plain(reader, envelope, envelope.items, named)
    document = jsontext.without_subclasses(data) if text is None else _parse(text)
    chunks = document if isinstance(document, list) else [document]
    if chunks and openai_stream.is_chunk(chunks[0]):
        document = openai_stream.only_response(chunks)
    try:
        envelope, candidates = open_document(document, dialect)
        reader, wires = _load(envelope, candidates, text)
    except DecodeError as error:
        if dialect:
            raise _with_other_dialect(error, document, dialect) from None
        if (dialect := outside_claimant(document)) is None:
            raise
        envelope, _ = open_document(document, dialect)
        reader, wires = _load_each(envelope, dialect)
    reader.spells = name = _spelled(reader, wires, named, spell_for)
    if name is None:
        return _read_plain(reader, envelope, wires, named)
    if envelope.request is not None:
        # Messages that came as JSON text are compared as parsed.
        document = with_messages(document, envelope.forms, envelope.items)
    target = lookup(name)
    conversation = target.dialect.writer(target).learn(reader.read(envelope, wires), envelope, document)
    return Reading(conversation, reader, wires, name, envelope.request is None)


def _with_other_dialect(error: DecodeError, document: Any, named: Dialect) -> DecodeError:
    """The error, which also says so if the input is detected as another family's."""
    with suppress(DecodeError):
        # `read` would parse a string a second time.
        if (
            not isinstance(document, str)
            and (found := read(document, None, False)).reader.family != named.family
        ):
            hint = f"read it with --from {found.dialect}, which it is detected as"
            error.remedy = f"{error.remedy}, or {hint}" if error.remedy else hint
    return error


def _as_text(data: Any) -> bytes | str | None:
    if isinstance(data, (bytes, bytearray, memoryview)):
        return bytes(data)
    return str.__str__(data) if isinstance(data, str) else None


def _spelled(reader: Reader, wires: list[Any], named: str | None, spell_for: Dialect | bool) -> str | None:
    """The dialect's name if its spelling is wanted."""
    if spell_for is True:
        return named or reader.name_of(wires)
    if spell_for is False or spell_for.family != reader.family:
        return None
    return spell_for.name if (named or reader.name_of(wires)) == spell_for.name else None


def _read_plain(reader: Reader, envelope: Envelope, wires: list[Any], named: str | None) -> Reading:
    return Reading(reader.read(envelope, wires), reader, wires, named, envelope.request is None)


def _parse(data: bytes | str) -> Any:
    try:
        return jsontext.loads(data)
    except DecodeError as error:
        text = data if isinstance(data, str) else data.decode(json.detect_encoding(data), "replace")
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


def _load(
    envelope: Envelope, candidates: list[Dialect], text: bytes | str | None
) -> tuple[Reader, list[Any]]:
    if found := typed.convert(envelope.items, candidates, text):
        dialect, wires = found
        return dialect.reader(dialect), wires
    first, *others = claimants(envelope, candidates)
    return _load_each(envelope, _settle(envelope, [first, *others]) if others else first)


def _load_each(envelope: Envelope, dialect: Dialect) -> tuple[Reader, list[Any]]:
    reader = dialect.reader(dialect)
    wires: list[Any] = []
    try:
        for item in envelope.items:
            wires.append(reader.load(item))
    except DecodeError as error:
        raise within(error, envelope.path.format(len(wires))) from None
    return reader, wires


def _settle(envelope: Envelope, rivals: list[Dialect]) -> Dialect:
    """The first of several families with a claim, if all that can read the input read it alike."""
    readings, errors = [], []
    for rival in rivals:
        try:
            reader, wires = _load_each(envelope, rival)
            readings.append((rival, _read_plain(reader, envelope, wires, None)))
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
