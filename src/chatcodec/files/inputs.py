"""Open a file of conversations and tell what kind of container it is."""

import os
import stat
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice, pairwise
from pathlib import PurePath
from typing import IO, Any, get_args

from chatcodec.dialects.detection import is_message
from chatcodec.dialects.openai_stream import responses, starts_stream
from chatcodec.files import documents, rows
from chatcodec.files.records import Lines, Order, Record, in_batches, parse, restated
from chatcodec.files.text import BLOCK_BYTES, Block, read_blocks
from chatcodec.model import jsontext
from chatcodec.model.conversation import Conversation
from chatcodec.model.errors import DecodeError, UsageError

Source = str | os.PathLike[str] | IO[bytes] | IO[str]

_LINES_SUFFIXES = {".jsonl", ".ndjson", ".jsonlines"}
_COMPRESSION_SUFFIXES = {".gz", ".bz2", ".xz", ".zst"}
# Enough to see two good lines after a damaged first one.
_LINES_TO_TELL = 3


class Input:
    """The conversations of one file, to be read once."""

    def __init__(self, stream: IO[Any], name: str, order: Order | None, lines: bool) -> None:
        if order not in (None, *get_args(Order)):
            raise UsageError(f"unknown order {order!r}; use oldest-first or newest-first")
        self.name = name
        # Whether the container is one for many conversations, however many it holds.
        self.many = True
        # The file's size, where the bytes read so far tell how far the work has come.
        self.size: int | None = None
        self._stream = stream
        self._order = order
        with self._naming_the_file():
            self._batches = self._open(lines or has_lines_suffix(self.name))

    @property
    def position(self) -> int:
        """How much of `size` has been read."""
        return self._stream.tell() if self.size else 0

    def batches(self) -> Iterator[Iterable[Record]]:
        """The records, about a megabyte at a time. A batch is cheap to send to another process."""
        with self._naming_the_file():
            yield from self._batches

    def records(self) -> Iterator[Record]:
        return chain.from_iterable(self.batches())

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except DecodeError as error:
            error.file = self.name
            raise

    def _open(self, named_lines: bool) -> Iterable[Iterable[Record]]:
        rest = (block for block in read_blocks(self._stream) if not block.data.isspace())
        head, first_lines = _look_ahead(rest)
        blocks = chain(iter(head), rest)
        if (
            first_lines
            and len(first_lines[0]) < BLOCK_BYTES
            and starts_stream(first_lines[0].decode(errors="replace"))
        ):
            return self._open_recording(blocks)
        values = [_parsed_or_not(line) for line in first_lines]
        if _is_json_lines(first_lines, values, named_lines):
            return self._open_lines(blocks, values)
        data = b"".join(block.data for block in _within_limit(blocks))
        # A document on one line has been parsed already.
        value = values[0] if len(values) == 1 and not isinstance(values[0], DecodeError) else None
        value = value or _parsed_or_not(data or b"[]")
        if isinstance(value, DecodeError):
            self.many = False
            return [[Record(value, data, self.name)]]
        if rows.is_store_row(value):
            value = [value]
        if documents.is_collection(value):
            return in_batches(documents.records_of(value, data, self.name, None, self._order))
        self.many = False
        return [[restated(Record(data, data, self.name), self._order)]]

    def _open_lines(self, blocks: Iterator[Block], first_values: list[Any]) -> Iterable[Iterable[Record]]:
        # One stray message among whole conversations does not make the file one conversation.
        has_conversation = any(map(documents.is_whole_conversation, first_values))
        for value in first_values:
            if rows.is_row(value):
                found = (rows.Row(number, "$", line) for number, line in _lines_of(blocks))
                return in_batches(rows.gather(found, self.name, self._order))
            if value and documents.is_collection(value):
                return in_batches(self._collections(blocks))
            if documents.is_whole_conversation(value):
                break
            if not has_conversation and (is_message(value) or documents.is_shorthand(value)):
                self.many = False
                return [[self._messages(blocks)]]
        self.size = _size_of(self._stream)
        return (Lines(block, self.name, self._order) for block in blocks)

    def _open_recording(self, blocks: Iterator[Block]) -> Iterable[Iterable[Record]]:
        """Recorded OpenAI streams, each read as the response that it adds up to."""
        raw = b"".join(block.data for block in _within_limit(blocks))
        try:
            found = [
                (line, jsontext.dumps(whole))
                for line, whole in responses(map(bytes.decode, raw.splitlines()))
            ]
        except UnicodeError:
            raise DecodeError("the text is not UTF-8 or UTF-16", remedy="save it as UTF-8") from None
        self.many = len(found) != 1
        return in_batches(Record(data, data if self.many else raw, self.name, line) for line, data in found)

    def _collections(self, blocks: Iterator[Block]) -> Iterator[Record]:
        for number, line in _lines_of(blocks):
            value = _parsed_or_not(line)
            if documents.is_collection(value):
                yield from documents.records_of(value, line, self.name, number, self._order)
            else:
                yield restated(Record(line, line, self.name, number), self._order)

    def _messages(self, blocks: Iterator[Block]) -> Record:
        """JSON Lines of the messages of one conversation."""
        whole = list(_within_limit(blocks))
        lines = list(_lines_of(whole))
        if self._order == "newest-first":
            lines.reverse()
        content: bytes | DecodeError
        try:
            for number, line in lines:
                # Each must be JSON by itself, or two broken lines could pass for one message.
                parse(line, number)
            content = b"[%b]" % b",".join(line.removeprefix(BOM_UTF8) for _, line in lines)
        except DecodeError as error:
            content = error
        raw = b"".join(block.data for block in whole)
        return Record(content, raw, self.name, places=[(number, "$") for number, _ in lines])


