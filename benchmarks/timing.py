"""Contenders take turns, so that noise hits all alike; a ratio is the median of the rounds' ratios."""

import gc
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple


def in_turns(
    *contenders: Callable[[], object], rounds: int, clock: Callable[[], float] = time.process_time
) -> list[list[float]]:
    """Each contender's seconds in each round. By default they are this process's processor time."""
    seconds: list[list[float]] = [[] for _ in contenders]
    turns = list(zip(contenders, seconds, strict=True))
    # The collector stays on, but nobody pays for walking the benchmark's own inputs.
    gc.freeze()
    for _ in range(rounds):
        for contender, taken in turns:
            gc.collect()
            start = clock()
            contender()
            taken.append(clock() - start)
        turns.reverse()
    gc.unfreeze()
    return seconds


def ratio(above: Sequence[float], below: Sequence[float]) -> float:
    return median(a / b for a, b in zip(above, below, strict=True))


def on_each(function: Callable[[Any], object], inputs: Iterable[Any]) -> Callable[[], None]:
    """A contender that calls `function` on each input and keeps no result. The first call warms it up."""
    inputs = list(inputs)
    if len(inputs) > 1:
        function(inputs[0])

    def contender() -> None:
        for item in inputs:
            function(item)

    return contender


class Finished(NamedTuple):
    seconds: float
    # The peak memory of the process and of each of its workers.
    megabytes: list[float]
    output: bytes


def python(*arguments: object) -> Finished:
    """Run a Python process, which must succeed. Memory is read from Linux's /proc."""
    command = [sys.executable, *map(str, arguments)]
    peaks: dict[int, float] = {}
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while True:
            try:
                output, errors = process.communicate(timeout=0.05)
                break
            except subprocess.TimeoutExpired:
                _note_peaks(process.pid, peaks)
    if process.returncode:
        raise RuntimeError(f"{command} ended with status {process.returncode}: {errors.decode()[-2000:]}")
    return Finished(time.perf_counter() - start, list(peaks.values()), output)


def _note_peaks(pid: int, peaks: dict[int, float]) -> None:
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peaks[pid] = int(found[1]) * 1024 / 1e6
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                _note_peaks(int(child), peaks)
