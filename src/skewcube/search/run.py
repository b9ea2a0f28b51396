"""Running a search: the route, the limits, and the findings in their order."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import Any

import numpy as np

from skewcube.engine.store import Advance, Keep
from skewcube.errors import LimitError, OptionError
from skewcube.runtime.deadline import Stopped, check_time, until
from skewcube.runtime.progress import stage
from skewcube.search.confirm import Confirmation, Confirmed
from skewcube.search.costs import MAX_CELLS, require_affordable, takes_long
from skewcube.search.exhaustive import Exhaustive
from skewcube.search.found import Found, TooMany
from skewcube.search.routes import fourier_sets, prefers_fourier
from skewcube.search.space import Space
from skewcube.search.tabling import judge_tables

# Passes the findings from one size to another, under the rule of a space, to its last argument.
Walk = Callable[[int, int, Space, Advance, Keep[list[Found]]], None]

# The most findings, counting each with its parents.
MAX_LISTED = 1 << 23
_EXHAUSTIVE = {"method": "exhaustive", "miss_probability": 0.0}


@dataclass(frozen=True)
class Outcome:
    """The findings of a search, and how far it got."""

    found: Found
    log_p: np.ndarray  # Of each finding, or NaN where its sums tell that.
    route: dict[str, Any]
    depth: int  # The depth finished.
    stop: str | None = None  # The limit that ended it early, if one did.


def search(space: Space, deadline: float, depth_is_given: bool) -> Outcome:
    """Find every cube that passes, or those of the depths that end before the deadline."""
    options = space.options
    if space.depth == 0:
        return Outcome(*Confirmed.join([], space), _EXHAUSTIVE, 0)
    exhaustive = Exhaustive(space)
    auto = options.method == "auto" and deadline == inf
    if options.method == "fourier" or (auto and prefers_fourier(space, sum(exhaustive.work))):
        try:
            sets, route = fourier_sets(space)
        except LimitError, OptionError:
            if options.method == "fourier":
                raise
        else:
            return _by_depth(space, *_walk_sets(space, sets), deadline, route)
    work = exhaustive.work
    if deadline == inf and not depth_is_given and space.depth > 2 and takes_long(space, work):
        require_affordable(replace(space, depth=2), work[:3])
        return _by_depth(space, exhaustive.walk, work, deadline, _EXHAUSTIVE, 2)
    if deadline == inf:
        require_affordable(space, work)
    reachable = sum(own < inf for own in work[1:])
    if reachable < space.depth:
        space = replace(space, depth=reachable)
        exhaustive = Exhaustive(space)
    outcome = _by_depth(space, exhaustive.walk, work, deadline, _EXHAUSTIVE)
    if outcome.stop is None and reachable < min(options.depth, space.columns):
        return replace(outcome, stop=f"the next depth needs tables of over {MAX_CELLS:,} numbers")
    return outcome


def _walk_sets(space: Space, sets: np.ndarray) -> tuple[Walk, list[float]]:
    """The walk over some sets whose axes rise, and its work for each size."""
    sizes = np.count_nonzero(sets >= 0, axis=1)
    work = (300.0 * np.bincount(sizes, minlength=space.depth + 1)).tolist()

    def walk(low: int, high: int, space: Space, advance: Advance, keep: Keep[list[Found]]) -> None:
        chosen, order = sets[(sizes >= low) & (sizes <= high)], np.sort(space.order)
        judge_tables(space, [chosen], order, sum(work[low : high + 1]), advance, keep)

    return walk, work


def _by_depth(
    space: Space,
    walk: Walk,
    work: list[float],
    deadline: float,
    route: dict[str, Any],
    deepest: int | None = None,
) -> Outcome:
    """Search all depths in one walk, or one at a time when a limit may end the search."""
    last, confirmation = deepest or space.depth, Confirmation(space)

    def step(low: int, high: int, label: str, before: Confirmed) -> Confirmed:
        limits = partial(_poll, stage(label, sum(work[low : high + 1])))
        listed = partial(_listed, space, limits, len(before.found.sums))
        return Confirmed.join(
            [before, confirmation.run(partial(walk, low, high), listed, partial(limits, 0))], space
        )

    found = Confirmed.join([], space)
    if deadline == inf:
        with suppress(Stopped):
            return Outcome(*step(1, last, "Searching", found), route, last)
    for size in range(1, last + 1):
        try:
            with until(deadline if size > 1 else inf):
                found = step(size, size, f"Searching depth {size}", found)
        except Stopped as stop:
            return Outcome(*found, route, size - 1, str(stop))
    return Outcome(*found, route, last)


def _poll(progress: Advance, amount: float) -> None:
    progress(amount)
    check_time()


def _listed(
    space: Space,
    advance: Advance,
    before: int,
    walk: Callable[[Advance, Keep[list[Found]]], None],
    most_numbers: float = inf,
) -> Found:
    """What a walk lists, unless that passes the limit on findings, or on their sums' numbers."""
    parts: list[Found] = []
    listed = 0

    def keep(found: list[Found]) -> None:
        nonlocal listed
        parts.extend(found)
        listed += sum(len(part.sums) for part in found)
        if before + listed > MAX_LISTED or listed * (space.rule.measures + 1) > most_numbers:
            raise TooMany(f"the findings and their parents passed {MAX_LISTED:,}")

    walk(advance, keep)
    return Found.join(parts, space.depth, space.rule.measures)
