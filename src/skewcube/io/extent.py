"""Refusing a workbook that is too large, before its reader makes room for every cell."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from typing import IO
from xml.etree import ElementTree

from skewcube.errors import LimitError
from skewcube.runtime.memory import require_memory

MAX_WORKBOOK_BYTES = 2 << 30
MAX_SPARSE_SHEET_CELLS = 4_000_000

_MOST_SLACK = 10
_CELL_BYTES = 64
_CHUNK_BYTES = 1 << 20
_STATED = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>(?!</)')


def check_size(name: str, content: bytes) -> None:
    if archive := _archive(content):
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_WORKBOOK_BYTES:
            raise LimitError(
                f"{name} unpacks to {size / 2**30:,.1f} GiB, and the limit for a workbook is "
                f"{MAX_WORKBOOK_BYTES >> 30} GiB. Save the sheet as CSV."
            )


def check_extent(name: str, content: bytes, sheet: str) -> None:
    """Refuse an .xlsx sheet in which a stray cell makes the table seem far larger than it is."""
    archive = _archive(content)
    if not archive or not (member := _member(archive, sheet)):
        return
    with archive.open(member) as xml:
        stated = _STATED.search(xml.read(4096))
        if stated and _number(stated[1]) * int(stated[2]) <= MAX_SPARSE_SHEET_CELLS:
            return
        # The stated range counts cells that are only formatted, which cost nothing.
        xml.seek(0)
        columns, rows = set[bytes](), set[bytes]()
        for chunk in _whole_tags(xml):
            cells = _FILLED.findall(chunk)
            columns.update(column for column, _ in cells)
            rows.update(row for _, row in cells)
    last_column, last_row = max(columns, key=_number, default=b""), max(map(int, rows), default=0)
    area = _number(last_column) * last_row
    about = f"Sheet {sheet!r} of {name}"
    if area > max(MAX_SPARSE_SHEET_CELLS, _MOST_SLACK * len(columns) * len(rows)):
        raise LimitError(
            f"{about} has cells as far as column {last_column.decode()} and row {last_row}, but "
            f"only {len(columns):,} columns and {len(rows):,} rows hold anything. Delete the "
            "stray cells, or choose another sheet."
        )
    require_memory(area * _CELL_BYTES, about, "Save the sheet as CSV.")


def _archive(content: bytes) -> zipfile.ZipFile | None:
    return zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None


def _member(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """The file that holds a sheet, or None if the workbook is not .xlsx."""
    try:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = {own.get("name"): own.attrib for own in book.iterfind(".//{*}sheet")}[sheet]
        link = {key.rpartition("}")[2]: value for key, value in entry.items()}["id"]
        target = {own.get("Id"): own.attrib["Target"] for own in links}[link]
        return archive.getinfo(posixpath.join("xl", target).lstrip("/")).filename
    except (KeyError, ElementTree.ParseError):
        return None


def _whole_tags(xml: IO[bytes]) -> Iterator[bytes]:
    """Overlapping chunks, so that each tag is whole in one of them."""
    tail = b""
    while chunk := xml.read(_CHUNK_BYTES):
        yield tail + chunk
        tail = chunk[-256:]


def _number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("@"), letters, 0)
