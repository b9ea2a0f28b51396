"""Refusing a workbook that is too large, before its reader makes room for every cell."""

import re
from collections.abc import Iterable, Iterator
from functools import reduce
from struct import unpack_from
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from skewcube.errors import LimitError
from skewcube.runtime.memory import require_memory

MAX_SPARSE_SHEET_CELLS = 4_000_000

_MOST_SLACK, _CELL_BYTES = 10, 64
_STATED = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>(?!</)')
_RECORD = re.compile(rb"([\x80-\xff]?.)([\x80-\xff]{0,3}.)", re.DOTALL)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Place = tuple[int, int]
"""A row and a column, from 0."""


def check_sheet(archive: ZipFile, place: int, about: str) -> None:
    """Check an .xlsx or .xlsb sheet. Its writers number the sheets' files in order."""
    for ending, cells in {"xml": _xlsx_cells, "bin": _xlsb_cells}.items():
        if (member := f"xl/worksheets/sheet{place + 1}.{ending}") in archive.namelist():
            _check(cells(archive.read(member)), about)


def checked_ods(archive: ZipFile, name: str) -> dict[str, list[tuple[Place, Place]]]:
    """Check every .ods sheet, since all load together. Gives the merged ranges of each."""
    merged, cells, row = {}, list[Place](), 0
    ranges: list[tuple[Place, Place]] = []

    def count(element: Element, what: str) -> int:
        return int(element.get(f"{_TABLE}number-{what}", 1))

    for _, element in iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table-row":
            column, height = 0, count(element, "rows-repeated")
            for cell in element:
                width = count(cell, "columns-repeated")
                if len(cell) or any(key.endswith("value-type") for key in cell.attrib):
                    cells += [(row, column), (row + height - 1, column + width - 1)]
                    if (down := count(cell, "rows-spanned")) > 1:  # pandas gets the width wrong.
                        ranges.append(((row, column), (row + down - 1, column)))
                column += width
            row += height
            element.clear()
        elif element.tag == f"{_TABLE}table":
            sheet = element.get(f"{_TABLE}name", "")
            _check(cells, f"Sheet {sheet!r} of {name}")
            merged[sheet], ranges, cells, row = ranges, [], [], 0
    return merged


def _check(cells: Iterable[Place], about: str) -> None:
    rows, columns = set[int](), set[int]()
    for row, column in cells:
        rows.add(row)
        columns.add(column)
    height, width = max(rows, default=0) + 1, max(columns, default=0) + 1
    if height * width > max(MAX_SPARSE_SHEET_CELLS, _MOST_SLACK * len(columns) * len(rows)):
        raise LimitError(
            f"{about} has cells as far as column {width:,} and row {height:,}, with little "
            "between. Delete the stray cells, or choose another sheet."
        )
    require_memory(height * width * _CELL_BYTES, about, "Save the sheet as CSV.")


def _xlsx_cells(xml: bytes) -> Iterator[Place]:
    # The stated range counts cells that are only formatted, so it can only clear a sheet.
    stated = _STATED.search(xml[:4096])
    if not stated or _number(stated[1]) * int(stated[2]) > MAX_SPARSE_SHEET_CELLS:
        yield from ((int(cell[2]) - 1, _number(cell[1]) - 1) for cell in _FILLED.finditer(xml))


def _xlsb_cells(records: bytes) -> Iterator[Place]:
    """Each record has a type and a size. Type 0 starts a row, and 2 to 11 are filled cells."""
    at = row = 0
    while head := _RECORD.match(records, at):
        if head[1] == b"\0":
            (row,) = unpack_from("<I", records, head.end())
        elif b"\2" <= head[1] <= b"\13":
            yield row, unpack_from("<I", records, head.end())[0]
        at = head.end() + sum((byte & 127) << 7 * place for place, byte in enumerate(head[2]))


def _number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("@"), letters, 0)
