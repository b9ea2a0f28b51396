"""Counting given cubes unit by unit, over one block of rows."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import pointer, popcount, trailing_zeros
from skewcube.kernels.simd.row_masks import range_mask

# Rows are taken in order of unit, this many at a time, so that their masks stay in cache.
STRETCH = 1 << 14
WORDS = STRETCH // 64
_ONE = np.uint64(1)


@inline
def _gather(source: Any, rows: Any, size: int, target: Any) -> None:
    for index in range(size):
        target[index] = source[np.int64(rows[index])]
    for index in range(size, (size + 63) & -64):
        target[index] = 255


@inline
def _tally(rows: Any, flags: Any) -> int:
    """A mask's rows in the low half of a word, and its events in the high half."""
    return popcount(rows) + (popcount(rows & flags) << 32)


@kernel
def count_by_unit(
    codes: np.ndarray,
    events: np.ndarray,
    values: Any,
    places: np.ndarray,
    order: np.ndarray,
    ends: np.ndarray,
    runs: np.ndarray,
    cubes: np.ndarray,
    sums: np.ndarray,
    gathered: np.ndarray,
    masks: np.ndarray,
    running: np.ndarray,
    amounts: np.ndarray,
) -> None:
    """Add the rows to `sums`, by cube, place and unit. Without `values`: rows, and events.

    `order` lists the rows by unit, and `ends` says where each unit's rows end. `runs` rises by
    axis. A cube has three conditions or more, where the number of runs stands for none. The
    arguments after `sums` are scratch space.
    """
    kinds, units, copy, first_unit = runs.shape[0], ends.size, pointer(gathered, 0), 0
    every, flags, mask = (
        pointer(masks, kinds * WORDS),
        pointer(masks, (kinds + 1) * WORDS),
        pointer(masks, (kinds + 2) * WORDS),
    )
    before, copies = pointer(running, 0), pointer(amounts, 0)
    for start in range(0, order.size, STRETCH):
        size, rows = min(STRETCH, order.size - start), pointer(order, start)
        words = (size + 63) >> 6
        _gather(pointer(events, 0), rows, size, copy)
        for word in range(words):
            every[word] = range_mask(pointer(copy, 64 * word), 0, 2)
            flags[word] = range_mask(pointer(copy, 64 * word), 1, 2)
        for kind in range(kinds):
            axis, low, high = runs[kind, 0], runs[kind, 1], runs[kind, 2]
            if kind == 0 or axis != runs[kind - 1, 0]:
                _gather(pointer(codes, axis * codes.shape[1]), rows, size, copy)
            own = pointer(masks, kind * WORDS)
            for word in range(words):
                own[word] = range_mask(pointer(copy, 64 * word), low, high)
        if values is not None:
            for place in range(places.size):
                for index in range(size):
                    copies[place * STRETCH + index] = values[rows[index], places[place]]
        while ends[first_unit] <= start:
            first_unit += 1

        for cube in range(cubes.shape[0]):
            source, target = (
                pointer(masks, cubes[cube, 0] * WORDS),
                pointer(sums, cube * places.size * units),
            )
            for position in range(1, cubes.shape[1], 2):
                one = pointer(masks, cubes[cube, position] * WORDS)
                two = pointer(masks, cubes[cube, min(position + 1, cubes.shape[1] - 1)] * WORDS)
                for word in range(words):
                    mask[word] = source[word] & one[word] & two[word]
                source = mask
            mask[words], unit, begin = 0, first_unit, 0
            if values is None:
                total = last = 0
                for word in range(words):
                    before[word] = total
                    total += _tally(mask[word], flags[word])
                before[words] = total
                while total > last:
                    end = min(ends[unit] - start, size)
                    early = mask[end >> 6] & ((_ONE << np.uint64(end & 63)) - _ONE)
                    reached = before[end >> 6] + _tally(early, flags[end >> 6])
                    target[unit] += (reached - last) & 0xFFFFFFFF
                    if places.size > 1:
                        target[units + unit] += (reached - last) >> 32
                    unit, last = unit + 1, reached
            else:
                listed = 0
                for word in range(words):
                    bits = mask[word]
                    while bits:
                        before[listed], bits = (
                            64 * word + trailing_zeros(bits),
                            bits & (bits - _ONE),
                        )
                        listed += 1
                before[listed] = STRETCH
                while begin < listed:
                    limit, end = min(ends[unit] - start, size), begin
                    for place in range(0, places.size, 2):
                        some = pointer(copies, place * STRETCH)
                        first, second, end = 0.0, 0.0, begin
                        while before[end] < limit:
                            first, second = (
                                first + some[before[end]],
                                second + some[STRETCH + before[end]],
                            )
                            end += 1
                        target[place * units + unit] += first
                        if place + 1 < places.size:
                            target[(place + 1) * units + unit] += second
                    unit, begin = unit + 1, end
