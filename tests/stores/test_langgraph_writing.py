"""Threads that we write, as the graph that resumes them sees them."""

import random
import shutil
import sys
from datetime import date
from pathlib import Path
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage
from langgraph.channels.delta import DeltaChannel
from langgraph.types import interrupt

import chatcodec
from chatcodec.stores.base import StoreError
from chatcodec.stores.langgraph import saving
from tests.stores.chats import SECRET, counts, source_file, texts_in
from tests.stores.graphs import builder, open_saver, resting_graph, thread
from tests.support.databases import Db

T = thread("t")
both_channels = pytest.mark.parametrize("delta", [False, True], ids=["plain", "delta"])


def to_graph(tmp_path, address, messages, **options):
    source = source_file(tmp_path, {"t": messages})
    return chatcodec.migrate(source, address, target_layout="langgraph", **options)


def texts(state):
    return [message.text for message in state["messages"]]


@both_channels
def test_a_graph_resumes_the_thread_and_a_later_run_catches_up(tmp_path, checkpoints, delta):
    assert counts(to_graph(tmp_path, checkpoints, ["hi", "hello"])) == (1, 0, 0)
    assert counts(to_graph(tmp_path, checkpoints, ["hi", "hello"])) == (0, 1, 0)
    graph = builder(delta, day=date).add_node(
        "count", lambda state: {"messages": AIMessage(str(len(texts(state))))}
    )
    with open_saver(checkpoints) as saver:
        graph = graph.set_entry_point("count").compile(checkpointer=saver)
        assert graph.get_state(T).next == ()
        state = graph.invoke({"messages": [HumanMessage("so?")], "day": date(2020, 1, 2)}, T)
        assert texts(state) == ["hi", "hello", "so?", "3"]

        assert counts(to_graph(tmp_path, checkpoints, [*texts(state), "more", "done"])) == (1, 0, 0)
        later = graph.get_state(T)
        assert later.next == ()
        assert later.values["day"] == date(2020, 1, 2)
        assert later.values["messages"][:4] == state["messages"]

        first = RemoveMessage(id=state["messages"][0].id)
        assert texts(graph.invoke({"messages": [first]}, T)) == ["hello", "so?", "3", "more", "done", "5"]
    assert texts_in(checkpoints) == {"t": ["hello", "so?", "3", "more", "done", "5"]}


def test_update_state_works_on_a_migrated_thread(tmp_path, checkpoints):
    to_graph(tmp_path, checkpoints, ["hi"])
    with open_saver(checkpoints) as saver:
        graph = resting_graph(saver)
        graph.update_state(T, {"messages": [AIMessage("note")]})
        assert texts(graph.get_state(T).values) == ["hi", "note"]


def test_an_interrupted_thread_is_left_alone(tmp_path, checkpoints):
    graph = builder().add_node("ask", lambda state: interrupt("sure?")).set_entry_point("ask")
    with open_saver(checkpoints) as saver:
        graph = graph.compile(checkpointer=saver)
        graph.invoke({"messages": [HumanMessage("hi")]}, T)
        [rejection] = to_graph(tmp_path, checkpoints, ["hi", "hello"]).rejections
        assert "middle of a step" in rejection.reason
        assert graph.get_state(T).interrupts


def test_stale_writes_are_refused(checkpoints, refuses_stale_writes):
    first, second = (b'{"type":"human","data":{"content":"%d"}}' % number for number in (1, 2))
    refuses_stale_writes(checkpoints, "langgraph", first, second)


@pytest.mark.parametrize("dry_run", [True, False])
@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ({"type": "remove", "data": {"content": "", "id": "1"}}, "--apply-removals"),
        ({"type": "tool", "data": {"content": SECRET, "tool_call_id": "c", "artifact": 2**70}}, "64 bits"),
        ({"type": "human", "data": {"content": f"{SECRET} \ud83d"}}, "half an emoji"),
        ({"type": "ai", "data": {"content": "", "response_metadata": {"\ude00": 1}}}, "half an emoji"),
    ],
)
def test_what_a_thread_cannot_hold_is_rejected_before_writing(tmp_path, message, reason, dry_run):
    [rejection] = to_graph(tmp_path, tmp_path / "graph.db", [message], dry_run=dry_run).rejections
    assert reason in rejection.reason
    assert SECRET not in rejection.reason
    assert not (tmp_path / "graph.db").exists()


def test_a_thread_in_the_old_encoding_is_not_added_to(tmp_path):
    path = shutil.copy(Path(__file__).with_name("checkpoints") / "langgraph-py-0.2.0.sqlite", tmp_path)
    lines = tmp_path / "lines.jsonl"
    chatcodec.migrate(path, lines, "langchain-py")
    before = texts_in(path)

    def longer(conversation):
        return chatcodec.Conversation((*conversation, chatcodec.user("more")))

    [rejection] = chatcodec.migrate(lines, path, hook=longer).rejections
    assert "older encoding" in rejection.reason
    assert texts_in(path) == before


