"""How a search would take each column."""

from functools import reduce
from typing import Any

from skewcube.columns.fields import Field
from skewcube.columns.layout import Layout
from skewcube.engine.feed import merged
from skewcube.engine.prepare import Surveyed


def inspection(surveyed: Surveyed, layout: Layout, skipped: dict[str, str]) -> dict[str, Any]:
    """The rows, the notes, and for each column its kind, missing share, bins and any skipping."""
    sample = surveyed.feed.samples[0]
    planned = {column.field.name: column for column in layout.columns}
    summaries = {
        field.name: reduce(merged, surveyed.summaries(index))
        for index, field in enumerate(surveyed.fields)
    }
    columns = []
    for name in sample.frame.columns:
        if name not in planned and name not in skipped:
            continue
        column, summary = planned.get(name), summaries.get(name)
        field = column.field if column else Field.of(sample, name)
        cells = (
            [column.condition(*run) for run in column.runs() if run[2] == run[1] + 1]
            if column
            else []
        )
        columns.append(
            {
                "column": name,
                "kind": field.kind or "other",
                "missing": summary and summary.missing / (summary.missing + summary.present),
                "bins": [str(cell) for cell in cells],
                "skipped": skipped.get(name),
            }
        )
    return {
        "rows": round(surveyed.survey.sides[0].totals.rows),
        "columns": columns,
        "notes": surveyed.notes,
    }
