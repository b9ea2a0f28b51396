"""Every kind of column, from every kind of table, gives conditions that select the right rows."""

import pickle
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

import skewcube

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")

STEPS = range(6)
START = datetime(2024, 10, 27)  # Clocks in Paris go back during the hours that follow.
HOURS = [START + timedelta(minutes=30 * step) for step in STEPS]
INTEGERS = [pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64]


def extremes(dtype):
    limits = np.iinfo(str(dtype).lower())
    ends = [limits.min + step for step in range(3)] + [limits.max - step for step in (2, 1, 0)]
    return pl.Series(ends, dtype=dtype)


# Six values of each kind, rising.
KINDS = {
    "boolean": pl.Series([False] * 3 + [True] * 3),
    "flag": pl.Series([0] * 3 + [1] * 3),
    "text": pl.Series(["", " a", "nan", "null", "é", "中"]),
    "categorical": pl.Series(list("abcdef"), dtype=pl.Categorical),
    "enum": pl.Series(list("fedcba"), dtype=pl.Enum(list("fedcbaz"))),
    **{str(dtype): extremes(dtype) for dtype in INTEGERS},
    "float": pl.Series([-1e300, -0.0, 0.1, 0.1 + 0.2, 1 / 3, 1e300]),
    "float32": pl.Series([0.1, 0.2, 0.3, 0.7, 0.9, 1e30], dtype=pl.Float32),
    "infinity": pl.Series([-np.inf, -np.inf, 1.5, np.inf, np.inf, np.inf]),
    "decimal": pl.Series([Decimal(step) / 10 + Decimal("0.41") for step in STEPS]),
    "date": pl.Series([date(1969, 12, 27) + timedelta(days=step) for step in STEPS]),
    "datetime": pl.Series(HOURS),
    "milliseconds": pl.Series(HOURS, dtype=pl.Datetime("ms")),
    "zoned": pl.Series(HOURS).dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Paris"),
    "nanoseconds": pl.Series([-2001, -1999, -1001, 1, 2, 1001]).cast(pl.Datetime("ns")),
    "duration": pl.Series([timedelta(hours=20 * step - 70, microseconds=1) for step in STEPS]),
    "time": pl.Series([time(4 * step, 30) for step in STEPS]),
}
TABLES = {
    "polars": lambda frame: frame,
    "lazy": pl.DataFrame.lazy,
    "arrow": pl.DataFrame.to_arrow,
    "pandas": pl.DataFrame.to_pandas,
    "pandas nullable": lambda frame: frame.to_pandas().convert_dtypes(),
    "pandas arrow": lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
    "pandas object": lambda frame: pd.DataFrame(frame.to_dict(as_series=False), dtype=object),
    "pandas category": lambda frame: frame.to_pandas().astype("category"),
    "dict": lambda frame: frame.to_dict(as_series=False),
}


def planted(values, missing=True):
    """The upper three values have most of the events, and so do the missing ones."""
    places = pl.Series([*STEPS, *[None] * missing] * 100)
    events = [(place in (None, 3, 4, 5)) == (row % 700 >= 70) for row, place in enumerate(places)]
    return pl.DataFrame({"x": values.gather(places), "y": events})


def assert_masks_hold(findings, data, path):
    findings.save(path)
    loaded = skewcube.load(path)
    assert len(findings) and loaded == findings == pickle.loads(pickle.dumps(findings))
    for finding, again in zip(findings, loaded, strict=True):
        assert finding.conditions == again.conditions and str(finding) == str(again)
        assert finding.mask(data).sum() == again.mask(data).sum() == finding.rows, finding


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")  # From convert_dtypes.
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("kind", KINDS)
def test_masks_count_the_rows_of_each_finding(kind, table, tmp_path):
    data = TABLES[table](planted(KINDS[kind]))
    findings = skewcube.find(data, "y", True)
    assert "x is missing" in map(str, findings)
    assert_masks_hold(findings, data, tmp_path / "saved.json")


@pytest.mark.parametrize("kind", KINDS)
def test_any_column_can_be_taken_value_by_value(kind, tmp_path):
    data = planted(KINDS[kind])
    findings = skewcube.find(data, "y", True, categorical="x", sharpen=False)
    assert sum(finding.rows for finding in findings) == data.height
    assert_masks_hold(findings, data, tmp_path / "saved.json")


@pytest.mark.parametrize("kind", KINDS)
def test_masks_apply_to_new_rows(kind):
    data = planted(KINDS[kind], missing=False)
    new = pl.DataFrame({"other": range(4), "x": KINDS[kind].gather(pl.Series([5, None, 0, 3]))})
    findings = skewcube.find(data, "y", True, direction="higher")
    assert np.any([own.mask(new) for own in findings], axis=0).tolist() == [1, 0, 0, 1]
    assert not findings[0].mask({"x": [None, None]}).any()
    assert findings[0].mask(new.clear()).shape == (0,)


