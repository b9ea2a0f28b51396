"""Blocks kept on disk."""

import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any

import numpy as np

from skewcube.engine.block import Block
from skewcube.errors import LimitError


class Spill:
    """One temporary file. It has no name, so it goes however the process ends."""

    def __init__(self, memory_limit: float) -> None:
        self.memory_limit = memory_limit  # The bytes of blocks that need not come here.
        self._file: IO[bytes] | None = None

    def close(self) -> None:
        """Give the space back now: a traceback can keep this object alive for long."""
        if self._file is not None:
            _close(self._file)

    def write(self, block: Block) -> Callable[[], Block]:
        """Put a block on disk, and return the function that brings it back."""
        arrays = [block.codes, block.events, block.keys]
        arrays += [] if block.values is None else [block.values]
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(prefix="skewcube-")  # noqa: SIM115
                weakref.finalize(self, _close, self._file)
            places = []
            for array in arrays:
                self._file.write(bytes(-self._file.tell() % 64))
                places.append((array.dtype, self._file.tell(), array.shape))
                self._file.write(array.reshape(-1).data)
            self._file.flush()
        except OSError as error:
            raise LimitError(
                f"Cannot write encoded rows to {tempfile.gettempdir()}: {error.strerror}. "
                "Free some space there, set TMPDIR to another folder, or raise memory_limit."
            ) from error
        return partial(self._read, block.widths, block.rows, places)

    def _read(self, widths: np.ndarray, rows: int, places: list[Any]) -> Block:
        # Mapped, so that a count which needs three axes reads three. Copy-on-write makes the
        # arrays look writable, as the kernels were compiled for.
        codes, events, keys, *values = (
            np.asarray(np.memmap(self._file, dtype, "c", offset, shape))  # type: ignore[call-overload]
            if all(shape)
            else np.empty(shape, dtype)
            for dtype, offset, shape in places
        )
        return Block(widths, rows, codes, events, values[0] if values else None, keys)


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # A full disk fails the last flush too, and that is already reported.
        file.close()
