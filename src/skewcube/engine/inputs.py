"""From a caller's arguments to a question and the rows to ask it of."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.fields import Field
from skewcube.columns.groupings import Grouping
from skewcube.engine.dask.cluster import Cluster, default_client
from skewcube.engine.dask.feed import ClusterFeed
from skewcube.engine.dask.partitions import dask_source, is_dask_frame
from skewcube.engine.feed import Feed
from skewcube.engine.unit_guess import hints_at_unit
from skewcube.errors import InputError, OptionError
from skewcube.io.load import Table, load_column, load_table
from skewcube.io.parts import HeldPart
from skewcube.io.sources import Source, open_source
from skewcube.measures.formulas import Expression
from skewcube.measures.names import Columns, array_name, is_array, spoken_name, with_spoken_names
from skewcube.measures.question import Question
from skewcube.options import Resources
from skewcube.runtime.display import progress_for_people
from skewcube.runtime.threads import at_most

# A longer list is taken for an array.
_MOST_GROUPINGS = 8
_MODELS = ("y_pred", "baseline")
# A column that equals the predictions is taken for them only if its name agrees.
_PREDICTION = re.compile(r"pred|prob|score|hat|guess|estimat|decision|output|model|forecast", re.I)


def named_roles(roles: Mapping[str, Any], tables: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """The question's fields for roles such as the target, and the arrays among them by name."""
    names: dict[str, Any] = {}
    arrays: dict[str, Any] = {}
    for role, given in roles.items():
        if role == "unit":
            names["groupings"] = _groupings(given, arrays, tables)
        elif isinstance(given, str | Integral | None):
            names[role] = None if given is None else str(given)
        elif isinstance(given, pl.Expr):
            if role != "target":
                raise OptionError(f"{role} is a column's name or an array, not an expression.")
            names |= {role: array_name(role), "formula": Expression(given)}
        elif isinstance(given, Columns):
            names[role] = tuple(given)
        elif role in _MODELS and (several := _columns_of(role, given)):
            names[role] = tuple(several)
            arrays |= several
        else:
            names[role] = array_name(role)
            arrays[names[role]] = given
    return names, arrays


def _groupings(unit: Any, arrays: dict[str, Any], tables: int) -> tuple[Grouping, ...] | None:
    """A name, an array, or a list of those. A tuple in the list names columns that go together."""
    if unit is None or isinstance(unit, str):
        return None if unit == "auto" else () if unit is None else (Grouping((unit,)),)
    if isinstance(unit, bool) or not (isinstance(unit, Integral) or np.iterable(unit)):
        raise OptionError(
            f"unit is a column's name, an array, a list, 'auto' or None, not {unit!r}."
        )
    listed = unit if isinstance(unit, list | tuple) and len(unit) <= _MOST_GROUPINGS else None
    is_pair = tables == len(listed or ()) == 2 and not isinstance((listed or [""])[0], str | tuple)
    groupings = []
    for place, own in enumerate([unit] if listed is None or is_pair else listed):
        names = own if isinstance(own, tuple) and not is_pair else (own,)
        if not all(isinstance(name, str | Integral) for name in names):
            names = (array_name("unit", place or None),)
            arrays[names[0]] = own
        groupings.append(Grouping(tuple(map(str, names))))
    return tuple(dict.fromkeys(groupings))


