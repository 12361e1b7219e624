"""The backends, and the layouts that come with chatcodec or from a user's file."""

import os
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import yaml

from chatcodec.model.errors import UsageError
from chatcodec.stores.address import Address
from chatcodec.stores.base import Backend, StoreError
from chatcodec.stores.layout import Layout

LAYOUT_FORMAT = 1


class Entry(NamedTuple):
    # "module:class", imported only when an address has one of these schemes.
    where: str
    schemes: tuple[str, ...]
    # The extra that installs what the module imports.
    extra: str | None = None


BACKENDS = {
    "sql": Entry("chatcodec.stores.sql.backend:SqlBackend", ("sqlite", "postgresql", "mysql")),
    "langgraph": Entry("chatcodec.stores.langgraph.backend:LangGraphBackend", ("sqlite", "postgresql")),
    "files": Entry("chatcodec.stores.files.backend:FileBackend", ("file",)),
    "redis": Entry("chatcodec.stores.redis:RedisBackend", ("redis",), "redis"),
    "mongodb": Entry("chatcodec.stores.mongodb:MongoBackend", ("mongodb",), "mongodb"),
}


def backend_type(name: str) -> type[Backend[Any]]:
    entry = BACKENDS[name]
    module, _, attribute = entry.where.partition(":")
    try:
        found: type[Backend[Any]] = getattr(import_module(module), attribute)
    except ModuleNotFoundError:
        if entry.extra is None:
            raise
        raise missing_extra(entry.extra) from None
    return found


def missing_extra(extra: str) -> StoreError:
    return StoreError(f"this needs the extra {extra}; run: pip install 'chatcodec[{extra}]'")


@cache
def _built_in() -> dict[str, dict[str, Any]]:
    return {path.stem: _read(path) for path in sorted(Path(__file__).with_name("layouts").glob("*.yaml"))}


def layout_names() -> list[str]:
    return list(_built_in())


def layouts_of(backend: str) -> list[Layout]:
    return [_build(fields, name) for name, fields in _built_in().items() if fields["backend"] == backend]


def load_layout(given: str | os.PathLike[str], address: Address) -> Layout:
    """A built-in layout by name, or a user's from a YAML file, for the store at `address`."""
    name = os.fspath(given)
    if name not in _built_in() and not Path(name).is_file():
        raise UsageError(f"no layout or file is named {name!r}; the layouts are {', '.join(_built_in())}")
    fields = _built_in().get(name) or _read(Path(name))
    backend = fields["backend"]
    if address.scheme not in BACKENDS[backend].schemes:
        raise UsageError(f"layout {fields['name']} is for the {backend} backend, which {address} is not")
    return _build(fields, name)


def _read(path: Path) -> dict[str, Any]:
    try:
        fields = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise UsageError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(fields, dict) or "format" not in fields:
        raise UsageError(f"{path}: a layout starts with the line 'format: {LAYOUT_FORMAT}'")
    if fields["format"] != LAYOUT_FORMAT:
        raise UsageError(
            f"{path}: the layout has format {fields['format']!r}; this chatcodec reads format {LAYOUT_FORMAT}"
        )
    if fields.get("backend") not in list(BACKENDS):
        raise UsageError(f"{path}: 'backend' must be one of {', '.join(BACKENDS)}")
    return {"name": path.stem, **fields}


def _build(fields: dict[str, Any], origin: str) -> Layout:
    try:
        return msgspec.convert(fields, backend_type(fields["backend"]).layout_type)
    except msgspec.ValidationError as error:
        raise UsageError(f"{origin}: {error}") from None
