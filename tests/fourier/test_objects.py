"""Sections 3 and 4: distributions, their identities, and the bounds on them."""

from fractions import Fraction
from math import comb, prod

import numpy as np
import pytest
from naive_paper import (
    all_cubes,
    cubes_on,
    minimal_cubes,
    parents,
    random_distribution,
    subsets,
    weighted,
)

from skewcube import InputError, LimitError, OptionError
from skewcube.fourier.bits import all_points
from skewcube.fourier.constructions import dual_bch, noisy_parity, subcube, tribes
from skewcube.fourier.distributions import (
    Distribution,
    level_weight_bound,
    list_size_bound,
    list_threshold,
    samples_needed,
)

HALF = Fraction(1, 2)


@pytest.fixture(params=range(8))
def psi(request):
    """Four variables. In half of the cases, one is uniform by construction."""
    if request.param % 2:
        return random_distribution(request.param)
    return random_distribution(request.param, 3).extend(4, at=[3, 0, 2])


def character(variables, cube):
    return prod(dict(cube)[i] for i in variables)


def test_skew_and_coefficients_match_the_rows(psi):
    signs = np.where(psi.rows(), -1, 1)
    for c in all_cubes(4, 4):
        inside = np.all([signs[:, i] == sign for i, sign in c], axis=0)
        assert psi.skew(dict(c)) == Fraction(int(inside.sum()) << len(c), len(signs)) - 1
        assert -1 <= psi.skew(dict(c)) <= 2 ** len(c) - 1
    for s in subsets(range(4), range(5)):
        assert psi.coefficient(s) == Fraction(int(signs[:, s].prod(axis=1).sum()), len(signs))


def test_density_and_sup_norm(psi):
    points = all_points(4)
    expected = [1 + psi.skew(dict(enumerate(x))) for x in np.where(points, -1, 1)]
    assert psi.density(points) == pytest.approx([float(value) for value in expected])
    assert psi.sup_norm == max(expected)


def test_samples_follow_the_distribution(psi):
    shares = np.bincount(psi.sample(40_000, seed=0) @ (1 << np.arange(4)), minlength=16) / 40_000
    assert shares == pytest.approx(psi.density(all_points(4)) / 16, abs=0.01)
    assert (psi.sample(50, seed=1) == psi.sample(50, seed=1)).all()


def test_lemmas_4_and_5_children_average_to_their_parent(psi):
    assert sum(psi.skew(dict(c)) for c in cubes_on([0, 2])) == 0
    assert sum(psi.skew({1: -1, **dict(c)}) for c in cubes_on([0, 3])) / 4 == psi.skew({1: -1})


def test_lemma_8_skew_is_a_sum_of_coefficients(psi):
    for c in all_cubes(4, 3):
        sets = subsets(dict(c), range(1, 4))
        assert psi.skew(dict(c)) == sum(psi.coefficient(s) * character(s, c) for s in sets)


def test_lemmas_1_and_12_restriction(psi):
    for c in cubes_on([0, 2]):
        mass = 1 + psi.skew(dict(c))
        if mass == 0:
            continue
        inside = psi.restrict(dict(c))
        assert inside.n == 2
        assert 1 + psi.skew({**dict(c), 3: -1}) == mass * (1 + inside.skew({1: -1}))
        terms = (psi.coefficient([1, *t]) * character(t, c) for t in subsets([0, 2], range(3)))
        assert inside.coefficient([0]) == sum(terms) / mass
        assert inside.sup_norm <= psi.sup_norm / mass


def test_fact_1_is_only_an_inequality():
    psi = weighted(6, 0, 1, 1)
    assert psi.restrict({0: -1}).sup_norm == 1
    assert psi.sup_norm / (1 + psi.skew({0: -1})) == 6


def test_lemma_10_a_marginal_keeps_its_coefficients(psi):
    kept = [3, 1, 0]
    for s in subsets(range(3), range(4)):
        assert psi.marginal(kept).coefficient(s) == psi.coefficient(kept[i] for i in s)
    assert psi.marginal([]).sup_norm == 1


