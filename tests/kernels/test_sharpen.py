"""The best condition on one axis, against trying every one."""

from itertools import combinations
from math import comb, inf, log
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import rel_entr

from skewcube.kernels.measures.rule import RATES, Rule
from skewcube.search.sharpening import best_terms

CODES = 9


def conditions(ordered):
    """Each one's codes, and the chance that its description stands for."""
    for code in range(CODES):
        yield {code}, 1 / CODES
    if ordered:
        for low, high in combinations(range(CODES + 1), 2):
            chance = 1 / (2 * CODES) if low * (CODES - high) == 0 else 2 / 81
            yield set(range(low, high)), 1 / 8 if high - low == CODES else chance
        return
    for size in range(1, CODES):
        for own in combinations(range(CODES), size):
            chance = 1 / (comb(CODES, size) * size * (size + 1))
            yield from ((set(own), chance), (set(range(CODES)) - set(own), chance))


@pytest.mark.parametrize("ordered", [True, False])
def test_the_chances_of_descriptions_add_up_to_at_most_one(ordered):
    assert sum(chance / 5 for _, chance in conditions(ordered)) <= 1


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("ordered", [True, False])
def test_equals_brute_force(ordered, sign):
    shape = [CODES, CODES * ordered, CODES, 25 * (not ordered), -1, 25]
    for seed in range(40):
        random = np.random.default_rng(seed)
        low, high = np.sort(random.choice(CODES, 2, replace=False))
        codes = np.arange(CODES) if ordered else random.permutation(CODES)
        rows = random.integers(200, 2000, CODES)
        hits = random.binomial(rows, 0.3 + sign * 0.15 * ((codes >= low) & (codes < high)))
        whole, rate = np.array([rows.sum(), hits.sum(), 0.0]), hits.sum() / rows.sum()
        profile = np.zeros((1, 256, 3))
        profile[0, :CODES, :2] = np.column_stack([rows, hits])
        rule = Rule(RATES, 2, 0, 1, 0, 0, rate=rate, scale=rate)
        best = best_terms(rule, whole, sign, 1.0, profile, [SimpleNamespace(shape=shape)])
        worths = {}
        for held, chance in conditions(ordered):
            size, seen = rows[list(held)].sum(), hits[list(held)].sum()
            ratio = rel_entr([seen, size - seen], [size * rate, size * (1 - rate)]).sum()
            worth = ratio + log(chance / 5) if sign * (seen - size * rate) > 0 else -inf
            worths[frozenset(held)] = max(worth, worths.get(frozenset(held), -inf))
        assert best.worths[0] == pytest.approx(max(worths.values()))
        assert frozenset(np.flatnonzero(best.flags[0]).tolist()) == max(worths, key=worths.get)
