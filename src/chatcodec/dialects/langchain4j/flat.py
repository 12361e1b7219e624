"""The flat file store that many LangChain4j applications use: `{"type": "userMessage", "message": text}`."""

from typing import Any

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from chatcodec.dialects import wire as wires
from chatcodec.dialects.fit import QuickWriters
from chatcodec.dialects.langchain4j import java
from chatcodec.dialects.langchain4j.write import JacksonWriter
from chatcodec.dialects.reader import MAYBE, NO, SURE, Reader, require_content
from chatcodec.dialects.wire import Unknown, Wire, tag_of
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    DecodeError,
    Extra,
    Message,
    OpaqueMessage,
    SystemMessage,
    Text,
    UserMessage,
    jsontext,
)


class Entry(Wire, tag_field="type"):
    message: str | UnsetType | None = UNSET


class SystemEntry(Entry, tag="systemMessage"):
    pass


class UserEntry(Entry, tag="userMessage"):
    pass


class AiEntry(Entry, tag="aiMessage"):
    pass


_ENTRIES = wires.choices(SystemEntry | UserEntry | AiEntry)
_KINDS: dict[type, type[SystemMessage | UserMessage | AssistantMessage]] = {
    SystemEntry: SystemMessage,
    UserEntry: UserMessage,
    AiEntry: AssistantMessage,
}
_TAGS = {UserMessage: "userMessage", AssistantMessage: "aiMessage", AssistantChunk: "aiMessage"}


class FlatReader(Reader):
    wire_type = SystemEntry | UserEntry | AiEntry

    @staticmethod
    def claim(raw: Any) -> int:
        tag = tag_of(raw)
        return SURE if tag in _ENTRIES else MAYBE if tag and "message" in raw else NO

    def load(self, raw: Any) -> Wire:
        if not tag_of(raw):
            raise DecodeError("expected an object with `type` and `message`", remedy="check the dialect")
        return wires.load(raw, _ENTRIES.get(tag_of(raw), Unknown))

    def read_message(self, entry: Entry | Unknown) -> Message:
        if type(entry) is Unknown:
            return OpaqueMessage(dialect=self.family, value=jsontext.copy(entry.value))
        message = _KINDS[type(entry)]((Text(entry.message),) if entry.message else ())
        if entry.rest is None:
            return message
        if entry.message is UNSET:
            require_content(entry)
        return replace(message, **self.pockets(entry))


class FlatWriter(JacksonWriter):
    def understands(self, extra: Extra) -> bool:
        # The store's reader throws on any other key.
        return extra.dialect == self.family and (self.own or self.index is None)

    def quick_writers(self) -> QuickWriters:
        return QuickWriters(self._checked_entry, self._checked_entry, system=self._checked_entry)

    def _checked_entry(self, message: Message, text: str) -> dict[str, Any]:
        return _entry(message, self.checked(text))

    def write_message(self, message: Message) -> Any:
        if type(message) is OpaqueMessage:
            return self.value(message.value)
        text = self.joined_text(message.parts)
        if java.is_blank(text) and not (self.own or isinstance(message, AssistantMessage)):
            text = self.placeholder()
        return self.place(message, _entry(message, text))


def _entry(message: Message, text: str) -> dict[str, Any]:
    return {"type": _TAGS.get(type(message), "systemMessage"), "message": text}
