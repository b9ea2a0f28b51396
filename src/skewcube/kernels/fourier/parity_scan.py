"""Counting every set of one size, as a matrix product with XOR and popcount in place of multiply.

A set is a stem, which is all its columns but the last, and one later column. The stems' parities
are the left matrix. The right one is the columns, laid out in panels: word w of 16 neighbouring
columns lies side by side, so one vector holds eight sets and no sum crosses lanes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skewcube.kernels.fourier.parity_count import Stages, parity_lanes, survives
from skewcube.kernels.jit import inline, kernel, routine
from skewcube.kernels.simd.intrinsics import pointer, trailing_zeros
from skewcube.kernels.simd.vectors import (
    LANES,
    bits,
    larger,
    load,
    popcounts,
    repeat,
    small_reals,
    store,
)
from skewcube.runtime.arrays import Floats, Sets, Words

PANEL = 2 * LANES
BLOCK = 32
"""Stems counted together."""
STRIP = 256
"""Columns counted together."""
CHUNK = 128
"""Words counted together: 16 KB of a panel, which stays in the first-level cache."""


class Scratch(NamedTuple):
    """One thread's working space."""

    parities: Words
    """(BLOCK, CHUNK)"""
    counts: Words
    """(BLOCK, STRIP)"""
    bands: Floats
    """(4, STRIP): centres and radii as coefficients, then as counts."""


class Terms(NamedTuple):
    """The terms of all smaller sets under a product reference.

    Column i, as ±1, is scales[i] · (y_i + drifts[i]), where y_i has mean 0 under the reference.
    The term of a set is the mean of the product of its y_i.
    """

    table: Floats
    """One row for each stem, one entry for each later column, and NaN elsewhere."""
    offsets: NDArray[np.int64]
    """The first row of the stems of each size."""
    binomials: NDArray[np.int64]
    scales: Floats
    drifts: Floats


@inline
def _outside(counts: Any, centres: Any, radii: Any, offset: int) -> Any:
    """A bit for each of eight counts that lies at least its radius from its centre."""
    gap = small_reals(load(counts, offset)) - load(centres, offset)
    return bits(larger(gap, 0.0 - gap) >= load(radii, offset))


@inline
def _count_tile(parities: Any, panel: Any, words: int, counts: Any, resume: bool) -> None:
    """Count 4 stems against 16 columns, with all 64 sums in registers."""
    a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = repeat(np.uint64(0))
    if resume:
        a0, a1 = load(counts, 0), load(counts, LANES)
        b0, b1 = load(counts, STRIP), load(counts, STRIP + LANES)
        c0, c1 = load(counts, 2 * STRIP), load(counts, 2 * STRIP + LANES)
        d0, d1 = load(counts, 3 * STRIP), load(counts, 3 * STRIP + LANES)
    for word in range(words):
        low, high = load(panel, word * PANEL), load(panel, word * PANEL + LANES)
        a, b = repeat(parities[word]), repeat(parities[CHUNK + word])
        c, d = repeat(parities[2 * CHUNK + word]), repeat(parities[3 * CHUNK + word])
        a0, a1 = a0 + popcounts(a ^ low), a1 + popcounts(a ^ high)
        b0, b1 = b0 + popcounts(b ^ low), b1 + popcounts(b ^ high)
        c0, c1 = c0 + popcounts(c ^ low), c1 + popcounts(c ^ high)
        d0, d1 = d0 + popcounts(d ^ low), d1 + popcounts(d ^ high)
    for row, (low, high) in enumerate(((a0, a1), (b0, b1), (c0, c1), (d0, d1))):
        store(counts, row * STRIP, low)
        store(counts, row * STRIP + LANES, high)


@routine
def _count_strip(
    packed: Words, panels: Words, stems: Sets, left: int, right: int, scratch: Scratch
) -> None:
    """Count the odd rows of a block of stems with each column from `left` to `right`."""
    count, size = stems.shape
    words = panels.shape[1]
    for start in range(0, words, CHUNK):
        length = min(CHUNK, words - start)
        for stem in range(count):
            members = pointer(stems, stem * size)
            target = pointer(scratch.parities, stem * CHUNK)
            for word in range(0, length, LANES):
                store(target, word, parity_lanes(packed, members, size, start + word))
        for column in range(left, right, PANEL):
            panel = pointer(panels, column * words + start * PANEL)
            for stem in range(0, count, 4):
                if stems[stem, size - 1] + 1 >= column + PANEL:
                    break
                counts = pointer(scratch.counts, stem * STRIP + column - left)
                parities = pointer(scratch.parities, stem * CHUNK)
                _count_tile(parities, panel, length, counts, start > 0)


