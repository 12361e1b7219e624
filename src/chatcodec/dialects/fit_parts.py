"""Fitting one message's parts to a target: what it cannot hold is taken out and reported."""

from collections.abc import Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from chatcodec.dialects.base import Target
from chatcodec.dialects.reader import could_be_read
from chatcodec.dialects.report import Note
from chatcodec.dialects.spelling import fingerprint
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    Extra,
    Media,
    Message,
    Node,
    OpaquePart,
    Part,
    Reasoning,
    Refusal,
    Signature,
    Text,
    ToolCall,
    jsontext,
)

N = TypeVar("N", bound=Node)

# The loss when `narrow` changes a field.
_FIELD_CODES = {
    "signature": "signature",
    "cache": "cache-control",
    "citations": "citation",
    "detail": "image-detail",
    "name": "file-name",
    "mime_type": "media-type",
    "url": "url-encoded",
    "id": "reasoning-id",
}
_PART_CODES: dict[type, str] = {Reasoning: "reasoning", ToolCall: "tool-call", OpaquePart: "opaque-part"}
_TEXT_KEYS = frozenset({("text",), ("message",), ("body",), ("value",)})


def _may_be_its_text(extra: Extra) -> bool:
    """Beside null or empty content, applications keep a message's words under one of these keys."""
    return extra.path[-1:] in _TEXT_KEYS and could_be_read(extra.path, extra.value)


def is_hollow(part: Part) -> bool:
    """OpenAI's models leave reasoning with no text and no signature, of which only the id can be lost."""
    if type(part) is not Reasoning or part.text or part.signature is not None:
        return False
    # The text may be under any other key.
    return all(type(extra.value) is int or extra.path == ("id",) for extra in part.extras)


