"""What lies off the grid is found, and put as a person would put it."""

import numpy as np
import polars as pl
import pytest

from skewcube import compare, find

ROWS = 40_000


@pytest.fixture
def random():
    return np.random.default_rng(0)


def texts(findings):
    return [str(own) for own in findings.leads]


def test_a_small_group_unless_the_user_set_a_support(random):
    group, accepted = random.choice(list("abc"), 200_000), random.random(200_000) < 0.5
    group[:150], accepted[:150], group[150:180] = "z", False, "y"
    findings = find({"g": group}, accepted, True)
    assert texts(findings) == ["g = z"]
    assert "too small" not in findings.explain("g = y", {"g": group}, target=accepted).reason
    assert not find({"g": group}, accepted, True, min_support=0.001)


def test_one_store_among_two_hundred(random):
    store = random.integers(200, size=ROWS)
    findings = find({"store_id": store}, random.random(ROWS) < np.where(store == 137, 0.2, 0.02))
    assert texts(findings) == ["store_id = 137"]
    assert "rows in one store_id" in repr(findings) and "of 1 condition" in repr(findings)


def test_a_sentinel(random):
    ages = np.where(random.random(ROWS) < 0.02, -9999, random.integers(18, 90, ROWS))
    assert texts(compare({"age": ages}, {"age": random.integers(18, 90, ROWS)})) == ["age = -9999"]


def test_a_tail_that_was_multiplied(random):
    values = random.lognormal(size=ROWS)
    top = values > np.quantile(values, 0.91)
    current = {"x": np.where(top, 100 * values, values)}
    lead = compare(current, {"x": random.lognormal(size=ROWS)}).leads[0]
    assert (lead.mask(current) != top).mean() < 0.01


def test_rounding_is_no_drift(random):
    values = random.normal(size=ROWS)
    findings = compare({"x": values.round(2)}, {"x": values})
    assert not findings and "2 decimals" in findings.notes[0]


def test_a_nightly_outage(random):
    seconds = random.integers(7 * 86_400, size=ROWS)
    table = {"at": pl.Series(seconds * 10**6).cast(pl.Datetime("us"))}
    failed = random.random(ROWS) < np.where(seconds // 3600 % 24 == 3, 0.3, 0.02)
    assert texts(find(table, failed)) == ["hour(at) = 3"]


def test_an_exact_cut_leads_the_finding_that_it_came_from(random):
    table = {"age": random.integers(1, 101, ROWS)}
    findings = find(table, table["age"] >= 61, True)
    assert texts(findings) == ["age >= 61"] and findings[0].sharpened
    assert findings[1:] and all(own.explained_by == 0 for own in findings[1:])
    reason = findings.explain("age >= 58", table, target=table["age"] >= 61).reason
    assert "The nearest finding is age >= 61." in reason


def test_one_bad_group_among_ten(random):
    group = random.choice(list("abcdefghij"), ROWS)
    assert texts(find({"g": group}, random.random(ROWS) < 0.1 + 0.4 * (group == "c"))) == ["g = c"]


def test_a_column_that_became_null(random):
    group = random.choice(list("abc"), ROWS)
    baseline = {"x": random.normal(size=ROWS), "g": group}
    assert texts(compare({"x": [None] * ROWS, "g": group}, baseline)) == ["x is missing"]


def test_a_set_a_negation_and_a_cut_together(random):
    state, home = random.choice(list("ABCDEFGHIJ"), ROWS), random.choice(list("wxyz"), ROWS)
    table = {"state": state, "home": home, "age": random.integers(18, 80, ROWS)}
    raised = np.isin(state, list("BEH")) & (home != "w") & (table["age"] >= 37)
    findings = find(table, random.random(ROWS) < 0.1 + 0.4 * raised)
    assert texts(findings) == ["state in {B, E, H} and home != w and age >= 37"]


@pytest.mark.parametrize("values", [[True, False], list("abc"), list("abcdefgh"), range(1000)])
def test_a_column_that_is_filled_in(random, values):
    is_filled, age = random.random(ROWS) < 0.4, random.integers(18, 80, ROWS)
    reason = pl.Series(random.choice(values, ROWS)).scatter(np.flatnonzero(~is_filled), None)
    raised = random.random(ROWS) < 0.1 + 0.4 * (is_filled & (age >= 50))
    findings = find({"reason": reason, "age": age}, raised)
    assert texts(findings) == ["reason is not missing and age >= 50"]


@pytest.mark.parametrize(("inside", "outside"), [(0.35, 0.1), (0.1, 0.35)])
def test_a_large_group_leads_and_not_the_parts_of_the_rest(random, inside, outside):
    home = random.choice(list("uvwxyz"), ROWS, p=[0.4, *[0.12] * 5])
    debt = np.where(random.random(ROWS) < 0.7, 0, random.integers(1, 1000, ROWS))
    rates = np.where((home != "u") & (debt == 0), inside, outside)
    findings = find({"home": home, "debt": debt}, random.random(ROWS) < rates)
    assert texts(findings) == ["home != u and debt = 0"]


def test_noise_with_many_values_gives_few_alarms(random):
    def alarm():
        table = {"state": random.integers(50, size=2000).astype(str), "x": random.random(2000)}
        return bool(find(table | {"n": random.zipf(1.5, 2000)}, random.random(2000) < 0.1))

    assert sum(alarm() for _ in range(60)) <= 3


def test_a_heat_map_names_a_part_of_a_timestamp(random):
    hours, group = random.integers(24 * 30, size=ROWS), random.choice(list("ab"), ROWS)
    table = {"at": pl.Series(hours * 3600 * 10**6).cast(pl.Datetime("us")), "g": group}
    raised = (hours % 24 < 6) & (group == "a")
    findings = find(table, random.random(ROWS) < 0.1 + 0.4 * raised)
    assert findings.header["pairs"][0]["columns"] in (["hour(at)", "g"], ["g", "hour(at)"])
