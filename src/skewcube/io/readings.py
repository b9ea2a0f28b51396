"""Deciding each column's type from its evidence, and reading its cells as that type."""

from calendar import isleap
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from skewcube.errors import InputError
from skewcube.io.bulk import read_like
from skewcube.io.cells import MISSING, TRUTHS, interpret
from skewcube.io.doubts import are_codes, are_months, first_year, open_ends
from skewcube.io.evidence import MOST_ODD_CELLS, MOST_WORDS, VALUED, Evidence
from skewcube.io.options import ReadOptions, spelled
from skewcube.io.table import Table, anonymous, listed, nulls, where, word_marks

_FAMILIES: dict[Any, str] = {pl.Time(): "time", pl.Boolean(): "truth"}
_LEAST_TO_OUTVOTE = 20
_STORED: dict[str, Any] = {
    "date": pl.Datetime("us"),
    "month": pl.Date,
    "list": pl.List(pl.String),
    "time": pl.Time,
    "duration": pl.Duration("us"),
    "truth": pl.Boolean,
}


@dataclass(frozen=True)
class Reading:
    """How the cells of one column are read."""

    family: str
    dtype: Any
    missing: tuple[str, ...] = ()
    """The spellings that become null although they could be values."""
    usual: bool = True
    """With a decimal point, or the day first."""
    model: str | None = None
    first_year: int = 1969
    """Two-digit years lie in the hundred from this one."""
    words: tuple[str, ...] = ()
    """The words that stay values among numbers."""

    def accepts(self, dtype: pl.DataType) -> bool:
        """Whether a block that was read as `dtype` before the decision can be kept."""
        family = "number" if dtype.is_numeric() else _FAMILIES.get(dtype, "date")
        return dtype == pl.String or self.family == family

    def apply(self, cells: pl.Series) -> pl.Series:
        """A block of text, or of values that it `accepts`, as the column's type, with no name."""
        if self.family == "empty":
            return nulls("", len(cells))
        cells = anonymous(cells)
        if cells.dtype == pl.String:
            if self.missing:
                cells = where(~cells.is_in(self.missing), cells)
            if self.family != "word":
                texts, cells = cells, self._parsed(cells)
                for word, mark in zip(self.words, word_marks(self.words), strict=True):
                    cells = pl.Series([mark]).zip_with(texts.eq_missing(word), cells.cast(float))
        return cells if cells.dtype == self.dtype else cells.cast(self.dtype)

    def _parsed(self, cells: pl.Series) -> pl.Series:
        stored = _STORED.get(self.family, self.dtype)
        values = read_like(cells, self.model) if self.model else None
        left = cells if values is None else cells.filter(values.is_null())
        if values is not None and not left.count():
            return values
        texts = left.drop_nulls().unique()
        meanings = pl.Series([self._value(text) for text in texts], dtype=stored)
        places = cells.cast(pl.Enum(texts), strict=False).to_physical()
        rest = meanings.gather(places) if len(texts) else nulls("", len(cells), stored)
        return rest if values is None else values.cast(stored).zip_with(values.is_not_null(), rest)

    def _value(self, text: str) -> object:
        cell = interpret(text)
        if cell.family != self.family:
            return None
        value = cell.usual if self.usual else cell.other
        if cell.short_year and value:
            year = self.first_year + (value.year - self.first_year) % 100
            leap_day = (value.month, value.day) == (2, 29)
            return None if leap_day and not isleap(year) else value.replace(year)
        return int(value) if self.dtype == pl.Int64 else value


UNREAD = Reading("empty", pl.Null)


def outline(readings: Mapping[str, Reading], ordered: frozenset[str] = frozenset()) -> Table:
    words = {name: reading.words for name, reading in readings.items() if reading.words}
    return Table(pl.DataFrame(), ordered, words=words)


def decide(
    evidence: Mapping[str, Evidence], read: ReadOptions, decimal: str | None
) -> tuple[dict[str, Reading], list[str]]:
    """Each column's reading, and notes. `decimal` is the mark that the file's format implies."""
    judge = _Judge(evidence, read, decimal)
    readings = {name: judge.reading(name) for name in evidence}
    return readings, [listed(names).join(note) for note, names in judge.notes.items()]


