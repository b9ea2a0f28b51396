"""Every kind of condition: its words, its saved form, its rows, and how two of them relate."""

import json
from datetime import date, datetime, time, timedelta
from itertools import product
from math import inf

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import skewcube
from skewcube.columns.conditions import (
    Contains,
    Equals,
    Except,
    Interval,
    Missing,
    OneOf,
    condition_from_dict,
    describe,
    lies_within,
    overlap,
    subject,
)
from skewcube.columns.masks import mask_of
from skewcube.columns.written import written_conditions
from skewcube.errors import InputError
from skewcube.io.load import load_table
from skewcube.runtime.text import printable


def rows(data, *conditions):
    return np.flatnonzero(mask_of(conditions, load_table(data))).tolist()


def read(text, data):
    return written_conditions(text, load_table(data), ())


@pytest.mark.parametrize(
    ("condition", "words", "saved"),
    [
        (OneOf("x", ("TX", "OH")), "x in {OH, TX}", {"values": ["OH", "TX"]}),
        (Except("x", ("OWN",)), "x != OWN", {"except": ["OWN"]}),
        (Except("x", (10, 9)), "x not in {9, 10}", {"except": [9, 10]}),
        (Interval("x", 3, 4, part="hour"), "hour(x) = 3", {"part": "hour", "from": 3, "below": 4}),
        (Contains("x", "math"), "x has math", {"contains": "math"}),
        (Interval("x", 4, 5, part="weekday"), "weekday(x) = Thursday", None),
        (Interval("x", 4, 8, part="month"), "4 <= month(x) <= 7", None),
        (OneOf("x", (7, 1), "weekday"), "weekday(x) in {Monday, Sunday}", None),
        (Interval("x", 4, 5, only=4), "x = 4", {"from": 4, "below": 5, "only": 4}),
        (Interval("x", 4, 8, through=7), "4 <= x <= 7", {"from": 4, "below": 8, "through": 7}),
        (Interval("x", 4, 8), "4 <= x < 8", {"from": 4, "below": 8}),
        (Interval("x", date(2024, 2, 1), date(2024, 3, 1)), "2024-02-01 <= x <= 2024-02-29", None),
        (Interval("x", None, 0.5, only=-inf), "x = -inf", None),
        (OneOf("x", (timedelta(2), timedelta(0))), "x in {0:00:00, 2 days 0:00:00}", None),
        (Equals("x", "<25"), 'x = "<25"', None),
        (Equals("x", '5" disk'), """x = '5" disk'""", None),
        (Equals("x", "O'Brien"), "x = O'Brien", None),
        (Equals("x", "1,2"), 'x = "1,2"', None),
        (Equals("x", "\x1b[2J"), r'x = "\x1b[2J"', None),
        (Missing("pay and perks"), '"pay and perks" is missing', None),
        (Equals("hour(x)", 3), '"hour(x)" = 3', None),
    ],
)
def test_words_and_saved_form(condition, words, saved):
    again = condition_from_dict(json.loads(json.dumps(condition.to_dict(), allow_nan=False)))
    assert (str(condition), str(again), again) == (words, words, condition)
    assert saved is None or condition.to_dict() == {"column": "x"} | saved


def test_how_a_range_is_printed_is_no_part_of_it():
    assert (
        len({Interval("x", 4, 5), Interval("x", 4, 5, only=4), Interval("x", 4, 5, through=4)}) == 1
    )


PIECES = [
    *" <>=!\"'\\{},()\n\x1b\u202eaé1",
    " and ",
    " is missing",
    " in ",
    " has ",
    "hour(",
    "x41",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(TEXTS.filter(bool), min_size=3, max_size=3, unique=True), st.data())
def test_any_names_and_values_read_back(names, data):
    one, other = data.draw(st.lists(TEXTS, min_size=2, max_size=2, unique=True))
    text, tags, at = names
    table = pl.DataFrame({text: [one], tags: [[one]], at: [datetime(2024, 1, 1)]})
    on_text = [Equals(text, one), OneOf(text, (one, other)), Except(text, (one,)), Missing(text)]
    on_time = [Interval(at, 3, 6, part="hour"), Interval(at, datetime(2024, 1, 1), None)]
    for first, last in product(on_text, on_time):
        cube = (first, Contains(tags, other), last)
        assert read(describe(cube), table) == cube
        assert printable(describe(cube)) == describe(cube)


