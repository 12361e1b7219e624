"""Every operation takes a Conversation or any sequence of messages, and gives back a Conversation."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from chatcodec.model import Conversation, Message

History = Conversation | Sequence[Message]


def messages_of(history: History) -> Sequence[Message]:
    return history.messages if isinstance(history, Conversation) else history


def with_messages(history: History, messages: Iterable[Message]) -> Conversation:
    """`messages` in the envelope of `history`, if it has one."""
    if isinstance(history, Conversation):
        return replace(history, messages=tuple(messages))
    return Conversation(tuple(messages))
