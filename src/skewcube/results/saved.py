"""Reading saved findings, and refusing damaged ones."""

import json
import os
from collections import defaultdict
from math import inf, isfinite
from pathlib import Path
from typing import Any

from skewcube.columns.conditions import (
    Condition,
    Equals,
    Except,
    Interval,
    OneOf,
    condition_from_dict,
    subject,
)
from skewcube.engine.inputs import checked_reference
from skewcube.errors import InputError, OptionError
from skewcube.measures.question import ROLES, Question
from skewcube.results.finding import Check, Finding, Subgroup, restored_score
from skewcube.results.listing import FORMAT
from skewcube.search.options import Options

# A shape is a type, a name in _RANGES, a tuple of shapes to choose from, a list of one shape, or a
# dict of shapes whose keys are optional if they end in "?".
_RANGES = {float: (0, 1e200), "signed": (-inf, inf), "skew": (-1, 1e200), "count": (0, 2**62)}
_NULL = type(None)
_VALUE = (str, bool, int, "signed")
_CONDITION = {
    "column": str,
    "value?": _VALUE,
    "from?": (*_VALUE, _NULL),
    "below?": (*_VALUE, _NULL),
    "levels?": [_VALUE],
    "values?": [_VALUE],
    "except?": [_VALUE],
    **dict.fromkeys(("contains?", "only?", "above?", "through?"), _VALUE),
    "part?": str,
    "missing?": bool,
    "type?": str,
}
_SCORE = {
    "rows": "count",
    "observed": float,
    "expected": float,
    "skew": ("skew", _NULL),
    "value": (float, _NULL),
    "expected_value": (float, _NULL),
}
_TESTED = {**_SCORE, "interval": ([float], _NULL), "p_adjusted": (float, _NULL)}
_SHAPE = {
    "rows": float,
    "baseline_rows?": float,
    "complete": bool,
    "depth_finished": int,
    "question": {
        **dict.fromkeys(("job", "text", "measure", "unit", "against", "test"), str),
        **dict.fromkeys((*ROLES, "metric"), (str, _NULL)),
        "population": ([_CONDITION], _NULL),
        "required": [str],
        "dtypes": dict,
    },
    "overall": _SCORE,
    "options": dict,
    "search": {
        "method": str,
        "miss_probability": float,
        "cubes": float,
        "cubes_by_depth": [float],
        "columns": [
            {
                "column": str,
                "kind": str,
                "dtype": str,
                "conditions": int,
                "cuts?": [_VALUE],
                "alone?": [_VALUE],
                "contains?": _VALUE,
                "part?": str,
                "span?": [int],
                "zone?": str,
            }
        ],
    },
    "skipped": [{"column": str, "reason": str}],
    "notes": [str],
    "unassessed": [{"conditions": [_CONDITION], "rows": float}],
    "pairs": [
        {
            "columns": [str],
            "cells": [[_CONDITION]],
            "rows": [[(float, _NULL)]],
            "skew": [[("skew", _NULL)]],
        }
    ],
    "check?": {"rows": float, "holding": int, "overall": _SCORE, "notes": [str]},
    "findings": [
        {
            "conditions": [_CONDITION],
            **_TESTED,
            "lead": bool,
            "explained_by": ("count", _NULL),
            "parents": [{"conditions": [_CONDITION], **_SCORE}],
            "check?": {**_TESTED, "verdict": str},
        }
    ],
}


