"""Questions about a file that may be an SQLite database, which only SQLite itself may open.

Closing a descriptor drops every POSIX lock that the process holds on its file. Another process then takes
itself for the database's last user and deletes the write-ahead log, which corrupts the database.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

_SUFFIXES = {".db", ".sqlite", ".sqlite3"}
_SMALLEST_PAGE = 512


def is_sqlite(path: Path) -> bool:
    """By its content, or by its name while it has none."""
    if path.is_file() and (size := path.stat().st_size):
        unreadable = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CANTOPEN)
        return size >= _SMALLEST_PAGE and _peek(path, "immutable=1") not in unreadable
    return path.suffix.lower() in _SUFFIXES and not path.is_dir()


def needs_tidying(path: Path) -> bool:
    """A connection in mode ro cannot undo a killed writer's journal, nor remove the WAL files it makes."""
    if Path(f"{path}-journal").exists():
        return True
    if not path.exists() or Path(f"{path}-wal").exists():
        return False
    # Without locks, SQLite refuses a database in WAL mode before it creates anything.
    return _peek(path, "nolock=1") == sqlite3.SQLITE_CANTOPEN


def _peek(path: Path, option: str) -> int:
    """SQLite's result code for reading the file's header."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&{option}", uri=True)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode
    return sqlite3.SQLITE_OK
