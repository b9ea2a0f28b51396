"""Each metric of an audit, against fairlearn and against counts by hand."""

import numpy as np
import polars as pl
import pytest
from fairlearn import metrics as fair
from naive import GRID
from sklearn import metrics as sk

import skewcube
from skewcube.errors import InputError, OptionError

FEATURES = ["region", "age", "member"]
PLANTED = "region = north and age = 20"


def complement(score, **fixed):
    return lambda *columns, **given: 1 - score(*columns, **fixed, **given)


PEERS = {
    "error": ("truth", "guess", sk.zero_one_loss),
    "false_positive_rate": ("truth", "guess", fair.false_positive_rate),
    "false_negative_rate": ("truth", "guess", fair.false_negative_rate),
    "false_discovery_rate": ("truth", "guess", complement(sk.precision_score)),
    "false_omission_rate": ("truth", "guess", complement(sk.precision_score, pos_label=0)),
    "selection_rate": ("truth", "guess", fair.selection_rate),
    "log_loss": ("truth", "chance", sk.log_loss),
    "absolute_error": ("amount", "estimate", sk.mean_absolute_error),
    "squared_error": ("amount", "estimate", sk.mean_squared_error),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("metric", PEERS)
def test_values_equal_fairlearn(scored, metric, weighted):
    table, (truth, guess, score) = scored(0, 2000), PEERS[metric]
    weights = np.random.default_rng(1).uniform(0.2, 5, table.height) if weighted else None
    groups = {"columns": ["region", "age"], "categorical": ["age"], "weights": weights}
    everything = {"min_skew": 1e-9, "alpha": None, "minimality": "none"}
    findings = skewcube.audit(table, truth, guess, metric, **groups, **everything)
    frame = fair.MetricFrame(
        metrics=score,
        y_true=table[truth].to_numpy(),
        y_pred=table[guess].to_numpy(),
        sensitive_features=table.select("region", "age").to_pandas(),
        sample_params={"sample_weight": weights},
    )
    ours = {tuple(c.value for c in f.conditions): f.value for f in findings if f.parents[1:]}
    assert len(ours) == 12
    assert ours == pytest.approx(frame.by_group.to_dict(), rel=1e-9)
    assert findings.overall.value == pytest.approx(frame.overall, rel=1e-9)


@pytest.mark.parametrize("metric", [name for name in PEERS if name != "selection_rate"])
def test_the_planted_group_is_the_one_higher_lead(scored, metric):
    findings = skewcube.audit(scored(0), *PEERS[metric][:2], metric, columns=FEATURES)
    assert [str(own) for own in findings.leads if own.skew > 0] == [PLANTED]


def test_compas_false_positives(compas):
    findings = skewcube.audit(compas, "class", "predicted", "false_positive_rate", **GRID)
    assert (findings.overall.observed, findings.overall.rows, len(findings)) == (297, 3363, 14)
    young = next(own for own in findings if str(own) == 'age = "<25" and #prior = ">3"')
    assert (young.rows, round(young.skew, 3), round(young.p_adjusted, 4)) == (26, 5.968, 0.0079)
    assert findings.explain(str(young), compas).p_adjusted == pytest.approx(young.p_adjusted)


def test_compas_holds_the_top_rows_of_divexplorer(compas):
    options = {"depth": 4, "alpha": None, "minimality": "none"}
    findings = skewcube.audit(compas, "class", "predicted", "fpr", **options)
    listed = {
        str(own): (own.observed, own.rows, round(own.value - own.expected_value, 4))
        for own in findings
    }
    assert listed['age = 25-45 and race = Afr-Am and sex = Male and #prior = ">3"'] == (
        69,
        224,
        0.2197,
    )
    assert listed['age = 25-45 and race = Afr-Am and #prior = ">3"'] == (79, 264, 0.2109)
    assert listed['age = 25-45 and charge = F and race = Afr-Am and #prior = ">3"'] == (
        56,
        193,
        0.2018,
    )


def test_error_over_many_classes():
    truth = ["cat", "dog", "eel", "fox"] * 100
    guess = truth[:300] + ["cat"] * 100
    findings = skewcube.audit({"camera": ["a"] * 300 + ["b"] * 100}, truth, guess)
    assert (str(findings[0]), findings[0].observed, findings[0].expected) == (
        "camera = b",
        75,
        18.75,
    )


def test_one_class_against_the_rest():
    truth = ["cat", "dog", "eel", "fox"] * 100
    arguments = ({"camera": ["a"] * 300 + ["b"] * 100}, truth, truth[:300] + ["cat"] * 100, "fpr")
    with pytest.raises(InputError, match="name the positive one with event"):
        skewcube.audit(*arguments)
    lead = skewcube.audit(*arguments, event="cat")[0]
    assert (lead.rows, lead.observed, lead.expected_value) == (75, 75, 0.25)


def test_calibration_expects_the_predicted_events():
    """Group b has the highest rate, and was predicted to."""
    table = {"group": ["a"] * 1000 + ["b"] * 1000 + ["c"] * 1000}
    truth = np.concatenate([np.arange(1000) < events for events in (100, 800, 200)])
    (finding,) = skewcube.audit(table, truth, np.repeat([0.1, 0.8, 0.1], 1000), "calibration")
    assert (str(finding), finding.observed) == ("group = c", 200)
    assert (finding.expected, finding.skew) == pytest.approx((100, 1))


def test_a_bias_over_all_rows_is_a_note_and_no_finding():
    table = {"group": ["a", "b"] * 2000}
    findings = skewcube.audit(table, np.arange(4000) < 800, np.full(4000, 0.1), "calibration")
    assert (len(findings), findings.overall.skew) == (0, pytest.approx(1))
    assert "times the predicted events" in findings.notes[0]


def test_a_numeric_target_is_set_against_its_mean():
    table = {"plan": ["a"] * 300 + ["b"] * 100, "cost": [1, 2, 3] * 100 + [8, 12] * 50}
    lead = skewcube.find(table, "cost")[0]
    assert (str(lead), lead.observed, lead.expected, lead.value) == ("plan = b", 1000, 400, 10)


def test_one_huge_loss_is_no_finding():
    cost = np.random.default_rng(0).uniform(1, 2, 2000)
    cost[0] = 1e9
    assert len(skewcube.find({"plan": ["a", "b"] * 1000}, cost)) == 0


@pytest.mark.parametrize("metric", ["error", "selection_rate", "fnr"])
def test_names_and_arrays_agree_and_neither_is_searched(scored, metric):
    table = scored(0).select(*FEATURES, "truth", "guess")
    named = skewcube.audit(table, "truth", "guess", metric)
    arrays = (table["truth"].to_numpy(), table["guess"].to_list())
    assert list(named) == list(skewcube.audit(table.select(FEATURES), *arrays, metric))
    assert [own["column"] for own in named.header["search"]["columns"]] == FEATURES


def test_a_column_given_as_a_series_is_not_searched(scored):
    table = scored(0).select(*FEATURES, "truth", "guess").to_pandas()
    findings = skewcube.audit(table, table["truth"], table["guess"])
    assert [own["column"] for own in findings.header["search"]["columns"]] == FEATURES


def test_rows_without_an_outcome_are_left_out_and_counted(scored):
    table = scored(0).select(*FEATURES, "truth", "guess")
    gaps = table.with_columns(truth=pl.when(pl.int_range(pl.len()) >= 100).then("truth"))
    findings = skewcube.audit(gaps, "truth", "guess")
    assert list(findings) == list(skewcube.audit(table[100:], "truth", "guess"))
    assert findings.notes == ["100 rows were left out because truth or guess is missing."]


@pytest.mark.parametrize("rest", [["a", "b"], ["a"]])
def test_groups_with_no_negatives_are_named(rest):
    table = {"site": rest * (400 // len(rest)) + ["c"] * 50}
    arguments = (table, [0, 0, 1, 1] * 100 + [1] * 50, [0, 1, 1, 1, 0] * 90)
    findings = skewcube.audit(*arguments, "false_positive_rate")
    assert findings.unassessed == {"site = c": 50}
    assert "site = c" in repr(findings)
    assert skewcube.audit(*arguments, "false_negative_rate").unassessed == {}


@pytest.mark.parametrize("options", [{}, {"weights": "weight"}])
def test_intersections_with_no_negatives_are_named(options):
    random = np.random.default_rng(0)
    race, sex, age = (random.integers(0, count, 4000) for count in (3, 2, 4))
    pair, triple = (race == 2) & (sex == 0), (race == 0) & (sex == 1) & (age == 3)
    truth = (random.random(4000) < 0.4) | pair | triple
    table = {"race": np.array(list("abc"))[race], "sex": np.array(list("fm"))[sex], "age": age}
    table |= {"weight": np.full(4000, 2.5)} if options else {}
    asked = (table, truth, random.random(4000) < 0.3, "fpr")
    named = {"race = c and sex = f": pair.sum()}
    assert skewcube.audit(*asked, depth=2, **options).unassessed == named
    named["race = a and sex = m and age = 3"] = triple.sum()
    assert skewcube.audit(*asked, **options).unassessed == named


def test_missing_values_and_ranges_with_no_negatives_are_named():
    table = {"age": [20, 30] * 200 + [70] * 30 + [None] * 20, "job": ["a", "b"] * 215 + [None] * 20}
    findings = skewcube.audit(table, [0, 0, 1, 1] * 100 + [1] * 50, [0, 1, 1] * 150, "fpr")
    assert findings.unassessed == {"age = 70": 30, "age is missing": 20, "job is missing": 20}


@pytest.mark.parametrize(
    ("truth", "guess", "metric", "message"),
    [
        ([0, 1] * 4, [0.2, 0.9] * 4, "error", "holds fractions"),
        ([0, 1] * 4, ["no", "yes"] * 4, "error", "same labels"),
        ([0, 1] * 4, [-1, 1] * 4, "fpr", "same labels"),
        ([0, 1] * 4, [0.2, 1.5] * 4, "log_loss", "probabilities from 0 to 1"),
        (["bad", "good"] * 4, [0.2, 0.9] * 4, "calibration", "Say with event which class"),
        ([0, 1] * 4, [0, 1] * 3, "error", "6 values, but the table has 8"),
        ([1, 1] * 4, [0, 1] * 4, "fpr", "No row counts"),
        ([0, 1] * 4, [0, float("inf")] * 4, "squared_error", "infinity"),
        (["a", "b"] * 4, [0, 1] * 4, "absolute_error", "must be a number"),
        ([0, 1] * 4, [0, 1] * 4, "auc", "no metric 'auc'"),
        (None, [0, 1] * 4, "error", "needs y_true and y_pred"),
    ],
)
def test_bad_input_is_named(truth, guess, metric, message):
    with pytest.raises((InputError, OptionError), match=message):
        skewcube.audit({"group": list("aabbccdd")}, truth, guess, metric)


def test_a_series_in_another_order_than_its_table_is_refused():
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame({"group": ["a", "b"] * 200})
    wrong, shuffled = table["group"] == "b", table.sort_values("group")
    with pytest.raises(InputError, match="index in another order"):
        skewcube.audit(shuffled, y_true=[False] * 400, y_pred=wrong)
    assert len(skewcube.audit(shuffled, [False] * 400, wrong.loc[shuffled.index])) == 2


def test_an_array_goes_by_its_role_in_messages():
    with pytest.raises(InputError, match=r"^y_pred holds fractions"):
        skewcube.audit({"group": ["a", "b"]}, y_true=[0, 1], y_pred=[0.3, 0.6])
