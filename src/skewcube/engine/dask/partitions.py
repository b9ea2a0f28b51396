"""A Dask DataFrame as a source whose batches all have the same columns and types."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import polars as pl

from skewcube.engine.dask.cluster import Cluster, sending_rows
from skewcube.io.columns import is_instance
from skewcube.io.load import Table, load_table
from skewcube.io.options import ReadOptions
from skewcube.io.parts import HeldPart
from skewcube.io.schemas import common_schema, conformed
from skewcube.io.sources import Source, settings
from skewcube.io.table import Wanted, unique_names
from skewcube.io.typed import TypedFile
from skewcube.runtime.progress import stage


def is_dask_frame(data: object) -> bool:
    return is_instance(data, "dask.dataframe", "DataFrame")


@dataclass(frozen=True)
class PartitionTypes:
    """The columns and types that every partition is given."""

    schema: dict[str, Any]
    ordered: frozenset[str]
    levels: dict[str, tuple]
    read: ReadOptions
    wanted: Wanted

    def part(self, rows: Any) -> HeldPart:
        """A partition's pandas rows, in this form."""
        frame = load_table(rows, self.read, self.wanted).frame
        return self.held(conformed(frame, self.schema, {}) if frame.height else None)

    def held(self, frame: pl.DataFrame | None) -> HeldPart:
        frame = pl.DataFrame(schema=self.schema) if frame is None else frame
        return HeldPart("the Dask DataFrame", Table(frame, self.ordered, levels=self.levels))


@dataclass(frozen=True)
class Partition:
    """One partition, computed each time that it is read."""

    name: str
    delayed: Any
    form: PartitionTypes

    def batches(self) -> Iterator[Table]:
        return self.form.part(self.delayed.compute()).batches()


@dataclass(frozen=True)
class _Outline:
    """What one partition holds."""

    rows: int
    schema: dict[str, Any]
    filled: dict[str, bool]
    ordered: frozenset[str]
    levels: dict[str, tuple]

    @classmethod
    def of(cls, read: ReadOptions, wanted: Wanted, rows: Any) -> _Outline:
        table = load_table(rows, read, wanted)
        filled = {column.name: column.null_count() < len(column) for column in table.frame}
        return cls(len(rows), dict(table.frame.schema), filled, table.ordered, dict(table.levels))

    def as_file(self, name: str) -> TypedFile:
        marks = {column: [filled or None] for column, filled in self.filled.items()}
        return TypedFile(name, pl.LazyFrame(marks).lazy, self.schema, self.rows)


def dask_source(
    frame: Any, read: ReadOptions | None, wanted: Wanted, cluster: Cluster | None
) -> Source:
    """Look at every partition once, since the types that Dask declares are only a guess."""
    read, wanted = settings(read, wanted)
    labels = list(frame.columns)
    names = unique_names(labels, read, wanted)
    # A column that is not wanted may have fields that are.
    nested = [str(dtype).startswith(("object", "struct<")) for dtype in frame.dtypes]
    kept = [may_nest or wanted(name) for name, may_nest in zip(names, nested, strict=True)]
    used = list(compress(labels, kept))
    if used and len(used) < len(labels) and frame.columns.is_unique:
        frame = frame[used]
    partitions = frame.to_delayed()
    outline, advance = partial(_Outline.of, read, wanted), stage("Reading types", len(partitions))
    if cluster:
        with sending_rows():
            outlines = cluster.results(cluster.map("outline", outline, partitions), advance)
    else:
        outlines = []
        for partition in partitions:
            outlines.append(outline(partition.compute()))
            advance(1)
    files = [own.as_file(f"partition {number}") for number, own in enumerate(outlines)]
    unread = {name: pl.Null for name, keep in zip(names, kept, strict=True) if not keep}
    schema = common_schema(files, wanted) | unread
    form = PartitionTypes(schema, frozenset(), {}, read, wanted)
    for name in filter(wanted, schema):
        form = _with_categories(form, name, outlines)
    parts = [
        Partition(file.name, partition, form)
        for file, partition in zip(files, partitions, strict=True)
        if file.rows
    ]
    # The first part has no rows, so that learning the types computes nothing.
    return Source([form.held(None), *parts], True, (), sum(file.rows for file in files))


def _with_categories(
    form: PartitionTypes, name: str, outlines: Sequence[_Outline]
) -> PartitionTypes:
    """Join the categories that the partitions declare. They keep their order if all agree."""
    filled = [own for own in outlines if own.filled.get(name)]
    if not filled or not all(isinstance(own.schema[name], pl.Enum) for own in filled):
        return form
    values: dict[str, Any] = {}
    for own in filled:
        labels = own.schema[name].categories.to_list()
        values.update(zip(labels, own.levels.get(name, labels), strict=True))
    dtype = pl.Enum(list(values))
    ordered = all(name in own.ordered and own.schema[name] == dtype for own in filled)
    has_levels = any(name in own.levels for own in filled)
    return replace(
        form,
        schema=form.schema | {name: dtype},
        ordered=form.ordered | ({name} if ordered else set()),
        levels=form.levels | ({name: tuple(values.values())} if has_levels else {}),
    )
