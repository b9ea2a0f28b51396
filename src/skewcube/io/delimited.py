"""CSV and its kin. Strict files go through Polars, and all others through Python's reader."""

import codecs
import csv
import re
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from skewcube.errors import InputError, LimitError
from skewcube.io.decoding import Decoder
from skewcube.io.dialect import find_dialect
from skewcube.io.files import File
from skewcube.io.grids import CellBlock, CellGrid, Direct, null_rows, tidied
from skewcube.io.layout import SAMPLE_ROWS, find_layout
from skewcube.io.options import ReadOptions, spelled
from skewcube.io.scan import IrregularError, scan
from skewcube.io.table import MAX_CELL_CHARACTERS, Wanted, check_width, listed

_SAMPLE_CHARACTERS = 1 << 20
_CAREFUL_CELLS = 1 << 19
_Record = tuple[list[str], int]


class DelimitedGrid(CellGrid):
    """A file of separated values."""

    def __init__(self, file: File, read: ReadOptions, wanted: Wanted) -> None:
        self.name, self._read = file.name, read
        self._decoder = Decoder(file, read.encoding)
        self._separator, self._quote, self._escape = find_dialect(self._decoder, read)
        self.decimal = "." if self._separator == "," else None
        rows, ends = self._sample()
        self.layout = find_layout(self.name, rows, read, wanted)
        self._skipped_lines = ends[self.layout.start - 1] if self.layout.start else 0
        # Some writers end every row of data with a separator. In one row alone, it may be a shift.
        widths = {len(row) for row in rows[self.layout.start :] if any(row)}
        self._trailing_width = max(*widths, len(self.layout.names)) if len(widths) == 1 else None
        self.careful = bool(read.skip_footer or self._escape or self._separator == " ")
        self.notes = self._decoder.notes  # Shared, since a late byte may settle the encoding.
        self.notes += self.layout.notes

    def blocks(self) -> Iterator[CellBlock]:
        if not self.layout.names:
            return iter(())
        return self._careful_blocks() if self.careful else self._strict_blocks()

    def _records(self, skipped: int = 0) -> Generator[_Record]:
        """Each row after some lines, with the number of its last line."""
        quote, separator = self._quote, self._separator
        spaced = re.compile(f"{re.escape(quote)} +(?={re.escape(separator)}|\r|$)")

        def prepared(line: str) -> str:
            if len(line) > MAX_CELL_CHARACTERS // 10 and not (quote and quote in line):
                check_width(line.count(separator) + 1)
            if separator == " ":
                return line.strip() + "\n"
            return spaced.sub(lambda _: quote, line) if quote and f"{quote} " in line else line

        # The setting is the whole process's, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        with closing(self._decoder.lines()) as lines:
            reader = csv.reader(
                map(prepared, islice(lines, skipped, None)),
                delimiter=separator,
                quotechar=quote or None,
                quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
                escapechar=self._escape,
                skipinitialspace=True,
                strict=True,
            )
            line = skipped
            try:
                for row in reader:
                    line = skipped + reader.line_num
                    yield row, line
            except csv.Error as error:
                if "field limit" in str(error):
                    raise LimitError(
                        f"Line {line + 1:,} of {self.name} has a cell past the limit of "
                        f"{MAX_CELL_CHARACTERS:,} characters. Look for a quote that is not closed."
                    ) from error
                raise InputError(
                    f"Line {line + 1:,} of {self.name} has a quote that is not closed at the end "
                    f"of its cell. Repair it, or if quotes are plain text here, use "
                    f"{spelled('quote', '')}."
                ) from error

    def _sample(self) -> tuple[list[list[str]], list[int]]:
        rows: list[list[str]] = []
        ends, size, filled = [], 0, 0
        least = (self._read.header_row or 1) + (self._read.skip_after_header or 0) + 4
        with closing(self._records()) as records:
            for row, line in records:
                check_width(len(row))
                stated = not rows and re.fullmatch("sep=.?", self._separator.join(row))
                rows.append([] if stated else [cell.strip() for cell in row])
                ends.append(line)
                size, filled = size + sum(map(len, row)) + len(row), filled + any(rows[-1])
                if filled >= least and (filled >= SAMPLE_ROWS or size > _SAMPLE_CHARACTERS):
                    break
                if len(rows) > least + 100_000:
                    break
        if any("\0" in cell for cell in next(filter(any, rows), [])):
            raise InputError(f"{self.name} is not a table in any format that can be read.")
        return rows, ends

    def _strict_blocks(self) -> Iterator[CellBlock]:
        rest, to_skip, quote = b"", self._skipped_lines, self._quote.encode()
        for chunk in self._decoder.chunks():
            if to_skip:
                *skipped, chunk = chunk.split(b"\n", to_skip)
                if len(skipped) < to_skip or any(b"\r" in line[:-1] for line in skipped):
                    raise IrregularError
                to_skip = 0
            end = _last_row_end(chunk, quote, rest.count(quote) if quote else 0)
            if end and end == len(chunk) and not rest:
                yield partial(self._parse, chunk)
            elif end:
                yield partial(self._parse, b"".join([rest, memoryview(chunk)[:end]]))
            rest = chunk[end:] if end else rest + chunk
            if len(rest) > MAX_CELL_CHARACTERS:
                raise IrregularError
        if rest:
            yield partial(self._parse, rest + b"\n")

    def _parse(self, data: bytes, direct: Mapping[str, Direct]) -> pl.DataFrame:
        names = self.layout.names
        found = scan(data, self._separator, self._quote, len(names))
        data = found.data
        if data.startswith((b"x", b"\x1f", b"(", codecs.BOM_UTF8)):
            # Polars would take these for the start of a compressed stream, or of a file.
            data = b"\n" + data
        codes = {names[place] for place in found.zero_led}
        direct = {name: way for name, way in direct.items() if name not in codes}
        bare = found.ascii_only and not (found.padded or found.quoted)

        def parse(direct: Mapping[str, Direct]) -> pl.DataFrame:
            cells = pl.read_csv(
                data,
                has_header=False,
                skip_lines=len(data) - len(found.data),
                separator=self._separator,
                quote_char=self._quote or None,
                schema={n: direct[n].dtype if n in direct else pl.String for n in names},
                null_values={name: gap for name, (_, gap) in direct.items() if gap} or None,
                raise_if_empty=False,
            )
            # Polars gives null for an empty cell, unless it is quoted.
            return (
                cells if bare else tidied(cells, strip=found.padded, compose=not found.ascii_only)
            )

        with suppress(pl.exceptions.PolarsError):  # An odd cell: read it as text below.
            # A row of NA can be told from an empty row only as text.
            if direct and null_rows(cells := parse(direct)) is None:
                return cells
        try:
            return parse({})
        except pl.exceptions.PolarsError as error:
            raise IrregularError from error

    def _careful_blocks(self) -> Iterator[CellBlock]:
        names, rows = self.layout.names, self._fitted_rows()
        while block := list(islice(rows, max(1, _CAREFUL_CELLS // len(names)))):
            columns = zip(names, zip(*block, strict=True), strict=True)
            cells = pl.DataFrame([pl.Series(name, texts, pl.String) for name, texts in columns])
            yield partial(lambda cells, _: tidied(cells), cells)

    def _fitted_rows(self) -> Iterator[list[str]]:
        """The rows of data, each with as many cells as the header."""
        width, ragged = len(self.layout.names), self._read.ragged
        named = [at for at, name in enumerate(self.layout.names) if name not in self.layout.unnamed]
        least = named[-1] + 1 if named else width
        records, dropped = self._records(self._skipped_lines), 0
        for row, line in self._without_footer(records) if self._read.skip_footer else records:
            if len(row) == width and (width > 1 or not row[0].isspace()):
                yield row
            elif not "".join(row).strip():
                continue
            elif len(row) == self._trailing_width and not "".join(row[width:]).strip():
                yield row[:width]
            elif len(row) < width and (ragged == "pad" or len(row) >= least):
                yield row + [""] * (width - len(row))
            elif ragged == "drop":
                dropped += 1
            else:
                raise self._ragged(row, line)
        note = f"Left out {dropped:,} rows of {self.name} with too few or too many cells."
        self.notes += [note] * bool(dropped)

    def _without_footer(self, records: Iterator[_Record]) -> Iterator[_Record]:
        held, filled = deque[_Record](), 0
        for record in records:
            held.append(record)
            filled += any(map(str.strip, record[0]))
            while filled > (self._read.skip_footer or 0):
                filled -= any(map(str.strip, held[0][0]))
                yield held.popleft()

    def _ragged(self, row: list[str], line: int) -> InputError:
        width = len(self.layout.names)
        pad = f"fill out short rows with {spelled('ragged', 'pad')}, " if len(row) < width else ""
        return InputError(
            f"Line {line:,} of {self.name} has {len(row):,} {'cell' if len(row) == 1 else 'cells'} "
            f"({listed(row, 3)}), but the header has {width:,}. Repair it, {pad}or leave such rows "
            f"out with {spelled('ragged', 'drop')}. For a footer, use --skip-footer; if the header "
            "was misread, --header-row or --separator."
        )


def _last_row_end(chunk: bytes, quote: bytes, quotes_before: int) -> int:
    """The place after the last line feed outside quotes, or 0."""
    end = chunk.rfind(b"\n") + 1
    if not quote or not (quotes_before or quote in chunk):
        return end
    quotes = quotes_before + np.count_nonzero(np.frombuffer(chunk, np.uint8)[:end] == quote[0])
    while end and quotes % 2:
        start = chunk.rfind(b"\n", 0, max(chunk.rfind(quote, 0, end), 0)) + 1
        quotes -= chunk.count(quote, start, end)
        end = start
    return end
