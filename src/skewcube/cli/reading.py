"""The flags that settle how an ambiguous file is read."""

import argparse
from dataclasses import fields

from skewcube.io.options import DUPLICATE_HEADERS, FORMATS, RAGGED, ReadOptions


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading (worked out from the file unless given)")

    def add(name: str, flag: str | None = None, **settings: object) -> None:
        flag = flag or f"--{name.replace('_', '-')}"
        group.add_argument(flag, dest=f"read_{name}", default=None, **settings)  # type: ignore[arg-type]

    add("query", metavar="SQL", help="rows to take from a database")
    add("format", "--input-format", choices=FORMATS, help="kind of file")
    add("separator", metavar="CHAR", help="character between cells, or 'tab'")
    add("quote", metavar="CHAR", help="character round quoted cells; '' for none")
    add("encoding", metavar="NAME", help="such as utf-8, utf-16 or cp1252")
    add("decimal", metavar="MARK", choices=[".", ","], help="decimal mark: '.' or ','")
    add("day_first", action="store_true", help="01/02/2024 is 1 February")
    add("day_first", "--month-first", action="store_false", help="01/02/2024 is 2 January")
    add("first_year", metavar="YEAR", type=int, help="earliest year that two digits can mean")
    add("header_row", metavar="N", type=int, help="row of the column names, from 1; 0 for none")
    add("skip_after_header", metavar="N", type=int, help="leave out N filled rows under the header")
    add("skip_footer", metavar="N", type=int, help="leave out the last N filled rows")
    add("sheet", metavar="NAME", help="sheet of a workbook, by name or by place from 1")
    add(
        "missing",
        metavar="TEXT",
        action="append",
        help="another spelling of a missing value (repeatable)",
    )
    add("ragged", choices=RAGGED, help="rows with too few or too many cells (default: refuse)")
    add("duplicate_headers", choices=DUPLICATE_HEADERS, help="repeated names (default: refuse)")
    add("text", metavar="COLUMN", action="append", help="keep this column as text (repeatable)")


def read_options(args: argparse.Namespace) -> ReadOptions:
    """The options that the flags of `add_reading_arguments` gave."""
    given = {field.name: getattr(args, f"read_{field.name}") for field in fields(ReadOptions)}
    return ReadOptions(**{name: value for name, value in given.items() if value is not None})
