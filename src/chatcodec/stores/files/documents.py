"""A file per conversation: many in a folder, or just one."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import asdict, replace

from chatcodec.files import AtomicFile
from chatcodec.model.errors import DecodeError
from chatcodec.stores.base import CHANGED, Record, Store, Write
from chatcodec.stores.files import names
from chatcodec.stores.files.disk import FileLayout, FileStore, locked, read_document
from chatcodec.stores.files.lines import own_id
from chatcodec.stores.layout import Limits

# Linux takes paths of 4,096 bytes, the folder's own included.
_MAX_PATH_BYTES = 3000


class FolderLimits(Limits, frozen=True):
    def id_fault(self, conversation_id: str) -> str | None:
        if len(names.file_name(conversation_id, "", caseless=True)) > _MAX_PATH_BYTES:
            return f"its file's path would be over {_MAX_PATH_BYTES:,} bytes long"
        return super().id_fault(conversation_id)


class OneKey(Limits, frozen=True):
    """Every id means the same file, so a second conversation collides with the first."""

    def key(self, conversation_id: str) -> str:
        return ""


class Folder(FileStore):
    def __init__(self, layout: FileLayout, path: Path) -> None:
        super().__init__(layout, path)
        self.limits = FolderLimits(**asdict(layout.limits))
        self._names: dict[str, list[str]] = {}
        self._taken: set[str] = set()
        self._others: list[str] = []
        self._listed_at: int | None = None

    def overlaps(self, other: Store) -> bool:
        if not (isinstance(other, FileStore) and other.real_path.is_relative_to(self.real_path)):
            return False
        return isinstance(other, Folder) or other.path.name.endswith(self.layout.suffix)

    def _changed_at(self) -> int | None:
        return self.path.stat().st_mtime_ns if self.path.exists() else None

    def _list(self) -> None:
        if (changed_at := self._changed_at()) == self._listed_at:
            return
        self._names, self._taken, self._others, self._listed_at = {}, set(), [], changed_at
        for folder, folders, files in os.walk(self.path, onerror=_raise) if changed_at else ():
            folders[:] = [name for name in folders if not name.startswith(".")]
            within = "".join(f"{part}/" for part in Path(folder).relative_to(self.path).parts)
            for name in files:
                if name.startswith("."):
                    continue
                if name.endswith(self.layout.suffix):
                    self._remember(within + name)
                else:
                    self._others.append(within + name)

    def _look_for(self, ids: Sequence[str]) -> None:
        if not all(conversation_id in self._names for conversation_id in ids):
            self._list()

    def _remember(self, name: str) -> None:
        self._names.setdefault(names.id_of(name, self.layout.suffix), []).append(name)
        self._taken.add(names.folded(name))

    def _name(self, conversation_id: str) -> str:
        if known := self._names.get(conversation_id):
            return known[0]
        name = names.file_name(conversation_id, self.layout.suffix)
        if names.folded(name) in self._taken:
            return names.file_name(conversation_id, self.layout.suffix, caseless=True)
        return name

    def ids(self) -> Sequence[str]:
        with self.on_disk():
            self._list()
        return sorted(self._names)

    def count(self) -> int:
        return len(self.ids())

    def passed_over(self) -> Counter[str]:
        return Counter(sorted(self._others))

    def fetch(self, ids: Sequence[str]) -> list[Record]:
        with self.on_disk():
            self._look_for(ids)
        return [record for conversation_id in ids if (record := self._read(conversation_id))]

    def _read(self, conversation_id: str) -> Record | None:
        name = self._name(conversation_id)
        if len(self._names.get(conversation_id, ())) > 1:
            return Record(conversation_id, fault="two files have this id", fault_row=name)
        return _read(conversation_id, self.path / name)

    def write(self, writes: Sequence[Write]) -> dict[str, str]:
        refused = {}
        with self.on_disk(), locked(self.path):
            self._look_for([write.id for write in writes])
            listed = self._listed_at == self._changed_at()
            for write in writes:
                name = self._name(write.id)
                if write.id not in self._names and names.folded(name) in self._taken:
                    refused[write.id] = "its file's name differs from another's only in case"
                elif not _replace(write, self.path / name):
                    refused[write.id] = CHANGED
                elif write.id not in self._names:
                    self._remember(name)
            if listed:
                # Our own writes are no reason to list the folder again.
                self._listed_at = self._changed_at()
        return refused


class SingleFile(FileStore):
    """One conversation. As in the Java stores of this kind, every id leads to it."""

    def __init__(self, layout: FileLayout, path: Path) -> None:
        super().__init__(layout, path)
        self.limits = OneKey(**asdict(layout.limits))

    def ids(self) -> Sequence[str]:
        record = _read("", self.path)
        return [own_id(record.data) or self.path.stem] if record else []

    def fetch(self, ids: Sequence[str]) -> list[Record]:
        record = _read("", self.path)
        return [replace(record, id=conversation_id) for conversation_id in ids] if record else []

    def write(self, writes: Sequence[Write]) -> dict[str, str]:
        with self.on_disk(), locked(self.real_path.parent):
            return {write.id: CHANGED for write in writes if not _replace(write, self.path)}


def _read(conversation_id: str, path: Path) -> Record | None:
    try:
        return Record(conversation_id, read_document(path).strip() or b"[]")
    except FileNotFoundError:
        return None
    except OSError as error:
        return Record(conversation_id, fault=error.strerror, fault_row=path.name)
    except DecodeError as error:
        return Record(conversation_id, fault=error.reason, fault_row=path.name)


def _replace(write: Write, path: Path) -> bool:
    if _read(write.id, path) != write.base:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    with AtomicFile(path) as file:
        file.write(write.data)
        file.commit()
    return True


def _raise(error: OSError) -> None:
    raise error
