"""Passes over one column of codes."""

from typing import Any

import numpy as np

from skewcube.kernels.intrinsics import pointer, popcount, trailing_zeros
from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.row_masks import range_mask


@kernel
def tally(indices: np.ndarray, counts: np.ndarray) -> None:
    """Count each index into four rows, used in turn so that no add waits on the last."""
    source, target, size = pointer(indices, 0), pointer(counts, 0), counts.shape[1]
    whole = indices.size & ~3
    for row in range(0, whole, 4):
        target[np.int64(source[row])] += 1
        target[size + source[row + 1]] += 1
        target[2 * size + source[row + 2]] += 1
        target[3 * size + source[row + 3]] += 1
    for row in range(whole, indices.size):
        target[np.int64(source[row])] += 1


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


@kernel
def index_axes(
    codes: np.ndarray,
    widths: np.ndarray,
    first_mask: np.ndarray,
    masks: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Count each code of each axis, and build its row mask where `first_mask` gives a place."""
    padded = codes.shape[1]
    words = padded // 64
    for axis in range(codes.shape[0]):
        source, tallies = pointer(codes, axis * padded), pointer(counts, axis * 256)
        if first_mask[axis] < 0:
            for row in range(padded):
                tallies[np.int64(source[row])] += 1
            continue
        for code in range(widths[axis]):
            target, total = pointer(masks, (first_mask[axis] + code) * words), 0
            for word in range(words):
                target[word] = range_mask(pointer(source, word * 64), code, code + 1)
                total += popcount(target[word])
            tallies[code] = total
