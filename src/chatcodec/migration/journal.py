"""The journal: JSON Lines that each run appends to. A rerun does not need it; it is for people."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO, Self

from chatcodec.model import jsontext
from chatcodec.model.errors import UsageError

JOURNAL_FORMAT = 1


class Journal:
    """Without a path it records nothing."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self._path = None if path is None else Path(path)
        self._file: BinaryIO | None = None

    def __enter__(self) -> Self:
        if self._path is not None:
            is_torn = self._path.is_file() and self._path.stat().st_size > 0 and _ends_torn(self._path)
            self._file = self._path.open("ab")
            if is_torn:
                self._file.write(b"\n")
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()

    def start(self, **facts: Any) -> None:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        self._write({"chatcodec_journal": JOURNAL_FORMAT, "event": "started", "time": time, **facts})

    def note(self, event: str, **facts: Any) -> None:
        self._write({"event": event, **facts})

    def _write(self, entry: dict[str, Any]) -> None:
        if self._file:
            self._file.write(jsontext.dumps(entry) + b"\n")
            self._file.flush()


def _ends_torn(path: Path) -> bool:
    """Whether a killed run left half a line. Any file but a journal of this format is refused."""
    with path.open("rb") as file:
        first = jsontext.parse_object(file.readline(2**16).decode(errors="replace")) or {}
        version = first.get("chatcodec_journal")
        if version is None:
            raise UsageError(f"{path} exists and is no journal; name another file")
        if version != JOURNAL_FORMAT:
            raise UsageError(
                f"{path} has journal format {version!r}, not {JOURNAL_FORMAT}; name another file"
            )
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"
