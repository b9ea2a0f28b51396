"""Counting or looking up the grid cells that rows fall in, and how columns depend on each other."""

from math import log

import numpy as np

from skewcube.kernels.count.cells import add_axis
from skewcube.kernels.jit import inline, kernel
from skewcube.kernels.simd.intrinsics import pointer, popcount

# Rows handled at a time, so that their codes and cells stay in the first-level cache.
BLOCK = 2048


@inline
def _locate(
    codes: np.ndarray,
    columns: np.ndarray,
    strides: np.ndarray,
    start: int,
    size: int,
    cells: np.ndarray,
) -> None:
    """The cell of each of `size` rows in the table of one set of columns."""
    target = pointer(cells, 0)
    for row in range(size):
        target[row] = 0
    for place in range(len(columns)):
        if strides[place]:
            source = pointer(codes, columns[place] * codes.shape[1] + start)
            add_axis(target, source, strides[place], size, target)


@kernel
def count_cells(
    codes: np.ndarray,
    columns: np.ndarray,
    strides: np.ndarray,
    cells: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add every row to its cell of `counts`. `cells` is scratch space of BLOCK items."""
    for start in range(0, codes.shape[1], BLOCK):
        size = min(BLOCK, codes.shape[1] - start)
        _locate(codes, columns, strides, start, size, cells)
        for row in range(size):
            counts[cells[row]] += 1


@kernel
def look_up(
    codes: np.ndarray,
    columns: np.ndarray,
    strides: np.ndarray,
    offsets: np.ndarray,
    tables: np.ndarray,
    start: int,
    cells: np.ndarray,
    values: np.ndarray,
    sources: np.ndarray,
) -> None:
    """Fold every set's table into `values`, for the rows from `start` on.

    With `sources` empty the entries are added. Otherwise the largest is kept, and `sources`
    gets the first set that has it.
    """
    for first in range(0, len(values), BLOCK):
        size = min(BLOCK, len(values) - first)
        folded = pointer(values, first)
        for index in range(len(offsets)):
            _locate(codes, columns[index], strides[index], start + first, size, cells)
            table = pointer(tables, offsets[index])
            if len(sources) == 0:
                for row in range(size):
                    folded[row] += table[cells[row]]
            else:
                source = pointer(sources, first)
                for row in range(size):
                    entry = table[cells[row]]
                    larger = entry > folded[row]
                    source[row] = index if larger else source[row]
                    folded[row] = entry if larger else folded[row]


@kernel
def likelihood_ratios(
    bits: np.ndarray, sizes: np.ndarray, firsts: np.ndarray, column: int, ratios: np.ndarray
) -> None:
    """The G statistic of independence between `column` and each column before it.

    Column c is split into the groups `firsts[c]` up to `firsts[c + 1]`. Each group has a row of
    `bits` and holds `sizes` rows.
    """
    words = bits.shape[1]
    rows = 0.0
    for group in range(firsts[column], firsts[column + 1]):
        rows += sizes[group]
    for other in range(column):
        total = 0.0
        for theirs in range(firsts[other], firsts[other + 1]):
            right = pointer(bits, theirs * words)
            for ours in range(firsts[column], firsts[column + 1]):
                left = pointer(bits, ours * words)
                both = 0
                for word in range(words):
                    both += popcount(left[word] & right[word])
                if both:
                    total += both * log(both * rows / (sizes[ours] * sizes[theirs]))
        ratios[other] = 2 * total
