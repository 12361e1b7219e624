"""Real LangGraph graphs and savers."""

from contextlib import contextmanager
from typing import Annotated, TypedDict


def thread(thread_id):
    return {"configurable": {"thread_id": thread_id}}


@contextmanager
def open_saver(address):
    if str(address).startswith("postgresql:"):
        from langgraph.checkpoint.postgres import PostgresSaver as Saver
    else:
        from langgraph.checkpoint.sqlite import SqliteSaver as Saver

    with Saver.from_conn_string(str(address).removeprefix("sqlite:///")) as saver:
        saver.setup()
        yield saver


def builder(delta=False, **channels):
    from langgraph.channels.delta import DeltaChannel
    from langgraph.graph import StateGraph
    from langgraph.graph.message import _messages_delta_reducer, add_messages

    reducer = DeltaChannel(_messages_delta_reducer, snapshot_frequency=4) if delta else add_messages
    return StateGraph(TypedDict("State", {"messages": Annotated[list, reducer], **channels}))


def resting_graph(saver, delta=False, **channels):
    """A graph that only takes its input into its state."""
    graph = builder(delta, **channels).add_node("rest", lambda state: {}).set_entry_point("rest")
    return graph.compile(checkpointer=saver)
