"""Forecasts of volumes of all sizes, whose misses grow with them."""

from itertools import product

import numpy as np
import polars as pl
import pytest

from skewcube import find

CELLS = pl.DataFrame(
    list(product("abcdefgh", "ijklmnop", "qrstuvwx", range(12))), list("abcn"), orient="row"
)
ASKED = {"target": "real", "expected": "forecast", "exclude": "n", "min_support": 0}


def volumes(seed, noise, fall=0.0):
    random = np.random.default_rng(seed)
    forecast = random.lognormal(3, 2.5, len(CELLS)) * (random.random(len(CELLS)) < 0.9)
    hit = CELLS.select((pl.col("a") == "b") & (pl.col("b") == "k") & (pl.col("c") == "t"))["a"]
    means = forecast * (1 - fall * hit.to_numpy())
    real = means * random.gamma(noise**-2, noise**2, len(CELLS)) if noise else random.poisson(means)
    return CELLS.with_columns(forecast=forecast, real=real)


def test_a_dozen_rows_that_all_fell_are_found_with_their_own_sums():
    table = volumes(0, 0.02, 0.5)
    findings = find(table, **ASKED)
    (lead,) = findings.leads
    assert str(lead) == "a = b and b = k and c = t"
    rows = table.filter(lead.mask(table))
    assert (lead.observed, lead.expected) == pytest.approx(rows["real", "forecast"].sum().row(0))
    assert lead.interval[0] < lead.value < lead.interval[1]
    assert findings.check(volumes(1, 0.02, 0.5))[0].check.holds
    assert find(table.sample(fraction=1, shuffle=True, seed=0), **ASKED) == findings


def test_counts_keep_the_test_on_sums():
    assert "share" not in find(volumes(0, 0), **ASKED).header["question"]["test"]


def test_noisy_forecasts_raise_few_alarms():
    found = [find(volumes(seed, 0.4), **ASKED) for seed in range(30)]
    assert all("share" in own.header["question"]["test"] for own in found)
    assert sum(map(bool, found)) <= 2
