"""Writing LangChain messages for Python or JavaScript."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.base import Target
from chatcodec.dialects.fit import QuickWriters
from chatcodec.dialects.langchain import metadata, shapes, skeletons
from chatcodec.dialects.langchain.blocks import (
    CALL_BLOCKS,
    PROVIDERS_WITH_KEYS,
    has_item_id,
    is_providers_key,
    narrow_media,
    owner_of,
    write_block,
)
from chatcodec.dialects.langchain.write_calls import write_call, write_call_block
from chatcodec.dialects.openai.calls import is_legacy
from chatcodec.dialects.openai.parts import plain_parts
from chatcodec.dialects.writer import Writer
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    CustomMessage,
    Extra,
    Media,
    Message,
    OpaqueMessage,
    OpaquePart,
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

_SIGNERS = (None, "anthropic", "google", "openai", "bedrock")
_SHAPES_WITHOUT_OUTSIDE = frozenset({"flat", "text", "role", "pair", "string"})


class LangChainWriter(Writer):
    rounds_decimals = True

    def __init__(self, target: Target, signatures_from: str | None = None) -> None:
        super().__init__(target, signatures_from)
        self.javascript = self.rounds_integers = target.dialect.name == "langchain-js"
        self.families = (self.family, *PROVIDERS_WITH_KEYS)
        self._human, self._ai, self._tool = skeletons.JAVASCRIPT if self.javascript else skeletons.PYTHON
        self.shape = (target.variant,) if target.variant not in (None, "stored") else ()

    def understands(self, extra: Extra) -> bool:
        return extra.dialect == self.family or is_providers_key(extra)

    def quick_writers(self) -> QuickWriters:
        if self.shape:
            return QuickWriters()
        return QuickWriters(
            self._human, self._ai, self._tool, self._plain_system, self._plain_calls, self._plain_parts
        )

    def _plain_calls(self, message: AssistantMessage) -> Any:
        content, calls = "", []
        for part in message.parts:
            if type(part) is ToolCall and (arguments := self.plain_arguments(part)) is not None:
                calls.append(skeletons.ListedCall(part.name, arguments, part.id))
            elif type(part) is Text and part.text and not content:
                content = part.text
            else:
                return None
        return self._ai(message, content, calls)

    def _plain_parts(self, message: UserMessage) -> Any:
        content = plain_parts(message.parts)
        return content and self._human(message, content)

    def _plain_system(self, message: SystemMessage, text: str) -> Any:
        return self._human(message, text, "system")

    def may_keep(self, message: Message) -> bool:
        return message.spelling is None or "foreign" not in message.spelling.forms

    def narrow(self, part: Part, message: Message) -> Part | None:
        speaks = isinstance(message, AssistantMessage)
        signer = part.signature and part.signature.provider
        if type(part) is OpaquePart:
            return self.bare(part) if part.dialect == owner_of(part.value) else None
        if type(part) is Reasoning:
            if not speaks or (part.redacted and signer != "anthropic"):
                return None
            part = part if signer in _SIGNERS else replace(part, signature=None)
            if not self.own:
                # Only OpenAI's reasoning item has an id.
                part = replace(
                    part, cache=None, id=part.id if signer == "openai" or not part.signature else None
                )
            return part
        if type(part) is ToolCall:
            if is_legacy(self, replace(part, id=None) if not self.own else part):
                return self.bare(part)
            return (
                part if signer == "google" or "signed" in self.forms(part) else replace(part, signature=None)
            )
        if isinstance(part, Media) and part.url is None and part.data is None and part.file_id is None:
            return part if self.own else None
        if isinstance(part, Media) and not self.own:
            part = narrow_media(part, "js" if self.javascript else "py")
        return (
            part
            if self.own or signer is None or (speaks and signer == "google")
            else replace(part, signature=None)
        )

    def narrow_parts(self, parts: Sequence[Part], message: Message) -> Sequence[Part]:
        if self.own:
            return parts
        # One `model_provider` names the signer of the whole message.
        if metadata.needs_provider(parts) and any(map(_would_pass_for_gemini, parts)):
            self.lose("signature", ".parts")
            parts = [
                replace(part, signature=None) if _would_pass_for_gemini(part) else part for part in parts
            ]
        return parts if self._call_block(parts) else self.in_order(parts)

    def rank(self, part: Part) -> int:
        return type(part) is ToolCall

    def _call_block(self, parts: Sequence[Part]) -> str | None:
        """The provider's block for calls that need one, for a cache mark or their place in a replay."""
        if self.abilities.calls == "legacy":
            return None
        kinds = [type(part) is ToolCall for part in parts]
        if any(part.cache for part in parts if type(part) is ToolCall):
            return "tool_use"
        if any(map(has_item_id, parts)) and not self.javascript:
            if not any(type(part) is ToolCall and part.custom for part in parts):
                return "function_call"
        for part in parts if kinds != sorted(kinds) else ():
            owner = part.dialect if type(part) is OpaquePart else part.signature and part.signature.provider
            if type(part) is not ToolCall and owner in ("anthropic", "openai", "openai-responses"):
                return "tool_use" if owner == "anthropic" else "function_call"
        return None

    def write_message(self, message: Message) -> Any:
        kind = _TYPES.get(type(message))
        if kind is None:
            assert isinstance(message, OpaqueMessage)
            return self.value(message.value)
        forms = self.forms(message) if self.own else self.shape
        parts: Sequence[Part] = message.parts
        if isinstance(message, AssistantMessage):
            stored = jsontext.as_builtins(self._ai(message, ""))
            if type(message) is AssistantChunk:
                stored["data"]["tool_call_chunks"] = []
                forms = (*forms, "chunk")
            elif forms:
                forms = tuple([form for form in forms if form != "chunk"])
            parts = self._write_assistant(message, stored["data"], forms)
        elif type(message) is ToolResult and (
            message.call_id is not None or (self.own and "legacy" not in forms)
        ):
            stored = jsontext.as_builtins(self._tool(message, ""))
            self._write_result(message, stored["data"], forms)
        else:
            stored = jsontext.as_builtins(self._human(message, ""))
            if kind != "human":
                stored["type"] = self._write_role(message, stored["data"], kind, forms)
        data = stored["data"]
        if (
            len(parts) == 1
            and type(part := parts[0]) is Text
            and not (part.extras or part.citations or part.cache or part.signature)
            and "list" not in forms
        ):
            data["content"] = part.text
        elif parts:
            self._write_content(parts, data, forms)
        if forms:
            self._restore_forms(data, forms)
        if message.extras:
            self._place_extras(message, stored, forms)
        return shapes.from_stored(stored, forms, self.javascript) if forms else stored

    def _restore_forms(self, data: dict[str, Any], forms: tuple[str, ...]) -> None:
        if "v1" in forms:
            data["response_metadata"]["output_version"] = "v1"
        if "value" in forms and isinstance(text := data.get("content"), str):
            # JavaScript stores the object that a tool returned, not its text.
            data["content"] = self.value(jsontext.parse_object(text)) or text

    def _place_extras(self, message: Message, stored: dict[str, Any], forms: tuple[str, ...]) -> None:
        has_outside = _SHAPES_WITHOUT_OUTSIDE.isdisjoint(forms)
        taken = [(key,) for key in shapes.CONSTRUCTOR_KEYS] if "constructor" in forms else []
        # A loader would take a disagreeing copy for the truth, were it put in a message of another form.
        extras = [
            extra
            for extra in message.extras
            if (len(extra.path) > 1 or (has_outside and extra.path not in taken))
            and (self.own or not extra.shadows or extra.path[:2] == ("data", "response_metadata"))
        ]
        self.place_each(extras, stored)
        if not (self.own or self.javascript):
            metadata.name_provider_for_python(stored["data"])

    def _write_result(self, result: ToolResult, data: dict[str, Any], forms: tuple[str, ...]) -> None:
        if result.artifact is not None:
            data["artifact"] = self.value(result.artifact, ".artifact")
        if result.is_error:
            data["status"] = "error"
        elif "other-status" in forms:
            data.pop("status", None)

    def _write_role(self, message: Message, data: dict[str, Any], kind: str, forms: tuple[str, ...]) -> str:
        if type(message) is ToolResult:
            kind = "function"
        elif type(message) is SystemMessage and message.developer:
            data["additional_kwargs"]["__openai_role__"] = "developer"
        elif type(message) is CustomMessage:
            data["role"] = message.role
            kind = "generic" if self.javascript or "generic" in forms else "chat"
        elif type(message) is Removal and self.javascript:
            data["content"] = []
            if "constructor" not in forms:
                self.advice["LangChain.js cannot load a stored removal; write langchain-js@constructor"] = (
                    None
                )
        if not self.javascript:
            data["type"] = kind
        return kind

    def _write_assistant(
        self, message: AssistantMessage, data: dict[str, Any], forms: tuple[str, ...]
    ) -> Sequence[Part]:
        """Write all but the content, and return the parts that go there."""
        if message.usage is not None or message.model is not None or message.finish_reason is not None:
            if message.usage is not None and not (self.own or metadata.has_counts(message.usage)):
                self.lose("usage", ".usage")
                message = replace(message, usage=None)
            metadata.write_metadata(message, data, forms)
        parts = message.parts
        if len(parts) == 1 and type(parts[0]) is Text and parts[0].signature is None:
            return parts
        content: list[Part] = []
        special = reordered = False
        for part in parts:
            if type(part) is ToolCall:
                invalid = len(data["invalid_tool_calls"])
                write_call(self, part, data, self.javascript)
                if invalid and invalid == len(data["invalid_tool_calls"]) and not self.own:
                    special = reordered = True
                special = special or part.cache is not None or part.spelling is not None or bool(part.extras)
            else:
                special = special or type(part) is not Text or part.signature is not None
                content.append(part)
        if reordered:
            self._note_order(message)
        return self._content_parts(message, data, forms) if special else content

    def _note_order(self, message: AssistantMessage) -> None:
        """Valid and invalid calls are two lists, and the order between them is not recorded."""
        if type(message) is not AssistantChunk and not self._call_block(message.parts):
            ids = [call.id for call in message.tool_calls]
            if len(set(ids)) < len(ids):
                # Calls that share an id are answered in order.
                self.lose("call-pairing", ".parts")
            self.lose("parts-reordered", ".parts")

    def _content_parts(
        self, message: AssistantMessage, data: dict[str, Any], forms: tuple[str, ...]
    ) -> list[Part]:
        metadata.write_provider(message.parts, data)
        kwargs = data["additional_kwargs"]
        every_call = not self.own and self._call_block(message.parts)
        parts = [
            part
            for part in message.parts
            if type(part) is not ToolCall
            or every_call
            or part.cache
            or not set(self.forms(part)).isdisjoint(CALL_BLOCKS)
        ]
        if parts and type(parts[0]) is Reasoning and self._is_item_beside(parts[0], forms):
            item = parts.pop(0)
            if not self.own:
                # It is sent as it is, and OpenAI refuses the index that streaming left.
                item = replace(item, extras=tuple(each for each in item.extras if each.path != ("index",)))
            kwargs["reasoning"] = write_block(self, item, "py", False)
        if (
            "reasoning_content" in forms
            and parts
            and type(first := parts[0]) is Reasoning
            and self.is_plain(first)
        ):
            kwargs["reasoning_content"] = first.text
            del parts[0]
        if "reasoning-copy" in forms:
            kwargs["reasoning_content"] = "".join(part.text for part in parts if type(part) is Reasoning)
        if parts and type(last := parts[-1]) is Refusal and last.text and self.is_plain(last):
            if "refusal" in forms or "refusal-part" not in forms:
                kwargs["refusal"] = last.text
                del parts[-1]
        return parts

    def _is_item_beside(self, part: Reasoning, forms: tuple[str, ...]) -> bool:
        """JavaScript's OpenAI integration replays a reasoning item from `additional_kwargs` alone."""
        if self.own:
            return "reasoning-item" in forms and "responses" in self.forms(part)
        return self.javascript and (part.signature.provider == "openai" if part.signature else bool(part.id))

    def _write_content(self, parts: Sequence[Part], data: dict[str, Any], forms: tuple[str, ...]) -> None:
        language = "js" if self.javascript else "py"
        call_block = (
            (self._call_block(parts) or "tool_use") if any(type(part) is ToolCall for part in parts) else ""
        )
        by_gemini = not self.own and metadata.is_by_gemini(data)
        data["content"] = [
            write_call_block(
                self, part, next((form for form in CALL_BLOCKS if form in self.forms(part)), call_block)
            )
            if type(part) is ToolCall
            else write_block(self, part, language, "v1" in forms, by_gemini)
            for part in parts
        ]
        if "content_blocks" in forms:
            data["content_blocks"] = jsontext.copy(data["content"], depth=2 * jsontext.MAX_DEPTH)
            if "content" not in forms:
                del data["content"]


def _would_pass_for_gemini(part: Part) -> bool:
    is_redacted = type(part) is Reasoning and part.redacted
    return part.signature is not None and part.signature.provider in (None, "anthropic") and not is_redacted


_TYPES: dict[type, str] = {
    UserMessage: "human",
    SystemMessage: "system",
    AssistantMessage: "ai",
    AssistantChunk: "ai",
    ToolResult: "tool",
    CustomMessage: "chat",
    Removal: "remove",
}
