"""Detection, the built-in SQL layouts, and layouts of a user's own."""

import json
import sqlite3
from pathlib import Path

import pytest

from chatcodec import migrate
from chatcodec.model.errors import UsageError
from chatcodec.stores.address import parse_address
from chatcodec.stores.base import StoreError
from chatcodec.stores.opening import open_source, open_target
from chatcodec.stores.registry import layouts_of, load_layout
from chatcodec.stores.sql import reader, row_index
from chatcodec.stores.sql import store as table_store
from tests.support.databases import counts, java_turns, stored, texts, turns

UUID = "11111111-2222-4333-8444-555555555555"
HOME_MADE = "format: 1\nbackend: sql\ntable: lines\nkey: chat\norder: sent\nrole: who\ntext: words\n"
HOME_MADE += "roles: {customer: user, bot: assistant, clerk: assistant}\n"


@pytest.fixture
def layout(tmp_path):
    def write(text):
        path = tmp_path / "mine.yaml"
        path.write_text(text)
        return path

    return write


@pytest.mark.parametrize("name", [layout.name for layout in layouts_of("sql")])
def test_each_layout_is_written_detected_extended_and_read(db, source, target, name):
    to = None if load_layout(name, parse_address("any.db")).dialect else "openai"
    source.add_rows({UUID: turns("S", "u1 Tromsø ⛴", "a1")})
    assert counts(migrate(source, db, to, target_layout=name)) == (1, 0, 0)
    source.add_rows({UUID: turns("u2", "a2")})
    assert migrate(source, db, to).messages_written == 2
    report = migrate(db, target, "langchain-py")
    assert report.source.layout == name
    assert texts(target.rows()) == texts(source.rows())


@pytest.mark.parametrize(
    ("to", "tables"),
    [
        ("langchain-py", ["message_store"]),
        ("langchain-functions", ["message_store"]),
        ("langchain-js", ["langchain_chat_histories"]),
        ("langchain4j@1.24", ["chat_memory"]),
        ("openai-responses", ["agent_messages", "agent_sessions"]),
        ("openai", ["conversations"]),
    ],
)
def test_a_new_target_gets_the_layout_of_the_dialects_library(source, target, to, tables):
    migrate(source.add_rows({"s": turns("u1")}), target, to)
    assert target.tables() == tables


def test_the_agents_sdk_gets_its_session_rows(source, target):
    migrate(source.add_rows({"s": turns("u1", "a1")}), target, "openai-responses")
    assert target.sql("SELECT session_id FROM agent_sessions") == [("s",)]
    assert [item["role"] for item in target.rows("agent_messages", "message_data")["s"]] == [
        "user",
        "assistant",
    ]


def test_the_layouts_variant_is_always_written(source, target):
    source.add_rows({"s": [{"type": "human", "content": "u1"}]})
    migrate(source, target, "langchain-py")
    assert target.rows()["s"][0]["data"]["content"] == "u1"
    with pytest.raises(UsageError, match="holds langchain-py@stored"):
        migrate(source, target, "langchain-py@flat")


@pytest.mark.parametrize(
    ("message", "name"),
    [
        (stored("human", "u1"), "langchain-sql"),
        ({"type": "human", "content": "u1"}, "langchain-js-postgres"),
        ({"role": "user", "content": "u1"}, "sql-rows"),
        (java_turns("u1")[0], "sql-rows"),
    ],
)
@pytest.mark.parametrize("table", ["message_store", "history"])
def test_tables_that_look_alike_are_told_apart_by_their_messages(source, target, message, name, table):
    source.add_rows({"s": ["{broken"], "t": [message]}, table).add_rows({"x": ["a log line"]}, "logs")
    assert migrate(source, target, "langchain4j").source.layout == name
    assert texts(target.memory()) == {"t": ["u1"]}


