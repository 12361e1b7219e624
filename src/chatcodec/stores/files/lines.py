"""JSON Lines with a conversation a line, and the exports that can only be read."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgspec

from chatcodec import files
from chatcodec.dialects.envelope import ID_KEYS, unwrap
from chatcodec.files.text import BLOCK_BYTES, read_blocks
from chatcodec.model import jsontext
from chatcodec.model.errors import DecodeError
from chatcodec.stores.base import Record, StoreError, Write
from chatcodec.stores.files.disk import FileStore
from chatcodec.stores.files.whole import WholeFile

# The last suffix, and the one before it in a compressed file.
_ENDING = re.compile(r"(?i)(\.(nd)?jsonl?)?\.[^.]*$")
_read_ids = msgspec.json.Decoder(msgspec.defstruct("Ids", [(key, Any, None) for key in ID_KEYS])).decode


def own_id(document: bytes) -> str | None:
    """The id that a conversation's document gives itself, found without building its messages."""
    try:
        value = msgspec.structs.asdict(_read_ids(document))
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        value = jsontext.parse_object(document.decode(errors="replace")) or {}
    return unwrap(value).id


@contextmanager
def open_file(path: Path, *, lines: bool = False) -> Iterator[files.Input]:
    try:
        with files.open_input(path, lines=lines) as opened:
            yield opened
    except DecodeError as error:
        # A migration has no such option.
        if "--order" in error.remedy:
            error.remedy = f"first make JSON Lines of it with chatcodec convert, and there {error.remedy}"
        raise


class Export(FileStore):
    """Any file of many conversations that `convert` reads."""

    def scan(self) -> Iterator[Record]:
        with self.on_disk(), open_file(self.path, lines=self.holds_lines) as opened:
            for number, found in enumerate(opened.records(), 1):
                yield self._record(found, number)

    def _record(self, found: files.Record, number: int) -> Record:
        if isinstance(found.content, DecodeError):
            error = found.locate(found.content)
            conversation_id = self.name_of(found.raw, found.line or number) if found.id is None else found.id
            return Record(conversation_id, fault=error.reason, fault_row=error.line or error.path)
        place = found.line if self.holds_lines and found.line else number
        return Record(
            self.name_of(found.content, place) if found.id is None else found.id,
            found.content,
            [line or path for line, path in found.places],
            losses=tuple(("store-field", key) for key in found.dropped_keys),
        )

    def name_of(self, document: bytes, place: int) -> str:
        """A conversation without an id is named after its place, which appending does not change."""
        found = own_id(document)
        return f"{_ENDING.sub('', self.path.name)}-{place}" if found is None else found

    def select(self, ids: Sequence[str]) -> Iterator[Record]:
        wanted = set(ids)
        return (record for record in self.scan() if record.id in wanted)

    def ids(self) -> Sequence[str]:
        return [record.id for record in self.scan()]

    def fetch(self, ids: Sequence[str]) -> list[Record]:
        return list(self.select(ids))

    def check_target(self) -> None:
        raise StoreError(f"{self.path} is an export, which can only be read; write to a new .jsonl file")

    def write(self, writes: Sequence[Write]) -> dict[str, str]:
        self.check_target()
        return {}


class JsonLines(WholeFile, Export):
    """The working copy is a temporary file, so memory holds only where each line is."""

    holds_lines = True
    _copy: IO[bytes]
    # Start and length of each line, in the file's order. A repeated id is keyed with its line's number.
    _spans: dict[Any, tuple[int, int]]
    _repeated: dict[str, int]
    _size: int

    def check_target(self) -> None:
        pass

    def ids(self) -> Sequence[str]:
        self.refresh()
        return [key for key in self._spans if isinstance(key, str)]

    def load(self, *, exists: bool) -> None:
        self._copy = self.open_files.enter_context(tempfile.TemporaryFile(buffering=BLOCK_BYTES))  # noqa: SIM115
        self._spans, self._repeated, self._size = {}, {}, 0
        if not exists:
            return
        with self.path.open("rb") as file:
            for block in read_blocks(file):
                for number, line in block.lines():
                    conversation_id = self.name_of(line, number)
                    if conversation_id in self._spans:
                        self._repeated[conversation_id] = number
                    key = number if conversation_id in self._repeated else conversation_id
                    self._append(key, line.rstrip(b"\r\n"))

    def _append(self, key: Any, line: bytes) -> None:
        if self._copy.tell() != self._size:
            self._copy.seek(self._size)
        self._spans[key] = (self._size, len(line))
        self._size += self._copy.write(line) + self._copy.write(b"\n")

    def _read(self, start: int, length: int) -> bytes:
        self._copy.seek(start)
        return self._copy.read(length)

    def get(self, conversation_id: str) -> Record | None:
        if conversation_id in self._repeated:
            return Record(
                conversation_id, fault="two lines have this id", fault_row=self._repeated[conversation_id]
            )
        span = self._spans.get(conversation_id)
        return Record(conversation_id, self._read(*span)) if span else None

    def put(self, write: Write) -> None:
        self._append(write.id, write.data)

    def dump(self) -> Iterator[bytes]:
        """Lines that lie one after another in the copy are read together."""
        start = end = 0
        for line_start, length in self._spans.values():
            if line_start != end or end - start > BLOCK_BYTES:
                yield self._read(start, end - start)
                start = line_start
            end = line_start + length + 1
        yield self._read(start, end - start)
