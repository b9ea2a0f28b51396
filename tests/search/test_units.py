"""Findings hold across the units that rows come from."""

from functools import partial
from itertools import product

import numpy as np
import polars as pl
import pytest

import skewcube
from skewcube import find

TRAITS = ("plan", "region", "channel", "tier")


def people(random, rates=None, count=400, each=10):
    """Four random traits and a rate for each person. The traits are the same in every call."""
    traits = np.random.default_rng(count).choice(list("abc"), (4, count))
    rates = random.beta(1, 2, count) if rates is None else rates
    who = np.repeat(np.arange(count), each)
    table = {"id": who, **{name: own[who] for name, own in zip(TRAITS, traits, strict=True)}}
    return pl.DataFrame(table | {"y": random.random(len(who)) < rates[who]})


def names(findings, columns):
    return any(own.column in columns for finding in findings for own in finding.conditions)


def test_random_traits_of_people_raise_few_alarms():
    tables = [people(np.random.default_rng(seed)) for seed in range(40)]
    assert sum(names(find(own, "y"), TRAITS) for own in tables) <= 2
    assert sum(names(find(own, "y", unit=None), TRAITS) for own in tables[:10]) >= 6


def test_a_random_letter_for_each_day_is_no_finding():
    flights = skewcube.datasets.flights()
    letters = np.random.default_rng(0).choice(list("abcd"), 367)
    table = flights.with_columns(letter=letters[flights["date"].dt.ordinal_day().to_numpy()])
    findings = find(table, "late")
    assert not names(findings, ["letter"]) and "Thursday" not in " ".join(map(str, findings))
    assert names(findings, ["hour"]) and names(findings, ["carrier"])
    assert names(find(table, "late", unit=None), ["letter"])


def test_explain_says_when_a_gap_rests_on_a_few_units():
    random, day = np.random.default_rng(0), np.repeat(np.arange(70), 300)
    table = {"day": day, "group": np.array(list("abcdefg"))[day % 7]}
    table["y"] = random.random(len(day)) < np.where(np.isin(day, [0, 7]), 0.9, 0.1)
    findings = find(table, "y", columns="group", unit="day")
    assert "group = a" in map(str, find(table, "y", columns="group", unit=None))
    assert "rests on too few of its 10 values of day" in findings.explain("group = a", table).reason


def test_check_says_when_the_units_are_the_same():
    random = np.random.default_rng(0)
    rates = np.where(people(random)["plan"].to_numpy()[::10] == "a", 0.7, 0.2)
    findings, later = find(people(random, rates), "y"), people(random, rates)
    assert str(findings[0]) == "plan = a"
    assert "no fresh evidence" in findings.check(later).header["check"]["notes"][0]
    assert not findings.check(later.with_columns(pl.col("id") + 400)).header["check"]["notes"]


@pytest.mark.parametrize("seed", range(4))
def test_findings_equal_confirming_each_candidate_and_then_dropping_restatements(seed):
    """`explain` confirms one cube at a time, and knows nothing of the search's rounds."""
    random, who = np.random.default_rng(seed), np.repeat(np.arange(60), 100)
    size, kind = random.integers(5, size=60)[who], random.choice(["a", "b"], len(who))
    level = 0.5 * size + (kind == "a") * (size > 2) + random.normal(0, 0.8, 60)[who] - 2
    table = pl.DataFrame({"who": who, "size": size, "kind": kind})
    table = table.with_columns(y=level + random.logistic(size=len(who)) > 0)
    findings = find(table, "y", exclude="who", unit="who", sharpen=False)
    runs = [f"{low} <= size <= {high}" for low in range(5) for high in range(low, 5)]
    runs.remove("0 <= size <= 4")
    kinds = ["kind = a", "kind = b"]
    cubes = [*runs, *kinds, *map(" and ".join, product(runs, kinds))]
    told = [findings.explain(own, table) for own in cubes]
    passing = [own for own in told if own.reported or "restates" in own.reason]
    assert not any("passes every rule" in own.reason for own in told)
    assert sum(own.reported for own in told) == len(findings) > 0

    def strength(own):
        seen = np.array([own.observed, own.rows - own.observed])
        return seen @ np.log(seen / [own.expected, own.rows - own.expected])

    kept = []
    for own in sorted(passing, key=strength, reverse=True):
        alike = (one for one in kept if one.skew * own.skew > 0)
        columns, rows = [one.column for one in own.conditions], own.mask(table)
        rivals = [one.mask(table) for one in alike if [c.column for c in one.conditions] == columns]
        if not any((rows & one).any() for one in rivals):
            kept.append(own)
            assert own.reported
        elif any((rows & one).any() and (rows & ~one).any() for one in rivals):
            assert not own.reported
        elif own.reported:  # Inside a stronger one, from which it stands out.
            kept.append(own)


