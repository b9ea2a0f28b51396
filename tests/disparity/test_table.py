"""The table of groups: its values, references, marks and flags."""

from math import comb, inf

import numpy as np
import polars as pl
import pytest
from fair_tables import by_chance, confounded

import skewcube
from skewcube import InputError, OptionError, fairness
from skewcube.measures.metrics import CLASSES, METRICS

CONTRACT = ["group", "metric", "rows", "value", "reference"]
CONTRACT += ["ratio", "low", "high", "p_adjusted", "flagged"]


def tallied(**groups):
    """Rows for groups that are given as (selected, rows)."""
    labels = [name for name, (_, rows) in groups.items() for _ in range(rows)]
    selected = [at < some for some, rows in groups.values() for at in range(rows)]
    return pl.DataFrame({"g": [None if own == "none" else own for own in labels], "y": selected})


def by_group(result, column):
    return dict(result.table.select("group", column).rows())


@pytest.mark.parametrize("name", ["compas", "adult"])
def test_values_equal_fairlearn(name, real_table):
    theirs = pytest.importorskip("fairlearn.metrics")
    if name == "compas":
        table = pl.read_parquet(real_table("compas_binned")).rename({"class": "truth"})
    else:
        scores = pl.read_parquet(real_table("adult_scores"))["score"]
        table = pl.read_parquet(real_table("adult")).with_columns(
            truth=(pl.col("income") == ">50K").cast(int), predicted=(scores > 0.5).cast(int)
        )
    ours = fairness(table, "predicted", "truth", ["race", "sex"], contexts=False).table
    values = {
        (group, metric): own for group, metric, own in ours["group", "metric", "value"].rows()
    }
    compared = 0
    for columns in (["race"], ["sex"], ["race", "sex"]):
        frame = theirs.MetricFrame(
            metrics={own: getattr(theirs, own) for own in ours["metric"].unique()},
            y_true=table["truth"].to_numpy(),
            y_pred=table["predicted"].to_numpy(),
            sensitive_features=table[columns].to_pandas(),
        )
        for labels, row in frame.by_group.iterrows():
            group = " and ".join(map("{} = {}".format, columns, np.atleast_1d(labels), strict=True))
            for metric, value in row.items():
                # Where a metric covers no row, fairlearn gives 0 and we give no value.
                assert (values[group, metric] or 0) == pytest.approx(value, abs=1e-12)
                compared += 1
    assert compared == len(ours)


def test_compas_opens_with_propublicas_pattern(compas):
    opening = " ".join(repr(fairness(compas, "predicted", "class", "race")).splitlines()[:12])
    assert "False positive rate: higher for race = Afr-Am" in opening
    assert "False negative rate: higher for race = Cauc" in opening


def test_every_rate_equals_the_plain_audits():
    table = by_chance(0, [0.5, 0.3])
    rates = [name for name, own in METRICS.items() if own.predictions == CLASSES]
    ours = fairness(table, "selected", "truth", "group", metrics=rates, contexts=False).table
    rows = table.filter(group="g1")
    for metric, value in ours.filter(group="group = g1")["metric", "value"].rows():
        assert value == pytest.approx(
            skewcube.audit(rows, "truth", "selected", metric).overall.value
        )


def test_the_second_of_three_groups_is_flagged_though_none_is_far_from_overall():
    result = fairness(tallied(a=(600, 1000), b=(450, 1000), c=(520, 1000)), "y", groups="g")
    assert result.table.columns[:10] == CONTRACT
    assert result.table["flagged"].to_list() == [False, True, False]
    assert result.table["ratio"].to_list() == pytest.approx([1, 0.75, 52 / 60])
    assert set(result.table["reference"]) == {"g = a"}


def test_the_p_value_is_fishers_times_the_correction():
    tail = sum(comb(40, own) * comb(50, 40 - own) for own in range(11)) / comb(90, 40)
    result = fairness(tallied(a=(30, 50), b=(10, 40)), "y", groups="g")
    assert by_group(result, "p_adjusted") == {"g = a": None, "g = b": pytest.approx(2 * tail / 0.9)}


@pytest.mark.parametrize(
    ("b", "options", "flagged"),
    [
        ((4000, 10_000), {}, False),
        ((3999, 10_000), {}, True),
        ((2, 8), {}, False),
        ((2, 8), {"alpha": None}, True),
    ],
)
def test_a_flag_needs_both_the_ratio_and_the_test(b, options, flagged):
    assert fairness(tallied(a=(5000, 10_000), b=b), "y", groups="g", **options).flagged == flagged


def test_small_groups_and_missing_labels_are_marked_and_are_never_the_reference():
    result = fairness(tallied(a=(500, 1000), b=(1, 1), none=(180, 200)), "y", groups="g")
    assert result.table.select("group", "rows", "small", "missing", "reference").rows() == [
        ("g = a", 1000, False, False, "g = a"),
        ("g = b", 1, True, False, "g = a"),
        ("g is missing", 200, False, True, "g = a"),
    ]
    assert "g: 200" in repr(result)


