"""A file's bytes as blocks of whole UTF-8 lines, whatever its compression and encoding."""

import codecs
import io
import json
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from msgspec import Struct

from chatcodec.model import jsontext
from chatcodec.model.errors import DecodeError

BLOCK_BYTES = 2**20

# What people take for an export of their chats, by its first bytes.
_NOT_JSON = {
    b"SQLite format 3\0": ("a SQLite database", "read it with chatcodec migrate"),
    b"PK\3\4": ("a zip archive", "unpack it first"),
    b"PAR1": ("a Parquet file", "export it as JSON Lines"),
}


class Block(Struct, frozen=True, gc=False):
    """Whole lines, and the number of the first."""

    data: bytes
    line: int

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Each line that is not blank, after its number."""
        for number, line in enumerate(io.BytesIO(self.data), self.line):
            if not line.isspace():
                yield number, line.removesuffix(b"\n")


def read_blocks(stream: IO[Any]) -> Iterator[Block]:
    """Cut a stream after line ends, about every `BLOCK_BYTES`. A line past the size limit is refused."""
    line = 1
    unfinished: list[bytes] = []
    size = 0
    for chunk in _utf8_chunks(stream):
        end = chunk.rfind(b"\n") + 1
        if size + (chunk.find(b"\n") if end else len(chunk)) > jsontext.MAX_DOCUMENT_BYTES:
            raise at_line(jsontext.too_large(), line)
        if end:
            block = Block(b"".join([*unfinished, memoryview(chunk)[:end]]), line)
            unfinished, size = [], 0
            # On long lines this is seven times as quick as `count`, and the reader feeds every worker.
            line += len(chunk) - len(chunk.replace(b"\n", b""))
            yield block
        unfinished.append(chunk[end:])
        size += len(chunk) - end
    if size:
        block = Block(b"".join(unfinished), line)
        unfinished.clear()
        yield block


def at_line(error: DecodeError, line: int | None) -> DecodeError:
    error.line = line
    return error


def _utf8_chunks(stream: IO[Any]) -> Iterator[bytes]:
    try:
        if isinstance(stream, io.TextIOBase):
            texts = iter(lambda: stream.read(BLOCK_BYTES), "")
        else:
            chunks = _decompressed(stream)
            head = next(chunks, b"")
            _refuse_other_formats(head)
            encoding = json.detect_encoding(head)
            if encoding.startswith("utf-8"):
                yield from chain([head.removeprefix(codecs.BOM_UTF8)], chunks)
                return
            texts = codecs.iterdecode(chain([head], chunks), encoding, "surrogatepass")
        yield from (text.encode(errors="surrogatepass") for text in texts)
    except UnicodeError as error:
        raise DecodeError(
            f"not valid {getattr(error, 'encoding', 'text')}", remedy="save it as UTF-8"
        ) from None


def _decompressed(stream: IO[bytes]) -> Iterator[bytes]:
    from xopen import xopen

    try:
        plain = xopen(stream, "rb", threads=0)
        yield from iter(lambda: plain.read(BLOCK_BYTES), b"")
    except Exception as error:
        # Each decompressor has exception classes of its own; the system's errors carry a number.
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        reason = "the compressed data is damaged or cut short"
        raise DecodeError(reason, remedy="copy or export it again") from error


def _refuse_other_formats(head: bytes) -> None:
    for magic, (kind, remedy) in _NOT_JSON.items():
        if head.startswith(magic):
            raise DecodeError(f"this is {kind}, not JSON", remedy=remedy)
