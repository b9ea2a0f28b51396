"""Reading saved findings, and refusing damaged ones."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Raw

from skewcube.columns.conditions import (
    Condition,
    Equals,
    Except,
    Interval,
    OneOf,
    condition_from_dict,
    subject,
    values_in,
)
from skewcube.errors import InputError
from skewcube.measures.catalogue import saved_question
from skewcube.options import Options
from skewcube.report.records import Facts, Records
from skewcube.results.fairness import Fairness
from skewcube.results.migrations import MIGRATIONS
from skewcube.results.restoring import as_structs, check_facts, check_parents, read_records, require
from skewcube.results.schema import FORMAT, Header, SavedFinding
from skewcube.runtime.bulk import in_bulk

_Current: Any = msgspec.defstruct(
    "_Current",
    [
        ("format", Literal[FORMAT]),
        ("findings", tuple[SavedFinding, ...]),
        *((key, Raw, Raw()) for key in Header.__annotations__ if key != "format"),
    ],
    forbid_unknown_fields=True,
)


@in_bulk()
def read_saved(path: str | os.PathLike[str]) -> tuple[Header, Records] | Fairness:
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
            return Fairness.from_dict(saved)
        for earlier in range(version, FORMAT):
            MIGRATIONS[earlier](saved)
        saved["format"] = FORMAT
        listed = saved.pop("findings")
        records = read_records(listed if isinstance(listed, tuple) else as_structs(listed))
        msgspec.convert(saved, Header)
        _check_header(saved, records.facts)
        check_parents(records)
        check_facts(records)
        _check_bounds(saved, records.conditions)
        _check_signs(saved, records)
        return saved, records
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
    """The file's JSON. Sound findings that need no migration are read in the same pass."""
    with suppress(msgspec.MsgspecError):
        parts = msgspec.structs.asdict(msgspec.json.decode(content, type=_Current))
        header = {k: json.loads(bytes(own)) for k, own in parts.items() if type(own) is Raw and own}
        return {"format": FORMAT, **header, "findings": parts["findings"]}
    return json.loads(content)


def _check_header(saved: dict[str, Any], facts: Facts) -> None:
    json.dumps(saved, allow_nan=False, ensure_ascii=False).encode()
    options, question = Options(**saved["options"]), saved_question(saved["question"])
    require(saved["options"].keys() == vars(options).keys(), "an option is missing")
    question.require_settled(saved["question"])
    two_tables = len(question.table_names) == 2
    require(two_tables == ("baseline_rows" in saved), "baseline_rows is wrong")
    require(saved["depth_finished"] <= options.depth, "depth_finished is wrong")
    is_signed = saved["question"]["comparison"] != "ratio"
    arms = [own.arm_name for own in question.searches() if own.arm_name is not None]
    require([own["arm"] for own in saved["arms"]] == arms, "the arms are wrong")
    require(bool(arms) == (saved["question"]["comparison"] == "arms"), "the comparison is wrong")
    require(set(facts.arm) <= set(arms or [None]), "a finding's arm is wrong")
    require(set(map(len, facts.units)) <= {len(saved["units"])}, "a finding's units are wrong")
    checked = {own is not None for own in facts.check}
    require(checked <= {"check" in saved}, "only some findings were checked")
    require(saved["scale"] or not is_signed, "the scale is missing")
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
    require(
        all(own < len(facts.lead) and facts.lead[own] for own in places),
        "a dependency names no lead",
    )
    for pair in saved["pairs"]:
        down, across = (len(_conditions(own)) for own in pair["cells"])
        shapes = [[len(line) for line in pair[key]] for key in ("rows", "skew")]
        require(shapes == [[across] * down] * 2, "a heat map is misshapen")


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
            seen = set(map(_kind, values_in(own)))
            if _kind(0) in kinds[subject(own)]:
                seen.discard(_kind(""))  # Words may stand among numbers.
            kinds[subject(own)] |= seen
    for column, seen in kinds.items():
        require(len(seen) <= 1, f"the bounds of {column!r} differ in type")


def _check_signs(header: dict[str, Any], records: Records) -> None:
    """Reports take logarithms of ratios."""
    if header["question"]["comparison"] == "ratio":
        cells = (skew for pair in header["pairs"] for line in pair["skew"] for skew in line)
        checks, scores = list(filter(None, records.facts.check)), records.scores
        skews = np.append([*filter(None, cells), *(own.skew for own in checks)], scores.skew)
        amounts = attrgetter("observed", "expected", "value", "expected_value")
        others = chain(map(amounts, checks), filter(None, records.facts.interval))
        numbers = np.concatenate([list(chain.from_iterable(others)), *amounts(scores)])
        require(not ((skews < -1).any() or (numbers < 0).any()), "a ratio is negative")


def _kind(bound: Any) -> Any:
    return float if type(bound) is int else type(bound), bool(getattr(bound, "tzinfo", None))


def _conditions(saved: list[Any]) -> tuple[Condition, ...]:
    return tuple(map(condition_from_dict, saved))
