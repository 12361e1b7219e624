"""Each store's own class writes a source, and reads and carries on a target that we wrote."""

import pytest

import chatcodec
from tests.stores.chats import counts
from tests.stores.libraries.drivers import java, node, python

pytestmark = [pytest.mark.live, pytest.mark.filterwarnings("ignore::DeprecationWarning")]

# The driver and its store, the fixture or path that gives the address, and what asks for that layout.
STORES = {
    "python-files": (python, "file", "{}/chats", {"to": "langchain-py"}),
    "python-sqlite": (python, "sql", "sqlite:///{}/chats.db", {"to": "langchain-py"}),
    "python-mariadb": (python, "sql", "mariadb_url", {"to": "langchain-py"}),
    "python-sql-on-postgres": (python, "sql", "postgres_url", {"target_layout": "langchain-sql"}),
    "python-postgres": (python, "postgres", "postgres_url", {"to": "langchain-py"}),
    "python-redis": (python, "redis", "redis_url", {"to": "langchain-py"}),
    "python-mongodb": (python, "mongodb", "mongodb_url", {"to": "langchain-py"}),
    "python-graph-sqlite": (python, "langgraph", "{}/graph.db", {"target_layout": "langgraph"}),
    "python-graph-postgres": (python, "langgraph", "postgres_url", {"target_layout": "langgraph"}),
    "python-delta-postgres": (python, "langgraph-delta", "postgres_url", {"target_layout": "langgraph"}),
    "node-file": (node, "file", "{}/history.json", {"to": "langchain-js"}),
    "node-postgres": (node, "postgres", "postgres_url", {"to": "langchain-js"}),
    "node-redis": (node, "redis", "redis_url", {"to": "langchain-js"}),
    "node-mongodb": (node, "mongodb", "mongodb_url", {"to": "langchain-js"}),
    "node-graph-postgres": (node, "langgraph", "postgres_url", {"target_layout": "langgraph-js"}),
    "node-delta-postgres": (node, "langgraph-delta", "postgres_url", {"target_layout": "langgraph-js"}),
    "java-redis-json": (java, "redis", "redis_json_url", {"to": "langchain4j"}),
    "java-redis-string": (java, "redis-string", "redis_url", {"target_layout": "langchain4j-redis-string"}),
    "java-postgres": (java, "sql", "postgres_url", {"to": "langchain4j"}),
    "java-mariadb": (java, "sql", "mariadb_url", {"to": "langchain4j"}),
    "java-mongodb": (java, "mongodb", "mongodb_url", {"to": "langchain4j"}),
    "spring-postgres": (java, "spring-ai", "postgres_url", {"target_layout": "spring-ai"}),
    "spring-mariadb": (java, "spring-ai", "mariadb_url", {"target_layout": "spring-ai"}),
}

TRIP, OTHER = "0b9f3c1e-5a77-4c52-9d0e-1f2a3b4c5d6e", "7e57ab1e-0000-4000-8000-000000000002"
CALLS = [
    {"id": "c1", "name": "timetable", "args": {"port": "Tromsø", "after": 7.5}},
    {"id": "c2", "name": "fare", "args": {}},
]
OPENING = [
    {"role": "system", "text": "You plan ferry trips."},
    {"role": "user", "text": 'From "Tromsø"? ⛴🛟\n'},
]
TOOLS = [
    {"role": "assistant", "text": "", "calls": CALLS},
    {"role": "tool", "text": "08:15", "call_id": "c1", "name": "timetable"},
    {"role": "tool", "text": "120 kr", "call_id": "c2", "name": "fare"},
]
ANSWER = [{"role": "assistant", "text": "It leaves at 08:15."}]
MANY = [{"role": ("user", "assistant")[number % 2], "text": f"turn {number}"} for number in range(12)]
THANKS = [{"role": "user", "text": "Thanks."}]
WELCOME = [{"role": "assistant", "text": "Welcome."}]


@pytest.fixture(params=STORES)
def library(request, tmp_path):
    """The class as a function, its address, the options for a new target, and chats that it can hold."""
    driver, store, where, options = STORES[request.param]
    address = where.format(tmp_path) if "{}" in where else request.getfixturevalue(where)
    chats = {TRIP: OPENING + TOOLS * (store != "spring-ai") + ANSWER, OTHER: MANY}
    return lambda add: driver(store, address, add), address, options, chats


@pytest.fixture
def other_side(tmp_path):
    """LangChain's SQLChatMessageHistory on SQLite."""
    address = f"sqlite:///{tmp_path}/other.db"
    return lambda add: python("sql", address, add), address


def test_the_class_writes_the_source_and_takes_a_rollback(library, other_side):
    use, address, options, chats = library
    use_other, other = other_side
    use(chats)
    assert counts(chatcodec.migrate(address, other, "langchain-py")) == (2, 0, 0)
    chats[TRIP] += THANKS
    assert use_other({TRIP: THANKS, OTHER: []}) == chats
    assert counts(chatcodec.migrate(other, address, options.get("to"))) == (1, 1, 0)
    assert use({TRIP: [], OTHER: []}) == chats


def test_the_class_carries_on_the_target(library, other_side):
    use, address, options, chats = library
    use_other, other = other_side
    use_other(chats)
    assert counts(chatcodec.migrate(other, address, **options)) == (2, 0, 0)
    assert counts(chatcodec.migrate(other, address, **options)) == (0, 2, 0)
    use_other({TRIP: THANKS})
    assert counts(chatcodec.migrate(other, address, **options)) == (1, 1, 0)
    chats[TRIP] += THANKS + WELCOME
    assert use({TRIP: WELCOME, OTHER: []}) == chats
    assert counts(chatcodec.migrate(address, other)) == (1, 1, 0)
    assert use_other({TRIP: [], OTHER: []}) == chats
