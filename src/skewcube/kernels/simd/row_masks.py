"""Byte codes and row masks, a vector at a time."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline
from skewcube.kernels.simd.intrinsics import pointer
from skewcube.kernels.simd.vectors import LANES, bits, load, popcounts, repeat, store, total


@inline
def range_mask(codes: Any, low: int, high: int) -> Any:
    """One bit for each of the next 64 codes, set where `low <= code < high`."""
    return bits(load(codes, 0) - low < high - low)


@inline
def cube_mask(codes: Any, events: Any, runs: Any, cube: Any, depth: int, first: int) -> Any:
    """One bit for each of 64 rows of a block, set for those in a cube. -1 is no condition."""
    rows = range_mask(pointer(events, first), 0, 2)  # Not the padding.
    for position in range(depth):
        if cube[position] >= 0:
            run = pointer(runs, 3 * cube[position])
            rows &= range_mask(pointer(codes, run[0] * codes.shape[1] + first), run[1], run[2])
    return rows


@inline
def four_overlaps(masks: Any, other: Any, words: int) -> int:
    """The rows that each of four consecutive masks shares with `other`, 16 bits to a count.

    Masks are `words` long: a multiple of 8, and under 1,024.
    """
    one = two = three = four = repeat(np.uint64(0))
    for word in range(0, words, LANES):
        shared = load(other, word)
        one += popcounts(load(masks, word) & shared)
        two += popcounts(load(masks, words + word) & shared)
        three += popcounts(load(masks, 2 * words + word) & shared)
        four += popcounts(load(masks, 3 * words + word) & shared)
    return total(one | two << 16 | three << 32 | four << 48)


@inline
def intersect(target: Any, one: Any, other: Any, words: int) -> bool:
    """Write the rows that two masks share, and return whether there are any."""
    seen = repeat(np.uint64(0))
    for word in range(0, words, LANES):
        both = load(one, word) & load(other, word)
        store(target, word, both)
        seen |= both
    return bits(seen != 0) != 0
