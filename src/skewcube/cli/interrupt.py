"""Ending within a second of Ctrl-C, even while the compiler or a file reader has the thread."""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
# The time that the ordinary KeyboardInterrupt gets to tidy up.
_GRACE_SECONDS = 0.6
_SHOW_CURSOR = b"\x1b[?25h"


@contextmanager
def prompt_interrupt() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    watched, signalled = socket.socketpair()
    signalled.setblocking(False)
    finished = threading.Event()

    def watch() -> None:
        with watched:
            while number := watched.recv(1):
                if number[0] == signal.SIGINT and not finished.wait(_GRACE_SECONDS):
                    os.write(2, _SHOW_CURSOR * os.isatty(2) + b"\nskewcube: Interrupted.\n")
                    os._exit(INTERRUPTED)

    earlier = signal.set_wakeup_fd(signalled.fileno())
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
        signal.set_wakeup_fd(earlier)
        signalled.close()