@pytest.mark.parametrize("kind", KINDS)
def test_a_printed_subgroup_reads_back_as_itself(kind):
    data = planted(KINDS[kind])
    findings = skewcube.find(data, "y", True)
    for finding in findings:
        assert findings.explain(str(finding), data).rows == finding.rows, finding


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "infinity"])
@pytest.mark.parametrize("bins", [2, 8])
def test_every_kind_has_a_uniform_reference(kind, bins, tmp_path):
    data = pl.DataFrame({"x": KINDS[kind].gather([*STEPS] * 20 + [5] * 500)})
    findings = skewcube.find(data, reference="uniform", bins=bins)
    assert findings[0].mask(data)[-1]
    assert_masks_hold(findings, data, tmp_path / "saved.json")


@pytest.mark.parametrize(
    "levels",
    [
        ["low", "mid", "high", "top"],
        [30, 10, 20, 5],
        [0.5, 1.5, 2.5, np.inf],
        [date(2024, month, 1) for month in (1, 2, 3, 4)],
        list(pd.date_range("2024-01-01", periods=4, tz="Europe/Paris")),
        list(pd.interval_range(0, 4)),
    ],
    ids=lambda levels: type(levels[0]).__name__,
)
def test_ordered_categories_give_runs_in_their_own_order(levels, tmp_path):
    column = pd.Categorical(levels * 100, levels, ordered=True)
    data = pd.DataFrame({"x": column, "y": [0, 0, 1, 1] * 100})
    findings = skewcube.find(data, "y", 1)
    assert findings[0].mask(data).tolist() == [0, 0, 1, 1] * 100
    assert findings.explain(str(findings[0]), data).rows == 200
    assert_masks_hold(findings, data, tmp_path / "saved.json")
    if not isinstance(levels[0], pd.Interval):
        plain = {"x": levels}
        assert skewcube.load(tmp_path / "saved.json")[0].mask(plain).tolist() == [0, 0, 1, 1]


def test_a_category_may_mix_types(tmp_path):
    data = pd.DataFrame({"x": pd.Categorical([1, "a", None] * 100), "y": [1, 0, 0] * 100})
    assert_masks_hold(skewcube.find(data, "y"), data, tmp_path / "saved.json")


def test_a_zoned_bound_is_the_same_moment_in_any_zone():
    data = planted(KINDS["zoned"], missing=False)
    lead = skewcube.find(data, "y", True)[0]
    assert (
        lead.conditions[0].start.timestamp() == HOURS[3].replace(tzinfo=ZoneInfo("UTC")).timestamp()
    )
    moved = data.with_columns(pl.col("x").dt.convert_time_zone("Asia/Tokyo"))
    assert np.array_equal(lead.mask(moved), lead.mask(data))


@pytest.mark.parametrize("form", ["array", "fortran", "csr_array", "csc_matrix", "pandas sparse"])
@pytest.mark.parametrize("dtype", [bool, np.int8, np.float32])
def test_arrays_and_sparse_matrices(form, dtype, tmp_path):
    values = (np.random.default_rng(0).random((2000, 4)) < 0.3).astype(dtype)
    values[:, 3] = values[:, 0] * values[:, 1]
    if form == "pandas sparse":
        columns = {f"x{at}": pd.arrays.SparseArray(own) for at, own in enumerate(values.T)}
        data = pd.DataFrame(columns)
    elif form in ("array", "fortran"):
        data = np.array(values, order="C" if form == "array" else "F")
    else:
        data = getattr(pytest.importorskip("scipy.sparse"), form)(values)
    findings = skewcube.find(data, "x3")
    assert findings[0].mask(data).tolist() == (values[:, 3] == 1).tolist()
    assert_masks_hold(findings, data, tmp_path / "saved.json")


def test_a_column_with_more_values_than_a_byte_holds(tmp_path):
    codes = np.repeat(np.arange(600), 50)
    data = {"x": [f"{code:03}" for code in codes], "y": np.isin(codes, [0, 253, 254, 599])}
    findings = skewcube.find(data, "y")
    assert sorted(map(str, findings)) == ["x = 000", "x = 253", "x = 254", "x = 599"]
    assert_masks_hold(findings, data, tmp_path / "saved.json")


def test_columns_that_cannot_be_searched_are_named():
    data = planted(KINDS["flag"]).with_columns(
        nested=pl.concat_list(pl.col("x") / 2, "x"),
        record=pl.struct("x"),
        far=(pl.int_range(pl.len()) * 100_000).cast(pl.Date),
    )
    assert set(skewcube.find(data, "y").skipped) == {"nested", "far"}
    with pytest.raises(skewcube.InputError, match="'far' holds dates outside the years"):
        skewcube.find(data, "y", categorical="far")


@pytest.mark.parametrize("new", [{"other": [1]}, {"x": ["a"]}, {"x": [[1]]}, {"x": [date.max]}])
def test_a_mask_on_the_wrong_table_names_the_column(new):
    lead = skewcube.find(planted(KINDS["float"], missing=False), "y")[0]
    with pytest.raises(skewcube.InputError, match="'x'"):
        lead.mask(new)