def read_saved(path: str | os.PathLike[str]) -> tuple[dict[str, Any], list[Finding]]:
    """The header and the findings of a saved file."""
    try:
        saved = json.loads(Path(os.path.expanduser(path)).read_bytes())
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
    if version != FORMAT:
        raise InputError(
            f"{path} has format {version}, and this skewcube reads {FORMAT}. Upgrade skewcube."
        )
    try:
        if (fault := _fault(saved, _SHAPE)) is not None:
            raise ValueError(f"{fault.lstrip('.')} is missing or wrong")
        _check_header(saved)
        listed = saved.pop("findings")
        findings = [_finding(own, listed, "check" in saved) for own in listed]
        _check_bounds(saved, findings)
        return saved, findings
    except (ValueError, KeyError, TypeError, OverflowError, AttributeError, OptionError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(f"The saved findings in {path} are damaged: {reason}.") from error


def _fault(value: Any, shape: Any) -> str | None:
    """Where a value departs from a shape, or None if it does not."""
    if isinstance(shape, tuple):
        return None if any(_fault(value, own) is None for own in shape) else ""
    if shape is float or isinstance(shape, str):
        low, high = _RANGES[shape]
        kinds = (int,) if shape == "count" else (int, float)
        return None if type(value) in kinds and isfinite(value) and low <= value <= high else ""
    if isinstance(shape, type) or type(value) is not type(shape):
        return None if type(value) is shape else ""
    if isinstance(shape, list):
        parts = ((index, own, shape[0]) for index, own in enumerate(value))
    else:
        keys = (
            (key.rstrip("?"), own)
            for key, own in shape.items()
            if key[-1] != "?" or key[:-1] in value
        )
        parts = ((key, value.get(key, ...), own) for key, own in keys)
    for key, own, own_shape in parts:
        if (fault := _fault(own, own_shape)) is not None:
            return f".{key}{fault}"
    return None


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(what)


def _check_header(saved: dict[str, Any]) -> None:
    json.dumps(saved, allow_nan=False, ensure_ascii=False).encode()
    options, question = Options(**saved["options"]), Question.from_dict(saved["question"])
    checked_reference(question.reference)
    _require(question.job in ("find", "audit", "compare"), "the job is unknown")
    _require(
        (question.job == "audit") == (None not in (question.metric, question.y_pred)),
        "the metric is wrong",
    )
    _require(
        question.job == "audit" or question.metric is question.y_true is question.y_pred is None,
        "the metric is wrong",
    )
    _require(question.job == "find" or question.target is None, "the target is wrong")
    _require((question.job == "compare") == ("baseline_rows" in saved), "baseline_rows is wrong")
    _require(0 <= saved["depth_finished"] <= options.depth, "depth_finished is wrong")
    _require(
        all(isinstance(name, str) for name in saved["question"]["dtypes"].values()),
        "dtypes is wrong",
    )
    for conditions in (
        saved["question"]["population"] or [],
        *(own["conditions"] for own in saved["unassessed"]),
    ):
        _conditions(conditions)
    for pair in saved["pairs"]:
        down, across = (len(_conditions(own)) for own in pair["cells"])
        shapes = [[len(line) for line in pair[key]] for key in ("rows", "skew")]
        _require(
            len(pair["columns"]) == 2 and shapes == [[across] * down] * 2, "a heat map is misshapen"
        )


def _check_bounds(header: dict[str, Any], findings: list[Finding]) -> None:
    """Reports set a column's bounds and values against each other, so they must be of one kind."""
    cells = [cell for pair in header["pairs"] for side in pair["cells"] for cell in side]
    used = {*_conditions(cells), *(own for finding in findings for own in finding.conditions)}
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


def _kind(bound: Any) -> Any:
    return float if type(bound) is int else type(bound), bool(getattr(bound, "tzinfo", None))


def _conditions(saved: list[dict[str, Any]]) -> tuple[Condition, ...]:
    return tuple(map(condition_from_dict, saved))


def _interval(saved: dict[str, Any]) -> Any:
    _require(
        saved["interval"] is None or len(saved["interval"]) == 2, "an interval has not two ends"
    )
    return saved["interval"] and tuple(saved["interval"])


def _finding(saved: dict[str, Any], listed: list[Any], checked: bool) -> Finding:
    conditions, lead = _conditions(saved["conditions"]), saved["explained_by"]
    parents = tuple(
        Subgroup(_conditions(own["conditions"]), *restored_score(own)) for own in saved["parents"]
    )
    kept = {frozenset(parent.conditions) for parent in parents}
    whole = len(parents) == len(kept) == 2 ** len(set(map(subject, conditions))) - 1 > 0
    _require(whole and len(parents) == 2 ** len(conditions) - 1, "a finding lacks parents")
    _require(all(own < set(conditions) for own in kept), "a finding has another's parent")
    _require(
        None not in (saved["value"], saved["expected_value"], saved["interval"]),
        "a finding lacks its value",
    )
    named = lead is not None and lead < len(listed) and listed[lead]["lead"]
    _require(lead is None if saved["lead"] else named, "a finding names no lead")
    _require(checked == ("check" in saved), "only some findings were checked")
    check = None
    if own := saved.get("check"):
        check = Check(
            conditions, *restored_score(own), _interval(own), own["p_adjusted"], own["verdict"]
        )
    numbers = (*restored_score(saved), _interval(saved), saved["p_adjusted"], parents)
    return Finding(conditions, *numbers, saved["lead"], lead, check)
