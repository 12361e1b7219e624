import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys

import pytest

from chatcodec import DecodeError, iter_decode
from chatcodec.files import open_input, text
from chatcodec.model import jsontext


def user(words):
    return {"role": "user", "content": words}


def chat(id, *words):
    return {"id": id, "messages": [user(each) for each in words]}


def lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def stream(data, name="input"):
    opened = io.BytesIO(data.encode() if isinstance(data, str) else data)
    opened.name = name
    return opened


def read(data, name="input", **options):
    return [(each.id, [m.text for m in each]) for each in iter_decode(stream(data, name), **options)]


def error_of(data, name="input"):
    with pytest.raises(DecodeError) as raised:
        read(data, name)
    return str(raised.value)


AB = [user("a"), user("b")]
TWO = [("1", ["a", "ø⛴"]), ("2", ["c"])]
TWO_LINES = lines(chat("1", "a", "ø⛴"), chat("2", "c"))


@pytest.mark.parametrize(
    ("name", "data", "many", "expected"),
    [
        ("array.json", lines(AB), False, [(None, ["a", "b"])]),
        ("indented.json", json.dumps(AB, indent=1), False, [(None, ["a", "b"])]),
        ("indented.jsonl", json.dumps(AB, indent=1), False, [(None, ["a", "b"])]),
        ("item-a-line.json", '[\n"a",\n"b"\n]', False, [(None, ["a", "b"])]),
        ("message.json", lines(user("a")), False, [(None, ["a"])]),
        ("envelope.json", lines(chat("1", "a")), False, [("1", ["a"])]),
        ("one.jsonl", lines(chat("1", "a")), True, [("1", ["a"])]),
        ("ONE.NDJSON", lines(AB), True, [(None, ["a", "b"])]),
        ("one.jsonl.gz", gzip.compress(lines(AB).encode()), True, [(None, ["a", "b"])]),
        ("two.json", TWO_LINES, True, TWO),
        ("messages.jsonl", lines(*AB), False, [(None, ["a", "b"])]),
        ("one-message.jsonl", lines(user("a")), False, [(None, ["a"])]),
        ("texts.jsonl", lines(*map(json.dumps, AB)), False, [(None, ["a", "b"])]),
        ("shorthand.json", lines([["human", "a"], ["ai", "b"]]), False, [(None, ["a", "b"])]),
        ("pairs.jsonl", lines(["human", "a"], ["ai", "b"]), False, [(None, ["a", "b"])]),
        ("arrays.json", lines([AB, [user("c")]]), True, [(None, ["a", "b"]), (None, ["c"])]),
        ("empty-first.json", lines([[], AB]), True, [(None, []), (None, ["a", "b"])]),
        ("envelopes.json", lines([chat("1", "a")]), True, [("1", ["a"])]),
        ("map.json", lines({"x": AB, "y": []}), True, [("x", ["a", "b"]), ("y", [])]),
        ("map-of-text.json", lines({"x": json.dumps(AB)}), True, [("x", ["a", "b"])]),
        ("map-of-shorthand.json", lines({"x": ["a", "{b}"]}), True, [("x", ["a", "{b}"])]),
        (
            "own-ids.json",
            lines({"1": chat("1", "a"), "k": chat("2", "b")}),
            True,
            [("1", ["a"]), ("k/2", ["b"])],
        ),
        ("maps.jsonl", lines({"x": AB}, {"y": []}), True, [("x", ["a", "b"]), ("y", [])]),
        ("map-of-messages.json", lines({"x": user("a"), "y": user("b")}), True, [("x", ["a"]), ("y", ["b"])]),
        ("message-with-a-list.json", lines(user([{"type": "text", "text": "a"}])), False, [(None, ["a"])]),
        ("no-sessions.json", lines({"": {}}), True, []),
        ("empty-map.json", "{}", True, []),
        ("empty.json", "", False, [(None, [])]),
        ("blank.json", " \r\n\n", False, [(None, [])]),
        ("empty.jsonl", "", True, []),
    ],
    ids=lambda value: value if isinstance(value, str) and value[:1].isalpha() else "",
)
def test_container(name, data, many, expected):
    with open_input(stream(data, name)) as opened:
        assert opened.many is many
    assert read(data, name) == expected


