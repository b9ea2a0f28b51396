"""Indices for a column, read from Arrow's buffers in a tenth of the time of Polars' own casts."""

from collections.abc import Iterator
from typing import Any

import nanoarrow
import numpy as np
import polars as pl

from skewcube.kernels.columns.texts import hash_texts, index_texts
from skewcube.kernels.count.codes import tally
from skewcube.runtime.arrays import read_only

_HashTable = tuple[np.ndarray, np.ndarray]

_ALL_VALID = np.empty(0, np.uint8)
_FIRST_TEXTS = 1 << 10
# Chunks of fewer rows than this, on average, are quicker joined than read one by one.
_SHORT_CHUNK = 1 << 12


class _Exported:
    """One Arrow array. Its buffers last as long as this does."""

    def __init__(self, array: Any) -> None:
        self.array, self.view, self.rows = array, array.view(), array.length
        self.valid = self.bits(0) if array.null_count else _ALL_VALID

    def bits(self, buffer: int) -> np.ndarray:
        start, spare = divmod(self.array.offset, 8)
        packed = np.frombuffer(self.view.buffer(buffer), np.uint8, offset=start)
        return np.unpackbits(packed, count=spare + self.rows, bitorder="little")[spare:]

    def items(self, dtype: Any, each: int = 1) -> np.ndarray:
        start = each * self.array.offset
        return np.frombuffer(self.view.buffer(1), dtype)[start : start + each * self.rows]

    def texts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The views, the addresses of the long texts' buffers, and which rows are valid."""
        buffers = np.array(self.array.buffers[2:], np.int64)
        return read_only(self.items(np.uint64, 2)), buffers, self.valid


class _Texts:
    """A series of text, chunk by chunk."""

    def __init__(self, series: pl.Series) -> None:
        self.rows = len(series)
        series = series.rechunk() if self.rows < _SHORT_CHUNK * series.n_chunks() else series
        self._chunks = [_Exported(own) for own in nanoarrow.c_array_stream(series)]

    def __iter__(self) -> Iterator[tuple[slice, tuple[np.ndarray, np.ndarray, np.ndarray]]]:
        end = 0
        for chunk in self._chunks:
            yield slice(end, end := end + chunk.rows), chunk.texts()

    def index(self, count: int, adding: bool, table: _HashTable) -> tuple[np.ndarray, int]:
        """The indices and the number of texts known, as `index_texts` gives them."""
        indices = np.empty(self.rows, np.uint32)
        for rows, texts in self:
            if count >= 0:
                count = index_texts(*texts, rows.start, count, adding, *table, indices[rows])
        return indices, count


def _index_type(size: int) -> Any:
    """Having only two keeps compilation short."""
    return np.uint32 if size > 255 else np.uint8


def _finished(indices: np.ndarray, size: int) -> np.ndarray:
    """With `size` for a missing text."""
    narrow = indices.astype(_index_type(size), copy=False)
    return read_only(np.minimum(narrow, narrow.dtype.type(size), out=narrow))


def stored_indices(series: pl.Series, size: int) -> np.ndarray:
    """Booleans, whole numbers below `size` or an Enum's indices, with `size` for a missing one."""
    (column,) = map(_Exported, nanoarrow.c_array_stream(series.rechunk()))
    stored, dtype = column.view.storage_type, _index_type(size)
    indices = column.bits(1) if stored == "bool" else column.items(stored)
    indices = indices.astype(dtype, copy=False)
    return read_only(np.where(column.valid, indices, dtype(size)) if column.valid.size else indices)


def text_indices(series: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Number the texts in order of first use. Also returns the first row of each."""
    column, room = _Texts(series), _FIRST_TEXTS
    while (found := column.index(0, True, table := _hash_table(room)))[1] < 0:
        room = min(32 * room, column.rows)
    return _finished(*found), table[1][: found[1], 2].copy()


def known_text_indices(series: pl.Series, texts: list[str]) -> np.ndarray:
    """Each row's place among some distinct texts. Any other text comes next, and then missing."""
    known, table = _Texts(pl.Series(texts, dtype=pl.String)), _hash_table(len(texts))
    known.index(0, True, table)
    return _finished(_Texts(series).index(len(texts), False, table)[0], len(texts) + 1)


def text_hashes(series: pl.Series) -> np.ndarray:
    """A hash of each text that no version of any library can change."""
    hashes = np.zeros(len(series), np.uint64)
    for rows, texts in _Texts(series):
        hash_texts(*texts, hashes[rows])
    return hashes


def tallied(indices: np.ndarray, size: int, weights: np.ndarray | None = None) -> np.ndarray:
    """The rows, or the weight, at each index up to `size`."""
    if weights is not None or size > max(4096, len(indices) // 16):
        return np.bincount(indices, weights, size + 1)
    counts = np.empty((4, size + 1), np.int32)
    tally(indices, counts)
    return counts[0]


def _hash_table(room: int) -> _HashTable:
    slots = max(8 * _FIRST_TEXTS, 2 << room.bit_length())
    return np.full(slots, -1, np.int32), np.empty((room, 3), np.uint64)
