"""Several messages into one: the chunks of a stream, or a run from one speaker."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import Any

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
    Reasoning,
    SystemMessage,
    Text,
    UserMessage,
    jsontext,
)
from chatcodec.model.chunks import (
    is_provider_id,
    is_usage,
    sum_chunks,
    sum_extras,
    sum_objects,
    sum_usage,
    whole_message,
)
from chatcodec.model.pockets import KeyPath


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
    """Join neighbouring messages of one role and one name, unless that would overwrite a value.

    Results and chunks are never joined.
    """
    runs = (run for _, same in groupby(messages_of(history), _speaker) for run in _joinable(same))
    return with_messages(history, [run[0] if len(run) == 1 else _join(run, separator) for run in runs])


def _speaker(message: Message) -> Hashable:
    joinable = type(message) in (SystemMessage, UserMessage, AssistantMessage, CustomMessage)
    # One message has room for only one value under each key, and content must not be overwritten.
    if not joinable or any(extra.content for extra in message.extras):
        return object()
    developer, weight = getattr(message, "developer", False), getattr(message, "weight", None)
    return type(message), role_of(message), message.name or None, developer, 1 if weight is None else weight


def _joinable(messages: Iterable[Message]) -> Iterator[list[Message]]:
    run: list[Message] = []
    taken: dict[Hashable, Any] = {}
    for message in messages:
        own = {(e.dialect, path): value for e in message.extras for path, value in _claims(e.value, e.path)}
        # Reasoning opens a reply, and most dialects have no place for it further in.
        if run and (
            Reasoning in map(type, message.parts)
            or not all(jsontext.same(taken.get(key, value), value) for key, value in own.items())
        ):
            yield run
            run, taken = [], {}
        run.append(message)
        taken |= own
    yield run


def _claims(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    """What another message must have at each path, if it has anything there, for the two to be joined."""
    if value is None or _describes_reply(path):
        return
    adds_up = type(value) in (dict, list) or (type(value) is int and is_usage(path))
    yield path, type(value)() if adds_up else value
    if type(value) is dict:
        for key, item in value.items():
            yield from _claims(item, (*path, key))


def _describes_reply(path: KeyPath) -> bool:
    """It differs in any two replies, as their ids do, and LangChain too keeps only the first."""
    return "response_metadata" in path


def _join_values(values: list[Any], path: KeyPath) -> Any:
    first, *others = [value for value in values if value is not None] or [None]
    if not others or _describes_reply(path):
        return first
    if type(first) is list:
        return list(chain(first, *others))
    if type(first) is dict:
        return sum_objects([first, *others], path, _join_values)
    return sum(others, first) if type(first) is int and is_usage(path) else first


def _join(run: list[Message], separator: str) -> Message:
    parts: list[Part] = []
    for plain, group in groupby([part for message in run for part in message.parts], _is_plain_text):
        if not plain:
            parts += group
        elif texts := [part.text for part in group if type(part) is Text and part.text]:
            parts.append(Text(separator.join(texts)))
    extras = [extra for message in run for extra in message.extras]
    # A writer keeps some parts only in a message whose spelling shows that it came from that dialect.
    spelling = next((message.spelling for message in run if message.spelling), None)
    joined = replace(run[0], parts=tuple(parts), extras=sum_extras(extras, _join_values), spelling=spelling)
    if replies := [message for message in run if type(message) is AssistantMessage]:
        usages = [reply.usage for reply in replies if reply.usage]
        usage = sum_usage(usages) if usages else None
        model = next((reply.model for reply in replies if reply.model), None)
        joined = replace(joined, usage=usage, model=model, finish_reason=replies[-1].finish_reason)
    return joined


def _is_plain_text(part: Part) -> bool:
    return type(part) is Text and not (part.signature or part.cache or part.citations or part.extras)
