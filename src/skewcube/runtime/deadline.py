"""The time limit, which any pass over the rows can see."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from time import monotonic

from skewcube.runtime.threads import check_wanted

_deadline: ContextVar[float] = ContextVar("deadline", default=inf)


class Stopped(Exception):
    """A limit was reached. The search keeps the depths that it finished."""


def deadline_after(started: float, seconds: float | None) -> float:
    return inf if seconds is None else started + seconds


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """Let `check_time` stop the enclosed work, on any thread, once the clock passes this."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def check_time() -> None:
    check_wanted()
    if monotonic() > _deadline.get():
        raise Stopped("time_limit was reached")
