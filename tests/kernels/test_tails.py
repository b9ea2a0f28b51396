"""The tails in log space equal sums of exact fractions."""

from fractions import Fraction
from itertools import product
from math import log

import numpy as np
import pytest
from naive import binomial_tail, fisher_tail
from scipy import special, stats

from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.measures.rates import BOUND_SCALE, fisher_slack, likelihood_bound
from skewcube.kernels.measures.rule import RATES, SHARES, Rule
from skewcube.kernels.measures.significance import is_likely_real
from skewcube.measures.trials import Trials


def log_p(test, hits, base, all_hits, all_base, sign):
    own, around = np.array([[[base, hits, 0]], [[all_base, all_hits, 0]]], float)
    trials = Trials(np.array([[0]]), np.array([[-1]]), own, around, np.array([sign]))
    return trials.log_p(Rule(test, 2, 0, 1, 0, 0))[0]


def exact_log(fraction):
    return log(fraction.numerator) - log(fraction.denominator)


@pytest.mark.parametrize("sign", [1, -1])
def test_small_tables_on_both_sides_of_the_mean(sign):
    random = np.random.default_rng(0)
    for _ in range(400):
        a, b, c, d = random.integers(random.choice([3, 40, 400]), size=4).tolist()
        fisher = exact_log(fisher_tail(a, a + b, a + c, a + b + c + d, sign))
        assert log_p(RATES, a, a + b, a + c, a + b + c + d, sign) == pytest.approx(fisher, abs=1e-9)
        binomial = exact_log(binomial_tail(a, a + b, Fraction(c + 1, c + d + 2), sign))
        assert log_p(SHARES, a, c + 1, a + b, c + d + 2, sign) == pytest.approx(binomial, abs=1e-9)


def test_counts_of_a_trillion_keep_their_precision():
    trials, hits = 10**12, 25 * 10**10 + 3 * 10**6
    expected = stats.binom.logsf(hits - 1, trials, 0.25)
    assert log_p(SHARES, hits, 1, trials, 4, 1) == pytest.approx(expected, abs=1e-4)


def test_the_close_bound_stops_no_table_that_fishers_test_would_pass():
    random, stopped = np.random.default_rng(1), 0
    for _ in range(600):
        a, b, c, d = random.integers([0, 1, 1, 0], random.choice([2, 9, 300], size=4)).tolist()
        own, around = np.array([a + b, a], float), np.array([a + b + c + d, a + c], float)
        rule = Rule(RATES, 2, 0, 1, 0, 0, slack=fisher_slack(a + c, around[0]))
        level = -min(log_p(RATES, a, a + b, a + c, around[0], sign) for sign in (1, -1))
        assert on_arrays(is_likely_real)(rule, own, around, level)
        stopped += not on_arrays(is_likely_real)(rule, own, around, 1.5 * level + rule.slack)
    assert stopped > 400


def test_the_slack_covers_the_chance_of_any_table():
    sizes = [*range(8), 20, 300, 10**4, 10**6]
    a, b, c, d = np.array(list(product(sizes, repeat=4)), float)[1:].T
    rows, xlogx = a + b + c + d, lambda counts: sum(special.xlogy(own, own) for own in counts)
    ratio = xlogx([a, b, c, d, rows]) - xlogx([a + b, c + d, a + c, b + d])
    beyond = -stats.hypergeom.logpmf(a, rows, a + c, a + b) - ratio
    spare = np.array(list(map(fisher_slack, a + c, rows, strict=True))) - beyond
    assert spare.min() > -1e-6 and spare[beyond > 5].min() < 0.3


def test_single_precision_keeps_the_close_bound_near_the_bar():
    random = np.random.default_rng(0)
    all_hits, all_misses = np.rint(2 ** random.uniform(0, 23, (2, 100_000)))
    share = random.random(100_000) ** 3
    hits, misses = (
        np.rint(own * share + random.normal(0, 6, len(own)) * np.sqrt(own * share)).clip(0, own)
        for own in (all_hits, all_misses)
    )

    def bound(kind):
        one, two, *own = (np.array(own, kind) for own in (all_hits, all_misses, hits, misses))
        rate, other = one / (one + two), two / (one + two)
        return on_arrays(likelihood_bound)(rate, other, *own) / (BOUND_SCALE * rate * other)

    exact, single = bound(np.float64), bound(np.float32)
    assert single.dtype == np.float32 and (near := exact > 1).mean() > 0.5
    assert np.abs(single[near] / exact[near] - 1).max() < 0.002
