"""The two quick ways to typed wire Structs. Each gives None for input that needs a reader's `load`.

The Structs refuse unknown keys, so messages that one family's Structs take are that family's, and need no
other detection. Where several would take them, they read alike.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import msgspec
from msgspec import UNSET

from chatcodec.dialects import envelope as envelopes
from chatcodec.dialects import wire
from chatcodec.dialects.base import Dialect
from chatcodec.dialects.detection import claimants, is_detected, open_document
from chatcodec.dialects.envelope import Envelope
from chatcodec.dialects.reader import Reader
from chatcodec.dialects.registry import families
from chatcodec.model import DecodeError, jsontext

_FIRST_KEY = re.compile(rb'(?:\{(?:"id": ?"[^"]*", ?)?"messages": ?)?\[\{"(\w+)"|\{"(\w+)"').match
_REFUSED_MESSAGE = re.compile(r"at `\$\[0\]\[(\d{1,9})\]").search
_UNKNOWN_MESSAGE_KEY = re.compile(r"Object contains unknown field `(.*)` - at `\$[.\w]*\[\d+\](\.data)?`")

# What msgspec raises on parsed input that is not of a type, is no JSON or is too deep.
_REFUSALS = (ValueError, TypeError, RecursionError)


def decode(data: bytes | str, named: Dialect | None) -> tuple[Dialect, Envelope] | None:
    """Parse text straight into Structs, if it has no unknown key."""
    for dialect in (named,) if named else _likely(data):
        reader = dialect.reader
        if reader.wire_type is None:
            continue
        try:
            envelope = _envelope(_decoder(dialect)(data), reader, data)
        except msgspec.ValidationError as error:
            found = _UNKNOWN_MESSAGE_KEY.fullmatch(error.args[0])
            if found and found[1] not in _vocabulary(dialect):
                # No other family will take it as it is either.
                return _decode_and_strip(data, dialect, named)
        except (ValueError, RecursionError):
            return None
        else:
            if envelope and (named or is_detected(envelope, dialect)):
                return dialect, envelope
    return None


def _decode_and_strip(
    data: bytes | str, dialect: Dialect, named: Dialect | None
) -> tuple[Dialect, Envelope] | None:
    """Try the family that met the unknown key. A parse that fails is thrown away, so none is copied."""
    try:
        envelope, candidates = open_document(jsontext.loads(data), named)
    except DecodeError:
        return None
    if dialect in candidates and (found := convert(envelope.items, [dialect], data, in_place=True)):
        envelope.items = found[1]
        return (dialect, envelope) if named or is_detected(envelope, dialect) else None
    return None


def _likely(data: bytes | str) -> tuple[Dialect, ...]:
    """The families whose Structs may take the first key, of a message or else of the request.

    A refusal from the others would cost more to get.
    """
    found = _FIRST_KEY(data, 0, 200) if type(data) is bytes else None
    return _families_with(*found.groups()) if found else families()


@lru_cache(maxsize=64)
def _families_with(message_key: bytes | None, request_key: bytes | None) -> tuple[Dialect, ...]:
    if message_key:
        # The canonical messages are no wire Structs, so their keys are not listed.
        known = {each: wire.top_keys_of(each.reader.wire_type) for each in families()}
        return tuple(each for each, keys in known.items() if not keys or message_key.decode() in keys)
    key = (request_key or b"").decode()
    return tuple(each for each in families() if key in (*_request_keys(each.reader), "request"))


def _request_keys(reader: type[Reader]) -> tuple[str, ...]:
    return "id", *reader.request_keys, reader.list_key, *reader.other_list_keys


def _envelope(document: Any, reader: type[Reader], data: bytes | str) -> Envelope | None:
    if type(document) is list:
        return None if _is_marked(document, reader, data) else Envelope(None, document, "$[{}]", ())
    fields = _given(document)
    if len(fields) == 2 and type(document.id) is str and (items := fields.get("messages")):
        # Our own JSON Lines, which need none of the search below.
        envelope = Envelope({"messages": items}, items, "$.messages[{}]", ("object", "id"), document.id)
        return None if _is_marked(items, reader, data) else envelope
    if "request" in fields:
        if not fields.keys() <= {"id", "request"}:
            return None
        fields["request"] = _given(fields["request"])
    envelope = envelopes.unwrap(fields)
    request = envelope.request or {}
    keys = request.keys() & {reader.list_key, *reader.other_list_keys}
    if len(keys) != 1:
        return None
    key = keys.pop()
    envelope.items, envelope.path = request[key], f"{envelope.path}.{key}[{{}}]"
    return None if _is_marked(envelope.items, reader, data) else envelope


def _given(record: Any) -> dict[str, Any]:
    return {key: value for key, value in msgspec.structs.asdict(record).items() if value is not UNSET}


def convert(
    items: list[Any], candidates: list[Dialect], text: Any, in_place: bool = False
) -> tuple[Dialect, list[Any]] | None:
    """Type parsed messages; in one call, if any unknown keys are at the top and no dialect knows them."""
    stripped = wire.strip(items, _vocabulary(candidates[0]), in_place)
    # The family that took the most messages before it met one that it refuses.
    nearest, most = None, 0
    for candidate in candidates if items else ():
        reader = candidate.reader
        try:
            if reader.wire_type is not None:
                wires = msgspec.convert([stripped], _holder(candidate)).messages
                return None if _needs_load(wires, reader, text, items) else (candidate, wires)
        except _REFUSALS as error:
            if (found := _REFUSED_MESSAGE(str(error))) and int(found[1]) > most:
                nearest, most = candidate, int(found[1])
    if nearest is None or in_place:
        return None
    return _convert_most(items, stripped, nearest, candidates, text)


def _convert_most(
    items: list[Any], stripped: list[Any], dialect: Dialect, candidates: list[Dialect], text: Any
) -> tuple[Dialect, list[Any]] | None:
    """Only the messages that the Structs refuse need detection and a reader's `load`."""
    holder, wires = _holder(dialect), []
    odd: list[int] = []
    for message in stripped:
        try:
            wires += msgspec.convert([[message]], holder).messages
        except _REFUSALS:
            odd.append(len(wires))
            wires.append(None)
    reader = dialect.reader(dialect)
    try:
        if _needs_load(list(filter(None, wires)), dialect.reader, text, items):
            return None
        if claimants(Envelope(None, [items[index] for index in odd], "", ()), candidates) != [dialect]:
            return None
        for index in odd:
            wires[index] = reader.load(items[index])
    except (DecodeError, *_REFUSALS):
        return None
    return dialect, wires


