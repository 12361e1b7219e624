"""Writing Anthropic's requests."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from chatcodec.dialects.anthropic import blocks
from chatcodec.dialects.anthropic.citations import is_located, write_citation
from chatcodec.dialects.anthropic.read import WRAPPED_REPLY, AnthropicReader
from chatcodec.dialects.anthropic.reply import write_reply
from chatcodec.dialects.anthropic.signatures import voided_signatures
from chatcodec.dialects.cache import write_cache
from chatcodec.dialects.fit import QuickWriters
from chatcodec.dialects.media import AnyMedia, is_public_url, one_source
from chatcodec.dialects.turns import TurnWriter
from chatcodec.dialects.wire import tag_of, without_nulls
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    Cache,
    Conversation,
    CustomMessage,
    File,
    Image,
    Media,
    Message,
    OpaquePart,
    Part,
    Reasoning,
    SystemMessage,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    UserMessage,
    jsontext,
)

_IMAGE_TYPES = ("image/jpeg", "image/png", "image/gif", "image/webp")
_LIFETIMES = (None, "5m", "1h")
_encode = msgspec.json.Encoder().encode


class AnthropicWriter(TurnWriter):
    blocks_key = "content"
    joining = AnthropicReader.joining
    unique_ids = True

    def narrow(self, part: Part, message: Message) -> Part | None:
        speaks = isinstance(message, AssistantMessage)
        if type(part) is OpaquePart:
            held = part.dialect == self.family and (self.own or type(message) is not SystemMessage)
            return self.bare(part) if held else None
        if type(part) is Reasoning:
            # Thinking goes back with Anthropic's own signature or not at all.
            held = part.signature.provider == "anthropic" if part.signature else self.own
            return replace(part, id=None, cache=part.cache if self.own else None) if held and speaks else None
        if isinstance(part, Media):
            kept = None if speaks or type(message) is SystemMessage else self._narrow_media(part)
            if kept is None:
                return None
            part = kept
        elif type(part) is Text and part.citations:
            part = replace(part, citations=tuple(filter(is_located, part.citations)))
        return replace(part, signature=None, cache=self._narrow_cache(part.cache))

    def _narrow_cache(self, cache: Cache | None) -> Cache | None:
        return cache if cache is None or self.own or cache.ttl in _LIFETIMES else Cache()

    def _narrow_media(self, part: Media) -> AnyMedia | None:
        if not isinstance(part, (Image, File)) or not one_source(part, "anthropic"):
            return None
        if type(part) is Image:
            mime_type = "image/jpeg" if part.mime_type == "image/jpg" and not self.own else part.mime_type
            part = replace(part, name=None, detail=None, mime_type=mime_type)
            known = mime_type in _IMAGE_TYPES
        else:
            known = part.mime_type == "application/pdf" or blocks.plain_text_of(part) is not None
        if part.data is not None:
            return part if known or self.own else None
        if part.url is not None and not self.own:
            if not is_public_url(part.url) or not (known or part.mime_type is None):
                return None
        return replace(part, mime_type=None)

    def write(self, conversation: Conversation, record: bool = False) -> Any:
        document = super().write(conversation, record)
        if self.notes:
            self.notes += voided_signatures(conversation.messages, self.notes)
        return document

    def write_messages(self, messages: Sequence[Message]) -> list[Any]:
        pieces = super().write_messages(messages)
        if _has_half_emoji(pieces):
            for position, message in enumerate(self.fitted):
                if not self.is_own(message):
                    self.index = self.origins[position]
                    pieces[position] = self._whole_characters(pieces[position], ".parts")
        return pieces

    def _whole_characters(self, value: Any, place: str) -> Any:
        """Anthropic takes a body with a lone surrogate for invalid JSON."""
        if not _has_half_emoji(value):
            return value
        self.lose("half-emoji", place)
        return _mended(value)

    def quick_writers(self) -> QuickWriters:
        return QuickWriters(_text_turn, _text_turn, _text_result, _text_turn, self._write_plain_calls)

    def _write_plain_calls(self, message: AssistantMessage) -> dict[str, Any] | None:
        content = self.plain_blocks(message, _text_block, blocks.tool_use)
        return {"role": "assistant", "content": content} if content else None

    def write_message(self, message: Message) -> Any:
        parts = message.parts
        if type(message) is ToolResult:
            return self._write_result(message)
        piece: dict[str, Any]
        if len(parts) == 1 and type(part := parts[0]) is Text and self._is_string(part, message):
            piece = {"role": _ROLES.get(type(message)), "content": part.text}
        else:
            content: Any = self._blocks(parts)
            if not content and not self.own and type(message) is not SystemMessage:
                content = self.placeholder()
            piece = {"role": _ROLES.get(type(message)), "content": content or ""}
        if type(message) is CustomMessage:
            piece["role"] = message.role
        if self.own:
            if isinstance(message, AssistantMessage):
                piece |= write_reply(message, self.forms(message))
            self.placed(message, piece)
        return self.place(message, piece) if message.extras else piece

    def _is_string(self, part: Text, message: Message) -> bool:
        if part.cache or part.citations or part.extras:
            return False
        if self.own:
            return "list" not in self.forms(message)
        return type(message) is ToolResult or (part.text != "" and not part.text.isspace())

    def _write_result(self, result: ToolResult) -> dict[str, Any]:
        forms = self.forms(result) if self.own else ()
        block: dict[str, Any] = {"type": "tool_result", "tool_use_id": result.call_id}
        parts = result.parts
        # Blank text is left out, and its mark with it.
        if (
            parts
            and (cache := parts[-1].cache)
            and "inner-mark" not in forms
            and (self.own or not _is_blank(parts[-1]))
        ):
            block["cache_control"] = write_cache(cache)
            parts = (*parts[:-1], replace(parts[-1], cache=None))
        if len(parts) == 1 and type(part := parts[0]) is Text and self._is_string(part, result):
            block["content"] = part.text
        else:
            block["content"] = self._blocks(parts) or ""
        if "status" in forms:
            block["status"] = "failed" if result.is_error else "completed"
        elif result.is_error:
            block["is_error"] = True
        return self.result_piece(result, block)

    def _blocks(self, parts: Sequence[Part]) -> list[Any]:
        written: list[Any] = []
        for part in parts:
            if type(part) is Text:
                if self.keeps_text(part):
                    written.append(self._write_text(part))
            elif type(part) is OpaquePart:
                if tag_of(part.value) == "tool_result" and not self.own:
                    # LangChain lets a human message hold one. Here it is a result of its own.
                    self.lose("turns-regrouped", ".parts")
                written.append(self.value(part.value, ".parts"))
            else:
                assert isinstance(part, (Reasoning, Media, ToolCall))
                block = blocks.write_block(self, part)
                written.append(self.place(part, block) if part.extras and type(part) is ToolCall else block)
        return written

    def _write_text(self, part: Text) -> dict[str, Any]:
        block = _text_block(part.text)
        if part.citations:
            block["citations"] = [write_citation(self, citation) for citation in part.citations]
        if part.cache:
            block["cache_control"] = write_cache(part.cache)
        return self.place(part, block) if part.extras else block

    def as_blocks(self, content: Any) -> list[Any]:
        return content if type(content) is list else [_text_block(content)]

    def write_request(
        self, conversation: Conversation, items: list[Any], forms: tuple[str, ...]
    ) -> dict[str, Any]:
        if WRAPPED_REPLY in forms and len(items) == 1 and not (self.system or conversation.tools):
            return dict(items[0])
        request: dict[str, Any] = {"system": self.system["content"]} if self.system else {}
        request["messages"] = items
        if conversation.tools and (tools := [written for _, written in self.held_tools(conversation)]):
            request["tools"] = tools if self.own else self._whole_characters(tools, ".tools")
        return request

    def write_tool(self, tool: Tool, place: str) -> dict[str, Any]:
        schema = self.value(tool.parameters, place)
        if not isinstance(schema, dict) or not (self.own or "type" in schema):
            self.lose("tool-schema", f"{place}.parameters")
            schema = {"type": "object", **(schema if isinstance(schema, dict) else {})}
        cache = self._narrow_cache(tool.cache)
        if cache != tool.cache:
            self.lose("cache-control", f"{place}.cache")
        written = {"name": tool.name, "description": tool.description, "input_schema": schema}
        return without_nulls(written | {"strict": tool.strict, "cache_control": cache and write_cache(cache)})


_ROLES: dict[type, str] = {
    SystemMessage: "system",
    UserMessage: "user",
    AssistantMessage: "assistant",
    AssistantChunk: "assistant",
}


def _is_blank(part: Part) -> bool:
    return type(part) is Text and not part.text.strip()


def _text_turn(message: Message, text: str) -> dict[str, Any] | None:
    return None if text.isspace() else {"role": _ROLES[type(message)], "content": text}


def _text_result(result: ToolResult, text: str) -> dict[str, Any]:
    block = {"type": "tool_result", "tool_use_id": result.call_id, "content": text}
    return {"role": "user", "content": [block]}


def _text_block(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _has_half_emoji(value: Any) -> bool:
    # Encoding finds one far sooner than a walk does.
    try:
        _encode(value)
    except UnicodeEncodeError:
        return True
    return False


def _mended(value: Any) -> Any:
    if isinstance(value, dict):
        return {_mended(key): _mended(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_mended, value))
    return jsontext.HALF_EMOJI.sub("\ufffd", value) if isinstance(value, str) else value
