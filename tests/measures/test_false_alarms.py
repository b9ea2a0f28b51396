"""On noise, each kind of test reports something in at most alpha of the tables."""

import numpy as np
import polars as pl
import pytest

import skewcube

ROWS, RUNS, ALPHA = 1000, 40, 0.1
OPTIONS = {"alpha": ALPHA, "min_skew": 0.001, "margin": 0, "depth": 2}


def noise_findings(test, weighted, random):
    codes = random.integers(4, size=(3, ROWS))
    if test not in ("independent", "uniform"):
        codes = np.where(random.random(codes.shape) < 0.5, codes[0], codes)
    table = pl.DataFrame(dict(zip("abc", codes, strict=True)))
    weights = random.lognormal(0, 1, ROWS) if weighted else None
    if test == "compare":
        pair = (weights[:300], 40 * weights[300:]) if weighted else None
        return skewcube.compare(table[:300], table[300:], weights=pair, **OPTIONS)
    if test == "calibration":
        chance = 0.02 + 0.2 * codes[0] * random.random(ROWS)
        events = random.random(ROWS) < chance
        return skewcube.audit(table, events, chance, test, weights=weights, **OPTIONS)
    question = {
        "rare": {"target": random.random(ROWS) < 0.02},
        "mean": {"target": random.lognormal(0, 1.5, ROWS)},
    }.get(test, {"reference": test})
    return skewcube.find(table, weights=weights, **question, **OPTIONS)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "test", ["independent", "uniform", "rare", "compare", "mean", "calibration"]
)
def test_false_alarms_stay_under_alpha(test, weighted):
    random = np.random.default_rng(len(test))
    alarms = sum(len(noise_findings(test, weighted, random)) > 0 for _ in range(RUNS))
    assert alarms <= ALPHA * RUNS
