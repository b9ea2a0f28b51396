import doctest
import pickle
from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from naive_anomaly import rows_in
from sklearn.utils.estimator_checks import parametrize_with_checks

from skewcube import InputError, OptionError, PIDScore
from skewcube.columns.conditions import Equals, Interval, Missing
from skewcube.estimators import pidscore

methods = pytest.mark.parametrize("method", ["blend", "exact"])


def scores_of(table, **options):
    return PIDScore(**options).fit(table).score_samples(table)


@parametrize_with_checks([PIDScore(), PIDScore(method="exact", bins=8)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_docstring_example():
    assert doctest.testmod(pidscore) == (0, 4)


@methods
def test_a_row_scores_the_same_alone_and_among_others(mixed, method):
    mixed["odd"] = [1, "a", 2.5, "b"] * 100
    model = PIDScore(method=method).fit(mixed)
    batch = {name: values[:101] for name, values in mixed.items()}
    batch["age"][5], batch["job"][6] = 500, "new"
    scores, reasons = model.score_samples(batch), model.explain(batch)
    for row in range(0, 101):
        alone = {name: values[row : row + 1] for name, values in batch.items()}
        assert model.score_samples(alone).tolist() == [scores[row]]
        if row < 10:
            assert model.explain(alone) == [reasons[row]]


@methods
def test_a_rare_pair_of_common_values_is_first_and_explained_by_that_pair(odd_pair, method):
    model = PIDScore(method=method).fit(odd_pair)
    scores = model.score_samples(odd_pair)
    assert scores[-1] < scores[:-1].min()
    reason = model.explain(odd_pair)[-1]
    assert reason.conditions == (Equals("p", "a"), Equals("q", "y"))
    assert (reason.seen, reason.expected) == (1, pytest.approx(50, rel=0.02))
    assert model.predict(odd_pair)[-1] == -1


@methods
@pytest.mark.parametrize(
    ("name", "value", "condition"),
    [
        ("job", "pilot", Equals("job", "pilot")),
        ("age", 200, Interval("age", 200, None)),
        ("age", -80, Interval("age", None, 18)),
        ("age", float("inf"), Interval("age", float("inf"), None)),
        ("age", None, Missing("age")),
        ("owner", None, Missing("owner")),
        ("day", date(2031, 1, 1), Interval("day", date(2031, 1, 1), None)),
        ("unit", "kg", Equals("unit", "kg")),
        ("version", 2, Equals("version", 2)),
    ],
)
def test_new_and_out_of_range_values_are_anomalous(mixed, method, name, value, condition):
    mixed |= {"unit": ["g"] * 400, "version": [1] * 400}
    model = PIDScore(method=method).fit(mixed)
    scores = model.score_samples(mixed)
    row = {key: [values[scores.argmax()]] for key, values in mixed.items()} | {name: [value]}
    assert model.score_samples(row)[0] < scores.min()
    assert model.predict(row).tolist() == [-1]
    (reason,) = model.explain(row)
    assert (reason.conditions, reason.seen) == ((condition,), 0)


def test_a_score_falls_with_the_distance_past_the_range():
    X = np.random.default_rng(0).random((500, 1))
    scores = PIDScore().fit(X).score_samples([[X.max()], [1.01], [1.2], [3], [100]])
    assert (np.diff(scores) < 0).all()


def test_a_new_value_in_an_empty_stretch_is_anomalous():
    random = np.random.default_rng(0)
    X = np.append(random.random(300), 9 + random.random(300))[:, None]
    model = PIDScore().fit(X)
    assert model.score_samples([[5]])[0] < model.score_samples(X).min()


def test_every_kind_of_table_agrees(mixed):
    frame = pl.DataFrame(mixed)
    wanted, model = scores_of(mixed), PIDScore().fit(frame)
    declared = frame.to_pandas().astype({"job": "category"})
    for table in (frame, frame.to_arrow(), frame.to_pandas(), declared, frame.lazy()):
        assert model.score_samples(table).tolist() == wanted.tolist()
    for table in (frame.to_arrow(), pd.DataFrame(mixed), frame.rows()):
        assert scores_of(table) == pytest.approx(wanted)


def test_row_order_threads_and_pickling_change_nothing():
    random = np.random.default_rng(0)
    X = random.exponential(size=(40_000, 3)) @ random.random((3, 4))
    model = PIDScore(threads=1).fit(X)
    wanted = model.score_samples(X)
    assert np.array_equal(PIDScore().fit(random.permutation(X)).score_samples(X), wanted)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).score_samples(X), wanted)


