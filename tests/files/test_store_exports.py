"""The files in exports/ hold one conversation as the real stores wrote it."""

import io
import json
import random
from pathlib import Path

import pytest

from chatcodec import DecodeError, iter_decode

EXPORTS = Path(__file__).parent / "exports"
TRIP = [
    "You plan ferry trips.",
    "Ferry from Tromsø? ⛴",
    "",
    "08:15",
    "fare service down",
    "It leaves at 08:15.",
]


def read(text, **options):
    return [(each.id, [m.text for m in each]) for each in iter_decode(io.StringIO(text), **options)]


def export(name):
    return (EXPORTS / name).read_text(encoding="utf-8")


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def stored(words, type="human"):
    return {"type": type, "data": {"content": words}}


def redis_list(*words):
    return [json.dumps(stored(each)) for each in words]


def mongodb_row(words, second, process, counter, session="s"):
    id = {"$oid": f"{second:08x}{process:010x}{counter:06x}"}
    return {"_id": id, "SessionId": session, "History": json.dumps(stored(words))}


@pytest.mark.parametrize(
    ("name", "order", "id"),
    [
        ("js-file.json", None, "trip-1"),
        ("js-mongodb.jsonl", None, "trip-1"),
        ("js-redis-lrange.json", "newest-first", "trip-1"),
        ("py-file.json", None, None),
        ("py-langchain-redis.json", None, "trip-1"),
        ("py-mongodb.jsonl", None, "trip-1"),
        ("py-redis-lrange.json", None, "trip-1"),
    ],
)
def test_each_store_export_is_read_in_order(name, order, id):
    conversations = iter_decode(EXPORTS / name, order=order)
    assert [(each.id, [m.text for m in each]) for each in conversations] == [(id, TRIP)]


def test_redis_export_is_never_silently_reversed():
    text = json.dumps({"message_store:s1": [json.dumps(stored("b", "ai")), json.dumps(stored("a"))]})
    [conversation] = iter_decode(io.StringIO(text))
    assert conversation.id == "s1"
    assert [(type(m).__name__.removesuffix("Message"), m.text) for m in conversation] == [
        ("User", "a"),
        ("Assistant", "b"),
    ]


def test_a_redis_list_under_another_key_needs_its_order():
    with pytest.raises(DecodeError, match=r'\$\["trip-1"\]: .*--order newest-first'):
        read(export("js-redis-lrange.json"))


@pytest.mark.parametrize(
    ("value", "order", "expected"),
    [
        ({"s": redis_list("a", "b")}, "oldest-first", ("s", ["a", "b"])),
        ({"s": redis_list("a")}, None, ("s", ["a"])),
        ({"message_store:s": redis_list("a", "b")}, "oldest-first", ("s", ["a", "b"])),
        ({"message_store:s": [stored("b"), stored("a")]}, None, ("s", ["a", "b"])),
        ({"agents:session:s:messages": redis_list("a", "b")}, None, ("s", ["a", "b"])),
        (redis_list("b", "a"), "newest-first", (None, ["a", "b"])),
        ({"id": "s", "messages": redis_list("b", "a")}, "newest-first", ("s", ["a", "b"])),
    ],
)
def test_order(value, order, expected):
    assert read(json.dumps(value), order=order) == [expected]


def test_a_stated_order_reaches_json_lines():
    newest_first = [stored("b"), stored("a")]
    assert read(lines(newest_first), order="newest-first") == [(None, ["a", "b"])]
    assert read(lines([newest_first] * 2), order="newest-first") == [(None, ["a", "b"])] * 2


@pytest.mark.parametrize(("key", "order"), [("message_store:s", None), ("s", "newest-first")])
def test_a_damaged_redis_entry_is_no_user_message(key, order):
    with pytest.raises(DecodeError, match=r'"\]\[0\]: a stored message is no JSON object'):
        read(json.dumps({key: ['{"type": "hu', *redis_list("a", "b")]}), order=order)


