"""Holding cubes to a test across units, and telling how many units they rest on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skewcube.engine.slots import Sketch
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
from skewcube.runtime.arrays import renumbered
from skewcube.runtime.scratch import scratch
from skewcube.runtime.threads import parallel_map, thread_count

# The sums that one pass gives: few enough to stay in cache, if counting them again is cheap.
_NEAR_NUMBERS, _FAR_NUMBERS = 1 << 19, 1 << 23
# From this many cubes on, it pays to know the conditions that take units whole.
MANY_CUBES = 256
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
        return self._estimated(trials) if self.units.merged else filled, factors

    def _estimated(self, trials: Trials) -> np.ndarray:
        """The units of each cube, to two digits, where they are too many to count one by one."""
        count, rows = self.units.census.count, trials.own[:, self.measure.rule.rows]
        sketch = Sketch.of(self.units.line, count)
        cubes = np.vstack([trials.parents[:1], trials.cubes])

        def fill(part: slice) -> np.ndarray:
            sums = sketch.sums(self.store, self.runs, cubes[part], None)
            return np.count_nonzero(sums[:, 0], axis=1)

        cubes_each = sketch.count / self.units.slots.count
        filled = np.concatenate([[], *self._parts(len(cubes), cubes_each, fill)])
        whole, units = np.split(sketch.keys_in(filled), [1])
        # The more of all units a cube holds, the more it shares the error of their estimate.
        units = (units * (count / whole) ** (units / whole)).clip(max=rows)
        step = 10 ** (np.floor(np.log10(units.clip(10))) - 1)
        return np.minimum(np.rint(units / step) * step, rows.clip(max=count))

    @cached_property
    def picks(self) -> tuple[np.ndarray, np.ndarray]:
        """For each condition that takes units whole, its row of flags by unit, or else -1."""
        rows, count = np.full(len(self.runs) + 1, -1), self.units.slots.count
        if len(self.runs) * count > _FAR_NUMBERS:
            return rows, np.zeros((0, count))
        singles = np.arange(-1, len(self.runs))[:, None]
        counted = self.units.slots.sums(self.store, self.runs, singles, None)[:, 0]
        whole = np.flatnonzero(((counted[1:] == 0) | (counted[1:] == counted[0])).all(axis=1))
        rows[whole] = np.arange(len(whole))
        return rows, np.sign(counted[1 + whole])

    @cached_property
    def _known_fillings(self) -> dict[tuple[int, ...], np.ndarray]:
        return {}

    def _name_one(self, trials: Trials) -> np.ndarray:
        """Which cubes are statements about one unit, and so are tested on its rows."""
        is_naming, alone = self.naming[trials.cubes], np.zeros(len(trials.cubes), np.bool_)
        if len(some := np.flatnonzero(np.any(list(is_naming.T), axis=0))):
            named = np.where(is_naming[some], trials.cubes[some], -1)
            firsts, sources = distinct_cubes(named)
            filled, sizes = self._fillings(named[firsts])[sources].T
            alone[some] = (filled == 1) & self.measure.is_about_one(trials.own[some], sizes)
        return alone

    def _fillings(self, cubes: np.ndarray) -> np.ndarray:
        """The slots that each cube fills, and its size."""
        known, keys = self._known_fillings, list(map(tuple, cubes.tolist()))
        if new := [own for own in keys if own not in known]:
            places = self.measure.unit_places[:1] if self.measure.shares_rows else None

            def fill(part: slice) -> np.ndarray:
                sums = self.units.slots.sums(self.store, self.runs, np.array(new[part]), places)
                filled = np.count_nonzero(sums[:, 0], axis=1)
                return np.column_stack([filled, sums.sum(axis=(1, 2))])

            known.update(zip(new, np.concatenate(self._parts(len(new), 1.0, fill)), strict=True))
        return np.array([known[own] for own in keys])

    def _weigh(self, contrasts: Contrasts, log_p: np.ndarray, describing: bool) -> np.ndarray:
        results = np.zeros((len(log_p), WITH_HITS + 1))
        results[:, LOG_P] = log_p
        cubes, (count, each, depth) = contrasts.cubes, contrasts.cubes.shape
        picked, picks = np.zeros((count, each, 0), np.int64), np.zeros((0, 0))
        if count > MANY_CUBES and (cubes[..., 1:] >= 0).any() and len(self.picks[1]):
            picked, picks = self.picks[0][cubes], self.picks[1]
            cubes = np.where(picked < 0, cubes, -1)
        firsts, sources = distinct_cubes(cubes := cubes.reshape(-1, depth))
        cubes, sources = cubes[firsts], sources.reshape(-1, each)
        forms, terms = (np.array(own, np.float64, order="C") for own in contrasts[2:4])

        def weigh(part: slice) -> None:
            used, places = renumbered(sources[part])
            sums = self._sums(cubes[used])
            weigh_across_units(
                sums,
                places,
                *(picked[part], picks, forms[part], terms[part]),
                self.units.slots.shared,
                describing,
                scratch("unit_groups", ((5 + sums.shape[1]) * sums.shape[2],), np.float64),
                results[part],
            )

        self._parts(count, max(len(cubes) / max(count, 1), 0.25), weigh)
        return results

    def _sums(self, cubes: np.ndarray) -> np.ndarray:
        return self.units.slots.sums(self.store, self.runs, cubes, self.measure.unit_places)

    def _parts(self, count: int, cubes_each: float, work: Callable[[slice], object]) -> list:
        """Work on some items in parts whose sums fit in memory."""
        numbers = cubes_each * len(self.measure.unit_places) * self.units.slots.count
        is_cheap = self.store.is_small and self.measure.counts_rows
        threads = thread_count(self.store.threads) if self.store.in_memory else 1
        step = max(32, int((_NEAR_NUMBERS if is_cheap else _FAR_NUMBERS / threads) / numbers))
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
    ) -> AgainstUsual:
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


def _even_parts(count: int, most: int, threads: int) -> Iterator[slice]:
    parts = -(-count // most)
    parts += -parts % threads if count > 512 else 0
    return (slice(count * own // parts, count * (own + 1) // parts) for own in range(parts))
