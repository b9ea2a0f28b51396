"""The two passes that turn a table into encoded blocks for one question."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import call

from skewcube.columns.fields import Field
from skewcube.columns.groupings import Grouping
from skewcube.columns.layout import Layout
from skewcube.columns.plan import pool
from skewcube.columns.precision import at_coarser_precision
from skewcube.engine.block import Block
from skewcube.engine.changes import Change
from skewcube.engine.feed import Feed, merged
from skewcube.engine.moving import is_named_as_period, moving_fields
from skewcube.engine.selection import Selection
from skewcube.engine.survey import Side, Survey, column_threads
from skewcube.engine.timeline import Hours, Timeline, telling
from skewcube.engine.unit_guess import LEAST_PERIODS, Guess, guesses, hints_at_unit, named_guess
from skewcube.errors import InputError
from skewcube.io.load import Table
from skewcube.measures.measure import Measure
from skewcube.measures.names import spoken_name
from skewcube.measures.pieces import Piece, Totals
from skewcube.measures.question import Question
from skewcube.runtime.threads import parallel_map


class Passes:
    """The work done on each batch. It can be sent to other processes."""

    def __init__(self, question: Question, threads: int | None, remember: bool) -> None:
        self.question, self.threads = question, threads
        self._memory: dict[int, tuple[list[Piece], float]] | None = {} if remember else None

    def split(self, table: Table, side: int) -> tuple[list[Piece], float]:
        if self._memory is None:
            return self.question.split(table, side)
        if side not in self._memory:
            self._memory[side] = self.question.split(table, side)
        return self._memory[side]

    def survey(self, fields: list[Field], min_support: float, table: Table, side: int) -> Survey:
        pieces, left_out = self.split(table, side)
        summarise = partial(Side.of, self.question, fields, min_support, self.threads)
        surveys = (Survey({piece.side: summarise(piece)}) for piece in pieces)
        return reduce(merged, surveys, Survey({}, left_out))

    def encode(self, layout: Layout, measure: Measure, table: Table, side: int) -> list[Block]:
        # In an audit the other side only shapes the bins.
        pieces = [piece for piece in self.split(table, side)[0] if piece.side == side]
        blocks = [
            Block.blank(layout.widths, own.cells.rows, *measure.encode(own), len(layout.keyed))
            for own in pieces
        ]
        fields = [column.field for column in layout.columns]
        for piece, block in zip(pieces, blocks, strict=True):
            cells = piece.cells
            jobs = [
                partial(own.encode, cells, out)
                for own, out in zip(layout.keyed, block.keys, strict=True)
            ]
            jobs += [partial(layout.encode, cells, at, block.codes) for at in range(len(fields))]
            parallel_map(call, jobs, column_threads(fields, block.rows, 1.0, self.threads))
        if self._memory:
            del self._memory[side]
        return blocks


@dataclass(frozen=True)
class Surveyed:
    """A question and its rows after the first pass."""

    feed: Feed
    passes: Passes
    question: Question
    fields: list[Field]
    survey: Survey
    guesses: Sequence[Guess] = ()  # Their keys come first in a block's.
    remarks: tuple[str, ...] = ()  # What planning the columns decided.
    changes: Sequence[Change] = ()
    moving: frozenset[str] = frozenset()  # The labels of the fields that must differ.

    @classmethod
    def of(
        cls, feed: Feed, question: Question, fields: Sequence[Field], min_support: float
    ) -> Surveyed:
        """Summarise these fields."""
        passes = Passes(question, feed.threads, feed.is_small)
        survey = feed.fold(partial(passes.survey, list(fields), min_support), "Reading")
        _require_rows(question, survey, len(feed.sources))
        return cls(feed, passes, question, list(fields), survey)

    @property
    def totals(self) -> list[Totals]:
        """Those of the rows that count, for each table."""
        return [self.survey.sides[side].totals for side in range(len(self.feed.sources))]

    @property
    def pooled(self) -> Totals:
        return reduce(merged, self.totals)

    @property
    def rows(self) -> float:
        """Those of every side, whether they count or not."""
        return sum(side.totals.rows for side in self.survey.sides.values())

    def summaries(self, index: int) -> list:
        """A field's summary for each side that has rows."""
        return [side.columns[index] for _, side in sorted(self.survey.sides.items())]

    def texts_like(self, look: str) -> list[str]:
        """The columns of text that hold "dates", in ISO form, or "numbers"."""
        sides = self.survey.sides
        return [
            k for k in sides[0].looks if all(s.looks.get(k, look) == look for s in sides.values())
        ]

    def timelines(self) -> list[Timeline]:
        """Two tables on each clock that tells the time of most of their rows."""
        if len(self.feed.sources) == 1:
            return []
        current, baseline = (self.survey.sides[side].hours for side in (0, 1))
        return [
            Timeline(clock, Hours(*own), Hours(*baseline[clock]))
            for clock, own in current.items()
            if all(rows.present > rows.missing for rows, _ in (own, baseline[clock]))
        ]

    def unit_guesses(self, timeline: Timeline | None, moving: Sequence[Field]) -> list[Guess]:
        """The groupings that were named, or those that may be units."""
        summaries = {own.label: pool(self.summaries(at)) for at, own in enumerate(self.fields)}
        if self.question.groupings is not None:
            return [
                Guess(timeline.grouping)
                if timeline and timeline.clock.columns == own.columns
                else named_guess(own, self.fields, summaries, self.rows)
                for own in self.question.groupings
            ]
        found = guesses(self.fields, summaries, self.texts_like("dates"), self.rows)
        if timeline:
            ids = (own for own in found if own.grouping.columns != timeline.clock.columns)
            return [Guess(timeline.grouping), *(own for own in ids if not own.grouping.period)]
        periods = [Grouping((own.name,)) for own in moving if is_named_as_period(own.name)]
        others = [own for own in found if own.grouping not in periods]
        return [*(Guess(own, is_period=True) for own in periods), *others]

    @property
    def notes(self) -> list[str]:
        left_out, names = self.survey.left_out, _outcomes(self.question)
        rows = "1 row was" if left_out == 1 else f"{left_out:,.0f} rows were"
        gone = [f"{rows} left out because {names} is missing."] * (left_out > 0)
        return [*self.feed.notes, *gone, *self.remarks]


