"""The connection to a database: read-only unless asked, and with errors that are safe to show."""

import sqlite3
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from chatcodec.model.errors import UsageError
from chatcodec.stores.address import Address
from chatcodec.stores.base import CHANGED, StoreError, Write
from chatcodec.stores.registry import missing_extra
from chatcodec.stores.sqlite_file import needs_tidying

BAD_ID = "its id is not UTF-8; mend it in the database"

_DRIVERS = {"postgresql": "postgresql+psycopg", "mysql": "mysql+pymysql"}
_LOCK_SECONDS = 30
_CONNECT_SECONDS = 15
_IDENTITY = {
    "postgresql": "SELECT extract(epoch FROM pg_postmaster_start_time()), current_database()",
    "mysql": "SELECT @@hostname, @@port, @@datadir",
}
# Refusals that the drivers do not class as such. MySQL's: text outside the column's character set, a failed
# CHECK, a trigger's SIGNAL. PostgreSQL's: a value too long for its index, a trigger's RAISE.
_BAD_VALUES = {1267, 1366, 3819, 4025, 1644, "54000", "P0001"}
_MYSQL_DEADLOCK = 1213
_NO_SCHEMA = "3F000"


class Overtaken(StoreError):
    """Another writer wanted the same rows, and the database undid this transaction."""


class RefusedValues(StoreError):
    """The database refused what one statement gave it. Other values may still pass."""


