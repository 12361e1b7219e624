import json

import pytest

import chatcodec
from chatcodec.stores.base import CHANGED, StoreError, Write
from chatcodec.stores.opening import open_target
from tests.stores.chats import SECRET, counts, source_file, texts_in
from tests.support.servers import PASSWORD

pytestmark = pytest.mark.live

STRINGS = "langchain4j-redis-string"


@pytest.fixture
def client(redis_server, redis_url):
    with redis_server.client() as client:
        yield client


def stored(text, role="human"):
    return json.dumps({"type": role, "data": {"content": text}})


def second_database(url):
    return url.removesuffix("0") + "1"


def test_an_expiry_is_carried_over_or_reported(client, redis_url, tmp_path):
    for key in ("brief", "lasting"):
        client.lpush(f"message_store:{key}", stored("hi"))
    client.expire("message_store:brief", 1000)
    chatcodec.migrate(redis_url, second_database(redis_url), target_layout=STRINGS)
    assert chatcodec.migrate(redis_url, tmp_path / "out.jsonl", "openai").losses == {"expiry": 1}
    client.select(1)
    assert 900 < client.ttl("brief") <= 1000
    assert client.ttl("lasting") == -1


@pytest.mark.parametrize(
    ("source_ttl", "target_ttl", "expected"),
    [(5000, 1000, 5000), (1000, 5000, 5000), (None, 1000, 1000), (1000, None, -1)],
)
def test_catching_up_never_shortens_a_life(client, redis_url, source_ttl, target_ttl, expected):
    client.lpush("message_store:a", stored("hi"), stored("hello", "ai"))
    if source_ttl:
        client.expire("message_store:a", source_ttl)
    client.set("java:a", '[{"contents":[{"text":"hi","type":"TEXT"}],"type":"USER"}]', ex=target_ttl)
    options = {"source_layout": "langchain-py-redis", "target_name": "java:"}
    assert counts(chatcodec.migrate(redis_url, redis_url, "langchain4j", **options)) == (1, 0, 0)
    assert client.ttl("java:a") == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("layout", [STRINGS, "langchain4j-redis"])
def test_a_memory_renews_its_expiry_or_keeps_the_one_it_finds(redis_json_server, redis_json_url, layout):
    with redis_json_server.client() as client:
        for ttl, expected in [(1000, 1000), (5000, 5000), (None, 5000)]:
            with chatcodec.WindowMemory(
                redis_json_url, "a", max_messages=5, layout=layout, ttl=ttl
            ) as memory:
                memory.add("hi")
            assert client.ttl("a") == pytest.approx(expected, rel=0.1)


def test_the_application_s_other_keys_are_neither_read_nor_overwritten(client, redis_url, tmp_path):
    client.lpush("chat", stored("hi"), stored("hello", "ai"))
    client.lpush("queue", "job 1")
    client.mset({"cache": '{"data": 1}', "counter": 3, "prices": '[{"id": 1}]'})
    client.hset("profile", "name", "ida")
    assert texts_in(redis_url) == {"chat": ["hi", "hello"]}
    before = {key: client.dump(key) for key in client.scan_iter()}
    source = source_file(tmp_path, {key: ["yo"] for key in ("queue", "cache", "counter", "profile")})
    for layout in ("langchain-js-redis", STRINGS):
        assert counts(chatcodec.migrate(source, redis_url, target_layout=layout)) == (0, 0, 4)
    assert {key: client.dump(key) for key in client.scan_iter()} == before


def test_a_corrupt_item_is_named_by_its_index(client, redis_url, tmp_path):
    client.lpush("bad", stored("hi"), stored("hello"), "\xff cut")
    client.lpush("good", stored("hi"))
    client.lpush(b"\xff", stored("hi"))
    report = chatcodec.migrate(redis_url, tmp_path / "chats", "openai")
    assert [(rejection.id, rejection.row) for rejection in report.rejections] == [("bad", "0")]
    assert report.written == 2


def test_a_prefix_is_no_pattern(client, redis_url):
    client.lpush("a*[1]:x", stored("hi"))
    client.lpush("ab1:y", stored("other"))
    assert texts_in(redis_url, "langchain-py-redis", "a*[1]:") == {"x": ["hi"]}
    with pytest.raises(chatcodec.UsageError, match="langchain-js-redis and langchain-py-redis"):
        texts_in(redis_url, name="ab1:")


