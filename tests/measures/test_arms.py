"""A measure in two arms: periods, treatments and models."""

from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from naive import GRID
from scipy.optimize import minimize
from scipy.stats import binom

import skewcube
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.measures.arms import _factor_score

VALUES = {"device": ["desktop", "mobile", "tablet"], "plan": ["free", "paid"], "zone": list("wxyz")}


def visits(random, rows, mobile=1 / 3):
    table = {name: random.choice(values, rows) for name, values in VALUES.items()}
    table["device"] = random.choice(
        VALUES["device"], rows, p=[(1 - mobile) / 2, mobile, (1 - mobile) / 2]
    )
    return pl.DataFrame(table).with_columns(arm=random.random(rows) < 0.5)


def level(table):
    return np.where(table["device"] == "mobile", 0.1, 0.25)


def planted(table):
    return ((table["plan"] == "paid") & (table["zone"] == "x")).to_numpy()


def experiment(seed, rows=12_000, lift=0.3):
    random = np.random.default_rng(seed)
    table = visits(random, rows)
    chance = level(table) + table["arm"].to_numpy() * (0.02 + lift * planted(table))
    draws, sessions = random.random(rows), random.integers(1, 9, rows)
    return table.with_columns(
        bought=draws < chance,
        spent=chance * random.gamma(4, size=rows),
        orders=random.binomial(sessions, chance),
        revenue=chance * sessions * random.gamma(4, size=rows),
        sessions=sessions,
        weight=random.uniform(0.5, 2, rows),
        truth=(truth := random.random(rows) < 0.4),
        old=truth ^ (draws < 0.1),
        new=truth ^ ((draws < 0.09) | (random.random(rows) < lift * planted(table))),
    )


def as_experiment(table, **given):
    return skewcube.find(table, treatment="arm", **given)


def as_periods(table, **given):
    return skewcube.compare(table.filter("arm"), table.filter(~pl.col("arm")), **given)


def as_models(table, **given):
    return skewcube.audit(table, "truth", "new", baseline="old", **given)


TARGETS = [
    {"target": "bought", "event": True},
    {"target": "spent"},
    {"target": "orders", "per": "sessions"},
    {"target": "revenue", "per": "sessions"},
    {"target": "bought", "event": True, "weights": "weight"},
    {"target": "spent", "counts": "sessions"},
]
METRICS = [{"metric": own} for own in ("error", "fpr", "precision")] + [{"weights": "weight"}]
CASES = [*product((as_experiment, as_periods), TARGETS), *product([as_models], METRICS)]
each_case = pytest.mark.parametrize(("ask", "given"), CASES)


def naive_values(table, ask, given):
    """The treated arm's value and the other's, from the rows."""
    weight = given.get("weights") or given.get("counts") or pl.lit(1.0)
    table = table.with_columns(w=weight)
    if ask is not as_models:
        base = pl.col("w") * (pl.col(given["per"]) if "per" in given else 1)
        value = (pl.col(given["target"]) * pl.col("w")).sum() / base.sum()
        return [table.filter(arm=arm).select(value).item() for arm in (True, False)]
    values = []
    for model in map(pl.col, ("new", "old")):
        covered = {"fpr": ~pl.col("truth"), "precision": model}.get(given.get("metric"), True)
        hits = (model == pl.col("truth")) == (given.get("metric") == "precision")
        values.append(
            table.filter(covered).select((hits * pl.col("w")).sum() / pl.col("w").sum()).item()
        )
    return values


def rows_of(table, ask):
    return {"baseline": table.filter(~pl.col("arm"))} if ask is as_periods else {}, (
        table.filter("arm") if ask is as_periods else table
    )


@each_case
def test_the_lead_is_the_planted_group_with_the_numbers_of_its_rows(ask, given):
    table = experiment(0)
    found = ask(table, columns=VALUES, **given)
    assert list(map(str, found.leads)) == ["plan = paid and zone = x"]
    for own in (found.overall, *found):
        expected = naive_values(table.filter(own.mask(table)), ask, given)
        assert [own.value, own.baseline_value] == pytest.approx(expected)
    lead = found[0]
    assert lead.interval[0] < lead.difference == lead.value - lead.baseline_value < lead.interval[1]


