"""Writing Chat Completions messages, requests and fine-tuning lines."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.citations import write_citation
from chatcodec.dialects.envelope import REQUEST
from chatcodec.dialects.fit import QuickWriters
from chatcodec.dialects.openai import response
from chatcodec.dialects.openai.calls import is_legacy, write_call, write_function
from chatcodec.dialects.openai.parts import LIFETIMES, narrow_media, write_part
from chatcodec.dialects.openai.quick import QUICK
from chatcodec.dialects.openai.reasoning import write_reasoning
from chatcodec.dialects.openai.tools import match_choice, write_tools
from chatcodec.dialects.writer import Writer
from chatcodec.model import (
    AssistantMessage,
    Cache,
    Conversation,
    CustomMessage,
    Extra,
    Media,
    Message,
    OpaquePart,
    Part,
    Reasoning,
    Refusal,
    SystemMessage,
    Text,
    ToolCall,
    ToolResult,
    UserMessage,
)

_RANKS: dict[type, int] = {Reasoning: 0, ToolCall: 2}
_SIGNERS = (None, "anthropic", "openai", "google")
# All that a fine-tuning line may hold beside its messages and tools.
_FINETUNE_KEYS = ((REQUEST, "parallel_tool_calls"),)


class OpenAIWriter(Writer):
    response_form = "completion"

    def is_response(self, messages: Sequence[Message]) -> bool:
        return len(messages) == 1

    def holds_tools(self, forms: tuple[str, ...]) -> bool:
        return self.own or super().holds_tools(forms)

    def understands(self, extra: Extra) -> bool:
        if self.index is None and self.abilities.document == "line":
            return extra.dialect == self.family and extra.path in _FINETUNE_KEYS
        if not self.own and (extra.shadows or extra.path == ("annotations",)):
            # Respelling drops reasoning, signatures and citations, so their copies go too.
            return False
        return extra.dialect == self.family

    def write_request(
        self, conversation: Conversation, items: list[Any], forms: tuple[str, ...]
    ) -> dict[str, Any]:
        if "completion" in forms and len(items) == 1:
            request = response.write_response(self, conversation, items[0])
        else:
            request = {"messages": items}
        return request | write_tools(self, conversation.tools) if conversation.tools else request

    def place_request_extras(self, extras: Sequence[Extra], request: dict[str, Any]) -> None:
        super().place_request_extras(extras, request)
        match_choice(request)

    def rank(self, part: Part) -> int:
        return _RANKS.get(type(part), 1)

    def narrow(self, part: Part, message: Message) -> Part | None:
        own = self.own
        if type(part) is OpaquePart:
            held = part.dialect == self.family and not self._is_function_result(message)
            return self.bare(part) if held else None
        if type(part) is Reasoning:
            signer = part.signature and part.signature.provider
            held = own and isinstance(message, AssistantMessage) and signer in _SIGNERS
            return (
                (replace(part, cache=None) if part.cache and not self.forms(part) else part) if held else None
            )
        if type(part) is ToolCall:
            signed = part.signature is not None and part.signature.provider == "google"
            held = own and signed and not is_legacy(self, part)
            return replace(part, cache=None) if held else self.bare(part)
        if isinstance(part, Media):
            kept = narrow_media(part, own) if own or type(message) is UserMessage else None
            if kept is None:
                return None
            part = kept
        cache = part.cache
        if cache and not own:
            # A refusal and a function's result take no breakpoint.
            cache = (
                None
                if type(part) is Refusal or self._is_function_result(message)
                else Cache(cache.ttl if cache.ttl in LIFETIMES else None)
            )
        if type(part) is Text and part.citations and own and _takes_annotations(message):
            return replace(part, signature=None)
        return replace(self.bare(part), cache=cache) if cache else self.bare(part)

    def quick_writers(self) -> QuickWriters:
        return QUICK

    def write_message(self, message: Message) -> Any:
        parts = message.parts
        if isinstance(message, AssistantMessage):
            written = self._write_assistant(message)
        elif self._is_function_result(message):
            written = {"role": "function", "name": message.name, "content": self.joined_text(parts)}
        else:
            content = self._content(parts, message) if parts else ""
            if type(message) is UserMessage:
                written = {"role": "user", "content": content}
            elif type(message) is ToolResult:
                written = self._write_result(message, content)
            elif type(message) is SystemMessage:
                written = {"role": "developer" if message.developer else "system", "content": content}
            else:
                assert isinstance(message, CustomMessage)
                written = {"role": message.role, "content": content}
        if message.name is not None and type(message) is not ToolResult:
            written["name"] = message.name
        if self.own and message.id is not None and "message-id" in self.forms(message):
            written["id"] = message.id
        return self.place(message, written) if message.extras else written

    def _is_function_result(self, message: Message) -> bool:
        """The legacy role takes one string and nothing else."""
        return type(message) is ToolResult and self.abilities.calls == "legacy" and not self.own

    def _write_result(self, result: ToolResult, content: Any) -> dict[str, Any]:
        if result.call_id is None and "legacy" in self.forms(result):
            return {"role": "function", "name": result.name, "content": content}
        written = {"role": "tool", "tool_call_id": result.call_id, "content": content}
        if self.own and result.name is not None:
            written["name"] = result.name
        return written

    def _write_assistant(self, message: AssistantMessage) -> dict[str, Any]:
        written: dict[str, Any] = {"role": "assistant", "content": ""}
        if message.parts:
            self._write_assistant_parts(message, written)
        if message.weight is not None and ("weight" in self.holds or "weight" in self.forms(message)):
            written["weight"] = self.value(message.weight, ".weight")
        return written

    def _write_assistant_parts(self, message: AssistantMessage, written: dict[str, Any]) -> None:
        content: list[Part] = []
        calls = []
        reasoning = []
        for part in message.parts:
            if type(part) is ToolCall:
                if part.id is None and is_legacy(self, part) and "function_call" not in written:
                    written["function_call"] = self.place(part, write_function(self, part))
                else:
                    call = write_call(self, part)
                    calls.append(self.place(part, call) if part.extras else call)
            elif type(part) is Reasoning:
                reasoning.append(part)
            else:
                content.append(part)
        if content and type(last := content[-1]) is Refusal and not (last.extras or last.cache) and last.text:
            forms = self.forms(message)
            if "refusal" in forms or "refusal-part" not in forms:
                written["refusal"] = last.text
                content.pop()
        written["content"] = self._content(content, message) if content else None
        if calls:
            written["tool_calls"] = calls
        if reasoning:
            written |= write_reasoning(self, reasoning, self.forms(message))
        if self.own and content and type(first := content[0]) is Text and first.citations:
            written["annotations"] = [
                write_citation(self, citation, "nested") for citation in first.citations
            ]

    def _content(self, parts: Sequence[Part], message: Message) -> str | list[Any]:
        first = parts[0]
        if len(parts) == 1 and type(first) is Text and not (first.cache or first.extras):
            if not self.own or "list" not in self.forms(message):
                return first.text
        return [write_part(self, part) for part in parts]


def _takes_annotations(message: Message) -> bool:
    """Annotations belong to an assistant's whole content, so that must be one text."""
    content = [part for part in message.parts if not isinstance(part, (Reasoning, Refusal, ToolCall))]
    return isinstance(message, AssistantMessage) and len(content) == 1
