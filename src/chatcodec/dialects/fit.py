"""Fitting a history to a target. Afterwards the writer has only to spell it."""

from collections.abc import Callable, Sequence
from itertools import compress, count
from operator import is_not
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from chatcodec.dialects.fit_message import MessageFitter
from chatcodec.dialects.legacy import split_calls, without_call_ids
from chatcodec.dialects.report import Note
from chatcodec.dialects.signed_ids import has_signed_id, without_signed_ids
from chatcodec.history.pairing import CallPlace, call_at, pair, with_call_ids
from chatcodec.history.removals import surviving
from chatcodec.history.signed_ids import SEPARATOR
from chatcodec.model import (
    AssistantMessage,
    Image,
    Message,
    Removal,
    SystemMessage,
    Text,
    ToolCall,
    ToolResult,
    UserMessage,
)


class QuickWriters(Struct, frozen=True):
    """Quick ways to write the commonest messages. Each gives the JSON that `write_message` would, or None."""

    # Each must write a speaker's name, which a message still has only if the target holds it.
    # For a message that is one text and no more. The text is never ASCII blanks alone, but may be Unicode's.
    user: Callable[[Any, str], Any] | None = None
    assistant: Callable[[Any, str], Any] | None = None
    result: Callable[[Any, str], Any] | None = None
    system: Callable[[Any, str], Any] | None = None
    # For an assistant's texts and calls, with no more to any of them.
    calls: Callable[[AssistantMessage], Any] | None = None
    # The same for a user's texts and images.
    parts: Callable[[UserMessage], Any] | None = None


