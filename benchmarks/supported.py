"""The fixtures that a rival can fairly be asked to keep: those that the format's own library takes."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from anthropic.types import MessageParam, TextBlockParam
from google.genai.types import Content
from openai.types.chat import ChatCompletionMessageParam
from openai.types.responses import ResponseInputItemParam
from pydantic import TypeAdapter, ValidationError

import chatcodec
from chatcodec.conformance import load_cases
from chatcodec.model import jsontext

# The keys of a request that hold its history, the messages first, with the SDK's type for each.
_HISTORY: dict[str, dict[str, Any]] = {
    "openai": {"messages": list[ChatCompletionMessageParam]},
    "openai-responses": {"input": list[ResponseInputItemParam], "instructions": str},
    "anthropic": {"messages": list[MessageParam], "system": str | list[TextBlockParam]},
    "gemini": {"contents": list[Content], "systemInstruction": Content, "system_instruction": Content},
}
_adapter = cache(TypeAdapter)


def _consume(value: Any) -> None:
    """pydantic checks an Iterable only as it is read."""
    for item in (
        value.values() if isinstance(value, dict) else value if isinstance(value, (list, Iterator)) else ()
    ):
        _consume(item)


def _provider_history(dialect: str, document: Any) -> dict[str, Any] | None:
    types = _HISTORY[dialect]
    messages = next(iter(types))
    request = {messages: document} if isinstance(document, list) else document
    if not isinstance(request, dict) or not request.get(messages):
        return None
    history = {key: request[key] for key in types if key in request}
    try:
        for key, value in history.items():
            _consume(_adapter(types[key]).validate_python(value, extra="forbid"))
    except ValidationError:
        return None
    return history


def _langchain_history(document: Any) -> list[Any] | None:
    """The two shapes that langchain-core both reads and writes."""
    for keys in ({"type", "data"}, {"lc", "type", "id", "kwargs"}):
        if isinstance(document, list) and all(isinstance(m, dict) and m.keys() == keys for m in document):
            return document or None
    return None


def _has_media_url(document: Any, dialect: str) -> bool:
    parts = [part for message in chatcodec.decode(document, dialect) for part in message.parts]
    return "://" in json.dumps(document) or any(
        isinstance(part, chatcodec.Media) and part.url for part in parts
    )


def supported_inputs() -> dict[str, dict[str, Any]]:
    """For each dialect, the histories by their case's name."""
    found: dict[str, dict[str, Any]] = {dialect: {} for dialect in [*_HISTORY, "langchain-py"]}
    for case in load_cases():
        if case.error or case.dialect not in found:
            continue
        document = json.loads(case.data)
        # The rivals take parsed JSON, so what the parser itself rounds is not their doing.
        if not jsontext.same(document, jsontext.loads(case.data)):
            continue
        provider = case.dialect in _HISTORY
        history = _provider_history(case.dialect, document) if provider else _langchain_history(document)
        # llm-rosetta downloads images to write Gemini.
        if history and not (case.dialect == "gemini" and _has_media_url(history, case.dialect)):
            found[case.dialect][case.name] = history
    return found