class PartFitter:
    """A dialect says what it keeps of a part, in `narrow`; the losses follow from the difference."""

    def __init__(self, target: Target, signatures_from: str | None = None) -> None:
        self.target = target
        self.abilities = target.abilities
        self.holds = target.abilities.holds
        self.family = target.dialect.family
        # Those whose extras may have a place here; `understands` decides.
        self.families: tuple[str, ...] = (self.family,)
        self.signatures_from = signatures_from
        # The dialect whose spelling is kept; a variant always respells.
        self.keeps = target.dialect.name if target.variant is None else None
        self.notes: list[Note] = []
        # The source index of the message at hand, and whether it is spelled in the dialect that is kept.
        # Such a message may hold all that the dialect's reader accepts.
        self.index: int | None = None
        self.own = False
        # Extras that the writer should find a place for, and their losses if it does not.
        self.pending: list[Note] = []

    def narrow(self, part: Part, message: Message) -> Part | None:
        """What the target keeps of a part, or None. Plain text and plain calls do not come here."""
        return self.bare(part) if type(part) in (Text, Refusal, ToolCall) else None

    def rank(self, part: Part) -> int:
        """For a target that keeps an assistant's kinds of part in separate fields: their order."""
        return 0

    def understands(self, extra: Extra) -> bool:
        return extra.dialect == self.family

    @staticmethod
    def bare(part: Part) -> Part:
        """The part without signature, cache mark and citations."""
        if type(part) is Text and part.citations:
            part = replace(part, citations=())
        return replace(part, signature=None, cache=None) if part.signature or part.cache else part

    def forms(self, node: Node) -> tuple[str, ...]:
        """The forms to write a node in: its own if the message at hand keeps its spelling, else none."""
        spelling = node.spelling
        return spelling.forms if self.own and spelling and spelling.dialect == self.keeps else ()

    def is_plain(self, part: Text | Reasoning | Refusal) -> bool:
        """Whether a part is its text and no more. Another dialect's spelling must not count."""
        return replace(part, spelling=None) == type(part)(part.text) and not self.forms(part)

    def lose(self, code: str, place: str = "") -> None:
        """Report a loss at a path inside the message at hand."""
        self.notes.append((code, self.index, place, None))

    def fit_extras(self, node: N, place: str = "") -> N:
        kept = self.kept_extras(node, place)
        return node if len(kept) == len(node.extras) else replace(node, extras=kept)

    def kept_extras(self, node: Node, place: str = "") -> tuple[Extra, ...]:
        """The extras that the target understands. The others are reported, unless an edit voided them."""
        kept = []
        is_empty = not getattr(node, "parts", True)
        for extra in node.extras:
            if extra.shadows is None or extra.shadows == fingerprint(node):
                is_content = extra.content or (is_empty and _may_be_its_text(extra))
                note = ("extra-content" if is_content else "unknown-key", self.index, place, extra)
                if extra.dialect in self.families and extra.path and self.understands(extra):
                    kept.append(extra)
                    self.pending.append(note)
                else:
                    self.notes.append(note)
        return tuple(kept)

    def fit_parts(self, message: Message) -> list[Part | None]:
        """Each part as the target keeps it, or None."""
        return [
            part
            if type(part) is Text and not (part.citations or part.extras or part.signature or part.cache)
            else self._fit_part(part, message, f".parts[{position}]")
            for position, part in enumerate(message.parts)
        ]

    def in_order(self, parts: Sequence[Part]) -> Sequence[Part]:
        ranks = [self.rank(part) for part in parts]
        if ranks == sorted(ranks):
            return parts
        self.lose("parts-reordered", ".parts")
        return sorted(parts, key=self.rank)

    def _fit_part(self, source: Part, message: Message, place: str) -> Part | None:
        noted, pending = len(self.notes), len(self.pending)
        part = self.fit_extras(source, place) if source.extras else source
        part = self._substitute(part, message, place)
        misplaced = type(part) is ToolCall and (
            self.abilities.calls == "none" or not isinstance(message, AssistantMessage)
        )
        kept = None if misplaced else self.narrow(part, message)
        if kept is None and is_hollow(source):
            self._report_changes(part, Reasoning(), place)
            return None
        if kept is None:
            # The loss of the part covers its details.
            del self.notes[noted:], self.pending[pending:]
            self.lose(part.kind if isinstance(part, Media) else _PART_CODES[type(part)], place)
            return None
        if kept is not part and kept != part:
            self._report_changes(part, kept, place)
        if type(kept) is Text and type(part) is Text and any(each.extras for each in kept.citations):
            # `narrow` may have left some out, and a loss names the place in the source.
            numbers = {id(each.extras): number for number, each in enumerate(part.citations)}
            citations = [
                self.fit_extras(each, f"{place}.citations[{numbers[id(each.extras)]}]")
                for each in kept.citations
            ]
            kept = replace(kept, citations=tuple(citations))
        return kept

    def with_signer(self, part: Part) -> Part:
        """A signature that names no provider gets the one that the caller named."""
        if part.signature is None or part.signature.provider is not None:
            return part
        return replace(part, signature=Signature(part.signature.value, self.signatures_from))

    def _substitute(self, part: Part, message: Message, place: str) -> Part:
        if self.signatures_from:
            part = self.with_signer(part)
        if type(part) is Refusal:
            if "refusal-as-text" not in self.holds or not (self.own or isinstance(message, AssistantMessage)):
                self.lose("refusal-as-text", place)
                return Text(part.text, extras=part.extras, signature=part.signature, cache=part.cache)
        elif type(part) is ToolCall and part.custom and not self.own:
            # A chunk's fragments of calls have no flag for free text.
            if "custom-call" not in self.holds or type(message) is AssistantChunk:
                self.lose("custom-call", place)
                return replace(part, custom=False, arguments=jsontext.text_of({"input": part.arguments}))
        return part

    def _report_changes(self, part: Part, kept: Part, place: str) -> None:
        for name, code in _FIELD_CODES.items():
            before: Any = getattr(part, name, None)
            if (before or None) != (getattr(kept, name, None) or None) and not (
                name == "detail" and before == "auto"
            ):
                self.lose(code, f"{place}.{name}")
