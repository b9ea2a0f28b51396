"""The lecture's estimates of the low-degree coefficients, and tests of whether they are valid."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from skewcube.errors import LimitError
from skewcube.fourier.bits import pack_columns
from skewcube.fourier.bounds import sampling_margin, term_count
from skewcube.fourier.finders.problem import ROUNDING
from skewcube.fourier.learner.design import Design
from skewcube.fourier.learner.terms import (
    as_tuples,
    gram,
    low_degree_sets,
    parity_sums,
    require_terms,
)
from skewcube.fourier.spectrum import Spectrum
from skewcube.runtime.arrays import Bits, Floats, Sets

# Fewer rows than this cannot show a bias that would matter.
_FEWEST_UNIFORM_ROWS = 1000
_FALSE_ALARM = 1e-4
_SPREAD_DEVIATIONS = 8.0
_LEADING_TERMS = 128
_MOST_TESTED_PAIRS = 1 << 23
_MOST_PRODUCTS = 10**14


@dataclass
class Sample:
    """Rows of bits, and the sets whose parities are the features.

    Targets are (outputs, rows): floats, or Booleans that are True for −1.
    """

    bits: Bits
    sets: Sets
    threads: int | None = None

    def __post_init__(self) -> None:
        self.rows, self.n = self.bits.shape
        if self.rows * len(self.sets) > _MOST_PRODUCTS:
            raise LimitError(
                f"{len(self.sets):,} terms on {self.rows:,} rows are past the limit of "
                f"{_MOST_PRODUCTS:.0e} products. Lower the degree, or use fewer rows or columns."
            )
        self.columns = pack_columns(self.bits, self.threads)

    @cached_property
    def design(self) -> Design:
        return Design(self.bits, self.sets, self.threads)

    def averages(self, targets: Bits | Floats) -> Floats:
        """The lecture's estimates (Section 1.4): the mean of each target times each parity."""
        if targets.dtype != bool:
            return np.array([self.design.sums(row) for row in np.asarray(targets)]) / self.rows
        labels = pack_columns(np.asarray(targets, bool).T, self.threads)
        sums = [parity_sums(self.columns, self.rows, self.sets, y, self.threads) for y in labels]
        return np.array(sums) / self.rows

    def heavy_averages(self, label: Bits, threshold: float) -> Spectrum:
        """The estimates for one label that reach `threshold` in size, largest first."""
        averages = self.averages(label[None])[0]
        heavy = np.flatnonzero(np.abs(averages) >= threshold * (1 - ROUNDING))
        require_terms(len(heavy))
        terms = zip(as_tuples(self.sets[heavy]), averages[heavy].tolist(), strict=True)
        return Spectrum(terms).largest()

    def looks_uniform(self) -> bool:
        """Whether the columns, their pairs and every term have the mean that chance allows."""
        if self.rows < _FEWEST_UNIFORM_ROWS:
            whole_cube = self.rows == 1 << self.n
            return whole_cube and len(np.unique(self.bits, axis=0)) == self.rows
        sets = self.sets
        if sets.shape[1] < 2:
            if term_count(self.n, 2) > _MOST_TESTED_PAIRS:
                return False
            sets = low_degree_sets(self.n, 2)
        means = parity_sums(self.columns, self.rows, sets[1:], threads=self.threads) / self.rows
        levels = means[: self.n], means[self.n : term_count(self.n, 2) - 1], means
        return all(self._only_noise(level) for level in levels)

    def leading_terms_are_apart(self, coefficients: Floats) -> bool:
        """Whether the largest terms are uncorrelated. Two that move together both take the credit.

        A dependency among more columns than a term has shows up here, if it would matter.
        """
        sizes = np.abs(coefficients).max(axis=0)
        count = min(_LEADING_TERMS, len(sizes))
        leading = self.sets[np.sort(np.argpartition(sizes, -count)[-count:])]
        overlaps = gram(self.columns, self.rows, leading, self.threads)[np.triu_indices(count, 1)]
        return self._none_large(overlaps)

    def _none_large(self, means: Floats) -> bool:
        """Hoeffding's bound, on each of many means of fair signs."""
        limit = sampling_margin(self.rows, _FALSE_ALARM / (2 * max(1, len(means))))
        return bool(np.abs(means).max(initial=0) <= limit)

    def _only_noise(self, means: Floats) -> bool:
        """Many slight biases add up, so the sum of squares is tested as well as the largest."""
        excess = self.rows * float(np.square(means).sum()) - len(means)
        return self._none_large(means) and excess <= _SPREAD_DEVIATIONS * sqrt(2 * len(means))
