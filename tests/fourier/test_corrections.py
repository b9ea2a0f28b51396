"""Each place where the paper cannot be followed to the letter: the example, and the repair."""

from fractions import Fraction
from math import comb, e, log, prod, sqrt

import numpy as np
import pytest
from naive_paper import (
    METHODS,
    all_cubes,
    cube,
    found,
    minimal_cubes,
    parents,
    printed_find_skew,
    random_distribution,
    subsets,
    weighted,
)

import skewcube
from skewcube import InputError
from skewcube.fourier.bits import all_points
from skewcube.fourier.constructions import noisy_parity, subcube
from skewcube.fourier.distributions import (
    Distribution,
    list_size_bound,
    list_threshold,
    samples_needed,
)

HALF, THIRD = Fraction(1, 2), Fraction(1, 3)
FINDERS = ["scan", "hashing", "matmul"]

both_routes = pytest.mark.parametrize("method", METHODS)


@both_routes
def test_algorithm_1_loses_a_cube(method):
    psi = weighted(2, 1)
    assert printed_find_skew(psi, 1, THIRD, 1, +1) == []
    assert found(psi, 1, THIRD, 1, method) == pytest.approx({cube("+"): 1 / 3, cube("-"): -1 / 3})


def test_lemma_7():
    fifth = Fraction(1, 5)
    assert minimal_cubes(weighted(3, 2), 1, fifth, 1)[cube("+")] == fifth < sqrt(fifth) / 2
    lifts = [
        (1 + skew) / (1 + psi.skew(dict(d))) - 1
        for psi in map(random_distribution, range(20))
        for c, skew in minimal_cubes(psi, 3, HALF, HALF).items()
        if skew > 0
        for d in parents(c)
    ]
    assert min(lifts) >= HALF * HALF / (1 + HALF * HALF)


@both_routes
def test_find_skew_returns_a_cube_below_the_threshold(method):
    psi = weighted(4, 1)
    assert psi.skew({0: 1}) == Fraction(3, 5)
    assert printed_find_skew(psi, 1, 1, HALF, +1) == [cube("+")]
    assert printed_find_skew(psi, 1, 1, HALF, -1) == [cube("-")]
    assert found(psi, 1, 1, HALF, method) == {}


@both_routes
def test_find_skew_returns_children_and_duplicates(method):
    psi = weighted(1, 0, 0, 0)
    assert cube("++") in printed_find_skew(psi, 2, 1, HALF, +1)
    assert printed_find_skew(psi, 2, 1, HALF, -1).count(cube("+-")) == 2
    assert found(psi, 2, 1, HALF, method).keys() == set(map(cube, ["+.", ".+", "-.", ".-"]))


@both_routes
@pytest.mark.parametrize("sign", [1, -1])
def test_find_skew_never_ends_on_the_empty_set(sign, method):
    with pytest.raises(RecursionError):
        printed_find_skew(weighted(1, 1), 1, 1, HALF, sign, smallest=0)
    assert found(weighted(1, 1), 1, 1, HALF, method) == {}


@both_routes
def test_find_skew_restricts_to_a_cube_without_mass(method):
    psi = weighted(1, 0)
    with pytest.raises(InputError, match="no mass"):
        psi.restrict({0: -1})  # Line 1 of both algorithms.
    assert found(psi, 1, 1, HALF, method) == {cube("+"): 1, cube("-"): -1}


@both_routes
def test_a_cube_is_not_its_own_parent(method):
    skew = found(weighted(3, 1), 1, HALF, HALF, method)[cube("-")]
    assert skew < -(1 - HALF) * HALF  # Equation 3 forbids this of a parent.


@both_routes
def test_a_parent_just_under_the_threshold_hides_its_child(method):
    psi = weighted(2, 0, 0, 1)
    fixed = found(psi, 2, HALF, HALF, method)
    assert not fixed.keys() & {cube("++"), *parents(cube("++"))}
    assert found(psi, 2, HALF, HALF, method, "relative")[cube("++")] == pytest.approx(5 / 3)


@both_routes
def test_the_relative_rule_lists_a_strong_cube_or_a_parent(method):
    checked = 0
    for psi in map(random_distribution, range(12)):
        cubes = found(psi, 3, 0.25, 0.25, method, "relative")
        for c in all_cubes(4, 3):
            if abs(psi.skew(dict(c))) >= Fraction(1, 4) / Fraction(3, 4) ** (len(c) - 1):
                assert cubes.keys() & {c, *parents(c)}
                checked += 1
    assert checked > 100


