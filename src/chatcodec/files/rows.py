"""Exports with one row per message, gathered into conversations in the order that their store reads."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from msgspec.structs import replace

from chatcodec.dialects.detection import is_message
from chatcodec.files import mongodb
from chatcodec.files.records import Order, Place, Record, parse, parse_message
from chatcodec.model import jsontext
from chatcodec.model.errors import DecodeError

_SESSION_KEYS = ("SessionId", "session_id", "sessionId", "conversation_id", "conversationId", "thread_id")
# LangChain's MongoDB store, its SQL stores, and the OpenAI Agents SDK.
_MESSAGE_KEYS = ("History", "message", "message_data")
# What those stores, and langchain-redis, sort by.
_SORT_KEYS = ("seq", "id", "timestamp")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?").fullmatch


class Row(NamedTuple):
    line: int | None
    path: str
    raw: bytes


def session_of(row: Any) -> str | None:
    key = _session_key(row)
    found = None if key is None else mongodb.object_id(row[key]) or row[key]
    return str(found) if type(found) in (str, int) else None


def is_row(value: Any) -> bool:
    """Whether this is one message that names its conversation."""
    if session_of(value) is None or "messages" in value:
        return False
    key = _message_key(value)
    return key is not None or is_message(value)


def is_store_row(value: Any) -> bool:
    """Whether this is a row in a store's own shape, and no plain message that has one more key."""
    return is_row(value) and (_message_key(value) is not None or {"message_id", "timestamp"} <= value.keys())


def gather(rows: Iterable[Row], file: str, order: Order | None) -> Iterator[Record]:
    """The conversations of `rows`, by first appearance. Their rows may lie anywhere among the others."""
    import sqlite3

    numbers: dict[str, int] = {}
    numbered = ((numbers.setdefault(_required_session(row), len(numbers)), *row) for row in rows)
    # A database with no name is a private temporary file, which SQLite makes once its small cache is full.
    with closing(sqlite3.connect("")) as spool:
        try:
            spool.execute("CREATE TABLE rows (session, line, path, raw)")
            spool.executemany("INSERT INTO rows VALUES (?, ?, ?, ?)", numbered)
            spool.execute("CREATE INDEX by_session ON rows (session)")
            groups = groupby(spool.execute("SELECT * FROM rows ORDER BY session, rowid"), itemgetter(0))
            for session, (_, group) in zip(numbers, groups, strict=True):
                yield _conversation(session, [Row(*found[1:]) for found in group], file, order)
        except sqlite3.OperationalError as error:
            remedy = "set TMPDIR to a folder with room for a copy of the input"
            raise DecodeError(f"the rows cannot be sorted ({error})", remedy=remedy) from None


def _required_session(row: Row) -> str:
    # Nobody can tell which conversation such a row is missing from, so it stops the whole input.
    session = session_of(parse(row.raw, row.line))
    if session is None:
        reason = "this row names no conversation, though others do"
        raise DecodeError(reason, row.path, "give it its session id or remove it", line=row.line)
    return session


def _conversation(session: str, rows: list[Row], file: str, order: Order | None) -> Record:
    raw = b"\n".join(row.raw for row in rows)
    values = [parse(row.raw) for row in rows]
    places: list[Place] = []
    messages: list[Any] = []
    dropped: dict[str, None] = {}
    record = Record(b"", raw, file, rows[0].line, id=session)
    try:
        for position in _oldest_first(values, order):
            row, value = rows[position], values[position]
            del value[_session_key(value)]
            key = _message_key(value)
            places.append((row.line, f"{row.path}.{key}" if key else row.path))
            messages.append(parse_message(value.pop(key), f"$[{len(messages)}]") if key else value)
            dropped |= dict.fromkeys(value if key else ())
        return replace(record, content=jsontext.dumps(messages), places=places, dropped_keys=list(dropped))
    except DecodeError as error:
        return replace(record, content=error, places=places)


def _oldest_first(rows: list[dict[str, Any]], order: Order | None) -> Iterable[int]:
    positions = range(len(rows))
    if order:
        return reversed(positions) if order == "newest-first" else positions
    for key in _SORT_KEYS:
        ranks = [_rank(row, key) for row in rows]
        if all(isinstance(rank, (int, float, Decimal)) for rank in ranks):
            return sorted(positions, key=ranks.__getitem__)
    ids = [found for row in rows if (found := mongodb.object_id(row.get("_id")))]
    return mongodb.insertion_order(ids) if len(ids) == len(rows) else positions


def _rank(row: dict[str, Any], key: str) -> Any:
    """CSV tools, and drivers for a BIGINT, give numbers as text. A message's own id is only a name."""
    rank = row.get(key)
    is_text_number = isinstance(rank, str) and _NUMBER(rank) and (key != "id" or _message_key(row))
    return Decimal(str(rank)) if is_text_number else rank


def _session_key(row: Any) -> str | None:
    return next((key for key in _SESSION_KEYS if key in row), None) if isinstance(row, dict) else None


def _message_key(row: dict[str, Any]) -> str | None:
    """The key that holds the row's message, unless the row is the message itself."""
    key = next((key for key in _MESSAGE_KEYS if key in row), None)
    if key and isinstance(row[key], str) and ("role" in row or "type" in row):
        return None
    return key
