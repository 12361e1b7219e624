"""Tables as they are or will be, and the limits that follow from their columns."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa
from msgspec.structs import replace
from sqlalchemy.dialects import mysql, postgresql

from chatcodec.stores.layout import Limits
from chatcodec.stores.sql.engine import Database
from chatcodec.stores.sql.layout import SqlLayout

_MYSQL_BYTES = {"TINYTEXT": 2**8 - 1, "TEXT": 2**16 - 1, "BLOB": 2**16 - 1, "MEDIUMTEXT": 2**24 - 1}
_SQLITE_BYTES = 10**9


def reflect(connection: sa.Connection, name: str, schema: str | None) -> sa.Table:
    with warnings.catch_warnings():
        # About expression indexes and unknown column types, which do not matter here.
        warnings.simplefilter("ignore", sa.exc.SAWarning)
        return sa.Table(name, sa.MetaData(), schema=schema, autoload_with=connection, resolve_fks=False)


def column_named(table: sa.Table, name: str) -> sa.Column[Any]:
    """Unquoted names ignore case, so a layout's do."""
    return next(column for column in table.columns if column.name.lower() == name.lower())


def has_index(table: sa.Table, column: sa.Column[Any]) -> bool:
    unique = [
        rule for rule in table.constraints if isinstance(rule, (sa.PrimaryKeyConstraint, sa.UniqueConstraint))
    ]
    groups = [list(rule.columns) for rule in unique] + [list(index.columns) for index in table.indexes]
    return any(group and group[0] is column for group in groups)


def fills_itself(column: sa.Column[Any], kind: str) -> bool:
    """Whether the database gives the column a value when an INSERT does not."""
    if column.server_default is not None or column.autoincrement is True:
        return True
    is_only_key = [key.name for key in column.table.primary_key] == [column.name]
    return kind == "sqlite" and is_only_key and type(column.type) is sa.INTEGER


def design(
    database: Database, name: str, schema: str | None, key: str, types: Mapping[str, str], *, unique: bool
) -> sa.Table:
    """A new table, with an index on the conversation's id."""
    columns = [_column(database, column, kind, column == key) for column, kind in types.items()]
    options: dict[str, Any] = {}
    if database.kind == "mysql":
        # The usual collations take "Ana" and "ana" for one id.
        is_mariadb = getattr(database.dialect, "is_mariadb", False)
        options["mysql_collate"] = "utf8mb4_nopad_bin" if is_mariadb else "utf8mb4_0900_bin"
    table = sa.Table(name, sa.MetaData(), *columns, schema=schema, **options)
    if unique:
        table.append_constraint(sa.PrimaryKeyConstraint(key))
    else:
        sa.Index(None, table.columns[key])
    return table


def _column(database: Database, name: str, kind: str, is_key: bool) -> sa.Column[Any]:
    on = database.kind
    if kind == "serial":
        return sa.Column(name, sa.Integer, primary_key=True, autoincrement=True)
    if kind == "timestamp":
        return sa.Column(name, sa.TIMESTAMP(timezone=on == "postgresql"), server_default=sa.func.now())
    text: Any = sa.Text() if on != "mysql" else sa.String(255) if is_key else mysql.LONGTEXT()
    types = {
        "integer": sa.BigInteger(),
        # As JDBC stores a time, which in SQLite is a number of milliseconds.
        "clock": sa.Integer() if on == "sqlite" else sa.TIMESTAMP(),
        "text": text,
        "json": postgresql.JSONB() if on == "postgresql" else text,
        "uuid": sa.UUID() if on == "postgresql" else sa.String(36),
    }
    length = re.fullmatch(r"varchar\((\d+)\)", kind)
    return sa.Column(
        name, sa.String(int(length[1])) if length else types[kind], nullable=False, autoincrement=False
    )


def _ignores_case(connection: sa.Connection, column: sa.Column[Any]) -> bool:
    """SQLite does not tell a column's collation, but a compound query compares by its first part's."""
    values = sa.union_all(sa.select(column).where(sa.false()), sa.select(sa.literal("a"))).subquery()
    return bool(connection.scalar(sa.select(values.c[0] == sa.literal("A"))))


def limits_of(database: Database, table: sa.Table, layout: SqlLayout, *, exists: bool) -> Limits:
    """The layout's own limits, tightened by those of the columns."""
    key, payload = column_named(table, layout.key).type, column_named(table, layout.payload).type
    declared = layout.limits
    lengths, sizes = [declared.max_id_length], [declared.max_bytes]
    collation = getattr(key, "collation", None) or ""
    if database.kind == "sqlite":
        sizes.append(_SQLITE_BYTES)
    else:
        lengths.append(getattr(key, "length", None))
    if database.kind == "mysql":
        with database.reading() as connection:
            packet, usual = connection.exec_driver_sql(
                "SELECT @@max_allowed_packet, @@collation_database"
            ).one()
        # Escaping can double a value on its way to the server.
        sizes += [_MYSQL_BYTES.get(type(payload).__name__), packet // 2 - 1024]
        collation = collation or table.dialect_kwargs.get("mysql_collate") or usual
    loose = collation.endswith("_ci")
    caseless = loose or isinstance(key, postgresql.CITEXT)
    if database.kind == "sqlite" and exists:
        with database.reading() as connection:
            caseless = _ignores_case(connection, column_named(table, layout.key))
    return replace(
        declared,
        plain_ids=True,
        uuid_ids=declared.uuid_ids or isinstance(key, sa.Uuid),
        integer_ids=declared.integer_ids or isinstance(key, sa.Integer),
        max_id_length=min(filter(None, lengths), default=None),
        ignores_case=declared.ignores_case or caseless,
        ignores_accents=declared.ignores_accents or (loose and "_as_" not in collation),
        no_nul=declared.no_nul
        or isinstance(payload, postgresql.JSONB)
        or (database.kind == "postgresql" and bool(layout.text)),
        strict_json=declared.strict_json
        or bool(layout.text)
        or (database.kind != "sqlite" and isinstance(payload, sa.JSON)),
        max_bytes=min(filter(None, sizes), default=None),
    )
