"""Each snapshot is a transcript: the command, its output, its notices after "!", and its exit status."""

import json
from pathlib import Path

import pytest

from chatcodec.dialects import registry
from chatcodec.files import text
from tests.support.cli import run

HELLO = [
    {"type": "human", "data": {"content": "hi", "id": "m1"}},
    {"type": "ai", "data": {"content": "hello"}},
]
THINKING = [{"type": "ai", "data": {"content": [{"type": "redacted_thinking", "data": "QQ=="}, "secret"]}}]
GOOD = json.dumps({"id": "good", "messages": HELLO}) + "\n"
LOSSY = json.dumps({"id": "lossy", "messages": THINKING}) + "\r\n"
BROKEN = '{"id": "broken",  "messages": [{"type": "human", "data": {"note": "secret"}}]}\n'
EMPTY = '{"id": "empty", "messages": []}\n'
CUT_OFF = '{"id": "cut", "messages": ["secr'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def transcript(command, files=None, stdin=None):
    """The run, followed by every file that it made or changed."""
    files = files or {}
    for name, content in files.items():
        Path(name).write_bytes(content.encode())
    told = run(*command.split(), stdin=stdin).transcript
    now = {path.name: path.read_bytes().decode() for path in sorted(Path().iterdir())}
    changed = [
        f"--- {name}\n{content}".rstrip() for name, content in now.items() if content != files.get(name)
    ]
    return "\n".join([told, *changed]).replace("\r", "<CR>")


CHAT = {"chat.json": json.dumps(HELLO)}
MIXED = {"chats.jsonl": GOOD + LOSSY + BROKEN + GOOD + CUT_OFF}
EXPORTS = Path(__file__).parent.parent / "files" / "exports"
ROWS = [{"id": n, "session_id": "s", "message": message} for n, message in enumerate(HELLO)]
CALL = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
UNANSWERED = [{"role": "assistant", "tool_calls": [CALL]}, {"role": "user", "content": "hello?"}]
LEGACY = [
    {"role": "assistant", "content": None, "function_call": CALL["function"]},
    {"role": "function", "name": "find", "content": "3"},
]
CHUNKS = [{"type": "AIMessageChunk", "data": {"content": words}} for words in ("he", "y")]
REMOVAL = [*HELLO, {"type": "remove", "data": {"content": "", "id": "m1"}}]

SCENES = {
    "one conversation gives one document": ("convert chat.json --to openai", CHAT),
    "standard input": ("convert --to langchain4j", None, json.dumps(HELLO)),
    "an empty file is an empty history": ("convert - --to openai", None, ""),
    "a file of one line goes by its name": ("convert one.jsonl --to openai", {"one.jsonl": GOOD}),
    "one line without a name is a document": ("convert --to openai", None, GOOD),
    "one line stated to be json lines": ("convert --to openai --lines", None, GOOD),
    "a map gives json lines": (
        "convert history.json --to openai",
        {"history.json": json.dumps({"": {"s": {"messages": HELLO}}, "ida": {"s": {"messages": HELLO}}})},
    ),
    "the columns of rows are reported": (
        "convert rows.json --to openai --report report.jsonl",
        {"rows.json": json.dumps(ROWS)},
    ),
    "a redis export without its order": (
        "convert redis.json --to openai",
        {"redis.json": (EXPORTS / "js-redis-lrange.json").read_text(encoding="utf-8")},
    ),
    "output and report": ("convert chat.json --to openai -o out.json --report report.jsonl", CHAT),
    "content loss is refused": ("convert --to openai -o out.json", None, json.dumps(THINKING)),
    "content loss is allowed by code": (
        "convert --to openai --allow image,reasoning",
        None,
        json.dumps(THINKING),
    ),
    "refusals alone give status 3": ("convert --to openai", None, GOOD + LOSSY),
    "failures leave the old output alone": (
        "convert chats.jsonl --to openai -o out.jsonl --report report.jsonl",
        MIXED | {"out.jsonl": "old"},
    ),
    "rejects are kept verbatim": ("convert chats.jsonl --to openai -o out.jsonl --rejects rest.jsonl", MIXED),
    "a rejected entry of a map keeps its key": (
        "convert map.json --to openai --rejects rest.jsonl",
        {"map.json": json.dumps({"message_store:a": [json.dumps(THINKING[0])], "b": HELLO})},
    ),
    "old rejects do not outlive a clean run": (
        "convert --to openai --rejects rest.jsonl",
        {"rest.jsonl": BROKEN},
        GOOD * 2,
    ),
    "escape codes in an id stay text": ("convert --to openai", None, json.dumps({"\x1b[2J\n": THINKING})),
    "output over the input": ("convert chat.json --to openai -o ./chat.json", CHAT),
    "report over the input": ("convert chat.json --to openai --report chat.json", CHAT),
    "rejects over the output": ("convert chat.json --to openai -o x --rejects x", CHAT),
    "missing input": ("convert nothing.json --to openai -o out.json",),
    "missing folder": ("convert chat.json --to openai -o nowhere/out.json", CHAT),
    "missing option": ("convert chat.json", CHAT),
    "unknown dialect": ("convert chat.json --to opeani", CHAT),
    "unknown loss code": ("convert chat.json --to openai --allow imgae", CHAT),
    "unknown command": ("covert",),
    "repair lists its changes": (
        "convert --to openai --repair --report report.jsonl",
        None,
        json.dumps(UNANSWERED),
    ),
    "upgrade": ("convert --to openai --upgrade", None, json.dumps(LEGACY)),
    "merge chunks": ("convert --to openai --merge-chunks", None, json.dumps(CHUNKS)),
    "apply removals": ("convert --to openai --apply-removals", None, json.dumps(REMOVAL)),
    "keep last": ("convert --to openai --keep-last 1", None, GOOD * 2),
    "detect one": ("detect chat.json", CHAT),
    "detect a mixture": ("detect", None, json.dumps(LEGACY) + "\n" + GOOD * 2 + CUT_OFF),
    "detect needs no order": (
        "detect redis.json",
        {"redis.json": (EXPORTS / "js-redis-lrange.json").read_text(encoding="utf-8")},
    ),
    "an empty conversation names no dialect": ("detect", None, GOOD + EMPTY),
    "an empty file names no dialect": ("detect", None, ""),
    "an empty conversation is no second source": ("convert --to openai", None, EMPTY + GOOD),
    "help": ("convert --help",),
}


