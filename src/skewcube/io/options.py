"""The options that settle how an ambiguous file is read."""

import codecs
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf
from typing import Any

from skewcube.errors import OptionError, choices
from skewcube.runtime.arguments import whole

FORMATS = ("csv", "parquet", "arrow", "jsonl", "json", "xlsx")
SEPARATORS = "\t;|,"
"""Those that are looked for. The comma is last, since numbers and prose hold commas too."""
RAGGED = ("refuse", "pad", "drop")
DUPLICATE_HEADERS = ("refuse", "number")

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SPANS = {
    **dict.fromkeys(("header_row", "skip_after_header", "skip_footer"), (0, inf)),
    "sheet": (1, inf),
    "first_year": (1801, 2099),
}
_ALLOWED = {
    "format": (None, *FORMATS),
    "decimal": (None, ".", ","),
    "day_first": (None, True, False),
    "ragged": RAGGED,
    "duplicate_headers": DUPLICATE_HEADERS,
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. What is left as None is worked out from the file itself.

    >>> ReadOptions(separator=";", decimal=",", day_first=True).separator
    ';'
    """

    query: str | None = None
    """For a database: the SQL that gives the rows."""
    format: str | None = None
    """One of csv, parquet, arrow, jsonl, json and xlsx."""
    separator: str | None = None
    """The character between cells, or "tab"."""
    quote: str | None = None
    """The character round cells that hold a separator; "" if the file has none."""
    encoding: str | None = None
    """A Python codec name, such as "cp1252"."""
    decimal: str | None = None
    """The decimal mark: "." or ","."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February."""
    first_year: int | None = None
    """The earliest year that a two-digit year can mean."""
    header_row: int | None = None
    """The row that holds the column names, counted from 1; 0 if there is none."""
    skip_after_header: int | None = None
    """How many filled rows under the header, such as a row of units, are not data."""
    skip_footer: int | None = None
    """How many filled rows at the end are not data."""
    sheet: str | int | None = None
    """The name of a workbook's sheet, or its place counted from 1."""
    missing: tuple[str, ...] = ()
    """Spellings of a missing value, besides the usual ones."""
    ragged: str = "refuse"
    """For rows with too few or too many cells: "refuse", "pad" the short ones, or "drop"."""
    duplicate_headers: str = "refuse"
    """For columns that share a name: "refuse", or "number" them as age, age_2."""
    text: tuple[str, ...] = ()
    """Columns to keep as text, whatever they look like. NA stays a value in them."""

    def __post_init__(self) -> None:
        for name, allowed in _ALLOWED.items():
            if (value := getattr(self, name)) not in allowed:
                known = [choice for choice in allowed if choice is not None]
                raise OptionError(f"{name} cannot be {value!r}. {choices(value, known)}")
        if isinstance(self.separator, str):
            self._set("separator", _SEPARATOR_NAMES.get(self.separator, self.separator))
        if self.separator is not None:
            _check_character("separator", self.separator)
        if self.quote not in (None, ""):
            _check_character("quote", self.quote)
            if self.quote == " ":
                raise OptionError("quote cannot be a space.")
            if self.quote == (self.separator or ","):
                raise OptionError("quote and separator must be different characters.")
        if self.encoding is not None:
            self._set("encoding", _codec(self.encoding))
        for name, span in _SPANS.items():
            if (value := getattr(self, name)) is not None and (name, type(value)) != ("sheet", str):
                whole(name, value, *span)
        self._set("missing", _texts(self.missing))
        self._set("text", _texts(self.text))

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)


@dataclass(frozen=True)
class Query:
    """A table that is the result of `sql` on a database's file, address or connection."""

    database: Any = field(repr=False)
    sql: str


def spelled(name: str, value: object) -> str:
    """An option as the command line and the library spell it, for a message.

    >>> spelled("ragged", "drop")
    "--ragged drop (in Python, read=ReadOptions(ragged='drop'))"
    """
    if name == "day_first":
        flag = "--day-first" if value else "--month-first"
    else:
        shown = str(value[0] if isinstance(value, list) else value)
        shown = shown if shown.replace("-", "").isalnum() else repr(shown)
        flag = f"--{'input-format' if name == 'format' else name.replace('_', '-')} {shown}"
    return f"{flag} (in Python, read=ReadOptions({name}={value!r}))"


def _check_character(name: str, value: object) -> None:
    if not isinstance(value, str) or len(value) != 1 or not value.isascii() or value in "\r\n\0":
        raise OptionError(f"{name} must be one ASCII character, not {value!r}.")


def _codec(name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except (LookupError, TypeError, ValueError) as error:
        raise OptionError(
            f"There is no encoding {name!r}. Common ones are utf-8, utf-16 and cp1252."
        ) from error


def _texts(values: object) -> tuple[str, ...]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(map(str, values))
    return () if values is None else (str(values),)
