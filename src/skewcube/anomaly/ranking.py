"""The most anomalous rows of a table, as plain data for the terminal, JSON and the page."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from skewcube.anomaly.boxes import SparseCube
from skewcube.anomaly.scorers import RowScorer
from skewcube.columns.conditions import describe, to_json
from skewcube.io.load import Table


def top_rows(
    scorer: RowScorer, table: Table, scores: np.ndarray, count: int, id_column: str | None
) -> list[dict[str, Any]]:
    """The `count` highest scores, each with its reason. Rows are numbered from 1."""
    rows = np.argsort(-scores, kind="stable")[:count]
    frame = table.frame[rows]
    cubes = scorer.explain(replace(table, frame=frame))
    named = {condition.column for cube in cubes for condition in cube.conditions}
    cells = {name: _cells(frame.get_column(name)) for name in named}
    ids = None if id_column is None else _cells(frame.get_column(id_column))
    return [
        {
            "row": row + 1,
            **({} if ids is None else {"id": ids[place]}),
            "score": float(scores[row]),
            **cube_entry(cube),
            "values": {each.column: cells[each.column][place] for each in cube.conditions},
        }
        for place, (row, cube) in enumerate(zip(rows.tolist(), cubes, strict=True))
    ]


def cube_entry(cube: SparseCube) -> dict[str, Any]:
    """A cube as JSON holds it, with its conditions in words too."""
    reason = describe(cube.conditions) if cube.conditions else "in no sparse cube"
    return {"reason": reason, **cube.to_dict()}


def _cells(series: pl.Series) -> list[Any]:
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary):
        return [str(value) for value in series.to_list()]
    return [None if value != value else to_json(value) for value in series.to_list()]
