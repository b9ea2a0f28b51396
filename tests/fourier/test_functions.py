"""Constructors, families and exact measures, against the definitions."""

import pickle
from math import asin, comb, pi, sqrt

import naive_boolean as naive
import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skewcube import BooleanFunction, InputError, LimitError, OptionError
from skewcube.fourier import families
from skewcube.fourier.functions import trees


def assert_measures(f, table):
    table, n = np.asarray(table, int), f.n
    expected = naive.coefficients(table)
    assert f.truth_table().tolist() == table.tolist() == f(naive.cube(n)).tolist()
    assert f.spectrum() == pytest.approx({key: value for key, value in expected.items() if value})
    assert {key: f.coefficient(key) for key in expected} == pytest.approx(expected)
    dense = f.coefficients()
    assert {key: dense[sum(1 << i for i in key)] for key in expected} == pytest.approx(expected)
    assert f.weight_by_degree().tolist() == pytest.approx(naive.weights(table))
    assert f.influences().tolist() == pytest.approx(naive.influences(table))
    for epsilon in (0, 0.1, 0.5, 0.8):
        sensitivity = naive.noise_sensitivity(table, epsilon)
        assert f.noise_sensitivity(epsilon) == pytest.approx(sensitivity)
        assert f.noise_stability(1 - 2 * epsilon) == pytest.approx(1 - 2 * sensitivity)
        smoothed = naive.noise_matrix(n, epsilon) @ table
        assert f.noise_operator(epsilon).tolist() == pytest.approx(smoothed)
        assert f.noise_operator(epsilon, naive.cube(n)[-1]) == pytest.approx(smoothed[-1])
        tails = [naive.weights(table)[degree + 1 :].sum() for degree in range(n + 1)]
        assert f.concentration_degree(epsilon) == sum(tail > epsilon for tail in tails)
    assert all(result.exact for result in (dense, f.influences(), f.noise_sensitivity(0.1)))


@pytest.mark.parametrize("n", [0, 1, 2, 5, 9])
def test_random_truth_tables(n):
    table = np.random.default_rng(n).choice([-1, 1], 2**n)
    assert_measures(BooleanFunction.from_truth_table(table), table)


