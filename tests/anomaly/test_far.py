from datetime import UTC, date, datetime, timedelta
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from naive_anomaly import rows_in
from sklearn.metrics import roc_auc_score

from skewcube import PIDScore
from skewcube.anomaly.grid import FittedGrid
from skewcube.columns.conditions import Equals, Interval
from skewcube.io.load import load_table

methods = pytest.mark.parametrize("method", ["blend", "exact"])


def normal(rows=10_000, seed=0):
    return np.random.default_rng(seed).normal(100, 10, rows)


def scores_of(table, **options):
    return -PIDScore(**options).fit(table).score_samples(table)


def assert_first(scores, count):
    """The first rows lead all others, strictly and in their order."""
    assert (np.diff([*scores[:count], scores[count:].max()]) < 0).all()


@methods
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "wild",
    [
        [1e6, 1000, -50],
        [-1e6, -800, 250],
        [9.97e36, 1e9, -9999, 1000, -50, 170],
        [np.inf, -1e6, 1000, 30],
    ],
)
def test_wild_values_rank_by_their_distance(method, seed, wild):
    x = normal(seed=seed)
    x[: len(wild)] = wild
    assert_first(scores_of({"x": x}, method=method), len(wild))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
def test_wild_values_rank_first_among_other_columns(dtype):
    X = normal((10_000, 6))
    X[:3, 2] = 1e6, 1000, -50
    assert set(np.argsort(-scores_of(X.astype(dtype)))[:3]) == {0, 1, 2}


@pytest.mark.parametrize("share", [0.001, 0.02, 0.3, 0.8])
@pytest.mark.parametrize("sentinels", [[-9999], [999_999, -9999], [-8888, -9999, 9.97e36]])
@pytest.mark.parametrize("whole", [False, True])
def test_sentinels_leave_the_order_of_the_other_rows_and_hide_no_outlier(share, sentinels, whole):
    clean = np.append([-50, 175], normal().round(0 if whole else 9))
    filler = np.resize(sentinels, int(len(clean) * share / (1 - share)))
    scores = scores_of({"x": np.append(clean, filler)})[: len(clean)]
    assert_first(scores, 2)
    alone = scores_of({"x": clean})
    assert np.corrcoef(np.log(scores), np.log(alone))[0, 1] > 0.999


@pytest.mark.parametrize(
    "junk",
    [
        lambda random: random.uniform(-1e4, 1e4, 300),
        lambda random: 10 ** random.uniform(2.3, 7, 300),
        lambda random: random.normal(1e5, 1e4, 2000),
        lambda random: 10.0 ** np.arange(3, 300),
    ],
)
def test_many_wild_values_leave_the_body_its_resolution(junk):
    x = np.concatenate([[45], normal(), junk(np.random.default_rng(1))])
    scores = scores_of({"x": x})
    assert scores[0] > scores[1:10_001][abs(x[1:10_001] - 100) < 30].max()


def test_a_sentinel_does_not_hide_a_wild_value_beside_it():
    assert_first(scores_of({"x": np.concatenate([[-11_000], normal(), [-9999] * 300])}), 1)


def test_a_code_among_few_values_does_not_make_its_neighbours_sparse():
    ratings = np.tile([1, 2, 3, 4, 5], 1000)
    scores = scores_of({"x": np.append([9, *[9999] * 100], ratings)})
    assert_first(scores, 1)
    assert scores[101:].max() < 1.5


def test_scores_beside_far_values_equal_the_formula():
    x = np.array([*range(40)] * 10 + [1000] * 3 + [-200])
    table = {"x": x.tolist(), "y": (np.arange(404) % 3 == 0).tolist()}
    edges = FittedGrid(load_table({"x": x[:400]}), 4, (), 1).axes[0].edges.tolist()
    ranges = {(a, b): (b - a) / 40 for a, b in combinations(edges, 2)}
    # A far value has the share of the range that reaching it alone would add.
    ranges |= {(1000, 1001): 961 / 1000, (-200, -199): 200 / 239}
    y, wanted = np.array(table["y"]), np.ones(404)
    for ((a, b), volume), (side, share) in product(ranges.items(), [(y, 0.5), (~y, 0.5), (1, 1)]):
        inside = ((a <= x) & (x < b) & side).astype(bool)
        wanted[inside] = np.maximum(wanted[inside], 404 * volume * share / max(inside.sum(), 1))
    assert scores_of(table, method="exact", bins=4) == pytest.approx(wanted)
    assert scores_of({"x": x})[-2:] == pytest.approx(
        [(404 * 0.961 + 1) / 4, (404 * 200 / 239 + 1) / 2]
    )


