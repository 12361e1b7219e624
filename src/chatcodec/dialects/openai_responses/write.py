"""Writing Responses items and requests. A message's piece is a list of items."""

import re
from collections.abc import Sequence
from itertools import chain, compress, count
from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.base import Target
from chatcodec.dialects.fit import QuickWriters
from chatcodec.dialects.openai.parts import LIFETIMES
from chatcodec.dialects.openai_responses import envelope, items, wire
from chatcodec.dialects.openai_responses.agents_sdk import PROVIDER_DATA, THOUGHT_SIGNATURE
from chatcodec.dialects.openai_responses.items import ITEM_KEY
from chatcodec.dialects.openai_responses.parts import narrow_media, write_part
from chatcodec.dialects.openai_responses.read import INSTRUCTIONS, OPENS
from chatcodec.dialects.pieces import RESPONSE, PieceWriter, forms_of, is_spoken_by_model
from chatcodec.dialects.wire import tag_of
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    Cache,
    Citation,
    Conversation,
    CustomMessage,
    Extra,
    Media,
    Message,
    OpaqueMessage,
    OpaquePart,
    Part,
    Reasoning,
    Refusal,
    SystemMessage,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    UserMessage,
)

# The API looks an id up, so it must be OpenAI's. Anthropic's start alike, but are not hexadecimal.
_IS_MESSAGE_ID = re.compile("msg_[0-9a-f]{1,60}").fullmatch
_MESSAGE_ID = (ITEM_KEY, "id")

_REPLIES = frozenset({AssistantMessage, AssistantChunk})
_ROLES: dict[type, str] = {SystemMessage: "system", UserMessage: "user", AssistantMessage: "assistant"}


