"""Categories that pandas declares in a Parquet or Arrow file. Polars does not keep their order."""

import io
import json
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl

from skewcube.io.files import blaming


def has_pyarrow() -> bool:
    return find_spec("pyarrow") is not None


def ordered_in_parquet(content: Path | bytes) -> list[str]:
    """The columns that pandas saved as ordered categories."""
    metadata = pl.read_parquet_metadata(_seekable(content)).get("pandas", "")
    if '"ordered": true' not in metadata:
        return []
    columns = json.loads(metadata)["columns"]
    return [own.get("field_name") for own in columns if (own["metadata"] or {}).get("ordered")]


def parquet_orders(name: str, content: Path | bytes, columns: list[str]) -> dict[str, pl.Enum]:
    """The categories of these columns, which each row group lists in order before its rows."""
    import pyarrow.parquet

    with (
        blaming(name, pyarrow.ArrowException),
        pyarrow.parquet.ParquetFile(_seekable(content)) as file,
    ):
        groups = (file.iter_batches(1, [group], columns) for group in range(file.num_row_groups))
        firsts = [first for group in groups if (first := next(group, None)) is not None]
    return _orders({column: [first[column] for first in firsts] for column in columns})


def arrow_with_orders(
    name: str, content: Path | bytes
) -> tuple[pl.DataFrame, dict[str, pl.Enum]] | None:
    """The rows and the orders of an Arrow file, if pandas wrote it.

    It is read whole, by pyarrow: Polars refuses the code that pandas gives a missing category.
    """
    import pyarrow.ipc

    source = pyarrow.memory_map(str(content)) if isinstance(content, Path) else content
    with blaming(name, pyarrow.ArrowException):
        file = pyarrow.ipc.open_file(source)
        if file.schema.pandas_metadata is None:
            return None
        table = file.read_all()
    arrays = {field.name: table[field.name].chunks for field in table.schema}
    return pl.DataFrame(table), _orders(arrays)


def _orders(arrays: dict[str, list[Any]]) -> dict[str, pl.Enum]:
    """An Enum for each column of ordered text whose pieces all list the same categories."""
    lists = {name: set(_ordered_texts(pieces)) for name, pieces in arrays.items()}
    return {name: pl.Enum(found.pop()) for name, found in lists.items() if len(found) == 1}


def _ordered_texts(pieces: list[Any]) -> Iterable[tuple[str, ...]]:
    for piece in pieces:
        values = piece.dictionary.to_pylist() if getattr(piece.type, "ordered", False) else []
        if values and all(isinstance(value, str) for value in values):
            yield tuple(values)


def _seekable(content: Path | bytes) -> Path | io.BytesIO:
    return content if isinstance(content, Path) else io.BytesIO(content)
