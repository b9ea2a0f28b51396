"""With no target: a cube's share of the rows, against a product of its conditions' shares."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import log, prod
from typing import Any, Self

import numpy as np

from skewcube.columns.fields import Field
from skewcube.columns.layout import AXIS_VALUES, Layout
from skewcube.columns.references import stated_shares
from skewcube.errors import OptionError
from skewcube.io.load import Table
from skewcube.kernels.measures.rule import SHARES, Rule
from skewcube.measures.contrasts import Contrasts, binary_terms
from skewcube.measures.intervals import share_interval
from skewcube.measures.measure import Measure, Recalled, in_proportion
from skewcube.measures.pieces import Totals
from skewcube.measures.question import Fold, Question
from skewcube.measures.trials import Trials


@dataclass(frozen=True, kw_only=True)
class Census(Question):
    """Where are there more or fewer rows than the reference gives?"""

    kind = "shares"
    has_outcome = False

    reference: Any = "independent"  # Or "uniform", or {column: {value: share}}.

    def __post_init__(self) -> None:
        object.__setattr__(self, "reference", _checked(self.reference))

    def reference_of(self, column: str) -> Any:
        if isinstance(self.reference, Mapping):
            return self.reference.get(column)
        return None if self.reference == "independent" else self.reference

    @property
    def stated_columns(self) -> list[str]:
        return list(self.reference) if isinstance(self.reference, Mapping) else []

    @property
    def tells_story(self) -> bool:
        return self.reference == "independent"

    def prepared(self, fold: Fold, sample: Table) -> Self:
        typed = {
            name: stated_shares(Field.of(sample, name), self.reference[name])
            for name in self.stated_columns
        }
        return replace(self, reference=typed) if typed else self

    def measure(self, sides: Sequence[Totals]) -> Shares:
        bases = {"independent": "independent columns", "uniform": "equally likely values"}
        basis = "the stated shares"
        if isinstance(self.reference, str):
            basis = f"{bases[self.reference]} would"
        text = f"Where are there more or fewer rows than {basis} give?"
        return Shares(self, sides, "share of rows", text)


def _checked(reference: Any) -> Any:
    if isinstance(reference, Mapping) and all(hasattr(own, "items") for own in reference.values()):
        return {
            str(column): {_plain(value): share for value, share in shares.items()}
            for column, shares in reference.items()
        }
    if isinstance(reference, str | None) and reference in (None, "independent", "uniform"):
        return reference or "independent"
    raise OptionError(
        "reference must be 'independent', 'uniform' or {column: {value: share}}, "
        f"not {reference!r:.80}. To set one table against another, use compare."
    )


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and value != value else value


class Shares(Measure):
    """The sums are the weight and, if that is uneven, the rows and the squared weights."""

    against = "expected"
    shares_rows = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.fourier_obstacle = "it takes no weights" if self.weighted else None

    @property
    def counts_rows(self) -> bool:
        return not (self.question.repeats_rows or self.weighted)

    def _bounds(self) -> list[float]:
        return [self.weight, self.rows, self.weight_squares][: 3 if self.weighted else 1]

    def _terms(self, values: Mapping[str, Any], weights: Any) -> Iterator[Any]:
        yield from (weights, 1.0, weights * weights)

    def _rule(self, measures: int) -> Rule:
        return Rule(SHARES, measures, measures, 0, measures, int(self.weighted), self.weighted)

    def _against(self, rule: Rule, whole: np.ndarray) -> Rule:
        return rule._replace(least_observed=0.0)

    def fill_expected(self, cells: np.ndarray, layout: Layout) -> None:
        """The rows that the reference expects at each code."""
        cells[..., -1] = cells[..., self.rule.observed]
        for column, first in zip(layout.columns, layout.first_axes, strict=False):
            if column.shares is not None:
                for page, width in enumerate(column.widths()):
                    shares = column.shares[page * AXIS_VALUES : (page + 1) * AXIS_VALUES]
                    shares = [*shares, max(0.0, 1 - sum(shares))][:width]
                    cells[first + page, :width, -1] = self.rule.total * np.array(shares)

    def recall(self, sums: np.ndarray, recalled: Recalled) -> list[str]:
        """Shares that the reference fixes are the saved ones, since they rest on the bins."""
        shares = {
            own: share
            if self.question.reference_of(own.column) is None
            else recalled.expected_values.get((own,), share)
            for own, share in recalled.shares.items()
        }
        sums[:, -1] = [prod((shares[own] for own in cube), start=1.0) for cube in recalled.cubes]
        sums[:, -1] *= self.rule.total
        return []

    def tightened(self, rule: Rule, level: float, singles: np.ndarray) -> Rule:
        shares = singles[:, -1] / rule.total
        rarest = np.minimum(shares, 1 - shares).min(initial=0.5)
        return rule._replace(surprise=-log(rarest) * (1 + 1e-6)) if rarest > 1e-9 else rule

    def _amounts(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return sums[..., 0], sums[..., -1], np.full(sums.shape[:-1], self.rule.total)

    @property
    def unit_places(self) -> list[int]:
        return [0]

    def contrasts(self, trials: Trials) -> Contrasts:
        """Shares that were taken from the table move with its units. So there the gap is in the
        share of one condition: among the rows that meet the others, against all other rows."""
        lacking = trials.cubes != trials.parents
        nested = (lacking & (trials.parents >= 0)).any(axis=1)
        given = nested | (self.question.reference != "independent")
        owners, positions = np.nonzero(lacking & ~given[:, None])
        some, own = trials.take(owners), np.arange(lacking.shape[1]) == positions[:, None]
        cubes = [some.cubes, np.where(own, -1, some.cubes), np.where(own, some.cubes, -1)]
        forms = [[0, 1, 0, 0], [1, 0, 0, 0], [0, -1, 0, 1], [-1, 0, 1, 0]]
        terms = binary_terms(some.signs, np.nan, self._row_weight)
        others = Contrasts.of(owners, [*cubes, 0 * own - 1], np.expand_dims(forms, -1), terms)
        others = others._replace(borrowed=lacking.sum(axis=1)[owners] > 1)
        return Contrasts.join([self._against_expected(trials, np.flatnonzero(given)), others])

    def value_contrasts(self, trials: Trials) -> Contrasts:
        return self._against_expected(trials, np.arange(len(trials.signs)))

    def _against_expected(self, trials: Trials, chosen: np.ndarray) -> Contrasts:
        some, forms = trials.take(chosen), np.zeros((4, 4, 1))
        forms[0, 1] = forms[1, 0] = 1
        terms = binary_terms(some.signs, some.own[:, -1] / some.around[:, -1], self._row_weight)
        return Contrasts.of(chosen, [some.cubes, some.parents] * 2, forms, terms)

    @property
    def _row_weight(self) -> float:
        return float(self.whole[2] / self.whole[0]) if self.weighted else 1.0

    def is_about_one(self, sums: np.ndarray, sizes: np.ndarray) -> Any:
        """That all of a unit's rows, or none, have some trait is no news of those rows."""
        return (sums[:, 0] > 0) & (sums[:, 0] < sizes)

    def intervals(self, sums: np.ndarray, z: Any) -> np.ndarray:
        return table_share_interval(self.whole, sums, 0, 2 if self.weighted else 0, z)

    def words(self, min_skew: float) -> dict[str, str]:
        test = "the exact binomial test" + ", on effective sample sizes" * self.weighted
        return {"test": test, "threshold": in_proportion(min_skew, "what is expected")}


def table_share_interval(
    whole: np.ndarray, sums: np.ndarray, weight: int, squares: int, z: Any
) -> np.ndarray:
    """The interval of each cube's share of a table's weight."""
    heaviness = np.fmax(whole[squares] / whole[weight], sums[:, squares] / sums[:, weight])
    return share_interval(sums[:, weight] / whole[weight], whole[weight] / heaviness, z)
