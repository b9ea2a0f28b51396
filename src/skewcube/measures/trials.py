"""Tests of cubes inside their parents, and what a measure may ask of the rows."""

from typing import NamedTuple, Protocol

import numpy as np

from skewcube.kernels.judge.scores import log_p_values
from skewcube.kernels.measures.rule import Rule


class Trials(NamedTuple):
    """Each trial is a cube inside a parent. Cubes are condition numbers, with -1 for none."""

    cubes: np.ndarray
    parents: np.ndarray
    own: np.ndarray  # The cube's sums.
    around: np.ndarray  # The parent's.
    signs: np.ndarray

    def take(self, chosen: np.ndarray) -> "Trials":
        return Trials(*(own[chosen] for own in self))

    @property
    def wholes(self) -> np.ndarray:
        """Which parents are the whole table."""
        return self.parents.max(axis=1) < 0

    def log_p(self, rule: Rule) -> np.ndarray:
        """The log p-values, as far as sums tell. For a sign of 0, the log likelihood ratio."""
        out = np.empty(len(self.signs))
        log_p_values(rule, self.own, self.around, self.wholes, self.signs, out)
        return out


class Rows(Protocol):
    """The encoded rows, wherever they are."""

    def residuals(
        self, cubes: np.ndarray, parents: np.ndarray, terms: np.ndarray, repeats: int
    ) -> np.ndarray:
        """Each parent's residuals on the nodes of `kernels.measures.permutation`."""


def distinct_cubes(cubes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first place of each distinct cube, and which of those each cube is."""
    ordered = np.sort(cubes, axis=1)
    order = np.lexsort(ordered.T)
    opens = np.ones(len(order), np.bool_)
    opens[1:] = (ordered[order[1:]] != ordered[order[:-1]]).any(axis=1)
    sources = np.empty(len(order), np.int64)
    sources[order] = opens.cumsum() - 1
    return order[opens], sources
