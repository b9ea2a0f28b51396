"""Leads equal the rule applied to masks, one step at a time."""

import numpy as np
import pytest
from naive import GRID
from scipy import special, stats

import skewcube


def naive_leads(findings, table, events, sign):
    """The leads of one sign, and the lead that took most of each finding's excess."""
    own = [one for one in findings if one.skew * sign > 0]
    masks, rate, left = [one.mask(table) for one in own], events.mean(), np.ones(len(events), bool)
    cubes = findings.header["search"]["cubes_by_depth"]
    leads, taken = [], []

    def ratio(one, mask):
        rows, hits = (mask & left).sum(), (mask & left & events).sum()
        tail = stats.hypergeom(len(events), events.sum(), rows)
        p = tail.sf(hits - 1) if sign > 0 else tail.cdf(hits)
        if (
            not rows
            or sign * (hits / rows / rate - 1) < 0.2
            or p * 6 * cubes[len(one.conditions) - 1] > 0.05
        ):
            return -1
        return special.rel_entr([hits, rows - hits], [rows * rate, rows * (1 - rate)]).sum()

    while max(ratios := [ratio(*pair) for pair in zip(own, masks, strict=True)]) > 0:
        best = int(np.argmax(ratios))
        parts = [mask & masks[best] & left for mask in masks]
        taken.append(
            [sign * (events[part] - rate).sum() if part.any() else -np.inf for part in parts]
        )
        leads.append(own[best])
        left &= ~masks[best]
    return leads, {
        one: leads[best] for one, best in zip(own, np.argmax(taken, axis=0), strict=True)
    }


@pytest.mark.parametrize(("sign", "direction"), [(1, "higher"), (-1, "lower")])
def test_leads_of_the_flights(sign, direction):
    flights = skewcube.datasets.flights()
    findings = skewcube.find(flights, "late", direction=direction, **GRID)
    leads, explained = naive_leads(findings, flights, flights["late"].to_numpy(), sign)
    assert findings.leads[0] == leads[0]
    assert all(one.lead or findings[one.explained_by].lead for one in explained)


def test_copies_of_one_dependency_share_their_leads():
    random = np.random.default_rng(0)
    cause = random.random(5000) < 0.5
    findings = skewcube.find(dict.fromkeys("abcd", cause), depth=2)
    assert [own["of"] for own in findings.header["story"]["copies"]] == ["a"] * 3
    assert len(findings.leads) == 3
