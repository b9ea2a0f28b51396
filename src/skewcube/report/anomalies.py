"""Anomalous rows and sparse cubes, for a terminal or as a page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skewcube.columns.conditions import show
from skewcube.report.pages import render
from skewcube.report.phrases import Saved, counted, value_text
from skewcube.runtime.text import printable

_BARS = 60
_NAMED_IN_A_LINE = 3


def anomalies_text(entries: Sequence[Saved]) -> str:
    """Rows or cubes as aligned lines, with the reason last since it may be long."""
    keys = [key for key in ("row", "id", "score", "sparsity") if key in entries[0]]
    lines = [[*keys, "seen", "expected", "reason" if "row" in keys else "cube"]]
    for entry in entries:
        cells = [_cell(key, entry[key]) for key in (*keys, "seen", "expected")]
        remarks = "; ".join(filter(None, [_values_text(entry), _others_text(entry)]))
        lines.append([*cells, printable(entry["reason"] + (f"  ({remarks})" if remarks else ""))])
    widths = [max(len(line[place]) for line in lines) for place in range(len(keys) + 2)]
    return "\n".join(
        "  ".join([*map(str.rjust, line, widths, strict=False), line[-1]]) for line in lines
    )


def anomalies_page(summary: Saved, scores: np.ndarray, source: str) -> str:
    """One self-contained page: how the scores are spread, and the top rows with their reasons."""
    listed = sum(group["rows"] for group in summary["groups"])
    return render(
        "anomalies.html",
        summary=summary,
        source=source,
        listed=listed,
        chart=_histogram(scores, np.partition(scores, -listed)[-listed]),
        cell=_cell,
        values_text=_values_text,
        counted=counted,
    )


def _cell(key: str, value: Any) -> str:
    if key in ("score", "sparsity", "expected"):
        return value_text(value, "number")
    return f"{value:,}" if key == "seen" else printable("" if value is None else show(value))


def _values_text(entry: Saved) -> str:
    """The row's own values, where its conditions give only a range."""
    ranges = [condition["column"] for condition in entry["conditions"] if "from" in condition]
    values = entry.get("values", {})
    return ", ".join(f"{name} is {show(values[name])}" for name in ranges if name in values)


def _others_text(entry: Saved) -> str:
    """The other rows with this reason, by id if they have one."""
    if not (others := entry.get("others")):
        return ""
    names = [_cell("id", other.get("id", other["row"])) for other in others[:_NAMED_IN_A_LINE]]
    more = entry["rows"] - 1
    return f"and {counted(more, 'more row')}: {', '.join(names + ['...'] * (more > len(names)))}"


def _histogram(scores: np.ndarray, least_listed: float) -> dict[str, Any]:
    """Bars in percent of the chart. Both scales are logarithmic, so that a lone row shows."""
    logs = np.log(scores)
    low, high = logs.min(), logs.max()
    counts, edges = np.histogram(logs, _BARS, (low, max(high, low + 0.01)))
    listed = np.histogram(logs[scores >= least_listed], edges)[0]
    heights = 100 * np.log1p(counts) / np.log1p(counts.max())
    bounds = [value_text(bound, "number") for bound in np.exp(edges).tolist()]
    bars = [
        {
            "height": round(float(heights[place]), 1),
            "listed": bool(listed[place]),
            "label": f"{counted(count, 'row')} from {bounds[place]} to {bounds[place + 1]}",
        }
        for place, count in enumerate(counts.tolist())
    ]
    return {"bars": bars, "ticks": bounds[:: _BARS // 4]}
