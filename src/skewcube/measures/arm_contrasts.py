"""Differences between two arms, in the form that the test across units takes.

A gap among four values moves with each unit by a sum of multiples of its four sums. That sum
stands in for the unit's hits.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.measures import arms
from skewcube.kernels.measures.rule import Rule
from skewcube.measures.contrasts import Contrasts, binary_terms
from skewcube.measures.trials import Trials

# Multiples of a unit's sums that give its base: in both arms, the treated one, and the other.
_BOTH, _TREATED, _OTHER = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [1, 0, -1, 0]])
_SHIFT = (1.0, -1.0, -1.0, 1.0)


def sides_of(rule: Rule, own: np.ndarray, around: np.ndarray) -> tuple[Any, Any, Any]:
    """Of the parents, the cubes, and the rest."""
    side_of, cubes, parents = on_arrays(arms.side_of), own.T, around.T
    return tuple(
        side_of(rule, sums, cubes, times)
        for sums, times in ((parents, 0.0), (cubes, 0.0), (parents, 1.0))
    )


def _row(parent: Any) -> Any:
    return (parent[0][3] + parent[1][3]) / (parent[0][0] + parent[1][0])


def _linear(rule: Rule, trials: Trials, every: Any, gap: Any, times: Sequence[Any]) -> Contrasts:
    """The contrasts of gaps that move by these multiples of the cube's and the rest's values."""
    parent, *sides = every
    count = len(trials.signs)
    forms, spreads, sizes = np.zeros((count, 4, 2, 4)), [], []
    for place, (side, near, far) in enumerate(zip(sides, times[::2], times[1::2], strict=True)):
        (base, value, *_), (other_base, other, *_), _ = side
        size = base * (not np.all(near == 0)) + other_base
        one, two = (
            np.nan_to_num((1 - 2 * place) * size * slope / own, posinf=0, neginf=0)
            for slope, own in ((near, base), (far, other_base))
        )
        counted = _OTHER if np.all(near == 0) else _BOTH
        hits = np.stack([-two * other, two, two * other - one * value, one - two], axis=-1)
        hits += np.outer(gap * (1 - place), counted)
        for array, form in enumerate((counted, hits), 2 * place):
            forms[:, array, 0], forms[:, array, 1] = (1 - 2 * place) * form, place * form
        spreads.append(size * on_arrays(arms.own_variance)(side, near, far) * (size > 0))
        sizes.append(size)
    pooled = np.average(spreads, axis=0, weights=np.maximum(sizes, 1e-300))
    terms = [trials.signs, np.nan, pooled, *spreads, _row(parent) * (1 + bool(rule.paired))]
    return Contrasts.of(np.arange(count), trials[:2], forms, terms)


def difference_contrasts(rule: Rule, trials: Trials, sides: Any = None) -> Contrasts:
    _, cube, rest = sides = sides or sides_of(rule, trials.own, trials.around)
    return _linear(rule, trials, sides, cube[0][1] - cube[1][1] - rest[0][1] + rest[1][1], _SHIFT)


def arm_contrasts(rule: Rule, trials: Trials) -> Contrasts:
    """A contrast for each scale that a trial is tested on, or one for its share."""
    parent, cube, rest = sides = sides_of(rule, trials.own, trials.around)
    mixed = on_arrays(arms.is_mix)(*sides, trials.signs) & bool(rule.per_treated)
    parts = [difference_contrasts(rule, trials, sides).take(~mixed)]
    for end in filter(np.isfinite, (rule.floor, rule.ceiling)):
        scaled = _linear(rule, trials, sides, *on_arrays(arms.scale_terms)(cube, rest, end))
        parts.append(scaled.take(~mixed & on_arrays(arms.is_in_proportion)(parent, end)))
    if rule.per_treated:
        # One day has no spread of its own, so it borrows that of the baseline's days.
        before = _linear(rule, trials, sides, cube[1][1] - rest[1][1], (0.0, 1.0, 0.0, -1.0))
        parts.append(before._replace(borrowed=~before.borrowed).take(~mixed))
        signs = trials.signs * np.where(on_arrays(arms.mix_terms)(parent, cube)[0] > 0, 1, -1)
        none, terms = 0 * _BOTH, binary_terms(signs, np.nan, _row(parent))
        forms = [[none, _TREATED], [_TREATED, none], [none, _OTHER], [_OTHER, none]]
        shares = Contrasts.of(np.arange(len(signs)), trials[:2], forms, terms, apart=True)
        parts.append(shares.take(mixed))
    return Contrasts.join(parts)
