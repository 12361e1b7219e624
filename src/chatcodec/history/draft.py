"""A history under edit, which remembers where each message came from and what was done to it."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from chatcodec.history.findings import Change
from chatcodec.history.merging import streams
from chatcodec.history.sequences import History, messages_of, with_messages
from chatcodec.model import Conversation, Message, Part, Reasoning
from chatcodec.model.chunks import sum_chunks, whole_message

AT_RISK = "signatures-at-risk"


class Draft:
    """Edits are gathered and take effect together at `commit`, so indexes hold until then."""

    def __init__(self, history: History) -> None:
        self._source = with_messages(history, messages_of(history))
        self.messages = list(self._source.messages)
        self.tools = self._source.tools
        self.extras = self._source.extras
        self.origins = list(range(len(self.messages)))
        # The code of each content loss, and its message's index in the source.
        self.losses: list[tuple[str, int]] = []
        self._changes: list[Change] = []
        self._parts: dict[int, list[Part | None]] = {}
        self._dropped: set[int] = set()
        self._inserted: dict[int, list[tuple[int, Message]]] = {}

    def note(self, code: str, index: int | None, detail: str, lossy: bool = False) -> None:
        self._changes.append(Change(code, None if index is None else self.origins[index], detail, lossy))

    def lose(self, code: str, index: int) -> None:
        self.losses.append((code, self.origins[index]))

    def edit(self, index: int, **changes: Any) -> None:
        self.messages[index] = replace(self.messages[index], **changes)

    def parts(self, index: int) -> list[Part | None]:
        """A message's parts, to change in place. None drops a part."""
        if index not in self._parts:
            self._parts[index] = list(self.messages[index].parts)
        return self._parts[index]

    def edit_part(self, index: int, position: int, **changes: Any) -> None:
        parts = self.parts(index)
        if part := parts[position]:
            parts[position] = replace(part, **changes)

    def drop(self, index: int) -> None:
        self._dropped.add(index)

    def insert(self, after: int, message: Message, cause: int) -> None:
        """Put a message after the one at `after` (-1 for the start), on account of the one at `cause`."""
        self._inserted.setdefault(after, []).append((self.origins[cause], message))

    def move(self, index: int, after: int) -> None:
        self.drop(index)
        self.insert(after, self.messages[index], index)

    def keep(self, indexes: Iterable[int]) -> list[int]:
        """Drop all other messages, and return their indexes."""
        kept = set(indexes)
        others = [index for index in range(len(self.messages)) if index not in kept]
        self._dropped.update(others)
        return others

    def merge_chunks(self, code: str, holding: set[int] | None = None) -> None:
        """Sum every stream, or those with a chunk at one of the indexes in `holding`."""
        for start, chunks in list(streams(self.messages)):
            span = range(start, start + len(chunks))
            if holding is None or not holding.isdisjoint(span):
                self.messages[start] = whole_message(sum_chunks(chunks))
                self._dropped.update(span[1:])
                self.note(code, start, f"made one message of {len(chunks):,} chunk{'s' * (len(chunks) > 1)}")

    def commit(self) -> None:
        for index, parts in self._parts.items():
            self.edit(index, parts=tuple(filter(None, parts)))
        entries = self._inserted.get(-1, [])
        for index, entry in enumerate(zip(self.origins, self.messages, strict=True)):
            if index not in self._dropped:
                entries.append(entry)
            entries += self._inserted.get(index, ())
        self.origins = [origin for origin, _ in entries]
        self.messages = [message for _, message in entries]
        self._parts, self._dropped, self._inserted = {}, set(), {}

    def finish(self) -> tuple[Conversation, list[Change]]:
        """The edited history and every change, in the order of the source's messages."""
        self._changes.sort(key=lambda change: -1 if change.message is None else change.message)
        if self._changes and (index := self._first_exposed_signature()) is not None:
            detail = "an Anthropic signature covers all before it, so those from here on may be rejected"
            self.note(AT_RISK, index, detail)
        edited = replace(self._source, messages=tuple(self.messages), tools=self.tools, extras=self.extras)
        return edited, self._changes

    def _first_exposed_signature(self) -> int | None:
        edited = self.tools != self._source.tools
        for index, message in enumerate(self.messages):
            before = self._source.messages[index] if self.origins[index] == index else None
            old_parts: Sequence[Part] = before.parts if before else ()
            for position, part in enumerate(message.parts):
                edited = edited or position >= len(old_parts) or old_parts[position] != part
                # LangChain4j does not say who signed.
                signed = type(part) is Reasoning and part.signature
                if edited and signed and signed.provider in ("anthropic", "bedrock", None):
                    return index
            edited = edited or message != before
        return None
