"""Placing numbers among rising cuts, or among known ones."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import bit_length, pointer


def count_cuts(values: np.ndarray, cuts: np.ndarray, counts: np.ndarray) -> None:
    """Write how many of the rising cuts each value reaches."""
    length = (1 << max(len(cuts).bit_length(), 8)) - 1
    padded = (
        cuts.take(np.arange(length), mode="clip") if len(cuts) else np.zeros(length, cuts.dtype)
    )
    _halve(values, padded, len(cuts), counts)


@kernel
def _halve(values: np.ndarray, cuts: np.ndarray, used: int, counts: np.ndarray) -> None:
    """No step branches, so that rows overlap. The last eight are unrolled, for speed."""
    source, table, target = pointer(values, 0), pointer(cuts, 0), pointer(counts, 0)
    for row in range(values.size):
        value, known = source[row], np.int64(0)
        for bit in range(bit_length(np.uint64(cuts.size)) - 1, 7, -1):
            known += np.int64(value >= table[known + (1 << bit) - 1]) << bit
        for bit in range(7, -1, -1):
            known += np.int64(value >= table[known + (1 << bit) - 1]) << bit
        target[row] = min(known, np.int64(used))


@inline
def _slot_of(word: int, known: Any, none: int, slots: Any, bits: int) -> Any:
    """The slot that holds a word's place, or the free one where it would go."""
    slot = np.int64(np.uint64((word ^ (word >> 32)) * -0x61C8864680B583EB) >> np.uint64(64 - bits))
    while (known[slots[slot]] != word) & (slots[slot] != none):
        slot = (slot + 1) & ((1 << bits) - 1)
    return slot


@kernel
def look_up(words: np.ndarray, known: np.ndarray, slots: np.ndarray, places: np.ndarray) -> None:
    """Write each word's place among the known ones. The last of those stands for none.

    `slots` holds that last place throughout, and is a power of two long.
    """
    source, keys, table = pointer(words, 0), pointer(known, 0), pointer(slots, 0)
    target, none, bits = pointer(places, 0), known.size - 1, bit_length(np.uint64(slots.size - 1))
    for place in range(none):
        table[_slot_of(keys[place], keys, none, table, bits)] = place
    for row in range(words.size):
        target[row] = table[_slot_of(source[row], keys, none, table, bits)]
