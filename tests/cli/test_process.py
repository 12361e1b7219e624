"""What only a real process shows: signals, pipes, descriptors and imports."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest

CONVERT = [sys.executable, "-m", "chatcodec", "convert", "--to", "openai"]
LINE = json.dumps([{"type": "human", "data": {"content": "word " * 2000}}]).encode() + b"\n"


@pytest.fixture
def endless(tmp_path):
    """A conversion of endless input that has two workers at work and an unfinished report."""
    process = subprocess.Popen(
        [*CONVERT, "--jobs", "2", "--report", "report.jsonl"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        cwd=tmp_path,
        start_new_session=True,
        # A shell ignores SIGINT for what it runs in the background, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )

    def feed():
        with suppress(BrokenPipeError):
            while True:
                process.stdin.write(LINE * 100)

    feeder = threading.Thread(target=feed)
    feeder.start()
    seen = 0
    while seen < 3 * 2**20 and (output := process.stdout.read(2**20)):
        seen += len(output)
    yield process
    process.kill()
    process.wait()
    feeder.join()


def end_of(process):
    """The status and notices. Workers hold the pipes too, so these end only when every one has gone."""
    if not process.stdout.closed:
        process.stdout.read()
    return process.stderr.read().decode(), process.wait()


def test_ctrl_c(endless, tmp_path):
    os.killpg(endless.pid, signal.SIGINT)
    assert end_of(endless) == ("interrupted\n", 130)
    assert list(tmp_path.iterdir()) == []


def test_termination(endless, tmp_path):
    endless.terminate()
    assert end_of(endless) == ("", 143)
    assert list(tmp_path.iterdir()) == []


def test_closed_pipe(endless, tmp_path):
    endless.stdout.close()
    assert end_of(endless) == ("", 141)
    assert list(tmp_path.iterdir()) == []


def test_workers_do_not_outlive_a_killed_parent(endless):
    endless.kill()
    assert end_of(endless) == ("", -signal.SIGKILL)


@pytest.mark.parametrize("redirect", ["-o chats.jsonl < chats.jsonl", "chats.jsonl >> chats.jsonl"])
def test_a_redirection_does_not_write_over_the_input(tmp_path, redirect):
    (tmp_path / "chats.jsonl").write_bytes(LINE)
    done = subprocess.run(["sh", "-c", f'"$@" {redirect}', "sh", *CONVERT], cwd=tmp_path, capture_output=True)
    assert done.returncode == 2
    assert b"is the same file as the input" in done.stderr
    assert (tmp_path / "chats.jsonl").read_bytes() == LINE


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always-full device")
def test_a_full_disk_is_one_line():
    with open("/dev/full", "wb") as full:
        done = subprocess.run(CONVERT, input=b'["hi"]', stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"error: No space left on device\n")


@pytest.mark.parametrize(
    ("redirect", "status", "output", "notices"),
    [
        ("<&-", 1, b"", b"error: Bad file descriptor\n"),
        (">&-", 1, b"", b"error: Bad file descriptor\n"),
        ("/dev/stdin <&- 2>&-", 2, b"", b""),
        ("-o /dev/stdout >&- 2>&-", 2, b"", b""),
        ("2>&-", 0, b'[{"role":"user","content":"hi"}]\n', b""),
        ("-o out.json >&- 2>&- && cat out.json", 0, b'[{"role":"user","content":"hi"}]\n', b""),
    ],
)
def test_a_closed_stream_fails_only_the_run_that_needs_it(tmp_path, redirect, status, output, notices):
    command = ["sh", "-c", f'"$@" {redirect}', "sh", *CONVERT]
    done = subprocess.run(command, input=b'["hi"]', cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (status, output, notices)


def test_a_small_run_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *CONVERT[1:]]
    done = subprocess.run(command, input=LINE, capture_output=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "click" in loaded
    assert loaded & {"multiprocessing.connection", "rich", "sqlalchemy", "sqlite3", "yaml"} == set()
