"""Growing cubes from the list of heavy sets: FindSkew for both signs (Algorithms 1, 2, 4 and 5).

A node is a cube D and a sign σ. If a minimal cube lies m conditions or fewer below D, some set S of
free columns and some assignment z to them add at least

    max(εh / 2^(m−1), (h − σ·skew(D)) / (2^m − 1))

to σ·skew, where h is the least skew that such a cube can have. These are the paper's branches, with
a threshold that loses none. That amount is a sum over the 2^|D| sets made of S and some of D's
columns, so one of them is on the list, and an index finds it.

The nodes on one set of columns are handled together, and sets in order of size, so none repeats.
"""

from dataclasses import dataclass
from itertools import combinations, product
from math import inf

import numpy as np
from numpy.typing import NDArray

from skewcube.fourier.finders.problem import LIST_LIMIT
from skewcube.fourier.finders.sets import odd_rows, ranks
from skewcube.runtime.arrays import Floats, Sets, Words
from skewcube.runtime.progress import stage
from skewcube.search.fourier_list import TIE, HeavyList, Request

_FREE = 2
"""On a column's axis of a table of subcubes, the place after its two values."""
_CELLS_PER_PASS = 1 << 21
_UNION_LIMIT = 8 * LIST_LIMIT


@dataclass(frozen=True)
class RecursionRule:
    """Which cubes are minimal."""

    margin: float
    relative: bool
    signs: tuple[int, ...]


@dataclass(frozen=True)
class _Nodes:
    """The sets of one size that hold a live node, in order of rank."""

    sets: Sets
    needs: Floats
    """What a branch must add, at [set, sign, value, value, ...]. Infinite at a dead node."""


