"""What the dialects share whose wire items are not one to one with messages: the providers' own APIs.

Each message is written as a piece, and `assemble` makes the wire items of the pieces. `cut` does the reverse
to a source, so that spelling is still learned message by message.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

from msgspec.structs import replace

from chatcodec.dialects.base import Target
from chatcodec.dialects.call_ids import acceptable_ids
from chatcodec.dialects.envelope import CONTENT_KEYS, REQUEST, Envelope
from chatcodec.dialects.fit import id_place
from chatcodec.dialects.reader import Reader
from chatcodec.dialects.wire import Leftovers
from chatcodec.dialects.writer import Writer
from chatcodec.history.pairing import calls
from chatcodec.history.rules import Shape
from chatcodec.model import (
    AssistantMessage,
    Conversation,
    Message,
    Node,
    OpaquePart,
    SystemMessage,
    Tool,
    ToolCall,
    ToolResult,
    UserMessage,
)

N = TypeVar("N", bound=Node)

# The form of a conversation that came as a provider's response. The paths of its extras start with the key.
RESPONSE, RESPONSE_KEY = "reply", "$response"


def forms_of(node: Node) -> tuple[str, ...]:
    return node.spelling.forms if node.spelling else ()


def last_reply(messages: Sequence[Message]) -> int | None:
    """The index of the message that a response's usage and model belong to."""
    replies = [index for index, message in enumerate(messages) if isinstance(message, AssistantMessage)]
    return replies[-1] if replies else None


class PieceReader(Reader):
    # Keys of a request that bring in content from elsewhere.
    linking_keys: ClassVar[frozenset[str]] = frozenset()

    @staticmethod
    def system_of(request: dict[str, Any]) -> dict[str, Any] | None:
        """The system prompt beside the messages, as a piece."""
        raise NotImplementedError

    def read(self, envelope: Envelope, wires: Sequence[Any]) -> Conversation:
        """`read_request` gets the whole request, as the messages may be under one of several keys."""
        messages = tuple(self.read_messages(wires, envelope.path))
        if envelope.request is None:
            return Conversation(messages)
        conversation = Conversation(messages, envelope.id)
        return self.read_request(conversation, dict(envelope.request), list(envelope.outside))

    def with_forms(self, node: N, *forms: str) -> N:
        if not (self.spells and forms):
            return node
        return replace(node, spelling=self.spelling((*forms_of(node), *forms)))

    def close(
        self, conversation: Conversation, request: dict[str, Any], leftovers: Leftovers, forms: list[str]
    ) -> Conversation:
        """Keep what remains of the request or response as extras, and the forms as spelling."""
        if not (request or leftovers or self.spells):
            return conversation
        if RESPONSE in forms:
            leftovers += [((RESPONSE_KEY, key), value) for key, value in request.items()]
        else:
            leftovers += [((REQUEST, key), value) for key, value in request.items()]
        if conversation.tools:
            # The forms of a tool count only in an envelope that has spelling.
            forms.append("tools")
        content_keys = CONTENT_KEYS if RESPONSE in forms else CONTENT_KEYS | self.linking_keys
        extras = conversation.extras + self.extras(leftovers, content_keys)
        return replace(conversation, extras=extras, spelling=self.spelling(forms))


