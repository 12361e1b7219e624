"""A database that its application goes on using during a run, and awkward ids and addresses."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from chatcodec import UsageError, migrate
from chatcodec.stores.opening import open_source
from chatcodec.stores.sql import row_index
from tests.support.databases import counts, java_turns, texts, turns

APPLICATION = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None)
connection.execute("INSERT INTO orders VALUES (zeroblob(9000))")
connection.close()
"""


def test_another_process_may_write_to_a_database_in_wal_mode(source):
    def application_writes(_conversation):
        subprocess.run([sys.executable, "-S", "-c", APPLICATION, source], check=True)
        # It would delete the log if it took itself for the last user.
        assert Path(f"{source}-wal").exists()

    source.add_rows({"s": turns("u1", "a1")}).sql("CREATE TABLE orders (body)")
    source.sql("PRAGMA journal_mode = WAL")
    assert counts(migrate(source, source, "langchain4j", hook=application_writes)) == (1, 0, 0)
    assert source.sql("PRAGMA integrity_check") == [("ok",)]
    assert (texts(source.memory()), source.sql("SELECT count(*) FROM orders")) == (
        {"s": ["u1", "a1"]},
        [(1,)],
    )


@pytest.mark.parametrize(
    ("change", "later"),
    [
        ("DELETE FROM message_store WHERE session_id = 'b'", 8),
        ("UPDATE message_store SET session_id = 'a' WHERE id = 3", 0),
    ],
)
def test_rows_that_change_hands_are_read_with_their_new_conversation(source, monkeypatch, change, later):
    monkeypatch.setattr(row_index, "_UNSETTLED", 2)
    source.add_rows({"a": turns("u1", "a1")}).add_rows({"b": turns(*["u"] * 6)})
    with open_source(source) as store:
        assert store.ids() == ["a", "b"]
        source.sql(change)
        source.add_rows({"a": turns(*[f"u{number}" for number in range(later)])})
        records = store.select(["a", "b"] if later else ["b", "a"])
        assert {record.id: len(record.rows) for record in records} == {
            name: len(messages) for name, messages in source.rows().items()
        }


def test_rows_without_an_id_do_not_join_the_conversation_named_none(source, target):
    source.add_rows({"None": turns("u1"), None: turns("u2")})
    assert counts(migrate(source, target, "langchain4j")) == (1, 0, 1)
    assert texts(target.memory()) == {"None": ["u1"]}


@pytest.mark.parametrize("dry_run", [True, False])
def test_ids_collide_in_an_sqlite_column_that_ignores_case(source, target, dry_run):
    source.set_memory({"Ana": java_turns("u1"), "ana": java_turns("u2")})
    target.sql("CREATE TABLE message_store (id $SERIAL, session_id TEXT COLLATE NOCASE, message TEXT)")
    (rejection,) = migrate(source, target, "langchain-py", dry_run=dry_run).rejections
    assert (rejection.id, rejection.cause) == ("ana", "id")
    assert texts(target.rows()) == ({} if dry_run else {"Ana": ["u1"]})


@pytest.mark.parametrize(
    "address",
    [
        "",
        "sqlite:///:memory:",
        "postgresql:/ana:hunter2@db/app",
        "'postgresql://ana:hunter2@db/app'",
        " redis://:hunter2@db",
        "ana:hunter2@db/app",
        "host=db password=hunter2",
        "Server=db;Pwd=hunter2",
    ],
)
def test_a_mistyped_url_does_not_become_a_folder(source, tmp_path, monkeypatch, address):
    monkeypatch.chdir(tmp_path)
    source.add_rows({"s": turns("u1")})
    for sides in [(source, address), (address, "out.jsonl")]:
        with pytest.raises(UsageError) as caught:
            migrate(*sides, "openai")
        assert "hunter2" not in str(caught.value)
    assert [path.name for path in tmp_path.iterdir()] == ["source.db"]


def indexed(db, key_type):
    db.sql(f"CREATE TABLE message_store (id $SERIAL, session_id {key_type}, message TEXT)")
    db.sql("CREATE INDEX by_session ON message_store (session_id)")
    return db


def test_an_id_may_be_any_64_bit_integer(db, target):
    indexed(db, "BIGINT").add_rows({2**63 - 1: turns("u1"), -(2**63): turns("u2")})
    assert counts(migrate(db, target, "langchain4j")) == (2, 0, 0)


def test_no_id_hides_behind_one_in_another_case(db, target):
    if db.kind == "postgresql":
        db.sql("CREATE EXTENSION citext")
    key_type = {"sqlite": "TEXT COLLATE NOCASE", "postgresql": "citext", "mysql": "VARCHAR(9)"}[db.kind]
    indexed(db, key_type).add_rows({"Ana": turns("u1"), "ana": turns("u2")})
    migrate(db, target, "langchain4j")
    assert texts(target.memory()) == {"Ana": ["u1"], "ana": ["u2"]}


def test_an_id_that_cannot_be_looked_up_is_rejected_and_not_skipped(source, target):
    indexed(source, "").add_rows({1.5: turns("u1"), "s": turns("u2")})
    assert counts(migrate(source, target, "langchain4j")) == (1, 0, 1)
    assert counts(migrate(source, target, "langchain4j", ids=["\udcff"])) == (0, 0, 1)


def test_the_journal_stays_out_of_a_store_s_folder(source, tmp_path):
    folder = tmp_path / "chats"
    migrate(source.add_rows({"s": turns("u1")}), folder, "openai")
    with pytest.raises(UsageError, match="inside"):
        migrate(folder, tmp_path / "out.jsonl", "openai", journal=folder / "journal.json")
    assert [path.name for path in folder.iterdir()] == ["s.json"]


def test_lines_without_ids_from_two_files_stay_apart(tmp_path, target):
    for name, text in [("chats.2025.jsonl", "u1"), ("chats.2026.jsonl", "u2")]:
        (tmp_path / name).write_text(json.dumps({"messages": turns(text)}) + "\n")
        migrate(tmp_path / name, target, "langchain4j")
    assert texts(target.memory()) == {"chats.2025-1": ["u1"], "chats.2026-1": ["u2"]}
