"""Which rows belong to which conversation, for a table that has no index on the conversation's id.

LangChain's `message_store` is one. Asking it for each batch by id would read the whole table each time, and
sorting it would copy every message. This reads the ids once, and after that only the newest rows.
"""

from array import array
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from chatcodec.model import jsontext
from chatcodec.stores.sql.engine import plain_rows

_PAGE = 20_000
# The newest rows are read anew each time: SQLite hands out the numbers of deleted last rows again, and on a
# server a row may be committed after one with a higher number.
_UNSETTLED = 1_000


class _Numbers(dict[Any, "array[int]"]):
    """Row numbers by key. Keys that the database takes for equal share one array, which `alike` has too."""

    def __init__(self, fold: Callable[[Any], str]) -> None:
        self._fold = fold
        self.alike: dict[str, array[int]] = {}

    def __missing__(self, key: Any) -> "array[int]":
        self[key] = numbers = self.alike.setdefault(self._fold(key), array("q"))
        return numbers


class RowIndex:
    def __init__(
        self, kind: str, key: sa.ColumnClause[Any], number: sa.ColumnClause[Any], fold: Callable[[Any], str]
    ) -> None:
        """`fold` gives one text for a key, its id, and all others that the database takes for equal."""
        self._kind = kind
        self._page = sa.select(key, number).order_by(number).limit(_PAGE)
        self._number = number
        self._fold = fold
        self.forget()

    def forget(self) -> None:
        self._settled = _Numbers(self._fold)
        # The key and number of the last settled row.
        self._last: Sequence[Any] | None = None
        self._newest: Sequence[Any] = ()

    def advance(self, connection: sa.Connection) -> bool:
        """Read one page of rows that are not settled yet. True if there may be more."""
        last = self._last
        page = self._page if last is None else self._page.where(self._number >= last[1])
        with connection.execute(page) as result:
            rows = plain_rows(result, _PAGE)
        has_more = len(rows) == _PAGE
        if last is not None:
            if not rows or rows[0] != last:
                # Settled numbers may have been given to other rows.
                self.forget()
                return True
            rows = rows[1:]
        self._newest = rows[-_UNSETTLED:]
        settled = self._settled
        for key, number in rows[:-_UNSETTLED]:
            settled[key].append(number)
        if len(rows) > _UNSETTLED:
            self._last = rows[-_UNSETTLED - 1]
        return has_more

    def is_current(self, wanted: Iterable[Any], found: Iterable[Any]) -> bool:
        """Whether the rows that `rows_of` gave for some keys still have no other keys."""
        return set(map(self._fold, found)) <= set(map(self._fold, wanted))

    def keys(self) -> list[Any]:
        return list(dict.fromkeys([*self._settled, *(key for key, _ in self._newest)]))

    def rows_of(self, keys: Iterable[Any]) -> tuple[sa.ColumnElement[bool], Any]:
        """A condition for these conversations' rows, and its one parameter, `values`."""
        wanted = set(map(self._fold, keys))
        numbers = [number for key, number in self._newest if self._fold(key) in wanted]
        for key in wanted:
            numbers += self._settled.alike.get(key, ())
        numbers.sort()
        # A parameter for each row would be slow, and these two limit their number.
        if self._kind == "sqlite":
            listed = sa.func.json_each(sa.bindparam("values")).table_valued("value")
            return self._number.in_(sa.select(listed.c.value)), jsontext.dumps(numbers).decode()
        if self._kind == "postgresql":
            return self._number == sa.any_(sa.bindparam("values")), numbers
        return self._number.in_(sa.bindparam("values", expanding=True)), numbers
