import json

import pytest

from tests.support.cli import run
from tests.support.databases import stored, turns

IMAGE = stored("ai", [{"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}])


@pytest.fixture(autouse=True)
def in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_summary_accounts_for_every_conversation(source):
    source.add_rows({"a": [stored("human", "u1", id="m1")], "b": turns("u1", "a1")})
    done = run("migrate", "source.db", "target.db", "--to", "langchain4j", "--dry-run")
    assert (done.status, done.stdout) == (0, "")
    assert done.stderr.splitlines() == [
        "from source.db, table message_store (langchain-sql)",
        "to   target.db, table chat_memory (langchain4j-sql) as langchain4j",
        "2 read = 2 written + 0 unchanged + 0 rejected",
        "3 messages written, 1 loss",
        "  1  message-id  metadata  the target has no message ids",
        "this was a dry run: nothing was written",
    ]


def test_json_goes_to_standard_output(source):
    source.add_rows({"a": turns("u1", "a1", "u2"), "b": turns("u1")})
    done = run(
        "migrate", "source.db", "out.jsonl", "--to", "openai", "--json", "--id", "a", "--keep-last", "1"
    )
    report = json.loads(done.stdout)
    assert (report["format"], report["read"], report["changes"], done.stderr) == (1, 1, {"trimmed": 1}, "")


@pytest.mark.parametrize(
    ("rows", "status"), [({"lossy": [IMAGE]}, 3), ({"bad": ["{"]}, 1), ({"lossy": [IMAGE], "bad": ["{"]}, 1)]
)
def test_the_run_carries_on_and_exits_non_zero(source, target, rows, status):
    source.add_rows({**rows, "good": turns("u1")})
    done = run("migrate", source, target, "--to", "langchain4j")
    assert done.status == status
    assert list(target.memory()) == ["good"]
    assert ("pass --allow image" in done.stderr.splitlines()[-1]) == ("lossy" in rows)


def test_an_id_cannot_steer_the_terminal(source):
    source.add_rows({"\x1b[2J\n": ["{"], "good": turns("u1")})
    done = run("migrate", source, "target.db", "--to", "openai")
    assert done.stderr.startswith(r"error: conversation '\x1b[2J\n', row 1: ")


def test_with_a_journal_only_the_first_rejections_are_shown(source, tmp_path):
    source.add_rows({"good": turns("u1")} | {f"s{n}": ["{"] for n in range(30)})
    done = run("migrate", source, "target.db", "--to", "openai", "--journal", "journal.jsonl")
    assert done.stderr.count("error: ") == 20
    assert (tmp_path / "journal.jsonl").read_text().count('"event":"rejected"') == 30


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["target.db"], "a new target needs --to"),
        (["target.db", "--to", "opnai"], "opnai"),
        (["target.db", "--to", "openai", "--target-layout", "spring-ai"], "leave out --to"),
        (["target.db", "--target-layout", "nope"], "the layouts are"),
        (["target.db", "--target-layout", "sql-rows"], "choose one with --to"),
        (["out.jsonl", "--target-layout", "n8n"], "is for the sql backend"),
        (["out.jsonl", "--to", "openai@finetune"], "no id for a rerun to find"),
        (["target.db", "--target-layout", "redis-documents"], "is for the redis backend"),
        (["-", "--to", "openai"], "standard input and output cannot be a store"),
        (["mysql://127.0.0.1:1", "--to", "openai"], "name the database in the URL"),
        (["ftp://127.0.0.1/x", "--to", "openai"], "no store has the scheme ftp"),
    ],
)
def test_wrong_usage_is_one_line_and_creates_nothing(source, tmp_path, arguments, reason):
    done = run("migrate", source.add_rows({"s": turns("u1")}), *arguments)
    assert (done.status, done.stderr.count("\n")) == (2, 1)
    assert reason in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["source.db"]


@pytest.mark.parametrize(("option", "side"), [("--to", "target"), ("--from", "source")])
def test_a_layout_given_as_a_dialect_gets_the_right_option(option, side):
    done = run("migrate", "source.db", "target.db", option, "langgraph")
    assert done.status == 2
    assert f"pass --{side}-layout langgraph" in done.stderr


def test_files_that_are_not_read_are_named(tmp_path):
    (tmp_path / "chats").mkdir()
    for name in ("a.json", "b.JSON", ".hidden"):
        (tmp_path / "chats" / name).write_text(json.dumps(turns("u1")))
    done = run("migrate", "chats", "out.jsonl", "--to", "openai")
    assert done.status == 0
    assert done.stderr.endswith("passed over 1 key or file that did not look like a conversation: 'b.JSON'\n")
