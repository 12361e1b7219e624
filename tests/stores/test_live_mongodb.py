import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from bson import Decimal128, Int64, ObjectId, encode
from bson.raw_bson import RawBSONDocument
from pymongo import MongoClient

import chatcodec
from chatcodec.stores.base import StoreError
from tests.stores.chats import SECRET, counts, source_file, texts_in

pytestmark = pytest.mark.live


@pytest.fixture
def database(mongodb_url):
    with MongoClient(mongodb_url, tz_aware=True) as client:
        yield client.get_default_database()


def stored(text, role="human", **fields):
    return {"type": role, "data": {"content": text, **fields}}


def row(session, text, role="human", **fields):
    return {"SessionId": session, "History": json.dumps(stored(text, role)), **fields}


@pytest.mark.parametrize("indexed", [False, True])
def test_messages_keep_the_order_of_insertion_whatever_their_ids(database, mongodb_url, indexed):
    if indexed:
        database.message_store.create_index("SessionId")
    rows = [row("ab"[number % 2], str(number), _id=ObjectId(f"{99 - number:024}")) for number in range(6)]
    database.message_store.insert_many(rows)
    assert texts_in(mongodb_url) == {"a": ["0", "2", "4"], "b": ["1", "3", "5"]}


def test_keys_that_are_no_strings_are_read_and_kept(database, mongodb_url, tmp_path):
    key = ObjectId()
    database.message_store.insert_many(
        [row(42, "hi"), row(key, "yo"), row(7, "a"), row("7", "b"), row(None, "c")]
    )
    report = chatcodec.migrate(mongodb_url, tmp_path / "out.jsonl", "openai")
    assert texts_in(tmp_path / "out.jsonl") == {"42": ["hi"], str(key): ["yo"]}
    assert sorted(rejection.id for rejection in report.rejections) == ["7", "None"]
    chatcodec.migrate(source_file(tmp_path, {"42": ["hi", "hello"]}), mongodb_url)
    assert database.message_store.count_documents({"SessionId": 42}) == 2


@pytest.mark.parametrize("payload", ['{"type": "hum', None])
def test_a_corrupt_document_is_named(database, mongodb_url, tmp_path, payload):
    database.message_store.insert_many(
        [row("good", "hi"), row("bad", "hi"), row("bad", "", History=payload, _id="x")]
    )
    report = chatcodec.migrate(mongodb_url, tmp_path / "out.jsonl", "openai")
    assert [(rejection.id, rejection.row) for rejection in report.rejections] == [("bad", "x")]
    assert report.written == 1


def test_a_conversation_cut_short_is_completed(database, mongodb_url, tmp_path):
    source = source_file(tmp_path, {"a": ["one", "two", "three"]})
    chatcodec.migrate(source, mongodb_url, "langchain-py")
    database.message_store.delete_one({"History": {"$regex": "three"}})
    assert counts(chatcodec.migrate(source, mongodb_url, "langchain-py")) == (1, 0, 0)
    assert texts_in(mongodb_url) == {"a": ["one", "two", "three"]}
    assert "SessionId_1" in database.message_store.index_information()


def test_bson_values_and_other_fields_are_reported_and_survive_a_catch_up(database, mongodb_url, tmp_path):
    when = datetime(2020, 1, 2, tzinfo=UTC)
    extra = {"at": when, "big": Int64(2**40), "price": Decimal128("1.10"), "raw": b"\0\1"}
    first = stored("hi", additional_kwargs=extra)
    database.chats.insert_one({"sessionId": "a", "messages": [first], "owner": "ida", "seen": when})
    report = chatcodec.migrate(mongodb_url, tmp_path / "out.jsonl", "langchain-js")
    assert report.losses == {"value-as-text": 1, "store-field": 1, "timestamp": 1}
    line = json.loads((tmp_path / "out.jsonl").read_text(), parse_float=Decimal)
    plain = {"at": "2020-01-02T00:00:00Z", "big": 2**40, "price": Decimal("1.1"), "raw": "AAE="}
    assert line["messages"][0]["data"]["additional_kwargs"] == plain
    assert counts(chatcodec.migrate(source_file(tmp_path, {"a": ["hi", "hello"]}), mongodb_url)) == (1, 0, 0)
    document = database.chats.find_one()
    assert (document["messages"][0], len(document["messages"]), document["owner"]) == (first, 2, "ida")


