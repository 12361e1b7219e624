"""Our reading of a thread against `get_state` of the graph that wrote it."""

import json
import pickle
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import TypedDict
from uuid import UUID

import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage
from langgraph.graph import START, StateGraph
from langgraph.types import Overwrite, interrupt
from msgspec import msgpack

import chatcodec
from chatcodec.stores.opening import open_source
from tests.stores.graphs import builder, open_saver, resting_graph, thread

SAMPLES = Path(__file__).with_name("checkpoints")
T = thread("t")
both_channels = pytest.mark.parametrize("delta", [False, True], ids=["plain", "delta"])


def records(address, layout=None):
    with open_source(address, layout) as store:
        return {record.id: record for record in store.scan()}


def seen(record):
    assert record.fault is None
    return [(message.id, message.text) for message in chatcodec.decode(record.data)]


def agrees(address, graph):
    expected = [(message.id, message.text) for message in graph.get_state(T).values["messages"]]
    assert seen(records(address)["t"]) == expected
    return [text for _, text in expected]


def expect_sample(address, expected_file):
    expected = json.loads((SAMPLES / expected_file).read_text())
    assert {key: seen(record) for key, record in records(address).items()} == {
        key: [(message_id, content) for _, message_id, content in messages]
        for key, messages in expected.items()
    }


@pytest.mark.parametrize(
    "name", ["langgraph-js-1.7.5.sqlite", "langgraph-py-0.2.0.sqlite", "langgraph-py-1.3.6.sqlite"]
)
def test_saved_sqlite_databases_are_read_and_left_as_they_were(name, tmp_path):
    path = Path(shutil.copy(SAMPLES / name, tmp_path))
    expect_sample(path, f"{name}.expected.json")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == (SAMPLES / name).read_bytes()


@pytest.mark.live
@pytest.mark.parametrize("name", ["langgraph-py-1.3.6.postgres", "langgraph-js-1.7.5.postgres"])
def test_saved_postgres_databases(name, postgres_server, postgres_url):
    load = [
        postgres_server.program("psql"),
        postgres_url,
        "-v",
        "ON_ERROR_STOP=1",
        "-qf",
        SAMPLES / f"{name}.sql",
    ]
    subprocess.run(load, check=True, capture_output=True)
    expect_sample(postgres_url, f"{name}.expected.json")


def test_reading_imports_no_langchain(tmp_path):
    path = shutil.copy(SAMPLES / "langgraph-py-1.3.6.sqlite", tmp_path)
    script = (
        "import sys, chatcodec; assert chatcodec.migrate(sys.argv[1], sys.argv[2], 'canonical').written;"
        "print([name for name in sys.modules if name.startswith(('langchain', 'langgraph', 'ormsgpack'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path, tmp_path / "out.jsonl"]) == b"[]\n"


@both_channels
def test_random_updates_and_forks(checkpoints, delta):
    dice = random.Random(7)
    with open_saver(checkpoints) as saver:
        graph = resting_graph(saver, delta)
        graph.invoke({"messages": [HumanMessage("first", id="0")]}, T)
        for step in range(40):
            config = T
            if step % 9 == 8:
                config = dice.choice([state for state in graph.get_state_history(T) if not state.next]).config
            present = [message.id for message in graph.get_state(config).values["messages"]] or [None]
            new = AIMessage(f"step {step}", id=str(dice.randrange(12)))
            known = dice.choice(present)
            change = dice.choice(
                [[new], new, [new, HumanMessage("more")], [("user", "shorthand")]] * 2
                + [[RemoveMessage(id="__remove_all__"), new], Overwrite([new])]
                + [[RemoveMessage(id=known)], [RemoveMessage(id=known), HumanMessage("again", id=known)]]
                * bool(known)
            )
            if step % 2:
                graph.update_state(config, {"messages": change}, as_node="rest")
            else:
                graph.invoke({"messages": change}, config)
            agrees(checkpoints, graph)


def fail(state):
    raise RuntimeError


@both_channels
@pytest.mark.parametrize("stop", [fail, lambda state: interrupt("go on?")], ids=["error", "interrupt"])
@pytest.mark.parametrize(
    "write",
    [
        [AIMessage("pending", id="p")],
        [RemoveMessage(id="1"), HumanMessage("pending", id="1")],
        [RemoveMessage(id="__remove_all__"), AIMessage("pending", id="p")],
        Overwrite([AIMessage("pending", id="p")]),
    ],
    ids=["add", "remove-and-add", "remove-all", "overwrite"],
)
def test_writes_of_a_step_that_did_not_end(checkpoints, delta, stop, write):
    def stop_last(state):
        time.sleep(0.03)
        stop(state)

    graph = builder(delta)
    graph.add_node("a", lambda state: {"messages": write}).add_node("b", stop_last)
    graph.add_node("c", lambda state: {"messages": AIMessage("beside", id="c")})
    for node in "abc":
        graph.add_edge(START, node)
    with open_saver(checkpoints) as saver:
        graph = graph.compile(checkpointer=saver)
        with suppress(RuntimeError):
            graph.invoke({"messages": [HumanMessage("one", id="1"), HumanMessage("two", id="2")]}, T)
        assert "pending" in agrees(checkpoints, graph)


@both_channels
def test_a_thread_that_update_state_began(checkpoints, delta):
    with open_saver(checkpoints) as saver:
        graph = resting_graph(saver, delta)
        graph.update_state(T, {"messages": [HumanMessage("hi")]}, as_node="rest")
        assert agrees(checkpoints, graph) == ["hi"]


@pytest.mark.live
def test_a_pruned_delta_thread(postgres_url):
    with open_saver(postgres_url) as saver:
        graph = resting_graph(saver, delta=True)
        for step in range(7):
            graph.invoke({"messages": [HumanMessage(str(step))]}, T)
            saver.prune(["t"])
            assert len(agrees(postgres_url, graph)) == step + 1


@pytest.mark.live
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_shallow_saver(postgres_url):
    from langgraph.checkpoint.postgres import ShallowPostgresSaver

    with ShallowPostgresSaver.from_conn_string(postgres_url) as saver:
        saver.setup()
        graph = resting_graph(saver)
        for text in "ab":
            graph.invoke({"messages": [HumanMessage(text)]}, T)
        assert agrees(postgres_url, graph) == ["a", "b"]


def test_values_that_json_lacks_and_the_rest_of_the_state_are_reported(checkpoints):
    artifact = {
        "bytes": b"\0\1",
        "when": datetime(2020, 1, 2, tzinfo=UTC),
        "id": UUID(int=1),
        "price": Decimal("1.10000000000000000001"),
        "page": Document("text"),
        3: "three",
    }
    with open_saver(checkpoints) as saver:
        result = ToolMessage("r", tool_call_id="c", artifact=artifact)
        resting_graph(saver, plan=dict).invoke({"messages": [result], "plan": {UUID(int=2): {1}}}, T)
    record = records(checkpoints)["t"]
    assert chatcodec.decode(record.data)[0].artifact == {
        "bytes": "AAE=",
        "when": "2020-01-02T00:00:00+00:00",
        "id": str(UUID(int=1)),
        "price": Decimal("1.10000000000000000001"),
        "page": {"id": None, "metadata": {}, "page_content": "text", "type": "Document"},
        "3": "three",
    }
    assert {name for code, name in record.losses if code == "store-field"} == {"plan", "earlier checkpoints"}
    assert {name for code, name in record.losses if code == "value-as-text"} == {
        "bytes",
        "datetime",
        "UUID",
        "key",
    }


def test_another_channel_is_named_and_a_layout_file_reads_it(checkpoints, tmp_path):
    graph = StateGraph(TypedDict("State", {"chat": list})).add_node("rest", lambda state: {})
    with open_saver(checkpoints) as saver:
        graph.set_entry_point("rest").compile(checkpointer=saver).invoke(
            {"chat": [HumanMessage("hi", id="1")]}, T
        )
    assert records(checkpoints)["t"].fault.endswith("it has: chat")
    layout = tmp_path / "mine.yaml"
    layout.write_text("{format: 1, backend: langgraph, dialect: langchain-py@stored, channel: chat}")
    assert seen(records(checkpoints, layout)["t"]) == [("1", "hi")]


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def damaged(tmp_path, statement, *values):
    """The fault of delta thread t after a statement. Its neighbour must stay readable."""
    path = tmp_path / "graph.db"
    with open_saver(path) as saver:
        graph = resting_graph(saver, delta=True)
        for name in ("t", "t", "u"):
            graph.invoke({"messages": [HumanMessage("hi")]}, thread(name))
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"{statement} thread_id = 't'", values)
    found = records(path)
    assert len(seen(found["u"])) == 1
    return found["t"].fault


