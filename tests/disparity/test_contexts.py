"""Where a gap is wider, and the same audit however the rows arrive."""

import json

import numpy as np
import polars as pl
import pytest
from fair_tables import confounded
from polars.testing import assert_frame_equal

import skewcube
from skewcube import InputError, fairness
from skewcube.disparity.tally import Tallier


def hiring(chance, seed=0, rows=12_000):
    """`chance` gives each row's, from whether it is a woman's and whether it is in the north."""
    random = np.random.default_rng(seed)
    sex, region = random.choice(["f", "m"], rows), random.choice(["east", "north", "south"], rows)
    return pl.DataFrame(
        {
            "sex": sex,
            "region": region,
            "years": random.integers(0, 30, rows),
            "able": random.random(rows) < 0.5,
            "hired": random.random(rows) < chance(sex == "f", region == "north"),
        }
    )


@pytest.fixture(scope="module")
def northern():
    return hiring(lambda woman, north: 0.5 - 0.2 * (woman & north))


def test_no_search_begins_after_the_time_limit(northern, monkeypatch):
    monkeypatch.setattr("skewcube.disparity.contexts.search", None)
    result = fairness(northern, "hired", "able", groups="sex", time_limit=1e-6)
    assert not result.complete and not result.findings
    assert "time_limit was reached before 3 of 3 searches for contexts." in result.notes
    assert_frame_equal(
        result.table, fairness(northern, "hired", "able", "sex", contexts=False).table
    )


def test_the_contexts_found_before_the_time_limit_need_no_pass_over_the_table(
    northern, monkeypatch
):
    now, count = [-np.inf], Tallier.count
    rows = []

    def late(self, contexts, table, side):
        rows.append(table.frame.height)
        now[0] = np.inf if any(contexts) else now[0]
        return count(self, contexts, table, side)

    monkeypatch.setattr("skewcube.runtime.deadline.monotonic", lambda: now[0])
    monkeypatch.setattr(Tallier, "count", late)
    table = northern.with_columns(sex=pl.when(pl.col("years") < 2).then(None).otherwise("sex"))
    result = fairness(table, "hired", "able", groups="sex", time_limit=60, threads=1)
    assert not result.complete and len(result.findings) == 1
    assert rows[0] == len(table) > rows[1] and len(rows) == 2


def test_searches_side_by_side_on_their_own_rows_equal_passes_over_the_table(northern):
    northern = northern.with_columns(senior=pl.col("years") > 20)
    asked = {"y_true": "able", "groups": ["sex", "senior"], "control": "years"}
    held = fairness(northern, "hired", **asked)
    assert held.findings
    assert held.to_dict() == fairness(northern, "hired", **asked, memory_limit=1e9).to_dict()


def test_a_gap_in_one_region_is_flagged_though_the_total_passes(northern):
    result = fairness(northern, "hired", groups="sex")
    (found,) = result.findings
    assert (str(found), found.group, found.flagged) == ("region = north", "sex = f", True)
    women, men = (northern.filter(found.mask(northern), sex=own)["hired"] for own in "fm")
    assert (found.rows, found.value) == (len(women), pytest.approx(women.mean()))
    assert found.difference == pytest.approx(women.mean() - men.mean())
    assert found.low < found.ratio < found.high < 0.8 < found.overall_ratio
    assert result.flagged and not result.table["flagged"].any()
    assert result.findings.to_polars()["context"].to_list() == ["region = north"]


def test_opposite_gaps_behind_an_even_total_are_both_found():
    table = hiring(lambda woman, north: 0.4 + woman * np.where(north, -0.3, 0.15))
    found = fairness(table, "hired", groups="sex").findings
    harmed = {(own.group, table.filter(own.mask(table))["region"][0] == "north") for own in found}
    assert harmed == {("sex = f", True), ("sex = m", False)}


@pytest.mark.parametrize(
    "chance",
    [
        lambda woman, north: 0.4 - 0.15 * woman + 0.3 * north,
        lambda woman, north: (0.3 + 0.5 * north) * (1 - 0.4 * woman),
    ],
)
def test_one_shift_or_one_factor_for_everybody_has_no_context(chance):
    result = fairness(hiring(chance), "hired", groups="sex")
    assert result.flagged and not result.findings


def test_where_a_gap_closes_is_not_a_context():
    table = hiring(lambda woman, north: 0.5 - 0.25 * (woman & ~north))
    found = fairness(table, "hired", groups="sex").findings
    assert found and not any("north" in table.filter(own.mask(table))["region"] for own in found)


def test_rows_with_no_gap_are_not_taken_for_a_gap_turned_round():
    tables = (confounded(seed, "number", 0.0)[0] for seed in range(60))
    assert not any(fairness(own, "selected", groups="sex", control="x0").findings for own in tables)


