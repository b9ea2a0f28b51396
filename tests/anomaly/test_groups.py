import json

import numpy as np
import polars as pl
import pytest

from skewcube import PIDScore


@pytest.fixture
def coded():
    """Forty rows of a sentinel, which outrank the one rare city."""
    age = np.random.default_rng(0).integers(18, 80, 5000)
    age[:40] = -9999
    return {"age": age, "city": ["Oslo", "Rome"] * 2475 + ["Oslo"] * 25 + ["Bern"] * 25}


def test_rows_with_one_reason_take_one_line(run, coded):
    _, first, second = run(coded, "--top", "2").out.splitlines()
    assert "age = -9999  (and 39 more rows: " in first
    assert first.endswith(", ...)")
    assert "city = Bern" in second


def test_the_page_counts_the_rows_that_it_does_not_name(run, coded, tmp_path):
    run(coded, "--top", "2", "--report", "r.html")
    page = (tmp_path / "r.html").read_text()
    assert page.count("age = -9999") == 1
    assert "These and 36 more rows" in page


@pytest.mark.parametrize("top", [1, 3, 10, 1000])
def test_groups_equal_a_walk_down_the_ranking(run, mixed, top):
    model = PIDScore().fit(mixed)
    reasons, wanted = model.explain(mixed), {}
    order = np.argsort(model.score_samples(mixed), kind="stable").tolist()
    for row in order:
        wanted.setdefault(reasons[row].conditions, []).append(row + 1)
        if len(wanted) > top:
            wanted.popitem()
            break
    saved = json.loads(run(mixed, "--top", str(top), "--format", "json").out)
    assert [entry["row"] - 1 for entry in saved["anomalies"]] == order[:top]
    for group, rows in zip(saved["groups"], wanted.values(), strict=True):
        named = [each["row"] for each in (group, *group["others"])]
        assert (group["rows"], named) == (len(rows), rows[: max(len(named), 4)])


def test_other_rows_go_by_their_ids_as_plain_text(run, coded):
    out = run(coded | {"key": ["\x1b[2J"] * 5000}, "--id", "key").out
    assert "more rows: \\x1b[2J, " in out


def test_a_date_past_9999_is_listed(run):
    table = {"day": pl.Series([4_000_000, *range(500)]).cast(pl.Date)}
    assert "day is after 9999-12-31" in run(table).out.splitlines()[1]
