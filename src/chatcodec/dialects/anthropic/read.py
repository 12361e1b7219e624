"""Reading Anthropic's requests, responses and bare lists of messages."""

from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from chatcodec.dialects.anthropic import blocks, wire
from chatcodec.dialects.anthropic.citations import read_citations
from chatcodec.dialects.anthropic.reply import read_reply
from chatcodec.dialects.cache import CacheControl, read_cache, write_cache
from chatcodec.dialects.envelope import Envelope
from chatcodec.dialects.reader import MAYBE, NO, SURE, require_content
from chatcodec.dialects.turns import TurnReader
from chatcodec.dialects.wire import Leftovers, Unknown, Wire, attempt, tag_of
from chatcodec.model import (
    AssistantMessage,
    Cache,
    Conversation,
    CustomMessage,
    Message,
    OpaquePart,
    Part,
    SystemMessage,
    Text,
    Tool,
    ToolResult,
    UserMessage,
    jsontext,
)

WRAPPED_REPLY = "wrapped-reply"
_ROLES = ("user", "assistant", "system")
_SPEAKERS: dict[type, type[UserMessage | AssistantMessage]] = {
    wire.User: UserMessage,
    wire.Assistant: AssistantMessage,
}
_OWN_BLOCKS = frozenset({"tool_use", "thinking", "redacted_thinking"})
_FOREIGN_KEYS = frozenset({"tool_calls", "function_call", "additional_kwargs", "response_metadata", "parts"})
_FOREIGN_BLOCKS = frozenset({"image_url", "input_audio", "file", "input_text", "output_text", "input_image"})


class CustomTool(Wire):
    name: str
    input_schema: dict[str, Any]
    description: str | None = None
    strict: bool | None = None
    cache_control: CacheControl | None = None
    type: str | None = None


