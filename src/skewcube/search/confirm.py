"""Trying the screen's survivors on their rows, before any of them sweeps restatements away.

A small search lists all that passes on its sums. A large one trusts the best cubes to hold, and
goes over a set again where one does not.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from skewcube.kernels.measures.rule import NONE
from skewcube.measures.trials import distinct_cubes
from skewcube.runtime.progress import stage
from skewcube.search.found import Found, TooMany
from skewcube.search.space import Space
from skewcube.search.sweeping import Sweep
from skewcube.search.tabling import judge_tables

# Up to this many cubes, listing all that pass costs less than a second walk.
FEW_CUBES = 1 << 26
# Sets are judged again a few at first, and then up to this many times as many.
_FIRST_SETS, _MOST_GROWTH = 64, 8
# The most sums that are held for doubted cubes, unless one set has more.
DOUBTED_NUMBERS = 1 << 24


class Confirmed(NamedTuple):
    """Findings, each with its log p-value, or NaN where its sums tell that."""

    found: Found
    log_p: np.ndarray

    @classmethod
    def join(cls, parts: Sequence[Confirmed], space: Space) -> Confirmed:
        found = Found.join([own.found for own in parts], max(space.depth, 1), space.rule.measures)
        return cls(found, np.concatenate([np.empty(0), *(own.log_p for own in parts)]))


class Confirmation:
    """The step between the judge and the ranking."""

    def __init__(self, space: Space) -> None:
        self._space = space

    def run(
        self, walk: Callable[..., None], listed: Callable[..., Found], poll: Callable[[], None]
    ) -> Confirmed:
        """The findings of a walk over a space. `listed` runs a walk, and `poll` may stop it all."""
        space = self._space
        if not space.examiner.needs_rows or space.options.alpha is None:
            found = listed(partial(walk, space))
            return Confirmed(found, np.full(len(found.cubes), np.nan))
        if sum(space.cubes) <= FEW_CUBES and space.rule.minimality != NONE:
            with suppress(TooMany):
                found = listed(partial(walk, self._doubting(inf)), DOUBTED_NUMBERS)
                return self._swept(found, poll)
        found = listed(partial(walk, space))
        standing, log_p = self._sweep(found, poll)
        axes = space.axes_of(found.cubes)
        firsts, sets = distinct_cubes(axes)
        failed = np.flatnonzero(~standing & space.have_runs(axes))
        strongest = np.full(len(firsts), -inf)
        np.maximum.at(strongest, sets[failed], found.take(failed).ratios(space.rule))
        again = np.argsort(-strongest)[: np.count_nonzero(strongest > -inf)]
        settled = standing & (strongest[sets] == -inf)
        parts = [Confirmed(found.take(settled), log_p[settled])]
        listings = self._listings(axes[firsts[again]], strongest[again], listed)
        parts += (self._swept(own, poll) for own in listings)
        return Confirmed.join(parts, space)

    def _doubting(self, ratio: float) -> Space:
        return replace(self._space, rule=self._space.rule._replace(doubted=ratio))

    def _listings(
        self, sets: np.ndarray, ratios: np.ndarray, listed: Callable[..., Found]
    ) -> Iterator[Found]:
        """Judge sets again, doubting cubes from the strongest that failed. The ratios fall."""
        count = _FIRST_SETS
        while count := min(count, len(sets)):
            space = self._doubting(float(ratios[0]) * (1 + 1e-6))
            walk = partial(judge_tables, space, [self._in_order(sets[:count])], space.order, 0.0)
            try:
                found = listed(walk, DOUBTED_NUMBERS if count > 1 else inf)
            except TooMany:
                if count == 1:
                    raise
                count //= 2
                continue
            yield found
            # The next sets should fill about half of the room.
            growth = min(DOUBTED_NUMBERS / max(2 * found.sums.size, 1), _MOST_GROWTH)
            sets, ratios, count = sets[count:], ratios[count:], max(int(count * growth), 1)

    def _sweep(self, found: Found, poll: Callable[[], None]) -> tuple[np.ndarray, np.ndarray]:
        stage("Confirming")
        return Sweep(self._space, found, poll).run()

    def _swept(self, found: Found, poll: Callable[[], None]) -> Confirmed:
        standing, log_p = self._sweep(found, poll)
        return Confirmed(found.take(standing), log_p[standing])

    def _in_order(self, sets: np.ndarray) -> np.ndarray:
        """Sets of axes as the judge takes them."""
        order = self._space.order
        places = np.full(len(self._space.axes.table) + 1, len(order))
        places[order] = np.arange(len(order))
        ranks = np.sort(places[sets], axis=1)
        return np.append(order, -1)[ranks[np.lexsort(ranks.T[::-1])]].astype(np.int32)