def _columns_of(role: str, given: Any) -> dict[str, Any]:
    """The columns of a matrix or a frame, if it has several."""
    shape: Any = getattr(given, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return {}
    if not hasattr(given, "columns"):
        return {array_name(role, place): np.asarray(given)[:, place] for place in range(shape[1])}
    return {array_name(role, label): given[label] for label in given.columns}


@contextmanager
def opened(
    tables: Sequence[Any],
    question: Question,
    arrays: Mapping[str, Any],
    searched: Callable[[str], bool],
    resources: Resources,
    narrowed: bool = False,
) -> Iterator[tuple[Question, Feed]]:
    """The tables' rows, with the arrays as further columns, and the question bound to them."""

    def wanted(name: str) -> bool:
        return question.reads(name) or searched(name)

    def hinted(name: str) -> bool:
        return wanted(name) or hints_at_unit(name)

    # Leaving an id out of the search does not make its rows independent. But a column that was
    # left out must not stop the run, so this takes tables that can be read twice.
    left_out = question.groupings is None and narrowed and not any(map(_is_stream, tables))
    feed = None
    try:
        with progress_for_people(), at_most(resources.threads):
            with suppress(InputError):
                feed = _feed(tables, question, arrays, hinted, resources) if left_out else None
            with feed or _feed(tables, question, arrays, wanted, resources) as feed:
                yield question.bound_to(feed.samples[0]), feed
    except InputError as error:
        error.args = (with_spoken_names(str(error)),)
        raise


def _is_stream(data: Any) -> bool:
    if isinstance(data, str | os.PathLike):
        return data == "-" or (
            os.path.exists(data) and not (os.path.isfile(data) or os.path.isdir(data))
        )
    return (
        hasattr(type(data), "read")
        or hasattr(type(data), "__next__")
        or hasattr(type(data), "read_all")
    )


def _feed(
    tables: Sequence[Any],
    question: Question,
    arrays: Mapping[str, Any],
    wanted: Callable[[str], bool],
    resources: Resources,
) -> Feed:
    read, memory_limit = resources.read, resources.memory_limit
    with ExitStack() as on_failure:
        cluster = _cluster(tables, resources.client)
        if cluster:
            on_failure.callback(cluster.close)
            cluster.require_worker()
        if arrays or not question.is_row_by_row:
            sides = [_per_table(name, given, len(tables)) for name, given in arrays.items()]
            sources = [
                _whole(data, dict(zip(arrays, given, strict=True)), question, read, wanted)
                for data, *given in zip(tables, *sides, strict=True)
            ]
        else:
            frugal = bool(cluster) or memory_limit is not None
            sources = [
                dask_source(data, read, wanted, cluster)
                if is_dask_frame(data)
                else open_source(data, read, wanted, frugal=frugal)
                for data in tables
            ]
        on_failure.pop_all()
    if cluster:
        return ClusterFeed(sources, resources.threads, cluster, wanted)
    return Feed(sources, resources.threads, memory_limit)


def _cluster(tables: Sequence[Any], client: Any) -> Cluster | None:
    if client is None and any(map(is_dask_frame, tables)):
        client = default_client()
    return None if client is None else Cluster(client)


def _per_table(name: str, given: Any, tables: int) -> Sequence[Any]:
    if tables == 1:
        return [given]
    if isinstance(given, tuple | list) and len(given) == 2 and not isinstance(given[0], Real):
        return given
    raise OptionError(
        f"In a comparison, {spoken_name(name)} is the name of a column of both tables, or a pair "
        "with one entry for each: a column's name, an array or None."
    )


def _whole(data: Any, arrays: dict[str, Any], question: Question, read: Any, wanted: Any) -> Source:
    """A table in memory, with its arrays and with what needs all its rows to be worked out."""
    named = [given for given in arrays.values() if isinstance(given, str)]
    table = load_table(data, read, lambda name: name in named or wanted(name))
    if not question.is_row_by_row:
        table = question.derived(table)
    for name, given in arrays.items():
        if isinstance(given, str):
            Field.of(table, given)
            table = replace(table, frame=table.frame.rename({given: name}))
        else:
            table = _with_array(table, data, name, given)
    return Source([HeldPart("the table", table)], False, table.notes, table.frame.height)


def _with_array(table: Table, data: Any, name: str, given: Any) -> Table:
    role, frame = spoken_name(name), table.frame
    if _is_reordered(data, given):
        raise InputError(
            f"{role} has the table's index in another order. To match rows by index, give "
            f"{role}.loc[table.index]. To match them by position, give {role}.to_numpy()."
        )
    series = load_column(np.ones(frame.height) if given is None else given, name)
    if len(series) != frame.height:
        raise InputError(
            f"{role} has {len(series):,} values, but the table has {frame.height:,} rows."
        )
    copies = [own.name for own in frame if _is_copy(own, series, role, given)]
    notes = (f"Column {own!r} was not searched: it is {role} itself." for own in copies)
    frame = pl.DataFrame([*(own for own in frame if own.name not in copies), series])
    return replace(table, frame=frame, notes=(*table.notes, *notes))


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

    A feature may truly equal a target or a prediction, and that is a finding. So there the name
    must agree too.
    """
    if given is None or is_array(column.name) or role.startswith("unit"):
        return False
    named = column.name == str(getattr(given, "name", None))
    if role in ("target", "treatment") and not named:
        return False
    if role in _MODELS and not (named or _PREDICTION.search(column.name)):
        return False
    if column.dtype != array.dtype and not isinstance(column.dtype, pl.Enum | pl.Categorical):
        return False
    return column.head(100).to_list() == array.head(100).to_list() and (
        column.cast(array.dtype, strict=False).equals(array)
    )
