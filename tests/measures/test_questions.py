"""Signed means, ratios, forecasts and formulas, as users ask for them."""

import json

import numpy as np
import polars as pl
import pytest
from naive import GRID
from sklearn import metrics as sk

import skewcube
from skewcube import InputError, OptionError, audit, find


def values(findings):
    return {str(own): own.value for own in findings}


@pytest.fixture(scope="module")
def shop():
    random, rows = np.random.default_rng(0), 6000
    region, size = random.choice(["east", "north", "south"], rows), random.integers(4, size=rows)
    hit, forecast = (region == "north") & (size == 1), random.lognormal(3, 1, rows)
    visits = random.integers(1, 30, rows)
    return pl.DataFrame(
        {
            "region": region,
            "size": size,
            "change": random.normal(np.where(hit, -2, 0.5)),
            "forecast": forecast,
            "sales": forecast * random.normal(np.where(hit, 0.5, 1), 0.05),
            "visits": visits,
            "orders": random.binomial(visits, np.where(hit, 0.05, 0.2)),
            "status": np.where(random.random(rows) < np.where(hit, 0.02, 0.3), 503, 200),
            "weight": random.uniform(1, 3, rows),
            "count": random.integers(1, 4, rows),
        }
    )


FEATURES = {"columns": ["region", "size"]}
QUESTIONS = {
    "signed": {"target": "change"},
    "ratio": {"target": "sales", "per": "forecast"},
    "tallies": {"target": "orders", "per": "visits"},
    "forecast": {"target": "sales", "expected": "forecast"},
    "signed forecast": {"target": "change", "expected": "weight"},
    "condition": {"target": "status >= 500"},
}
HIT = "region = north and size = 1"


@pytest.mark.parametrize("weighing", [{}, {"weights": "weight"}, {"counts": "count"}], ids=str)
@pytest.mark.parametrize("name", QUESTIONS)
def test_each_question_saves_checks_explains_and_streams(shop, name, weighing, tmp_path, command):
    question = QUESTIONS[name] | weighing
    findings = find(shop, **question, **FEATURES)
    (lead,) = (own for own in findings.leads if own.skew < 0)
    assert str(lead) == HIT
    rows = shop.filter(lead.mask(shop)).with_columns(
        (pl.col("status") >= 500).alias("status >= 500")
    )
    weights = rows[next(iter(weighing.values()))] if weighing else pl.Series([1.0] * len(rows))
    below = weights * rows[question["per"]] if "per" in question else weights
    assert lead.value == pytest.approx((weights * rows[question["target"]]).sum() / below.sum())
    assert lead.interval[0] < lead.value < lead.interval[1]

    findings.save(tmp_path / "saved.json")
    loaded = skewcube.load(tmp_path / "saved.json")
    assert loaded == findings
    assert loaded.check(shop)[list(findings).index(lead)].check.holds
    told = loaded.explain(HIT, shop)
    assert (told.reported, told.p_adjusted) == (True, pytest.approx(lead.p_adjusted))

    (tmp_path / "parts").mkdir()
    for place, part in enumerate(shop.reverse().iter_slices(2500)):
        part.write_parquet(tmp_path / "parts" / f"{place}.parquet")
    flags = [word for key, own in question.items() for word in (f"--{key}", own)]
    flags += ["--columns", "region", "size", "--memory-limit", "0", "--format", "json"]
    assert json.loads(command("find", tmp_path / "parts", *flags).out) == findings.to_dict()


def test_tallies_equal_the_rows_that_they_stand_for(shop):
    rows = shop.with_columns(trial=pl.int_ranges("visits")).explode("trial")
    rows = rows.with_columns(ordered=pl.col("trial") < pl.col("orders"))
    for weights in (None, "weight"):
        tallied = find(shop, "orders", per="visits", weights=weights, **FEATURES)
        assert list(tallied) == list(find(rows, "ordered", True, weights=weights, **FEATURES))


def test_three_services():
    table = {
        "service": list("abc"),
        "requests": [100_000, 20_000, 20_000],
        "errors": [1000, 600, 200],
    }
    (lead,) = find(table, "errors", per="requests").leads
    assert (str(lead), lead.value, lead.rows) == ("service = b", 0.03, 20_000)


def test_a_fall_in_one_place_makes_no_other_high(shop):
    findings = find(shop, "sales", expected="forecast", **FEATURES)
    assert all(own.skew < 0 for own in findings)
    assert findings[0].expected == pytest.approx(
        shop.filter(findings[0].mask(shop))["forecast"].sum()
    )


