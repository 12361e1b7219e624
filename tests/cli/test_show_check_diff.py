import json
import re
from pathlib import Path

import pytest
from rich.cells import cell_len

import chatcodec
from chatcodec import assistant, custom, image, system, user
from chatcodec.model import Conversation, Extra, OpaquePart, Reasoning, Removal, Usage
from docs.make_show_svg import PICTURE, draw
from tests.support.cli import run
from tests.support.histories import call, result

BROKEN = [
    result("c0", "4"),
    result("c1", "9"),
    assistant(call("c1", "sq"), call("c2", "book")),
    user("hello?"),
]
HOSTILE = "\x1b[2J\x1b]0;title\x07\x9b31m[bold red]x[/] :smile: \u202eevil\r\b"


@pytest.fixture(autouse=True)
def plain_terminal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.delenv("NO_COLOR", raising=False)


def save(name, messages, dialect="canonical"):
    Path(name).write_bytes(chatcodec.encode(messages, dialect).data)
    return name


def save_lines(name, *conversations):
    lines = [
        json.dumps(({"id": id} if id else {}) | {"messages": [{"role": "user", "content": text}]})
        if text
        else "{broken"
        for id, text in conversations
    ]
    Path(name).write_text("\n".join(lines) + "\n")
    return name


@pytest.mark.parametrize(
    ("a", "b", "lines"),
    [
        ("go\u200b", "go", ["- go\\u200b", "+ go"]),
        ("caf\xe9", "cafe\u0301", ["- caf\\xe9", "+ cafe\\u0301"]),
        ("caf\xe9", "caf\xe8", ["- caf\xe9", "+ caf\xe8"]),
    ],
)
def test_diff_escapes_only_what_would_look_the_same(a, b, lines):
    assert run("diff", save("a", [user(a)]), save("b", [user(b)])).stdout.splitlines()[-2:] == lines


def test_show_marks_a_call_before_it_shows_the_result():
    shown = run("show", save("a", [assistant(call("c", arguments="{")), result("c")])).stdout
    assert shown.index("invalid-arguments") < shown.index("← 1 result")


def test_show_puts_results_beside_their_calls(snapshot):
    history = [
        system("Be brief.", developer=True),
        user("What is this? " * 8, image(bytes(2000), "image/png"), name="Ida"),
        assistant(
            Reasoning("hm"), "Wait.", call("a", "look", '{"zoom":2}'), call("b"), model="m", usage=Usage(1, 2)
        ),
        result("b", "line\n" * 20),
        result("a", "no", is_error=True),
        assistant(OpaquePart("anthropic", {"type": "server_tool_use"}), finish_reason="length", weight=0),
        custom("critic", ""),
        Removal(id="7"),
    ]
    assert run("show", save("chat.json", history)).transcript == snapshot
    assert run("show", "chat.json", "--full").stdout.count("line") == 20


def test_show_marks_problems(snapshot):
    assert run("show", save("chat.json", BROKEN, "openai")).transcript == snapshot


def test_show_picks_a_conversation_by_id():
    save_lines("chats.jsonl", ("s1", "first"), ("s2", "second"))
    shown = run("show", "chats.jsonl", "--id", "s2").stdout
    assert ("first" in shown, "second" in shown) == (False, True)
    assert run("show", "chats.jsonl", "--id", "s3")[1:] == (
        1,
        "",
        "error: chats.jsonl: no conversation has the id 's3'\n",
    )


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("command", [["show", "b.json"], ["diff", "a.json", "b.json"], ["check", "b.json"]])
def test_what_users_wrote_stays_text(command, colour, monkeypatch):
    if colour:
        monkeypatch.setenv("FORCE_COLOR", "1")
    messages = (
        user(HOSTILE, name=HOSTILE, extras=(Extra("openai", (HOSTILE,), HOSTILE, content=True),)),
        custom(HOSTILE, HOSTILE, image("https://a.test/" + HOSTILE)),
        assistant(call(HOSTILE, HOSTILE, HOSTILE), model=HOSTILE),
    )
    save("a.json", [user("a")])
    save("b.json", Conversation(messages, HOSTILE))
    output = run(*command).stdout
    assert ("\x1b[" in output) == (colour and command[0] != "check")
    output = re.sub(r"\x1b\[[\d;]+m", "", output)
    assert all(character.isprintable() or character == "\n" for character in output)
    assert "[bold red]x[/]" in output


def test_a_message_cannot_pass_for_a_heading_or_a_finding():
    save("chat.json", [user("a\n\n1 system\n✗ orphan-result", name="b\n1 system")])
    assert all(line.startswith("  │") for line in run("show", "chat.json").stdout.splitlines()[3:])


