"""An index that was saved with a sorted table is no subgroup of it."""

import numpy as np
import polars as pl
import pytest

import skewcube


def sorted_by_outcome(name, numbers):
    rows = len(numbers)
    colour = np.random.default_rng(0).choice(["red", "blue"], rows)
    return pl.DataFrame({name: numbers, "colour": colour, "sold": np.arange(rows) < rows // 4})


def named(findings):
    return {condition.column for own in findings for condition in own.conditions}


@pytest.mark.parametrize("name", ["Unnamed: 0", "rownames", "RowNumber", "PassengerId", "column_1"])
@pytest.mark.parametrize("rows", [500, 70_000])
def test_an_index_is_skipped(name, rows):
    findings = skewcube.find(sorted_by_outcome(name, np.arange(rows)), "sold")
    assert not findings
    assert findings.skipped == {name: "it only numbers the rows"}


def test_the_index_of_a_filtered_frame_is_skipped():
    assert not skewcube.find(sorted_by_outcome("index", 7 * np.arange(500)), "sold")


def test_a_file_that_pandas_saved_gives_the_findings_of_its_frame(tmp_path):
    frame = sorted_by_outcome("colour", np.arange(500)).to_pandas()
    frame.to_csv(tmp_path / "saved.csv")
    assert not skewcube.find(tmp_path / "saved.csv", "sold")


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("day", np.arange(500)),
        ("column_1", 7 * np.arange(500)),
        ("user_id", np.arange(500) // 2),
        ("user_id", np.append(np.full(30, 5), np.arange(30, 200_000))),
    ],
)
def test_other_numbers_are_searched(name, numbers):
    assert name in named(skewcube.find(sorted_by_outcome(name, numbers), "sold", unit=None))


@pytest.mark.parametrize("options", [{"columns": ["id", "colour"]}, {"bins": {"id": 4}}])
def test_an_index_that_is_asked_for_is_searched(options):
    findings = skewcube.find(sorted_by_outcome("id", np.arange(500)), "sold", **options)
    assert "id" in named(findings)
