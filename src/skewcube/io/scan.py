"""A quick look at CSV bytes for what Polars' reader passes over in silence.

Polars fills out a short row, and reads 01234 as 1234.
"""

from dataclasses import dataclass

import numpy as np

from skewcube.io.table import MAX_CELL_CHARACTERS
lazy from skewcube.kernels.columns import lines  # Other sources open without Numba.


class IrregularError(Exception):
    """The file needs the careful reader, which knows line numbers and odd quoting."""


@dataclass(frozen=True)
class CheckedRows:
    """What a block of whole, regular rows holds."""

    data: bytes
    """The block without its blank lines."""
    zero_led: frozenset[int]
    """Columns in which a cell may start with a zero and another digit."""
    padded: bool
    """Whether a cell may start or end with a space."""
    quoted: bool
    ascii_only: bool


def scan(data: bytes, separator: str, quote: str, width: int) -> CheckedRows:
    """Check a block that ends in a line feed. Raises IrregularError unless it is strict CSV."""
    text = np.frombuffer(data, np.uint8)
    blanks, zero_led = np.empty(-(-len(data) // 64), np.int64), np.zeros(width, np.bool_)
    letter = min(set("xyz") - {separator, quote}).encode()
    tail = np.frombuffer(data[64 * len(blanks) - 64 :].ljust(65, letter), np.uint8)
    marks = ord(separator), ord(quote) if quote else -1
    flags = lines.scan_rows(text, tail, *marks, MAX_CELL_CHARACTERS, zero_led, blanks)
    if flags & lines.IRREGULAR:
        raise IrregularError
    if flags & lines.BLANK:
        kept = np.unpackbits(~blanks.view(np.uint8), count=len(data), bitorder="little")
        data = text[kept.view(np.bool_)].tobytes()
    return CheckedRows(
        data,
        frozenset(np.flatnonzero(zero_led).tolist()),
        bool(flags & lines.PADDED),
        bool(flags & lines.QUOTED),
        not flags & lines.NOT_ASCII,
    )
