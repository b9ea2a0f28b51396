"""Seeded simulations: false flags, the intervals' coverage, and what a control does."""

from functools import partial

import numpy as np
import pytest
from fair_tables import by_chance, by_people, confounded, coverage, logistic_p

import skewcube

audit = partial(skewcube.fairness, y_pred="selected")
FIVE = partial(by_chance, rates=[0.15] * 5, shares=[0.5, 0.25, 0.15, 0.07, 0.03])


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (partial(by_chance, rates=[0.1] * 2), {}),
        (FIVE, {"groups": ["group", "sex"], "y_true": "truth", "contexts": False}),
        (FIVE, {"weights": "weight", "contexts": False}),
        (partial(by_people, rates=[0.3] * 3), {}),
    ],
)
def test_fair_decisions_are_seldom_flagged(make, options):
    flags = [audit(make(seed), **{"groups": "group"} | options).flagged for seed in range(200)]
    assert np.mean(flags) <= 0.05


def test_people_are_found_as_units_and_rows_alone_would_mislead():
    tables = [by_people(seed, [0.3] * 3) for seed in range(40)]
    assert "values of person_id" in repr(audit(tables[0], groups="group"))
    alone = partial(audit, groups="group", unit=None, contexts=False)
    assert np.mean([alone(own).flagged for own in tables]) > 0.25
    assert audit(by_people(0, [0.5, 0.2]), groups="group").flagged


@pytest.mark.parametrize(
    ("make", "rates", "options"),
    [
        (by_chance, [0.3] * 6, {}),
        (by_chance, [0.6, 0.45, 0.52], {"weights": "weight"}),
        (by_chance, [0.6, 0.45, 0.52], {"control": "years"}),
        (partial(by_chance, rows=300), [0.08, 0.04, 0.06], {}),
        (by_people, [0.4, 0.3], {}),
    ],
)
def test_intervals_cover_the_true_ratio(make, rates, options):
    tables = (make(seed, rates) for seed in range(200))
    results = (audit(own, groups="group", contexts=False, **options) for own in tables)
    assert 0.93 <= coverage(results, rates) <= 0.99


@pytest.mark.parametrize("kind", ["category", "number", "three numbers"])
def test_a_gap_that_is_due_to_a_control_goes_away(kind):
    tables = [confounded(seed, kind, 0.0)[0] for seed in range(100)]
    assert audit(tables[0], groups="sex").flagged
    flags = [audit(own, groups="sex", control=own.columns[1:-1]).flagged for own in tables]
    assert np.mean(flags) <= 0.05


@pytest.mark.parametrize("kind", ["category", "number", "three numbers"])
def test_a_real_gap_stays_with_power_near_a_logistic_regressions(kind):
    ours = theirs = 0
    for seed in range(100):
        table, design = confounded(seed, kind, 0.35)
        result = audit(table, groups="sex", control=table.columns[1:-1], contexts=False)
        ours += result.table["p_adjusted"].min() <= 0.05
        theirs += logistic_p(table, design) <= 0.05
    assert ours >= 0.85 * theirs > 50
