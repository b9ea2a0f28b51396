"""Keeping a library's panic off the screen, where its caller has another way."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Lock

_lock = Lock()


@contextmanager
def quiet_panics() -> Iterator[None]:
    """Silence the process's standard error for a moment. Rust writes there before it raises."""
    with _lock, ExitStack() as stack:
        with suppress(OSError):  # There may be no standard error.
            kept = os.dup(2)
            stack.callback(os.close, kept)
            stack.callback(os.dup2, kept, 2)
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), 2)
        yield
