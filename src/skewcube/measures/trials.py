"""Tests of cubes inside their parents, and what a measure may ask of the rows."""

from functools import reduce
from itertools import combinations
from typing import Any, NamedTuple, Protocol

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

    def take(self, chosen: np.ndarray) -> Trials:
        return Trials(*(own.take(chosen, axis=0) for own in self))

    @property
    def wholes(self) -> np.ndarray:
        """Which parents are the whole table."""
        return reduce(np.maximum, self.parents.T) < 0

    def log_p(self, rule: Rule) -> np.ndarray:
        """The log p-values, as far as sums tell."""
        return log_p_inside(rule, self.own, self.around, self.signs, self.wholes)


def log_p_inside(
    rule: Rule, own: np.ndarray, around: np.ndarray, signs: Any, wholes: Any = False
) -> np.ndarray:
    """The log p-values of cubes with these sums, inside one parent or one each."""
    out, parents = np.empty(len(own)), np.empty(own.shape)
    parents[:] = around
    flags = np.full(len(own), wholes, np.bool_), np.full(len(own), signs, np.int64)
    log_p_values(rule, np.ascontiguousarray(own), parents, *flags, out)
    return out


def log_ratios(rule: Rule, own: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """The log likelihood ratios of cubes with these sums."""
    return log_p_inside(rule, own, whole, 0, True)


class Rows(Protocol):
    """The encoded rows, wherever they are."""

    def residuals(
        self, cubes: np.ndarray, parents: np.ndarray, terms: np.ndarray, repeats: int
    ) -> np.ndarray:
        """Each parent's residuals on the nodes of `kernels.measures.permutation`."""

    def histograms(self, cubes: np.ndarray, edges: np.ndarray, repeated: bool) -> np.ndarray:
        """Each cube's rows by their outcome, where all rows have one base."""


def distinct_cubes(cubes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A place of each distinct cube, and which of those each cube is."""
    names = list(cubes.T.astype(np.int64, order="C"))
    for one, other in combinations(range(len(names)), 2):
        pair = names[one], names[other]
        names[one], names[other] = np.minimum(*pair), np.maximum(*pair)
    radix = int(names[-1].max(initial=0)) + 2
    keys, reach = names[-1], radix
    for own in names[-2::-1]:
        if reach * radix >= 2**63:
            keys, reach = np.unique(keys, return_inverse=True)[1], len(keys)
        keys, reach = keys * radix + own, reach * radix
    order = np.argsort(keys)
    opens, sources = np.ones(len(order), np.bool_), np.empty(len(order), np.int64)
    np.not_equal((keys := keys[order])[1:], keys[:-1], out=opens[1:])
    sources[order] = opens.cumsum() - 1
    return order[opens], sources
