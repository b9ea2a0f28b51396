"""One day, hour or week against a baseline of many: quiet as a rule, and loud at a fault."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from daily_tables import alarms, orders, parted

import skewcube
from skewcube.measures.usual import Moments

AT, ROW = pl.col("at"), pl.int_range(pl.len())
WEEK = timedelta(days=7)
FAULTS = {
    "price": lambda table: table.with_columns(
        price=pl.when(shop="web").then(pl.col("price") * 100).otherwise("price")
    ),
    "age": lambda table: table.with_columns(age=pl.when(ROW % 50 == 0).then(-1).otherwise("age")),
    "pay": lambda table: table.with_columns(pl.col("pay").replace("gift", "voucher")),
    "failed": lambda table: table.with_columns(
        failed=pl.when(pl.col("pay") != "gift").then("failed")
    ),
}


def named(findings):
    return {own.column for finding in findings for own in finding.conditions}


@pytest.mark.parametrize(
    ("last", "days", "rows"),
    [
        (timedelta(days=1), 57, 600),
        (timedelta(days=1), 15, 3000),
        (WEEK, 91, 300),
        (timedelta(hours=1), 15, 5000),
    ],
)
def test_ordinary_spans_seldom_alarm(last, days, rows):
    """The current span falls on each weekday in turn."""
    pairs = [parted(orders(seed, days + seed % 7, rows), last) for seed in range(21)]
    assert sum(bool(alarms(skewcube.compare(*pair))) for pair in pairs) <= 2
    on_rows = (skewcube.compare(*pair, unit=None) for pair in pairs)
    assert sum(bool(alarms(own)) for own in on_rows) >= 8


@pytest.mark.parametrize("column", FAULTS)
def test_faults_are_caught(column):
    pairs = (parted(orders(seed, 57 + seed, 2000)) for seed in range(7))
    assert all(column in named(skewcube.compare(FAULTS[column](now), old)) for now, old in pairs)


def test_days_that_do_not_vary_cost_little_power():
    caught = {"auto": 0, None: 0}
    for seed in range(20):
        current, baseline = parted(orders(seed, wobble=0, weekly=False))
        current = current.with_columns(
            pay=pl.when(ROW % 12 == 0).then(pl.lit("gift")).otherwise("pay")
        )
        for unit in caught:
            caught[unit] += "pay" in named(skewcube.compare(current, baseline, unit=unit))
    assert 5 <= caught[None] <= caught["auto"] + 3


def test_moments_give_the_spread_that_made_the_days():
    random = np.random.default_rng(0)
    rows = random.integers(50, 500, 5000)
    hits = random.binomial(rows, random.beta(4, 15, len(rows)))
    assert Moments.each(hits, rows).total().correlation == pytest.approx(1 / 20, rel=0.05)


def test_counts_equal_the_rows_they_stand_for():
    def form(table):
        return table.select(AT.dt.date(), "shop", "pay")

    current, baseline = parted(orders(0), form=form)
    tables = FAULTS["pay"](pl.concat([current] * 2)), baseline
    tallied = skewcube.compare(*(own.group_by(own.columns).len() for own in tables), counts="len")
    plain = skewcube.compare(*tables)
    assert alarms(tallied) == alarms(plain)
    assert [own.p_adjusted for own in tallied] == pytest.approx([own.p_adjusted for own in plain])
    assert [own.kind for own in plain.changes] == ["rows"]


def test_weights():
    def form(table):
        return table.with_columns(w=np.random.default_rng(0).uniform(10, 30, table.height))

    current, baseline = parted(orders(1), form=form)
    assert alarms(skewcube.compare(current, baseline, weights="w")) == []
    assert "pay" in named(skewcube.compare(FAULTS["pay"](current), baseline, weights="w"))


def test_explain_and_check_judge_as_the_search_did(tmp_path):
    current, baseline = parted(orders(0, 58))
    damaged = FAULTS["pay"](current)
    skewcube.compare(damaged, baseline).save(tmp_path / "gate.json")
    findings = skewcube.load(tmp_path / "gate.json")
    clumping = findings.header["units"][0]["clumping"]
    assert 1 < clumping["pay"] < clumping["shop"]
    weekend = findings.explain("shop = office", damaged, baseline=baseline)
    assert "The baseline's days vary too much" in weekend.reason
    later = parted(orders(0, 59))[0]
    checked = findings.check(FAULTS["pay"](later), baseline=baseline)
    assert all(own.check.holds for own in checked.leads)
    assert checked.header["check"]["notes"] == []
    assert not any(own.check.holds for own in findings.check(later, baseline=baseline))


def test_a_week_is_set_against_weeks(tmp_path):
    table = orders(0, 98, 300)
    current, baseline = parted(table[: table.height - parted(table, WEEK)[0].height], WEEK)
    skewcube.compare(FAULTS["pay"](current), baseline).save(tmp_path / "gate.json")
    findings = skewcube.load(tmp_path / "gate.json")
    assert "Tested across 13 spans of 7 days" in repr(findings)
    checked = findings.check(FAULTS["pay"](parted(table, WEEK)[0]), baseline=baseline)
    assert (checked[0].check.holds, checked[0].check.units) == (True, (1,))


def test_an_undated_baseline_says_what_it_lacks():
    findings = skewcube.compare(*parted(orders(0), form=lambda table: table.drop("at")))
    assert "No column of both tables tells a row's day" in findings.notes[0]
