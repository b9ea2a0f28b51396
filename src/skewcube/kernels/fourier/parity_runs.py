"""Counting the odd rows of long runs of sets that differ only in their last column."""

import numpy as np
from numpy.typing import NDArray

from skewcube.kernels.fourier.parity_count import parity_lanes
from skewcube.kernels.jit import kernel
from skewcube.kernels.simd.intrinsics import pointer
from skewcube.kernels.simd.vectors import (
    LANES,
    load,
    popcounts,
    repeat,
    store,
    total,
)
from skewcube.runtime.arrays import Sets, Words


@kernel
def count_runs(packed: Words, sets: Sets, odd: NDArray[np.int64], scratch: Words) -> None:
    """Add to `odd` the rows with odd parity on each set of two or more columns.

    A run shares the XOR of its other columns, so each set reads one column whatever its size.
    Rows are taken a `scratch` at a time, which keeps that XOR in the first-level cache.
    """
    words, last = packed.shape[1], sets.shape[1] - 1
    stem = pointer(scratch, 0)
    for start in range(0, words, scratch.size):
        size = min(scratch.size, words - start)
        for index in range(len(sets)):
            members = pointer(sets, index * (last + 1))
            stale = index == 0
            for place in range(last):
                stale |= members[place] != sets[index - 1, place]
            if stale:
                for word in range(0, size, LANES):
                    store(stem, word, parity_lanes(packed, members, last, start + word))
            column = pointer(packed, members[last] * words + start)
            sums = repeat(np.uint64(0))
            for word in range(0, size, LANES):
                sums += popcounts(load(stem, word) ^ load(column, word))
            odd[index] += total(sums)
