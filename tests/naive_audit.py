"""The search for means, calibration and survey weights, one cube at a time and with no screen.

Tails come from SciPy. Columns are lists, as in naive.py; the other inputs are arrays.
"""

from functools import cache
from itertools import combinations
from math import ceil, exp, floor, inf, prod

import numpy as np
from naive import Search, entropy_term
from scipy.stats import binom, hypergeom


def binomial_ratio(hits, trials, chance):
    misses = max(0.0, trials - hits)
    return entropy_term(hits, trials * chance) + entropy_term(misses, trials * (1 - chance))


def hoeffding_exponent(rows, mean, overall, variance):
    """Theorem 3 of Hoeffding (1963), for values in [0, 1], as he writes it."""
    gap, reach = abs(mean - overall), 1 - overall if mean > overall else overall
    near = (1 + reach * gap / variance) * variance * np.log1p(reach * gap / variance)
    far = (1 - gap / reach) * reach**2 * np.log1p(-gap / reach) if gap < reach else 0
    return rows * (near + far) / (reach**2 + variance)


class WeightedSearch(Search):
    """`test` is "product", "rate", "compare", "mean" or "calibration"."""

    def __init__(self, table, ordered, test, outcome, predicted=None, weights=None, **options):
        self.test, self.weighted = test, weights is not None
        self.outcome = self.tested = outcome.astype(float)
        self.weights = weights if self.weighted else np.ones(len(outcome))
        self.predicted = predicted if test == "calibration" else np.ones(len(outcome))
        if test == "compare":
            self.weights = self.weights.copy()
            for side in (outcome, ~outcome):
                self.weights[side] /= self.unit(self.weights[side], 1)
        if test == "mean":
            order = np.argsort(outcome)
            mass = np.cumsum((self.weights * (outcome > 0))[order])
            self.tested = np.minimum(outcome / outcome[order][mass >= 0.99 * mass[-1]][0], 1)
        self.inside, self.shares = cache(self.inside), cache(self.shares)
        super().__init__(table, ordered, **options)

    @staticmethod
    def unit(weights, values):
        """The weight of one effective row."""
        total = np.sum(weights * values)
        return np.sum(weights**2 * values) / total if total > 1e-9 else 0

    def inside(self, cube):
        return np.isin(np.arange(self.count), list(self.rows(cube)))

    def total(self, cube, values=1):
        return float(np.sum(self.weights * self.inside(cube) * values))

    def share(self, cube, values=1):
        return self.total(cube, values) / self.total((), values)

    def shares(self, cube):
        if self.test == "product":
            return self.share(cube), prod(self.share((c,)) for c in cube)
        if self.test == "calibration":
            return self.total(cube, self.outcome), self.total(cube, self.predicted)
        others = 1 - self.outcome if self.test == "compare" else 1
        return self.share(cube, self.outcome), self.share(cube, others)

    def large(self, cube):
        either = self.test in ("product", "compare")
        support = max(self.shares(cube)) if either else self.share(cube)
        return support >= self.options["min_support"] * (1 - 1e-9)

    def skew(self, cube):
        return round(super().skew(cube), 11)

    def evidence(self, cube, parent, sign):
        """The one-sided p-value inside the parent, and the log likelihood ratio."""
        own, around = self.inside(cube), self.inside(parent)
        kinds = [1] if self.test == "product" else [self.tested, 1 - self.tested]
        unit = max(self.unit(self.weights, s * k) for s in (own, around & ~own) for k in kinds)
        if not unit:
            return 1, 0
        rows, all_rows = self.total(cube) / unit, self.total(parent) / unit
        hits, all_hits = (self.total(one, self.tested) / unit for one in (cube, parent))
        if self.test == "mean":
            overall = all_hits / all_rows
            variance = self.total(parent, self.tested**2) / self.total(parent) - overall**2
            sides = [(rows, hits), (all_rows - rows, all_hits - hits)]
            if min(rows, all_rows - rows, variance) < 1e-12 or sign * (hits - overall * rows) < 0:
                return 1, 0
            ratios = [hoeffding_exponent(n, total / n, overall, variance) for n, total in sides]
            return exp(-max(ratios)), ratios[0]
        if self.test in ("rate", "compare"):
            return self.fisher(hits, rows - hits, all_hits - hits, all_rows - rows, sign)
        expected, all_expected = self.shares(cube)[1], self.shares(parent)[1]
        if self.test == "product":
            hits, trials, chance = rows, all_rows, expected / all_expected
        elif parent:
            trials, chance = all_hits, expected / all_expected
        else:
            bias = (max if sign > 0 else min)(1, 1 + self.skew(()))
            trials, chance = rows, min(1, bias * expected / self.total(cube))
        ratio = binomial_ratio(hits, trials, chance)
        if sign < 0:
            hits, chance = trials - hits, 1 - chance
        hits, misses = floor(hits + 1e-4), ceil(trials - hits - 1e-4)
        return binom.sf(hits - 1, hits + misses, chance), ratio

    @staticmethod
    def fisher(a, b, c, outside, sign):
        d, chance = outside - c, (a + c) / (a + b + outside)
        a, b, c, d = (max(0.0, round(cell, 9)) for cell in (a, b, c, d))
        ratio = binomial_ratio(a, a + b, chance)
        if sign < 0:
            a, b, c, d = b, a, d, c
        a, b, c, d = floor(a + 1e-4), ceil(b - 1e-4), ceil(c - 1e-4), floor(d + 1e-4)
        return hypergeom.sf(a - 1, a + b + c + d, a + c, a + b), ratio

    def p_adjusted(self, cube, parent):
        p = self.evidence(cube, parent, 1 if self.skew(cube) > 0 else -1)[0]
        cubes = sum(prod(map(len, chosen)) for chosen in combinations(self.columns, len(cube)))
        return inf if np.isnan(p) else float(p) * 2 * self.options["depth"] * cubes

    def likelihood_ratio(self, cube):
        if self.test == "mean":
            lean = self.share(cube, self.tested) - self.share(cube)
            return self.evidence(cube, (), np.sign(lean))[1]
        return self.evidence(cube, (), 1 if self.skew(cube) > 0 else -1)[1]
