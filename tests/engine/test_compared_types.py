"""Two tables that hold the same values in other types, or other last digits, do not drift."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest

import skewcube

STEPS = np.random.default_rng(0).integers(1, 7, 4000)


def both_ways(one, other):
    return [
        [str(own.conditions[0]) for own in skewcube.compare({"x": current}, {"x": baseline})]
        for current, baseline in ((one, other), (other, one))
    ]


def test_dates_and_midnights():
    days = pl.Series([dt.date(2024, 1, step) for step in STEPS])
    assert both_ways(days, days.cast(pl.Datetime("ns"))) == [[], []]
    assert all(both_ways(days + dt.timedelta(days=3), days.cast(pl.Datetime("ms"))))


@pytest.mark.parametrize(
    ("filled", "empty"),
    [
        (pl.Series(STEPS).cast(pl.String), pd.Series([np.nan] * 4000)),
        (pl.Series(STEPS > 3), pl.Series([None] * 4000, dtype=pl.Float64)),
        (pl.Series(STEPS), pl.Series([None] * 4000, dtype=pl.String)),
        (pl.Series(STEPS).cast(pl.Date), pd.Series([np.nan] * 4000)),
        (pd.Categorical(STEPS.astype(str), ordered=True), pd.Series([np.nan] * 4000)),
    ],
)
def test_a_column_that_is_empty_on_one_side(filled, empty):
    assert all("x is missing" in found for found in both_ways(filled, empty))


@pytest.mark.parametrize(
    "copy",
    [
        STEPS * 0.1,
        (STEPS / 10).astype(np.float32).astype(np.float64),
        np.nextafter(STEPS / 10, 0),
    ],
)
def test_last_digits(copy):
    assert both_ways(STEPS / 10, copy) == [[], []]
    assert all(both_ways(STEPS / 10, copy + 0.3))


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        (pl.Series(STEPS).cast(pl.Datetime("ns")), "microsecond"),
        (pl.Series([10**30 + int(step) for step in STEPS], dtype=pl.Int128), "15 digits"),
    ],
)
def test_values_too_close_to_cut_are_skipped_for_that_reason(column, reason):
    assert reason in skewcube.find({"x": column, "y": STEPS}).skipped["x"]
