"""Reading grids of text as typed batches, once a census has fixed the types."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import polars as pl

from skewcube.errors import InputError
from skewcube.io.grids import CellBlock, CellGrid, Direct, data_rows
from skewcube.io.indexed import Indexed
from skewcube.io.readings import Reading
from skewcube.io.scan import IrregularError
from skewcube.io.table import anonymous, batch_rows, nulls
from skewcube.runtime.threads import parallel_map, thread_count

_BATCH_BLOCKS = 8


@dataclass(frozen=True)
class GridPlan:
    """How the grids of one table are read."""

    names: list[str]
    readings: Mapping[str, Reading]
    """For the wanted columns."""
    direct: Mapping[str, Direct]
    keep_empty_rows: bool

    def frames(self, grid: CellGrid) -> Iterator[pl.DataFrame]:
        """A grid's rows in batches of bounded size."""
        blocks, held = grid.blocks(), list[pl.DataFrame]()
        rows = batch_rows(len(self.names))

        def typed(block: CellBlock) -> pl.DataFrame:
            cells, empty, _ = data_rows(block(self.direct), grid)
            columns = {name: _without_nan(anonymous(cells[name])) for name in self.readings}
            return self.typed(columns, cells.height, empty)

        try:
            while parsed := parallel_map(typed, islice(blocks, min(thread_count(), _BATCH_BLOCKS))):
                held += parsed
                if sum(map(len, held)) >= rows or len(held) >= _BATCH_BLOCKS:
                    joined, held = pl.concat(held), []
                    # Equal slices, so that no batch is a small remainder.
                    count = max(1, round(joined.height / rows))
                    yield from joined.iter_slices(max(1, -(-joined.height // count)))
        except IrregularError as error:
            raise InputError(f"{grid.name} changed while it was being read.") from error
        if held:
            yield pl.concat(held)

    def typed(
        self, columns: Mapping[str, pl.Series | Indexed], height: int, empty_rows: int
    ) -> pl.DataFrame:
        """A block of the wanted columns as the whole table's types."""
        read = {name: _read(own, columns[name]) for name, own in self.readings.items()}
        frame = pl.DataFrame({n: read[n] if n in read else nulls(n, height) for n in self.names})
        if not (empty_rows and self.keep_empty_rows):
            return frame
        return pl.concat([frame, pl.DataFrame([nulls(c.name, empty_rows, c.dtype) for c in frame])])


def _read(reading: Reading, cells: pl.Series | Indexed) -> pl.Series:
    if isinstance(cells, Indexed):
        return cells.spread(reading.apply(cells.distinct))
    return reading.apply(cells)


def _without_nan(cells: pl.Series) -> pl.Series:
    return cells.fill_nan(None) if cells.dtype == pl.Float64 and cells.is_nan().any() else cells
