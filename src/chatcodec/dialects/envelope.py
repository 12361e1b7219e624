"""What surrounds a conversation's messages: nothing, a record with an id, or a batch line."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from msgspec import Struct

from chatcodec.dialects.wire import Leftovers
from chatcodec.model import DecodeError, KeyPath, jsontext

# In order of preference. A batch result has both `custom_id`, the user's, and `id`, the provider's.
ID_KEYS = (
    *("custom_id", "id", "conversation_id", "session_id", "sessionId", "thread_id", "memory_id", "_id"),
    # Gemini's batch lines.
    "key",
)
# Where a request or response sits: in our JSON Lines, a batch line, a batch result, a preference line.
WRAPPERS = {
    "request": ("request",),
    "body": ("body",),
    "params": ("params",),
    "response": ("response", "body"),
    "result": ("result", "message"),
    "bare-response": ("response",),
    "input": ("input",),
}
# Keys beside the messages that a model reads or learns from.
CONTENT_KEYS = frozenset(
    {"system", "instructions", "prompt", "tools", "functions", "preferred_output", "non_preferred_output"}
    | {"system_prompt", "systemPrompt", "chosen", "rejected", "completion", "choices", "response", "output"}
    | {"candidates", "answer", "reply", "history", "chat_history"}
)
# The paths of a conversation's extras start with this inside the request, and with a key of the line outside.
REQUEST = "$request"


class Envelope(Struct):
    """A document taken apart. Its forms say how to put it together again."""

    # The object that holds the messages, less the id; None for a bare array or a single message.
    request: dict[str, Any] | None
    # The messages, and their JSON path, which has "{}" for the index.
    items: list[Any]
    path: str
    forms: tuple[str, ...]
    id: str | None = None
    outside: Sequence[tuple[KeyPath, Any]] = ()


def unwrap(document: dict[str, Any]) -> Envelope:
    """Split an object into its id, the request and the rest. The caller finds the items."""
    request, forms, path = dict(document), ["object"], "$"
    outside: Leftovers = []
    conversation_id = None
    for key in ID_KEYS:
        if type(document.get(key)) in (str, int):
            conversation_id = str(request.pop(key))
            forms.append(key)
            break
    for form, (key, *deeper) in WRAPPERS.items() if "messages" not in document else ():
        inner = request.get(key)
        if deeper and isinstance(inner, dict) and isinstance(inner.get(deeper[0]), dict):
            outside = [((key, other), value) for other, value in inner.items() if other != deeper[0]]
            inner, path = inner[deeper[0]], f"$.{key}.{deeper[0]}"
        elif isinstance(inner, dict) and not deeper:
            path = f"$.{key}"
        else:
            continue
        outside += [((other,), value) for other, value in request.items() if other != key]
        request = dict(inner)
        forms.append(form)
        break
    return Envelope(request, [], path, tuple(forms), conversation_id, outside)


def wrap(request: dict[str, Any], conversation_id: str | None, forms: tuple[str, ...]) -> dict[str, Any]:
    """The reverse of `unwrap`."""
    document = request
    for key in reversed(_wrapper_keys(forms)):
        document = {key: document}
    if conversation_id is not None and (name := id_key(forms)):
        return {name: conversation_id, **document}
    return document


def with_messages(document: Any, forms: tuple[str, ...], messages: Any) -> Any:
    """A copy of a document with this under its request's key `messages`, if it has that key."""
    return _replaced(document, _wrapper_keys(forms), messages)


@lru_cache(maxsize=64)
def _wrapper_keys(forms: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(key for form in forms if form in WRAPPERS for key in WRAPPERS[form])


def _replaced(holder: Any, path: tuple[str, ...], messages: Any) -> Any:
    key = path[0] if path else "messages"
    if not isinstance(holder, dict) or key not in holder:
        return holder
    return {**holder, key: _replaced(holder[key], path[1:], messages) if path else messages}


@lru_cache(maxsize=64)
def id_key(forms: tuple[str, ...]) -> str | None:
    return next((key for key in forms if key in ID_KEYS), None)


def parse_list(text: str, path: str) -> Any:
    """The messages of a store that keeps the whole list as JSON text."""
    try:
        return jsontext.loads(text) if text.strip() else []
    except DecodeError as error:
        raise DecodeError(
            f"the text is {error.reason.removeprefix('the text is ')}", path, error.remedy
        ) from None
