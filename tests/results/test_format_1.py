"""Findings that release 0.1.0 saved open whole, and can still be checked and reported."""

import json
from pathlib import Path

import polars as pl
import pytest

import skewcube

FOLDER = Path(__file__).parent / "format1"


def holds(new, old):
    if isinstance(old, dict):
        return all(key in new and holds(new[key], own) for key, own in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.json")), ids=lambda path: path.stem)
def test_every_key_is_kept_and_every_use_works(path, tmp_path):
    old, findings = json.loads(path.read_text()), skewcube.load(path)
    assert old["format"] == 1
    assert holds(findings.to_dict(), old | {"format": 2})
    findings.save(tmp_path / "again.json")
    assert skewcube.load(tmp_path / "again.json") == findings
    findings.to_html(tmp_path / "report.html")
    rows = pl.read_csv(FOLDER / "rows.csv", try_parse_dates=True)
    given = {"target": (rows["truth"] != rows["guess"]).to_numpy()} if path.stem == "rate" else {}
    checked = findings.check(rows, **given)
    assert [own.check.observed for own in checked] == pytest.approx(
        [own.observed for own in findings]
    )
    assert all(str(own) in repr(findings) for own in findings.leads)
