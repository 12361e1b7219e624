"""Fitting a history to a target. Afterwards the writer has only to spell it."""

from collections.abc import Callable, Sequence
from itertools import compress, count
from operator import is_not
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from chatcodec.dialects.fit_parts import PartFitter, is_hollow
from chatcodec.dialects.legacy import split_calls, without_call_ids
from chatcodec.dialects.report import Note
from chatcodec.history.pairing import CallPlace, call_at, pair, with_call_ids
from chatcodec.history.removals import surviving
from chatcodec.history.roles import role_of, roles_with_several_speakers
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    CustomMessage,
    Image,
    Message,
    OpaqueMessage,
    Part,
    Removal,
    SystemMessage,
    Text,
    ToolCall,
    ToolResult,
    UserMessage,
    jsontext,
)

STANDARD_ROLES = ("user", "assistant")


class QuickWriters(Struct, frozen=True):
    """Quick ways to write the commonest messages. Each gives just what `write_message` would."""

    # For a message that is one text, which is not blank, and no more.
    user: Callable[[Any, str], Any] | None = None
    assistant: Callable[[Any, str], Any] | None = None
    result: Callable[[Any, str], Any] | None = None
    # For an assistant's text and calls, with no more to any of them. It may decline by giving None.
    calls: Callable[[AssistantMessage], Any] | None = None
    # The same for a user's texts and images.
    parts: Callable[[UserMessage], Any] | None = None
    # Like `user`.
    system: Callable[[Any, str], Any] | None = None


_NONE_QUICK = QuickWriters()


