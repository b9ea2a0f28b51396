"""A first look at a row under Fisher's test, in single precision, which takes half the steps.

It holds events and other rows apart. Both are whole numbers, so their differences are exact.
"""

from typing import Any

import numpy as np

from skewcube.kernels.jit import fused, inline
from skewcube.kernels.judge.runs import FREE
from skewcube.kernels.judge.work import Work
from skewcube.kernels.measures.rates import BOUND_SCALE, likelihood_bound
from skewcube.kernels.measures.rule import NONE, Rule
from skewcube.kernels.measures.significance import is_fisher
from skewcube.kernels.simd.intrinsics import pointer
from skewcube.kernels.simd.vectors import LANES, bits, lane, repeat, singles

_MOST_ROWS = 1 << 24
# Rounding moves the bound by far less than this, where it is near the bar.
_SAFE = 0.99


@inline
def can_sieve(rule: Rule, rows: float, level: float) -> bool:
    """Whether it serves a table of this many rows."""
    is_tested = is_fisher(rule) & (rule.minimality != NONE) & (level > rule.slack)
    return is_tested & (rule.measures == 2) & (rows <= _MOST_ROWS)


@inline
def copy_bins(rule: Rule, row: Any, width: int, bins: Any) -> None:
    """From a spread plane, write the events and other rows of all its bins, and then of each."""
    hits = misses = singles(row[0])
    for place in range(2, 2 * width + 2, 2):
        more_hits = singles(row[place + rule.observed])
        more_misses = singles(row[place + rule.base]) - more_hits
        bins[place], bins[place + 1] = more_hits - hits, more_misses - misses
        hits, misses = more_hits, more_misses
    bins[0], bins[1] = hits, misses


@inline
def _run(work: Work, entry: int) -> tuple[Any, Any]:
    high = pointer(work.single_row, work.offsets[2 * entry])
    low = pointer(work.single_row, work.offsets[2 * entry + 1])
    return high[0] - low[0], high[1] - low[1]


@fused
def _stands_out_across(hits: Any, misses: Any, bar: float) -> Any:
    """Whether each lane's Pearson statistic passes `bar` inside the lane that frees the axis."""
    other_hits, other_misses = lane(hits, FREE) - hits, lane(misses, FREE) - misses
    rows, others = hits + misses, other_hits + other_misses
    gap = hits * other_misses - misses * other_hits
    spread = (hits + other_hits) * (misses + other_misses)
    return gap * gap * (rows + others) > bar * spread * (rows * others)


@fused
def sieve(work: Work, upper: Any, lower: Any, width: int, bar: float, live: int, lanes: int) -> int:
    """List the live conditions for which some lane could be real with either axis free."""
    all_hits, all_misses = upper[0] - lower[0], upper[1] - lower[1]
    all_rows = all_hits + all_misses + 1e-30
    per_row = 1.0 / all_rows
    rate, other = all_hits * per_row, all_misses * per_row
    needed, row = (_SAFE * bar) * rate * other, work.single_row
    # No run of bins tells more than all taken apart.
    apart = zero = singles(repeat(0.0))
    for place in range(2, 2 * width + 2, 2):
        hits, misses = upper[place] - lower[place], upper[place + 1] - lower[place + 1]
        apart += likelihood_bound(rate, other, hits, misses)
    uneven = np.int64(bits(apart > BOUND_SCALE * needed)) & lanes
    if not uneven:
        return 0
    hits = misses = row[0] = row[1] = zero
    for place in range(2, 2 * width + 2, 2):
        row[place] = hits = hits + (upper[place] - lower[place])
        row[place + 1] = misses = misses + (upper[place + 1] - lower[place + 1])
    # Pearson's statistic is the looser bound and the quicker.
    loose = listed = 0
    needed_share = needed * per_row
    for entry in range(live):
        hits, misses = _run(work, entry)
        gap, rows = other * hits - rate * misses, hits + misses
        passing = np.int64(bits(gap * gap > needed_share * rows * (all_rows - rows))) & uneven
        work.survivors[loose] = (entry << LANES) | passing
        loose += passing != 0
    left = 0
    for place in range(loose):
        survivor = work.survivors[place]
        hits, misses = _run(work, survivor >> LANES)
        passing = survivor & np.int64(bits(_stands_out_across(hits, misses, _SAFE * bar)))
        work.survivors[left] = (survivor & -1 << LANES) | passing
        left += passing != 0
    for place in range(left):
        survivor = work.survivors[place]
        hits, misses = _run(work, survivor >> LANES)
        most = likelihood_bound(rate, other, hits, misses)
        most += likelihood_bound(rate, other, all_hits - hits, all_misses - misses)
        passing = survivor & np.int64(bits(most > BOUND_SCALE * needed))
        work.survivors[listed] = (survivor & -1 << LANES) | passing
        listed += passing != 0
    return listed
