"""What MongoDB's Extended JSON adds to an export."""

from contextlib import suppress
from typing import Any

from chatcodec.model import jsontext
from chatcodec.model.errors import DecodeError

_NUMBER_KEYS = frozenset({"$numberInt", "$numberLong", "$numberDouble", "$numberDecimal"})


def may_have_numbers(data: bytes) -> bool:
    # Looking for one byte is twenty times as quick, and most conversations have no dollar sign.
    return b"$" in data and b'"$number' in data


def with_plain_numbers(value: Any) -> Any:
    """An exported document, or an array of them, with 3 for {"$numberInt": "3"}. Other JSON stays."""
    if isinstance(value, list):
        return [_unwrap(item) if _is_document(item) else item for item in value]
    return _unwrap(value) if _is_document(value) else value


def object_id(value: Any) -> str | None:
    found = value.get("$oid") if isinstance(value, dict) else None
    return found if isinstance(found, str) else None


def insertion_order(ids: list[str]) -> list[int]:
    """The positions of object ids, given in the order of their export, from the oldest to the newest.

    An id is the second (8 digits), the writing process (10) and its counter (6). Nothing in it orders two
    processes within one second, so there the export's own order stands.
    """
    counted: dict[str, list[int]] = {}
    for position in sorted(range(len(ids)), key=ids.__getitem__, reverse=True):
        counted.setdefault(ids[position][:18], []).append(position)
    return [counted[found[:18]].pop() for found in sorted(ids, key=lambda found: found[:8])]


def _is_document(value: Any) -> bool:
    return isinstance(value, dict) and "_id" in value


def _unwrap(value: Any, depth: int = jsontext.MAX_DEPTH) -> Any:
    if not isinstance(value, (list, dict)):
        return value
    if not depth:
        raise jsontext.too_deep()
    if isinstance(value, list):
        return [_unwrap(item, depth - 1) for item in value]
    if len(value) == 1:
        [(key, digits)] = value.items()
        if key in _NUMBER_KEYS and isinstance(digits, str):
            with suppress(DecodeError):
                return jsontext.loads(digits)
    return {key: _unwrap(item, depth - 1) for key, item in value.items()}
