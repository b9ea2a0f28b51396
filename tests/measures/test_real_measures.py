"""Each real-valued measure equals a naive search, so the screen drops no cube that passes."""

import naive_measures as naive
import numpy as np
import polars as pl
import pytest
from naive import GRID, as_naive

import skewcube

ORACLES = {
    "shares": naive.ShareSearch,
    "rate": naive.RateSearch,
    "drift": naive.DriftSearch,
    "calibration": naive.CalibrationSearch,
    "mean": naive.MeanSearch,
    "signed mean": naive.MeanSearch,
    "per": naive.MeanSearch,
    "forecast": naive.ForecastSearch,
    "proportional": naive.ProportionalSearch,
    "signed forecast": naive.SignedForecastSearch,
}
CASES = [
    (kind, weighted)
    for place, kind in enumerate(ORACLES)
    for weighted in ([True] if place < 3 else [False, True])
]


def both_answers(kind, weighted, random):
    rows = int(random.choice([150, 600]))
    first = random.integers(3, size=rows)
    second = np.where(random.random(rows) < 0.5, first, random.integers(4, size=rows))
    third = random.random(rows) < np.where(first == second, 0.7, 0.2)
    table = {"a": ["xyz"[code] for code in first], "b": second.tolist(), "c": third.tolist()}
    strength = random.uniform(0.2, 1, (3, 4, 2))[first, second, third.astype(int)] ** 2
    outcome, base = random.random(rows) < strength, random.uniform(0.05, 1, rows)
    amounts = strength**2 * random.lognormal(0, 0.7, rows) * (random.random(rows) < 0.9)
    weights = random.lognormal(0, 0.4, rows) * random.uniform(1, 2, 3)[first] if weighted else None
    options = {
        "depth": 3,
        "min_skew": float(random.choice([0.05, 0.2])),
        "margin": float(random.choice([0, 0.2])),
        "alpha": float(random.choice([0.05, 0.5])),
        "min_support": float(random.choice([0.001, 0.05])),
        "minimality": str(random.choice(["relative", "relative", "fixed", "none"])),
    }
    frame = pl.DataFrame(table)
    given = options | {"weights": weights, **GRID}
    if kind == "drift":
        given["weights"] = (weights[outcome], 50 * weights[~outcome])
        found = skewcube.compare(frame.filter(outcome), frame.filter(~outcome), **given)
    elif kind == "calibration":
        base = base ** random.choice([0.3, 1, 2])
        found = skewcube.audit(frame, outcome, base, "calibration", **given)
    elif kind == "per":
        found = skewcube.find(frame, outcome := amounts * base, per=base, **given)
    elif kind == "forecast":
        found = skewcube.find(frame, outcome := 4 * amounts * base, expected=base, **given)
    elif kind == "proportional":
        base = random.lognormal(0, 2, rows)
        outcome = base * (0.6 + strength) * random.lognormal(0, 0.2, rows)
        found = skewcube.find(frame, outcome, expected=base, **given)
        assert "share" in found.header["question"]["test"]
    elif kind == "signed forecast":
        outcome, forecast, base = amounts - 0.25, base - 0.5, None
        found = skewcube.find(frame, outcome + forecast, expected=forecast, **given)
    else:
        outcome = {"mean": amounts, "signed mean": amounts - 0.3}.get(kind, outcome)
        target, base = None if kind == "shares" else outcome, None
        found = skewcube.find(frame, target, True if kind == "rate" else None, **given)
    return as_naive(found), ORACLES[kind](
        table, ["b"], outcome, base, weights, **options
    ).findings()


@pytest.mark.parametrize(("kind", "weighted"), CASES)
def test_equals_the_oracle(kind, weighted):
    sizes = []
    for seed in range(12):
        ours, theirs = both_answers(kind, weighted, np.random.default_rng([seed, len(kind)]))
        assert ours.keys() == theirs.keys()
        for cube, (skew, p) in theirs.items():
            # Far enough out, a bound stands in for the permutation test.
            assert ours[cube] == (pytest.approx(skew), pytest.approx(p, rel=0.05, abs=1e-11))
        sizes += map(len, theirs)
    assert len(sizes) > 20
    assert max(sizes) > 1
