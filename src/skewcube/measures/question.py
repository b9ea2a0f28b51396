"""What is asked of a table: the columns that it reads, and the measure that answers it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import reduce
from operator import or_
from typing import Any, ClassVar, Self

from skewcube.columns.cells import Cells
from skewcube.columns.conditions import Equals, condition_from_dict
from skewcube.columns.groupings import Grouping
from skewcube.errors import OptionError
from skewcube.io.load import Table
from skewcube.measures.names import is_array
from skewcube.measures.pieces import Piece, Totals
from skewcube.measures.values import amounts, missing_rows, whole_counts
lazy from skewcube.measures.measure import Measure

# Merges what a function makes of each batch and its side, under a label for progress.
Fold = Callable[[Callable[[Table, int], Any], str], Any]
_WEIGHING = ("counts", "weights")
_ALWAYS_SAVED = ("target", "event", "reference", "y_true", "y_pred", "metric", "other_label")


@dataclass(frozen=True, kw_only=True)
class Question(ABC):
    """A question can be saved, and asked again of new rows.

    It is settled in two steps: `prepared` may take a pass of its own, and `settled` sees the
    totals of the first pass. On new rows, `verify` and `verify_totals` stand in for those.
    """

    kind: ClassVar[str]
    job: ClassVar[str] = "find"
    table_names: ClassVar[tuple[str, ...]] = ("table",)
    has_outcome: ClassVar[bool] = True
    outcome_roles: ClassVar[tuple[str, ...]] = ()
    """The fields that name the columns without which a row is left out."""

    counts: str | None = None
    weights: str | None = None
    groupings: tuple[Grouping, ...] | None = field(default=None, repr=False)
    """What makes rows one unit. None leaves that to be found."""

    @property
    def roles(self) -> dict[str, Any]:
        """The fields that name columns."""
        return {role: getattr(self, role) for role in (*self.outcome_roles, *_WEIGHING)}

    @property
    def outcomes(self) -> list[str]:
        return _names(getattr(self, role) for role in self.outcome_roles)

    @property
    def columns(self) -> list[str]:
        """The columns that the question itself uses. They are never searched."""
        return _names(self.roles.values()) + list(filter(is_array, self.unit_columns))

    @property
    def unit_columns(self) -> list[str]:
        return [name for own in self.groupings or () for name in own.columns]

    @property
    def repeats_rows(self) -> bool:
        """Whether a row may stand for several."""
        return self.counts is not None

    @property
    def tells_story(self) -> bool:
        """Whether the findings are dependencies between columns."""
        return False

    @property
    def can_be_sharpened(self) -> bool:
        return self.has_outcome or self.tells_story

    @property
    def arm_name(self) -> Any:
        """What its findings call the arm that is set against a baseline, if it has two."""
        return None

    def searches(self) -> Sequence[Self]:
        """The prepared question for each of the searches that answer it."""
        return [self]

    def direction_for(self, direction: str) -> str:
        if direction in ("worse", "better"):
            raise OptionError(
                f"direction {direction!r} takes an audit of errors or losses. "
                "Use 'higher' or 'lower'."
            )
        return direction

    def reads(self, name: str) -> bool:
        """Whether the question may need this column, before the table's names are known."""
        return name in self.columns or name in self.unit_columns

    def reference_of(self, column: str) -> Any:
        """What fixes this column's expected shares; None if they are the observed ones."""
        return None

    @property
    def stated_columns(self) -> list[str]:
        """The columns whose values the question names one by one."""
        return []

    @property
    def is_row_by_row(self) -> bool:
        """Whether `derived` can take the rows a batch at a time."""
        return True

    def asked_of(self, names: Mapping[str, Any]) -> Self:
        """The settled question, for rows whose columns have other names."""
        return replace(self, **names)

    def bound_to(self, sample: Table) -> Self:
        """The question, once the table's columns are known."""
        return self

    def derived(self, table: Table) -> Table:
        """A batch with any columns that the question works out from others."""
        return table

    def prepared(self, fold: Fold, sample: Table) -> Self:
        return self

    def verify(self, fold: Fold, sample: Table) -> None:
        return None

    def settled(self, totals: Totals, sample: Table, categorical: Collection[str]) -> Self:
        return self

    def verify_totals(self, totals: Totals, sample: Table) -> None:
        return None

    def split(self, table: Table, side: int) -> tuple[list[Piece], float]:
        """The nonempty pieces of a batch, and how many rows were left out for a missing outcome."""
        cells = Cells(self.derived(table))
        counts = None if self.counts is None else whole_counts(cells, self.counts)
        weights = None if self.weights is None else amounts(cells, self.weights, "a weight")
        piece, left_out = Piece(cells, side, counts, weights), 0.0
        unusable = [own == 0 for own in (counts, weights) if own is not None]
        missing = [own for name in self.outcomes if (own := missing_rows(cells, name)) is not None]
        if missing:
            unusable.append(reduce(or_, missing))
            left_out = float(unusable[-1].sum() if counts is None else counts[unusable[-1]].sum())
        if unusable and (dropped := reduce(or_, unusable)).any():
            piece = piece.select(~dropped, side)
        pieces = self.read(piece) if piece.cells.rows else []
        return [own for own in pieces if own.cells.rows], left_out

    def read(self, piece: Piece) -> list[Piece]:
        """The rows that count, with their values, and any that do not."""
        return [piece]

    def values(self, piece: Piece) -> Mapping[str, Any]:
        """What a piece's rows hold, once the question is settled."""
        return piece.values

    def summarise(self, piece: Piece, masses: Any) -> dict[str, Any]:
        """What the first pass should keep of the outcome."""
        return piece.summarised(masses)

    def uncovered(self) -> str:
        """Why no row counts, when the table has some."""
        return "No row counts."

    @abstractmethod
    def measure(self, sides: Sequence[Totals]) -> Measure:
        """The measure that answers the settled question."""

    def population(self) -> list[dict[str, Any]] | None:
        """Conditions that select the rows that count, or None if none can."""
        return []

    def to_dict(self) -> dict[str, Any]:
        return {
            "job": self.job,
            "kind": self.kind,
            **dict.fromkeys(_ALWAYS_SAVED),
            **{own.name: _saved(getattr(self, own.name)) for own in fields(self) if own.repr},
            "population": self.population(),
            "required": [name for name in self.outcomes if not is_array(name)],
        }

    def require_settled(self, saved: Mapping[str, Any]) -> None:
        """Refuse a saved form that no search could have given."""
        own = self.to_dict()
        for key in ("job", *_ALWAYS_SAVED):
            if (own[key] is None) != (saved[key] is None) or own["job"] != saved["job"]:
                raise ValueError(f"the question's {key} is wrong")

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        known = (own.name for own in fields(cls) if own.repr and own.name in saved)
        return cls(**{name: _restored(saved[name]) for name in known})


def _names(given: Any) -> list[str]:
    several = (own if isinstance(own, tuple) else [own] for own in given if own is not None)
    return [name for own in several for name in own]


def _saved(value: Any) -> Any:
    """A value as JSON has it, or with its type if JSON lacks that. Shares become pairs."""
    if isinstance(value, Mapping):
        return {name: _saved(tuple(shares.items())) for name, shares in value.items()}
    if isinstance(value, tuple):
        return list(map(_saved, value))
    saved = Equals("", value).to_dict()
    return {"value": saved["value"], "type": saved["type"]} if "type" in saved else saved["value"]


def _restored(saved: Any) -> Any:
    if isinstance(saved, list):
        return tuple(map(_restored, saved))
    if not isinstance(saved, Mapping):
        return saved
    if not isinstance(saved.get("type"), str):
        return {name: dict(_restored(pairs)) for name, pairs in saved.items()}
    condition: Any = condition_from_dict({"column": "", **saved})
    return condition.value
