"""Reading Gemini's requests, responses and bare lists of contents."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.envelope import REQUEST
from chatcodec.dialects.gemini import response, wire
from chatcodec.dialects.gemini.media import read_media, standard_base64
from chatcodec.dialects.gemini.results import link_results, read_response
from chatcodec.dialects.gemini.tools import read_tools
from chatcodec.dialects.pieces import RESPONSE
from chatcodec.dialects.reader import MAYBE, NO, SURE, require_content
from chatcodec.dialects.turns import TurnReader
from chatcodec.dialects.wire import Leftovers, Unknown, tag_of
from chatcodec.model import (
    AssistantMessage,
    Conversation,
    CustomMessage,
    Message,
    OpaquePart,
    Part,
    Reasoning,
    Signature,
    SystemMessage,
    Text,
    ToolCall,
    ToolResult,
    UserMessage,
    jsontext,
)

SYSTEM_KEYS = ("systemInstruction", "system_instruction")


class GeminiReader(TurnReader):
    list_key = "contents"
    wire_type = wire.User | wire.Model
    request_keys = ("systemInstruction", "tools", "generationConfig", "toolConfig", "model")
    content_keys = frozenset(
        {"thoughtSignature", "thought_signature", "partialArgs", "partial_args", "content", "thought"}
        | {"videoMetadata", "video_metadata", "executableCode", "executable_code"}
        | {
            "codeExecutionResult",
            "code_execution_result",
            "toolCall",
            "tool_call",
            "toolResponse",
            "tool_response",
        }
    )
    linking_keys = frozenset({"cachedContent", "cached_content", *SYSTEM_KEYS})
    joining = (ToolResult,)

    _lacks_ids = False

    @staticmethod
    def claim(raw: Any) -> int:
        if not isinstance(raw, dict) or "type" in raw or "content" in raw:
            return NO
        parts = raw.get("parts")
        if parts is None:
            return MAYBE if tag_of(raw, "role") == "model" else NO
        # Other formats have a `parts` too, but they tag each one.
        listed = parts if isinstance(parts, (list, tuple)) else [parts]
        return NO if any(isinstance(part, dict) and "type" in part for part in listed) else SURE

    @classmethod
    def find_items(cls, request: dict[str, Any]) -> tuple[Any, str] | None:
        if "messages" in request:
            return request["messages"], ".messages[{}]"
        contents = request.get("contents")
        if isinstance(contents, str):
            return [{"role": "user", "parts": [{"text": contents}]}], ".contents"
        if _are_parts(contents):
            return [{"role": "user", "parts": contents}], ".contents"
        if isinstance(contents, dict):
            return [contents], ".contents"
        return super().find_items(request) or response.find_content(request)

    @staticmethod
    def system_of(request: dict[str, Any]) -> dict[str, Any] | None:
        settings = _settings(request)
        prompt = settings.get(_system_key(settings))
        if isinstance(prompt, dict) and prompt.get("parts"):
            return {**prompt, "role": "system"}
        if prompt and isinstance(prompt, (str, list)):
            return {"role": "system", "parts": prompt}
        return None

    @staticmethod
    def plain_prompt(piece: dict[str, Any]) -> str | None:
        parts = piece["parts"]
        if len(piece) == 2 and type(parts) is list and len(parts) == 1 and type(part := parts[0]) is dict:
            return text if len(part) == 1 and type(text := part.get("text")) is str else None
        return None

    def load(self, raw: Any) -> wire.Content:
        return wire.load_content(raw)

    def read_messages(self, wires: Sequence[Any], path: str) -> list[Message]:
        messages = super().read_messages(wires, path)
        if self._lacks_ids:
            link_results(messages)
        return messages

    def read_turn(self, content: wire.Content, messages: list[Message]) -> None:
        start = len(messages)
        parts: list[Part] = []
        # Each branch reads its own attributes, as the interpreter is quickest where it meets one class.
        if type(content) is wire.Model:
            for said in content.parts:
                if said.rest is not None or said.thought or said.thoughtSignature:
                    parts.append(self._read_part(said))
                elif said.text is not None:
                    parts.append(Text(said.text))
                else:
                    parts.append(
                        _read_call(said.functionCall) if said.functionCall else self._read_part(said)
                    )
            messages.append(AssistantMessage(tuple(parts)))
        elif type(content) is wire.User:
            for part in content.parts:
                if part.rest is None and part.text is not None:
                    parts.append(Text(part.text))
                elif type(part) is wire.UserPart and part.functionResponse is not None:
                    if parts:
                        messages.append(UserMessage(tuple(parts)))
                        parts = []
                    messages.append(self._read_result(part, part.functionResponse))
                else:
                    parts.append(self._read_part(part))
            if parts or len(messages) == start:
                messages.append(UserMessage(tuple(parts)))
        else:
            assert isinstance(content, wire.Other)
            texts = tuple(map(self._read_part, content.parts))
            is_system = content.role.lower() == "system"
            messages.append(SystemMessage(texts) if is_system else CustomMessage(texts, role=content.role))
        if (rest := content.rest) is not None:
            if not content.parts:
                require_content(content)
            messages[start] = self.with_forms(self.with_turn_keys(messages[start], rest.keys), *rest.forms)

    def _read_part(self, wire_part: Any) -> Part:
        if type(wire_part) is Unknown:
            return OpaquePart(self.family, jsontext.copy(wire_part.value))
        forms: list[str] = []
        speaks = type(wire_part) is wire.ModelPart
        thought = speaks and wire_part.thought
        part: Part
        if speaks and (call := wire_part.functionCall) is not None:
            part = _read_call(call)
        elif (text := getattr(wire_part, "text", None)) is not None:
            part = Reasoning(text) if thought else Text(text)
            thought = False
        else:
            part = read_media(wire_part, forms)
        if speaks and wire_part.thoughtSignature:
            token = standard_base64(wire_part.thoughtSignature, "signature", forms)
            part = replace(part, signature=Signature(token, "google"))
        if wire_part.rest is None and not forms and not thought:
            return part
        return replace(part, **self.pockets(wire_part, *forms, leftovers=[(("thought",), thought or None)]))

    def _read_result(self, part: wire.UserPart, response: wire.FunctionResponse) -> ToolResult:
        text, failed = read_response(response.response or {})
        parts: tuple[Part, ...] = (Text(text),) if text else ()
        if response.parts:
            parts += tuple([self._read_part(wire.load_part(raw, wire.MediaPart)) for raw in response.parts])
        if not response.id:
            self._lacks_ids = True
        result = ToolResult(parts, None, response.name or None, response.id or None, failed)
        if part.rest is None and not self.spells:
            return result
        is_text = text in (response.response or {}).values()
        if part.rest is None and is_text:
            return result
        return replace(result, **self.pockets(part, *(() if is_text else ("object",))))

    def read_request(
        self, conversation: Conversation, request: dict[str, Any], leftovers: Leftovers
    ) -> Conversation:
        forms = []
        if "messages" in request:
            forms.append("messages")
            del request["messages"]
        elif "contents" in request:
            contents = request.pop("contents")
            if not isinstance(contents, (list, tuple)):
                forms.append("one-text" if isinstance(contents, str) else "one-content")
            elif _are_parts(contents):
                forms.append("bare-parts")
        else:
            forms.append(RESPONSE)
            if conversation.messages:
                conversation = response.read_response(self, conversation, request, leftovers, forms)
            return self.close(conversation, request, leftovers, forms)
        system = self.system_of(request)
        settings = request
        if _settings(request) is not request:
            settings = dict(request.pop("config"))
            forms.append("config")
        if system:
            key = _system_key(settings)
            forms += [key] if key != SYSTEM_KEYS[0] else []
            forms += [] if isinstance(settings.pop(key), dict) else ["bare-system"]
            conversation = replace(
                conversation, messages=self.with_system(conversation.messages, system, f"$.{key}")
            )
        if settings.get("tools") and isinstance(settings["tools"], list):
            conversation = replace(conversation, tools=read_tools(self, settings.pop("tools")))
        if settings is not request:
            leftovers += [((REQUEST, "config", key), value) for key, value in settings.items()]
        return self.close(conversation, request, leftovers, forms)


def _read_call(call: wire.FunctionCall) -> ToolCall:
    return ToolCall(call.name or "", jsontext.text_of(call.args) if call.args else "{}", call.id or None)


def _are_parts(contents: Any) -> bool:
    """The SDK takes a list of strings and parts for one turn of the user's."""
    return bool(contents) and isinstance(contents, list) and all(map(_is_bare_part, contents))


def _is_bare_part(item: Any) -> bool:
    if isinstance(item, dict) and "role" not in item and "parts" not in item:
        return bool(item.get("text") or wire.payload(item, "inline_data") or wire.payload(item, "file_data"))
    return isinstance(item, str) and not item.lstrip().startswith("{")


def _settings(request: dict[str, Any]) -> dict[str, Any]:
    """The SDK's `generate_content` takes the system instruction and the tools inside `config`."""
    config = request.get("config")
    return config if isinstance(config, dict) else request


def _system_key(settings: dict[str, Any]) -> str:
    return SYSTEM_KEYS[bool(settings.get(SYSTEM_KEYS[1]))]
