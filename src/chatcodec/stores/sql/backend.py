"""Finding the tables that hold conversations."""

import warnings
from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.engine import ObjectKind

from chatcodec.stores.address import Address
from chatcodec.stores.base import Backend, Store, StoreError
from chatcodec.stores.sql.engine import Database
from chatcodec.stores.sql.layout import SqlLayout
from chatcodec.stores.sql.schema import column_named, design, reflect
from chatcodec.stores.sql.store import TableStore


class SqlBackend(Backend[SqlLayout]):
    layout_type = SqlLayout

    def __init__(self, address: Address, *, writable: bool) -> None:
        super().__init__(address, writable=writable)
        self._database = Database(address, writable)

    def find(self, layouts: Sequence[SqlLayout], name: str | None) -> list[Store]:
        schema, wanted = self._split(name)
        tables = self._columns(schema)
        # A layout that the user chose means its own table, where there is one.
        if wanted is None and len(layouts) == 1:
            wanted = _stored_name(layouts[0].table, tables)
        stores: list[Store] = []
        for table_name, columns in tables.items():
            if wanted is not None and table_name != _stored_name(wanted, tables):
                continue
            have = {column.lower() for column in columns}
            is_chosen = name is not None and len(layouts) == 1
            fitting = [
                layout
                for layout in layouts
                if (layout.any_table or is_chosen or table_name.lower() == layout.table.lower())
                and {column.lower() for column in layout.column_types} <= have
            ]
            if fitting:
                table = self._reflect(table_name, schema)
                stores += [
                    TableStore(self._database, table, layout, self._parent(layout, schema), exists=True)
                    for layout in fitting
                    if _counts_rows(table, layout)
                ]
        return stores

    def new(self, layout: SqlLayout, name: str | None) -> Store:
        schema, table_name = self._split(name)
        if table_name is None:
            # The libraries leave their tables' names unquoted, which PostgreSQL reads as lower case.
            table_name = layout.table.lower() if self._database.kind == "postgresql" else layout.table
        tables = self._columns(schema)
        if taken := _stored_name(table_name, tables):
            columns = ", ".join(tables[taken])
            raise StoreError(
                f"{self.address}: table {taken} ({columns}) does not have layout {layout.name}; "
                "name another with --target-table, or describe it with --target-layout FILE"
            )
        table = design(
            self._database, table_name, schema, layout.key, layout.column_types, unique=bool(layout.messages)
        )
        return TableStore(self._database, table, layout, self._parent(layout, schema), exists=False)

    def contents(self) -> list[str]:
        return [f"table {name} ({', '.join(columns)})" for name, columns in self._columns(None).items()]

    def close(self) -> None:
        self._database.close()

    def _split(self, name: str | None) -> tuple[str | None, str | None]:
        """On a server, a table may be given as SCHEMA.TABLE."""
        if name is None or self._database.kind == "sqlite":
            return None, name
        schema, _, table = name.rpartition(".")
        return schema or None, table

    def _columns(self, schema: str | None) -> dict[str, list[str]]:
        if not self._database.exists:
            return {}
        with self._database.reading() as connection, warnings.catch_warnings():
            warnings.simplefilter("ignore", sa.exc.SAWarning)
            found = sa.inspect(connection).get_multi_columns(schema, kind=ObjectKind.ANY)
        return {name: [column["name"] for column in found[at, name]] for at, name in sorted(found)}

    def _reflect(self, name: str, schema: str | None) -> sa.Table:
        with self._database.reading() as connection:
            table = reflect(connection, name, schema)
            table.info["view"] = name in sa.inspect(connection).get_view_names(schema)
        return table

    def _parent(self, layout: SqlLayout, schema: str | None) -> sa.Table | None:
        if layout.parent is None:
            return None
        parent = layout.parent
        if name := _stored_name(parent.table, self._columns(schema)):
            return self._reflect(name, schema)
        types = {parent.key: layout.column_types[layout.key], **parent.columns}
        return design(self._database, parent.table, schema, parent.key, types, unique=True)


def _counts_rows(table: sa.Table, layout: SqlLayout) -> bool:
    """An `id` that is a UUID where the layout has a serial number would give the messages in random order."""
    serials = [column_named(table, name) for name, kind in layout.columns.items() if kind == "serial"]
    return all(isinstance(column.type, (sa.Integer, sa.Numeric)) for column in serials)


def _stored_name(name: str, tables: dict[str, list[str]]) -> str | None:
    if name in tables:
        return name
    return next((stored for stored in tables if stored.lower() == name.lower()), None)
