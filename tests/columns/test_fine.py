"""Columns at full resolution, and the quick ways of encoding them."""

from datetime import date, datetime, timedelta
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scale_tables import folder_of

import skewcube
from skewcube.columns.binning import write_bins
from skewcube.columns.cells import Cells
from skewcube.columns.fields import Field
from skewcube.columns.fine import fine_column, repeated_values, subset_condition
from skewcube.columns.layout import CategoryColumn
from skewcube.columns.masks import mask_of
from skewcube.columns.written import written_conditions
from skewcube.engine.detail import with_detail
from skewcube.engine.encoded import Encoded
from skewcube.engine.inputs import named_roles, opened
from skewcube.engine.prepare import plan_search
from skewcube.engine.repeats import repeated_columns
from skewcube.engine.selection import Selection
from skewcube.io.load import load_table
from skewcube.kernels.columns.ranks import count_cuts
from skewcube.measures.drift import Comparison
from skewcube.measures.shares import Census
from skewcube.options import Resources

RANDOM = np.random.default_rng(0)


def planned(*tables, bins=8, **roles):
    """The fine version of each planned column, and the columns of repeated values."""
    selection = Selection.of(None, None, None, bins, parts=True)
    names, arrays = named_roles(roles, len(tables))
    question = (Census if len(tables) == 1 else Comparison)(**names)
    with opened(tables, question, arrays, selection.includes, Resources()) as (question, feed):
        surveyed, layout, _ = plan_search(feed, question, selection, 0.001)
        grid = {own.field.label: getattr(own, "cuts", ()) for own in layout.columns}
        fine = {
            own.label: fine_column(own, surveyed.summaries(at), grid[own.label])
            for at, own in enumerate(surveyed.fields)
            if own.label in grid
        }
        return grid, fine, repeated_columns(surveyed, [own.label for own in surveyed.fields])


def codes_of(column, data):
    cells = Cells(load_table(data))
    codes = np.empty((len(column.widths()), cells.rows), np.uint8)
    column.encode(cells, codes)
    return codes


@pytest.mark.parametrize("dtype", ["i1", "u1", "i4", "i8", "u8", "f8"])
@pytest.mark.parametrize("count", [0, 3, 17, 100, 253])
@pytest.mark.parametrize("spread", [100, 10**12])
def test_bins_equal_a_count_of_the_cuts_reached(dtype, count, spread):
    values = RANDOM.integers(-spread, spread, 300).astype(dtype)
    cuts = sorted(
        {*(RANDOM.integers(-spread, spread, count) / 2).tolist(), *values[:count].tolist()}
    )
    cuts = cuts[:: 1 + (len(cuts) > count)][:count]
    codes = np.empty(len(values) * 250, np.uint8)
    write_bins(np.tile(values, 250), cuts, codes)
    assert codes.tolist() == [sum(own >= cut for cut in cuts) for own in values.tolist()] * 250


@pytest.mark.parametrize("count", [0, 255, 256, 1500])
def test_any_number_of_cuts_can_be_counted(count):
    cuts, values = np.sort(RANDOM.integers(0, 900, count)) / 3, np.arange(-3, 904) / 3
    counts = np.empty(len(values), np.uint32)
    count_cuts(values, cuts, counts)
    assert counts.tolist() == (values[:, None] >= cuts).sum(axis=1).tolist()


@pytest.mark.parametrize("odd", [[], [""], ["Exempt", "Waived"], ["", "Exempt"]])
def test_the_grids_codes_are_the_same_when_they_come_from_the_fine_ones(odd, tmp_path):
    amounts = [*map(str, RANDOM.lognormal(size=3000).round(3)), *odd * 100]
    (path := tmp_path / "fees.csv").write_text("k,fee\n" + "".join(f"a,{x}\n" for x in amounts))
    selection = Selection.of(None, None, None, 8)
    with opened([path], Census(), {}, selection.includes, Resources()) as (question, feed):
        surveyed, layout, _ = plan_search(feed, question, selection, 0.001)
        (grid,), (both,) = (
            Encoded.of(surveyed, own).store.blocks()
            for own in (layout, with_detail(surveyed, layout))
        )
    assert grid.widths[0] == 8 + bool(odd) + sum(map(bool, odd)) < both.widths[1]
    assert both.codes[0].tolist() == grid.codes[0].tolist()


