import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import chatcodec
from chatcodec import WindowMemory, assistant, system, tool_call, tool_result, user
from tests.stores.libraries.drivers import java

FILES = {
    "chat.json": {},
    "flat.txt": {"dialect": "langchain4j-flat"},
    "chats/": {"dialect": "langchain-py"},
    "requests/": {"dialect": "anthropic"},
    "canonical.json": {"dialect": "canonical"},
    "chats.jsonl": {"dialect": "openai"},
    "history.json": {"dialect": "langchain-js"},
    "chats.db": {},
}
SERVERS = [
    ("postgres_url", {}),
    ("mariadb_url", {}),
    ("redis_json_url", {}),
    ("redis_url", {"layout": "langchain4j-redis-string"}),
    ("mongodb_url", {}),
    ("mongodb_url", {"dialect": "langchain-js"}),
]


@pytest.fixture(
    params=[pytest.param(pair, id=pair[0]) for pair in FILES.items()]
    + [
        pytest.param(pair, id="-".join([pair[0], *pair[1].values()]), marks=pytest.mark.live)
        for pair in SERVERS
    ]
)
def place(request, tmp_path):
    name, options = request.param
    return {"location": f"{tmp_path}/{name}" if name in FILES else request.getfixturevalue(name), **options}


def texts(memory):
    return [message.text for message in memory.messages()]


def test_a_poet_with_a_file_for_a_memory(tmp_path):
    """The session that Java's flat file stores are usually shown with, and the file that it leaves."""
    path = tmp_path / "chat-memory.txt"
    path.touch()

    def model(history):
        return assistant(f'"Reply {len(history)}"\nin verse')

    with WindowMemory(path, "file-session", max_messages=5, dialect="langchain4j-flat") as memory:
        assert texts(memory) == []
        memory.add(system("You write verse."))
        for request in ("A poem about ferries, please.", "Now give it a title."):
            memory.add(user(request))
            memory.add(model(memory.messages()))
        assert json.loads(path.read_text()) == [
            {"type": "systemMessage", "message": "You write verse."},
            {"type": "userMessage", "message": "A poem about ferries, please."},
            {"type": "aiMessage", "message": '"Reply 2"\nin verse'},
            {"type": "userMessage", "message": "Now give it a title."},
            {"type": "aiMessage", "message": '"Reply 4"\nin verse'},
        ]
        memory.add(user("Thanks."))
        assert texts(memory)[:2] == ["You write verse.", '"Reply 2"\nin verse']
        with pytest.raises(chatcodec.LossError, match="tool-call"):
            memory.add(assistant(tool_call("rhyme")))
        assert texts(memory)[-1] == "Thanks."


def test_add_messages_and_clear_in_every_store(place):
    with WindowMemory(**place, id="a", max_messages=3) as memory:
        memory.clear()
        memory.add(system("rules"), "one", ("ai", "two"))
        memory.add({"role": "user", "content": "three ⛴"})
    with WindowMemory(**place, id="a", max_messages=3) as memory:
        assert texts(memory) == ["rules", "two", "three ⛴"]
        memory.clear()
    with WindowMemory(**place, id="a", max_messages=3) as memory:
        assert texts(memory) == []
        memory.add("again")
        assert texts(memory) == ["again"]


WRITER = """
import json, sys, chatcodec
with chatcodec.WindowMemory(**json.loads(sys.argv[1]), max_messages=1000) as memory:
    print(flush=True)
    sys.stdin.read()
    for number in range(15):
        memory.add(f"{sys.argv[2]} {number}", ("ai", "ok"))
"""


def assert_all_arrived_in_order(place, writers):
    with WindowMemory(**place, max_messages=1000) as memory:
        found = texts(memory)[::2]
    for name in writers:
        assert [text for text in found if text[0] == name] == [f"{name} {number}" for number in range(15)]


@pytest.mark.live
def test_concurrent_processes_lose_nothing(place):
    command = [sys.executable, "-c", WRITER, json.dumps(place)]
    writers = [
        subprocess.Popen([*command, name], stdin=subprocess.PIPE, stdout=subprocess.PIPE) for name in "abc"
    ]
    for writer in writers:
        with writer.stdout:
            writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait(120) for writer in writers] == [0, 0, 0]
    assert_all_arrived_in_order(place, "abc")


def test_concurrent_threads_lose_nothing(place):
    def write(name, memory):
        for number in range(15):
            memory.add(f"{name} {number}", ("ai", "ok"))

    with (
        WindowMemory(**place, max_messages=1000) as shared,
        WindowMemory(**place, max_messages=1000) as own,
        ThreadPoolExecutor() as pool,
    ):
        list(pool.map(write, "abc", [shared, shared, own]))
    assert_all_arrived_in_order(place, "abc")


CALL = tool_call("rain", id="c")


@pytest.mark.parametrize(
    ("added", "options", "window"),
    [
        ([system("s"), "a", system("s")], {}, ["s", "a"]),
        ([system("s"), "a", system("t")], {}, ["a", "t"]),
        (["a", system("t")], {"system_first": True}, ["t", "a"]),
        (["a", system("s"), "b", "c", "d"], {}, ["s", "c", "d"]),
        ([assistant("x", CALL), tool_result(CALL, "r"), tool_result(CALL, "r"), "a"], {}, ["a"]),
        ([system("s"), "a"], {"max_messages": 1}, ["s"]),
    ],
    ids=["same-system", "new-system", "system-first", "system-stays", "results-go-with-call", "room-for-one"],
)
def test_eviction(tmp_path, added, options, window):
    with WindowMemory(tmp_path / "chat.json", **{"max_messages": 3, **options}) as memory:
        memory.add(*added)
        assert texts(memory) == window


