"""Findings as arrays, the form in which kernels give them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from skewcube.kernels.judge.scores import log_p_values
from skewcube.kernels.measures.rule import NONE, Rule
from skewcube.runtime.scratch import scratch


class Stopped(Exception):
    """A limit was reached. The search keeps the depths that it finished."""


class Found(NamedTuple):
    """Cubes, each with the sums of all its parents."""

    cubes: np.ndarray  # Condition numbers, rising, padded with -1.
    sums: np.ndarray  # For each finding in turn, the sums of every subset of its conditions.

    @classmethod
    def join(cls, parts: Sequence["Found"], depth: int, measures: int) -> "Found":
        none = (np.empty((0, depth), np.int32), np.empty((0, measures + 1)))
        return cls(*(np.concatenate(arrays) for arrays in zip(none, *parts, strict=True)))

    @property
    def sizes(self) -> np.ndarray:
        return (self.cubes >= 0).sum(axis=1)

    def log_ratios(self, rule: Rule, own: np.ndarray) -> np.ndarray:
        """The log likelihood ratio against the whole table, of the cubes at these rows of sums."""
        zeros, ratios = np.zeros_like(own), np.empty(len(own))
        log_p_values(rule, self.sums, own, zeros, zeros, ratios)
        return ratios

    def log_p(self, rule: Rule) -> np.ndarray:
        """Each finding's largest log p-value inside a parent."""
        subsets = 1 << self.sizes
        own, tests = np.cumsum(subsets) - 1, subsets - 1
        tests = np.ones_like(tests) if rule.minimality == NONE else tests
        firsts = np.cumsum(tests) - tests
        kept = np.arange(tests.sum()) - np.repeat(firsts, tests)
        parents = np.where(kept > 0, np.repeat(own + 1 - subsets, tests) + kept, 0)
        cubes, each = np.repeat(own, tests), np.empty(len(kept))
        log_p_values(rule, self.sums, cubes, parents, signs(rule, self.sums[cubes]), each)
        return np.maximum.reduceat(each, firsts)


def signs(rule: Rule, sums: np.ndarray) -> np.ndarray:
    """1 for the cubes that hold more than expected, and -1 for the others."""
    observed, base = sums[:, rule.observed], sums[:, rule.base]
    return np.where(observed > rule.rate * (base - rule.overlap * observed), 1, -1)


def gathered(
    fill: Callable[[Found], tuple[bool, bool, int, int]], depth: int, largest: int, measures: int
) -> Iterator[Found]:
    """Call a kernel until it is done, with more room whenever it could not move.

    `fill` says whether it is done, whether it moved, and how many cubes and sums it wrote. No
    cube has over `largest` conditions.
    """
    capacity, done = max(4, 1 << 16 >> largest), False
    while not done:
        room = Found(
            scratch("found_cubes", (capacity, depth), np.int32),
            scratch("found_sums", (capacity << largest, measures + 1), np.float64),
        )
        done, moved, count, written = fill(room)
        if count:
            yield Found(room.cubes[:count].copy(), room.sums[:written].copy())
        capacity *= 1 if moved else 4