def _outcomes(question: Question) -> str:
    return " or ".join(map(spoken_name, question.outcomes))


def _require_rows(question: Question, survey: Survey, tables: int) -> None:
    for side, name in enumerate(question.table_names[:tables]):
        if side in survey.sides:
            continue
        if tables == 1 and survey.sides:
            raise InputError(question.uncovered())
        if survey.left_out:
            raise InputError(f"No rows are left: {_outcomes(question)} is always missing.")
        weighed = question.repeats_rows or question.weights is not None
        raise InputError(f"The {name} has no rows{' with a weight above 0' * weighed}.")


def own_columns(feed: Feed, question: Question) -> Table:
    """A sample of the first table, once it is clear that the question's columns can be used."""
    samples = []
    for table in feed.samples[::-1]:
        samples.append(sample := question.derived(table.without_rows()))
        for own in (Field.of(sample, name) for name in (*question.columns, *question.unit_columns)):
            if own.kind is None:
                raise InputError(f"Column {own.name!r} has type {own.dtype}, which cannot be used.")
    for name in question.outcomes:
        if len(holds := {Field.of(table, name).holds for table in samples}) > 1:
            raise InputError(
                f"Column {name!r} holds {' in one table and '.join(sorted(holds))} in the other. "
                "Give it one type in both."
            )
    return sample


def _unit_fields(feed: Feed, question: Question, searched: Collection[str]) -> list[Field]:
    """The columns that are not searched, and that are or may be units."""
    first, last = feed.samples[0], feed.samples[-1]
    if question.groupings is not None:
        names = {
            Field.of(table, name).name for table in feed.samples for name in question.unit_columns
        }
    else:
        names = {
            name for name in filter(hints_at_unit, first.dtypes) if name not in question.columns
        }
        names = {name for name in names if first.dtypes[name] == last.dtypes.get(name)}
    fields = [
        Field.of(first, name) for name in first.dtypes if name in names and name not in searched
    ]
    return [own for own in fields if own.kind not in (None, "empty")]


def _undated_notes(surveyed: Surveyed, guesses: Sequence[Guess]) -> list[str]:
    """A baseline many times as large may well hold many days."""
    current, baseline = (own.rows for own in surveyed.totals)
    is_dated = any(own.grouping.period or own.is_period for own in guesses)
    if is_dated or surveyed.question.groupings is not None or baseline < LEAST_PERIODS * current:
        return []
    return [
        "No column of both tables tells a row's day. If the baseline spans many, add one or name "
        "it as unit (--unit), or the usual differences between days will be findings."
    ]


def _text_notes(
    surveyed: Surveyed, fields: Sequence[Field], categorical: Collection[str]
) -> list[str]:
    advice = {
        "dates": "Give it a date type, and ranges of it, its weekdays and its hours are",
        "numbers": "Give it a number type, or pass the CSV file itself, and ranges of it are",
    }
    searched = {own.name for own in fields if surveyed.question.has_outcome} - set(categorical)
    return [
        f"Column {name!r} holds {look} as text. {way} searched too."
        for look, way in advice.items()
        for name in surveyed.texts_like(look)
        if name in searched
    ]


def plan_search(
    feed: Feed, question: Question, selection: Selection, min_support: float
) -> tuple[Surveyed, Layout, dict[str, str]]:
    """Settle the question and the columns. Also returns the skipped columns, with the reasons."""
    sample = own_columns(feed, question)
    fields, changes = selection.fields(question, feed)
    question = question.prepared(feed.fold, sample)
    usable = [field for field in fields if field.kind is not None]
    unsearched = _unit_fields(feed, question, {field.name for field in fields})
    surveyed = Surveyed.of(feed, question, usable + unsearched, min_support)
    question = question.settled(surveyed.pooled, sample, selection.categorical)
    surveyed = replace(surveyed, question=question)
    summaries = {own.label: surveyed.summaries(at) for at, own in enumerate(surveyed.fields)}
    timelines = surveyed.timelines()
    timeline = telling(timelines)
    moving = moving_fields(surveyed.fields, summaries, timelines) if len(feed.sources) == 2 else []
    guesses = surveyed.unit_guesses(timeline, moving)
    left_out = frozenset(own.label for own in moving if not selection.insists_on(own.name))
    if timeline and question.groupings != ():
        changes += timeline.row_changes()
    notes: list[str] = []
    if len(feed.sources) == 2:
        for index, field in enumerate(fields):
            fields[index], said = at_coarser_precision(field, summaries.get(field.label, []))
            notes += said
        notes += _undated_notes(surveyed, guesses)
    compared = [own for own in fields if own.label not in left_out]
    notes += _text_notes(surveyed, compared, selection.categorical)
    columns, skipped, said = selection.plan(
        fields, summaries, question, surveyed.rows, min_support, left_out
    )
    skipped |= {own.column: "the tables do not hold it alike" for own in changes if own.column}
    planned = replace(
        surveyed,
        fields=[field for field in fields if field.kind is not None],
        guesses=guesses,
        remarks=(*notes, *said),
        changes=changes,
        moving=left_out,
    )
    return planned, Layout(columns, [own.grouping for own in guesses]), skipped
