"""Every way of counting a block equals adding its rows one by one."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest

from skewcube.counting import block as blocks
from skewcube.counting.block import Block
from skewcube.counting.cubes import Cubes
from skewcube.counting.tables import Tables
from skewcube.table.cells import dictionary_of
from skewcube.table.load import Table

WIDTHS = np.array([2, 5, 3, 40, 2, 16, 255])


def random_block(rows, measures):
    """A block, and what each row adds. Some axes are even and some nearly constant."""
    random = np.random.default_rng(rows)
    events = random.random(rows) < 0.3
    values = random.integers(100, size=(rows, 4)) / 8 if measures == 4 else None
    block = Block.blank(WIDTHS, rows, events if measures == 2 else None, values)
    for codes, width, even in zip(block.codes, WIDTHS, [1, 0.2, 1, 0.5, 0.05, 1, 1], strict=True):
        codes[:rows] = np.where(random.random(rows) < even, random.integers(width, size=rows), 1)
    return block, np.column_stack([np.ones(rows), events])[
        :, :measures
    ] if values is None else values


@pytest.mark.parametrize("popcount_cost", [0.01, 1.0, 1e9])
@pytest.mark.parametrize("measures", [1, 2, 4])
@pytest.mark.parametrize("rows", [1, 513, 40_001])
def test_tables(rows, measures, popcount_cost, monkeypatch):
    monkeypatch.setattr(blocks, "POPCOUNT_COST", popcount_cost)
    block, adds = random_block(rows, measures)
    sets = sorted(own for size in (1, 3, 4) for own in combinations(range(len(WIDTHS)), size))[::2]
    tables = Tables.of(np.array([[*own] + [-1] * (4 - len(own)) for own in sets]), WIDTHS, measures)
    sums = tables.count(block)
    for index, own in enumerate(sets):
        expected = np.zeros((*WIDTHS[list(own)], measures))
        np.add.at(expected, tuple(block.codes[list(own), :rows]), adds)
        assert np.array_equal(tables.table(sums, index), expected)


@pytest.mark.parametrize("measures", [2, 4])
@pytest.mark.parametrize("rows", [1, 513, 40_001])
def test_cubes_inside_one_and_outside_others(rows, measures):
    block, adds = random_block(rows, measures)
    runs = np.array([[0, 1, 2], [1, 1, 4], [2, 0, 1], [3, 0, 20], [5, 3, 3], [6, 100, 255]])
    cubes = np.array([[2, 5], [0, 3], [0, 5], [3, -1], [4, -1], [2, 3], [-1, -1]], np.int32)

    def mask(cube):
        codes = block.codes[:, :rows]
        each = [
            (codes[axis] >= low) & (codes[axis] < high) for axis, low, high in runs[cube[cube >= 0]]
        ]
        return np.all([np.ones(rows, bool), *each], axis=0)

    inside = np.array([1], np.int32)
    left = mask(inside) & ~mask(cubes[0]) & ~mask(cubes[1])
    sums = Cubes(runs, cubes, measures, inside, aside=2).count(block)
    assert np.array_equal(sums[:, :-1], [adds[left & mask(cube)].sum(axis=0) for cube in cubes[2:]])


@pytest.mark.parametrize("start", [0, 13])
def test_long_boolean_columns_in_slices_and_chunks(start):
    truths = np.random.default_rng(0).random(50_001) < 0.3
    column = pl.Series("a", truths)
    for frame in (column, pl.concat([column[:999], column[999:]], rechunk=False)):
        table = Table(frame[start:].to_frame())
        assert np.array_equal(dictionary_of(table, "a").indices, truths[start:])
