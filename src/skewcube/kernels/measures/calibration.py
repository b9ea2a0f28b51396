"""The test of a cube's events against their predicted chances.

A cube that expects mostly events is judged by its other rows, so the labels can be swapped.
"""

from typing import Any

from skewcube.kernels.jit import inline
from skewcube.kernels.measures.rule import Rule
from skewcube.kernels.measures.weights import MOST_GAIN, group_weight, unit_weight


@inline
def spread(rule: Rule, parent: Any, hits: Any) -> Any:
    """`hits` is the parent's events, or its other rows."""
    return hits * unit_weight(rule, parent) / MOST_GAIN if rule.uneven else hits


@inline
def table(
    rule: Rule, cube: Any, parent: Any, whole: bool, sign: int
) -> tuple[float, float, float, float]:
    """A binomial table whose first number rises with the cube's events."""
    size, turned = cube[rule.size], 2.0 * cube[rule.base] > cube[rule.size]
    hits, base = cube[rule.observed], cube[rule.base]
    all_hits, all_base = parent[rule.observed], parent[rule.base]
    if turned:
        hits, base = size - hits, size - base
        all_hits, all_base = parent[rule.size] - all_hits, parent[rule.size] - all_base
    inside = group_weight(rule, cube, parent, 0.0)
    if whole or sign == 0:
        # Against the predictions themselves, or the table's own bias where that explains more.
        bias = all_hits / max(all_base, 1e-300)
        bias = max(bias, 1.0) if hits > base else min(bias, 1.0)
        chance = min(1.0, bias * base / max(size, 1e-300))
        a, b, c, d = hits / inside, (size - hits) / inside, chance, 1.0 - chance
    else:
        outside = group_weight(rule, cube, parent, 1.0)
        if rule.uneven:
            # Effective counts are few, so it matters that likely events vary less than rare ones.
            bias = all_hits / max(all_base, 1e-300)
            inside *= 1.0 - min(0.5, bias * base / max(size, 1e-300))
            outside *= 1.0 - min(
                0.5, bias * (all_base - base) / max(parent[rule.size] - size, 1e-300)
            )
        own, rest = base / inside, max(0.0, all_base - base) / outside
        both = max(own + rest, 1e-300)
        a, b, c, d = hits / inside, (all_hits - hits) / outside, own / both, rest / both
    return (b, a, d, c) if turned else (a, b, c, d)
