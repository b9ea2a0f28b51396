"""Sets of columns as sorted rows of an array, in colexicographic order."""

from functools import lru_cache
from math import comb

import numpy as np
from numpy.typing import NDArray

from skewcube.kernels.fourier.parity_count import count_sets, list_sets
from skewcube.runtime.arrays import Floats, Sets, Words
from skewcube.runtime.threads import parallel_map

_WORDS_PER_ITEM = 1 << 24


def all_sets(columns: int, size: int) -> Sets:
    """Every set of `size` columns."""
    sets = np.empty((comb(columns, size), size), np.int32)
    list_sets(np.arange(size, dtype=np.int32), sets)
    return sets


@lru_cache(maxsize=4)
def binomials(columns: int, size: int) -> NDArray[np.int64]:
    """C(column, taken) at [taken, column], for `taken` up to `size`."""
    table = np.zeros((size + 1, columns), np.int64)
    table[0] = 1
    for taken in range(1, size + 1):
        np.cumsum(table[taken - 1, :-1], out=table[taken, 1:])
    return table


def ranks(sets: Sets, columns: int) -> NDArray[np.int64]:
    """Where each set stands in `all_sets`."""
    size = sets.shape[1]
    return binomials(columns, size)[np.arange(1, size + 1), sets].sum(axis=1)


def odd_rows(packed: Words, sets: Sets, threads: int | None = 1) -> NDArray[np.int64]:
    """For each set, the number of rows where an odd number of its columns hold a 1."""
    sets = np.ascontiguousarray(sets, np.int32)
    odd = np.zeros(len(sets), np.int64)
    step = max(1, _WORDS_PER_ITEM // (packed.shape[1] * sets.shape[1]))
    parts = [slice(start, start + step) for start in range(0, len(sets), step)]
    parallel_map(lambda part: count_sets(packed, sets[part], odd[part]), parts, threads)
    return odd


def coefficients(packed: Words, rows: int, sets: Sets, threads: int | None = 1) -> Floats:
    """Each set's Fourier coefficient, on all rows."""
    return (rows - 2 * odd_rows(packed, sets, threads)) / rows
