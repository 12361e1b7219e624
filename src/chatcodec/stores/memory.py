"""A window of a conversation's newest messages, kept in place in a store by LangChain4j's rules."""

import copy
import random
import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace

from chatcodec import codec
from chatcodec.coercion import as_message
from chatcodec.history.meaning import same_meaning
from chatcodec.history.pairing import id_stem, pair, survey
from chatcodec.model import (
    AssistantMessage,
    Conversation,
    Loss,
    Message,
    SystemMessage,
    ToolResult,
    UsageError,
    UserMessage,
)
from chatcodec.stores.address import parse_address
from chatcodec.stores.base import CHANGED, Record, StoreError, Write
from chatcodec.stores.files.backend import shape_by_name
from chatcodec.stores.files.disk import FileChangedError
from chatcodec.stores.opening import Location, open_target, written_dialect

_PATIENCE_SECONDS = 30


class WindowMemory:
    """The last `max_messages` messages of conversation `id`, in a store that holds it as one value.

    Each call reads the store afresh, and writes only if nobody else has written in between; otherwise it
    starts again. Threads may share one memory. `ttl` is in seconds, for Redis.
    """

    def __init__(
        self,
        location: Location,
        id: str = "default",
        *,
        max_messages: int,
        dialect: str = "langchain4j",
        layout: Location | None = None,
        name: str | None = None,
        allow: Collection[str] | str = (),
        signatures_from: str | None = None,
        system_first: bool = False,
        ttl: float | None = None,
    ) -> None:
        if max_messages < 1:
            raise UsageError("max_messages must be at least 1")
        codec.check_options(dialect, None, allow)
        self.max_messages = max_messages
        self._allow = allow
        self._signatures_from = signatures_from
        self._system_first = system_first
        self._ttl = ttl
        self._lock = threading.Lock()
        with ExitStack() as opened:
            chosen = layout or _layout_of_new_file(location, dialect)
            self._store = store = opened.enter_context(open_target(location, dialect, chosen, name))
            if store.per_message:
                raise UsageError(
                    f"layout {store.layout.name} holds messages one by one; "
                    "a window memory needs one value per conversation"
                )
            if ttl is not None and not (ttl > 0 and store.keeps_expiry):
                raise UsageError("ttl must be above 0, and only Redis has one")
            store.check_target()
            self._to = written_dialect(store.layout, dialect)
            self._id = self._checked(id)
            self._opened = opened.pop_all()

    def conversation(self, id: str) -> Self:
        """The memory of another conversation, on the same connection."""
        other = copy.copy(self)
        other._id = self._checked(id)
        key = self._store.limits.key
        if id != self._id and key(id) == key(self._id):
            raise UsageError(f"{self._store.label} cannot keep {id!r} apart from {self._id!r}")
        return other

    def messages(self) -> Conversation:
        """The window. A longer conversation in the store is cut only by the next `add`."""
        with self._lock:
            stored = self._decode(self._fetch())
        return replace(stored, id=self._id, messages=_window(stored.messages, self.max_messages))

    def add(self, *messages: Any) -> Sequence[Loss]:
        """Add messages in one write. Returns what the store's dialect does not keep of them."""
        new = [as_message(message) for message in messages]

        def extended(record: Record | None) -> Conversation:
            stored = self._decode(record)
            window = _window(stored.messages, self.max_messages)
            for message in new:
                window = _window(self._with(window, message), self.max_messages)
            return replace(stored, messages=window)

        return self._update(extended)

    def clear(self) -> None:
        """Leave an empty conversation in the store."""
        self._update(lambda _: Conversation())

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _checked(self, conversation_id: str) -> str:
        if not isinstance(conversation_id, str):
            raise UsageError("a conversation's id must be a string")
        if fault := self._store.limits.id_fault(conversation_id):
            raise UsageError(f"{self._store.label}: {fault}")
        return conversation_id

    def _with(self, window: tuple[Message, ...], message: Message) -> tuple[Message, ...]:
        if not isinstance(message, SystemMessage):
            return (*window, _answering(window, message) if type(message) is ToolResult else message)
        for index, old in enumerate(window):
            if isinstance(old, SystemMessage):
                if same_meaning([old], [message], content_only=True):
                    return window
                window = window[:index] + window[index + 1 :]
                break
        return (message, *window) if self._system_first else (*window, message)

    def _fetch(self) -> Record | None:
        record = next(iter(self._store.fetch([self._id])), None)
        if record and record.fault:
            raise StoreError(f"{self._store.label}: conversation {self._id!r}: {record.fault}")
        if record and record.id != self._id:
            raise StoreError(f"{self._store.label}: the id {self._id!r} collides with {record.id!r}")
        return record

    def _decode(self, record: Record | None) -> Conversation:
        return codec.decode(record.data, self._to.partition("@")[0]) if record else Conversation()

    def _update(self, change: Callable[[Record | None], Conversation]) -> Sequence[Loss]:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with self._lock:
                record = self._fetch()
                conversation = change(record)
                if record is None and not conversation:
                    return ()
                lines = self._store.holds_lines
                result = codec.encode(
                    replace(conversation, id=self._id) if lines else conversation,
                    self._to,
                    self._allow,
                    signatures_from=self._signatures_from,
                    record=lines,
                )
                if self._write(result.data, record):
                    return result.losses
            time.sleep(random.uniform(0, 0.02))
        raise StoreError(f"{self._store.label}: conversation {self._id!r} kept changing; nothing was written")

    def _write(self, data: bytes, base: Record | None) -> bool:
        """False if somebody else wrote first."""
        expires = int((time.time() + self._ttl) * 1000) if self._ttl else None
        try:
            fault = self._store.limits.value_fault(data)
            fault = fault or self._store.write([Write(self._id, data, (), base, expires)]).get(self._id)
            self._store.finish()
        except FileChangedError:
            return False
        if fault not in (None, CHANGED):
            raise StoreError(f"{self._store.label}: conversation {self._id!r}: {fault}")
        return fault is None


