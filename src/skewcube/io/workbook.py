"""One sheet of a workbook as a grid of text."""

import datetime as dt
import io
import struct
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import ZipFile

import polars as pl

from skewcube.errors import InputError, LimitError, OptionError, choices
from skewcube.io.extent import Place, check_sheet, checked_ods
from skewcube.io.files import File, blaming
from skewcube.io.grids import CellGrid
from skewcube.io.layout import SAMPLE_ROWS, find_layout
from skewcube.io.options import ReadOptions, spelled
from skewcube.io.table import Wanted, listed
from skewcube.runtime.optional import require

MAX_WORKBOOK_BYTES = 2 << 30


def sheet_grid(file: File, read: ReadOptions, wanted: Wanted) -> CellGrid:
    rows, merged = _sheet(file, read.sheet)
    head = [[_text(x).strip() for x in row] for row in rows[: SAMPLE_ROWS + (read.header_row or 0)]]
    layout = find_layout(file.name, head, read, wanted)
    for (top, left), (bottom, right) in merged:
        # A heading or a footnote that runs across the table is not a value of each column.
        if top >= layout.start and (bottom > top or 2 * (right - left) < len(layout.names)):
            for row in rows[top : bottom + 1]:
                if row is not rows[top] and row[left : left + 1] != [""]:
                    break  # In an .ods file from pandas, a range may overrun the next.
                row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
    rows = rows[layout.start :]
    if read.skip_footer:
        filled = [place for place, row in enumerate(rows) if any(str(x).strip() for x in row)]
        rows = rows[: ([0] * read.skip_footer + filled)[-read.skip_footer]]
    columns = {name: _texts([row[at] for row in rows]) for at, name in enumerate(layout.names)}
    return CellGrid(file.name, layout, list(layout.notes), pl.DataFrame(columns))


def _sheet(file: File, asked: str | int | None) -> tuple[list[list], list[tuple[Place, Place]]]:
    """The rows of the chosen sheet, or of the only one in use, and its merged ranges."""
    calamine = require("python_calamine", "excel")
    with file.open() as stream:
        content = stream.read()
    with blaming(file.name, calamine.CalamineError, ParseError, struct.error):
        archive = ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        if archive and sum(own.file_size for own in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise LimitError(
                f"{file.name} unpacks to more than {MAX_WORKBOOK_BYTES >> 30} GiB, the limit for a "
                "workbook. Save the sheet as CSV."
            )
        is_ods = archive and "content.xml" in archive.namelist()
        merged = checked_ods(archive, file.name) if archive and is_ods else {}
        book = calamine.load_workbook(io.BytesIO(content))
        names = book.sheet_names
        visible = calamine.SheetVisibleEnum.Visible
        shown = [own.name for own in book.sheets_metadata if own.visible == visible]
        if asked is not None:
            known = {str(place): name for place, name in enumerate(names, 1)}
            if asked not in names and str(asked) not in known:
                raise OptionError(f"{file.name} has no sheet {asked!r}. {choices(asked, names)}")
            shown = [asked if asked in names else known[str(asked)]]
        for name in shown if archive else ():
            check_sheet(archive, names.index(name), f"Sheet {name!r} of {file.name}")  # type: ignore[arg-type]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in shown)
        filled = [sheet for sheet in sheets if sheet.height]
    if len(filled) > 1:
        raise InputError(
            f"{file.name} has the sheets {listed([own.name for own in filled], 20)}. Choose one, "
            f"as in {spelled('sheet', filled[0].name)}."
        )
    for sheet in filled:
        ranges = merged[sheet.name] if is_ods else sheet.merged_cell_ranges
        return sheet.to_python(skip_empty_area=False), ranges
    return [], []


def _texts(cells: Sequence[Any]) -> pl.Series:
    kinds = set(map(type, cells))
    if dt.time in kinds and not kinds.isdisjoint([dt.date, dt.datetime]):
        cells = [_length(cell) for cell in cells]
    return pl.Series(list(map(_text, cells)), dtype=pl.String)


def _length(cell: Any) -> Any:
    """Times of day that run past midnight are lengths, counted from the start of 1900 or 1904."""
    if isinstance(cell, dt.time):
        cell = dt.datetime.combine(dt.date(1904, 1, 1), cell)
    if not isinstance(cell, dt.date) or cell.year > 1904:
        return cell
    start = dt.datetime(1904, 1, 1) if cell.year == 1904 else dt.datetime(1899, 12, 31)
    return dt.datetime.fromisoformat(str(cell)) - start


def _text(cell: Any) -> str:
    if isinstance(cell, dt.timedelta):
        return f"{cell.days} days {cell - dt.timedelta(cell.days)}"
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