def test_two_tables_of_conversations_need_a_choice(source):
    source.add_rows({"s": turns("u1")}).set_memory({"s": java_turns("u1")})
    with (
        pytest.raises(UsageError, match="table chat_memory, table message_store; choose"),
        open_source(source),
    ):
        pass
    for choice in ({"dialect": "langchain4j"}, {"name": "CHAT_MEMORY"}, {"layout": "langchain4j-sql"}):
        with open_source(source, **choice) as store:
            assert store.label == "table chat_memory"


def test_no_conversations_is_an_error_that_lists_what_is_there(source, target):
    source.add_rows({}).sql("CREATE TABLE users (id INTEGER, name TEXT)")
    with pytest.raises(
        StoreError, match=r"no conversations found; it has table message_store .*users \(id, name\)"
    ):
        migrate(source, target, "openai")


def test_a_table_of_another_dialect_or_shape_is_never_written(source, target):
    source.add_rows({"s": turns("u1")})
    target.add_rows({"s": [{"type": "human", "content": "u1"}]}).sql("CREATE TABLE chat_memory (a, b)")
    with pytest.raises(StoreError, match="does not have layout langchain-sql"):
        migrate(source, target, "langchain-py")
    with pytest.raises(StoreError, match=r"chat_memory \(a, b\) does not have layout langchain4j-sql"):
        migrate(source, target, "langchain4j")


def test_a_table_whose_ids_give_no_order_is_not_taken_for_langchains(source, target):
    source.sql("CREATE TABLE message_store (id TEXT PRIMARY KEY, session_id TEXT, message TEXT)")
    source.sql("INSERT INTO message_store VALUES ('f3a1', 's', :row)", {"row": json.dumps(turns("u1")[0])})
    with pytest.raises(StoreError, match="no conversations found"):
        migrate(source, target, "openai")


def test_an_unrelated_table_with_a_layouts_name_is_never_written(source, target):
    target.sql("CREATE TABLE conversations (id TEXT PRIMARY KEY, messages INTEGER)")
    target.sql("INSERT INTO conversations VALUES ('t', 12)")
    with pytest.raises(StoreError, match="table conversations"):
        migrate(source.add_rows({"s": turns("u1")}), target, "openai")


@pytest.mark.parametrize("key", ["PRIMARY KEY (chat, n)", "PRIMARY KEY (n)", "UNIQUE (chat, n)"])
def test_a_sequence_that_the_application_keeps_is_counted_on(db, source, layout, key):
    db.sql(f"CREATE TABLE history (chat VARCHAR(9), n BIGINT, body TEXT, {key})")
    mine = layout("format: 1\nbackend: sql\ntable: history\nkey: chat\norder: n\nmessage: body\n")
    for words in (("u1", "a1"), ("u2",)):
        source.add_rows({"a": turns(*words), "b": turns(*words)})
        assert counts(migrate(source, db, "openai", target_layout=mine)) == (2, 0, 0)
    rows = db.sql("SELECT body FROM history ORDER BY chat, n")
    assert [json.loads(body)["content"] for (body,) in rows] == ["u1", "a1", "u2"] * 2


def test_an_empty_table_of_another_library_is_passed_over(target):
    target.add_rows({}, "n8n_chat_histories")
    with open_target(target, "langchain-py") as python, open_target(target, "langchain-js") as js:
        assert (python.label, js.layout.name) == ("table message_store", "n8n")


def test_a_column_that_no_conversation_can_fill_stops_even_a_dry_run(source, target):
    source.add_rows({"s": turns("u1")})
    target.sql("CREATE TABLE chat_memory (memory_id TEXT PRIMARY KEY, content TEXT, tenant TEXT NOT NULL)")
    with pytest.raises(StoreError, match="needs values for tenant"):
        migrate(source, target, "langchain4j", dry_run=True)


def test_further_columns_are_losses(db, target):
    db.add_rows({"a": turns("u1", "a1"), "b": turns("u1")})
    for column in ("sent TIMESTAMP NULL", "tenant TEXT", "unused TEXT"):
        db.sql(f"ALTER TABLE message_store ADD COLUMN {column}")
    db.sql("UPDATE message_store SET sent = CURRENT_TIMESTAMP")
    db.sql("UPDATE message_store SET tenant = 'x' WHERE session_id = 'a'")
    assert migrate(db, target, "langchain-py").losses == {"timestamp": 2, "store-field": 1}


