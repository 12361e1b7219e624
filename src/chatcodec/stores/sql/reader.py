"""Rows into records."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from chatcodec.model import jsontext
from chatcodec.stores.base import Record, json_array
from chatcodec.stores.layout import Limits
from chatcodec.stores.sql.engine import Database, plain_rows
from chatcodec.stores.sql.layout import TEXT_TYPES, SqlLayout
from chatcodec.stores.sql.row_index import RowIndex
from chatcodec.stores.sql.schema import column_named, has_index

_SAMPLE_ROWS = 20
_ROWS_AT_ONCE = 32
_PAYLOAD = itemgetter(2)
_INTEGER_IDS = Limits(integer_ids=True)
_TIME_TYPES = (sa.DateTime, sa.Date)


class TooLarge(Exception):
    """The rows asked for hold more bytes than the caller would take at once."""


def untyped(table: sa.Table) -> sa.TableClause:
    """The table without its columns' types, so that values pass as the driver gives and takes them."""
    columns: list[sa.ColumnClause[Any]] = [sa.column(column.name) for column in table.columns]
    return sa.table(table.name, *columns, schema=table.schema)


class Reader:
    """Every row it selects is: the key, the row's name, the payload, then role, order and other columns."""

    def __init__(self, database: Database, table: sa.Table, layout: SqlLayout, limits: Limits) -> None:
        self._database = database
        self._layout = layout
        self._table = untyped(table)
        key, payload = column_named(table, layout.key), column_named(table, layout.payload)
        roles = [column_named(table, layout.role)] if layout.role else []
        order = [column_named(table, name) for name in layout.order_columns]
        primary = [column for column in table.primary_key if column is not key]
        self._key = self._table.c[key.name]
        self._name = self._table.c[(primary or order or [key])[0].name]
        has_number = len(table.primary_key) == 1 and primary and isinstance(primary[0].type, sa.Integer)
        has_rowid = database.kind == "sqlite" and not table.primary_key and not table.info.get("view")
        if has_rowid:
            self._name = sa.column("rowid")
        self._index = None
        if (has_number or has_rowid) and not has_index(table, key):
            self._index = RowIndex(database.kind, self._key, self._name, lambda key: limits.key(_id(key)))
        # In the order of the rows' own numbers there can be no tie, and nothing more to select.
        self._order = [] if has_number and [column.name for column in order] == [self._name.name] else order
        known = {column.name for column in [key, payload, *roles, *order, *primary]}
        others = [
            column
            for column in table.columns
            if column.name not in known or isinstance(column.type, _TIME_TYPES)
        ]
        self._losses = [(_loss_code(column, layout), column.name) for column in others]
        self._first_order = 3 + len(roles)
        self._first_other = self._first_order + len(self._order)
        self._select = sa.select(
            self._key,
            self._name.label("row_name"),
            self._as_stored(payload).label("payload"),
            *(self._table.c[column.name].label(None) for column in [*roles, *self._order]),
            *(self._table.c[column.name].is_not(None) for column in others),
        ).select_from(self._table)
        measure = sa.func.pg_column_size if database.kind == "postgresql" else sa.func.length
        self._size = measure(self._table.c[payload.name])
        self._sorting = [*(self._table.c[column.name] for column in self._order), self._name]
        # An id is the hex of a key that is bytes.
        self._binary_keys: dict[str, bytes] = {}

    def _as_stored(self, payload: sa.Column[Any]) -> sa.ColumnElement[Any]:
        column = self._table.c[payload.name]
        if self._database.kind == "postgresql" and not isinstance(payload.type, sa.LargeBinary):
            return sa.cast(column, sa.Text)
        if self._database.kind == "sqlite" and not self._database.is_utf8:
            return sa.cast(column, sa.Text)
        if self._database.kind == "sqlite":
            # As bytes: it saves decoding, and text that is no UTF-8 fails only its own conversation.
            return sa.type_coerce(sa.cast(column, sa.LargeBinary), sa.types.NullType())
        return column

    def keys(self) -> list[str | None]:
        """Every conversation's id, and None if some rows have none."""
        if self._index is None:
            # Where the column ignores case, DISTINCT alone would hide an id behind one in another case.
            exact: dict[str, sa.ColumnElement[Any]] = {
                "sqlite": self._key.collate("BINARY"),
                "postgresql": sa.cast(self._key, sa.Text).collate("C"),
                "mysql": sa.cast(self._key, sa.BINARY),
            }
            query = sa.select(self._key, exact[self._database.kind].label("exact")).distinct()
            with self._database.reading() as connection:
                keys = list(connection.scalars(query.order_by(self._key)))
        else:
            more = True
            while more:
                # A transaction for each page, so that SQLite's writers need not wait for the whole pass.
                with self._database.reading() as connection:
                    more = self._index.advance(connection)
            keys = self._index.keys()
        self._binary_keys = {_id(key): key for key in keys if type(key) is bytes}
        return list(dict.fromkeys([key if key is None else _id(key) for key in keys]))

    def fetch(
        self, connection: sa.Connection, ids: Sequence[str], most_bytes: int | None = None
    ) -> list[Record]:
        """The database's own comparison decides, so a record's id may differ in case from all of `ids`."""
        if self._index is None:
            chosen: sa.ColumnElement[bool] = self._key.in_(sa.bindparam("values", expanding=True))
            values: Any = [key for name in ids for key in self._spellings(name)]
        else:
            while self._index.advance(connection):
                pass
            chosen, values = self._index.rows_of(ids)
        query = self._select.where(chosen).order_by(*self._sorting)
        if most_bytes and self._database.kind != "sqlite":
            # A server's driver takes in the whole answer at once, so ask for its size first.
            total = sa.select(sa.func.sum(self._size)).where(chosen)
            if (connection.scalar(total, {"values": values}) or 0) > most_bytes:
                raise TooLarge
        rows: list[Any] = []
        size = 0
        with connection.execute(query, {"values": values}) as result:
            while some := plain_rows(result, _ROWS_AT_ONCE):
                rows += some
                if most_bytes and self._database.kind == "sqlite":
                    size += sum(map(len, filter(None, map(_PAYLOAD, some))))
                    if size > most_bytes:
                        raise TooLarge
        records = self._records(rows, ids)
        if self._index and not self._index.is_current(ids, [record.id for record in records]):
            self._index.forget()
            return self.fetch(connection, ids, most_bytes)
        return records

    def _spellings(self, name: str) -> list[Any]:
        if name in self._binary_keys:
            return [self._binary_keys[name]]
        # In an SQLite column without a type, 7 is not "7".
        is_number = self._database.kind == "sqlite" and not _INTEGER_IDS.id_fault(name)
        return [name, int(name)] if is_number else [name]

    def sample(self) -> list[Record]:
        with self._database.reading() as connection:
            rows = connection.execute(self._select.limit(_SAMPLE_ROWS)).all()
        return [self._record(_id(row[0]), [row]) for row in rows]

    def _records(self, rows: Sequence[Any], ids: Sequence[str]) -> list[Record]:
        groups: dict[str, list[Any]] = {name: [] for name in ids}
        for row in rows:
            try:
                groups[row[0]].append(row)
            except KeyError:
                if row[0] is not None:
                    groups.setdefault(_id(row[0]), []).append(row)
        return [self._record(name, group) for name, group in groups.items() if group]

    def _record(self, name: str, rows: list[Any]) -> Record:
        columns = list(zip(*rows, strict=True))
        names, payloads = columns[1], columns[2]
        record = Record(name, rows=names)
        if self._losses:
            filled = columns[self._first_other :]
            record.losses = tuple([loss for loss, has in zip(self._losses, filled, strict=True) if any(has)])
        if self._order:
            places = [tuple(row[self._first_order : self._first_other]) for row in rows]
            record.tied = len(rows) > 1 and (len(set(places)) < len(rows) or any(None in at for at in places))
            record.version = places[-1]
        if self._layout.text:
            return self._with_texts(record, columns[3], payloads)
        if self._layout.messages:
            if len(rows) > 1:
                record.fault = f"{len(rows)} rows have this id"
            record.rows, record.data = (), _bytes(payloads[0] or b"[]")
        elif not all(payloads):
            record.fault = "the row is empty"
            record.fault_row = next(
                name for name, payload in zip(names, payloads, strict=True) if not payload
            )
        else:
            items = payloads if type(payloads[0]) is bytes else list(map(_bytes, payloads))
            record.data, record.sizes = json_array(items), list(map(len, items))
        return record

    def _with_texts(self, record: Record, roles: Sequence[Any], texts: Sequence[Any]) -> Record:
        messages = []
        for name, role, text in zip(record.rows, map(str, roles), texts, strict=True):
            known = self._layout.roles.get(role)
            words = text.decode(errors="surrogateescape") if isinstance(text, bytes) else text
            if jsontext.HALF_EMOJI.search(f"{role}{words}"):
                record.fault, record.fault_row = "the text is not UTF-8", name
                return record
            messages.append({"type": TEXT_TYPES[known] if known else role, "message": words})
        record.data = jsontext.dumps(messages)
        return record


def _loss_code(column: sa.Column[Any], layout: SqlLayout) -> str:
    is_time = isinstance(column.type, _TIME_TYPES) or layout.columns.get(column.name.lower()) == "clock"
    return "timestamp" if is_time else "store-field"


def _id(key: Any) -> str:
    return key.hex() if isinstance(key, bytes) else str(key)


def _bytes(payload: Any) -> bytes:
    return payload if isinstance(payload, bytes) else str(payload).encode(errors="surrogateescape")