TABLE = pl.DataFrame(
    {
        "n": [1, 2, 3, 4, None],
        "real": pl.Series([0.1, 0.7, 0.8, inf, float("nan")], dtype=pl.Float32),
        "home": ["OWN", "RENT", "R and D", "a, b", None],
        "day": [date(2024, 1, 1), date(2024, 1, 4), date(2024, 5, 4), date.max, None],
        "at": pl.Series([*(datetime(2024, 7, 3, hour) for hour in (1, 2, 21, 22)), None])
        .dt.replace_time_zone("UTC")
        .dt.convert_time_zone("Europe/Paris"),
        "clock": [time(0), time(1), time(2), time.max, None],
        "tags": [["math", "art"], ["math", "math"], [], [None, "art"], None],
        "codes": [[1, 2], [2], [3], [], None],
        "y": [0, 1, 0, 1, 0],
    }
)


@pytest.fixture(scope="module")
def findings():
    return skewcube.find(TABLE, "y")


@pytest.mark.parametrize(
    ("subgroup", "expected"),
    [
        ("n > 2", [2, 3]),
        ("n <= 2.5", [0, 1]),
        ("1 < n <= 3", [1, 2]),
        ("n > 1 and n <= 3", [1, 2]),
        ("n != 2", [0, 2, 3]),
        ("n != 2 and n != 3", [0, 3]),
        ("n in {1, 4, 2.5}", [0, 3]),
        ("real > 0.7", [2, 3]),
        ("real <= 0.7", [0, 1]),
        ("real <= inf", [0, 1, 2, 3]),
        ("real not in {0.1, 0.7}", [2, 3]),
        ("home != OWN", [1, 2, 3]),
        ('home in {R and D, "a, b"} and n < 4', [2]),
        ("home not in {OWN,RENT}", [2, 3]),
        ("day > 2024-01-04", [2, 3]),
        ("2024-01-04 <= day <= 9999-12-31", [1, 2, 3]),
        ("clock <= 23:59:59.999999", [0, 1, 2, 3]),
        ("hour(at) = 3", [0]),
        ("hour(at) in {23, 0}", [2, 3]),
        ("hour(at) != 0 and weekday(at) = Wednesday", [0, 1, 2]),
        ("weekday(at) = thu", [3]),
        ("weekday(day) > Thursday", [2, 3]),
        ("4 <= month(day) <= 7 and day >= 2024-01-02", [2]),
        ("tags has math", [0, 1]),
        ("tags has math and tags has art", [0]),
        ("tags has none", []),
        ("tags is missing", [4]),
        ("tags is not missing and codes has 2", [0, 1]),
        ({"home": {"OWN", "RENT"}, "hour(at)": 4, "tags": "math"}, [1]),
        ({"home": {"except": ["OWN"]}, "month(day)": (1, 6)}, [1, 2]),
        ({"column": "tags", "contains": "art"}, [0, 3]),
        ([{"column": "n", "from": 2, "below": None}, Except("home", ("RENT",))], [2, 3]),
    ],
)
def test_what_explain_reads(findings, subgroup, expected):
    explained = findings.explain(subgroup, TABLE)
    assert np.flatnonzero(explained.mask(TABLE)).tolist() == expected
    assert (explained.rows, explained.observed) == (
        len(expected),
        TABLE["y"].gather(expected).sum(),
    )
    assert rows(TABLE, *read(describe(explained.conditions), TABLE)) == expected
    assert rows(TABLE, *read(explained.to_dict()["conditions"], TABLE)) == expected


@pytest.mark.parametrize(
    ("subgroup", "message"),
    [
        ("home > OWN", "'home' holds text"),
        ("home has OWN", "'home' holds text"),
        ("tags = math", "'tags' holds lists of text"),
        ("codes has two", "'codes' holds lists of numbers"),
        ("hour(day) = 3", "have no hour"),
        ("hour(at) = 24", "hours from 0 to 23"),
        ("weekday(at) = Caturday", "from Monday to Sunday"),
        ("hour(when) = 3", "no column 'when'"),
        ("home in {}", "is empty"),
        ("real > inf", "No value of 'real'"),
        ("home ~ OWN", "Cannot read the condition"),
        ([{"column": "at", "part": "minute", "from": 1, "below": 2}], "A subgroup is a dict"),
    ],
)
def test_what_explain_refuses(findings, subgroup, message):
    with pytest.raises(InputError, match=message):
        findings.explain(subgroup, TABLE)


