"""Setting one table against another."""

from math import inf

import numpy as np
import polars as pl
import pytest

import skewcube
from skewcube.errors import InputError


def skews(findings):
    return {str(own): pytest.approx(own.skew) for own in findings}


def test_a_change_that_no_single_column_shows():
    def table(same, different):
        cells = np.repeat(np.arange(4), [same, different, different, same])
        return {"a": cells >= 2, "b": cells % 2 == 1}

    assert len(skewcube.compare(table(300, 100), table(400, 400), depth=1)) == 0
    assert skews(skewcube.compare(table(300, 100), table(400, 400))) == {
        "a = False and b = False": 0.5,
        "a = True and b = True": 0.5,
        "a = False and b = True": -0.5,
        "a = True and b = False": -0.5,
    }


def test_new_and_vanished_values_hide_their_children():
    current = {"os": ["kept"] * 900 + ["new"] * 100, "paid": [True, False] * 500}
    baseline = {"os": ["kept"] * 1800 + ["old"] * 200, "paid": [True, False] * 1000}
    findings = skewcube.compare(current, baseline)
    assert skews(findings) == {"os = new": inf, "os = old": -1}
    saved = [
        (own["observed"], own["expected"], own["skew"]) for own in findings.to_dict()["findings"]
    ]
    assert saved == [(100, 0, None), (0, 100, -1)]


@pytest.mark.parametrize("value", [1.5, "a", True])
def test_more_nulls(value):
    current, baseline = ({"x": [value] * (1000 - n) + [None] * n} for n in (100, 20))
    assert skews(skewcube.compare(current, baseline)) == {"x is missing": 4}


@pytest.mark.parametrize("values", [[1.5, 2.5], ["a", "b"]])
def test_a_column_that_became_all_null(values):
    findings = skewcube.compare({"x": [None] * 100}, {"x": values * 50})
    assert (str(findings[0]), findings[0].skew) == ("x is missing", inf)


def test_both_tables_share_their_bins():
    random = np.random.default_rng(0)
    current, baseline = ({"x": random.normal(centre, 1, 3000)} for centre in (1, 0))
    findings, swapped = skewcube.compare(current, baseline), skewcube.compare(baseline, current)
    assert findings.header["search"]["columns"] == swapped.header["search"]["columns"]
    assert len(findings) > 1
    for own in findings:
        assert own.observed == own.mask(current).sum()
        assert own.expected == pytest.approx(own.mask(baseline).sum())


def test_the_order_and_width_of_columns_do_not_matter():
    baseline = pl.DataFrame({"n": [1, 2, 3, 4] * 100, "s": ["a", "b"] * 200})
    current = baseline.select(pl.col("s").cast(pl.Categorical), pl.col("n").cast(pl.Float32))
    findings = skewcube.compare(current, baseline, alpha=None)
    assert (len(findings), findings.skipped) == (0, {})


def test_a_table_with_no_rows_is_refused():
    with pytest.raises(InputError, match="no rows"):
        skewcube.compare(pl.DataFrame({"x": [1], "y": [1]}).clear(), {"x": [1, 2], "y": [1, 2]})


def test_a_mismatched_column_can_be_left_out():
    current, baseline = {"x": [1, 2], "z": [1, 2]}, {"x": [1, 2]}
    assert skewcube.compare(current, baseline, exclude=["z"]).changes == []


@pytest.mark.parametrize("categorical", [None, ["p"]])
def test_the_same_numbers_in_32_and_64_bits_do_not_drift(categorical):
    wide = {"p": np.array([0.1, 0.2, 0.3] * 500)}
    narrow = {"p": wide["p"].astype(np.float32)}
    assert len(skewcube.compare(narrow, wide, categorical=categorical)) == 0
    assert len(skewcube.compare(wide, narrow, categorical=categorical)) == 0
    assert len(skewcube.compare({"p": wide["p"].clip(max=0.2)}, narrow)) > 0
