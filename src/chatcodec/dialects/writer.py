"""The base of every dialect's writer."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import compress, count
from operator import not_
from typing import Any, ClassVar

from msgspec.structs import replace

from chatcodec.dialects import envelope
from chatcodec.dialects.base import Target
from chatcodec.dialects.envelope import REQUEST
from chatcodec.dialects.fit import Fitter
from chatcodec.dialects.spelling import apply_patches, find_patches, unspelled
from chatcodec.dialects.usage import HELD_BY_RESPONSE
from chatcodec.model import (
    Conversation,
    Extra,
    Message,
    Node,
    Part,
    Patch,
    Spelling,
    Text,
    Tool,
    ToolCall,
    jsontext,
)
from chatcodec.model.jsontext import as_builtins

PLACEHOLDER = "(empty)"

_LARGEST_EXACT_DOUBLE = 2**53
# With the first digit apart, the search is twice as quick.
_MAY_BE_LARGE = re.compile("[0-9][0-9]{15}").search


class Writer(Fitter):
    """Writes one conversation. A dialect gives `narrow`, and `write_message`, which makes lists and dicts."""

    # Whether the target's own parser reads these as doubles.
    rounds_integers = False
    rounds_decimals = False
    # The form of a conversation that came as the provider's response.
    response_form: ClassVar[str | None] = None

    def __init__(self, target: Target, signatures_from: str | None = None) -> None:
        super().__init__(target, signatures_from)
        # What the user should know although nothing is lost.
        self.advice: dict[str, None] = {}
        self.wrote_non_finite = False
        # Whether `as_builtins` makes of the document just what parsing its JSON would.
        self.is_parsed = True
        self.items: list[Any] = []
        self._placed: set[int] = set()

    def write_message(self, message: Message) -> Any:
        raise NotImplementedError

    def write_request(
        self, conversation: Conversation, items: list[Any], forms: tuple[str, ...]
    ) -> dict[str, Any]:
        """The object around the messages. `forms` are those of the conversation's envelope."""
        return {self.target.dialect.reader.list_key: items}

    def assemble(self, written: list[Any]) -> list[Any]:
        """The wire items, for a dialect in which they are not one to one with what `write_message` gave."""
        return written

    def holds_tools(self, forms: tuple[str, ...]) -> bool:
        return "tool-definitions" in self.holds

    def check_declared_name(self, tool: Tool, place: str) -> None:
        """The name stays as it is, since the application dispatches on it."""
        shape = self.abilities.rules.declared_name
        if shape and not self.own and not shape.fits(tool.name):
            self.lose("tool-name", f"{place}.name")

    def is_response(self, messages: Sequence[Message]) -> bool:
        """Whether a response can still hold the messages, which may have been edited."""
        return False

    def write(self, conversation: Conversation, record: bool = False) -> Any:
        """The whole document; with `record`, as one line of JSON Lines. It may hold Structs."""
        if conversation.spelling and self.response_form in conversation.spelling.forms:
            if conversation.spelling.dialect == self.keeps and self.is_response(conversation.messages):
                self.holds |= HELD_BY_RESPONSE
            else:
                conversation = replace(conversation, spelling=None)
        self.items = items = self.assemble(self.write_messages(conversation.messages))
        self.index = None
        spelling = conversation.spelling and self._kept_envelope(conversation, record)
        forms = spelling.forms if spelling else self._default_envelope(record)
        self.own = spelling is not None
        if spelling:
            # Patches and messages as JSON text need dicts.
            self.items = items = as_builtins(items)
        if conversation.extras:
            conversation = self.fit_extras(conversation)
        if conversation.id is not None and not envelope.id_key(forms):
            self.lose("conversation-id", ".id")
        if conversation.tools and not ("object" in forms and self.holds_tools(forms)):
            for number in range(len(conversation.tools)):
                self.lose("tool-definitions", f".tools[{number}]")
            conversation = replace(conversation, tools=())
        document = self._write_envelope(conversation, items, forms)
        if spelling and spelling.patches:
            document = apply_patches(document, spelling.patches, self.value)
        if "strings" in forms:
            items[:] = [jsontext.text_of(item) for item in items]
        if "text" in forms:
            document = envelope.with_messages(document, forms, jsontext.text_of(items))
        if self.pending:
            self.notes += [note for note in self.pending if id(note[3]) not in self._placed]
        return document

    def dump(self, value: Any) -> bytes:
        """JSON text of what `write` gave, or of one of its items."""
        return jsontext.dumps(as_builtins(value)) if self.wrote_non_finite else jsontext.dumps_finite(value)

    def write_messages(self, messages: Sequence[Message]) -> list[Any]:
        fitted = self.fit(messages)
        items = self.written
        if all(items):
            return items
        for position in compress(count(), map(not_, items)):
            message, self.index = fitted[position], self.origins[position]
            if message.spelling is None or message.spelling.dialect != self.keeps:
                items[position] = self.write_message(message)
            else:
                self.own = True
                item, patches = self.write_message(message), message.spelling.patches
                items[position] = apply_patches(item, patches, self.value) if patches else item
                self.own = False
        return items

    def _default_envelope(self, record: bool) -> tuple[str, ...]:
        if self.abilities.document == "line":
            return ("object",)
        if self.abilities.document == "request":
            return ("object", "id", "request") if record else ("object",)
        return ("object", "id") if record else ()

    def _kept_envelope(self, conversation: Conversation, record: bool) -> Spelling | None:
        spelling = conversation.spelling
        if spelling is None or self.keeps is None or spelling.dialect != self.keeps:
            return None
        if "object" not in spelling.forms and conversation.tools:
            return None
        if record and conversation.id is not None and not envelope.id_key(spelling.forms):
            return replace(spelling, forms=(*spelling.forms, "id")) if "object" in spelling.forms else None
        return spelling

    def _write_envelope(self, conversation: Conversation, items: list[Any], forms: tuple[str, ...]) -> Any:
        if "object" not in forms:
            return items[0] if "single" in forms and len(items) == 1 else items
        request = self.write_request(conversation, items, forms)
        if not conversation.extras:
            return envelope.wrap(request, conversation.id, forms)
        inside = [extra for extra in conversation.extras if extra.path[:1] == (REQUEST,)]
        if conversation.id is not None and envelope.WRAPPERS.keys().isdisjoint(forms):
            # A batch result's response has an id too, which must not take the place of the conversation's.
            inside = [extra for extra in inside if extra.path[1:] != (envelope.id_key(forms),)]
        self.place_request_extras(inside, request)
        document = envelope.wrap(request, conversation.id, forms)
        if self.own:
            self.place_each(
                [extra for extra in conversation.extras if id(extra) not in self._placed], document
            )
        return document

    def place_request_extras(self, extras: Sequence[Extra], request: dict[str, Any]) -> None:
        self.place_each(extras, {REQUEST: request})

    def place(self, node: Node, written: dict[str, Any]) -> dict[str, Any]:
        """Put a node's extras into the object written for it. One that finds no place is reported."""
        if node.extras:
            self.place_each(node.extras, written)
        return written

    def place_each(self, extras: Sequence[Extra], written: dict[str, Any]) -> None:
        for extra in extras:
            parent: Any = written
            for key in extra.path[:-1]:
                parent = parent.get(key) if isinstance(parent, dict) else None
            if not isinstance(parent, dict) or not extra.path:
                continue
            present, value = parent.get(extra.path[-1]), extra.value
            if jsontext.is_blank(present) or (extra.shadows and self.own):
                parent[extra.path[-1]] = self.value(value, ".extras")
            elif type(present) is dict and type(value) is dict and present.keys().isdisjoint(value):
                # The model holds some keys of this object, and the extra the others.
                present.update(self.value(value, ".extras"))
            else:
                continue
            self._placed.add(id(extra))

    def value(self, value: Any, place: str = "") -> Any:
        """A copy of a free-form value for the output, its numbers checked against the target's parser."""
        codes: dict[str, None] = {}

        def check(scalar: Any) -> Any:
            if jsontext.is_non_finite(scalar):
                if not (self.own or "non-finite-number" in self.holds):
                    codes["non-finite-number"] = None
                    return None
                self.wrote_non_finite = True
            elif (
                type(scalar) is int
                and abs(scalar) > _LARGEST_EXACT_DOUBLE
                and self.rounds_integers
                and not self.own
            ):
                codes["large-integer"] = None
            elif type(scalar) is Decimal and self.rounds_decimals and not self.own:
                codes["long-decimal"] = None
            if type(scalar) is Decimal:
                self.is_parsed = False
            return scalar

        copied = jsontext.copy(value, check)
        for code in codes:
            self.lose(code, place)
        return copied

    def arguments(self, call: ToolCall) -> dict[str, Any] | None:
        """A call's arguments for a target that stores an object; None if they are something else."""
        text = call.arguments
        if (arguments := self.plain_arguments(call)) is not None:
            return arguments
        if not text.strip():
            self.lose("blank-arguments", ".parts")
            return {}
        arguments = jsontext.parse_object(text)
        return arguments and dict(self.value(arguments, ".parts"))

    def plain_arguments(self, call: ToolCall) -> dict[str, Any] | None:
        """A call's arguments if they are an object with nothing to report."""
        text = call.arguments
        return None if self.rounds_integers and _MAY_BE_LARGE(text) else jsontext.parse_plain_object(text)

    def joined_text(self, parts: Sequence[Part]) -> str:
        """The text parts for a target that has one string."""
        if len(parts) == 1 and type(parts[0]) is Text:
            return parts[0].text
        texts = [part.text for part in parts if type(part) is Text and part.text]
        if len(texts) > 1:
            self.lose("parts-joined", ".parts")
        return "\n".join(texts)

    def placeholder(self) -> str:
        self.lose("empty-text", ".parts")
        return PLACEHOLDER

    def learn(self, conversation: Conversation, source: envelope.Envelope, document: Any) -> Conversation:
        """Complete the spelling of what was just read, so that writing it gives `document` again."""
        if conversation.spelling and self.response_form in conversation.spelling.forms:
            self.holds |= HELD_BY_RESPONSE
        messages = tuple(self.learn_messages(conversation.messages, source))
        name = self.target.dialect.name
        forms = source.forms + (conversation.spelling.forms if conversation.spelling else ())
        learned = replace(conversation, messages=messages, spelling=Spelling(name, forms))
        patches: tuple[Patch, ...] = ()
        if source.request is not None and not self._frame_comes_back(learned, source, document):
            bare = Spelling(name, tuple(form for form in forms if form not in ("strings", "text")))
            trial = self.again()
            written = trial.write(replace(learned, spelling=bare))
            if not all(map(self.may_keep, conversation.messages)):
                # No patch may bring back a message that had to be respelled.
                document = envelope.with_messages(document, forms, trial.items)
            patches = find_patches(written, document)
        if not patches and forms == self._default_envelope(record=False) and not self._needs_own(learned):
            return replace(learned, spelling=None)
        return replace(learned, spelling=Spelling(name, forms, patches))

    def _frame_comes_back(self, conversation: Conversation, source: envelope.Envelope, document: Any) -> bool:
        """Whether all around the messages is written as it came. False only costs a trial of the whole."""
        request = {self.target.dialect.reader.list_key: source.items}
        return bool(document == envelope.wrap(request, conversation.id, source.forms))

    def _needs_own(self, conversation: Conversation) -> bool:
        """Whether the envelope holds something, such as NaN, that is kept only under its own spelling."""
        if not (conversation.extras or conversation.tools):
            return False
        trial = self.again()
        trial.write(replace(conversation, messages=(), spelling=None))
        return bool(trial.notes)

    def learn_messages(self, messages: Sequence[Message], source: envelope.Envelope) -> list[Message]:
        """An ordinary message, which is written back as it came without any spelling, is left with none."""
        items = source.items
        learned = [unspelled(message) for message in messages]
        trial = self.again()
        written = as_builtins(trial.write_messages(learned))
        if not trial.notes and not trial.pending and written == items:
            return learned
        by_index = dict(zip(trial.origins, written, strict=True))
        unplaced = [note for note in trial.pending if id(note[3]) not in trial._placed]
        changed = {note[1] for note in trial.notes + unplaced}
        spellings = {
            index: message.spelling or Spelling(self.target.dialect.name)
            for index, message in enumerate(messages)
            if (index in changed or by_index.get(index) != items[index]) and self.may_keep(message)
        }
        spelled = [replace(messages[index], spelling=spelling) for index, spelling in spellings.items()]
        rewritten = self.again().write_messages(spelled)
        for (index, spelling), message, item in zip(spellings.items(), spelled, rewritten, strict=True):
            if patches := find_patches(item, items[index]):
                message = replace(message, spelling=Spelling(spelling.dialect, spelling.forms, patches))
            learned[index] = message
        return learned

    def may_keep(self, message: Message) -> bool:
        """False for a message in a sibling dialect's vocabulary, which this one must respell."""
        return True

    def again(self) -> "Writer":
        """A writer for the same target that has reported nothing."""
        writer = type(self)(self.target)
        writer.holds = self.holds
        return writer
