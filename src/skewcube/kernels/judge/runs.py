"""The conditions of a set's first axis as the lanes of vectors, seven to a vector.

The last lane leaves the axis free, so it holds the parent of the other seven. A lane's sum is the
difference of two running sums, so a vector is a few running sums, each times a vector of signs.
"""

from typing import Any

from skewcube.kernels.jit import fused, inline, routine
from skewcube.kernels.judge.boxes import Grid
from skewcube.kernels.simd.intrinsics import pointer, short_loops
from skewcube.kernels.simd.vectors import LANES, load

FREE = LANES - 1
# A plan is the number of terms and their places in a line, then the lanes' shares and each
# term's signs.
_TERMS = 2 * LANES
PLAN_INTEGERS, PLAN_REALS = 1 + _TERMS, LANES * (1 + _TERMS)


@inline
def next_plan(places: Any, signs: Any) -> tuple[Any, Any]:
    return pointer(places, PLAN_INTEGERS), pointer(signs, PLAN_REALS)


@inline
def lanes_used(first: int, end: int) -> int:
    """A bit for each lane that holds a condition, in the plan that starts at `first`."""
    return (1 << min(end - first, FREE)) - 1


@routine
def plan_lanes(grid: Grid, first: int, end: int, places: Any, signs: Any) -> None:
    """Write a plan for each seven conditions from `first` to `end`."""
    short_loops()
    measures = grid.strides[0]
    for start in range(first, end, FREE):
        places[0] = 0
        for place in range(PLAN_REALS):
            signs[place] = 0.0
        for lane in range(LANES):
            low, high, signs[lane] = 0, grid.strides[1] // measures, 1.0
            if lane < FREE and start + lane < end:
                low, high = grid.lows[start + lane], grid.highs[start + lane]
                signs[lane] = grid.shares[start + lane]
            for code, sign in ((high, 1.0), (low, -1.0)):
                term = 1
                while term <= places[0] and places[term] != (code - 1) * measures:
                    term += 1
                if code:
                    places[0], places[term] = max(places[0], term), (code - 1) * measures
                    signs[term * LANES + lane] = sign
        places, signs = next_plan(places, signs)


@fused
def spread_line(line: Any, measures: int, places: Any, signs: Any, vectors: Any) -> None:
    """From the running sums along one line, each measure's vector."""
    for measure in range(0, measures, 2):
        sums, own = pointer(line, measure + places[1]), load(signs, LANES)
        one, two = own * sums[0], own * sums[1]
        for term in range(2, places[0] + 1):
            sums, own = pointer(line, measure + places[term]), load(signs, term * LANES)
            one, two = one + own * sums[0], two + own * sums[1]
        vectors[measure] = one
        if measures > 1:
            vectors[measure + 1] = two
