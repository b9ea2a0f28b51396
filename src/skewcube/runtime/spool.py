"""Bytes kept on disk until they are needed again."""

import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from threading import Lock
from typing import IO, Any

from skewcube.errors import LimitError


class Spool:
    """One temporary file. It has no name, so it goes however the process ends."""

    def __init__(self) -> None:
        self._lock, self.size = Lock(), 0

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(prefix="skewcube-")  # noqa: SIM115
        weakref.finalize(self, _close, file)
        return file

    def put(self, data: bytes) -> Callable[[], bytes]:
        """Store some bytes, and return the function that brings them back."""
        try:
            with self._lock:
                start = self._file.seek(0, 2)
                self.size += self._file.write(data)
                self._file.flush()
        except OSError as error:
            raise LimitError(
                f"Cannot keep the rows in {tempfile.gettempdir()}: {error.strerror}. "
                "Free some space there, or set TMPDIR to another folder."
            ) from error
        return _Stored(self, start, len(data))

    def get(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


@dataclass(frozen=True)
class _Stored:
    spool: Spool
    start: int
    size: int

    def __call__(self) -> bytes:
        return self.spool.get(self.start, self.size)

    def __reduce__(self) -> Any:
        """Another process cannot open the file, so it gets the bytes themselves."""
        return partial, (bytes, self())


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # A full disk fails the last flush too, and that is already reported.
        file.close()
