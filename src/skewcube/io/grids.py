"""A grid of text cells, from a CSV file or a sheet, served in blocks."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import Any, NamedTuple

import polars as pl

from skewcube.io.layout import Header
from skewcube.io.table import anonymous, where


class Direct(NamedTuple):
    """Leave to parse a column straight to numbers or Booleans, with its one spelling of missing."""

    dtype: Any
    gap: str | None


CellBlock = Callable[[Mapping[str, Direct]], pl.DataFrame]
"""Parses some rows, on any thread. Text comes back `tidied`."""


@dataclass
class CellGrid:
    """Cells that are already in memory. A file of text serves its own from the disk."""

    name: str
    layout: Header
    notes: list[str]
    cells: pl.DataFrame
    decimal: str | None = "."
    """The decimal mark that the format makes likely."""
    careful: bool = False
    """To be set when the blocks raise IrregularError."""

    def blocks(self) -> Iterator[CellBlock]:
        yield lambda _: tidied(self.cells)


def tidied(cells: pl.DataFrame, strip: bool = True, compose: bool = True) -> pl.DataFrame:
    return pl.DataFrame({column.name: tidy(column, strip, compose) for column in cells})


def tidy(column: pl.Series, strip: bool = True, compose: bool = True) -> pl.Series:
    """Text without surrounding spaces, with accents in one form, and null where it is empty."""
    if column.dtype != pl.String:
        return column
    column = anonymous(column)
    if compose and not column.str.len_bytes().equals(column.str.len_chars()):
        column = column.str.normalize("NFC").str.strip_chars()
    elif strip:
        column = column.str.strip_chars()
    return where(column != "", column)


def null_rows(cells: pl.DataFrame) -> pl.Series | None:
    """The rows in which every cell is null, or None if there are none."""
    if not cells.width or not all(column.has_nulls() for column in cells):
        return None
    rows = reduce(and_, (anonymous(column).is_null() for column in cells))
    return rows if rows.any() else None


def data_rows(cells: pl.DataFrame, grid: CellGrid) -> tuple[pl.DataFrame, int, int]:
    """A block without its empty rows and repeats of the header, and the number of each."""
    empty = headers = 0
    if (rows := null_rows(cells)) is not None:
        cells, empty = cells.filter(~rows), int(rows.sum())
    named = [column for column in cells if column.name not in grid.layout.unnamed]
    if len(named) > 1 and all(column.dtype == pl.String for column in named):
        rows = anonymous(named[-1]).eq_missing(named[-1].name)
        for column in named[:-1] if rows.any() else ():
            rows &= anonymous(column).eq_missing(column.name)
        if headers := int(rows.sum()):
            cells = cells.filter(~rows)
    return cells, empty, headers