def test_threads_go_beside_the_old_table_in_one_database(tmp_path, checkpoints):
    source = source_file(tmp_path, {f"t{number}": ["hi"] for number in range(3)})
    chatcodec.migrate(source, checkpoints, target_layout="langchain-sql")
    assert counts(chatcodec.migrate(checkpoints, checkpoints, target_layout="langgraph")) == (3, 0, 0)
    with pytest.raises(chatcodec.UsageError, match="overlap"):
        chatcodec.migrate(checkpoints, checkpoints, source_layout="langgraph", target_layout="langgraph")


def test_a_missing_saver_names_the_extra_even_in_a_dry_run(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "langgraph.checkpoint.sqlite", None)
    with pytest.raises(StoreError, match=r"chatcodec\[langgraph\]"):
        to_graph(tmp_path, tmp_path / "graph.db", ["hi"], dry_run=True)


@pytest.mark.live
def test_another_delta_channel_survives_a_catch_up_and_pruning(tmp_path, postgres_url):
    notes = Annotated[
        list, DeltaChannel(lambda old, writes: old + [note for write in writes for note in write])
    ]
    with open_saver(postgres_url) as saver:
        graph = resting_graph(saver, delta=True, notes=notes)
        graph.invoke({"messages": [HumanMessage("hi")], "notes": ["kept"]}, T)
        assert counts(to_graph(tmp_path, postgres_url, ["hi", "hello"])) == (1, 0, 0)
        saver.prune(["t"])
        state = graph.get_state(T).values
    assert (texts(state), state["notes"]) == (["hi", "hello"], ["kept"])


@pytest.mark.live
def test_tables_in_another_schema(tmp_path, postgres_url):
    import psycopg

    with psycopg.connect(postgres_url) as connection:
        connection.execute("CREATE SCHEMA agents")
    address = f"{postgres_url}?options=-csearch_path%3Dagents"
    to_graph(tmp_path, address, ["hi"])
    with open_saver(address) as saver:
        assert texts(resting_graph(saver).get_state(T).values) == ["hi"]


def test_a_refused_thread_holds_up_no_other_of_its_transaction(tmp_path, checkpoints):
    graph = builder().add_node("ask", lambda state: interrupt("sure?")).set_entry_point("ask")
    with open_saver(checkpoints) as saver:
        graph.compile(checkpointer=saver).invoke({"messages": [HumanMessage("hi 7")]}, thread("t7"))
    chats = {f"t{number}": [f"hi {number}"] for number in range(60)}
    chatcodec.migrate(source_file(tmp_path, chats), checkpoints, target_layout="langgraph")
    longer = {name: [*said, f"hello {name}"] for name, said in chats.items()}
    report = chatcodec.migrate(source_file(tmp_path, longer), checkpoints)
    assert [rejection.id for rejection in report.rejections] == ["t7"]
    assert texts_in(checkpoints) == longer | {"t7": ["hi 7"]}


@pytest.mark.live
def test_a_turn_that_a_graph_takes_during_the_write_is_not_hidden(tmp_path, monkeypatch, postgres_url):
    to_graph(tmp_path, postgres_url, ["hi"])
    put = saving.put

    def put_after_a_turn(*arguments):
        with open_saver(postgres_url) as saver:
            resting_graph(saver).invoke({"messages": [HumanMessage("meanwhile")]}, T)
        put(*arguments)

    monkeypatch.setattr(saving, "put", put_after_a_turn)
    [rejection] = to_graph(tmp_path, postgres_url, ["hi", "hello"]).rejections
    assert (rejection.cause, texts_in(postgres_url)) == ("read-back", {"t": ["hi", "meanwhile"]})


def test_a_thread_that_the_database_refuses_costs_only_itself(tmp_path, checkpoints):
    to_graph(tmp_path, checkpoints, ["hi"])
    Db(checkpoints if "://" in checkpoints else Path(checkpoints)).refuse(
        "checkpoints", "new.thread_id = 'bad'"
    )
    report = chatcodec.migrate(source_file(tmp_path, {"a": ["1"], "bad": ["2"], "b": ["3"]}), checkpoints)
    assert [(rejection.id, rejection.cause) for rejection in report.rejections] == [("bad", "refused")]
    assert texts_in(checkpoints) == {"t": ["hi"], "a": ["1"], "b": ["3"]}


@pytest.mark.live
def test_an_id_too_long_for_the_index_costs_only_its_thread(tmp_path, postgres_url):
    long = random.Random(1).randbytes(3000).hex()
    source = source_file(tmp_path, {"a": ["1"], long: ["2"], "b": ["3"]})
    [rejection] = chatcodec.migrate(source, postgres_url, target_layout="langgraph").rejections
    assert (rejection.id, rejection.cause) == (long, "refused")
    assert texts_in(postgres_url) == {"a": ["1"], "b": ["3"]}


def test_a_whole_emoji_and_the_text_of_an_escape_are_stored(tmp_path):
    said = ["\N{GRINNING FACE}", r"\ud83d"]
    assert counts(to_graph(tmp_path, tmp_path / "graph.db", said)) == (1, 0, 0)
    assert texts_in(tmp_path / "graph.db") == {"t": said}


@pytest.mark.live
def test_a_missing_schema_is_named(tmp_path, postgres_url):
    with pytest.raises(StoreError, match="the schema does not exist"):
        to_graph(tmp_path, f"{postgres_url}?options=-csearch_path%3Dnope", ["hi"])
