"""The `chatcodec` command as a process of its own, which is also `python -m chatcodec`."""

import gc
import os
import signal
import sys
import time

from chatcodec.workers import STOP_SIGNALS

# `timeout`, `uv run` and a closing terminal each send a signal that the process gets from its group too.
_ECHO_SECONDS = 1


def run() -> None:
    # Parsed JSON has no cycles, and looking for them takes a fifth of the time on a large document.
    # Set this early, it also spares the imports.
    gc.set_threshold(100_000)
    _unwind_on_signals()
    _hold_closed_streams()
    try:
        from chatcodec.cli import main

        main(prog_name="chatcodec")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        # Or Python walks every module's objects on its way out, several times.
        gc.freeze()


def _unwind_on_signals() -> None:
    """Let each request to stop end workers and remove unfinished files, and no echo of it cut that short."""
    deaf_until = 0.0

    def stop(number: int, _: object) -> None:
        nonlocal deaf_until
        if time.monotonic() >= deaf_until:
            deaf_until = time.monotonic() + _ECHO_SECONDS
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    for number in STOP_SIGNALS:
        # What `nohup` or a shell has ignored stays so.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)


def _hold_closed_streams() -> None:
    """Python has None for a stream that the caller closed, and the next file would get its descriptor.

    The stand-ins for data are opened the wrong way round, so that using one is an error and no silent loss.
    """
    for name, mode, access in (
        ("stdin", "r", os.O_WRONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    ):
        if getattr(sys, name) is None:
            # A folder takes the descriptor, so that /dev/stdin and /dev/stdout fail too.
            os.open(os.sep, os.O_RDONLY)
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode, errors="backslashreplace"))


if __name__ == "__main__":
    run()
