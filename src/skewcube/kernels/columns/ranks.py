"""Placing numbers among rising cuts, or among known ones."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import bit_length, pointer, short_loops

_TOGETHER = 512


@kernel
def count_cuts(values: np.ndarray, cuts: np.ndarray, counts: np.ndarray) -> None:
    """Write how many of the cuts each value reaches.

    Neighbouring rows find each bit of their counts together, so that none waits, and none branches.
    """
    short_loops()
    table, last = pointer(cuts, 0), cuts.size - 1
    for first in range(0, values.size, _TOGETHER):
        source, target = pointer(values, first), pointer(counts, first)
        rows = min(_TOGETHER, values.size - first)
        for row in range(rows):
            target[row] = 0
        for bit in range(bit_length(np.uint64(cuts.size)) - 1, -1, -1):
            below = (1 << bit) - 1
            for row in range(rows):
                known = np.int64(target[row])
                target[row] = known + (
                    np.int64(source[row] >= table[min(known + below, last)]) << bit
                )
        for row in range(rows):
            target[row] = min(np.int64(target[row]), cuts.size)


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