@pytest.mark.parametrize("scene", SCENES.values(), ids=SCENES)
def test_transcript(scene, snapshot):
    assert transcript(*scene) == snapshot


def test_notices_and_reports_hold_no_message_text():
    told = transcript("convert chats.jsonl --to openai -o out.jsonl --report report.jsonl", MIXED)
    assert told.count("! error: ") == 3
    assert "secr" not in told


def test_rejects_can_be_converted_in_a_second_run():
    entries = {f"message_store:{id}": [json.dumps(HELLO[0]), json.dumps(THINKING[0])] for id in "ab"}
    run("convert", "--to", "openai", "--rejects", "rest.jsonl", stdin=json.dumps(entries))
    again = run("convert", "rest.jsonl", "--to", "openai", "--allow", "all")
    assert (
        again.stdout == run("convert", "--to", "openai", "--allow", "all", stdin=json.dumps(entries)).stdout
    )
    assert [json.loads(line)["id"] for line in again.stdout.splitlines()] == ["a", "b"]


@pytest.mark.parametrize("dialect", registry.names())
def test_every_dialects_own_output_is_read_as_the_same_container(dialect):
    for container in (json.dumps(HELLO), GOOD * 2, json.dumps({"x": HELLO, "y": HELLO})):
        written = run("convert", "--to", dialect, stdin=container).stdout
        back = run("convert", "--from", dialect, "--to", "openai", stdin=written).stdout
        assert back == run("convert", "--to", "openai", stdin=container).stdout


def test_advice_is_given_once():
    old = json.dumps([{"text": "hi", "type": "USER"}]) + "\n"
    notices = run("convert", "--to", "langchain4j", stdin=old * 2).stderr
    assert notices.count("note on 2 conversations: today's LangChain4j would reject") == 1


def test_with_a_report_a_flood_of_errors_is_cut_short():
    assert run("convert", "--to", "openai", stdin=BROKEN * 30).stderr.count("error: ") == 30
    assert run("convert", "--to", "openai", "--report", "r", stdin=BROKEN * 30).stderr.count("error: ") == 20
    assert len(Path("r").read_text().splitlines()) == 30


def test_every_output_is_the_same_for_any_number_of_jobs(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 500)
    chats = "".join(
        GOOD.replace("good", str(n)) + LOSSY * (n % 7 == 0) + BROKEN * (n % 9 == 0) for n in range(99)
    )
    command = "convert chats.jsonl --to openai -o out --report report --rejects rest --keep-last 1 --jobs"
    one, three = (
        transcript(f"{command} {jobs}", {"chats.jsonl": chats}).partition("\n")[2] for jobs in (1, 3)
    )
    assert one == three
    assert [json.loads(line)["id"] for line in Path("out").read_text().splitlines()] == list(
        map(str, range(99))
    )


def test_dialects_lists_names_variants_and_loss_codes():
    assert "@finetune" in run("dialects").stdout
    assert "langchain4j-flat " in run("dialects").stdout
    assert "message-id " in run("dialects", "--losses").stdout
