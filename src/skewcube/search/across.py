"""Holding cubes to a test across units, and telling how many units they rest on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from skewcube.engine.store import Store
from skewcube.engine.units import Units
from skewcube.kernels.measures.units import (
    GAP_FACTOR,
    LOG_P,
    RATE_FACTOR,
    ROW,
    WITH_BASE,
    WITH_HITS,
    weigh_across_units,
)
from skewcube.measures.contrasts import Contrasts
from skewcube.measures.measure import Measure
from skewcube.measures.trials import Trials, distinct_cubes
from skewcube.measures.usual import by_side, log_p_across
from skewcube.runtime.threads import parallel_map, thread_count

# The sums that one pass over the rows gives: in memory, where passes are cheap, and otherwise.
_NEAR_NUMBERS, _FAR_NUMBERS = 1 << 21, 1 << 23
# How many cubes' sums the arrays of one trial against the usual come to.
_USUAL_ARRAYS = 8.0


@dataclass(frozen=True)
class Across:
    """One grouping of some rows. `naming` marks the conditions that are on a unit's columns."""

    store: Store
    measure: Measure
    runs: np.ndarray
    naming: np.ndarray
    units: Units

    def test(self, trials: Trials, log_p: np.ndarray, whole_only: bool) -> np.ndarray:
        """The log p-values, given those on rows."""
        log_p = log_p.copy()
        tested = np.flatnonzero(~self._name_one(trials) & (log_p < 0))
        with np.errstate(all="ignore"):
            contrasts = self.measure.contrasts(trials.take(tested))
        # Else the nearer parents' own trials, or the units of both tables, cover what these would.
        if not (self.units.grouping.period if self.measure.has_sides else whole_only):
            contrasts = contrasts.take(~contrasts.borrowed)
        owners = tested[contrasts.trials]
        results = self._weigh(contrasts, log_p[owners], describing=False)
        lent = np.minimum(log_p[owners] / results[:, GAP_FACTOR], 0)
        np.maximum.at(log_p, owners, np.where(contrasts.borrowed, lent, results[:, LOG_P]))
        return log_p

    def describe(self, trials: Trials) -> tuple[np.ndarray, np.ndarray]:
        """For cubes inside the whole table: their units, and the factor on their variance."""
        with np.errstate(all="ignore"):
            contrasts = self.measure.value_contrasts(trials)
        results = self._weigh(contrasts, np.zeros(len(trials.signs)), describing=True)
        filled = results[:, WITH_HITS if self.measure.shares_rows else WITH_BASE]
        factors = np.where(self._name_one(trials), 1.0, results[:, RATE_FACTOR])
        rows, whole = (
            trials.own[:, self.measure.rule.rows],
            trials.around[:, self.measure.rule.rows],
        )
        return self.units.estimate(filled, rows / np.maximum(whole, 1)), factors

    def _name_one(self, trials: Trials) -> np.ndarray:
        """Which cubes are statements about one unit, and so are tested on its rows."""
        named = np.where(self.naming[trials.cubes], trials.cubes, -1)
        some, alone = np.flatnonzero((named >= 0).any(axis=1)), np.zeros(len(named), np.bool_)
        if len(some):
            firsts, sources = distinct_cubes(named[some])
            cubes = named[some[firsts]]
            parts = self._parts(len(cubes), 1.0, lambda part: _filled(self._sums(cubes[part])))
            filled, sizes = np.concatenate(parts)[sources].T
            alone[some] = (filled == 1) & self.measure.is_about_one(trials.own[some], sizes)
        return alone

    def _weigh(self, contrasts: Contrasts, log_p: np.ndarray, describing: bool) -> np.ndarray:
        results = np.zeros((len(log_p), WITH_HITS + 1))
        results[:, LOG_P] = log_p
        each, depth = contrasts.cubes.shape[1:]

        def weigh(part: slice) -> None:
            cubes = contrasts.cubes[part].reshape(-1, depth)
            firsts, sources = distinct_cubes(cubes)
            sums = self._sums(cubes[firsts])
            weigh_across_units(
                sums,
                sources.reshape(-1, each),
                np.array(contrasts.forms[part], np.float64, order="C"),
                np.array(contrasts.terms[part], np.float64, order="C"),
                self.units.merged,
                describing,
                np.empty(4 * sums.shape[2]),
                results[part],
            )

        self._parts(len(log_p), each / 3, weigh)
        return results

    def _sums(self, cubes: np.ndarray) -> np.ndarray:
        places = np.array(self.measure.unit_places)
        return self.store.total(partial(self.units.slots.sums, self.runs, cubes, places))

    def _parts(self, count: int, cubes_each: float, work: Callable[[slice], object]) -> list:
        """Work on some items in parts whose sums fit in memory."""
        near = self.store.in_memory
        numbers = max(cubes_each, 1) * len(self.measure.unit_places) * self.units.slots.count
        step = max(256, int((_NEAR_NUMBERS if near else _FAR_NUMBERS) / numbers))
        threads = thread_count(self.store.threads) if near else 1
        return parallel_map(work, list(_even_parts(count, step, threads)), threads)


@dataclass(frozen=True)
class AgainstUsual(Across):
    """A few current units, set against how the baseline's vary. `clumps` goes by condition."""

    clumps: np.ndarray

    @classmethod
    def of(
        cls,
        store: Store,
        measure: Measure,
        runs: np.ndarray,
        naming: np.ndarray,
        units: Units,
        columns: Sequence[str],
    ) -> "AgainstUsual":
        # An id that only today has is no statement about today.
        naming = naming & [*(own in units.grouping.columns for own in columns), False]
        clumps = np.array([*((units.clumping or {}).get(own, 1.0) for own in columns), 1.0])
        return cls(store, measure, runs, naming, units, clumps)

    def test(self, trials: Trials, log_p: np.ndarray, whole_only: bool) -> np.ndarray:
        log_p, units = log_p.copy(), self.units
        tested = np.flatnonzero(~self._name_one(trials) & (log_p < 0))
        rows = self.measure.contrasts(trials).terms[:, ROW, None, None]
        merged = max(units.census.count / units.slots.count, 1.0)

        def weigh(part: slice) -> None:
            some = tested[part]
            cubes = np.concatenate([trials.cubes[some], trials.parents[some]])
            firsts, sources = distinct_cubes(cubes)
            own, around = self._sums(cubes[firsts])[sources.reshape(2, -1)] / rows[some]
            on_rows = log_p[some] / self.clumps[trials.cubes[some]].max(axis=1)
            log_p[some] = log_p_across(*by_side(own, around), trials.signs[some], on_rows, merged)

        self._parts(len(tested), _USUAL_ARRAYS, weigh)
        return log_p


def _filled(sums: np.ndarray) -> np.ndarray:
    return np.column_stack([np.count_nonzero(sums[:, 0], axis=1), sums[:, 0].sum(axis=1)])


def _even_parts(count: int, most: int, threads: int) -> Iterator[slice]:
    parts = -(-count // most)
    parts += -parts % threads if count > 512 else 0
    return (slice(count * own // parts, count * (own + 1) // parts) for own in range(parts))
