"""Values of a number that far more rows hold than hold their neighbours."""

from typing import Any

import numpy as np

from skewcube.columns.conditions import Equals
from skewcube.columns.fields import Field
from skewcube.columns.layout import tidied
from skewcube.columns.summary import NumberSummary
from skewcube.columns.values import as_category_value

_NEIGHBOURS, _LEAST_ROWS = 5, 20
# A spike has this many times the rows of its middling neighbour, and of those right beside it.
_OVER_USUAL, _OVER_NEXT = 10, 5


def spikes_of(field: Field, summary: Any, row_weight: float) -> list[tuple[float, dict[str, Any]]]:
    """At most one at each end and one between, each after a score by which to rank it."""
    if not isinstance(summary, NumberSummary) or field.kind != "number" or field.is_derived:
        return []
    counts = summary.counts / row_weight
    if len(counts) <= 2 * _NEIGHBOURS:
        return []
    padded = np.pad(counts, 1)
    tall = (counts >= _LEAST_ROWS) & (counts >= _OVER_NEXT * np.maximum(padded[:-2], padded[2:]))
    places = np.flatnonzero(tall & (summary.lows == summary.highs))
    starts = (places - _NEIGHBOURS).clip(0, len(counts) - 2 * _NEIGHBOURS - 1)
    usual = np.median(counts[starts[:, None] + np.arange(2 * _NEIGHBOURS + 1)], axis=1)
    heights, spikes = counts[places] / usual, []
    ends = (places == 0) | (places == len(counts) - 1)
    for at in [*np.flatnonzero(ends), *np.argsort(-heights * ~ends)[:1]]:
        if heights[at] >= _OVER_USUAL:
            value = tidied(as_category_value(summary.lows[places[at]].item(), field.dtype))
            spike = {
                "conditions": [Equals(field.name, value).to_dict()],
                "rows": round(counts[places[at]]),
                "expected": float(usual[at]),
            }
            # A heap at the end of a range is a cap or a code for missing, unless it is at 0.
            spikes.append((heights[at] * (1e9 if ends[at] and value else 1), spike))
            heights[at] = 0
    return spikes
