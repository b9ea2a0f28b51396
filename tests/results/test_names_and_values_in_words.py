import numpy as np
import polars as pl
import pytest

import skewcube
from skewcube.io.load import load_table

STEP = np.arange(3000) % 3
DOSES = pl.DataFrame({"dose": (STEP / 10).astype("f4"), "sick": STEP == 1})


def test_notes_call_an_array_by_its_role():
    truth = np.where(np.arange(3000) < 2, np.nan, STEP == 1)
    findings = skewcube.audit(DOSES["dose",], truth, STEP > 0)
    assert findings.notes == ["2 rows were left out because y_true or y_pred is missing."]


def test_a_narrow_float_category_goes_by_its_short_decimal():
    findings = skewcube.find(DOSES, target="sick", categorical=["dose"])
    assert str(findings[0]) == "dose = 0.1"
    assert findings[0].mask(DOSES).sum() == findings[0].mask({"dose": STEP / 10}).sum() == 1000
    assert findings.check(DOSES)[0].check.holds
    for value in (0.1, np.float32(0.1)):
        assert findings.explain({"dose": value}, DOSES).rows == 1000


def test_the_width_of_a_float_category_is_no_drift():
    assert not skewcube.compare(DOSES["dose",], {"dose": STEP / 10}, categorical=["dose"])


@pytest.mark.parametrize("kind", [float, np.float32])
def test_stated_shares_name_narrow_floats(kind):
    shares = {kind(0): 0.45, kind(0.1): 0.1, kind(0.2): 0.45}
    findings = skewcube.find(DOSES["dose",], reference={"dose": shares})
    assert (str(findings[0]), findings[0].expected) == ("dose = 0.1", pytest.approx(300))
    assert findings.check(DOSES)[0].check.expected == pytest.approx(300)


def test_both_columns_of_predict_proba_get_the_way_out():
    with pytest.raises(skewcube.InputError, match=r"such as \[:, 1\]"):
        skewcube.audit(DOSES, "sick", np.full((3000, 2), 0.5), "calibration")


def test_explain_reads_an_unsearched_column_with_a_backslash_in_its_name():
    table = {"dose": STEP, "sick": STEP == 1, "a\\b": STEP > 0}
    findings = skewcube.find(table, "sick", columns=["dose"])
    assert findings.explain({"a\\b": True}, table).rows == 2000


def test_the_page_says_why_a_group_was_not_assessed(tmp_path):
    truth = (STEP > 0) | (np.arange(3000) == 0)
    findings = skewcube.audit({"x": STEP}, truth, STEP == 1, "fnr", event=True)
    findings.to_html(tmp_path / "page.html")
    assert "covers too few of their rows" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("form", ["polars", "pandas", "lazy", "parquet", "csv"])
def test_a_name_that_polars_takes_for_a_pattern_stays_as_it_is(form, tmp_path):
    pd = pytest.importorskip("pandas")
    columns = {
        "text": [["a", "b", None][step] for step in STEP],
        "number": np.where(STEP == 0, np.nan, STEP / 4),
        "moment": pd.to_datetime(STEP, unit="D", utc=True),
        "level": pd.Categorical(STEP.astype(str), ordered=True),
        "y": np.where(np.arange(3000) < 5, np.nan, STEP == 1),
        "guess": (STEP > 0) * 1.0,
    }

    def results(name):
        table = pd.DataFrame({name(column): values for column, values in columns.items()})
        if form in ("polars", "lazy"):
            table = load_table(table).frame
            table = table.lazy() if form == "lazy" else table
        elif form != "pandas":
            getattr(table, f"to_{form}")(path := tmp_path / f"table.{form}", index=False)
            table = path
        found = skewcube.find(table, name("y"), exclude=[name("guess")])
        assert found[0].mask(table).any()
        audited = skewcube.audit(table, name("y"), name("guess"), "fpr")
        return [repr(own) for own in (found.check(table), audited, skewcube.inspect(table))]

    marked = results("^{}$".format)
    assert "^text$ = b" in marked[0]
    assert [own.replace("^", "").replace("$", "").split() for own in marked] == [
        own.split() for own in results(str)
    ]
