"""`chatcodec migrate` on LangChain's SQLite table, beside a script that uses langchain-core."""

import json
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.inputs import mixed_agent_chats
from benchmarks.report import Run, table, times
from benchmarks.timing import Finished, python, ratio
from benchmarks.with_langchain import from_openai

RIVAL = """
import itertools, json, sqlite3, sys
from langchain_core.messages import convert_to_openai_messages, messages_from_dict

query = "SELECT session_id, message FROM message_store ORDER BY session_id, id"
rows = sqlite3.connect(sys.argv[1]).execute(query)
with open(sys.argv[2], "w") as out:
    for session, group in itertools.groupby(rows, key=lambda row: row[0]):
        messages = messages_from_dict([json.loads(row[1]) for row in group])
        out.write(json.dumps({"id": session, "messages": convert_to_openai_messages(messages)}) + "\\n")
"""
# How many conversations are under way at once, so that their rows interleave.
_OPEN_AT_ONCE = 1000


def make_store(path: Path, messages: int, seed: int) -> int:
    """Write that many messages as SQLChatMessageHistory does, and return the number of conversations."""
    chats = [list(map(json.dumps, from_openai(chat))) for chat in mixed_agent_chats(seed, _OPEN_AT_ONCE)]
    conversations = 0
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE message_store (id INTEGER PRIMARY KEY, session_id TEXT, message TEXT)")
        while messages:
            rows = []
            for chat in chats:
                if kept := chat[:messages]:
                    conversations += 1
                    messages -= len(kept)
                    rows += [(at, f"session-{conversations:08}", text) for at, text in enumerate(kept)]
            insert = "INSERT INTO message_store (session_id, message) VALUES (?, ?)"
            database.executemany(insert, [row[1:] for row in sorted(rows)])
    return conversations


def migrate(source: Path, target: Path, to: str, messages: int, *options: str) -> Finished:
    """One whole command, which must write and read back exactly that many messages."""
    finished = python("-m", "chatcodec", "migrate", source, target, "--to", to, "--json", *options)
    if (written := json.loads(finished.output)["messages_written"]) != messages:
        raise RuntimeError(f"{written} messages were written, not {messages}")
    return finished


def _to_langchain4j(run: Run, source: Path, messages: int) -> Iterator[str]:
    """message_store to chat_memory, at this size and a tenth of it; then a rerun, with nothing to add."""
    small, target = source.with_name("small.db"), source.with_name("target.db")
    make_store(small, messages // 10, run.seed)
    # This compiles the bytecode.
    python("-m", "chatcodec", "migrate", small, target, "--to", "langchain4j", "--dry-run", "--limit", "1")
    tenth = migrate(small, source.with_name("small-target.db"), "langchain4j", messages // 10)
    runs = {
        "a tenth of them": tenth,
        "all": migrate(source, target, "langchain4j", messages),
        "again, with nothing to add": migrate(source, target, "langchain4j", 0),
    }
    target.unlink()
    rows = (
        [name, f"{done.seconds:.1f}", times(done.seconds / tenth.seconds), f"{done.together:.0f} MB"]
        for name, done in runs.items()
    )
    yield table(
        [f"{messages:,} messages to LangChain4j's table", "seconds", "time", "all processes (PSS)"], rows
    )


def _to_openai_lines(run: Run, source: Path, messages: int) -> Iterator[str]:
    """message_store to JSON Lines: the langchain-core script, one core, and all cores."""
    target = source.with_name("out.jsonl")
    contenders = {
        "the script": lambda: python("-c", RIVAL, source, target),
        "`--jobs 1`": lambda: migrate(source, target, "openai", messages, "--jobs", "1"),
        "all cores": lambda: migrate(source, target, "openai", messages),
    }
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(run.rounds(3)):
        for name, contender in contenders.items():
            seconds[name].append(contender().seconds)
            target.unlink()
    rows = (
        [name, f"{median(taken):.1f}", times(ratio(seconds["the script"], taken))]
        for name, taken in seconds.items()
    )
    yield table([f"{messages:,} messages to OpenAI lines", "seconds", "speed over the script"], rows)


def migration(run: Run) -> Iterator[str]:
    """The whole command on LangChain's `message_store` in SQLite, by the wall, with its read-back."""
    for measure, full in ((_to_langchain4j, 1_000_000), (_to_openai_lines, 1_000_000)):
        with tempfile.TemporaryDirectory() as folder:
            source, messages = Path(folder, "source.db"), run.size(full)
            make_store(source, messages, run.seed)
            yield from measure(run, source, messages)
