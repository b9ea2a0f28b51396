"""Which columns to search, and how to cut them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from skewcube.columns.fields import Field
from skewcube.columns.layout import Column
from skewcube.columns.parts import parts_of
from skewcube.columns.plan import MAX_BINS, plan_column, plan_items, plan_part
from skewcube.columns.spelling import spelled_name
from skewcube.engine.changes import Change, shared_fields
from skewcube.engine.feed import Feed
from skewcube.engine.moving import still_compared
from skewcube.engine.row_numbers import numbers_rows
from skewcube.errors import InputError, OptionError
from skewcube.io.load import Table
from skewcube.measures.question import Question
from skewcube.runtime.arrays import is_many

DEFAULT_BINS = 8
_MOVING = "time alone makes such values differ, though missing ones still count"
_NUMBERING = "it only numbers the rows"


def _names(names: Any) -> tuple[str, ...]:
    return tuple(map(str, names)) if is_many(names) else () if names is None else (str(names),)


def _checked_bins(bins: Any, about: str) -> int | list[Any]:
    if isinstance(bins, Integral) and 2 <= int(bins) <= MAX_BINS:
        return int(bins)
    if about and is_many(bins):
        cuts = list(bins)
        if 0 < len(cuts) < MAX_BINS and all(cut is not None for cut in cuts):
            return cuts
    raise OptionError(
        f"bins{about} must be a whole number from 2 to {MAX_BINS}, not {bins!r}. "
        'For your own cuts, name the column: bins={"age": [25, 45]}, or --cuts age=25,45.'
    )


@dataclass(frozen=True)
class Selection:
    """The user's choice of columns and bins."""

    columns: tuple[str, ...] | None
    exclude: tuple[str, ...]
    categorical: tuple[str, ...]
    bins: int
    own_bins: dict[str, int | list[Any]]
    parts: bool = False  # Whether a timestamp also offers its hour, weekday and month.

    @classmethod
    def of(
        cls, columns: Any, exclude: Any, categorical: Any, bins: Any, parts: bool = False
    ) -> Selection:
        own = dict(bins) if isinstance(bins, Mapping) else {None: bins}
        default: Any = _checked_bins(own.pop(None, DEFAULT_BINS), "")
        return cls(
            None if columns is None else _names(columns),
            _names(exclude),
            _names(categorical),
            default,
            {str(name): _checked_bins(cuts, f" for {name!r}") for name, cuts in own.items()},
            parts,
        )

    def includes(self, name: str) -> bool:
        return (self.columns is None or name in self.columns) and name not in self.exclude

    def fields(self, question: Question, feed: Feed) -> tuple[list[Field], list[Change]]:
        """The columns to consider, in the table's order, with a timestamp's parts after it.

        Also returns how the columns of two tables differ.
        """
        samples, stated = feed.samples, question.stated_columns
        first = samples[0]
        for name in (*(self.columns or ()), *self.categorical, *self.own_bins, *self.exclude):
            Field.of(samples[-1] if name in samples[-1].frame.columns else first, name)
        for name in stated:
            Field.of(first, name)
        own = question.columns
        names = [[n for n in t.frame.columns if self.includes(n) and n not in own] for t in samples]
        if not any(names):
            raise InputError("There are no columns left to search. Check columns and exclude.")
        fields, changes = (
            shared_fields(feed, names)
            if len(samples) == 2
            else ([Field.of(first, name) for name in names[0]], [])
        )
        categorical = {*self.categorical, *stated}
        fields = [field.as_category() if field.name in categorical else field for field in fields]
        fields = [field.as_list() for field in fields]
        for field in fields:
            if field.name in self.own_bins and field.kind in ("category", "boolean", "list"):
                raise OptionError(f"Column {field.name!r} is categorical, so it takes no bins.")
        parted = [
            own.with_part(part) for own in fields for part in (None, *self._parts(own, first))
        ]
        return parted, changes

    def insists_on(self, name: str) -> bool:
        """Whether the user asked for this very column."""
        return name in (self.columns or ()) or name in self.own_bins

    def _parts(self, field: Field, table: Table) -> list[str]:
        """A part that the table has a column for would only say the same again."""
        if not self.parts or field.kind != "date":
            return []
        taken = {name.lower() for name in table.dtypes if self.includes(name)}
        return [part for part in parts_of(field.dtype) if part not in taken]

    def plan(
        self,
        fields: Sequence[Field],
        summaries: Mapping[str, Sequence[Any]],
        question: Question,
        rows: float,
        min_support: float,
        moving: Collection[str] = (),
    ) -> tuple[list[Column], dict[str, str], list[str]]:
        """The columns to search, the reason for each that is skipped, and notes.

        `summaries` holds one for each side, under the label of each field that has a kind.
        `moving` holds the labels of those that must differ between two tables.
        """
        columns: list[Column] = []
        skipped, notes = {}, []
        counted = len(question.table_names)
        for field in fields:
            own = summaries.get(field.label, [])
            plan: list[Column] | Column | str
            if field.kind is None:
                plan = f"its type, {field.dtype}, cannot be searched"
            elif field.label in moving:
                plan = still_compared(field, own)
                if field.part is None:
                    skipped[field.name] = _MOVING
            elif field.kind == "list":
                plan, said = plan_items(field, own, counted, min_support)
                notes += said
            elif field.part is not None:
                plan = plan_part(field, own, summaries[spelled_name(field.name)], self.bins)
            elif not self.insists_on(field.name) and numbers_rows(field, own, rows):
                plan = _NUMBERING
            else:
                bins = self.own_bins.get(field.name, self.bins)
                reference = question.reference_of(field.name)
                plan = plan_column(field, own, counted, bins, min_support, reference)
            if isinstance(plan, str):
                skipped[field.name] = plan
            else:
                columns += plan if isinstance(plan, list) else [plan]
        return columns, skipped, notes
