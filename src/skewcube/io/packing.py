"""Holding the blocks of a long table in less memory, which also makes each pass quicker."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from skewcube.io.indexed import Indexed

# The shortest block that is worth packing, and the most distinct cells of a packed column.
LEAST_ROWS, MOST_TEXTS = 1 << 12, 1 << 14
_INTEGERS = {pl.Int8: 1 << 7, pl.Int16: 1 << 15, pl.Int32: 1 << 31}

Cells = pl.Series | Indexed


def narrowed(cells: Cells) -> Cells:
    """Whole numbers in the shortest type that holds them."""
    if isinstance(cells, Indexed) or cells.dtype != pl.Int64 or len(cells) < LEAST_ROWS:
        return cells
    return cells.cast(_shortest([cells]))


def packed_type(dtype: Any, blocks: Sequence[Cells]) -> Any:
    """The type in which to hold a column: `dtype` itself, unless another takes less memory."""
    series = [own.distinct if isinstance(own, Indexed) else own for own in blocks]
    if dtype == pl.Int64 and any(own.dtype in _INTEGERS for own in series):
        return _shortest(series) if all(own.dtype.is_integer() for own in series) else dtype
    if dtype != pl.String or not any(isinstance(own, Indexed) for own in blocks):
        return dtype
    texts: set[str | None] = set()
    for own in series:
        if own.dtype != pl.String or max(len(own), len(texts)) > MOST_TEXTS:
            return dtype
        texts.update(own.to_list())
    return pl.Enum(sorted(filter(None, texts)))


def _shortest(blocks: Sequence[pl.Series]) -> Any:
    ends: list[Any] = [end or 0 for own in blocks for end in (own.min(), own.max())]
    largest = max(map(abs, ends))
    return next((dtype for dtype, limit in _INTEGERS.items() if largest < limit), pl.Int64)