def test_lemma_23_under_a_parent_of_small_mass():
    psi = weighted(1, 0, 8, 8)
    assert psi.restrict({0: 1}).coefficient([0]) == 1
    assert psi.coefficient([1]) == psi.coefficient([0, 1]) == Fraction(1, 17) < Fraction(1, 4**2)
    assert (1 + psi.skew({0: 1})) / 2 == Fraction(1, 17)


@pytest.mark.parametrize("seed", range(8))
def test_lemma_23_holds_at_the_mass_of_the_cube(seed):
    psi = random_distribution(seed)
    for c in all_cubes(2, 2):
        mass = (1 + psi.skew(dict(c))) / 2 ** len(c)
        if mass:
            tau = abs(psi.restrict(dict(c)).coefficient([3 - len(c)]))
            sources = (abs(psi.coefficient([3, *t])) for t in subsets(dict(c), range(3)))
            assert max(sources) >= tau * mass


@pytest.mark.parametrize("finder", FINDERS)
def test_algorithm_3_needs_absolute_correlations(finder):
    psi = weighted(0, 1)
    assert psi.coefficient([0]) == -1
    heavy = skewcube.fourier.heavy_coefficients(psi.rows(), 1, 0.5, method=finder)
    assert {s: value for s, value in heavy.items() if s} == {(0,): -1}


@pytest.mark.parametrize("finder", FINDERS)
def test_algorithm_3_needs_unequal_halves(finder):
    psi = noisy_parity(5, [1, 3], 0)
    assert psi.level_weight(2 * (3 // 2)) == 1  # Two halves, both rounded down, see nothing.
    heavy = skewcube.fourier.heavy_coefficients(psi.rows(), 3, 0.5, method=finder)
    assert {s: value for s, value in heavy.items() if s} == {(1, 3, 5): 1}


def test_algorithm_3_asks_for_too_many_samples():
    rho = HALF * sqrt(HALF) / 16**3
    assert 32 * 3 * log(100) / (rho / 2) ** 2 == pytest.approx(2.4e11, rel=0.02)  # At best, λ = 1.
    assert samples_needed(100, 3, list_threshold(3, HALF, HALF) / 2, confidence=0.95) == 32_181


@both_routes
@pytest.mark.parametrize("n", [3, 7, 13])
def test_theorem_6_the_half_cube_of_majority(n, method):
    points = all_points(n)
    psi = Distribution(points[points.sum(axis=1) < n / 2])
    min_skew = Fraction(comb(n - 1, n // 2), 2 ** (n - 1))
    assert psi.sup_norm == 2
    assert sum(skew > 0 for skew in found(psi, 1, min_skew, 1, method).values()) == n
    assert n * min_skew**2 > 2 / np.pi


def test_theorem_6_grows_with_the_inverse_square():
    n = 10_001
    min_skew = prod(1 - 1 / k for k in range(2, n, 2))  # The same half-cube, in closed form.
    printed = 2 * e**2 / min_skew * log(2 * e * 2)  # Lemma 14, with both assignments.
    assert printed < n <= list_size_bound(2, 1, min_skew, 1, "higher")


@both_routes
def test_theorem_8_needs_a_skew_within_range(method):
    assert found(subcube(5), 3, 2**3 - 1, HALF, method).keys() == {
        frozenset((i, 1) for i in s) for s in subsets(range(5), [3])
    }
    assert minimal_cubes(subcube(5), 3, 2**3, HALF) == {}


@both_routes
def test_theorem_2_needs_one_more_condition(method):
    psi = noisy_parity(6, [0, 2, 5], 0.1)
    assert found(psi, 3, 0.8, 1, method) == {}
    cubes = found(psi, 4, 0.8, 1, method)
    assert len(cubes) == 16
    assert {frozenset(dict(c)) for c in cubes} == {frozenset({0, 2, 5, 6})}


def test_theorem_14_lists_negative_coefficients():
    psi = weighted(0, 1).extend(50)
    assert skewcube.fourier.goldreich_levin(psi.density, 50, 0.5) == {(): 1, (0,): -1}


@both_routes
def test_minimal_cubes_do_not_cover_every_outlier(method):
    psi = weighted(6, 1, 0, 2)
    assert psi.skew(dict(cube("+-"))) == Fraction(-5, 9)
    sparse = [c for c, skew in found(psi, 2, HALF, HALF, method).items() if skew < 0]
    assert sparse == [cube("-.")]


def test_pidscore_finds_that_outlier():
    model = skewcube.PIDScore(method="exact").fit(weighted(6, 1, 0, 2).rows())
    common, outlier = model.score_samples(np.array([[False, False], [False, True]]))
    assert (common, outlier) == pytest.approx((-1, -9 / 4))
