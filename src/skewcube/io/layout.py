"""Where the table lies among a file's rows: its header, and rows that are not data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from skewcube.errors import InputError
from skewcube.io.cells import MISSING, interpret
from skewcube.io.options import SEPARATORS, ReadOptions, spelled
from skewcube.io.table import Wanted, check_width, listed, unique_names

SAMPLE_ROWS = 200

_VALUES = ("number", "code", "date", "time", "duration")
_LOOKED_AT_COLUMNS = 200
_MOST_DETAIL_ROWS = 20
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt)( .*|:)?", re.IGNORECASE)

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    names: list[str]
    unnamed: frozenset[str]
    """The names that were made up for columns without one."""
    start: int
    """How many rows come before the data."""
    notes: tuple[str, ...] = ()


def find_layout(source: str, rows: Sequence[Row], read: ReadOptions, wanted: Wanted) -> Header:
    """The layout that the first rows of a file show. Their cells are already stripped."""
    filled = [place for place, row in enumerate(rows) if any(row)]
    if not filled:
        return Header([], frozenset(), len(rows))
    check_width(max(map(len, rows)))
    if read.header_row == 0:
        return Header([f"x{place}" for place in range(len(rows[filled[0]]))], frozenset(), 0)
    header = _header(source, rows, filled) if read.header_row is None else read.header_row - 1
    if header not in filled:
        raise InputError(f"Row {header + 1} of {source} is empty, so it cannot be the header.")
    below = [place for place in filled if place > header]
    if len(rows[header]) == 1 and read.separator is None:
        _check_one_column(source, [rows[place][0] for place in (header, *below)])
    if read.skip_after_header is None and below:
        _check_units(source, [rows[place] for place in below], below[0])
    start = max([header, *below[: read.skip_after_header or 0]]) + 1

    labels = [unicodedata.normalize("NFC", label) for label in rows[header]]
    taken, made_up = set(labels), set()
    for place in (place for place, label in enumerate(labels) if not label):
        labels[place] = f"column_{place + 1}"
        while labels[place] in taken:
            labels[place] += "_"
        made_up.add(labels[place])
    above = [next(filter(None, rows[place])) for place in filled if place < header]
    guessed = above and read.header_row is None
    notes = (f"Left out the rows above the header: {listed(above, 3)}.",) if guessed else ()
    return Header(unique_names(labels, read, wanted), frozenset(made_up), start, notes)


def _is_value(text: str) -> bool:
    return interpret(text).family in _VALUES


def _value_columns(rows: Sequence[Row]) -> list[int]:
    """The columns in which nearly all filled cells are numbers or dates."""

    def holds_values(column: int) -> bool:
        cells = [row[column] for row in rows[:30] if column < len(row) and row[column]]
        cells = [cell for cell in cells if interpret(cell).family != "gap"]
        return sum(map(_is_value, cells)) > 0.8 * len(cells)

    width = min(max(map(len, rows), default=0), _LOOKED_AT_COLUMNS)
    return list(filter(holds_values, range(width)))


def _words_over_values(row: Row, below: Sequence[Row]) -> int:
    cells = [row[column] for column in _value_columns(below) if column < len(row)]
    return sum(bool(cell) and interpret(cell).family in ("word", "month", "list") for cell in cells)


def _looks_like_data(row: Row, below: Sequence[Row]) -> bool:
    if not below or _words_over_values(row, below):
        return False
    values = [cell for cell in row[:_LOOKED_AT_COLUMNS] if _is_value(cell)]
    if values:
        # Columns may be named 0, 1, 2 or by year.
        numbers = [int(cell) for cell in values if cell.isdecimal()]
        counting = len(numbers) == len(values) > 1 and all(b - a == 1 for a, b in pairwise(numbers))
        return not (
            counting and (1900 <= numbers[0] < 2100 or (numbers[0] <= 1 and len(numbers) > 2))
        )
    others = [other for other in below if other != row and len(other) == len(row)]
    recurring = sum(
        any(other[column] == cell for other in others)
        for column, cell in enumerate(row[:_LOOKED_AT_COLUMNS])
        if cell
    )
    return recurring > min(len(row), _LOOKED_AT_COLUMNS) / 2


def _header(source: str, rows: Sequence[Row], filled: list[int]) -> int:
    """The first row that names every column in use, passing over titles and export details."""

    def below(place: int) -> list[Row]:
        return [rows[later] for later in filled if later > place]

    widths = Counter(len(rows[place]) for place in filled)
    width = max(widths, key=lambda width: (widths[width], width))
    body = [rows[place] for place in filled if len(rows[place]) == width]
    used = [column for column in range(width) if any(row[column] for row in body)]
    # A frame's index is saved as a first column without a name.
    needed = used[1:] or used
    full = (p for p in filled if len(rows[p]) > needed[-1] and all(rows[p][c] for c in needed))
    header = next(full, filled[0])
    for place in filled[1:_MOST_DETAIL_ROWS]:
        # Export details can be as wide as a narrow table. An empty row then sets them off.
        if place > header and place - 1 not in filled and not any(map(_is_value, rows[place])):
            details = [rows[detail] for detail in filled if header < detail <= place]
            if all(_words_over_values(row, below(place)) for row in details) and len(details) > 1:
                header = place
    above = [place for place in filled if place < header]
    if above and not _words_over_values(rows[header], below(header)):
        # No sign of a header here, so only a plain title may be passed over.
        sizes = [sum(map(bool, rows[place])) for place in above]
        apart = above[-1] < header - 1
        titles = max(sizes) == 1 or (apart and max(sizes) == 2)
        if not titles or _looks_like_data(rows[header], below(header)):
            wide = (place for place, size in zip(above, sizes, strict=True) if size > 1)
            header = next(wide, above[-1])
    if _looks_like_data(rows[header], below(header)):
        raise InputError(
            f"Row {header + 1} of {source} looks like data, not like column names: "
            f"{listed(rows[header])}. If the file has no header, use {spelled('header_row', 0)}; "
            f"otherwise give its row, as in {spelled('header_row', header + 1)}."
        )
    return header


def _check_one_column(source: str, cells: Sequence[str]) -> None:
    rows = [cell.split() for cell in cells]
    spaced = len(rows[0]) > 1 and len(set(map(len, rows))) == 1 and _value_columns(rows[1:])
    marks = [m for m in SEPARATORS[:-1] if 2 * sum(m in cell for cell in cells) > len(cells)]
    if mark := next(iter(marks), "space" if spaced else None):
        raise InputError(
            f"{source} reads as one column, but {mark!r} divides its rows. Split them with "
            f"{spelled('separator', mark)}, or keep one column with --separator ','."
        )


def _check_units(source: str, data: Sequence[Row], place: int) -> None:
    first, rest = data[0], data[1:]
    if len(rest) < 3 or any(map(_is_value, first[:_LOOKED_AT_COLUMNS])):
        return
    columns = _value_columns(rest)
    others = [cell for column, cell in enumerate(first) if column not in columns]
    only_over_values = not any(others) and not MISSING.issuperset(filter(None, first))
    words = _words_over_values(first, rest)
    if words >= 2 or (only_over_values and (others or words) and len(first) > 1):
        raise InputError(
            f"Row {place + 1} of {source} has words over columns of numbers: "
            f"{listed(filter(None, first))}. If it holds units, use "
            f"{spelled('skip_after_header', 1)}; if it is the header, --header-row {place + 1}; "
            "if it is data, --skip-after-header 0."
        )


def footer_label(cells: pl.DataFrame) -> str | None:
    """The label of a block's last row, if that row looks like a total or a footnote."""
    if cells.width < 2 or cells.height < 2:
        return None
    last = cells.row(-1)
    filled = [place for place, cell in enumerate(last) if cell is not None]
    if not filled or not isinstance(label := last[filled[0]], str):
        return None
    only_gaps = filled == [0] and cells.width >= 3 and cells.null_count().row(0).count(1) >= 2
    total = _TOTAL.fullmatch(label) and (len(label.split()) <= 2 or len(filled) < cells.width)
    if not total and not (only_gaps and " " in label):
        return None
    return label if (cells.to_series(filled[0]) == label).sum() == 1 else None
