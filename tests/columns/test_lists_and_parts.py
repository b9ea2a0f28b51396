"""A list is searched item by item, and a timestamp by its hour, weekday and month too."""

from dataclasses import replace
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scale_tables import folder_of

import skewcube
from skewcube.engine.selection import Selection

TAGS = ["art", "code", "law", "math"]


@pytest.fixture
def with_parts(monkeypatch):
    plain = Selection.of
    monkeypatch.setattr(Selection, "of", lambda *a, **k: replace(plain(*a, **k), parts=True))


@pytest.fixture(scope="module")
def tagged():
    random = np.random.default_rng(0)
    holds = random.random((6000, 4)) < 0.3
    tags = [
        [TAGS[at] for at in np.flatnonzero(row)] * 2 + [f"id{n}"] for n, row in enumerate(holds)
    ]
    holds[::50], tags[::50] = False, [None] * 120
    failed = random.random(6000) < np.where(holds[:, 1] & holds[:, 3], 0.6, 0.05)
    flags = pl.DataFrame(holds, schema=TAGS)
    return pl.DataFrame(
        {"tags": tags, "group": random.choice(["a", "b"], 6000), "y": failed}
    ), flags


def words(findings):
    return {str(own): (own.rows, own.observed) for own in findings}


def test_items_are_searched_as_flags_that_are_only_ever_true(tagged, tmp_path):
    table, flags = tagged
    options = {"alpha": None, "min_skew": 0.05}
    findings = skewcube.find(table, "y", **options)
    as_flags = words(skewcube.find(flags.hstack(table.drop("tags")), "y", **options))
    for tag in TAGS:
        as_flags = {k.replace(f"{tag} = True", f"tags has {tag}"): v for k, v in as_flags.items()}
    assert words(findings) == {key: own for key, own in as_flags.items() if "False" not in key}
    assert str(findings.leads[0]) == "tags has code and tags has math"
    findings.save(tmp_path / "saved.json")
    assert skewcube.load(tmp_path / "saved.json") == findings and not findings.skipped
    assert all(own.check.rows == own.rows == own.mask(table).sum() for own in findings.check(table))
    assert findings.explain("tags has math and tags has code", table).reported
    findings.to_html(tmp_path / "page.html")


@pytest.mark.parametrize("reference", [None, "uniform"])
def test_items_with_no_target(tagged, reference):
    table = tagged[0].with_columns(pl.col("tags").list.contains("law").alias("copy")).drop("y")
    findings = skewcube.find(table, reference=reference)
    assert "tags has law and copy = True" in words(findings)
    assert all(own.check.rows == own.rows for own in findings.check(table))
    assert findings.explain("tags has art and tags has math", table).skew == pytest.approx(
        0, abs=0.1
    )


def test_items_do_not_depend_on_the_split_or_the_type(tagged, tmp_path):
    table = tagged[0]
    whole = skewcube.find(table, "y").to_dict()
    assert skewcube.find(folder_of(table, tmp_path / "parts"), "y").to_dict() == whole
    assert skewcube.find(table.reverse(), "y").to_dict() == whole
    others = [table.cast({"tags": pl.List(pl.Categorical)}), table.to_arrow(), table.to_pandas()]
    for other in (*others, table.to_dict(as_series=False)):
        assert skewcube.find(other, "y").to_dict() == whole


def test_items_and_parts_on_a_cluster(tagged, with_parts):
    distributed = pytest.importorskip("distributed")
    table = tagged[0].hstack(nightly(6000).drop("y"))
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        assert skewcube.find(table, "y", client=client) == skewcube.find(table, "y")


def test_a_dask_partition_may_hold_only_empty_lists():
    dd = pytest.importorskip("dask.dataframe")
    table = pl.DataFrame({"tags": [[]] * 100 + [[1], [1, 2]] * 50, "y": [0] * 100 + [0, 1] * 50})
    with pytest.importorskip("dask").config.set({"dataframe.convert-string": False}):
        parts = dd.from_pandas(table.to_pandas(), npartitions=2)
        assert skewcube.find(parts, "y").to_dict() == skewcube.find(table, "y").to_dict()


