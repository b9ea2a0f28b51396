"""Grids of text as typed tables: one pass tallies the cells, and the tallies fix the types.

What is known so far only speeds the pass up. The types come from all rows, so they do not depend
on how the rows are split among blocks or files.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from math import prod
from threading import Lock

import polars as pl

from skewcube.errors import InputError
from skewcube.io.cells import interpret
from skewcube.io.doubts import could_be_versions
from skewcube.io.evidence import MOST_ODD_CELLS, VALUED, Evidence, Examiner
from skewcube.io.grids import CellBlock, CellGrid, Direct, data_rows, tidy
from skewcube.io.indexed import Indexed
from skewcube.io.layout import footer_label
from skewcube.io.options import ReadOptions, spelled
from skewcube.io.packing import narrowed, packed_type
from skewcube.io.plan import GridPlan
from skewcube.io.readings import Reading, decide
from skewcube.io.scan import IrregularError
from skewcube.io.table import Wanted, check_same_columns, nulls
from skewcube.runtime.progress import stage
from skewcube.runtime.threads import parallel_map

_DIRECT = ("number", "truth")


@dataclass
class _Seen:
    """One block, after its tally."""

    columns: dict[str, pl.Series | Indexed]
    height: int
    empty_rows: int
    headers: int
    footer: str | None


@dataclass
class Census:
    """The first pass over the grids of one table. With `keep`, the cells are held for `frames`."""

    read: ReadOptions
    wanted: Wanted
    keep: bool
    packs: bool = False  # Whether `packing` will follow.
    evidence: dict[str, Evidence] = field(default_factory=lambda: defaultdict(Evidence))
    gaps: Counter[str] = field(default_factory=Counter)
    seen: dict[int, list[_Seen]] = field(default_factory=dict)

    def run(self, grids: Sequence[CellGrid]) -> tuple[GridPlan, list[str], int]:
        """The plan, its notes and the number of rows."""
        filled = [grid for grid in grids if grid.layout.names]
        if not filled:
            raise InputError(f"{grids[0].name} is empty.")
        first, advance = filled[0], stage("Reading", len(filled) if len(filled) > 1 else None)
        for grid in filled:
            check_same_columns(grid.name, _named(grid), first.name, _named(first))
            self.seen[id(grid)] = self._tally(grid)
            advance(1)
        blocks = [block for seen in self.seen.values() for block in seen]
        rows = sum(block.height for block in blocks)
        # A separator at the end of each line makes a column with neither name nor cells.
        unnamed = {name for grid in grids for name in grid.layout.unnamed}
        blank = {name for name in unnamed if not self.evidence[name].count(*VALUED, "gap", "given")}
        names = [name for name in first.layout.names if name not in blank]
        for grid in filled:
            check_same_columns(grid.name, set(grid.layout.names) - blank, first.name, names)
        wanted = {name: self.evidence[name] for name in names if self.wanted(name)}
        decimal = "." if all(grid.decimal for grid in grids) else None
        readings, notes = decide(wanted, self.read, decimal)

        empty = sum(block.empty_rows for block in blocks)
        keep_empty = self._are_records(empty, rows, names)
        if empty:
            rows += empty * keep_empty
            verb = "Kept, as rows of missing values," if keep_empty else "Left out"
            notes.append(f"{verb} {empty:,} empty row{'s' * (empty > 1)}.")
        if headers := sum(block.headers for block in blocks):
            notes.append(f"Left out {headers:,} repeat{'s' * (headers > 1)} of the header.")
        direct = self._direct({n: wanted[n] for n in wanted if readings[n].family in _DIRECT})
        notes = list(dict.fromkeys([note for grid in grids for note in grid.notes] + notes))
        return GridPlan(names, readings, direct, keep_empty), notes, rows

    def packing(self, plan: GridPlan) -> GridPlan:
        """The plan that stores each column of the cells held in the least memory."""
        readings = dict(plan.readings)
        for name, own in plan.readings.items():
            blocks = [block.columns[name] for seen in self.seen.values() for block in seen]
            readings[name] = replace(own, dtype=packed_type(own.dtype, blocks))
        return replace(plan, readings=readings)

    def frames(self, plan: GridPlan, grid: CellGrid) -> list[pl.DataFrame]:
        """A grid whole. It is read again only if a late cell overturned a column's type."""

        def typed(block: _Seen) -> pl.DataFrame:
            columns, block.columns = block.columns, {}
            return plan.typed(columns, block.height, block.empty_rows)

        seen, readings = self.seen.get(id(grid), []), plan.readings.items()
        fits = (own.accepts(block.columns[name].dtype) for block in seen for name, own in readings)
        frames = parallel_map(typed, seen) if self.keep and all(fits) else list(plan.frames(grid))
        return frames or [plan.typed(dict.fromkeys(plan.readings, nulls("", 0, pl.String)), 0, 0)]

    def _are_records(self, empty: int, rows: int, names: list[str]) -> bool:
        """Whether empty rows are about as many as the gaps in the other rows would lead to."""
        gaps = (self.gaps[name] + self.evidence[name].count("gap", "given") for name in names)
        return 0 < empty <= 10 * rows * prod(count / max(rows, 1) for count in gaps)

    def _tally(self, grid: CellGrid) -> list[_Seen]:
        try:
            seen = self._attempt(grid)
        except IrregularError:
            grid.careful = True
            seen = self._attempt(grid)
        footer = next((block.footer for block in reversed(seen) if block.height), None)
        if footer is not None and self.read.skip_footer is None:
            raise InputError(
                f"The last row of {grid.name}, {footer[:60]!r}, looks like a total or a footnote. "
                f"Leave it out with {spelled('skip_footer', 1)}, or keep it with --skip-footer 0."
            )
        return seen

    def _attempt(self, grid: CellGrid) -> list[_Seen]:
        """Tally a whole grid, or leave the evidence as it was."""
        names = [n for n in grid.layout.names if self.wanted(n) or n in grid.layout.unnamed]
        known = {name: self.evidence[name] for name in names}
        examiner = Examiner(self.read, grid.decimal)
        gaps, lock = Counter[str](), Lock()
        stored = narrowed if self.packs else lambda cells: cells

        def tally(block: CellBlock) -> _Seen:
            before = dict(known)
            cells, empty_rows, headers = data_rows(block(self._direct(before)), grid)
            examined = {name: examiner.examine(name, cells[name], before[name]) for name in names}
            with lock:
                gaps.update({column.name: column.null_count() for column in cells})
                for name, (_, found) in examined.items():
                    known[name] = known[name] + found
            columns = {name: stored(values) for name, (values, _) in examined.items() if self.keep}
            return _Seen(columns, cells.height, empty_rows, headers, footer_label(cells))

        blocks = grid.blocks()
        # The first block is small, and teaches the others which columns hold numbers.
        seen = [*map(tally, islice(blocks, 1)), *parallel_map(tally, blocks, waits=True)]
        self.evidence.update(known)
        self.gaps.update(gaps)
        return seen

    def _direct(self, evidence: Mapping[str, Evidence]) -> dict[str, Direct]:
        """The columns that Polars may parse straight to numbers or Booleans."""
        ways: dict[str, Direct] = {}
        if any(interpret(text).family in ("number", "truth") for text in self.read.missing):
            return ways  # Polars would take a sentinel such as -999 for a number.
        for name, found in evidence.items():
            styles, gaps = found.styles("number"), [*found.styles("gap"), *found.styles("given")]
            if len(gaps) > 1 or found.surely_text or found.count("word") > MOST_ODD_CELLS:
                continue
            gap, truths = next(iter(gaps), None), set(map(str.lower, found.styles("truth")))
            if found.details("number").keys() != {""}:
                if truths and truths <= {"true", "false"} and not found.count("word"):
                    ways[name] = Direct(pl.Boolean, gap)
            elif "point" in styles and "comma" not in styles and not could_be_versions(found):
                ways[name] = Direct(pl.Float64, gap)
            elif styles.keys() == {"whole"}:
                ways[name] = Direct(pl.Int64, gap)
        return ways


def _named(grid: CellGrid) -> set[str]:
    return set(grid.layout.names) - grid.layout.unnamed


def text_readings(
    frames: Iterable[Iterable[pl.Series]], read: ReadOptions
) -> tuple[dict[str, Reading], list[str]]:
    """How to read columns of text that are not from a grid, as a CSV file's would be."""
    evidence, examiner = defaultdict[str, Evidence](Evidence), Examiner(read, ".")
    for column in (column for frame in frames for column in frame):
        name, cells = column.name, tidy(column.cast(pl.String))
        evidence[name] += examiner.examine(name, cells, evidence[name])[1]
    return decide(evidence, read, ".")
