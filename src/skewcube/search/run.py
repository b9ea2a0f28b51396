"""Running a search: the route, the limits, and the findings in their order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from time import monotonic
from typing import Any

import numpy as np

from skewcube.engine.store import Advance, Keep
from skewcube.errors import LimitError, OptionError
from skewcube.runtime.progress import stage
from skewcube.search.costs import MAX_CELLS, require_affordable
from skewcube.search.exhaustive import Exhaustive
from skewcube.search.found import Found, Stopped
from skewcube.search.routes import fourier_sets, prefers_fourier
from skewcube.search.space import Space
from skewcube.search.tabling import judge_tables

# Passes the findings from one size to another to its last argument.
Walk = Callable[[int, int, Advance, Keep[list[Found]]], None]

# The most findings, counting each with its parents.
MAX_LISTED = 1 << 23
_EXHAUSTIVE = {"method": "exhaustive", "miss_probability": 0.0}


@dataclass(frozen=True)
class Outcome:
    """The findings of a search, and how far it got."""

    found: Found
    route: dict[str, Any]
    depth: int  # The depth finished.
    stop: str | None = None  # The limit that ended it early, if one did.


def search(space: Space, started: float) -> Outcome:
    """Find every cube that passes. `started` is when the time limit began to run."""
    options = space.options
    if space.depth == 0:
        return Outcome(Found.join([], 1, space.rule.measures), _EXHAUSTIVE, 0)
    exhaustive = Exhaustive(space)
    deadline = inf if options.time_limit is None else started + options.time_limit
    auto = options.method == "auto" and deadline == inf
    if options.method == "fourier" or (auto and prefers_fourier(space, sum(exhaustive.work))):
        try:
            sets, route = fourier_sets(space)
        except (LimitError, OptionError):
            if options.method == "fourier":
                raise
        else:
            return _by_depth(space, *_walk_sets(space, sets), deadline, route)
    work = exhaustive.work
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

    def walk(low: int, high: int, advance: Advance, keep: Keep[list[Found]]) -> None:
        chosen, order = sets[(sizes >= low) & (sizes <= high)], np.sort(space.order)
        judge_tables(space, [chosen], order, sum(work[low : high + 1]), advance, keep)

    return walk, work


def _by_depth(
    space: Space, walk: Walk, work: list[float], deadline: float, route: dict[str, Any]
) -> Outcome:
    """Search all depths in one walk, or one at a time when a limit may end the search."""
    depth, measures = space.depth, space.rule.measures
    if deadline == inf:
        try:
            parts = _within_limits(
                walk, 1, depth, stage("Searching", sum(work[1 : depth + 1])), inf, 0
            )
            return Outcome(Found.join(parts, depth, measures), route, depth)
        except Stopped:
            pass
    parts = []
    for size in range(1, depth + 1):
        listed = sum(len(part.sums) for part in parts)
        progress = stage(f"Searching depth {size}", work[size])
        try:
            parts += _within_limits(
                walk, size, size, progress, deadline if size > 1 else inf, listed
            )
        except Stopped as stop:
            return Outcome(Found.join(parts, depth, measures), route, size - 1, str(stop))
    return Outcome(Found.join(parts, depth, measures), route, depth)


def _within_limits(
    walk: Walk, low: int, high: int, progress: Advance, deadline: float, listed: int
) -> list[Found]:
    parts: list[Found] = []

    def advance(amount: float) -> None:
        progress(amount)
        if monotonic() > deadline:
            raise Stopped("time_limit was reached")

    def keep(found: list[Found]) -> None:
        nonlocal listed
        parts.extend(found)
        written = sum(len(part.sums) for part in found)
        listed += written
        if listed > MAX_LISTED:
            raise Stopped(f"the findings and their parents passed {MAX_LISTED:,}")

    walk(low, high, advance, keep)
    return parts