def test_every_constructor_agrees_on_order_and_sign():
    # "x0 and not x2", which no swap of variables or signs leaves the same.
    X = naive.cube(3)
    table = np.array([1, -1, 1, -1, 1, 1, 1, 1])
    bits, labels = (X < 0).astype(int), (table < 0).astype(int)
    for f in [
        BooleanFunction.from_truth_table(table),
        BooleanFunction.from_truth_table(labels),
        BooleanFunction.from_truth_table(table < 0),
        BooleanFunction.from_callable(lambda x: (x[:, 0] < 0) & (x[:, 2] > 0), 3),
        BooleanFunction.from_callable(lambda x: (x[:, 2] - x[:, 0]) // 2 * (x[:, 0] < 0), 3),
        BooleanFunction.from_callable(lambda x: np.maximum(x[:, 0], -x[:, 2]), 3),
        BooleanFunction.from_spectrum({(): 0.5, (0,): 0.5, (2,): -0.5, (2, 0): 0.5}),
        BooleanFunction.from_tree((0, 1, (2, -1, 1))),
        BooleanFunction.from_tree((0, False, (2, True, False))),
        BooleanFunction.from_tree(DecisionTreeClassifier().fit(X, table)),
        BooleanFunction.from_tree(DecisionTreeClassifier().fit(bits, labels)),
        BooleanFunction.from_tree(DecisionTreeClassifier().fit(X < 0, table < 0)),
        BooleanFunction.from_tree(DecisionTreeRegressor().fit(bits, table)),
        BooleanFunction.from_circuit(("and", 0, ("not", 2))),
        BooleanFunction.from_circuit(("not", ("or", ("not", 0), 2, False, ("or",)))),
        BooleanFunction.from_halfspace([1, 0, -1], -1),
    ]:
        assert_measures(f, table)
        assert f(bits).tolist() == f(X < 0).tolist() == table.tolist()
        assert f(X[1]) == -1


@pytest.mark.parametrize("n", range(1, 8))
def test_closed_forms_of_the_families(n):
    X = naive.cube(n)
    assert_measures(families.majority(n), np.where(X.sum(axis=1) >= 0, 1, -1))
    assert_measures(families.and_(n), X.max(axis=1))
    assert_measures(families.or_(n), X.min(axis=1))
    assert_measures(families.parity(n), X.prod(axis=1))
    assert_measures(families.dictator(n, n // 2), X[:, n // 2])


@pytest.mark.parametrize(("count", "width"), [(2, 3), (3, 2)])
def test_tribes(count, width):
    table = naive.cube(6).reshape(-1, count, width).max(axis=2).min(axis=1)
    assert_measures(families.tribes(count, width), table)


@pytest.mark.parametrize(
    ("f", "value"),
    [
        (families.and_(2), 19 / 200),
        (families.parity(2), 9 / 50),
        (families.majority(3), 17 / 125),
        (families.majority(5), 15571 / 100000),
        (families.majority(21), 0.193584),
    ],
    ids=str,
)
def test_known_noise_sensitivities(f, value):
    tabulated = BooleanFunction.from_truth_table(f.truth_table())
    tolerance = 5e-7 if f.n == 21 else 1e-14
    assert f.noise_sensitivity(0.1) == pytest.approx(value, abs=tolerance)
    assert tabulated.noise_sensitivity(0.1) == pytest.approx(value, abs=tolerance)
    assert tabulated.influences().tolist() == pytest.approx(f.influences().tolist())


def test_families_are_exact_at_any_size():
    majority = families.majority(100_001)
    assert majority.noise_sensitivity(0.1) == pytest.approx(0.5 - asin(0.8) / pi, abs=1e-5)
    assert majority.influences().sum() == pytest.approx(sqrt(2 * majority.n / pi), rel=1e-5)
    assert abs(majority.coefficient(range(majority.n))) == majority.coefficient([0])
    assert families.majority(101).spectrum(1)[(7,)] == pytest.approx(comb(100, 50) / 2**100)
    assert families.and_(40).noise_sensitivity(0.1) == pytest.approx(
        2**-39 * (1 - 0.9**40), rel=1e-12, abs=0
    )
    for f in (majority, families.tribes(700, 10), families.or_(5000), families.and_(5000)):
        assert f.weight_by_degree().exact
        assert f.weight_by_degree().sum() == pytest.approx(1)
        assert f.weight_by_degree() @ np.arange(f.n + 1) == pytest.approx(f.influences().sum())
    assert families.parity(500).concentration_degree(0.9) == 500


@pytest.mark.parametrize("seed", range(4))
def test_random_trees(seed, monkeypatch):
    tree = naive.random_tree(np.random.default_rng(seed), 6, 5)
    table = [naive.walk(tree, x) for x in naive.cube(6)]
    assert_measures(BooleanFunction.from_tree(tree, 6), table)
    monkeypatch.setattr(trees, "_MOST_TERM_WORK", 0)  # As for a tree with too many terms to list.
    assert_measures(BooleanFunction.from_tree(tree, 6), table)


def test_a_tree_too_deep_to_list_is_exact_at_low_degrees():
    chain = -1
    for variable in range(40):
        chain = (variable, 1, chain)
    f, truth = BooleanFunction.from_tree(chain), families.and_(40)
    assert f.spectrum(2) == truth.spectrum(2)
    assert f.coefficient(range(31)) == truth.coefficient(range(31))
    assert f.weight_by_degree(2).exact
    assert f.weight_by_degree(2).tolist() == truth.weight_by_degree(2).tolist()


def test_a_fitted_tree_on_many_features_is_exact():
    X, y = families.majority(81).sample(600)
    model = DecisionTreeClassifier(max_depth=5, random_state=0).fit(X, y)
    f = BooleanFunction.from_tree(model)
    spectrum = f.spectrum()
    assert f.n == 81 and spectrum.degree <= 5 and spectrum.weight == 1
    polynomial = naive.features(X, list(spectrum)) @ list(spectrum.values())
    assert polynomial.tolist() == model.predict(X).tolist() == f(X).tolist()
    assert f.inner_product(families.majority(81)).exact
    assert f.noise_operator(0, X[:5]).tolist() == f(X[:5]).tolist()
    assert BooleanFunction.from_spectrum(spectrum, 81).inner_product(f) == 1


def test_deep_and_shared_structures_need_no_recursion():
    circuit, chain = 0, -1
    for level in range(3000):
        circuit = ("or", circuit, circuit)
        chain = (level % 300, 1, chain)
    assert BooleanFunction.from_circuit(circuit).spectrum() == {(0,): 1}
    assert BooleanFunction.from_tree(chain).coefficient([5]) == 2.0**-299


def test_tables_larger_than_a_block():
    weights = np.random.default_rng(0).normal(size=18)
    halfspace = BooleanFunction.from_halfspace(weights, 0.3)
    called = BooleanFunction.from_callable(lambda x: x @ weights < 0.3, 18)
    assert np.array_equal(halfspace.truth_table(), called.truth_table())
    index = np.arange(0, 2**18, 997)
    assert np.array_equal(
        halfspace(index[:, None] >> np.arange(18) & 1), called.truth_table()[index]
    )


def test_a_tie_is_plus_one_despite_rounding():
    f = BooleanFunction.from_halfspace([0.1, 0.2, 0.3])
    assert f([-1, -1, 1]) == f([1, 1, -1]) == 1
    assert f.inner_product(BooleanFunction.from_halfspace([1, 2, 3])) == 1


def test_a_callable_keeps_its_coding_on_a_batch_of_ones():
    f = BooleanFunction.from_callable(lambda x: (x.min(axis=1) < 0).astype(int), 30)
    assert f([-1] * 30) == -1 and f([1] * 30) == 1


def test_inner_product_plancherel_and_distance():
    first, second = np.random.default_rng(0).choice([-1, 1], (2, 256))
    f, g = map(BooleanFunction.from_truth_table, (first, second))
    assert f.inner_product(g) == f.plancherel(g) == np.mean(first * second)
    assert f.distance_to_parity([1, 3]) == np.mean(first != naive.cube(8)[:, [1, 3]].prod(axis=1))


def test_spectrum_by_degree_and_threshold():
    for f in (families.majority(5), BooleanFunction.from_spectrum(families.majority(5).spectrum())):
        assert list(f.spectrum(degree=2)) == [(0,), (1,), (2,), (3,), (4,)]
        assert sorted(map(len, f.spectrum(threshold=0.375))) == [1, 1, 1, 1, 1, 5]


def test_a_function_is_not_changed_through_its_input_or_its_results():
    table = np.array([False, True, True, True])
    f = BooleanFunction.from_truth_table(table)
    table[0] = True
    for result in (f.influences(), f.weight_by_degree(), f.coefficients(), f.truth_table()):
        result[:] = 0
    assert_measures(pickle.loads(pickle.dumps(f)), [1, -1, -1, -1])


def loop():
    gate = ["and", 0]
    gate.append(gate)
    return gate


B, MAJORITY = BooleanFunction, families.majority(3)
SMOOTH = DecisionTreeClassifier().fit([[0.0], [3.0]], [0, 1])
WORDS = DecisionTreeClassifier().fit([[0], [1]], ["no", "yes"])


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: B.from_truth_table([1, -1, 1]), InputError, "power of two"),
        (lambda: B.from_truth_table([]), InputError, "power of two"),
        (lambda: B.from_truth_table([[1, -1], [1, 1]]), InputError, "one row"),
        (lambda: B.from_truth_table([1, 0.5]), InputError, r"values\[1\] is 0.5"),
        (lambda: B.from_truth_table([1, 0, -1, 1]), InputError, "both -1 and 0"),
        (lambda: B.from_truth_table(np.broadcast_to(1, 2**40)), LimitError, "40 variables"),
        (lambda: B([1, -1]), InputError, "from_truth_table"),
        (lambda: B.from_callable(lambda x: x[0], 3), InputError, "axis 1"),
        (lambda: B.from_callable(lambda x: np.sign(x.sum(axis=1)), 4), InputError, "-1 and 0"),
        (lambda: B.from_callable(3, 3), InputError, "callable"),
        (lambda: B.from_spectrum({(0,): 0.5}), InputError, "add up to 0.25"),
        (lambda: B.from_spectrum({(0,): 0.6, (1,): 0.8}), InputError, "not a Boolean"),
        (lambda: B.from_spectrum({(i,): 0.2 for i in range(25)}), InputError, "not a Boolean"),
        (lambda: B.from_spectrum({(4,): 1}, n=3), InputError, "at least 5"),
        (lambda: B.from_spectrum({(1, 1): 1}), OptionError, "twice"),
        (lambda: B.from_spectrum({1: 1}), OptionError, "tuple"),
        (lambda: B.from_tree((0, 1)), InputError, "subtree"),
        (lambda: B.from_tree((0, True, -1)), InputError, "mix"),
        (lambda: B.from_tree((0, 1, 2)), InputError, "leaves"),
        (lambda: B.from_tree(SMOOTH), InputError, "Boolean features"),
        (lambda: B.from_tree(WORDS), InputError, "classes_"),
        (lambda: B.from_tree(DecisionTreeClassifier()), InputError, "fitted"),
        (lambda: B.from_circuit(("xor", 0, 1)), InputError, "'xor'"),
        (lambda: B.from_circuit(("not", 0, 1)), InputError, "one input"),
        (lambda: B.from_circuit(loop()), InputError, "loop"),
        (lambda: B.from_halfspace([1, np.nan]), InputError, "finite"),
        (lambda: families.majority(0), OptionError, "at least 1"),
        (lambda: families.tribes(10**9, 10**9), LimitError, "variables"),
        (lambda: families.majority(41).truth_table(), LimitError, "limit is 30"),
        (lambda: families.majority(41).spectrum(), OptionError, "Give a degree"),
        (lambda: families.majority(901).spectrum(9), LimitError, "memory"),
        (lambda: MAJORITY([1, 1]), InputError, "shape"),
        (lambda: MAJORITY.coefficient([3]), OptionError, "from 0 to 2"),
        (lambda: MAJORITY.noise_sensitivity(1.5), OptionError, "epsilon"),
        (lambda: MAJORITY.noise_stability("high"), OptionError, "rho"),
        (lambda: MAJORITY.inner_product(families.parity(4)), InputError, "n=3"),
        (lambda: MAJORITY.estimated(accuracy=1e-9).influences(), LimitError, "accuracy"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(build, error, message):
    with pytest.raises(error, match=message):
        build()
