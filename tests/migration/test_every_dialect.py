"""Catch-up and rollback between dialects, with the history cut at every message."""

import json
from itertools import permutations

import pytest

import chatcodec
from chatcodec.dialects.registry import names
from chatcodec.history.meaning import same_meaning
from tests.support.databases import counts


def call(call_id, name):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": '{"port": "Bodø"}'}}


CHAT = [
    {"role": "system", "content": "Plan trips."},
    {"role": "user", "content": [{"type": "text", "text": "When?"}, {"type": "text", "text": "How much?"}]},
    {"role": "assistant", "content": "Looking.", "tool_calls": [call("c1", "timetable"), call("c2", "fare")]},
    {"role": "tool", "tool_call_id": "c1", "content": "08:15"},
    {"role": "tool", "tool_call_id": "c2", "content": "120 kr"},
    {"role": "assistant", "content": "At 08:15, for 120 kr."},
    {"role": "user", "content": "Again?"},
    {"role": "user", "content": "Hello?"},
    {"role": "assistant", "content": None, "tool_calls": [call("c3", "fare")]},
    {"role": "tool", "tool_call_id": "c3", "content": "130 kr"},
    {"role": "user", "content": "Quick!"},
    {"role": "assistant", "content": "Now 130 kr."},
]
PAIRS = [pair for pair in permutations(names(), 2) if "langchain-py" in pair]


def write(path, dialect, lengths):
    lines = [
        chatcodec.convert(
            {"id": f"cut-{cut}", "messages": CHAT[:length]}, dialect, "openai", "all", record=True
        ).data
        for cut, length in enumerate(lengths)
    ]
    path.write_bytes(b"\n".join(lines) + b"\n")


def conversations(path, dialect):
    return [chatcodec.decode(json.loads(line), dialect).messages for line in path.read_text().splitlines()]


@pytest.mark.parametrize(("old", "new"), PAIRS)
def test_catch_up_gives_what_one_run_would_and_rollback_adds_nothing(tmp_path, old, new):
    source, steps, once = (tmp_path / f"{name}.jsonl" for name in ("source", "steps", "once"))
    # A legacy dialect puts each result after its own call, so parallel calls cannot be answered by appending.
    is_reordered = "functions" in old + new and "langchain4j-flat" not in (old, new)
    cuts = [cut for cut in range(1, len(CHAT) + 1) if not (is_reordered and cut == 3)]

    def run(target, **options):
        return chatcodec.migrate(source, target, new, dialect=old, allow="all", **options)

    write(source, old, cuts)
    run(steps)
    write(source, old, [len(CHAT)] * len(cuts))
    assert run(steps).rejections == []
    run(once, limit=1)
    (expected,) = conversations(once, new)
    for found in conversations(steps, new):
        assert same_meaning(found, expected, content_only=True)
    assert counts(run(steps)) == (0, len(cuts), 0)
    assert counts(chatcodec.migrate(steps, source, old, dialect=new, allow="all")) == (0, len(cuts), 0)
