"""Indices for a column, read from Arrow's buffers in a tenth of the time of Polars' own casts."""

from typing import Any

import nanoarrow
import numpy as np
import polars as pl

from skewcube.kernels.columns.texts import hash_texts, index_texts
from skewcube.runtime.arrays import read_only

_ALL_VALID = np.empty(0, np.uint8)
_FIRST_TEXTS = 1 << 10


class _Exported:
    """A series as one Arrow array. Its buffers last as long as this does."""

    def __init__(self, series: pl.Series) -> None:
        (self.array,) = nanoarrow.c_array_stream(series.rechunk())
        self.view, self.rows = self.array.view(), self.array.length
        self.valid = self.bits(0) if self.array.null_count else _ALL_VALID

    def bits(self, buffer: int) -> np.ndarray:
        start, spare = divmod(self.array.offset, 8)
        packed = np.frombuffer(self.view.buffer(buffer), np.uint8, offset=start)
        return np.unpackbits(packed, count=spare + self.rows, bitorder="little")[spare:]

    def items(self, dtype: Any, each: int = 1) -> np.ndarray:
        start = each * self.array.offset
        return np.frombuffer(self.view.buffer(1), dtype)[start : start + each * self.rows]

    def finished(self, indices: np.ndarray, size: int) -> np.ndarray:
        """With `size` for a missing row. Two index types keep compilation short."""
        dtype = np.uint32 if size > 255 else np.uint8
        indices = indices.astype(dtype, copy=False)
        return read_only(np.where(self.valid, indices, dtype(size)) if self.valid.size else indices)

    def index(
        self, count: int, adding: bool, slots: np.ndarray, keys: np.ndarray, out: np.ndarray
    ) -> int:
        return index_texts(*self.texts(), count, adding, slots, keys, out)

    def texts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The views, the addresses of the long texts' buffers, and which rows are valid."""
        buffers = np.array(self.array.buffers[2:], np.int64)
        return read_only(self.items(np.uint64, 2)), buffers, self.valid


def stored_indices(series: pl.Series, size: int) -> np.ndarray:
    """Booleans, whole numbers below `size` or an Enum's indices, with `size` for a missing one."""
    column = _Exported(series)
    stored = column.view.storage_type
    return column.finished(column.bits(1) if stored == "bool" else column.items(stored), size)


def text_indices(series: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Number the texts in order of first use. Also returns the first row of each."""
    column, room = _Exported(series), _FIRST_TEXTS
    indices = np.empty(column.rows, np.uint32)
    while (count := column.index(0, True, *(table := _hash_table(room)), indices)) < 0:
        room = min(32 * room, column.rows)
    return column.finished(indices, count), table[1][:count, 2].copy()


def known_text_indices(series: pl.Series, texts: list[str]) -> np.ndarray:
    """Each row's place among some distinct texts. Any other text comes next, and then missing."""
    known, column = _Exported(pl.Series(texts, dtype=pl.String)), _Exported(series)
    table, indices = _hash_table(len(texts)), np.empty(column.rows, np.uint32)
    known.index(0, True, *table, np.empty(len(texts), np.uint32))
    column.index(len(texts), False, *table, indices)
    return column.finished(indices, len(texts) + 1)


def text_hashes(series: pl.Series) -> np.ndarray:
    """A hash of each text that no version of any library can change."""
    column = _Exported(series)
    hashes = np.zeros(column.rows, np.uint64)
    hash_texts(*column.texts(), hashes)
    return hashes


def _hash_table(room: int) -> tuple[np.ndarray, np.ndarray]:
    slots = max(8 * _FIRST_TEXTS, 2 << room.bit_length())
    return np.full(slots, -1, np.int32), np.empty((room, 3), np.uint64)
