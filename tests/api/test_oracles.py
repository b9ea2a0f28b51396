"""Distributions given by a sampler, or also by a density (sections 6 and 8)."""

from fractions import Fraction
from math import ceil, comb, log

import numpy as np
import pytest
from naive_paper import listed, minimal_cubes, random_distribution

from skewcube import InputError, LimitError, OptionError
from skewcube.fourier.constructions import dual_bch, noisy_parity, subcube, tribes
from skewcube.oracles import find_in_distribution

HALF = Fraction(1, 2)


class Sampler:
    """Seeded, and it counts its points."""

    def __init__(self, psi):
        self.psi, self.rng, self.drawn = psi, np.random.default_rng(0), 0

    def __call__(self, count):
        self.drawn += count
        return self.psi.sample(count, self.rng)


def search(psi, queries, **options):
    density = psi.density if queries else None
    return listed(find_in_distribution(Sampler(psi), psi.n, density, **options))


@pytest.mark.parametrize("queries", [False, True])
@pytest.mark.parametrize("rule", ["fixed", "relative"])
@pytest.mark.parametrize("seed", range(4))
def test_the_guarantee_under_sampling(seed, rule, queries):
    psi, tolerance = random_distribution(seed), Fraction(1, 20)
    cubes = search(psi.extend(12), queries, minimality=rule)
    assert minimal_cubes(psi, 3, HALF, HALF, rule).keys() <= cubes.keys()
    least_skew = HALF - 2 * tolerance
    nearly = minimal_cubes(psi, 3, least_skew, (HALF * HALF - 4 * tolerance) / least_skew, rule)
    assert all(abs(estimate - nearly[c]) <= tolerance for c, estimate in cubes.items())


@pytest.mark.parametrize("queries", [False, True])
def test_cubes_exactly_on_the_line_are_kept(queries):
    psi = dual_bch(7, 4)
    cubes = search(psi.extend(10), queries, depth=4, min_skew=1, margin=1)
    assert cubes.keys() == minimal_cubes(psi, 4, 1, 1).keys()


def test_the_number_of_samples_is_hoeffdings():
    sampler = Sampler(subcube(20, fixed=0))
    findings = find_in_distribution(sampler, 20, depth=2, tolerance=0.1, confidence=0.99)
    cubes = 4 * (1 + 20 + comb(20, 2))
    assert sampler.drawn == ceil(4**2 * log(2 * cubes / 0.01) / (2 * 0.1**2))
    assert findings.to_dict()["rows"] == sampler.drawn
    assert len(findings) == 0
    assert "99% confidence each skew is within 0.1 " in findings.notes[-1]


def test_queries_reach_a_depth_that_no_scan_can():
    parity = [3, 141, 592, 653, 899]
    cubes = search(
        noisy_parity(1000, parity, 0.05), True, depth=6, min_skew=0.9, margin=1, tolerance=0.4
    )
    assert len(cubes) == 64
    assert {frozenset(dict(c)) for c in cubes} == {frozenset([*parity, 1000])}


def test_queries_find_tribes_among_many_variables():
    places = [190, 7, 64, 63, 100, 2]
    cubes = search(
        tribes(3, 2).extend(200, at=places), True, min_skew=1, margin=1 / 3, minimality="fixed"
    )
    expected = minimal_cubes(tribes(3, 2), 3, 1, Fraction(1, 3))
    assert cubes.keys() == {frozenset((places[i], sign) for i, sign in c) for c in expected}


def test_a_density_that_is_not_sparse():
    rng = np.random.default_rng(0)

    def sample(count):
        x = rng.choice([-1, 1], (count, 40))
        return x * np.sign(x[:, :13].sum(axis=1, keepdims=True))

    def density(x):
        return 1 + np.sign(x[:, :13].sum(axis=1))

    findings = find_in_distribution(sample, 40, density, depth=1, min_skew=0.2, direction="higher")
    assert listed(findings).keys() == {frozenset({(i, 1)}) for i in range(13)}
    assert "ruled out 27 of 40 variables" in findings.notes[-1]


@pytest.mark.parametrize("psi", [subcube(50, fixed=0), noisy_parity(50, range(10), 0.1)])
def test_no_shallow_set_is_heavy(psi):
    assert search(psi, True) == {}


def test_a_peak_that_queries_cannot_see_is_refused():
    with pytest.raises(LimitError, match="Leave density out"):
        search(subcube(60), True, depth=1)
    assert len(search(subcube(60), False, depth=1)) == 120


PSI = noisy_parity(19, [0], 0.1)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"sample": np.ones((5, 20))}, InputError, "call find"),
        ({"n": 21}, InputError, "must have shape"),
        ({"sample": lambda m: np.full((m, 20), 2)}, InputError, "only -1 and"),
        ({"density": lambda x: PSI.density(x) / 2**20}, InputError, "mean is 1"),
        ({"density": lambda x: PSI.density(x) * 3}, InputError, "mean is 1"),
        ({"density": lambda x: PSI.density(x) - 1}, InputError, "negative"),
        ({"density": subcube(20, fixed=1).density}, InputError, "one distribution"),
        ({"density": PSI.density, "minimality": "none"}, OptionError, "minimal cubes only"),
        ({"tolerance": 0.125}, OptionError, "tolerance"),
        ({"tolerance": 1e-6}, LimitError, "Raise tolerance"),
        ({"confidence": 95}, OptionError, "confidence"),
        ({"margin": 0}, OptionError, "margin"),
        ({"direction": "up"}, OptionError, "direction"),
    ],
)
def test_bad_input(options, error, words):
    with pytest.raises(error, match=words):
        find_in_distribution(**{"sample": Sampler(PSI), "n": 20, **options})
