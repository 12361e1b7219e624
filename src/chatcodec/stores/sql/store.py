"""One table as a store."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import filterfalse
from pathlib import Path

import sqlalchemy as sa
from msgspec.structs import replace

from chatcodec.model.jsontext import HALF_EMOJI
from chatcodec.stores.base import CHANGED, Record, Store, StoreError, Write
from chatcodec.stores.layout import Limits
from chatcodec.stores.sql.engine import BAD_ID, Database, RefusedValues, write_in_halves
from chatcodec.stores.sql.layout import SqlLayout
from chatcodec.stores.sql.reader import Reader, TooLarge
from chatcodec.stores.sql.schema import limits_of
from chatcodec.stores.sql.writer import Writer

_MOST_BYTES = 12 * 2**20


class TableStore(Store):
    def __init__(
        self, database: Database, table: sa.Table, layout: SqlLayout, parent: sa.Table | None, *, exists: bool
    ) -> None:
        schema = table.schema or database.dialect.default_schema_name
        super().__init__(layout, f"table {table.fullname}", (database.identity, schema, table.name))
        self.limits = limits_of(database, table, layout, exists=exists)
        is_typed = database.kind == "postgresql"
        self._key_type = replace(self.limits, max_id_length=None) if is_typed else Limits()
        self.per_message = not layout.messages
        self.usual_place = table.name.lower() == layout.table.lower()
        self.fit = len(layout.column_types)
        self._database = database
        self._table = table
        self._parent = parent
        self._was_seen = exists
        self._is_ready = exists and parent is None
        self._reader = Reader(database, table, layout, self.limits)
        self._writer = Writer(database.kind, table, layout, parent)

    @property
    def _exists(self) -> bool:
        if not self._was_seen and self._database.exists:
            with self._database.reading() as connection:
                self._was_seen = sa.inspect(connection).has_table(self._table.name, self._table.schema)
        return self._was_seen

    @cached_property
    def _keys(self) -> list[str | None]:
        return self._reader.keys() if self._exists else []

    def ids(self) -> list[str]:
        return [key for key in self._keys if key is not None]

    def count(self) -> int:
        return len(self._keys)

    def scan(self) -> Iterator[Record]:
        if None in self._keys:
            yield Record("", fault="some rows have NULL for their conversation's id")
        ids = self.ids()
        yield from (Record(name, fault=BAD_ID) for name in filter(HALF_EMOJI.search, ids))
        readable = list(filterfalse(HALF_EMOJI.search, ids))
        yield from self.require(readable, "it was deleted during the run, or its id cannot be looked up")

    def select(self, ids: Sequence[str]) -> Iterator[Record]:
        # Where the database ignores case, asking for one spelling of an id also gives the others.
        wanted = set(ids)
        for record in super().select(ids):
            if record.id in wanted:
                wanted.remove(record.id)
                yield record

    def sample(self) -> Iterator[Record]:
        return iter(self._reader.sample() if self._exists else ())

    def fetch(self, ids: Sequence[str]) -> list[Record]:
        return self._fetch(ids, None)

    def fetch_in_parts(self, ids: Sequence[str]) -> Iterator[Record]:
        try:
            records = self._fetch(ids, _MOST_BYTES if len(ids) > 1 else None)
        except TooLarge:
            records = None
        if records is None:
            yield from self.fetch_in_parts(ids[: len(ids) // 2])
            yield from self.fetch_in_parts(ids[len(ids) // 2 :])
        else:
            yield from records

    def _fetch(self, ids: Sequence[str], most_bytes: int | None) -> list[Record]:
        if not self._exists:
            return []
        # An id that the column's type could not hold would fail the whole query.
        ids = [name for name in ids if not (self._key_type.id_fault(name) or HALF_EMOJI.search(name))]
        with self._database.reading() as connection:
            return self._reader.fetch(connection, ids, most_bytes)

    def check_target(self) -> None:
        if self._database.kind == "sqlite":
            path = Path(self._database.address.location).resolve()
            # SQLite keeps its journal beside the file.
            if not all(os.access(place, os.W_OK) for place in [path.parent, *[path] * path.exists()]):
                raise StoreError(f"{self._database.address}: it is read-only, or its folder is missing")
        if names := self._writer.unfillable:
            raise StoreError(
                f"{self.label} needs values for {', '.join(names)}, which a conversation does not have; "
                "give those columns a default, or name a new table"
            )

    def write(self, writes: Sequence[Write]) -> dict[str, str]:
        if not self._is_ready:
            self._create()
        failed = {write.id: reason for write in writes if (reason := self._writer.unknown_role(write))}
        return failed | write_in_halves(self._write, [write for write in writes if write.id not in failed])

    def _create(self) -> None:
        try:
            with self._database.writing() as connection:
                if self._parent is not None:
                    self._parent.create(connection, checkfirst=True)
                self._table.create(connection, checkfirst=True)
        except StoreError:
            # Another process may have created it at the same moment.
            if not self._exists:
                raise
        self._is_ready = self._was_seen = True

    def _write(self, writes: Sequence[Write]) -> dict[str, str]:
        with self._database.writing(self._table) as connection:
            ids = [write.id for write in writes]
            now = {record.id: record for record in self._reader.fetch(connection, ids)}
            if now.keys() - ids:
                raise RefusedValues("the database takes its id for that of another conversation")
            changed = {write.id: CHANGED for write in writes if now.get(write.id) != write.base}
            self._writer.write(connection, [write for write in writes if write.id not in changed])
        return changed
