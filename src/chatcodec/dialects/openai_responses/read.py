"""Reading Responses items, requests and responses."""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from chatcodec.dialects.openai_responses import agents_sdk, envelope, items, wire
from chatcodec.dialects.openai_responses.parts import read_part
from chatcodec.dialects.openai_responses.wire import CALL, SERVER_CALL, SPEECH, THOUGHT, MessageItem
from chatcodec.dialects.pieces import RESPONSE, PieceReader
from chatcodec.dialects.reader import MAYBE, NO, SURE, require_content, within
from chatcodec.dialects.wire import Leftovers, Unknown, tag_of
from chatcodec.model import (
    AssistantMessage,
    Conversation,
    CustomMessage,
    DecodeError,
    Extra,
    Message,
    OpaqueMessage,
    OpaquePart,
    Part,
    SystemMessage,
    Text,
    ToolResult,
    UserMessage,
    jsontext,
)

# The form of the system message that came as a request's `instructions`, and the key of its piece.
INSTRUCTIONS = "instructions"
# The form of the first part of each message item in a turn.
OPENS = "opens"

_OWN_PARTS = frozenset({"input_text", "input_image", "input_file", "output_text"})
_SHARED_PARTS = frozenset({"refusal", "input_audio"})
_FOREIGN_KEYS = frozenset({"tool_calls", "function_call", "stop_reason", "additional_kwargs", "parts"})
_OTHER_ITEMS = frozenset({"item_reference", "compaction"})
_ROLES = ("user", "assistant", "system", "developer")