class AnthropicReader(TurnReader):
    wire_type = wire.User | wire.Assistant
    request_keys = ("model", "max_tokens", "system", "tools", "thinking", "temperature")
    loose_keys = frozenset({"model", "usage"})
    telling_keys = frozenset({"stop_reason"})
    content_keys = frozenset({"context", "tool_calls", "function_call", "reasoning_content", "status"})
    linking_keys = frozenset({"mcp_servers"})
    joining = (ToolResult, UserMessage)

    @staticmethod
    def claim(raw: Any) -> int:
        if tag_of(raw, "role") not in _ROLES or ("type" in raw and tag_of(raw) not in ("", "message")):
            return NO
        if not _FOREIGN_KEYS.isdisjoint(raw):
            return NO
        content = raw.get("content")
        if not isinstance(content, (list, tuple)):
            return MAYBE
        if not _FOREIGN_BLOCKS.isdisjoint(map(tag_of, content)):
            return NO
        return SURE if "stop_reason" in raw or any(map(_is_own_block, content)) else MAYBE

    @staticmethod
    def claim_request(request: dict[str, Any]) -> bool:
        tools, messages = request.get("tools"), request.get("messages")
        own_tools = isinstance(tools, list) and any(
            isinstance(tool, dict) and "input_schema" in tool for tool in tools
        )
        if not (
            own_tools or isinstance(request.get("system"), (str, list)) or "anthropic_version" in request
        ):
            return False
        if not isinstance(messages, list):
            return False
        # On the fast route the messages are typed already.
        return not messages or isinstance(messages[0], Wire) or all(map(AnthropicReader.claim, messages))

    @classmethod
    def recognises(cls, envelope: Envelope) -> bool:
        return any(
            type(block) is not wire.TextBlock
            for turn in envelope.items
            if type(turn.content) is list
            for block in turn.content
        )

    @classmethod
    def find_items(cls, request: dict[str, Any]) -> tuple[Any, str] | None:
        # A batch result holds a response, which is itself a message.
        is_reply = tag_of(request) == "message" and "content" in request and cls.claim(request)
        return super().find_items(request) or (([request], "") if is_reply else None)

    @staticmethod
    def system_of(request: dict[str, Any]) -> dict[str, Any] | None:
        return (
            {"role": "system", "content": request["system"]}
            if request.get("system") and "messages" in request
            else None
        )

    @staticmethod
    def plain_prompt(piece: dict[str, Any]) -> str | None:
        return content if type(content := piece["content"]) is str else None

    def load(self, raw: Any) -> wire.Turn:
        return wire.load_turn(raw)

    def read_turn(self, turn: wire.Turn, messages: list[Message]) -> None:
        content = turn.content
        if type(content) is str and content and turn.rest is None and (kind := _SPEAKERS.get(type(turn))):
            messages.append(kind((Text(content),)))
            return
        start = len(messages)
        parts: list[Part] = []
        if type(content) is str:
            if content:
                parts.append(Text(content))
        elif type(content) is list:
            for block in content:
                if type(block) is wire.Result:
                    if parts:
                        messages.append(self.with_forms(UserMessage(tuple(parts)), "list"))
                        parts = []
                    messages.append(self._read_result(block))
                elif type(block) is blocks.ToolUse:
                    parts.append(blocks.read_call(self, block))
                else:
                    parts.append(self._read_block(block))
        elif content is UNSET:
            require_content(turn)
        if type(turn) is wire.User:
            if parts or len(messages) == start:
                messages.append(UserMessage(tuple(parts)))
        elif type(turn) is wire.Other:
            is_system = turn.role.lower() == "system"
            messages.append(
                SystemMessage(tuple(parts)) if is_system else CustomMessage(tuple(parts), role=turn.role)
            )
        else:
            messages.append(AssistantMessage(tuple(parts)))
        if self.spells and parts and type(content) is list:
            messages[-1] = self.with_forms(messages[-1], "list")
        if turn.rest is not None or type(turn) is wire.Reply:
            messages[start] = self._with_rest(messages[start], turn)

    def _with_rest(self, message: Message, turn: wire.Turn) -> Message:
        forms: list[str] = []
        leftovers = list(turn.rest.keys) if turn.rest else []
        fields = read_reply(turn, forms, leftovers) if type(turn) is wire.Reply else {}
        return self.with_forms(self.with_turn_keys(replace(message, **fields), leftovers), *forms)

    def _read_block(self, block: Any) -> Part:
        if type(block) is wire.TextBlock:
            if block.rest is None and block.cache_control is None and block.citations is None:
                return Text(block.text)
            citations = read_citations(block.citations)
            pockets = self.pockets(block, leftovers=[] if citations else [(("citations",), block.citations)])
            return Text(block.text, citations or (), cache=read_cache(block), **pockets)
        if type(block) is Unknown:
            return OpaquePart(self.family, jsontext.copy(block.value))
        return blocks.read_block(self, block)

    def _read_result(self, block: wire.Result) -> ToolResult:
        content = block.content
        parts: tuple[Part, ...] = ()
        if content:
            parts = (Text(content),) if isinstance(content, str) else tuple(map(self._read_block, content))
        result = ToolResult(parts, None, None, block.tool_use_id or None, bool(block.is_error))
        if block.rest is None and block.cache_control is None and block.status is None:
            if type(content) is str or not self.spells:
                return result
        forms = ["list"] if content and type(content) is list else []
        leftovers: Leftovers = []
        if parts and parts[-1].cache:
            forms.append("inner-mark")
        if cache := read_cache(block):
            # The mark covers the result up to its end, which is the end of its last part.
            if parts and not parts[-1].cache and type(parts[-1]) is not OpaquePart:
                result = replace(result, parts=(*parts[:-1], replace(parts[-1], cache=cache)))
            else:
                leftovers.append((("cache_control",), write_cache(cache)))
        if block.status in ("completed", "failed") and block.is_error is None:
            result = replace(result, is_error=block.status == "failed")
            forms.append("status")
        else:
            leftovers.append((("status",), block.status))
        return replace(result, **self.pockets(block, *forms, leftovers=leftovers))

    def read_request(
        self, conversation: Conversation, request: dict[str, Any], leftovers: Leftovers
    ) -> Conversation:
        messages = conversation.messages
        system = self.system_of(request)
        if request.pop("messages", None) is None:
            return self.close(conversation, {}, leftovers, [WRAPPED_REPLY])
        if system:
            del request["system"]
            messages = self.with_system(messages, system, "$.system")
        listed = isinstance(request.get("tools"), list) and request["tools"]
        tools = tuple(map(self._read_tool, request.pop("tools"))) if listed else ()
        return self.close(Conversation(messages, conversation.id, tools), request, leftovers, [])

    def _read_tool(self, raw: Any) -> Tool | OpaquePart:
        tool = attempt(raw, CustomTool)
        if tool is None or tool.type not in (None, "custom"):
            return OpaquePart(self.family, jsontext.copy(raw))
        cache = Cache(tool.cache_control.ttl) if tool.cache_control else None
        schema = jsontext.copy(tool.input_schema)
        return Tool(tool.name, tool.description, schema, tool.strict, cache, **self.pockets(tool))


def _is_own_block(block: Any) -> bool:
    tag = tag_of(block)
    if tag == "text":
        return "citations" in block
    return tag in _OWN_BLOCKS or blocks.is_own_type(tag) or (tag == "image" and "source" in block)
