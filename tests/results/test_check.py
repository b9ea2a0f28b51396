"""Scoring findings on new rows."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import fisher_exact

import skewcube
from skewcube.errors import InputError, OptionError

FEATURES = ["region", "age", "member"]


def shifts(night_events, night_rows=200):
    """A day shift with 10% events, and a night shift."""
    late = np.concatenate([np.arange(20_000) < 2000, np.arange(night_rows) < night_events])
    return {"shift": ["day"] * 20_000 + ["night"] * night_rows, "late": late}


@pytest.mark.parametrize(
    ("events", "rows", "verdict"),
    [
        (60, 200, "holds"),
        (2400, 20_000, "weaker"),
        (3, 20, "not confirmed"),
        (5, 200, "reversed"),
        (0, 0, "no rows"),
    ],
)
def test_each_verdict(events, rows, verdict, tmp_path):
    checked = skewcube.find(shifts(80), "late", direction="higher").check(shifts(events, rows))
    (finding,) = checked
    assert (finding.check.verdict, finding.check.holds) == (verdict, verdict == "holds")
    assert (finding.observed, finding.check.observed, finding.check.rows) == (80, events, rows)
    table = [[events, rows - events], [2000, 18_000]]
    p = fisher_exact(table, "greater").pvalue
    assert finding.check.p_adjusted == pytest.approx(p, rel=1e-6, abs=0)
    assert checked.to_polars()["verdict"].to_list() == [verdict]
    assert verdict in repr(checked)
    checked.save(tmp_path / "checked.json")
    assert skewcube.load(tmp_path / "checked.json") == checked


ASKED = {
    "independent": lambda t: skewcube.find(t, columns=["region", "truth", "guess"]),
    "uniform": lambda t: skewcube.find(t, reference="uniform", columns=["age", "guess", "chance"]),
    "stated": lambda t: skewcube.find(
        t, reference={"member": {True: 0.2, False: 0.8}}, columns=["member", "truth", "guess"]
    ),
    "target": lambda t: skewcube.find(t, "truth", columns=["chance", *FEATURES]),
    "mean": lambda t: skewcube.find(t, "chance", columns=["truth", *FEATURES]),
    "fpr": lambda t: skewcube.audit(t, "truth", "guess", "fpr", columns=FEATURES),
    "weights": lambda t: skewcube.audit(t, "truth", "guess", columns=FEATURES, weights="amount"),
    "counts": lambda t: skewcube.audit(t, "truth", "guess", columns=FEATURES[:1], counts="age"),
    "loss": lambda t: skewcube.audit(t, "amount", "estimate", "squared_error", columns=FEATURES),
    "calibration": lambda t: skewcube.audit(
        t, "member", "chance", "calibration", columns=["guess"]
    ),
}


@pytest.mark.parametrize("question", ASKED)
def test_the_searched_rows_give_the_searched_numbers(scored, question, tmp_path):
    table = scored(0)
    findings = ASKED[question](table)
    findings.save(tmp_path / "saved.json")
    loaded = skewcube.load(tmp_path / "saved.json")
    assert len(findings) > 0
    assert loaded.check(scored(1)) == findings.check(scored(1))
    for own in loaded.check(table):
        assert own.check.score() == pytest.approx(own.score())
        assert own.check.interval == pytest.approx(own.interval)
        assert own.check.holds
    for own in findings[:5]:
        explained = loaded.explain(str(own), table)
        assert explained.reported
        assert explained.score() == pytest.approx(own.score())
        assert explained.p_adjusted == pytest.approx(own.p_adjusted, abs=0, rel=1e-6)


def test_the_saved_bins_are_used():
    x = np.arange(1000.0)
    lead = skewcube.find({"x": x, "y": x >= 750}, "y").check({"x": x + 500, "y": x >= 500})[0]
    assert (str(lead), lead.check.rows, lead.check.observed) == ("x >= 750", 750, 500)


@pytest.mark.parametrize(
    ("reference", "expected"),
    [(None, 360), ("uniform", 250), ({"a": {True: 0.3, False: 0.7}}, 180)],
)
def test_only_observed_shares_follow_the_new_rows(reference, expected):
    def table(*counts):
        cells = np.repeat(np.arange(4), counts)
        return {"a": cells >= 2, "b": cells % 2 == 1}

    checked = skewcube.find(table(450, 50, 50, 450), reference=reference).check(
        table(300, 100, 100, 500)
    )
    both = next(own.check for own in checked if str(own) == "a = True and b = True")
    assert (both.observed, both.expected) == (500, pytest.approx(expected))


def test_a_comparison_with_the_saved_baseline_or_a_new_one():
    def table(new, rows=1000):
        return {"os": ["new"] * new + ["old"] * (rows - new)}

    findings = skewcube.compare(table(200), table(100, 2000))
    alone = findings.check(table(60, 500))
    assert (alone[0].check.observed, alone[0].check.expected) == (60, pytest.approx(25))
    assert "saved ones" in alone.header["check"]["notes"][0]
    assert alone[0].check == findings.check(table(60, 500), baseline=table(100, 2000))[0].check
    moved = findings.check(table(60, 500), baseline=table(150))[0].check
    assert (moved.expected, moved.verdict) == (pytest.approx(75), "reversed")


def test_estimates_run_high_in_the_search_and_not_in_the_check():
    """Every tenth site has a rate of 0.2, which the search only just detects."""
    random, sites = np.random.default_rng(0), np.repeat(np.arange(100), 150)
    rates = np.where(sites % 10, 0.1, 0.2)
    searched, checked, covered = [], [], []
    for _ in range(30):
        old, new = ({"site": sites, "y": random.random(len(sites)) < rates} for _ in "ab")
        findings = skewcube.find(old, "y", categorical=["site"], direction="higher")
        for own in findings.check(new):
            searched.append(own.value)
            checked.append(own.check.value)
            covered.append(own.check.interval[0] <= 0.2 <= own.check.interval[1])
    assert len(checked) > 50
    assert np.mean(searched) > 0.23
    assert np.mean(checked) == pytest.approx(0.2, abs=0.01)
    assert np.mean(covered) > 0.88


def test_no_findings_check_to_no_findings():
    checked = skewcube.find(shifts(20), "late").check(shifts(80))
    assert (len(checked), checked.header["check"]["holding"]) == (0, 0)


def test_new_rows_with_no_events_confirm_nothing():
    new = shifts(0) | {"late": np.zeros(20_200, bool)}
    assert (
        skewcube.find(shifts(80), "late", direction="higher").check(new)[0].check.verdict
        == "not confirmed"
    )


def test_an_event_that_is_spelled_otherwise_is_refused():
    def spelled(yes, no):
        return shifts(80) | {"late": np.where(shifts(80)["late"], yes, no)}

    with pytest.raises(InputError, match=r"'yes'.*'Yes'"):
        skewcube.find(spelled("yes", "no"), "late").check(spelled("Yes", "No"))
    findings = skewcube.audit(spelled("yes", "no"), None, "late", "selection_rate")
    with pytest.raises(InputError, match=r"'yes'.*'Yes'"):
        findings.check(spelled("Yes", "No"))


def test_arrays_must_be_given_again():
    table = pl.DataFrame(shifts(80))
    findings = skewcube.find(table.drop("late"), table["late"].to_numpy())
    with pytest.raises(OptionError, match="give target="):
        findings.check(table)
    assert findings.check(table, target="late")[0].check.observed == 80


@pytest.mark.parametrize(
    ("new", "arguments", "message"),
    [
        ({"late": [True, False]}, {}, "'shift'"),
        ({"shift": ["day", "night"]}, {}, "'late'"),
        ({"shift": [1, 2], "late": [True, False]}, {}, "'shift'"),
        (shifts(80), {"baseline": shifts(80)}, "Only the findings of a comparison"),
        (shifts(80), {"depth": 2}, "no option 'depth'"),
    ],
)
def test_rows_that_do_not_fit_are_named(new, arguments, message):
    with pytest.raises((InputError, OptionError), match=message):
        skewcube.find(shifts(80), "late", direction="higher").check(new, **arguments)
