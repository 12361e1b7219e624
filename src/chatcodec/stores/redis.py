"""Redis: a key per conversation, holding a list of messages, a JSON string or a RedisJSON value."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import Any, Literal
from urllib.parse import urlsplit

import redis
from msgspec.structs import replace
from redis.backoff import NoBackoff
from redis.retry import Retry

from chatcodec.stores.address import Address
from chatcodec.stores.base import CHANGED, Backend, Record, Store, StoreError, Write, json_array
from chatcodec.stores.layout import Layout
from chatcodec.stores.registry import layouts_of

_TYPES = {"list": b"list", "string": b"string", "json": b"ReJSON-RL"}
_PAGE = 1000
_TIMEOUT_SECONDS = 60
# Commands for a look at a value. Either end of a list may be the damaged one.
_PROBES: dict[str, list[tuple[Any, ...]]] = {
    "list": [("LINDEX", 0), ("LINDEX", -1)],
    "string": [("GETRANGE", 0, 255)],
    "json": [("JSON.GET", "$[0]")],
}
# How a message and a whole conversation begin. The rest may be damaged.
_MESSAGE = re.compile(rb'\s*\{\s*"(type|data|role|content|lc)"')
_CONVERSATION = re.compile(
    rb'\s*(\[\s*\{[^{]*?"(type|role|contents|text|lc|thinking|tool\w+)"'
    rb'|\{\s*"(chatcodec|messages|contents|system\w*)")'
)

# The driver's own texts quote the command, and with it messages or the password.
_FAILURES: dict[type[Exception], str] = {
    redis.AuthenticationError: "the server refused the user name or password",
    redis.exceptions.NoPermissionError: "this user may not run a command that is needed",
    redis.OutOfMemoryError: "the server is out of memory",
    redis.ReadOnlyError: "the server is a read-only replica",
    redis.BusyLoadingError: "the server is still loading its data",
    redis.TimeoutError: "the server did not answer in time",
    redis.ConnectionError: "the server cannot be reached, or closed the connection",
}


class RedisLayout(Layout, frozen=True, kw_only=True):
    # "list": an item per message, newest first. "string" and "json": the conversation as one value.
    value: Literal["list", "string", "json"]
    # A key is this followed by the conversation's id.
    prefix: str = ""


class RedisBackend(Backend[RedisLayout]):
    layout_type = RedisLayout

    def __init__(self, address: Address, *, writable: bool) -> None:
        super().__init__(address, writable=writable)
        try:
            # The driver takes a missing host for this machine, and a path that is no number for database 0.
            url = urlsplit(address.location)
            if not url.hostname or url.fragment or not re.fullmatch(r"/?\d*", url.path):
                raise ValueError
            # A write whose answer was lost must not be sent again.
            self.client: Any = redis.Redis.from_url(
                address.location, retry=Retry(NoBackoff(), 0), socket_timeout=_TIMEOUT_SECONDS
            )
        except (ValueError, TypeError):
            form = "redis://USER:PASSWORD@HOST:PORT/NUMBER, with the password percent-encoded"
            raise StoreError(f"{address}: a Redis URL is {form}") from None

    @contextmanager
    def talking(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            raise StoreError(f"{self.address}: {_describe(error)}") from None

    @cached_property
    def identity(self) -> tuple[Any, ...]:
        settings = self.client.get_connection_kwargs()
        with self.talking():
            try:
                facts = self.client.info()
            except redis.ResponseError:
                facts = {}
        if facts.get("cluster_enabled"):
            raise StoreError(f"{self.address}: Redis Cluster is not supported; one node has only some keys")
        # A primary and its replicas share this id. Some users may not ask for it.
        server = facts.get("master_replid") or (settings.get("host"), settings.get("port", 6379))
        return ("redis", server, settings.get("db", 0))

    def ask(self, commands: Sequence[Sequence[Any]]) -> list[Any]:
        """The answers, in one round trip. A key of another type than its command needs gives an exception."""
        pipeline = self.client.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        answers: list[Any] = pipeline.execute(raise_on_error=False)
        for answer in answers:
            if isinstance(answer, Exception) and not re.search("WRONGTYPE|wrong Redis type", str(answer)):
                raise answer
        return answers

    def keys(self, prefix: str) -> Iterator[list[tuple[bytes, bytes]]]:
        """Pages of keys with their types. A key may come twice."""
        found = self.client.scan_iter(re.sub(r"[\\*?\[\]]", r"\\\g<0>", prefix) + "*", _PAGE)
        while page := list(islice(found, _PAGE)):
            yield list(zip(page, self.ask([("TYPE", key) for key in page]), strict=True))

    def find(self, layouts: Sequence[RedisLayout], name: str | None) -> list[Store]:
        stores = [RedisStore(self, layout, name) for layout in layouts]
        with self.talking():
            return [store for store in stores if any(keys for keys, _ in store.sorted_keys())]

    def new(self, layout: RedisLayout, name: str | None) -> Store:
        if layout.value == "json":
            try:
                self.client.execute_command("JSON.TYPE", layout.prefix if name is None else name)
            except redis.RedisError as error:
                if "unknown command" in str(error):
                    raise StoreError(
                        f"{self.address}: the server lacks the JSON module that layout {layout.name} needs; "
                        "if the application stores strings, choose the layout langchain4j-redis-string"
                    ) from None
        return RedisStore(self, layout, name)

    def contents(self) -> list[str]:
        with self.talking():
            page = next(self.keys(""), [])
        # The rest of a key may be a session's secret.
        kinds = {(_family(key), kind) for key, kind in page}
        return [f"{kind.decode()} keys {start.decode(errors='replace')}*" for start, kind in sorted(kinds)]

    def close(self) -> None:
        self.client.close()


class RedisStore(Store):
    layout: RedisLayout
    keeps_expiry = True

    def __init__(self, backend: RedisBackend, layout: RedisLayout, prefix: str | None) -> None:
        self.prefix = layout.prefix if prefix is None else prefix
        label = f"{layout.value} keys {self.prefix}*"
        super().__init__(layout, label, (backend.identity, self.prefix, layout.value))
        self.limits = replace(layout.limits, plain_ids=True)
        self.backend = backend
        self.per_message = layout.value == "list"
        self.usual_place = self.prefix == layout.prefix
        self._passed_over: Counter[str] = Counter()

    def overlaps(self, other: Store) -> bool:
        return (
            isinstance(other, RedisStore)
            and self.backend.identity == other.backend.identity
            and other.prefix.startswith(self.prefix)
        )

    def sorted_keys(self) -> Iterator[tuple[list[bytes], set[bytes]]]:
        """Pages of the keys that are conversations, and of those that might have been.

        With no prefix, the application's other keys are told apart by their values.
        """
        claimed = tuple(
            layout.prefix.encode()
            for layout in layouts_of("redis")
            if isinstance(layout, RedisLayout) and layout.prefix and layout.value == self.layout.value
        )
        for page in self.backend.keys(self.prefix):
            keys = [key for key, kind in page if kind == _TYPES[self.layout.value]]
            if self.prefix:
                # A key that has expired meanwhile has the type "none".
                seen = [key for key, kind in page if kind != b"none"]
            else:
                seen = [key for key in keys if not key.startswith(claimed)]
                keys = self._holding_messages(seen)
            yield keys, set(seen).difference(keys)

    def _holding_messages(self, keys: list[bytes]) -> list[bytes]:
        probes = [(command, key, *rest) for key in keys for command, *rest in _PROBES[self.layout.value]]
        start = _MESSAGE if self.per_message else _CONVERSATION
        heads = zip(probes, self.backend.ask(probes), strict=True)
        return [key for (_, key, *_), head in heads if type(head) is bytes and start.match(head)]

    def sample(self) -> Iterator[Record]:
        with self.backend.talking():
            keys = next((keys for keys, _ in self.sorted_keys() if keys), [])
        return self.select(self._ids(keys))

    def ids(self) -> Sequence[str]:
        with self.backend.talking():
            pages = list(self.sorted_keys())
        keys = [key for page, _ in pages for key in page]
        # A key of another family than the conversations' may end in a session's secret.
        families = set(map(_family, keys))
        self._passed_over = Counter(
            (key if _family(key) in families else _family(key) + b"*").decode(errors="replace")
            for key in sorted({key for _, others in pages for key in others})
        )
        return self._ids(keys)

    def passed_over(self) -> Counter[str]:
        return self._passed_over

    def _ids(self, keys: Iterable[bytes]) -> list[str]:
        skip = len(self.prefix.encode())
        return [key[skip:].decode(errors="surrogateescape") for key in sorted(set(keys))]

    def _key(self, conversation_id: str) -> bytes:
        return (self.prefix + conversation_id).encode(errors="surrogateescape")

    def fetch(self, ids: Sequence[str]) -> list[Record]:
        command, *arguments = {"list": ("LRANGE", 0, -1), "string": ("GET",), "json": ("JSON.GET",)}[
            self.layout.value
        ]
        keys = [self._key(conversation_id) for conversation_id in ids]
        with self.backend.talking():
            answers = self.backend.ask(
                [("PTTL", key) for key in keys] + [(command, key, *arguments) for key in keys]
            )
        return [
            self._record(conversation_id, value, lifetime)
            for conversation_id, lifetime, value in zip(ids, answers, answers[len(ids) :], strict=False)
            if value is not None and value != []
        ]

    def _record(self, conversation_id: str, value: Any, lifetime: int) -> Record:
        if isinstance(value, Exception):
            return Record(conversation_id, fault=f"its key holds no {self.layout.value} value")
        # Lifetimes cross as durations, so neither server's clock matters.
        expires = _now() + lifetime if lifetime >= 0 else None
        if not self.per_message:
            return Record(conversation_id, value, expires=expires)
        items = value[::-1]
        rows = range(len(items))[::-1]
        return Record(conversation_id, json_array(items), rows, sizes=list(map(len, items)), expires=expires)

    def write(self, writes: Sequence[Write]) -> dict[str, str]:
        if not writes:
            return {}
        with self.backend.talking():
            try:
                return self._write_unchanged(writes)
            except redis.WatchError as error:
                # The driver reports a lost connection in the same way, and then the write may have happened.
                if isinstance(error.__context__, (redis.ConnectionError, redis.TimeoutError)):
                    raise error.__context__ from None
        if len(writes) == 1:
            return {writes[0].id: CHANGED}
        half = len(writes) // 2
        return self.write(writes[:half]) | self.write(writes[half:])

    def _write_unchanged(self, writes: Sequence[Write]) -> dict[str, str]:
        refused = {}
        with self.backend.client.pipeline() as transaction:
            transaction.watch(*[self._key(write.id) for write in writes])
            stored = {record.id: record for record in self.fetch([write.id for write in writes])}
            transaction.multi()
            sent = []
            for write in writes:
                current = stored.get(write.id)
                if (current and current.data) != (write.base and write.base.data):
                    refused[write.id] = CHANGED
                    continue
                for command in self._commands(write, current):
                    transaction.execute_command(*command)
                    sent.append(write.id)
            answers = transaction.execute(raise_on_error=False)
        for conversation_id, answer in zip(sent, answers, strict=True):
            if isinstance(answer, Exception):
                refused[conversation_id] = "the server refused the value"
        return refused

    def _commands(self, write: Write, current: Record | None) -> Iterator[tuple[Any, ...]]:
        key = self._key(write.id)
        if self.layout.value == "json":
            yield "JSON.SET", key, "$", write.data
        elif self.layout.value == "string":
            yield "SET", key, write.data, "KEEPTTL"
        elif write.items:
            yield "LPUSH", key, *write.items
        # A write never shortens the life of what was there.
        if write.expires and (current is None or (current.expires and current.expires < write.expires)):
            yield "PEXPIRE", key, max(1, write.expires - _now())


def _family(key: bytes) -> bytes:
    """Its start up to the first colon, if it has one."""
    return key[: key.find(b":") + 1]


def _now() -> int:
    return time.time_ns() // 10**6


def _describe(error: redis.RedisError) -> str:
    for kind, text in _FAILURES.items():
        if isinstance(error, kind):
            return text
    if "MISCONF" in str(error):
        return "the server cannot save to its disk"
    return f"the server refused a command ({type(error).__name__})"