def test_reading_cuts_nothing_in_the_store(tmp_path):
    path = tmp_path / "chat.json"
    path.write_text(stored := json.dumps([{"text": text, "type": "AI"} for text in "abc"]))
    with WindowMemory(path, max_messages=2) as memory:
        assert texts(memory) == ["b", "c"]
    assert path.read_text() == stored


def test_what_java_stored_stays_as_it_was_and_losses_are_returned(tmp_path):
    path = tmp_path / "chat.json"
    old = {"text": "a", "thinking": "hm", "toolExecutionRequests": [], "attributes": {"k": 1}, "type": "AI"}
    path.write_text(json.dumps([old]))
    with WindowMemory(path, max_messages=5) as memory:
        assert [loss.code for loss in memory.add(user("b", id="m1"))] == ["message-id"]
    assert json.loads(path.read_text())[0] == old


def test_a_damaged_conversation_is_not_overwritten(tmp_path):
    path = tmp_path / "chat.json"
    with WindowMemory(path, max_messages=5) as memory:
        path.write_text(damaged := '[{"text": "a", "ty')
        with pytest.raises(chatcodec.DecodeError):
            memory.add("b")
    assert path.read_text() == damaged


def test_conversations_share_a_connection_but_never_a_single_file(tmp_path):
    with WindowMemory(tmp_path / "chats.db", max_messages=5) as memory:
        memory.conversation("ida").add("hi")
        assert (texts(memory), texts(memory.conversation("ida"))) == ([], ["hi"])
    with WindowMemory(tmp_path / "chat.json", max_messages=5) as memory, pytest.raises(chatcodec.UsageError):
        memory.conversation("ida")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"dialect": "langchain-py"}, "one by one"),
        ({"ttl": 5}, "only Redis"),
        ({"max_messages": 0}, "at least 1"),
    ],
)
def test_wrong_uses(tmp_path, options, reason):
    with pytest.raises(chatcodec.UsageError, match=reason):
        WindowMemory(tmp_path / "chats.db", **{"max_messages": 5, **options})


def random_messages(dice, size):
    results = 0
    for number in range(dice.randrange(1, 14)):
        # Java's store throws on an empty window, so a call and its results never overfill one.
        roles = ["system", "user", "assistant", "calls"] + ["tool"] * (3 if results < size - 1 else 0)
        text, role = f"m{number}", dice.choice(roles)
        results = results + (role == "tool") if role in ("tool", "system") else 0
        if role == "calls":
            call = tool_call("f", id=text)
            yield (
                {"role": "assistant", "text": text, "calls": [{"id": text, "name": "f", "args": {}}]},
                assistant(text, call),
            )
        elif role == "tool":
            yield (
                {"role": role, "text": text, "call_id": "c", "name": "f"},
                tool_result(tool_call("f", id="c"), text),
            )
        else:
            text = dice.choice("st") if role == "system" else text
            yield {"role": role, "text": text}, getattr(chatcodec, role)(text)


@pytest.mark.live
@pytest.mark.parametrize(("size", "system_first"), [(1, False), (2, True), (3, False), (5, False), (5, True)])
def test_python_carries_on_java_s_conversations_as_java_would(redis_json_url, size, system_first):
    dice = random.Random(size)
    chats = {str(number): list(random_messages(dice, size)) for number in range(60)}
    cuts = {key: dice.randrange(len(chat)) for key, chat in chats.items()}
    options = {"window": size, "system_first": system_first}
    start = {key: [plain for plain, _ in chat[: cuts[key]]] for key, chat in chats.items()}
    whole = {f"whole-{key}": [plain for plain, _ in chat] for key, chat in chats.items()}
    by_java = java("redis", redis_json_url, start | whole, **options)
    with WindowMemory(redis_json_url, max_messages=size, system_first=system_first) as memory:
        for key, chat in chats.items():
            for _, message in chat[cuts[key] :]:
                memory.conversation(key).add(message)
        memory.conversation("whole-0").clear()
    found = java("redis", redis_json_url, {key: [] for key in [*chats, "whole-0"]}, window=1000)
    assert found.pop("whole-0") == []
    assert found == {key: by_java[f"whole-{key}"] for key in chats}


@pytest.mark.parametrize(
    ("dialect", "call_id", "name"),
    [
        ("langchain4j", None, "fare"),
        ("openai", None, "fare"),
        ("anthropic", "functions.fare:0", None),
        ("openai-functions", "c1", None),
    ],
)
def test_a_result_finds_the_call_of_an_earlier_add(tmp_path, dialect, call_id, name):
    with WindowMemory(tmp_path / "chat.json", max_messages=9, dialect=dialect) as memory:
        for _ in range(2):
            memory.add("Fare?", chatcodec.AssistantMessage((chatcodec.ToolCall("fare", "{}", call_id),)))
            memory.add(chatcodec.ToolResult((chatcodec.Text("9"),), name=name, call_id=call_id))
        assert chatcodec.check(memory.messages()) == []


def test_a_result_is_not_guessed_onto_one_of_two_calls_without_ids(tmp_path):
    calls = [chatcodec.ToolCall("fare", json.dumps({"to": port}), port) for port in ("Oslo", "Bodø")]
    with WindowMemory(tmp_path / "chat.json", max_messages=9, dialect="openai-functions") as memory:
        memory.add("Fares?", chatcodec.AssistantMessage(tuple(calls)))
        with pytest.raises(chatcodec.LossError, match="call-pairing"):
            memory.add(chatcodec.ToolResult((chatcodec.Text("9"),), name="fare", call_id="Oslo"))