def _family(found: Evidence) -> str:
    """The family of all of a column's cells, bar a few odd ones or some words among numbers."""
    if found.surely_text:
        return "word"
    if not found.count(*VALUED):
        return "empty" if found.styles("gap").keys() <= MISSING else "word"
    family = "number" if _words(found) else max(VALUED, key=found.count)
    styles = found.styles(family).keys()
    if not _words(found) and (open_ends(found) or not _outvotes(found, family)):
        return "word"
    if family == "month" and not are_months(found):
        return "word"
    if family == "truth":
        # One spelling of yes and one of no are labels; more are a Boolean typed by hand.
        labels = all(style.lower() in ("yes", "no") for style in styles)
        if labels and len(styles) == len({TRUTHS[style.lower()] for style in styles}):
            return "word"
        if not found.styles("gap").keys() <= MISSING | {"None"}:
            return "word"  # Beside true and false, "unknown" is a third answer.
    if family == "number":
        units = found.details(family).keys()
        if len(units - {""}) > 1 or units == {"", "%"}:
            return "word"
        if "huge" in styles and styles <= {"huge", "whole", "marked"}:
            return "word"  # Long identifiers, which floats would merge.
    return family


def _outvotes(found: Evidence, family: str) -> bool:
    """Whether the other cells are too few to be a subgroup of their own, by default."""
    own = found.count(family)
    spare = own >= _LEAST_TO_OUTVOTE and family in ("number", "date", "month")
    return found.count(*VALUED) - own <= spare * min(1 + own // 1000, MOST_ODD_CELLS)


def _words(found: Evidence) -> tuple[str, ...]:
    """The few words, such as Exempt, that recur among many different numbers."""
    words = found.samples["word"] | (ends := open_ends(found))
    fits = len(words) <= MOST_WORDS and len(found.samples["number"]) > _LEAST_TO_OUTVOTE
    fits &= found.count(*VALUED) == found.count("number", "word")
    return tuple(sorted(words)) if fits and (ends or not _outvotes(found, "number")) else ()


class _Judge:
    """Decides columns together, since one that is plain can settle another that is not."""

    def __init__(self, evidence: Mapping[str, Evidence], read: ReadOptions, decimal: str | None):
        self.evidence, self.read, self.decimal = evidence, read, decimal
        self.families = {n: "word" if n in read.text else _family(evidence[n]) for n in evidence}
        self.notes: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.styles: set[str] = set()
        self.na_is_missing = False
        for name, family in self.families.items():
            if family == "number" and not read.decimal and are_codes(evidence[name], bool(decimal)):
                self.families[name] = "word"
                self._note(name, "Read ", " as codes. If they are numbers, give --decimal.")
            elif family in ("number", "date"):
                self.styles |= evidence[name].styles(family).keys()
                self.na_is_missing |= "NA" in evidence[name].styles("gap")

    def reading(self, name: str) -> Reading:
        found, family = self.evidence[name], self.families[name]
        given, gaps = tuple(found.styles("given")), set(found.styles("gap"))
        if family == "word":
            gaps &= set() if name in self.read.text else MISSING
            if "place" in found.styles("word") and not self.na_is_missing:
                gaps -= {"NA"}
        for gap in sorted(gaps):
            self._note(name, f"Read {gap!r} as missing in ", ".")
        if family == "word":
            self._note_numbers_as_text(name)
            return Reading(family, pl.String, (*given, *gaps))
        if words := _words(found):
            self._note(name, f"Kept {listed(words, MOST_WORDS)} as text among the numbers of ", ".")
        elif (odd := found.count(*VALUED) - found.count(family)) > 0:
            examples = sorted(x for k, x in found.examples.items() if k[0] in {*VALUED} - {family})
            cells = f"{odd:,} odd cell{'s' * (odd > 1)} ({listed(examples)})"
            way = f". To keep every cell as text, use {spelled('text', [name])}."
            self._note(name, f"Read {cells} as missing among the {family}s of ", way)
        usual, dtype = True, _STORED.get(family, pl.Null)
        if family in ("number", "date"):
            usual, dtype = self._number(name) if family == "number" else self._date(name)
        start = self._first_year(name) if family in ("date", "month") else 1969
        dtype = pl.Float64 if words else dtype
        return Reading(family, dtype, given, usual, found.model(family), start, words)

    def _first_year(self, name: str) -> int:
        start = self.read.first_year or first_year(self.evidence[name])
        if start is None:
            raise InputError(
                f"Column {name!r} has two-digit years, and their century is in doubt. Give the "
                f"earliest year that they can mean, as in {spelled('first_year', 1930)}. If the "
                "year comes before the month, write it in full."
            )
        if start != 1969 and not self.read.first_year:
            self._note(name, f"Read two-digit years as {start} or later in ", ".")
        return start

    def _number(self, name: str) -> tuple[bool, Any]:
        styles = self.evidence[name].styles("number")
        asked = None if self.read.decimal is None else self.read.decimal == "."
        point = self._convention(name, styles, "point", "comma", asked)
        doubtful = styles.get("point?") or styles.get("comma?")
        unsettled = point is None and self.decimal is None
        if asked is None and "comma" in self.styles and "point" in styles:
            # The format implies a decimal point, yet other columns have decimal commas.
            unsettled, doubtful = interpret(styles["point"]).style == "point?", styles["point"]
        if unsettled and doubtful:
            raise InputError(
                f"In column {name!r}, the mark in {doubtful!r} may be a decimal mark or may set "
                f"off thousands. Say which is the decimal mark with {spelled('decimal', '.')} or "
                f"{spelled('decimal', ',')}."
            )
        if point is None and "comma?" in styles:
            way = f". For decimal commas, use {spelled('decimal', ',')}."
            self._note(name, "Read commas as setting off thousands in ", way)
        if point is False and self.decimal and styles.keys() & {"comma", "comma?"}:
            self._note(name, "Read commas as decimal marks in ", ".")
        for unit in filter(None, self.evidence[name].details("number")):
            self._note(name, f"Read numbers without their {unit} in ", ".")
        point = point is not False
        whole = styles.keys() <= {"whole", "marked", "comma?" if point else "point?"}
        return point, pl.Int64 if whole else pl.Float64

    def _date(self, name: str) -> tuple[bool, Any]:
        styles, details = self.evidence[name].styles("date"), self.evidence[name].details("date")
        day_first = self._convention(name, styles, "day", "month", self.read.day_first)
        if day_first is None and "either" in styles:
            raise InputError(
                f"In column {name!r}, {styles['either']!r} may have the day or the month first, "
                f"and no other date settles it. Use {spelled('day_first', True)} or "
                f"{spelled('day_first', False)}."
            )
        if "zone" in details and len(details) > 1:
            raise _mixed(name, details["zone"], details.get("clock") or details[""])
        zone = "UTC" if "zone" in details else None
        dtype = pl.Date if details.keys() == {""} else pl.Datetime("us", zone)
        return day_first is not False, dtype

    def _convention(
        self, name: str, styles: dict[str, str], usual: str, other: str, asked: bool | None
    ) -> bool | None:
        """Whether the usual convention holds: by the column, the option, or the other columns."""
        if usual in styles and other in styles:
            raise _mixed(name, styles[usual], styles[other])
        if usual in styles or other in styles:
            return usual in styles
        if asked is None and (usual in self.styles) != (other in self.styles):
            return usual in self.styles
        return asked

    def _note_numbers_as_text(self, name: str) -> None:
        found = self.evidence[name]
        word = found.styles("word").get("")
        mostly = found.count("mostly values") or found.count("number") > 4 * found.count("word")
        if word and mostly and name not in self.read.text and not found.count("code"):
            way = f"If they mean missing, use {spelled('missing', [word[:60]])}."
            self._note(name, "Read ", f" as text, because of cells such as {listed([word])}. {way}")

    def _note(self, name: str, before: str, after: str) -> None:
        self.notes[before, after].append(name)


def _mixed(name: str, one: str, other: str) -> InputError:
    return InputError(
        f"Column {name!r} has values written like {one!r} and others like {other!r}. Write them "
        f"all one way, or keep the column as text with {spelled('text', [name])}."
    )
