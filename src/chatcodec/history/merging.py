"""Several messages into one: the chunks of a stream, or a run from one speaker."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from chatcodec.history.roles import role_of
from chatcodec.history.sequences import History, messages_of, with_messages
from chatcodec.model import (
    AssistantChunk,
    AssistantMessage,
    Conversation,
    CustomMessage,
    Message,
    Part,
    SystemMessage,
    Text,
    UserMessage,
)
from chatcodec.model.chunks import is_provider_id, sum_chunks, sum_usage, whole_message


def streams(messages: Sequence[Message]) -> Iterator[tuple[int, list[AssistantChunk]]]:
    """The chunks of each streamed message, with the index of the first."""
    chunks: list[AssistantChunk] = []
    finished, id, name = False, None, None
    for index, message in enumerate([*messages, None]):
        if chunks and (type(message) is not AssistantChunk or _begins_anew(message, finished, id, name)):
            yield index - len(chunks), chunks
            chunks, finished, id, name = [], False, None, None
        if type(message) is AssistantChunk:
            chunks.append(message)
            finished = finished or bool(message.finish_reason)
            id = message.id if is_provider_id(message.id) else id
            name = message.name or name


def _begins_anew(chunk: AssistantChunk, finished: bool, id: str | None, name: str | None) -> bool:
    if (id and is_provider_id(chunk.id) and chunk.id != id) or (name and chunk.name not in (None, name)):
        return True
    # Usage arrives in an empty chunk after the one that gives the finish reason.
    return finished and any(type(part) is not Text or part.text for part in chunk.parts)


def merge_chunks(history: History) -> Conversation:
    """Sum each run of chunks into one message. Another id or speaker, or a finish reason, ends a run."""
    messages = messages_of(history)
    merged: list[Message] = []
    done = 0
    for start, chunks in streams(messages):
        merged += [*messages[done:start], whole_message(sum_chunks(chunks))]
        done = start + len(chunks)
    return with_messages(history, [*merged, *messages[done:]])


def merge_runs(history: History, separator: str = "\n") -> Conversation:
    """Join neighbouring messages of one role and one name. Results and chunks are never joined."""
    runs = (list(run) for _, run in groupby(messages_of(history), _speaker))
    return with_messages(history, [run[0] if len(run) == 1 else _join(run, separator) for run in runs])


def _speaker(message: Message) -> Hashable:
    joinable = type(message) in (SystemMessage, UserMessage, AssistantMessage, CustomMessage)
    # One message has room for only one value under each key, and content must not be overwritten.
    if not joinable or any(extra.content for extra in message.extras):
        return object()
    developer, weight = getattr(message, "developer", False), getattr(message, "weight", None)
    return type(message), role_of(message), message.name or None, developer, 1 if weight is None else weight


def _join(run: list[Message], separator: str) -> Message:
    parts: list[Part] = []
    for plain, group in groupby([part for message in run for part in message.parts], _is_plain_text):
        if not plain:
            parts += group
        elif texts := [part.text for part in group if type(part) is Text and part.text]:
            parts.append(Text(separator.join(texts)))
    extras = {(extra.dialect, extra.path): extra for message in reversed(run) for extra in message.extras}
    joined = replace(run[0], parts=tuple(parts), extras=tuple(extras.values()))
    if replies := [message for message in run if type(message) is AssistantMessage]:
        usages = [reply.usage for reply in replies if reply.usage]
        usage = sum_usage(usages) if usages else None
        joined = replace(joined, usage=usage, finish_reason=replies[-1].finish_reason)
    return joined


def _is_plain_text(part: Part) -> bool:
    return type(part) is Text and not (part.signature or part.cache or part.citations or part.extras)
