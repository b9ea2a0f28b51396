"""Running a search: the route, the limits, and the findings in their order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from math import inf
from time import monotonic
from typing import Any

import numpy as np

from skewcube.errors import LimitError, OptionError
from skewcube.runtime.progress import stage
from skewcube.search.exhaustive import MAX_CELLS, MAX_WORK, all_sets, work_by_size
from skewcube.search.found import Found
from skewcube.search.judging import Job, jobs_for, set_products
from skewcube.search.narrowing import Narrower, needs_narrowing
from skewcube.search.routes import fourier_sets, prefers_fourier
from skewcube.search.space import Space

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


class _Stopped(Exception):
    """A limit was reached."""


def search(space: Space, started: float) -> Outcome:
    """Find every cube that passes. `started` is when the time limit began to run."""
    options = space.options
    if space.depth == 0:
        return Outcome(Found.join([], 1, space.rule.measures), _EXHAUSTIVE, 0)
    work = work_by_size(space)
    deadline = inf if options.time_limit is None else started + options.time_limit
    auto = options.method == "auto" and deadline == inf
    if options.method == "fourier" or (auto and prefers_fourier(space, sum(work[1:]))):
        try:
            sets, route = fourier_sets(space)
        except (LimitError, OptionError):
            if options.method == "fourier":
                raise
        else:
            sizes = np.count_nonzero(sets >= 0, axis=1)
            work = [300.0 * np.count_nonzero(sizes == size) for size in range(space.depth + 1)]
            return _by_depth(
                space,
                lambda low, high: [sets[(sizes >= low) & (sizes <= high)]],
                work,
                deadline,
                route,
            )
    reachable = sum(
        total < inf if deadline < inf else total <= MAX_WORK for total in accumulate(work[1:])
    )
    if reachable < space.depth and deadline == inf:
        raise LimitError(_too_large(space, work, reachable))
    space = replace(space, depth=reachable) if reachable < space.depth else space
    outcome = _by_depth(
        space, lambda low, high: all_sets(space, low, high), work, deadline, _EXHAUSTIVE
    )
    if outcome.stop is None and reachable < min(options.depth, space.columns):
        return replace(outcome, stop=f"the next depth needs tables of over {MAX_CELLS:,} numbers")
    return outcome


def _by_depth(
    space: Space, sets_of: Any, work: list[float], deadline: float, route: dict[str, Any]
) -> Outcome:
    """Search all depths in one walk, or one at a time when a limit may end the search."""
    depth, measures = space.depth, space.rule.measures
    if deadline == inf:
        try:
            parts = _walk(space, sets_of(1, depth), sum(work[1 : depth + 1]), inf, 0, "Searching")
            return Outcome(Found.join(parts, depth, measures), route, depth)
        except _Stopped:
            pass
    parts = []
    for size in range(1, depth + 1):
        listed, label = sum(len(part.sums) for part in parts), f"Searching depth {size}"
        try:
            parts += _walk(
                space, sets_of(size, size), work[size], deadline if size > 1 else inf, listed, label
            )
        except _Stopped as stop:
            return Outcome(Found.join(parts, depth, measures), route, size - 1, str(stop))
    return Outcome(Found.join(parts, depth, measures), route, depth)


def _walk(
    space: Space,
    groups: Iterable[np.ndarray],
    work: float,
    deadline: float,
    listed: int,
    label: str,
) -> list[Found]:
    progress, held = stage(label, work), [listed]

    def advance(amount: float) -> None:
        progress(amount)
        if monotonic() > deadline:
            raise _Stopped("time_limit was reached")

    def jobs() -> Iterator[Job]:
        narrower = Narrower(space)
        for sets in groups:
            cells = set_products(sets, space.axes.table[:, 0])
            big = needs_narrowing(space, sets, cells)
            if big.any():
                yield from narrower.jobs(sets[big])
                sets, cells = sets[~big], cells[~big]
            yield from jobs_for(space, sets, cells, work)

    parts: list[Found] = []

    def keep(found: list[Found]) -> None:
        parts.extend(found)
        held[0] += sum(len(part.sums) for part in found)
        if held[0] > MAX_LISTED:
            raise _Stopped(f"the findings and their parents passed {MAX_LISTED:,}")

    space.encoded.store.run(jobs(), advance, keep)
    return parts


def _too_large(space: Space, work: list[float], reachable: int) -> str:
    columns = space.columns
    size = (
        f"{'over ' * (space.depth >= len(space.cubes))}{float(min(sum(space.cubes), 10**300)):.2g}"
    )
    total = sum(work[1:])
    limit = (
        f"one of its tables would pass the limit of {MAX_CELLS:,} numbers"
        if total == inf
        else f"that is about {total / MAX_WORK:.2g} times the limit on work"
    )
    return (
        f"This search is too large: {columns:,} columns at depth {space.options.depth} make {size} "
        f"subgroups, and {limit}. Lower depth to {max(reachable, 1)}, lower bins, "
        "raise min_support, or choose fewer columns. With a time_limit, it runs as deep as the "
        "time allows."
    )
