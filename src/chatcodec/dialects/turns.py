"""Anthropic's and Gemini's turns: results sit in a user's turn, and the system prompt beside the turns."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from msgspec.structs import replace

from chatcodec.dialects.pieces import PieceReader, PieceWriter, forms_of
from chatcodec.dialects.reader import within
from chatcodec.dialects.wire import Leftovers
from chatcodec.model import (
    Conversation,
    DecodeError,
    Message,
    OpaqueMessage,
    Spelling,
    SystemMessage,
    Text,
    ToolCall,
    ToolResult,
    UserMessage,
)

# The forms of a message that stands where it would not by default: in a turn of its own, in the turn before
# it, or, for a system message, among the turns.
_APART, _JOINED, _INLINE = _PLACES = ("apart", "joined", "inline")
# A piece holds that form under this key, so that it differs from a piece in the default place.
_PLACE = "$place"
# The start of the paths of a result's extras that belong to its turn, and not to its block.
_TURN = "$turn"


class TurnReader(PieceReader):
    # The kinds of message that go into the turn of a result directly before them.
    joining: ClassVar[tuple[type, ...]]

    def read_turn(self, wire: Any, messages: list[Message]) -> None:
        """Append the turn's messages. Where there are several, each part or result stands for one block."""
        raise NotImplementedError

    @staticmethod
    def plain_prompt(piece: dict[str, Any]) -> str | None:
        """The text of a system prompt that is one text and no more, which needs no `load`."""
        raise NotImplementedError

    def read_messages(self, wires: Sequence[Any], path: str) -> list[Message]:
        messages: list[Message] = []
        read_turn = self._read_placed_turn if self.spells else self.read_turn
        try:
            for wire in wires:
                read_turn(wire, messages)
        except DecodeError as error:
            index = next(at for at, each in enumerate(wires) if each is wire)
            raise within(error, path.format(index)) from None
        return messages

    def _read_placed_turn(self, wire: Any, messages: list[Message]) -> None:
        """Read a turn, and note each message that does not stand where it would by default."""
        start = len(messages)
        self.read_turn(wire, messages)
        for index in range(start, len(messages)):
            message = messages[index]
            joins = index > 0 and type(messages[index - 1]) is ToolResult and type(message) in self.joining
            if type(message) is SystemMessage:
                messages[index] = self.with_forms(message, _INLINE)
            elif joins != (index > start):
                messages[index] = self.with_forms(message, _APART if joins else _JOINED)

    def with_turn_keys(self, first: Message, leftovers: Leftovers) -> Message:
        """A turn's unknown keys go to its first message."""
        if type(first) is ToolResult:
            leftovers = [((_TURN, *path), value) for path, value in leftovers]
        return replace(first, extras=first.extras + self.extras(leftovers))

    def with_system(self, messages: tuple[Message, ...], piece: Any, path: str) -> tuple[Message, ...]:
        if (prompt := self.plain_prompt(piece)) is not None:
            return (SystemMessage((Text(prompt),)), *messages)
        system: list[Message] = []
        try:
            self.read_turn(self.load(piece), system)
        except DecodeError as error:
            error.path = path + error.path[1:].removeprefix(".content")
            raise
        return (*system, *messages)


