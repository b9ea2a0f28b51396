"""Tallies of the kinds of cell in a column. They add over blocks and files, in any order."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import polars as pl

from skewcube.io.bulk import read_like
from skewcube.io.cells import MISSING, interpret
from skewcube.io.indexed import Indexed
from skewcube.io.options import ReadOptions
from skewcube.io.packing import LEAST_ROWS, MOST_TEXTS
from skewcube.io.table import anonymous, where

MOST_ODD_CELLS = 1000
"""No more cells than this are read as missing for being odd, however long the column is."""

MOST_WORDS = 8
"""A column of numbers may hold this many distinct words, such as Exempt."""

MOST_SAMPLES = 128
_MANY = set(map(str, range(MOST_SAMPLES + 1)))  # One set for all the columns of a wide table.

VALUED = ("number", "date", "month", "time", "duration", "truth", "list", "code", "word")
"""The families of cell that are not missing."""

# Beside these, NA is Namibia or North America.
_PLACES = ("AF", "APAC", "BR", "BW", "CN", "EMEA", "EU", "FR", "GB", "LATAM", "US", "ZA", "ZM")
_MODELS = {"number": ("point", "comma", "whole"), "date": ("day", "month", "plain"), "time": ("",)}
_FEW, _SAMPLED_ROWS = 32, 1024

Kind = tuple[str, str, str]
"""A cell's family, style and detail."""

_WORD, _HUGE, _CODE = ("word", "", ""), ("number", "huge", ""), ("code", "", "")


