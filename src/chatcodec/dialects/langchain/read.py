"""Reading LangChain messages of either language, in any shape."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

from msgspec import UNSET

from chatcodec.dialects import wire as wires
from chatcodec.dialects.langchain import language, repeats, shapes, wire
from chatcodec.dialects.langchain.blocks import read_block
from chatcodec.dialects.langchain.metadata import read_metadata, signer_of
from chatcodec.dialects.langchain.read_calls import GEMINI_SIGNATURES, holds_signature, read_calls
from chatcodec.dialects.langchain.wire import Ai, Function, Human, System, Tool
from chatcodec.dialects.reader import MAYBE, NO, SURE, Reader, pockets_of, require_content
from chatcodec.dialects.spelling import shadowing
from chatcodec.dialects.wire import Leftovers, Unknown, tag_of
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    CustomMessage,
    DecodeError,
    Message,
    OpaqueMessage,
    Part,
    Reasoning,
    Refusal,
    Removal,
    SystemMessage,
    Text,
    ToolCall,
    ToolResult,
    UserMessage,
    jsontext,
)
from chatcodec.model.jsontext import BLANKS

_TYPES = wires.choices(wire.KnownMessage)
_OWN_KEYS = frozenset({"additional_kwargs", "response_metadata", "usage_metadata", "invalid_tool_calls"})
_OWN_BLOCK_KEYS = frozenset({"source_type", "base64", "mimeType", "mime_type"})


class LangChainReader(Reader):
    wire_type = wire.KnownMessage
    loose_markers = (shapes.ESCAPE.encode(),)
    content_keys = frozenset(
        {"audio", "images", "tool_outputs", "tool_calls", "function_call", "refusal", "thoughtSignature"}
        | {"reasoning", "reasoning_content", "reasoning_details", "thinking_blocks", GEMINI_SIGNATURES}
        | {"content", "encrypted_content", "thinking"}
    )

    @staticmethod
    def claim(raw: Any) -> int:
        if not isinstance(raw, dict):
            is_pair = isinstance(raw, (list, tuple)) and len(raw) == 2 and isinstance(raw[0], str)
            return SURE if isinstance(raw, str) or (is_pair and shapes.is_type(raw[0].lower())) else NO
        tag = tag_of(raw)
        if tag == "constructor":
            return SURE if shapes.is_type(shapes.constructor_class(raw)) else MAYBE
        if tag:
            if not shapes.is_type(tag):
                return MAYBE if isinstance(raw.get("data"), dict) else NO
            if "data" in raw or "content" in raw or "content_blocks" in raw:
                return MAYBE if tag_of(raw, "role") == tag else SURE
            if "text" not in raw:
                return NO
            return MAYBE if raw["type"].isupper() or tag in ("user", "assistant") else SURE
        role = tag_of(raw, "role")
        return (SURE if role in ("human", "ai") or _has_own_keys(raw) else MAYBE) if role else NO

    @staticmethod
    def may_be_marked(wires: Sequence[Any]) -> bool:
        # Python, which repeats `type` inside `data`, escapes nothing in this shape.
        return None in [stored.data.type for stored in wires]

    def load(self, raw: Any) -> Any:
        found = shapes.to_stored(raw)
        if found is None:
            if not tag_of(raw):
                raise DecodeError("expected a message with a `type` or a `role`", remedy="check the dialect")
            return wires.load(raw, Unknown)
        stored, forms, fields_path = found
        try:
            return wires.load(stored, _TYPES[stored["type"]], forms)
        except DecodeError as error:
            error.path = error.path.replace("$.data", f"${fields_path}", 1)
            raise

    def name_of(self, wires: Sequence[Any]) -> str:
        return language.dialect_of([each for each in wires if type(each) is not Unknown])

    def read_message(self, stored: Any) -> Message:
        # An ordinary message is content or calls, and has no use for most of `_read_any`.
        rest = stored.rest
        if rest is not None:
            if type(stored) is Unknown:
                return OpaqueMessage(dialect=self.family, value=jsontext.copy(stored.value))
            if rest.forms and (self.spells or "chunk" in rest.forms or "developer" in rest.forms):
                return self._read_any(stored)
        data = stored.data
        content, message_id = data.content, data.id
        if (
            data.additional_kwargs
            or data.response_metadata
            or data.content_blocks
            or data.example
            or data.lc_kwargs not in BLANKS
            or (message_id is not None and type(message_id) is int)
        ):
            return self._read_any(stored)
        parts: tuple[Part, ...]
        if type(content) is str:
            parts = (Text(content),) if content else ()
        elif type(content) is list and type(stored) is not Ai and not self.spells:
            parts = tuple(map(read_block, repeat(self), content, repeat(None), repeat(False)))
        else:
            return self._read_any(stored)
        extras = self.extras(rest.keys) if rest is not None and rest.keys else ()
        if type(stored) is Ai:
            if data.usage_metadata or data.invalid_tool_calls or data.tool_call_chunks is not None:
                return self._read_any(stored)
            if data.tool_calls:
                calls = []
                for call in data.tool_calls:
                    if call.rest is not None or type(call.args) is not dict:
                        return self._read_any(stored)
                    calls.append(ToolCall(call.name or "", jsontext.text_of(call.args), call.id or None))
                parts += tuple(calls)
            return AssistantMessage(parts, message_id, data.name, extras=extras)
        if type(stored) is Human:
            return UserMessage(parts, message_id, data.name, extras=extras)
        if type(stored) is Tool and data.artifact is None and data.status in ("success", None):
            if type(data.tool_call_id) is str:
                return ToolResult(parts, message_id, data.name, data.tool_call_id or None, extras=extras)
        elif type(stored) is System:
            return SystemMessage(parts, message_id, data.name, extras=extras)
        elif type(stored) is Function and not self.spells:
            return ToolResult(parts, message_id, data.name, extras=extras)
        return self._read_any(stored)

    def _read_any(self, stored: wire.Stored) -> Message:
        data = stored.data
        forms, leftovers = pockets_of(stored)
        kwargs, metadata = dict(data.additional_kwargs or {}), dict(data.response_metadata or {})
        # Second copies of what the message says, which an edit must void.
        copies: Leftovers = [] if data.lc_kwargs in BLANKS else [(("data", "lc_kwargs"), data.lc_kwargs)]
        if metadata.get("output_version") == "v1":
            forms.append(metadata.pop("output_version"))
        parts = self._read_content(stored, metadata, forms, copies)
        fields: dict[str, Any] = {"id": None if data.id is None else str(data.id), "name": data.name}
        kind: Any
        if type(data) is wire.AiFields:
            kind = (
                AssistantChunk if "chunk" in forms or data.tool_call_chunks is not None else AssistantMessage
            )
            if len(parts) > 1:
                parts = repeats.with_whole_items(parts)
                if kind is AssistantChunk and "model_provider" in metadata:
                    parts = repeats.with_whole_texts(parts)
            if self.spells or any(kwargs.values()):
                parts = self._with_kwargs_parts(parts, kwargs, forms)
            parts = read_calls(self, data, parts, kwargs, copies)
            fields |= read_metadata(data.usage_metadata, metadata, parts, forms, leftovers, copies)
        else:
            kind = self._read_role(stored, fields, kwargs, forms, leftovers)
        if data.content is UNSET and not parts and kind is not Removal:
            require_content(stored)
        if data.example:
            leftovers.append((("data", "example"), True))
        for bag, values in (("additional_kwargs", kwargs), ("response_metadata", metadata)):
            for key, value in values.items():
                if value is not None:
                    leftovers.append((("data", bag, key), value))
        if self.spells and language.is_foreign(stored, self.spells):
            forms.append("foreign")
        # `ChatOpenAI` sends a result with this mark as that item, and not as a function's output.
        is_screenshot = kwargs.get("type") == "computer_call_output"
        extras = self.extras(leftovers, self.content_keys | {"type"} if is_screenshot else None)
        message: Message = kind(tuple(parts), extras=extras, spelling=self.spelling(forms), **fields)
        for path, value in copies:
            message = shadowing(message, self.family, path, value, holds_signature(value))
        return message

    def _read_content(
        self, stored: wire.Stored, metadata: dict[str, Any], forms: list[str], copies: Leftovers
    ) -> list[Part]:
        data = stored.data
        content: Any = data.content
        if type(content) is str and not data.content_blocks:
            return [Text(content)] if content else []
        if data.content_blocks and not content:
            content = data.content_blocks
            forms.append("content_blocks")
        elif data.content_blocks and jsontext.same(content, data.content_blocks):
            forms += ["content_blocks", "content"]
        elif data.content_blocks:
            copies.append((("data", "content_blocks"), data.content_blocks))
        if isinstance(content, (list, tuple)):
            if content:
                forms.append("list")
            signer = signer_of(metadata) if metadata else None
            return [read_block(self, block, signer, type(stored) is Ai) for block in content]
        if content is UNSET or content is None or content == "":
            return []
        if isinstance(content, str):
            return [Text(content)]
        forms.append("value")
        return [Text(jsontext.text_of(content))]

    def _with_kwargs_parts(self, parts: list[Part], kwargs: dict[str, Any], forms: list[str]) -> list[Part]:
        """Some integrations keep reasoning and refusals beside the content."""
        before: list[Part] = []
        if isinstance(item := kwargs.get("reasoning"), dict) and "summary" in item:
            if isinstance(part := read_block(self, item, None, True), Reasoning):
                before.append(part)
                parts = repeats.without_copies_of(part, parts)
                forms.append("reasoning-item")
                del kwargs["reasoning"]
        if (text := kwargs.get("reasoning_content")) and isinstance(text, str):
            del kwargs["reasoning_content"]
            if text == "".join(part.text for part in parts if type(part) is Reasoning):
                forms.append("reasoning-copy")
            else:
                before.append(Reasoning(text))
                forms.append("reasoning_content")
        if any(type(part) is Refusal for part in parts):
            forms.append("refusal-part")
        if (text := kwargs.get("refusal")) and isinstance(text, str):
            forms.append("refusal")
            return [*before, *parts, Refusal(kwargs.pop("refusal"))]
        return before + parts

    def _read_role(
        self,
        stored: wire.Stored,
        fields: dict[str, Any],
        kwargs: dict[str, Any],
        forms: list[str],
        leftovers: Leftovers,
    ) -> type[Message]:
        data = stored.data
        if isinstance(data, wire.ToolFields):
            fields["call_id"] = None if data.tool_call_id in (None, "") else str(data.tool_call_id)
            fields["artifact"] = jsontext.copy(data.artifact)
            status = (data.status or "success").lower()
            fields["is_error"] = status == "error"
            forms += ["error-flag"] if status == "error" else []
            forms += ["artifact"] if data.artifact is not None else []
            if status not in ("success", "error"):
                leftovers.append((("data", "status"), data.status))
                forms.append("other-status")
            return ToolResult
        if isinstance(data, wire.ChatFields):
            fields["role"] = data.role
            return CustomMessage
        if type(stored) is System:
            if kwargs.get("__openai_role__") == "developer" or "developer" in forms:
                kwargs.pop("__openai_role__", None)
                fields["developer"] = True
            return SystemMessage
        if type(stored) is Function:
            forms.append("legacy")
            return ToolResult
        return Removal if type(stored) is wire.Remove else UserMessage


def _is_left_over(block: Any) -> bool:
    tag = tag_of(block)
    # Mistral's own `thinking` is a list.
    return tag in ("function_call", "reasoning", "reasoning_content") or (
        tag == "thinking" and isinstance(block.get(tag), str)
    )


def _has_own_keys(raw: dict[str, Any]) -> bool:
    """Whether an object with a `role` is LangChain's shorthand rather than a provider's message."""
    if any(map(raw.get, _OWN_KEYS)):
        return True
    if type(raw.get("content")) is str and "tool_calls" not in raw:
        return False
    match raw:
        case {"tool_calls": [{"args": _}, *_]}:
            return True
        # `convert_to_openai_messages` leaves other providers' blocks beside the calls.
        case {"tool_calls": [{"function": _}, *_], "content": list(blocks)} if any(
            map(_is_left_over, blocks)
        ):
            return True
        case {"content": list(blocks)}:
            return any(
                not _OWN_BLOCK_KEYS.isdisjoint(block) if isinstance(block, dict) else isinstance(block, str)
                for block in blocks
            )
    return False
