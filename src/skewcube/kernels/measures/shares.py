"""The test of a cube's share of its parent's rows, against a product reference."""

from math import ceil, floor
from typing import Any

from skewcube.kernels.jit import inline
from skewcube.kernels.measures.rule import Rule
from skewcube.kernels.simd.vectors import larger


@inline
def spread(rule: Rule, parent: Any) -> Any:
    """With weights, the sum of their squares follows the rows."""
    return parent[rule.rows + 1 if rule.uneven else rule.observed]


@inline
def table(rule: Rule, cube: Any, parent: Any, sign: int) -> tuple[float, float, float, float]:
    """The rows inside and outside the cube, and the chances of each."""
    inside, outside = cube[rule.observed], parent[rule.observed] - cube[rule.observed]
    if rule.uneven:
        noise, squares = 1e-12 * parent[rule.observed], cube[rule.rows + 1]
        unit = squares / inside if inside > noise else 1e-300
        if outside > noise:
            unit = larger(unit, (parent[rule.rows + 1] - squares) / outside)
        inside, outside = inside / unit, outside / unit
        # Effective counts are rounded against the finding, once rounding noise is allowed for.
        if sign > 0:
            inside, outside = float(floor(inside + 1e-4)), float(ceil(outside - 1e-4))
        elif sign < 0:
            inside, outside = float(ceil(inside - 1e-4)), float(floor(outside + 1e-4))
    base, all_base = cube[rule.base], parent[rule.base]
    return inside, outside, base / all_base, max(0.0, all_base - base) / all_base
