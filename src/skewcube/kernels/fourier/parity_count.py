"""Counting the odd rows of chosen sets of columns, on all rows or on a growing sample."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skewcube.kernels.jit import inline, kernel, routine
from skewcube.kernels.simd.intrinsics import pointer
from skewcube.kernels.simd.vectors import (
    LANES,
    load,
    popcounts,
    repeat,
    total,
)
from skewcube.runtime.arrays import Sets, Words

_CHUNK = 512
"""Words of each column that stay in cache while many sets read them."""


class Stages(NamedTuple):
    """Packed rows, to be read in growing prefixes."""

    packed: Words
    ends: NDArray[np.int64]
    """Where each stage ends, in words."""
    rows: NDArray[np.float64]
    """The rows up to each end."""
    slacks: NDArray[np.float64]
    """How far a coefficient on those rows may lie from its value on all rows."""


@inline
def parity_lanes(packed: Words, members: Any, size: int, word: int) -> Any:
    """Eight words of the XOR of the `size` columns that `members` points to."""
    source, stride = pointer(packed, word), packed.shape[1]
    parity = load(source, members[0] * stride)
    for position in range(1, size):
        parity ^= load(source, members[position] * stride)
    return parity


@routine
def count_odd(packed: Words, members: Any, size: int, start: int, stop: int) -> int:
    """The rows with odd parity on one set, between two whole lines of words."""
    sums = repeat(np.uint64(0))
    for word in range(start, stop, LANES):
        sums += popcounts(parity_lanes(packed, members, size, word))
    return total(sums)


@routine
def survives(
    stages: Stages, members: Any, size: int, done: int, odd: int, centre: float, radius: float
) -> bool:
    """Whether a set's coefficient may lie `radius` from `centre`, after the stages that remain.

    The first `done` stages are over, and found `odd` odd rows.
    """
    for stage in range(done, len(stages.ends)):
        start = stages.ends[stage - 1] if stage else 0
        odd += count_odd(stages.packed, members, size, start, stages.ends[stage])
        if abs(1 - 2 * odd / stages.rows[stage] - centre) < radius - stages.slacks[stage]:
            return False
    return True


@kernel
def count_sets(packed: Words, sets: Sets, odd: NDArray[np.int64]) -> None:
    """Add to `odd` the rows with odd parity on each set."""
    count, size = sets.shape
    for start in range(0, packed.shape[1], _CHUNK):
        stop = min(start + _CHUNK, packed.shape[1])
        for index in range(count):
            odd[index] += count_odd(packed, pointer(sets, index * size), size, start, stop)


@kernel
def screen_sets(stages: Stages, sets: Sets, threshold: float, kept: NDArray[np.bool_]) -> None:
    """Mark the sets whose coefficient may reach `threshold` in magnitude."""
    count, size = sets.shape
    for index in range(count):
        members = pointer(sets, index * size)
        kept[index] = survives(stages, members, size, np.int64(0), np.int64(0), 0.0, threshold)


@kernel
def gather_rows(packed: Words, rows: NDArray[np.int64], out: Words) -> None:
    """Pack the listed rows of every column, 64 to a word."""
    for column in range(len(packed)):
        source = pointer(packed, column * packed.shape[1])
        for word in range(out.shape[1]):
            listed = pointer(rows, 64 * word)
            value = np.uint64(0)
            # A running value keeps LLVM from vector gathers, which are slow on many processors.
            for bit in range(63, -1, -1):
                row = listed[bit]
                value += value + (source[row >> 6] >> np.uint64(row & 63) & np.uint64(1))
            out[column, word] = value


@kernel
def list_sets(current: Sets, out: Sets) -> None:
    """List sets in colexicographic order from `current`, and leave the next one there."""
    size = len(current)
    for index in range(len(out)):
        for position in range(size):
            out[index, position] = current[position]
        position = 0
        while position + 1 < size and current[position] + 1 == current[position + 1]:
            current[position] = position
            position += 1
        if size:
            current[position] += 1
