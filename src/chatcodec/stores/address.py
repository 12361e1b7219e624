"""Where a store is: a path or a URL."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msgspec import Struct

_URL = re.compile(r"([A-Za-z][A-Za-z0-9:-]+)(\+\w+)?://")
_ALIASES = {"postgres": "postgresql", "mariadb": "mysql", "rediss": "redis"}
_SQLITE_MAGIC = b"SQLite format 3\0"
_SQLITE_SUFFIXES = {".db", ".sqlite", ".sqlite3"}


class Address(Struct, frozen=True):
    # "file", "sqlite", "postgresql", "mysql", "redis" or "mongodb".
    scheme: str
    # The URL with its password, or for "file" and "sqlite" the path. Show `str(address)` instead.
    location: str

    def __str__(self) -> str:
        start = _URL.match(self.location)
        if not start:
            # A connection string that was taken for a path.
            return re.sub(r"(?i)(password\s*=).*", r"\1...", self.location)
        # A password may hold any character unescaped, and may also stand in the query.
        rest = self.location[start.end() :]
        query = re.search(r"[?&;]\w*(password|pwd|passwd|secret|token)\w*=", rest, re.IGNORECASE)
        if query and "@" in rest[query.start() :]:
            return start[0] + "..."
        return start[0] + rest.rpartition("@")[2].partition("?")[0]

    __repr__ = __str__


def parse_address(given: str | os.PathLike[str]) -> Address:
    text = os.fspath(given)
    if url := _URL.match(text):
        scheme = url[1].lower()
        if scheme == "sqlite":
            return Address(scheme, text[url.end() :].removeprefix("/").partition("?")[0])
        if scheme == "file":
            return parse_address(unquote(urlsplit(text).path))
        return Address(_ALIASES.get(scheme, scheme), text)
    return Address("sqlite" if _is_sqlite(Path(text)) else "file", text)


def _is_sqlite(path: Path) -> bool:
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            return file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC
    return path.suffix.lower() in _SQLITE_SUFFIXES and not path.is_dir()
