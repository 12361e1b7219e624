"""Stores that are one file of many conversations, which is replaced whole or not at all."""

import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from chatcodec.files import AtomicFile
from chatcodec.model.errors import DecodeError
from chatcodec.stores.base import CHANGED, Record, StoreError, Write
from chatcodec.stores.files.disk import FileChangedError, FileLayout, FileStore, locked


class WholeFile(FileStore):
    """Writes go to a working copy, which `finish` puts in the file's place."""

    def __init__(self, layout: FileLayout, path: Path) -> None:
        super().__init__(layout, path)
        self.open_files = ExitStack()
        self._loaded = False
        self._edited = False
        self._state: tuple[int, ...] | None = None

    @abstractmethod
    def load(self, *, exists: bool) -> None:
        """Make the working copy."""

    @abstractmethod
    def get(self, conversation_id: str) -> Record | None: ...

    @abstractmethod
    def put(self, write: Write) -> None: ...

    @abstractmethod
    def dump(self) -> Iterator[bytes]:
        """The working copy's bytes."""

    def _current_state(self) -> tuple[int, ...] | None:
        with suppress(FileNotFoundError):
            found = self.path.stat()
            return found.st_ino, found.st_size, found.st_mtime_ns
        return None

    def refresh(self) -> None:
        with self.on_disk():
            if self._edited or (self._loaded and self._state == self._current_state()):
                return
            self.close()
            self._state = None
            with suppress(FileNotFoundError):
                # While it is open, no later version of the file can get its inode and pass for it.
                found = os.fstat(self.open_files.enter_context(self.path.open("rb")).fileno())
                self._state = found.st_ino, found.st_size, found.st_mtime_ns
            try:
                self.load(exists=self._state is not None)
            except DecodeError as error:
                raise StoreError(f"{self.path}: {error.reason}") from None
            self._loaded = True

    def fetch(self, ids: Sequence[str]) -> list[Record]:
        self.refresh()
        with self.on_disk():
            return [record for conversation_id in ids if (record := self.get(conversation_id))]

    def write(self, writes: Sequence[Write]) -> dict[str, str]:
        self.refresh()
        refused = {}
        with self.on_disk(), ExitStack() as on_failure:
            on_failure.callback(self.close)
            for write in writes:
                current = self.get(write.id)
                if (current and current.data) == (write.base and write.base.data):
                    self._edited = True
                    self.put(write)
                else:
                    refused[write.id] = CHANGED
            on_failure.pop_all()
        return refused

    def finish(self) -> None:
        if not self._edited:
            return
        try:
            with self.on_disk(), locked(self.real_path.parent), AtomicFile(self.path) as file:
                for data in self.dump():
                    file.write(data)
                if self._current_state() != self._state:
                    raise FileChangedError(
                        f"{self.path} changed during the run, so nothing was written; run again"
                    )
                # Windows replaces no file that is open.
                self.close()
                file.commit()
        finally:
            self.close()

    def close(self) -> None:
        self._loaded = self._edited = False
        # On a full disk, closing the working copy fails again.
        with suppress(OSError):
            self.open_files.close()