def grow(
    packed: Words, request: Request, rule: RecursionRule, heavy: HeavyList, threads: int | None
) -> list[Sets]:
    """For each size from 1, the sets on which the recursion reaches a minimal skewed cube."""
    level = np.zeros((1, len(rule.signs)))
    nodes = [_Nodes(np.empty((1, 0), np.int32), _needs(request, rule, 0, level, level))]
    proposed = []
    for size in range(1, request.depth + 1):
        sets = _unions(request, heavy, nodes, size)
        advance = stage(f"Growing cubes of {size} conditions", len(sets))
        minimal, live, needs = [], [], []
        for part in np.array_split(sets, 1 + len(sets) * 3**size // _CELLS_PER_PASS):
            skews = np.multiply.outer(_skews(packed, request, part, threads), rule.signs)
            skews = np.moveaxis(skews, -1, 1)
            reached = _reached(request, nodes, part, skews)
            own, parents = _cubes(skews), _largest_parent(skews)
            minimal.append(part[_anywhere(reached & _is_minimal(request, rule, own, parents))])
            if size < request.depth:
                need = _needs(request, rule, size, own, np.maximum(own, parents))
                need[~reached] = inf
                alive = _anywhere(need < inf)
                live.append(part[alive])
                needs.append(need[alive])
            advance(len(part))
        proposed.append(np.concatenate(minimal))
        if size < request.depth:
            nodes.append(_Nodes(np.concatenate(live), np.concatenate(needs)))
    return proposed


def _unions(request: Request, heavy: HeavyList, nodes: list[_Nodes], size: int) -> Sets:
    """The sets of `size` columns that join a live node to a listed set heavy enough for it."""
    columns = request.columns
    unions = [np.empty((0, size), np.int32)]
    joined = 0
    for fixed, live in enumerate(nodes):
        least = live.needs.min(axis=tuple(range(1, live.needs.ndim))) / 2**fixed
        for shared in range(fixed + 1 if len(live.sets) else 0):
            listed = size - fixed + shared
            keys, rests = _index(heavy.sets[listed - 1], heavy.bounds[listed - 1], shared, columns)
            for places in combinations(range(fixed), shared):
                rank = ranks(live.sets[:, list(places)], columns)
                first = np.searchsorted(keys, _keys(rank, least))
                counts = np.searchsorted(keys, _keys(rank + 1, -inf)) - first
                joined += counts.sum()
                if joined > _UNION_LIMIT:
                    raise request.too_long()
                node = np.repeat(np.arange(len(counts)), counts)
                entry = np.arange(len(node)) + (first + counts - np.cumsum(counts))[node]
                union = np.sort(np.hstack([live.sets[node], rests[entry]]), axis=1)
                unions.append(union[np.all(union[:, 1:] > union[:, :-1], axis=1)])
    sets = np.concatenate(unions)
    sets = sets[np.unique(ranks(sets, columns), return_index=True)[1]]
    if len(sets) > LIST_LIMIT:
        raise request.too_long()
    return sets


def _index(sets: Sets, bounds: Floats, shared: int, columns: int) -> tuple[NDArray, Sets]:
    """Algorithm 4: each listed set under each of its subsets of `shared` columns, lightest first.

    Returns the sorted keys, and the columns that each entry adds to its subset.
    """
    keys, rests = [], []
    for places in combinations(range(sets.shape[1]), shared):
        keys.append(_keys(ranks(sets[:, list(places)], columns), bounds))
        rests.append(np.delete(sets, list(places), axis=1))
    every = np.concatenate(keys)
    order = np.argsort(every)
    return every[order], np.concatenate(rests)[order]


def _keys(rank: NDArray[np.int64], bound: Floats | float) -> NDArray[np.complex128]:
    """Pairs that NumPy sorts and searches by rank, then by bound."""
    keys = rank.astype(np.complex128)
    keys.imag = bound
    return keys


def _skews(packed: Words, request: Request, sets: Sets, threads: int | None) -> Floats:
    """The skew of every subcube on each set, at [set, value or free, value or free, ...]."""
    count, size = sets.shape
    sums = np.full((count, *[2] * size), request.rows, np.int64)
    for taken in range(1, size + 1):
        patterns = list(combinations(range(size), taken))
        subsets = sets[:, patterns].reshape(-1, taken)
        _, first, again = np.unique(
            ranks(subsets, request.columns), return_index=True, return_inverse=True
        )
        odd = odd_rows(packed, subsets[first], threads)[again].reshape(count, len(patterns))
        for pattern, column in zip(patterns, odd.T, strict=True):
            np.moveaxis(sums, 0, -1)[tuple(int(at in pattern) for at in range(size))] -= 2 * column

    expected = np.full(count, float(request.rows))
    for place in range(size):
        without, with_it = np.moveaxis(sums, place + 1, 0)
        counts = (without + with_it) // 2, (without - with_it) // 2, without
        sums = np.stack(counts, axis=place + 1)
        share = request.shares[sets[:, place]].reshape(count, *[1] * place)
        expected = np.stack([expected * (1 - share), expected * share, expected], axis=-1)
    return sums / expected - 1


def _reached(request: Request, nodes: list[_Nodes], sets: Sets, skews: Floats) -> NDArray[np.bool_]:
    """Algorithm 5: the cubes on `sets` to which some live node branches.

    What S and z add at a node is the restricted coefficient of S, scaled by the node's mass. It
    equals the mixed difference of the skews along the columns of S.
    """
    size = sets.shape[1]
    reached = np.zeros((*skews.shape[:2], *[2] * size), np.bool_)
    for in_node in product((False, True), repeat=size):
        if all(in_node) or len(nodes[sum(in_node)].sets) == 0:
            continue
        live = nodes[sum(in_node)]
        known = ranks(live.sets, request.columns)
        rank = ranks(sets[:, list(in_node)], request.columns)
        node = np.minimum(np.searchsorted(known, rank), len(known) - 1)
        below = np.flatnonzero(known[node] == rank)
        added = skews[below]
        for axis, fixed in enumerate(in_node, start=2):
            values, free = np.split(added, [_FREE], axis=axis)
            added = values if fixed else values - free
        branch = tuple(axis for axis, fixed in enumerate(in_node, start=2) if not fixed)
        reached[below] |= added >= np.expand_dims(live.needs[node[below]], branch)
    return reached


def _cubes(skews: Floats) -> Floats:
    """A view of the subcubes that fix every column, at [set, sign, value, value, ...]."""
    return skews[(slice(None), slice(None), *[slice(_FREE)] * (skews.ndim - 2))]


def _largest_parent(skews: Floats) -> Floats:
    """For each cube, the largest signed skew among all its parents."""
    largest = skews.copy()
    _cubes(largest)[...] = -inf
    for axis in range(2, skews.ndim):
        largest = np.maximum(*np.split(largest, [_FREE], axis=axis))
    return largest


def _is_minimal(
    request: Request, rule: RecursionRule, own: Floats, parents: Floats
) -> NDArray[np.bool_]:
    bar = own if rule.relative else request.min_skew
    skewed = _raised(own) >= request.min_skew
    return skewed & (_lowered(parents) <= (1 - rule.margin) * _raised(bar))


def _needs(
    request: Request, rule: RecursionRule, size: int, own: Floats, largest: Floats
) -> Floats:
    """What a branch must add at each node, given the largest signed skew of it and its parents."""
    free, room = request.depth - size, 1 - rule.margin
    largest = _lowered(largest)
    least = np.full(own.shape, request.min_skew)
    if rule.relative and room > 0:
        least = np.maximum(least, largest / room)
    dead = largest > room * _raised(least)

    # A cube holds at most its parent's rows, and no fewer than none.
    gain = np.prod(2 / np.sort(request.scales)[:free])
    higher = np.reshape(rule.signs, (-1, *[1] * size)) > 0
    dead |= least > _raised(np.where(higher, (1 + own) * gain - 1, 1.0))

    needs = np.maximum(rule.margin * least / 2 ** (free - 1), (least - own) / (2**free - 1))
    return np.where(dead, inf, needs - 4 * TIE * (1 + least))


def _lowered(values: Floats) -> Floats:
    return values - TIE * (1 + np.abs(values))


def _raised(values: Floats | float) -> Floats:
    return values + TIE * (1 + np.abs(values))


def _anywhere(marks: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which sets have a mark on any sign and cube."""
    return np.any(marks, axis=tuple(range(1, marks.ndim)))
