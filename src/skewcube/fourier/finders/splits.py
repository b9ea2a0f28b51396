"""Algorithm 3's reduction from heavy sets to correlated pairs of half-sets.

Each round deals some columns to the left and others to the right, at random. A set is seen when
floor(k/2) of its columns fall left and the rest fall right. Where the lists of halves would be too
long, fewer columns are dealt and there are more rounds, so a round's time and memory are bounded.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, comb, log, log1p

import numpy as np
from numpy.typing import NDArray

from skewcube.fourier.finders.problem import Problem
from skewcube.fourier.finders.screen import Screen, plan_even_screen
from skewcube.fourier.finders.sets import all_sets
from skewcube.runtime.arrays import Sets
from skewcube.runtime.progress import stage


@dataclass(frozen=True)
class Split:
    """How many columns each side gets."""

    problem: Problem
    left: int
    right: int

    @classmethod
    def dealing(cls, problem: Problem, share: float, most: int) -> Split:
        """About `share` of the columns on the left, and at most `most` halves on either side."""

        def widest(size: int, columns: int) -> int:
            return bisect_right(range(columns + 1), most, key=lambda n: comb(n, size)) - 1

        small, large = _sizes(problem)
        wanted = min(max(small, int(share * problem.columns)), problem.columns - large)
        left = widest(small, wanted)
        return cls(problem, left, widest(large, problem.columns - left))

    @cached_property
    def counts(self) -> tuple[int, int]:
        """The number of halves on each side."""
        small, large = _sizes(self.problem)
        return comb(self.left, small), comb(self.right, large)

    @cached_property
    def halves(self) -> tuple[Sets, Sets]:
        """Each side's halves, as places in a deal."""
        small, large = _sizes(self.problem)
        return all_sets(self.left, small), all_sets(self.right, large) + np.int32(self.left)

    def rounds(self, success: float) -> int:
        """The rounds needed if a heavy set that is seen is found with probability `success`.

        They spend half of the chance of a miss, and `screen` spends the other half.
        """
        found = success * self.counts[0] * self.counts[1] / self.problem.sets
        return ceil(log(self.problem.miss / 2) / log1p(-found))

    def screen(self, candidates: float) -> Screen:
        """The stages that thin out what the rounds find."""
        halved = replace(self.problem, miss=self.problem.miss / 2)
        return plan_even_screen(halved, candidates, tiled=False)

    def deals(
        self, verb: str, rounds: int, rng: np.random.Generator
    ) -> Iterator[NDArray[np.int32]]:
        """A shuffle of the columns for each round."""
        advance = stage(f"{verb} sets of {self.problem.size} columns", rounds)
        for _ in range(rounds):
            yield rng.permutation(self.problem.columns)[: self.left + self.right].astype(np.int32)
            advance(1)

    def join(self, deal: NDArray[np.int32], lefts: NDArray, rights: NDArray) -> Sets:
        """The sets made of the numbered halves."""
        places = np.hstack([self.halves[0][lefts], self.halves[1][rights]])
        return self.problem.with_label(np.sort(deal[places], axis=1))


def _sizes(problem: Problem) -> tuple[int, int]:
    return problem.size // 2, problem.size - problem.size // 2
