"""A family of measures: its row sums, scale, test, interval and words."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from math import frexp, inf, log
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from skewcube.columns.conditions import Condition
from skewcube.columns.layout import Layout
from skewcube.errors import InputError, LimitError
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.measures.rates import fisher_slack
from skewcube.kernels.measures.rule import TOLERANCE, Rule, effect_of, exposure_of
from skewcube.kernels.measures.significance import is_fisher
from skewcube.measures.contrasts import Contrasts
from skewcube.measures.pieces import Piece, Totals
from skewcube.measures.trials import Rows, Trials
from skewcube.measures.values import LARGEST
from skewcube.options import MINIMALITIES, Options

# Every total stays below this many steps of its grid, so that float64 adds it without rounding.
_EXACT_BITS = 50
# Rows encoded at a time, so that their values stay in cache from one sum to the next.
_STRETCH = 1 << 13


class Scores(NamedTuple):
    """The numbers that people read, for each of some cubes."""

    rows: np.ndarray
    observed: np.ndarray
    expected: np.ndarray
    skew: np.ndarray
    value: np.ndarray
    expected_value: np.ndarray


class Recalled(NamedTuple):
    """Cubes that are being scored on new rows, with what the search saved of them."""

    cubes: Sequence[tuple[Condition, ...]]
    shares: Mapping[Condition, float]  # Of each condition, in the new rows.
    expected_values: Mapping[tuple[Condition, ...], float]
    baseline_rows: float | None


class Measure(ABC):
    """How rows become sums, and what to make of those.

    Real values are rounded to a grid of about 1e-15 of their total. Sums are then exact, so no
    result depends on the order of the rows, or on how they are split.
    """

    against: str = "overall"
    fourier_obstacle: str | None = "it takes no target, metric or baseline"
    needs_rows: ClassVar[bool] = False
    """Whether `confirm` has anything to add to the test on sums."""

    shares_rows: ClassVar[bool] = False
    """Whether a cube's value is its share of the table's rows, not a rate among its own."""
    has_sides: ClassVar[bool] = False
    """Whether the groups that are set against each other are two tables."""
    seeks_causes: ClassVar[bool] = False
    """Whether a lead takes in the rows around it that moved too."""

    whole: np.ndarray
    rule: Rule
    """Both are known once the measure is `fitted`."""

    def __init__(self, question: Any, sides: Sequence[Totals], name: str, text: str = "") -> None:
        self.question, self.sides, self.name = question, sides, name
        self.text = text or f"Where does the {name} differ from overall?"
        self.rows = sum(side.rows for side in sides)
        if self.rows >= 2**_EXACT_BITS / 2:
            raise LimitError(
                f"The counts add up to {self.rows:g}, and the limit is 2^{_EXACT_BITS - 1}."
            )
        if min(side.heaviest for side in sides) < 1 / LARGEST:
            raise InputError(
                f"Every weight in {question.weights!r} is under {1 / LARGEST:g}. Scale them up."
            )
        self.weighted = any(side.lightest < side.heaviest for side in sides)
        # What each side's weights are divided by. Equal weights are then no weights.
        self.divisors = [self._divisor(side) if self.weighted else side.heaviest for side in sides]
        pairs = list(zip(sides, self.divisors, strict=True))
        self.weight = sum(side.weight / own for side, own in pairs)
        self.weight_squares = sum(side.weight_squares / own**2 for side, own in pairs)

    def _divisor(self, side: Totals) -> float:
        return power_of_two(side.heaviest)

    @abstractmethod
    def _bounds(self) -> list[float]:
        """The most that each sum can be in size."""

    @abstractmethod
    def _terms(self, values: Mapping[str, Any], weights: Any) -> Iterator[Any]:
        """What some rows add to each sum."""

    @abstractmethod
    def _rule(self, measures: int) -> Rule:
        """Where the sums lie, and the kind of test."""

    @abstractmethod
    def _against(self, rule: Rule, whole: np.ndarray) -> Rule:
        """The rule with its expectation and scale."""

    @abstractmethod
    def intervals(self, sums: np.ndarray, z: Any) -> np.ndarray:
        """The interval of each cube's value, `z` standard errors to each side."""

    @abstractmethod
    def words(self, min_skew: float) -> dict[str, str]:
        """The name of the test, and the least gap."""

    @cached_property
    def steps(self) -> list[float]:
        """The grid of each sum. The 1.3 keeps a total of about 1 from straddling two grids."""
        return [2.0 ** max(frexp(1.3 * own)[1] - _EXACT_BITS, -1000) for own in self._bounds()]

    @property
    def counts_rows(self) -> bool:
        """Whether the sums are plain counts of rows and events."""
        return False

    @property
    def measures(self) -> int:
        """How many sums are counted. Real ones are added in pairs."""
        return len(self.steps) + (0 if self.counts_rows else len(self.steps) % 2)

    def encode(self, piece: Piece) -> tuple[np.ndarray | None, np.ndarray | None]:
        """The piece's events and values, as a block holds them."""
        values = self.question.values(piece)
        if self.counts_rows:
            return values.get("outcome"), None
        given = piece.weights if self.weighted else None
        weights = None if given is None else given / self.divisors[piece.side]
        encoded = np.zeros((piece.cells.rows, self.measures))
        for start in range(0, len(encoded), _STRETCH):
            rows = slice(start, start + _STRETCH)
            some = {name: own[rows] for name, own in values.items()}
            terms = self._terms(some, 1.0 if weights is None else weights[rows])
            for place, (term, step) in enumerate(zip(terms, self.steps, strict=False)):
                rounded = np.rint(term * (1 / step)) * step
                encoded[rows, place] = (
                    rounded if piece.counts is None else rounded * piece.counts[rows]
                )
        return None, encoded

    def fitted(self, whole: np.ndarray) -> Self:
        """The measure of a table whose rows have these sums. A spare number follows them."""
        fitted, rule = copy(self), self._rule(self.measures)
        fitted.whole = np.append(whole[: rule.measures], whole[rule.observed])
        slack = 1.1 + 0.5 * log(self.rows + 2)
        if on_arrays(is_fisher)(rule):
            slack = fisher_slack(float(whole[rule.observed]), float(whole[rule.base]))
        rule = rule._replace(total=float(fitted.whole[rule.base]), slack=slack)
        fitted.rule = fitted._against(rule, fitted.whole)
        return fitted

    def fill_expected(self, cells: np.ndarray, layout: Layout) -> None:
        """Write the spare number of each code of each axis, if the measure uses it."""
        return None

    def recall(self, sums: np.ndarray, recalled: Recalled) -> list[str]:
        """Add to the sums of new rows what only the search knew, and say what was assumed."""
        return []

    def rule_for(self, options: Options) -> Rule:
        """The rule with its thresholds."""
        rule, least = self.rule, options.min_support * (1 - TOLERANCE)
        observed = float(self.whole[rule.observed])
        size = float(self.whole[rule.size]) - rule.overlap * observed
        return rule._replace(
            least_observed=rule.least_observed if rule.least_observed == inf else least * observed,
            least_size=max(rule.least_size, least * size),
            min_skew=options.min_skew,
            margin=options.margin,
            minimality=MINIMALITIES.index(options.minimality),
            higher=options.direction != "lower",
            lower=options.direction != "higher",
        )

    def tightened(self, rule: Rule, level: float, singles: np.ndarray) -> Rule:
        """The rule, with what it takes to reach this -log p among conditions of these sums."""
        return rule

    def confirm(self, rows: Rows, trials: Trials, log_p: np.ndarray, enough: np.ndarray) -> None:
        """Raise the log p-values by what the rows show. Any below `enough` need not be exact."""
        return None

    @property
    def unit_places(self) -> list[int]:
        """The sums that `contrasts` needs for each unit. The first is 0 only with no row."""
        return [0, 1]

    @abstractmethod
    def contrasts(self, trials: Trials) -> Contrasts:
        """The gaps that must hold across units, for these trials to."""

    def value_contrasts(self, trials: Trials) -> Contrasts:
        """For cubes inside the whole table, contrasts whose first group's rate is their value."""
        return self.contrasts(trials).take(slice(len(trials.signs)))

    @property
    def squares(self) -> float:
        """The sum of the rows' squared excesses, or infinity where rows are not alike."""
        return inf

    @property
    def favoured(self) -> int:
        """The sign of the lead, where a group and its mirror image are about as strong."""
        return 1

    def is_about_one(self, sums: np.ndarray, sizes: np.ndarray) -> Any:
        """Whether cubes that name one unit, of these sizes, say something of its own rows."""
        return True

    def effects(self, sums: np.ndarray) -> np.ndarray:
        """Each cube's gap from its expected value, on the measure's scale."""
        return on_arrays(effect_of)(self.rule, np.moveaxis(sums, -1, 0))

    def signs(self, sums: np.ndarray) -> np.ndarray:
        """1 for the cubes that hold more than expected, and -1 for the others."""
        return np.where(self.effects(sums) > 0, 1, -1)

    @property
    def scale(self) -> float | None:
        """The gap in value that makes an effect of 1, where all cubes share it."""
        return None

    def _amounts(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The observed and expected sums, and what they are divided by to give values."""
        rule = self.rule
        expected = rule.rate * on_arrays(exposure_of)(rule, np.moveaxis(sums, -1, 0))
        return sums[..., rule.observed], expected, sums[..., rule.size]

    def scores(self, sums: np.ndarray) -> Scores:
        observed, expected, denominators = self._amounts(sums)
        with np.errstate(divide="ignore", invalid="ignore"):
            skew, values = (
                self._skews(sums, observed, expected),
                [observed, expected] / denominators,
            )
        even = (denominators > 0) & (observed == expected) | (np.abs(skew) < 1e-14)
        rows, divisor = sums[..., self.rule.rows].astype(np.int64), self.divisors[0]
        is_count = self.question.weights is None and self.unit == "share"
        observed = observed.astype(np.int64) if is_count else observed * divisor
        return Scores(rows, observed, expected * divisor, np.where(even, 0.0, skew), *values)

    def _skews(self, sums: np.ndarray, observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
        return observed / expected - 1

    @property
    def unit(self) -> str:
        """Whether a value is a "share" or a "number"."""
        return "share"

    def notes(self, min_skew: float) -> list[str]:
        """What a reader should know of the whole table's value."""
        return []

    def to_dict(self, min_skew: float) -> dict[str, Any]:
        """The saved question, with the words in which reports put it."""
        words = {"text": self.text, "measure": self.name, "unit": self.unit}
        words |= {"against": self.against, "comparison": "ratio", **self.words(min_skew)}
        return self.question.to_dict() | words


class Plain(Measure):
    """A measure that is one sum over another, and so can be taken in two arms."""

    @property
    @abstractmethod
    def second_moments(self) -> list[int]:
        """The places of the sums that `kernels.measures.arms` lists."""

    @property
    def value_line(self) -> tuple[float, float]:
        """The value of a ratio of 0 between the sums, and what a ratio of 1 adds."""
        return 0.0, 1.0

    @property
    def factor_ends(self) -> tuple[float, float]:
        """The ratios from which a change by one factor is measured."""
        return 0.0, 1.0

    @property
    def base_step(self) -> float:
        """What 1 in the sum of the base stands for."""
        return 1.0


def power_of_two(number: float) -> float:
    """The power of two just above a number, or 1 for 0. Dividing by it rounds nothing."""
    return 2.0 ** frexp(number)[1]


def to_bits(number: float, bits: int) -> float:
    """A number rounded, so that the order in which it was summed leaves no trace."""
    fraction, exponent = frexp(number)
    return round(fraction * 2**bits) * 2.0 ** (exponent - bits)


def in_proportion(min_skew: float, level: str) -> str:
    return f"at least {min_skew * 100:.3g}% {{side}} {level}"
