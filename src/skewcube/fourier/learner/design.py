"""The matrix of every low-degree parity on every row, applied without being formed.

Variables are cut into groups of a few bits. A term of degree d touches at most d groups, so a
polynomial is a sum of one small table for each d groups, and the Walsh-Hadamard transform turns
coefficients into tables and back. At 64 variables and degree 3, a row costs 560 look-ups in
place of 43,745 products.
"""

from math import comb

import numpy as np
from numpy.typing import NDArray

from skewcube.fourier.finders.sets import all_sets, binomials
from skewcube.fourier.transform import walsh_hadamard
from skewcube.kernels.fourier.low_degree import look_up_rows, place_terms, tally_rows
from skewcube.runtime.arrays import Bits, Floats, Sets
from skewcube.runtime.memory import require_memory
from skewcube.runtime.threads import parallel_map, thread_count

_WIDEST_GROUP = 8
_MOST_SPARE_CELLS = 1 << 24
# The cost of one look-up in a table of up to so many bits, and of building one cell.
_LOOKUP_COSTS = ((12, 1.0), (16, 2.0), (32, 6.0))
_CELL_COST = 3.0
_BLOCK_ROWS = 1024
_LOOKUPS_PER_TASK = (1 << 18, 1 << 28)
_MOST_ROWS_PER_TASK = 1 << 15


def _group_width(n: int, degree: int, rows: int) -> int:
    """The variables to a group that cost least."""
    plans = []
    for width in range(1, _WIDEST_GROUP + 1):
        groups = -(-n // width)
        span = min(degree, groups)
        tables, bits = comb(groups, span), span * width
        lookup = next((cost for most, cost in _LOOKUP_COSTS if bits <= most), np.inf)
        cost = tables * (rows * lookup + _CELL_COST * 2.0**bits)
        plans.append((max(tables << bits, _MOST_SPARE_CELLS), cost, width))
    return min(plans)[2]


def _group_codes(bits: Bits, width: int) -> NDArray[np.uint8]:
    """For each group, the number that its bits spell on each row."""
    octets = np.packbits(bits, axis=1, bitorder="little").T
    windows = np.array(octets, np.uint16, order="C")
    windows[:-1] |= windows[1:] << 8
    starts = np.arange(0, bits.shape[1], width)
    shifted = windows[starts // 8] >> (starts % 8).astype(np.uint16)[:, None]
    return shifted.astype(np.uint8) & np.uint8((1 << width) - 1)


class Design:
    """The (rows, sets) matrix of ±1 whose item is one set's parity on one row."""

    def __init__(self, bits: Bits, sets: Sets, threads: int | None = None) -> None:
        self._rows, n = bits.shape
        self._threads = thread_count(threads)
        self._width = _group_width(n, sets.shape[1], self._rows)
        groups = -(-n // self._width)
        span = min(sets.shape[1], groups)
        self._shape = comb(groups, span), 1 << (span * self._width)
        size = 8 * self._shape[0] * self._shape[1]
        require_memory(size, f"degree={sets.shape[1]} on {n:,} variables", "Lower the degree.")
        self._codes = _group_codes(bits, self._width)
        self._groups = all_sets(groups, span)
        self._cells = np.empty(len(sets), np.int64)
        place_terms(sets, self._width, binomials(groups, span)[1:], self._cells)

    def values(self, coefficients: Floats) -> Floats:
        """The polynomial with these coefficients, on each row."""
        tables = np.zeros(self._shape)
        tables.reshape(-1)[self._cells] = coefficients
        walsh_hadamard(tables, inplace=True, threads=self._threads)
        out = np.zeros(self._rows)
        step = min(self._share(self._rows, len(tables)), _MOST_ROWS_PER_TASK)

        def work(first: int) -> None:
            part, scratch = out[first : first + step], np.empty(_BLOCK_ROWS, np.uint32)
            look_up_rows(self._codes, self._groups, self._width, tables, first, part, scratch)

        parallel_map(work, range(0, self._rows, step), self._threads)
        return out

    def sums(self, values: Floats) -> Floats:
        """For each set, the sum over the rows of its parity times the row's value."""
        tables, values = np.zeros(self._shape), np.array(values, np.float64)
        step = self._share(len(tables), self._rows)

        def work(first: int) -> None:
            part, scratch = slice(first, first + step), np.empty(_BLOCK_ROWS, np.uint32)
            tally_rows(self._codes, self._groups[part], self._width, values, tables[part], scratch)

        parallel_map(work, range(0, len(tables), step), self._threads)
        return walsh_hadamard(tables, inplace=True, threads=self._threads).reshape(-1)[self._cells]

    def _share(self, count: int, lookups_each: int) -> int:
        """How many of `count` rows or tables a thread takes at once."""
        least, most = (max(1, lookups // lookups_each) for lookups in _LOOKUPS_PER_TASK)
        return min(max(-(-count // self._threads), least), most)
