"""Theorem 14: heavy coefficients from queries."""

from itertools import combinations, product

import numpy as np
import pytest
from naive_queries import Counted, polynomial, random_terms

from skewcube import InputError, LimitError, OptionError
from skewcube.fourier import goldreich_levin


def every_coefficient(f, variables, n):
    """The spectrum of a function that depends on these variables only, by the definition."""
    x = np.ones((2 ** len(variables), n), int)
    x[:, variables] = list(product((1, -1), repeat=len(variables)))
    values = f(x)
    sets = (s for size in range(len(variables) + 1) for s in combinations(variables, size))
    return {s: float((values * x[:, s].prod(axis=1)).mean()) for s in sets}


def assert_sound(found, truth, threshold, tolerance=None):
    tolerance = tolerance or threshold / 4
    assert {s for s, value in truth.items() if abs(value) >= threshold} <= found.keys()
    for s, value in found.items():
        assert abs(value - truth.get(s, 0)) <= tolerance
        assert abs(truth.get(s, 0)) >= threshold - 2 * tolerance


def with_noise(f, size):
    rng = np.random.default_rng(0)
    return lambda x: f(x) + rng.uniform(-size, size, len(x))


@pytest.mark.parametrize(("degree", "equal"), [(4, False), (4, True), (200, False)])
def test_ten_terms_of_200_variables_are_exact_and_cheap(degree, equal):
    queries = []
    for seed in range(100):
        terms = random_terms(seed, 200, 10, degree, equal)
        f = Counted(polynomial(terms))
        assert goldreich_levin(f, 200, 0.25, seed=seed) == pytest.approx(terms, abs=1e-9)
        assert f.calls < f.queries / 30
        queries.append(f.queries)
    assert np.mean(queries) < 4000


@pytest.mark.parametrize("n", [1, 2, 5, 10, 11, 12, 63, 64, 65, 129, 1000])
def test_any_width(n):
    terms = {**random_terms(n, n, min(n, 5), n), (): -0.75, tuple(range(n)): 2.0}
    assert goldreich_levin(polynomial(terms), n, 0.25) == pytest.approx(terms)


@pytest.mark.parametrize("equal", [False, True])
def test_many_terms_cost_about_one_query_for_each_term_and_variable(equal):
    terms = random_terms(1, 100, 150, 4, equal)
    f = Counted(polynomial(terms))
    assert goldreich_levin(f, 100, 0.25, sparsity=150) == pytest.approx(terms)
    assert f.queries < 2.5 * 150 * 100


@pytest.mark.parametrize("seed", range(10))
def test_terms_that_cancel_at_most_points(seed):
    variables = [3, 20, 41, 64, 65, 99]

    def conjunction(x):
        return (x[:, variables] == 1).all(axis=1) * 64.0

    truth = every_coefficient(conjunction, variables, 100)
    assert goldreich_levin(conjunction, 100, 0.5, bound=64, seed=seed) == pytest.approx(truth)


@pytest.mark.parametrize("seed", range(5))
def test_a_fit_that_misses_a_rare_bump_is_refused(seed):
    """The bump is absent from most subspaces, yet it lifts 255 coefficients to the threshold."""
    variables = list(range(9))

    def bumped(x):
        return x[:, 0] * (1 - 2 * (x[:, 1:9] == 1).all(axis=1))

    truth = {s: v for s, v in every_coefficient(bumped, variables, 30).items() if v}
    assert goldreich_levin(bumped, 30, 1 / 128, seed=seed) == pytest.approx(truth)


def test_an_exact_fit_lists_ties_and_nothing_below_the_threshold():
    terms = {(0,): 0.3, (1, 2): -0.1, (5,): 0.09, (7, 8): 1e-5}
    found = goldreich_levin(polynomial(terms), 40, 0.1)
    assert found == pytest.approx({(0,): 0.3, (1, 2): -0.1})


def test_a_promise_of_sparsity_makes_a_tiny_threshold_cheap():
    terms = {(0,): 1.0, (7, 8): 1e-7}
    with pytest.raises(LimitError, match="sparsity"):
        goldreich_levin(polynomial(terms), 40, 1e-8)
    f = Counted(polynomial(terms))
    assert goldreich_levin(f, 40, 1e-8, sparsity=2) == pytest.approx(terms)
    assert f.queries < 500


