"""Every call that can take long tells a notebook how far it is."""

import numpy as np
import polars as pl
import pytest

import skewcube
from skewcube import fourier
from skewcube.runtime import display

RANDOM = np.random.default_rng(0)
BITS = RANDOM.random((3000, 12)) < 0.5
TABLE = pl.DataFrame(BITS[:, :3], schema=["x", "truth", "pred"]).with_columns(
    group=RANDOM.choice(list("abc"), 3000), y=BITS[:, 0] & BITS[:, 3]
)


def majority(n):
    return skewcube.BooleanFunction.from_callable(lambda x: np.sign(x.sum(axis=1) + 0.5), n)


CALLS = {
    "find": lambda _: skewcube.find(TABLE, "y"),
    "check": lambda findings: findings.check(TABLE),
    "explain": lambda findings: findings.explain("group = a", TABLE),
    "fairness": lambda _: skewcube.fairness(TABLE, "pred", groups="group"),
    "PIDScore": lambda _: skewcube.PIDScore().fit(TABLE),
    "heavy": lambda _: fourier.heavy_coefficients(BITS, 2, 0.3),
    "parity": lambda _: fourier.learn_parity(BITS, BITS[:, 1] ^ BITS[:, 5], 2, 0.1),
    "queries": lambda _: fourier.goldreich_levin(lambda x: x[:, 0] * x[:, 3], 30, 0.5),
    "sampling": lambda _: majority(41).estimated(accuracy=0.1).influences(),
    "truth table": lambda _: majority(5).influences(),
}


@pytest.fixture
def findings():
    return skewcube.find(TABLE, "y")


@pytest.fixture
def stages(findings, monkeypatch):
    heard = []
    monkeypatch.setattr(display, "_in_notebook", lambda: True)
    monkeypatch.setattr(display._Display, "begin", lambda _, *stage: heard.append(stage))
    return heard


@pytest.mark.parametrize("call", CALLS)
def test_a_notebook_hears_of_each_call(call, findings, stages):
    CALLS[call](findings)
    assert stages


def test_the_many_searches_of_a_fairness_audit_are_one_stage(stages):
    skewcube.fairness(TABLE, "pred", "truth", groups="group")
    assert [own for own in stages if own[0].startswith("Searching")] == [("Searching contexts", 6)]
