"""What a finder is asked, and what it offers."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from skewcube.runtime.arrays import Floats, Sets, Words

MISS = 1e-6
"""The most that a whole call may risk of missing any set."""

LIST_LIMIT = 1_000_000
"""The longest list of sets that is held."""

ROUNDING = 1e-12
"""Coefficients this close to a threshold tie with it, and a tie passes."""

Job = Iterator[Sets]
"""A short piece of a search. The work is done as it is iterated, in any thread."""


@dataclass(frozen=True)
class Problem:
    """Find the sets of `size` columns whose coefficient reaches `threshold` in magnitude."""

    rows: int
    columns: int
    size: int
    threshold: float
    miss: float
    """The chance allowed of missing any one such set."""
    labelled: bool = False
    """Whether one more column, after the others, belongs to every set. Sets list it first."""
    background: float = 0.0
    """The usual magnitude of the other coefficients. It affects cost alone."""

    @property
    def sets(self) -> int:
        return comb(self.columns, self.size)

    def with_label(self, sets: Sets) -> Sets:
        """The sets with the label's column, if there is one."""
        return np.insert(sets, 0, self.columns, axis=1) if self.labelled else sets


class Plan(Protocol):
    """One finder's way through one problem."""

    @property
    def name(self) -> str: ...

    @property
    def seconds(self) -> float:
        """The estimated time on one core."""

    @property
    def exact(self) -> bool:
        """Whether it can miss nothing."""

    def jobs(self, packed: Words, rng: np.random.Generator, threads: int | None) -> Iterator[Job]:
        """Jobs that yield candidates: every heavy set at least once, and some others."""


def miss_per_set(miss: float, sets: int) -> float:
    """Share a chance of a miss among the heavy sets, however many of the `sets` they are.

    Past LIST_LIMIT it is enough to find LIST_LIMIT + 1 of them, since the search then fails.
    """
    return miss / max(1, min(sets, LIST_LIMIT + 1))


def normal_tails(deviations: ArrayLike) -> Floats:
    """About the chance that a standard normal exceeds `deviations` in magnitude. For costs only."""
    z = np.clip(deviations, 0, 30)
    return np.exp(-z * z / 2) / (1 + 0.8 * z)
