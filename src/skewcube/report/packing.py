"""What the page's script needs, worded here and packed small."""

import gzip
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from math import inf, log2, nan
from typing import Any

import msgspec
import numpy as np

from skewcube.columns.conditions import Condition, condition_from_dict, lies_within
from skewcube.measures.measure import Scores
from skewcube.measures.trials import distinct_cubes
from skewcube.report.arm_charts import difference_scale, overview_heights
from skewcube.report.arm_phrases import arm_words, cause_words, is_change, kind_word
from skewcube.report.figures import (
    Figures,
    Saved,
    change_text,
    gap_text,
    gaps_of,
    has_arms,
    is_difference,
)
from skewcube.report.filters import DIALECTS
from skewcube.report.leads import ratio_of
from skewcube.report.many_figures import many_changes, many_figures
from skewcube.report.phrases import baseline_rows, p_text, score_parts, units_words
from skewcube.report.records import as_saved
from skewcube.report.scales import Scale, linear_scale, log_scale, ratio_scale
from skewcube.runtime.text import printable


def packed_findings(saved: Saved) -> Callable[[], str]:
    """What gives the findings as gzipped JSON in Base64, which no value can break out of.

    Another thread compresses them while the page is filled.
    """
    text, pool = msgspec.json.encode(_Packer(saved).pack()), ThreadPoolExecutor(1)
    zipped = pool.submit(gzip.compress, text, compresslevel=2, mtime=0)
    pool.shutdown(wait=False)
    return lambda: b64encode(zipped.result()).decode()


