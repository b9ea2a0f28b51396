"""Every way of counting a block equals adding its rows one by one."""

from itertools import combinations

import numpy as np
import pytest

from skewcube.engine import block as blocks
from skewcube.engine import slot_tables, sorted_lines
from skewcube.engine.block import Block
from skewcube.engine.covers import Covering
from skewcube.engine.cubes import Cubes
from skewcube.engine.regions import Members, Region
from skewcube.engine.slots import Slots
from skewcube.engine.tables import Singles, Tables, set_products
from skewcube.engine.units import MOST_APART

WIDTHS = np.array([2, 5, 3, 40, 2, 16, 255])
_SETS = sorted(own for size in (1, 3, 4) for own in combinations(range(len(WIDTHS)), size))[::2]
SETS = np.array([[*own] + [-1] * (4 - len(own)) for own in _SETS], np.int32)


def assert_tables(request, block, adds):
    sums = request.unfold(request.count(block))
    for axes, start in zip(request.sets, request.starts, strict=False):
        outermost_first = axes[axes >= 0][::-1]
        expected = np.zeros((*WIDTHS[outermost_first], request.measures))
        np.add.at(expected, tuple(block.codes[outermost_first, : block.rows]), adds)
        assert np.array_equal(sums[start : start + expected.size], expected.ravel())


def random_block(rows, measures, keyed=0):
    """A block, and what each row adds. Some axes are even and some nearly constant."""
    random = np.random.default_rng(rows)
    events = random.random(rows) < 0.3
    values = random.integers(100, size=(rows, 4)) / 8 if measures == 4 else None
    block = Block.blank(WIDTHS, rows, events if measures == 2 else None, values, keyed)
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
    assert_tables(Tables.of(SETS, WIDTHS, measures), block, adds)


@pytest.mark.parametrize("measures", [1, 2, 4])
def test_singles(measures):
    sets = np.array([[6, -1], [0, -1], [3, -1]], np.int32)
    assert_tables(Singles.of(sets, WIDTHS, measures), *random_block(513, measures))


@pytest.mark.parametrize("measures", [1, 2, 4])
@pytest.mark.parametrize("rows", [1, 513, 40_001])
def test_covers(rows, measures):
    block, adds = random_block(rows, measures)
    cells, costs, order = set_products(SETS, WIDTHS), np.full(len(SETS), 1e9), np.arange(7)
    covering = Covering.of(SETS, cells, costs, WIDTHS, order, rows, measures, measures < 4)
    assert sorted(covering.held) == list(range(len(SETS))) and len(covering.covers) < len(SETS)
    for first, end in ((0, 2), (2, len(covering.covers))):
        assert_tables(covering.request(SETS, cells, first, end), block, adds)


@pytest.mark.parametrize("compressing", [False, True])
@pytest.mark.parametrize("measures", [2, 4])
@pytest.mark.parametrize("rows", [1, 513, 40_001])
def test_cubes_inside_one_and_outside_others(rows, measures, compressing, monkeypatch):
    monkeypatch.setattr("skewcube.engine.cubes._SPARSE", 0 if compressing else 64)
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
    members = [Members.run(*own) for own in runs.tolist()]
    region = Region((members[1],), tuple(tuple(members[at] for at in own) for own in cubes[:2]))
    left = mask(inside) & ~mask(cubes[0]) & ~mask(cubes[1])
    sums = Cubes(runs, cubes[2:], measures, region).count(block)
    assert np.array_equal(sums[:, :-1], [adds[left & mask(cube)].sum(axis=0) for cube in cubes[2:]])
    assert not sums[:, -1].any()

    long = np.array([[0, 1, 2, 3, 5], [5, 3, 1, 2, -1], [3, 2, 5, -1, -1], [0, -1, -1, -1, -1]])
    sums = Cubes(runs, long.astype(np.int32), measures, region, summed=3).count(block)
    assert np.array_equal(sums[:3, :-1], [adds[left & mask(cube)].sum(axis=0) for cube in long[:3]])
    assert sums[:, -1].tolist() == [(mask(inside) & mask(cube)).sum() for cube in long]


@pytest.mark.parametrize("way", ["one by one", "from tables", "with no room"])
@pytest.mark.parametrize("units", [1, 37, 5000])
@pytest.mark.parametrize("measures", [1, 2, 4])
@pytest.mark.parametrize("rows", [1, 513, 40_001])
def test_cubes_by_unit(rows, measures, units, way, monkeypatch):
    monkeypatch.setattr(slot_tables, "_FEWEST_CUBES", 0 if way == "from tables" else 1e9)
    monkeypatch.setattr(slot_tables, "_ALONE", 1e9)
    monkeypatch.setattr(sorted_lines, "MASK_BYTES", 0 if way == "with no room" else 1 << 25)
    block, adds = random_block(rows, measures, keyed=1)
    block.keys[0] = (np.random.default_rng(0).random(rows) ** 3 * units).astype(int) * 7
    keys = block.keys[0]
    known, shared = (np.unique(keys), 0) if units < MOST_APART else (np.uint32([0, 7]), 512)
    slots = np.where(np.isin(keys, known), shared + known.searchsorted(keys), keys % 512)
    runs = np.array([[3, 0, 20], [0, 1, 2], [1, 1, 4], [6, 100, 255], [5, 3, 3], [3, 10, 30]])
    runs = np.vstack([runs, [[1, 0, 1], [1, 2, 5]]])
    # Enough for subset tables, and for two batches.
    cubes = np.random.default_rng(1).integers(-6, 8, ({1: 5, 37: 300, 5000: 10}[units], 4)).clip(-1)
    cubes[:3] = [[-1] * 4, [4, -1, -1, -1], [0, 1, 2, 3]]
    places = [0, 3, 1] if measures == 4 else list(range(measures))
    sums = Slots(0, known, shared).block_sums(
        runs, cubes, places, units == 37 and way != "with no room", block
    )
    for cube, own in zip(cubes, sums, strict=True):
        held = np.ones(rows, bool)
        for axis, low, high in runs[cube[cube >= 0]]:
            held &= (block.codes[axis, :rows] >= low) & (block.codes[axis, :rows] < high)
        expected = [np.bincount(slots, held * adds[:, at], own.shape[1]) for at in places]
        assert np.array_equal(own, expected)