@contextmanager
def open_input(source: Source, order: Order | None = None, *, lines: bool = False) -> Iterator[Input]:
    """Open a path, "-" for standard input, or a stream, which stays open. `lines` says it is JSON Lines."""
    if source == "-":
        yield Input(sys.stdin.buffer, "<stdin>", order, lines)
    elif isinstance(source, (str, os.PathLike)):
        with open(source, "rb") as file:
            yield Input(file, os.fspath(source), order, lines)
    else:
        name = getattr(source, "name", None)
        yield Input(source, name if isinstance(name, str) else "<stream>", order, lines)


def iter_decode(
    path_or_stream: Source, dialect: str | None = None, *, order: Order | None = None
) -> Iterator[Conversation]:
    """Each conversation of a file: one document, JSON Lines, a map or a store's export, compressed or not.

    `order` says how the file lists messages, for a Redis export whose keys do not.
    """
    with open_input(path_or_stream, order) as opened:
        for record in opened.records():
            yield record.read(dialect)[1]


def has_lines_suffix(name: str) -> bool:
    path = PurePath(name.lower())
    return (PurePath(path.stem) if path.suffix in _COMPRESSION_SUFFIXES else path).suffix in _LINES_SUFFIXES


def _look_ahead(blocks: Iterator[Block]) -> tuple[list[Block], list[bytes]]:
    head: list[Block] = []
    lines: list[bytes] = []
    while len(lines) < _LINES_TO_TELL and (block := next(blocks, None)):
        head.append(block)
        lines += [line for _, line in islice(block.lines(), _LINES_TO_TELL - len(lines))]
    return head, lines


def _parsed_or_not(data: bytes) -> Any:
    """The value or else the error, which is for the record that holds the data to raise."""
    try:
        return parse(data)
    except DecodeError as error:
        return error


def _is_json_lines(lines: list[bytes], values: list[Any], named_lines: bool) -> bool:
    whole = [not isinstance(value, DecodeError) for value in values]
    # In one document, no whole value follows another without a comma, and nothing follows the first.
    if any(this and following for this, following in pairwise(whole)) or (len(lines) > 1 and whole[0]):
        return True
    carries_on = len(lines) > 1 and lines[0].rstrip().endswith((b"[", b"{", b",", b":"))
    return not carries_on and (named_lines or whole[1:2] == [True])


def _lines_of(blocks: Iterable[Block]) -> Iterator[tuple[int, bytes]]:
    return chain.from_iterable(block.lines() for block in blocks)


def _within_limit(blocks: Iterable[Block]) -> Iterator[Block]:
    size = 0
    for block in blocks:
        size += len(block.data)
        if size > jsontext.MAX_DOCUMENT_BYTES:
            raise jsontext.too_large()
        yield block


def _size_of(stream: IO[Any]) -> int | None:
    with suppress(OSError, AttributeError):
        found = os.fstat(stream.fileno())
        if stat.S_ISREG(found.st_mode):
            return found.st_size
    return None
