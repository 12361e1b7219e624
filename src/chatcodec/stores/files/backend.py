"""Which kind of file store a path is, or will be."""

import os
from collections.abc import Sequence
from pathlib import Path

from chatcodec.files.inputs import has_lines_suffix as has_lines_suffix
from chatcodec.model import jsontext
from chatcodec.stores.address import Address
from chatcodec.stores.base import Backend, Store, StoreError
from chatcodec.stores.files.disk import FileLayout, FileStore, Shape, read_document
from chatcodec.stores.files.documents import Folder, SingleFile
from chatcodec.stores.files.lines import Export, JsonLines, open_file
from chatcodec.stores.files.users import UsersFile, is_users_map

_STORES: dict[Shape, type[FileStore]] = {
    "folder": Folder,
    "single": SingleFile,
    "lines": JsonLines,
    "users": UsersFile,
    "export": Export,
}
_LISTED = 10


def shape_by_name(location: str) -> Shape | None:
    """What a path's name alone says."""
    path = Path(location)
    if path.is_dir() or location.endswith(("/", os.sep)) or not (path.suffix or path.exists()):
        return "folder"
    return "lines" if has_lines_suffix(location) else None


class FileBackend(Backend[FileLayout]):
    layout_type = FileLayout

    def __init__(self, address: Address, *, writable: bool) -> None:
        super().__init__(address, writable=writable)
        self.path = Path(address.location)
        self._stores: list[FileStore] = []

    def _store(self, layout: FileLayout, name: str | None) -> Store:
        if name is not None:
            raise StoreError(f"{self.path}: files have no table or key prefix; leave it out")
        self._stores.append(_STORES[layout.shape](layout, self.path))
        return self._stores[-1]

    def find(self, layouts: Sequence[FileLayout], name: str | None) -> list[Store]:
        shape = self._shape()
        return [self._store(layout, name) for layout in layouts if layout.shape == shape]

    def _shape(self) -> Shape | None:
        """What the path holds; None if nothing."""
        if self.path.is_dir():
            return "folder"
        if not self.path.exists():
            return None
        if not self.path.is_file():
            raise StoreError(
                f"{self.path} is no regular file, and a store is read more than once; save it first"
            )
        with open_file(self.path) as opened:
            first = next(opened.records(), None)
            many = opened.many
        if first is None:
            return None
        if first.line is not None or first.places:
            return "lines" if many and first.id is None and first.path == "$" else "export"
        if not first.raw.strip():
            return None
        if is_users_map(jsontext.parse_object(read_document(self.path).decode(errors="replace"))):
            return "users"
        return "export" if many else "single"

    def offers(self, layout: FileLayout) -> bool:
        shape = shape_by_name(self.address.location)
        return layout.shape == (shape or "users")

    def new(self, layout: FileLayout, name: str | None) -> Store:
        if self._shape() not in (None, layout.shape) or (layout.shape == "folder" and self.path.is_file()):
            raise StoreError(f"{self.path} holds something other than layout {layout.name}")
        return self._store(layout, name)

    def contents(self) -> list[str]:
        if self.path.is_dir():
            return sorted(entry.name + "/" * entry.is_dir() for entry in self.path.iterdir())[:_LISTED]
        return [f"a file of {self.path.stat().st_size:,} bytes"] if self.path.exists() else []

    def close(self) -> None:
        for store in self._stores:
            store.close()