class TurnWriter(PieceWriter):
    # The key under which a turn holds its blocks.
    blocks_key: ClassVar[str]
    joining: ClassVar[tuple[type, ...]]
    # The index of the system prompt's message, until another is joined to it.
    _alone: int | None = None

    def as_blocks(self, content: Any) -> list[Any]:
        """A piece's content as a list, which it must be to share a turn."""
        raise NotImplementedError

    def plain_blocks(
        self, message: Message, of_text: Callable[[str], Any], of_call: Callable[[ToolCall, Any], Any]
    ) -> list[Any]:
        """For a quick writer: the blocks of an assistant's text and calls, or none if any has a loss."""
        blocks = []
        for part in message.parts:
            if type(part) is ToolCall and (arguments := self.plain_arguments(part)) is not None:
                blocks.append(of_call(part, arguments))
            elif type(part) is Text and part.text and not part.text.isspace():
                blocks.append(of_text(part.text))
            else:
                return []
        return blocks

    def holds_opaque(self, message: OpaqueMessage) -> bool:
        return False

    def placed(self, message: Message, piece: dict[str, Any]) -> dict[str, Any]:
        """The piece, marked if its message keeps a place of its own."""
        return _marked(piece, self.forms(message))

    def result_piece(self, result: ToolResult, block: dict[str, Any]) -> dict[str, Any]:
        piece = {"role": "user", self.blocks_key: [block]}
        # An extra may be the object that a deeper one goes into.
        for extra in sorted(result.extras, key=lambda extra: len(extra.path)) if result.extras else ():
            self.place_each([extra], {_TURN: piece} if extra.path[:1] == (_TURN,) else block)
        return self.placed(result, piece) if self.own else piece

    def keeps_text(self, part: Text) -> bool:
        """Both providers reject blank text. Leaving out some that holds anything at all is reported."""
        if self.own or (part.text and not part.text.isspace()) or part.signature:
            return True
        if part.text or part.cache or part.citations:
            self.lose("empty-text", ".parts")
        return False

    def assemble(self, written: list[Any]) -> list[Any]:
        turns: list[Any] = []
        previous: type | None = None
        for index, message, piece in zip(self.origins, self.fitted, written, strict=True):
            kind = type(message)
            place = piece.pop(_PLACE) if _PLACE in piece and message.spelling else None
            if kind is SystemMessage and place != _INLINE:
                self._hoist(piece, index, late=bool(turns))
                continue
            if previous is ToolResult:
                joins = place == _JOINED or (kind in self.joining and place != _APART)
            else:
                joins = place == _JOINED and previous is UserMessage
            if joins:
                self._join(turns[-1], piece)
            else:
                turns.append(piece)
            previous = kind
        return turns

    def _hoist(self, piece: dict[str, Any], index: int, late: bool) -> None:
        if not piece.get(self.blocks_key):
            self.notes.append(("empty-text", index, "", None))
            return
        if late:
            self.notes.append(("system-hoisted", index, "", None))
        if self.system is None:
            self.system, self._alone = piece, index
            return
        self._join(self.system, piece)
        if self._alone is not None:
            # The loss stands at the message that the others are joined to.
            self.notes.append(("turns-regrouped", self._alone, "", None))
            self._alone = None

    def _join(self, turn: dict[str, Any], piece: dict[str, Any]) -> None:
        key = self.blocks_key
        turn[key] = blocks = self.as_blocks(turn[key])
        blocks += self.as_blocks(piece.get(key) or [])
        if len(piece) > 2:
            turn |= piece | turn

    def _kept_envelope(self, conversation: Conversation, record: bool) -> Spelling | None:
        spelling = super()._kept_envelope(conversation, record)
        # A bare list has no place for a system prompt.
        return None if spelling and self.system and "object" not in spelling.forms else spelling

    def cut(self, messages: Sequence[Message], items: Sequence[Any]) -> list[Any]:
        turns: list[list[Message]] = []
        previous = None
        for message in messages:
            forms = message.spelling.forms if message.spelling else ()
            joins = previous is ToolResult and type(message) in self.joining and _APART not in forms
            if joins or _JOINED in forms:
                turns[-1].append(message)
            else:
                turns.append([message])
            previous = type(message)
        pieces = []
        for turn, item in zip(turns, items, strict=True):
            if len(turn) == 1:
                pieces.append(_marked(dict(item), forms_of(turn[0])) if turn[0].spelling else item)
                continue
            start = 0
            for message in turn:
                end = start + (1 if type(message) is ToolResult else len(message.parts))
                piece = dict(item) if start == 0 else {"role": "user"}
                piece[self.blocks_key] = list(item[self.blocks_key][start:end])
                pieces.append(_marked(piece, forms_of(message)))
                start = end
        return pieces


def _marked(piece: dict[str, Any], forms: tuple[str, ...]) -> dict[str, Any]:
    for place in _PLACES:
        if place in forms:
            piece[_PLACE] = place
    return piece
