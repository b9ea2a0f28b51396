"""The leads of saved findings, laid out for a chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isclose
from typing import NamedTuple

from skewcube.columns.conditions import condition_from_dict
from skewcube.report.figures import Saved, is_difference
from skewcube.report.phrases import headings, is_higher
from skewcube.report.scales import Scale, linear_scale, ratio_scale
from skewcube.runtime.text import printable


class Marks(NamedTuple):
    """Where a finding is drawn: what was observed, its 95% interval, and what was expected."""

    observed: float
    low: float
    high: float
    expected: float


@dataclass(frozen=True)
class LeadChart:
    """One axis, and the marks of each finding on it."""

    label: str
    scale: Scale
    marks: list[Marks]


def leads_by_side(saved: Saved) -> dict[str, list[int]]:
    """The positions of the leads among the findings, for each direction that was searched."""
    direction = saved["options"]["direction"]
    sides: dict[str, list[int]] = {
        side: [] for side in ("higher", "lower") if direction in (side, "both")
    }
    for position, finding in enumerate(saved["findings"].leads):
        sides.setdefault(side_of(finding), []).append(position)
    return sides


def side_of(score: Saved) -> str:
    """The direction of a score: higher or lower."""
    return "higher" if is_higher(score) else "lower"


def has_side(saved: Saved, side: str) -> bool:
    """Whether any finding, lead or not, has this direction."""
    findings = saved["findings"]
    return findings.higher != (0 if side == "higher" else len(findings))


def ratio_of(score: Saved) -> float:
    """Observed over expected."""
    return inf if score["skew"] is None else float(1 + score["skew"])


def condition_texts(conditions: Sequence[Saved]) -> list[str]:
    """Saved conditions in words."""
    return [printable(str(condition_from_dict(one))) for one in conditions]


def telling_finding(dependency: Saved, saved: Saved) -> Saved | None:
    """The finding that best shows a dependency of the story, if one was listed."""
    return None if dependency["finding"] is None else saved["findings"][dependency["finding"]]


def lead_chart(saved: Saved, positions: Sequence[int], steps: int) -> LeadChart:
    """Chart the measure itself where all leads expect the same, and otherwise the gap.

    Expected shares of rows differ by orders of magnitude, so no one axis could show them.
    """
    question, leads = saved["question"], [saved["findings"][position] for position in positions]
    marks = [
        Marks._make([lead["value"], *lead["interval"], lead["expected_value"]]) for lead in leads
    ]
    noise = 1e-9 * saved["scale"] if is_difference(saved) else 0.0
    if all(isclose(mark.expected, marks[0].expected, abs_tol=noise) for mark in marks):
        values = [value for mark in marks for value in mark]
        return LeadChart(question["measure"], linear_scale(values, question["unit"], steps), marks)
    label = headings(saved).formula.lower()
    if is_difference(saved):
        marks = [Marks(*(value - mark.expected for value in mark)) for mark in marks]
        values = [value for mark in marks for value in mark]
        return LeadChart(label, linear_scale(values, question["unit"], steps), marks)
    marks = [
        Marks(*(value / mark.expected for value in mark))
        if mark.expected
        else Marks(inf, inf, inf, 1)
        for mark in marks
    ]
    # An interval that starts at 0 runs off the axis instead of stretching it.
    values = [value for mark in marks for value in (mark.observed, mark.high, mark.expected)]
    values += [mark.low for mark in marks if mark.low > mark.observed / 4]
    return LeadChart(label, ratio_scale(values, steps - 1), marks)
