"""Files that are written whole or not at all, and never over an input."""

import errno
import os
import stat
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, Self

from chatcodec.model.errors import UsageError

# These lead to whatever the shell has opened, which must be written to and not replaced.
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


class AtomicFile:
    """A binary file that takes its name on `commit`. Leaving the `with` block before that changes nothing.

    A name that ends in .gz, .bz2, .xz or .zst is compressed. A device or a pipe is written to directly.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)
        self._target = Path(os.path.realpath(path))
        self._draft: Path | None = None
        self._open_files = ExitStack()

    def __enter__(self) -> Self:
        from xopen import xopen

        try:
            file = self._open_files.enter_context(self._create())
            self._stream = self._open_files.enter_context(xopen(file, "wb", threads=0))
        except OSError as error:
            self.__exit__()
            raise OSError(error.errno, error.strerror, str(self._path)) from None
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._open_files.close()
        if self._draft:
            self._draft.unlink(missing_ok=True)

    def write(self, data: bytes | bytearray) -> None:
        self._stream.write(data)

    def commit(self) -> None:
        self._open_files.close()
        if self._draft:
            with self._draft.open("ab") as written:
                os.fsync(written.fileno())
            self._draft.replace(self._target)

    def _create(self) -> IO[bytes]:
        exists = self._path.exists()
        if str(self._path).startswith(_DESCRIPTORS) or (exists and not self._path.is_file()):
            return self._path.open("ab")
        if exists and not os.access(self._path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        mode = stat.S_IMODE(self._path.stat().st_mode) if exists else 0o666
        draft = self._target.with_name(f".chatcodec-{os.urandom(6).hex()}{self._path.suffix}")
        file = open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
        self._draft = draft
        if exists:
            draft.chmod(mode)
        return file


def refuse_overwrite(files: Mapping[str, str | os.PathLike[str] | IO[Any] | None]) -> None:
    """Raise UsageError if two of a run's files, given as {label: path or stream}, are one file on disk."""
    labels: dict[object, str] = {}
    for label, file in files.items():
        identity = None if file is None else _identity(file)
        if identity is not None and labels.setdefault(identity, label) != label:
            raise UsageError(f"{label} is the same file as {labels[identity]}; write to another file")


def _identity(file: str | os.PathLike[str] | IO[Any]) -> object:
    """What all the names of one regular file share, links included; None for a device or a pipe."""
    try:
        found = os.stat(file if isinstance(file, (str, os.PathLike)) else file.fileno())
    except OSError:
        return os.path.realpath(file) if isinstance(file, (str, os.PathLike)) else None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