@dataclass
class Evidence:
    """How many cells there are of each kind, with an example of each."""

    counts: Counter[Kind] = field(default_factory=Counter)
    examples: dict[Kind, str] = field(default_factory=dict)
    samples: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Distinct cells of some sorts. Past MOST_SAMPLES, a set says only that there are many."""

    def sample(self, sort: str, texts: Iterable[str]) -> None:
        if len(self.samples[sort]) <= MOST_SAMPLES:
            self.samples[sort].update(texts)
        if sort == "number" and len(self.samples[sort]) > MOST_SAMPLES:
            self.samples[sort] = _MANY

    def add(self, kind: Kind, count: int, example: str) -> None:
        if count:
            self.counts[kind] += count
            # The least example, so that messages do not depend on the order of the work.
            self.examples[kind] = min(filter(None, [example, self.examples.get(kind)]), default="")

    def __add__(self, other: Evidence) -> Evidence:
        total = Evidence(self.counts.copy(), self.examples.copy())
        for kind, count in other.counts.items():
            total.add(kind, count, other.examples[kind])
        for sort, texts in (*self.samples.copy().items(), *other.samples.items()):
            total.sample(sort, texts)
        return total

    def count(self, *families: str) -> int:
        return sum(count for kind, count in self.counts.items() if kind[0] in families)

    def styles(self, family: str) -> dict[str, str]:
        """An example of each style of a family."""
        return {kind[1]: text for kind, text in self.examples.items() if kind[0] == family}

    def details(self, family: str) -> dict[str, str]:
        return {kind[2]: text for kind, text in self.examples.items() if kind[0] == family}

    @property
    def surely_text(self) -> bool:
        """Whether the column is text whatever its other cells hold."""
        words = self.counts[_WORD] * (len(self.samples["word"]) > MOST_WORDS)
        return _CODE in self.counts or words + self.counts[_HUGE] > MOST_ODD_CELLS

    def model(self, family: str) -> str | None:
        """A cell that others can be read like. It must settle its own convention."""
        for style in _MODELS.get(family, ()):
            if kinds := [kind for kind in self.counts if kind[:2] == (family, style)]:
                return self.examples[max(kinds, key=self.counts.__getitem__)]
        return None


class Examiner:
    """Tallies blocks of cells. `decimal` is the mark that the file's format implies."""

    def __init__(self, read: ReadOptions, decimal: str | None) -> None:
        self.missing, self.text = read.missing, read.text
        self.point = (read.decimal or decimal) == "."
        self._special = {*MISSING, *_PLACES, *self.missing}
        self._varied: set[str] = set()

    def examine(
        self, name: str, cells: pl.Series, known: Evidence
    ) -> tuple[pl.Series | Indexed, Evidence]:
        """Tally a block of a column, given what is `known` of the column so far.

        The block comes back as values if it was all read in bulk, and otherwise as text.
        """
        cells, found = anonymous(cells), Evidence()
        found.add(("empty", "", ""), cells.null_count(), "")
        if cells.dtype == pl.Boolean:
            found.add(("truth", "true", ""), cells.count(), "true")
            return cells, found
        if cells.dtype != pl.String:
            style = "whole" if cells.dtype == pl.Int64 else "point"
            nans = int(cells.is_nan().sum()) if style == "point" else 0
            found.add(("gap", "NaN", ""), nans, "NaN")
            found.add(("number", style, ""), cells.count() - nans, known.styles("number")[style])
            cells = cells.fill_nan(None) if nans else cells
            found.sample("number", _spread(cells, known))
            return cells, found
        if name in self.text or known.surely_text:
            texts = self._indexed(name, cells)
            return texts, found + self._tally_text(texts)

        is_known = known.count(*VALUED) >= _FEW
        glance = known if is_known else known + self._tally(cells.drop_nulls().head(_FEW))
        model = glance.model(max(_MODELS, key=glance.count))
        values = read_like(cells, model) if model else None
        if model is None or values is None:
            texts = self._indexed(name, cells)
            return texts, found + self._tally(texts)
        if self.missing:
            values = where(~cells.is_in(self.missing), values)
        found.add(self._kind(model), values.count(), model)
        if values.dtype.is_numeric():
            found.sample("number", _spread(where(values.is_not_null(), cells), known))
        if values.count() == cells.count():
            return values, found
        rest = self._tally(cells.filter(values.is_null()))
        if values.count() > 4 * rest.count("word") > 0:
            found.add(("mostly values", "", ""), 1, "")
        return cells if rest.count(*VALUED) else values, found + rest

    def _indexed(self, name: str, cells: pl.Series) -> pl.Series | Indexed:
        if len(cells) < LEAST_ROWS or name in self._varied:
            return cells
        indexed = Indexed.of(cells)
        if len(indexed.distinct) > min(MOST_TEXTS, len(cells) // 2):
            self._varied.add(name)
            return cells
        # A copy, which does not hold on to the bytes of every row.
        return replace(indexed, distinct=pl.Series(indexed.distinct.to_list(), dtype=pl.String))

    def _kind(self, text: str) -> Kind:
        if text in self.missing:
            return ("given", text, "")
        family, style, detail, *_ = interpret(text)
        if self.point and style == "point?":
            return (family, "point", detail)
        return ("word", "place", "") if text in _PLACES else (family, style, detail)

    def _tally(self, cells: pl.Series | Indexed) -> Evidence:
        found = Evidence()
        for text, count in _value_counts(cells):
            kind, cell = self._kind(text), interpret(text)
            found.add(kind, count, text)
            if kind[0] == "number":
                found.sample("marked" if kind[1] == "marked" else "number", [text])
            elif kind[0] in VALUED:
                found.sample("word", [text])
                found.sample("year", filter(None, [cell.short_year]))
                found.sample("month", [str(cell.usual.month)] if kind[1] == "day?" else [])
            if found.surely_text:
                rest = self._tally_text(cells, found.examples.get(_WORD, text))
                rest.add(_CODE, found.counts[_CODE], text)
                return replace(rest, samples=found.samples)
        return found

    def _tally_text(self, cells: pl.Series | Indexed, example: str = "") -> Evidence:
        """For text, only what bears on missing values matters."""
        if isinstance(cells, Indexed):
            special = [own for own in _value_counts(cells) if own[0] in self._special]
            present = int(cells.counts.sum())
        else:
            special = [*_value_counts(cells.filter(cells.is_in(self._special)))]
            present = cells.count()
        found = Evidence()
        for text, count in special:
            found.add(self._kind(text), count, text)
        found.add(_WORD, present - sum(count for _, count in special), example)
        return found


def _spread(numbers: pl.Series, known: Evidence) -> Iterable[str]:
    """Some of a block's numbers as they are written, unless enough are known."""
    if len(known.samples["number"]) > MOST_SAMPLES:
        return ()
    spread = numbers.gather_every(len(numbers) // _SAMPLED_ROWS + 1)
    return map(str, set(spread.to_list()) - {None})


def _value_counts(cells: pl.Series | Indexed) -> Iterable[tuple[str, int]]:
    if isinstance(cells, pl.Series):
        if len(cells) <= _FEW:
            return Counter(cells.drop_nulls().to_list()).items()
        cells = Indexed.of(cells)
    return zip(cells.distinct.to_list(), cells.counts.tolist(), strict=True)