class ResponsesReader(PieceReader):
    wire_type = wire.KnownItem
    request_keys = ("model", "instructions", "tools")
    other_list_keys = ("input",)
    content_keys = frozenset({"content", "tool_calls", "function_call", "input_audio", "namespace"})
    linking_keys = frozenset({"previous_response_id", "conversation"})

    @staticmethod
    def claim(raw: Any) -> int:
        tag = tag_of(raw)
        if tag not in ("", "message"):
            is_call = tag.endswith("_call_output") or items.is_own_type(tag) or "call_id" in raw
            is_thought = tag == "reasoning" and "summary" in raw
            return SURE if is_call or is_thought or tag in _OTHER_ITEMS else NO
        if tag_of(raw, "role") not in _ROLES or not _FOREIGN_KEYS.isdisjoint(raw):
            return NO
        content = raw.get("content")
        tags = set(map(tag_of, content)) if isinstance(content, (list, tuple)) else set()
        if not tags.isdisjoint(_OWN_PARTS) or (
            "input_audio" in tags and any(map(_is_flat_audio, content or ()))
        ):
            return SURE
        if not _SHARED_PARTS.issuperset(tags):
            return NO
        return SURE if tag or "phase" in raw else MAYBE

    @classmethod
    def find_items(cls, request: dict[str, Any]) -> tuple[Any, str] | None:
        return super().find_items(request) or envelope.find_items(request)

    @staticmethod
    def system_of(request: dict[str, Any]) -> dict[str, Any] | None:
        prompt = request.get(INSTRUCTIONS)
        return {INSTRUCTIONS: prompt} if prompt and isinstance(prompt, str) else None

    def load(self, raw: Any) -> Any:
        return wire.load_item(raw)

    def extras(self, leftovers: Leftovers, content_keys: frozenset[str] | None = None) -> tuple[Extra, ...]:
        if not leftovers:
            return ()
        return tuple(
            replace(extra, content=True)
            if extra.path[-1] == agents_sdk.PROVIDER_DATA and agents_sdk.holds_content(extra.value)
            else extra
            for extra in super().extras(leftovers, content_keys)
        )

    def read_messages(self, wires: Sequence[Any], path: str) -> list[Message]:
        messages: list[Message] = []
        turn: list[Any] = []
        previous, has_called = None, False
        for index, item in enumerate(wires):
            if type(item) is MessageItem:
                kind = SPEECH if item.role.lower() == "assistant" else None
            elif type(item) is Unknown:
                kind = SERVER_CALL if items.is_own_type(tag_of(item.value)) else None
            else:
                kind = _KINDS.get(type(item))
            if turn and (kind is None or wire.ends_turn(previous, kind, has_called)):
                messages.append(self._read_turn(turn, path, index))
                turn, has_called = [], False
            if kind is None:
                try:
                    messages.append(self._read_alone(item))
                except DecodeError as error:
                    raise within(error, path.format(index)) from None
            else:
                turn.append(item)
                has_called = has_called or kind is CALL
            previous = kind
        if turn:
            messages.append(self._read_turn(turn, path, len(wires)))
        return messages

    def _read_alone(self, item: Any) -> Message:
        if text := _plain_text(item):
            if type(item) is wire.Output and item.name is None:
                return ToolResult((Text(text),), None, None, item.call_id or None)
            if type(item) is MessageItem and item.role == "user":
                return UserMessage((Text(text),))
        message: Message
        if type(item) is MessageItem:
            parts = self._read_content(item, item.content)
            role = item.role.lower()
            if role == "user":
                message = UserMessage(parts)
            elif role in _ROLES:
                message = SystemMessage(parts, None, None, role == "developer")
            else:
                message = CustomMessage(parts, role=item.role)
            return self._with_item_keys(message, item, item.content)
        if type(item) is Unknown:
            return OpaqueMessage(dialect=self.family, value=jsontext.copy(item.value))
        message = ToolResult(self._read_content(item, item.output), None, item.name, item.call_id or None)
        message = self._with_item_keys(message, item, item.output)
        return self.with_forms(message, item.__struct_config__.tag) if self.spells else message

    def _read_content(self, item: Any, content: Any) -> tuple[Part, ...]:
        if type(content) is str:
            return (Text(content),) if content else ()
        if content is UNSET:
            require_content(item)
        return tuple([read_part(self, part) for part in content or ()])

    def _with_item_keys(self, message: Message, item: Any, content: Any) -> Message:
        leftovers = _leftovers(item)
        if not (leftovers or item.id or self.spells):
            return message
        forms = ["list"] if content and type(content) is list else []
        forms += ["name"] if message.name else []
        return replace(
            message, id=item.id or None, extras=self.extras(leftovers), spelling=self.spelling(forms)
        )

    def _read_turn(self, turn: list[Any], path: str, end: int) -> Message:
        if len(turn) == 1 and (text := _plain_text(turn[0])):
            return AssistantMessage((Text(text),))
        parts: list[Part] = []
        first = None
        for index, item in enumerate(turn, end - len(turn)):
            try:
                if type(item) is MessageItem:
                    parts += self._read_speech(item, len(turn) > 1, first is not None)
                    first = first or item
                elif type(item) is items.ReasoningItem:
                    thought = items.read_reasoning(self, item)
                    parts.append(agents_sdk.with_copies_tied(thought) if thought.extras else thought)
                elif type(item) is Unknown:
                    parts.append(OpaquePart(self.family, jsontext.copy(item.value)))
                else:
                    call = items.read_call(self, item)
                    parts.append(agents_sdk.with_signature(self, call) if item.rest else call)
            except DecodeError as error:
                raise within(error, path.format(index)) from None
        message = AssistantMessage(tuple(parts))
        return message if first is None else self._with_item_keys(message, first, None)

    def _read_speech(self, item: MessageItem, has_company: bool, is_later: bool) -> Sequence[Part]:
        parts = self._read_content(item, item.content)
        if not parts and has_company:
            # Empty text stands for the item, and means nothing.
            parts = (Text(""),)
        if not parts or not (is_later or self.spells):
            return parts
        head = self.with_forms(parts[0], OPENS, *(["list"] if type(item.content) is list else []))
        if is_later:
            leftovers = [(("id",), item.id), *_leftovers(item)]
            extras = self.extras([((items.ITEM_KEY, *path), value) for path, value in leftovers])
            head = replace(head, extras=head.extras + extras)
        return (head, *parts[1:])

    def read_request(
        self, conversation: Conversation, request: dict[str, Any], leftovers: Leftovers
    ) -> Conversation:
        messages: Sequence[Message] = conversation.messages
        forms = []
        if "messages" in request:
            del request["messages"]
        elif (found := envelope.find_items(request)) and found[1].startswith(".output"):
            forms.append(RESPONSE)
            messages = envelope.read_response(messages, request, leftovers)
        else:
            forms += ["request-key", "one-text"] if isinstance(request.pop("input"), str) else ["request-key"]
        if self.system_of(request):
            prompt = SystemMessage((Text(request.pop(INSTRUCTIONS)),), spelling=self.spelling([INSTRUCTIONS]))
            messages = (prompt, *messages)
        listed = isinstance(request.get("tools"), list) and request["tools"]
        tools = tuple([envelope.read_tool(self, raw) for raw in request.pop("tools")]) if listed else ()
        return self.close(Conversation(tuple(messages), conversation.id, tools), request, leftovers, forms)


def _plain_text(item: Any) -> str | None:
    """The text of a message or an output that holds a string and nothing beside it."""
    if type(item) is MessageItem:
        text = None if item.rest or item.id or item.status or item.phase else item.content
    else:
        text = (
            item.output if type(item) is wire.Output and not (item.rest or item.id or item.status) else None
        )
    return text if type(text) is str else None


_KINDS: dict[type, str] = {items.FunctionCall: CALL, items.CustomCall: CALL, items.ReasoningItem: THOUGHT}


def _is_flat_audio(part: Any) -> bool:
    # Chat Completions has the same type, with the bytes under a key of that name.
    return tag_of(part) == "input_audio" and "input_audio" not in part


def _leftovers(item: Any) -> Leftovers:
    leftovers = items.unusual_status(item) if item.status else []
    if type(item) is MessageItem and item.phase:
        leftovers.append((("phase",), item.phase))
    return item.rest.keys + leftovers if item.rest else leftovers
