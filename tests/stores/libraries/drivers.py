"""The libraries' own store classes, behind one call: add messages, then say what each conversation holds.

A message is {"role", "text"}, with "calls" on an assistant's and "call_id" and "name" on a tool's.
Node and Java get {"store", "url", "add": {id: messages}} on standard input and print {id: messages}.
"""

import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.stores.graphs import open_saver, resting_graph, thread
from tests.support.servers import TOOLS

HERE = Path(__file__).parent


def _ask(command, request):
    done = subprocess.run(command, input=json.dumps(request).encode(), capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()[-3000:]
    return json.loads(done.stdout)


def node(store, url, add):
    # Node looks for packages beside the script.
    script = shutil.copy(HERE / "stores.mjs", TOOLS / "node")
    return _ask(["node", script], {"store": store, "url": url, "add": add})


def java(store, url, add, **options):
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{TOOLS}/jars/*", HERE / "Stores.java"]
    return _ask(command, {"store": store, "url": url, "add": add, **options})


def python(store, url, add):
    answer = {}
    for conversation_id, messages in add.items():
        with _PYTHON_STORES[store](url, conversation_id) as history:
            history.add_messages([_build(message) for message in messages])
            answer[conversation_id] = [_describe(message) for message in history.messages]
    return answer


def _build(message):
    from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

    role, text = message["role"], message["text"]
    if role == "assistant":
        return AIMessage(text, tool_calls=message.get("calls", []))
    if role == "tool":
        return ToolMessage(text, tool_call_id=message["call_id"], name=message["name"])
    return SystemMessage(text) if role == "system" else HumanMessage(text)


def _describe(message):
    seen = {
        "role": {"human": "user", "ai": "assistant"}.get(message.type, message.type),
        "text": message.text,
    }
    if calls := getattr(message, "tool_calls", None):
        seen["calls"] = [{key: call[key] for key in ("id", "name", "args")} for call in calls]
    if message.type == "tool":
        seen |= {"call_id": message.tool_call_id, "name": message.name}
    return seen


@contextmanager
def _file(folder, conversation_id):
    from langchain_community.chat_message_histories import FileChatMessageHistory

    Path(folder).mkdir(exist_ok=True)
    yield FileChatMessageHistory(f"{folder}/{conversation_id}.json", encoding="utf-8")


@contextmanager
def _sql(url, conversation_id):
    from langchain_community.chat_message_histories import SQLChatMessageHistory

    url = url.replace("mysql:", "mysql+pymysql:").replace("postgresql:", "postgresql+psycopg:")
    history = SQLChatMessageHistory(conversation_id, connection=url)
    yield history
    history.engine.dispose()


@contextmanager
def _postgres(url, conversation_id):
    import psycopg
    from langchain_postgres import PostgresChatMessageHistory

    with psycopg.connect(url) as connection:
        PostgresChatMessageHistory.create_tables(connection, "chat_history")
        yield PostgresChatMessageHistory("chat_history", conversation_id, sync_connection=connection)


@contextmanager
def _redis(url, conversation_id):
    from langchain_community.chat_message_histories import RedisChatMessageHistory

    history = RedisChatMessageHistory(conversation_id, url)
    with history.redis_client:
        yield history


@contextmanager
def _mongodb(url, conversation_id):
    from langchain_mongodb import MongoDBChatMessageHistory

    history = MongoDBChatMessageHistory(url, conversation_id, url.rpartition("/")[2])
    with history.client:
        yield history


class _Thread:
    def __init__(self, graph, conversation_id):
        self.graph = graph
        self.config = thread(conversation_id)

    def add_messages(self, messages):
        for message in messages:
            self.graph.invoke({"messages": [message]}, self.config)

    @property
    def messages(self):
        return self.graph.get_state(self.config).values.get("messages", [])


@contextmanager
def _langgraph(url, conversation_id, delta=False):
    with open_saver(url) as saver:
        yield _Thread(resting_graph(saver, delta=delta), conversation_id)


_PYTHON_STORES = {
    "file": _file,
    "sql": _sql,
    "postgres": _postgres,
    "redis": _redis,
    "mongodb": _mongodb,
    "langgraph": _langgraph,
    "langgraph-delta": lambda url, conversation_id: _langgraph(url, conversation_id, delta=True),
}
