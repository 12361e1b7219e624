"""A function's response is an object, and a result elsewhere is text.

By Google's convention `output` holds the result and `error` a failure; otherwise the whole object is it.
"""

import re
from collections import deque
from typing import Any

from msgspec.structs import replace

from chatcodec.model import AssistantMessage, Message, ToolResult, jsontext

# Gemini reads every number in an object as a double; in text it stays as it is.
_MAY_BE_ROUNDED = re.compile(r"\d{16}|NaN|Infinity").search


def read_response(response: dict[str, Any]) -> tuple[str, bool]:
    """The result's text, and whether it is an error."""
    if len(response) == 1:
        if type(text := response.get("output")) is str:
            return text, False
        if type(text := response.get("error")) is str:
            return text, True
    failed = bool(response.get("error")) and "output" not in response
    return jsontext.text_of(response) if response else "", failed


def write_response(text: str, is_error: bool, own_object: bool) -> dict[str, Any]:
    """Text that is a JSON object is written as one, if reading that gives the same text again."""
    if text[:2] == '{"' and (own_object or not _MAY_BE_ROUNDED(text)):
        response = jsontext.parse_object(text)
        if response is not None and read_response(response) == (text, is_error):
            return response
    return {"error" if is_error else "output": text}


def link_results(messages: list[Message]) -> None:
    """Give a result that has no id its call's. The SDK's helper leaves it out, and Gemini pairs by order."""
    waiting: dict[str | None, deque[str]] = {}
    answered: set[str] = set()
    for index, message in enumerate(messages):
        if isinstance(message, AssistantMessage):
            waiting, answered = {}, set()
            for call in message.tool_calls:
                if call.id is not None:
                    waiting.setdefault(call.name, deque()).append(call.id)
        elif type(message) is ToolResult and message.call_id is not None:
            answered.add(message.call_id)
        elif type(message) is ToolResult and (ids := waiting.get(message.name)):
            while ids and ids[0] in answered:
                ids.popleft()
            if ids:
                messages[index] = replace(message, call_id=ids.popleft())