class _Packer:
    def __init__(self, saved: Saved) -> None:
        self.saved, self.records = saved, saved["findings"]
        self.conditions: Sequence[Condition] = self.records.conditions
        self.arms = [own["arm"] for own in saved["arms"]] or [None]
        self._cells_inside = cache(self._inside)  # Maps share their sides.
        own = self.records.own
        skews = np.where(np.isfinite(own.skew), own.skew, nan)
        self.ratios = np.nan_to_num(1 + skews, nan=inf)
        extremes: list[Any] = [
            float(np.nanmin(skews, initial=0)),
            float(np.nanmax(skews, initial=0)),
        ]
        extremes += [None] * bool(np.isnan(skews).any())
        self.fullest = max(abs(self._shade({"skew": skew})) for skew in extremes) or 1

    def pack(self) -> dict[str, Any]:
        """In the order in which static/data.js reads it."""
        saved, records, facts = self.saved, self.records, self.records.facts
        chosen, places = self._distinct()
        scores = Scores(*(own[chosen] for own in records.scores))
        *shown, intervals = many_figures(scores, facts.interval, saved)
        across = log_scale(np.unique(records.own.rows).tolist(), "", 8)
        up, heights, even = self._gap_axis()
        units = cache(lambda counts: printable(units_words({"units": counts}, saved)))
        more = (
            [self._checks(), *self._arm_fields(intervals)]
            if has_arms(saved) or "check" in saved
            else []
        )
        packed = zip(
            across.places(records.own.rows).tolist(),
            up.places(heights).tolist(),
            records.parents._replace(places=places[records.parents.places]).tuples(),
            facts.lead,
            facts.explained_by,
            facts.sharpened,
            map(p_text, facts.p_adjusted),
            intervals,
            map(units, facts.units),
            *more,
            strict=True,
        )
        return {
            "findings": list(packed),
            "cubes": list(
                zip(records.cubes.take(chosen).tuples(), *self._scores(scores), *shown, strict=True)
            ),
            "conditions": [[printable(c.column), printable(str(c))] for c in self.conditions],
            "dialects": self._dialects(),
            "maps": [self._heat_map(_upright(pair)) for pair in saved["pairs"]],
            "axes": {"across": _ticks(across), "up": _ticks(up), "even": up.place(even)},
        }

    def _distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """The subgroups to pack, and each one's place. A parent may be among the findings."""
        records, count = self.records, len(self.records)
        sizes, parents = records.cubes.lengths, records.parents
        names = np.full((len(sizes), sizes.max() + 1), -1)
        names[:, 1:][np.arange(sizes.max()) < sizes[:, None]] = records.cubes.places
        names[:count, 0] = list(map(self.arms.index, records.facts.arm))
        names[parents.places, 0] = np.repeat(names[:count, 0], parents.lengths)
        names[:, 0] += len(self.conditions)
        firsts, sources = distinct_cubes(names)
        np.minimum.at(firsts, sources, every := np.arange(len(sizes)))
        is_chosen = (firsts[sources] == every) | (every < count)
        return np.flatnonzero(is_chosen), (is_chosen.cumsum() - 1)[firsts[sources]]

    def _scores(self, scores: Scores) -> list[list[Any]]:
        """Rows, skews and rows in the baseline."""
        before: list[Any] = [None] * len(scores.rows)
        if "baseline_rows" in self.saved:
            shares = np.nan_to_num(scores.expected_value).tolist()
            before = [baseline_rows({"expected_value": own}, self.saved) for own in shares]
        return [scores.rows.tolist(), _rounded(scores.skew), before]

    def _gap_axis(self) -> tuple[Scale, np.ndarray, float]:
        """The overview's upright axis, each finding's value on it, and the value of no gap."""
        if has_arms(self.saved):
            heights = overview_heights(self.saved)
            return difference_scale(heights.tolist(), self.saved, 6), heights, 0
        if is_difference(self.saved):
            gaps = gaps_of(self.records.own.value, self.records.own.expected_value)
            return linear_scale([0, *gaps.tolist()], self.saved["question"]["unit"], 6), gaps, 0
        return ratio_scale(self.ratios.tolist(), 7), self.ratios, 1

    def _checks(self) -> list[Any]:
        saved, checks = self.saved, self.records.facts.check
        if "check" not in saved:
            return [None] * len(checks)
        scores = Scores(
            *(np.array([getattr(own, key) for own in checks]) for key in Scores._fields)
        )
        texts = map(
            Figures, *many_figures(scores, [own.interval for own in checks], saved), strict=True
        )
        return [
            [
                own["verdict"],
                printable(", ".join(score_parts(own, saved, interval=True, shown=shown))),
                [own["rows"], own["skew"], None, *shown[:3]],
            ]
            for own, shown in zip(map(as_saved, checks), texts, strict=True)
        ]

    def _arm_fields(self, intervals: list[str]) -> list[Iterable[Any]]:
        """Each finding's arm, the tag that groups it, a remark under its difference, its cause."""
        saved, facts = self.saved, self.records.facts
        if not has_arms(saved):
            return []
        if is_change(saved):
            kinds = [kind_word(own._asdict()) for own in facts.parts]
            adds, *shares = many_changes(facts.parts, saved)
            causes = map(cause_words, kinds, adds, *shares, strict=True)
            return [[0] * len(kinds), kinds, map("adds {}".format, adds), causes]
        tags = {own: printable(arm_words(own, saved)) * (len(self.arms) > 1) for own in self.arms}
        return [map(self.arms.index, facts.arm), map(tags.get, facts.arm), intervals]

    def _dialects(self) -> dict[str, Any]:
        return {
            name: {
                "opening": dialect.opening,
                "joiner": dialect.joiner,
                "closing": dialect.closing,
                "clauses": dialect.clauses(self.saved, self.conditions),
                "covered": [dialect.covered(self.saved, arm) for arm in self.arms],
            }
            for name, dialect in DIALECTS.items()
        }

    def _heat_map(self, pair: Saved) -> dict[str, Any]:
        return {
            "columns": [printable(column) for column in pair["columns"]],
            "labels": [list(map(_label, side)) for side in pair["cells"]],
            "inside": [
                self._cells_inside(tuple(map(condition_from_dict, side))) for side in pair["cells"]
            ],
            "cells": [
                list(map(self._heat_cell, *line, strict=True))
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

    def _inside(self, cells: tuple[Condition, ...]) -> dict[int, list[int]]:
        """Which of a map's rows, or of its columns, lie inside each condition."""
        return {
            position: [at for at, cell in enumerate(cells) if lies_within(cell, condition)]
            for position, condition in enumerate(self.conditions)
            if cells and condition.column == cells[0].column
        }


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


def _rounded(skews: np.ndarray) -> list[float]:
    """To six digits, which is enough to sort by."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.nan_to_num(5 - np.floor(np.log10(np.abs(skews)))).clip(0, 22)
        return (np.round(skews * scale) / scale).tolist()
