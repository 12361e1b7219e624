"""Arguments in the wrong place or of the wrong kind."""

import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from chatcodec.cli import COMMANDS
from tests.support.cli import run

URL = "postgresql://app:s3cret@127.0.0.1:1/chats?password=s3cret"
CHAT = '[{"role": "user", "content": "hi"}]'
CONVERT = "convert chat.json --to openai"
MIGRATE = "migrate chat.json out.jsonl --to openai"
FILES = [
    "convert {} --to openai",
    "detect {}",
    "show {}",
    "check {}",
    "diff chat.json {}",
    CONVERT + " -o {}",
]
FILES_WITHOUT_DASH = [
    CONVERT + " --report {}",
    CONVERT + " --rejects {}",
    MIGRATE + " --journal {}",
    "conform --junit {}",
    "conform --json {}",
    "conform --known-failures {}",
]
NAMES = [
    *(f"{CONVERT} {option} {{}}" for option in ("--to", "--from", "--allow", "--signatures-from")),
    *(f"{MIGRATE} {option} {{}}" for option in ("--to", "--source-layout", "--target-layout")),
    "check chat.json --for {}",
    "diff chat.json chat.json --from-a {}",
    "diff chat.json chat.json --from-b {}",
    "conform --command cat --dialect {}",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("chat.json").write_text(CHAT)


def refusal(command, value):
    done = run(*(word.format(value) for word in command.split()))
    assert (done.status, done.stdout, os.listdir()) == (2, "", ["chat.json"])
    return done.stderr


@pytest.mark.parametrize("command", FILES + FILES_WITHOUT_DASH + NAMES)
def test_a_url_is_sent_to_migrate_without_its_password(command):
    notice = refusal(command, URL)
    assert "a URL goes only in SOURCE or TARGET of chatcodec migrate" in notice
    assert "s3cret" not in notice


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("{}", "No such command 'postgresql://...'."),
        (MIGRATE + " {}", "extra argument (postgresql://...). See"),
        (MIGRATE + " --limit {}", "'postgresql://...' is not"),
    ],
)
def test_a_stray_url_is_shown_without_its_password(command, told):
    assert told in refusal(command, URL)


@pytest.mark.parametrize("command", FILES + FILES_WITHOUT_DASH)
@pytest.mark.parametrize(("value", "told"), [("new/", "is a folder"), (".", "is a folder"), ("", "is empty")])
def test_what_names_no_file_is_refused(command, value, told):
    assert told in refusal(command, value)


@pytest.mark.parametrize("command", FILES_WITHOUT_DASH)
def test_a_dash_makes_no_file_of_that_name(command):
    assert "not '-'" in refusal(command, "-")


def test_an_empty_dialect_does_not_pass_a_program_untested():
    assert "there is no dialect ''" in refusal("conform --command false --dialect {}", "")


@pytest.mark.parametrize("command", ["convert --to openai", "detect", "show", "check"])
def test_input_is_piped_but_not_awaited_from_a_terminal(command):
    piped = run(*command.split(), stdin=CHAT)
    assert piped.status == 0
    assert piped[1:] == run(*command.split(), "-", stdin=CHAT)[1:]
    ends = pty.openpty()
    with open(ends[0]), open(ends[1]) as terminal:
        arguments = [sys.executable, "-m", "chatcodec", *command.split()]
        done = subprocess.run(arguments, stdin=terminal, capture_output=True, text=True, timeout=30)
    assert done.returncode == 2
    assert "Name a file, or pipe one in." in done.stderr


def test_help_sums_up_every_command_in_whole():
    lines = run("--help").stdout.partition("Commands:\n")[2].splitlines()
    assert [line.split()[0] for line in lines] == list(COMMANDS)
    assert not [line for line in lines if line.endswith("...")]
