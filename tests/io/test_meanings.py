"""Cells that could be misread one by one, and that the rest of their column explains."""

import datetime as dt
import io
import json

import numpy as np
import polars as pl
import pytest

import skewcube
from skewcube.errors import InputError
from skewcube.io.load import load_table
from skewcube.io.options import ReadOptions


def read(cells, separator=",", **options):
    text = pl.DataFrame({"v": cells, "row": "r"}).write_csv(separator=separator)
    return load_table(io.BytesIO(text.encode()), ReadOptions(header_row=1, **options))


def values(cells, separator=",", **options):
    return read(cells, separator, **options).frame["v"].to_list()


@pytest.mark.parametrize("form", ["%d/%m/%y", "%d.%m.%y", "%d-%b-%y", "%b-%y"])
@pytest.mark.parametrize("span", [(1945, 1999), (1921, 1999), (1950, 2008), (1995, 2024)])
def test_two_digit_years_get_their_century(form, span):
    day = 1 if form == "%b-%y" else 25
    days = [dt.date(year, year % 12 + 1, day) for year in range(span[0], span[1] + 1)]
    assert values([own.strftime(form) for own in days]) == days


@pytest.mark.parametrize("span", [(1945, 1965), (1920, 2019), (2020, 2060)])
def test_a_century_in_doubt_is_refused(span):
    days = [dt.date(year, 3, 25) for year in range(span[0], span[1] + 1)]
    cells = [day.strftime("%d/%m/%y") for day in days]
    with pytest.raises(InputError, match=r"century .* --first-year"):
        values(cells)
    assert values(cells, first_year=span[0]) == days


def test_days_are_not_taken_for_years():
    with pytest.raises(InputError, match="year comes before"):
        values([f"24/01/{day:02}" for day in range(1, 32)])


@pytest.mark.parametrize(
    "cells",
    [
        ["1939-", "1950", "1960"],
        ["1939-", "1945-", "(1950)", "1960"],
        ["18-", "19", "20"],
        ["1,2", "1,10", "3", "2,4"],
        ["1,2", "1,3", "1", "2"],
        ["3.8", "3.9", "3.10", "3.11"],
        ["1.1", "1.10"],
        ["2008-09", "2009-10", "2010-11"],
        ["Dec-01", "Dec-02", "Dec-03"],
        ["Jan-05", "Jan-12", "Feb-02"],
        ["2024-01-01 10:00-11:00", "2024-01-01 11:00-12:00"],
        ["2024-01-01 10:00 CST", "2024-01-01 10:00 IST"],
        ["USD 5", "EUR 5"],
        ["C$5", "US$5"],
        ["[0, 10]", "[10, 20]"],
    ],
)
def test_cells_that_stay_text(cells):
    assert values(cells * 10) == cells * 10


def test_ticked_answers_between_semicolons():
    for cells in (["1,2", "1,10", "3"], ["1,2", "3"] * 30 + ["1,2,3"]):
        assert values(cells, ";") == cells
    assert values(["1,2", "3"], ";") == values(["1,2", "3"], decimal=",") == [1.2, 3]


def test_a_late_version_keeps_the_column_as_text():
    assert values(["3.9"] * 100_000 + ["3.10"] * 5000)[-1] == "3.10"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["5,-", "6,50", "1.200,–"], [5, 6.5, 1200]),
        (["CHF 5.-", "CHF 1'200.50"], [5, 1200.5]),
        (["R$ 1.234,50", "-R$ 2,00"], [1234.5, -2]),
        (["5.25 USD", "7 USD"], [5.25, 7]),
        (["₩5", "₩7"], [5, 7]),
        (["$ (1,234.00)", "($2.00)", "$3.00"], [-1234, -2, 3]),
        (["12.50-", "3.00"], [-12.5, 3]),
        (["12-", "30-", "7"], [-12, -30, 7]),
        (["1.5", "2.50", "3.25"], [1.5, 2.5, 3.25]),
        (["0,5", "1,25"], [0.5, 1.25]),
        (['["a", "b"]', "['c']", "['d' 'e']", "[]"], [["a", "b"], ["c"], ["d", "e"], []]),
    ],
)
def test_other_spellings(cells, expected):
    assert values(cells) == expected


@pytest.mark.parametrize(
    "form", ["%b-%Y", "%B %Y", "%b. %Y", "%Y-%m", "%Y/%m", "%m/%Y", "%YM%m", "%Y %b", "%b-%y"]
)
def test_months_are_dates(form):
    months = [dt.date(year, month, 1) for year in range(2008, 2016) for month in range(1, 13)]
    assert values([month.strftime(form) for month in months]) == months


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-05 15:30:00 GMT+5:30",
        "2024-01-05 12:00:00 UTC+2",
        "2024-01-05 05:00:00-05",
        "2024-01-05T11:00:00+01:00[Europe/Paris]",
        "2024-01-05 10:00:00 +0000 UTC",
        "Fri, 05 Jan 2024 10:00:00 GMT",
        "05/Jan/2024:02:00:00 -0800",
    ],
)
def test_zones(cell):
    assert values([cell]) == [dt.datetime(2024, 1, 5, 10, tzinfo=dt.UTC)]


@pytest.fixture(scope="module")
def loans():
    random, rows = np.random.default_rng(0), 60_000
    rate = random.uniform(2, 10, rows).round(2)
    kind = random.choice(["", "Exempt", "NA"], rows, p=[0.94, 0.03, 0.03])
    is_number = kind == ""
    chance = np.where(is_number, np.where(rate >= 8, 0.3, 0.1), np.where(kind == "NA", 0.1, 0.5))
    return pl.DataFrame(
        {
            "rate": np.where(is_number, rate.astype(str), kind),
            "branch": random.choice(["a", "b"], rows),
            "denied": random.random(rows) < chance,
        }
    )


@pytest.mark.parametrize("name", ["one.csv", "one.jsonl", "folder"])
def test_a_word_among_numbers_is_a_value_beside_the_ranges(loans, tmp_path, name):
    path = tmp_path / name
    if name == "folder":
        path.mkdir()
        for part, rows in loans.group_by(pl.col("rate") == "Exempt"):
            rows.write_csv(path / f"{part[0]}.csv")
    else:
        (loans.write_csv if name == "one.csv" else loans.write_ndjson)(path)
    result = skewcube.find(path, target="denied")
    found = {" and ".join(map(str, own.conditions)): own for own in result}
    assert found["rate = Exempt"].mask(path).sum() == (loans["rate"] == "Exempt").sum()
    assert any(words.startswith("rate >= ") for words in found)
    assert all(own.mask(path).sum() == own.rows for own in found.values())
    result.to_html(tmp_path / "report.html")
    assert len(result.check(path)) == len(result)
    assert "Exempt" in json.dumps(result.to_dict())


def test_a_word_that_appears_is_drift(loans, tmp_path):
    loans.write_csv(tmp_path / "now.csv")
    loans.filter(pl.col("rate") != "Exempt").write_csv(tmp_path / "before.csv")
    result = skewcube.compare(tmp_path / "now.csv", tmp_path / "before.csv", columns=["rate"])
    assert [str(own.conditions[0]) for own in result] == ["rate = Exempt"]


def test_an_open_year_is_a_word():
    table = read(["1939-"] * 50 + [str(year) for year in range(1940, 2000)])
    assert table.words == {"v": ("1939-",)} and table.frame["v"].min() == 1940
