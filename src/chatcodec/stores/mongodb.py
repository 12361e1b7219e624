"""MongoDB: a document per message or per conversation, holding JSON text or subdocuments."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal
from uuid import UUID

import bson
import msgspec
import pymongo
from bson.errors import BSONError
from pymongo import errors

from chatcodec.model import jsontext
from chatcodec.stores.address import Address
from chatcodec.stores.base import CHANGED, Backend, Record, Store, StoreError, Write, json_array
from chatcodec.stores.layout import Layout, Limits

Document = dict[str, Any]

_KEY_TYPES = (str, int, bson.Int64, bson.ObjectId, UUID)
_WITH_UUIDS: Any = bson.CodecOptions(uuid_representation=bson.UuidRepresentation.STANDARD)
_MAX_DEPTH = 98
_WAIT_MILLISECONDS = 10_000


class MongoLayout(Layout, frozen=True, kw_only=True):
    # For a URL that names no database.
    database: str | None = None
    collection: str
    # The fields with the conversation's id and with the messages.
    key: str
    payload: str
    # What one document holds.
    unit: Literal["message", "conversation"]
    # The payload is JSON in a string, not subdocuments.
    as_text: bool = True
    # The field that each write sets to the current time.
    updated: str | None = None


class BsonLimits(Limits, frozen=True):
    """The limits of a payload of subdocuments."""

    def value_fault(self, value: bytes) -> str | None:
        try:
            bson.encode({"": jsontext.copy(jsontext.loads(value), depth=_MAX_DEPTH)})
        except Exception:
            return "MongoDB cannot hold a number this long, half an emoji, NUL in a key, or such deep nesting"
        return super().value_fault(value)


class MongoBackend(Backend[MongoLayout]):
    layout_type = MongoLayout

    def __init__(self, address: Address, *, writable: bool) -> None:
        super().__init__(address, writable=writable)
        defaults = {"serverSelectionTimeoutMS": _WAIT_MILLISECONDS, "uuidRepresentation": "standard"}
        settings: Document = {
            key: value for key, value in defaults.items() if key.lower() not in address.location.lower()
        }
        try:
            self.client: pymongo.MongoClient[Document] = pymongo.MongoClient(
                address.location,
                tz_aware=True,
                datetime_conversion="DATETIME_AUTO",
                **settings,
            )
        except (errors.PyMongoError, ValueError):
            raise StoreError(f"{address}: not a MongoDB URL; percent-encode the password") from None

    @contextmanager
    def talking(self) -> Iterator[None]:
        # The server's own texts quote documents.
        try:
            yield
        except errors.ConnectionFailure:
            raise StoreError(
                f"{self.address}: the server cannot be reached, or closed the connection"
            ) from None
        except (errors.PyMongoError, BSONError) as error:
            details = getattr(error, "details", None) or {}
            codes = [f"code {failure['code']}" for failure in details.get("writeErrors", ())]
            why = details.get("codeName") or ", ".join(codes) or type(error).__name__
            raise StoreError(f"{self.address}: the server refused a command ({why})") from None

    @cached_property
    def identity(self) -> Any:
        with self.talking():
            hello = self.client.admin.command("hello")
        return tuple(sorted(hello.get("hosts", ()))) or hello.get("topologyVersion", {}).get("processId")

    def _database(self, layout: MongoLayout | None = None) -> Any:
        """The URL's database, else the layout's, else None."""
        # By default, one string that is no UTF-8 fails every query that meets it.
        options = self.client.codec_options.with_options(unicode_decode_error_handler="surrogateescape")
        with suppress(errors.ConfigurationError):
            return self.client.get_default_database(layout.database if layout else None, options)
        return None

    def find(self, layouts: Sequence[MongoLayout], name: str | None) -> list[Store]:
        stores: list[Store] = []
        with self.talking():
            for layout in layouts:
                if (database := self._database(layout)) is None:
                    continue
                for collection in [name] if name else _collections(database):
                    store = MongoStore(self, layout, database[collection])
                    if store.fits():
                        stores.append(store)
        return stores

    def new(self, layout: MongoLayout, name: str | None) -> Store:
        if (database := self._database(layout)) is None:
            raise StoreError(f"{self.address}: name the database in the URL, as in mongodb://host/database")
        with self.talking():
            store = MongoStore(self, layout, database[name or layout.collection])
            if store.collection.find_one() and not store.fits():
                raise StoreError(
                    f"{self.address}: {store.label} holds something other than layout {layout.name}"
                )
        return store

    def contents(self) -> list[str]:
        with self.talking():
            if (database := self._database()) is None:
                return [f"database {name}" for name in self.client.list_database_names()]
            return [
                f"collection {name} ({', '.join(database[name].find_one() or ())})"
                for name in _collections(database)
            ]

    def close(self) -> None:
        self.client.close()


class MongoStore(Store):
    layout: MongoLayout

    def __init__(self, backend: MongoBackend, layout: MongoLayout, collection: Any) -> None:
        identity = ("mongodb", backend.identity, collection.full_name)
        super().__init__(layout, f"collection {collection.name}", identity)
        self.backend = backend
        self.collection = collection
        self.per_message = layout.unit == "message"
        self.usual_place = collection.name == layout.collection
        limits = msgspec.structs.asdict(layout.limits) | {"plain_ids": True}
        self.limits = Limits(**limits) if layout.as_text else BsonLimits(**limits)

    def fits(self) -> bool:
        with self.collection.find(limit=20) as first:
            return any(self.layout.key in document and self._holds_payload(document) for document in first)

    def _holds_payload(self, document: Document) -> bool:
        kind = str if self.layout.as_text else dict if self.per_message else list
        return isinstance(document.get(self.layout.payload), kind)

    def _keys(self) -> list[Any]:
        # `distinct` fails once its answer passes 16 MB.
        steps = [{"$group": {"_id": f"${self.layout.key}"}}, {"$sort": {"_id": 1}}]
        with self.backend.talking():
            # A collection's own collation may ignore case, and so hide one id behind another.
            groups = self.collection.aggregate(steps, allowDiskUse=True, collation={"locale": "simple"})
            return [group["_id"] for group in groups]

    def ids(self) -> Sequence[str]:
        return _ids(self._keys())

    def scan(self) -> Iterator[Record]:
        keys = self._keys()
        for key in keys:
            if not _is_key(key):
                fault = f"its {self.layout.key} is missing, or no UTF-8 text, integer or id"
                yield Record(str(key), fault=fault)
        yield from self.select(_ids(keys))

    def sample(self) -> Iterator[Record]:
        with self.backend.talking():
            documents = list(self.collection.find({self.layout.key: {"$exists": True}}, limit=20))
            return iter([self._record(str(document[self.layout.key]), [document]) for document in documents])

    def fetch(self, ids: Sequence[str]) -> list[Record]:
        keys = [key for conversation_id in filter(_is_key, ids) for key in _spellings(conversation_id)]
        found: defaultdict[str, list[Document]] = defaultdict(list)
        with self.backend.talking():
            # Unsorted, as LangChain asks: the order of insertion. Ids that two processes made within one
            # second do not sort in that order.
            for document in self.collection.find({self.layout.key: {"$in": keys}}):
                found[str(document[self.layout.key])].append(document)
            return [self._record(key, found[key]) for key in ids if key in found]

    def _record(self, conversation_id: str, documents: list[Document]) -> Record:
        layout = self.layout
        rows = [str(document["_id"]) for document in documents]
        if len({repr(document[layout.key]) for document in documents} if self.per_message else documents) > 1:
            return Record(conversation_id, fault="two conversations have this id", fault_row=rows[-1])
        losses = {}
        values = []
        known = {"_id", layout.key, layout.payload}
        for row, document in zip(rows, documents, strict=True):
            if not self._holds_payload(document):
                fault = f"its {layout.payload} is missing or of another type"
                return Record(conversation_id, fault=fault, fault_row=row)
            for field in document.keys() - known:
                losses[field] = "timestamp" if isinstance(document[field], datetime) else "store-field"
            payload = document[layout.payload]
            if not _is_utf8(payload):
                return Record(conversation_id, fault=f"its {layout.payload} is not UTF-8", fault_row=row)
            plain = payload if layout.as_text else _plain(payload)
            if plain != payload:
                losses[layout.payload] = "value-as-text"
            values.append(plain.encode() if layout.as_text else jsontext.dumps(plain))
        return Record(
            conversation_id,
            json_array(values) if self.per_message else values[0],
            rows if self.per_message else (),
            sizes=list(map(len, values)) if self.per_message else (),
            losses=tuple((code, field) for field, code in sorted(losses.items())),
            expires=self._expiry(documents),
            version=documents[-1],
        )

    @cached_property
    def _lifetimes(self) -> dict[str, int]:
        """Seconds to live, for each field that has a TTL index."""
        try:
            indexes = self.collection.index_information().values()
        except errors.OperationFailure:
            # A view has no indexes.
            return {}
        return {
            index["key"][0][0]: index["expireAfterSeconds"]
            for index in indexes
            if "expireAfterSeconds" in index
        }

    def _expiry(self, documents: list[Document]) -> int | None:
        ends = [
            int((stamp.timestamp() + seconds) * 1000)
            for field, seconds in self._lifetimes.items()
            if isinstance(stamp := documents[-1].get(field), datetime)
        ]
        return min(ends, default=None)

    def write(self, writes: Sequence[Write]) -> dict[str, str]:
        with self.backend.talking():
            if not self._indexed:
                self.collection.create_index(self.layout.key)
                self._indexed = True
            if self.per_message:
                return self._insert_messages(writes)
            return {write.id: fault for write in writes if (fault := self._replace(write))}

    @cached_property
    def _indexed(self) -> bool:
        """An existing collection's indexes are its owner's business."""
        return self.layout.key == "_id" or bool(self.collection.index_information())

    def _fields(self, payload: Any) -> Document:
        stamp = {self.layout.updated: datetime.now(UTC)} if self.layout.updated else {}
        return {self.layout.payload: payload, **stamp}

    def _payload(self, data: bytes) -> Any:
        return data.decode() if self.layout.as_text else jsontext.loads(data)

    def _insert_messages(self, writes: Sequence[Write]) -> dict[str, str]:
        stored = {record.id: list(record.rows) for record in self.fetch([write.id for write in writes])}
        refused = {}
        documents = []
        for write in writes:
            if stored.get(write.id) != (write.base and list(write.base.rows)):
                refused[write.id] = CHANGED
                continue
            key = write.base.version[self.layout.key] if write.base else write.id
            documents += [{self.layout.key: key, **self._fields(self._payload(item))} for item in write.items]
        # In order, so that a run cut short leaves a conversation's start, which the next run completes.
        if documents:
            self.collection.insert_many(documents)
        return refused

    def _replace(self, write: Write) -> str | None:
        layout = self.layout
        payload = self._payload(write.data)
        try:
            if write.base is None:
                # The key has no unique index, so two writers must arrive at the same _id for one to fail.
                own_id = bson.ObjectId(hashlib.sha256(write.id.encode()).digest()[:12])
                new = {"$setOnInsert": {"_id": own_id, layout.key: write.id, **self._fields(payload)}}
                done = self.collection.update_one({layout.key: write.id}, new, upsert=True).upserted_id
            else:
                old = write.base.version[layout.payload]
                if not layout.as_text:
                    # Messages that stay keep their BSON types.
                    read = jsontext.loads(write.base.data)
                    kept = dict(zip(map(jsontext.dumps, read), old, strict=True))
                    payload = [kept.get(jsontext.dumps(message), message) for message in payload]
                unchanged = {"_id": write.base.version["_id"], layout.payload: {"$eq": old}}
                done = self.collection.update_one(unchanged, {"$set": self._fields(payload)}).matched_count
        except errors.DuplicateKeyError:
            return CHANGED
        except errors.DocumentTooLarge:
            return "MongoDB cannot compare and replace a conversation this large in one command"
        return None if done else CHANGED


def _collections(database: Any) -> list[str]:
    names = database.list_collection_names(nameOnly=True, authorizedCollections=True)
    return sorted(name for name in names if not name.startswith("system."))


def _is_utf8(value: Any) -> bool:
    """Whether the driver had no byte to escape in any string of this value."""
    if type(value) is str:
        return value.isascii() or not jsontext.HALF_EMOJI.search(value)
    try:
        bson.encode({"": value}, codec_options=_WITH_UUIDS)
    except (UnicodeError, BSONError):
        return False
    return True


def _is_key(key: Any) -> bool:
    return type(key) in _KEY_TYPES and _is_utf8(key)


def _ids(keys: list[Any]) -> list[str]:
    return list(dict.fromkeys(map(str, filter(_is_key, keys))))


def _spellings(conversation_id: str) -> Iterator[Any]:
    """The keys that read as this id. LangChain stores whatever the application passes."""
    yield conversation_id
    for kind in (int, bson.ObjectId, UUID):
        with suppress(ValueError, BSONError):
            key = kind(conversation_id)
            if str(key) == conversation_id and not (isinstance(key, int) and key.bit_length() > 63):
                yield key


def _plain(value: Any) -> Any:
    return msgspec.to_builtins(value, builtin_types=(Decimal,), enc_hook=_plain_scalar)


def _plain_scalar(value: Any) -> Any:
    if isinstance(value, bson.Decimal128):
        return value.to_decimal()
    if isinstance(value, bytes):
        return bytes(value)
    return int(value) if isinstance(value, int) else str(value)
