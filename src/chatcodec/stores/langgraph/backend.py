"""LangGraph's checkpoints as a store: a conversation is the messages channel of a thread."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from types import ModuleType
from typing import Any, Literal

import msgspec
import sqlalchemy as sa

from chatcodec.model.errors import DecodeError
from chatcodec.model.jsontext import HALF_EMOJI
from chatcodec.stores.address import Address
from chatcodec.stores.base import CHANGED, Backend, Record, Store, StoreError, Write
from chatcodec.stores.langgraph.state import current_state
from chatcodec.stores.langgraph.tables import Batch, Tables, Thread
from chatcodec.stores.langgraph.values import UnreadableError, to_json
from chatcodec.stores.layout import Layout, Limits
from chatcodec.stores.registry import missing_extra
from chatcodec.stores.sql.engine import BAD_ID, Database, write_in_halves

# In one transaction. PostgreSQL reckons with 64 locks for each by default.
_THREADS_AT_ONCE = 50
_LOCK = "SELECT pg_advisory_xact_lock(hashtextextended(id, 0)) FROM unnest(CAST(:ids AS text[])) AS id"
# What a checkpoint of another shape than LangGraph's raises on the way.
_DAMAGE = (
    msgspec.DecodeError,
    DecodeError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
    RecursionError,
)


class LangGraphLayout(Layout, frozen=True, kw_only=True):
    # JavaScript cannot read what Python's saver writes.
    language: Literal["python", "javascript"] = "python"
    # The key of the graph's state that holds the messages.
    channel: str = "messages"


class ThreadLimits(Limits, frozen=True):
    language: Literal["python", "javascript"] = "python"

    def value_fault(self, value: bytes) -> str | None:
        from chatcodec.stores.langgraph.saving import pack

        try:
            pack(value, self.language)
        except ValueError as error:
            return str(error)
        return super().value_fault(value)


class LangGraphBackend(Backend[LangGraphLayout]):
    layout_type = LangGraphLayout

    def __init__(self, address: Address, *, writable: bool) -> None:
        super().__init__(address, writable=writable)
        self.database = Database(address, writable)

    @cached_property
    def tables(self) -> Tables | None:
        if not self.database.exists:
            return None
        with self.database.reading() as connection:
            return Tables(connection)

    def find(self, layouts: Sequence[LangGraphLayout], name: str | None) -> list[Store]:
        if name not in (None, "checkpoints") or not (self.tables and self.tables.complete):
            return []
        language = self._language(self.tables)
        return [LangGraphStore(self, layout) for layout in layouts if language in (None, layout.language)]

    def _language(self, tables: Tables) -> str | None:
        """Whose saver wrote here: Python's versions of a channel are text, JavaScript's numbers."""
        language = None
        with self.database.reading() as connection:
            for thread_id in tables.threads(connection, limit=20):
                with suppress(UnreadableError, *_DAMAGE):
                    if latest := Thread(Batch(tables, connection, [thread_id]), thread_id).latest():
                        return "python" if isinstance(max(latest.versions.values()), str) else "javascript"
                # Pickles and ciphers are Python's.
                language = "python"
        return language

    def new(self, layout: LangGraphLayout, name: str | None) -> Store:
        if name not in (None, "checkpoints"):
            raise StoreError("LangGraph's tables have fixed names; leave out the table's name")
        if self.tables and (self.tables.foreign or self.tables.complete):
            raise StoreError(
                f"{self.address}: table checkpoints holds something other than layout {layout.name}"
            )
        return LangGraphStore(self, layout)

    def contents(self) -> list[str]:
        # The SQL backend lists the tables.
        return []

    def close(self) -> None:
        self.database.close()


class LangGraphStore(Store):
    layout: LangGraphLayout
    per_message = True

    def __init__(self, backend: LangGraphBackend, layout: LangGraphLayout) -> None:
        super().__init__(layout, "LangGraph checkpoints", (backend.database.identity, "checkpoints"))
        self.backend = backend
        self.database = backend.database
        self.postgres = self.database.kind == "postgresql"
        limits = msgspec.structs.asdict(layout.limits) | {"plain_ids": True}
        self.limits = ThreadLimits(**limits, language=layout.language)

    @property
    def _tables(self) -> Tables | None:
        tables = self.backend.tables
        return tables if tables and tables.complete else None

    def ids(self) -> Sequence[str]:
        if not (tables := self._tables):
            return []
        with self.database.reading() as connection:
            return tables.threads(connection)

    def fetch(self, ids: Sequence[str]) -> list[Record]:
        if not (tables := self._tables):
            return []
        with self.database.reading() as connection:
            batch = Batch(tables, connection, ids)
            records = [self._read(thread_id, Thread(batch, thread_id)) for thread_id in ids]
        return [record for record in records if record]

    def _read(self, thread_id: str, thread: Thread) -> Record | None:
        channel = self.layout.channel
        latest_id = None
        if HALF_EMOJI.search(thread_id):
            return Record(thread_id, fault=BAD_ID)
        try:
            if not (latest := thread.latest()):
                fault = "it has checkpoints of subgraphs only"
                return Record(thread_id, fault=fault) if thread.has_subgraphs() else None
            latest_id = latest.id
            data, foreign = to_json(current_state(thread, latest, channel).messages)
            left = sorted(thread.filled_channels(latest) - {channel})
        except UnreadableError as error:
            return Record(thread_id, fault=str(error), fault_row=latest_id)
        except _DAMAGE:
            return Record(thread_id, fault="a checkpoint is damaged", fault_row=latest_id)
        left += ["earlier checkpoints"] * bool(latest.parent) + ["subgraphs"] * thread.has_subgraphs()
        left += ["the input of a run"] * (latest.metadata.get("source") == "input")
        losses = [("timestamp", "ts"), *[("store-field", name) for name in left]]
        losses += [("value-as-text", name) for name in sorted(foreign)]
        return Record(thread_id, data, losses=tuple(losses), version=latest_id)

    def check_target(self) -> None:
        self._saving()
        if self.postgres and self.database.dialect.driver != "psycopg":
            raise StoreError("LangGraph's saver needs psycopg 3; begin the URL with postgresql://")
        if self._tables and self._tables.shallow:
            raise StoreError(f"{self.backend.address}: ShallowPostgresSaver's tables can only be read")

    def _saving(self) -> ModuleType:
        try:
            from chatcodec.stores.langgraph import saving

            saving.saver_type(postgres=self.postgres)
        except ImportError:
            raise missing_extra("langgraph-postgres" if self.postgres else "langgraph") from None
        return saving

    def write(self, writes: Sequence[Write]) -> dict[str, str]:
        transaction = partial(self._write, self._tables or self._set_up())
        faults: dict[str, str] = {}
        for start in range(0, len(writes), _THREADS_AT_ONCE):
            faults |= write_in_halves(transaction, writes[start : start + _THREADS_AT_ONCE])
        return faults

    @contextmanager
    def _saver(self, connection: sa.Connection) -> Iterator[Any]:
        """The saver works on the driver's connection, so its errors have yet to become SQLAlchemy's."""
        driver, errors = connection.connection.driver_connection, self.database.dialect.loaded_dbapi.Error
        try:
            yield self._saving().open_saver(driver, self.layout.language)
        except errors as error:
            raise sa.exc.DBAPIError.instance("INSERT", None, error, errors) from None

    def _set_up(self) -> Tables:
        with self.database.writing() as connection, self._saver(connection) as saver:
            # Neither SQLite's journal mode nor PostgreSQL's indexes can be set up inside a transaction.
            saver.conn.commit()
            if self.postgres:
                saver.conn.autocommit = True
            saver.setup()
            if self.postgres:
                saver.conn.autocommit = False
            self.backend.tables = Tables(connection)
            return self.backend.tables

    def _write(self, tables: Tables, writes: Sequence[Write]) -> dict[str, str]:
        saving, ids = self._saving(), [write.id for write in writes]
        faults = {}
        with self.database.writing() as connection, self._saver(connection) as saver:
            if self.postgres:
                connection.execute(sa.text(_LOCK), {"ids": sorted(ids)})
            # Setting up again would end the transaction, and add a column to an older saver's table.
            saver.is_setup = True
            # Made before the threads are read, so that none hides a checkpoint that a graph makes after that.
            checkpoint_ids = [saving.new_checkpoint_id() for _ in writes]
            batch = Batch(tables, connection, ids)
            for write, checkpoint_id in zip(writes, checkpoint_ids, strict=True):
                if fault := self._add(saver, Thread(batch, write.id), write, checkpoint_id):
                    faults[write.id] = fault
        return faults

    def _add(self, saver: Any, thread: Thread, write: Write, checkpoint_id: str) -> str | None:
        saving, layout, latest = self._saving(), self.layout, thread.latest()
        if (latest and latest.id) != (write.base and write.base.version):
            return CHANGED
        messages: list[Any] = []
        if latest:
            if thread.is_mid_step(latest):
                return "its graph is in the middle of a step; resume the thread first"
            messages, encodings = current_state(thread, latest, layout.channel)
            if encodings - {saving.ENCODINGS[layout.language]}:
                return "it is in an older encoding; let its graph take a turn first"
            if checkpoint_id <= latest.id:
                return "its last checkpoint is ahead of this machine's clock"
        seed = f"{write.id}/{latest and latest.id}"
        messages += [saving.pack(item, layout.language, f"{seed}/{n}") for n, item in enumerate(write.items)]
        saving.put(saver, write.id, checkpoint_id, latest, layout.channel, messages)
        return None
