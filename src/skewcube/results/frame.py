"""Findings as a table, one to a row."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import polars as pl

from skewcube.measures.measure import Scores
from skewcube.report.records import Records
from skewcube.results.schema import Header


def findings_frame(header: Header, records: Records) -> pl.DataFrame:
    own, facts, every = records.own, records.facts, slice(len(records))
    columns = [
        pl.Series("subgroup", list(map(" and ".join, records.named(every, str))), pl.String),
        pl.Series("depth", records.cubes.lengths[every], pl.Int64),
        *_numbers([one.tolist() for one in own], facts.interval, facts.p_adjusted),
        pl.Series("lead", facts.lead, pl.Boolean),
        pl.Series("explained_by", facts.explained_by, pl.Int64),
        pl.Series("sharpened", facts.sharpened, pl.Boolean),
    ]
    if arms := header["arms"]:
        columns += [
            _reals("baseline_value", own.expected_value.tolist()),
            _reals("difference", (own.value - own.expected_value).tolist()),
            pl.Series("arm", facts.arm),
        ]
    if arms and "remainder" in arms[0]:
        kinds, contributions = _fields(facts.parts, "kind", "contribution")
        columns += [pl.Series("kind", kinds, pl.String), _reals("contribution", contributions)]
    if "check" in header:
        tested = _fields(facts.check, "interval", "p_adjusted")
        numbers = _numbers(_fields(facts.check, *Scores._fields), *tested)
        holds, verdicts = _fields(facts.check, "holds", "verdict")
        columns += [one.alias(f"new_{one.name}") for one in numbers]
        columns += [
            pl.Series("holds", holds, pl.Boolean),
            pl.Series("verdict", verdicts, pl.String),
        ]
    return pl.DataFrame(columns)


def _fields(objects: Sequence[Any], *names: str) -> list[list[Any]]:
    return [list(map(attrgetter(name), objects)) for name in names]


def _reals(name: str, numbers: Sequence[Any]) -> pl.Series:
    """With null for NaN. `fill_nan` would hang a forked process."""
    return pl.Series(name, [None if own != own else own for own in numbers], pl.Float64)


def _numbers(scores: list[list[Any]], intervals: list[Any], p_values: list[Any]) -> list[pl.Series]:
    return [
        pl.Series("rows", scores[0], pl.Int64),
        *map(_reals, Scores._fields[1:], scores[1:], strict=True),
        _reals("low", [own and own[0] for own in intervals]),
        _reals("high", [own and own[1] for own in intervals]),
        _reals("p_adjusted", p_values),
    ]