def test_a_broken_pair_shows_beside_a_wild_value():
    random = np.random.default_rng(0)
    X = random.random((3000, 1)) + random.normal(0, 0.02, (3000, 2))
    X[:30, 1] = X[:30, 0] + np.where(X[:30, 0] < 0.5, 0.25, -0.25)
    X[-1] = 1e9, -1e9
    assert roc_auc_score(np.arange(2999) < 30, scores_of(X)[:-1]) > 0.97


@pytest.mark.parametrize(
    ("dtype", "sentinel"),
    [
        (pl.Int8, -128),
        (pl.Int64, 2**63 - 1),
        (pl.Int64, -(2**63)),
        (pl.UInt64, 2**64 - 1),
        (pl.Float64, -999.9),
        (pl.Float32, -999.9),
        (pl.Float64, -np.inf),
    ],
)
def test_a_sentinel_is_named_by_its_value(dtype, sentinel):
    table = pl.DataFrame({"x": pl.Series([sentinel] * 5 + list(range(30)) * 20, dtype=dtype)})
    reason = PIDScore().fit(table).explain(table)[0]
    assert (reason.conditions, reason.seen) == ((Equals("x", sentinel),), 5)


@methods
@pytest.mark.parametrize("new", [-1e7, -9998, -500, 500, 1e6 + 1, 1e9])
def test_a_new_value_is_not_excused_by_the_wild_values_of_the_fit(method, new):
    table = {"x": [*normal(2000).tolist(), 1e6, *[-9999.0] * 100]}
    model = PIDScore(method=method).fit(table)
    assert model.score_samples({"x": [new]})[0] < model.score_samples(table)[:2000].min()
    (reason,) = model.explain({"x": [new]})
    assert rows_in(reason.conditions, {"x": [new]}) == [0]
    assert reason.seen == len(rows_in(reason.conditions, table)) == 0


WILD = st.floats() | st.sampled_from([-9999.0, 999.0, 1e6]) | st.integers(-200, 200).map(float)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(WILD, max_size=25), st.lists(WILD, max_size=5), st.sampled_from(["blend", "exact"]))
def test_reasons_hold_their_rows_and_count_truly(wild, new, method):
    table = {"x": [*wild, *(value / 2 for value in range(40))]}
    rows = {"x": table["x"] + new}
    for row, reason in enumerate(PIDScore(method=method, bins=6).fit(table).explain(rows)):
        assert row in rows_in(reason.conditions, rows)
        assert reason.seen == len(rows_in(reason.conditions, table))


def days(*extra, dtype=pl.Date):
    """Two years from 2020, after some other days since 1970."""
    numbers = pl.Series([*extra, *range(18262, 18992)])
    if dtype != pl.Date:
        numbers *= 86_400_000_000
    return pl.DataFrame({"day": numbers.cast(dtype)})


DATE_TYPES = [pl.Date, pl.Datetime("us"), pl.Datetime("us", "Asia/Tokyo")]


@pytest.mark.parametrize("dtype", DATE_TYPES)
@pytest.mark.parametrize("day", [4_000_000, -1_000_000])
def test_a_date_past_the_calendar_is_scored_and_explained(dtype, day):
    clean, table = days(dtype=dtype), days(day, dtype=dtype)
    for fitted, seen in ((clean, 0), (table, 1)):
        model = PIDScore().fit(fitted)
        assert_first(-model.score_samples(table), 1)
        reason = model.explain(table)[0]
        (condition,) = reason.conditions
        assert reason.seen == seen
        assert (condition.below if day > 0 else condition.start) is None


def test_a_new_date_past_9999_is_bounded_by_the_last_day():
    (reason,) = PIDScore().fit(days()).explain(days(4_000_000)[:1])
    assert reason.conditions == (Interval("day", date.max, None),)


@pytest.mark.parametrize("zone", [None, UTC])
def test_the_last_moment_as_a_sentinel_keeps_its_column(zone):
    start = datetime(2020, 1, 1, tzinfo=zone)
    moments = [start - timedelta(400), *(start + timedelta(hours=n) for n in range(2000))]
    assert_first(scores_of({"until": moments + [datetime.max.replace(tzinfo=zone)] * 500}), 1)


def test_a_column_wholly_past_the_calendar_is_skipped():
    table = pl.DataFrame({"day": pl.Series([4_000_000, 5_000_000]).cast(pl.Date), "x": [1, 2]})
    assert "9999" in PIDScore().fit(table).skipped_["day"]
