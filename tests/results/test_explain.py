"""A finding's parents and contributions, and why any subgroup was or was not reported."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

import skewcube
from skewcube.errors import InputError

FEATURES = ["region", "age", "member"]


@pytest.fixture(scope="module")
def table(scored):
    return scored(0)


def test_parents_and_contributions():
    cells = np.repeat(np.arange(4), 1000)
    events = np.tile(np.arange(1000), 4) < np.array([100, 100, 200, 600])[cells]
    findings = skewcube.find({"a": cells >= 2, "b": cells % 2 == 1}, events)
    both = next(own for own in findings if str(own) == "a = True and b = True")
    rates = {str(own): own.value for own in both.parents}
    assert rates == {"a = True": 0.4, "b = True": 0.35, "all rows": 0.25}
    assert both.skew == pytest.approx(1.4)
    assert list(both.contributions.values()) == pytest.approx([0.8, 0.6])


@pytest.mark.parametrize(
    ("subgroup", "options", "reason"),
    [
        ("age < 30 and region = north", {}, "It is finding 1 of"),
        ("region = west", {}, "no rows"),
        ("age < 30 and region = north", {"min_support": 0.2}, "too small"),
        ("member = true", {}, "smaller than min_skew"),
        ("age < 30 and region = north", {"direction": "lower"}, "Only lower"),
        ("age < 30 and region = north and member = true", {}, "by region = north and age < 30"),
        ("age < 30 and region = north", {"alpha": 1e-200}, "could be chance"),
        ("age < 30 and region = north", {"depth": 1}, "went to depth 1"),
        ("region = north", {"columns": ["age"]}, "'region' was not searched"),
        ("age < 35", {}, "cut at 30, 40, 50"),
        ("age < 40 and region = north", {}, "restates a stronger finding"),
    ],
)
def test_each_reason(table, subgroup, options, reason):
    findings = skewcube.audit(table, "truth", "guess", **{"columns": FEATURES} | options)
    explained = findings.explain(subgroup, table)
    assert reason in explained.reason
    assert explained.reported == reason.startswith("It is finding")
    rows = table.filter(explained.mask(table))
    assert (explained.rows, explained.observed) == (len(rows), sum(rows["truth"] != rows["guess"]))
    assert reason.split()[-1] in repr(explained)


def test_other_rows_are_noticed(table, scored):
    findings = skewcube.audit(scored(1, harm=1), "truth", "guess", columns=FEATURES)
    assert "not the rows that were searched" in findings.explain("region = north", table).reason


def test_a_value_that_is_a_whole_bin_is_that_finding(table):
    findings = skewcube.audit(table, "truth", "guess", columns=FEATURES)
    explained = findings.explain({"region": "north", "age": 20}, table)
    assert (explained.reported, explained.rows) == (True, findings[0].rows)


def test_one_level_of_an_ordered_category():
    sizes = pd.Categorical(["s", "m", "l"] * 300, ["s", "m", "l"], ordered=True)
    table = pd.DataFrame({"size": sizes, "y": np.where(sizes == "s", 1, np.arange(900) < 90)})
    findings = skewcube.find(table, "y")
    assert findings.explain("size = s", table).reported
    assert findings.explain("size = m", table).reason.endswith("same columns: size >= m.")


def test_a_subgroup_of_a_comparison():
    current, baseline = ({"os": ["new"] * n + ["old"] * (1000 - n)} for n in (110, 100))
    explained = skewcube.compare(current, baseline).explain("os = new", current, baseline=baseline)
    assert (explained.observed, explained.expected) == (110, 100)
    assert "smaller than min_skew" in explained.reason


WRITTEN = pl.DataFrame(
    {
        "pay and perks": [1.5, 2.5, None, 4.0],
        "team": ["R and D", "<25", "a = b", None],
        "day": [date(2024, 1, day) for day in (1, 2, 3, 4)],
        "y": [0, 1, 0, 1],
    }
)


@pytest.mark.parametrize(
    ("subgroup", "rows"),
    [
        ("pay and perks >= 2.5", [1, 3]),
        ("2 <= pay and perks < 4", [1]),
        ("team = <25 and 2 <= pay and perks < 4", [1]),
        ("team = R and D and pay and perks < 2", [0]),
        ("team=<25 and day>=2024-01-02", [1]),
        ("day >= 2024-01-02 and day < 2024-01-04", [1, 2]),
        ("team = a = b", [2]),
        ("team == '<25'", [1]),
        ("team is missing", [3]),
        ("pay and perks is not missing", [0, 1, 3]),
        ({"pay and perks": (2, None), "team": None}, [3]),
    ],
)
def test_ways_to_write_a_subgroup(subgroup, rows):
    explained = skewcube.find(WRITTEN, "y").explain(subgroup, WRITTEN)
    assert (np.flatnonzero(explained.mask(WRITTEN)).tolist(), explained.rows) == (rows, len(rows))


@pytest.mark.parametrize(
    ("subgroup", "message"),
    [
        ("day after 2024-01-02", "Cannot read the condition"),
        ("team = <25 and day is early", "Cannot read the condition"),
        ("teem = a", "'teem'"),
        ("day < soon", "'day'"),
        ("team < b", "'team'"),
        ("team = a and team = b", "one condition on column 'team'"),
        ({"team": ["a", "b"]}, "'team'"),
        ({"team": ["a", "b", "c"]}, "'team'"),
        ({"pay and perks": (4, 2)}, "'pay and perks'"),
        ({}, "1 to 12 conditions"),
        (7, "A subgroup is a dict"),
    ],
)
def test_a_subgroup_that_cannot_be_read_is_named(subgroup, message):
    with pytest.raises(InputError, match=message):
        skewcube.find(WRITTEN, "y").explain(subgroup, WRITTEN)


def test_a_misspelt_value_is_named():
    table = {"sex": ["Male", "Female"] * 100, "night": [True] * 100 + [False] * 100}
    findings = skewcube.find(table, "night")
    assert "none has sex = male, as spelt" in findings.explain("sex = male", table).reason
