"""The queries for threads, over the tables of LangGraph's SQLite and PostgreSQL savers."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple

import sqlalchemy as sa

from chatcodec.model import jsontext
from chatcodec.stores.langgraph.values import Stored, UnreadableError

_COLUMNS = {"thread_id", "checkpoint_ns", "type", "checkpoint", "metadata"}
# Any other namespace is a subgraph's.
_ROOT = "thread_id = :thread AND checkpoint_ns = ''"
_FOR_EACH = (
    "SELECT wanted.thread, found.* FROM unnest(CAST(:threads AS text[]), CAST(:ids AS text[])) "
    "AS wanted (thread, id), LATERAL ({}) AS found"
)


class Checkpoint(NamedTuple):
    parent: str | None
    encoding: str
    # The checkpoint's own fields. In PostgreSQL most channels' values stand in another table.
    fields: dict[str, Any]
    metadata: dict[str, Any]

    @property
    def id(self) -> str:
        return str(self.fields["id"])

    @property
    def versions(self) -> dict[str, Any]:
        return dict(self.fields["channel_versions"])


class Value(NamedTuple):
    encoding: str
    value: Any


class Tables:
    """What the database has. The savers of both languages, old and new, differ in only a few columns."""

    def __init__(self, connection: sa.Connection) -> None:
        self.postgres = connection.dialect.name == "postgresql"
        self.writes = "checkpoint_writes" if self.postgres else "writes"
        inspector = sa.inspect(connection)
        needed = ["checkpoints", self.writes, *["checkpoint_blobs"] * self.postgres]
        columns = {
            table: {column["name"] for column in inspector.get_columns(table)}
            for table in needed
            if inspector.has_table(table)
        }
        self.names = set(needed)
        self.foreign = not columns.get("checkpoints", _COLUMNS) >= _COLUMNS
        self.complete = len(columns) == len(needed) and not self.foreign
        # ShallowPostgresSaver keeps one checkpoint a thread, and one value a channel.
        self.shallow = self.complete and "checkpoint_id" not in columns["checkpoints"]
        self.newest = "" if self.shallow else "ORDER BY checkpoint_id DESC LIMIT 1"
        self.has_task_path = "task_path" in columns.get(self.writes, ())

    def threads(self, connection: sa.Connection, limit: int | None = None) -> list[str]:
        thread = sa.column("thread_id", sa.Text)
        query = (
            sa.select(thread).select_from(sa.table("checkpoints")).distinct().order_by(thread).limit(limit)
        )
        return list(connection.scalars(query))


class Batch:
    """Threads that one transaction reads. A server answers a query for all of them in one round trip."""

    def __init__(self, tables: Tables, connection: sa.Connection, ids: Sequence[str]) -> None:
        self.tables = tables
        self._connection = connection
        self._threads = list(dict.fromkeys(filterfalse(jsontext.HALF_EMOJI.search, ids)))
        self._answers: dict[tuple[str, str | None], dict[str, list[Any]]] = {}

    def rows(self, query: str, thread: str, id: str | None = None, name: str | None = None) -> Sequence[Any]:
        """`id` is a checkpoint's and `name` a channel's. Earlier checkpoints are asked for one by one."""
        values = {"thread": thread, "id": id, "name": name}
        if not self.tables.postgres:
            return self._connection.exec_driver_sql(query, values).all()
        if id is not None and id != self._latest_ids[thread]:
            return self._connection.execute(sa.text(query), values).all()
        if (query, name) not in self._answers:
            each = query.replace(":thread", "wanted.thread").replace(":id", "wanted.id")
            ids = [] if id is None else list(self._latest_ids.values())
            rows = self._connection.execute(
                sa.text(_FOR_EACH.format(each)), {"threads": self._threads, "ids": ids, "name": name}
            )
            answers = self._answers[query, name] = defaultdict(list)
            for owner, *row in rows:
                answers[owner].append(row)
        return self._answers[query, name][thread]

    @cached_property
    def _latest_ids(self) -> dict[str, str | None]:
        query = f"SELECT checkpoint ->> 'id' FROM checkpoints WHERE {_ROOT} {self.tables.newest}"
        return {
            thread: rows[0][0] if (rows := self.rows(query, thread)) else None for thread in self._threads
        }


class Thread:
    def __init__(self, batch: Batch, thread_id: str) -> None:
        self._batch = batch
        self._tables = batch.tables
        self._id = thread_id

    def _rows(self, query: str, id: str | None = None, name: str | None = None) -> Sequence[Any]:
        return self._batch.rows(query, self._id, id, name)

    def has_subgraphs(self) -> bool:
        return bool(
            self._rows("SELECT 1 FROM checkpoints WHERE thread_id = :thread AND checkpoint_ns > '' LIMIT 1")
        )

    def latest(self) -> Checkpoint | None:
        return self._checkpoint(self._tables.newest)

    def parent(self, child: Checkpoint) -> Checkpoint | None:
        return self._checkpoint("AND checkpoint_id = :id", child.parent) if child.parent else None

    def _checkpoint(self, clause: str, id: str | None = None) -> Checkpoint | None:
        parent = "NULL" if self._tables.shallow else "parent_checkpoint_id"
        fields = (
            "'json', checkpoint::text, metadata::text"
            if self._tables.postgres
            else "type, checkpoint, metadata"
        )
        rows = self._rows(f"SELECT {parent}, {fields} FROM checkpoints WHERE {_ROOT} {clause}", id)
        if not rows:
            return None
        parent_id, encoding, data, metadata = rows[0]
        return Checkpoint(
            parent_id, encoding, Stored(encoding, data).load(), dict(jsontext.loads(metadata or "{}"))
        )

    def channel(self, checkpoint: Checkpoint, name: str) -> Value | None:
        """A channel's value at a checkpoint, if one is stored there."""
        inline = checkpoint.fields.get("channel_values") or {}
        if self._tables.postgres and name in checkpoint.versions:
            # JavaScript's versions are numbers, which only the server prints as the saver did.
            version = (
                "AND version = (SELECT checkpoint -> 'channel_versions' ->> :name "
                f"FROM checkpoints WHERE {_ROOT} AND checkpoint_id = :id)"
            )
            query = f"SELECT type, blob FROM checkpoint_blobs WHERE {_ROOT} AND channel = :name "
            rows = self._rows(query + ("" if self._tables.shallow else version), name=name, id=checkpoint.id)
            if rows and rows[0][0] != "empty":
                return Value(rows[0][0], Stored(*rows[0]).load())
            if inline.get(name) is True:
                raise UnreadableError("the snapshot of its messages is missing from checkpoint_blobs")
        return Value(checkpoint.encoding, inline[name]) if name in inline else None

    def filled_channels(self, checkpoint: Checkpoint) -> set[str]:
        """The channels that may hold something. Those of a step's own machinery are left out."""
        inline = checkpoint.fields.get("channel_values") or {}
        nodes = checkpoint.fields.get("versions_seen") or {}
        return {
            name
            for name in inline.keys() | checkpoint.versions.keys()
            if not name.startswith(("__", "branch:", "start:", "join:")) and name not in nodes
        }

    def writes(self, checkpoint: Checkpoint, name: str) -> list[Value]:
        """What the step after a checkpoint wrote to a channel, in the order that LangGraph applies it."""
        path = "task_path" if self._tables.has_task_path else "''"
        data = "blob" if self._tables.postgres else "value"
        rows = self._rows(
            f"SELECT {path}, task_id, idx, type, {data} FROM {self._tables.writes} "
            f"WHERE {_ROOT} AND checkpoint_id = :id AND channel = :name",
            id=checkpoint.id,
            name=name,
        )
        # Not ORDER BY: a server's collation may sort the paths differently.
        return [Value(row[3], Stored(*row[3:]).load()) for row in sorted(rows, key=lambda row: row[:3])]

    def is_mid_step(self, checkpoint: Checkpoint) -> bool:
        query = f"SELECT 1 FROM {self._tables.writes} WHERE {_ROOT} AND checkpoint_id = :id LIMIT 1"
        return bool(self._rows(query, id=checkpoint.id))
