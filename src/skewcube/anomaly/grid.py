"""The grid that a table is scored on: one axis for each usable column."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from skewcube.anomaly.axes import Axis, Strays, fit_axis
from skewcube.errors import InputError, OptionError, choices
from skewcube.io.load import Table
from skewcube.kernels.columns.sparsity import BLOCK, count_cells
from skewcube.runtime.progress import stage
from skewcube.runtime.threads import parallel_map, thread_count

# With less work an item, threads would spend their time waiting for the interpreter.
_THREADED_WORK = 30_000
# Each thread that cuts a column holds several copies of it.
_CUTTING_THREADS = 4


def map_with_progress[Item, Result](
    label: str,
    work: Callable[[Item], Result],
    items: Sequence[Item],
    size: float,
    threads: int | None,
) -> list[Result]:
    """Map `work` over items of about `size` steps each, and report progress."""
    advance = stage(label, len(items))

    def step(item: Item) -> Result:
        result = work(item)
        advance(1)
        return result

    return parallel_map(step, items, threads if size >= _THREADED_WORK else 1)


@dataclass(frozen=True)
class Placed:
    """The rows of a table, placed on a grid."""

    codes: np.ndarray
    """Each row's slot, as (axes, rows)."""
    strays: dict[int, Strays]
    """By axis."""


class FittedGrid:
    """Axes fitted to a table, and where that table's rows lie on them."""

    def __init__(
        self, table: Table, bins: int, categorical: Collection[str], threads: int | None
    ) -> None:
        names, self.rows = table.frame.columns, table.frame.height
        if (unknown := min(set(categorical) - set(names), default=None)) is not None:
            raise OptionError(f"categorical names no column {unknown!r}. {choices(unknown, names)}")
        if not self.rows or not names:
            raise InputError(f"The table has no {'rows' if names else 'columns'} to fit.")

        codes = np.empty((len(names), self.rows), np.uint16)

        def fit(index: int) -> Axis | str:
            return fit_axis(table, names[index], bins, names[index] in categorical, codes[index])

        cutters = min(thread_count(threads), _CUTTING_THREADS)
        fitted = map_with_progress("Cutting columns", fit, range(len(names)), self.rows, cutters)
        self.axes = [axis for axis in fitted if isinstance(axis, Axis)]
        self.varied: list[int] = []
        """The axes that cubes are formed on. A constant one only serves to notice new values."""
        self.skipped = {
            n: why for n, why in zip(names, fitted, strict=True) if isinstance(why, str)
        }
        for index, axis in enumerate(self.axes):
            if np.count_nonzero(axis.counts) > 1:
                self.varied.append(index)
            else:
                self.skipped[axis.name] = "it holds one value only"
        if not self.axes:
            raise InputError(
                f"No column can be scored. For example, {names[0]!r} is skipped because "
                f"{self.skipped[names[0]]}. Give numbers, dates or categories."
            )
        kept = [isinstance(axis, Axis) for axis in fitted]
        self.fitted = Placed(codes if all(kept) else codes[kept], {})

    def place(self, table: Table, threads: int | None) -> Placed:
        """Find the slots of a table's rows. Columns are matched by name."""
        names = table.frame.columns
        if absent := sorted({axis.name for axis in self.axes} - set(names)):
            raise InputError(
                f"Column {absent[0]!r} of the fit is absent. {choices(absent[0], names)}"
            )
        codes = np.empty((len(self.axes), table.frame.height), np.uint16)

        def encode(index: int) -> Strays | None:
            return self.axes[index].encode(table, codes[index])

        strays = map_with_progress(
            "Placing rows", encode, range(len(codes)), codes.shape[1], threads
        )
        return Placed(codes, {index: found for index, found in enumerate(strays) if found})

    def shape(self, columns: Sequence[int]) -> list[int]:
        """The shape of the table of cells on a set of axes."""
        return [len(self.axes[index].counts) for index in columns]

    def strides(self, columns: Sequence[int]) -> list[int]:
        """How far one slot of each axis moves in that table, once it is flattened."""
        strides = [1] * len(columns)
        for place in range(len(columns) - 1, 0, -1):
            strides[place - 1] = strides[place] * len(self.axes[columns[place]].counts)
        return strides

    def count(self, columns: Sequence[int]) -> np.ndarray:
        """The fitted rows in each cell on a set of axes."""
        if len(columns) == 1:
            return self.axes[columns[0]].counts
        counts = np.zeros(self.shape(columns), np.int64)
        layout = np.array([columns, self.strides(columns)], np.int64)
        count_cells(self.fitted.codes, *layout, np.empty(BLOCK, np.uint32), counts.reshape(-1))
        return counts
