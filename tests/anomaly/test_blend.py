from itertools import combinations, product

import numpy as np
import pytest
from naive_anomaly import rows_in
from scipy.stats import chi2_contingency
from sklearn.metrics import roc_auc_score

from skewcube import LimitError, PIDScore
from skewcube.anomaly import structure
from skewcube.anomaly.grid import FittedGrid
from skewcube.anomaly.structure import column_weight, linked_pairs
from skewcube.io.load import load_table


def grid_of(table):
    return FittedGrid(load_table(table), 16, (), 1)


def naive_blend(grid):
    """The documented formula, a row and a cube at a time."""
    codes, rows = grid.fitted.codes, grid.rows
    weights = {(i,): column_weight(grid.axes[i], len(grid.varied)) for i in grid.varied}
    weights |= {pair: strength / 2 for pair, strength in linked_pairs(grid, 1).items()}

    def runs(axis, slot):
        if slot >= axis.ordered:
            return [(slot, slot + 1), (0, len(axis.counts))]
        return [(max(slot - r, 0), min(slot + r + 1, axis.ordered)) for r in (0, 1, 3)]

    def sparsest(columns, row):
        best = 0 if len(columns) == 1 else 1
        for box in product(*(runs(grid.axes[i], int(codes[i, row])) for i in columns)):
            masks = [
                (a <= codes[i]) & (codes[i] < b) for i, (a, b) in zip(columns, box, strict=True)
            ]
            if len(columns) == 1:
                share = grid.axes[columns[0]].volumes[slice(*box[0])].sum()
            else:
                share = masks[0].mean() * masks[1].mean()
            best = max(best, (rows * share + 1) / (np.all(masks, axis=0).sum() + 1))
        return best

    return [
        np.average([sparsest(s, row) ** (1 / 3) for s in weights], weights=[*weights.values()]) ** 3
        for row in range(100)
    ]


def test_scores_equal_the_formula(mixed):
    scores = -PIDScore().fit(mixed).score_samples(mixed)
    assert scores[:100] == pytest.approx(naive_blend(grid_of(mixed)))


def test_pair_strengths_follow_the_g_statistic():
    random = np.random.default_rng(0)
    base = random.integers(0, 3, 700)
    table = {
        name: np.where(random.random(700) < share, base, random.integers(0, 3, 700)).astype(str)
        for name, share in {"a": 1, "b": 0.7, "c": 0.5}.items()
    }
    wanted = {}
    for (i, first), (j, second) in combinations(enumerate(table.values()), 2):
        cells = [[np.sum((first == a) & (second == b)) for a in "012"] for b in "012"]
        ratio = chi2_contingency(cells, lambda_="log-likelihood").statistic
        chance = 4 + 2 * np.sqrt(4 * (1 + np.log(9 / 2)))
        wanted[i, j] = np.sqrt(1 - np.exp(-(ratio - chance) / 700))
    assert linked_pairs(grid_of(table), 1) == pytest.approx(wanted, rel=1e-6)


def test_noise_weighs_little_and_shape_weighs_more():
    random = np.random.default_rng(0)
    draws = [random.normal(size=2000), random.random(2000), random.beta(0.3, 0.3, 2000)]
    gaussian, uniform, shaped = (column_weight(a, 3) for a in grid_of(np.transpose(draws)).axes)
    assert gaussian == uniform == 0.1
    assert shaped > 0.5


@pytest.mark.parametrize("noise", ["random", "standard_normal"])
def test_joint_anomalies_survive_fifty_noise_columns(noise):
    random = np.random.default_rng(0)
    X = random.random((1500, 1)) + random.normal(0, 0.03, (1500, 4))
    X[:30] = random.random((30, 4))
    X = np.hstack([X, getattr(random, noise)((1500, 50))])
    truth = np.arange(1500) < 30
    assert roc_auc_score(truth, -PIDScore().fit(X).score_samples(X)) > 0.95
    assert roc_auc_score(truth, -PIDScore(depth=1).fit(X).score_samples(X)) < 0.7


@pytest.mark.parametrize("wild", [8, 1e6, -1e308, np.inf])
def test_one_wild_value_among_ordinary_columns_comes_first(wild):
    X = np.random.default_rng(0).normal(size=(2000, 10))
    X[7, 3] = wild
    model = PIDScore().fit(X)
    assert model.score_samples(X).argmin() == 7
    (reason,) = model.explain(X[7:8])
    assert [condition.column for condition in reason.conditions] == ["x3"]
    assert reason.seen <= 3


def test_every_reason_holds_its_row_and_counts_truly(mixed):
    reasons = PIDScore().fit(mixed).explain(mixed)
    assert {reason.reference for reason in reasons} == {"uniform", "independent"}
    for row, reason in enumerate(reasons):
        inside = rows_in(reason.conditions, mixed)
        assert row in inside
        assert reason.seen == len(inside)
        if reason.reference == "independent":
            shares = [len(rows_in([c], mixed)) / 400 for c in reason.conditions]
            assert reason.expected == pytest.approx(400 * np.prod(shares))


def test_too_many_columns_to_pair_are_refused(mixed, monkeypatch):
    monkeypatch.setattr(structure, "MAX_PAIRED_COLUMNS", 4)
    with pytest.raises(LimitError, match="depth to 1"):
        PIDScore().fit(mixed)
    assert PIDScore(depth=1).fit(mixed).n_features_in_ == 5
