"""The tails in log space equal sums of exact fractions."""

from fractions import Fraction
from math import log

import numpy as np
import pytest
from naive import binomial_tail, fisher_tail
from scipy import stats

from skewcube.kernels.interpret import on_arrays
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
        rule = Rule(RATES, 2, 0, 1, 0, 0, slack=1.1 + 0.5 * log(around[0] + 2))
        level = -min(log_p(RATES, a, a + b, a + c, around[0], sign) for sign in (1, -1))
        assert on_arrays(is_likely_real)(rule, own, around, level)
        stopped += not on_arrays(is_likely_real)(rule, own, around, 1.5 * level + rule.slack)
    assert stopped > 400
