"""Old forms become today's."""

from collections.abc import Callable
from typing import Any, TypeVar

from msgspec.structs import replace

from chatcodec.history.pairing import with_call_ids
from chatcodec.history.sequences import History, messages_of, with_messages
from chatcodec.model import Conversation, Node, Spelling

AnyNode = TypeVar("AnyNode", bound=Node)

# The readers' names for forms that today's libraries no longer write: function calling, text in place of
# content, LangChain4j's single request and TEXT_FILE, and LangChain's v0 blocks and bare image URLs.
_OLD_FORMS = frozenset({"legacy", "text", "single", "text-file", "v0", "bare-url"})


def upgrade(history: History) -> Conversation:
    """Give legacy calls ids and forget old spellings, so that writers use today's."""
    return without_old_spellings(with_messages(history, with_call_ids(messages_of(history))))


def without_old_spellings(conversation: Conversation) -> Conversation:
    """The envelope keeps its shape, as it is no matter of age."""
    return replace(respell(conversation, _modern), spelling=conversation.spelling)


def _modern(spelling: Spelling) -> Spelling | None:
    # Every spelling of a legacy dialect is old.
    if spelling.dialect.endswith("-functions"):
        return None
    # Other forms stay: they let a writer keep what its default shape cannot hold, such as a weight.
    return Spelling(spelling.dialect, tuple(form for form in spelling.forms if form not in _OLD_FORMS))


def respell(node: AnyNode, change: Callable[[Spelling], Spelling | None]) -> AnyNode:
    """The node with `change` made to its spelling and to that of everything in it."""
    changes: dict[str, Any] = {"spelling": change(node.spelling)} if node.spelling else {}
    for field in ("messages", "tools", "parts", "citations"):
        if children := getattr(node, field, ()):
            changes[field] = tuple([respell(child, change) for child in children])
    return replace(node, **changes) if changes else node
