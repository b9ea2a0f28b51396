"""The weight that counts as one row, where events have uneven weights.

After its rows, a cube's sums hold its squared weights, and then those of its events.
"""

from typing import Any

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.measures.rule import Rule
from skewcube.kernels.simd.vectors import larger

# A group of light rows may only have happened to draw no heavy one, so it is lent this many.
LENT_ROWS = 6.0
# The most precision that an oversampled group gains over its parent.
MOST_GAIN = 3.0


@inline
def unit_weight(rule: Rule, sums: Any) -> Any:
    """Kish's sum w² / sum w, mixed from events and other rows as their rate's variance is."""
    size, hits, hit_squares = sums[rule.size], sums[rule.observed], sums[rule.rows + 2]
    misses, miss_squares = size - hits, sums[rule.rows + 1] - hit_squares
    of_hits, of_misses = hit_squares / larger(hits, 1e-300), miss_squares / larger(misses, 1e-300)
    return (misses * of_hits + hits * of_misses) / larger(size, 1e-300)


@inline
def _lent(weight: float, squares: float, all_weight: float, all_squares: float) -> float:
    usual = all_squares / all_weight
    lent = LENT_ROWS * usual
    own = squares / weight if weight > 1e-12 * all_weight else 0.0
    return max(own, (squares + lent * usual) / (weight + lent))


@routine
def group_weight(rule: Rule, cube: Any, parent: Any, outside: float) -> float:
    """The same for the cube, or for the rest of its parent, at the parent's rate."""
    if not rule.uneven:
        return 1.0
    sign, size, hits = 1.0 - 2.0 * outside, parent[rule.size], parent[rule.observed]
    squares, hit_squares = parent[rule.rows + 1], parent[rule.rows + 2]
    if min(hits, size - hits) <= 1e-12 * size:
        return max(squares, 1e-300) / max(size, 1e-300)
    own_hits = outside * hits + sign * cube[rule.observed]
    own_misses = outside * size + sign * cube[rule.size] - own_hits
    own_hit_squares = outside * hit_squares + sign * cube[rule.rows + 2]
    own_miss_squares = outside * squares + sign * cube[rule.rows + 1] - own_hit_squares
    of_hits = _lent(own_hits, own_hit_squares, hits, hit_squares)
    of_misses = _lent(own_misses, own_miss_squares, size - hits, squares - hit_squares)
    return max(((size - hits) * of_hits + hits * of_misses) / size, 1e-300)
