"""The base of every dialect's reader."""

from collections.abc import Sequence
from typing import Any, ClassVar

from msgspec.structs import replace

from chatcodec.dialects.base import Dialect
from chatcodec.dialects.envelope import CONTENT_KEYS, REQUEST, Envelope
from chatcodec.dialects.wire import Leftovers, Wire
from chatcodec.model import Conversation, DecodeError, Extra, KeyPath, Message, Spelling, jsontext

# How well a message fits a dialect: not at all, as it would fit others too, or only this one.
NO, MAYBE, SURE = 0, 1, 2

# The forms and leftovers of a wire Struct, to which mapping code adds.
Pockets = tuple[list[str], Leftovers]


def pockets_of(wire: Wire) -> Pockets:
    rest = wire.rest
    return ([], []) if rest is None else (list(rest.forms), list(rest.keys))


class Reader:
    """Reads one conversation. A dialect gives `claim`, `load` and `read_message`."""

    # The key under which a record or request holds its messages.
    list_key: ClassVar[str] = "messages"
    # For the fast route: the union of message Structs, and the keys that usually stand beside the list.
    wire_type: ClassVar[Any] = None
    request_keys: ClassVar[tuple[str, ...]] = ()
    other_list_keys: ClassVar[tuple[str, ...]] = ()
    # Input that holds one of these needs `load`, although the Structs would take it.
    loose_markers: ClassVar[tuple[bytes, ...]] = ()
    # Keys of a message that no Struct of `wire_type` has: those that `load` reads, and those `claim` does.
    loose_keys: ClassVar[frozenset[str]] = frozenset()
    telling_keys: ClassVar[frozenset[str]] = frozenset()
    # Keys that hold something a model reads, where a message has them and the mapping does not use them.
    content_keys: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.family = dialect.family
        # The dialect to record spelling for; None when nothing will be written back to it.
        self.spells: str | None = None

    @staticmethod
    def claim(raw: Any) -> int:
        """Whether a parsed message is this dialect's: NO, MAYBE or SURE."""
        raise NotImplementedError

    @staticmethod
    def claim_request(request: dict[str, Any]) -> bool:
        """Whether the keys around the messages are this dialect's alone."""
        return False

    @classmethod
    def recognises(cls, envelope: Envelope) -> bool:
        """Whether messages that the Structs took, in a request that nobody claims, are this dialect's."""
        return True

    @staticmethod
    def may_be_marked(wires: Sequence[Any]) -> bool:
        """False spares the search for the `loose_markers`."""
        return True

    @classmethod
    def find_items(cls, request: dict[str, Any]) -> tuple[Any, str] | None:
        """The messages of a request and their path in it, with "{}" for the index."""
        key = cls.list_key
        return (request[key], f".{key}[{{}}]") if key in request else None

    def load(self, raw: Any) -> Any:
        """Type one parsed message."""
        raise NotImplementedError

    def name_of(self, wires: Sequence[Any]) -> str:
        """Which of the family's dialects wrote these messages."""
        return self.dialect.name

    def read_message(self, wire: Any) -> Message:
        raise NotImplementedError

    def read_messages(self, wires: Sequence[Any], path: str) -> list[Message]:
        messages: list[Message] = []
        try:
            for wire in wires:
                messages.append(self.read_message(wire))
        except DecodeError as error:
            raise within(error, path.format(len(messages))) from None
        return messages

    def read(self, envelope: Envelope, wires: Sequence[Any]) -> Conversation:
        messages = tuple(self.read_messages(wires, envelope.path))
        if envelope.request is None:
            return Conversation(messages)
        request = dict(envelope.request)
        request.pop(self.list_key, None)
        if not (request or envelope.outside):
            return Conversation(messages, envelope.id)
        return self.read_request(Conversation(messages, envelope.id), request, list(envelope.outside))

    def read_request(
        self, conversation: Conversation, request: dict[str, Any], leftovers: Leftovers
    ) -> Conversation:
        """Keep the rest of the request as extras. A dialect first takes out the keys that it models."""
        leftovers += [((REQUEST, key), value) for key, value in request.items()]
        if not leftovers:
            return conversation
        return replace(conversation, extras=conversation.extras + self.extras(leftovers, CONTENT_KEYS))

    def extras(self, leftovers: Leftovers, content_keys: frozenset[str] | None = None) -> tuple[Extra, ...]:
        """The leftovers that say something. The blank ones are spelling, which is found later."""
        content_keys = self.content_keys if content_keys is None else content_keys
        extras = []
        for path, value in leftovers:
            key = path[-1]
            if not isinstance(key, str):
                raise DecodeError("an object has a key that is no string", remedy="make its keys strings")
            if not (type(value) is int or (type(value) is str and value)):
                if not value and jsontext.is_blank(value):
                    continue
                value = jsontext.copy(value)
            extras.append(Extra(self.family, path, value, key in content_keys and could_be_read(path, value)))
        return tuple(extras)

    def spelling(self, forms: Sequence[str]) -> Spelling | None:
        return Spelling(self.spells, tuple(forms)) if forms and self.spells else None

    def pockets(self, wire: Wire, *forms: str, leftovers: Leftovers | None = None) -> dict[str, Any]:
        """The keyword arguments that give a node its wire's unknown keys and these forms."""
        if (rest := wire.rest) is not None:
            forms = rest.forms + forms
            leftovers = rest.keys + leftovers if leftovers else rest.keys
        return {"extras": self.extras(leftovers) if leftovers else (), "spelling": self.spelling(forms)}


def could_be_read(path: KeyPath, value: Any) -> bool:
    """Counts and settings share names with content: `audio` tokens, or the `reasoning` effort of a reply."""
    return isinstance(value, (str, list, dict)) and "response_metadata" not in path


def within(error: DecodeError, path: str) -> DecodeError:
    """An error about a value, placed at that value's path."""
    error.path = path + error.path[1:]
    return error


def require_content(wire: Wire) -> None:
    """For a message that has no content key and no call: its text is probably under an unknown key."""
    for path, value in wire.rest.keys if wire.rest else ():
        if not jsontext.is_blank(value):
            raise DecodeError(
                f"the message has no content, but has the unknown key {str(path[-1])[:40]!r}",
                remedy="if the text is there, rename that key; if there is none, add empty content",
            )
