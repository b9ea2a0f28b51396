"""Passes over columns of codes."""

from typing import Any

import numpy as np

from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import pointer, popcount, trailing_zeros
from skewcube.kernels.simd.row_masks import range_mask
from skewcube.kernels.simd.vectors import load_pair, store

# Up to this many codes, comparing 64 rows with each code is quicker than adding row by row.
FEW_CODES = 16


@kernel
def tally(indices: np.ndarray, counts: np.ndarray) -> None:
    """Count each index into the first of four rows, which are used in turn so that no add waits."""
    source, target, size = pointer(indices, 0), pointer(counts, 0), counts.shape[1]
    for place in range(4 * size):
        target[place] = 0
    few = indices.itemsize == 1 and size <= FEW_CODES + 1
    whole = indices.size & (~63 if few else ~3)
    for index in range(size if few else 0):
        count = 0
        for row in range(0, whole, 64):
            count += popcount(range_mask(pointer(source, row), index, index + 1))
        target[index] = count
    for row in range(0, 0 if few else whole, 4):
        target[np.int64(source[row])] += 1
        target[size + source[row + 1]] += 1
        target[2 * size + source[row + 2]] += 1
        target[3 * size + source[row + 3]] += 1
    for row in range(whole, indices.size):
        target[np.int64(source[row])] += 1
    for place in range(size):
        target[place] += target[size + place] + target[2 * size + place] + target[3 * size + place]


@kernel
def recode(indices: np.ndarray, lookup: np.ndarray, codes: np.ndarray) -> None:
    """Write `lookup[indices]` to `codes`."""
    source, table, target = pointer(indices, 0), pointer(lookup, 0), pointer(codes, 0)
    for row in range(indices.size):
        target[row] = table[np.int64(source[row])]


@inline
def list_rows(mask: Any, first: int, rows: Any, listed: int) -> int:
    """Append the rows of a 64-row mask that starts at row `first`, and return the new length."""
    while mask:
        rows[listed] = first + trailing_zeros(mask)
        listed += 1
        mask &= mask - np.uint64(1)
    return listed


@inline
def _add_pair(target: Any, source: Any, offset: int) -> None:
    store(target, offset, load_pair(target, offset) + load_pair(source, offset))


@inline
def add_row(table: Any, cell: int, values: Any, row: int) -> None:
    """Add a row's values to a cell, or 1 if there are none."""
    if values is None:
        table[cell] += np.int32(1)
    else:
        measures = values.shape[1]
        target, source = pointer(table, cell), pointer(values, row * measures)
        # Blocks pad their measures to an even number. The first pairs skip the loop's set-up.
        _add_pair(target, source, 0)
        if measures > 2:
            _add_pair(target, source, 2)
            measure = 4
            while measure < measures:
                _add_pair(target, source, measure)
                measure += 2


@kernel
def count_codes(
    codes: np.ndarray,
    events: np.ndarray,
    values: Any,
    rows: int,
    widths: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add the rows to `sums`, by axis and code: their values, or 1 for another row or an event."""
    padded, measures, flags = codes.shape[1], sums.shape[2], pointer(events, 0)
    for axis in range(codes.shape[0]):
        source, table = (
            pointer(codes, axis * padded),
            pointer(sums, axis * sums.shape[1] * measures),
        )
        if values is None and widths[axis] <= FEW_CODES:
            for code in range(widths[axis]):
                held = flagged = 0
                for row in range(0, padded, 64):
                    mask = range_mask(pointer(source, row), code, code + 1)
                    held += popcount(mask)
                    flagged += popcount(mask & range_mask(pointer(flags, row), 1, 2))
                table[2 * code], table[2 * code + 1] = held - flagged, flagged
        else:
            for row in range(rows):
                add_row(table, source[row] * measures + flags[row], values, row)


@kernel
def count_profile(
    codes: np.ndarray,
    events: np.ndarray,
    values: Any,
    region: np.ndarray,
    axes: np.ndarray,
    sums: np.ndarray,
    spare: np.ndarray,
) -> None:
    """As `count_codes`, for some axes, and the rows that have a bit in `region`."""
    measures, flags, rows, word = sums.shape[2], pointer(events, 0), pointer(spare, 0), 0
    while word < region.size:
        listed = 0
        while word < region.size and listed <= spare.size - 64:
            listed, word = list_rows(region[word], 64 * word, rows, listed), word + 1
        for place in range(axes.size):
            source = pointer(codes, axes[place] * codes.shape[1])
            table = pointer(sums, place * sums.shape[1] * measures)
            for index in range(listed):
                row = np.int64(rows[index])
                add_row(table, source[row] * measures + flags[row], values, row)


@kernel
def mask_runs(codes: np.ndarray, runs: np.ndarray, masks: np.ndarray) -> None:
    """Write the row mask of each run: an axis, and a low and a high code."""
    words = masks.shape[1]
    for index in range(runs.shape[0]):
        source, target = pointer(codes, runs[index, 0] * 64 * words), pointer(masks, index * words)
        low, high = runs[index, 1], runs[index, 2]
        for word in range(words):
            target[word] = range_mask(pointer(source, word * 64), low, high)
