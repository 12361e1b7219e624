"""A child process that answers each line with a line."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from chatcodec.model import UsageError, jsontext

_STDERR_TAIL_BYTES = 400


class ProgramFault(Exception):
    """The program broke the protocol, so its later answers cannot be trusted."""


class Program:
    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self._timeout = timeout
        # A file never fills up and blocks a program that logs a lot.
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=self._stderr, start_new_session=True
            )
        except OSError as error:
            self._stderr.close()
            raise UsageError(f"cannot start {command[0]}: {error.strerror}") from None
        assert self._process.stdin and self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        # One writes while the other reads: a program may start to answer before it has read a long line.
        self._threads = ThreadPoolExecutor(2)

    def ask(self, line: bytes) -> bytes:
        self._threads.submit(self._send, line)
        reading = self._threads.submit(self._stdout.readline, jsontext.MAX_DOCUMENT_BYTES)
        try:
            answer = reading.result(self._timeout)
        except TimeoutError:
            raise ProgramFault(f"no answer in {self._timeout:g} s; is each line flushed?") from None
        if not answer:
            raise ProgramFault(self._last_words())
        return answer

    def finish(self) -> None:
        """End the input and give the program time to clean up."""
        self._threads.submit(self._stdin.close)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(self._timeout)

    def kill(self) -> None:
        if sys.platform == "win32":
            self._process.kill()
        else:
            # The whole group, since a wrapper such as mvn or npm leaves a child that holds the pipes.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._threads.shutdown()
        for stream in self._stdin, self._stdout, self._stderr:
            with suppress(BrokenPipeError):
                stream.close()

    def _send(self, line: bytes) -> None:
        self._stdin.write(line + b"\n")
        self._stdin.flush()

    def _last_words(self) -> str:
        try:
            ending = f"exited with status {self._process.wait(self._timeout)}"
        except subprocess.TimeoutExpired:
            ending = "closed its output"
        self._stderr.seek(max(0, self._stderr.seek(0, os.SEEK_END) - _STDERR_TAIL_BYTES))
        tail = " ".join(self._stderr.read().decode(errors="replace").split())
        return f"{ending}: {tail}" if tail else ending
