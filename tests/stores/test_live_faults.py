"""The next run completes one that was killed or lost its server: nothing lost, doubled or partial."""

import random
import subprocess
import sys
import time

import pytest

import chatcodec
from chatcodec.stores.base import StoreError
from chatcodec.stores.opening import open_target
from tests.stores.chats import source_file, texts_in

pytestmark = pytest.mark.live

CHATS = {f"chat-{number}": [f"{number} says {turn}" for turn in range(6)] for number in range(700)}
SERVERS = [
    ("redis", "langchain-py-redis"),
    ("redis_json", "langchain4j-redis"),
    ("mongodb", "langchain-py-mongodb"),
    ("mongodb", "langchain-js-mongodb"),
    ("postgres", "langgraph"),
]
FILES = [
    ("chats", "folder"),
    ("out.jsonl", "jsonl"),
    ("history.json", "langchain-js-file"),
    ("g.db", "langgraph"),
]

# It tells when it has begun, so that the kill lands in the work and not in the imports.
RUN = """
import sys, chatcodec
def announce(conversation, first=[True]):
    if first and first.pop():
        print(flush=True)
source, target, to, layout = sys.argv[1:]
chatcodec.migrate(source, target, to or None, target_layout=layout, hook=announce)
"""


@pytest.mark.parametrize(("where", "layout"), SERVERS + FILES)
def test_kill_at_random_moments(request, tmp_path, where, layout):
    target = request.getfixturevalue(f"{where}_url") if (where, layout) in SERVERS else str(tmp_path / where)
    to = "openai" if layout in ("folder", "jsonl") else None
    source = source_file(tmp_path, CHATS)
    dice = random.Random(1)
    killed = 0
    for _ in range(6):
        command = [sys.executable, "-c", RUN, source, target, to or "", layout]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
            assert run.stdout.readline()
            time.sleep(dice.uniform(0, 0.5))
            run.kill()
        killed += run.returncode == -9
    assert killed
    with open_target(target, to, layout, writable=False) as store:
        found = {record.id: len(chatcodec.decode(record.data)) for record in store.fetch(list(CHATS))}
    # Only a document per message, with no transaction, can leave one conversation's start.
    assert sum(length != 6 for length in found.values()) <= (layout == "langchain-py-mongodb")
    assert chatcodec.migrate(source, target, to, target_layout=layout).rejected == 0
    assert texts_in(target, layout) == CHATS


@pytest.mark.parametrize(("where", "layout"), SERVERS)
def test_a_server_that_stops_mid_run(request, tmp_path, where, layout):
    server, target = (request.getfixturevalue(f"{where}_{what}") for what in ("server", "url"))
    target += "?serverSelectionTimeoutMS=500" * (where == "mongodb")
    source = source_file(tmp_path, CHATS)
    try:
        with pytest.raises(StoreError):
            chatcodec.migrate(source, target, target_layout=layout, progress=lambda report: server.stop())
    finally:
        server.restart()
    report = chatcodec.migrate(source, target, target_layout=layout)
    assert report.unchanged and report.written and not report.rejected
    assert texts_in(target, layout) == CHATS
