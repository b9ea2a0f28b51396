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