def test_a_home_made_table_of_roles_and_texts(db, target, layout):
    db.sql("CREATE TABLE chat_lines (n $SERIAL, chat INTEGER, sent TIMESTAMP NULL, who TEXT, words TEXT)")
    rows = [(7, "10:02", "clerk", "a1"), (7, "10:01", "customer", "u1"), (8, "10:00", "customer", "u1")]
    rows += [(8, "10:00", "bot", "a1"), (9, "10:00", "auditor", "noted")]
    db.sql(
        "INSERT INTO chat_lines (chat, sent, who, words) VALUES (:chat, :sent, :who, :words)",
        [
            {"chat": chat, "sent": f"2024-05-01 {at}:00", "who": who, "words": words}
            for chat, at, who, words in rows
        ],
    )
    mine = layout(HOME_MADE.replace("lines", "chat_lines"))
    report = migrate(db, target, "langchain-py", source_layout=mine)
    assert texts(target.rows()) == {"7": ["u1", "a1"], "8": ["u1", "a1"]}
    assert (report.notes, report.rejections[0].codes) == ({"tied-order": 1}, ("opaque-message",))

    target.add_rows({"7": turns("u2", "a2"), "10": turns("u1", "a1"), "x": turns("u1"), "11": turns("S")})
    report = migrate(target, db, target_layout=mine)
    assert {item.id: item.cause for item in report.rejections} == {"x": "id", "11": "refused"}
    added = db.sql("SELECT who, words, sent FROM chat_lines WHERE chat = 7 ORDER BY sent")
    assert [row[:2] for row in added[2:]] == [("customer", "u2"), ("bot", "a2")]
    assert len({row[2] for row in added}) == 4


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("table: x", "starts with the line 'format: 1'"),
        ("format: 2", "has format 2; this chatcodec reads format 1"),
        ("format: 1\nbackend: [sql]", "'backend' must be one of"),
        ("format: [1", "not valid YAML"),
        (HOME_MADE + "colour: red", "unknown field `colour`"),
        (HOME_MADE + "message: body", "exactly one of"),
        (HOME_MADE.replace("order: sent\n", ""), "`order` is needed"),
        (HOME_MADE + "columns: {chat: 'text); DROP TABLE x'}", r"\$.columns"),
    ],
)
def test_a_wrong_layout_file_gets_one_clear_line(layout, text, reason):
    with pytest.raises(UsageError, match=reason) as caught:
        load_layout(layout(text), parse_address("any.db"))
    assert "\n" not in str(caught.value)


def test_rows_cannot_hold_a_request_object(source, target):
    with pytest.raises(UsageError, match="is a whole request"):
        migrate(source.add_rows({"s": turns("u1")}), target, "openai@request", target_layout="sql-rows")


@pytest.mark.parametrize("indexed", [False, True])
def test_a_large_table_is_read_in_pages(source, target, monkeypatch, indexed):
    monkeypatch.setattr(row_index, "_PAGE", 16)
    monkeypatch.setattr(row_index, "_UNSETTLED", 4)
    source.add_rows({f"s{n}": turns(*(f"u{at}" for at in range(n + 1))) for n in range(20)})
    if indexed:
        source.sql("CREATE INDEX by_session ON message_store (session_id)")
    assert counts(migrate(source, target.add_rows({}), "langchain-py")) == (20, 0, 0)
    assert texts(target.rows()) == texts(source.rows())


@pytest.mark.parametrize("column", ["session_id", "session_id INTEGER"])
@pytest.mark.parametrize("indexed", [False, True])
def test_keys_that_are_integers_are_found_on_both_sides(source, target, column, indexed):
    target.sql(f"CREATE TABLE message_store (id INTEGER PRIMARY KEY, {column}, message TEXT)")
    if indexed:
        target.sql("CREATE INDEX by_session ON message_store (session_id)")
    target.add_rows({7: turns("u1")})
    assert counts(migrate(target, source, "langchain-py")) == (1, 0, 0)
    assert counts(migrate(source, target, "langchain-py")) == (0, 1, 0)


