"""A progress bar on standard error, for work that lasts."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any

lazy from rich.console import Console
lazy from rich.live import Live
lazy from rich.progress_bar import ProgressBar
lazy from rich.table import Table
lazy from rich.text import Text

from skewcube.runtime.progress import Listener, is_heard, listener, listening

# How long a command, and a call from Python, run before they show a bar.
_COMMAND_QUIET, _CALL_QUIET = 0.5, 2.0
# Where there is no terminal to redraw, a line of text this often.
_LOG_SECONDS = 30.0


class _Display(Listener):
    """Workers only add to a number. A thread of its own draws it."""

    def __init__(self, quiet: float) -> None:
        self._quiet = quiet
        self._lock, self._closed = Lock(), Event()
        self._stage: tuple[str, float | None, float] = ("Starting", None, monotonic())
        self._done, self._told = 0.0, False
        show = self._rewrite if _in_notebook() else self._draw if _in_terminal() else self._log
        self._thread = Thread(target=show, daemon=True)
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

    def _rewrite(self) -> None:
        """A notebook cannot move the cursor, but it can start a line again."""
        line = ""
        while not self._closed.wait(_COMMAND_QUIET if line else self._quiet):
            label, _, words = self._status()
            line = f"{label}... {words}".ljust(len(line))
            print(line, end="\r", file=sys.stderr, flush=True)
        if line:
            print(" " * len(line), end="\r", file=sys.stderr, flush=True)

    def _draw(self) -> None:
        if self._closed.wait(self._quiet):
            return

        def line() -> Any:
            label, share, words = self._status()
            grid = Table.grid(padding=(0, 1))
            grid.add_row(Text(label), ProgressBar(share and 1.0, share or 0, width=30), Text(words))
            return grid

        with Live(
            console=Console(stderr=True), transient=True, redirect_stdout=False, get_renderable=line
        ):
            self._closed.wait()


def _in_notebook() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel")


def _in_terminal() -> bool:
    return bool(getattr(sys.stderr, "isatty", bool)())


@contextmanager
def progress_for_people() -> Iterator[None]:
    """Show a call's progress if someone is watching, and nothing else listens. It can decorate."""
    watched = not is_heard() and (_in_notebook() or _in_terminal())
    with shown_progress(_CALL_QUIET) if watched else nullcontext():
        yield


@contextmanager
def shown_progress(quiet: float = _COMMAND_QUIET) -> Iterator[None]:
    display = _Display(quiet)
    try:
        with listening(display):
            yield
    finally:
        display.close()


def end_progress() -> None:
    """Clear the bar, so that results can be printed."""
    if isinstance(display := listener(), _Display):
        display.close()
