"""The numbers of any subgroup, and why it was or was not reported."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import exp, isclose, isnan, log
from typing import Any

import numpy as np

from skewcube.columns.conditions import (
    Equals,
    lies_within,
    overlap,
    subject,
)
from skewcube.columns.parsing import mentions
from skewcube.columns.repeats import LEAST_ROWS
from skewcube.columns.written import written_conditions
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.measures.rule import TOLERANCE, is_minimal, is_skewed, least_effect
from skewcube.options import Options
from skewcube.report.terminal import explanation_text
from skewcube.results.finding import Finding, Subgroup, Tested, parent_subsets
from skewcube.results.grid import off_grid_reason
from skewcube.results.numbers import intervals_of, scores_of
from skewcube.results.rescoring import Rescored, reopened, rescore
from skewcube.results.schema import Header
from skewcube.search.space import large, log_multiplier


@dataclass(frozen=True, repr=False)
class Explanation(Tested):
    """A subgroup that a user wrote down."""

    reported: bool
    reason: str
    header: Header = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        parts = [
            {"condition": own.to_dict(), "skew": part if np.isfinite(part) else None}
            for own, part in self.contributions.items()
        ]
        return super().to_dict() | {
            "interval": self.interval and list(self.interval),
            "p_adjusted": self.p_adjusted,
            "units": list(self.units),
            "reported": self.reported,
            "reason": self.reason,
            "parents": [parent.to_dict() for parent in self.parents],
            "contributions": parts,
        }

    def __repr__(self) -> str:
        return explanation_text(self.to_dict(), self.header)

    __str__ = __repr__


def explain_subgroup(
    header: Header,
    findings: Sequence[Finding],
    subgroup: Any,
    data: Any,
    arguments: dict[str, Any],
) -> Explanation:
    options, search = header["options"], header["search"]
    searched = {own["column"] for own in search["columns"]}
    written = str(getattr(subgroup, "conditions", subgroup))

    def wanted(name: str) -> bool:
        return name in searched or mentions(written, name) or repr(name) in written

    ranked = {own["column"] for own in search["columns"] if own["kind"] == "ordered"}
    with reopened(header, data, wanted, arguments) as (question, feed):
        cube = written_conditions(subgroup, feed.samples[0], ranked)
        rescored = rescore(header, question, feed, [cube], {})
        measure, p_adjusted, on_rows = rescored.measure, None, 1.0
        subsets = [(1 << len(cube)) - 1, *parent_subsets(len(cube))]
        sums = rescored.found.sums[subsets]
        if options["alpha"] is not None:
            cubes = search["cubes_by_depth"][: len(cube)] or [1]
            penalty = log_multiplier(Options(**options), cubes[-1])
            trial = measure.signs(sums[:1]), penalty - log(options["alpha"])
            p_adjusted = exp(min(0.0, rescored.log_p(*trial)[0] + penalty))
            on_rows = exp(min(0.0, rescored.without_units().log_p(*trial)[0] + penalty))
        (units,), factors = rescored.support(header)
    scores = scores_of(measure, sums)
    own, *others = (
        Subgroup(tuple(one for bit, one in enumerate(cube) if kept >> bit & 1), *score)
        for kept, score in zip(subsets, scores, strict=True)
    )
    place = next((at for at, one in enumerate(findings) if _same_rows(own, one)), None)
    if place is not None:
        reason = f"It is finding {place + 1} of {len(findings):,}."
    else:
        reason = (
            _failed_rule([own, *others], sums, rescored, header)
            or _by_chance(p_adjusted, on_rows, units, header)
            or _outside_search(own, findings, header)
            or _restated(own, findings, header, not large(rescored.rule, sums[0]))
        )
    tested = (intervals_of(measure, sums[:1], factors)[0], p_adjusted, units, tuple(others))
    if place is not None and (own.rows, own.observed) == (
        findings[place].rows,
        findings[place].observed,
    ):
        # Only the search knew what a lead was picked from, and what its description cost.
        tested = (findings[place].interval, findings[place].p_adjusted, *tested[2:])
    return Explanation(cube, *scores[0], *tested, place is not None, reason, header)


def _same_rows(own: Subgroup, finding: Finding) -> bool:
    """Whether a subgroup is this finding, perhaps put otherwise: age = 20 for age < 30."""
    if set(own.conditions) == set(finding.conditions):
        return True
    theirs = {subject(condition): condition for condition in finding.conditions}
    return (
        (own.rows, own.observed) == (finding.rows, finding.observed)
        and isclose(own.expected, finding.expected)
        and theirs.keys() == set(map(subject, own.conditions))
        and (
            all(lies_within(mine, theirs[subject(mine)]) for mine in own.conditions)
            or all(lies_within(theirs[subject(mine)], mine) for mine in own.conditions)
        )
    )


def _failed_rule(
    subgroups: list[Subgroup],
    sums: np.ndarray,
    rescored: Rescored,
    header: Header,
) -> str | None:
    """The subgroup comes first, and then its parents."""
    (own, *parents), rule, options = subgroups, rescored.rule, header["options"]
    (effect, *inherited), size = rescored.measure.effects(sums), sums[0, rule.size]
    if isnan(own.skew):
        for one in (own, *parents):
            match one.conditions:
                case (Equals(value=str()),) if not one.rows:
                    return f"It has no rows that the question covers: none has {one}, as spelt."
        return "It has no rows that the question covers."
    may_be_rare = len(own.conditions) == 1 and header["search"].get("lists_rare_values")
    if not large(rule, sums[0]):
        if not may_be_rare:
            return (
                f"It is too small: its support is under min_support ({options['min_support']:g})."
            )
        if sums[0, rule.rows] < LEAST_ROWS:
            return f"It is too small: a single condition needs {LEAST_ROWS} rows."
    if abs(effect) < (least := on_arrays(least_effect)(rule, size)) * (1 - TOLERANCE):
        if isclose(effect, own.skew) and least == rule.min_skew:
            return f"Its skew, {own.skew:+.3g}, is smaller than min_skew ({rule.min_skew:g})."
        return (
            f"Its gap is smaller than min_skew ({rule.min_skew:g}) asks for: it is "
            f"{abs(effect) / least:.0%} of that."
        )
    if not on_arrays(is_skewed)(rule, effect, size):
        return f"Only {options['direction']} subgroups were asked for."
    minimal = on_arrays(is_minimal)(rule, effect, np.array(inherited))
    hiding = [one for one, leaves in zip(parents, minimal, strict=True) if not leaves]
    if hiding:
        parent = max(hiding, key=lambda one: (-len(one.conditions), abs(one.skew)))
        return (
            f"It is not minimal: its skew, {own.skew:+.3g}, is explained by {parent} "
            f"({parent.skew:+.3g})."
        )
    return None


def _by_chance(
    p_adjusted: float | None, on_rows: float, units: tuple[int, ...], header: Header
) -> str | None:
    alpha = header["options"]["alpha"]
    if p_adjusted is None or p_adjusted <= alpha:
        return None
    above = f"its adjusted p-value, {p_adjusted:.2g}, is above alpha ({alpha:g})"
    if on_rows > alpha:
        return f"It could be chance, given how many subgroups were searched: {above}."
    for own in header["units"]:
        if "clumping" in own:
            return (
                f"The baseline's {own['noun']} vary too much among themselves: against that, "
                f"{above}. On independent rows it would be {on_rows:.2g}."
            )
    counts = (
        f"{count:,} {own['noun']}" for count, own in zip(units, header["units"], strict=False)
    )
    return (
        f"Its gap rests on too few of its {' and '.join(counts) or 'units'}, whose rows move "
        f"together: across them {above}. On independent rows it would be {on_rows:.2g}."
    )


def _outside_search(own: Subgroup, findings: Sequence[Finding], header: Header) -> str | None:
    cube, columns = own.conditions, header["search"]["columns"]
    if len(cube) > header["depth_finished"]:
        depth = header["depth_finished"]
        return f"It has {len(cube)} conditions, and the search went to depth {depth}."
    reason = next(filter(None, (off_grid_reason(one, columns) for one in cube)), None)
    searched = {one["column"] for one in columns} >= {one.column for one in cube}
    if not (reason and searched and header["options"]["sharpen"]):
        return reason
    nearest = _overlapping(own, findings)
    return (
        f"{reason} Off that grid only single values, each column's strongest ranges and sharpened "
        "leads are listed, under a stricter test than this one."
        + (f" The nearest finding is {nearest}." if nearest else "")
    )


def _overlapping(own: Subgroup, findings: Sequence[Finding]) -> Finding | None:
    """The first finding on the same columns and side that may share rows with a subgroup."""
    mine = {subject(condition): condition for condition in own.conditions}
    for one in findings:
        same_side = (one.skew > 0) == (own.skew > 0)
        alike = same_side and set(map(subject, one.conditions)) == mine.keys()
        if alike and all(overlap(c, mine[subject(c)]) for c in one.conditions):
            return one
    return None


def _restated(own: Subgroup, findings: Sequence[Finding], header: Header, rare: bool) -> str:
    if stronger := _overlapping(own, findings):
        return f"It restates a stronger finding on the same columns: {stronger}."
    if rare:
        return (
            f"It could be chance: under min_support ({header['options']['min_support']:g}) a "
            "condition faces a stricter test than this one."
        )
    return (
        "It passes every rule on these rows, so they are not the rows that were searched, or an "
        "earlier release searched them."
    )
