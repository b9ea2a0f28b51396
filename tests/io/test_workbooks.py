"""What only workbooks hold: lengths of time stored as dates, and cells far from the table."""

import datetime as dt
import struct
import zipfile

import pandas as pd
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


@pytest.mark.parametrize(("ending", "engine"), [("xlsx", "xlsxwriter"), ("ods", "odf")])
def test_merged_ranges_are_filled(tmp_path, ending, engine):
    rows = [("north", "a", 1), ("north", "a", 2), ("north", "b", 3), ("south", "b", 4)]
    frame = pd.DataFrame(rows, columns=["region", "shop", "n"]).assign(x=0.5, y="z")
    frame.set_index(["region", "shop", "n"]).to_excel(tmp_path / f"a.{ending}", engine=engine)
    assert load_table(tmp_path / f"a.{ending}").frame.rows() == [(*row, 0.5, "z") for row in rows]


def test_a_merged_title_is_not_a_header(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:C1", "Sales")
        for place, row in enumerate([["a", "b", "c"], [1, 2, 3], [4, 5, 6]], 1):
            sheet.write_row(place, 0, row)
    assert load_table(path).frame.rows() == [(1, 2, 3), (4, 5, 6)]


def test_a_far_cell_on_an_ods_sheet(tmp_path):
    pd.DataFrame({"a": [1, 2]}).to_excel(tmp_path / "a.ods", engine="odf")
    stray = (
        '<table:table-row table:number-rows-repeated="900000"><table:table-cell/></table:table-row>'
        '<table:table-row><table:table-cell table:number-columns-repeated="90"/>'
        '<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )
    with (
        zipfile.ZipFile(tmp_path / "a.ods") as old,
        zipfile.ZipFile(tmp_path / "b.ods", "w") as new,
    ):
        for name in old.namelist():
            end = b"</table:table>"
            new.writestr(name, old.read(name).replace(end, stray.encode() + end))
    with pytest.raises(LimitError, match="column 91 and row 900,004"):
        load_table(tmp_path / "b.ods")


def write_xlsb(path, cells):
    """The least that the format asks for: one sheet of numbers, by row and column."""

    def record(kind, data=b""):
        return (
            bytes([kind & 127 | 128, kind >> 7] if kind > 127 else [kind])
            + bytes([len(data)])
            + data
        )

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    book = record(156, bytes(8) + text("rId1") + text("data")) + record(144) + record(132)
    sheet = record(148, bytes(16)) + record(145)
    for (row, column), value in cells.items():
        sheet += record(0, struct.pack("<I", row) + bytes(21))
        sheet += record(5, struct.pack("<IId", column, 0, value))
    link = '<Relationships><Relationship Id="rId1" Target="worksheets/sheet1.bin"/></Relationships>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("[Content_Types].xml", "")
        archive.writestr("xl/workbook.bin", book)
        archive.writestr("xl/_rels/workbook.bin.rels", link)
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(146) + record(130))


def test_a_far_cell_on_an_xlsb_sheet(tmp_path):
    path, read = tmp_path / "a.xlsb", ReadOptions(header_row=0)
    write_xlsb(path, {(0, 0): 1.5, (1, 0): 2.5})
    assert load_table(path, read).frame.rows() == [(1.5,), (2.5,)]
    write_xlsb(path, {(0, 0): 1.5, (1, 0): 2.5, (900_000, 90): 1})
    with pytest.raises(LimitError, match="column 91 and row 900,001"):
        load_table(path, read)
