"""How the command's process answers signals."""

import signal
import subprocess
import sys

import pytest

SCRIPT = """
import signal, sys, types
from chatcodec.__main__ import run

def main(prog_name):
    try:
        signal.raise_signal({number})
        print("carried on")
    finally:
        signal.raise_signal({number})
        print("tidied")

sys.modules["chatcodec.cli"] = types.SimpleNamespace(main=main)
signal.signal({number}, signal.{inherited})
run()
"""


def signalled(number, inherited):
    script = SCRIPT.format(number=int(number), inherited=inherited)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_that_comes_twice_unwinds_once(number):
    assert signalled(number, "SIG_DFL") == (128 + number, "tidied\n", "")


def test_nohup_is_respected():
    assert signalled(signal.SIGHUP, "SIG_IGN") == (0, "carried on\ntidied\n", "")
