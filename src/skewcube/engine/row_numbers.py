"""The columns that only number the rows. A range of one says how the table was sorted."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from skewcube.columns.fields import Field
from skewcube.columns.plan import IDENTIFIER_ROWS, pool
from skewcube.columns.spelling import name_words
from skewcube.engine.unit_guess import is_named_as_id

# The names that pandas, R, spreadsheets and people give to an index, less their digits and signs.
_INDEX = re.compile(r"unnamed|index(level)?|idx|obs|(row|record)(names?|number|n[or]|num|id)?")
# What a file's first column is called when it has no name.
_NAMELESS = "column_1"
# A counter's range is at most this many times its rows.
_DENSE = 1.25


def numbers_rows(field: Field, summaries: Sequence[Any], rows: float) -> bool:
    """Whether a column is named as an index or an id, and holds each whole number once."""
    if field.kind != "number" or not field.dtype.is_integer() or rows <= IDENTIFIER_ROWS:
        return False
    is_named = is_named_as_id(field.name) or _INDEX.fullmatch("".join(name_words(field.name)))
    if not (is_named or field.name == _NAMELESS) or (summary := pool(summaries)).missing:
        return False
    is_dense = float(summary.highs[-1]) - float(summary.lows[0]) < _DENSE * rows
    if summary.shift < 0:
        return len(summary.lows) == rows and bool(is_named or is_dense)
    # Buckets hide repeats, unless the numbers leave little room for any.
    room = (summary.highs - summary.lows + 1.0) * (1 + 1e-9)
    return is_dense and bool(np.all(summary.counts * (rows / summary.present) <= room))