@each_case
def test_the_screen_lets_every_cube_through_that_passes_the_rules(ask, given):
    table = experiment(1, 3000, 0.3)
    found = ask(table, columns=VALUES, alpha=1.0, depth=2, **given, **GRID)
    other, rows = rows_of(table, ask)
    assert found
    for names in (*combinations(VALUES, 1), *combinations(VALUES, 2)):
        for values in product(*(VALUES[name] for name in names)):
            own = found.explain(dict(zip(names, values, strict=True)), rows, **other)
            assert own.reported or "passes every rule" not in own.reason or own.p_adjusted == 1


@each_case
def test_saved_findings_hold_on_new_rows(ask, given, tmp_path):
    found = ask(experiment(0), columns=VALUES, **given)
    found.save(tmp_path / "saved.json")
    assert (loaded := skewcube.load(tmp_path / "saved.json")) == found
    (other, rows), (calm_other, calm) = (
        rows_of(experiment(2), ask),
        rows_of(experiment(2, lift=0), ask),
    )
    assert loaded.check(rows, **other)[0].check.holds
    assert not loaded.check(calm, **calm_other)[0].check.holds


@each_case
def test_spilled_rows_give_the_same_findings(ask, given):
    table, given = experiment(3), given | {"columns": VALUES}
    assert ask(table, **given) == ask(table, memory_limit=0, **given)


def test_a_cluster_gives_the_same_findings(client):
    table = experiment(3)
    for ask, given in CASES[::3]:
        given = given | {"columns": VALUES}
        assert ask(table, client=client, **given) == ask(table, **given)


