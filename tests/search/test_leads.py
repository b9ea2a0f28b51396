"""Leads account for the other findings, and each adds to the rest."""

import numpy as np
from naive import GRID

import skewcube
from skewcube import find


def texts(findings):
    return [str(own) for own in findings.leads]


def test_leads_equal_least_squares_on_masks():
    flights = skewcube.datasets.flights()
    findings, late = find(flights, "late", **GRID), flights["late"].to_numpy()
    leads, centred = findings.leads, lambda own: (mask := own.mask(flights)) - mask.mean()
    design = np.column_stack([centred(own) for own in leads])
    amounts = np.linalg.lstsq(design, late - late.mean())[0]
    assert len(leads) > 3
    assert all(amount * own.skew > 0 for amount, own in zip(amounts, leads, strict=True))
    others = [own for own in findings if not own.lead]
    owners = [(np.sign(own.skew) * (centred(own) @ design) * amounts).argmax() for own in others]
    assert [own.explained_by for own in others] == owners


def test_two_overlapping_groups_give_two_leads_and_no_mirror():
    random = np.random.default_rng(0)
    table = {name: random.choice(list("wxyz"), 30_000) for name in "abc"}
    rate = 0.1 + 0.3 * (table["a"] == "w") + 0.2 * (table["b"] == "x")
    findings = find(table, random.random(30_000) < rate, True)
    assert texts(findings) == ["a = w", "b = x"]
    assert all(str(findings[own.explained_by])[0] == str(own)[0] for own in findings[2:8])


def test_a_group_that_is_truly_low_leads_beside_a_high_one():
    random = np.random.default_rng(0)
    group = random.choice(list("abcdefgh"), 30_000)
    rate = 0.2 + 0.3 * (group == "a") - 0.15 * (group == "h")
    assert texts(find({"g": group}, random.random(30_000) < rate, True)) == ["g = a", "g = h"]


def test_a_gap_that_holds_inside_and_outside_a_lead_is_a_lead_too(compas):
    leads = skewcube.audit(compas, "class", "predicted", "false_positive_rate").leads
    assert "race = Afr-Am" in [str(own) for own in leads if own.skew > 0]


def test_a_proxy_goes_under_its_cause():
    random = np.random.default_rng(0)
    cause = random.random(20_000) < 0.3
    table = {"cause": cause, "proxy": cause ^ (random.random(20_000) < 0.1)}
    findings = find(table, random.random(20_000) < 0.1 + 0.3 * cause, True)
    assert texts(findings) == ["cause = True"]
    assert "proxy = True" in map(str, findings)


def test_a_strong_low_group_leads_and_is_not_tacked_on_to_the_others():
    random, rows = np.random.default_rng(0), 30_000
    school, years = random.integers(8, 19, rows), random.integers(40, size=rows)
    part_time = random.random(rows) < 0.1
    wage = np.exp(0.09 * school + 0.02 * years - part_time + random.normal(0, 0.5, rows))
    leads = texts(find({"school": school, "years": years, "part_time": part_time}, wage))
    assert "part_time = True" in leads
    assert sum("part_time = False" in own for own in leads) <= 2


def test_a_leads_interval_leaves_out_the_value_that_it_was_set_against():
    findings = find(skewcube.datasets.flights(), "late")
    days = [own for own in findings.leads if own.units == (1,)]
    assert days and not any(own.interval[0] < own.expected_value < own.interval[1] for own in days)


def test_a_long_tail_of_slight_leads_is_cut_and_many_equal_ones_are_not():
    random = np.random.default_rng(0)
    group, big = random.integers(300, size=200_000), random.random(200_000) < 0.2
    table, draws = {"g": group.astype(str), "big": big}, random.random(200_000)
    for boost, leads in ((0, 30), (0.5, 20)):
        events = draws < 0.1 + 0.3 * (group < 30) + boost * big
        assert len(find(table, events, True, direction="higher", **GRID).leads) == leads


def test_a_seed_that_is_sharpened_into_another_group_still_leads_its_own():
    random = np.random.default_rng(0)
    new, card = random.random(40_000) < 0.4, random.random(40_000) < 0.3
    shop = random.choice(list("abcdefghij"), 40_000)
    rates = 0.08 + 0.25 * new * card + 0.25 * new * np.isin(shop, list("abcd"))
    table = {"new": new, "card": card, "shop": shop}
    findings = find(table, random.random(40_000) < rates, depth=2, min_skew=1.3)
    assert texts(findings) == ["new = True and shop in {a, b, c, d}", "new = True and card = True"]
