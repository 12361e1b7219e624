"""The commonest Chat Completions messages as Structs, which are quicker than dicts to build and to dump."""

from typing import Any

from msgspec import Struct

from chatcodec.dialects.fit import QuickWriters
from chatcodec.dialects.openai.parts import plain_parts
from chatcodec.model import AssistantMessage, Message, Text, ToolCall, ToolResult, UserMessage


class _Spoken(Struct, gc=False, omit_defaults=True):
    role: str
    content: Any
    tool_calls: Any = None
    name: str | None = None


class _Reply(Struct, gc=False, tag_field="role", tag="tool"):
    tool_call_id: str | None
    content: str


class _Function(Struct, gc=False):
    name: str
    arguments: str


class _Call(Struct, gc=False):
    id: str | None
    type: str
    function: _Function


def _user(message: Message, text: str) -> _Spoken:
    return _Spoken("user", text, None, message.name)


def _assistant(message: Message, text: str) -> _Spoken:
    return _Spoken("assistant", text, None, message.name)


def _system(message: Message, text: str) -> _Spoken:
    return _Spoken("system", text)


def _result(result: ToolResult, text: str) -> _Reply:
    return _Reply(result.call_id, text)


def _calls(message: AssistantMessage) -> _Spoken | None:
    content, calls = None, []
    for part in message.parts:
        if type(part) is ToolCall:
            calls.append(_Call(part.id, "function", _Function(part.name, part.arguments)))
        elif type(part) is Text and content is None:
            content = part.text
        else:
            return None
    return _Spoken("assistant", content, calls, message.name) if calls else None


def _parts(message: UserMessage) -> _Spoken | None:
    content = plain_parts(message.parts)
    return _Spoken("user", content, None, message.name) if content else None


QUICK = QuickWriters(_user, _assistant, _result, _system, _calls, _parts)
