"""Writing a finding in the one form that every route gives."""

from typing import Any

from skewcube.kernels.intrinsics import pointer, short_loops, trailing_zeros
from skewcube.kernels.jit import inline, routine
from skewcube.kernels.rule import Rule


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
    sums: Any,
) -> None:
    """Write a cube's names in rising order, and the sums of its subsets by binary counting.

    `subsets` holds those sums by the positions of `conditions`. Expected rows are multiplied out
    again, so that their last bit does not depend on the route.
    """
    short_loops()
    wide = rule.measures + 1
    sort_positions(size, conditions, names, order)
    for position in range(size):
        cube[position] = names[conditions[order[position]]]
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
