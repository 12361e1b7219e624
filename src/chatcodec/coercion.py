"""Messages from shorthand, and to and from live langchain-core objects."""

import sys
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from chatcodec import codec
from chatcodec.building import user
from chatcodec.history.sequences import History, with_messages
from chatcodec.model import Conversation, DecodeError, Loss, Message, UsageError
from chatcodec.model.messages import BaseMessage

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage as LangChainMessage


def as_message(value: Any) -> Message:
    """A message from "hi", ("ai", "hi"), a dict in any dialect, a langchain-core message, or itself."""
    messages = _messages(value)
    if len(messages) != 1:
        raise DecodeError(f"this holds {len(messages)} messages, not one", remedy="use as_conversation")
    return messages[0]


def as_conversation(values: Iterable[Any]) -> Conversation:
    """A conversation from a list of anything that `as_message` takes. The forms may be mixed."""
    if isinstance(values, Conversation):
        return values
    if isinstance(values, (str, dict, BaseMessage)) or _is_langchain(values):
        values = [values]
    messages: list[Message] = []
    for index, value in enumerate(values):
        try:
            messages += _messages(value)
        except DecodeError as error:
            error.path = f"$[{index}]{error.path.removeprefix('$').removeprefix('[0]')}"
            raise
    return Conversation(tuple(messages))


def _messages(value: Any) -> Sequence[Message]:
    if isinstance(value, Message):
        return [value]
    if isinstance(value, str):
        # Unlike `decode`, never parsed: a user who types a system message as JSON is still a user.
        return [user(value)]
    if _is_langchain(value):
        return from_langchain([value]).messages
    return codec.decode([value]).messages


def _is_langchain(value: Any) -> bool:
    module = sys.modules.get("langchain_core.messages")
    return module is not None and isinstance(value, module.BaseMessage)


def from_langchain(messages: "Iterable[LangChainMessage]") -> Conversation:
    """A conversation from langchain-core message objects, which are left unchanged."""
    stored = [{"type": message.type, "data": message.model_dump()} for message in messages]
    return codec.decode(stored, "langchain-py")


class LangChainResult(NamedTuple):
    messages: "list[LangChainMessage]"
    losses: Sequence[Loss]


def to_langchain(history: History, allow: Collection[str] | str = ()) -> LangChainResult:
    """langchain-core message objects. Losses are refused and reported as they are by `encode`."""
    try:
        from langchain_core.messages import messages_from_dict
    except ImportError:
        raise UsageError("to_langchain needs langchain-core; run: pip install langchain-core") from None
    # Without its envelope, the history is written as a bare list.
    conversation = replace(with_messages(history, history), spelling=None)
    # Messages that came from LangChain keep their own forms, if that loader takes them.
    result = codec.encode(conversation, "langchain-py", allow)
    if result.advice or not all(isinstance(item, dict) and "data" in item for item in result.value):
        result = codec.encode(conversation, "langchain-py@stored", allow)
    return LangChainResult(messages_from_dict(result.value), result.losses)
