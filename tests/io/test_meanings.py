"""Cells that could be misread one by one, and that the rest of their column explains."""

import datetime as dt
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from naive_report import run_filter

import skewcube
from skewcube.errors import InputError
from skewcube.io.load import load_table
from skewcube.io.options import ReadOptions
from skewcube.report.filters import finding_filter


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


@pytest.fixture(scope="module")
def loans_file(loans, tmp_path_factory):
    loans.write_csv(path := tmp_path_factory.mktemp("loans") / "loans.csv")
    return path


@pytest.mark.parametrize("target", ["denied", None])
def test_findings_on_a_word_among_numbers_can_be_saved_and_opened(loans_file, tmp_path, target):
    result = skewcube.find(loans_file, target)
    result.save(tmp_path / "saved.json")
    opened = skewcube.load(tmp_path / "saved.json")
    assert any("rate = Exempt" in str(own) for own in opened) and opened == result
    opened.to_html(tmp_path / "report.html")
    assert len(opened.check(loans_file)) == len(result)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("rate = Exempt", lambda rate, kind: kind == "Exempt"),
        ("rate != Exempt", lambda rate, kind: rate > 0),
        ("rate >= 8", lambda rate, kind: rate >= 8),
        ("3 <= rate < 4", lambda rate, kind: (rate >= 3) & (rate < 4)),
        ("rate != 5", lambda rate, kind: (kind != "NA") & (rate != 5)),
        ("rate in {5, Exempt}", lambda rate, kind: (kind == "Exempt") | (rate == 5)),
        ("rate is missing", lambda rate, kind: kind == "NA"),
        ("rate is not missing", lambda rate, kind: kind != "NA"),
    ],
)
def test_masks_and_filters_tell_words_from_numbers(loans, loans_file, text, wanted):
    rate = loans["rate"].cast(float, strict=False).to_numpy()
    rows = wanted(rate, loans["rate"].to_numpy()) & (loans["branch"] == "a").to_numpy()
    result = skewcube.find(loans_file, "denied")
    subgroup = result.explain(f"{text} and branch = a", loans_file)
    assert subgroup.mask(loans_file).tolist() == rows.tolist()
    assert subgroup.mask(pd.read_csv(loans_file)).tolist() == rows.tolist()
    for dialect in ("pandas", "polars", "sql"):
        code = finding_filter(result.header, subgroup.conditions, dialect)
        for frame in (loans, pl.read_csv(loans_file, null_values="NA", infer_schema_length=None)):
            selected = run_filter(code, dialect, frame.with_row_index())
            assert sorted(selected["index"].to_list()) == np.flatnonzero(rows).tolist()


def test_all_the_numbers_beside_a_word_are_not_called_the_rows_with_a_value(loans, tmp_path):
    rates = pl.when(pl.col("branch") == "a").then("rate").otherwise(pl.lit("Exempt"))
    full = loans.filter(pl.col("rate") != "NA").select(rate=rates)
    full.with_columns(denied=pl.col("rate") != "Exempt").write_csv(path := tmp_path / "full.csv")
    found = {str(own): own for own in skewcube.find(path, "denied")}
    assert "rate is not missing" not in found
    assert found["rate != Exempt"].rows == found["rate != Exempt"].mask(path).sum()


def sizes_file(folder, is_risky):
    random = np.random.default_rng(0)
    sizes = random.choice([*map(str, range(30)), "many", "many", "NA"], 8000)
    late = random.random(8000) < np.where(is_risky(sizes), 0.6, 0.1)
    pl.DataFrame({"size": sizes, "late": late}).write_csv(path := folder / "sizes.csv")
    return path


@pytest.mark.parametrize(
    ("risky", "options", "wanted"),
    [
        (lambda own: own == "many", {"target": "late", "categorical": "size"}, "size = many"),
        (lambda own: own == "NA", {"target": "late", "categorical": "size"}, "size is missing"),
        (lambda own: np.isin(own, ["3", "17"]), {"target": "late"}, "size in {3, 17}"),
        (lambda own: own == "many", {"reference": "uniform"}, "late = False"),
    ],
)
def test_a_word_among_numbers_is_never_counted_as_missing(tmp_path, risky, options, wanted):
    result = skewcube.find(path := sizes_file(tmp_path, risky), **options)
    assert wanted in map(str, result.leads)
    assert all(own.mask(path).sum() == own.rows for own in result)


def test_a_word_among_numbers_that_are_categories_is_one_too(tmp_path):
    path = sizes_file(tmp_path, lambda own: own == "many")
    audit = skewcube.fairness(path, "late", groups="size", categorical="size", contexts=False)
    assert {"size = many", "size is missing"} <= set(audit.table["group"])
    assert np.isfinite(skewcube.PIDScore(categorical="size").fit(path).score_samples(path)).all()


def test_numbers_held_as_text_get_a_note_unless_they_are_codes(loans):
    codes = pl.int_range(10_000, 10_000 + pl.len()).cast(str)
    (note,) = skewcube.find(loans.with_columns(zip=codes), "denied").notes
    assert note.startswith("Column 'rate' holds numbers as text.")


def test_a_mask_reads_the_dates_that_a_frame_holds_as_text(tmp_path):
    days = np.datetime64("2024-01-01") + np.arange(3000) % 100
    table = pl.DataFrame({"day": days, "late": days > np.datetime64("2024-03-01")})
    table.write_csv(path := tmp_path / "days.csv")
    lead = skewcube.find(path, "late").leads[0]
    assert lead.mask(pl.read_csv(path)).tolist() == table["late"].to_list()


def test_a_word_that_appears_is_drift(loans, tmp_path):
    loans.write_csv(tmp_path / "now.csv")
    loans.filter(pl.col("rate") != "Exempt").write_csv(tmp_path / "before.csv")
    result = skewcube.compare(tmp_path / "now.csv", tmp_path / "before.csv", columns=["rate"])
    assert [str(own.conditions[0]) for own in result] == ["rate = Exempt"]


def test_an_open_year_is_a_word():
    table = read(["1939-"] * 50 + [str(year) for year in range(1940, 2000)])
    assert table.words == {"v": ("1939-",)} and table.frame["v"].min() == 1940