def test_an_item_that_is_new_in_a_comparison():
    current = pl.DataFrame({"tags": [[1, 2], [1], [3]] * 100})
    for baseline in ([[1], [1], [3]], [[], [], None], [None] * 3):
        assert "tags has 2" in words(
            skewcube.compare(current, pl.DataFrame({"tags": baseline * 100}))
        )
    assert "tags" in skewcube.compare(current, pl.DataFrame({"tags": [["1"]] * 9})).skipped


def test_lists_that_give_nothing_to_search():
    lists = {"same": [["a"]] * 2000, "ids": [[n] for n in range(2000)], "reals": [[0.5]] * 2000}
    skipped = skewcube.find(pl.DataFrame(lists)).skipped
    assert skipped["same"] == "every row holds its common items"
    assert "min_support" in skipped["ids"] and "cannot be searched" in skipped["reals"]


def test_only_the_commonest_items_are_searched():
    seen = skewcube.inspect(pl.DataFrame({"x": [[n % 300, 299 - n % 7] for n in range(900)]}))
    assert len(seen["columns"][0]["bins"]) == 250 and "x has 299" in seen["columns"][0]["bins"]
    assert "250 commonest" in seen["notes"][0]


def nightly(rows=20_000):
    """Three weeks in which Tokyo's first three hours of each Thursday go wrong."""
    random = np.random.default_rng(1)
    seconds = pl.Series([None, *random.integers(0, 21 * 86_400, rows - 1).tolist()])
    at = (seconds * 1000).cast(pl.Datetime("ms", "Asia/Tokyo"))
    bad = ((at.dt.hour() < 3) & (at.dt.weekday() == 4)).fill_null(False).to_numpy()
    return pl.DataFrame({"at": at, "y": random.random(rows) < np.where(bad, 0.9, 0.02)})


def test_parts_meet_in_one_cube(with_parts, tmp_path):
    table = nightly()
    findings = skewcube.find(table, "y")
    lead = "0 <= hour(at) <= 2 and weekday(at) = Thursday"
    assert lead in words(findings) and findings.explain(lead, table).reported
    assert all(own.check.rows == own.rows == own.mask(table).sum() for own in findings.check(table))
    findings.save(tmp_path / "saved.json")
    assert skewcube.load(tmp_path / "saved.json") == findings
    assert skewcube.find(folder_of(table, tmp_path / "parts"), "y") == findings
    findings.to_html(tmp_path / "page.html")


def offered(moments):
    bins = skewcube.inspect({"at": moments})["columns"][0]["bins"]
    assert bins.count("at is missing") <= 1
    return [part for part in ("hour", "weekday", "month") if f"{part}(at)" in str(bins)]


@pytest.mark.parametrize(
    ("start", "step", "count", "parts"),
    [
        (datetime(2024, 1, 31), timedelta(hours=1), 47, []),
        (datetime(2024, 1, 31), timedelta(hours=1), 48, ["hour"]),
        (datetime(2024, 1, 31), timedelta(hours=5), 100, ["hour", "weekday"]),
        (datetime(2021, 1, 1), timedelta(days=1), 730, ["weekday", "month"]),
        (date(2021, 1, 1), timedelta(days=1), 365, ["weekday"]),
        (date(2021, 1, 1), timedelta(days=7), 120, ["month"]),
    ],
)
def test_a_part_must_vary_and_come_round_twice(with_parts, start, step, count, parts):
    assert offered([None, *(start + step * at for at in range(count))]) == parts


def test_dates_past_any_calendar_have_no_parts(with_parts):
    days = pl.Series([*range(800), 2**31 - 1]).cast(pl.Date)
    assert offered(days) == ["weekday", "month"]
