import gzip
import json
import resource
import signal
from contextlib import contextmanager

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import chatcodec
from chatcodec.stores.base import StoreError
from chatcodec.stores.files import names
from tests.stores.chats import counts, source_file, texts_in, turns

AWKWARD_IDS = [
    "",
    ".",
    "..",
    "../up",
    "/root",
    "a/b",
    "a%2Fb",
    "%",
    "CON",
    "nul.txt",
    "-rf",
    "a b ",
    "a:b",
    "a\\b",
]
AWKWARD_IDS += [
    "Ida",
    "ida",
    "IDA",
    "é",
    "e\u0301",
    "田中",
    "\0",
    "\n",
    "\ud83d",
    "x" * 300,
    "X" * 300,
    "⛴" * 200,
]


@given(st.text(st.characters(), max_size=300), st.booleans())
@example("\ud83d\ude00", False)
def test_any_id_can_be_read_back_from_a_safe_name(conversation_id, caseless):
    name = names.file_name(conversation_id, ".json", caseless=caseless)
    assert names.id_of(name, ".json") == conversation_id
    for step in name.split("/"):
        assert 0 < len(step.encode()) <= 255
        assert step.isprintable() and not step.startswith((".", "-")) and not set(step) & set('\\:*?"<>| ')


def test_a_folder_keeps_awkward_ids_apart_and_inside(tmp_path):
    chats = {key: [f"chat {number}"] for number, key in enumerate(AWKWARD_IDS)}
    source, folder = source_file(tmp_path, chats), tmp_path / "chats"
    assert counts(chatcodec.migrate(source, folder, "openai")) == (len(chats), 0, 0)
    assert counts(chatcodec.migrate(source, folder, "openai")) == (0, len(chats), 0)
    assert texts_in(folder) == chats
    assert sorted(tmp_path.iterdir()) == [folder, source]
    assert len({names.folded(str(path)) for path in folder.rglob("*.json")}) == len(chats)
    assert (folder / "Ida.json").exists() and (folder / "田中.json").exists()


def test_an_application_s_own_names_and_subfolders_are_kept(tmp_path):
    folder = tmp_path / "chats"
    (folder / "ida").mkdir(parents=True)
    for name in ("my chat.json", "ida/trip.json", ".hidden.json", "notes.txt"):
        (folder / name).write_text(json.dumps(turns("hi")), encoding="utf-16")
    before = sorted(folder.rglob("*"))
    chats = {"my chat": ["hi", "hello"], "ida/trip": ["hi", "hello"]}
    assert counts(chatcodec.migrate(source_file(tmp_path, chats), folder, "openai")) == (2, 0, 0)
    assert texts_in(folder) == chats
    assert sorted(folder.rglob("*")) == before


def test_a_bad_file_rejects_only_its_conversation(tmp_path):
    folder = tmp_path / "chats"
    folder.mkdir()
    for name, text in {
        "good": json.dumps(turns("hi")),
        "cut": '[{"role":',
        "a b": "[]",
        "a%20b": "[]",
    }.items():
        (folder / f"{name}.json").write_text(text)
    report = chatcodec.migrate(folder, tmp_path / "out.jsonl", "openai")
    assert sorted(rejection.id for rejection in report.rejections) == ["a b", "cut"]
    assert texts_in(tmp_path / "out.jsonl") == {"good": ["hi"]}


@pytest.mark.parametrize("target", ["chats", "chats/inner/", "link", "chats/history.json"])
def test_a_target_within_the_source_is_refused(tmp_path, target):
    chatcodec.migrate(source_file(tmp_path, {"a": ["hi"]}), tmp_path / "chats", "langchain-js")
    (tmp_path / "link").symlink_to("chats")
    with pytest.raises(chatcodec.UsageError, match="overlap"):
        chatcodec.migrate(tmp_path / "chats", f"{tmp_path}/{target}", "langchain-js")


TARGETS = pytest.mark.parametrize(
    "name", ["chats/", "new/out.jsonl", "out.jsonl.gz", ".history/history.json"]
)