@pytest.mark.parametrize("prefix", [None, "message_store:new:", "message"])
def test_overlapping_keys_are_refused_however_the_server_is_spelled(client, redis_url, prefix):
    client.lpush("message_store:a", stored("hi"))
    respelled = redis_url.replace("//:", "//default:").removesuffix("/0")
    with pytest.raises(chatcodec.UsageError, match="overlap"):
        chatcodec.migrate(redis_url, respelled, target_layout=STRINGS, target_name=prefix)


def test_a_read_only_user_can_be_the_source(client, redis_url, tmp_path):
    client.lpush("message_store:a", stored("hi"))
    client.execute_command("ACL", "SETUSER", "reader", "on", f">{PASSWORD}", "~*", "+@read", "+@connection")
    reader = redis_url.replace("//:", "//reader:")
    assert texts_in(reader) == {"a": ["hi"]}
    with pytest.raises(StoreError, match="may not run") as raised:
        chatcodec.migrate(source_file(tmp_path, {"b": [SECRET]}), reader, "langchain-py")
    assert SECRET not in str(raised.value)


@pytest.mark.parametrize("layout", ["langchain-py-redis", STRINGS, "langchain4j-redis"])
def test_stale_writes_are_refused(redis_json_url, refuses_stale_writes, layout):
    refuses_stale_writes(redis_json_url, layout, b'{"type":"a","data":{}}', b'{"type":"b","data":{}}')


def test_a_write_between_the_check_and_ours_refuses_only_that_conversation(client, redis_url, monkeypatch):
    with open_target(redis_url, None, STRINGS) as store:
        fetch = store.fetch

        def fetch_then_meddle(ids):
            records = fetch(ids)
            client.set("b", "theirs")
            return records

        monkeypatch.setattr(store, "fetch", fetch_then_meddle)
        assert store.write([Write(key, b"[]", ()) for key in "abc"]) == {"b": CHANGED}
    assert client.mget("a", "b", "c") == [b"[]", b"theirs", b"[]"]


def test_a_server_without_redisjson_says_what_to_choose(redis_url, tmp_path):
    with pytest.raises(StoreError, match=STRINGS):
        chatcodec.migrate(source_file(tmp_path, {"a": ["hi"]}), redis_url, "langchain4j", dry_run=True)


def test_a_server_out_of_memory_stops_the_run_with_nothing_partial(client, redis_url, tmp_path):
    source = source_file(tmp_path, {"a": [SECRET, "hello"]})
    client.config_set("maxmemory", 1)
    try:
        with pytest.raises(StoreError, match="out of memory") as raised:
            chatcodec.migrate(source, redis_url, "langchain-py")
    finally:
        client.config_set("maxmemory", 0)
    assert SECRET not in str(raised.value)
    assert client.keys() == []


def test_errors_hold_no_password(client, redis_url):
    with pytest.raises(StoreError, match="refused the user name or password") as raised:
        texts_in(redis_url.replace(PASSWORD, "wrong-" + PASSWORD))
    assert PASSWORD not in str(raised.value)
    client.hset("profile:token-123", "name", "ida")
    with pytest.raises(StoreError, match=r"no conversations found; it has hash keys profile:\*"):
        texts_in(redis_url)


@pytest.mark.parametrize("ending", ["/zero", "/0/1", "/0#rest"])
def test_a_url_that_the_driver_would_guess_at_is_refused(client, redis_url, tmp_path, ending):
    with pytest.raises(StoreError, match="a Redis URL is"):
        chatcodec.migrate(
            source_file(tmp_path, {"a": ["hi"]}), redis_url.removesuffix("/0") + ending, "openai"
        )
    assert client.dbsize() == 0


def test_keys_that_are_passed_over_are_counted_and_named(client, redis_url, tmp_path):
    client.set("chat:good", '[{"contents":[{"text":"hi","type":"TEXT"}],"type":"USER"}]')
    client.mset({"chat:damaged": 'xt":"hi"}]', "session:secret1": "1", "session:secret2": "2"})
    client.hset("chat:hash", "name", "ida")
    report = chatcodec.migrate(redis_url, tmp_path / "all.jsonl", "openai")
    assert (counts(report), report.passed_over) == ((1, 0, 0), {"chat:damaged": 1, "session:*": 2})
    report = chatcodec.migrate(redis_url, tmp_path / "chat.jsonl", "openai", source_name="chat:")
    assert (counts(report), report.passed_over) == ((1, 0, 1), {"chat:hash": 1})