def _needs_load(wires: list[Any], reader: type[Reader], text: Any, items: list[Any]) -> bool:
    """Whether `load` would read more in the parsed messages than the Structs did."""
    if reader.loose_keys:
        stripped = {path[0] for each in wires if each.rest for path, _ in each.rest.keys}
        if not reader.loose_keys.isdisjoint(stripped):
            return True
    return _is_marked(wires, reader, text, items)


def _is_marked(wires: list[Any], reader: type[Reader], text: Any, items: Any = None) -> bool:
    """Whether the input holds one of the reader's `loose_markers`. `text` is None if it came parsed."""
    if not (reader.loose_markers and reader.may_be_marked(wires)):
        return False
    # UTF-16 text has a zero among its first bytes.
    if not isinstance(text, str) and (text is None or 0 in text[:4]):
        text = jsontext.dumps_finite(items)
    return any(
        (marker.decode() if isinstance(text, str) else marker) in text for marker in reader.loose_markers
    )


@cache
def _decoder(dialect: Dialect) -> Callable[[bytes | str], Any]:
    reader = dialect.reader
    keys: list[Any] = [(key, Any, UNSET) for key in ("id", *reader.request_keys)]
    messages = list[reader.wire_type]  # type: ignore[name-defined]
    keys += [(key, messages, UNSET) for key in (reader.list_key, *reader.other_list_keys)]
    request = msgspec.defstruct("Request", keys, forbid_unknown_fields=True)
    record = msgspec.defstruct("Record", [*keys, ("request", request, UNSET)], forbid_unknown_fields=True)
    return msgspec.json.Decoder(messages | record, float_hook=jsontext.exact_number).decode


@cache
def _holder(dialect: Dialect) -> Any:
    reader = dialect.reader
    # msgspec.convert studies its type anew on every call, unless that is a Struct.
    return msgspec.defstruct("Holder", [("messages", list[reader.wire_type])], array_like=True)  # type: ignore[name-defined]


@cache
def _vocabulary(dialect: Dialect) -> frozenset[str]:
    """The keys that this dialect, which may be an outside one, or any built-in one reads or is told by."""
    readers = [each.reader for each in (dialect, *families())]
    return frozenset().union(*(wire.keys_of(each.wire_type) | each.telling_keys for each in readers))
