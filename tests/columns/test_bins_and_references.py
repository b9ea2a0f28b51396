"""Where columns are cut, and what each reference expects."""

from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

import skewcube
from skewcube import find


def bins_of(values, **options):
    return skewcube.inspect({"x": values}, **options)["columns"][0]["bins"]


def expected_rows(data, subgroup, **options):
    return find(data, **options).explain(subgroup, data).expected


def test_few_values_get_a_bin_each_however_rare():
    assert bins_of([1] * 997 + [2, 5, 9], bins=4) == ["x = 1", "x = 2", "x = 5", "x = 9"]


def test_cuts_follow_quantiles():
    assert bins_of(range(100), bins=4) == ["x < 25", "25 <= x <= 49", "50 <= x <= 74", "x >= 75"]


def test_a_heavy_value_gets_its_own_bin_and_the_rest_are_still_cut():
    values = [0] * 920 + list(range(1, 82))
    assert bins_of(values, bins=4) == ["x = 0", "1 <= x <= 27", "28 <= x <= 54", "x >= 55"]
    assert "x = 50" in bins_of([50] * 900 + list(range(100)))


def test_every_run_of_bins_short_of_all_rows_is_a_condition():
    assert find({"x": range(100)}, bins=4).header["search"]["cubes"] == 9
    assert find({"x": [*range(100), None]}, bins=4).header["search"]["cubes"] == 11


def test_cuts_never_look_at_the_target(orders):
    cuts = [
        find(orders.with_columns(pl.col("late").shuffle(seed)), "late").header["search"]["columns"]
        for seed in (0, 1)
    ]
    assert cuts[0] == cuts[1]


def test_own_cuts():
    assert bins_of(range(100), bins={"x": [45, 25.5, 45, 500]}) == [
        "x < 25.5",
        "25.5 <= x < 45",
        "x >= 45",
    ]
    with pytest.raises(skewcube.OptionError, match="runs from 0 to 99"):
        bins_of(range(100), bins={"x": [500]})
    with pytest.raises(skewcube.OptionError, match="categorical"):
        bins_of(["a", "b"], bins={"x": [1]})


@pytest.mark.parametrize(
    "cut", ["2024-01-03", date(2024, 1, 3), datetime(2024, 1, 3), np.datetime64("2024-01-03", "ns")]
)
@pytest.mark.parametrize("dtype", [pl.Date, pl.Datetime("ns"), pl.Datetime("us", "Asia/Tokyo")])
def test_own_cuts_on_dates(cut, dtype):
    days = pl.Series([date(2024, 1, day) for day in range(1, 6)]).cast(dtype)
    assert bins_of(days, bins={"x": [cut]})[0].startswith("x < 2024-01-03")


@pytest.mark.parametrize("cut", ["2 days", "2 days, 0:00:00", np.timedelta64(48, "h")])
def test_own_cuts_on_durations(cut):
    waits = [timedelta(days=days) for days in range(5)]
    assert bins_of(waits, bins={"x": [cut]})[0] == "x < 2 days, 0:00:00"


@pytest.mark.parametrize("cut", [0.7, Decimal("0.7"), "0.7"])
def test_an_own_cut_parts_32_bit_floats_as_their_library_does(cut):
    x = pl.Series([0.6, 0.7, 0.8] * 100, dtype=pl.Float32)
    lead = find({"x": x, "y": x >= 0.7}, "y", True, bins={"x": [cut]})[0]
    assert (str(lead), lead.rows) == ("x >= 0.7", 200)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("centre", "spread"), [(0, 1), (1, 1e-6), (0, 1e-30), (1e18, 1e17)])
@pytest.mark.parametrize("rows", [500, 100_000])
def test_a_printed_bound_is_the_exact_bound(dtype, centre, spread, rows):
    x = np.random.default_rng(0).normal(centre, spread, rows).astype(dtype)
    findings = find({"x": x, "y": np.abs(x - centre) < spread / 2}, "y")
    assert findings
    for finding in findings:
        for own in (x, x.astype(np.float64)):
            low, _, high = str(finding).partition("x")
            inside = own >= float(low.removesuffix(" <= ")) if low else np.full(rows, True)
            sign, bound = high.split()
            inside &= own < float(bound) if sign == "<" else own >= float(bound)
            assert inside.sum() == finding.rows


def test_uniform_goes_by_width():
    data = {"x": [*range(100), *[3] * 300]}
    options = {"reference": "uniform", "bins": {"x": [10, 50]}}
    assert expected_rows(data, "x < 10", **options) == pytest.approx(40)
    assert expected_rows(data, "x >= 50", **options) == pytest.approx(200)
    assert expected_rows(data, "x >= 500", **options) == 0
    assert [own.expected for own in find(data, **options)] == pytest.approx([40, 360])
    assert not find({"x": list(range(100)) * 50}, reference="uniform")


def test_uniform_counts_values_that_never_occur():
    data = pl.DataFrame(
        {"b": [True] * 90, "e": pl.Series(["a", "b"] * 45, dtype=pl.Enum(list("abc")))}
    )
    found = {str(own): (own.rows, own.expected) for own in find(data, reference="uniform", depth=1)}
    assert found["b = False"] == (0, 45) and found["e = c"] == (0, pytest.approx(30))


def test_uniform_refuses_an_infinity():
    with pytest.raises(skewcube.InputError, match="'x' holds an infinity"):
        find({"x": [*range(20), np.inf]}, reference="uniform")


def test_stated_shares_and_observed_ones_for_the_rest(orders):
    reference = {"shift": {"day": 0.2, "night": 0.7, "dusk": 0.1}}
    north = (orders["depot"] == "north").sum()
    expected = expected_rows(orders, "shift = day and depot = north", reference=reference)
    assert expected == pytest.approx(0.2 * north)
    found = {str(own): (own.rows, own.expected) for own in find(orders, reference=reference)}
    assert found["shift = dusk"] == (0, pytest.approx(600))


def test_stated_values_take_the_type_of_their_column(tmp_path):
    data = {"n": [1.0] * 90 + [2.5] * 10, "b": [True] * 100}
    reference = {"n": {"1": 0.5, Decimal("2.5"): 0.5}, "b": {"true": 0.9, "false": 0.1}}
    find(data, reference=reference).save(tmp_path / "saved.json")
    assert skewcube.load(tmp_path / "saved.json").check(data)[0].check.holds


@pytest.mark.parametrize(
    ("shares", "words"),
    [
        ({"day": 1}, "no share to 'night'"),
        ({"day": 0.5, "night": 0.3}, "add up to 0.8"),
        ({"day": 70, "night": 30}, "from 0 to 1"),
    ],
)
def test_bad_shares(orders, shares, words):
    with pytest.raises(skewcube.OptionError, match=words):
        find(orders, reference={"shift": shares})


def test_the_event_is_the_rarer_value_and_is_named(orders):
    assert "late = yes" in repr(find(orders, "late"))
    assert "late = no" in repr(find(orders, "late", "no"))


def test_a_categorical_target_is_never_averaged():
    data = {"x": [1, 2, 3] * 100, "y": [1, 2, 3] * 100}
    with pytest.raises(skewcube.OptionError, match="event"):
        find(data, "y", categorical="y")
    assert str(find(data, "y", 2, categorical="y")[0]) == "x = 2"


def test_a_tie_in_support_passes():
    data = {"x": ["a"] * 7 + ["b"] * 93, "y": [1] * 7 + [0] * 93}
    assert str(find(data, "y", min_support=0.07)[0]) == "x = a"