class Fitter(MessageFitter):
    """Fits each message, and then the calls as a whole."""

    # For each fitted message, what `quick_writers` made of it, or None. Where there is something, the
    # message may still have the extras that were reported lost.
    written: list[Any]

    def quick_writers(self) -> QuickWriters:
        return QuickWriters()

    def fit(self, messages: Sequence[Message]) -> Sequence[Message]:
        self.origins = range(len(messages))
        fitted = self._fit_each(messages)
        if self._needs_preparing:
            # It is rare, so starting over costs less than a search through every history would.
            del self.notes[:], self.pending[:]
            fitted = self._fit_each(self._prepared(messages))
        if self._modern and self.abilities.calls == "legacy":
            return self._as_legacy(fitted)
        if self._lacks_ids and self.abilities.calls == "ids":
            return self._with_ids(fitted)
        return fitted

    def _prepared(self, messages: Sequence[Message]) -> Sequence[Message]:
        """The messages with their removals applied, and no signature in a call id."""
        self.origins = range(len(messages))
        if "removal" not in self.holds:
            messages = self._apply_removals(messages)
        if has_signed_id(messages):
            messages = list(without_signed_ids(messages, self.origins, self.is_own, self.notes))
        return messages

    def _apply_removals(self, messages: Sequence[Message]) -> Sequence[Message]:
        pending = [index for index, message in enumerate(messages) if type(message) is Removal]
        if all(self.is_own(messages[index]) for index in pending):
            return messages
        self.notes += [("removal", index, "", None) for index in pending]
        self.origins = surviving(messages)
        return [messages[index] for index in self.origins]

    def _fit_each(self, messages: Sequence[Message]) -> list[Message]:
        # The hot loop: an ordinary message passes with a few tests, and a quick writer may write it.
        self._start(messages)
        # Whether a message or a part may have moved, and whether `_prepared` has anything to do.
        self._reshaped = self._needs_preparing = False
        drops_ids, calls = "message-id" not in self.holds, self.abilities.calls
        drops_calls, names_results = calls == "none", self.abilities.names_results
        quick = self.quick_writers()
        if calls == "legacy":
            quick = replace(quick, result=None, calls=None)
        fitted = list(messages)
        self.written = written = [None] * len(fitted)
        dropped = []
        # Whether the message's fields, or its parts, need `_fit_message`.
        special: object
        special_parts: object
        # Whether it has a field that is fitted here; then, whether it keeps one that no quick writer writes.
        more: object
        for position, self.index, message in zip(count(), self.origins, messages):  # noqa: B020
            # Each branch reads its own attributes, as the interpreter is quickest where it meets one class.
            if type(message) is AssistantMessage:
                parts, extras, message_id = message.parts, message.extras, message.id
                special = message.spelling or message.weight is not None
                more = message.usage or message.model or message.finish_reason or message.name is not None
                write = quick.assistant
            elif type(message) is UserMessage:
                parts, extras, message_id = message.parts, message.extras, message.id
                special, more, write = message.spelling, message.name is not None, quick.user
            elif type(message) is ToolResult:
                parts, extras, message_id = message.parts, message.extras, message.id
                special = message.spelling or message.is_error or message.artifact is not None
                special = (
                    special or drops_calls or self._dropped_calls or SEPARATOR in (message.call_id or "")
                )
                more = names_results or message.name or not message.call_id
                write = quick.result
            else:
                parts, extras, message_id = message.parts, message.extras, message.id
                special = type(message) is not SystemMessage or message.developer
                special = special or message.spelling or message.name is not None
                more, write = False, quick.system
            if len(parts) == 1 and type(part := parts[0]) is Text:
                text = part.text
                special_parts = part.citations or part.extras or part.signature or part.cache
            else:
                text, special_parts = "", not self._are_plain(message)
            if special or special_parts:
                if (kept := self._fit_message(message, position, not special_parts)) is None:
                    dropped.append(position)
                else:
                    fitted[position] = kept
                if kept is None or special_parts:
                    self._reshaped = True
                if has_signed_id((message,)) or (type(message) is Removal and "removal" not in self.holds):
                    self._needs_preparing = True
                self.own = False
                continue
            kept_extras = extras and self.kept_extras(message)
            if message_id and drops_ids:
                self.notes.append(("message-id", self.index, ".id", None))
            if more:
                if type(message) is ToolResult:
                    self._saw_call_id(message.call_id)
                    fitted[position] = message = self._fit_tool_name(message, position)
                    more = message.call_id is None
                else:
                    more = type(message) is AssistantMessage and self._fit_reply(message)
                    if message.name is not None:
                        fitted[position] = message = self._fit_speaker(message, position)
            if kept_extras or more:
                pass
            elif text >= "!" or (text and text.lstrip() >= "!"):
                # It starts with something above the space, or does so once it is stripped.
                written[position] = write and write(message, text)
            elif type(message) is AssistantMessage:
                if quick.calls and not (text or self._lacks_ids):
                    written[position] = quick.calls(message)
            elif quick.parts and len(parts) > 1 and type(message) is UserMessage:
                written[position] = quick.parts(message)
            if extras and written[position] is None:
                fitted[position] = replace(message, extras=kept_extras)
        if dropped:
            left = sorted(set(range(len(fitted))).difference(dropped))
            self._rearrange(left)
            return [fitted[position] for position in left]
        return fitted

    def _are_plain(self, message: Message) -> bool:
        """Whether the parts are text, then an assistant's calls or a user's images, all kept as they are."""
        calls = ids = 0
        for part in message.parts:
            if type(part) is ToolCall:
                if part.custom or part.extras or part.signature or part.cache or SEPARATOR in (part.id or ""):
                    return False
                calls += 1
                ids += part.id is not None
            elif calls or part.extras or part.signature or part.cache:
                return False
            elif type(part) is Text:
                if part.citations:
                    return False
            elif (
                type(part) is not Image
                or type(message) is not UserMessage
                or message.spelling
                or self.narrow(part, message) != part
            ):
                return False
        if not calls:
            return True
        if type(message) is not AssistantMessage or self.abilities.calls == "none":
            return False
        if message.spelling is None or not self.is_own(message):
            if ids < calls:
                self._lacks_ids = True
            if ids or calls > 1:
                self._modern = True
        return True

    def _rearrange(self, positions: list[int]) -> None:
        self.origins = [self.origins[position] for position in positions]
        self.written = [self.written[position] for position in positions]

    def _pairs_of(self, fitted: list[Message]) -> dict[int, CallPlace]:
        """The source's pairs hold as long as no message or part has moved."""
        return pair(fitted) if self._pairs is None or self._reshaped else self._pairs

    def _with_ids(self, messages: list[Message]) -> list[Message]:
        done = with_call_ids(messages, self._pairs_of(messages))
        for position in compress(count(), map(is_not, messages, done)):
            self.notes.append(("generated-id", self.origins[position], id_place(done[position]), None))
        return done

    def _as_legacy(self, messages: list[Message]) -> list[Message]:
        pairs = self._pairs_of(messages)
        split = split_calls(messages, pairs)
        linked = [message for _, message in split]
        done = list(map(without_call_ids, linked))
        new_pairs = pair(done)
        notes: dict[Note, None] = {}
        for at, (position, message) in enumerate(split):
            index = self.origins[position]
            if message is not messages[position]:
                notes["calls-split", index, ".parts", None] = None
            if done[at] is not message:
                notes["call-id", index, id_place(message), None] = None
            if type(message) is ToolResult:
                old, new = pairs.get(position), new_pairs.get(at)
                if (old and call_at(messages, old)) is not (new and call_at(linked, new)):
                    notes["call-pairing", index, ".call_id", None] = None
        self.notes += notes
        self._rearrange([position for position, _ in split])
        return done


def id_place(message: Message) -> str:
    """Where a loss about a message's call ids points."""
    return ".call_id" if type(message) is ToolResult else ".parts"