class PieceWriter(Writer):
    # Whether the target rejects a call id that is used twice.
    unique_ids: ClassVar[bool] = False
    response_form = RESPONSE

    def __init__(self, target: Target, signatures_from: str | None = None) -> None:
        super().__init__(target, signatures_from)
        self.fitted: Sequence[Message] = ()
        # The piece that goes beside the messages.
        self.system: dict[str, Any] | None = None

    def cut(self, messages: Sequence[Message], items: Sequence[Any]) -> list[Any]:
        """The source's piece for each of the messages that were just read from `items`."""
        raise NotImplementedError

    def write_tool(self, tool: Tool, place: str) -> dict[str, Any]:
        raise NotImplementedError

    def write(self, conversation: Conversation, record: bool = False) -> Any:
        document = super().write(conversation, record)
        if self.system is not None:
            # A store with a row for each message has no other place for it.
            self.items = [self.system, *self.items]
        return document

    def learn_messages(self, messages: Sequence[Message], source: Envelope) -> list[Message]:
        system = self._system_of(source)
        pieces = self.cut(messages, [system, *source.items] if system else source.items)
        return super().learn_messages(messages, replace(source, items=pieces))

    def _system_of(self, source: Envelope) -> dict[str, Any] | None:
        reader = self.target.dialect.reader
        assert issubclass(reader, PieceReader)
        return reader.system_of(source.request or {})

    def _frame_comes_back(self, conversation: Conversation, source: Envelope, document: Any) -> bool:
        key = source.path.removeprefix("$.").removesuffix("[{}]")
        if (
            source.forms != ("object",)
            or RESPONSE in forms_of(conversation)
            or document.get(key) != source.items
        ):
            return False
        # The request with its list left empty.
        frame = replace(conversation, messages=conversation.messages[: bool(self._system_of(source))])
        return bool(self.again().write(frame) == {**document, key: []})

    def fit(self, messages: Sequence[Message]) -> Sequence[Message]:
        self.fitted = super().fit(messages)
        names: set[str] = set()
        call_ids: list[str | None] = []
        result_ids: list[str | None] = []
        for message in self.fitted:
            if type(message) is ToolResult:
                result_ids.append(message.call_id)
            elif type(message) is not UserMessage:
                for part in message.parts:
                    if type(part) is ToolCall:
                        names.add(part.name)
                        call_ids.append(part.id)
        rules = self.abilities.rules
        if names and rules.tool_name and not rules.tool_name.all_fit(names):
            self._report_call_names(messages, rules.tool_name)
        if rules.call_id and (call_ids or result_ids):
            repeats = self.unique_ids and len(set(call_ids)) < len(call_ids)
            if repeats or not rules.call_id.all_fit(filter(None, {*call_ids, *result_ids})):
                self._rewrite_ids(rules.call_id)
        return self.fitted

    def _report_call_names(self, messages: Sequence[Message], shape: Shape) -> None:
        written = set(self.origins)
        for (index, position), call in calls(messages):
            if index in written and not shape.fits(call.name) and not self.is_own(messages[index]):
                self.notes.append(("tool-name", index, f".parts[{position}].name", None))

    def _rewrite_ids(self, shape: Shape) -> None:
        renamed = acceptable_ids(self.fitted, shape, self.unique_ids, self.is_own)
        for position, (before, after) in enumerate(zip(self.fitted, renamed, strict=True)):
            if before is not after:
                self.notes.append(("rewritten-id", self.origins[position], id_place(before), None))
                if self.written[position] is not None:
                    self.written[position], renamed[position] = None, replace(after, extras=())
        self.fitted = renamed

    def holds_tools(self, forms: tuple[str, ...]) -> bool:
        return self.own or super().holds_tools(forms)

    def arguments(self, call: ToolCall) -> dict[str, Any]:
        arguments = super().arguments(call)
        if arguments is None:
            self.lose("arguments", ".parts")
            return {}
        return arguments

    def held_tools(self, conversation: Conversation) -> list[tuple[Tool | OpaquePart, Any]]:
        """Each tool definition that the target keeps, and what is written for it."""
        held: list[tuple[Tool | OpaquePart, Any]] = []
        for number, tool in enumerate(conversation.tools):
            place = f".tools[{number}]"
            if isinstance(tool, Tool):
                self.check_declared_name(tool, place)
                held.append((tool, self.place(self.fit_extras(tool, place), self.write_tool(tool, place))))
            elif tool.dialect == self.family:
                held.append((tool, self.value(tool.value, place)))
            else:
                self.lose("tool-definitions", place)
        return held

    def place_response(self, conversation: Conversation, written: dict[str, Any]) -> dict[str, Any]:
        extras = [extra for extra in conversation.extras if extra.path[:1] == (RESPONSE_KEY,)]
        self.place_each(extras, {RESPONSE_KEY: written})
        return written


def is_spoken_by_model(messages: Sequence[Message]) -> bool:
    """Whether the messages are one reply: nothing from a user, and only the last has a response's fields."""
    last = last_reply(messages)
    return not any(
        type(message) is UserMessage
        or (type(message) is SystemMessage and index > 0)
        or (
            isinstance(message, AssistantMessage)
            and index != last
            and (message.usage or message.model or message.finish_reason)
        )
        for index, message in enumerate(messages)
    )
