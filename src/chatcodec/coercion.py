"""Messages from shorthand, and to and from live langchain-core objects."""

import sys
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from chatcodec import codec
from chatcodec.building import user
from chatcodec.dialects.report import Note, losses_of
from chatcodec.dialects.spelling import unspelled
from chatcodec.history.sequences import History, messages_of, with_messages
from chatcodec.model import (
    Conversation,
    DecodeError,
    Extra,
    Loss,
    ManyConversationsError,
    Message,
    UsageError,
    jsontext,
)

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage as LangChainMessage

_SHORTHAND = frozenset({"pair", "role", "flat"})
# A Responses turn spans several items, and a Gemini result without an id takes its call's.
_READ_TOGETHER = frozenset({"openai-responses", "gemini"})


def as_message(value: Any) -> Message:
    """A message from "hi", ("ai", "hi"), a dict in any dialect, a langchain-core message, or itself."""
    _, messages = _read(value)
    if len(messages) != 1:
        raise DecodeError(f"this holds {len(messages)} messages, not one", remedy="use as_conversation")
    return messages[0]


def as_conversation(values: Iterable[Any]) -> Conversation:
    """A conversation from a list of anything that `as_message` takes. The forms may be mixed."""
    if isinstance(values, Conversation):
        return values
    if _is_one(values):
        return Conversation(tuple(_read(values)[1]))
    read = []
    for index, value in enumerate(values):
        try:
            read.append((value, *_read(value)))
        except DecodeError as error:
            error.path = f"$[{index}]{error.path.removeprefix('$').removeprefix('[0]')}"
            raise
    messages: list[Message] = []
    for dialect, run in groupby(read, itemgetter(1)):
        if dialect in _READ_TOGETHER:
            messages += codec.decode([value for value, _, _ in run], dialect)
        else:
            messages += [message for _, _, found in run for message in found]
    return Conversation(tuple(messages))


def _is_one(value: Any) -> bool:
    return isinstance(value, (str, dict)) or not isinstance(value, Iterable) or _is_langchain(value)


def _read(value: Any) -> tuple[str | None, Sequence[Message]]:
    """The dialect, if the value is JSON, and the messages."""
    if isinstance(value, Message):
        return None, [value]
    if isinstance(value, str):
        # Unlike `decode`, never parsed: a user who types a system message as JSON is still a user.
        return None, [user(value)]
    if _is_langchain(value):
        return None, from_langchain([value]).messages
    is_pair = isinstance(value, (tuple, list)) and len(value) == 2 and isinstance(value[0], str)
    if isinstance(value, (tuple, list, Conversation)) and not is_pair:
        remedy = "give the list itself to as_conversation, or unpack it with *"
        raise DecodeError("this is a list, not one message", remedy=remedy)
    try:
        dialect, found = codec.read([value], "langchain-py" if is_pair else None)
    except ManyConversationsError:
        raise DecodeError("this is a conversation, not one message", remedy="read it with decode") from None
    return dialect, [unspelled(message) if _is_shorthand(message) else message for message in found]


def _is_shorthand(message: Message) -> bool:
    """Written back as it came, it would be something that `messages_from_dict` cannot load."""
    spelling = message.spelling
    return bool(spelling and spelling.dialect.startswith("langchain-") and _SHORTHAND & set(spelling.forms))


def _is_langchain(value: Any) -> bool:
    module = sys.modules.get("langchain_core.messages")
    return module is not None and isinstance(value, module.BaseMessage)


def from_langchain(messages: "LangChainMessage | Iterable[LangChainMessage]") -> Conversation:
    """A conversation from langchain-core message objects, which are left unchanged."""
    given: Any = messages
    live = [given] if _is_one(given) else list(given)
    if not all(map(_is_langchain, live)):
        raise UsageError("expected langchain-core messages; for other data, use decode or as_conversation")
    stored = [{"type": message.type, "data": message.model_dump()} for message in live]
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
    conversation = replace(with_messages(history, messages_of(history)), spelling=None)
    conversation, mended = _with_whole_keys(conversation)
    # Messages that came from LangChain keep their own forms, if that loader takes them.
    result = codec.encode(conversation, "langchain-py", allow)
    if not result.advice:
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            return LangChainResult(
                messages_from_dict(result.value), _in_order(_with_rounding(result), mended)
            )
    result = codec.encode(conversation, "langchain-py@stored", allow)
    return LangChainResult(messages_from_dict(result.value), _in_order(result.losses, mended))


def _with_whole_keys(conversation: Conversation) -> tuple[Conversation, Sequence[Loss]]:
    """A message's unknown keys become attributes, and pydantic refuses half an emoji in the name of one."""
    messages = list(conversation)
    notes: list[Note] = []
    for index, message in enumerate(messages):
        if (extras := tuple(map(_with_whole_key, message.extras))) != message.extras:
            messages[index] = replace(message, extras=extras)
            notes.append(("half-emoji", index, ".extras", None))
    return replace(conversation, messages=tuple(messages)), losses_of(notes)


def _with_whole_key(extra: Extra) -> Extra:
    match extra.path:
        case ("data", key) if extra.dialect == "langchain" and jsontext.HALF_EMOJI.search(key):
            return replace(extra, path=("data", jsontext.HALF_EMOJI.sub("\ufffd", key)))
    return extra


def _with_rounding(result: codec.Result) -> Sequence[Loss]:
    """A message's own dialect keeps every digit as text, but a live object holds floats."""
    if (exact := jsontext.loads(result.data)) == result.value or jsontext.same(exact, result.value):
        return result.losses
    respelled = codec.encode(result.conversation, "langchain-py@stored", "all").losses
    return [loss for loss in result.losses if loss.code != "long-decimal"] + [
        loss for loss in respelled if loss.code == "long-decimal"
    ]


def _in_order(losses: Sequence[Loss], more: Sequence[Loss]) -> tuple[Loss, ...]:
    return tuple(sorted([*losses, *more], key=lambda loss: -1 if loss.message is None else loss.message))
