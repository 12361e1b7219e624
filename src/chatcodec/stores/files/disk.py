"""What all file stores share: their layout, locking, and errors."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from chatcodec.files.text import read_blocks
from chatcodec.model import jsontext
from chatcodec.stores.base import Store, StoreError
from chatcodec.stores.layout import Layout

Shape = Literal["folder", "single", "lines", "users", "export"]


class FileLayout(Layout, frozen=True, kw_only=True):
    shape: Shape
    # In a folder: how the names of conversations' files end.
    suffix: str = ".json"


class FileChangedError(StoreError):
    """Somebody else changed a file that can only be replaced whole. Nothing was written."""


class FileStore(Store):
    layout: FileLayout

    def __init__(self, layout: FileLayout, path: Path) -> None:
        self.path = path
        self.real_path = Path(os.path.realpath(path))
        place = (path.stat().st_dev, path.stat().st_ino) if path.exists() else self.real_path
        super().__init__(
            layout, f"{'folder' if layout.shape == 'folder' else 'file'} {path}", ("file", place)
        )

    @contextmanager
    def on_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"{error.filename or self.path}: {error.strerror}") from None

    def close(self) -> None:
        """Release open files."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder and keep other chatcodec writers out. Files get replaced, so none can be the lock."""
    folder.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
        # A new name lasts only once its folder is on the disk.
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def read_document(path: Path) -> bytes:
    """A whole file as UTF-8."""
    blocks = []
    size = 0
    with path.open("rb") as file:
        for block in read_blocks(file):
            blocks.append(block.data)
            size += len(block.data)
            if size > jsontext.MAX_DOCUMENT_BYTES:
                raise jsontext.too_large()
    return b"".join(blocks)
