import json
import pickle

import pytest

import chatcodec
from chatcodec import Edits, LossError, assistant, chunk, system, user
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


def convert(history, to, edits, allow=()):
    return chatcodec.convert(chatcodec.encode(history, "canonical").data, to, allow=allow, edits=edits)


def stored(kind, content, id=None):
    return {"type": kind, "data": {"content": content, "id": id}}


def test_edits_are_picklable_and_false_when_there_are_none():
    edits = Edits(keep_last=0)
    assert pickle.loads(pickle.dumps(edits)) == edits
    assert (bool(edits), bool(Edits())) == (True, False)


def test_every_change_names_its_place_in_the_source():
    history = [system("a"), user("b", id="1"), Removal(id="1"), user("c"), chunk("d"), chunk(call(None))]
    edits = Edits(apply_removals=True, merge_chunks=True, keep_last=2, upgrade=True, repair=True)
    done = convert(Conversation(tuple(history), "s1"), "canonical", edits)
    edited, changes = done.conversation, done.changes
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
    history = [user("old"), user("a"), signed]
    changes = convert(history, "langchain-py", Edits(keep_last=2)).changes
    assert [change.code for change in changes] == ["trimmed", "signatures-at-risk"]
    with pytest.raises(LossError, match=r"messages\[2\].*--allow signature-context"):
        convert(history, "anthropic", Edits(keep_last=2))


@pytest.mark.parametrize(
    ("message", "to", "code"),
    [
        (assistant(Reasoning("hm"), "a"), "anthropic", "reasoning"),
        (assistant(Reasoning("hm", signature=Signature("s", "anthropic")), "a"), "gemini", "signature"),
        (result("c", "x" * 10_485_761), "openai-responses", "over-limit"),
        (Removal(id="1"), "openai", "removal"),
    ],
    ids=["reasoning", "signature", "over-limit", "removal"],
)
def test_a_repair_loses_content_only_if_that_is_allowed(message, to, code):
    history = [user("a"), message]
    with pytest.raises(LossError, match=f"--allow {code}$") as refusal:
        convert(history, to, Edits(repair=True))
    assert f" {to} keeps it" not in str(refusal.value)
    losses = convert(history, to, Edits(repair=True), code).losses
    assert [(loss.code, loss.message) for loss in losses if loss.kind == "content"] == [(code, 1)]


def test_both_commands_refuse_a_repair_that_loses_content(tmp_path):
    source, target = tmp_path / "a.jsonl", tmp_path / "b.jsonl"
    history = Conversation((user("a"), assistant(Reasoning("hm"), "b")), "s1")
    source.write_bytes(chatcodec.encode(history, "langchain-py", record=True).data + b"\n")
    for command in (["convert", source], ["migrate", source, target]):
        flags = [*command, "--to", "anthropic", "--repair"]
        assert (run(*flags).status, run(*flags, "--allow", "reasoning").status) == (3, 0)


def test_a_loss_after_an_edit_names_its_place_in_the_source():
    history = [user("a"), user("b"), assistant("c", id="1")]
    (loss,) = convert(history, "openai", Edits(keep_last=1)).losses
    assert (loss.message, loss.path) == (2, "$.messages[2].id")


def test_removals_that_the_target_cannot_hold_come_before_a_repair_and_a_trim():
    history = [user("a"), assistant(call("c")), result("c", id="1"), Removal(id="1")]
    assert (
        chatcodec.check(chatcodec.decode(convert(history, "openai", Edits(repair=True), "removal").data))
        == []
    )
    assert convert(history, "langchain-py", Edits(repair=True)).changes == []
    history = [user("a"), user("b", id="1"), Removal(id="1")]
    assert texts(convert(history, "openai", Edits(keep_last=1), "removal").conversation) == ["a"]


@pytest.mark.parametrize("to", ["openai-functions", "langchain-functions"])
def test_a_legacy_history_is_still_sound_when_its_repair_is_read_again(to):
    stray = chatcodec.convert([*LEGACY, {"role": "function", "name": "sub", "content": "1"}], to).value
    if to == "langchain-functions":
        stray[1]["data"].pop("name")
    apart = chatcodec.encode([assistant(call("c"), call("d")), user("a"), result("c"), result("d")], "openai")
    for messages in (stray, apart.value):
        assert chatcodec.check(chatcodec.decode(converted(messages, to, "--repair")), to) == []


def test_repair_follows_the_rules_of_the_target():
    history = Conversation((assistant(call("c")), user("wait"), result("c")))
    assert convert(history, "langchain-py", Edits(repair=True)).conversation == history
    assert texts(convert(history, "openai", Edits(repair=True)).conversation) == ["", "ok", "wait"]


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


def test_upgrade_passes_no_text_file_off_as_a_pdf():
    content = {"type": "TEXT_FILE", "textFile": {"url": "https://example.com/a"}}
    (message,) = converted([{"type": "USER", "contents": [content]}], "langchain4j", "--upgrade")
    assert [part["type"] for part in message["contents"]] == ["TEXT_FILE"]


def test_upgrade_writes_langchain_media_in_the_forms_that_every_release_reads():
    image = {"type": "image", "source_type": "url", "url": "https://example.com/a.png"}
    audio = {"type": "audio", "source_type": "base64", "data": "QQ==", "mime_type": "audio/wav"}
    (message,) = converted([stored("human", [image, audio])], "langchain-py", "--upgrade")
    assert message["data"]["content"] == [{"type": "image_url", "image_url": {"url": image["url"]}}, audio]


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


@pytest.mark.parametrize(
    ("limit", "kept"),
    [
        (9, ["rules", "q1", "", "r1", "a1", "q2", "", "r2", "a2"]),
        (8, ["rules", "q2", "", "r2", "a2"]),
        (6, ["rules", "a1", "q2", "", "r2", "a2"]),
        (4, ["rules", "q2", "", "r2", "a2"]),
        (2, ["rules", "a2"]),
    ],
)
def test_a_window_for_gemini_never_opens_with_a_call(limit, kept):
    history = [system("rules")]
    for n in "12":
        history += [user(f"q{n}"), assistant(call(n)), result(n, f"r{n}"), assistant(f"a{n}")]
    window = convert(history, "gemini", Edits(keep_last=limit)).conversation
    assert texts(window) == kept
    assert "opening-call" not in [finding.code for finding in chatcodec.check(window, "gemini")]
