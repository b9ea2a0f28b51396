"""Means, calibration and weights equal a naive search, so the screen drops no cube that passes."""

import numpy as np
import polars as pl
import pytest
from naive import as_naive
from naive_audit import WeightedSearch

import skewcube

CASES = [("mean", False), ("calibration", False)] + [
    (test, True) for test in ("product", "rate", "compare", "mean", "calibration")
]


def both_answers(test, weighted, random):
    rows = int(random.choice([150, 600]))
    first = random.integers(3, size=rows)
    second = np.where(random.random(rows) < 0.5, first, random.integers(3, size=rows))
    third = random.random(rows) < np.where(first == second, 0.7, 0.2)
    table = {"a": ["xyz"[code] for code in first], "b": second.tolist(), "c": third.tolist()}
    strength = random.uniform(0.2, 1, (3, 3, 2))[first, second, third.astype(int)] ** 2
    outcome = random.random(rows) < strength
    if test == "mean":
        outcome = strength**2 * random.lognormal(0, 0.7, rows) * (random.random(rows) < 0.9)
    predicted = random.uniform(0.05, 1, rows) * random.choice([0.4, 0.8, 1])
    weights = random.lognormal(0, 0.4, rows) * random.uniform(1, 2, 3)[first] if weighted else None
    options = {
        "depth": 3,
        "min_skew": float(random.choice([0.05, 0.2])),
        "margin": float(random.choice([0, 0.2])),
        "alpha": float(random.choice([0.05, 0.9])),
        "min_support": float(random.choice([0.001, 0.05])),
        "minimality": str(random.choice(["relative", "relative", "fixed", "none"])),
    }
    frame, given = pl.DataFrame(table), options | {"weights": weights}
    if test == "compare":
        given["weights"] = (weights[outcome], 50 * weights[~outcome])
        found = skewcube.compare(frame.filter(outcome), frame.filter(~outcome), **given)
    elif test == "calibration":
        found = skewcube.audit(frame, outcome, predicted, "calibration", **given)
    else:
        target = None if test == "product" else outcome
        found = skewcube.find(frame, target, True if test == "rate" else None, **given)
    naive = WeightedSearch(table, ["b"], test, outcome, predicted, weights, **options)
    return as_naive(found), naive.findings()


@pytest.mark.parametrize(("test", "weighted"), CASES)
def test_equals_the_oracle(test, weighted):
    sizes = []
    for seed in range(15):
        ours, theirs = both_answers(test, weighted, np.random.default_rng([seed, len(test)]))
        assert ours.keys() == theirs.keys()
        for cube, (skew, p) in theirs.items():
            assert ours[cube] == (pytest.approx(skew), pytest.approx(p, rel=1e-3, abs=0))
        sizes += map(len, theirs)
    assert len(sizes) > 20
    assert max(sizes) > 1