class ResponsesWriter(PieceWriter):
    def __init__(self, target: Target, signatures_from: str | None = None) -> None:
        super().__init__(target, signatures_from)
        self._custom_calls: set[str | None] = set()
        # A result's type follows from the calls before it, which the quick writers do not follow.
        self._has_custom_call = False
        # Whether a reader might split some turn.
        self._has_long_turn = False
        self._instructions: str | None = None
        self._has_request = True

    def write(self, conversation: Conversation, record: bool = False) -> Any:
        spelling = self._kept_envelope(conversation, record)
        forms = spelling.forms if spelling else ()
        self._has_request = "object" in forms and (
            RESPONSE not in forms or self.is_response(conversation.messages)
        )
        return super().write(conversation, record)

    def is_response(self, messages: Sequence[Message]) -> bool:
        return is_spoken_by_model(messages)

    def holds_opaque(self, message: OpaqueMessage) -> bool:
        return message.dialect == self.family

    def understands(self, extra: Extra) -> bool:
        if extra.dialect != self.family or self.own:
            return extra.dialect == self.family
        if extra.path == items.ITEM_ID:
            return str(extra.value).startswith(("fc_", "ctc_"))
        if extra.path == _MESSAGE_ID:
            return _IS_MESSAGE_ID(str(extra.value)) is not None
        # The Agents SDK takes this out before it calls OpenAI.
        return extra.path[-1:] != (PROVIDER_DATA,)

    def narrow(self, part: Part, message: Message) -> Part | None:
        own, speaks = self.own, isinstance(message, AssistantMessage)
        self._has_custom_call |= type(part) is ToolCall and part.custom
        if type(part) is OpaquePart:
            held = speaks or not items.is_own_type(tag_of(part.value))
            return self.bare(part) if part.dialect == self.family and (own or held) else None
        if type(part) is Reasoning:
            signer = part.signature.provider if part.signature else "openai"
            held = (
                signer in (None, "openai")
                if own
                else signer == "openai" and (part.id or "").startswith("rs_")
            )
            return replace(part, cache=None) if held and speaks else None
        if type(part) is ToolCall and own and part.signature and part.signature.provider == "google":
            return replace(part, cache=None)
        if isinstance(part, Media):
            kept = narrow_media(part, own) if own or type(message) in (UserMessage, ToolResult) else None
            if kept is None:
                return None
            part = kept
        cache = None if type(part) is ToolCall or (speaks and not own) else part.cache
        if cache and not own and cache.ttl not in LIFETIMES:
            cache = Cache()
        if type(part) is Text and part.citations and not own:
            part = replace(
                part, citations=tuple(map(_unquoted, filter(_is_whole, part.citations))) if speaks else ()
            )
        return replace(part, signature=None, cache=cache)

    def quick_writers(self) -> QuickWriters:
        return QuickWriters(_text_item, _text_item, self._text_output, _text_item, self._plain_turn)

    def _text_output(self, result: ToolResult, text: str) -> list[Any] | None:
        return None if result.id or self._has_custom_call else [_output(result, text)]

    def _plain_turn(self, message: AssistantMessage) -> list[Any] | None:
        if message.id is not None or self._has_custom_call:
            return None
        turn: list[Any] = []
        for part in message.parts:
            if type(part) is ToolCall:
                turn.append(items.write_call(part))
            elif type(part) is Text and part.text and not turn:
                turn.append(_message("assistant", part.text))
            else:
                return None
        return turn or None

    def write_message(self, message: Message) -> Any:
        if type(message) is AssistantMessage or type(message) is AssistantChunk:
            return self._write_turn(message)
        if type(message) is OpaqueMessage:
            return [self.value(message.value, ".value")]
        parts = message.parts
        forms = self.forms(message) if self.own else ()
        content = self._content(parts, "input_text", "list" in forms)
        item: dict[str, Any]
        if type(message) is ToolResult:
            custom = "custom_tool_call_output" in forms if self.own else message.call_id in self._custom_calls
            item = (
                _output(message, content, "custom_tool_call_output") if custom else _output(message, content)
            )
            if self.own and message.name is not None:
                item["name"] = message.name
        elif type(message) is UserMessage:
            item = _message("user", content)
        elif type(message) is SystemMessage:
            plain = (
                not (message.developer or message.id or message.extras) and content and type(content) is str
            )
            if INSTRUCTIONS in forms and plain and self._has_request and message is self.fitted[0]:
                return {INSTRUCTIONS: content}
            item = _message("developer" if message.developer else "system", content)
        else:
            assert isinstance(message, CustomMessage)
            item = _message(message.role, content)
        if message.id:
            if self.own:
                item["id"] = message.id
            else:
                self.lose("message-id", ".id")
        return [self.place(message, item) if message.extras else item]

    def _content(self, parts: Sequence[Part], text_type: str, as_list: bool) -> str | list[Any]:
        if (
            len(parts) == 1
            and type(part := parts[0]) is Text
            and not (as_list or part.cache or part.citations)
        ):
            if not part.extras or len(_item_keys(part)) == len(part.extras):
                return part.text
        return [write_part(self, part, text_type) for part in parts] or ""

    def _write_turn(self, message: AssistantMessage) -> list[Any]:
        parts = message.parts
        # Each entry is an item, or the parts of a message item.
        entries: list[Any] = []
        for part in parts:
            if type(part) is ToolCall:
                entries.append(self._write_call(part))
            elif type(part) is Reasoning:
                entries.append(items.write_reasoning(self, part))
            elif type(part) is OpaquePart and not _is_content(part, self.forms(part)):
                entries.append(self.value(part.value, ".parts"))
            elif entries and type(entries[-1]) is list and not self._opens(part, entries[-1][0]):
                entries[-1].append(part)
            elif self.own or type(part) is not Text or part.text or not self.is_plain(part):
                entries.append([part])
            elif entries and tag_of(entries[-1]) == "reasoning":
                # Reasoning needs an item after it, even an empty one.
                entries.append([part])
        owner: AssistantMessage | None = message
        for position, entry in enumerate(entries):
            if type(entry) is list:
                entries[position], owner = self._write_speech(entry, owner), None
        self._has_long_turn |= len(entries) > 1
        if not entries:
            return [self._write_speech([], message)]
        if owner is not None and owner.id:
            self.lose("message-id", ".id")
        return entries

    def _opens(self, part: Part, head: Part) -> bool:
        """Whether a part starts a message item other than the one that `head` started."""
        keys = _item_keys(part)
        return OPENS in self.forms(part) or (bool(keys) and keys != _item_keys(head))

    def _write_call(self, call: ToolCall) -> dict[str, Any]:
        item: dict[str, Any]
        if call.custom:
            self._custom_calls.add(call.id)
            item = {
                "type": "custom_tool_call",
                "call_id": call.id,
                "name": call.name,
                "input": call.arguments,
            }
        else:
            self._custom_calls.discard(call.id)
            item = items.write_call(call)
        if call.signature is not None:
            item[PROVIDER_DATA] = {THOUGHT_SIGNATURE: call.signature.value}
        return self.place(call, item) if call.extras else item

    def _write_speech(self, parts: list[Part], owner: AssistantMessage | None) -> dict[str, Any]:
        """A message item. The first of a turn has the keys of the message, its `owner`."""
        item = _message("assistant", "")
        if owner is not None and owner.id is not None and (self.own or _IS_MESSAGE_ID(owner.id)):
            item["id"] = owner.id
        keys = _item_keys(parts[0]) if parts else []
        # The first item is read back as the message, so it takes a part's keys only to gain an id.
        if owner is None or self.own or ("id" not in item and any(key.path == _MESSAGE_ID for key in keys)):
            self.place_each(keys, {ITEM_KEY: item})
        if owner is not None:
            if owner.id and item.get("id") != owner.id:
                self.lose("message-id", ".id")
            self.place(owner, item)
        if "id" in item:
            item.setdefault("status", "completed")
        if self.own:
            item["content"] = self._content(
                parts, "output_text", bool(parts) and "list" in self.forms(parts[0])
            )
        elif "id" in item:
            item["content"] = self._content(parts, "output_text", True) or []
        else:
            item["content"] = self._as_one_text(parts)
        return item

    def _as_one_text(self, parts: Sequence[Part]) -> str:
        """Without an id, an assistant's content is a string."""
        for part in parts:
            if type(part) is Refusal:
                self.lose("refusal-as-text", ".parts")
            elif type(part) is not Text:
                self.lose("opaque-part", ".parts")
            elif part.citations:
                self.lose("citation", ".parts")
        return self.joined_text([Text(part.text) if type(part) is Refusal else part for part in parts])

    def assemble(self, written: list[Any]) -> list[Any]:
        if written and type(written[0]) is dict:
            self._instructions = written[0][INSTRUCTIONS]
            self.system = _message("system", self._instructions)
            written[0] = []
        is_reply = bytes(map(_REPLIES.__contains__, map(type, self.fitted)))
        if self._has_long_turn or b"\1\1" in is_reply:
            self._report_regrouping(written, is_reply)
        return list(chain.from_iterable(written))

    def _report_regrouping(self, pieces: list[Any], is_reply: bytes) -> None:
        """Items do not say where a turn ends, so a reader goes by their order."""
        replies = list(compress(count(), is_reply))
        regrouped: dict[int, None] = {}
        previous, has_called, opener = None, False, 0
        for at, before, after in zip(replies, [-2, *replies], [*replies[1:], -2], strict=False):
            if at != before + 1:
                if at != after - 1 and not self.fitted[at].parts[1:]:
                    continue
                previous = None
            for position, kind in enumerate(map(wire.kind_in_turn, pieces[at])):
                starts = kind is None or wire.ends_turn(previous, kind, has_called)
                if starts:
                    has_called, opener = False, at
                if starts != (position == 0):
                    regrouped[self.origins[opener]] = None
                previous, has_called = kind, has_called or kind is wire.CALL
        self.notes += [("turns-regrouped", index, "", None) for index in regrouped]

    def cut(self, messages: Sequence[Message], items: Sequence[Any]) -> list[Any]:
        pieces, start = [], 0
        for message in messages:
            is_long = len(message.parts) > 1 and type(message) is AssistantMessage
            end = start + (max(sum(map(_is_item, message.parts)), 1) if is_long else 1)
            pieces.append(items[start] if INSTRUCTIONS in forms_of(message) else list(items[start:end]))
            start = end
        return pieces

    def write_request(
        self, conversation: Conversation, items: list[Any], forms: tuple[str, ...]
    ) -> dict[str, Any]:
        is_request = "request-key" in forms or self.abilities.document == "request"
        request: dict[str, Any] = {"input" if is_request else "messages": items}
        match items:
            case _ if RESPONSE in forms:
                request = self.place_response(
                    conversation, envelope.write_response(conversation.messages, items)
                )
            case [{"type": "message", "role": "user", "content": str(text), **more}] if "one-text" in forms:
                request["input"] = items if more else text
        if self._instructions is not None:
            request[INSTRUCTIONS] = self._instructions
        if conversation.tools and (tools := [written for _, written in self.held_tools(conversation)]):
            request["tools"] = tools
        return request

    def write_tool(self, tool: Tool, place: str) -> dict[str, Any]:
        return envelope.write_tool(self, tool, place)


def _text_item(message: Message, text: str) -> list[Any] | None:
    return [_message(_ROLES[type(message)], text)] if message.id is None else None


def _message(role: str, content: Any) -> dict[str, Any]:
    return {"type": "message", "role": role, "content": content}


def _output(result: ToolResult, content: Any, kind: str = "function_call_output") -> dict[str, Any]:
    return {"type": kind, "call_id": result.call_id, "output": content}


def _item_keys(part: Part) -> list[Extra]:
    return [extra for extra in part.extras if extra.path[:1] == (ITEM_KEY,)]


def _is_whole(citation: Citation) -> bool:
    return None not in (citation.url, citation.title, citation.start, citation.end)


def _unquoted(citation: Citation) -> Citation:
    return replace(citation, quote=None)


def _is_content(part: OpaquePart, forms: tuple[str, ...]) -> bool:
    """Whether an opaque part goes inside a message item, and is no item itself."""
    return "content" in forms or not items.is_own_type(tag_of(part.value))


def _is_item(part: Part) -> bool:
    """Whether a part that was just read is an item, or the first part of one."""
    forms = forms_of(part)
    if type(part) is OpaquePart and not _is_content(part, forms):
        return True
    return type(part) is ToolCall or type(part) is Reasoning or OPENS in forms