@pytest.mark.parametrize("seed", range(10))
def test_the_factor_test_is_the_likelihood_ratio_of_the_best_fit(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(200, 5000, 4)
    events = random.binomial(sizes, [0.3, 0.03, 0.1, 0.08]) + np.array([0.5, -0.5, -0.5, 0.5])
    whole = (events - [0.5, -0.5, -0.5, 0.5]).round()

    def misfit(logs):
        rates = np.exp([logs[0] + logs[2], logs[0], logs[1] + logs[2], logs[1]]).clip(max=0.999)
        return (binom.logpmf(whole, sizes, whole / sizes) - binom.logpmf(whole, sizes, rates)).sum()

    best = minimize(misfit, [-2.5, -2.5, 0.5], method="Nelder-Mead", tol=1e-9).fun
    score = on_arrays(_factor_score)(tuple(sizes * 1.0), tuple(events), 1.0)
    assert score == pytest.approx((2 * best) ** 0.5, rel=1e-4)


DRAWS = {
    "events": lambda random, mean: random.random(len(mean)) < mean,
    "rare events": lambda random, mean: random.random(len(mean)) < mean / 30,
    "heavy tails": lambda random, mean: mean * random.lognormal(0, 1.5, len(mean)),
    "signed": lambda random, mean: mean + random.normal(0, 0.2, len(mean)),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
@pytest.mark.parametrize("ask", [as_experiment, as_periods])
def test_one_shift_or_one_factor_for_all_is_no_finding(ask, draw):
    alarms = 0
    for seed, ((shift, factor), share) in enumerate(
        [*product([(0, 1), (0.2, 1), (0, 2.5)], [0.5, 0.05])] * 8
    ):
        random = np.random.default_rng(seed)
        table, arm = visits(random, 8000), random.random(8000) < share
        mean = np.where(arm, level(table) * factor + shift, level(table))
        alarms += bool(ask(table.with_columns(arm=arm, y=draw(random, mean)), target="y"))
    assert alarms <= 4  # Of 48.


def test_arms_that_are_drawn_by_store_are_tested_across_stores():
    alarms = {"auto": 0, None: 0}
    for seed in range(20):
        random = np.random.default_rng(seed)
        stores = (
            visits(random, 120).with_columns(own=random.normal(size=120)).with_row_index("store_id")
        )
        table = stores[np.repeat(np.arange(120), 50)]
        table = table.with_columns(y=pl.col("own") + random.normal(size=6000)).drop("own")
        for unit in alarms:
            alarms[unit] += bool(as_experiment(table, target="y", exclude="store_id", unit=unit))
    assert alarms["auto"] <= 2 and alarms[None] >= 18


def test_one_day_is_set_against_how_the_days_before_it_vary():
    alarms = found = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        day, table = np.repeat(np.arange(41), 1000), visits(random, 41_000)
        zone = np.unique(table["zone"], return_inverse=True)[1]
        noise = random.normal(0, 0.3, (41, 4))[day, zone] + random.normal(size=41_000)
        table = table.with_columns(date=np.datetime64("2026-01-01") + day, arm=day == 40, y=noise)
        alarms += bool(as_periods(table, target="y", exclude=["arm", "date"]))
        broken = table.with_columns(pl.col("y") + 3 * (pl.col("arm") & (pl.col("zone") == "x")))
        found += list(map(str, as_periods(broken, target="y", exclude=["arm", "date"]).leads)) == [
            "zone = x"
        ]
    assert alarms <= 2 and found >= 16


def periods(seed, mobile=1 / 3, rows=30_000):
    random = np.random.default_rng(seed)
    tables = visits(random, rows, mobile), visits(random, rows)
    return [own.with_columns(y=random.random(rows) < level(own)).drop("arm") for own in tables]


@pytest.mark.parametrize("seed", range(5))
def test_a_pure_change_of_mix_is_named_as_mix(seed):
    found = skewcube.compare(*periods(seed, 0.55), target="y")
    assert [(str(own), own.kind) for own in found.leads] == [("device = mobile", "mix")]
    assert found[0].contribution == pytest.approx(-0.15 * (0.55 - 1 / 3), rel=0.15)


def test_a_change_of_mix_shows_in_sums_by_segment():
    random = np.random.default_rng(0)
    cells = pl.DataFrame([*product(*VALUES.values())] * 10, [*VALUES], orient="row")

    def sums(grown):
        sessions = random.poisson(np.where(cells["device"] == "mobile", grown, 1) * 5000)
        return cells.with_columns(
            sessions=sessions, revenue=sessions * level(cells) * random.normal(50, 2, 240)
        )

    found = skewcube.compare(sums(1.6), sums(1), target="revenue", per="sessions")
    assert [(str(own), own.kind) for own in found.leads] == [("device = mobile", "mix")]


@pytest.mark.parametrize("order", [1, -1])
def test_the_parts_add_up_with_a_new_or_vanished_segment(order, tmp_path):
    current, baseline = periods(0)
    fresh = current[:3000].with_columns(
        zone=pl.lit("v"), y=pl.col("y") | (pl.int_range(3000) % 2 == 0)
    )
    current = pl.concat([current.with_columns(pl.col("y") & (pl.col("zone") != "w")), fresh])
    found = skewcube.compare(*[current, baseline][::order], target="y", event=True)
    assert {(str(own), own.kind) for own in found.leads} == {
        ("zone = v", "mix"),
        ("zone = w", "rate"),
    }
    (overall,) = found.header["arms"]
    assert overall["difference"] == pytest.approx(
        order * (current["y"].mean() - baseline["y"].mean())
    )
    parts = sum(own.contribution for own in found.leads)
    assert parts + overall["remainder"] == pytest.approx(overall["difference"])
    rest = [
        own.filter(~pl.col("zone").is_in(["v", "w"]))["y"].mean() for own in (current, baseline)
    ]
    assert overall["remainder"] == pytest.approx(order * 0.716 * (rest[0] - rest[1]), rel=0.02)
    assert ("it is new" if order > 0 else "it vanished") in repr(found)
    found.save(tmp_path / "saved.json")
    assert skewcube.load(tmp_path / "saved.json") == found


def test_several_arms_share_alpha_and_each_is_set_against_the_control():
    random = np.random.default_rng(0)
    table = visits(random, 30_000).with_columns(arm=random.choice(["control", "b", "c"], 30_000))
    harm = np.where(table["plan"] == "paid", -0.08, 0.1) * (table["arm"] == "c").to_numpy()
    table = table.with_columns(y=random.random(30_000) < level(table) + harm)
    found = as_experiment(table, target="y")
    assert [own["arm"] for own in found.header["arms"]] == ["b", "c"] and found.rows == 30_000
    assert [(str(own), own.arm, own.difference < 0) for own in found.leads] == [
        ("plan = paid", "c", True)
    ]
    alone = as_experiment(table.filter(pl.col("arm") != "b"), target="y")
    assert found[0].p_adjusted == pytest.approx(2 * alone[0].p_adjusted, abs=0)
    assert found.check(table)[0].check.holds
    assert [found.explain("plan = paid", table, arm=own).reported for own in "bc"] == [False, True]


def test_intervals_hold_the_overall_difference():
    held = 0
    for seed in range(100):
        low, high = as_experiment(experiment(seed, 1500, 0), target="spent", columns="plan").header[
            "arms"
        ][0]["interval"]
        held += low < 0.08 < high
    assert held >= 90


def test_a_release_is_gated_on_the_worse_side_alone(command, tmp_path):
    table = experiment(0).with_columns(everywhere=pl.col("old") ^ (pl.col("weight") < 0.65))
    table.write_parquet(path := tmp_path / "scores.parquet")

    def status(new, old, metric):
        flags = ("--y-pred", new, "--baseline", old, "--metric", metric, "--columns", *VALUES)
        return command(
            "audit", path, "--y-true", "truth", *flags, "--direction", "worse", "--fail-on-findings"
        ).status

    for metric in ("error", "accuracy"):
        assert [
            status(*own, metric)
            for own in (
                ("new", "old"),
                ("everywhere", "old"),
                ("old", "old"),
                ("old", "everywhere"),
            )
        ] == [1, 1, 0, 0]


def test_two_seeds_of_one_model_give_nothing(real_table):
    from sklearn.ensemble import HistGradientBoostingClassifier

    table = pl.read_parquet(real_table("adult"))
    features = table.drop("income").select(pl.all().rank("dense")).to_numpy()
    truth = (table["income"] == ">50K").to_numpy()
    one, other = (
        HistGradientBoostingClassifier(max_iter=40, max_features=0.5, random_state=seed)
        .fit(features[::2], truth[::2])
        .predict(features[1::2])
        for seed in (0, 1)
    )
    assert (one != other).sum() > 100
    assert not skewcube.audit(table[1::2].drop("income"), truth[1::2], one, baseline=other)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"treatment": "zone"}, "Say with control"),
        ({"treatment": "zone", "control": "q"}, "'q' never occurs"),
        ({"treatment": "spent"}, "from 2 to 20 arms"),
        ({"treatment": np.zeros(500)}, "holds 1 value"),
        ({"control": "w"}, "give a treatment"),
        ({"treatment": "arm", "expected": "spent"}, "not both"),
        ({"treatment": "arm", "direction": "worse"}, "takes an audit"),
    ],
)
def test_bad_arms_are_refused_by_name(given, message):
    with pytest.raises(skewcube.SkewcubeError, match=message):
        skewcube.find(experiment(0, 500), "bought", **given)