def test_an_id_that_is_not_utf_8_fails_only_its_thread(tmp_path):
    assert damaged(tmp_path, "UPDATE checkpoints SET type = type WHERE") is None
    with closing(sqlite3.connect(tmp_path / "graph.db")) as connection, connection:
        connection.execute("UPDATE checkpoints SET thread_id = CAST(x'61ff' AS TEXT) WHERE thread_id = 't'")
    faults = [record.fault for record in records(tmp_path / "graph.db").values()]
    assert faults == ["its id is not UTF-8; mend it in the database", None]


def test_a_pickle_is_named_and_never_loaded(tmp_path):
    trap = pickle.dumps(Trap(tmp_path / "sprung"))
    assert "pickled" in damaged(tmp_path, "UPDATE writes SET type = 'pickle', value = ? WHERE", trap)
    assert not (tmp_path / "sprung").exists()


def checkpoint_with(messages):
    return msgpack.encode(
        {"id": "1", "channel_versions": {"messages": "1"}, "channel_values": {"messages": messages}}
    )


@pytest.mark.parametrize(
    ("statement", "values", "reason"),
    [
        ("UPDATE checkpoints SET type = 'msgpack+aes' WHERE", [], "encrypted"),
        ("UPDATE checkpoints SET type = 'cbor' WHERE", [], "'cbor' is not supported"),
        ("UPDATE checkpoints SET checkpoint = substr(checkpoint, 1, 30) WHERE", [], "damaged"),
        ("UPDATE checkpoints SET checkpoint = ? WHERE", [msgpack.encode([1])], "damaged"),
        (
            "UPDATE checkpoints SET checkpoint = ? WHERE",
            [checkpoint_with(msgpack.Ext(8, b"\x90"))],
            "Transcript",
        ),
        ("DELETE FROM checkpoints WHERE parent_checkpoint_id IS NULL AND", [], "missing"),
        (
            "DELETE FROM checkpoints WHERE json_extract(cast(metadata AS text), '$.step') < 2 AND",
            [],
            "missing",
        ),
        ("UPDATE checkpoints SET parent_checkpoint_id = checkpoint_id WHERE", [], "missing"),
        ("DELETE FROM writes WHERE", [], "missing"),
        ("UPDATE checkpoints SET checkpoint_ns = 'inner' WHERE", [], "subgraphs only"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, statement, values, reason):
    assert reason in damaged(tmp_path, statement, *values)
