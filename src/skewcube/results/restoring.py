"""From saved findings to their columns."""

import json
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from skewcube.columns.conditions import Condition, condition_from_dict, subject
from skewcube.measures.arms import Parts
from skewcube.measures.measure import Scores
from skewcube.report.records import Facts, Records, Runs
from skewcube.results.finding import Check, parent_subsets, restored_score
from skewcube.results.schema import SavedCondition, SavedFinding, SavedSubgroup


def require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(what)


def as_structs(listed: Any) -> tuple[SavedFinding, ...]:
    return msgspec.json.decode(json.dumps(listed), type=tuple[SavedFinding, ...])


def read_records(listed: Sequence[SavedFinding]) -> Records:
    """Each distinct condition and parent is read once."""
    parents, shared = Runs.numbering(_column(listed, "parents"), bytes)
    others = msgspec.json.decode(b"[%b]" % b",".join(shared), type=list[SavedSubgroup])
    subgroups = [*listed, *others]
    cubes, texts = Runs.numbering(_column(subgroups, "conditions"), bytes)
    scores = Scores(*(_numbers(_column(subgroups, key)) for key in Scores._fields))
    for place in np.flatnonzero(np.isnan(scores.skew)).tolist():
        scores.skew[place] = restored_score(msgspec.structs.asdict(subgroups[place]))[3]
    facts = Facts._make(
        list(map(_parts, listed)) if key == "parts" else _column(listed, key)
        for key in Facts._fields
    )
    records = Records.of(list(map(_condition, texts)), cubes, scores, parents, facts)
    checked = [place for place, own in enumerate(facts.check) if own]
    for place, conditions in zip(checked, records.named(checked, lambda own: own), strict=True):
        own = facts.check[place]
        interval = own["interval"] and tuple(own["interval"])
        tested = interval, own["p_adjusted"], tuple(own["units"]), own["verdict"]
        facts.check[place] = Check(conditions, *restored_score(own), *tested)
    return records


def _parts(saved: SavedFinding) -> Parts | None:
    if saved.kind is None:
        return None
    parts = Parts._make(getattr(saved, key) for key in Parts._fields)
    require(None not in parts, "a finding lacks a part of its contribution")
    return parts


def _column(saved: Sequence[Any], key: str) -> list[Any]:
    return list(map(attrgetter(key), saved))


def _numbers(saved: list[Any]) -> np.ndarray:
    """Whole numbers stay whole, and null is NaN."""
    numbers = np.array(saved)
    return numbers.astype(np.float64) if numbers.dtype == object else numbers


def _condition(text: msgspec.Raw) -> Condition:
    saved = json.loads(bytes(text))
    msgspec.convert(saved, SavedCondition)
    return condition_from_dict(saved)


def check_parents(records: Records) -> None:
    """A finding has one condition on each of its subjects, and every subset of them in order."""
    cubes, parents = records.cubes, records.parents
    sizes, subjects = (
        cubes.lengths[: len(records)],
        Runs.numbering([records.conditions], subject)[0],
    )
    counted = (sizes > 0) & (parents.lengths == (1 << sizes.clip(max=62)) - 1)
    require(counted.all(), "a finding lacks parents")
    for size in np.unique(sizes).tolist():
        own, subsets = np.flatnonzero(sizes == size), np.array(parent_subsets(size))
        names = cubes.take(own).places.reshape(-1, size)
        require(np.diff(np.sort(subjects.places[names])).all(), "a finding lacks parents")
        kept, given = subsets[:, None] >> np.arange(size) & 1, cubes.take(parents.take(own).places)
        sized = (given.lengths.reshape(len(own), -1) == kept.sum(axis=1)).all()
        alike = sized and (given.places == names[:, kept.nonzero()[1]].ravel()).all()
        require(alike, "a finding has another's parent")


def check_facts(records: Records) -> None:
    own, facts = records.own, records.facts
    unbounded = np.array([interval is None for interval in facts.interval], np.int64)
    missing = unbounded + np.isnan(own.value) + np.isnan(own.expected_value)
    # A segment that is new, or has vanished, has a value in one table only.
    has_parts = np.array(list(map(bool, facts.parts)), np.bool_)
    valued = np.where(has_parts, np.isfinite(own.skew) & (missing < 3), missing == 0)
    require(valued.all(), "a finding lacks its value")
    leads = {place for place, lead in enumerate(facts.lead) if lead}
    named = set(zip(facts.lead, facts.explained_by, strict=True))
    require(
        all(under is None if lead else under in leads for lead, under in named),
        "a finding names no lead",
    )
    require(leads == set(range(len(leads))), "the leads do not come first")
