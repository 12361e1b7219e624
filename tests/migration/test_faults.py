"""After any fault, no conversation is partial or doubled, and a rerun leaves none missing."""

import json
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from chatcodec import migrate
from chatcodec.stores.base import StoreError
from tests.support.databases import Db, counts, texts, turns
from tests.support.servers import PASSWORD

KILLS = 20


def history(count, length):
    """The texts of `count` conversations."""
    return {f"s{n}": [f"{'ua'[at % 2]}{n}.{at} {'x' * 200}" for at in range(length)] for n in range(count)}


def fill(db, conversations):
    return db.add_rows({key: turns(*words) for key, words in conversations.items()})


def command(source, target, to, *options):
    arguments = ["migrate", source, target, "--to", to, "--source-table", "message_store", *options]
    return [sys.executable, "-m", "chatcodec", *map(str, arguments)]


def held(target, table):
    if table == "lines":
        lines = Path(target).read_text().splitlines() if Path(target).exists() else []
        found = {line["id"]: line["messages"] for line in map(json.loads, lines)}
        assert len(found) == len(lines)
        return texts(found)
    if table not in target.tables():
        return {}
    return texts(target.memory() if table == "chat_memory" else target.rows(table))


def start_and_wait_for_the_run(arguments, journal):
    journal.unlink(missing_ok=True)
    process = subprocess.Popen([*arguments, "--journal", journal], stderr=subprocess.PIPE)
    while not journal.exists() and process.poll() is None:
        time.sleep(0.002)
    return process


@pytest.mark.live
@pytest.mark.parametrize(
    ("place", "table"),
    [("same-file", "chat_memory"), ("postgres", "copy"), ("file", "lines")],
)
def test_kill_9_at_random_moments(request, source, tmp_path, place, table):
    """The target starts with the first two messages of some conversations, so kills also hit a catch-up."""
    whole = history(2100, 3)
    begun = {key: whole[key][:2] for key in list(whole)[::29]}
    start = fill(Db(tmp_path / "start.db"), begun)
    fill(source, whole)
    target = {"same-file": source, "file": tmp_path / "out.jsonl"}.get(place)
    target = target or Db(request.getfixturevalue("postgres_url"))
    to, options, flags = "langchain4j", {}, []
    if table == "copy":
        to, options = "langchain-py", {"target_name": table, "target_layout": "langchain-sql"}
        flags = ["--target-table", table]

    def begin():
        if table == "lines":
            target.unlink(missing_ok=True)
        else:
            target.sql(f"DROP TABLE IF EXISTS {table}")
        migrate(start, target, to, source_name="message_store", **options)
        return start_and_wait_for_the_run(command(source, target, to, *flags), tmp_path / "journal.jsonl")

    process, began = begin(), time.monotonic()
    assert process.communicate() and process.returncode == 0
    duration, rng, interrupted = time.monotonic() - began, random.Random(5), 0
    for _ in range(10 * KILLS):
        process = begin()
        time.sleep(rng.uniform(0, duration))
        process.kill()
        # The workers share its standard error, so this also waits for their end.
        process.communicate(timeout=30)
        if process.returncode != -signal.SIGKILL:
            duration *= 0.9
            continue
        dry = migrate(source, target, to, source_name="message_store", dry_run=True, **options)
        found = held(target, table)
        assert begun.keys() <= found.keys()
        assert all(words in (whole[key], begun.get(key)) for key, words in found.items())
        report = migrate(source, target, to, source_name="message_store", **options)
        assert counts(report) == counts(dry)
        assert held(target, table) == whole
        if (interrupted := interrupted + 1) == KILLS:
            break
    assert interrupted == KILLS


@pytest.mark.live
@pytest.mark.parametrize("name", ["postgres", "mariadb"])
@pytest.mark.parametrize("side", ["source", "target"])
def test_a_server_restart_mid_run(request, tmp_path, name, side):
    server = request.getfixturevalue(f"{name}_server")
    remote, local = Db(server.new_database()), Db(tmp_path / "local.db")
    source, target = (remote, local) if side == "source" else (local, remote)
    whole = history(2000, 3)
    fill(source, whole)

    def run(**options):
        return migrate(source, target, target_layout="langchain-sql", **options)

    with pytest.raises(StoreError) as caught:
        run(progress=lambda _report: server.restart())
    assert PASSWORD not in str(caught.value)
    found = held(target, "message_store")
    assert 0 < len(found) < len(whole)
    assert found.items() <= whole.items()
    assert counts(run()) == (len(whole) - len(found), len(found), 0)
    assert held(target, "message_store") == whole


@pytest.mark.parametrize(
    ("name", "to", "table"),
    [
        ("out.db", "langchain4j", "chat_memory"),
        ("out.db", "langchain-py", "message_store"),
        ("out.jsonl", "langchain4j", "lines"),
    ],
)
def test_a_full_disk(source, tmp_path, name, to, table):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    whole = history(1100, 2)
    whole["s1099"][1] += "x" * 300_000
    fill(source, whole)
    target = tmp_path / name if table == "lines" else Db(tmp_path / name)
    done = subprocess.run(
        command(source, target, to), preexec_fn=limit_file_size, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith(f"error: {target}")
    assert "Traceback" not in done.stderr
    found = held(target, table)
    assert found.items() < whole.items()
    assert bool(found) == (table != "lines")
    assert counts(migrate(source, target, to)) == (len(whole) - len(found), len(found), 0)
    assert held(target, table) == whole
