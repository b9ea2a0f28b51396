"""Reading saved findings, and refusing damaged ones."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain, combinations, repeat
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from skewcube.columns.conditions import (
    Condition,
    Equals,
    Except,
    Interval,
    OneOf,
    condition_from_dict,
    subject,
)
from skewcube.errors import InputError
from skewcube.measures.arms import Parts
from skewcube.measures.catalogue import saved_question
from skewcube.options import Options
from skewcube.results.fairness import Fairness
from skewcube.results.finding import Check, Finding, Subgroup, restored_score
from skewcube.results.migrations import MIGRATIONS
from skewcube.results.schema import FORMAT, Header, SavedCondition, SavedFinding, SavedSubgroup
from skewcube.runtime.bulk import in_bulk, once_each

_CONDITIONS, _read_parent = attrgetter("conditions"), msgspec.json.Decoder(SavedSubgroup).decode


@in_bulk()
def read_saved(path: str | os.PathLike[str]) -> tuple[Header, list[Finding]] | Fairness:
    """The header and the findings of a saved file, or its fairness audit."""
    try:
        saved = _parsed(Path(os.path.expanduser(path)).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path!s:.200} does not hold saved findings: it is not JSON ({error})."
        ) from error
    version = saved.get("format") if isinstance(saved, dict) else None
    if type(version) is not int:
        raise InputError(
            f"{path} does not hold saved findings. Make them with save or --format json."
        )
    if version != FORMAT and version not in MIGRATIONS:
        raise InputError(
            f"{path} has format {version}, and this skewcube reads 1 to {FORMAT}. Upgrade skewcube."
        )
    try:
        if saved.get("job") == "fairness":
            return Fairness.from_dict(saved | {"findings": msgspec.json.decode(saved["findings"])})
        for earlier in range(version, FORMAT):
            MIGRATIONS[earlier](saved)
        saved["format"] = FORMAT
        text = saved.pop("findings")
        text = text if isinstance(text, msgspec.Raw) else json.dumps(text)
        listed = msgspec.json.decode(text, type=list[SavedFinding])
        msgspec.convert(saved, Header)
        _check_header(saved, listed)
        shared = _Shared()
        findings = [_finding(own, listed, "check" in saved, shared) for own in listed]
        _check_bounds(saved, shared.conditions.values())
        _check_signs(saved, findings, shared.parents.values())
        counted = {len(own.units) for own in findings}
        _require(counted <= {len(saved["units"])}, "a finding's units are wrong")
        return saved, findings
    except (
        ValueError,
        KeyError,
        TypeError,
        OverflowError,
        AttributeError,
        msgspec.MsgspecError,
    ) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(f"The saved findings in {path} are damaged: {reason}.") from error


def _parsed(content: bytes) -> Any:
    """The file's JSON. Findings that need no migration are left as text, for a quicker reader."""
    with suppress(msgspec.MsgspecError):
        parts = msgspec.json.decode(content, type=dict[str, msgspec.Raw])
        if bytes(parts.get("format", b"")) == b"%d" % FORMAT:
            return {
                k: own if k == "findings" else json.loads(bytes(own)) for k, own in parts.items()
            }
    return json.loads(content)


class _Shared:
    """The conditions and parents read so far, by their text."""

    def __init__(self) -> None:
        self.conditions: dict[bytes, Condition] = {}
        self.parents: dict[bytes, Subgroup] = {}
        self.subject = once_each(subject)

    def cube(self, saved: list[msgspec.Raw]) -> tuple[Condition, ...]:
        return tuple(
            [self.conditions.get(own) or self._condition(own) for own in map(bytes, saved)]
        )

    def parents_of(self, saved: list[msgspec.Raw]) -> tuple[Subgroup, ...]:
        return tuple([self.parents.get(own) or self._parent(own) for own in map(bytes, saved)])

    def _condition(self, text: bytes) -> Condition:
        saved = json.loads(text)
        msgspec.convert(saved, SavedCondition)
        return self.conditions.setdefault(text, condition_from_dict(saved))

    def _parent(self, text: bytes) -> Subgroup:
        saved = _read_parent(text)
        own = Subgroup(self.cube(saved["conditions"]), *restored_score(saved))
        return self.parents.setdefault(text, own)


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(what)


