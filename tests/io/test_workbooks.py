"""What only workbooks hold: lengths of time stored as dates, and cells far from the table."""

import datetime as dt

import pytest

from skewcube.errors import LimitError
from skewcube.io.load import load_table
from skewcube.io.options import ReadOptions

pytest.importorskip("python_calamine")
xlsxwriter = pytest.importorskip("xlsxwriter")


def column_as_read(path, values, form, top=0, **settings):
    with xlsxwriter.Workbook(path, settings) as book:
        sheet = book.add_worksheet()
        sheet.write_column(top, 1, ["n", *range(len(values))])
        sheet.write_column(top, 2, ["x", *values], book.add_format({"num_format": form}))
    return load_table(path).frame["x"].to_list()


@pytest.mark.parametrize("date_1904", [False, True])
@pytest.mark.parametrize("top", [0, 3])
@pytest.mark.parametrize(
    ("form", "days"),
    [
        ("[h]:mm:ss", [1.5, 2, 59.5, 60.5, 4000.25]),
        ("[h]:mm:ss", [1, 2, "n/a", None, 3]),
        ("[mm]:ss", [None, 0, 0.25, 1.5 / 86400, -1.25]),
        ("h:mm", [0.25, 0.5, 1.5]),
    ],
)
def test_durations(tmp_path, form, days, top, date_1904):
    lengths = [None if own in (None, "n/a") else dt.timedelta(days=own) for own in days]
    assert column_as_read(tmp_path / "a.xlsx", days, form, top, date_1904=date_1904) == lengths


@pytest.mark.parametrize("date_1904", [False, True])
def test_times_of_day_and_early_dates_are_not_durations(tmp_path, date_1904):
    for form, values in {
        "h:mm": [dt.time(0), dt.time(6, 30)],
        "yyyy-mm-dd": [dt.date(1904, 3, 1), dt.date(1905, 1, 2)],
    }.items():
        assert column_as_read(tmp_path / "a.xlsx", values, form, date_1904=date_1904) == values


@pytest.mark.parametrize("stray", ["XFD1048576", "B1048576", "XFD300"])
def test_a_far_cell_is_refused_unless_it_is_blank_or_on_another_sheet(tmp_path, stray):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        for name, value in {"formatted": None, "stray": "x"}.items():
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, list("abcde"))
            sheet.write_row(1, 0, range(5))
            sheet.write(stray, value, book.add_format({"bold": True}))
    assert load_table(path, ReadOptions(sheet="formatted")).frame.shape == (1, 5)
    for read in (None, ReadOptions(sheet="stray")):
        with pytest.raises(LimitError, match=r"'stray' .* as far as column .* Delete the stray"):
            load_table(path, read)