def test_named_columns_match_by_name_and_arrays_by_position(mixed):
    frame = pl.DataFrame(mixed).select("age", "pay")
    model = PIDScore().fit(frame)
    wanted = model.score_samples(frame).tolist()
    assert model.score_samples(frame.select("pay", "age", extra=1)).tolist() == wanted
    assert model.score_samples(frame.to_numpy()).tolist() == wanted
    assert PIDScore().fit(frame.to_numpy()).score_samples(frame).tolist() == wanted
    with pytest.raises(InputError, match=r"'pay' of the fit is absent.*'pays'"):
        model.score_samples(frame.rename({"pay": "pays"}))
    with pytest.raises(InputError, match="'age' held numbers"):
        model.score_samples(frame.with_columns(age=pl.lit("old")))


@pytest.mark.parametrize(
    "make",
    [
        lambda n: date(2020, 1, 1) + timedelta(n),
        lambda n: datetime(2020, 1, 1) + timedelta(hours=n),
        lambda n: datetime(2020, 1, 1, tzinfo=UTC) + timedelta(hours=n),
        lambda n: timedelta(seconds=n),
        lambda n: time(n // 60, n % 60),
    ],
)
def test_times_are_explained_in_their_own_type(make):
    table = {"when": [make(n) for n in [*range(200), 1400]]}
    reason = PIDScore().fit(table).explain(table)[-1]
    assert rows_in(reason.conditions, table) == [200]


def test_ordered_categories_give_runs():
    levels = ["xs", "s", "m", "l", "xl"]
    sizes = ["xs"] * 50 + ["s"] * 50 + ["m"] * 50 + ["xl"]
    frame = pd.DataFrame({"size": pd.Categorical(sizes, levels, ordered=True)})
    model = PIDScore(method="exact").fit(frame)
    assert model.explain(frame)[-1].conditions == (Interval("size", "l", None, ("l", "xl")),)
    assert model.predict({"size": ["l"]}).tolist() == [-1]


def test_useless_columns_are_skipped_with_their_reasons(odd_pair):
    useless = {
        "id": [f"r{row}" for row in range(201)],
        "none": [None] * 201,
        "nan": [float("nan")] * 201,
        "same": [3] * 201,
        "lists": pl.Series([[1]] * 201),
    }
    model = PIDScore().fit(odd_pair | useless)
    assert set(model.skipped_) == set(useless)
    assert "identifier" in model.skipped_["id"]
    assert np.array_equal(model.score_samples(odd_pair | useless), scores_of(odd_pair))
    with pytest.raises(InputError, match="'id' is skipped because"):
        PIDScore().fit({"id": useless["id"]})


@pytest.mark.parametrize(
    "option",
    [{"method": "exact"}, {"depth": 1}, {"bins": 6}, {"categorical": ["age"]}, {"categorical": 0}],
)
def test_each_option_changes_the_scores(mixed, option):
    assert not np.allclose(scores_of(mixed, **option), scores_of(mixed))


@pytest.mark.parametrize("share", [0.01, 0.25])
def test_contamination_is_the_share_flagged(mixed, share):
    flagged = PIDScore(contamination=share).fit_predict(mixed) == -1
    assert flagged.mean() == pytest.approx(share, abs=0.005)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ({"method": "exakt"}, "Did you mean 'exact'"),
        ({"depth": 0}, "depth"),
        ({"depth": 3}, "use 'exact'"),
        ({"bins": 1}, "bins"),
        ({"bins": 2.5}, "bins"),
        ({"contamination": 0.9}, "contamination"),
        ({"contamination": "auto"}, "contamination"),
        ({"categorical": "aeg"}, "'age'"),
        ({"categorical": ""}, "'age'"),
        ({"categorical": [9]}, "'age'"),
        ({"threads": 0}, "threads"),
    ],
)
def test_a_bad_option_is_named(mixed, option, words):
    with pytest.raises(OptionError, match=words):
        PIDScore(**option).fit(mixed)


@pytest.mark.parametrize("table", [{}, {"a": []}, np.zeros(5), np.zeros((0, 2)), 3])
def test_what_is_no_table_is_refused(table):
    with pytest.raises(InputError):
        PIDScore().fit(table)


def test_a_frame_without_rows_gets_no_scores(mixed):
    model, empty = PIDScore().fit(mixed), pl.DataFrame(mixed).clear()
    assert (model.score_samples(empty).tolist(), model.explain(empty)) == ([], [])
