"""Writing Gemini's requests."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.fit import QuickWriters
from chatcodec.dialects.gemini import response, wire
from chatcodec.dialects.gemini.media import kind_of, likely_type, narrow_media, spelled_base64, write_media
from chatcodec.dialects.gemini.read import SYSTEM_KEYS, GeminiReader
from chatcodec.dialects.gemini.results import write_response
from chatcodec.dialects.gemini.tools import write_declaration, write_entries
from chatcodec.dialects.pieces import RESPONSE
from chatcodec.dialects.turns import TurnWriter
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    Conversation,
    CustomMessage,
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
)

_ROLES: dict[type, str] = {
    SystemMessage: "system",
    UserMessage: "user",
    AssistantMessage: "model",
    AssistantChunk: "model",
}


class GeminiWriter(TurnWriter):
    blocks_key = "parts"
    joining = GeminiReader.joining
    # Protocol Buffers keep every number of an object as a double.
    rounds_integers = rounds_decimals = True

    def is_response(self, messages: Sequence[Message]) -> bool:
        return not messages or (len(messages) == 1 and type(messages[0]) is not SystemMessage)

    def narrow(self, part: Part, message: Message) -> Part | None:
        speaks = isinstance(message, AssistantMessage)
        signed = speaks and part.signature is not None and part.signature.provider == "google"
        kept: Part | None = part
        if type(part) is OpaquePart:
            return self.bare(part) if part.dialect == self.family else None
        if type(part) is Reasoning:
            held = speaks and not part.redacted and (part.text or signed or self.own)
            kept = replace(part, id=None) if held else None
        elif isinstance(part, Media):
            kept = None if type(message) is SystemMessage else narrow_media(part, self.own)
        return kept and replace(self.bare(kept), signature=part.signature if signed else None)

    def quick_writers(self) -> QuickWriters:
        return QuickWriters(_text_turn, _text_turn, _text_result, _text_turn, self._write_plain_calls)

    def _write_plain_calls(self, message: AssistantMessage) -> dict[str, Any] | None:
        parts = self.plain_blocks(message, _text_part, _call_part)
        return {"role": "model", "parts": parts} if parts else None

    def write_message(self, message: Message) -> Any:
        if type(message) is ToolResult:
            return self._write_result(message)
        parts: Any = []
        for part in message.parts:
            if type(part) is not Text:
                parts.append(self._write_part(part))
            elif self.keeps_text(part):
                plain = not (self.own or part.signature or part.extras)
                parts.append({"text": part.text} if plain else self._write_part(part))
        if not parts and not self.own and type(message) is not SystemMessage:
            parts = [{"text": self.placeholder()}]
        role = message.role if type(message) is CustomMessage else _ROLES[type(message)]
        piece = {"role": role, "parts": parts}
        if self.own:
            self._respell_piece(message, piece)
            self.placed(message, piece)
        return self.place(message, piece) if message.extras else piece

    def _respell_piece(self, message: Message, piece: dict[str, Any]) -> None:
        if "one-part" in self.forms(message) and len(piece["parts"]) == 1:
            piece["parts"] = piece["parts"][0]

    def _write_part(self, part: Part) -> Any:
        forms = self.forms(part) if self.own else ()
        written: dict[str, Any]
        if type(part) is ToolCall:
            written = _call_part(part, self.arguments(part))
        elif isinstance(part, Media):
            if part.mime_type is None and not self.own and (guess := likely_type(part)):
                self.lose("guessed-media-type", ".parts")
                part = replace(part, mime_type=guess)
            if kind_of(part.mime_type, part.url) is not type(part):
                self.lose("media-kind", ".parts")
            written = write_media(part, forms)
        elif type(part) is OpaquePart:
            return self.value(part.value, ".parts")
        else:
            assert isinstance(part, (Text, Reasoning))
            written = {"text": part.text, "thought": True} if type(part) is Reasoning else {"text": part.text}
        if part.signature is not None:
            written["thoughtSignature"] = spelled_base64(part.signature.value, "signature", forms)
        if part.extras:
            self.place(part, written)
        if forms:
            wire.respell(written, forms)
        return written["text"] if "bare" in forms and len(written) == 1 else written

    def _write_result(self, result: ToolResult) -> dict[str, Any]:
        forms = self.forms(result) if self.own else ()
        parts = result.parts
        answer = write_response(self.joined_text(parts), result.is_error, "object" in forms)
        written: dict[str, Any] = {"id": result.call_id, "name": result.name, "response": answer}
        if "object" in forms:
            written["response"] = self.value(answer, ".parts")
        if result.call_id is None:
            del written["id"]
        if not result.name and not self.own:
            self.lose("unknown-tool-name", ".name")
            written["name"] = "unknown"
        if parts and (len(parts) > 1 or type(parts[0]) is not Text):
            if others := [self._write_part(part) for part in self.in_order(parts) if type(part) is not Text]:
                written["parts"] = others
        block = {"functionResponse": written}
        piece = self.result_piece(result, block)
        if forms:
            wire.respell(block, forms)
            self._respell_piece(result, piece)
        return piece

    def narrow_parts(self, parts: Sequence[Part], message: Message) -> Sequence[Part]:
        """LangChain4j keeps an unnamed signature with the thinking. Gemini had it on the first call."""
        source, thought = message.parts[0].signature, parts[0]
        first = next((at for at, part in enumerate(parts) if type(part) is ToolCall), None)
        unnamed = source is not None and source.provider is None
        if (
            not (unnamed and type(thought) is Reasoning and thought.signature and first)
            or parts[first].signature
        ):
            return parts
        self.lose("parts-reordered", ".parts")
        moved = [replace(thought, signature=None), *parts[1:]]
        moved[first] = replace(parts[first], signature=thought.signature)
        return moved if thought.text else moved[1:]

    def rank(self, part: Part) -> int:
        # For a result, whose text is apart from its media.
        return type(part) is not Text

    def as_blocks(self, content: Any) -> list[Any]:
        return content if type(content) is list else [content]

    def write_request(
        self, conversation: Conversation, items: list[Any], forms: tuple[str, ...]
    ) -> dict[str, Any]:
        if RESPONSE in forms and not items:
            return self.place_response(conversation, {})
        if RESPONSE in forms:
            return response.write_response(self, conversation, items[0], forms)
        settings: dict[str, Any] = {}
        if self.system:
            instruction = {key: value for key, value in self.system.items() if key != "role"}
            bare = "bare-system" in forms and len(instruction) == 1
            settings[SYSTEM_KEYS[SYSTEM_KEYS[1] in forms]] = instruction["parts"] if bare else instruction
        if conversation.tools and (entries := write_entries(self, self.held_tools(conversation))):
            settings["tools"] = entries
        contents: Any = items
        match items:
            case [{"role": "user", "parts": [{"text": text, **beside}], **around}] if "one-text" in forms:
                contents = items if beside or around else text
            case [{"role": "user", "parts": list(parts), **around}] if "bare-parts" in forms and not around:
                contents = parts
            case [content] if "one-content" in forms:
                contents = content
        request = {"messages" if "messages" in forms else "contents": contents}
        return request | ({"config": settings} if "config" in forms else settings)

    def write_tool(self, tool: Tool, place: str) -> dict[str, Any]:
        return write_declaration(self, tool, place)


def _text_turn(message: Message, text: str) -> dict[str, Any] | None:
    return None if text.isspace() else {"role": _ROLES[type(message)], "parts": [{"text": text}]}


def _text_result(result: ToolResult, text: str) -> dict[str, Any] | None:
    answer = {"id": result.call_id, "name": result.name, "response": write_response(text, False, False)}
    return {"role": "user", "parts": [{"functionResponse": answer}]} if result.name else None


def _text_part(text: str) -> dict[str, Any]:
    return {"text": text}


def _call_part(call: ToolCall, arguments: dict[str, Any]) -> dict[str, Any]:
    written = {"id": call.id, "name": call.name, "args": arguments}
    if call.id is None:
        del written["id"]
    return {"functionCall": written}
