"""Writes into rows."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from chatcodec.model import jsontext
from chatcodec.stores.base import Write
from chatcodec.stores.sql.layout import TEXT_TYPES, SqlLayout
from chatcodec.stores.sql.reader import untyped
from chatcodec.stores.sql.schema import column_named, fills_itself

# The finest step that every database keeps in a TIMESTAMP.
_TICK = timedelta(seconds=1)
_ROWS_A_STATEMENT = 50


class Writer:
    def __init__(self, kind: str, table: sa.Table, layout: SqlLayout, parent: sa.Table | None) -> None:
        self._kind = kind
        self._layout = layout
        self._table = untyped(table)
        self._parent = parent
        self._key = column_named(table, layout.key).name
        payload = column_named(table, layout.payload)
        self._payload = payload.name
        self._is_binary = isinstance(payload.type, sa.LargeBinary)
        self._role = layout.role and column_named(table, layout.role).name
        self._stored_roles = {TEXT_TYPES[role]: stored for stored, role in reversed(layout.roles.items())}
        order = [column_named(table, name) for name in layout.order_columns]
        # A default time is the same for all rows of a transaction, so it cannot order them.
        self._counters = [
            (position, column)
            for position, column in enumerate(order)
            if not (isinstance(column.type, sa.Integer) and fills_itself(column, kind) and _is_serial(column))
        ]
        taken = {self._key, self._payload, self._role, *(column.name for column in order)}
        rest = [
            column for column in table.columns if column.name not in taken and not fills_itself(column, kind)
        ]
        self._clocks = [
            column for column in rest if layout.columns.get(column.name.lower()) in ("clock", "timestamp")
        ]
        clocks = {column.name for column in self._clocks}
        self.unfillable = [
            column.name
            for column in rest
            if column.name not in clocks and (column.primary_key or not column.nullable)
        ] + [
            column.name
            for _, column in self._counters
            if not isinstance(column.type, (sa.Integer, sa.DateTime))
        ]

        key = column_named(table, layout.key)
        if isinstance(key.type, (sa.LargeBinary, sa.BINARY, sa.VARBINARY)):
            self.unfillable.append(key.name)

    def unknown_role(self, write: Write) -> str | None:
        """Why the role column has no value for one of the messages, if so."""
        if self._role and any(jsontext.loads(item)["type"] not in self._stored_roles for item in write.items):
            return "the layout's `roles` has no value for the role of one of its messages"
        return None

    def write(self, connection: sa.Connection, writes: Sequence[Write]) -> None:
        self._add_parents(connection, [write.id for write in writes if write.base is None])
        clocks = {column.name: self._stored_time(column, datetime.now(UTC)) for column in self._clocks}
        rows = []
        if not self._layout.messages:
            highest = self._highest_keys(connection)
            for write in writes:
                rows += self._message_rows(write, clocks, highest)
        else:
            for write in writes:
                values = {self._payload: self._value(write.data)}
                if write.base is None:
                    rows.append({self._key: write.id, **values, **clocks})
                else:
                    same_key = self._table.c[self._key] == sa.bindparam("chatcodec_id")
                    connection.execute(
                        self._table.update().where(same_key), {"chatcodec_id": write.id, **values}
                    )
        if rows:
            self._insert(connection, rows)

    def _insert(self, connection: sa.Connection, rows: list[dict[str, Any]]) -> None:
        """In order. psycopg sends a statement for each set of values, so there a set is many rows."""
        names, quoting = list(rows[0]), connection.dialect.identifier_preparer
        into = f"{quoting.format_table(self._table)} ({', '.join(map(quoting.quote, names))})"
        marks = f"({', '.join(['?' if self._kind == 'sqlite' else '%s'] * len(names))})"
        values = list(map(itemgetter(*names), rows))
        count = _ROWS_A_STATEMENT if self._kind == "postgresql" else 1
        sets = [tuple(chain(*values[at : at + count])) for at in range(0, len(values), count)]
        for size, alike in groupby(sets, len):
            statement = f"INSERT INTO {into} VALUES {', '.join([marks] * (size // len(names)))}"
            connection.exec_driver_sql(statement, list(alike))

    def _value(self, data: bytes) -> bytes | str:
        return data if self._is_binary else data.decode()

    def _add_parents(self, connection: sa.Connection, ids: list[str]) -> None:
        if self._parent is None or self._layout.parent is None or not ids:
            return
        table = untyped(self._parent)
        key = table.c[column_named(self._parent, self._layout.parent.key).name]
        query = sa.select(key).where(key.in_(sa.bindparam("ids", expanding=True)))
        there = set(map(str, connection.scalars(query, {"ids": ids})))
        if missing := [{key.name: name} for name in ids if name not in there]:
            connection.execute(table.insert(), missing)

    def _highest_keys(self, connection: sa.Connection) -> dict[str, int]:
        """A counter that is the whole primary key counts through the table, not through a conversation."""
        return {
            column.name: connection.scalar(sa.select(sa.func.max(self._table.c[column.name]))) or 0
            for _, column in self._counters
            if _is_whole_key(column) and isinstance(column.type, sa.Integer)
        }

    def _message_rows(
        self, write: Write, clocks: dict[str, Any], highest: dict[str, int]
    ) -> list[dict[str, Any]]:
        if self._role:
            messages = map(jsontext.loads, write.items)
            rows = [
                {self._role: self._stored_roles[message["type"]], self._payload: message["message"] or ""}
                for message in messages
            ]
        else:
            rows = [{self._payload: self._value(item)} for item in write.items]
        shared = {self._key: write.id, **clocks}
        for row in rows:
            row.update(shared)
        for position, column in self._counters:
            last = write.base.version[position] if write.base and write.base.version else None
            if column.name in highest:
                last = highest[column.name]
                highest[column.name] += len(rows)
            for row, value in zip(rows, self._count_on(column, last, len(rows)), strict=True):
                row[column.name] = value
        return rows

    def _count_on(self, column: sa.Column[Any], last: Any, count: int) -> Sequence[Any]:
        if isinstance(column.type, sa.Integer) or isinstance(last, (int, float)):
            first = 0 if last is None else int(last) + 1
            return range(first, first + count)
        # The times end now, so that what the application adds next comes after them.
        start = datetime.now(UTC).replace(microsecond=0) - count * _TICK
        if last is not None:
            latest = datetime.fromisoformat(last) if isinstance(last, str) else last
            start = latest + _TICK
            separator = "T" if isinstance(last, str) and "T" in last else " "
            times = [start + step * _TICK for step in range(count)]
            return [at.isoformat(separator) for at in times] if isinstance(last, str) else times
        return [self._stored_time(column, start + step * _TICK) for step in range(count)]

    def _stored_time(self, column: sa.Column[Any], at: datetime) -> Any:
        if isinstance(column.type, sa.Integer):
            return int(at.timestamp() * 1000)
        return at.strftime("%Y-%m-%d %H:%M:%S") if self._kind == "sqlite" else at.astimezone()


def _is_serial(column: sa.Column[Any]) -> bool:
    """As against an integer whose default is a constant."""
    return column.autoincrement is True or _is_whole_key(column)


def _is_whole_key(column: sa.Column[Any]) -> bool:
    return column.primary_key and len(column.table.primary_key) == 1
