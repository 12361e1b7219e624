"""Time `chatcodec migrate` on LangChain's SQLite table, beside a script that uses langchain-core.

    python -m benchmarks.migration [MESSAGES]

The default of a million messages needs about 3 GB in the temporary folder. Memory is read from Linux's /proc.
"""

import json
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from benchmarks.inputs import mixed_agent_chats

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


def make_store(path: Path, messages: int, seed: int = 1) -> int:
    """Write that many messages as SQLChatMessageHistory does, and return the number of conversations."""
    from langchain_core.messages import convert_to_messages, messages_to_dict

    chats = [
        list(map(json.dumps, messages_to_dict(convert_to_messages(chat))))
        for chat in mixed_agent_chats(seed, _OPEN_AT_ONCE)
    ]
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


def _note_peaks(pid: int, peaks: dict[int, int]) -> None:
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peaks[pid] = int(found[1])
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            _note_peaks(int(child), peaks)


def timed(*arguments: Any) -> tuple[float, float, bytes]:
    """A Python process's seconds, its and its workers' peak memory summed in MB, and its output."""
    peaks: dict[int, int] = {}
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        while True:
            try:
                output, _ = process.communicate(timeout=0.05)
                break
            except subprocess.TimeoutExpired:
                _note_peaks(process.pid, peaks)
    if process.returncode:
        raise RuntimeError(f"{arguments} ended with status {process.returncode}")
    return time.perf_counter() - start, sum(peaks.values()) * 1024 / 1e6, output


def migration(source: Path, target: Path, to: str, messages: int, *options: str) -> dict[str, float]:
    """One whole command, which must write and read back exactly that many messages."""
    seconds, megabytes, output = timed(
        "-m", "chatcodec", "migrate", source, target, "--to", to, "--json", *options
    )
    if (written := json.loads(output)["messages_written"]) != messages:
        raise RuntimeError(f"{written} messages were written, not {messages}")
    return {"seconds": seconds, "megabytes": megabytes}


def to_langchain4j(messages: int = 1_000_000) -> dict[str, float]:
    """message_store to chat_memory, at this size and a tenth of it; then a rerun, with nothing to add."""
    runs = []
    for size in (messages // 10, messages):
        with tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "source.db"), Path(folder, "target.db")
            make_store(source, size)
            runs.append(migration(source, target, "langchain4j", size))
            if size == messages:
                runs.append(migration(source, target, "langchain4j", 0))
    small, large, rerun = runs
    return large | {"times_a_tenth": large["seconds"] / small["seconds"], "rerun_seconds": rerun["seconds"]}


def to_openai_lines(messages: int = 1_000_000) -> dict[str, float]:
    """message_store to JSON Lines: all cores, one core, and the langchain-core script."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "source.db"), Path(folder, "out.jsonl")
        make_store(source, messages)
        rival = timed("-c", RIVAL, source, target)[0]
        target.unlink()
        ours = migration(source, target, "openai", messages)
        target.unlink()
        alone = migration(source, target, "openai", messages, "--jobs", "1")
    return ours | {
        "rival_seconds": rival,
        "speedup": rival / ours["seconds"],
        "speedup_on_one_core": rival / alone["seconds"],
    }


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    for measure in (to_langchain4j, to_openai_lines):
        figures = ", ".join(f"{name} {value:.1f}" for name, value in measure(size).items())
        print(f"{measure.__name__}, {size:,} messages: {figures}")
