"""The `matmul` finder: FindCorr (Theorem 13, after Valiant, and Karppa, Kaski and Kohonen).

1. Amplify: each coordinate is a product over `power` random rows, so a correlation ρ becomes
   ρ^power and the weak ones fade faster than the strong.
2. Aggregate: add up the halves in groups, with random signs.
3. Multiply the two matrices of sums. A large entry points to two groups that may hold a heavy pair.

No miss depends on the other correlations being weak. Of the four ways to flip the signs of a heavy
pair's two halves, at least one leaves the entry as large as the pair's own inner product.

The three steps use the array API standard alone, so any conforming namespace can run them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import ceil, exp, inf, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skewcube.fourier.finders import costs
from skewcube.fourier.finders.problem import ROUNDING, Job, Problem, normal_tails
from skewcube.fourier.finders.screen import Screen, sample_rows
from skewcube.fourier.finders.splits import Split
from skewcube.runtime.arrays import Sets, Words

_SHORTFALL = 2.0
"""Standard deviations that a heavy pair's inner product may fall short by."""
_SUCCESS = (1 - exp(-(_SHORTFALL**2) / 2)) / 4
_MOST_CELLS = 1 << 23
"""In any one array."""
_LONGEST = 1 << 16
"""Coordinates in a vector. With groups of up to 16, every sum is exact in float32."""
_PAIRS_PER_YIELD = 1 << 18


@dataclass(frozen=True)
class Matmul:
    """Rounds of FindCorr, on vectors of `length` coordinates added up in groups of `group`."""

    split: Split
    power: int
    group: int
    length: int
    rounds: int
    screen: Screen
    seconds: float
    xp: Any = np
    name = "matmul"
    exact = False

    def jobs(self, packed: Words, rng: np.random.Generator, threads: int | None) -> Iterator[Job]:
        split, problem, xp = self.split, self.split.problem, self.xp
        stages = self.screen.draw(packed, rng, threads)
        bar = _bar(problem, self.power, self.length)
        inside = np.indices((self.group, self.group)).reshape(2, 1, -1)
        step = _PAIRS_PER_YIELD // self.group**2

        def job(deal: NDArray[np.int32], own: np.random.Generator) -> Job:
            dealt = problem.with_label(deal[None])[0]
            vectors = self._amplify(packed, dealt, own)
            columns = vectors[int(problem.labelled) :, :]
            left = self._aggregate(columns, split.halves[0], own)
            right = self._aggregate(columns, split.halves[1], own)
            if problem.labelled:
                left = left * vectors[0, :]
            large = xp.nonzero(xp.abs(left @ right.T) >= bar)
            groups = np.stack([np.from_dlpack(side, device="cpu") for side in large])
            for start in range(0, groups.shape[1], step):
                pairs = groups[:, start : start + step, None] * self.group + inside
                real = (pairs[0] < split.counts[0]) & (pairs[1] < split.counts[1])
                sets = split.join(deal, pairs[0][real], pairs[1][real])
                yield self.screen.keep(stages, sets, problem.threshold)

        for deal in split.deals("Multiplying", self.rounds, rng):
            yield job(deal, rng.spawn(1)[0])

    def _amplify(self, packed: Words, dealt: NDArray[np.int32], rng: np.random.Generator) -> Any:
        """A ±1 vector for each dealt column."""
        rows = rng.integers(self.split.problem.rows, size=self.power * self.length)
        octets = sample_rows(packed, rows)[dealt].view(np.uint8)
        bits = self.xp.asarray(np.unpackbits(octets, axis=1), dtype=self.xp.float32)
        return self.xp.prod(self.xp.reshape(1 - 2 * bits, (-1, self.power, self.length)), axis=1)

    def _aggregate(self, columns: Any, halves: Sets, rng: np.random.Generator) -> Any:
        """The signed sum of each group of halves. Halves with a sign of 0 fill the last group."""
        xp, spare = self.xp, -len(halves) % self.group
        signs = np.pad(rng.choice([-1.0, 1.0], len(halves)), (0, spare))
        vectors = xp.asarray(signs[:, None], dtype=xp.float32)
        for places in np.pad(halves, ((0, spare), (0, 0))).T:
            vectors = vectors * xp.take(columns, xp.asarray(places.astype(np.int64)), axis=0)
        return xp.sum(xp.reshape(vectors, (-1, self.group, self.length)), axis=1)


def plan(problem: Problem) -> Matmul:
    """The cheapest power, group and length."""
    return min(
        (
            plan_with(problem, power, group, clearance)
            for power, group, clearance in product((1, 2, 3), (2, 4, 8, 16), (3.0, 4.0))
        ),
        key=lambda option: option.seconds,
    )


def plan_with(problem: Problem, power: int, group: int, clearance: float) -> Matmul:
    """A plan whose bar stands `clearance` standard deviations above an entry's sampling noise."""
    signal = max(problem.threshold**power, ROUNDING)
    length = 64 * ceil(min(((clearance * group + _SHORTFALL) / signal) ** 2, _LONGEST) / 64)
    most = min(_MOST_CELLS // (length * power), int(group * sqrt(_MOST_CELLS)))
    split = Split.dealing(problem, 0.5, most)
    left, right = split.counts
    rounds = split.rounds(_SUCCESS)

    background = min(1, problem.background + 1 / sqrt(problem.rows)) ** power
    noise = group * sqrt(length + (length * background) ** 2)
    bar = _bar(problem, power, length)
    candidates = rounds * left * right * float(normal_tails(bar / noise))
    screen = split.screen(candidates)
    seconds = screen.seconds + candidates * costs.CANDIDATE
    seconds += rounds * (
        costs.ROUND
        + problem.columns * power * length * costs.GATHER_BIT
        + (left + right) * length * problem.size * costs.ARRAY_CELL
        + left * right / group**2 * (length * costs.MULTIPLY_ADD + costs.ARRAY_CELL)
    )
    return Matmul(split, power, group, length, rounds, screen, seconds if bar > 0 else inf)


def _bar(problem: Problem, power: int, length: int) -> float:
    """What a heavy pair's inner product reaches, by Hoeffding, in all but e^−2 of the rounds."""
    return length * (problem.threshold - ROUNDING) ** power - _SHORTFALL * sqrt(length)
