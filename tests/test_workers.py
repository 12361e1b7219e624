import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count, islice

import pytest

from chatcodec.workers import WorkerError, ordered_map


def process_id(_):
    return os.getpid()


def slow_at_first(number):
    time.sleep(0.1 if number == 0 else 0)
    return number


def fail_at_seven(number):
    if number == 7:
        raise ValueError("seven")
    return number


def die_at_seven(number):
    if number == 7:
        os.kill(os.getpid(), signal.SIGKILL)
    return number


def break_off_at(end):
    yield from range(end)
    raise ValueError("cut short")


def until_error(outputs):
    seen = []
    with pytest.raises(ValueError) as raised:
        for output in outputs:
            seen.append(output)
    return seen, str(raised.value)


@pytest.mark.parametrize("jobs", [1, 2, 3])
def test_order_is_kept_behind_a_slow_item(jobs):
    assert list(ordered_map(slow_at_first, range(40), jobs)) == list(range(40))


def test_few_items_start_no_workers():
    assert set(ordered_map(process_id, range(4), 2)) == {os.getpid()}


def test_many_items_use_every_worker():
    used = set(ordered_map(process_id, range(20), 3))
    assert len(used) == 3
    assert os.getpid() not in used


def test_items_larger_than_a_pipe_pass_both_ways():
    items = [bytes([number]) * 2**21 for number in range(6)]
    assert list(ordered_map(bytes, items, 2)) == items


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_error_of_the_function_comes_in_its_turn(jobs):
    assert until_error(ordered_map(fail_at_seven, range(20), jobs)) == (list(range(7)), "seven")


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("end", [2, 9])
def test_an_error_of_the_items_comes_in_its_turn(jobs, end):
    assert until_error(ordered_map(int, break_off_at(end), jobs)) == (list(range(end)), "cut short")


def test_a_dead_worker_ends_the_run_and_the_others():
    with pytest.raises(WorkerError, match="killed by signal 9"):
        list(ordered_map(die_at_seven, count(), 2))
    assert multiprocessing.active_children() == []


def die_while_answering(_):
    class Fatal:
        def __reduce__(self):
            os.kill(os.getpid(), signal.SIGKILL)

    return [bytes(2**20), Fatal()]


def test_a_worker_that_dies_in_the_middle_of_its_output():
    with pytest.raises(WorkerError, match="killed by signal 9"):
        list(ordered_map(die_while_answering, count(), 2))


def test_workers_that_start_afresh_as_on_macos_and_windows(monkeypatch):
    monkeypatch.setattr(multiprocessing, "Process", multiprocessing.get_context("spawn").Process)
    assert list(ordered_map(abs, range(-9, 0), 2)) == list(range(9, 0, -1))


def test_reading_stays_close_behind_a_slow_item_and_closing_ends_the_workers():
    items = count()
    with closing(ordered_map(slow_at_first, items, 2)) as outputs:
        assert list(islice(outputs, 1)) == [0]
    assert next(items) < 12
    assert multiprocessing.active_children() == []


def test_a_ctrl_c_while_a_worker_starts_is_not_lost():
    script = """
import multiprocessing, os, signal
from chatcodec.workers import ordered_map

multiprocessing.set_start_method("fork")
signal.signal(signal.SIGINT, signal.default_int_handler)
interrupt = lambda: signal.raise_signal(signal.SIGINT)
os.register_at_fork(after_in_parent=interrupt, after_in_child=interrupt)
try:
    print(list(ordered_map(abs, range(9), 2)))
except KeyboardInterrupt:
    print("interrupted")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("interrupted\n", "")


def test_workers_start_from_any_thread():
    with ThreadPoolExecutor() as threads:
        assert threads.submit(list, ordered_map(abs, range(9), 2)).result() == list(range(9))