def test_nothing_is_wider_than_the_terminal():
    history = [user("x" * 200, "船" * 100, "\ttabs\t" * 30, name="n" * 200), *BROKEN]
    save("a.json", history)
    save("b.json", [user("y")])
    output = run("show", "a.json").stdout + run("diff", "a.json", "b.json").stdout
    assert max(map(cell_len, output.splitlines())) == 80
    assert output.count("船") >= 100


def test_the_picture_of_show_is_current():
    saved, fresh = (re.findall(r">([^<]+)</text>", svg) for svg in (PICTURE.read_text("utf-8"), draw()))
    assert "unanswered-call" in saved
    assert saved == fresh, "run python docs/make_show_svg.py"


def test_check_lists_findings_with_place_and_remedy(snapshot):
    save("chat.json", BROKEN, "openai")
    assert run("check", "chat.json").transcript == snapshot
    first = json.loads(run("check", "chat.json", "--json").stdout.splitlines()[0])
    assert first == {
        "file": "chat.json",
        "line": None,
        "id": None,
        "code": "orphan-result",
        "message": 0,
        "path": "$.messages[0]",
        "detail": "result (c0) has no call",
        "remedy": "put a call before it",
    }


def test_check_applies_the_rules_of_the_named_dialect():
    save("chat.json", [user("a"), assistant(call("c"))], "openai")
    targets = ["openai", "openai@finetune", "nonsense"]
    assert [run("check", "chat.json", "--for", target).status for target in targets] == [1, 0, 2]


@pytest.mark.parametrize("command", ["check", "show"])
def test_an_unreadable_line_is_reported_and_the_rest_is_read(command):
    done = run(command, save_lines("chats.jsonl", ("s1", "a"), ("s2", None), ("s3", "c")))
    assert done.status == 1
    assert done.stderr.startswith("error: chats.jsonl:2: ")
    assert "s3" in done.stdout or "no findings in 2 conversations; 1 could not be read" in done.stderr


def test_diff_finds_nothing_between_two_dialects_of_one_history():
    history = [user("a"), assistant(call("c", "f", '{"n": 1}')), result("c")]
    done = run("diff", save("a.json", history, "langchain4j"), save("b.json", history, "langchain-js"))
    assert done[1:] == (0, "", "same meaning\n")


def test_diff_shows_what_differs_and_where(snapshot):
    long = "It leaves from the north pier, if the weather holds, at {} and returns well before it is dark."
    save("a.json", [user("a b", id="1"), assistant(long.format("eight"), usage=Usage(1, 2)), user("bye")])
    save("b.json", [system("new"), user("a  b"), assistant(long.format("nine"), call("c"))])
    assert run("diff", "a.json", "b.json").transcript == snapshot
    records = [json.loads(line) for line in run("diff", "a.json", "b.json", "--json").stdout.splitlines()]
    assert [(record["a"], record["b"]) for record in records if record["kind"] == "metadata"] == [
        ("1", None),
        ({"input_tokens": 1, "output_tokens": 2}, None),
    ]


def test_diff_can_ignore_metadata():
    files = save("a.json", [user("a", id="1")]), save("b.json", [user("a")])
    assert (run("diff", *files).status, run("diff", *files, "--content-only").status) == (1, 0)


def test_diff_matches_conversations_by_id_in_any_order():
    save_lines("a.jsonl", ("1", "a"), ("2", "b"), ("3", "c"), ("4", "d"))
    save_lines("b.jsonl", ("3", "c"), ("5", "e"), ("1", "x"), ("2", "b"), ("6", "f"))
    records = [json.loads(line) for line in run("diff", "a.jsonl", "b.jsonl", "--json").stdout.splitlines()]
    assert [(record["id"], record["change"]) for record in records] == [
        ("1", "changed"),
        ("4", "removed"),
        ("5", "added"),
        ("6", "added"),
    ]


def test_diff_matches_conversations_without_ids_by_position():
    save_lines("a.jsonl", ("1", "a"), ("2", "b"))
    save_lines("b.jsonl", (None, "a"), (None, "b"))
    assert run("diff", "a.jsonl", "b.jsonl", "--content-only").status == 0


def test_diff_never_calls_files_the_same_when_a_line_is_unreadable():
    save_lines("a.jsonl", ("1", "a"), ("2", None))
    done = run("diff", "a.jsonl", "a.jsonl")
    assert (done.status, "same" in done.stderr) == (1, False)


def test_show_marks_a_declared_tool_that_the_target_rejects():
    tool = {"type": "function", "function": {"name": "ferry fare"}}
    request = {"messages": [{"role": "user", "content": "Hi"}], "tools": [tool]}
    Path("request.json").write_text(json.dumps(request))
    lines = run("show", "request.json", "--for", "openai").stdout.splitlines()
    assert lines[0].endswith("1 problem")
    assert lines[1].startswith("✗ declared-name")
