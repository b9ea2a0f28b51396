"""Two arms laid out for a chart: a waterfall of a change, or differences around zero.

The page, the notebook view and the plot all draw these rows.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from skewcube.report import arm_phrases, phrases
from skewcube.report.figures import Saved, change_text, figures, gap_of, gaps_of
from skewcube.report.leads import leads_by_side, side_of
from skewcube.report.scales import Scale, linear_scale

_MOST_LEADS = 6
_MOST_OF_ONE_AMONG_ARMS = 4


class Span(NamedTuple):
    """A stretch of the axis: a "rate" or "mix" part, the "rest", or an "interval"."""

    kind: str
    start: float
    end: float


@dataclass(frozen=True)
class ChartRow:
    """A lead, at `position` among the findings, or a total with a `name`."""

    figure: str
    name: str = ""
    position: int | None = None
    remark: str = ""
    """Under the figure: its interval, or its rate and mix."""
    clauses: Sequence[str] = ()
    tag: str = ""
    side: str = ""
    spans: Sequence[Span] = ()
    point: float | None = None
    checked: float | None = None
    """The point on new rows."""
    reference: float | None = None
    """The baseline's value, or the arm's overall difference."""


@dataclass(frozen=True)
class ArmChart:
    """Groups of rows on one axis: one group for each arm."""

    title: str
    label: str
    scale: Scale
    groups: list[list[ChartRow]]
    key: dict[str, str]
    """What each kind of mark stands for."""
    caption: str


def arm_chart(saved: Saved) -> ArmChart:
    """The chart that answers a question of two arms."""
    return _waterfall(saved) if arm_phrases.is_change(saved) else _differences(saved)


def difference_scale(values: Iterable[float], saved: Saved, steps: int) -> Scale:
    """An axis of signed differences that holds 0. Those of shares are in points."""
    scale = linear_scale([0, *values], saved["question"]["unit"], steps)
    ticks = {
        tick: "+" * (tick > 0) + label.removesuffix("%") for tick, label in scale.ticks.items()
    }
    return replace(scale, ticks=ticks)


def difference_label(name: str, saved: Saved) -> str:
    """The name of such an axis."""
    return f"{name}, in points" if saved["question"]["unit"] == "share" else name


def overview_heights(saved: Saved) -> np.ndarray:
    """Each finding's part of the change, or how far its difference lies from its arm's overall."""
    facts, own = saved["findings"].facts, saved["findings"].own
    if arm_phrases.is_change(saved):
        return np.array([parts.contribution for parts in facts.parts])
    overall = {arm["arm"]: arm["difference"] for arm in saved["arms"]}
    return gaps_of(own.value, own.expected_value) - np.array([overall[arm] for arm in facts.arm])


def overview_label(saved: Saved) -> str:
    """The name of `overview_heights`."""
    name = "Part of the change" if arm_phrases.is_change(saved) else "Difference − overall"
    return difference_label(name, saved)


def _waterfall(saved: Saved) -> ArmChart:
    findings, overall = saved["findings"], arm_phrases.overall_scores(saved)[0]
    leads = sorted(range(len(findings.leads)), key=lambda at: -abs(findings[at]["contribution"]))
    # One lead more takes no more room than a row that sums it up.
    count = len(leads) if len(leads) <= _MOST_LEADS + 1 else _MOST_LEADS
    shown, others = leads[:count], [findings[at] for at in leads[count:]]
    shown.sort(key=lambda at: findings[at]["contribution"] * overall["difference"] < 0)
    level, texts = overall["baseline_value"], figures(overall, saved)
    before = phrases.counted(overall["baseline_rows"], "row")
    rows = [ChartRow(texts.expected, "Baseline", clauses=[before], point=level)]
    steps = [_cause_row(at, saved) for at in shown]
    parts = [[findings[at]] for at in shown]
    if others:
        steps.append(ChartRow("", phrases.counted(len(others), "smaller lead")))
        parts.append(others)
    for row, causes in zip(steps, parts, strict=True):
        rate, mix = (sum(own[kind] for own in causes) for kind in ("rate", "mix"))
        spans = [Span("rate", level, level + rate), Span("mix", level + rate, level + rate + mix)]
        figure, remark = change_text(rate + mix, saved), arm_phrases.parts_words(rate, mix, saved)
        rows.append(replace(row, figure=figure, remark=remark, spans=spans))
        level += rate + mix
    rest, name = overall["remainder"], "All other rows" if leads else "All rows"
    rows.append(ChartRow(change_text(rest, saved), name, spans=[Span("rest", level, level + rest)]))
    now = phrases.counted(overall["rows"], "row")
    rows.append(ChartRow(texts.value, "Current", clauses=[now], point=overall["value"]))
    rows = [replace(row, reference=overall["baseline_value"]) for row in rows]
    question = saved["question"]
    key = {"rate": "rate: its own value moved", "mix": "mix: its share moved"} if leads else {}
    return ArmChart(
        "From baseline to current",
        question["measure"],
        linear_scale(_extent(rows), question["unit"], 5),
        [rows],
        key | {"reference": "baseline"},
        "The parts add up to the change. A row that several leads share counts toward one of them."
        if len(leads) > 1
        else "",
    )


def _cause_row(position: int, saved: Saved) -> ChartRow:
    lead = saved["findings"][position]
    return ChartRow(
        "",
        position=position,
        clauses=arm_phrases.movement_parts(lead, saved),
        tag=arm_phrases.kind_word(lead),
        side=side_of(lead),
    )


def _differences(saved: Saved) -> ArmChart:
    findings, overalls = saved["findings"], arm_phrases.overall_scores(saved)
    most = _MOST_LEADS if len(overalls) == 1 else _MOST_OF_ONE_AMONG_ARMS
    sides, groups, left_out = leads_by_side(saved).values(), [], 0
    for overall in overalls:
        own = [[at for at in side if findings[at]["arm"] == overall["arm"]] for side in sides]
        # The sides take turns, so that a few who lose are not crowded out by many who gain.
        leads = [at for turn in zip_longest(*own) for at in turn if at is not None]
        left_out += len(leads[most:])
        arm = arm_phrases.arm_words(overall["arm"], saved)
        rows = [replace(_gap_row(overall, saved), name=f"{arm}, overall" if arm else "Overall")]
        rows += (
            replace(_gap_row(findings[at], saved), position=at, side=side_of(findings[at]))
            for at in sorted(leads[:most], key=lambda at: -gap_of(findings[at]))
        )
        groups.append([replace(row, reference=overall["difference"]) for row in rows])
    key = {"interval": "95% interval", "zero": "no difference", "reference": "overall"}
    if any(row.checked is not None for rows in groups for row in rows):
        key["checked"] = "on new data"
    return ArmChart(
        "Differences",
        difference_label(phrases.headings(saved).formula.lower(), saved),
        difference_scale(_extent(row for rows in groups for row in rows), saved, 5),
        groups,
        key,
        f"Not drawn: {phrases.counted(left_out, 'more lead')}." if left_out else "",
    )


def _gap_row(score: Saved, saved: Saved) -> ChartRow:
    shown, check = figures(score, saved), score.get("check")
    size = phrases.size_words(score, saved)
    return ChartRow(
        shown.gap,
        remark=shown.interval,
        clauses=[f"{shown.value} against {shown.expected}", size],
        tag=arm_phrases.verdict_word(score, saved).removeprefix("with "),
        spans=[Span("interval", *score["interval"])] if score["interval"] else [],
        point=gap_of(score),
        checked=gap_of(check) if check and check["interval"] else None,
    )


def _extent(rows: Iterable[ChartRow]) -> list[float]:
    """Every value that the rows draw."""
    values: list[float | None] = []
    for row in rows:
        values += [row.point, row.checked, *(end for span in row.spans for end in span[1:])]
    return [value for value in values if value is not None]