def test_a_set_under_a_uniform_reference():
    data = {"x": [*"aaaaabcd", None, None] * 10}
    findings = skewcube.find(data, reference="uniform")
    assert findings.explain("x in {a, b}", data).expected == pytest.approx(40)
    assert findings.explain("x != a", data).expected == pytest.approx(60)


def test_any_number_of_conditions_on_one_column():
    x = np.arange(1000)
    data = pl.DataFrame({"x": x, "tags": [[own, own // 2] for own in x.tolist()]})
    assert rows(data, *(Interval("x", at, 1000 - at) for at in range(400))) == [*range(399, 601)]
    assert rows(data, *(Except("x", (at, at + 300)) for at in range(300))) == [*range(600, 1000)]
    assert rows(data, OneOf("x", tuple(range(0, 1000, 2))), Interval("x", 995, None)) == [996, 998]
    assert rows(data, *(Contains("tags", at) for at in range(300))) == []
    assert rows(data, Contains("tags", 900), Contains("tags", 450)) == [900]


def test_relations_agree_with_the_rows():
    start = datetime(2024, 1, 1)
    data = {
        "x": [*np.arange(0, 8, 0.5).tolist() * 3, None],
        "at": [*(start + timedelta(hours=hour) for hour in range(48)), None],
    }
    ranges, sets = [(None, 3), (2, 5), (3, 4), (5, None), (None, None)], [(2,), (2, 3), (1, 2, 6)]
    for name, part in (("x", None), ("at", "hour")):
        conditions = [Interval(name, *ends, part=part) for ends in ranges] + [Missing(name)]
        conditions += [kind(name, own, part) for kind in (OneOf, Except) for own in sets]
        held = {own: set(rows(data, own)) for own in conditions}
        for one, other in product(conditions, repeat=2):
            assert lies_within(one, other) == (held[one] <= held[other]), (one, other)
            assert overlap(one, other) == bool(held[one] & held[other]), (one, other)


def test_conditions_on_different_subjects_of_one_column():
    hour, month = Interval("at", 3, 4, part="hour"), Interval("at", 1, 9, part="month")
    since = Interval("at", datetime(2024, 1, 1), None)
    for one, other in ((hour, month), (hour, since), (Contains("t", "a"), Contains("t", "b"))):
        assert subject(one) != subject(other) and overlap(one, other)
        assert not lies_within(one, other) and not lies_within(other, one)
    assert lies_within(hour, Interval("at", None, None))


@pytest.mark.parametrize(
    "values",
    [
        pl.Series([1, 2, 3, 5, 8, 9]),
        pl.Series([1.0, 2, 3, 5, 8, 9]),
        pl.Series([0.1, 0.2, 1, 2, 3, 3.5], dtype=pl.Float32),
        pl.Series([10**30 + step * 10**20 + 1 for step in range(6)], dtype=pl.Int128),
        pl.Series([date(2024, 2, day) for day in (1, 2, 3, 9, 28, 29)]),
    ],
    ids=lambda values: str(values.dtype),
)
@pytest.mark.parametrize("bins", [3, 8])
def test_each_printed_bin_holds_the_rows_of_the_bin(values, bins):
    data = pl.DataFrame({"x": values.gather([*range(6)] * 5)})
    printed = skewcube.inspect(data, bins=bins)["columns"][0]["bins"]
    held = [rows(data, *read(own, data)) for own in printed]
    assert sorted(row for own in held for row in own) == [*range(30)]
    assert {len(own) for own in held} == {30 // min(bins, 6)}


def test_a_printed_bin_is_known_to_the_search():
    month = np.arange(12_000) % 6 + 1.0
    data = {"month": month, "y": (month >= 3) & (month <= 4) & (np.arange(12_000) < 9000)}
    findings = skewcube.find(data, "y", direction="higher")
    assert [str(own) for own in findings] == ["3 <= month <= 4"]
    assert findings.explain("3 <= month <= 4", data).reported
    for restatement in ("month = 4", "3 <= month <= 5"):
        assert "restates" in findings.explain(restatement, data).reason
    assert "did not form" in findings.explain("month in {3, 4, 6}", data).reason


def test_the_reason_for_a_skip_names_a_high_min_support():
    skipped = skewcube.find({"g": ["a", "b"] * 50, "y": [0, 1] * 50}, "y", min_support=0.9).skipped
    assert skipped == {"g": "no value reaches min_support (0.9)"}
