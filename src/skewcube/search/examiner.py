"""The whole test of cubes inside their parents: on their sums, and then on their rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skewcube.columns.conditions import Condition, part_of
from skewcube.engine.encoded import Encoded
from skewcube.engine.regions import View
from skewcube.engine.residuals import Residuals
from skewcube.engine.slots import Buckets
from skewcube.engine.store import Store
from skewcube.engine.units import Units
from skewcube.kernels.measures.means import B, D
from skewcube.kernels.measures.rule import NONE, Rule
from skewcube.measures.measure import Measure
from skewcube.measures.trials import Trials
from skewcube.runtime.threads import parallel_map, thread_count
from skewcube.search.across import MANY_CUBES, Across, AgainstUsual
from skewcube.search.found import Found

# A p-value that a bound shows to be under e to the minus this is not worked out any further.
SURE = 35.0
# Rows times trials that are worth a thread.
_THREADED_WORK = 3e6
# So few are quicker in one pass than in two.
_FEW_TRIALS = 256


def worst_on_sums(rule: Rule, found: Found, signs: np.ndarray) -> np.ndarray:
    """Each cube's largest log p-value inside a parent, where sums are all that the test needs."""
    trials, firsts = found.trials(signs, rule.minimality == NONE)
    return np.maximum.reduceat(trials.log_p(rule), firsts)


def _name_units(units: Sequence[Units], columns: Sequence[str | None]) -> np.ndarray:
    names = {name for own in units for name in own.grouping.columns}
    return np.array([own in names for own in columns], np.bool_)


class Support(NamedTuple):
    """What some cubes rest on."""

    units: np.ndarray  # By cube and grouping.
    factors: np.ndarray  # On the variance of each cube's value.


@dataclass(frozen=True)
class Examiner:
    """It reads the rows in memory, on disk or on a cluster."""

    store: Store
    measure: Measure
    units: Sequence[Units]
    rule: Rule
    runs: np.ndarray  # The conditions.
    naming: np.ndarray  # Which of them are on a unit's own columns.
    columns: Sequence[str]  # The column of each.

    @classmethod
    def of(cls, encoded: Encoded, runs: np.ndarray, rule: Rule) -> Examiner:
        fields = [own.field for own in encoded.layout.every]
        named = _name_units(encoded.units, [None if own.is_derived else own.name for own in fields])
        naming = named[encoded.layout.owners[runs[:, 0]]]
        columns = [fields[own].name for own in encoded.layout.owners[runs[:, 0]].tolist()]
        return cls(encoded.store, encoded.measure, encoded.units, rule, runs, naming, columns)

    def viewing(self, view: View, conditions: Sequence[Condition]) -> Examiner:
        """The same, for the conditions of a view."""
        naming = _name_units(
            self.units, [None if part_of(own) else own.column for own in conditions]
        )
        columns = [own.column for own in conditions]
        return replace(self, store=view, runs=view.runs, naming=naming, columns=columns)

    @property
    def needs_rows(self) -> bool:
        return self.measure.needs_rows or bool(self.units)

    @cached_property
    def _across(self) -> list[Across]:
        naming = np.append(self.naming, False)
        rows = self.store, self.measure, self.runs, naming
        return [
            Across(*rows, own)
            if own.clumping is None
            else AgainstUsual.of(*rows, own, self.columns)
            for own in self.units
        ]

    def worst(
        self, found: Found, signs: np.ndarray, levels: np.ndarray, exact: bool = False
    ) -> np.ndarray:
        """Each cube's largest log p-value inside a parent. Its -log p must reach its level.

        Unless `exact`, a cube is let go at its first failure.
        """
        whole_only, worst = self.rule.minimality == NONE, np.full(len(signs), -np.inf)
        if len(signs) > MANY_CUBES and found.sizes.max() > 1 and not (exact or whole_only):
            for test in self._across:
                # A cube that picks out some units mostly fails beside the other units.
                bits, sizes = 1 << np.arange(found.cubes.shape[1]), found.sizes
                dropped = (test.picks[0][found.cubes] >= 0) @ bits
                if len(some := np.flatnonzero((dropped > 0) & (worst <= -levels))):
                    trials = found.inside(some, ((1 << sizes) - 1 - dropped)[some], signs[some])
                    worst[some] = test.test(trials, trials.log_p(self.rule), False)
        some = np.flatnonzero(worst <= -levels)
        trials, firsts = found.take(some).trials(signs[some], whole_only)
        worst[some] = self.worst_of(trials, firsts, levels[some], exact)
        return worst

    def worst_of(
        self, trials: Trials, firsts: np.ndarray, levels: np.ndarray, exact: bool = False
    ) -> np.ndarray:
        """The same for runs of trials that start at `firsts`."""
        log_p = trials.log_p(self.rule)
        if not len(firsts):
            return log_p
        worst, bars = np.maximum.reduceat(log_p, firsts), np.inf if exact else -levels
        if not self.needs_rows:
            return worst
        owners = np.repeat(np.arange(len(firsts)), np.diff(firsts, append=len(log_p)))
        enough = np.maximum(worst, -np.maximum(levels, SURE))
        # Most cubes that fail do so inside the parent where they were weakest.
        is_weakest = log_p == worst[owners]
        for turn in (is_weakest, ~is_weakest) if len(log_p) > _FEW_TRIALS else (True,):
            for test in (None, *self._across):
                if not len(some := np.flatnonzero(turn & (worst <= bars)[owners])):
                    break
                own, tried = log_p[some], trials.take(some)
                if test is None:
                    self.measure.confirm(self, tried, own, enough[owners[some]])
                    log_p[some] = own
                else:
                    own = test.test(tried, own, self.rule.minimality == NONE)
                np.maximum.at(worst, owners[some], own)
        return worst

    def support(self, found: Found) -> Support:
        count = len(found.cubes)
        units, factors = np.empty((count, len(self.units)), np.int64), np.ones(count)
        if self.units:
            trials = found.trials(np.ones(count, np.int64), True)[0]
            for place, test in enumerate(self._across):
                units[:, place], own = test.describe(trials)
                factors = np.maximum(factors, own)
        return Support(units, factors)

    def residuals(
        self, cubes: np.ndarray, parents: np.ndarray, terms: np.ndarray, repeats: int
    ) -> np.ndarray:
        def count(some: slice) -> np.ndarray:
            request = Residuals(self.runs, cubes[some], parents[some], terms[some], repeats)
            return self.store.total(request.count)

        return self.shared(count, len(cubes), self.store.rows)

    def histograms(self, cubes: np.ndarray, edges: np.ndarray, repeated: bool) -> np.ndarray:
        return Buckets(D, B, edges).sums(self.store, self.runs, cubes, [B] if repeated else None)[
            :, 0
        ]

    def shared(self, work: Callable[[slice], np.ndarray], count: int, each: float) -> np.ndarray:
        """Work on some items, split among threads where that pays."""
        store = self.store
        threads = thread_count(store.threads) if store.in_memory else 1
        jobs = 1 if threads == 1 else max(1, min(4 * threads, int(count * each / _THREADED_WORK)))
        step = -(-count // jobs)
        parts = [slice(start, start + step) for start in range(0, count, step)]
        return np.concatenate(parallel_map(work, parts, threads))
