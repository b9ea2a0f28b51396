"""The most anomalous rows of a table, as plain data for the terminal, JSON and the page."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import starmap
from typing import Any

import numpy as np
import polars as pl

from skewcube.anomaly.boxes import SparseCube
from skewcube.anomaly.scorers import RowScorer
from skewcube.columns.calendar_ends import calendar_ends
from skewcube.columns.conditions import describe, to_json
from skewcube.columns.times import time_at, time_numbers
from skewcube.io.load import Table

# A group names this many rows after its first, and any more that have one of the top scores.
_NAMED = 3


def top_rows(
    scorer: RowScorer, table: Table, scores: np.ndarray, count: int, id_column: str | None
) -> dict[str, list[dict[str, Any]]]:
    """The `count` highest scores with their reasons, and the first `count` reasons with their rows.

    A group is led by its highest row. It takes the rows with its reason that rank above the first
    reason to be left out. Rows are numbered from 1.
    """
    order = np.argsort(-scores, kind="stable")
    top: list[tuple[int, SparseCube]] = []
    groups: dict[SparseCube, list[int]] = {}
    for row, cube in _explained(scorer, table, order, count):
        if len(groups) == count and cube not in groups:
            break
        groups.setdefault(cube, []).append(row)
        if len(top) < count:
            top.append((row, cube))

    def cell(column: str, row: int) -> Any:
        return _plain(table.frame.get_column(column).slice(row, 1))

    def named(row: int) -> dict[str, Any]:
        own = {} if id_column is None else {"id": cell(id_column, row)}
        return {"row": row + 1, **own, "score": float(scores[row])}

    def entry(row: int, cube: SparseCube) -> dict[str, Any]:
        values = {each.column: cell(each.column, row) for each in cube.conditions}
        return {**named(row), **cube_entry(cube), "values": values}

    in_top = Counter(cube for _, cube in top)

    def group(cube: SparseCube, rows: list[int]) -> dict[str, Any]:
        others = rows[1 : max(1 + _NAMED, in_top[cube])]
        return {**entry(rows[0], cube), "rows": len(rows), "others": list(map(named, others))}

    return {"anomalies": list(starmap(entry, top)), "groups": list(starmap(group, groups.items()))}


def _explained(
    scorer: RowScorer, table: Table, order: np.ndarray, step: int
) -> Iterator[tuple[int, SparseCube]]:
    """The rows in this order with their reasons, which are worked out in growing batches."""
    while len(order):
        step *= 4
        rows, order = order[:step], order[step:]
        cubes = scorer.explain(replace(table, frame=table.frame[rows]))
        yield from zip(rows.tolist(), cubes, strict=True)


def cube_entry(cube: SparseCube) -> dict[str, Any]:
    """A cube as JSON holds it, with its conditions in words too."""
    reason = describe(cube.conditions) if cube.conditions else "in no sparse cube"
    return {"reason": reason, **cube.to_dict()}


def _plain(cell: pl.Series) -> Any:
    """A series of one value, as JSON holds that value."""
    if (ends := calendar_ends(cell.dtype)) and not cell.null_count():
        number = time_numbers(cell).item()
        if not ends[0] <= number <= ends[1]:
            side, end = ("before", ends[0]) if number < ends[0] else ("after", ends[1])
            return f"{side} {time_at(end, cell.dtype)}"
    (value,) = cell.to_list()
    if cell.dtype.is_nested() or cell.dtype in (pl.Object, pl.Binary):
        return str(value)
    return None if value != value else to_json(value)