def test_a_ttl_index_is_an_expiry(database, mongodb_url, redis_server, redis_url, tmp_path):
    chatcodec.migrate(source_file(tmp_path, {"a": ["hi"]}), mongodb_url, "langchain4j")
    database.chat_memory.create_index("updatedAt", expireAfterSeconds=1000)
    chatcodec.migrate(mongodb_url, redis_url, "langchain-js")
    with redis_server.client() as client:
        assert 900 < client.ttl("a") <= 1000


@pytest.mark.parametrize("dry_run", [True, False])
def test_what_bson_cannot_hold_is_rejected_before_writing(mongodb_url, tmp_path, dry_run):
    chats = {
        "good": ["hi"],
        "$where": ["$set"],
        "half": ["\ud83d"],
        "\ud83d": ["hi"],
        "huge": ["x" * 17_000_000],
    }
    report = chatcodec.migrate(source_file(tmp_path, chats), mongodb_url, "langchain-js", dry_run=dry_run)
    assert [rejection.cause for rejection in report.rejections] == ["limit", "id", "limit"]
    assert report.written == 2


@pytest.mark.parametrize("layout", ["langchain-py-mongodb", "langchain-js-mongodb", "langchain4j-mongodb"])
def test_stale_writes_are_refused(mongodb_url, refuses_stale_writes, layout):
    refuses_stale_writes(mongodb_url, layout, b'{"type":"a","data":{}}', b'{"type":"b","data":{}}')


def test_one_database_can_hold_both_sides_but_one_collection_cannot(database, mongodb_url):
    database.message_store.insert_one(row("a", "hi"))
    with pytest.raises(chatcodec.UsageError, match="overlap"):
        chatcodec.migrate(mongodb_url, f"{mongodb_url}?appName=other", "langchain-py")
    chatcodec.migrate(mongodb_url, mongodb_url, "langchain4j", dry_run=True)
    assert database.list_collection_names() == ["message_store"]
    assert counts(chatcodec.migrate(mongodb_url, mongodb_url, "langchain4j")) == (1, 0, 0)


def test_other_collections_are_listed_and_left_alone(database, mongodb_url, tmp_path):
    database.chat_memory.insert_one({"name": "ida"})
    with pytest.raises(StoreError, match=r"it has collection chat_memory \(_id, name\)"):
        texts_in(mongodb_url)
    with pytest.raises(StoreError, match="holds something other"):
        chatcodec.migrate(source_file(tmp_path, {"a": ["hi"]}), mongodb_url, "langchain4j")


def test_a_refusal_quotes_no_message(database, mongodb_url, tmp_path):
    database.create_collection("message_store", validator={"History": {"$type": "int"}})
    with pytest.raises(StoreError, match="code 121") as raised:
        chatcodec.migrate(source_file(tmp_path, {"a": [SECRET]}), mongodb_url, "langchain-py")
    assert SECRET not in str(raised.value)


@pytest.mark.parametrize("damaged", ["id", "text"])
@pytest.mark.parametrize("collection", ["message_store", "memory"])
def test_a_string_that_is_no_utf_8_rejects_only_its_conversation(
    database, mongodb_url, tmp_path, collection, damaged
):
    def document(session, text):
        if collection == "memory":
            return {"sessionId": session, "messages": [stored(text)]}
        return row(session, text)

    bad = document("bad!", "hi") if damaged == "id" else document("bad", "bad!")
    raw = RawBSONDocument(encode(bad).replace(b"bad!", b"bad\xff"))
    database[collection].insert_many([raw, document("good", "hi")])
    report = chatcodec.migrate(mongodb_url, tmp_path / "out.jsonl", "openai", journal=tmp_path / "journal")
    assert counts(report) == (1, 0, 1)
    assert "UTF-8" in report.rejections[0].reason


def test_no_id_hides_behind_one_in_another_case(database, mongodb_url):
    collection = database.create_collection("message_store", collation={"locale": "en", "strength": 2})
    collection.insert_many([row("Ana", "hi"), row("ana", "yo")])
    assert texts_in(mongodb_url) == {"Ana": ["hi"], "ana": ["yo"]}
