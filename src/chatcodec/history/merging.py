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
    labels: dict[str, str] = {}
    finished = False
    for index, message in enumerate([*messages, None]):
        own = _labels(message) if type(message) is AssistantChunk else {}
        if chunks and (type(message) is not AssistantChunk or _begins_anew(message, own, labels, finished)):
            yield index - len(chunks), chunks
            chunks, labels, finished = [], {}, False
        if type(message) is AssistantChunk:
            chunks.append(message)
            labels |= own
            finished = finished or bool(message.finish_reason) or _is_marked_last(message)


def _labels(chunk: AssistantChunk) -> dict[str, str]:
    """What all chunks of a stream agree on. One stream may have both LangChain's run id and a provider's."""
    labels = {"name": chunk.name} if chunk.name else {}
    # In JavaScript, and before langchain-core 1.0, a run id starts with run-.
    if chunk.id and chunk.id.startswith(("lc_run-", "run-")):
        labels["run"] = chunk.id
    elif chunk.id and is_provider_id(chunk.id):
        labels["id"] = chunk.id
    return labels


def _is_marked_last(chunk: AssistantChunk) -> bool:
    return any(extra.path[-1:] == ("chunk_position",) and extra.value == "last" for extra in chunk.extras)


def _begins_anew(chunk: AssistantChunk, own: dict[str, str], labels: dict[str, str], finished: bool) -> bool:
    if own != labels and any(labels.get(key, label) != label for key, label in own.items()):
        return True
    # Usage arrives in an empty chunk after the one that finishes the stream.
    return finished and (
        any(type(part) is not Text or part.text for part in chunk.parts)
        or ("id" in own and "id" not in labels and not chunk.usage)
    )


def merge_chunks(history: History) -> Conversation:
    """Sum each run of chunks into one message. Another id or speaker, or the stream's end, ends a run."""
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
