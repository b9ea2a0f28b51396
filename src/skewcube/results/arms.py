"""The findings of two arms: the overall difference, the leads' parts, and several arms' lists."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from skewcube.engine.cubes import region_sums
from skewcube.engine.regions import Region
from skewcube.errors import OptionError, choices
from skewcube.measures.arms import Arms, Parts, Periods
from skewcube.measures.catalogue import saved_question
from skewcube.results.finding import Finding, Subgroup
from skewcube.results.numbers import intervals_of, scores_of
from skewcube.results.schema import Header, SavedArm
from skewcube.search.examiner import Examiner
from skewcube.search.found import Found
from skewcube.search.ledger import Ledger

Result = tuple[Header, Sequence[Finding]]


def lead_parts(ledger: Ledger, leads: Sequence[int]) -> list[Parts]:
    """Each lead's part of the change. A row that several leads share counts toward the first."""
    encoded = ledger.space.encoded
    if not isinstance(measure := encoded.measure, Periods) or not leads:
        return []
    cubes = tuple(map(ledger.members_of, leads))
    regions = [Region(cube, cubes[:place]) for place, cube in enumerate(cubes)]
    taken = region_sums(encoded.store, regions, measure.measures)
    whole = measure.parts(ledger.entries.own[list(leads)])
    left = measure.parts(taken, encoded.whole - taken.sum(axis=0))
    return [
        own._replace(rate=part.rate, mix=part.mix) for own, part in zip(whole, left, strict=True)
    ]


def overall_arms(examiner: Examiner, parts: Sequence[Parts]) -> list[SavedArm]:
    """The whole table's difference, if the measure has two arms."""
    if not isinstance(measure := examiner.measure, Arms):
        return []
    whole = measure.whole[None]
    factors = examiner.support(Found(np.full((1, 1), -1, np.int32), whole)).factors
    overall, ends = (
        Subgroup((), *scores_of(measure, whole)[0]),
        intervals_of(measure, whole, factors),
    )
    rows, baseline_rows = measure.arm_rows(measure.whole)
    saved: Any = {
        "arm": measure.question.arm_name,
        "rows": int(rows),
        "baseline_rows": int(baseline_rows),
        "value": overall.value,
        "baseline_value": overall.baseline_value,
        "difference": overall.difference,
        "interval": list(ends[0] or ()),
    }
    if isinstance(measure, Periods):
        saved["remainder"] = overall.difference - sum(own.contribution for own in parts)
    return [saved]


def joined(results: Sequence[Result]) -> Result:
    """One list from those of several arms, each of which had an equal part of alpha."""
    count = len(results)
    headers: list[Any] = [header for header, _ in results]
    turns = zip_longest(*(enumerate(findings) for _, findings in results))
    listed: list[Any] = [(arm, *own) for turn in turns for arm, own in enumerate(turn) if own]
    listed.sort(key=lambda own: (not own[2].lead, own[2].lead and own[2].skew < 0))
    places = {own[:2]: place for place, own in enumerate(listed)}
    findings = [
        replace(corrected(own, count), explained_by=places.get((arm, own.explained_by)))
        for arm, _, own in listed
    ]
    arms = [header["arms"][0] for header in headers]
    # The largest of the arms' thresholds is the one that holds for all.
    header = max(headers, key=lambda own: own["scale"]) | {
        "arms": arms,
        "rows": arms[0]["baseline_rows"] + sum(own["rows"] for own in arms),
        "overall": headers[0]["overall"],
        "complete": all(own["complete"] for own in headers),
        "depth_finished": min(own["depth_finished"] for own in headers),
        "notes": list(dict.fromkeys(note for own in headers for note in own["notes"])),
        "pairs": [],
    }
    return _with_alpha(header, count), findings


def corrected(tested: Any, searches: int) -> Any:
    """A finding, or its check, with a p-value that allows for the other arms."""
    if tested.p_adjusted is None:
        return tested
    return replace(tested, p_adjusted=min(tested.p_adjusted * searches, 1.0))


def _with_alpha(header: Any, times: float) -> Any:
    alpha = header["options"]["alpha"]
    return header | {"options": header["options"] | {"alpha": alpha and round(alpha * times, 15)}}


def of_arm(header: Header, arm: Any) -> Header:
    """The header that one arm's search had."""
    searches = {own.arm_name: own for own in saved_question(header["question"]).searches()}
    named = [own for name, own in searches.items() if arm is None or str(name) == str(arm)]
    if not named:
        raise OptionError(
            f"There is no arm {arm!r}. {choices(arm, [own for own in searches if own is not None])}"
        )
    if len(searches) == 1:
        return header
    asked = header["question"] | {"arm": named[0].to_dict()["arm"]}
    return _with_alpha({**header, "question": asked}, 1 / len(searches))
