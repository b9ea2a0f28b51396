"""Progress of long work, passed to whoever listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Listener:
    """Hears of progress, from any thread. This one ignores it."""

    def begin(self, label: str, total: float | None) -> None:
        """A stage starts, with `total` units of work if that is known."""

    def advance(self, amount: float) -> None:
        """The current stage did `amount` more units."""

    def compiling(self) -> None:
        """A kernel is not in the cache and is about to compile."""


_listener: ContextVar[Listener] = ContextVar("listener")
_SILENT = Listener()
_MANY_STEPS = 4


def listener() -> Listener:
    """The listener of the current call."""
    return _listener.get(_SILENT)


def is_heard() -> bool:
    return listener() is not _SILENT


@contextmanager
def listening(new: Listener) -> Iterator[None]:
    """Send the progress of the enclosed work to `new`."""
    token = _listener.set(new)
    try:
        yield
    finally:
        _listener.reset(token)


def stage(label: str, total: float | None = None) -> Callable[[float], None]:
    """Announce a stage of work, and return the function that advances it."""
    current = listener()
    current.begin(label, total)
    return current.advance


class _Muted(Listener):
    def __init__(self, outer: Listener) -> None:
        self._outer = outer

    def compiling(self) -> None:
        self._outer.compiling()


@contextmanager
def one_stage(label: str, steps: int) -> Iterator[Callable[[float], None]]:
    """A stage in place of those of its steps, unless they are too few to tell the time left."""
    if steps < _MANY_STEPS:
        yield _SILENT.advance
        return
    advance = stage(label, steps)
    with listening(_Muted(listener())):
        yield advance
