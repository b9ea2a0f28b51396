"""One sheet of a workbook as a grid of text."""

from collections.abc import Callable
from datetime import timedelta
from functools import cache, partial
from typing import Any

import polars as pl

from skewcube.errors import InputError, OptionError, choices
from skewcube.io.extent import check_extent, check_size
from skewcube.io.files import File, blaming
from skewcube.io.grids import HeldGrid, null_rows, tidied
from skewcube.io.layout import SAMPLE_ROWS, find_layout
from skewcube.io.options import ReadOptions, spelled
from skewcube.io.table import Wanted, listed
from skewcube.runtime.optional import require

_MOMENT = r"^\d{4}-\d\d-\d\d "
# A sheet counts from 1900 or from 1904, so these moments may stand for lengths of time.
_EARLY_MOMENT = r"^(18\d|190)\d-\d\d-\d\d "
_DAY = timedelta(days=1)


def sheet_grid(file: File, read: ReadOptions, wanted: Wanted) -> HeldGrid:
    fastexcel = require("fastexcel", "excel")
    with file.open() as stream:
        content = stream.read()
    with blaming(file.name, fastexcel.FastExcelError):
        check_size(file.name, content)
        # By content, because the library would otherwise trust the file's ending.
        book = fastexcel.read_excel(content)
        sheet = _chosen(book, file.name, content, read.sheet)
        check_extent(file.name, content, sheet)
        cells = tidied(_cells(partial(book.load_sheet, sheet, header_row=None)))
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


def _chosen(book: Any, source: str, content: bytes, asked: str | int | None) -> str:
    names: list[str] = book.sheet_names
    if asked in names:
        return str(asked)
    if asked is not None:
        if str(asked).isdecimal() and 1 <= int(asked) <= len(names):
            return names[int(asked) - 1]
        raise OptionError(f"{source} has no sheet {asked!r}. {choices(asked, names)}")
    if len(names) == 1:
        return names[0]
    for name in names:
        check_extent(source, content, name)
    sheets = (book.load_sheet(name, header_row=None, n_rows=1, dtypes="string") for name in names)
    filled = [sheet.name for sheet in sheets if sheet.width and sheet.visible == "visible"]
    if len(filled) > 1:
        raise InputError(
            f"{source} has the sheets {listed(filled, 20)}. Choose one, as in "
            f"{spelled('sheet', filled[0])}."
        )
    return (filled or names)[0]


def _cells(load: Callable[..., Any]) -> pl.DataFrame:
    """Every cell as text. The library's own text rounds numbers, and shows durations as dates."""

    @cache
    def view(dtype: str) -> pl.DataFrame:
        loaded = load(skip_rows=0, dtypes=dtype)
        return pl.DataFrame(loaded) if loaded.width else pl.DataFrame()

    @cache
    def kinds(row: int) -> list[str]:
        loaded = load(skip_rows=row, n_rows=1, schema_sample_rows=1)
        return [column.dtype for column in loaded.selected_columns]

    def exact(place: int, text: pl.Series) -> pl.Series:
        number = view("float").to_series(place)
        rounded = text.cast(pl.Float64, strict=False) != number
        text = number.cast(pl.String).zip_with(rounded.fill_null(False), text)
        early = text.str.contains(_EARLY_MOMENT).fill_null(False)
        if not early.any():
            return text
        lengths = view("duration").to_series(place)
        in_first_day = ((lengths >= timedelta()) & (lengths < _DAY)).fill_null(False)
        # Times of day that run past midnight are lengths too, whatever their format.
        overflows = in_first_day.any() and (early == lengths.is_not_null()).all()
        overflows = overflows and in_first_day.sum() < lengths.count()
        if overflows or kinds(early.arg_true()[0])[place] == "duration":
            return _duration_text(lengths).zip_with(lengths.is_not_null(), text)
        return text.str.slice(len("1899-12-31 ")).zip_with(in_first_day, text)

    return pl.DataFrame([exact(place, text) for place, text in enumerate(view("string"))])


def _duration_text(lengths: pl.Series) -> pl.Series:
    milliseconds, day = lengths.dt.total_milliseconds(), _DAY // timedelta(milliseconds=1)
    clock = (milliseconds % day * 1_000_000).cast(pl.Time).dt.to_string("%H:%M:%S%.f")
    return (milliseconds // day).cast(pl.String) + " days " + clock


def _plain_dates(cells: pl.Series) -> pl.Series:
    """A sheet stores a date as its midnight."""
    moments = cells.filter(cells.str.contains(_MOMENT))
    if len(moments) and moments.str.ends_with(" 00:00:00").all():
        return cells.str.replace(f"({_MOMENT.rstrip()}) 00:00:00$", "$1")
    return cells
