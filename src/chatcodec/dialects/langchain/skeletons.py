"""The stored shape of each kind of message with nothing but its content, as each language writes it."""

from typing import Any

from chatcodec.model import Message, ToolResult

Stored = dict[str, Any]


def python_human(message: Message, content: Any, kind: str = "human") -> Stored:
    return {
        "type": kind,
        "data": {
            "content": content,
            "additional_kwargs": {},
            "response_metadata": {},
            "type": kind,
            "name": message.name,
            "id": message.id,
        },
    }


def python_ai(message: Message, content: str) -> Stored:
    return {
        "type": "ai",
        "data": {
            "content": content,
            "additional_kwargs": {},
            "response_metadata": {},
            "type": "ai",
            "name": message.name,
            "id": message.id,
            "tool_calls": [],
            "invalid_tool_calls": [],
            "usage_metadata": None,
        },
    }


def python_tool(result: ToolResult, content: str) -> Stored:
    return {
        "type": "tool",
        "data": {
            "content": content,
            "additional_kwargs": {},
            "response_metadata": {},
            "type": "tool",
            "name": result.name,
            "id": result.id,
            "tool_call_id": result.call_id,
            "artifact": None,
            "status": "success",
        },
    }


def javascript_human(message: Message, content: Any, kind: str = "human") -> Stored:
    data: dict[str, Any] = {"content": content, "additional_kwargs": {}, "response_metadata": {}}
    if message.name is not None:
        data["name"] = message.name
    if message.id is not None:
        data["id"] = message.id
    return {"type": kind, "data": data}


def javascript_ai(message: Message, content: str) -> Stored:
    stored = javascript_human(message, content, "ai")
    stored["data"]["tool_calls"] = []
    stored["data"]["invalid_tool_calls"] = []
    return stored


def javascript_tool(result: ToolResult, content: str) -> Stored:
    stored = javascript_human(result, content, "tool")
    stored["data"]["tool_call_id"] = result.call_id
    return stored


PYTHON = (python_human, python_ai, python_tool)
JAVASCRIPT = (javascript_human, javascript_ai, javascript_tool)
