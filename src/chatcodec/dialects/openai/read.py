"""Reading Chat Completions messages, requests, responses and fine-tuning lines."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from chatcodec.dialects import wire as wires
from chatcodec.dialects.citations import read_citations
from chatcodec.dialects.envelope import Envelope
from chatcodec.dialects.openai import response
from chatcodec.dialects.openai.calls import read_call, read_function_call
from chatcodec.dialects.openai.parts import read_part
from chatcodec.dialects.openai.reasoning import LITELLM_KEY, read_reasoning, weigh_copies
from chatcodec.dialects.openai.tools import read_tools
from chatcodec.dialects.openai.wire import (
    Assistant,
    Developer,
    FunctionReply,
    KnownMessage,
    OtherRole,
    Spoken,
    System,
    ToolReply,
    User,
)
from chatcodec.dialects.reader import MAYBE, NO, SURE, Reader, require_content
from chatcodec.dialects.wire import Leftovers, tag_of
from chatcodec.model import (
    AssistantMessage,
    Conversation,
    CustomMessage,
    Extra,
    Message,
    Part,
    Refusal,
    SystemMessage,
    Text,
    ToolResult,
    UserMessage,
)
from chatcodec.model.jsontext import BLANKS

_ROLES = wires.choices(KnownMessage)
_OWN_KEYS = frozenset(
    {"tool_calls", "function_call", "tool_call_id", "refusal", "weight", "reasoning_content"}
)
_OWN_PARTS = frozenset({"image_url", "input_audio", "video_url"})


class OpenAIReader(Reader):
    wire_type = KnownMessage
    request_keys = ("model", "tools", "parallel_tool_calls")
    content_keys = frozenset(
        {"audio", "images", "content_parts", "tool_calls", "function_call", "refusal", "parts"}
        | {"reasoning", "reasoning_content", "reasoning_details", "reasoning_items", "thinking_blocks"}
        | {"thinking", "toolCalls", "functionCall", "toolInvocations"}
        | {"attachments", "experimental_attachments"}
    )

    @staticmethod
    def claim(raw: Any) -> int:
        role = tag_of(raw, "role")
        if not role or tag_of(raw) not in ("", "message", role, "text"):
            return NO
        content = raw.get("content")
        if role in ("tool", "function") or not _OWN_KEYS.isdisjoint(raw):
            return SURE
        if isinstance(content, list) and any(map(_is_own_part, content)):
            return SURE
        return MAYBE

    @classmethod
    def find_items(cls, request: dict[str, Any]) -> tuple[Any, str] | None:
        return super().find_items(request) or response.find_message(request)

    def load(self, raw: Any) -> Spoken:
        kind: Any = _ROLES.get(tag_of(raw, "role"), OtherRole)
        return wires.load(raw, kind)  # type: ignore[no-any-return]

    def name_of(self, wires: Sequence[Spoken]) -> str:
        legacy = False
        for wire in wires:
            if type(wire) is ToolReply or (type(wire) is Assistant and wire.tool_calls):
                return "openai"
            legacy |= type(wire) is FunctionReply or (
                type(wire) is Assistant and wire.function_call is not None
            )
        return "openai-functions" if legacy else "openai"

    def read_message(self, wire: Spoken) -> Message:
        content, name = wire.content, wire.name
        # Whether there is more to the message than its parts and its unknown keys.
        special = wire.id is not None or (name is not None and self.spells)
        parts: tuple[Part, ...] = ()
        if type(content) is str:
            if content:
                parts = (Text(content),)
        elif content:
            parts = tuple(map(read_part, repeat(self), content))  # type: ignore[arg-type]
            special = special or self.spells
        if type(wire) is Assistant:
            if wire.function_call:
                parts += (read_function_call(self, wire.function_call),)
            if wire.tool_calls:
                calls = []
                for call in wire.tool_calls:
                    calls.append(read_call(self, call))
                parts += tuple(calls)
            if (
                special
                or wire.weight is not None
                or wire.refusal
                or wire.annotations not in BLANKS
                or wire.audio not in BLANKS
                or wire.reasoning_content not in BLANKS
                or wire.reasoning not in BLANKS
                or wire.reasoning_details not in BLANKS
                or wire.thinking_blocks not in BLANKS
                or wire.thinking not in BLANKS
                or wire.provider_specific_fields not in BLANKS
            ):
                return self._read_assistant(wire, parts)
        extras: tuple[Extra, ...] = ()
        if wire.rest is not None:
            extras = self.extras(wire.rest.keys)
            special = special or content is UNSET
        message: Message
        if type(wire) is User:
            message = UserMessage(parts, None, name, extras=extras)
        elif type(wire) is Assistant:
            message = AssistantMessage(parts, None, name, extras=extras)
        elif type(wire) is ToolReply:
            message = ToolResult(parts, None, name, wire.tool_call_id or None, extras=extras)
        elif type(wire) is System or type(wire) is Developer:
            message = SystemMessage(parts, None, name, type(wire) is Developer, extras=extras)
        elif type(wire) is OtherRole:
            message = CustomMessage(parts, None, name, role=wire.role, extras=extras)
        else:
            message = ToolResult(parts, None, name, extras=extras)
            return self._finish(message, wire, ["legacy"], []) if special or self.spells else message
        return self._finish(message, wire, [], []) if special else message

    def _read_assistant(self, wire: Assistant, parts: tuple[Part, ...]) -> Message:
        length = len(parts) - len(wire.tool_calls or ()) - bool(wire.function_call)
        parts, calls = parts[:length], parts[length:]
        forms = ["weight"] if wire.weight is not None else []
        leftovers: Leftovers = [(("audio",), wire.audio), ((LITELLM_KEY,), wire.provider_specific_fields)]
        if wire.annotations is not None:
            # They belong to the whole content, so that must be one text.
            is_one_text = (
                parts and type(parts[0]) is Text and all(type(part) is Refusal for part in parts[1:])
            )
            citations = read_citations(self, wire.annotations) if is_one_text else None
            if citations:
                parts = (replace(parts[0], citations=citations), *parts[1:])
            else:
                leftovers.append((("annotations",), wire.annotations))
        if any(type(part) is Refusal for part in parts):
            forms.append("refusal-part")
        if wire.refusal:
            parts += (Refusal(wire.refusal),)
            forms.append("refusal")
        parts = (*read_reasoning(self, wire, forms, leftovers), *parts, *calls)
        message = self._finish(
            AssistantMessage(parts, None, wire.name, weight=wire.weight), wire, forms, leftovers
        )
        return weigh_copies(message) if message.extras else message

    def _finish(self, message: Message, wire: Spoken, forms: list[str], leftovers: Leftovers) -> Message:
        if wire.content is UNSET and not message.parts:
            require_content(wire)
        if wire.content and type(wire.content) is list:
            forms.append("list")
        if wire.name is not None:
            forms.append("name")
        if isinstance(wire.id, str) and wire.id:
            message = replace(message, id=wire.id)
            forms.append("message-id")
        elif wire.id is not None:
            leftovers.append((("id",), wire.id))
        if wire.rest is None and not forms and not leftovers:
            return message
        return replace(message, **self.pockets(wire, *forms, leftovers=leftovers))

    def read(self, envelope: Envelope, wires: Sequence[Any]) -> Conversation:
        # A log may keep `choices` beside the request's messages.
        self._is_response = bool(envelope.request and response.find_message(envelope.request))
        return super().read(envelope, wires)

    def read_request(
        self, conversation: Conversation, request: dict[str, Any], leftovers: Leftovers
    ) -> Conversation:
        if self._is_response:
            conversation = response.read_response(self, conversation, request, leftovers)
        if tools := read_tools(self, request):
            conversation = replace(conversation, tools=tools)
        return super().read_request(conversation, request, leftovers)


def _is_own_part(part: Any) -> bool:
    # The Responses API has an `input_audio` too, with other keys.
    return (tag := tag_of(part)) in _OWN_PARTS and tag in part
