"""Fitting one message to a target: its role, its fields and, through `PartFitter`, its parts."""

from collections.abc import Sequence

from msgspec.structs import replace

from chatcodec.dialects.fit_parts import PartFitter, is_hollow
from chatcodec.history.pairing import CallPlace, call_at, pair
from chatcodec.history.roles import role_of, roles_with_several_speakers
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    CustomMessage,
    Message,
    OpaqueMessage,
    Part,
    SystemMessage,
    ToolCall,
    ToolResult,
    UserMessage,
    jsontext,
)

STANDARD_ROLES = ("user", "assistant")


class MessageFitter(PartFitter):
    """Reports what the target cannot hold. Parts are taken out; the writer skips other fields."""

    # For each fitted message, the index of the source message that it came from.
    origins: Sequence[int]

    def narrow_parts(self, parts: Sequence[Part], message: Message) -> Sequence[Part]:
        """For limits on an assistant's parts together. Text followed by calls does not come here."""
        return self.in_order(parts)

    def holds_role(self, role: str) -> bool:
        return "custom-role" in self.holds

    def holds_opaque(self, message: OpaqueMessage) -> bool:
        return self.own and message.dialect == self.family

    def is_own(self, message: Message) -> bool:
        return message.spelling is not None and message.spelling.dialect == self.keeps

    def _start(self, messages: Sequence[Message]) -> None:
        """Take the history whose messages will be fitted, by their position in it."""
        self._source = messages
        self._pairs: dict[int, CallPlace] | None = None
        self._dropped_calls: set[CallPlace] = set()
        self._speakers: set[str] | None = None
        # What the calls are like that do not keep their spelling: without an id; or with one, or parallel.
        self._lacks_ids = self._modern = False

    def _fit_message(self, message: Message, position: int, plain_parts: bool) -> Message | None:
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
        if message.name and type(message) in self.abilities.named:
            return message
        if self.own and "name" in self.forms(message):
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

    def _call_name(self, position: int) -> str | None:
        place = self._call_place(position)
        return place and call_at(self._source, place).name