def test_against_names_the_reference_of_a_column_and_of_its_intersections():
    table = by_chance(0, [0.6, 0.3, 0.2])
    result = fairness(table, "selected", groups=["group", "sex"], against={"group": "g1"})
    references = by_group(result, "reference")
    assert references["group = g0"] == "group = g1"
    assert references["group = g0 and sex = f"].startswith("group = g1 and")
    assert not by_group(result, "flagged")["group = g0"]
    assert by_group(result, "flagged")["group = g2"]


def test_numbers_are_cut_into_bins_that_against_can_name():
    table = by_chance(0, [0.5])
    result = fairness(
        table, "selected", groups="years", bins={"years": [10]}, against={"years": 25}
    )
    assert by_group(result, "rows")["years < 10"] == (table["years"] < 10).sum()
    assert set(result.table["reference"]) == {"years >= 10"}


def test_codes_and_ranks_keep_a_group_each():
    table = pl.DataFrame({"g": [1, 2, 5, *range(10, 19)] * 10, "y": [0, 1, 1, 1, 0] * 24})
    assert fairness(table, "y", groups="g").table["rows"].to_list() == [10] * 12
    with pytest.raises(OptionError, match="never holds"):
        fairness(table, "y", groups="g", against={"g": 3})
    pandas = pytest.importorskip("pandas")
    ranks = pandas.Categorical(["low", "high"] * 60, ["low", "high", "top"], ordered=True)
    result = fairness(pandas.DataFrame({"g": ranks}), table["y"], groups="g")
    assert result.table["group"].to_list() == ["g = low", "g = high"]


def test_scores_with_none_above_the_median_say_so():
    result = fairness({"g": ["a", "b"] * 50, "y": [1, 2, 3, 3, 3] * 20}, "y", groups="g")
    assert "set threshold" in result.notes[0]


def test_a_column_of_hundreds_of_values_keeps_each():
    table = pl.DataFrame({"g": [f"v{at:03}" for at in range(600) for _ in range(1 + at % 3)]})
    result = fairness(table, np.arange(len(table)) % 2, groups="g")
    assert result.table["rows"].to_list() == [1, 2, 3] * 200


@pytest.mark.parametrize("rate", [0.2, 0.8])
@pytest.mark.parametrize(
    ("yes", "no"), [(1, 0), ("yes", "no"), ("hired", "not hired"), ("advance", "reject")]
)
def test_the_favourable_class_does_not_depend_on_which_is_rarer(rate, yes, no):
    table = by_chance(0, [rate, rate / 2])
    result = fairness(table["group",], np.where(table["selected"], yes, no), groups="group")
    assert by_group(result, "flagged") == {"group = g0": False, "group = g1": True}
    assert f"The favourable decision is y_pred = {yes}." in repr(result)


def test_an_adverse_decision_harms_those_who_get_more_of_it():
    result = fairness(tallied(a=(600, 1000), b=(400, 1000)), "y", groups="g", adverse=True)
    assert by_group(result, "flagged") == {"g = a": True, "g = b": False}
    assert by_group(result, "ratio")["g = a"] == pytest.approx(1.5)


@pytest.mark.parametrize("kind", ["whole", "real", "close"])
def test_scores_count_above_the_exact_median(kind):
    random, rows = np.random.default_rng(0), 200_000
    group = random.integers(0, 2, rows)
    score = random.normal(size=rows) - 0.5 * group
    score = {"whole": np.rint(score), "real": score, "close": 1 + np.exp(9 * score) / 1e9}[kind]
    result = fairness({"g": group, "score": score}, "score", groups="g")
    above = score > np.median(score)
    assert result.to_dict()["threshold"] == np.median(score)
    assert result.table["observed"].to_list() == [above[group == own].sum() for own in (0, 1)]
    assert "Scoring rate" in repr(result)


def test_a_threshold_turns_probabilities_into_decisions(scored):
    table = scored(0)
    cut = fairness(table, "chance", "truth", "region", threshold=0.5, contexts=False)
    assert cut.table.equals(fairness(table, "guess", "truth", "region", contexts=False).table)


def test_a_row_with_no_truth_counts_toward_the_selection_rate_only():
    table = by_chance(0, [0.5]).with_columns(truth=pl.when("selected").then("truth"))
    result = fairness(table, "selected", "truth", "group")
    assert result.table["rows"][0] == len(table)
    assert result.table["rows"][1:].sum() == table["selected"].sum()
    assert "truth is missing in" in result.notes[0]


def test_a_reference_with_no_errors_gives_an_endless_ratio_that_saves(tmp_path):
    result = fairness(tallied(a=(0, 100), b=(40, 100)), "y", [False] * 200, "g")
    rows = result.table.filter(group="g = b")
    assert rows.filter(metric="false_positive_rate")["ratio", "flagged"].row(0) == (inf, True)
    assert rows.filter(metric="false_negative_rate")["rows", "value"].row(0) == (0, None)
    result.save(tmp_path / "saved.json")
    assert skewcube.load(tmp_path / "saved.json").table.equals(result.table)


