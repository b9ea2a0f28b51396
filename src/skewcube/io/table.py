"""The one form that every input takes, and the limits on it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from skewcube.errors import InputError, LimitError
from skewcube.io.options import ReadOptions, spelled

MAX_COLUMNS = 100_000
MAX_CELL_CHARACTERS = 1_000_000

_BATCH_ROWS = 1 << 20
_BATCH_CELLS = 1 << 24

Wanted = Callable[[str], bool]


@dataclass(frozen=True)
class Table:
    """A table with unique text names and plain types."""

    frame: pl.DataFrame
    ordered: frozenset[str] = frozenset()
    """The Enum columns whose categories were declared to be in order."""
    notes: tuple[str, ...] = ()
    """What reading decided or left out, for the user to see."""
    levels: Mapping[str, tuple] = frozendict()
    """For Enum columns whose categories were not text, the original value of each."""
    words: Mapping[str, tuple[str, ...]] = frozendict()
    """For columns of numbers, the words among them. Their cells hold the `word_marks`."""
    packed: Mapping[str, pl.DataType] = frozendict()
    """The types of the columns that the frame holds in less memory: as Enums, or short integers."""

    @cached_property
    def dtypes(self) -> dict[str, pl.DataType]:
        """Each column's type. Polars builds an Enum's anew, and slowly, whenever it is asked."""
        stored = dict(zip(self.frame.columns, self.frame.dtypes, strict=True))
        return stored | {name: own for name, own in self.packed.items() if name in stored}

    def without_rows(self) -> Table:
        cleared = replace(self, frame=self.frame.clear())
        vars(cleared)["dtypes"] = self.dtypes
        return cleared


def word_marks(words: Sequence[str]) -> np.ndarray:
    """A NaN with bits of its own for each word, so that any sum or range leaves it out."""
    return (np.arange(len(words)) + 0x7FF8_0000_5EED_0000).view(np.float64)


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise LimitError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep the columns of interest, or transpose it if each row is a variable."
        )


def batch_rows(width: int) -> int:
    """Rows to a batch: a power of two, so that batches line up with Parquet's row groups."""
    return min(_BATCH_ROWS, 1 << (_BATCH_CELLS // max(width, 1)).bit_length() - 1)


def check_same_columns(name: str, names: Iterable[str], first: str, known: Iterable[str]) -> None:
    own, expected = set(names), set(known)
    sides = {"lacks": expected - own, "adds": own - expected}
    differences = [f"{verb} {listed(sorted(some))}" for verb, some in sides.items() if some]
    if differences:
        raise InputError(
            f"The columns of {name} differ from those of {first}: it {' and '.join(differences)}. "
            "Repair that file, or give only files that match."
        )


def listed(texts: Iterable[str], most: int = 5) -> str:
    """A few texts, quoted and cut short, for a message."""
    shown = [repr(text if len(text) <= 60 else text[:57] + "...") for text in texts]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def unique_names(labels: Iterable[object], read: ReadOptions, wanted: Wanted) -> list[str]:
    """Column labels as distinct text. A repeated name is refused unless it is never used."""
    names = [label_text(label) for label in labels]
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


def anonymous(series: pl.Series) -> pl.Series:
    """A series to compute on. Polars takes a name such as ^x$ for a pattern, even on a lone one."""
    return series.alias("")


def label_text(label: object) -> str:
    # A tuple holds the levels of a pandas MultiIndex.
    levels = label if isinstance(label, tuple) else (label,)
    return ".".join(filter(None, map(str, levels))).encode(errors="backslashreplace").decode()


def nulls(name: str, height: int, dtype: Any = pl.Null) -> pl.Series:
    """A column of missing values. `Series.clear` would wait forever in a forked process."""
    return pl.Series(name, [None], dtype).new_from_index(0, height)


def where(keep: pl.Series, values: pl.Series) -> pl.Series:
    """`values`, with null where `keep` is false."""
    return values if keep.all() else values.zip_with(keep, nulls("", 1, values.dtype))
