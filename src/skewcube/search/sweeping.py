"""Which of the listed cubes hold on their rows, and restate none that does.

Most restate the best of their set, and need no trial if that holds. So the trials go in rounds.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import numpy as np

from skewcube.kernels.judge.sweep import CONFIRMED, REFUTED, UNTRIED, sweep
from skewcube.measures.trials import Trials
from skewcube.runtime.arrays import spans
from skewcube.runtime.threads import parallel_map, thread_count
from skewcube.search.found import Found
from skewcube.search.space import Space

# In memory, and where each batch costs passes over the rows.
_NEAR_CUBES, _FAR_CUBES = 1 << 12, 1 << 15
# The cubes that one thread sweeps at a time.
_SWEPT = 1 << 16
# A set's untried cubes are trusted for so many rounds, or until this many have failed for each
# that held. Then a round tries all that could follow.
_TRUSTING_ROUNDS, _FAILURES = 3, 4


class Sweep:
    """Cubes on the same axes lie together, the strongest first."""

    def __init__(self, space: Space, found: Found, poll: Callable[[], None]) -> None:
        self._space, self._examiner, self._found, self._poll = space, space.examiner, found, poll
        self._sizes, self._cubes = found.sizes, found.cubes.astype(np.int64)
        self._ends = np.cumsum(1 << self._sizes)
        self._own = found.sums.take(self._ends - 1, axis=0)
        self._log_p, self._verdicts = np.zeros(len(self._own)), np.full(len(self._own), UNTRIED)
        self._pairs, self._pair_verdicts = np.empty((2, 0), np.int64)

    def run(self) -> tuple[np.ndarray, np.ndarray]:
        """Which cubes stand, and the log p-values of those."""
        total, verdicts = len(self._own), self._verdicts
        standing, groups = np.zeros(total, np.bool_), self._groups()
        threads = thread_count(self._space.encoded.store.threads)
        for turn in count(1):
            if not len(groups):
                break
            load = np.cumsum(groups[:, 1] - groups[:, 0])
            parts = np.split(groups, load.searchsorted(range(_SWEPT, load[-1], _SWEPT)) + 1)
            swept = parallel_map(partial(self._sweep, standing), [*filter(len, parts)], threads)
            wanted, groups = map(np.concatenate, zip(*swept, strict=True))
            inner, outer = np.divmod(wanted, total)
            self._try_cubes(inner[inner == outer])
            self._try_pairs(wanted[(inner != outer) & (verdicts[inner] == CONFIRMED)])
            held, failed = (
                np.diff(np.flatnonzero(verdicts == own).searchsorted(groups[:, :2]))[:, 0]
                for own in (CONFIRMED, REFUTED)
            )
            groups[:, 3] = (turn >= _TRUSTING_ROUNDS) | (failed > _FAILURES * held + 1)
        return standing, self._log_p

    def _sweep(self, standing: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The trials that some groups need, and those of the groups that are still open."""
        space, cubes = self._space, int((groups[:, 1] - groups[:, 0]).sum())
        winners, wanted = np.empty(cubes, np.int64), np.empty(2 * cubes, np.int64)
        asked = sweep(
            *(space.rule, space.levels, space.axes.conditions[:2], self._cubes, self._own),
            *(self._verdicts, self._pairs, self._pair_verdicts, groups, winners, standing, wanted),
        )
        # A sweep that ran out of room left the later groups as they were.
        is_open = np.arange(len(groups)) * (asked >= cubes) > 0
        is_open[groups[:, 0].searchsorted(wanted[:asked] // len(self._own), "right") - 1] = True
        return wanted[:asked], groups[is_open]

    def _groups(self) -> np.ndarray:
        """As `sweep` takes them. A cube with no interval overlaps no other."""
        axes = self._space.axes_of(self._found.cubes)
        opens = np.ones(len(axes), np.bool_)
        opens[1:] = np.any([own[1:] != own[:-1] for own in axes.T], axis=0)
        starts = np.flatnonzero(opens)
        opens |= np.repeat(~self._space.have_runs(axes[starts]), np.diff(starts, append=len(axes)))
        starts = np.flatnonzero(opens)
        ends = np.append(starts, len(axes))[1:]
        return np.column_stack([starts, ends, self._sizes[starts], 0 * starts])

    def _try_cubes(self, places: np.ndarray) -> None:
        def examine(some: np.ndarray) -> np.ndarray:
            subsets, found = 1 << self._sizes[some], self._found
            sums = found.sums.take(spans(self._ends[some] - subsets, subsets), axis=0)
            own = Found(found.cubes.take(some, axis=0), sums)
            return self._examiner.worst(own, *self._terms(some))

        self._log_p[places] = self._in_batches(examine, places)
        self._verdicts[places] = self._judged(places, self._log_p[places])

    def _try_pairs(self, keys: np.ndarray) -> None:
        def examine(some: np.ndarray) -> np.ndarray:
            (inner, outer), cubes = np.divmod(some, len(self._own)), self._found.cubes
            signs, levels = self._terms(inner)
            trials = Trials(cubes[inner], cubes[outer], self._own[inner], self._own[outer], signs)
            return self._examiner.worst_of(trials, np.arange(len(some)), levels)

        verdicts = self._judged(keys // len(self._own), self._in_batches(examine, keys))
        order = np.argsort(pairs := np.append(self._pairs, keys))
        self._pairs = pairs[order]
        self._pair_verdicts = np.append(self._pair_verdicts, verdicts)[order]

    def _terms(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The signs and levels of some cubes."""
        signs = self._space.encoded.measure.signs(self._own[places])
        return signs, self._space.levels[self._sizes[places]]

    def _judged(self, places: np.ndarray, log_p: np.ndarray) -> np.ndarray:
        return np.where(log_p <= -self._space.levels[self._sizes[places]], CONFIRMED, REFUTED)

    def _in_batches(
        self, examine: Callable[[np.ndarray], np.ndarray], items: np.ndarray
    ) -> np.ndarray:
        store = self._space.encoded.store
        threads, most = thread_count(store.threads), _NEAR_CUBES
        if not store.in_memory:
            threads, most = 1, _FAR_CUBES
        parts = -(-len(items) // most)
        parts += -parts % threads if len(items) > 256 else 0

        def batches() -> Iterator[np.ndarray]:
            for own in np.array_split(items, parts) if parts else ():
                self._poll()
                yield own

        return np.concatenate(
            [np.empty(0), *parallel_map(examine, batches(), min(threads, parts or 1))]
        )
