"""The test for a mean: its tails, its false alarms and its power."""

import numpy as np
import pytest
from naive_measures import shuffled_tail, studentised
from scipy import stats

import skewcube


@pytest.mark.parametrize("draw", ["exponential", "lognormal", "normal"])
def test_the_saddlepoint_is_near_the_share_of_shuffles(draw):
    random = np.random.default_rng(0)
    values = getattr(random, draw)(size=200)
    values = (values - values.mean()) / values.std()
    sums = random.permuted(np.tile(values.astype(np.float32), (40_000, 1)), axis=1)[:, :20].sum(
        axis=1
    )
    for sign in (1, -1):
        assert 0.0015 < shuffled_tail(sign * values, 20, np.quantile(sign * sums, 0.998)) < 0.004


@pytest.mark.parametrize("freedom", [2, 5, 30, 1000])
def test_the_normal_score_of_t_errs_on_the_safe_side(freedom):
    for p in (1e-2, 1e-4, 1e-6):
        score = studentised(stats.t.isf(p, freedom), 0, freedom)
        assert p / 1.5 < stats.norm.sf(score) < 10 * p


def test_power_and_false_alarms():
    random, found, alarms = np.random.default_rng(0), 0, 0
    for _ in range(60):
        table = random.integers(3, size=(1000, 8)).astype(str)
        inside = (table[:, 0] == "0") & (table[:, 1] == "0")
        findings = skewcube.find(table, random.gamma(4, np.where(inside, 1.4, 1)))
        found += any(np.array_equal(own.mask(table), inside) for own in findings)
        spiky = np.concatenate([random.exponential(size=1000), 200 * (random.random(1000) < 0.005)])
        alarms += len(skewcube.find({"half": np.arange(2000) < 1000}, spiky)) > 0
    assert found >= 46
    assert alarms <= 3


@pytest.mark.parametrize("spread", [1, 1e-4])
def test_histograms_give_the_tails_that_rows_do(spread, monkeypatch):
    """At the smaller spread, one parent lies inside a single bucket."""
    random = np.random.default_rng(0)
    table = {name: random.choice(list("abc"), 6000) for name in "xyz"}
    values = random.lognormal(size=6000) * (1 + 0.8 * (table["y"] == "a") * (table["x"] != "c"))
    values = np.where(table["x"] == "a", 9 + spread * values, values)
    options = {"margin": 0, "min_skew": 0.01, "sharpen": False}
    quick = {str(own): own.p_adjusted for own in skewcube.find(table, values, **options)}
    monkeypatch.setattr("skewcube.measures.shuffling._MOST_VARIANCE", 0)
    slow = {str(own): own.p_adjusted for own in skewcube.find(table, values, **options)}
    assert quick.keys() == slow.keys() and "x = a and y = a" in slow
    assert np.log([quick[own] + 1e-12 for own in slow]) == pytest.approx(
        np.log([own + 1e-12 for own in slow.values()]), rel=0.02
    )