@TARGETS
def test_dry_run_migration_rerun_and_catch_up(tmp_path, name):
    target = f"{tmp_path}/{name}"
    source = source_file(tmp_path, {"a": ["hi"], "ida/b": ["yo"]})
    assert counts(chatcodec.migrate(source, target, "langchain-js", dry_run=True)) == (2, 0, 0)
    assert list(tmp_path.iterdir()) == [source]
    assert counts(chatcodec.migrate(source, target, "langchain-js")) == (2, 0, 0)
    assert counts(chatcodec.migrate(source, target, "langchain-js")) == (0, 2, 0)
    chats = {"a": ["hi", "hello"], "ida/b": ["yo"], "c": ["new"]}
    assert counts(chatcodec.migrate(source_file(tmp_path, chats), target, "langchain-js")) == (2, 1, 0)
    assert texts_in(target) == chats


@contextmanager
def files_limited_to(size):
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("name", ["chats/", "out.jsonl", "history.json"])
def test_a_full_disk_leaves_the_target_as_it_was(tmp_path, name):
    target = f"{tmp_path}/{name}"
    chatcodec.migrate(source_file(tmp_path, {"a": ["hi"]}), target, "langchain-js")
    source = source_file(tmp_path, {"a": ["hi", "x" * 300_000]})
    before = sorted(tmp_path.rglob("*"))
    with files_limited_to(100_000), pytest.raises(StoreError, match="too large"):
        chatcodec.migrate(source, target, "langchain-js")
    assert texts_in(target) == {"a": ["hi"]}
    assert sorted(tmp_path.rglob("*")) == before
    assert counts(chatcodec.migrate(source, target, "langchain-js")) == (1, 0, 0)


@pytest.mark.parametrize(
    ("name", "layout"),
    [("chats", "folder"), ("chat.json", "single-file"), ("history.json", "langchain-js-file")],
)
def test_stale_writes_are_refused(tmp_path, refuses_stale_writes, name, layout):
    refuses_stale_writes(tmp_path / name, layout, b'{"type":"human"}', b'{"type":"ai"}')


def test_json_lines_keep_their_other_lines_byte_for_byte(tmp_path):
    target = tmp_path / "out.jsonl"
    others = [b'{ "id": "b",  "messages": [{"role": "user", "content": "\\u00e9"}] }', b'{"id": "cut", "mess']
    target.write_bytes(
        b"\n".join([json.dumps({"id": "a", "messages": turns("hi"), "tag": 1}).encode(), *others])
    )
    chatcodec.migrate(source_file(tmp_path, {"a": ["hi", "hello"], "c": ["new"]}), target, "openai")
    first, *kept, last = target.read_bytes().splitlines()
    assert json.loads(first) == {"id": "a", "messages": turns("hi", "hello"), "tag": 1}
    assert kept == others
    assert json.loads(last)["id"] == "c"


def test_a_repeated_id_in_the_target_is_a_conflict(tmp_path):
    target = tmp_path / "out.jsonl"
    target.write_text((json.dumps({"id": "a", "messages": turns("hi")}) + "\n") * 2)
    report = chatcodec.migrate(source_file(tmp_path, {"a": ["hi", "hello"], "b": ["yo"]}), target, "openai")
    assert [rejection.cause for rejection in report.rejections] == ["conflict"]
    assert [json.loads(line)["id"] for line in target.read_text().splitlines()] == ["a", "a", "b"]


def test_a_file_that_changes_during_the_run_is_not_replaced(tmp_path):
    target = source_file(tmp_path, {"a": ["hi"]}, "out.jsonl")

    def meddle(report):
        source_file(tmp_path, {"a": ["hi"], "theirs": ["mine"]}, "out.jsonl")

    with pytest.raises(StoreError, match="changed during the run"):
        chatcodec.migrate(source_file(tmp_path, {"b": ["yo"]}), target, "openai", progress=meddle)
    assert texts_in(target) == {"a": ["hi"], "theirs": ["mine"]}


def test_lines_without_ids_are_named_by_their_place(tmp_path):
    source = tmp_path / "train.jsonl.gz"
    lines = [json.dumps(turns("one")), "", json.dumps({"session_id": 7, "messages": turns("two")}), "{cut"]
    source.write_bytes(gzip.compress("\n".join(lines).encode()))
    report = chatcodec.migrate(source, tmp_path / "chats", "openai")
    assert texts_in(tmp_path / "chats") == {"train-1": ["one"], "7": ["two"]}
    assert [rejection.id for rejection in report.rejections] == ["train-4"]


