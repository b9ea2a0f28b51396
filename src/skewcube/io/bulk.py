"""Reading a column's most common form of cell in Polars, without Python for each value.

Each reader gives what `cells.interpret` would, and null for the cells that it leaves to it.
"""

import re

import polars as pl

from skewcube.io.cells import Cell, interpret
from skewcube.io.indexed import Indexed
from skewcube.io.table import where

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(?:(:\d\d)(\.\d+)?(Z|[+-]\d\d:?\d\d)?)?)?")
_LOCAL = re.compile(r"\d\d?([-/.])\d\d?\1\d{4}( \d\d?:\d\d(:\d\d)?)?")
# From this many cells on, it pays to find the distinct days first.
_MANY = 1 << 12


def read_like(cells: pl.Series, example: str) -> pl.Series | None:
    """The values of the cells that are written like `example`; None if there is no quick way."""
    cell = interpret(example)
    if cell.family == "number" and not cell.detail:
        return _numbers(cells, cell.style)
    if cell.family == "time" and re.fullmatch(r"\d\d:\d\d:\d\d", example):
        return cells.str.to_time("%H:%M:%S", strict=False)
    if cell.family != "date":
        return None
    if cell.detail or len(cells) < _MANY:
        return _dates(cells, example, cell)
    # Days are few, so each is read once.
    indexed = Indexed.of(cells)
    days = _dates(indexed.distinct, example, cell)
    return None if days is None else indexed.spread(days)


def _dates(cells: pl.Series, example: str, cell: Cell) -> pl.Series | None:
    if iso := _ISO.fullmatch(example):
        between, seconds, fraction, zone = iso.groups()
        form = "%Y-%m-%d" + (f"{between}%H:%M" if between else "")
        form += ":%S" * bool(seconds) + "%.f" * bool(fraction)
        form += {None: "", "Z": "Z"}.get(zone, "%z")
        alike = cells.str.len_bytes() == len(example)
    elif (local := _LOCAL.fullmatch(example)) and cell.style in ("day", "month"):
        between, clock, seconds = local.groups()
        form = between.join(["%d", "%m", "%Y"] if cell.style == "day" else ["%m", "%d", "%Y"])
        form += " %H:%M" * bool(clock) + ":%S" * bool(seconds)
        alike = cells.str.contains(r"^[0-9]{1,2}.[0-9]{1,2}.[1-9][0-9]{3}( |$)")
    else:
        return None
    if not cell.detail:
        return where(alike, cells.str.to_date(form, strict=False))
    moments = cells.str.to_datetime(form, time_unit="us", strict=False)
    return where(alike, moments.dt.replace_time_zone(None) if "%z" in form else moments)


def _numbers(cells: pl.Series, style: str) -> pl.Series | None:
    if style == "whole":
        values = cells.cast(pl.Int64, strict=False)
    elif style in ("point", "point?", "comma"):
        if style == "comma":
            cells = where(~cells.str.contains(".", literal=True), cells)
            cells = cells.str.replace(",", ".", literal=True)
        values = cells.cast(pl.Float64, strict=False)
        values = where(values.is_not_nan(), values)
    else:
        return None
    return where(~cells.str.contains("^0[0-9]"), values)
