"""Reasoning as compatible servers and gateways add it to an assistant message."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from chatcodec.dialects.anthropic import blocks as anthropic
from chatcodec.dialects.openai.wire import Assistant
from chatcodec.dialects.reader import Reader
from chatcodec.dialects.spelling import fingerprint
from chatcodec.dialects.wire import Leftovers, Wire, attempt, choices, tag_of
from chatcodec.dialects.writer import Writer
from chatcodec.history.signed_ids import signature_of
from chatcodec.model import Extra, Message, Part, Reasoning, Signature, jsontext

LITELLM_KEY = "provider_specific_fields"
_LIST_KEYS = ("thinking_blocks", "reasoning_details")
_TEXT_KEYS = ("reasoning_content", "reasoning", "thinking")
# OpenRouter's name for the format of each provider's signatures.
_FORMATS = {"anthropic": "anthropic-claude-v1", "openai": "openai-responses-v1", "google": "google-gemini-v1"}
_PROVIDERS = {name: provider for provider, name in _FORMATS.items()}


class Detail(Wire, tag_field="type", kw_only=True):
    id: str | None = None


class TextDetail(Detail, tag="reasoning.text"):
    text: str | None = None
    signature: str | None = None


class SummaryDetail(Detail, tag="reasoning.summary"):
    summary: str


class EncryptedDetail(Detail, tag="reasoning.encrypted"):
    data: str


_DETAILS = choices(TextDetail | SummaryDetail | EncryptedDetail)
_THINKING = choices(anthropic.Thinking | anthropic.RedactedThinking)


def read_reasoning(reader: Reader, wire: Assistant, forms: list[str], leftovers: Leftovers) -> list[Part]:
    """The reasoning parts. A text key that repeats the lists' text is a form."""
    parts: list[Reasoning] = []
    for key, read in (("thinking_blocks", _read_thinking), ("reasoning_details", _read_detail)):
        raws = getattr(wire, key)
        found = [read(reader, raw) for raw in raws] if isinstance(raws, list) else [None]
        if all(found):
            parts += filter(None, found)
        else:
            leftovers.append(((key,), raws))
    for key in _TEXT_KEYS:
        text = getattr(wire, key)
        if not isinstance(text, str) or not text:
            leftovers.append(((key,), text))
        elif text == _text_of(parts):
            forms.append(key)
        elif _text_of(parts):
            leftovers.append(((key,), text))
        else:
            parts.insert(0, Reasoning(text))
            forms.append(key)
    return list(parts)


def weigh_copies(message: Message) -> Message:
    """Tie copies of the reasoning to the message, so that an edit voids them."""
    extras: list[Extra] = []
    for extra in message.extras:
        if extra.path == (LITELLM_KEY,) and isinstance(extra.value, dict):
            extras += _split_bag(extra, message)
        elif extra.path[0] in _TEXT_KEYS and isinstance(extra.value, str):
            # A text key that words the lists' text differently.
            extras.append(replace(extra, shadows=fingerprint(message)))
        else:
            extras.append(extra)
    return replace(message, extras=tuple(extras))


def _split_bag(bag: Extra, message: Message) -> Iterator[Extra]:
    """LiteLLM repeats reasoning and signatures in its bag, and keeps some signatures only there."""
    held = {signature.value for part in message.parts if (signature := signature_of(part))}
    repeated = ["thought_signatures"]
    if any(type(part) is Reasoning for part in message.parts):
        repeated += [*_LIST_KEYS, *_TEXT_KEYS]
    fields = bag.value
    unheld = [key for key in ("thought_signatures", *_LIST_KEYS) if not held >= _tokens(fields.get(key))]
    copies = {key: fields[key] for key in repeated if fields.get(key) and key not in unheld}
    others = {key: value for key, value in fields.items() if key not in copies}
    if copies and all(map(jsontext.is_blank, others.values())):
        copies, others = fields, {}
    if copies:
        yield replace(bag, value=copies, shadows=fingerprint(message))
    if others:
        yield replace(bag, value=others, content=bool(unheld))


def _tokens(entries: Any) -> set[str]:
    found = [
        entry.get("signature") or entry.get("data") if isinstance(entry, dict) else entry
        for entry in (entries if isinstance(entries, list) else ())
    ]
    return {token for token in found if token and isinstance(token, str)}


def write_reasoning(writer: Writer, parts: Sequence[Reasoning], forms: tuple[str, ...]) -> dict[str, Any]:
    written: dict[str, Any] = {key: _text_of(parts) for key in _TEXT_KEYS if key in forms}
    if written and parts[0] == Reasoning(_text_of(parts)):
        parts = parts[1:]
    for part in parts:
        if "thinking_blocks" in writer.forms(part):
            written.setdefault("thinking_blocks", []).append(anthropic.write_block(writer, part))
        else:
            written.setdefault("reasoning_details", []).append(_write_detail(writer, part))
    return written


def _text_of(parts: Sequence[Reasoning]) -> str:
    return "".join(part.text for part in parts)


def _read_thinking(reader: Reader, raw: Any) -> Reasoning | None:
    block: Any = attempt(raw, _THINKING.get(tag_of(raw)), ("thinking_blocks",))
    part = block and anthropic.read_block(reader, block)
    return part if isinstance(part, Reasoning) else None


def _read_detail(reader: Reader, raw: Any) -> Reasoning | None:
    detail: Any = attempt(raw, _DETAILS.get(tag_of(raw)), ("reasoning_details",))
    if detail is None:
        return None
    provider = _PROVIDERS.get(tag_of(raw, "format"))
    if isinstance(detail, SummaryDetail):
        return Reasoning(detail.summary, id=detail.id, **reader.pockets(detail, "summary"))
    redacted = isinstance(detail, EncryptedDetail)
    token = detail.data if redacted else detail.signature
    part = Reasoning("" if redacted else detail.text or "", redacted, detail.id, **reader.pockets(detail))
    if not token and not redacted:
        return part
    extras = tuple(extra for extra in part.extras if not provider or extra.path != ("format",))
    return replace(part, signature=Signature(token, provider), extras=extras)


def _write_detail(writer: Writer, part: Reasoning) -> dict[str, Any]:
    token = part.signature.value if part.signature else None
    written: dict[str, Any]
    if part.redacted:
        written = {"type": "reasoning.encrypted", "data": token}
    elif token is None and "summary" in writer.forms(part):
        written = {"type": "reasoning.summary", "summary": part.text}
    else:
        written = {"type": "reasoning.text", "text": part.text, "signature": token}
    written |= {"id": part.id, "format": _FORMATS.get((part.signature and part.signature.provider) or "")}
    return writer.place(part, {key: value for key, value in written.items() if not jsontext.is_blank(value)})
