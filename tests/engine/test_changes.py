"""Columns that come, go, change type or must differ between two tables, and their row counts."""

import sqlite3
from contextlib import closing
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from daily_tables import alarms, orders, parted

import skewcube

AT, ROW = pl.col("at"), pl.int_range(pl.len())
CALENDAR = {"year": AT.dt.year(), "month": AT.dt.month(), "day": AT.dt.day()}
TIMES = {
    "timestamp": {"at": AT},
    "zoned": {"at": AT.dt.replace_time_zone("Asia/Tokyo")},
    "days that straddle midnight": {"at": AT + timedelta(hours=5)},
    "date": {"at": AT.dt.date()},
    "text": {"stamp": AT.dt.strftime("%Y-%m-%dT%H:%M:%SZ")},
    "categories": {"stamp": AT.dt.strftime("%Y-%m-%d").cast(pl.Categorical)},
    "calendar": CALENDAR,
    "seconds": {"ts": AT.dt.epoch("s")},
    "milliseconds": {"created_at": AT.dt.epoch("ms")},
    "digits": {"date_key": AT.dt.strftime("%Y%m%d").cast(pl.Int64)},
}


def timed(columns):
    return lambda table: pl.concat([table.select(**columns), table.drop("at")], how="horizontal")


def kinds(findings):
    return [(own.kind, own.column) for own in findings.changes]


@pytest.fixture(scope="module")
def table():
    return orders(0)  # Its last day is the first of March.


@pytest.mark.parametrize("columns", TIMES.values(), ids=TIMES)
def test_any_form_of_time_gives_days_and_is_no_finding(table, columns):
    current, baseline = parted(table, form=timed(columns))
    findings = skewcube.compare(current, baseline)
    assert (alarms(findings), findings.skipped.keys()) == ([], columns.keys())
    assert [own["period"] for own in findings.header["units"]] == ["day"]
    for changed in (pl.concat([current] * 2), current.gather_every(2)):
        assert kinds(skewcube.compare(changed, baseline)) == [("rows", None)]


@pytest.mark.parametrize(
    "columns",
    [TIMES["timestamp"], TIMES["text"], TIMES["seconds"], CALENDAR | {"hour": AT.dt.hour()}],
)
def test_an_hour_is_set_against_hours(columns):
    current, baseline = parted(orders(0, 12, 5000), timedelta(hours=1), timed(columns))
    findings = skewcube.compare(current, baseline)
    assert (alarms(findings), findings.header["units"][0]["period"]) == ([], "hour")
    assert kinds(skewcube.compare(pl.concat([current] * 3), baseline)) == [("rows", None)]


def test_a_weekend_is_set_against_weekends():
    current, baseline = parted(orders(0, 58))
    assert current.height < baseline.height / 57 / 1.5
    assert kinds(skewcube.compare(current, baseline)) == []
    assert kinds(skewcube.compare(pl.concat([current] * 2), baseline)) == [("rows", None)]


