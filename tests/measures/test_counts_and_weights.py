"""`counts` and `weights` in every job."""

from functools import partial

import numpy as np
import polars as pl
import pytest

import skewcube
from skewcube.errors import InputError
from skewcube.measures.metrics import METRICS

OUTCOMES = {"calibration": ("truth", "chance"), "log_loss": ("truth", "chance")}
OUTCOMES |= dict.fromkeys(("absolute_error", "squared_error"), ("amount", "estimate"))


def audit(metric, table, **options):
    return skewcube.audit(table, *OUTCOMES.get(metric, ("truth", "guess")), metric, **options)


def compare(table, **options):
    return skewcube.compare(table.filter(wrong=True), table.filter(wrong=False), **options)


JOBS = {
    "independent": skewcube.find,
    "uniform": partial(skewcube.find, reference="uniform"),
    "stated": partial(skewcube.find, reference={"member": {True: 0.2, False: 0.8}}),
    "target": partial(skewcube.find, target="wrong"),
    "mean": partial(skewcube.find, target="gap"),
    "compare": compare,
    **{metric: partial(audit, metric) for metric in METRICS},
}
OPTIONS = {"columns": ["region", "age", "member", "height"], "alpha": 1.0, "min_skew": 0.1}


@pytest.fixture(scope="module")
def table(scored):
    table, random = scored(0, 1500), np.random.default_rng(1)
    return table.with_columns(
        wrong=pl.col("truth") != pl.col("guess"),
        gap=(pl.col("amount") - pl.col("estimate")).abs(),
        height=table["age"] + random.normal(0, 9, table.height),
        n=random.choice([0, 1, 2, 9], table.height),
        w=random.uniform(1, 2, table.height),
    )


def assert_same(one, other, columns=None):
    one, other = (own.to_polars().cast({"lead": int}).fill_null(-1) for own in (one, other))
    assert one["subgroup"].to_list() == other["subgroup"].to_list() != []
    for name in columns or one.columns[1:]:
        assert one[name].to_list() == pytest.approx(other[name].to_list(), rel=1e-6, abs=0)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("job", JOBS)
def test_counts_equal_repeated_rows(table, job, weights):
    repeated = table[np.repeat(np.arange(table.height), table["n"])]
    counted = JOBS[job](table, counts="n", weights=weights, **OPTIONS)
    assert_same(counted, JOBS[job](repeated, weights=weights, **OPTIONS))


@pytest.mark.parametrize("job", JOBS)
def test_equal_weights_of_any_size_add_no_evidence(table, job):
    table = table[np.repeat(np.arange(table.height), 3)].with_columns(w=1000.0)
    columns = ["rows", "skew", "value", "low", "high", "p_adjusted", "lead"]
    assert_same(JOBS[job](table, weights="w", **OPTIONS), JOBS[job](table, **OPTIONS), columns)


def test_weights_undo_a_biased_sample():
    sample = {"sex": ["f"] * 200 + ["m"] * 800, "w": [4.0] * 200 + [1.0] * 800}
    census = {"sex": ["f", "m"] * 1000}
    assert len(skewcube.compare(sample, census, exclude=["w"])) == 2
    assert len(skewcube.compare(sample, census, weights=("w", None))) == 0


def test_one_heavy_row_is_no_finding():
    table = {"g": ["a", "b"] * 500, "y": [1, 1] * 50 + [0] * 900, "w": [500] + [1] * 999}
    assert len(skewcube.find(table, "y", 1, weights="w")) == 0
    assert len(skewcube.find(table, "y", 1, counts="w")) == 2


@pytest.mark.parametrize(
    ("role", "values", "message"),
    [
        ("counts", [1, 1.5], "must be whole"),
        ("counts", [1, -1], "cannot be negative"),
        ("weights", [1, -0.5], "cannot be negative"),
        ("weights", [1, None], "missing values"),
        ("weights", [0, 0], "no rows with a weight above 0"),
        ("weights", [1e-200, 2e-200], "Scale them up"),
        ("weights", ["a", "b"], "must be a number"),
    ],
)
def test_bad_counts_and_weights_are_named(role, values, message):
    with pytest.raises(InputError, match=message):
        skewcube.find({"g": ["a", "b"], "h": [1, 2], "w": values}, **{role: "w"})
