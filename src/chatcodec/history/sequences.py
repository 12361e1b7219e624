"""Every operation takes a Conversation or any sequence of messages, and gives back a Conversation."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from chatcodec.model import Conversation, Message, UsageError
from chatcodec.model.messages import BaseMessage

History = Conversation | Sequence[Message]


def messages_of(history: Message | Iterable[Message]) -> tuple[Message, ...]:
    """The messages. A dialect's dicts would pass most operations untouched, so they are refused here."""
    if isinstance(history, Conversation):
        return history.messages
    messages = tuple(history) if isinstance(history, Iterable) else (history,)
    if not all(issubclass(kind, BaseMessage) for kind in set(map(type, messages))):
        raise UsageError("expected chatcodec's own messages; for other data, use convert or as_conversation")
    return messages


def with_messages(history: History, messages: Iterable[Message]) -> Conversation:
    """`messages` in the envelope of `history`, if it has one."""
    if isinstance(history, Conversation):
        return replace(history, messages=tuple(messages))
    return Conversation(tuple(messages))