def test_a_signed_skew_is_the_difference_over_the_deviation(shop):
    findings = find(shop, "change", **FEATURES)
    gap = findings[0].value - shop["change"].mean()
    assert findings[0].skew == pytest.approx(gap / shop["change"].std(ddof=0))
    assert "times" not in repr(findings)
    bias = audit(shop, np.zeros(len(shop)), "change", "bias", **FEATURES)
    assert values(bias) == pytest.approx(values(findings))


def test_a_mean_far_from_zero_gives_the_findings_of_one_near_it(shop):
    far = find(shop, shop["change"].to_numpy() + 1e9, **FEATURES)
    assert values(far) == {
        k: pytest.approx(v + 1e9, abs=1e-5)
        for k, v in values(find(shop, "change", **FEATURES)).items()
    }


def test_an_expression_is_a_target_and_its_columns_are_not_searched(shop):
    table = shop.select("region", "size", "status")
    findings = find(table, pl.col("status") >= 500)
    assert values(findings) == values(find(table, "status", [503]))
    assert "rate of status >= 500" in findings.header["question"]["text"]
    assert all(own.check.holds for own in findings.check(table))
    with pytest.raises(InputError, match="no column 'state'"):
        find(table, pl.col("state") > 1)


def test_an_expression_over_all_rows_sees_them_all_when_streamed(shop, tmp_path):
    for place, part in enumerate(shop.sort("change").iter_slices(2000)):
        part.write_parquet(tmp_path / f"{place}.parquet")
    above = pl.col("change") > pl.col("change").median()
    assert find(tmp_path, above, memory_limit=0, **FEATURES) == find(shop, above, **FEATURES)


def test_a_list_of_events(shop):
    findings = find(shop, "region", ["east", "north"], columns=["change"])
    assert findings.overall.value == pytest.approx((shop["region"] != "south").mean())
    assert "region in {east, north}" in repr(findings)


def test_a_condition_leaves_out_the_rows_that_it_cannot_tell():
    table = {"host": list("ab") * 150, "status": [500, 200, None] * 100}
    assert find(table, "status >= 500").rows == 200


@pytest.mark.parametrize(
    ("question", "error", "message"),
    [
        ({"per": "visits"}, OptionError, "goes with a target"),
        ({"target": "sales", "per": "visits", "expected": "forecast"}, OptionError, "not both"),
        ({"target": "sales", "per": "change"}, InputError, "denominator cannot be negative"),
        ({"target": "sales", "per": np.zeros(6000)}, InputError, "0 in every row"),
        ({"target": "sales", "expected": "region"}, InputError, "forecast must be a number"),
        ({"target": "sales", "per": "visit"}, InputError, "Did you mean 'visits'"),
        ({"target": "statu >= 500"}, InputError, "Did you mean 'status'"),
        ({"target": "status", "event": []}, OptionError, "empty list"),
    ],
)
def test_bad_questions_are_named(shop, question, error, message):
    with pytest.raises(error, match=message):
        find(shop, **question)


def test_a_gap_of_42_against_60():
    table = {"sex": ["f"] * 5000 + ["m"] * 5000}
    hired = np.concatenate([np.arange(5000) < 2100, np.arange(5000) < 3000])
    assert values(audit(table, y_pred=hired, metric="selection_rate")) == {
        "sex = f": 0.42,
        "sex = m": 0.6,
    }


def test_an_event_and_its_opposite_give_the_same_subgroups(orders):
    one, other = (find(orders, "late", event, **GRID) for event in ("yes", "no"))
    assert values(one) == pytest.approx({k: 1 - v for k, v in values(other).items()})


@pytest.mark.parametrize("swapped", [False, True])
def test_calibration_near_one(swapped):
    random = np.random.default_rng(0)
    group = random.choice(list("abcdefghij"), 20_000)
    truth = random.random(20_000) < np.where(group == "a", 0.8, 0.98)
    findings = audit(
        {"g": group}, truth ^ swapped, np.full(20_000, 0.02 if swapped else 0.98), "calibration"
    )
    assert list(map(str, findings)) == ["g = a"]


def test_test_scores():
    random = np.random.default_rng(0)
    group = random.choice(list("abcdefghi"), 8000)
    assert str(find({"g": group}, random.normal(500 + 50 * (group == "a"), 50))[0]) == "g = a"


