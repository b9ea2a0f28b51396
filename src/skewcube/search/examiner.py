"""The whole test of cubes inside their parents: on their sums, and then on their rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skewcube.engine.encoded import Encoded
from skewcube.engine.residuals import Residuals
from skewcube.kernels.measures.rule import NONE, Rule
from skewcube.measures.trials import Trials
from skewcube.runtime.threads import parallel_map, thread_count
from skewcube.search.found import Found

# A p-value that a bound shows to be under e to the minus this is not worked out any further.
SURE = 35.0
# Rows times trials that are worth a thread.
_THREADED_WORK = 3e6


def worst_on_sums(rule: Rule, found: Found, signs: np.ndarray) -> np.ndarray:
    """Each cube's largest log p-value inside a parent, where sums are all that the test needs."""
    trials, firsts = found.trials(signs, rule.minimality == NONE)
    return np.maximum.reduceat(trials.log_p(rule), firsts)


@dataclass(frozen=True)
class Examiner:
    """It reads the rows in memory, on disk or on a cluster. `runs` holds the conditions."""

    encoded: Encoded
    runs: np.ndarray
    rule: Rule

    @property
    def needs_rows(self) -> bool:
        return self.encoded.measure.needs_rows

    def worst(self, found: Found, signs: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """Each cube's largest log p-value inside a parent. Its -log p must reach its level."""
        return self.worst_of(*found.trials(signs, self.rule.minimality == NONE), levels)

    def worst_of(self, trials: Trials, firsts: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """The same for runs of trials that start at `firsts`."""
        log_p = trials.log_p(self.rule)
        if not len(firsts):
            return log_p
        enough = np.maximum(np.maximum.reduceat(log_p, firsts), -np.maximum(levels, SURE))
        enough = np.repeat(enough, np.diff(firsts, append=len(log_p)))
        self.encoded.measure.confirm(self, trials, log_p, enough)
        return np.maximum.reduceat(log_p, firsts)

    def residuals(
        self, cubes: np.ndarray, parents: np.ndarray, terms: np.ndarray, repeats: int
    ) -> np.ndarray:
        def count(some: slice) -> np.ndarray:
            request = Residuals(self.runs, cubes[some], parents[some], terms[some], repeats)
            return self.encoded.store.total(request.count)

        return self.shared(count, len(cubes), self.encoded.store.rows)

    def shared(self, work: Callable[[slice], np.ndarray], count: int, each: float) -> np.ndarray:
        """Work on some items, split among threads where that pays."""
        store = self.encoded.store
        threads = thread_count(store.threads) if store.in_memory else 1
        jobs = 1 if threads == 1 else max(1, min(4 * threads, int(count * each / _THREADED_WORK)))
        step = -(-count // jobs)
        parts = [slice(start, start + step) for start in range(0, count, step)]
        return np.concatenate(parallel_map(work, parts, threads))