class Fitter(PartFitter):
    """Reports what the target cannot hold. Parts are taken out; the writer skips other fields."""

    # For each fitted message, the index of the source message that it came from.
    origins: Sequence[int]
    # For each fitted message, what `quick_writers` made of it, or None. Where there is something, the
    # message may still have the extras that were reported lost.
    written: list[Any]

    def quick_writers(self) -> QuickWriters:
        return _NONE_QUICK

    def narrow_parts(self, parts: Sequence[Part], message: Message) -> Sequence[Part]:
        """For limits on an assistant's parts together. Text followed by calls does not come here."""
        return self.in_order(parts)

    def holds_role(self, role: str) -> bool:
        return "custom-role" in self.holds

    def holds_opaque(self, message: OpaqueMessage) -> bool:
        return self.own and message.dialect == self.family

    def fit(self, messages: Sequence[Message]) -> Sequence[Message]:
        self.origins = range(len(messages))
        if "removal" not in self.holds and Removal in map(type, messages):
            messages = self._apply_removals(messages)
        self._source = messages
        self._pairs: dict[int, CallPlace] | None = None
        self._dropped_calls: set[CallPlace] = set()
        self._speakers: set[str] | None = None
        self._lacks_ids = self._modern = self._reshaped = False
        fitted = self._fit_each(messages)
        if self._modern and self.abilities.calls == "legacy":
            return self._as_legacy(fitted)
        if self._lacks_ids and self.abilities.calls == "ids":
            return self._with_ids(fitted)
        return fitted

    def is_own(self, message: Message) -> bool:
        return message.spelling is not None and message.spelling.dialect == self.keeps

    def _apply_removals(self, messages: Sequence[Message]) -> Sequence[Message]:
        pending = [index for index, message in enumerate(messages) if type(message) is Removal]
        if all(self.is_own(messages[index]) for index in pending):
            return messages
        self.notes += [("removal", index, "", None) for index in pending]
        self.origins = surviving(messages)
        return [messages[index] for index in self.origins]

    def _fit_each(self, messages: Sequence[Message]) -> list[Message]:
        # The hot loop: an ordinary message passes with a few tests, and a quick writer may write it.
        drops_ids, calls = "message-id" not in self.holds, self.abilities.calls
        drops_calls, names_results = calls == "none", self.abilities.names_results
        quick = self.quick_writers()
        if calls == "legacy":
            quick = replace(quick, result=None, calls=None)
        fitted = list(messages)
        self.written = written = [None] * len(fitted)
        dropped = []
        special: object
        special_parts: object
        more: object
        for position, self.index, message in zip(count(), self.origins, messages):  # noqa: B020
            # Each branch reads its own attributes, as the interpreter is quickest where it meets one class.
            if type(message) is AssistantMessage:
                parts, extras, message_id = message.parts, message.extras, message.id
                special = message.spelling or message.name is not None or message.weight is not None
                more = message.usage or message.model or message.finish_reason
                write = quick.assistant
            elif type(message) is UserMessage:
                parts, extras, message_id = message.parts, message.extras, message.id
                special, more, write = message.spelling or message.name is not None, False, quick.user
            elif type(message) is ToolResult:
                parts, extras, message_id = message.parts, message.extras, message.id
                special = message.spelling or message.is_error or message.artifact is not None
                special = special or drops_calls or self._dropped_calls
                more = names_results or message.name or message.call_id is None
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
                elif type(message) is AssistantMessage:
                    more = self._fit_reply(message)
            if kept_extras or more:
                pass
            elif text >= "!":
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
                if part.custom or part.extras or part.signature or part.cache:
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

    def _fit_message(self, message: Message, position: int, plain_parts: bool) -> Message | None:
        self.index = self.origins[position]
        self.own = message.spelling is not None and self.is_own(message)
        if type(message) is OpaqueMessage:
            if self.holds_opaque(message):
                return message
            self.lose("opaque-message")
            return None
        if type(message) is ToolResult and (
            self.abilities.calls == "none"
            or (self._dropped_calls and self._call_place(position) in self._dropped_calls)
        ):
            self.lose("tool-call")
            return None
        if message.extras:
            message = self.fit_extras(message)
        if message.id:
            self._lose_unless_held("message-id", ".id", message)
        message = self._fit_role(message, position)
        if message.name is not None and type(message) is not ToolResult:
            message = self._fit_speaker(message, position)
        if not plain_parts:
            parts = self._fit_all_parts(message, position)
            if not parts and type(message) is not ToolResult and not all(map(is_hollow, message.parts)):
                return None
            message = replace(message, parts=tuple(parts))
        return message

    def _fit_all_parts(self, message: Message, position: int) -> Sequence[Part]:
        parts: list[Part] = []
        for number, (source, part) in enumerate(zip(message.parts, self.fit_parts(message), strict=True)):
            if part is not None:
                parts.append(part)
                if type(part) is ToolCall:
                    self._saw_call_id(part.id)
            elif type(source) is ToolCall:
                self._dropped_calls.add((position, number))
        if len(parts) > 1 and isinstance(message, AssistantMessage):
            parts = list(self.narrow_parts(parts, message))
            self._modern |= not self.own and sum(type(part) is ToolCall for part in parts) > 1
        return parts

    def _fit_role(self, message: Message, position: int) -> Message:
        if isinstance(message, AssistantMessage):
            return self._fit_assistant(message)
        if type(message) is ToolResult:
            return self._fit_result(message, position)
        if type(message) is SystemMessage and message.developer and "developer-role" not in self.holds:
            self.lose("developer-role", ".developer")
        elif type(message) is CustomMessage and not (self.own or self.holds_role(message.role)):
            # Applications write ChatMessage(role="assistant"), and LangChain sends it under that role.
            self.lose("standard-role" if message.role in STANDARD_ROLES else "custom-role", ".role")
            kind = AssistantMessage if message.role == "assistant" else UserMessage
            return kind(message.parts, message.id, message.name, extras=message.extras)
        return message

    def _fit_assistant(self, message: AssistantMessage) -> AssistantMessage:
        self._fit_reply(message)
        if message.weight is not None and message.weight != 1:
            self._lose_unless_held("weight", ".weight", message)
        if type(message) is AssistantChunk and not (self.own or "chunk-as-message" in self.holds):
            self.lose("chunk-as-message")
            return AssistantMessage(**{name: getattr(message, name) for name in message.__struct_fields__})
        return message

    def _fit_reply(self, message: AssistantMessage) -> bool:
        """Whether the target keeps any of what a provider said about its reply."""
        kept = False
        if message.usage is not None:
            kept |= self._lose_unless_held("usage", ".usage", message)
        if message.model:
            kept |= self._lose_unless_held("model-name", ".model", message)
        if message.finish_reason:
            kept |= self._lose_unless_held("finish-reason", ".finish_reason", message)
        return kept

    def _fit_result(self, result: ToolResult, position: int) -> ToolResult:
        self._saw_call_id(result.call_id)
        if result.is_error and "error-flag" not in self.holds and "error-flag" not in self.forms(result):
            self.lose("error-flag" if result.text.strip() else "tool-error", ".is_error")
        if not jsontext.is_blank(result.artifact):
            self._lose_unless_held("artifact", ".artifact", result)
        return result if self.own else self._fit_tool_name(result, position)

    def _fit_tool_name(self, result: ToolResult, position: int) -> ToolResult:
        if not result.name:
            if not self.abilities.names_results:
                return result
            name = self._call_name(position)
            if name is None and self.abilities.calls == "legacy":
                self.notes.append(("unknown-tool-name", self.origins[position], ".name", None))
                name = "unknown"
            return replace(result, name=name)
        if ToolResult not in self.abilities.named and result.name != self._call_name(position):
            self.notes.append(("name", self.origins[position], ".name", None))
        return result

    def _fit_speaker(self, message: Message, position: int) -> Message:
        if (message.name and type(message) in self.abilities.named) or "name" in self.forms(message):
            return message
        if self._speakers is None:
            self._speakers = set(roles_with_several_speakers(self._source))
        if message.name:
            self.lose(
                "speaker-names" if role_of(self._source[position]) in self._speakers else "name", ".name"
            )
        return replace(message, name=None)

    def _lose_unless_held(self, code: str, place: str, message: Message) -> bool:
        """Whether it is held. A reader names a loss code as a form where the source has a place for it."""
        if code in self.holds or (self.own and code in self.forms(message)):
            return True
        self.notes.append((code, self.index, place, None))
        return False

    def _saw_call_id(self, call_id: str | None) -> None:
        if not self.own:
            self._lacks_ids |= call_id is None
            self._modern |= call_id is not None

    def _call_place(self, position: int) -> CallPlace | None:
        if self._pairs is None:
            self._pairs = pair(self._source)
        return self._pairs.get(position)

    def _pairs_of(self, fitted: list[Message]) -> dict[int, CallPlace]:
        """The source's pairs hold as long as no message or part has moved."""
        return pair(fitted) if self._pairs is None or self._reshaped else self._pairs

    def _call_name(self, position: int) -> str | None:
        place = self._call_place(position)
        return place and call_at(self._source, place).name

    def _with_ids(self, messages: list[Message]) -> list[Message]:
        done = with_call_ids(messages, self._pairs_of(messages))
        for position in compress(count(), map(is_not, messages, done)):
            self.notes.append(("generated-id", self.origins[position], _id_place(done[position]), None))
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
                notes["call-id", index, _id_place(message), None] = None
            if type(message) is ToolResult:
                old, new = pairs.get(position), new_pairs.get(at)
                if (old and call_at(messages, old)) is not (new and call_at(linked, new)):
                    notes["call-pairing", index, ".call_id", None] = None
        self.notes += notes
        self._rearrange([position for position, _ in split])
        return done


def _id_place(message: Message) -> str:
    return ".call_id" if type(message) is ToolResult else ".parts"
