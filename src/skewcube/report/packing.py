"""What the page's script needs, worded here and packed small.

Findings share most of their conditions and parents, so each is stored once and named by position.
"""

import gzip
import re
from base64 import b64encode
from functools import cache
from math import log2
from typing import Any

import msgspec

from skewcube.columns.conditions import Condition, condition_from_dict, lies_within
from skewcube.report.arm_charts import difference_scale, overview_height
from skewcube.report.arm_phrases import arm_words, cause_phrase, is_change, kind_word
from skewcube.report.figures import (
    Figures,
    Saved,
    change_text,
    figures,
    finest_gap,
    gap_of,
    gap_text,
    has_arms,
    is_difference,
)
from skewcube.report.filters import DIALECTS, column_types
from skewcube.report.leads import ratio_of
from skewcube.report.phrases import baseline_rows, p_text, score_phrase, units_words
from skewcube.report.scales import Scale, linear_scale, log_scale, ratio_scale
from skewcube.runtime.text import printable


def packed_findings(saved: Saved) -> str:
    """The findings as gzipped JSON in Base64, which no value can break out of."""
    text = msgspec.json.encode(_Packer(saved).pack())
    return b64encode(gzip.compress(text, compresslevel=4, mtime=0)).decode()


class _Packer:
    def __init__(self, saved: Saved) -> None:
        self.saved = saved
        # A parent gets no more digits than some finding needs.
        self.finest = finest_gap(saved)
        self.fullest = max(abs(self._shade(finding)) for finding in saved["findings"]) or 1
        self.conditions: list[Condition] = []
        self.condition_ids: dict[str, int] = {}
        self.cubes: list[list[Any]] = []
        self.cube_ids: dict[tuple[int, tuple[int, ...]], int] = {}
        self.arms = [own["arm"] for own in saved["arms"]] or [None]
        # The places of conditions and parents, which are shared, by their objects' ids.
        self._numbered: dict[int, int] = {}

    def pack(self) -> dict[str, Any]:
        findings = self.saved["findings"]
        across = log_scale((finding["rows"] for finding in findings), "", 8)
        up, heights, even = self._gap_axis()
        # Findings come before parents, so that a cube that is both keeps a finding's digits.
        shown = [figures(finding, self.saved) for finding in findings]
        own = list(map(self._cube, findings, map(self._arm, findings), shown))
        along = cache(across.place)
        packed = [
            [
                cube,
                along(finding["rows"]),
                up.place(height),
                *self._finding(finding, texts.interval),
            ]
            for cube, finding, height, texts in zip(own, findings, heights, shown, strict=True)
        ]
        return {
            "findings": packed,
            "cubes": self.cubes,
            "conditions": [[printable(c.column), printable(str(c))] for c in self.conditions],
            "dialects": self._dialects(),
            "maps": [self._heat_map(_upright(pair)) for pair in self.saved["pairs"]],
            "axes": {"across": _ticks(across), "up": _ticks(up), "even": up.place(even)},
        }

    def _gap_axis(self) -> tuple[Scale, list[float], float]:
        """The overview's upright axis, each finding's value on it, and the value of no gap."""
        findings = self.saved["findings"]
        if has_arms(self.saved):
            heights = [overview_height(finding, self.saved) for finding in findings]
            return difference_scale(heights, self.saved, 6), heights, 0
        if is_difference(self.saved):
            gaps = list(map(gap_of, findings))
            return linear_scale([0, *gaps], self.saved["question"]["unit"], 6), gaps, 0
        ratios = list(map(ratio_of, findings))
        return ratio_scale(ratios, 7), ratios, 1

    def _finding(self, finding: Saved, interval: str) -> list[Any]:
        """In the order in which static/data.js reads it."""
        saved, check, arm, known = (
            self.saved,
            finding.get("check"),
            self._arm(finding),
            self._numbered,
        )
        return [
            [known.get(id(own)) or self._parent(own, arm) for own in finding["parents"]],
            finding["lead"],
            finding["explained_by"],
            finding["sharpened"],
            p_text(finding["p_adjusted"]),
            interval,
            printable(units_words(finding, saved)) if saved["units"] else "",
            check
            and [
                check["verdict"],
                printable(score_phrase(check, saved, interval=True)),
                self._score(check, figures(check, saved)),
            ],
            *self._arm_fields(finding, interval),
        ]

    def _arm(self, finding: Saved) -> int:
        return self.arms.index(finding.get("arm"))

    def _arm_fields(self, finding: Saved, interval: str) -> list[Any]:
        """Its arm, the tag that groups it, a remark under its difference, and its cause."""
        saved = self.saved
        if not has_arms(saved):
            return []
        if is_change(saved):
            adds = f"adds {change_text(finding['contribution'], saved)}"
            return [0, kind_word(finding), adds, cause_phrase(finding, saved)]
        tag = printable(arm_words(finding["arm"], saved)) if len(self.arms) > 1 else ""
        return [self._arm(finding), tag, interval]

    def _parent(self, score: Saved, arm: int) -> int:
        return self._numbered.setdefault(id(score), self._cube(score, arm, None))

    def _cube(self, score: Saved, arm: int, shown: Figures | None) -> int:
        known = self._numbered
        conditions = tuple(
            [known.get(id(own)) or self._condition(own) for own in score["conditions"]]
        )
        place = self.cube_ids.setdefault((arm, conditions), len(self.cubes))
        if place == len(self.cubes):
            shown = shown or figures(score, self.saved, self.finest)
            self.cubes.append([conditions, self._score(score, shown)])
        return place

    def _score(self, score: Saved, shown: Figures) -> list[Any]:
        before = baseline_rows(score, self.saved)
        return [round(score["rows"]), _rounded(score["skew"]), *shown[:3], before]

    def _condition(self, saved: Saved) -> int:
        if id(saved) not in self._numbered:
            self._numbered[id(saved)] = self.condition_ids.setdefault(
                repr(saved), len(self.conditions)
            )
            if self._numbered[id(saved)] == len(self.conditions):
                self.conditions.append(condition_from_dict(saved))
        return self._numbered[id(saved)]

    def _dialects(self) -> dict[str, Any]:
        dtypes = column_types(self.saved)
        return {
            name: {
                "opening": dialect.opening,
                "joiner": dialect.joiner,
                "closing": dialect.closing,
                "clauses": [dialect.clause(condition, dtypes) for condition in self.conditions],
                "covered": [dialect.covered(self.saved, arm) for arm in self.arms],
            }
            for name, dialect in DIALECTS.items()
        }

    def _heat_map(self, pair: Saved) -> dict[str, Any]:
        return {
            "columns": [printable(column) for column in pair["columns"]],
            "labels": [list(map(_label, side)) for side in pair["cells"]],
            "inside": self._cells_inside(pair),
            "cells": [
                list(map(self._heat_cell, *line))
                for line in zip(pair["rows"], pair["skew"], strict=True)
            ],
        }

    def _heat_cell(self, rows: float | None, skew: float | None) -> list[Any] | None:
        """Its rows, its gap, and its shade against that of the strongest finding."""
        if rows is None or (skew is None and not rows):
            return None
        score = {"skew": skew, "observed": rows}
        return [round(rows), self._heat_text(score), round(self._shade(score) / self.fullest, 2)]

    def _heat_text(self, score: Saved) -> str:
        """A map keeps only skews. Where shares may move, those do not give a cell's difference."""
        saved = self.saved
        if not has_arms(saved) or score["skew"] is None:
            return gap_text(score, saved)
        overall = 0 if is_change(saved) else saved["arms"][0]["difference"]
        return change_text(overall + score["skew"] * saved["scale"], saved)

    def _shade(self, score: Saved) -> float:
        """From -1 to 1: a difference of up to one scale, or a ratio from a quarter to four."""
        signed = is_difference(self.saved)
        shade = (score["skew"] or 0) if signed else log2(max(ratio_of(score), 0.25)) / 2
        return min(max(shade, -1), 1)

    def _cells_inside(self, pair: Saved) -> list[dict[int, list[int]]]:
        """For the map's rows, then its columns: which of them lie inside each condition."""
        sides = []
        for side in pair["cells"]:
            cells = [condition_from_dict(cell) for cell in side]
            sides.append(
                {
                    position: [at for at, cell in enumerate(cells) if lies_within(cell, condition)]
                    for position, condition in enumerate(self.conditions)
                    if cells and condition.column == cells[0].column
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
    """The heading of a map's row or column, less the column's name, which the caption gives."""
    text = str(condition_from_dict({**cell, "column": "…"}))
    return printable(re.sub("^… (= )?", "", text))


def _ticks(scale: Scale) -> list[tuple[float, str]]:
    return [(scale.place(value), label) for value, label in scale.ticks.items()]


def _rounded(skew: float | None) -> float | None:
    return None if skew is None else float(f"{skew:.6g}")