ORDERED = {
    "few": RANDOM.integers(0, 200, 5000),
    "whole": RANDOM.integers(0, 3000, 5000),
    "real": RANDOM.lognormal(size=100_000),
    "narrow": RANDOM.normal(size=5000).astype("f4"),
    "spiked": np.where(RANDOM.random(5000) < 0.3, -9999, RANDOM.normal(size=5000)),
    "date": pl.Series(RANDOM.integers(0, 900, 5000)).cast(pl.Date),
}


@pytest.mark.parametrize("kind", ORDERED)
@pytest.mark.parametrize("bins", [8, 250])
def test_fine_cuts_hold_the_grid_and_print_their_rows(kind, bins):
    data = pl.DataFrame({"x": ORDERED[kind]})
    grid, fine, _ = planned(data, bins=bins)
    column, table = fine["x"], load_table(data)
    codes = codes_of(column, data)[0]
    rows = np.bincount(codes)
    assert set(grid["x"]) <= set(column.cuts) and len(rows) <= 253 and rows.all()
    if kind == "few":
        assert len(rows) == 200
    elif bins == 8 and kind != "spiked":
        assert len(rows) > 180 and max(rows[0], rows[-1]) <= 20
    for low, high in ((0, 1), (1, 2), (3, 40), (len(rows) - 1, len(rows))):
        printed = written_conditions(str(column.condition(0, low, high)), table, ())
        assert np.array_equal(mask_of(printed, table), (codes >= low) & (codes < high))
    assert planned(data.reverse(), bins=bins)[1] == fine


def test_a_part_has_a_fine_bin_for_every_value():
    data = {
        "at": [datetime(2024, 1, 1) + timedelta(hours=at) for at in range(480)],
        "c": ["a", "b"] * 240,
    }
    grid, fine, repeated = planned(data)
    assert (len(grid["hour(at)"]), fine["c"]) == (7, None)
    assert str(fine["hour(at)"].condition(0, 3, 4)) == "hour(at) = 3"
    assert codes_of(fine["hour(at)"], data)[0].tolist() == [*range(24)] * 20
    assert str(subset_condition(repeated["hour(at)"], [0, 23])) == "hour(at) in {0, 23}"
    assert str(subset_condition(repeated["hour(at)"], [2, 3])) == "2 <= hour(at) <= 3"


def crowded(rows):
    """Columns of nearly all distinct values, among which a few repeat 9 to 600 times."""
    numbers = np.concatenate(
        [np.repeat([-9999, 137, 5, 6], [600, 11, 10, 9]), 1000 + np.arange(rows)]
    )
    numbers = pl.Series([*numbers.tolist(), None]).shuffle(0)
    return pl.DataFrame(
        {
            "whole": numbers,
            "long": numbers + 2**60,
            "real": numbers / 7,
            "narrow": (numbers / 10).cast(pl.Float32),
            "text": numbers.cast(pl.String),
            "moment": (numbers * 1000).cast(pl.Datetime("ms", "Asia/Tokyo")),
        }
    )


@pytest.mark.parametrize(("rows", "hashes"), [(2000, 1 << 18), (70_000, 1 << 18), (70_000, 8000)])
def test_repeated_values_are_exact_however_the_rows_are_split(rows, hashes, tmp_path, monkeypatch):
    monkeypatch.setattr("skewcube.columns.repeats.MOST_HASHES", hashes)
    data = crowded(rows)
    repeated = planned(data)[2]
    assert repeated["whole"].values == [-9999, 137, 5, None]
    assert repeated["narrow"].values == [-999.9, 13.7, 0.5, None]
    for name in data.columns:
        codes = codes_of(repeated[name], data)[0]
        assert np.bincount(codes).tolist() == [600, 11, 10, 1, rows + 9]
        assert np.array_equal(
            mask_of([repeated[name].condition(0, 1, 2)], load_table(data)), codes == 1
        )
    assert planned(folder_of(data.sort("whole"), tmp_path / "parts"))[2] == repeated