@pytest.mark.parametrize("n", [4, 12])
def test_a_dense_function_of_few_variables_is_exact(n):
    table = np.random.default_rng(n).uniform(-1, 1, 2**n)

    def look_up(x):
        return table[(1 - x) // 2 @ (1 << np.arange(n))]

    truth = every_coefficient(look_up, list(range(n)), n)
    heavy = {s: value for s, value in truth.items() if abs(value) >= 0.02}
    assert goldreich_levin(look_up, n, 0.02) == pytest.approx(heavy)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("n", [3, 70])
def test_noise_on_the_values(n, seed):
    terms = {**random_terms(seed, n, 4, n), (): 0.25, (1,): -0.1}
    found = goldreich_levin(with_noise(polynomial(terms), 1), n, 0.25, seed=seed)
    assert_sound(found, terms, 0.25)


def test_a_parity_with_flipped_labels():
    rng, parity = np.random.default_rng(0), tuple(range(0, 150, 2))

    def flipped(x):
        return x[:, parity].prod(axis=1) * np.where(rng.random(len(x)) < 0.3, -1, 1)

    assert_sound(goldreich_levin(flipped, 150, 0.35), {parity: 0.4}, 0.35)


@pytest.mark.parametrize("seed", range(3))
def test_a_dense_function(seed):
    """Majority of 13 has 4,096 terms. Those of degree 1 and 13 are equal and heavy."""
    variables = list(range(2, 41, 3))

    def majority(x):
        return np.sign(x[:, variables].sum(axis=1))

    found = goldreich_levin(majority, 41, 924 / 4096, seed=seed)
    heavy = [*((variable,) for variable in variables), tuple(variables)]
    assert_sound(found, dict.fromkeys(heavy, 924 / 4096), 924 / 4096)


def test_one_heavy_term_among_hundreds_of_light_ones():
    def bent(x):  # 256 coefficients of ±1/16.
        return np.maximum(x[:, 0:8:2], x[:, 1:8:2]).prod(axis=1)

    f = with_noise(lambda x: bent(x) + 0.2 * x[:, 20] * x[:, 21], 0.1)
    truth = {**every_coefficient(bent, list(range(8)), 24), (20, 21): 0.2}
    assert_sound(goldreich_levin(f, 24, 0.2), truth, 0.2)


def test_tolerance_tightens_the_values():
    terms = {(0, 1): 0.5, (2,): 0.35}
    found = goldreich_levin(with_noise(polynomial(terms), 1), 20, 0.4, tolerance=0.01)
    assert found == pytest.approx({(0, 1): 0.5}, abs=0.01)


def test_queries_grow_linearly_with_the_variables():
    def queries(n):
        f = Counted(with_noise(polynomial({(0, n - 1): 1.0}), 1))
        assert list(goldreich_levin(f, n, 0.5)) == [(0, n - 1)]
        return f.queries

    assert queries(1600) < 8 * queries(200)


def test_kinds_of_answer():
    terms = random_terms(0, 50, 6, 3)
    f = polynomial(terms)
    single = Counted(lambda x: f(x).astype(np.float32))
    assert goldreich_levin(single, 50, 0.25) == pytest.approx(terms, abs=1e-4)
    assert single.queries < 3000
    assert goldreich_levin(lambda x: f(x).tolist(), 50, 0.25) == pytest.approx(terms)
    assert goldreich_levin(lambda x: f(x)[:, None], 50, 0.25) == pytest.approx(terms)
    assert goldreich_levin(lambda x: x[:, 4] < 0, 50, 0.25) == {(4,): 1.0}
    assert goldreich_levin(lambda x: 1000 * x[:, 4], 50, 100) == {(4,): 1000.0}
    assert goldreich_levin(lambda x: np.zeros(len(x)), 50, 0.25) == {}
    tiny = goldreich_levin(lambda x: 1e-12 * x[:, 4], 50, 1e-13, bound=1e-12)
    assert list(tiny) == [(4,)]


def test_a_seed_repeats_the_result():
    def run(seed):
        return goldreich_levin(lambda x: np.sign(x[:, :15].sum(axis=1)), 30, 0.2, seed=seed)

    assert run(1) == run(1) != run(2)


def test_too_many_queries_are_refused_before_they_are_asked():
    f = Counted(with_noise(polynomial({(0,): 1.0}), 1))
    with pytest.raises(LimitError, match="max_queries"):
        goldreich_levin(f, 100, 1e-3, max_queries=50_000)
    assert f.queries <= 50_000


@pytest.mark.parametrize(
    "f",
    [None, lambda x: 1.0, lambda x: x, lambda x: ["a"] * len(x), lambda x: x[:, 0] * np.nan],
)
def test_a_bad_function(f):
    with pytest.raises(InputError, match="f must"):
        goldreich_levin(f, 20, 0.5)


@pytest.mark.parametrize(
    "bad",
    [
        {"n": 0},
        {"n": 2.5},
        {"n": 10**6},
        {"threshold": 0},
        {"threshold": float("nan")},
        {"tolerance": 0.3},
        {"bound": -1},
        {"sparsity": -1},
        {"miss_probability": 1},
        {"max_queries": "many"},
        {"seed": -1},
    ],
)
def test_a_bad_option(bad):
    with pytest.raises(OptionError, match=f"^{next(iter(bad))} must"):
        goldreich_levin(lambda x: x[:, 0], **{"n": 20, "threshold": 0.5, **bad})
