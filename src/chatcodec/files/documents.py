"""JSON documents that hold many conversations: maps by id, Redis exports, arrays."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.detection import is_conversation, is_message, names_fields
from chatcodec.dialects.openai_stream import is_chunk
from chatcodec.dialects.registry import families
from chatcodec.files import rows
from chatcodec.files.records import Order, Record, holding, parse_message
from chatcodec.model import jsontext
from chatcodec.model.errors import DecodeError

# The Redis keys that tell the order, as prefix and suffix around the id. LangChain pushes on the left.
_REDIS_KEYS: dict[tuple[str, str], Order] = {
    ("message_store:", ""): "newest-first",
    ("agents:session:", ":messages"): "oldest-first",
}


def is_collection(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and (_has_rows(value) or is_whole_conversation(value[0]))
    if not isinstance(value, dict) or is_conversation(value) or is_message(value) or names_fields(value):
        return False
    return (
        _has_rows(value)
        or any(_holds_messages(entry) for _, entry in _entries(value))
        or all(is_message(entry) for _, entry in _entries(value))
    )


def is_whole_conversation(value: Any) -> bool:
    """Whether this is a conversation that could not be taken for one message."""
    return is_conversation(value) and not is_shorthand(value) and not is_chunk(value)


def is_shorthand(value: Any) -> bool:
    """Whether this is a message written as a string or as a pair, such as ["ai", "hi"]."""
    return isinstance(value, (str, list)) and any(dialect.reader.claim(value) for dialect in families())


def records_of(
    collection: Any, data: bytes, file: str, line: int | None, order: Order | None
) -> Iterator[Record]:
    """The conversations of a collection, which was parsed from `data`."""
    if isinstance(collection, dict):
        # Parsing keeps only the last of two equal keys, which here would lose a conversation.
        pairs = json.loads(data, object_pairs_hook=tuple, parse_float=str)
        _refuse_repeats(pairs, "$", line)
        for key, inner in pairs:
            if _is_map_of_sessions(collection[key]):
                _refuse_repeats(inner, f"${_step(key)}", line)
        del pairs
    if _has_rows(collection):
        items = collection.items() if isinstance(collection, dict) else enumerate(collection)
        found = (rows.Row(line, f"${_step(key)}", jsontext.dumps(row)) for key, row in items)
        yield from rows.gather(found, file, order)
    elif isinstance(collection, list):
        for index, entry in enumerate(collection):
            yield _filled(Record(b"", b"", file, line, f"$[{index}]"), (), entry, order)
    else:
        for keys, entry in _entries(collection):
            record = Record(b"", b"", file, line, "$" + "".join(map(_step, keys)), joined_id(keys))
            yield _map_entry(record, keys, entry, order)


def _refuse_repeats(pairs: Iterable[tuple[str, Any]], path: str, line: int | None) -> None:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            remedy = "rename one, or join their messages"
            raise DecodeError(f"{count} entries have this key", path + _step(key), remedy, line=line)


def _is_map_of_sessions(entry: Any) -> bool:
    return isinstance(entry, dict) and not (is_conversation(entry) or is_message(entry))


def _has_rows(collection: list[Any] | dict[str, Any]) -> bool:
    if isinstance(collection, dict):
        return rows.is_store_row(next(iter(collection.values()), None))
    if not rows.is_row(collection[0]):
        return False
    # An array of plain messages is one conversation, unless they name several.
    return rows.is_store_row(collection[0]) or len(set(map(rows.session_of, collection)) - {None}) > 1


def _entries(collection: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each conversation after its keys. LangChain.js's history.json is {user: {session: conversation}}."""
    for key, entry in collection.items():
        if _is_map_of_sessions(entry):
            yield from (((key, session), inner) for session, inner in entry.items())
        else:
            yield (key,), entry


def joined_id(keys: tuple[str, ...]) -> str:
    """The id for a map's key, or for a user and a session. No two pairs give the same one."""
    if len(keys) == 1:
        return keys[0]
    user, session = (re.sub("%(?=25|2F)", "%25", key).replace("/", "%2F") for key in keys)
    # LangChain.js's default user is the empty string.
    return f"{user}/{session}" if user else session


def _step(key: str | int) -> str:
    return f"[{json.dumps(key)}]"


def _holds_messages(entry: Any) -> bool:
    if isinstance(entry, str):
        # LangChain4j's key-value stores hold a conversation as JSON text.
        return entry.lstrip().startswith("[")
    return is_conversation(entry)


def _map_entry(record: Record, keys: tuple[str, ...], entry: Any, order: Order | None) -> Record:
    if not isinstance(entry, list):
        return _filled(record, keys, entry, order)
    for (prefix, suffix), known_order in _REDIS_KEYS.items():
        if len(keys) == 1 and keys[0].startswith(prefix) and keys[0].endswith(suffix):
            named = replace(record, id=keys[0].removeprefix(prefix).removesuffix(suffix))
            return _filled(named, keys, entry, order or known_order, stored=True)
    stored = all(isinstance(item, str) and item.lstrip().startswith("{") for item in entry) and any(
        is_message(jsontext.parse_object(item)) for item in entry
    )
    if stored and order is None and len(entry) > 1:
        reason = "this looks like a Redis list, and its key does not say which end is the newest"
        remedy = "pass --order newest-first (as LangChain writes it) or --order oldest-first"
        raise DecodeError(reason, record.path, remedy, line=record.line)
    return _filled(record, keys, entry, order, stored=stored)


def _filled(
    record: Record, keys: tuple[str, ...], entry: Any, order: Order | None, *, stored: bool = False
) -> Record:
    raw = data = jsontext.dumps(entry)
    for key in reversed(keys):
        raw = b"{%b:%b}" % (jsontext.dumps(key), raw)
    record = replace(record, content=data, raw=raw)
    try:
        if stored:
            return holding(record, [parse_message(item, f"$[{i}]") for i, item in enumerate(entry)], order)
        if isinstance(entry, (list, dict)):
            return holding(record, entry, order) if order == "newest-first" else record
        if _holds_messages(entry):
            return holding(record, _parse_text(entry), order)
        remedy = 'remove it, or if this is one conversation, put its messages under "messages"'
        raise DecodeError("this is no conversation, though its neighbours are", remedy=remedy)
    except DecodeError as error:
        return replace(record, content=error)


def _parse_text(text: str) -> Any:
    try:
        return jsontext.loads(text)
    except DecodeError as error:
        # Its line is one within the text, and none of the file.
        raise DecodeError(f"the stored text is {error.reason}", remedy=error.remedy) from None