def test_timeouts_in_one_group():
    random = np.random.default_rng(0)
    group, latency = np.repeat(list("abcdefghij"), 10_000), random.normal(60, 10, 100_000).clip(1)
    latency[:90] = 30_000
    lead = find({"g": group}, latency)[0]
    assert (str(lead), lead.value) == ("g = a", pytest.approx(latency[:10_000].mean()))


@pytest.mark.parametrize("wild", [1e15, 9.97e36, -1e15])
def test_a_wild_value_is_named(wild):
    amounts = np.random.default_rng(0).normal(1, 0.1, 2000)
    amounts[0] = wild
    with pytest.raises(InputError, match=f"{wild:g}".replace("+", r"\+")):
        find({"g": list("ab") * 1000}, amounts)


def test_predictions_that_equal_a_feature_are_a_finding():
    male = np.arange(400) % 2
    findings = audit({"male": male, "predicted": male}, y_pred=male, metric="selection_rate")
    assert values(findings) == {"male = 1": 1, "male = 0": 0}


@pytest.mark.parametrize("labels", [("approved", "denied"), ("b", "a"), ("yes", "no")])
def test_the_event_stays_as_its_share_crosses_a_half(labels):
    for share in (450, 550):
        table = {"g": list("ab") * 500, "y": [labels[0]] * share + [labels[1]] * (1000 - share)}
        assert audit(table, y_pred="y", metric="selection_rate").overall.observed == share
        assert find(table, "y").overall.observed == share


def test_whole_amounts_are_not_taken_for_classes():
    random = np.random.default_rng(0)
    table, truth = {"g": list("ab") * 1000}, random.integers(100, size=2000)
    with pytest.raises(InputError, match="absolute_error"):
        audit(table, truth, truth + random.integers(-3, 4, 2000))
    guesses = np.where(random.random(2000) < 0.7, truth, random.integers(100, size=2000))
    assert audit(table, truth, guesses).overall.value == (truth != guesses).mean()


@pytest.mark.parametrize(
    ("metric", "score"),
    [
        ("accuracy", sk.accuracy_score),
        ("recall", sk.recall_score),
        ("precision", sk.precision_score),
        ("specificity", lambda truth, guess: sk.recall_score(truth, guess, pos_label=0)),
        ("npv", lambda truth, guess: sk.precision_score(truth, guess, pos_label=0)),
        ("brier", sk.brier_score_loss),
    ],
)
def test_named_metrics_equal_scikit_learn(scored, metric, score):
    table, column = scored(0), "chance" if metric == "brier" else "guess"
    findings = audit(table, "truth", column, metric, columns=["region", "age"])
    assert len(findings) > 0
    for own in findings:
        rows = table.filter(own.mask(table))
        assert own.value == pytest.approx(score(rows["truth"], rows[column]))


@pytest.mark.parametrize(
    ("metric", "score"), [("log_loss", sk.log_loss), ("brier", sk.brier_score_loss)]
)
def test_probabilities_of_several_classes(metric, score, tmp_path, command):
    random, classes = np.random.default_rng(0), ["bird", "cat", "dog"]
    group, truth = random.choice(list("abc"), 3000), random.choice(classes, 3000)
    odds = random.random((3000, 3)) + 5 * (truth[:, None] == classes) * (group != "a")[:, None]
    matrix = odds / odds.sum(axis=1, keepdims=True)
    findings = audit({"g": group}, truth, matrix, metric)
    assert findings[0].value == pytest.approx(score(truth[group == "a"], matrix[group == "a"]))
    named = {f"p_{own}": matrix[:, place] for place, own in list(enumerate(classes))[::-1]}
    table = pl.DataFrame({"g": group, "truth": truth, **named})
    for given in (list(named), pl.DataFrame(named)):
        again = audit(table, "truth", given, metric, columns="g")
        assert values(again) == pytest.approx(values(findings))
        assert again.check(table, y_pred=given)[0].check.holds
    table.write_csv(path := tmp_path / "scored.csv")
    flags = [word for name in named for word in ("--y-pred", name)]
    assert "g = a" in command("audit", path, "--y-true", "truth", *flags, "--metric", metric).out
    with pytest.raises(InputError, match="2 columns, but there are 3 classes"):
        audit({"g": group}, truth, matrix[:, :2], metric)


def test_an_array_goes_by_its_role_in_any_message():
    with pytest.raises(InputError) as refusal:
        audit({"g": list("ab")}, [0, 1], [[1], [2, 3]])
    assert "<" not in str(refusal.value)


def test_help_tells_every_option():
    assert "min_skew: The least gap" in skewcube.compare.__doc__
