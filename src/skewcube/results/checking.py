"""Checking findings on rows that the search did not see."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan, log
from typing import Any

import numpy as np

from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.measures.rule import is_skewed
from skewcube.measures.arms import Arms
from skewcube.options import Options
from skewcube.results.arms import corrected, of_arm
from skewcube.results.finding import Check, Finding, Subgroup
from skewcube.results.holm import holm
from skewcube.results.numbers import intervals_of, scores_of
from skewcube.results.rescoring import reopened, rescore
from skewcube.results.schema import Header
from skewcube.results.units import freshness_notes


def check_findings(
    header: Header, findings: Sequence[Finding], data: Any, arguments: dict[str, Any]
) -> tuple[Header, list[Finding]]:
    """The header and the findings, each with what the new rows say."""
    if (count := len(header["arms"])) < 2:
        return _check(header, findings, data, arguments)
    checked: dict[int, Finding] = {}
    summaries = []
    for arm in (own["arm"] for own in header["arms"]):
        some = {place: own for place, own in enumerate(findings) if own.arm == arm}
        own_header, listed = _check(of_arm(header, arm), list(some.values()), data, arguments)
        checked |= dict(zip(some, listed, strict=True))
        summaries.append(own_header["check"])
    summary: Any = summaries[0] | {
        "holding": sum(own["holding"] for own in summaries),
        "rows": sum(own["rows"] for own in summaries) - (count - 1) * summaries[0]["baseline_rows"],
    }
    return {**header, "check": summary}, [
        replace(own, check=corrected(own.check, count)) for _, own in sorted(checked.items())
    ]


def _check(
    header: Header, findings: Sequence[Finding], data: Any, arguments: dict[str, Any]
) -> tuple[Header, list[Finding]]:
    options, cubes = Options(**header["options"]), [finding.conditions for finding in findings]
    columns = {own.column for cube in cubes for own in cube}
    values = {own.conditions: own.expected_value for one in findings for own in (one, *one.parents)}
    signs = np.array([1 if finding.skew > 0 else -1 for finding in findings], np.int64)
    with reopened(header, data, columns.__contains__, arguments) as (question, feed):
        rescored = rescore(header, question, feed, cubes, values | {(): 1.0})
        level = log(max(len(cubes), 1) / (options.alpha or 1))
        p_values = holm(rescored.log_p(signs, level)).tolist()
        units, factors = rescored.support(header)
    measure, sums = rescored.measure, rescored.found.own
    leaning = signs * measure.effects(sums)
    reaching = on_arrays(is_skewed)(
        rescored.rule._replace(higher=True, lower=False), leaning, sums[:, rescored.rule.size]
    )
    checked = []
    for finding, score, interval, p, rests, lean, reaches in zip(
        findings,
        scores_of(measure, sums),
        intervals_of(measure, sums, factors),
        p_values,
        units,
        leaning.tolist(),
        reaching.tolist(),
        strict=True,
    ):
        p_adjusted = None if options.alpha is None else p
        is_real = options.alpha is None or p <= options.alpha
        skew = Subgroup((), *score).skew
        verdict = "no rows" if isnan(skew) else _verdict(lean if skew else 0, is_real, reaches)
        numbers: Any = (*score, interval, p_adjusted, rests, verdict)
        checked.append(replace(finding, check=Check(finding.conditions, *numbers)))
    summary: Any = {
        "rows": rescored.rows,
        "holding": sum(own.check is not None and own.check.holds for own in checked),
        "overall": Subgroup((), *scores_of(measure, measure.whole[None])[0]).score(),
        "notes": rescored.notes + freshness_notes(header, rescored.examiner.units),
    }
    if isinstance(measure, Arms):
        summary["baseline_rows"] = int(measure.arm_rows(measure.whole)[1])
    return {**header, "check": summary}, checked


def _verdict(lean: float, is_real: bool, reaches: bool) -> str:
    """`lean` is positive where the new rows lean the way that the finding did."""
    if lean < 0:
        return "reversed"
    if lean == 0 or not is_real:
        return "not confirmed"
    return "holds" if reaches else "weaker"
