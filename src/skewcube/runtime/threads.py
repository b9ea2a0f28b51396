"""One pool of threads for short kernels that release the GIL.

Numba's own `parallel=True` is avoided: its threading layers abort under concurrent calls or
after a fork, and Ctrl-C has to wait for them.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Event, Lock, Semaphore

from skewcube.runtime.arguments import whole

_POLL_SECONDS = 0.05
# For each map that this work is inside: set once that has failed.
_failures: ContextVar[tuple[Event, ...]] = ContextVar("failures", default=())
# The threads that a call may yet take, however its maps nest.
_allowance: ContextVar[Semaphore | None] = ContextVar("allowance", default=None)


def thread_count(threads: int | None = None) -> int:
    """The threads to use: every core that this process may run on, or fewer on request."""
    cores = os.process_cpu_count() or 1
    return cores if threads is None else min(whole("threads", threads, 1), cores)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), thread_name_prefix="skewcube")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


@contextmanager
def at_most(threads: int | None) -> Iterator[None]:
    """Hold all the enclosed work to this many threads together."""
    token = _allowance.set(None if threads is None else Semaphore(thread_count(threads) - 1))
    try:
        yield
    finally:
        _allowance.reset(token)


class _Abandoned(Exception):
    pass


def check_wanted() -> None:
    """End this thread's item if another thread's has failed, or met Ctrl-C."""
    if any(map(Event.is_set, _failures.get())):
        raise _Abandoned


def watched[Result](
    work: Callable[[], Result], poll: Callable[[], None], halt: Callable[[], None]
) -> Result:
    """Run a long kernel on a thread of its own, and `halt` it at Ctrl-C or when `poll` raises."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(copy_context().run, work)
        try:
            while not wait([running], _POLL_SECONDS).done:
                poll()
                check_wanted()
        finally:
            halt()
        return running.result()


def parallel_map[Item, Result](
    work: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int | None = None,
    waits: bool = False,
) -> list[Result]:
    """Apply `work` to each item, and return the results in order.

    Items are drawn one at a time, so a generator is never held whole. The calling thread works
    too: nested calls cannot deadlock, and Ctrl-C lands as soon as the current items end. Work that
    `waits` on another library's threads gets one more, to fill the gaps.
    """
    extra = thread_count(threads) - 1
    extra += waits and extra > 0
    if isinstance(items, list | tuple | range):
        extra = min(extra, len(items) - 1)
    if allowance := _allowance.get():
        extra = sum(allowance.acquire(blocking=False) for _ in range(extra))
    if extra <= 0:
        return [work(item) for item in items]
    try:
        return _shared_out(work, items, extra)
    finally:
        if allowance:
            allowance.release(extra)


def _shared_out[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], extra: int
) -> list[Result]:
    queue = enumerate(items)
    lock = Lock()
    results: dict[int, Result] = {}
    failed = Event()

    def drain() -> None:
        token = _failures.set((*_failures.get(), failed))
        try:
            while not failed.is_set():
                with lock:
                    entry = next(queue, None)
                if entry is None:
                    return
                results[entry[0]] = work(entry[1])
        except BaseException as error:
            # Unless another thread of this map raises the cause.
            if not (isinstance(error, _Abandoned) and failed.is_set()):
                failed.set()
                raise
        finally:
            _failures.reset(token)

    workers = [_pool().submit(copy_context().run, drain) for _ in range(extra)]
    try:
        drain()
        # A worker that never started is cancelled; the others finish the item in hand.
        failures = [worker.exception() for worker in workers if not worker.cancel()]
    finally:
        failed.set()
        wait([worker for worker in workers if not worker.cancel()])
    for failure in failures:
        if failure is not None:
            raise failure
    return [results[index] for index in range(len(results))]
