"""Trying the screen's survivors on their rows, before any of them sweeps restatements away.

Most of a set's candidates restate its best one, and few of the best fail. So only those that the
judge keeps are tried. Where one fails, the judge goes over that set again without it.
"""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import count

import numpy as np

from skewcube.kernels.judge.settle import NESTING
from skewcube.kernels.judge.work import Verdicts
from skewcube.measures.trials import Trials, distinct_cubes
from skewcube.runtime.progress import stage
from skewcube.search.examiner import Examiner
from skewcube.search.found import Found, spans
from skewcube.search.space import Space
from skewcube.search.tabling import judge_tables

_CUBES_AT_ONCE, _SETS_AT_ONCE = 1 << 14, 1 << 11
_TRUSTING_ROUNDS = 3


class Confirmation:
    """What the rows have said of cubes, and of cubes inside others on the same columns."""

    def __init__(self, space: Space) -> None:
        self._space, self._examiner = space, Examiner.of(space.encoded, space.runs, space.rule)
        self._needed = self._examiner.needs_rows and space.options.alpha is not None
        self._keys, self._log_p = np.empty(0, np.int64), np.empty(0)
        self._passed = np.empty(0, np.bool_)

    def log_p(self, found: Found) -> np.ndarray | None:
        """The log p-values of confirmed findings, or None if their sums tell all."""
        if not self._needed:
            return None
        return self._log_p[self._keys.searchsorted(self._keys_of(found.cubes))]

    def run(self, found: Found, within_limits: Callable[..., Found]) -> Found:
        """The findings, given those that the judge gave on trust. `within_limits` runs a walk."""
        if not self._needed:
            return found
        space = self._space
        stage("Confirming")
        kept, unsettled = self._settle(found, wary=False)
        for start in range(0, len(unsettled), _SETS_AT_ONCE):
            sets = unsettled[start : start + _SETS_AT_ONCE]
            # After a few failures, more are likely. So one round tries all that could follow.
            for wary in (turn == _TRUSTING_ROUNDS for turn in count()):
                verdicts = np.where(self._passed, 1, -1)
                tried = Verdicts(self._tags[:-1], self._keys, verdicts, wary)
                walk = partial(judge_tables, space, [sets], space.order, 0.0, tried=tried)
                more, sets = self._settle(within_limits(walk), wary)
                kept += more
                if not len(sets):
                    break
        return Found.join(kept, space.depth, space.rule.measures)

    def _settle(self, found: Found, wary: bool) -> tuple[list[Found], np.ndarray]:
        """The findings of the sets that are now settled, and the other sets."""
        if not len(found.cubes):
            return [], found.cubes
        space, measure = self._space, self._space.encoded.measure
        sums, keys, levels = found.own, self._keys_of(found.cubes), space.levels[found.sizes]
        signs = measure.signs(sums)
        axes = np.append(space.runs[:, 0], -1)[found.cubes]
        has_runs = np.append(space.axes.table[:, 3], 0)[axes] > 0
        firsts, sets = distinct_cubes(axes)
        passed, is_new = self._tried(
            keys, levels, lambda new: self._examiner.worst(found.take(new), signs[new], levels[new])
        )
        unsettled = np.zeros(len(firsts), np.bool_)
        unsettled[sets[has_runs.any(axis=1) & (passed & is_new if wary else ~passed)]] = True
        standing = np.flatnonzero(passed & ~unsettled[sets] & has_runs.any(axis=1))
        kin = np.column_stack([np.where(has_runs, -2 - axes, found.cubes), (signs << 40)])
        inner, outer = standing[self._nested(found.cubes[standing], kin[standing])]
        pairs = Trials(
            found.cubes[inner], found.cubes[outer], sums[inner], sums[outer], signs[inner]
        )
        holds, _ = self._tried(
            keys[inner] + NESTING * keys[outer],
            levels[inner],
            lambda new: self._examiner.worst_of(
                pairs.take(new), np.arange(len(new)), levels[inner[new]]
            ),
        )
        unsettled[sets[inner[~holds]]] = True
        return [found.take(passed & ~unsettled[sets])], self._in_order(axes[firsts[unsettled]])

    def _tried(
        self, keys: np.ndarray, levels: np.ndarray, examine: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which of these pass, and which had not been tried before."""
        is_new = self._keys.searchsorted(keys) == self._keys.searchsorted(keys, "right")
        if len(new := np.flatnonzero(is_new)):
            parts = (new[at : at + _CUBES_AT_ONCE] for at in range(0, len(new), _CUBES_AT_ONCE))
            log_p = np.concatenate(list(map(examine, parts)))
            order = np.argsort(every := np.append(self._keys, keys[new]))
            self._keys, self._log_p = every[order], np.append(self._log_p, log_p)[order]
            self._passed = np.append(self._passed, log_p <= -levels[new])[order]
        return self._passed[self._keys.searchsorted(keys)], is_new

    def _nested(self, cubes: np.ndarray, kin: np.ndarray) -> np.ndarray:
        """Two rows of places: cubes, and the cubes of the same kin that they lie inside."""
        families = distinct_cubes(kin)[1]
        order, sizes = np.argsort(families), np.bincount(families)
        inner = np.repeat(np.arange(len(cubes)), sizes[families])
        outer = order[spans((sizes.cumsum() - sizes)[families], sizes[families])]
        one, other = self._space.runs[cubes[inner]], self._space.runs[cubes[outer]]
        within = ((one[..., 1] >= other[..., 1]) & (one[..., 2] <= other[..., 2])).all(axis=1)
        return np.array([inner, outer])[:, within & (inner != outer)]

    def _in_order(self, sets: np.ndarray) -> np.ndarray:
        """Sets of axes as the judge takes them."""
        order = self._space.order
        places = np.full(len(self._space.axes.table) + 1, len(order))
        places[order] = np.arange(len(order))
        ranks = np.sort(places[sets], axis=1)
        return np.append(order, -1)[ranks[np.lexsort(ranks.T[::-1])]].astype(np.int32)

    @cached_property
    def _tags(self) -> np.ndarray:
        """A random number for each condition, and 0 for none. Sums of them name cubes."""
        tags = np.random.default_rng(0).integers(-(2**63), 2**63, len(self._space.runs))
        return np.append(tags, 0)

    def _keys_of(self, cubes: np.ndarray) -> np.ndarray:
        return self._tags[cubes].sum(axis=1)