def stormy_days(rows=30_000):
    """Smooth effects, whose best cubes often fail across days or on their rows."""
    random = np.random.default_rng(rows)
    day, (x, z) = random.integers(90, size=rows), random.random((2, rows))
    level = random.normal(size=90)[day] * x + 2 * x * z + np.sin(day / 15)
    table = {"when": day, "week": day // 7, "slot": day % 7, "x": x, "z": z}
    amount = level + random.lognormal(0, 1.2, rows) * x
    return pl.DataFrame(table | {"late": level + random.logistic(size=rows) > 1, "amount": amount})


@pytest.mark.parametrize("asked", [("late", "when"), ("amount", "when"), ("amount", None)])
def test_every_way_to_confirm_gives_the_same(asked, monkeypatch):
    table, (target, unit) = stormy_days(), asked
    ask = partial(find, table, target, columns=["week", "slot", "x", "z"], unit=unit, sharpen=False)
    ask = partial(ask, min_skew=0.05, margin=0.1)
    expected = ask().to_dict()
    assert len(expected["findings"]) > 5
    for changes in (
        {"search.confirm.FEW_CUBES": 0},
        {"engine.slot_tables._FEWEST_CUBES": 0, "engine.slot_tables._ALONE": 1e9},
        {"search.confirm.DOUBTED_NUMBERS": 100, "search.sweeping._SWEPT": 7},
        {"search.across.MANY_CUBES": 0, "search.examiner.MANY_CUBES": 0},
        {"search.across.MANY_CUBES": 10**9, "search.examiner.MANY_CUBES": 10**9},
        {
            "search.sweeping._TRUSTING_ROUNDS": 0,
            "engine.slots.MASK_BYTES": 1 << 17,
            "engine.sorted_lines.MASK_BYTES": 1 << 17,
            "engine.feed.INDEX_SHARE": 0,
        },
    ):
        with monkeypatch.context() as patch:
            for name, value in changes.items():
                patch.setattr(f"skewcube.{name}", value)
            assert ask().to_dict() == expected, changes


def heavy_users(seed, shift, users=20_000, rows=150_000):
    """The busiest user has a tenth of the rows."""
    random, shares = np.random.default_rng(seed), 1 / np.arange(1, users + 1)
    who = random.choice(users, rows, p=shares / shares.sum())
    traits = dict(zip(TRAITS, random.choice(list("abc"), (4, users))[:, who], strict=True))
    level = random.normal(size=users)[who] + shift * (traits["plan"] == "a") - 1
    return pl.DataFrame({"user_id": who, **traits, "y": level + random.logistic(size=rows) > 0})


def test_heavy_users_neither_drown_a_gap_nor_make_one():
    ask = partial(find, target="y", exclude="user_id", min_skew=0.02)
    assert sum(bool(ask(heavy_users(seed, 0))) for seed in range(30)) <= 1
    assert all("plan = a" in map(str, ask(heavy_users(seed, 0.8)).leads) for seed in range(3))


def test_many_units_are_counted_to_within_a_tenth_and_few_lead(monkeypatch):
    monkeypatch.setattr("skewcube.search.leads._ALIKE", 5)
    table = heavy_users(0, 0.8)
    findings = find(table, "y", margin=0, min_skew=0.02)
    counted = [
        (own.units[0], table.filter(own.mask(table))["user_id"].n_unique()) for own in findings
    ]
    assert max(truth for _, truth in counted) > 4000
    assert all(abs(said / truth - 1) < 0.1 for said, truth in counted)
    named = [own for own in findings.leads if own.units == (1,) and own.skew > 0]
    assert len(named) == 5 < sum(own.units == (1,) and own.skew > 0 for own in findings)
    assert "Likewise" in repr(findings)


@pytest.mark.parametrize("kind", ["sparse numbers", "text"])
def test_the_members_of_a_panel_are_its_units(kind):
    random, who = np.random.default_rng(0), np.repeat(np.arange(60), 8)
    table = {"year": np.tile(np.arange(1980, 1988), 60), "y": random.normal(size=60)[who]}
    if kind == "text":
        table["nr"] = [f"{own:x}" for own in who]
    else:
        table |= {
            "nr": random.choice(9000, 60, False)[who],
            "educ": random.integers(4, size=60)[who],
        }
    assert [own["columns"] for own in find(table, "y").header["units"]] == [["nr"]]


def test_finer_grades_are_no_units():
    random = np.random.default_rng(0)
    step = random.integers(35, size=5000)
    grades = ["ABCDEFG"[own // 5] for own in step]
    table = {"grade": grades, "sub": [f"{g}{own % 5}" for g, own in zip(grades, step, strict=True)]}
    findings = find(table, step + random.normal(size=5000))
    assert not findings.header["units"] and "grade = A" in map(str, findings)


@pytest.mark.parametrize("memory_limit", [None, 0])
def test_two_arms_of_events_are_counted_as_they_would_be_summed(memory_limit, monkeypatch):
    random = np.random.default_rng(0)
    site, x, z = (random.integers(own, size=20_000) for own in (60, 4, 3))
    treated, mood = random.random(20_000) < 0.4, random.normal(0, 0.05, (2, 60))
    chance = 0.3 + mood[treated * 1, site] + 0.2 * treated * (x == 1) * (z > 0)
    table = {"site": site, "x": x, "z": z, "arm": treated, "y": random.random(20_000) < chance}
    ask = partial(find, table, "y", treatment="arm", unit="site", memory_limit=memory_limit)
    with monkeypatch.context() as patch:
        patch.setattr("skewcube.engine.slots.sum_by_slot", None)
        counted = ask()
    monkeypatch.setattr("skewcube.engine.slots._MOST_KINDS", 0)
    assert counted and counted == ask()