def test_values_repeat_by_rows_and_not_by_weight():
    data = {"x": [1] * 10 + [2] * 9 + [3], "n": [1] * 19 + [12], "w": [0.01] * 10 + [50.0] * 10}
    assert planned(data, weights="w", counts="n")[2]["x"].values == [3, 1]


def test_the_commonest_values_fill_several_axes():
    x = np.repeat(np.arange(5000), 10 + (np.arange(5000) >= 4000))
    field, cells = Field.of(load_table({"x": x}), "x"), Cells(load_table({"x": x}))
    column = repeated_values(field, [field.summarise(cells, None, 0)])
    assert column.values == [*range(4000, 5000), *range(3000)] and column.has_rest
    assert np.array_equal(codes_of(column, {"x": x})[4] == 0, x == column.values[4 * 254])
    assert planned({"x": x.astype(str)})[2]["x"].values[:1000] == list(map(str, range(4000, 5000)))


@pytest.mark.parametrize("listed", [[*"abcd"], [*"abcd", None], [*"abc"], [*"abc", None]])
def test_a_subset_gets_a_condition_with_just_its_rows(listed):
    cells = [*"abcd", None]
    table = load_table({"x": cells})
    column = CategoryColumn(Field.of(table, "x"), listed, len(listed) < 5, None, None not in listed)
    codes = codes_of(column, {"x": cells})[0]
    for size in range(1, len(listed) + 2):
        for chosen in combinations(range(len(listed) + 1), size):
            held, condition = np.isin(codes, chosen), subset_condition(column, chosen)
            if condition is None:
                assert held[-1] or not held.any()
            else:
                assert np.array_equal(mask_of([condition], table), held)
    if listed == cells:
        assert str(subset_condition(column, [0, 1, 3])) == "x != c"
        assert str(subset_condition(column, [0, 1])) == "x in {a, b}"


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize(("spread", "decimals"), [(0.02, 2), (1, 2), (2, 0)])
def test_rounding_is_no_drift(spread, decimals, dtype):
    raw = RANDOM.normal(0, spread, 80_000).astype(dtype)
    rounded = raw.round(decimals) if decimals else raw.round().astype(int)
    for sides, coarse in (((rounded, raw), "current table"), ((raw, rounded), "baseline")):
        tables = [{"x": own} for own in sides]
        findings = skewcube.compare(*tables)
        assert not findings and f"in the {coarse} but not" in findings.notes[0]
        _, fine, repeated = planned(*tables)
        one, other = (codes_of(fine["x"], own) for own in tables)
        assert np.mean(one != other) < 1e-4 and not repeated


def test_drift_shows_through_rounding():
    raw = RANDOM.normal(0, 0.05, 20_000)
    current = {"x": (raw + 0.02).round(2)}
    findings = skewcube.compare(current, {"x": raw})
    assert findings and "2 decimals" in findings.notes[0]
    assert all(own.mask(current).sum() == own.rows for own in findings)


@pytest.mark.parametrize("change", ["collapsed", "imputed", "halves"])
def test_other_changes_are_not_taken_for_rounding(change):
    whole, some = RANDOM.integers(1, 11, 5000) * 1.0, RANDOM.random(5000) < 0.3
    current, baseline = {
        "collapsed": (np.zeros(5000), RANDOM.random(5000) / 3),
        "imputed": (np.where(some, 5.37, whole), whole),
        "halves": (whole + some / 2, whole),
    }[change]
    findings = skewcube.compare({"x": current}, {"x": baseline}, bins=20)
    assert findings and not findings.notes


def test_dates_that_have_no_name_are_not_listed():
    days = pl.Series([date(2024, 1, 1)] * 20).cast(pl.Int32).extend_constant(2**31 - 1, 20)
    assert "x" not in planned({"x": days.cast(pl.Date)})[2]
