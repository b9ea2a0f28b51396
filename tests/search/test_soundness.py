"""Noise gives nothing, and planted structure gives exactly itself."""

from itertools import product

import numpy as np
import polars as pl
import pytest

import skewcube

STATED = {"a": {"x": 0.7, "y": 0.2, "z": 0.1}}


def noise(random, rows, reference):
    shares = None if reference == "uniform" else list(STATED["a"].values())
    return {
        "a": random.choice(list(STATED["a"]), rows, p=shares),
        "b": random.random(rows) < 0.5,
        "c": random.integers(5, size=rows),
        "d": random.random(rows),
        "e": random.integers(100, size=rows),
    }


@pytest.mark.parametrize("question", ["independent", "uniform", "stated", "target"])
def test_noise_raises_a_finding_in_at_most_one_run_of_twenty(question):
    random, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        table = noise(random, 1500, question)
        if question == "target":
            alarms += bool(skewcube.find(table, target=random.random(1500) < 0.2))
        else:
            alarms += bool(
                skewcube.find(table, reference=STATED if question == "stated" else question)
            )
    assert alarms <= 10


@pytest.mark.parametrize("seed", range(5))
def test_one_planted_slice_gives_one_higher_lead(seed):
    random = np.random.default_rng(seed)
    table = pl.DataFrame(noise(random, 30_000, None))
    table = table.with_columns(age=np.tile(np.arange(80), 375))
    inside = table.select((pl.col("a") == "y") & pl.col("age").is_between(30, 49)).to_series()
    events = random.random(30_000) < np.where(inside, 0.4, 0.1)
    findings = skewcube.find(table, target=events)
    higher = [own for own in findings if own.skew > 0]
    assert [str(own) for own in higher if own.lead] == ["a = y and 30 <= age <= 49"]
    assert len(higher) > 1
    assert {own.explained_by for own in higher} == {None, 0}
    assert findings[0].interval[0] < 0.42 and findings[0].interval[1] > 0.38


def test_a_xor_beside_a_main_effect_gives_exactly_its_cubes():
    random = np.random.default_rng(1)
    bits = random.random((40_000, 30)) < 0.5
    odd = bits[:, 3] ^ bits[:, 11] ^ bits[:, 20]
    events = random.random(40_000) < 0.3 + np.where(odd, 0.1, -0.1) + np.where(
        bits[:, 7], 0.09, -0.09
    )
    found = {str(own): own.skew > 0 for own in skewcube.find(bits, target=events)}
    expected = {
        f"x3 = {a} and x11 = {b} and x20 = {c}": a ^ b ^ c
        for a, b, c in product([False, True], repeat=3)
    }
    assert found == expected | {"x7 = True": True, "x7 = False": False}
