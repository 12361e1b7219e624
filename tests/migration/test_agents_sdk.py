"""The OpenAI Agents SDK's own session class writes a source, and reads and carries on a target."""

import asyncio

import pytest

from chatcodec import migrate
from tests.support.databases import counts

# Importing the SDK takes seconds.
pytestmark = pytest.mark.live

ITEMS = [
    {"type": "message", "role": "user", "content": "Fare to Bodø?"},
    {"type": "function_call", "call_id": "c1", "name": "fare", "arguments": '{"port":"Bodø"}'},
    {"type": "function_call_output", "call_id": "c1", "output": "120 kr"},
    {"type": "message", "role": "assistant", "content": "120 kr."},
]


def session_items(path, add=()):
    from agents import SQLiteSession

    async def use():
        session = SQLiteSession("trip", path)
        await session.add_items(list(add))
        items = await session.get_items()
        session.close()
        return items

    return asyncio.run(use())


def test_there_and_back(tmp_path, target):
    first, second = tmp_path / "first.db", tmp_path / "second.db"
    session_items(first, ITEMS)
    report = migrate(first, target, "langchain-py")
    assert (report.source.layout, report.losses) == ("openai-agents", {"timestamp": 1})
    assert [message["type"] for message in target.rows()["trip"]] == ["human", "ai", "tool", "ai"]

    migrate(target, second, "openai-responses")
    more = {"type": "message", "role": "user", "content": "Thanks."}
    assert session_items(second, [more]) == [*ITEMS, more]
    assert counts(migrate(second, first)) == (1, 0, 0)
    assert session_items(first) == [*ITEMS, more]
