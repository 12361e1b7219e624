"""Chat Completions tool calls. LangChain keeps raw copies of them in `additional_kwargs`."""

from typing import Any

from chatcodec.dialects.reader import Reader
from chatcodec.dialects.signed_ids import with_stray_signature
from chatcodec.dialects.wire import Inner, Wire
from chatcodec.dialects.writer import Writer
from chatcodec.model import DecodeError, Signature, ToolCall, jsontext


class Function(Inner):
    name: str | None = None
    # Ollama gives an object.
    arguments: str | dict[str, Any] | None = None


class Custom(Inner):
    name: str
    input: str = ""


class Google(Inner):
    thought_signature: str | None = None


class ExtraContent(Inner):
    google: Google | None = None


class Call(Wire):
    id: str | None = None
    type: str | None = None
    function: Function | None = None
    custom: Custom | None = None
    extra_content: ExtraContent | None = None
    # LiteLLM's place for Gemini's signature.
    provider_specific_fields: Google | None = None


class FunctionCall(Wire):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


def read_call(reader: Reader, wire: Call) -> ToolCall:
    function = wire.function
    if function is not None and wire.rest is None and wire.extra_content is None and wire.custom is None:
        if type(function.arguments) is str and wire.provider_specific_fields is None:
            return ToolCall(function.name or "", function.arguments, wire.id or None)
    google = wire.extra_content and wire.extra_content.google
    forms: tuple[str, ...] = ()
    if not google and wire.provider_specific_fields:
        google, forms = wire.provider_specific_fields, ("litellm",)
    signature = Signature(google.thought_signature, "google") if google and google.thought_signature else None
    if wire.custom is not None and function is None:
        custom = wire.custom
        return ToolCall(
            custom.name, custom.input, wire.id or None, True, signature=signature, **reader.pockets(wire)
        )
    if function is None or wire.custom is not None:
        raise DecodeError("a call needs either `function` or `custom`", "$.tool_calls", "give it one of them")
    arguments, argument_forms = _arguments(function.arguments)
    forms += argument_forms
    call = ToolCall(
        function.name or "", arguments, wire.id or None, signature=signature, **reader.pockets(wire, *forms)
    )
    return with_stray_signature(call) if call.extras else call


def read_function_call(reader: Reader, wire: FunctionCall) -> ToolCall:
    if type(wire.arguments) is str and wire.rest is None and not reader.spells:
        return ToolCall(wire.name or "", wire.arguments)
    arguments, forms = _arguments(wire.arguments)
    return ToolCall(wire.name or "", arguments, **reader.pockets(wire, "legacy", *forms))


def _arguments(arguments: str | dict[str, Any] | None) -> tuple[str, tuple[str, ...]]:
    return (
        (jsontext.text_of(arguments), ("object",)) if isinstance(arguments, dict) else (arguments or "", ())
    )


def write_call(writer: Writer, call: ToolCall) -> dict[str, Any]:
    """The call without its extras, which the caller places."""
    written: dict[str, Any]
    if call.custom:
        written = {"id": call.id, "type": "custom", "custom": {"name": call.name, "input": call.arguments}}
    else:
        written = {"id": call.id, "type": "function", "function": write_function(writer, call)}
    if writer.own and call.signature is not None and call.signature.provider == "google":
        signed = {"thought_signature": call.signature.value}
        if "litellm" in writer.forms(call):
            written["provider_specific_fields"] = signed
        else:
            written["extra_content"] = {"google": signed}
    if call.extras and any(extra.path[0] == "provider_specific_fields" for extra in call.extras):
        written.setdefault("provider_specific_fields", {})
    return written


def write_function(writer: Writer, call: ToolCall) -> dict[str, Any]:
    if call.spelling and "object" in writer.forms(call) and (arguments := call.args) is not None:
        return {"name": call.name, "arguments": writer.value(arguments)}
    return {"name": call.name, "arguments": call.arguments}


def is_legacy(writer: Writer, call: ToolCall) -> bool:
    """Whether a call is written as `function_call`."""
    if call.id is not None or call.custom:
        return False
    return "legacy" in writer.forms(call) if writer.own else writer.abilities.calls == "legacy"
