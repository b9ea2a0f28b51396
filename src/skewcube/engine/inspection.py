"""How a search would take each column."""

from collections import defaultdict
from typing import Any

from skewcube.columns.fields import Field
from skewcube.columns.layout import Column, Layout
from skewcube.columns.plan import pool
from skewcube.engine.prepare import Surveyed


def inspection(surveyed: Surveyed, layout: Layout, skipped: dict[str, str]) -> dict[str, Any]:
    """The rows, the notes, and for each column its kind, missing share, bins and any skipping.

    A timestamp's bins are followed by those of its parts.
    """
    sample = surveyed.feed.samples[0]
    planned: dict[str, list[Column]] = defaultdict(list)
    for column in layout.columns:
        planned[column.field.name].append(column)
    known = {
        field.name: (field, pool(surveyed.summaries(index)))
        for index, field in enumerate(surveyed.fields)
        if not field.is_derived
    }
    columns = []
    for name in sample.frame.columns:
        if name not in planned and name not in skipped:
            continue
        field, summary = known.get(name) or (Field.of(sample, name), None)
        cells = [
            column.condition(*run)
            for column in planned[name]
            for run in column.runs()
            if run[2] == run[1] + 1
        ]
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
