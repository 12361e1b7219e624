"""Reading what ChatMessageSerializer wrote."""

from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from chatcodec.dialects import wire as wires
from chatcodec.dialects.langchain4j import wire
from chatcodec.dialects.langchain4j.media import read_content
from chatcodec.dialects.reader import MAYBE, NO, SURE, Reader, require_content
from chatcodec.dialects.wire import Leftovers, Unknown, attempt, tag_of
from chatcodec.model import (
    AssistantMessage,
    Cache,
    CustomMessage,
    DecodeError,
    Message,
    OpaqueMessage,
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

_TYPES = wires.choices(wire.KnownMessage)
_OWN_KEYS = frozenset({"contents", "toolExecutionRequests", "toolExecutionRequest", "toolName", "attributes"})
# The attributes that hold media a model made, and the content type whose source each entry is.
GENERATED = {
    "generated_images": (wire.ImageContent, "image"),
    "generated_audio": (wire.AudioContent, "audio"),
}


class LangChain4jReader(Reader):
    wire_type = wire.KnownMessage
    content_keys = frozenset(
        {"text", "binaryData", "server_tool_results", "tool_plan", "toolExecutionRequest", *GENERATED}
        | {"thinking_signature", "redacted_thinking", "encrypted_reasoning"}
    )

    @staticmethod
    def claim(raw: Any) -> int:
        tag = tag_of(raw)
        if tag not in _TYPES:
            return MAYBE if tag and raw["type"].isupper() else NO
        if not _OWN_KEYS.isdisjoint(raw):
            return SURE
        if "data" in raw or "content" in raw or "parts" in raw:
            return MAYBE if raw["type"].isupper() and "text" in raw else NO
        return SURE if raw["type"].isupper() else MAYBE

    def load(self, raw: Any) -> Any:
        tag = tag_of(raw)
        if not tag:
            raise DecodeError(
                "expected an object with a `type`", remedy="write it with ChatMessageSerializer"
            )
        kind = _TYPES.get(tag, Unknown)
        if kind is wire.Custom:
            return attempt(raw, kind) or wires.load(raw, Unknown)
        return wires.load(raw, kind)

    def read_message(self, message: wire.KnownMessage | Unknown) -> Message:
        if type(message) is wire.Custom:
            return self._read_custom(message)
        if type(message) is Unknown:
            return OpaqueMessage(dialect=self.family, value=jsontext.copy(message.value))
        parts: tuple[Part, ...] = (Text(message.text),) if message.text else ()
        done: Message
        if type(message) is wire.Ai:
            if requests := message.tool_execution_requests:
                parts += tuple([self._read_request(request) for request in requests])
            if message.thinking or message.tool_execution_request:
                return self._finish(AssistantMessage(parts), message)
            done = AssistantMessage(parts)
        elif type(message) is wire.System:
            if message.text is UNSET:
                require_content(message)
                raise DecodeError("a SYSTEM message has no `text`", remedy="add it, or take the message out")
            done = SystemMessage(parts)
        else:
            if message.contents:
                parts = tuple([read_content(self, content) for content in message.contents])
            if type(message) is wire.User:
                done = UserMessage(parts, None, message.name)
            else:
                done = ToolResult(parts, None, message.tool_name, message.id or None, bool(message.is_error))
            # A user's default is `contents`, and a result's is `text` with no error flag.
            unusual = (
                not message.contents if type(message) is wire.User else message.contents or message.is_error
            )
            if (message.contents and message.text) or (self.spells and unusual):
                return self._finish(done, message)
        if message.attributes or message.rest is not None:
            return self._finish(done, message)
        return done

    def _read_request(self, request: wire.Request, *forms: str) -> ToolCall:
        call = ToolCall(request.name or "", request.arguments or "", request.id or None)
        return replace(call, **self.pockets(request, *forms)) if forms or request.rest else call

    def _finish(self, done: Message, message: wire.Spoken) -> Message:
        attributes = dict(message.attributes or {})
        forms: list[str] = []
        leftovers: Leftovers = []
        parts = list(done.parts)
        contents = getattr(message, "contents", UNSET)
        if isinstance(message, wire.Ai):
            if message.tool_execution_request:
                parts.insert(
                    1 if message.text else 0, self._read_request(message.tool_execution_request, "single")
                )
            parts = self._read_ai_attributes(message, parts, attributes)
        elif contents:
            forms.append("contents")
            leftovers.append((("text",), message.text or None))
        elif message.text is not UNSET:
            forms.append("text")
        if not parts and message.text is UNSET and contents is UNSET:
            require_content(message)
        if parts and attributes.get("cache_control") == "ephemeral" and type(message) is not wire.System:
            parts[-1] = replace(parts[-1], cache=Cache())
            del attributes["cache_control"]
        if isinstance(done, ToolResult) and done.is_error:
            forms.append("error-flag")
        leftovers += [(("attributes", key), value) for key, value in attributes.items()]
        done = replace(done, parts=tuple(parts), **self.pockets(message, *forms, leftovers=leftovers))
        signed = [
            replace(extra, content=True) if extra.path[-1].startswith("thought_signature") else extra
            for extra in done.extras
        ]
        return replace(done, extras=tuple(signed))

    def _read_ai_attributes(
        self, message: wire.Ai, parts: list[Part], attributes: dict[str, Any]
    ) -> list[Part]:
        """The parts, with the reasoning, signatures and generated media taken out of `attributes`."""

        def take(key: str, provider: str | None) -> Signature | None:
            value = attributes.get(key)
            return Signature(attributes.pop(key), provider) if value and isinstance(value, str) else None

        signature = take("thinking_signature", None) or take("encrypted_reasoning", "openai")
        first: list[Part] = []
        if message.thinking or signature:
            first.append(Reasoning(message.thinking or "", signature=signature))
        redacted = attributes.get("redacted_thinking")
        if isinstance(redacted, list) and all(isinstance(data, str) for data in redacted):
            del attributes["redacted_thinking"]
            first += [Reasoning(redacted=True, signature=Signature(data, "anthropic")) for data in redacted]
        first += [part for part in parts if type(part) is Text]
        for key, (kind, field) in GENERATED.items():
            sources = attributes.get(key)
            found: list[Any] = (
                [attempt({field: each}, kind) for each in sources] if type(sources) is list else []
            )
            if found and all(found):
                del attributes[key]
                first += [read_content(self, content) for content in found]
        return first + [
            replace(part, signature=take(f"thought_signature_{part.id}", "google")) if part.id else part
            for part in parts
            if type(part) is ToolCall
        ]

    def _read_custom(self, message: wire.Custom) -> Message:
        attributes = dict(message.attributes)
        role, text = attributes.pop("role", None), attributes.pop("content", None)
        if not isinstance(role, str) or not isinstance(text, str):
            unknown = {path[0]: value for path, value in message.rest.keys} if message.rest else {}
            value = jsontext.copy({"attributes": message.attributes, **unknown, "type": "CUSTOM"})
            return OpaqueMessage(dialect=self.family, value=value)
        leftovers: Leftovers = [(("attributes", key), value) for key, value in attributes.items()]
        return CustomMessage(
            (Text(text),) if text else (), role=role, **self.pockets(message, leftovers=leftovers)
        )
