"""Which language wrote a LangChain history."""

from collections.abc import Sequence

from msgspec import UNSET

from chatcodec.dialects.langchain import standard, wire

_TELLING_TYPES = (wire.Chat, wire.Function)
_DIALECTS = {"py": "langchain-py", "js": "langchain-js"}


def dialect_of(messages: Sequence[wire.Stored]) -> str:
    """Words that only one language reads decide; then habits of writing; else it is Python."""
    # Plain text in the stored shape has no such word, and no legacy call.
    telling = [
        message
        for message in messages
        if type((data := message.data).content) is not str
        or data.additional_kwargs
        or data.content_blocks
        or message.rest
        or type(message) in _TELLING_TYPES
    ]
    if any(map(_is_legacy, telling)) and not any(map(_is_modern, messages)):
        return "langchain-functions"
    for evidence, witnesses in ((_vocabulary, telling), (_habit, messages)):
        if language := next(filter(None, map(evidence, witnesses)), None):
            return _DIALECTS[language]
    return _DIALECTS["py"]


def is_foreign(message: wire.Stored, dialect: str) -> bool:
    """Whether a message uses words that the dialect's own library cannot read."""
    language = _vocabulary(message)
    return language is not None and dialect in _DIALECTS.values() and dialect != _DIALECTS[language]


def _forms(message: wire.Stored) -> tuple[str, ...]:
    return message.rest.forms if message.rest else ()


def _vocabulary(message: wire.Stored) -> str | None:
    forms, data = _forms(message), message.data
    if "generic" in forms or "text" in forms:
        return "js"
    if "python-id" in forms:
        return "py"
    named_by_type = "constructor" not in forms and "role" not in forms and "pair" not in forms
    if named_by_type and ("chunk" in forms or type(message) is wire.Chat):
        return "py"
    blocks = data.content if isinstance(data.content, list) else data.content_blocks
    return next(filter(None, map(standard.language_of, blocks)), None) if blocks else None


def _habit(message: wire.Stored) -> str | None:
    forms, data = _forms(message), message.data
    if "javascript-id" in forms or "escaped" in forms or (data.content is UNSET and data.content_blocks):
        return "js"
    # Python writes every field, and repeats `type` inside `data`.
    if data.type is not None or data.example is not None or "python-keys" in forms:
        return "js" if data.lc_kwargs else "py"
    return "js" if data.response_metadata is not None else None


def _is_legacy(message: wire.Stored) -> bool:
    kwargs = message.data.additional_kwargs
    return type(message) is wire.Function or bool(
        kwargs and type(message) is wire.Ai and kwargs.get("function_call")
    )


def _is_modern(message: wire.Stored) -> bool:
    data = message.data
    if isinstance(data, wire.AiFields):
        raw = data.additional_kwargs and data.additional_kwargs.get("tool_calls")
        return bool(data.tool_calls or data.invalid_tool_calls or data.tool_call_chunks or raw)
    return type(message) is wire.Tool