def test_a_context_that_a_control_explains_is_dropped():
    random, rows = np.random.default_rng(0), 20_000
    woman, north = random.random((2, rows)) < 0.5
    senior = random.random(rows) < np.where(north, np.where(woman, 0.1, 0.9), 0.5)
    hired = random.random(rows) < np.where(senior, 0.7, 0.2)
    table = {"woman": woman, "north": north, "senior": senior, "hired": hired}
    assert fairness(table, "hired", groups="woman").findings
    alike = fairness(table, "hired", groups="woman", control="senior")
    assert not alike.findings and not alike.flagged


def test_error_rates_and_binned_groups_have_contexts(northern):
    table = northern.with_columns(age=pl.when(sex="f").then(60).otherwise(20) + pl.col("years") / 3)
    result = fairness(table.drop("sex"), "hired", "able", "age", metrics="fnr", bins={"age": [50]})
    assert [(str(own), own.group) for own in result.findings] == [("region = north", "age >= 50")]


@pytest.mark.parametrize(
    "options", [{"exclude": "region"}, {"columns": "years"}, {"contexts": False}]
)
def test_the_search_can_be_narrowed_and_the_table_stays(northern, options):
    result = fairness(northern, "hired", groups="sex", **options)
    assert not result.findings
    assert result.table.equals(fairness(northern, "hired", groups="sex").table)


@pytest.mark.parametrize("form", ["csv", "parts", "pandas", "dask", "counts"])
def test_every_form_of_the_rows_gives_the_same_audit(northern, form, tmp_path):
    table = northern.with_columns(
        team_id=pl.int_range(pl.len()) % 50 * 7, years=pl.col("years") // 10
    )
    asked = {"y_pred": "hired", "y_true": "able", "groups": "sex", "control": "years"}
    data, options = tmp_path, {"memory_limit": 1000}
    if form == "csv":
        table.write_csv(data := tmp_path / "rows.csv")
    elif form == "parts":
        for number, part in enumerate(table.sort("sex", "able").iter_slices(2500)):
            part.write_parquet(tmp_path / f"{number}.parquet")
    elif form == "counts":
        data, options = table.group_by(table.columns).len(), {"counts": "len"}
    else:
        data = table.to_pandas()
        if form == "dask":
            data = pytest.importorskip("dask.dataframe").from_pandas(data, npartitions=3)
    ours, plain = fairness(data, **asked, **options), fairness(table, **asked)
    assert plain.findings and plain.to_dict()["units"]
    assert_frame_equal(ours.table, plain.table)
    assert_frame_equal(ours.findings.to_polars(), plain.findings.to_polars())


def test_a_cluster_gives_the_same_audit(northern):
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 1, "processes": False, "dashboard_address": None}
    with distributed.Client(**settings) as client:
        ours = fairness(northern, "hired", groups="sex", client=client)
    assert ours == fairness(northern, "hired", groups="sex")


def test_the_command_writes_each_form_and_fails_on_a_flagged_context(northern, command, tmp_path):
    northern.write_csv(rows := tmp_path / "rows.csv")
    asked = ("fairness", rows, "--y-pred", "hired", "--groups", "sex", "--against", "sex=m")
    result = fairness(northern, "hired", groups="sex", against={"sex": "m"})
    shown = command(*asked, "--report", tmp_path / "page.html")
    assert shown.status == 0 and "region = north  (flagged)" in shown.out
    assert "region = north" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert command(*asked, "--fail-on-findings").status == 1
    assert command(*asked, "--fail-on-findings", "--no-contexts").status == 0
    as_csv = command(*asked, "--format", "csv")
    assert_frame_equal(pl.read_csv(as_csv.out.encode()), result.table)
    assert "region = north" in as_csv.err
    command(*asked, "--output", saved := tmp_path / "saved.json")
    assert skewcube.load(saved) == result
    assert skewcube.load(saved).findings == result.findings
    for refused in (command("check", saved, rows), command(*asked, "race=White")):
        assert refused.status == 2 and "Traceback" not in refused.err


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved.pop("metrics"),
        lambda saved: saved["table"][0].update(ratio="many"),
        lambda saved: saved["table"][0].update(metric="other"),
        lambda saved: saved["table"][0].update(low=None),
        lambda saved: saved["findings"][0].update(conditions=[{"column": "a"}]),
    ],
)
def test_a_damaged_file_is_refused(northern, damage, tmp_path):
    saved = fairness(northern, "hired", groups="sex").to_dict()
    damage(saved)
    (tmp_path / "saved.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="damaged"):
        skewcube.load(tmp_path / "saved.json")
