"""Placing numbers among rising cuts, or among known ones."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import bit_length, pointer

_TOGETHER = 1 << 10


def count_cuts(values: np.ndarray, cuts: np.ndarray, counts: np.ndarray) -> None:
    """Write how many of the rising cuts each value reaches."""
    length = (1 << len(cuts).bit_length()) - 1
    _halve(values, cuts.take(np.arange(length), mode="clip"), len(cuts), counts)


@kernel
def _halve(values: np.ndarray, cuts: np.ndarray, used: int, counts: np.ndarray) -> None:
    """Many rows take each step together, so that none waits for its own last step."""
    for first in range(0, values.size, _TOGETHER):
        source, known = pointer(values, first), pointer(counts, first)
        rows = min(_TOGETHER, values.size - first)
        for row in range(rows):
            known[row] = 0
        for bit in range(bit_length(np.uint64(cuts.size)) - 1, -1, -1):
            table = pointer(cuts, (1 << bit) - 1)
            for row in range(rows):
                before = np.int64(known[row])
                known[row] = before + (np.int64(source[row] >= table[before]) << bit)
        for row in range(rows):
            known[row] = min(np.int64(known[row]), used)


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
