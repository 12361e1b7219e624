import json
import pickle

import pytest

import chatcodec
from chatcodec import Edits, assistant, chunk, system, user
from chatcodec.model import Conversation, Reasoning, Removal, Signature
from tests.support.cli import run
from tests.support.histories import call, result, texts

LEGACY = [
    {"role": "user", "content": [{"type": "text", "text": "Sum?"}]},
    {"role": "assistant", "content": None, "function_call": {"name": "add", "arguments": "{}"}},
    {"role": "function", "name": "add", "content": "3"},
]


def converted(messages, to, *flags):
    done = run("convert", "--to", to, *flags, stdin=json.dumps(messages))
    assert done.status == 0, done.stderr
    return json.loads(done.stdout)


def stored(kind, content, id=None):
    return {"type": kind, "data": {"content": content, "id": id}}


def test_edits_are_picklable_and_false_when_there_are_none():
    edits = Edits(keep_last=0, target="openai")
    assert pickle.loads(pickle.dumps(edits)) == edits
    assert (bool(edits), bool(Edits(target="openai"))) == (True, False)


def test_every_change_names_its_place_in_the_source():
    history = [system("a"), user("b", id="1"), Removal(id="1"), user("c"), chunk("d"), chunk(call(None))]
    edits = Edits(apply_removals=True, merge_chunks=True, keep_last=2, upgrade=True, repair=True)
    edited, changes = edits.apply(Conversation(tuple(history), "s1"))
    assert [(change.message, change.code) for change in changes] == [
        (1, "message-removed"),
        (2, "removal-applied"),
        (3, "trimmed"),
        (4, "chunks-merged"),
        (4, "id-added"),
        (4, "unanswered-call"),
    ]
    assert (edited.id, texts(edited)[:2], chatcodec.check(edited)) == ("s1", ["a", "d"], [])


def test_trimming_puts_later_signatures_at_risk():
    signed = assistant(Reasoning("hm", signature=Signature("s", "anthropic")), "b")
    _, changes = Edits(keep_last=2).apply(Conversation((user("old"), user("a"), signed)))
    assert [change.code for change in changes] == ["trimmed", "signatures-at-risk"]


def test_repair_follows_the_rules_of_the_target():
    history = Conversation((assistant(call("c")), user("wait"), result("c")))
    assert Edits(repair=True)(history) == history
    assert texts(Edits(repair=True, target="openai")(history)) == ["", "ok", "wait"]


def test_upgrade_works_within_one_dialect():
    question, reply, answer = converted(LEGACY, "openai", "--from", "openai", "--upgrade")
    assert question == LEGACY[0]
    assert "function_call" not in reply
    assert (answer["role"], answer["tool_call_id"]) == ("tool", reply["tool_calls"][0]["id"])


def test_upgrade_turns_function_definitions_into_tools_and_keeps_the_envelope():
    request = {
        "model": "m",
        "messages": LEGACY,
        "functions": [{"name": "add", "parameters": {"type": "object"}}],
    }
    upgraded = converted(request | {"function_call": {"name": "add"}}, "openai@request", "--upgrade")
    assert upgraded.pop("tool_choice") == {"type": "function", "function": {"name": "add"}}
    assert (upgraded.keys(), upgraded["tools"][0]["function"]) == (
        {"model", "messages", "tools"},
        request["functions"][0],
    )


def test_upgrade_keeps_what_only_the_sources_own_forms_can_hold():
    messages = [{"role": "assistant", "content": "a", "weight": 0, "reasoning_content": "hm"}]
    assert converted(messages, "openai", "--upgrade") == messages


def test_upgrade_gives_old_langchain4j_messages_todays_shape():
    old = [
        {"type": "USER", "text": "a"},
        {"type": "AI", "toolExecutionRequest": {"name": "f", "arguments": "{}"}},
    ]
    question, reply = converted(old, "langchain4j", "--upgrade")
    assert (question.keys(), reply.keys()) == ({"type", "contents"}, {"type", "toolExecutionRequests"})


def test_upgrade_gives_an_old_langchain_message_todays_shape():
    (message,) = converted([{"type": "human", "text": "a"}], "langchain-js", "--upgrade")
    assert (message["data"]["content"], "text" in message) == ("a", False)


@pytest.mark.parametrize(
    ("flags", "messages", "contents"),
    [
        (
            ["--apply-removals"],
            [stored("human", "a", "1"), stored("ai", "b"), stored("remove", "", "1")],
            ["b"],
        ),
        (
            ["--merge-chunks"],
            [stored("AIMessageChunk", "hey "), stored("AIMessageChunk", "you")],
            ["hey you"],
        ),
        (["--keep-last", "2"], [stored("system", "a"), stored("human", "b"), stored("ai", "c")], ["a", "c"]),
        (["--repair"], [{"type": "function", "data": {"name": "f", "content": "3"}}], ["", "3"]),
    ],
)
@pytest.mark.parametrize("to", ["openai", "langchain-py"])
def test_convert_makes_the_edit_that_a_flag_names(flags, messages, contents, to):
    written = chatcodec.decode(converted(messages, to, *flags))
    assert (texts(written), chatcodec.check(written)) == (contents, [])
    assert not any(type(message).__name__ == "AssistantChunk" for message in written)
