"""JSON Lines, or a JSON array of objects."""

import io
import json
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from skewcube.errors import InputError
from skewcube.io.decoding import Decoder
from skewcube.io.files import File
from skewcube.io.frames import from_memory
from skewcube.io.options import ReadOptions
from skewcube.io.table import Wanted

_MOST_BRACKETS = 64
_NOT_ROWS = (
    "{} must hold one JSON object for each row, either a line each or in one array. "
    "From pandas, use to_json(orient='records', lines=True)."
)


def read_json(file: File, read: ReadOptions, wanted: Wanted) -> tuple[pl.DataFrame, list[str]]:
    """One row for each object, and notes."""
    decoder = Decoder(file, read.encoding)
    text = b"".join(decoder.chunks())
    if not text or text.isspace():
        return pl.DataFrame(), []
    array = text[:1000].lstrip().startswith(b"[")
    frame = None
    if not array and _most_brackets(text) <= _MOST_BRACKETS:
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
            frame = pl.read_ndjson(io.BytesIO(text), infer_schema_length=None)
    if frame is None:
        # Python's reader takes the NaN that Python writes, and it knows line numbers.
        records = _records(file.name, text, array)
        one_object = len(records) == 1 and {*map(type, records[0].values())} <= {dict, list}
        frame = from_memory(records, read, wanted).frame
    else:
        one_object = frame.height == 1 and all(dtype.is_nested() for dtype in frame.dtypes)
    if one_object and not array:
        raise InputError(_NOT_ROWS.format(file.name))
    return frame, decoder.notes


def _most_brackets(text: bytes) -> int:
    """The most { and [ on one line. This bounds the nesting, too much of which crashes Polars."""
    codes = np.frombuffer(text, np.uint8)
    opens = np.flatnonzero((codes | 0x20) == ord("{"))
    before = np.searchsorted(opens, np.flatnonzero(codes == ord("\n")))
    return int(np.diff(before, prepend=0, append=len(opens)).max())


def _records(name: str, text: bytes, array: bool) -> list[dict[str, Any]]:
    records: list[Any] = []
    for number, line in enumerate([text] if array else text.splitlines(), 1):
        try:
            records += json.loads(line) if array else [json.loads(line)] if line.strip() else []
        except (ValueError, RecursionError) as error:
            number += getattr(error, "lineno", 1) - 1
            raise InputError(
                f"Line {number:,} of {name} is not valid JSON: {getattr(error, 'msg', error)}. "
                + _NOT_ROWS.format("The file")
            ) from error
    if not all(isinstance(record, dict) for record in records):
        raise InputError(_NOT_ROWS.format(name))
    return records
