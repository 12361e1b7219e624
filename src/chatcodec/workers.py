"""Run a function over a stream of items on several cores, keeping their order."""

import os
import pickle
import signal
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from chatcodec.model.errors import ChatcodecError

if TYPE_CHECKING:
    from multiprocessing import Process
    from socket import socket

Item = TypeVar("Item")
Output = TypeVar("Output")

STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]

# How many outputs per worker may wait for a slow earlier one. It bounds memory.
_LEAD = 4
_PIPE_BYTES = 2 * 2**20
# What a pipe raises when its other end has gone.
_BROKEN = (EOFError, OSError, pickle.UnpicklingError)


class WorkerError(ChatcodecError):
    """A worker process ended before its work was done."""


class _Raised:
    """An exception that waits for its turn among the outputs."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Output], items: Iterable[Item], jobs: int | None = None, *, few: int = 4
) -> Generator[Output, None, None]:
    """Like `map`, in up to `jobs` processes (default: one per core), or in this one for `few` items or fewer.

    Outputs, and exceptions from `function` or `items`, come in the same order for any `jobs`. Make each
    item a batch of ten milliseconds' work or more. The function, items and outputs must pickle. Closing the
    generator (see `contextlib.closing`) ends the workers at once.
    """
    jobs = jobs or cores()
    _keep_freed_memory()
    if jobs == 1:
        yield from map(function, items)
        return
    tasks = _deferring_errors(items)
    first = list(islice(tasks, few + 1))
    if len(first) <= few:
        yield from (function(_unwrap(task)) for task in first)
        return
    tasks = chain(iter(first), tasks)
    del first
    pool = _Pool(function, jobs)
    try:
        yield from pool.run(tasks)
    finally:
        pool.stop()


def _keep_freed_memory() -> None:
    # glibc hands a freed batch back to the system, and pays a page fault for every 4 KiB of the next one,
    # unless it has seen a larger block freed before (see M_MMAP_THRESHOLD in mallopt(3)).
    bytes(16 * 2**20)


def _deferring_errors(items: Iterable[Item]) -> Iterator[Item | _Raised]:
    try:
        yield from items
    except Exception as error:
        yield _Raised(error)


def _unwrap(value: Item | _Raised) -> Item:
    if isinstance(value, _Raised):
        raise value.error
    return value


class _Pool(Generic[Item, Output]):
    """Workers that each have a pipe of their own and one item at a time.

    The pools of the standard library share one result pipe, and wait for ever when a worker is killed while
    it writes there. Here a dead worker's pipe just ends.
    """

    def __init__(self, function: Callable[[Item], Output], jobs: int) -> None:
        self._function = function
        self._jobs = jobs
        self._workers: dict[socket, Process] = {}
        self._busy: dict[socket, int] = {}
        self._done: dict[int, Output | _Raised] = {}
        self._turn = 0

    def run(self, tasks: Iterator[Item | _Raised]) -> Iterator[Output]:
        for number, task in enumerate(tasks):
            while number - self._turn >= _LEAD * self._jobs:
                self._collect()
                yield from self._ready()
            if len(self._busy) == self._jobs:
                self._collect()
            if isinstance(task, _Raised):
                self._done[number] = task
            else:
                self._send(number, task)
            yield from self._ready()
        while self._busy:
            self._collect()
            yield from self._ready()

    def stop(self) -> None:
        for process in self._workers.values():
            process.kill()
        for pipe, process in self._workers.items():
            process.join()
            pipe.close()

    def _ready(self) -> Iterator[Output]:
        while self._turn in self._done:
            self._turn += 1
            yield _unwrap(self._done.pop(self._turn - 1))

    def _send(self, number: int, item: Item) -> None:
        pipe = next((pipe for pipe in self._workers if pipe not in self._busy), None) or self._start()
        try:
            _put(pipe, item)
        except OSError:
            raise self._died(pipe) from None
        self._busy[pipe] = number

    def _collect(self) -> None:
        from multiprocessing.connection import wait

        ready: list[Any] = wait(list(self._busy))
        for pipe in ready:
            try:
                self._done[self._busy.pop(pipe)] = _take(pipe)
            except _BROKEN:
                raise self._died(pipe) from None

    def _start(self) -> "socket":
        from multiprocessing import Process
        from socket import SO_SNDBUF, SOL_SOCKET, socketpair

        ours, theirs = socketpair()
        for end in (ours, theirs):
            # An application may have given all its sockets a timeout.
            end.settimeout(None)
            # Room for a whole batch, as far as the system allows, spares both sides taking turns.
            with suppress(OSError):
                end.setsockopt(SOL_SOCKET, SO_SNDBUF, _PIPE_BYTES)
        process = Process(target=_serve, args=(self._function, theirs, [ours, *self._workers]), daemon=True)
        with _signals_held():
            process.start()
            self._workers[ours] = process
        theirs.close()
        return ours

    def _died(self, pipe: "socket") -> WorkerError:
        process = self._workers[pipe]
        process.join(1)
        code = process.exitcode or 0
        end = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
        return WorkerError(f"a worker process {end}; if memory ran out, try again with --jobs 1")


@contextmanager
def _signals_held() -> Iterator[None]:
    """Python prints and then drops what a handler raises inside a fork, so a Ctrl-C there would be lost."""
    held: list[int] = []
    handlers = {}
    # Only the main thread may set handlers, and no other runs them.
    with suppress(ValueError):
        for number in STOP_SIGNALS:
            if callable(signal.getsignal(number)):
                handlers[number] = signal.signal(number, lambda number, _: held.append(number))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for caught in held:
            signal.raise_signal(caught)


def _put(pipe: "socket", value: object) -> None:
    # On a file, pickle passes long bytes without a copy. The pipes of multiprocessing make three.
    with pipe.makefile("wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def _take(pipe: "socket") -> Any:
    with pipe.makefile("rb") as file:
        return pickle.load(file)


def _serve(function: Callable[[Any], Any], pipe: "socket", parents_ends: "list[socket]") -> None:
    # Ctrl-C reaches every process of the terminal, and the parent alone answers it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # With these closed, the pipe ends when the parent dies, and this process with it.
    for end in parents_ends:
        end.close()
    _keep_freed_memory()
    with suppress(*_BROKEN):
        while True:
            item = _take(pipe)
            try:
                output = function(item)
            except Exception as error:
                output = _Raised(error)
            _put(pipe, output)