def _layout_of_new_file(location: Location, dialect: str) -> str | None:
    """A new file whose name says nothing holds one conversation, unless it is LangChain.js's."""
    address = parse_address(location)
    if address.scheme != "file" or shape_by_name(address.location) or dialect.startswith("langchain-js"):
        return None
    path = Path(address.location)
    return None if path.exists() and path.stat().st_size else "single-file"


def _answering(window: tuple[Message, ...], result: ToolResult) -> ToolResult:
    """An earlier `add` may have given the result's call a new id, or taken its id away."""
    if len(window) in pair((*window, result)):
        return result
    stem = id_stem(result.call_id, "") if result.call_id else ""
    asked = max((index for index, message in enumerate(window) if type(message) is UserMessage), default=-1)
    waiting = [
        (index, call)
        for (index, _), call in survey(window).unanswered.items()
        if index > asked and result.name in (None, call.name) and (call.id or stem).startswith(stem)
    ]
    # Among calls that have lost their ids, nothing tells which one is meant.
    if len({call.name for _, call in waiting}) != 1 or [call.id for _, call in waiting].count(None) > 1:
        return result
    _, call = max(waiting, key=itemgetter(0))
    return replace(result, call_id=call.id, name=result.name if call.id else call.name)


def _window(messages: tuple[Message, ...], size: int) -> tuple[Message, ...]:
    """Evict the oldest, but not a system message that has come to stand first. Results go with their call."""
    kept: tuple[Message, ...] = ()
    start = 0
    while len(kept) + len(messages) - start > size:
        oldest = messages[start]
        start += 1
        if not kept and isinstance(oldest, SystemMessage):
            kept = (oldest,)
        elif isinstance(oldest, AssistantMessage) and oldest.tool_calls:
            while start < len(messages) and isinstance(messages[start], ToolResult):
                start += 1
    return kept + messages[start:]