def test_lemma_11_an_extension_keeps_its_minimal_cubes(psi):
    wider = psi.extend(6)
    listed_in_full = Distribution(wider.points, wider.counts)
    assert wider.sup_norm == listed_in_full.sup_norm == psi.sup_norm
    assert minimal_cubes(listed_in_full, 3, HALF, HALF) == minimal_cubes(psi, 3, HALF, HALF)


@pytest.mark.parametrize("ignoring", [(), (1,), (0, 3)])
def test_theorem_5_and_corollary_9(psi, ignoring):
    for degree in range(6):
        sets = [s for s in subsets(range(4), range(5)) if len(set(s) - set(ignoring)) <= degree]
        weight = psi.level_weight(degree, ignoring)
        assert weight == sum(psi.coefficient(s) ** 2 for s in sets)
        assert weight <= level_weight_bound(psi.sup_norm, degree, len(ignoring))


def test_theorem_5_beats_parseval_on_a_small_subcube():
    psi = subcube(5000, fixed=40)
    assert psi.level_weight(2) == 1 + 40 + comb(40, 2)
    assert psi.level_weight(2) < level_weight_bound(psi.sup_norm, 2) < 1e-8 * psi.sup_norm
    assert level_weight_bound(subcube(5000).sup_norm, 1) > 5001


@pytest.mark.parametrize("seed", range(20))
def test_minimal_cubes_are_unions_of_heavy_sets(seed):
    psi, threshold = random_distribution(seed), list_threshold(3, 0.5, 0.5)
    heavy = [s for s in subsets(range(4), range(1, 4)) if abs(psi.coefficient(s)) >= threshold]
    for rule in ("fixed", "relative"):
        for c in minimal_cubes(psi, 3, HALF, HALF, rule):
            variables = set(dict(c))
            assert set().union(*(s for s in heavy if variables >= set(s))) == variables


def test_the_list_threshold_is_tight():
    psi = weighted(11, 3, 3, 3)
    assert {psi.coefficient(s) for s in [(0,), (1,), (0, 1)]} == {Fraction(2, 5)}
    min_skew, margin = Fraction(6, 5), Fraction(2, 3)
    assert minimal_cubes(psi, 2, min_skew, margin) == {frozenset({(0, 1), (1, 1)}): min_skew}
    assert list_threshold(2, min_skew, margin) == pytest.approx(2 / 5)


@pytest.mark.parametrize(
    "psi", [subcube(6), tribes(3, 2), dual_bch(7, 4), *map(random_distribution, range(4))]
)
@pytest.mark.parametrize(("depth", "margin"), [(1, 1), (2, HALF), (3, Fraction(1, 3))])
def test_theorems_6_and_7_bound_the_list(psi, depth, margin):
    skews = minimal_cubes(psi, depth, 1, margin).values()
    higher, lower, both = (
        list_size_bound(psi.sup_norm, depth, 1, margin, direction)
        for direction in ("higher", "lower", "both")
    )
    assert sum(skew > 0 for skew in skews) <= higher
    assert sum(skew < 0 for skew in skews) <= lower
    assert both == higher + lower


def test_no_cube_is_out_of_range():
    assert list_size_bound(8, 2, 1.5, 0.5, "lower") == list_size_bound(8, 2, 3.5, 0.5) == 0


