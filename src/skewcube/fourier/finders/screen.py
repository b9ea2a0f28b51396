"""Dropping light sets in stages, on a growing random sample of the rows.

Rows are drawn one by one with replacement, so their order in the table cannot matter. By
Hoeffding's inequality, a coefficient on m of them falls short of its value on all rows by more than
sqrt(2 ln(1/δ) / m) with probability at most δ.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skewcube.fourier.bits import padded_words
from skewcube.fourier.bounds import sampling_margin
from skewcube.fourier.finders import costs
from skewcube.fourier.finders.problem import ROUNDING, Problem, normal_tails
from skewcube.kernels.fourier.parity_count import Stages, gather_rows, screen_sets
from skewcube.runtime.arrays import Floats, Sets, Words, zero_words
from skewcube.runtime.threads import parallel_map

# Where a stage may end, in words: whole cache lines, each about a quarter more than the last.
_ENDS = 8 * np.unique(np.round(1.25 ** np.arange(40)).astype(np.int64))
_BITS_PER_ITEM = 1 << 21


@dataclass(frozen=True)
class Screen:
    """A choice of stages. With no `ends`, there is no sample and all rows are read."""

    rows: int
    ends: NDArray[np.int64]
    slacks: Floats
    seconds: float

    @classmethod
    def whole(cls, rows: int, seconds: float) -> Screen:
        """No sample."""
        return cls(rows, np.empty(0, np.int64), np.empty(0), seconds)

    @property
    def exact(self) -> bool:
        return len(self.ends) == 0

    def draw(
        self,
        packed: Words,
        rng: np.random.Generator,
        threads: int | None,
        drawn: Stages | None = None,
    ) -> Stages:
        """Sample the rows of every stage, unless a sample already `drawn` is long enough."""
        if self.exact:
            whole = np.array([packed.shape[1]])
            return Stages(packed, whole, np.array([float(self.rows)]), np.array([ROUNDING]))
        if drawn is not None and drawn.ends[-1] >= self.ends[-1]:
            sample = drawn.packed
        else:
            picked = rng.integers(self.rows, size=64 * self.ends[-1])
            # Sorted rows are quicker to read. Sorting between ends keeps each stage a fair sample.
            for part in np.split(picked, 64 * _ENDS):
                part.sort()
            sample = sample_rows(packed, picked, threads)
        return Stages(sample, self.ends, 64 * self.ends.astype(np.float64), self.slacks)

    def keep(self, stages: Stages, sets: Sets, threshold: float) -> Sets:
        """The sets that pass every stage. With no sample, all of them."""
        if self.exact:
            return sets
        kept = np.empty(len(sets), np.bool_)
        screen_sets(stages, sets, threshold, kept)
        return sets[kept]


def sample_rows(packed: Words, rows: NDArray[np.int64], threads: int | None = 1) -> Words:
    """The listed rows, a multiple of 64 of them, packed like the table."""
    sample = zero_words(len(packed), len(rows) // 64)
    step = max(1, _BITS_PER_ITEM // len(rows))
    parts = [slice(start, start + step) for start in range(0, len(packed), step)]
    parallel_map(lambda part: gather_rows(packed[part], rows, sample[part]), parts, threads)
    return sample


def plan_screen(problem: Problem, gaps: Floats, sets: Floats, *, tiled: bool) -> Screen:
    """The cheapest stages when `sets[i]` light sets fall short of their threshold by `gaps[i]`.

    `tiled` says that the first stage is counted in register tiles.
    """
    words = padded_words(problem.rows)
    lone = costs.LONE_WORD * (problem.size + problem.labelled)
    first_word = sets.sum() * lone
    if tiled:
        first_word = sets.sum() * costs.TILE_WORD + problem.columns * costs.COPY_WORD
    whole = Screen.whole(problem.rows, first_word * words)
    ends = _ENDS[words >= 2 * _ENDS]
    if len(ends) == 0:
        return whole

    slacks = sampling_margin(64 * ends, problem.miss / len(_ENDS))
    passing = normal_tails((gaps - slacks[:, None]) * np.sqrt(64 * ends)[:, None]) @ sets
    steps = passing[:-1] * (np.diff(ends) * lone + costs.SURVIVOR)
    climb = np.concatenate([[0.0], np.cumsum(steps)])
    opening = first_word * ends - climb
    closing = climb + 64 * ends * problem.columns * costs.GATHER_BIT
    closing += passing * (words * lone + costs.CANDIDATE)
    seconds = np.where(ends[:, None] <= ends, opening[:, None] + closing, np.inf)
    first, last = np.unravel_index(np.argmin(seconds), seconds.shape)
    if seconds[first, last] >= whole.seconds:
        return whole
    chosen = slice(first, last + 1)
    return Screen(problem.rows, ends[chosen], slacks[chosen], float(seconds[first, last]))


def plan_even_screen(problem: Problem, sets: float, *, tiled: bool) -> Screen:
    """The cheapest stages for `sets` light sets that all lie near the background."""
    gap = problem.threshold - problem.background
    return plan_screen(problem, np.array([gap]), np.array([float(sets)]), tiled=tiled)
