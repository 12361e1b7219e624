"""Where a store is: a path or a URL."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from chatcodec.model.errors import UsageError
from chatcodec.stores.sqlite_file import is_sqlite

_URL = re.compile(r"([A-Za-z][A-Za-z0-9:-]+)(\+\w+)?://")
_ALIASES = {"postgres": "postgresql", "mariadb": "mysql", "rediss": "redis"}
# A URL in quotes or short of a slash, a URL without its scheme, and a driver's own connection string.
_NO_PATH = re.compile(r"(?i)://|^\w[\w+]+:/|^[^/\\]+:[^/\\]*@|\b(password|pwd)\s*=")


class Address(Struct, frozen=True):
    # "file", "sqlite", "postgresql", "mysql", "redis" or "mongodb".
    scheme: str
    # The URL with its password, or for "file" and "sqlite" the path. Show `str(address)` instead.
    location: str

    def __str__(self) -> str:
        start = _URL.match(self.location)
        if not start:
            return self.location
        # A password may hold any character unescaped, and may also stand in the query.
        rest = self.location[start.end() :]
        query = re.search(r"[?&;]\w*(password|pwd|passwd|secret|token)\w*=", rest, re.IGNORECASE)
        if query and "@" in rest[query.start() :]:
            return start[0] + "..."
        return start[0] + re.split("[?&;]", rest.rpartition("@")[2])[0]

    __repr__ = __str__


def parse_address(given: str | os.PathLike[str]) -> Address:
    text = os.fspath(given)
    if url := _URL.match(text):
        scheme = url[1].lower()
        if scheme == "sqlite":
            path = text[url.end() :].removeprefix("/").partition("?")[0]
            if path in ("", ":memory:"):
                raise UsageError("an SQLite database in memory cannot be a store; name a file")
            return Address(scheme, path)
        if scheme == "file":
            return parse_address(unquote(urlsplit(text).path))
        return Address(_ALIASES.get(scheme, scheme), text)
    # Taken for a path, either would be a folder to write to, and the second would show its password.
    if not text.strip():
        raise UsageError("a store's address is empty; give a path or a URL")
    if text == "-":
        raise UsageError("standard input and output cannot be a store; name a file")
    if _NO_PATH.search(text) and not Path(text).exists():
        raise UsageError("an address is neither a path nor a URL; write SCHEME://USER:PASSWORD@HOST/DATABASE")
    return Address("sqlite" if is_sqlite(Path(text)) else "file", text)
