"""One run: what it reports, rejects and leaves alone."""

import gc
import json
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from chatcodec import migrate
from chatcodec.migration import run
from chatcodec.migration.ids import NAMESPACE
from chatcodec.migration.planning import Reject
from chatcodec.model.errors import UsageError
from chatcodec.stores import base
from chatcodec.stores.base import StoreError
from chatcodec.stores.sql.store import TableStore
from tests.support.databases import counts, java_turns, stored, texts, turns

SECRET = "the-secret-words"
IMAGE = stored("ai", [{"type": "image_url", "image_url": {"url": f"https://example.com/{SECRET}.png"}}])


def entries(journal):
    return [json.loads(line) for line in journal.read_text().splitlines()]


def test_a_dry_run_gives_the_same_report_and_writes_nothing(source, target, tmp_path):
    orphan = stored("tool", "x", tool_call_id="c1", id="m1")
    source.add_rows(
        {"good": turns("u1"), "orphan": [orphan], "lossy": [IMAGE], "bad": ["{"], "x" * 256: turns("u")}
    )
    before = Path(source).read_bytes()
    dry = migrate(source, target, "langchain4j", dry_run=True)
    assert [path.name for path in tmp_path.iterdir()] == ["source.db"]
    assert counts(dry) == (3, 0, 2)
    assert (dry.losses["message-id"], dry.findings) == (1, {"orphan-result": 1})
    assert replace(dry, dry_run=False) == migrate(source, target, "langchain4j")
    assert Path(source).read_bytes() == before


