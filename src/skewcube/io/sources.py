"""Tables as parts that yield batches, so that one larger than memory can be read."""

from typing import Any

from skewcube.io.frames import from_memory
from skewcube.io.load import settings
from skewcube.io.opening import needs_reading, read_parts
from skewcube.io.options import ReadOptions
from skewcube.io.parts import Part, Source
from skewcube.io.table import Wanted

__all__ = ["Part", "Source", "open_source"]


def open_source(
    data: Any, read: ReadOptions | None = None, wanted: Wanted | None = None, frugal: bool = True
) -> Source:
    """Open anything that `load_table` takes, for reading in batches.

    Unless `frugal`, a CSV file is loaded whole if the machine has ample memory for it.
    Streamed CSV files are read through once here, to fix their types from all rows.

    >>> source = open_source({"age": [31, 45]})
    >>> [batch.frame.height for part in source.parts for batch in part.batches()]
    [2]
    """
    read, wanted = settings(read, wanted)
    if needs_reading(data):
        return read_parts(data, read, wanted, frugal)
    return Source.holding("the table", from_memory(data, read, wanted))
