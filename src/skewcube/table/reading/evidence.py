"""Tallies of the kinds of cell in a column. They add over blocks and files, in any order."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import polars as pl

from skewcube.table.reading.bulk import read_like
from skewcube.table.reading.cells import MISSING, interpret

MOST_ODD_CELLS = 1000
"""A column with more words than this is text, however long it is."""

# Beside these, NA is Namibia or North America.
PLACES = frozenset(["AF", "APAC", "BR", "BW", "CN", "EMEA", "EU", "FR", "GB", "JP", "LATAM", "NG", "US", "ZA", "ZM"])

_FEW = 32
_MODEL_STYLES = {"number": ("point", "comma", "whole"), "date": ("day", "month", "plain")}
Kind = tuple[str, str, str]


@dataclass
class Evidence:
    """How many cells there are of each family, style and detail, with an example of each."""

    counts: Counter[Kind] = field(default_factory=Counter)
    examples: dict[Kind, str] = field(default_factory=dict)

    def add(self, kind: Kind, count: int, example: str) -> None:
        if count:
            self.counts[kind] += count
            self.examples.setdefault(kind, example)

    def merge(self, other: "Evidence") -> None:
        for kind, count in other.counts.items():
            self.add(kind, count, other.examples[kind])

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(self.counts + other.counts, other.examples | self.examples)

    def count(self, *families: str) -> int:
        return sum(count for kind, count in self.counts.items() if kind[0] in families)

    def styles(self, family: str) -> dict[str, str]:
        """An example of each style of a family."""
        return {kind[1]: text for kind, text in self.examples.items() if kind[0] == family}

    def details(self, family: str) -> dict[str, str]:
        return {kind[2]: text for kind, text in self.examples.items() if kind[0] == family}

    @property
    def surely_text(self) -> bool:
        return self.count("word") > MOST_ODD_CELLS

    def model(self, family: str) -> str | None:
        """A cell that others can be read like. It must settle its own convention."""
        for style in _MODEL_STYLES[family]:
            if kinds := [kind for kind in self.counts if kind[:2] == (family, style)]:
                return self.examples[max(kinds, key=self.counts.__getitem__)]
        return None


def examine(
    cells: pl.Series, known: Evidence, missing: Collection[str], as_text: bool = False
) -> tuple[pl.Series, Evidence]:
    """Tally a block of a column, given what is `known` of the column so far.

    The block comes back as values if it was all read in bulk, and otherwise as it was.
    """
    found = Evidence()
    if cells.dtype == pl.Float64:
        cells = cells.fill_nan(None) if cells.is_nan().any() else cells
    found.add(("empty", "", ""), cells.null_count(), "")
    if cells.dtype != pl.String:
        style = "whole" if cells.dtype == pl.Int64 else "point"
        found.add(("number", style, ""), cells.count(), known.styles("number").get(style, "0"))
        return cells, found
    if as_text or known.surely_text:
        _tally_text(cells, found, missing)
        return cells, found

    glance = known + Evidence()
    _tally(cells.drop_nulls().head(_FEW), glance, missing)
    model = glance.model(max(_MODEL_STYLES, key=glance.count))
    values = read_like(cells, model) if model else None
    if model is None or values is None:
        _tally(cells, found, missing)
        return cells, found
    left = values.is_null()
    if missing:
        left |= cells.is_in(list(missing))
        values = values.zip_with(~left, values.clear(1))
    found.add(interpret(model)[:3], values.count(), model)
    if values.count() < cells.count():
        _tally(cells.filter(left), found, missing)
    return values if found.count("gap", "given") + values.count() == cells.count() else cells, found


def _tally(cells: pl.Series, found: Evidence, missing: Collection[str]) -> None:
    cells = cells.drop_nulls()
    if len(cells) <= _FEW:
        pairs = Counter(cells.to_list()).items()
    else:
        pairs = cells.alias("text").value_counts().iter_rows()  # type: ignore[assignment]
    own, words = Evidence(), 0
    for text, count in pairs:
        kind = _kind(text, missing)
        own.add(kind, count, text)
        words += count * (kind[0] == "word")
        if words > MOST_ODD_CELLS:
            # The rest cannot change the outcome. Some numbers are counted, for the note.
            sample = Counter(cells.head(1000).to_list())
            numbers = sum(n for text, n in sample.items() if interpret(text).family == "number")
            found.add(
                ("mostly numbers", "", ""), int(numbers > 800), own.styles("word").get("", "")
            )
            _tally_text(cells, found, missing)
            return
    found.merge(own)


def _tally_text(cells: pl.Series, found: Evidence, missing: Collection[str]) -> None:
    """For text, only what bears on missing values matters."""
    special = cells.filter(cells.is_in([*MISSING, *PLACES, *missing]))
    for text, count in special.alias("text").value_counts().iter_rows() if len(special) else ():
        found.add(_kind(text, missing), count, text)
    found.add(("word", "", ""), cells.count() - len(special), "")


def _kind(text: str, missing: Collection[str]) -> Kind:
    if text in missing:
        return ("given", text, "")
    return ("word", "place", "") if text in PLACES else interpret(text)[:3]