def test_a_controlled_ratio_is_mantel_and_haenszels():
    table = confounded(0, "category", 0.5)[0]
    above = below = 0.0
    for rows in table.partition_by("department"):
        women, men = (rows.filter(sex=own)["selected"] for own in "fm")
        above += women.sum() * len(men) / len(rows)
        below += men.sum() * len(women) / len(rows)
    result = fairness(table, "selected", groups="sex", control="department")
    assert by_group(result, "ratio")["sex = f"] == pytest.approx(above / below)
    assert by_group(result, "raw_ratio")["sex = f"] < 0.7 * above / below


def test_a_gap_is_found_where_one_cell_of_the_controls_fills_many_strata():
    random, rows = np.random.default_rng(0), 6000
    is_usual, is_woman = random.random(rows) < 0.4, random.random(rows) < 0.2
    job, town = (random.integers(1, 80, rows) * ~is_usual for _ in range(2))
    hired = random.random(rows) < np.where(is_woman, 0.25, 0.5)
    table = {"job": job.astype(str), "town": town.astype(str), "woman": is_woman, "y": hired}
    result = fairness(table, "y", groups="woman", control=["job", "town"], contexts=False)
    assert result.table.filter("flagged")["ratio"].to_list() == [pytest.approx(0.5, abs=0.06)]


def test_a_control_can_turn_a_gap_round():
    table = pl.concat(
        [
            tallied(a=(540, 900), b=(80, 100)).with_columns(job=pl.lit("easy")),
            tallied(a=(10, 100), b=(270, 900)).with_columns(job=pl.lit("hard")),
        ]
    )
    assert by_group(fairness(table, "y", groups="g"), "flagged")["g = b"]
    alike = fairness(table, "y", groups="g", control="job")
    assert by_group(alike, "flagged") == {"g = a": True, "g = b": False}


def test_groups_with_nothing_alike_are_not_assessed():
    table = tallied(a=(60, 100), b=(10, 100)).with_columns(job="g")
    result = fairness(table, "y", groups="g", control="job")
    assert by_group(result, "ratio")["g = b"] is None
    assert "no two groups could be compared" in repr(result)


def test_weights_give_weighted_rates_and_their_scale_plays_no_part():
    table = by_chance(0, [0.5, 0.3])
    one, scaled = (
        fairness(table, "selected", groups="group", weights=table["weight"] * own, contexts=False)
        for own in (1, 1000)
    )
    rows = table.filter(group="g1")
    assert one.table["value"][1] == pytest.approx(
        np.average(rows["selected"], weights=rows["weight"])
    )
    assert one.table["p_adjusted"][1] == pytest.approx(scaled.table["p_adjusted"][1], rel=1e-5)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"groups": None}, OptionError, "protected columns"),
        ({"groups": "grop"}, InputError, "Did you mean 'group'"),
        ({"groups": np.zeros(3)}, OptionError, "a list of names"),
        ({"groups": "selected"}, OptionError, "both y_pred and a group"),
        ({"control": "group"}, OptionError, "both a group and a control"),
        ({"against": "g0"}, OptionError, "maps a column"),
        ({"against": {"sex": "m"}}, OptionError, "no group"),
        ({"against": {"group": "G0"}}, OptionError, "Did you mean 'g0'"),
        ({"metrics": "fpr"}, OptionError, "needs y_true"),
        ({"metrics": "brier"}, OptionError, "use audit"),
        ({"metrics": []}, OptionError, "empty"),
        ({"threshold": 0.5}, OptionError, "is for scores"),
        ({"y_pred": "weight", "event": 1}, OptionError, "set threshold"),
        ({"y_pred": "region"}, InputError, "3 classes"),
        ({"y_pred": [None] * 2000}, InputError, "no values"),
        ({"dept": 2}, OptionError, "no option 'dept'"),
    ],
)
def test_bad_input_gets_a_clear_error(options, error, message):
    with pytest.raises(error, match=message):
        fairness(by_chance(0, [0.5, 0.5]), **{"y_pred": "selected", "groups": "group"} | options)


@pytest.mark.parametrize(
    ("name", "given", "flagged"),
    [
        ("deny", {}, "b"),
        ("high_risk", {}, "b"),
        ("not_denied", {}, "a"),
        ("hired", {}, "a"),
        ("deny", {"adverse": False}, "a"),
        ("deny", {"event": 0}, "b"),
    ],
)
def test_a_column_named_for_a_harm_is_adverse(name, given, flagged):
    table = {"g": ["a"] * 500 + ["b"] * 500, name: [1] * 100 + [0] * 400 + [1] * 300 + [0] * 200}
    result = fairness(table, name, groups="g", **given)
    assert result.table.filter("flagged")["group"].to_list() == [f"g = {flagged}"]
