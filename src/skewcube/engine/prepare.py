"""The two passes that turn a table into encoded blocks for one question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from skewcube.columns.fields import Field
from skewcube.columns.layout import Layout
from skewcube.columns.precision import at_coarser_precision
from skewcube.columns.references import stated_shares
from skewcube.engine.block import Block
from skewcube.engine.feed import Feed
from skewcube.engine.selection import Selection
from skewcube.engine.survey import Side, Survey, column_threads
from skewcube.errors import InputError, OptionError
from skewcube.io.load import Table
from skewcube.measures.labels import Labels, label_columns, settle_labels, settle_target
from skewcube.measures.measure import Measure
from skewcube.measures.pieces import Piece, split
from skewcube.measures.question import METRICS, Question, spoken_name
from skewcube.runtime.threads import parallel_map


class Passes:
    """The work done on each batch. It can be sent to other processes."""

    def __init__(self, question: Question, threads: int | None, remember: bool) -> None:
        self.question, self.threads = question, threads
        self._memory: dict[int, tuple[list[Piece], float]] | None = {} if remember else None

    def _split(self, table: Table, side: int) -> tuple[list[Piece], float]:
        if self._memory is None:
            return split(self.question, table, side)
        if side not in self._memory:
            self._memory[side] = split(self.question, table, side)
        return self._memory[side]

    def survey(self, fields: list[Field], min_support: float, table: Table, side: int) -> Survey:
        pieces, left_out = self._split(table, side)
        summarise = partial(Side.of, self.question, fields, min_support, self.threads)
        return Survey({piece.side: summarise(piece) for piece in pieces}, left_out)

    def encode(self, layout: Layout, measure: Measure, table: Table, side: int) -> list[Block]:
        # In an audit the other side only shapes the bins.
        pieces = [piece for piece in self._split(table, side)[0] if piece.side == side]
        blocks = [
            Block.blank(layout.widths, own.cells.rows, *measure.encode(own)) for own in pieces
        ]
        fields = [column.field for column in layout.columns]
        for piece, block in zip(pieces, blocks, strict=True):
            encode = partial(layout.encode, piece.cells, codes=block.codes)
            threads = column_threads(fields, block.rows, 1.0, self.threads)
            parallel_map(encode, range(len(fields)), threads)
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
    remarks: tuple[str, ...] = ()  # What planning the columns decided.

    @classmethod
    def of(
        cls, feed: Feed, question: Question, fields: Sequence[Field], min_support: float
    ) -> "Surveyed":
        """Summarise these fields. A question with no event keeps none."""
        own = {
            name: Field.of(table, name) for table in feed.samples[::-1] for name in question.columns
        }
        for field in own.values():
            if field.kind is None:
                raise InputError(
                    f"Column {field.name!r} has type {field.dtype}, which cannot be used."
                )
        targets = [] if question.target is None else [_target(own[question.target])]
        passes = Passes(question, feed.threads, feed.is_small)
        survey = feed.fold(partial(passes.survey, [*fields, *targets], min_support), "Reading")
        _require_rows(question, survey)
        return cls(feed, passes, question, list(fields), survey)

    def summaries(self, index: int) -> list:
        """A field's summary for each side that has rows."""
        return [side.columns[index] for _, side in sorted(self.survey.sides.items())]

    @property
    def notes(self) -> list[str]:
        left_out, names = self.survey.left_out, _outcomes(self.question)
        rows = "1 row was" if left_out == 1 else f"{left_out:,.0f} rows were"
        gone = [f"{rows} left out because {names} is missing."] * (left_out > 0)
        return [*self.feed.notes, *gone, *self.remarks]


def _outcomes(question: Question) -> str:
    return " or ".join(map(spoken_name, question.outcomes))


def _target(field: Field) -> Field:
    return field if field.kind == "number" else replace(field, kind="category")


def _require_rows(question: Question, survey: Survey) -> None:
    if question.job == "compare":
        for side, name in enumerate(("current table", "baseline")):
            if side not in survey.sides:
                raise InputError(f"The {name} has no rows.")
    if 0 in survey.sides:
        return
    if survey.sides:
        raise InputError(
            f"No row counts toward the {METRICS[str(question.metric)]} when the positive class "
            f"is {question.event!r}. Check event, or choose another metric."
        )
    if survey.left_out:
        raise InputError(f"No rows are left: {_outcomes(question)} is always missing.")
    weighed = question.counts is not None or question.weights is not None
    raise InputError(f"The table has no rows{' with a weight above 0' if weighed else ''}.")


def plan_search(
    feed: Feed, question: Question, selection: Selection, min_support: float
) -> tuple[Surveyed, Layout, dict[str, str]]:
    """Settle the question and the columns. Also returns the skipped columns, with the reasons."""
    sample = feed.samples[0]
    for name in question.columns:
        Field.of(sample, name)
    fields = selection.fields(question, feed.samples)
    if isinstance(stated := question.reference, Mapping):
        shares = {name: stated_shares(Field.of(sample, name), stated[name]) for name in stated}
        question = replace(question, reference=shares)
    if names := label_columns(question):
        labels = feed.fold(partial(Labels.of, question), "Reading labels")
        question = settle_labels(question, Field.of(sample, names[0]), labels)
    usable = [field for field in fields if field.kind is not None]
    surveyed = Surveyed.of(feed, question, usable, min_support)
    if question.target is not None:
        target, outcome = Field.of(sample, question.target), surveyed.survey.sides[0].outcome
        surveyed = replace(surveyed, question=settle_target(question, target, outcome))
        if surveyed.question.is_mean and target.name in selection.categorical:
            raise OptionError(
                f"The target {target.name!r} is categorical, so it has no mean. "
                "Name the value to look for with event."
            )
    summaries = {field.label: surveyed.summaries(index) for index, field in enumerate(usable)}
    notes: list[str] = []
    for index, field in enumerate(fields if question.job == "compare" else []):
        fields[index], said = at_coarser_precision(field, summaries.get(field.label, []))
        notes += said
    columns, skipped, said = selection.plan(fields, summaries, question, min_support)
    usable = [field for field in fields if field.kind is not None]
    return replace(surveyed, fields=usable, remarks=(*notes, *said)), Layout(columns), skipped
