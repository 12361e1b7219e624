"""One conversation of a file, still as JSON, and where it came from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from chatcodec import codec
from chatcodec.files import mongodb
from chatcodec.files.text import BLOCK_BYTES, Block, at_line
from chatcodec.model import jsontext
from chatcodec.model.conversation import Conversation
from chatcodec.model.errors import DecodeError, ManyConversationsError

Order = Literal["oldest-first", "newest-first"]
# A line and a JSON path in the file.
Place = tuple[int | None, str]

_MESSAGE_PATH = re.compile(r"\$\[(\d+)\]")
_ONE_A_LINE = "if another document starts there, put each on a line that ends in LF, as jq -c . does"
_NESTED = "make it the whole of a file, as jq .KEY does"


class Record(Struct, frozen=True):
    """A conversation before it is decoded. A record that cannot be read raises only when it is used."""

    content: bytes | DecodeError
    # As it stands in the file. An entry of a map or an array is written as a document of its own.
    raw: bytes
    file: str
    line: int | None = None
    path: str = "$"
    # The id that the container gives it, such as a map's key. Its own id, if any, is in `data`.
    id: str | None = None
    # Where each message stands, if the messages were gathered or reordered.
    places: Sequence[Place] = ()
    # Keys of a store's rows that hold neither the message nor its conversation's id.
    dropped_keys: Sequence[str] = ()

    @property
    def data(self) -> bytes:
        """The JSON of one conversation, as `decode` and `convert` take it."""
        if isinstance(self.content, DecodeError):
            raise self.content
        return self.content

    @property
    def place(self) -> str:
        """Such as `chats.jsonl:41`, or `history.json (ida/trip-1)`, to begin a line about this record."""
        place = f"{self.file}:{self.line}" if self.line else self.file
        within = self.path if self.id is None else self.id
        return place if within == "$" else f"{place} ({within})"

    def read(self, dialect: str | None = None) -> tuple[str, Conversation]:
        """The dialect's name and the conversation. An error names the place in the file."""
        try:
            name, conversation = codec.read(self.data, dialect)
        except DecodeError as error:
            raise self.locate(error) from None
        return name, self.name(conversation)

    def name(self, conversation: Conversation) -> Conversation:
        """Give a conversation its container's id, followed by its own where that says something else."""
        if self.id is None:
            return conversation
        own = conversation.id
        known = own is None or own == self.id or self.id.endswith(f"/{own}")
        return replace(conversation, id=self.id if known else f"{self.id}/{own}")

    def locate(self, error: DecodeError) -> DecodeError:
        """An error about `data`, restated for the file."""
        line, path, inside = self.line or error.line, self.path, error.path[1:]
        if (message := _MESSAGE_PATH.match(error.path)) and int(message[1]) < len(self.places):
            line, path = self.places[int(message[1])]
            inside = error.path[message.end() :]
        remedy = _ONE_A_LINE if "(extra data)" in error.reason else error.remedy
        if isinstance(error, ManyConversationsError):
            remedy = _NESTED
        return type(error)(error.reason, path + inside, remedy, self.file, line)


class Lines(Struct, frozen=True):
    """A block of JSON Lines, one conversation each. Whoever iterates it does the work of splitting it."""

    block: Block
    file: str
    order: Order | None

    def __iter__(self) -> Iterator[Record]:
        for number, line in self.block.lines():
            yield restated(Record(line, line, self.file, number), self.order)


def restated(record: Record, order: Order | None) -> Record:
    """A record with MongoDB's numbers as plain ones, and its messages oldest first."""
    if order != "newest-first" and not mongodb.may_have_numbers(record.raw):
        return record
    try:
        return holding(record, parse(record.raw), order)
    except DecodeError as error:
        return replace(record, content=error)


def holding(record: Record, value: Any, order: Order | None) -> Record:
    """A record whose data is the conversation `value`, turned round if it is listed newest first."""
    if order != "newest-first":
        return replace(record, content=jsontext.dumps(value))
    if isinstance(value, list):
        places = [(record.line, f"{record.path}[{index}]") for index in reversed(range(len(value)))]
        return replace(record, content=jsontext.dumps(value[::-1]), places=places)
    if isinstance(value, dict) and isinstance(value.get("messages"), list):
        return replace(record, content=jsontext.dumps({**value, "messages": value["messages"][::-1]}))
    raise DecodeError("there is no list of messages to turn round", remedy="leave out --order")


def parse(data: bytes, line: int | None = None) -> Any:
    """Parse a document or a line of a file."""
    try:
        value = jsontext.loads(data)
        return mongodb.with_plain_numbers(value) if mongodb.may_have_numbers(data) else value
    except DecodeError as error:
        raise at_line(error, line or error.line) from None


def parse_message(stored: Any, path: str = "$") -> Any:
    """A message that a store keeps as JSON text. Damaged text must not pass for what a user said."""
    message = jsontext.parse_object(stored) if isinstance(stored, str) else stored
    if not isinstance(message, dict):
        raise DecodeError("a stored message is no JSON object", path, "mend it or export it again")
    return message


def in_batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += len(record.raw)
        if size >= BLOCK_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