@routine
def _sum_subsets(terms: Terms, stem: Any, size: int, left: int, width: int, bands: Floats) -> float:
    """Sum over the proper subsets of each set made of `stem` and a column from `left` on.

    bands[0] gets the coefficient that the set would have if its own term were 0, and bands[1] the
    total magnitude of the subsets' terms. Returns the product of the stem's scales.
    """
    centres, spent = pointer(bands, 0), pointer(bands, STRIP)
    for index in range(width):
        centres[index] = spent[index] = 0.0
    stem_centre, stem_spent = 0.0, -1.0  # The empty set's term, 1, is no part of a skew.
    for subset in range(1 << size):
        weight, term, taken, rank = 1.0, 1.0, 0, 0
        for position in range(size):
            column = stem[position]
            if subset >> position & 1:
                term = terms.table[terms.offsets[taken] + rank, column]
                taken += 1
                rank += terms.binomials[taken, column]
            else:
                weight *= terms.drifts[column]
        stem_centre += weight * term
        stem_spent += abs(term)
        if taken < size:
            row = pointer(terms.table, (terms.offsets[taken] + rank) * terms.table.shape[1] + left)
            for index in range(width):
                centres[index] += weight * row[index]
                spent[index] += abs(row[index])
    scale = 1.0
    for position in range(size):
        scale *= terms.scales[stem[position]]
    scales, drifts = pointer(terms.scales, left), pointer(terms.drifts, left)
    for index in range(width):
        centres[index] = scale * scales[index] * (centres[index] + drifts[index] * stem_centre)
        spent[index] += stem_spent
    return scale


@kernel
def tabulate_terms(
    stages: Stages, panels: Words, stems: Sets, terms: Terms, scratch: Scratch, out: Floats
) -> None:
    """Write to `out` the term of each stem with each later column."""
    count, size = stems.shape
    columns = len(stages.packed)
    for first in range(0, count, BLOCK):
        block = stems[first : first + BLOCK]
        for left in range((block[0, size - 1] + 1) // PANEL * PANEL, columns, STRIP):
            right = min(left + STRIP, columns)
            _count_strip(stages.packed, panels, block, left, right, scratch)
            for stem in range(len(block)):
                members = pointer(block, stem * size)
                scale = _sum_subsets(terms, members, size, left, right - left, scratch.bands)
                for column in range(max(left, members[size - 1] + 1), right):
                    coefficient = 1 - 2 * scratch.counts[stem, column - left] / stages.rows[0]
                    own = coefficient - scratch.bands[0, column - left]
                    out[first + stem, column] = own / (scale * terms.scales[column])


@inline
def _bands_as_counts(stages: Stages, width: int, bands: Floats) -> None:
    half, slack = stages.rows[0] / 2, stages.slacks[0]
    band = pointer(bands, 0)
    for index in range(width):
        band[2 * STRIP + index] = half * (1 - band[index])
        band[3 * STRIP + index] = half * (band[STRIP + index] - slack)


@kernel
def scan_stems(
    stages: Stages,
    panels: Words,
    stems: Sets,
    columns: int,
    terms: Terms,
    limits: tuple[float, float, float],
    scratch: Scratch,
    out: Sets,
) -> tuple[int, int]:
    """List the sets on `stems` that pass every stage. Returns the stems done and the sets found.

    `limits` is (threshold, reach, error). With an empty table of terms, a set passes if its
    coefficient may reach the threshold. Otherwise its term must, and must also make up `reach`
    with its subsets' terms; `error` allows for a table made from a sample.
    The scan stops early when `out` might not hold another block.
    """
    threshold, reach, error = limits
    count, size = stems.shape
    band = pointer(scratch.bands, 0)
    for index in range(STRIP):
        band[index], band[STRIP + index] = 0.0, threshold
    _bands_as_counts(stages, STRIP, scratch.bands)
    centres, radii = pointer(band, 2 * STRIP), pointer(band, 3 * STRIP)

    found = 0
    for first in range(0, count, BLOCK):
        if found + BLOCK * columns > len(out):
            return first, found
        block = stems[first : first + BLOCK]
        for left in range((block[0, size - 1] + 1) // PANEL * PANEL, columns, STRIP):
            width = min(STRIP, columns - left)
            _count_strip(stages.packed, panels, block, left, left + width, scratch)
            for stem in range(len(block)):
                members = pointer(block, stem * size)
                if len(terms.table):
                    scale = _sum_subsets(terms, members, size, left, width, scratch.bands)
                    scales = pointer(terms.scales, left)
                    for index in range(width):
                        needed = max(threshold, reach - band[STRIP + index])
                        band[STRIP + index] = scale * scales[index] * needed - error
                    _bands_as_counts(stages, width, scratch.bands)
                counts = pointer(scratch.counts, stem * STRIP)
                earliest = max(members[size - 1] + 1 - left, 0)
                for start in range(earliest & -64, width, 64):
                    hits = np.uint64(0)
                    for lane in range(0, 64, LANES):
                        hits |= _outside(counts, centres, radii, start + lane) << np.uint64(lane)
                    # Entries outside the range hold stale counts.
                    hits &= ~np.uint64(0) << np.uint64(max(earliest - start, 0))
                    hits &= ~np.uint64(0) >> np.uint64(max(start + 64 - width, 0))
                    while hits:
                        index = start + trailing_zeros(hits)
                        hits &= hits - np.uint64(1)
                        target = pointer(out, found * (size + 1))
                        for position in range(size):
                            target[position] = members[position]
                        target[size] = left + index
                        odd, centre, radius = counts[index], band[index], band[STRIP + index]
                        found += survives(
                            stages, target, size + 1, np.int64(1), np.int64(odd), centre, radius
                        )
    return count, found
