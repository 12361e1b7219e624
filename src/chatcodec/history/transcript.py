"""A history as plain text."""

from chatcodec.history.pairing import call_at, pair
from chatcodec.history.removals import REMOVE_ALL
from chatcodec.history.roles import role_of
from chatcodec.history.sequences import History, messages_of
from chatcodec.model import (
    Media,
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
)


def transcript(history: History) -> str:
    """A `Role: text` entry for each message. Further lines are indented, so none can pass for a speaker."""
    messages = messages_of(history)
    pairs = pair(messages)
    entries = []
    for index, message in enumerate(messages):
        role = speaker_role(message)
        name = message.name or (call_at(messages, pairs[index]).name if index in pairs else None)
        pieces = [*describe_message(message), *filter(None, map(describe_part, message.parts))]
        entry = role[:1].upper() + role[1:] + (f" ({name}): " if name else ": ") + "\n".join(pieces)
        entries.append("\n  ".join(entry.splitlines()))
    return "\n".join(entries)


def speaker_role(message: Message) -> str:
    return "developer" if type(message) is SystemMessage and message.developer else role_of(message)


def describe_message(message: Message) -> list[str]:
    """What a message says apart from its parts."""
    notes = [f"[{extra.dialect} {'.'.join(extra.path)}]" for extra in message.extras if extra.content]
    if type(message) is Removal:
        notes.append("[removes all before it]" if message.id == REMOVE_ALL else f"[removes {message.id}]")
    elif type(message) is OpaqueMessage:
        notes.append(_describe_opaque(message.dialect, message.value, "message"))
    elif type(message) is ToolResult and message.is_error:
        notes.append("[error]")
    return notes


def describe_part(part: Part) -> str:
    """Text as it is, and anything else in brackets. Media is summarised."""
    if isinstance(part, Text):
        return part.text
    if isinstance(part, ToolCall):
        return f"[calls {part.name} {part.arguments}]"
    if isinstance(part, Reasoning):
        return f"[reasoning: {part.text}]" if part.text else "[encrypted reasoning]"
    if isinstance(part, Refusal):
        return f"[refusal: {part.text}]"
    if isinstance(part, Media):
        return _describe_media(part)
    return _describe_opaque(part.dialect, part.value, "part")


def _describe_media(media: Media) -> str:
    inline = media.url if media.url and media.url.startswith("data:") else None
    size = len((media.data or inline or "").rstrip("=")) * 3 // 4
    facts = [
        media.name,
        media.mime_type,
        not inline and media.url,
        media.file_id,
        size and _describe_size(size),
    ]
    return f"[{media.kind}: {', '.join(fact for fact in facts if fact) or 'empty'}]"


def _describe_size(size: int) -> str:
    if size < 1000:
        return f"{size} B"
    return f"{size / 1e3:.1f} kB" if size < 1e6 else f"{size / 1e6:.1f} MB"


def _describe_opaque(dialect: str, value: object, noun: str) -> str:
    kind = value.get("type") if isinstance(value, dict) else None
    return f"[{dialect} {noun}: {kind}]" if isinstance(kind, str) else f"[{dialect} {noun}]"
