"""A progress bar on standard error, for work that lasts."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any

from skewcube.runtime.progress import Listener, listener, listening

_QUIET_SECONDS = 0.5
# Where there is no terminal to redraw, a line of text this often.
_LOG_SECONDS = 30.0


class _Display(Listener):
    """Workers only add to a number. A thread of its own draws it."""

    def __init__(self) -> None:
        self._lock, self._closed = Lock(), Event()
        self._stage: tuple[str, float | None, float] = ("Starting", None, monotonic())
        self._done, self._told = 0.0, False
        self._thread = Thread(target=self._draw if sys.stderr.isatty() else self._log, daemon=True)
        self._thread.start()

    def begin(self, label: str, total: float | None) -> None:
        self._stage, self._done = (label, total or None, monotonic()), 0.0

    def advance(self, amount: float) -> None:
        with self._lock:
            self._done += amount

    def compiling(self) -> None:
        if not self._told:
            self._told = True
            print(
                "Compiling kernels. Later runs reuse them if a folder is writable.", file=sys.stderr
            )

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _status(self) -> tuple[str, float | None, str]:
        """The stage, the share of it done if that is known, and the time left in words."""
        label, total, started = self._stage
        if total is None:
            return label, None, ""
        share = min(self._done / total, 1.0)
        seconds = round((monotonic() - started) * (1 - share) / share) if share else 0
        left = f", about {seconds // 60}:{seconds % 60:02} left" if seconds else ""
        return label, share, f"{share:.0%}{left}"

    def _log(self) -> None:
        while not self._closed.wait(_LOG_SECONDS):
            label, _, words = self._status()
            print(f"{label}... {words}", file=sys.stderr)

    def _draw(self) -> None:
        if self._closed.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        def line() -> Any:
            label, share, words = self._status()
            grid = Table.grid(padding=(0, 1))
            grid.add_row(Text(label), ProgressBar(share and 1.0, share or 0, width=30), Text(words))
            return grid

        with Live(
            console=Console(stderr=True), transient=True, redirect_stdout=False, get_renderable=line
        ):
            self._closed.wait()


@contextmanager
def shown_progress() -> Iterator[None]:
    display = _Display()
    try:
        with listening(display):
            yield
    finally:
        display.close()


def end_progress() -> None:
    """Clear the bar, so that results can be printed."""
    if isinstance(display := listener(), _Display):
        display.close()