def test_columns_that_follow_the_time_are_left_out(table):
    following = {
        "mois": AT.dt.strftime("%B"),
        "week": AT.dt.week(),
        "source": AT.dt.strftime("orders_%j.csv"),
        "serial": ROW + 1000,
        "order_id": ROW // 3,
        "session_id": (ROW // 20).cast(pl.String),
        "shipped": AT.dt.date() + pl.duration(days=ROW % 9),
    }
    born = pl.lit(date(1960, 1, 1)) + pl.duration(days=ROW * 7919 % 9000)
    tables = parted(table, form=lambda own: own.with_columns(born=born, **following))
    findings = skewcube.compare(*(own.with_row_index("line") for own in tables))
    assert (alarms(findings), findings.skipped.keys()) == ([], {"at", "line", *following})


def test_a_numbered_batch_is_a_unit(table):
    findings = skewcube.compare(*parted(table, form=timed({"batch": AT.dt.ordinal_day()})))
    assert (alarms(findings), findings.header["units"][0]["columns"]) == ([], ["batch"])


@pytest.mark.parametrize(
    ("column", "fault"),
    [
        ("age", pl.col("age") + 100),
        ("shop", pl.lit("unknown")),
        ("at", pl.when(ROW % 10 > 0).then(AT)),
    ],
)
def test_a_fault_does_not_pass_for_time(table, column, fault):
    current, baseline = parted(table)
    findings = skewcube.compare(current.with_columns(fault.alias(column)), baseline)
    assert [own.column for own in findings.leads[0].conditions] == [column]


@pytest.mark.parametrize("dtype", [pl.Int64, pl.String])
def test_an_id_that_stands_in_for_many(table, dtype):
    current, baseline = parted(table.with_columns(order_id=(ROW + 1).cast(dtype)))
    zeroed = pl.when(ROW % 25 > 0).then("order_id").otherwise(pl.lit(0).cast(dtype))
    (lead,) = skewcube.compare(current.with_columns(zeroed), baseline).leads
    assert (lead.conditions[0].column, str(lead.conditions[0].value)) == ("order_id", "0")


def test_a_metric_shares_the_handling_of_columns(table):
    current, baseline = parted(table)
    findings = skewcube.compare(current.drop("age"), baseline, target="failed")
    assert (kinds(findings), findings.skipped.keys()) == ([("removed", "age")], {"at", "age"})


def test_dates_are_compared_if_they_overlap_or_are_asked_for(table):
    dated = table.select(AT.dt.date()).sample(fraction=1, shuffle=True, seed=0)
    holed = dated[:9000].filter(~AT.is_between(date(2024, 2, 1), date(2024, 2, 10)))
    assert len(skewcube.compare(holed, dated[9000:]))
    assert len(skewcube.compare(*parted(table), columns=["at"], unit=None))


def test_columns_that_come_go_or_change_type(table, tmp_path):
    current, baseline = parted(table)
    current = current.drop("price").with_columns(
        pl.col("age").cast(pl.String), pl.col("pay").replace("gift", "voucher"), coupon=1
    )
    findings = skewcube.compare(current, baseline)
    assert kinds(findings) == [("removed", "price"), ("added", "coupon"), ("retyped", "age")]
    assert "pay = voucher" in alarms(findings)
    assert kinds(skewcube.compare(current, baseline, columns=["price"])) == [("removed", "price")]
    findings.save(tmp_path / "gate.json")
    findings.to_html(tmp_path / "gate.html")
    assert skewcube.load(tmp_path / "gate.json").changes == findings.changes
    for text in (repr(findings), findings._repr_html_(), (tmp_path / "gate.html").read_text()):
        assert "holds text, but numbers in the baseline" in text


def test_tables_with_no_column_in_common():
    findings = skewcube.compare({"a": [1, 2]}, {"b": [1, 2]})
    assert kinds(findings) == [("removed", "b"), ("added", "a")]


@pytest.mark.parametrize("route", ["streamed", "cluster"])
def test_files_give_what_frames_do(table, tmp_path, route):
    current, baseline = parted(table, form=timed(TIMES["text"]))
    current = pl.concat([current] * 2).with_columns(
        pl.col("age").cast(pl.String), pay=pl.lit(None, pl.Float64)
    )
    current.write_parquet(tmp_path / "now.parquet")
    (tmp_path / "old").mkdir()
    for number, part in enumerate(baseline.iter_slices(7000)):
        part.write_parquet(tmp_path / "old" / f"{number}.parquet")
    paths, expected = (
        (tmp_path / "now.parquet", tmp_path / "old"),
        skewcube.compare(current, baseline),
    )
    assert kinds(expected) == [("retyped", "age"), ("rows", None)]
    assert "pay is missing" in alarms(expected)
    if route == "streamed":
        assert skewcube.compare(*paths, memory_limit=10_000) == expected
        return
    distributed = pytest.importorskip("distributed")
    with distributed.Client(
        processes=False, n_workers=1, dashboard_address=None, set_as_default=False
    ) as client:
        assert skewcube.compare(*paths, client=client) == expected


def test_a_change_alone_fails_the_gate(command, tmp_path):
    path, values = tmp_path / "shop.db", np.random.default_rng(0).integers(0, 5, (500, 2))
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE orders (a INTEGER, b INTEGER)")
        connection.executemany("INSERT INTO orders VALUES (?, ?)", values.tolist())
    line = ("compare", path, path, "--fail-on-findings", "--query", "SELECT a FROM orders")
    assert command(*line).status == 0
    ran = command(*line, "--baseline-query", "SELECT a, b FROM orders")
    assert (ran.status, "Column 'b' is gone" in ran.out) == (1, True)
    ran = command(*line, "--baseline-query", "SELECT a, b FROM orders", "--format", "csv")
    assert "Column 'b' is gone" in ran.err


def test_hours_and_weekdays_are_compared_between_two_quarters():
    flights = skewcube.datasets.flights()
    quarters = (flights.filter(pl.col("month").is_between(own, own + 2)) for own in (6, 1))
    assert skewcube.compare(*quarters).skipped.keys() == {"date", "month"}