def test_history_json_keeps_users_apart_and_contexts_in_place(tmp_path):
    path = tmp_path / "history.json"
    hi = [{"type": "human", "data": {"content": "hi"}}]
    path.write_text(
        json.dumps({"": {"s": {"messages": hi}}, "ida": {"s": {"messages": hi, "context": {"k": 1}}}})
    )
    assert chatcodec.migrate(path, tmp_path / "out.jsonl", "openai").losses == {"store-field": 1}
    report = chatcodec.migrate(source_file(tmp_path, {"ida/s": ["hi", "hello"], "a/b/c": ["yo"]}), path)
    assert [(rejection.id, rejection.cause) for rejection in report.rejections] == [("a/b/c", "id")]
    assert texts_in(path) == {"s": ["hi"], "ida/s": ["hi", "hello"]}
    assert json.loads(path.read_text())["ida"]["s"]["context"] == {"k": 1}


def test_a_single_file_is_a_source_and_takes_only_one_conversation(tmp_path):
    path = tmp_path / "trip.json"
    source = source_file(tmp_path, {"a": ["hi"], "b": ["hi", "other"]})
    for expected in [(1, 0, 1), (0, 1, 1)]:
        report = chatcodec.migrate(source, path, "openai", target_layout="single-file")
        assert counts(report) == expected
        assert "choose it with --id" in report.rejections[0].reason
    assert texts_in(path) == {"trip": ["hi"]}


def test_an_export_is_read_but_never_written(tmp_path):
    export = tmp_path / "map.json"
    export.write_text(json.dumps({"a": turns("hi"), "b": {"messages": turns("yo")}}))
    assert texts_in(export) == {"a": ["hi"], "b": ["yo"]}
    with pytest.raises(StoreError, match="can only be read"):
        chatcodec.migrate(source_file(tmp_path, {"c": ["new"]}), export, "openai")


@pytest.mark.parametrize("layout", [None, "jsonl", "folder", "langchain-js-file", "single-file"])
@pytest.mark.parametrize("text", ["my notes\nand more\n", '{"name": "app", "version": 1}'])
def test_a_file_that_holds_something_else_is_not_written(tmp_path, layout, text):
    path = tmp_path / "other.json"
    path.write_text(text)
    try:
        written = chatcodec.migrate(
            source_file(tmp_path, {"a": ["hi"]}), path, "langchain-js", target_layout=layout
        ).written
    except chatcodec.ChatcodecError:
        written = 0
    assert (written, path.read_text()) == (0, text)


def test_a_redis_export_of_unknown_order_is_sent_to_convert(tmp_path):
    export = tmp_path / "lists.json"
    export.write_text(json.dumps({"a": [json.dumps(message) for message in turns("hi", "hello")]}))
    with pytest.raises(chatcodec.DecodeError, match=r"chatcodec convert.*--order"):
        texts_in(export)


def test_long_json_lines_keep_their_order_when_some_grow(tmp_path):
    chats = {str(number): [f"{number}" * 100_000] for number in range(20)}
    target = tmp_path / "out.jsonl"
    for growing in ([], ["0", "7", "8", "19"]):
        chats |= {key: [*chats[key], "more"] for key in growing}
        chatcodec.migrate(source_file(tmp_path, chats), target, "openai")
        assert list(texts_in(target).items()) == list(chats.items())


def test_lines_of_one_dialect_take_no_other_for_their_plain_conversations(tmp_path):
    call = {"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    with_call = [*turns("hi"), {"role": "assistant", "tool_calls": [call]}]
    target = source_file(tmp_path, {"plain": ["hi"], "agent": with_call}, "target.jsonl")
    before = target.read_bytes()
    with pytest.raises(StoreError, match="holds something other than anthropic"):
        chatcodec.migrate(source_file(tmp_path, {"plain": with_call}), target, "anthropic")
    assert target.read_bytes() == before
