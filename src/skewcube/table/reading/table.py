"""The one form that every input takes, and the limits on it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import polars as pl

from skewcube.errors import InputError, LimitError
from skewcube.table.options import ReadOptions, spelled

MAX_COLUMNS = 100_000
MAX_CELL_BYTES = 1 << 20

Wanted = Callable[[str], bool]


@dataclass(frozen=True)
class Table:
    """A table with unique text names and plain types."""

    frame: pl.DataFrame
    ordered: frozenset[str] = frozenset()
    """The Enum columns whose categories were declared to be in order."""
    notes: tuple[str, ...] = ()
    """What reading decided or left out, for the user to see."""
    levels: Mapping[str, tuple] = field(default_factory=dict)
    """For Enum columns whose categories were not text, the original value of each."""


def every_column(name: str) -> bool:
    return True


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise LimitError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep the columns of interest, or transpose it if each row is a variable."
        )


def unique_names(labels: Iterable[object], read: ReadOptions, wanted: Wanted) -> list[str]:
    """Column labels as distinct text. A repeated name is refused unless it is never used."""
    names = [label if type(label) is str else _label_text(label) for label in labels]
    check_width(len(names))
    taken = set(names)
    if len(taken) == len(names):
        return names
    seen: Counter[str] = Counter()
    for place, name in enumerate(names):
        seen[name] += 1
        if seen[name] == 1:
            continue
        if read.duplicate_headers == "refuse" and wanted(name):
            raise InputError(
                f"Columns {names.index(name) + 1} and {place + 1} are both named {name!r}. "
                f"Rename one, or number them with {spelled('duplicate_headers', 'number')}."
            )
        while f"{name}_{seen[name]}" in taken:
            seen[name] += 1
        names[place] = f"{name}_{seen[name]}"
        taken.add(names[place])
    return names


def _label_text(label: object) -> str:
    if isinstance(label, tuple):  # The levels of a pandas MultiIndex.
        return ".".join(str(level) for level in label if level != "")
    return str(label)


def nulls(name: str, height: int) -> pl.Series:
    """The stand-in for a column that nobody will use."""
    return pl.Series(name, dtype=pl.Null).extend_constant(None, height)
