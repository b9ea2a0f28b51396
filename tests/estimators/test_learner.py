"""The low-degree estimators against explicit feature matrices, and the lecture's guarantees."""

import naive_boolean as naive
import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from skewcube import (
    BooleanFunction,
    InputError,
    LimitError,
    LowDegreeClassifier,
    LowDegreeRegressor,
    OptionError,
)
from skewcube.fourier import bounds, families
from skewcube.fourier.learner import design, least_squares
from skewcube.fourier.learner.terms import as_tuples, low_degree_sets


def signs(rows, n, minus=0.5, seed=0):
    return np.where(np.random.default_rng(seed).random((rows, n)) < minus, -1, 1)


@pytest.mark.filterwarnings("ignore:.*not Boolean")
@parametrize_with_checks([LowDegreeClassifier(), LowDegreeRegressor()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("width", range(1, 9))
@pytest.mark.parametrize(("n", "degree"), [(1, 3), (5, 0), (7, 7), (19, 1), (19, 2), (11, 4)])
def test_tables_equal_the_feature_matrix_at_every_group_width(n, degree, width, monkeypatch):
    monkeypatch.setattr(design, "_group_width", lambda *_: width)
    monkeypatch.setattr(design, "_LOOKUPS_PER_TASK", (1, 5000))
    rng, X, sets = np.random.default_rng(0), signs(1100, n), low_degree_sets(n, degree)
    assert as_tuples(sets) == naive.subsets(n, degree)
    matrix, fast = naive.features(X, as_tuples(sets)), design.Design(X < 0, sets)
    coefficients, values = rng.normal(size=len(sets)), rng.normal(size=len(X))
    np.testing.assert_allclose(fast.values(coefficients), matrix @ coefficients, atol=1e-9)
    np.testing.assert_allclose(fast.sums(values), values @ matrix, atol=1e-9)


@pytest.mark.parametrize("coding", [lambda X: X, lambda X: X < 0, lambda X: (1 - X) / 2])
def test_uniform_rows_get_the_lectures_averages(coding):
    X, y = families.majority(11).sample(3001)
    matrix = naive.features(X, naive.subsets(11, 3))
    model = LowDegreeClassifier().fit(coding(X), y)
    assert model.method_ == "fourier" and model.terms_ == naive.subsets(11, 3)
    assert np.array_equal(model.coef_, y @ matrix / len(X))
    np.testing.assert_allclose(model.decision_function(coding(X)), matrix @ model.coef_, atol=1e-12)
    regressor = LowDegreeRegressor().fit(coding(X), 1000.0 + y)
    assert regressor.coef_[0] == pytest.approx(1000 + y.mean())
    np.testing.assert_allclose(regressor.coef_[1:], ((y - y.mean()) @ matrix / len(X))[1:])


@pytest.mark.parametrize("direct", [True, False])
@pytest.mark.parametrize("alpha", [0, 30])
def test_least_squares_equals_the_normal_equations(direct, alpha, monkeypatch):
    monkeypatch.setattr(least_squares, "_MOST_DIRECT_TERMS", 1000 * direct)
    X, y = signs(2000, 8, minus=0.25), np.random.default_rng(1).normal(size=2000)
    matrix = naive.features(X, naive.subsets(8, 3))
    expected = np.linalg.solve(matrix.T @ matrix + alpha * np.eye(93), (y - y.mean()) @ matrix)
    expected[0] += y.mean()
    model = LowDegreeRegressor(alpha=alpha).fit(X, y)
    assert model.method_ == "least_squares" and (model.n_iter_ == 1) == direct
    np.testing.assert_allclose(model.coef_, expected, atol=1e-6)
    if not direct:
        with pytest.warns(ConvergenceWarning):
            model.set_params(max_iter=2).fit(X, y)


def biased():
    return signs(6000, 10, minus=0.3)


def slightly_biased():
    return signs(6000, 10, minus=0.48)


def correlated():
    X = signs(6000, 10)
    X[:, 2] = X[:, 0] * signs(6000, 1, minus=0.2, seed=1)[:, 0]
    return X


def tied_by_a_long_parity():
    X = signs(6000, 10)
    X[:, 9] = X[:, 0] * X[:, 1] * X[:, 5]
    return X


def with_a_constant():
    return np.c_[signs(6000, 9), np.ones(6000, int)]


@pytest.mark.parametrize(
    "rows", [biased, slightly_biased, correlated, tied_by_a_long_parity, with_a_constant]
)
def test_the_default_is_right_where_the_lectures_estimator_is_not(rows):
    X = rows()
    y = 2 * X[:, 0] * X[:, 1] - X[:, 2]
    model = LowDegreeRegressor(degree=2).fit(X, y)
    assert model.method_ == "least_squares"
    np.testing.assert_allclose(model.predict(X), y, atol=1e-9)
    assert LowDegreeRegressor(degree=2, method="fourier").fit(X, y).score(X, y) < 0.99


@pytest.mark.parametrize("direct", [True, False])
def test_a_column_that_never_varied_gets_no_weight(direct, monkeypatch):
    monkeypatch.setattr(least_squares, "_MOST_DIRECT_TERMS", 1000 * direct)
    X = with_a_constant()
    model = LowDegreeRegressor(degree=2).fit(X, X[:, 0])
    X[:, 9] = -1
    np.testing.assert_allclose(model.predict(X), X[:, 0], atol=1e-6)


def test_a_penalty_is_chosen_when_rows_are_about_as_few_as_terms():
    X = signs(1400, 12, minus=0.3)
    y = 2.0 * X[:, 0] * X[:, 1] - X[:, 2] + np.random.default_rng(0).normal(size=1400)
    model = LowDegreeRegressor().fit(X[:400], y[:400])
    plain = LowDegreeRegressor(alpha=0).fit(X[:400], y[:400])
    assert model.alpha_ > 0
    assert plain.score(X[400:], y[400:]) < 0 < 0.4 < model.score(X[400:], y[400:])


@pytest.mark.parametrize("seed", range(3))
def test_theorem_3_on_trees_and_halfspaces(seed):
    rng, epsilon = np.random.default_rng(seed), 0.15
    tree = BooleanFunction.from_tree(naive.random_tree(rng, 10, 4), 10)
    halfspace = BooleanFunction.from_halfspace(rng.normal(size=10), rng.normal())
    for f in (tree, halfspace):
        degree = f.concentration_degree(epsilon)
        X, y = f.sample(bounds.learner_samples(10, degree, epsilon), seed)
        model = LowDegreeClassifier(degree, method="fourier").fit(X, y)
        squared = np.mean((model.decision_function(naive.cube(10)) - f.truth_table()) ** 2)
        error = 1 - model.score(naive.cube(10), f.truth_table())
        assert error <= squared <= bounds.learner_error(epsilon, epsilon)


def test_parity_is_not_learned_below_its_degree():
    f = families.parity(24, range(4))
    train, test = f.sample(20_000), f.sample(20_000, seed=1)
    assert LowDegreeClassifier(3).fit(*train).score(*test) == pytest.approx(0.5, abs=0.02)
    assert LowDegreeClassifier(4).fit(*train).score(*test) > 0.8


def test_a_score_of_zero_predicts_plus_one():
    X = naive.cube(3)
    model = LowDegreeClassifier(2).fit(X, X.prod(axis=1))
    assert model.method_ == "fourier" and not model.coef_.any()
    assert model.predict(X).tolist() == [1] * 8


def test_named_columns_and_several_classes():
    frame = pd.DataFrame(biased()[:, :3] < 0, columns=["late", "rain", "night"])
    labels = np.where(
        frame["late"] ^ frame["rain"], "odd", np.where(frame["night"], "dark", "fine")
    )
    model = LowDegreeClassifier().fit(frame, labels)
    assert model.score(frame, labels) == 1
    assert model.largest_terms(1)[2] == pytest.approx({"late * rain": -1})
    assert model.spectrum_[2][(0, 1)] == pytest.approx(-1)


def test_the_coding_of_fit_holds_for_later_rows():
    bits = (biased() < 0).astype(int)
    model = LowDegreeClassifier(1).fit(bits, bits[:, 0])
    assert model.predict(np.ones((1, 10), int)).tolist() == [1]
    with pytest.raises(InputError, match="fitted on 0 and 1"):
        model.predict(biased())
    with pytest.raises(InputError, match=r"fitted on -1 and \+1"):
        model.fit(biased(), bits[:, 0]).predict(bits)


def test_other_columns_are_cut_aloud_or_refused():
    X = np.c_[np.arange(100), signs(100, 1), np.arange(100) >= 10, 5 * (np.arange(100) % 9 > 0)]
    y = (X[:, 0] > 49) * X[:, 1] + 10 * (X[:, 3] > 0)
    with pytest.warns(UserWarning, match="median: 'x0', 'x3'"):
        model = LowDegreeRegressor(2).fit(X, y)
    assert model.largest_terms(9)["(x0 > 49.0) * x1"] == pytest.approx(-0.5)
    assert model.largest_terms(9)["(x3 > 0.0)"] == pytest.approx(-5)
    with pytest.raises(InputError, match="X must hold only"):
        LowDegreeRegressor(binarize=None).fit(X, y)


def test_threads_change_nothing():
    X, y = signs(9000, 40), np.random.default_rng(0).normal(size=9000)
    one, two = (LowDegreeRegressor(threads=count).fit(X, y).predict(X) for count in (1, 2))
    assert np.array_equal(one, two)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"degree": -1}, OptionError, "degree"),
        ({"degree": 30}, LimitError, "Lower the degree"),
        ({"method": "furier"}, OptionError, "Did you mean 'fourier'"),
        ({"alpha": -1}, OptionError, "alpha"),
        ({"alpha": 1, "method": "fourier"}, OptionError, "least squares"),
        ({"binarize": 0.5}, OptionError, "binarize"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        LowDegreeClassifier(**options).fit(signs(10, 200), np.arange(10) % 2)


def test_bad_rows():
    with pytest.raises(InputError, match="NaN"):
        LowDegreeRegressor().fit([[1.0], [np.nan]], [0, 1])
    with pytest.raises(InputError, match="inconsistent"):
        LowDegreeClassifier().fit(signs(4, 2), [0, 1])


def test_a_missing_value_among_objects_is_refused():
    with pytest.raises(InputError, match="y contains NaN"):
        LowDegreeRegressor(1).fit([[0], [1], [1]], np.array([1.5, None, 2.0]))


def test_a_date_column_is_refused():
    frame = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=4), "bit": [0, 1, 0, 1]})
    with pytest.raises(InputError, match="DateTime"):
        LowDegreeClassifier(1).fit(frame, [0, 1, 0, 1])