def _check_header(saved: dict[str, Any], listed: list[SavedFinding]) -> None:
    json.dumps(saved, allow_nan=False, ensure_ascii=False).encode()
    options, question = Options(**saved["options"]), saved_question(saved["question"])
    _require(saved["options"].keys() == vars(options).keys(), "an option is missing")
    question.require_settled(saved["question"])
    two_tables = len(question.table_names) == 2
    _require(two_tables == ("baseline_rows" in saved), "baseline_rows is wrong")
    _require(saved["depth_finished"] <= options.depth, "depth_finished is wrong")
    is_signed = saved["question"]["comparison"] != "ratio"
    arms = [own.arm_name for own in question.searches() if own.arm_name is not None]
    _require([own["arm"] for own in saved["arms"]] == arms, "the arms are wrong")
    _require(bool(arms) == (saved["question"]["comparison"] == "arms"), "the comparison is wrong")
    named = {own.get("arm") for own in listed}
    _require(named <= set(arms or [None]), "a finding's arm is wrong")
    _require(saved["scale"] or not is_signed, "the scale is missing")
    for conditions in (
        saved["question"]["population"] or [],
        *(own["conditions"] for own in saved["unassessed"]),
    ):
        _conditions(conditions)
    story = saved["story"] or {"rules": [], "spikes": [], "dependencies": []}
    for own in (*story["rules"], *story["spikes"]):
        _conditions(
            [one for key in ("when", "then", "broken_by", "conditions") for one in own.get(key, [])]
        )
    places = [own["finding"] for own in story["dependencies"]]
    _require(
        all(own < len(listed) and listed[own]["lead"] for own in places),
        "a dependency names no lead",
    )
    for pair in saved["pairs"]:
        down, across = (len(_conditions(own)) for own in pair["cells"])
        shapes = [[len(line) for line in pair[key]] for key in ("rows", "skew")]
        _require(shapes == [[across] * down] * 2, "a heat map is misshapen")


def _check_bounds(header: dict[str, Any], conditions: Iterable[Condition]) -> None:
    """Reports set a column's bounds and values against each other, so they must be of one kind."""
    cells = [cell for pair in header["pairs"] for side in pair["cells"] for cell in side]
    used = {*_conditions(cells), *conditions}
    kinds: dict[str, set[Any]] = defaultdict(set)
    for own in used:
        if isinstance(own, Interval):
            ends = [end for end in (own.start, own.below) if end is not None]
            kinds[subject(own)] |= {"level" if own.levels else _kind(end) for end in ends}
    for own in used:
        if isinstance(own, Equals | OneOf | Except) and kinds[subject(own)] - {"level"}:
            values = [own.value] if isinstance(own, Equals) else own.values
            kinds[subject(own)].update(map(_kind, values))
    for column, seen in kinds.items():
        _require(len(seen) <= 1, f"the bounds of {column!r} differ in type")


def _check_signs(
    header: dict[str, Any], findings: list[Finding], parents: Iterable[Subgroup]
) -> None:
    """Reports take logarithms of ratios."""
    if header["question"]["comparison"] == "ratio":
        cells = (skew for pair in header["pairs"] for line in pair["skew"] for skew in line)
        scores = [*findings, *filter(None, (own.check for own in findings)), *parents]
        numbers = map(attrgetter("observed", "expected", "value", "expected_value"), scores)
        ends = (own.interval or () for own in findings)
        skews = np.array([*filter(None, cells), *(own.skew for own in scores)])
        amounts = np.fromiter(chain.from_iterable(chain(numbers, ends)), np.float64)
        _require(not ((skews < -1).any() or (amounts < 0).any()), "a ratio is negative")


def _kind(bound: Any) -> Any:
    return float if type(bound) is int else type(bound), bool(getattr(bound, "tzinfo", None))


def _conditions(saved: list[Any]) -> tuple[Condition, ...]:
    return tuple(map(condition_from_dict, saved))


def _interval(saved: Mapping[str, Any]) -> Any:
    return saved["interval"] and tuple(saved["interval"])


def _finding(
    saved: SavedFinding, listed: list[SavedFinding], checked: bool, shared: _Shared
) -> Finding:
    conditions, lead = shared.cube(saved["conditions"]), saved["explained_by"]
    parents, size = shared.parents_of(saved["parents"]), len(conditions)
    whole = len(parents) == 2 ** len(set(map(shared.subject, conditions))) - 1 == 2**size - 1 > 0
    _require(whole, "a finding lacks parents")
    expected = chain.from_iterable(map(combinations, repeat(conditions), range(size)[::-1]))
    _require(list(map(_CONDITIONS, parents)) == list(expected), "a finding has another's parent")
    given: Any = saved
    parts = Parts(*(given[key] for key in Parts._fields)) if "kind" in saved else None
    # A segment that is new, or has vanished, has a value in one table only.
    missing = [saved["value"], saved["expected_value"], saved["interval"]].count(None)
    valued = saved["skew"] is not None and missing < 3 if parts else not missing
    _require(valued, "a finding lacks its value")
    named = lead is not None and lead < len(listed) and listed[lead]["lead"]
    _require(lead is None if saved["lead"] else named, "a finding names no lead")
    _require(checked == ("check" in saved), "only some findings were checked")
    check = None
    if own := saved.get("check"):
        check = Check(
            conditions,
            *restored_score(own),
            _interval(own),
            own["p_adjusted"],
            tuple(own["units"]),
            own["verdict"],
        )
    numbers = (
        *restored_score(saved),
        _interval(saved),
        saved["p_adjusted"],
        tuple(saved["units"]),
        parents,
    )
    return Finding(
        conditions,
        *numbers,
        saved["lead"],
        lead,
        saved["sharpened"],
        check,
        saved.get("arm"),
        parts,
    )
