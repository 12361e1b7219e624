"""Which rows belong to which conversation, for a table that has no index on the conversation's id.

LangChain's `message_store` is one. Asking it for each batch by id would read the whole table each time, and
sorting it would copy every message. This reads the ids once, and after that only the newest rows.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

import sqlalchemy as sa

_PAGE = 20_000
# The newest rows are read anew each time: SQLite hands out the numbers of deleted last rows again, and on a
# server a row may be committed after one with a higher number.
_UNSETTLED = 1_000


class RowIndex:
    def __init__(self, key: sa.ColumnClause[Any], number: sa.ColumnClause[Any]) -> None:
        self._page = sa.select(key, number).order_by(number).limit(_PAGE)
        self._number = number
        self._settled: defaultdict[Any, array[int]] = defaultdict(partial(array, "q"))
        self._last_settled: int | None = None
        self._newest: list[Any] = []

    def advance(self, connection: sa.Connection) -> bool:
        """Read one page of rows that are not settled yet. True if there may be more."""
        after = self._last_settled
        rows = connection.execute(
            self._page if after is None else self._page.where(self._number > after)
        ).all()
        self._newest = list(rows[-_UNSETTLED:])
        settled = self._settled
        for key, self._last_settled in rows[:-_UNSETTLED]:
            settled[key].append(self._last_settled)
        return len(rows) == _PAGE

    def keys(self) -> list[Any]:
        return list(dict.fromkeys([*self._settled, *(key for key, _ in self._newest)]))

    def numbers(self, keys: Iterable[Any]) -> list[int]:
        wanted = set(keys)
        numbers = [number for key, number in self._newest if key in wanted]
        for key in wanted:
            numbers += self._settled.get(key, ())
        numbers.sort()
        return numbers
