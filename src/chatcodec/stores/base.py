"""What a migration needs from a store, and what a backend provides."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, ClassVar, Generic, Self, TypeVar

from msgspec import Struct

from chatcodec.model.errors import ChatcodecError
from chatcodec.stores.address import Address
from chatcodec.stores.layout import Layout, Limits

LayoutType = TypeVar("LayoutType", bound=Layout)

CHANGED = "the target changed after it was read"

_BATCH_BYTES = 4 * 2**20
_BATCH_IDS = 500


class StoreError(ChatcodecError):
    """A store cannot be opened, read or written. The text holds no password and no message text."""


class Record(Struct, gc=False):
    """One conversation as a store holds it."""

    id: str
    # One JSON document that the codec reads, oldest message first.
    data: bytes = b"[]"
    # Where each message has a row, line or document of its own: their keys, to name a bad one.
    rows: Sequence[Any] = ()
    # If `data` is `json_array` of rows that nobody has parsed: their lengths, to find one that is no JSON.
    sizes: Sequence[int] = ()
    # Why it cannot be read, without message text. Only this conversation is rejected.
    fault: str | None = None
    # The row, line or document that `fault` is about.
    fault_row: Any = None
    # What the store holds beside the messages, as (loss code, name of the column or field).
    losses: tuple[tuple[str, str], ...] = ()
    # Two messages have the same place in the store's sequence, so their order is a guess.
    tied: bool = False
    # When the store will drop it, in milliseconds since the epoch.
    expires: int | None = None
    # The store's own note for telling, on writing, whether the conversation has changed since.
    version: Any = None


class Write(Struct, gc=False):
    """A new conversation, or messages to add to one."""

    id: str
    # The whole document as it shall be, for a store that holds one value per conversation.
    data: bytes
    # Only the messages to add, for a store that holds them one by one.
    items: Sequence[bytes]
    # The conversation as `fetch` gave it, or None if there was none. Write only if that is still so.
    base: Record | None = None
    expires: int | None = None


def json_array(items: Sequence[bytes]) -> bytes:
    return b"[%b]" % b",".join(items)


def next_count(count: int, size: int) -> int:
    """How many conversations to fetch next, after `count` came to `size` bytes. Start with one."""
    return max(1, min(2 * count, _BATCH_IDS, count * _BATCH_BYTES // (size + 1)))


class Store(ABC):
    """The conversations of one table, key prefix, collection, folder or file.

    Making one creates and changes nothing; only `write` does. A failure of the store as a whole is a
    StoreError.
    """

    # Each message is a value of its own, so `Write.items` is what gets stored.
    per_message = False
    # Its documents are lines of JSON Lines, which carry the conversation's id.
    holds_lines = False
    keeps_expiry = False
    # Its table, key prefix or collection is the one that its layout has by default.
    usual_place = True
    # How many of the place's columns or fields its layout accounts for. The best fit wins.
    fit = 0

    def __init__(self, layout: Layout, label: str, identity: Hashable) -> None:
        self.layout = layout
        self.limits: Limits = layout.limits
        # For people, such as "table message_store". It holds no password.
        self.label = label
        # Equal for two stores in the same place, however their addresses are spelled.
        self.identity = identity

    def overlaps(self, other: "Store") -> bool:
        """Whether writing one could change what the other reads. A run asks both sides."""
        return self.identity == other.identity

    @abstractmethod
    def ids(self) -> Sequence[str]:
        """The id of every conversation, in a repeatable order."""

    @abstractmethod
    def fetch(self, ids: Sequence[str]) -> list[Record]:
        """Those of these conversations that exist now, written ones included, under their stored ids."""

    @abstractmethod
    def write(self, writes: Sequence[Write]) -> dict[str, str]:
        """Store each conversation whole or not at all, first creating the place if it is missing.

        Returns the reason for each id that was not written: CHANGED if its `base` is out of date.
        """

    def scan(self) -> Iterator[Record]:
        """Every conversation, a few megabytes at a time."""
        return self.select(self.ids())

    def select(self, ids: Sequence[str]) -> Iterator[Record]:
        """Like `fetch`, for any number of ids."""
        waiting, count = iter(ids), 1
        while batch := list(islice(waiting, count)):
            size = 0
            for record in self.fetch_in_parts(batch):
                size += len(record.data)
                yield record
            count = next_count(len(batch), size)

    def require(self, ids: Sequence[str], fault: str) -> Iterator[Record]:
        """Like `select`, and then a record with this fault for each id that it did not find."""
        absent = dict.fromkeys(ids)
        for record in self.select(ids):
            absent.pop(record.id, None)
            yield record
        for name in absent:
            yield Record(name, fault=fault)

    def fetch_in_parts(self, ids: Sequence[str]) -> Iterable[Record]:
        """For a store that can tell when a batch is far larger than the ones before it."""
        return self.fetch(ids)

    def count(self) -> int | None:
        """How many conversations `scan` will give, or None if finding out costs a pass of its own."""
        return None

    def passed_over(self) -> Mapping[str, int]:
        """After `scan`: keys or files that it took for no conversations, counted by name or by pattern."""
        return {}

    def sample(self) -> Iterator[Record]:
        """Records for telling layouts apart. Only the first few are taken, and one message each will do."""
        return self.scan()

    def check_target(self) -> None:  # noqa: B027
        """Raise a StoreError if its structure rules out every write. A dry run asks too."""

    def finish(self) -> None:  # noqa: B027
        """Make all writes last. Only a store that replaces one whole file has anything to do."""


class Backend(ABC, Generic[LayoutType]):
    """A connection to one address, shared by the stores in it."""

    layout_type: ClassVar[type[Layout]]

    def __init__(self, address: Address, *, writable: bool) -> None:
        """Unless `writable`, nothing at the address may be created or changed, ever."""
        self.address = address
        self.writable = writable

    @abstractmethod
    def find(self, layouts: Sequence[LayoutType], name: str | None) -> list[Store]:
        """A store for each existing place and each of these layouts that its structure fits.

        `name` is the table, key prefix or collection, if the user gave one.
        """

    @abstractmethod
    def new(self, layout: LayoutType, name: str | None) -> Store:
        """The store that the first write will create. A StoreError if something else is in its place."""

    def offers(self, layout: LayoutType) -> bool:
        """Whether a new target at this address may get this layout without being asked to."""
        return True

    @abstractmethod
    def contents(self) -> list[str]:
        """What is at the address, such as "table users (id, name)", for when no layout fits."""

    def close(self) -> None:
        """Release connections and temporary files, also after a failure."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
