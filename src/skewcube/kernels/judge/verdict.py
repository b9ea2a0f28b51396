"""The last word on a cube from any route, given the sums of every subset of its conditions."""

from typing import Any

from skewcube.kernels.jit import inline, routine
from skewcube.kernels.judge.hurdles import survives
from skewcube.kernels.measures.rule import NONE, Rule, effect_of
from skewcube.kernels.measures.significance import is_likely_real, is_real
from skewcube.kernels.simd.intrinsics import pointer, short_loops, trailing_zeros


@routine
def passes_parents(rule: Rule, size: int, subsets: Any, level: float) -> bool:
    """Whether a cube is minimal, and real inside every parent."""
    short_loops()
    wide, full = rule.measures + 1, (1 << size) - 1
    own, parents = pointer(subsets, full * wide), 1 if rule.minimality == NONE else full
    for kept in range(parents):
        parent = pointer(subsets, kept * wide)
        if not (
            survives(rule, own, parent, kept == 0, level)
            and is_likely_real(rule, own, parent, level)
        ):
            return False
    sign = 1 if effect_of(rule, own) > 0.0 else -1
    for kept in range(parents - 1, -1, -1):
        if not is_real(rule, own, pointer(subsets, kept * wide), kept == 0, sign, level):
            return False
    return True


@inline
def sort_positions(size: int, conditions: Any, names: Any, order: Any) -> None:
    """List a cube's positions in rising order of their conditions' names."""
    for position in range(size):
        place = position
        while place and names[conditions[order[place - 1]]] > names[conditions[position]]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = position


@routine
def record(
    rule: Rule,
    size: int,
    conditions: Any,
    names: Any,
    shares: Any,
    order: Any,
    subsets: Any,
    cube: Any,
    depth: int,
    sums: Any,
) -> None:
    """Write a cube's names, rising and padded with -1, and its subsets' sums by binary counting.

    `subsets` holds those sums by the positions of `conditions`. Expected rows are multiplied out
    again, so that their last bit does not depend on the route.
    """
    short_loops()
    wide = rule.measures + 1
    sort_positions(size, conditions, names, order)
    for position in range(depth):
        cube[position] = names[conditions[order[position]]] if position < size else -1
    for subset in range(1 << size):
        kept, mass, rest = 0, rule.total, subset
        while rest:
            position = order[trailing_zeros(rest)]
            kept, mass = kept | 1 << position, mass * shares[conditions[position]]
            rest &= rest - 1
        source, target = pointer(subsets, kept * wide), pointer(sums, subset * wide)
        for measure in range(rule.measures):
            target[measure] = source[measure]
        target[rule.measures] = mass
