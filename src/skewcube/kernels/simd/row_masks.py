"""Byte codes and row masks, a vector at a time."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline
from skewcube.kernels.simd.vectors import LANES, bits, load, popcounts, repeat, store, total


@inline
def range_mask(codes: Any, low: int, high: int) -> Any:
    """One bit for each of the next 64 codes, set where `low <= code < high`."""
    return bits(load(codes, 0) - low < high - low)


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
