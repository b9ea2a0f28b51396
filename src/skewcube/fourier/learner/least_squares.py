"""Least squares on the low-degree parities, for rows that are not uniform."""

from math import sqrt

import numpy as np

from skewcube.fourier.learner.biased import BiasedBasis
from skewcube.fourier.learner.design import Design
from skewcube.fourier.learner.sample import Sample
from skewcube.fourier.learner.terms import gram
from skewcube.runtime.arrays import Floats
from skewcube.runtime.optional import require
from skewcube.runtime.progress import stage

_MOST_DIRECT_TERMS = 2048
_TOLERANCE = 1e-8
_TRIAL_TOLERANCE = 1e-4

# With this many rows to a term, an unpenalised fit follows little of the noise.
_AMPLE_ROWS = 10
_HELD_OUT_ONE_IN = 5
_FEWEST_HELD_OUT = 4
_PENALTIES_PER_ROW = (10.0, 1.0, 0.1, 0.01, 0.001, 0.0)


class LeastSquares:
    """Minimises squared error + alpha·(sum of squared coefficients), for (outputs, rows) targets.

    Terms that hold a constant column get no weight.
    """

    def __init__(self, sample: Sample, targets: Floats, max_iter: int) -> None:
        self._sample, self._targets, self._max_iter = sample, targets, max_iter
        self.iterations, self.converged = 1, True
        sets = sample.sets
        means = 1 - 2 * np.bitwise_count(sample.columns).sum(axis=1) / sample.rows
        if len(sets) > _MOST_DIRECT_TERMS:
            self._basis = BiasedBasis(sets, means)
            return
        self._used = ~np.isin(sets, np.flatnonzero(np.abs(means) == 1)).any(axis=1)
        matrix = gram(sample.columns, sample.rows, sets[self._used], sample.threads)
        scales, axes = np.linalg.eigh(matrix)
        kept = scales > scales[-1] * len(scales) * np.finfo(float).eps
        self._scales, self._axes = scales[kept], axes[:, kept]

    def solve(self, alpha: float, tolerance: float = _TOLERANCE) -> Floats:
        """The coefficients of each output."""
        sample = self._sample
        if len(sample.sets) > _MOST_DIRECT_TERMS:
            return self._iterate(alpha, tolerance)
        along = sample.averages(self._targets)[:, self._used] @ self._axes
        coefficients = np.zeros((len(self._targets), len(sample.sets)))
        coefficients[:, self._used] = along / (self._scales + alpha / sample.rows) @ self._axes.T
        return coefficients

    def _iterate(self, alpha: float, tolerance: float) -> Floats:
        """LSMR on the design, with one more row for each term's penalty."""
        linalg = require("scipy.sparse.linalg", "sklearn")
        advance = stage("Fitting by least squares")
        design, basis, penalty = self._sample.design, self._basis, sqrt(alpha)
        rows, terms = self._sample.rows, len(self._sample.sets)

        def forward(biased: Floats) -> Floats:
            advance(1)
            coefficients = basis.to_parities(biased)
            return np.concatenate([design.values(coefficients), penalty * coefficients])

        def backward(errors: Floats) -> Floats:
            return basis.transposed(design.sums(errors[:rows]) + penalty * errors[rows:])

        matrix = linalg.LinearOperator((rows + terms, terms), forward, backward, dtype=float)
        settings = {"atol": tolerance, "btol": tolerance, "conlim": 0, "maxiter": self._max_iter}
        fits = [linalg.lsmr(matrix, np.pad(y, (0, terms)), **settings) for y in self._targets]
        self.iterations = max(1, *(fit[2] for fit in fits))
        self.converged = all(fit[2] < self._max_iter for fit in fits)
        return np.array([basis.to_parities(fit[0]) for fit in fits])


def choose_alpha(sample: Sample, targets: Floats, max_iter: int) -> float:
    """No penalty when rows are ample. Otherwise it is lowered while held-out rows fit better.

    With about as many rows as terms, plain least squares follows the noise and predicts nothing.
    """
    count = sample.rows // _HELD_OUT_ONE_IN
    if sample.rows >= _AMPLE_ROWS * len(sample.sets) or count < _FEWEST_HELD_OUT:
        return 0.0
    held, kept = np.split(np.random.default_rng(0).permutation(sample.rows), [count])
    training = Sample(sample.bits[kept], sample.sets, sample.threads)
    solver = LeastSquares(training, targets[:, kept], max_iter)
    testing = Design(sample.bits[held], sample.sets, sample.threads)
    chosen, least = 0.0, np.inf
    for penalty in _PENALTIES_PER_ROW:
        fitted = solver.solve(penalty * training.rows, _TRIAL_TOLERANCE)
        error = np.square([testing.values(row) for row in fitted] - targets[:, held]).sum()
        if error > least:
            break
        chosen, least = penalty * training.rows, error
    return chosen
