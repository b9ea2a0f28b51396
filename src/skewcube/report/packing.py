"""What the page's script needs, worded here and packed small.

Findings share most of their conditions and parents, so each is stored once and named by position.
"""

import gzip
import json
from base64 import b64encode
from typing import Any

from skewcube.columns.conditions import Condition, Equals, condition_from_dict, lies_within, show
from skewcube.report.filters import DIALECTS, column_types
from skewcube.report.leads import ratio_of
from skewcube.report.phrases import Saved, p_text, ratio_text, score_phrase, value_text
from skewcube.report.scales import Scale, log_scale
from skewcube.runtime.text import printable


def packed_findings(saved: Saved) -> str:
    """The findings as gzipped JSON in Base64, which no value can break out of."""
    text = json.dumps(_Packer(saved).pack(), separators=(",", ":"), allow_nan=False)
    return b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()


class _Packer:
    def __init__(self, saved: Saved) -> None:
        self.saved = saved
        self.unit = saved["question"]["unit"]
        self.conditions: list[Condition] = []
        self.condition_ids: dict[str, int] = {}
        self.cubes: list[list[Any]] = []
        self.cube_ids: dict[tuple[int, ...], int] = {}

    def pack(self) -> dict[str, Any]:
        findings = self.saved["findings"]
        across = log_scale((finding["rows"] for finding in findings), "", 8)
        up = log_scale([1, *map(ratio_of, findings)], "×", 7)
        packed = [self._finding(finding, across, up) for finding in findings]
        return {
            "findings": packed,
            "cubes": self.cubes,
            "conditions": [[printable(c.column), printable(str(c))] for c in self.conditions],
            "dialects": self._dialects(),
            "maps": [self._heat_map(_upright(pair)) for pair in self.saved["pairs"]],
            "axes": {"across": _ticks(across), "up": _ticks(up), "even": up.place(1)},
        }

    def _finding(self, finding: Saved, across: Scale, up: Scale) -> list[Any]:
        """In the order in which static/data.js reads it."""
        check = finding.get("check")
        return [
            self._cube(finding),
            [self._cube(parent) for parent in finding["parents"]],
            finding["lead"],
            finding["explained_by"],
            p_text(finding["p_adjusted"]),
            " to ".join(value_text(end, self.unit) for end in finding["interval"]),
            check and [check["verdict"], score_phrase(check, self.saved["question"])],
            across.place(finding["rows"]),
            up.place(ratio_of(finding)),
        ]

    def _cube(self, score: Saved) -> int:
        conditions = tuple(map(self._condition, score["conditions"]))
        if conditions not in self.cube_ids:
            self.cube_ids[conditions] = len(self.cubes)
            self.cubes.append(
                [
                    conditions,
                    round(score["rows"]),
                    _rounded(score["skew"]),
                    value_text(score["value"], self.unit),
                    value_text(score["expected_value"], self.unit),
                    ratio_text(score),
                ]
            )
        return self.cube_ids[conditions]

    def _condition(self, saved: Saved) -> int:
        key = repr(saved)
        if key not in self.condition_ids:
            self.condition_ids[key] = len(self.conditions)
            self.conditions.append(condition_from_dict(saved))
        return self.condition_ids[key]

    def _dialects(self) -> dict[str, Any]:
        dtypes = column_types(self.saved)
        return {
            name: {
                "opening": dialect.opening,
                "joiner": dialect.joiner,
                "closing": dialect.closing,
                "clauses": [dialect.clause(condition, dtypes) for condition in self.conditions],
                "covered": dialect.covered(self.saved),
            }
            for name, dialect in DIALECTS.items()
        }

    def _heat_map(self, pair: Saved) -> dict[str, Any]:
        return {
            "columns": [printable(column) for column in pair["columns"]],
            "labels": [list(map(_label, side)) for side in pair["cells"]],
            "inside": self._cells_inside(pair),
            "cells": [
                list(map(_heat_cell, *line))
                for line in zip(pair["rows"], pair["skew"], strict=True)
            ],
        }

    def _cells_inside(self, pair: Saved) -> list[dict[int, list[int]]]:
        """For the map's rows, then its columns: which of them lie inside each condition."""
        sides = []
        for column, side in zip(pair["columns"], pair["cells"], strict=True):
            cells = [condition_from_dict(cell) for cell in side]
            sides.append(
                {
                    position: [at for at, cell in enumerate(cells) if lies_within(cell, condition)]
                    for position, condition in enumerate(self.conditions)
                    if condition.column == column
                }
            )
        return sides


def _upright(pair: Saved) -> Saved:
    """A heat map with its longer side running down the page."""
    if len(pair["cells"][0]) >= len(pair["cells"][1]):
        return pair
    swapped = {key: pair[key][::-1] for key in ("columns", "cells")}
    return swapped | {key: list(zip(*pair[key], strict=True)) for key in ("rows", "skew")}


def _label(cell: Saved) -> str:
    """The heading of a map's row or column. The map's corner names the columns."""
    condition = condition_from_dict(cell)
    return printable(show(condition.value) if isinstance(condition, Equals) else str(condition))


def _heat_cell(rows: float | None, skew: float | None) -> list[Any] | None:
    if rows is None or (skew is None and not rows):
        return None
    return [round(rows), _rounded(skew), ratio_text({"skew": skew, "observed": rows})]


def _ticks(scale: Scale) -> list[tuple[float, str]]:
    return [(scale.place(value), label) for value, label in scale.ticks.items()]


def _rounded(skew: float | None) -> float | None:
    return None if skew is None else round(skew, 5)
