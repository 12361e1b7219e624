"""Old forms become today's."""

from typing import Any, TypeVar

from msgspec.structs import replace

from chatcodec.history.pairing import with_call_ids
from chatcodec.history.sequences import History, messages_of, with_messages
from chatcodec.model import Conversation, Node

AnyNode = TypeVar("AnyNode", bound=Node)


def upgrade(history: History) -> Conversation:
    """Give legacy calls ids and forget how the source was spelled, so that writers use today's forms."""
    return without_spelling(with_messages(history, with_call_ids(messages_of(history))))


def without_spelling(node: AnyNode) -> AnyNode:
    changes: dict[str, Any] = {"spelling": None} if node.spelling else {}
    for field in ("messages", "tools", "parts", "citations"):
        if children := getattr(node, field, ()):
            changes[field] = tuple(map(without_spelling, children))
    return replace(node, **changes) if changes else node
