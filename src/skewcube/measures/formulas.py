"""A target that is worked out from other columns: a Polars expression, or conditions as text."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from skewcube.columns.conditions import Condition, Missing, describe
from skewcube.columns.masks import mask_of
from skewcube.columns.values import require_column
from skewcube.columns.written import written_conditions
from skewcube.errors import InputError
from skewcube.io.load import Table, load_column
from skewcube.runtime.forks import require_polars_threads


class Formula(ABC):
    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """The columns that it reads."""

    @property
    def required(self) -> list[str]:
        """Those without which it has no value, as far as is known."""
        return []

    @property
    def is_row_by_row(self) -> bool:
        """Whether any batch can be worked out without the others."""
        return True

    @property
    @abstractmethod
    def text(self) -> str: ...

    @abstractmethod
    def evaluate(self, table: Table) -> pl.Series: ...

    def added_to(self, table: Table, name: str) -> Table:
        if name in table.dtypes:
            return table
        for column in self.columns:
            require_column(table, column)
        return replace(table, frame=pl.DataFrame([*table.frame, self.evaluate(table).alias(name)]))


@dataclass(frozen=True, eq=False)
class Expression(Formula):
    expression: pl.Expr

    def __post_init__(self) -> None:
        if self.expression.meta.has_multiple_outputs() or not self.columns:
            raise InputError("An expression for the target must name its columns, and give one.")

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.expression.meta.root_names()))

    @property
    def is_row_by_row(self) -> bool:
        return self.expression.meta.is_row_separable()

    @property
    def text(self) -> str:
        if (name := self.expression.meta.output_name()) not in [*self.columns, "literal"]:
            return name
        text = re.sub(r'col\("(.*?)"\)|dyn \w+: ', lambda own: own[1] or "", str(self.expression))
        text = re.sub(r"(?<![\w\]])\(([^()\[\]]*)\)", r"\1", text)
        text = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        return text.replace("([", "(").replace("])", ")")

    def evaluate(self, table: Table) -> pl.Series:
        require_polars_threads("an expression")
        try:
            types: Any = {name: own for name, own in table.packed.items() if name in self.columns}
            series = table.frame.cast(types).select(self.expression).to_series()
        except pl.exceptions.PolarsError as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"Cannot work out the target {self.text}: {reason}") from error
        if len(series) != table.frame.height and table.frame.height:
            raise InputError(f"The target {self.text} must give one value for each row.")
        return load_column(series.head(table.frame.height), "target")


@dataclass(frozen=True)
class Conditions(Formula):
    """Whether a row meets some conditions. It is missing where a value that they test is."""

    conditions: tuple[Condition, ...]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(own.column for own in self.conditions))

    @property
    def required(self) -> list[str]:
        tests_absence = re.compile(r" is (not )?missing$").search
        return [own.column for own in self.conditions if not tests_absence(str(own))]

    @property
    def text(self) -> str:
        return describe(self.conditions)

    def evaluate(self, table: Table) -> pl.Series:
        absent = (mask_of([Missing(name)], table) for name in self.required)
        unknown = reduce(np.logical_or, absent, np.zeros(table.frame.height, np.bool_))
        return pl.Series(mask_of(self.conditions, table)).scatter(np.flatnonzero(unknown), None)


def formula_for(text: str, sample: Table) -> Formula:
    """The conditions that stand where a column's name was expected."""
    if not re.search(r"[<>=]| is | in | has ", text):
        require_column(sample, text)
    return Conditions(written_conditions(text, sample, sample.ordered))
