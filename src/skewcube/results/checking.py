"""Checking findings on rows that the search did not see."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isnan
from typing import Any

from skewcube.kernels.measures.rule import TOLERANCE
from skewcube.results.finding import Check, Finding, Subgroup
from skewcube.results.holm import holm
from skewcube.results.rescoring import reopen, rescore


def check_findings(
    header: Mapping[str, Any], findings: Sequence[Finding], data: Any, arguments: dict[str, Any]
) -> tuple[dict[str, Any], list[Finding]]:
    """The header and the findings, each with what the new rows say."""
    options, cubes = header["options"], [finding.conditions for finding in findings]
    columns = {own.column for cube in cubes for own in cube}
    question, feed = reopen(header, data, columns.__contains__, arguments)
    shares = {own.conditions: own.expected_value for one in findings for own in (one, *one.parents)}
    with feed:
        rescored = rescore(header, question, feed, cubes, shares | {(): 1.0})
    signs = [1 if finding.skew > 0 else -1 for finding in findings]
    p_values = holm(rescored.log_p(cubes, signs, options["minimality"] == "none")).tolist()
    sums = rescored.sums[[0, *(rescored.places[cube] for cube in cubes)]]
    overall, *scores = rescored.scorer.scores(sums)
    checked = []
    for finding, sign, score, interval, p in zip(
        findings, signs, scores, rescored.scorer.intervals(sums[1:]), p_values, strict=True
    ):
        p_adjusted = None if options["alpha"] is None else p
        verdict = _verdict(sign * Subgroup((), *score).skew, p_adjusted, options)
        checked.append(
            replace(finding, check=Check(finding.conditions, *score, interval, p_adjusted, verdict))
        )
    summary = {
        "rows": rescored.rows,
        "holding": sum(own.check is not None and own.check.holds for own in checked),
        "overall": Subgroup((), *overall).score(),
        "notes": rescored.notes,
    }
    return {**header, "check": summary}, checked


def _verdict(skew: float, p_adjusted: float | None, options: Mapping[str, Any]) -> str:
    """`skew` is positive where the new rows lean the way that the finding did."""
    if isnan(skew):
        return "no rows"
    if skew < 0:
        return "reversed"
    if skew == 0 or (p_adjusted is not None and p_adjusted > options["alpha"]):
        return "not confirmed"
    return "holds" if skew >= options["min_skew"] * (1 - TOLERANCE) else "weaker"