def test_an_error_in_a_reversed_list_names_the_place_in_the_file():
    entries = [json.dumps({"type": "human", "data": {"note": "x"}}), *redis_list("a", "b")]
    with pytest.raises(DecodeError, match=r'\$\["message_store:s"\]\[0\]'):
        read(json.dumps({"message_store:s": entries}))


def test_shuffled_and_interleaved_rows_are_gathered_and_sorted():
    entries = json.loads(export("py-langchain-redis.json"))
    documents = [json.loads(line) for line in export("py-mongodb.jsonl").splitlines()]
    table = [
        {"id": n, "session_id": "trip-1", "message": row["History"]} for n, row in enumerate(documents, 7)
    ]
    for key, rows in [
        ("session_id", list(entries.values())),
        ("SessionId", documents),
        ("session_id", table),
    ]:
        mixed = [*rows, *(row | {key: "trip-2"} for row in rows)]
        random.Random(1).shuffle(mixed)
        for text in (lines(mixed), json.dumps(mixed), json.dumps(dict(enumerate(mixed)))):
            assert sorted(read(text)) == [("trip-1", TRIP), ("trip-2", TRIP)]


def test_an_export_of_one_row_is_read_like_any_other():
    assert read(lines([mongodb_row("a", 1, 1, 1)])) == [("s", ["a"])]


def test_two_writers_in_one_second_keep_the_order_of_the_export():
    rows = [mongodb_row("d", 2, 1, 6), mongodb_row("a", 1, 9, 1), mongodb_row("b", 1, 1, 5)]
    assert read(lines([*rows, mongodb_row("c", 1, 9, 2)])) == [("s", ["a", "b", "c", "d"])]


def test_plain_messages_of_two_sessions_are_not_merged():
    rows = [
        {"session_id": session, "role": "user", "content": words} for session, words in ["1a", "2b", "1c"]
    ]
    assert read(lines(rows)) == read(json.dumps(rows)) == [("1", ["a", "c"]), ("2", ["b"])]


def test_a_row_of_no_conversation_stops_the_input():
    with pytest.raises(DecodeError, match=r":2: \$: this row names no conversation"):
        read(lines([mongodb_row("a", 1, 1, 1), stored("b")]))


def test_a_damaged_row_is_named_by_its_line():
    rows = [mongodb_row("b", 1, 1, 2) | {"History": '{"type'}, mongodb_row("a", 1, 1, 1)]
    with pytest.raises(DecodeError, match=r":1: \$\.History: a stored message is no JSON object"):
        read(lines(rows))


@pytest.mark.parametrize("save", [json.dumps, lambda one: json.dumps([one]), lambda one: lines([one] * 3)])
def test_canonical_extended_json_numbers_are_numbers(save):
    call = {"id": "c", "name": "pay", "args": {"n": {"$numberLong": "9007199254740993"}}}
    message = {"type": "ai", "data": {"content": "", "tool_calls": [call]}}
    document = {"_id": {"$oid": "0" * 24}, "sessionId": "s", "messages": [message]}

    def arguments(value):
        return json.loads(next(iter_decode(io.StringIO(save(value))))[0].tool_calls[0].arguments)

    assert arguments(document) == {"n": 9007199254740993}
    assert arguments({"messages": [message]}) == call["args"]


def test_langchain4j_mongodb_export_keeps_its_memory_ids():
    messages = json.dumps([{"contents": [{"text": "a", "type": "TEXT"}], "type": "USER"}])
    documents = [
        {"_id": id, "messages": messages, "updatedAt": {"$date": "2026-01-01T00:00:00Z"}} for id in "xy"
    ]
    assert read(lines(documents)) == [("x", ["a"]), ("y", ["a"])]


def test_row_numbers_that_are_text_order_as_numbers():
    rows = [{"id": number, "session_id": "s", "message": stored(number)} for number in ("10", "9", "100")]
    assert read(lines(rows)) == [("s", ["9", "10", "100"])]
    messages = [{"id": name, "session_id": "s", "role": "user", "content": name} for name in ("10", "9")]
    assert read(lines(messages)) == [("s", ["10", "9"])]
