"""Writing for ChatMessageDeserializer: for a named release, or in the shape that all from 0.36.2 load."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.fit import QuickWriters
from chatcodec.dialects.fit_message import STANDARD_ROLES
from chatcodec.dialects.langchain4j import java
from chatcodec.dialects.langchain4j.media import narrow_media, write_media
from chatcodec.dialects.langchain4j.releases import EVERY_FEATURE, NEWEST
from chatcodec.dialects.wire import tag_of
from chatcodec.dialects.writer import Writer
from chatcodec.model import (
    AssistantMessage,
    Audio,
    Cache,
    CustomMessage,
    Extra,
    Image,
    Media,
    Message,
    OpaqueMessage,
    OpaquePart,
    Part,
    Reasoning,
    SystemMessage,
    Text,
    ToolCall,
    ToolResult,
    UserMessage,
)

_GENERATED: dict[type, str] = {Image: "generated_images", Audio: "generated_audio"}
_RANKS: dict[type, int] = {Text: 2, Image: 3, Audio: 4, ToolCall: 5}


class JacksonWriter(Writer):
    """For JSON that Jackson will read."""

    def checked(self, text: str) -> str:
        if java.is_too_long(text) and not self.own:
            self.lose("long-text", ".parts")
        return text

    def joined_text(self, parts: Sequence[Part]) -> str:
        return self.checked(super().joined_text(parts))


class LangChain4jWriter(JacksonWriter):
    rounds_decimals = True

    @property
    def features(self) -> frozenset[str]:
        return EVERY_FEATURE if self.own else self.holds

    def understands(self, extra: Extra) -> bool:
        # Jackson throws on any key that a class does not declare.
        declared = extra.path[:1] == ("attributes",) or extra.path == ("image", "revisedPrompt")
        if extra.dialect == self.family and self.own and not declared:
            self._advise_release()
        return extra.dialect == self.family and (self.own or declared or self.index is None)

    def holds_role(self, role: str) -> bool:
        # Few of LangChain4j's model clients can send a CustomMessage.
        return role not in STANDARD_ROLES and super().holds_role(role)

    def holds_opaque(self, message: OpaqueMessage) -> bool:
        loads = "custom-role" in self.holds and tag_of(message.value) == "custom" and len(message.value) == 2
        return message.dialect == self.family and (self.own or loads)

    def rank(self, part: Part) -> int:
        return part.redacted if type(part) is Reasoning else _RANKS.get(type(part), 2)

    def narrow(self, part: Part, message: Message) -> Part | None:
        features = self.features
        speaks = isinstance(message, AssistantMessage)
        has_contents = type(message) is UserMessage or (
            type(message) is ToolResult and "result-contents" in features
        )
        kept: Part | None = part
        if isinstance(part, Media):
            held = has_contents or (speaks and _GENERATED.get(type(part)) in features)
            kept = narrow_media(part, features, self.own) if held else None
            if speaks and type(kept) is Image:
                kept = replace(kept, detail=None)
        elif type(part) is OpaquePart:
            kept = part if self.own and has_contents and part.dialect == self.family else None
        elif type(part) is Reasoning:
            anthropic = part.signature is not None and part.signature.provider == "anthropic"
            held = speaks and "thinking" in features and (anthropic or not part.redacted)
            kept = replace(part, id=None) if held else None
        if kept is None:
            return None
        # The mark is the message's, so it counts for the last part.
        marked = part.cache and "cache_control" in features and part is message.parts[-1]
        marked = marked and not isinstance(message, (SystemMessage, CustomMessage))
        marked = marked and (not speaks or self.rank(part) == max(map(self.rank, message.parts)))
        signature = part.signature if self._holds_signature(part) else None
        kept = replace(self.bare(kept), signature=signature, cache=Cache() if marked else None)
        return None if type(kept) is Reasoning and not (kept.text or signature) else kept

    def _holds_signature(self, part: Part) -> bool:
        provider = part.signature and part.signature.provider
        if type(part) is ToolCall:
            return provider == "google" and "thought_signature" in self.features
        return type(part) is Reasoning and (provider != "openai" or "encrypted_reasoning" in self.features)

    def narrow_parts(self, parts: Sequence[Part], message: Message) -> Sequence[Part]:
        parts = self.in_order(parts)
        thoughts = [part for part in parts if type(part) is Reasoning and not part.redacted]
        if len(thoughts) > 1:
            # There is one `thinking` and one signature, and no signature covers the joined text.
            self.lose("parts-joined", ".parts")
            if any(part.signature for part in thoughts):
                self.lose("signature", ".parts")
            others = [part for part in parts if type(part) is not Reasoning or part.redacted]
            text = "\n".join(part.text for part in thoughts if part.text)
            parts = [Reasoning(text, cache=thoughts[-1].cache), *others]
        return parts

    def quick_writers(self) -> QuickWriters:
        if self.target.variant:
            # A named release adds empty lists and attributes.
            return QuickWriters(self._user_text, system=self._system_text, calls=self._write_ai)
        return QuickWriters(
            self._user_text, self._ai_text, self._result_text, self._system_text, self._write_ai
        )

    def _system_text(self, message: Message, text: str) -> dict[str, Any]:
        return {"text": self.checked(text), "type": "SYSTEM"}

    def _user_text(self, message: Message, text: str) -> dict[str, Any]:
        written = {"contents": [{"text": self.checked(text), "type": "TEXT"}], "type": "USER"}
        return {"name": message.name, **written} if message.name else written

    def _ai_text(self, message: Message, text: str) -> dict[str, Any]:
        return {"text": self.checked(text), "type": "AI"}

    def _result_text(self, result: ToolResult, text: str) -> dict[str, Any]:
        if result.name is None:
            return self._write_result(result)
        text = self.checked(text)
        return {"id": result.call_id, "toolName": result.name, "text": text, "type": "TOOL_EXECUTION_RESULT"}

    def write_message(self, message: Message) -> Any:
        written: dict[str, Any]
        if type(message) is UserMessage:
            written = self._write_user(message)
        elif isinstance(message, AssistantMessage):
            written = self._write_ai(message)
        elif type(message) is ToolResult:
            written = self._write_result(message)
        elif type(message) is OpaqueMessage:
            return self.value(message.value, ".value")
        elif type(message) is CustomMessage:
            attributes = {"role": message.role, "content": self.joined_text(message.parts)}
            written = {"attributes": attributes, "type": "CUSTOM"}
        else:
            written = {"text": self._not_blank(self.joined_text(message.parts)), "type": "SYSTEM"}
        if message.extras or (message.parts and message.parts[-1].cache):
            self._write_attributes(message, written)
        return written

    def _write_attributes(self, message: Message, written: dict[str, Any]) -> None:
        added = "attributes" not in written and f"{written['type']}-attributes" in self.features
        if added:
            written["attributes"] = {}
        if any(part.cache for part in message.parts):
            written["attributes"]["cache_control"] = "ephemeral"
        self.place(message, written)
        if added and not written["attributes"]:
            del written["attributes"]
        written["type"] = written.pop("type")

    def _write_user(self, message: UserMessage) -> dict[str, Any]:
        written: dict[str, Any] = {"name": message.name} if message.name else {}
        if self.own and "text" in self.forms(message) and _is_one_text(message.parts):
            self._advise_release()
            written["text"] = message.text
        else:
            written["contents"] = self._contents(message.parts) or [self._blank_content()]
        written["type"] = "USER"
        return written

    def _write_result(self, result: ToolResult) -> dict[str, Any]:
        features = self.features
        written: dict[str, Any] = {"id": result.call_id, "toolName": result.name}
        if result.name is None:
            del written["toolName"]
        if self.own:
            as_contents = "contents" in self.forms(result) or not _is_one_text(result.parts)
        else:
            as_contents = "result-contents" in features
        if as_contents:
            written["contents"] = self._contents(result.parts) or [self._blank_content()]
        else:
            text = self.joined_text(result.parts)
            written["text"] = text if "blank-result" in features else self._not_blank(text)
        if result.is_error and ("error-flag" in self.holds or "error-flag" in self.forms(result)):
            written["isError"] = True
        if "TOOL_EXECUTION_RESULT-attributes" in self.holds:
            written["attributes"] = {}
        written["type"] = "TOOL_EXECUTION_RESULT"
        return written

    def _write_ai(self, message: AssistantMessage) -> dict[str, Any]:
        written: dict[str, Any] = {}
        attributes: dict[str, Any] = {}
        requests = []
        for part in message.parts:
            if type(part) is Text:
                if "text" not in written:
                    written["text"] = self.joined_text(message.parts)
            elif type(part) is ToolCall:
                request = {"id": part.id, "name": part.name, "arguments": self.checked(part.arguments)}
                if part.extras:
                    self.place(part, request)
                if part.signature:
                    attributes[f"thought_signature_{part.id}"] = part.signature.value
                if self.own and "single" in self.forms(part) and "toolExecutionRequest" not in written:
                    self._advise_release()
                    written["toolExecutionRequest"] = request
                else:
                    requests.append(request)
            elif type(part) is Reasoning:
                self.checked(part.text)
                _write_reasoning(part, written, attributes)
            else:
                assert isinstance(part, Media)
                generated = write_media(self, part, self.features)[part.kind]
                attributes.setdefault(_GENERATED[type(part)], []).append(generated)
        if not message.parts:
            # An AI message with neither text nor calls breaks the next request.
            written["text"] = ""
        if requests or "request-list" in self.holds:
            written["toolExecutionRequests"] = requests
        if attributes or "AI-attributes" in self.holds:
            written["attributes"] = attributes
        written["type"] = "AI"
        return written

    def _contents(self, parts: Sequence[Part]) -> list[Any]:
        contents: list[Any] = []
        for part in parts:
            if type(part) is Text:
                if part.text[:1] > " " or "blank-part" in self.features or not java.is_blank(part.text):
                    content = {"text": self.checked(part.text), "type": "TEXT"}
                    contents.append(self.place(part, content) if part.extras else content)
                elif part.text and len(parts) > 1:
                    self.lose("empty-text", ".parts")
            elif type(part) is OpaquePart:
                contents.append(self.value(part.value))
            else:
                assert isinstance(part, Media)
                if "text-file" in self.forms(part):
                    self._advise_release()
                contents.append(write_media(self, part, self.features))
        return contents

    def _blank_content(self) -> dict[str, str]:
        return {"text": "" if "blank-part" in self.features else self.placeholder(), "type": "TEXT"}

    def _not_blank(self, text: str) -> str:
        if not java.is_blank(text):
            return text
        if self.own:
            self._advise_release()
            return text
        return self.placeholder()

    def _advise_release(self) -> None:
        advice = f"today's LangChain4j would reject this; write langchain4j@{NEWEST} to bring it up to date"
        self.advice[advice] = None


def _is_one_text(parts: Sequence[Part]) -> bool:
    return not parts or (len(parts) == 1 and type(parts[0]) is Text and not parts[0].extras)


def _write_reasoning(part: Reasoning, written: dict[str, Any], attributes: dict[str, Any]) -> None:
    if part.text:
        written["thinking"] = part.text
    if part.signature is None:
        return
    if part.redacted:
        attributes.setdefault("redacted_thinking", []).append(part.signature.value)
    elif part.signature.provider == "openai":
        attributes["encrypted_reasoning"] = part.signature.value
    else:
        attributes["thinking_signature"] = part.signature.value
