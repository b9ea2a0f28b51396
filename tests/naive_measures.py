"""The search for real-valued measures and survey weights, from rows, with no screen and no sums.

Tails come from SciPy. Columns are lists, as in naive.py; the other inputs are arrays.
"""

from functools import cache
from itertools import combinations
from math import ceil, exp, floor, inf, log, log1p, pi, prod, sqrt

import numpy as np
from naive import Search, entropy_term
from scipy import optimize, special, stats

SIZES = np.array([2.0**power * (1 + part / 4) for power in range(-6, 18) for part in range(4)])
NODES = np.concatenate([-(SIZES - SIZES[0])[:0:-1], SIZES - SIZES[0]])


def binomial_ratio(hits, trials, chance):
    misses = max(0.0, trials - hits)
    return entropy_term(hits, trials * chance) + entropy_term(misses, trials * (1 - chance))


def log_choose(some, others):
    return (
        special.gammaln(some + others + 1) - special.gammaln(some + 1) - special.gammaln(others + 1)
    )


def table_tail(a, b, c, d, binomial):
    """The chance of `a` hits or more, term by term, for counts that need not be whole."""
    if a * d <= b * c:
        return 1.0
    steps = np.arange(ceil(b if binomial else min(b, c)) + 1)
    if binomial:
        terms = log_choose(a + steps, b - steps)
        terms += special.xlogy(a + steps, c) + special.xlogy(b - steps, d)
    else:
        terms = log_choose(a + steps, b - steps) + log_choose(c - steps, d + steps)
        terms -= log_choose(a + c, b + d)
    return float(np.exp(terms).sum())


