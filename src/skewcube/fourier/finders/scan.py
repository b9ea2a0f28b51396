"""The `scan` finder: count every set on a sample, and the survivors on more and more rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb

import numpy as np

from skewcube.fourier.finders import costs
from skewcube.fourier.finders.problem import Job, Problem
from skewcube.fourier.finders.screen import Screen, plan_even_screen
from skewcube.fourier.finders.sets import all_sets
from skewcube.kernels.fourier.parity_count import Stages, list_sets
from skewcube.kernels.fourier.parity_scan import (
    BLOCK,
    CHUNK,
    PANEL,
    STRIP,
    Scratch,
    Terms,
    scan_stems,
)
from skewcube.runtime.arrays import Sets, Words, zero_words
from skewcube.runtime.progress import stage

_WORDS_PER_JOB = 1 << 27
_STEMS_PER_JOB = 1 << 15

_NO_TERMS = Terms(
    np.empty((0, 0)), np.empty(0, np.int64), np.empty((0, 0), np.int64), np.empty(0), np.empty(0)
)


@dataclass(frozen=True)
class Scan:
    """A scan of one size. `terms`, `reach` and `error` are those of `scan_stems`."""

    problem: Problem
    screen: Screen
    terms: Terms = _NO_TERMS
    reach: float = 0.0
    error: float = 0.0
    drawn: Stages | None = None
    """A random sample of the rows that may be used again."""
    name = "scan"

    @property
    def seconds(self) -> float:
        return self.screen.seconds + self.problem.sets * costs.TILE_SET

    @property
    def exact(self) -> bool:
        return self.screen.exact

    def jobs(self, packed: Words, rng: np.random.Generator, threads: int | None) -> Iterator[Job]:
        problem = self.problem
        stages = self.screen.draw(packed, rng, threads, self.drawn)
        if problem.size == 1:
            singles = problem.with_label(all_sets(problem.columns, 1))
            yield iter([self.screen.keep(stages, singles, problem.threshold)])
            return
        panels = as_panels(stages, problem.columns)
        limits = float(problem.threshold), float(self.reach), float(self.error)

        def job(stems: Sets) -> Job:
            scratch = new_scratch()
            while len(stems):
                out = np.empty((2 * BLOCK * problem.columns, stems.shape[1] + 1), np.int32)
                done, found = scan_stems(
                    stages, panels, stems, problem.columns, self.terms, limits, scratch, out
                )
                stems = stems[done:]
                yield out[:found].copy()

        for stems in stem_runs(problem.columns, problem.size, panels.shape[1]):
            yield job(problem.with_label(stems))


def plan(problem: Problem) -> Scan:
    """The cheapest scan."""
    return Scan(problem, plan_even_screen(problem, problem.sets, tiled=problem.size > 1))


def new_scratch() -> Scratch:
    """Working space for one call of a scan kernel."""
    bands = zero_words(4, STRIP).view(np.float64)
    return Scratch(zero_words(BLOCK, CHUNK), zero_words(BLOCK, STRIP), bands)


def as_panels(stages: Stages, columns: int) -> Words:
    """The first stage's words, with each word of 16 neighbouring columns side by side."""
    words = int(stages.ends[0])
    whole, rest = divmod(columns, PANEL)
    panels = zero_words(whole + 1, words, PANEL)
    source = stages.packed[:columns, :words]
    panels[:whole] = source[: whole * PANEL].reshape(whole, PANEL, words).transpose(0, 2, 1)
    panels[whole, :, :rest] = source[whole * PANEL :].T
    return panels


def stem_runs(columns: int, size: int, words: int) -> Iterator[Sets]:
    """The stems of all sets of `size` columns, in runs of about equal work.

    In colexicographic order neighbours end on the same column, so they share their later columns.
    """
    advance = stage(f"Scanning sets of {size} columns", comb(columns, size))
    current = np.arange(size - 1, dtype=np.int32)
    remaining = comb(columns - 1, size - 1)
    while remaining:
        blocks = 1 + _WORDS_PER_JOB // (BLOCK * words * (columns - int(current[-1])))
        stems = np.empty((min(remaining, BLOCK * blocks, _STEMS_PER_JOB), size - 1), np.int32)
        list_sets(current, stems)
        remaining -= len(stems)
        yield stems
        advance(int((columns - 1 - stems[:, -1]).sum()))
