"""What LangChain records about a model's reply: usage, model, finish reason and provider."""

from collections.abc import Sequence
from typing import Any

from chatcodec.dialects.langchain.read_calls import GEMINI_SIGNATURES
from chatcodec.dialects.usage import OPENAI_USAGE, UsageKeys, read_usage, write_usage
from chatcodec.dialects.wire import Leftovers
from chatcodec.model import AssistantMessage, Part, ToolCall, Usage

_USAGE: UsageKeys = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "total_tokens": "total_tokens",
    "input_token_details": {"cache_read": "cache_read_tokens", "cache_creation": "cache_creation_tokens"},
    "output_token_details": {"reasoning": "reasoning_tokens"},
}
_CAMEL_USAGE: UsageKeys = {
    "promptTokens": "input_tokens",
    "completionTokens": "output_tokens",
    "totalTokens": "total_tokens",
}
_ANTHROPIC_CACHE = ("cache_read_input_tokens", "cache_creation_input_tokens")
# For each field of the message, its keys in `response_metadata`; the first is the default.
_KEYS = {"model": ("model_name", "model"), "finish_reason": ("finish_reason", "stop_reason")}
# OpenAI signs nothing: its client hands on the signature of whichever provider is behind a gateway.
_SIGNERS = {"anthropic": "anthropic", "google": "google", "bedrock": "bedrock"}
_GEMINI = "google_genai"


def signer_of(metadata: dict[str, Any]) -> str | None:
    """The provider of a message's signatures, where `response_metadata` tells."""
    provider = str(metadata.get("model_provider") or "").replace("-", "_").partition("_")[0]
    if not provider and "gemini" in str(metadata.get("model_name")):
        return "google"
    return _SIGNERS.get(provider)


def is_by_gemini(data: dict[str, Any]) -> bool:
    """Whether the fields written so far show that Gemini gave this reply."""
    return GEMINI_SIGNATURES in data["additional_kwargs"] or signer_of(data["response_metadata"]) == "google"


def needs_provider(parts: Sequence[Part]) -> bool:
    """Gemini's signatures sit in the same blocks as Anthropic's; only `model_provider` tells them apart."""
    return any(
        part.signature is not None and part.signature.provider == "google" and type(part) is not ToolCall
        for part in parts
    )


def read_metadata(
    usage_metadata: dict[str, Any] | None,
    metadata: dict[str, Any],
    parts: Sequence[Part],
    forms: list[str],
    leftovers: Leftovers,
    copies: Leftovers,
) -> dict[str, Any]:
    """The message's fields. What they hold is taken out of `metadata`."""
    fields: dict[str, Any] = {}
    for name, keys in _KEYS.items():
        for key in keys:
            value = metadata.get(key)
            if value and isinstance(value, str) and fields.setdefault(name, value) == value:
                del metadata[key]
                if key != keys[0] or keys[1] in metadata:
                    forms.append(key)
    if metadata.get("model_provider") == _GEMINI and needs_provider(parts):
        del metadata["model_provider"]
    if usage_metadata:
        fields["usage"], rest = read_usage(usage_metadata, _USAGE, ("data", "usage_metadata"))
        leftovers += rest
        return fields
    for key in ("token_usage", "usage", "tokenUsage"):
        if isinstance(metadata.get(key), dict) and (usage := _provider_usage(metadata[key])):
            copies.append((("data", "response_metadata", key), metadata.pop(key)))
            return fields | {"usage": usage}
    return fields


def _provider_usage(raw: dict[str, Any]) -> Usage | None:
    for keys in (OPENAI_USAGE, _CAMEL_USAGE, _USAGE):
        usage, _ = read_usage(raw, keys, ())
        if usage is not None and usage.input_tokens is not None:
            read, created = (raw.get(key) if type(raw.get(key)) is int else None for key in _ANTHROPIC_CACHE)
            if read is None and created is None:
                return usage
            # Anthropic counts cached tokens apart from the input.
            return Usage(
                usage.input_tokens + (read or 0) + (created or 0), usage.output_tokens, None, read, created
            )
    return None


def has_counts(usage: Usage) -> bool:
    """Python refuses a `usage_metadata` that lacks one of its three counts; the total can be added up."""
    return usage.input_tokens is not None and usage.output_tokens is not None


def write_metadata(message: AssistantMessage, data: dict[str, Any], forms: tuple[str, ...]) -> None:
    metadata = data["response_metadata"]
    for name, keys in _KEYS.items():
        if (value := getattr(message, name)) is not None:
            metadata.update(dict.fromkeys([key for key in keys if key in forms] or keys[:1], value))
    if (usage := message.usage) is not None:
        data["usage_metadata"] = counts = write_usage(usage, _USAGE)
        if has_counts(usage):
            counts.setdefault("total_tokens", counts["input_tokens"] + counts["output_tokens"])


def name_provider_for_python(data: dict[str, Any]) -> None:
    """Under JavaScript's name for Gemini, Python takes the thinking for another provider's and drops it."""
    match data["response_metadata"]:
        case {"model_provider": "google-genai"}:
            data["response_metadata"]["model_provider"] = _GEMINI


def write_provider(parts: Sequence[Part], data: dict[str, Any]) -> None:
    if needs_provider(parts):
        data["response_metadata"].setdefault("model_provider", _GEMINI)
