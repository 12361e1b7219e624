"""`chatcodec.migrate` into and out of each store. The servers come from .ci/install-servers."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from statistics import median

import chatcodec
from benchmarks.kinds import write_lines
from benchmarks.report import Run, table, times
from benchmarks.timing import in_turns, ratio
from tests.support import servers

# A server or a file's suffix, the layout, and the dialect that it holds.
_STORES = {
    "folder of files": ("/", "folder", "langchain-py"),
    "SQLite, a row per message": (".db", "langchain-sql", "langchain-py"),
    "SQLite, a row per conversation": (".db", "langchain4j-sql", "langchain4j"),
    "SQLite, LangGraph": (".db", "langgraph", "langchain-py"),
    "PostgreSQL, a row per message": (servers.Postgres, "langchain-postgres", "langchain-py"),
    "PostgreSQL, LangGraph": (servers.Postgres, "langgraph", "langchain-py"),
    "MariaDB, a row per message": (servers.MariaDB, "langchain-sql", "langchain-py"),
    "Redis, lists": (servers.Redis, "langchain-py-redis", "langchain-py"),
    "Redis, JSON": (servers.RedisWithJson, "langchain4j-redis", "langchain4j"),
    "MongoDB, a document per message": (servers.MongoDB, "langchain-py-mongodb", "langchain-py"),
}


def _migrate(source: str, target: str, to: str, messages: int, layout: str | None = None) -> None:
    report = chatcodec.migrate(source, target, to, target_layout=layout)
    if report.messages_written != messages:
        raise RuntimeError(f"{report.messages_written} of {messages} messages: {report.rejections[:1]}")


def _measure(run: Run, folder: str, new_store: Callable[[], str], layout: str, dialect: str) -> list[str]:
    source = f"{folder}/source.jsonl"
    messages = write_lines(Path(source), run.seed, run.size(400))
    rounds = []
    # The first round loads the driver.
    for number in range(1 + run.rounds(3)):
        store, read, copied = new_store(), f"{folder}/read{number}.jsonl", f"{folder}/copied{number}.jsonl"
        moves = [(source, store, dialect, messages, layout), (store, read, "openai", messages)]
        moves.append((source, copied, "openai", messages))
        contenders = (lambda move=move: _migrate(*move) for move in moves)
        rounds.append([taken for (taken,) in in_turns(*contenders, rounds=1, clock=time.perf_counter)])
    writing, reading, copying = zip(*rounds[1:], strict=True)
    return [
        cell
        for seconds in (writing, reading)
        for cell in (f"{messages / median(seconds):,.0f}", times(ratio(seconds, copying)))
    ]


def stores(run: Run) -> Iterator[str]:
    """From JSON Lines into the store, read back, and out again as OpenAI lines; one process, by the wall."""
    rows = []
    for name, (place, layout, dialect) in _STORES.items():
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            if isinstance(place, str):
                new_store = map(f"{folder}/store{{}}{place}".format, count()).__next__
            else:
                new_store = stack.enter_context(servers.running(place)).new_database
            rows.append([name, *_measure(run, folder, new_store, layout, dialect)])
    over = "time over file to file"
    yield table(["store", "messages written a second", over, "messages read a second", over], rows)
