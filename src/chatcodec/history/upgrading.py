"""Old forms become today's."""

from typing import Any

from msgspec.structs import replace

from chatcodec.history.nodes import rebuilt
from chatcodec.history.pairing import with_call_ids
from chatcodec.history.sequences import History, messages_of, with_messages
from chatcodec.model import Conversation, Node, Spelling

# The readers' names for forms that today's libraries no longer write: function calling, text in place of
# content, LangChain4j's single request, bare image URLs, and LangChain's v0 blocks,
# which its writer still chooses for what `image_url` cannot hold.
_OLD_FORMS = frozenset({"legacy", "text", "single", "v0", "bare-url"})


def upgrade(history: History) -> Conversation:
    """Give legacy calls ids and forget old spellings, so that writers use today's."""
    return without_old_spellings(with_messages(history, with_call_ids(messages_of(history))))


def without_old_spellings(conversation: Conversation) -> Conversation:
    """The envelope keeps its shape, as it is no matter of age."""
    return replace(rebuilt(conversation, _modern), spelling=conversation.spelling)


def _modern(node: Node, **fields: Any) -> Node:
    spelling = node.spelling
    # Every spelling of a legacy dialect is old.
    if spelling is None or spelling.dialect.endswith("-functions"):
        return replace(node, spelling=None, **fields)
    # Other forms stay: they let a writer keep what its default shape cannot hold, such as a weight.
    forms = tuple(form for form in spelling.forms if form not in _OLD_FORMS)
    return replace(node, spelling=Spelling(spelling.dialect, forms), **fields)