def test_users_and_sessions_never_share_an_id():
    places = [("", "a"), ("", "a/b"), ("", "a%2Fb"), ("a", "b"), ("a", "b/c"), ("a/b", "c"), ("b", "b")]
    history = {}
    for user_id, session in places:
        history.setdefault(user_id, {})[session] = {"messages": AB}
    ids = [id for id, _ in read(json.dumps(history))]
    assert ids == ["a", "a%2Fb", "a%252Fb", "a/b", "a/b%2Fc", "a%2Fb/c", "b/b"]


SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be-without-bom": lambda text: text.encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank-lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "no-last-newline": lambda text: text.rstrip().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz-of-utf-16": lambda text: lzma.compress(text.encode("utf-16")),
}


@pytest.mark.parametrize("block_bytes", [7, text.BLOCK_BYTES])
@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_how_a_file_was_saved_makes_no_difference(save, block_bytes, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    assert read(save(TWO_LINES)) == TWO
    assert read(save(lines(user("a"), user("ø⛴")))) == [(None, ["a", "ø⛴"])]
    assert read(save(json.dumps({"1": [user("a"), user("ø⛴")], "2": [user("c")]}, indent=1))) == TWO


def test_files_with_byte_order_marks_can_be_concatenated():
    assert read("\ufeff" + TWO_LINES + "\ufeff" + TWO_LINES) == TWO + TWO
    assert read("\ufeff" + lines(user("a")) + "\ufeff" + lines(user("b"))) == [(None, ["a", "b"])]


def test_unicode_line_separators_are_text():
    assert read(lines(chat("1", "a\u2028b\x85c"), chat("2"))) == [("1", ["a\u2028b\x85c"]), ("2", [])]


def test_paths_and_text_streams_are_read_and_streams_stay_open(tmp_path):
    path = tmp_path / "chats.jsonl"
    path.write_text(TWO_LINES, encoding="utf-8")
    with path.open("rb") as binary, path.open(encoding="utf-8") as textual:
        for source in (path, str(path), binary, textual, io.StringIO(TWO_LINES)):
            assert [each.id for each in iter_decode(source)] == ["1", "2"]
        assert not binary.closed
        assert not textual.closed


def test_json_lines_is_streamed():
    source = stream(TWO_LINES * 40_000)
    assert next(iter_decode(source)).id == "1"
    assert source.tell() <= text.BLOCK_BYTES < len(source.getvalue()) / 4


def chunk(id, delta, finish=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": id, "object": "chat.completion.chunk", "choices": [choice]}


def test_a_recorded_stream_is_one_message():
    chunks = [chunk("r", {"role": "assistant", "content": "a"}), chunk("r", {"content": "b"}, "stop")]
    events = "".join(f"data: {json.dumps(each)}\n\n" for each in chunks) + "data: [DONE]\n\n"
    for recording in (events, lines(*chunks), json.dumps(chunks)):
        assert [words for _, words in read(recording)] == [["ab"]]
    assert [words for _, words in read(events * 2)] == [["ab"], ["ab"]]


HOME_MADE = {"role": "user", "note": "hello"}


@pytest.mark.parametrize(
    ("data", "start"),
    [
        (TWO_LINES + "\n" + '{"messages": [\n', "input:4: $: not valid JSON at column 15"),
        ('{"messages": [\n' + TWO_LINES, "input:1: $: not valid JSON at column 15"),
        (TWO_LINES + lines([user("a"), HOME_MADE]), "input:3: $[1]"),
        (lines(user("a")) + "\n" + lines(HOME_MADE), "input:3: $"),
        (lines(user("a")) + '{"role": "user"\n"content": "b"}\n', "input:2: $: not valid JSON"),
        ('[\n {"role": "user"},\n {"role" "user"}\n]', "input:3: $: not valid JSON at column 10"),
        (lines({"": {"s": {"messages": [HOME_MADE]}}}), 'input: $[""]["s"].messages[0]'),
        (lines({"x": AB, "count": 2}), 'input: $["count"]: this is no conversation'),
        (lines({"x": '[{"role"'}), 'input: $["x"]: the stored text is not valid JSON'),
        (lines([AB, [HOME_MADE]]), "input: $[1][0]"),
        (json.dumps(AB, indent=1) * 2, "input:10: $: not valid JSON at column 2 (extra data); if another"),
        (gzip.compress(TWO_LINES.encode())[:-9], "input: $: the compressed data is damaged or cut short"),
        (TWO_LINES.encode("utf-16")[:-1], "input: $: not valid utf-16"),
        (TWO_LINES.replace("⛴", "").encode("latin-1"), "input:1: $: the text is not UTF-8"),
        (b"SQLite format 3\0" + bytes(100), "input: $: this is a SQLite database"),
        ("[" * 100_000, "input: $: nested more than 200 levels deep"),
    ],
    ids=lambda value: value if str(value).startswith("input") else "",
)
def test_an_error_names_its_place(data, start):
    assert error_of(data).startswith(start)


@pytest.mark.parametrize(
    "data",
    [
        lambda: lines(AB * 10_000),
        lambda: json.dumps(AB * 10_000, indent=1),
        lambda: lines(*AB * 10_000),
        lambda: TWO_LINES * 2 + lines(AB * 10_000),
    ],
    ids=["one-line", "indented", "messages", "a-line-among-others"],
)
def test_the_size_limit_holds_after_decompression(data, monkeypatch):
    monkeypatch.setattr(jsontext, "MAX_DOCUMENT_BYTES", 50_000)
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    source = stream(data())
    with pytest.raises(DecodeError, match="one JSON document is over"):
        list(iter_decode(source))
    assert source.tell() < 60_000
    assert "one JSON document is over" in error_of(gzip.compress(data().encode()))


def test_json_lines_has_no_size_limit(monkeypatch):
    monkeypatch.setattr(jsontext, "MAX_DOCUMENT_BYTES", 2000)
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    assert read(TWO_LINES * 100) == TWO * 100


def test_importing_the_library_loads_no_plumbing():
    plumbing = {"click", "multiprocessing", "rich", "sqlalchemy", "sqlite3", "xopen", "yaml"}
    code = "import sys, chatcodec; chatcodec.iter_decode; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert plumbing & set(loaded.split()) == set()


@pytest.mark.parametrize(
    ("template", "place"),
    [
        ('{"1": CHAT, "2": CHAT, "1": CHAT}', 'input: $["1"]'),
        ('{"ida": {"1": CHAT, "1": CHAT}}', 'input: $["ida"]["1"]'),
        ('{"1": CHAT}\n{"2": CHAT, "2": CHAT}\n', 'input:2: $["2"]'),
    ],
)
def test_a_key_that_a_map_has_twice_is_an_error(template, place):
    assert error_of(template.replace("CHAT", json.dumps(AB))).startswith(f"{place}: 2 entries have this key")


def test_a_preference_line_is_no_map_of_conversations():
    line = {"prompt": AB, "chosen": AB, "rejected": AB}
    assert "if 'prompt' holds the messages" in error_of(lines(line, line))


def test_a_stray_first_line_fails_alone():
    with open_input(stream(lines("oops", chat("1", "a"), chat("2", "b")))) as opened:
        stray, *good = opened.records()
    assert [record.read()[1].id for record in good] == ["1", "2"]
    with pytest.raises(DecodeError, match="input:1"):
        stray.read()


def test_a_stray_first_message_is_a_conversation_of_its_own():
    assert read(lines(user("a"), chat("2", "c"))) == [(None, ["a"]), ("2", ["c"])]


def test_conversations_nested_in_a_file_get_a_way_out_that_works():
    assert "as jq .KEY does" in error_of(json.dumps({"conversations": [chat("1", "a"), chat("2", "b")]}))
