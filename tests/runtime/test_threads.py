"""Maps inside maps: they share a call's threads, and end together."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from skewcube.runtime import threads
from skewcube.runtime.deadline import check_time
from skewcube.runtime.threads import at_most, parallel_map


@pytest.fixture(autouse=True)
def eight_cores(monkeypatch):
    with ThreadPoolExecutor(8) as pool:
        monkeypatch.setattr(threads, "thread_count", lambda given=None: given or 8)
        monkeypatch.setattr(threads, "_pool", lambda: pool)
        yield


def test_a_call_takes_no_more_threads_than_it_was_given():
    together, seen = threading.Barrier(3), set()

    def inner(number):
        seen.add(threading.get_ident())
        together.wait(10)
        return number

    with at_most(3):
        for _ in range(2):
            seen.clear()
            numbers = parallel_map(lambda _: parallel_map(inner, range(4), 3), range(3), 3)
            assert numbers == [[0, 1, 2, 3]] * 3 and len(seen) == 3


def test_an_interrupt_ends_the_passes_of_the_other_items():
    started, never, caller = threading.Event(), threading.Event(), threading.get_ident()
    ended = []

    def passes(_):
        started.set()
        for _ in range(1000):
            check_time()
            never.wait(0.01)

    def search(_):
        if threading.get_ident() == caller:
            started.wait(10)
            raise KeyboardInterrupt
        ended.append(parallel_map(passes, range(2)))

    with pytest.raises(KeyboardInterrupt):
        parallel_map(search, range(2))
    assert started.is_set() and not ended
