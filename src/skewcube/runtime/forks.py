"""Working in a fresh interpreter, since Polars' threads do not survive a fork.

A forked process that hands them any work waits forever. The interpreter is a plain subprocess,
because the workers of a `multiprocessing` pool may not have children of that kind.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

from skewcube.errors import InputError, LimitError, SkewcubeError

_FORKED_WITHOUT_EXEC = 0x40
_REMEDY = "Pass a table that is in memory, or start the process with 'spawn'."


def _began_as_fork() -> bool:
    """For a fork that came before this module was imported. Only Linux tells."""
    with suppress(OSError):
        flags = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]
        return bool(int(flags) & _FORKED_WITHOUT_EXEC)
    return False


def _note_fork() -> None:
    global _stranded
    _stranded = "polars" in sys.modules


_stranded = "polars" in sys.modules and _began_as_fork()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def polars_is_stranded() -> bool:
    """Whether this process may have inherited Polars without its threads."""
    return _stranded


def require_polars_threads(what: str) -> None:
    """Refuse work that cannot move to a fresh process, and would hang in this one."""
    if _stranded:
        raise InputError(f"A forked process cannot read {what}. {_REMEDY}")


def fresh_interpreter(main: Callable[[], None], **streams: Any) -> subprocess.Popen[bytes]:
    """Start one on a function of this package."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {main.__module__} import {main.__name__} as f; f()"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,  # Ctrl-C lands here alone.
        **streams,
    )


def in_fresh_process(
    work: Callable[[Any], Iterable[Any]], callback: Callable[[Any], Any] | None = None
) -> Generator[Any]:
    """Yield what `work(callback)` yields in a new interpreter, and raise what it raises.

    `callback` runs here, once for each distinct argument, so it need not pickle.
    """
    try:
        job = pickle.dumps(work)
    except Exception as error:
        raise _unreadable(error) from error
    process = fresh_interpreter(_serve, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin and process.stdout
    try:
        _send(process.stdin, job)
        while (message := pickle.load(process.stdout)) is not None:
            kind, value = message
            if kind == "raise":
                raise value
            if kind == "yield":
                yield value
            elif callback:
                _send(process.stdin, callback(value))
    except (EOFError, BrokenPipeError, pickle.UnpicklingError) as error:
        raise LimitError(
            f"The process that reads for this forked one ended early, perhaps for want of memory. "
            f"{_REMEDY}"
        ) from error
    finally:
        process.kill()
        process.wait()
        process.stdout.close()
        with suppress(BrokenPipeError):
            process.stdin.close()


def _unreadable(error: Exception) -> InputError:
    return InputError(f"A forked process cannot read this: {error}. {_REMEDY}")


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve() -> None:
    """The other end of `in_fresh_process`."""
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Nothing that the work prints may get among the replies.

    @cache
    def callback(argument: object) -> object:
        _send(replies, ("call", argument))
        return pickle.load(requests)

    try:
        for value in pickle.loads(pickle.load(requests))(callback):
            _send(replies, ("yield", value))
    except Exception as error:
        _send(replies, ("raise", error if isinstance(error, SkewcubeError) else _unreadable(error)))
    else:
        _send(replies, None)