def test_an_effect_on_a_yes_or_no_outcome_is_that_on_yes_however_common():
    table = {"arm": [0] * 500 + [1] * 500, "got": [1] * 300 + [0] * 200 + [1] * 450 + [0] * 50}
    findings = skewcube.find(table | {"x": [0, 1] * 500}, "got", treatment="arm")
    assert findings.header["arms"][0]["difference"] == pytest.approx(0.3)


@pytest.mark.parametrize("target", ["event", "amount"])
def test_no_range_that_passes_the_rules_is_screened_out(target):
    """Gaps near the bar, and arms whose shares differ from bin to bin."""
    ranges = [own for own in combinations([None, 1, 2, 3, 4, None], 2) if any(own)]
    listed = 0
    for seed in range(8):
        random = np.random.default_rng(seed)
        x, z = random.integers(5, size=(2, 2000))
        treated = random.random(2000) < 0.25 + 0.1 * z
        chance = 0.3 + 0.35 * (treated - 0.4) * (x >= 3) * (z < 2)
        outcomes = {"event": random.random(2000) < chance, "amount": random.normal(2.5 * chance)}
        table = {"x": x, "z": z, "treated": treated, target: outcomes[target]}
        found = skewcube.find(table, target, treatment="treated", alpha=1.0, **GRID)
        listed += sum(len(own.conditions) == 2 for own in found)
        for one, other in product(ranges[-6:], ranges[:7]):
            own = found.explain({"x": one, "z": other}, table)
            assert own.reported or "passes every rule" not in own.reason or own.p_adjusted == 1
    assert listed
