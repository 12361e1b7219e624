"""Adding messages to a thread: one new checkpoint, put there by LangGraph's own saver."""

import json
import logging
import sqlite3
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal
from uuid import NAMESPACE_OID, uuid5

from langchain_core.messages import BaseMessage, RemoveMessage, messages_from_dict
from langgraph.checkpoint.base.id import uuid6
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from msgspec import msgpack

from chatcodec.model import jsontext
from chatcodec.stores.langgraph.tables import Checkpoint
from chatcodec.stores.langgraph.values import class_and_fields

Language = Literal["python", "javascript"]

ENCODINGS = {"python": "msgpack", "javascript": "json"}

_CHECKPOINT_FORMAT = 4
# By this, pruning knows that the thread's other delta channels still need their earlier checkpoints.
_DELTA_COUNTERS = "counters_since_delta_snapshot"
# The migrations that the PostgreSQL savers of both languages have under the same numbers.
_SHARED_MIGRATIONS = 5

# When the server refuses one of the saver's statements, psycopg logs a warning besides raising the error.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


class Verbatim:
    """A serializer for values that are packed already, so the rest of a graph's state is never unpacked."""

    def __init__(self, language: Language) -> None:
        self.encoding = ENCODINGS[language]

    def dumps_typed(self, value: Any) -> tuple[str, bytes]:
        return self.encoding, msgpack.encode(value) if self.encoding == "msgpack" else jsontext.dumps(value)

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        raise TypeError("this serializer only writes")


def saver_type(*, postgres: bool) -> Any:
    if postgres:
        from langgraph.checkpoint.postgres import PostgresSaver

        return PostgresSaver
    from langgraph.checkpoint.sqlite import SqliteSaver

    return SqliteSaver


def open_saver(connection: Any, language: Language) -> Any:
    postgres = not isinstance(connection, sqlite3.Connection)
    saver = saver_type(postgres=postgres)(connection, serde=Verbatim(language))
    if postgres and language == "javascript":
        saver.MIGRATIONS = saver.MIGRATIONS[:_SHARED_MIGRATIONS]
    if not postgres:
        # Or each `put` would commit.
        saver.cursor = partial(saver.cursor, transaction=False)
    return saver


_serializer = JsonPlusSerializer()


def pack(item: bytes, language: Language, seed: str | None = None) -> Any:
    """One message as that language's saver stores it. A ValueError says why a thread cannot hold it.

    A message without an id gets one from `seed`, or a graph could never remove or replace it.
    """
    value = jsontext.loads(item)
    message_id = seed and str(uuid5(NAMESPACE_OID, seed))
    if language == "javascript":
        name, fields = class_and_fields(value)
        removes = name == "RemoveMessage"
        fields["id"] = fields.get("id") or message_id
    else:
        # Python's saver would store a question mark in its place.
        if b"\\ud" in item and jsontext.HALF_EMOJI.search(json.dumps(value, ensure_ascii=False, default=str)):
            raise ValueError("LangGraph's saver for Python cannot store half an emoji")
        try:
            message: BaseMessage = messages_from_dict([value])[0]
            message.id = message.id or message_id
            value = msgpack.decode(_serializer.dumps_typed(message)[1])
        except Exception:
            # LangChain's errors quote the message.
            raise ValueError(
                "LangGraph cannot store a message, such as one with an integer over 64 bits"
            ) from None
        removes = isinstance(message, RemoveMessage)
    if removes:
        raise ValueError(
            "a thread cannot hold a pending removal; --apply-removals applies it, but only in a first write"
        )
    return value


def new_checkpoint_id() -> str:
    """Ids sort by the time at which they were made, and a thread's highest is its state."""
    return str(uuid6())


def put(
    saver: Any,
    thread_id: str,
    checkpoint_id: str,
    latest: Checkpoint | None,
    channel: str,
    messages: list[Any],
) -> None:
    """Store the whole list, which a DeltaChannel takes as a snapshot."""
    old: dict[str, Any] = latest.fields if latest else {"v": _CHECKPOINT_FORMAT, "versions_seen": {}}
    versions = latest.versions if latest else {}
    step = latest.metadata.get("step", -1) + 1 if latest else 0
    newest = max(versions.values(), default=None)
    numbered = saver.serde.encoding == ENCODINGS["javascript"]
    version = int(newest or 0) + 1 if numbered else saver.get_next_version(newest, None)
    checkpoint = {
        **old,
        "id": checkpoint_id,
        "ts": datetime.now(UTC).isoformat(),
        "channel_values": {**old.get("channel_values", {}), channel: messages},
        "channel_versions": {**versions, channel: version},
        "updated_channels": None,
    }
    metadata: dict[str, Any] = {"source": "update", "step": step, "parents": {}}
    if latest and _DELTA_COUNTERS in latest.metadata:
        metadata[_DELTA_COUNTERS] = latest.metadata[_DELTA_COUNTERS]
    place = {"thread_id": thread_id, "checkpoint_ns": "", "checkpoint_id": latest.id if latest else None}
    saver.put({"configurable": place}, checkpoint, metadata, {channel: version})