def studentised(t, skewness, freedom):
    if t <= 0 or freedom <= 1e-6:
        return 0.0
    lack = max(-t * np.clip(skewness, -1, 1), -0.8)
    t *= sqrt(2 * (lack - log1p(lack))) / abs(lack) if abs(lack) > 1e-5 else 1
    return sqrt(freedom * log1p(t * t / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)


def shuffled_tail(values, drawn, excess):
    """The saddlepoint tail of a sum of `drawn` of these values, once spread on the nodes."""
    upper = NODES.searchsorted(values, side="right")
    part = (values - NODES[upper - 1]) / (NODES[upper] - NODES[upper - 1])
    masses = np.bincount(upper, part, len(NODES)) + np.bincount(upper - 1, 1 - part, len(NODES))
    share = drawn / len(values)
    design, goal = np.array([np.ones_like(NODES), NODES]), [drawn, share * masses @ NODES + excess]

    def curvature(point):
        chances = special.expit(point @ design)
        return design * (masses * chances * (1 - chances)) @ design.T

    best = optimize.minimize(
        lambda point: masses @ np.logaddexp(0, point @ design) - point @ goal,
        [special.logit(share), 0],
        jac=lambda point: design @ (masses * special.expit(point @ design)) - goal,
        hess=curvature,
        method="trust-exact",
    )
    exponent = -best.fun + len(values) * special.entr([share, 1 - share]).sum()
    root, even = sqrt(2 * max(exponent, 1e-12)), drawn * (1 - share)
    slope = best.x[1] * sqrt(max(np.linalg.det(curvature(best.x)), 1e-300) / even)
    bound = exp(0.2 - exponent) * sqrt(2 * pi * even)
    return min(bound, stats.norm.sf(root + log(max(slope, 1e-300) / root) / root))


class RealSearch(Search):
    """Each row has an outcome, a base that the outcome is set against, and a weight."""

    anchored = False

    def __init__(self, table, ordered, outcome, base=None, weights=None, **options):
        self.weighted, self.outcome = weights is not None, outcome.astype(float)
        self.weights = weights if self.weighted else np.ones(len(outcome))
        self.base = np.ones(len(outcome)) if base is None else base
        self.slack = 1.1 + 0.5 * log(len(outcome) + 2)
        self.inside, self.p_value = cache(self.inside), cache(self.p_value)
        self.effect = cache(self.effect)
        super().__init__(table, ordered, **options)

    def inside(self, cube):
        return np.isin(np.arange(self.count), list(self.rows(cube)))

    def total(self, cube, values=1):
        return float(np.sum(self.weights * self.inside(cube) * values))

    def share(self, cube, values=1):
        return self.total(cube, values) / self.total((), values)

    def support(self, cube):
        return self.share(cube)

    def large(self, cube):
        return self.support(cube) >= self.options["min_support"] * (1 - 1e-9)

    def rest(self, cube):
        return max(1 - self.support(cube), 0.5 if self.anchored else 1e-9)

    def amounts(self, cube):
        """The observed and expected sums."""
        rate = 1 if self.anchored else self.total((), self.outcome) / self.total((), self.base)
        return self.total(cube, self.outcome), rate * self.total(cube, self.base)

    def skew(self, cube):
        observed, expected = self.amounts(cube)
        return round(observed / expected - 1, 11) if expected else inf if observed else 0

    def p_adjusted(self, cube, parent):
        p = self.p_value(cube, parent, 1 if self.effect(cube) > 0 else -1)
        return p * self.multiplier(cube)

    def multiplier(self, cube):
        cubes = sum(prod(map(len, chosen)) for chosen in combinations(self.columns, len(cube)))
        return 2 * self.options["depth"] * cubes

    def groups(self, cube, parent):
        return self.inside(cube), self.inside(parent) & ~self.inside(cube)

    def kish(self, rows):
        weights = self.weights[rows]
        return np.sum(weights**2) / np.sum(weights) if rows.any() else 0


class ShareSearch(RealSearch):
    def amounts(self, cube):
        return self.total(cube), self.total(()) * prod(self.share((c,)) for c in cube)

    def support(self, cube):
        return max(self.amounts(cube)) / self.total(())

    def rest(self, cube):
        return 1

    def effect(self, cube):
        return self.skew(cube)

    def counts(self, cube, parent):
        groups = self.groups(cube, parent)
        unit = max(*map(self.kish, groups), 1e-300)
        chance = self.amounts(cube)[1] / self.amounts(parent)[1]
        return *(self.weights[own].sum() / unit for own in groups), chance

    def p_value(self, cube, parent, sign):
        hits, misses, chance = self.counts(cube, parent)
        if sign < 0:
            hits, misses, chance = misses, hits, 1 - chance
        hits, misses = floor(hits + 1e-4), ceil(misses - 1e-4)
        return stats.binom.sf(hits - 1, hits + misses, chance)

    def likelihood_ratio(self, cube):
        hits, misses, chance = self.counts(cube, ())
        return binomial_ratio(hits, hits + misses, chance)


class RateSearch(RealSearch):
    def effect(self, cube):
        rate = self.total((), self.outcome) / self.total(())
        return self.skew(cube) * rate / min(rate, 1 - rate)

    def unit(self, rows, around, lent=6):
        """The weight of one effective row among some rows of a parent."""
        hit = self.outcome > 0
        if not self.weighted or hit[around].all() or not hit[around].any():
            return self.kish(around)
        mixed = 0
        for kind in (hit, ~hit):
            usual, weights = self.kish(around & kind), self.weights[rows & kind]
            padded = (np.sum(weights**2) + lent * usual**2) / (weights.sum() + lent * usual)
            other = self.weights[around & ~kind].sum() / self.weights[around].sum()
            mixed += other * max(self.kish(rows & kind), padded)
        return mixed

    def sums(self, rows, around, values):
        return np.sum((self.weights * values)[rows]) / self.unit(rows, around)

    def floor(self, cube, parent, hits, base, variance):
        """No approximate p-value may be less than Pearson's statistic allows."""
        part, around = self.total(cube, base) / self.total(parent, base), self.inside(parent)
        gap = self.total(cube, hits) - part * self.total(parent, hits)
        variance *= part * (1 - part) * (self.unit(around, around) / 3 if self.weighted else 1)
        return exp(-gap * gap / variance - self.slack) if variance > 0 else 1

    def p_value(self, cube, parent, sign):
        around, hits = self.inside(parent), self.outcome if sign > 0 else 1 - self.outcome
        groups = self.groups(cube, parent)
        p = table_tail(*(self.sums(g, around, v) for g in groups for v in (hits, 1 - hits)), False)
        variance = self.total(parent, hits) * self.total(parent, 1 - hits) / self.total(parent)
        return max(p, self.floor(cube, parent, hits, 1, variance))

    def likelihood_ratio(self, cube):
        hits, rows = (
            self.sums(self.inside(cube), self.inside(()), own) for own in (self.outcome, 1)
        )
        return binomial_ratio(hits, rows, self.total((), self.outcome) / self.total(()))


class DriftSearch(RateSearch):
    def __init__(self, table, ordered, outcome, base, weights, **options):
        weights = weights.copy()
        for side in (outcome, ~outcome):
            weights[side] /= np.sum(weights[side] ** 2) / weights[side].sum()
        super().__init__(table, ordered, outcome, None, weights, **options)

    def amounts(self, cube):
        return self.share(cube, self.outcome), self.share(cube, 1 - self.outcome)

    def support(self, cube):
        return max(self.amounts(cube))

    def rest(self, cube):
        return 1

    def effect(self, cube):
        return self.skew(cube)


class CalibrationSearch(RateSearch):
    anchored = True

    def effect(self, cube):
        observed, expected = self.amounts(cube)
        return (observed - expected) / max(min(expected, self.total(cube) - expected), 1e-300)

    def rarer(self, cube):
        """Events and their chances, or the opposites if the cube expects fewer of those."""
        if self.total(cube, self.base) > self.total(cube) / 2:
            return 1 - self.outcome, 1 - self.base, -1
        return self.outcome, self.base, 1

    def against_predictions(self, cube):
        hits, chances, _ = self.rarer(cube)
        seen, due, rows = (
            self.sums(self.inside(cube), self.inside(()), own) for own in (hits, chances, 1)
        )
        bias = (max if seen > due else min)(1, self.total((), hits) / self.total((), chances))
        return seen, rows - seen, min(1, bias * due / rows)

    def p_value(self, cube, parent, sign):
        hits, chances, turn = self.rarer(cube)
        if parent:
            groups, around = self.groups(cube, parent), self.inside(parent)
            bias = self.total(parent, hits) / self.total(parent, chances)
            rates = [
                bias * np.sum((self.weights * chances)[g]) / max(self.weights[g].sum(), 1e-300)
                for g in groups
            ]
            gains = [1 / (1 - min(0.5, rate * self.weighted)) for rate in rates]
            (a, b), due = (
                [self.sums(g, around, v) * gain for g, gain in zip(groups, gains, strict=True)]
                for v in (hits, chances)
            )
            chance = due[0] / sum(due)
        else:
            a, b, chance = self.against_predictions(cube)
        p = table_tail(
            *((a, b, chance, 1 - chance) if sign == turn else (b, a, 1 - chance, chance)), True
        )
        return (
            max(p, self.floor(cube, parent, hits, chances, self.total(parent, hits)))
            if parent
            else p
        )

    def likelihood_ratio(self, cube):
        hits, misses, chance = self.against_predictions(cube)
        return binomial_ratio(hits, hits + misses, chance)


class MeanSearch(RealSearch):
    """A mean, or with a base the ratio of two sums."""

    def support(self, cube):
        return self.share(cube, self.base)

    def deviation(self, values):
        return sqrt(np.cov(values, aweights=self.weights, ddof=0))

    def scale(self):
        ratio = self.total((), self.outcome) / self.total((), self.base)
        scale = self.deviation(self.outcome)
        if np.ptp(self.base):
            residuals = self.weights * (self.outcome - ratio * self.base)
            scale = sqrt(np.sum(residuals**2) / np.sum((self.weights * self.base) ** 2))
        return scale if self.outcome.min() < 0 else min(scale, ratio)

    def effect(self, cube):
        observed, expected = self.amounts(cube)
        return round(
            (observed - expected) / max(self.total(cube, self.base), 1e-300) / self.scale(), 11
        )

    def skew(self, cube):
        return self.effect(cube) if self.outcome.min() < 0 else super().skew(cube)

    def moments(self, rows):
        """A group's ratio, with its variance, third moment and degrees of freedom."""
        tops, bottoms = (self.weights * self.outcome)[rows], (self.weights * self.base)[rows]
        ratio, size = tops.sum() / bottoms.sum(), bottoms.sum() ** 2 / np.sum(bottoms**2)
        errors = (tops - ratio * bottoms) / bottoms.sum()
        return ratio, np.sum(errors**2) * size / (size - 1) + 1e-18, np.sum(errors**3), size - 1

    def welch(self, cube, parent, sign):
        (one, v, k, f), (two, w, m, g) = map(self.moments, self.groups(cube, parent))
        freedom = (v + w) ** 2 / (v * v / f + w * w / g)
        z = studentised(sign * (one - two) / sqrt(v + w), sign * (k - m) / (v + w) ** 1.5, freedom)
        if self.anchored and not parent:
            z = min(z, studentised(sign * (one - self.anchor) / sqrt(v), sign * k / v**1.5, f))
        return stats.norm.sf(z) if z > 0 else 1

    def p_value(self, cube, parent, sign):
        groups = self.groups(cube, parent)
        if min(map(np.sum, groups)) < 2 or (welch := self.welch(cube, parent, sign)) > 0.2:
            return 1
        ratio = self.total(parent, self.outcome) / self.total(parent, self.base)
        bases = self.weights * self.base
        residuals = self.weights * self.outcome - ratio * bases
        own, others = (residuals[rows] / bases[rows].mean() for rows in groups)
        every = np.concatenate([own, others])
        deviation, even = sqrt(np.mean(every**2)), len(own) * len(others) / len(every)
        excess = abs(own.mean() - others.mean()) * even / deviation
        shuffled = shuffled_tail(sign * every / deviation, len(own), excess)
        return max(welch, shuffled, exp(-(excess**2) / even - self.slack))

    def likelihood_ratio(self, cube):
        observed, expected = self.amounts(cube)
        return (observed - expected) ** 2 / self.total(cube, self.base)


class ForecastSearch(MeanSearch):
    anchored, anchor = True, 1

    def support(self, cube):
        return self.share(cube)

    def scale(self):
        return min(1, self.deviation(self.outcome) * self.total(()) / self.total((), self.base))


class ProportionalSearch(ForecastSearch):
    """The test takes each row's outcome over its forecast. All else goes by the sums."""

    def __init__(self, table, ordered, outcome, base, weights, **options):
        shares = ForecastSearch(table, ordered, outcome / base, None, weights, **options)
        super().__init__(table, ordered, outcome, base, weights, **options)
        self.p_value = shares.p_value


class SignedForecastSearch(MeanSearch):
    """The outcome is what the forecast missed by."""

    anchored, anchor = True, 0

    def amounts(self, cube):
        return self.total(cube, self.outcome), 0