def test_a_batch_of_large_conversations_is_read_in_parts(db, monkeypatch):
    def fetch(*arguments):
        records = real(*arguments)
        sizes.append(sum(len(record.data) for record in records))
        return records

    real, sizes = reader.Reader.fetch, []
    monkeypatch.setattr(reader.Reader, "fetch", fetch)
    monkeypatch.setattr(table_store, "_MOST_BYTES", 2000)
    db.add_rows({f"s{n}": turns("u" * (700 if n > 20 else 1)) for n in range(40)})
    with open_source(db) as opened:
        assert texts({record.id: json.loads(record.data) for record in opened.scan()}) == texts(db.rows())
    assert max(sizes) < 2100


def test_a_dry_run_knows_that_the_targets_folder_is_missing(source, tmp_path):
    with pytest.raises(StoreError, match="folder is missing"):
        migrate(source.add_rows({"s": turns("u1")}), tmp_path / "no" / "new.db", "openai", dry_run=True)


def test_a_conversation_that_is_rewritten_during_the_run_is_read_whole(source):
    source.add_rows({"a": turns("u1"), "b": turns("u1", "a1")})
    with open_source(source) as store:
        assert store.ids() == ["a", "b"]
        source.sql("DELETE FROM message_store WHERE session_id = 'a' OR id = 3")
        source.add_rows({"a": turns("u1", "a1", "u2")})
        assert texts({record.id: json.loads(record.data) for record in store.scan()}) == texts(source.rows())


def test_a_file_may_be_given_as_a_url(source, target):
    migrate(
        Path(source.add_rows({"s": turns("u1")})).as_uri(), f"sqlite+pysqlite:///{target}?timeout=5", "openai"
    )
    assert target.tables() == ["conversations"]


def test_an_sqlite_file_in_utf_16_under_any_name(tmp_path, source, target):
    connection = sqlite3.connect(source)
    connection.executescript("PRAGMA encoding = 'UTF-16'; CREATE TABLE other (a)")
    connection.close()
    source.add_rows({"s": turns("u Tromsø")})
    migrate(Path(source).rename(tmp_path / "what? 100% #1.bak"), target, "langchain4j")
    assert texts(target.memory()) == {"s": ["u Tromsø"]}


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ana:hunter2@db/app",
        "postgresql://ana:hun@ter2/?#@db/app",
        "postgresql://db/app?password=hunter2",
        "postgresql://db/app?user=ana&password=hun@ter2",
        "redis://:hunter2@db/0",
        "jdbc:postgresql://db/app?user=ana&password=hunter2",
        "postgresql://db/app;password=hunter2",
    ],
)
def test_an_address_never_shows_its_password(url):
    address = parse_address(url)
    assert "ter2" not in f"{address} {address!r}"


def test_many_rows_keep_their_order_in_a_table_with_an_odd_name(source, db):
    chats = {name: turns(*(f"u{name}{number} %s ?" for number in range(61))) for name in "ab"}
    name = "100% :a (?)"
    assert migrate(source.add_rows(chats), db, target_layout="langchain-sql", target_name=name).written == 2
    quote = "`" if db.kind == "mysql" else '"'
    assert texts(db.rows(quote + name.replace(":", r"\:") + quote)) == texts(chats)


def test_a_layout_with_a_misspelt_column_is_not_met_with_advice_to_write_one(source, target, layout):
    typo = layout("format: 1\nbackend: sql\ntable: message_store\nkey: sesion\norder: id\nmessage: message")
    with pytest.raises(
        StoreError, match=r"session_id, message\); compare that with the names in layout mine"
    ):
        migrate(source.add_rows({"s": turns("u1")}), target, "openai", source_layout=typo)
