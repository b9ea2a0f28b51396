"""The result as JSON, as tables and as text."""

import copy
import json
import pickle

import polars as pl
import pytest

import skewcube


@pytest.fixture(scope="module")
def findings(orders):
    return skewcube.find(orders, "late")


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_the_saved_keys(findings):
    saved = strict(findings.to_json())
    assert saved == findings.to_dict()
    assert (saved["format"], saved["rows"], saved["complete"]) == (2, 6000, True)
    assert {"question", "options", "skipped"} <= saved.keys()
    leads = [own["lead"] for own in saved["findings"]]
    assert leads == sorted(leads, reverse=True) and leads[0] and not leads[-1]
    for own in saved["findings"]:
        assert own["skew"] == pytest.approx(own["observed"] / own["expected"] - 1)
        assert own["interval"][0] <= own["observed"] / own["rows"] <= own["interval"][1]
        assert own["p_adjusted"] <= 0.05 and len(own["parents"]) == 2 ** len(own["conditions"]) - 1


@pytest.mark.parametrize(
    ("values", "condition"),
    [
        (["a", "1"], {"value": "1"}),
        ([False, True], {"value": True}),
        ([0, 1], {"value": 1}),
        ([20, 30], {"from": 30, "below": None, "only": 30}),
        ([2.5, 1.5], {"from": None, "below": 2.5, "only": 1.5}),
        (["a", None], {"missing": True}),
    ],
)
def test_a_saved_condition_keeps_its_type(values, condition):
    saved = skewcube.find({"x": values * 50, "y": [0, 1] * 50}, "y").to_dict()["findings"][0]
    assert json.dumps(saved["conditions"]) == json.dumps([{"column": "x", **condition}])


def test_an_infinite_skew_is_null(tmp_path):
    findings = skewcube.find({"x": ["a", "b"] * 50}, reference={"x": {"a": 1, "b": 0}})
    findings.save(tmp_path / "saved.json")
    assert strict((tmp_path / "saved.json").read_text())["findings"][0]["skew"] is None
    assert findings[0].skew == skewcube.load(tmp_path / "saved.json")[0].skew == float("inf")


def test_tables_have_a_row_for_each_finding(findings):
    table = findings.to_polars()
    assert table.select("subgroup", "rows", "skew", "lead").rows() == [
        (str(own), own.rows, own.skew, own.lead) for own in findings
    ]
    pytest.importorskip("pandas")
    assert pl.from_pandas(findings.to_pandas()).cast(table.schema).equals(table)


def test_copies_are_equal_and_hold_no_rows(findings, orders):
    assert pickle.loads(pickle.dumps(findings)) == copy.deepcopy(findings) == findings
    assert pickle.loads(pickle.dumps(findings[-1])) == findings[-1]
    assert len(pickle.dumps(skewcube.find(pl.concat([orders] * 30), "late", depth=1))) < 20_000


def test_changing_the_dict_leaves_the_findings_alone(findings):
    before = findings.to_json()
    findings.to_dict()["options"].clear()
    assert findings.to_json() == before


def test_the_repr_gives_the_leads_and_the_way_to_the_rest(findings):
    text = repr(findings)
    assert all(str(lead) in text and f"{lead.rows:,} rows" in text for lead in findings.leads)
    assert f"of {len(findings)} in all" in text and ".to_polars()" in text


@pytest.mark.parametrize("path", ["absent/saved.json", "~no such user/saved.json", ".", "\0", None])
def test_paths_that_lead_nowhere(findings, tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(skewcube.InputError, match="Cannot write"):
        findings.save(path)
    with pytest.raises(skewcube.InputError):
        skewcube.load(path)