def test_nothing_is_left_beside_a_source_in_wal_mode(source, target, tmp_path):
    source.add_rows({"s": turns("u1")})
    with closing(sqlite3.connect(source)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    before = Path(source).read_bytes()
    migrate(source, target, "langchain4j")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["source.db", "target.db"]
    assert Path(source).read_bytes() == before


@pytest.mark.parametrize(
    "row",
    [
        f'{{"type": "human", "data": {{"content": "{SECRET}',
        f'{{"type": "human", "data": {{"words": "{SECRET}"}}}}',
        f'{{"type": "human", "data": "{SECRET}"}}',
        f"{SECRET}",
        "",
        None,
    ],
)
def test_a_corrupt_row_rejects_only_its_conversation(db, tmp_path, row):
    db.add_rows({"a": turns("u1", "a1"), "b": turns("u1", "a1", "u2"), "c": turns("u1")})
    db.sql("UPDATE message_store SET message = :row WHERE id = 5", {"row": row})
    journal = tmp_path / "journal.jsonl"
    report = migrate(db, db, "langchain4j", journal=journal)
    assert texts(db.memory()) == {"a": ["u1", "a1"], "c": ["u1"]}
    assert [(item.id, item.row, item.cause) for item in report.rejections] == [("b", "5", "unreadable")]
    assert [(entry["event"], entry.get("row")) for entry in entries(journal)] == [
        ("started", None),
        ("rejected", "5"),
        ("finished", None),
    ]
    assert SECRET not in journal.read_text() + report.as_json().decode()


def test_text_that_is_not_utf_8_rejects_only_its_conversation(source, target):
    source.add_rows({"a": turns("u1"), "b": turns("u1")})
    source.sql("UPDATE message_store SET message = replace(message, 'u1', CAST(x'ff' AS TEXT)) WHERE id = 2")
    assert [(item.id, item.row) for item in migrate(source, target, "langchain4j").rejections] == [("b", "2")]


@pytest.mark.parametrize("indexed", [False, True])
def test_an_id_that_is_not_utf_8_rejects_only_its_conversation(source, tmp_path, indexed):
    source.add_rows({"a": turns("u1"), "b": turns("u1", "a1"), "c": turns("u1")})
    source.sql("UPDATE message_store SET session_id = CAST(x'62f8' AS TEXT) WHERE session_id = 'b'")
    if indexed:
        source.sql("CREATE INDEX by_session ON message_store (session_id)")
    report = migrate(source, tmp_path / "out.jsonl", "openai", journal=tmp_path / "journal")
    assert counts(report) == (2, 0, 1)
    assert str(report.rejections[0]) == (
        r"conversation 'b\udcf8': its id is not UTF-8; mend it in the database"
    )
    # Nor does it keep other conversations out of its table.
    (tmp_path / "new.jsonl").write_text('{"id": "d", "messages": [{"role": "user", "content": "u1"}]}')
    assert counts(migrate(tmp_path / "new.jsonl", source, "langchain-py")) == (1, 0, 0)


@pytest.mark.parametrize("column", ["conversation_id", "type", "content"])
def test_any_column_that_is_not_utf_8_rejects_only_its_conversation(source, target, tmp_path, column):
    migrate(source.add_rows({"a": turns("u1"), "b": turns("u1")}), target, target_layout="spring-ai")
    target.sql(f"UPDATE SPRING_AI_CHAT_MEMORY SET {column} = CAST(x'ff' AS TEXT) WHERE conversation_id = 'b'")
    report = migrate(target, tmp_path / "out.jsonl", "openai")
    assert counts(report) == (1, 0, 1)
    assert "not UTF-8" in report.rejections[0].reason


def test_rows_without_a_conversation_are_reported(db):
    db.add_rows({"a": turns("u1"), None: turns("u1")})
    report = migrate(db, db, "langchain4j")
    assert counts(report) == (1, 0, 1)
    assert "NULL" in report.rejections[0].reason


def test_content_is_refused_until_allowed(source, target):
    source.add_rows({"s": [*turns("u1"), IMAGE]})
    (rejection,) = migrate(source, target, "langchain4j").rejections
    assert (rejection.cause, rejection.codes) == ("content-loss", ("image",))
    assert SECRET not in rejection.reason
    assert migrate(source, target, "langchain4j", allow=["image"]).losses["image"] == 1


def test_a_trial_takes_a_limit_or_ids(db):
    db.add_rows({name: turns("u1") for name in "abcd"})
    assert counts(migrate(db, db, "langchain4j", limit=2)) == (2, 0, 0)
    report = migrate(db, db, "langchain4j", source_name="message_store", ids=["d", "a", "nobody"])
    assert (counts(report), report.rejections[0].id) == ((1, 1, 1), "nobody")
    assert sorted(db.memory()) == ["a", "b", "d"]


def test_the_hook_sees_changes_and_rejects_conversations_in_every_run(source, target):
    def hook(conversation):
        seen.append(conversation.id)
        if conversation.id == "erased":
            raise Reject("its user has left")
        return replace(conversation, messages=conversation.messages[1:]) if conversation.id == "cut" else None

    seen = []
    source.add_rows({name: turns("u1", "a1") for name in ("kept", "cut", "erased")})
    report = migrate(source, target, "langchain4j", hook=hook, jobs=2)
    assert seen == ["kept", "cut", "erased"]
    assert str(report.rejections[0]) == "conversation 'erased': its user has left"
    assert counts(migrate(source, target, "langchain4j", hook=hook)) == (0, 2, 1)
    assert texts(target.memory()) == {"kept": ["u1", "a1"], "cut": ["a1"]}


def test_ids_that_do_not_fit_are_rejected_or_mapped_and_found_again(source, target, tmp_path):
    long = "user-" + "x" * 40
    source.add_rows({long: turns("u1"), "short": turns("u1")})
    (rejection,) = migrate(source, target, target_layout="spring-ai", dry_run=True).rejections
    assert rejection.reason == "the target's ids have at most 36 characters; pass --map-ids"

    journal, mapped = tmp_path / "journal.jsonl", str(uuid.uuid5(NAMESPACE, long))
    migrate(source, target, target_layout="spring-ai", map_ids=True, journal=journal)
    assert {"event": "mapped-id", "id": long, "target_id": mapped} in entries(journal)
    assert counts(migrate(source, target, map_ids=True)) == (0, 2, 0)

    target.sql("INSERT INTO SPRING_AI_CHAT_MEMORY VALUES (:id, 'a1', 'ASSISTANT', 0, 1)", {"id": mapped})
    migrate(target, source)
    assert texts(source.rows()) == {long: ["u1", "a1"], "short": ["u1"]}


def test_an_id_that_the_source_has_twice_is_rejected(target, tmp_path):
    lines = tmp_path / "chats.jsonl"
    lines.write_text(
        "".join(json.dumps({"id": "s", "messages": turns(text)}) + "\n" for text in ("u1", "u2"))
    )
    assert counts(migrate(lines, target, "langchain4j", map_ids=True)) == (1, 0, 1)
    assert texts(target.memory()) == {"s": ["u1"]}


def test_awkward_ids_and_table_names_stay_text(db):
    ids = ["'; DROP TABLE message_store; --", "100%s :x ?", "Tromsø ⛴", "", "a\\b", "Ana", "ana", "ana "]
    db.add_rows({name: turns(f"u{at}") for at, name in enumerate(ids)})
    table = 'my "chats" %s; --'
    assert counts(migrate(db, db, "langchain4j", target_name=table)) == (len(ids), 0, 0)
    assert counts(migrate(db, db, source_name=table, target_name="again", target_layout="langchain-sql")) == (
        8,
        0,
        0,
    )
    assert texts(db.rows("again")) == texts(db.rows())


def test_the_same_table_on_both_sides_is_refused(source, tmp_path):
    source.add_rows({"s": turns("u1")})
    (tmp_path / "link.db").symlink_to(source)
    with pytest.raises(UsageError, match="overlap"):
        migrate(source, f"sqlite:///{tmp_path}/link.db", "langchain-py")


def test_what_does_not_read_back_is_rejected(source, target):
    source.add_rows({"a": turns("u1"), "b": turns("u2")})
    target.set_memory({})
    target.sql(
        "CREATE TRIGGER meddle AFTER INSERT ON chat_memory BEGIN"
        " UPDATE chat_memory SET content = replace(replace(content, 'u2', 'xx'), '[', '[ '); END"
    )
    report = migrate(source, target, "langchain4j")
    assert [(item.id, item.cause) for item in report.rejections] == [("b", "read-back")]


def test_a_row_that_the_database_refuses_leaves_no_part_of_its_conversation(db):
    db.add_rows({"a": turns("u1"), "b": turns("u1", f"a {SECRET}"), "c": turns("u1")})
    db.sql(
        "CREATE TABLE copy (id $SERIAL, session_id TEXT, message TEXT CHECK (message NOT LIKE '%secret%'))"
    )
    report = migrate(db, db, "langchain-py", source_name="message_store", target_name="copy")
    assert [(item.id, item.cause) for item in report.rejections] == [("b", "refused")]
    assert SECRET not in report.rejections[0].reason
    assert texts(db.rows("copy")) == {"a": ["u1"], "c": ["u1"]}


def test_workers_give_the_same_result(source, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "_BATCH_CONVERSATIONS", 5)
    source.add_rows({f"s{n}": [*turns(f"u{n}"), *([IMAGE] if n % 9 == 0 else [])] for n in range(80)})
    results = []
    for jobs in (1, 2):
        path = tmp_path / "out.jsonl"
        results.append((migrate(source, path, "langchain4j", jobs=jobs), path.read_bytes()))
        path.unlink()
    assert results[0] == results[1]
    assert counts(results[0][0]) == (71, 0, 9)


def test_a_journal_is_appended_to_even_after_a_torn_line(source, target, tmp_path):
    source.add_rows({"s": turns("u1")})
    journal = tmp_path / "journal.jsonl"
    migrate(source, target, "langchain4j", journal=journal)
    journal.write_text(journal.read_text()[:-20])
    migrate(source, target, "langchain4j", journal=journal)
    started, finished = map(json.loads, journal.read_text().splitlines()[2:])
    assert (started["chatcodec_journal"], finished["report"]["unchanged"]) == (1, 1)


@pytest.mark.parametrize(
    ("content", "reason"), [("my notes\n", "is no journal"), ('{"chatcodec_journal": 2}\n', "format 2")]
)
def test_another_file_is_never_taken_for_the_journal(source, target, tmp_path, content, reason):
    source.add_rows({"s": turns("u1")})
    path = tmp_path / "file"
    path.write_text(content)
    with pytest.raises(UsageError, match=reason):
        migrate(source, target, "langchain4j", journal=path)
    with pytest.raises(UsageError, match="same file"):
        migrate(source, target, "langchain4j", journal=target)
    assert path.read_text() == content
    assert not Path(target).exists()


def test_an_empty_conversation_is_kept_where_it_can_be(source, target):
    source.set_memory({"empty": [], "s": java_turns("u1")})
    assert counts(migrate(source, target, "langchain-py")) == (1, 1, 0)
    assert counts(migrate(source, target, "langchain4j")) == (2, 0, 0)
    assert target.memory()["empty"] == []


def test_a_missing_source_is_not_created(source, target, tmp_path):
    with pytest.raises(StoreError, match="no such file"):
        migrate(source, target, "openai")
    assert not list(tmp_path.iterdir())


def test_a_batch_of_short_windows_holds_few_long_histories_of_the_target(source, target, monkeypatch):
    monkeypatch.setattr(run, "_BATCH_BYTES", 10_000)
    monkeypatch.setattr(base, "_BATCH_BYTES", 10_000)
    fetch, fetched = TableStore.fetch, []
    monkeypatch.setattr(TableStore, "fetch", lambda store, ids: fetched.append(len(ids)) or fetch(store, ids))
    target.add_rows({f"c{number}": turns("u" * 4000, "a1") for number in range(20)})
    source.set_memory({f"c{number}": java_turns("a1", "u2") for number in range(20)})
    assert counts(migrate(source, target, "langchain-py")) == (20, 0, 0)
    assert max(fetched) == 3


def test_the_samples_that_told_the_layout_are_not_kept(source, target):
    def records_alive(_):
        ids.update(
            item.id
            for holder in gc.get_objects()
            if type(holder) is list
            for item in holder
            if type(item) is base.Record
        )

    ids = set()
    source.add_rows({"first": turns("u1"), "sampled only": turns("u1")})
    migrate(source, target, "langchain4j", ids=["first"], progress=records_alive)
    assert "sampled only" not in ids


def test_a_trigger_that_refuses_a_conversation_holds_up_no_other(source, db):
    source.add_rows({"a": turns("u1"), "bad": turns("u2"), "b": turns("u3")})
    db.set_memory({}).refuse("chat_memory", "new.memory_id = 'bad'")
    [rejection] = migrate(source, db, "langchain4j").rejections
    assert (rejection.id, rejection.cause) == ("bad", "refused")
    assert texts(db.memory()) == {"a": ["u1"], "b": ["u3"]}