def test_lemma_6_skewed_cubes_abound_and_minimal_ones_do_not():
    psi = subcube(9, fixed=3)
    skewed = minimal_cubes(psi, 3, 1, HALF, "none")
    assert sum(len(c) == 3 and skew > 0 for c, skew in skewed.items()) >= (9 // 3) ** 3
    assert len(minimal_cubes(psi, 3, 1, HALF)) == 6


def test_theorem_9_tribes():
    psi, empty = tribes(3, 2), frozenset({(0, -1), (3, -1), (4, -1)})
    assert all(psi.skew(dict(d)) == Fraction(-len(d), 3) for d in [empty, *parents(empty)])


@pytest.mark.parametrize(
    ("n", "distance", "words"), [(3, 2, 3), (7, 4, 7), (15, 4, 105), (15, 6, 30), (31, 4, 1085)]
)
def test_lemma_19_bch_codes_have_many_lightest_words(n, distance, words):
    psi = dual_bch(n, distance)
    assert psi.level_weight(distance - 1) == 1
    assert psi.level_weight(distance) == 1 + words


def test_checks_that_repeat_add_no_points():
    assert dual_bch(15, 8).counts.tolist() == [1] * 2**11


def test_a_wide_noisy_parity_takes_no_room():
    psi = noisy_parity(10_000, [9_000, 17], noise=0.1)
    assert psi.skew({17: -1, 9_000: 1, 10_000: -1}) == Fraction(4, 5)
    assert psi.marginal([17, 9_000, 10_000]).counts.sum() == 40
    assert psi.sample(3).shape == (3, 10_001)
    for too_long in (lambda: psi.points, lambda: psi.counts, psi.rows, lambda: tribes(8, 8)):
        with pytest.raises(LimitError, match="too many to list"):
            too_long()


@pytest.mark.parametrize("norm", [np.int64(2), np.float32(2)])
def test_a_norm_may_be_a_numpy_number(norm):
    assert list_size_bound(norm, 2, 0.5, 0.5) == list_size_bound(2, 2, 0.5, 0.5)


def test_repeated_points_add_up():
    psi = Distribution([[0, 1], [1, 1], [0, 1], [0, 0]], [1, 2, 3, 0])
    assert psi.points.tolist() == [[False, True], [True, True]]
    assert psi.counts.tolist() == [4, 2]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: Distribution([1, -1]), InputError, "one row for each point"),
        (lambda: Distribution([[1], [2]]), InputError, "only -1 and"),
        (lambda: Distribution([[1], [-1]], [0.5, 0.5]), InputError, "counts must"),
        (lambda: Distribution([[1], [-1]], [0, 0]), InputError, "counts must"),
        (lambda: subcube(3).skew({3: 1}), OptionError, "from 0 to 2"),
        (lambda: subcube(3).skew({0: 0}), OptionError, "cube maps"),
        (lambda: subcube(3).skew({0: True}), OptionError, "cube maps"),
        (lambda: subcube(3).coefficient([1, 1]), OptionError, "once"),
        (lambda: subcube(3).restrict({0: -1}), InputError, "no mass"),
        (lambda: subcube(3).extend(2), OptionError, "at least 3"),
        (lambda: subcube(3).extend(5, at=[0]), OptionError, "3 places"),
        (lambda: subcube(3).density([[1, 1]]), InputError, "shape"),
        (lambda: subcube(500).level_weight(5), LimitError, "Lower the degree"),
        (lambda: dual_bch(8, 4), OptionError, "power of 2"),
        (lambda: dual_bch(7, 3), OptionError, "even"),
        (lambda: dual_bch(1023, 10), LimitError, "Lower n"),
        (lambda: noisy_parity(3, [3], 0.1), OptionError, "from 0 to 2"),
        (lambda: noisy_parity(3, [0], 0.6), OptionError, "noise"),
        (lambda: level_weight_bound(0.5, 2), OptionError, "sup_norm"),
        (lambda: list_size_bound(float("nan"), 2, 1, 1), OptionError, "sup_norm"),
        (lambda: subcube(3).sample(5, seed=-1), OptionError, "seed"),
        (lambda: subcube(3).sample(10**15), LimitError, "Draw fewer"),
        (lambda: list_size_bound(2, 2, 1, 1, "high"), OptionError, "'higher'"),
        (lambda: samples_needed(10, 2, 0.1, confidence=95), OptionError, "confidence"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call()
