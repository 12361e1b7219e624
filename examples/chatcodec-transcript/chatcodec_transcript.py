"""A help desk's transcripts: [{"who": "customer", "says": "Hello", "ref": "m1"}]."""

from typing import Literal

from chatcodec.model import AssistantMessage, SystemMessage, Text, UserMessage
from chatcodec.plugin import NO, SURE, Abilities, Dialect, Reader, Wire, Writer, load

KINDS = {"note": SystemMessage, "customer": UserMessage, "agent": AssistantMessage}
SPEAKERS = {kind: who for who, kind in KINDS.items()}


class Line(Wire):
    who: Literal["note", "customer", "agent"]
    says: str
    ref: str | None = None


class TranscriptReader(Reader):
    @staticmethod
    def claim(raw):
        return SURE if isinstance(raw, dict) and "who" in raw else NO

    def load(self, raw):
        return load(raw, Line)

    def read_message(self, line):
        parts = (Text(line.says),) if line.says else ()
        return KINDS[line.who](parts, id=line.ref, **self.pockets(line))


class TranscriptWriter(Writer):
    def write_message(self, message):
        line = {"who": SPEAKERS[type(message)], "says": self.joined_text(message.parts)}
        if message.id is not None:
            line["ref"] = message.id
        return self.place(message, line)


TRANSCRIPT = Dialect(
    name="transcript",
    summary="a help desk's transcripts",
    family="transcript",
    reader=TranscriptReader,
    writer=TranscriptWriter,
    abilities={None: Abilities(holds=frozenset({"message-id"}))}.get,
)
