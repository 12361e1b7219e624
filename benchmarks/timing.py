"""Contenders take turns, so that noise hits all alike; a ratio is the median of the rounds' ratios."""

import gc
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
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
    # Peak memory in MB: of the largest process, and of all with their shared pages counted once.
    largest: float
    together: float
    output: bytes


def python(*arguments: object) -> Finished:
    """Run a Python process, which must succeed. Memory is read from Linux's /proc."""
    command = [sys.executable, *map(str, arguments)]
    largest = together = 0.0
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while True:
            try:
                output, errors = process.communicate(timeout=0.1)
                break
            except subprocess.TimeoutExpired:
                sizes = list(_memory(process.pid))
                largest = max([largest, *(peak for peak, _ in sizes)])
                together = max(together, sum(share for _, share in sizes))
    if process.returncode:
        raise RuntimeError(f"{command} ended with status {process.returncode}: {errors.decode()[-2000:]}")
    return Finished(time.perf_counter() - start, largest, together, output)


def _memory(pid: int) -> Iterator[tuple[float, float]]:
    """For a process and each of its descendants, in MB: its peak so far, and its share of memory now."""
    # It may end between two reads.
    with suppress(OSError, KeyError):
        text = Path(f"/proc/{pid}/status").read_text() + Path(f"/proc/{pid}/smaps_rollup").read_text()
        sizes = {name: int(size) * 1024 / 1e6 for name, size in re.findall(r"(\w+):\s*(\d+) kB", text)}
        yield sizes["VmHWM"], sizes["Pss"]
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from _memory(int(child))
