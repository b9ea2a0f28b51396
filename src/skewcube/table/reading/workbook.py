"""One sheet of a workbook as a grid of text."""

import io
import zipfile
from pathlib import Path
from typing import Any

import polars as pl

from skewcube.errors import InputError, LimitError, OptionError, choices
from skewcube.runtime.optional import require
from skewcube.table.options import ReadOptions, spelled
from skewcube.table.reading.files import File, blaming
from skewcube.table.reading.grids import HeldGrid, null_rows, tidied
from skewcube.table.reading.layout import SAMPLE_ROWS, find_layout
from skewcube.table.reading.table import Wanted, listed

MAX_WORKBOOK_BYTES = 2 << 30


def sheet_grid(file: File, read: ReadOptions, wanted: Wanted) -> HeldGrid:
    fastexcel = require("fastexcel", "excel")
    content = file.whole()
    with blaming(file.name, fastexcel.FastExcelError):
        _check_size(file.name, content)
        # By content, because the library would otherwise trust the file's ending.
        book = fastexcel.read_excel(content.read_bytes() if isinstance(content, Path) else content)
        sheet = _chosen(book, file.name, read.sheet)
        cells = tidied(_cells(book, sheet))
    head = cells.head(min(cells.height, SAMPLE_ROWS + (read.header_row or 0)))
    layout = find_layout(file.name, head.fill_null("").rows(), read, wanted)
    if not layout.names:
        return HeldGrid(file.name, layout, pl.DataFrame())
    cells = cells.slice(layout.start)
    if read.skip_footer:
        empty = null_rows(cells)
        filled = range(cells.height) if empty is None else (~empty).arg_true().to_list()
        cells = cells.head(filled[-read.skip_footer] if len(filled) >= read.skip_footer else 0)
    columns = [
        _plain_dates(column).alias(name) for name, column in zip(layout.names, cells, strict=True)
    ]
    return HeldGrid(file.name, layout, pl.DataFrame(columns), notes=list(layout.notes))


def _check_size(name: str, content: Path | bytes) -> None:
    source = content if isinstance(content, Path) else io.BytesIO(content)
    if zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_WORKBOOK_BYTES:
            raise LimitError(
                f"{name} unpacks to {size / 2**30:,.1f} GiB, and the limit for a workbook is "
                f"{MAX_WORKBOOK_BYTES >> 30} GiB. Save the sheet as CSV."
            )


def _chosen(book: Any, source: str, asked: str | int | None) -> str:
    names: list[str] = book.sheet_names
    if asked in names:
        return str(asked)
    if asked is not None:
        if str(asked).isdecimal() and 1 <= int(asked) <= len(names):
            return names[int(asked) - 1]
        raise OptionError(f"{source} has no sheet {asked!r}. {choices(asked, names)}")
    if len(names) == 1:
        return names[0]
    sheets = (book.load_sheet(name, header_row=None, n_rows=1, dtypes="string") for name in names)
    filled = [sheet.name for sheet in sheets if sheet.width and sheet.visible == "visible"]
    if len(filled) > 1:
        raise InputError(
            f"{source} has the sheets {listed(filled, 20)}. Choose one, as in "
            f"{spelled('sheet', filled[0])}."
        )
    return (filled or names)[0]


def _cells(book: Any, sheet: str) -> pl.DataFrame:
    """Every cell as text. The library rounds numbers as it prints them, so they are read twice."""

    def load(dtype: str) -> pl.DataFrame:
        loaded = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)
        return pl.DataFrame(loaded) if loaded.width else pl.DataFrame()

    def exact(text: pl.Series, number: pl.Series) -> pl.Series:
        rounded = text.cast(pl.Float64, strict=False) != number
        return number.cast(pl.String).zip_with(rounded.fill_null(False), text)

    return pl.DataFrame([exact(*pair) for pair in zip(load("string"), load("float"), strict=True)])


def _plain_dates(cells: pl.Series) -> pl.Series:
    """A sheet stores a date as its midnight, and a time of day on a day before 1900."""
    if not cells.str.contains(r"^\d{4}-\d\d-\d\d ").any():
        return cells
    cells = cells.str.replace(r"^1899-12-3[01] ", "")
    has_clock = cells.str.contains(r"^\d{4}-\d\d-\d\d ") & ~cells.str.ends_with(" 00:00:00")
    return cells if has_clock.any() else cells.str.strip_suffix(" 00:00:00")
