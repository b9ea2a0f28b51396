"""From a caller's arguments to a question and the rows to ask it of."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from numbers import Integral, Real
from re import fullmatch
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.fields import Field
from skewcube.engine.dask.cluster import Cluster, default_client
from skewcube.engine.dask.feed import ClusterFeed
from skewcube.engine.dask.partitions import dask_source, is_dask_frame
from skewcube.engine.feed import Feed
from skewcube.errors import InputError, OptionError
from skewcube.io.load import load_column, load_table
from skewcube.io.options import ReadOptions
from skewcube.io.parts import HeldPart
from skewcube.io.sources import Source, open_source
from skewcube.measures.question import ROLES, Question, array_name
from skewcube.runtime.threads import thread_count

_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


@dataclass(frozen=True)
class Resources:
    """How to read the rows, and what to count them with."""

    read: ReadOptions | None = None
    threads: int | None = None
    memory_limit: int | str | None = None
    client: Any = None


def open_feed(
    tables: Sequence[Any],
    question: Question,
    roles: Mapping[str, Any],
    searched: Callable[[str], bool],
    resources: Resources,
) -> tuple[Question, Feed]:
    """Open the tables. Each of `roles`, such as the target, is a column's name or an array.

    The caller closes the feed, by `with feed:`.
    """
    thread_count(resources.threads)
    memory_limit = _bytes(resources.memory_limit)
    arrays = {
        role: given for role, given in roles.items() if not isinstance(given, str | Integral | None)
    }
    names: dict[str, Any] = {
        role: None if given is None else str(given)
        for role, given in roles.items()
        if role not in arrays
    }
    question = replace(question, **names | {role: array_name(role) for role in arrays})
    own = set(question.columns)

    def wanted(name: str) -> bool:
        return name in own or searched(name)

    with ExitStack() as on_failure:
        cluster = _cluster(tables, resources.client)
        if cluster:
            on_failure.callback(cluster.close)
            cluster.require_worker()
        if not arrays:
            sources = [
                dask_source(data, resources.read, wanted, cluster)
                if is_dask_frame(data)
                else open_source(
                    data, resources.read, wanted, frugal=bool(cluster) or memory_limit is not None
                )
                for data in tables
            ]
        else:
            sides = [_per_table(role, given, len(tables)) for role, given in arrays.items()]
            sources = [
                _with_arrays(data, dict(zip(arrays, given, strict=True)), resources.read, wanted)
                for data, *given in zip(tables, *sides, strict=True)
            ]
        on_failure.pop_all()
    if cluster:
        return question, ClusterFeed(sources, resources.threads, cluster, wanted)
    return question, Feed(sources, resources.threads, memory_limit)


def _cluster(tables: Sequence[Any], client: Any) -> Cluster | None:
    if client is None and any(map(is_dask_frame, tables)):
        client = default_client()
    return None if client is None else Cluster(client)


def _per_table(role: str, given: Any, tables: int) -> Sequence[Any]:
    if tables == 1:
        return [given]
    if isinstance(given, tuple | list) and len(given) == 2 and not isinstance(given[0], Real):
        return given
    raise OptionError(
        f"In a comparison, {role} is the name of a column of both tables, or a pair with one "
        "entry for each: a column's name, an array or None."
    )


def _with_arrays(
    data: Any, arrays: dict[str, Any], read: ReadOptions | None, wanted: Any
) -> Source:
    named = [given for given in arrays.values() if isinstance(given, str)]
    table = load_table(data, read, lambda name: name in named or wanted(name))
    frame, notes = table.frame, table.notes
    for role, given in arrays.items():
        if isinstance(given, str):
            Field.of(table, given)
            frame = frame.rename({given: array_name(role)})
            continue
        if role == "y_pred" and getattr(given, "shape", ())[1:] == (2,):
            raise InputError(
                "y_pred has two columns, and must have one. From predict_proba, give the "
                "event's column, such as [:, 1]."
            )
        if _is_reordered(data, given):
            raise InputError(
                f"{role} has the table's index in another order. To match rows by index, give "
                f"{role}.loc[table.index]. To match them by position, give {role}.to_numpy()."
            )
        series = load_column(np.ones(frame.height) if given is None else given, array_name(role))
        if len(series) != frame.height:
            raise InputError(
                f"{role} has {len(series):,} values, but the table has {frame.height:,} rows."
            )
        copies = [own.name for own in frame if _is_copy(own, series, role, given)]
        notes += tuple(f"Column {name!r} was not searched: it is {role} itself." for name in copies)
        frame = pl.DataFrame([*(own for own in frame if own.name not in copies), series])
    return Source([HeldPart("the table", replace(table, frame=frame))], False, notes, frame.height)


def _is_reordered(data: Any, given: Any) -> bool:
    """Whether pandas would pair a series with the table's rows otherwise than by position."""
    ours: Any = getattr(data, "index", None)
    theirs: Any = getattr(given, "index", None)
    if not (hasattr(ours, "symmetric_difference") and hasattr(theirs, "symmetric_difference")):
        return False
    if (ours.nlevels, len(ours)) != (theirs.nlevels, len(theirs)) or ours.equals(theirs):
        return False
    return ours.symmetric_difference(theirs, sort=False).empty


def _is_copy(column: pl.Series, array: pl.Series, role: str, given: Any) -> bool:
    """Whether an array was taken from this column, which would then explain it perfectly.

    A feature may truly equal a target, and that is a finding, so there the name must match too.
    """
    if given is None or column.name in map(array_name, ROLES):
        return False
    if role == "target" and column.name != str(getattr(given, "name", None)):
        return False
    if column.dtype != array.dtype and not isinstance(column.dtype, pl.Enum | pl.Categorical):
        return False
    return column.head(100).to_list() == array.head(100).to_list() and (
        column.cast(array.dtype, strict=False).equals(array)
    )


def _bytes(limit: Any) -> float | None:
    if limit is None or (
        isinstance(limit, Real) and not isinstance(limit, bool) and float(limit) >= 0
    ):
        return None if limit is None else float(limit)
    if match := fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)(?:i?b)?", str(limit).lower()):
        return float(match[1]) * _UNITS[match[2]]
    raise OptionError(
        f"memory_limit must be a number of bytes, or a size such as '2GB', not {limit!r}."
    )


def checked_reference(reference: Any) -> Any:
    """A reference in the form that a question holds."""
    if isinstance(reference, Mapping) and all(hasattr(own, "items") for own in reference.values()):
        return {
            str(column): {_plain(value): share for value, share in shares.items()}
            for column, shares in reference.items()
        }
    if reference is None or (
        isinstance(reference, str) and reference in ("independent", "uniform")
    ):
        return None if reference == "independent" else reference
    raise OptionError(
        "reference must be 'independent', 'uniform' or {column: {value: share}}, "
        f"not {reference!r:.80}. To set one table against another, use compare."
    )


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and value != value else value
