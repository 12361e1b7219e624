"""The values in a checkpoint. Objects stay packed until they are needed, and none is ever built."""

from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
from msgspec import msgpack
from msgspec.msgpack import Ext

from chatcodec.model import jsontext
from chatcodec.model.errors import DecodeError

# LangGraph's msgpack extension codes. Up to 5 they hold [module, class, argument or fields].
_OBJECTS = range(6)
_WITH_FIELDS = (2, 4, 5)
_DELTA_SNAPSHOT = 7
_TRANSCRIPT = 8

_UNDEFINED = {"lc": 2, "type": "undefined"}
_TEXT = {str}
_SCALARS = {str, int, float, bool, Decimal, type(None)}
_OVERWRITE = "__overwrite__"


class UnreadableError(Exception):
    """Why one thread cannot be read. The text holds no message text."""


class Stored(NamedTuple):
    """A value as a table holds it."""

    encoding: str
    data: bytes

    def load(self) -> Any:
        """Lists, dicts and scalars, with each Python object left as an Ext."""
        if self.encoding == "msgpack":
            return msgpack.decode(self.data)
        if self.encoding == "json":
            try:
                return jsontext.loads(self.data)
            except DecodeError as error:
                raise UnreadableError(f"a checkpoint is damaged: {error.reason}") from None
        if self.encoding == "null":
            return None
        if self.encoding == "pickle":
            raise UnreadableError(
                "it is pickled, and loading a pickle can run any code; export it with LangGraph"
            )
        if "+" in self.encoding:
            raise UnreadableError(f"it is encrypted ({self.encoding}); export it with LangGraph and the key")
        raise UnreadableError(f"its encoding {self.encoding!r} is not supported")


def class_and_fields(value: Any) -> tuple[str | None, dict[str, Any]]:
    """Of a packed object or a constructor dict; any other dict has no class, and a scalar no fields."""
    if isinstance(value, Ext) and value.code in _WITH_FIELDS:
        _, name, fields, *_ = msgpack.decode(value.data)
        return name, fields
    if not isinstance(value, dict):
        return None, {}
    if value.get("lc") in (1, 2) and value.get("type") == "constructor":
        return value["id"][-1], value.get("kwargs", {})
    return None, value


def as_list(value: Any) -> list[Any]:
    """The messages of a channel's value or of a write."""
    if isinstance(value, Ext) and value.code == _TRANSCRIPT:
        raise UnreadableError(
            "its messages are in a TranscriptChannel, of which checkpoints hold only a pointer"
        )
    if isinstance(value, Ext) and value.code == _DELTA_SNAPSHOT:
        value = msgpack.decode(value.data)
    elif isinstance(value, dict) and value.get("lc") == 2 and value.get("type") == "delta_snapshot":
        value = value["value"]
    if value is None or value == _UNDEFINED:
        return []
    return value if isinstance(value, list) else [value]


def overwritten_with(write: Any) -> list[Any] | None:
    """The new messages, if this write replaces the channel's value instead of adding to it."""
    name, fields = class_and_fields(write)
    if name == "Overwrite" or fields.get("type") == _OVERWRITE:
        return as_list(fields["value"])
    return as_list(fields[_OVERWRITE]) if _OVERWRITE in fields else None


def to_json(messages: list[Any]) -> tuple[bytes, set[str]]:
    """The messages as JSON text, and the names of the types in them that JSON has no form for."""
    foreign: set[str] = set()

    def plain(value: Any) -> Any:
        kind = type(value)
        if kind is dict:
            if not value:
                return value
            if not _TEXT.issuperset(map(type, value)):
                foreign.add("key")
                value = {str(key): item for key, item in value.items()}
            return {
                key: item if type(item) in _SCALARS else plain(item)
                for key, item in value.items()
                if item != _UNDEFINED
            }
        if kind is list:
            return [None if item == _UNDEFINED else plain(item) for item in value]
        if kind is Ext:
            return plain(unpack(value))
        if kind in _SCALARS:
            return value
        foreign.add(kind.__name__)
        return msgspec.to_builtins(value)

    def unpack(packed: Ext) -> Any:
        payload = msgpack.decode(packed.data)
        if packed.code not in _OBJECTS:
            foreign.add(f"extension {packed.code}")
            return payload
        _, name, argument, *_ = payload
        if name == "Decimal":
            return Decimal(argument)
        if packed.code not in _WITH_FIELDS:
            foreign.add(name)
        return str(UUID(argument)) if name == "UUID" else argument

    return jsontext.dumps(plain(messages)), foreign