class Database:
    def __init__(self, address: Address, writable: bool) -> None:
        self.address = address
        self.writable = writable
        self.kind = address.scheme
        try:
            self._engine = self._sqlite() if self.kind == "sqlite" else self._server()
        except ImportError:
            raise missing_extra(self.kind) from None

    @property
    def exists(self) -> bool:
        return self.kind != "sqlite" or Path(self.address.location).exists()

    @property
    def dialect(self) -> sa.Dialect:
        return self._engine.dialect

    @cached_property
    def identity(self) -> Hashable:
        if self.kind == "sqlite":
            path = Path(self.address.location)
            return (path.stat().st_dev, path.stat().st_ino) if self.exists else path.resolve()
        with self.reading() as connection:
            return tuple(connection.exec_driver_sql(_IDENTITY[self.kind]).one())

    @cached_property
    def is_utf8(self) -> bool:
        """Whether an SQLite file holds its text as UTF-8, as a new one will."""
        if not self.exists:
            return True
        with self.reading() as connection:
            return bool(connection.exec_driver_sql("PRAGMA encoding").scalar() == "UTF-8")

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A transaction that sees one state of the database."""
        with self._safe_errors(), self._engine.connect() as connection:
            if self.kind == "sqlite":
                connection.exec_driver_sql("BEGIN")
            elif self.kind == "postgresql":
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            else:
                connection.exec_driver_sql("START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT")
            yield connection

    @contextmanager
    def writing(self, lock: sa.Table | None = None) -> Iterator[sa.Connection]:
        """A transaction that commits at the end. What it reads of `lock`, nobody else can change."""
        if not self.writable:
            raise StoreError(f"{self.address} was opened read-only")
        with self._safe_errors(), self._engine.begin() as connection:
            if self.kind == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif self.kind == "mysql":
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE")
            elif lock is not None:
                # No row lock keeps out a new row of the same conversation. Readers are not held up.
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{_LOCK_SECONDS}s'")
                table = self.dialect.identifier_preparer.format_table(lock)
                connection.exec_driver_sql(f"LOCK TABLE {table} IN SHARE ROW EXCLUSIVE MODE")
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    def _sqlite(self) -> sa.Engine:
        path = Path(self.address.location).resolve()

        def connect() -> sqlite3.Connection:
            mode = "rwc" if self.writable else "rw" if needs_tidying(path) else "ro"
            uri = f"{path.as_uri()}?mode={mode}"
            # The window memory calls from any thread, one at a time.
            connection = sqlite3.connect(
                uri, timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
            # By default, one value that is no UTF-8 fails every query that meets it.
            connection.text_factory = lambda text: text.decode("utf-8", "surrogateescape")
            if not self.writable:
                connection.execute("PRAGMA query_only = ON")
            return connection

        return sa.create_engine("sqlite://", creator=connect, poolclass=sa.StaticPool, hide_parameters=True)

    def _server(self) -> sa.Engine:
        location = self.address.location
        try:
            url = sa.make_url(location)
        except (sa.exc.ArgumentError, ValueError):
            url = None
        # After a second @, part of the password would be taken for the host and shown in an error.
        if url is None or location.partition("://")[2].partition(":")[2].count("@") > 1:
            raise UsageError(f"{self.address} is no valid URL; percent-encode the password, @ as %40")
        # An application's own URL may name an asynchronous driver, or one that is not installed here.
        url = url.set(drivername=_DRIVERS[self.kind])
        settings: dict[str, Any] = {"connect_timeout": _CONNECT_SECONDS}
        if self.kind == "mysql":
            if not (url.database or url.query.keys() & {"database", "db"}):
                raise UsageError(f"{self.address}: name the database in the URL, as in mysql://HOST/DATABASE")
            # Outside strict mode, MySQL cuts a value that is too long and carries on.
            mode = "SET sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES')"
            settings |= {"charset": "utf8mb4", "init_command": mode}
        else:
            settings["client_encoding"] = "utf8"
        settings = {name: value for name, value in settings.items() if name not in url.query}
        return sa.create_engine(url, connect_args=settings, hide_parameters=True)

    @contextmanager
    def _safe_errors(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DBAPIError as error:
            first = error.orig.args[0] if error.orig and error.orig.args else None
            code = getattr(error.orig, "sqlstate", None) if self.kind == "postgresql" else first
            if code == _MYSQL_DEADLOCK:
                raise Overtaken(f"{self.address}: another writer got in the way") from None
            if isinstance(error, (sa.exc.IntegrityError, sa.exc.DataError)) or code in _BAD_VALUES:
                raise RefusedValues(f"the database refused it: {self._describe(error)}") from None
            raise StoreError(f"{self.address}: {self._describe(error)}") from None
        except UnicodeEncodeError:
            raise StoreError(f"{self.address}: the name of a table or column is not UTF-8") from None

    def _describe(self, error: sa.exc.DBAPIError) -> str:
        """The driver's own words, unless they may quote a value."""
        cause = error.orig or error
        words = str(cause.args[-1]).strip().partition("\n")[0] if cause.args else type(cause).__name__
        if self.kind == "sqlite":
            return words
        if error.connection_invalidated:
            return "the connection was lost"
        if getattr(cause, "sqlstate", None) == _NO_SCHEMA:
            return "the schema does not exist; create it first"
        if (error.statement or "").startswith(("INSERT", "UPDATE")):
            return type(cause).__name__ if self.kind == "postgresql" else f"MySQL error {cause.args[0]}"
        return words


def write_in_halves(
    transaction: Callable[[Sequence[Write]], dict[str, str]], writes: Sequence[Write]
) -> dict[str, str]:
    """All in one transaction; if the database refuses that, each half in its own."""
    try:
        return transaction(writes)
    except Overtaken:
        return {write.id: CHANGED for write in writes}
    except RefusedValues as error:
        if len(writes) == 1:
            return {writes[0].id: str(error)}
    middle = len(writes) // 2
    return write_in_halves(transaction, writes[:middle]) | write_in_halves(transaction, writes[middle:])


def plain_rows(result: sa.CursorResult[Any], count: int) -> Sequence[Any]:
    """The next rows as the driver's own tuples, which cost half of what SQLAlchemy's rows do."""
    cursor: Any = result.cursor
    try:
        rows: Sequence[Any] = cursor.fetchmany(count)
    except sqlite3.Error as error:
        # Only SQLite still reads at this point.
        raise sa.exc.DatabaseError(None, None, error) from None
    return rows
