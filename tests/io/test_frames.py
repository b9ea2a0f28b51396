"""Tables in memory."""

import datetime as dt
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from skewcube.errors import InputError, LimitError
from skewcube.io.load import load_column, load_table
from skewcube.io.options import ReadOptions

CELLS = ["a", "b", None, float("nan"), "nan"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: {"v": CELLS},
        lambda: {"v": np.array(CELLS, dtype=object)},
        lambda: [{"v": cell} for cell in CELLS],
        lambda: pd.DataFrame({"v": CELLS}, index=[9, 9, 3, 2, 1]),
        lambda: pd.DataFrame({"v": CELLS}, dtype=object),
        lambda: pd.DataFrame({"v": CELLS}, dtype="string[python]"),
        lambda: pd.DataFrame({"v": CELLS}, dtype="category"),
        lambda: pa.table({"v": pa.array(CELLS, from_pandas=True)}),
        lambda: pl.LazyFrame({"v": ["a", "b", None, None, "nan"]}),
    ],
)
def test_all_kinds_agree_on_missing(make):
    assert load_table(make()).frame["v"].to_list() == ["a", "b", None, None, "nan"]


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        (pd.array([2**60 + 1, None]), pl.Int64, [2**60 + 1, None]),
        (pd.array([True, None]), pl.Boolean, [True, None]),
        (pd.Series([True, np.nan, pd.NA]), pl.Boolean, [True, None, None]),
        (pd.arrays.SparseArray([0, 2]), pl.Int64, [0, 2]),
        (pd.Categorical([1, None, 0]), pl.Int64, [1, None, 0]),
        ([np.int8(1), 2.5], pl.Float64, [1.0, 2.5]),
        ([1, "a", None], pl.String, ["1", "a", None]),
        ([Decimal("0.10"), Decimal("NaN")], pl.Float64, [0.1, None]),
        (pl.Series([Decimal("0.30")]), pl.Float64, [0.3]),
        (np.array([1.5], dtype="float16"), pl.Float32, [1.5]),
        (np.array([1, 2], dtype=">i4"), pl.Int32, [1, 2]),
        (np.array([[1], [2]]), pl.Int64, [1, 2]),
        (np.ma.array([1, 2], mask=[0, 1]), pl.Int64, [1, None]),
        (np.array(["2024-01"], dtype="M8[M]"), pl.Date, [dt.date(2024, 1, 1)]),
        (np.array([5, "NaT"], dtype="m8[s]"), pl.Duration, [dt.timedelta(seconds=5), None]),
        (
            [dt.date(2024, 1, 1), pd.Timestamp("2024-01-01 05:00"), pd.NaT],
            pl.Datetime,
            [dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, 5), None],
        ),
        ([None, None], pl.Null, [None, None]),
    ],
)
def test_column_types(values, dtype, expected):
    series = load_column(values, "v")
    assert (series.name, series.dtype, series.to_list()) == ("v", dtype, expected)


@pytest.mark.parametrize("zone", ["Europe/Paris", "UTC", dt.timezone(dt.timedelta(minutes=330))])
def test_zones(zone):
    times = pd.Series(pd.date_range("2024-03-30", periods=3, tz=zone))
    series = load_column(times, "t")
    assert series.to_list() == times.tolist()
    assert series.dtype.time_zone == (zone if isinstance(zone, str) else "UTC")


@pytest.mark.parametrize("convert", [lambda frame: frame, pa.table])
def test_declared_categories(convert):
    size = pd.Categorical(["l", None], ["s", "m", "l"], ordered=True)
    table = load_table(
        convert(pd.DataFrame({"size": size, "code": pd.Categorical([2, 2], [2, 1])}))
    )
    assert table.frame.schema == {"size": pl.Enum(["s", "m", "l"]), "code": pl.Enum(["2", "1"])}
    assert table.frame.rows() == [("l", "2"), (None, "2")]
    assert (table.ordered, table.levels) == ({"size"}, {"code": (2, 1)})


def test_names_become_unique_text():
    assert load_table({1: [0], ("a", "b"): [0], None: [0]}).frame.columns == ["1", "a.b", "None"]
    with pytest.raises(InputError, match="both named '1'"):
        load_table({1: [0], "1": [0]})
    frame = pd.DataFrame([[1, 2, 3]], columns=["a", "a", "a_2"])
    numbered = load_table(frame, ReadOptions(duplicate_headers="number")).frame
    assert numbered.to_dicts() == [{"a": 1, "a_3": 2, "a_2": 3}]


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32, np.int64])
@pytest.mark.parametrize("shape", [(0, 2), (1, 1), (9, 3), (20_003, 300)])
def test_arrays(dtype, shape):
    array = np.random.default_rng(0).integers(0, 2, shape).astype(dtype)
    for data in (array, np.asfortranarray(array), sparse.coo_array(array)):
        frame = load_table(data).frame
        assert frame.columns == [f"x{place}" for place in range(shape[1])]
        assert np.array_equal(frame.to_numpy(), array)


def test_clean_polars_frame_is_not_copied():
    frame = pl.DataFrame({"a": [1], "b": [[1]]})
    assert load_table(frame).frame is frame


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": [1, 2], "b": [1]}, "'b' has 1 values and 'a' has 2"),
        ({"a": 1}, "'a' must be a list"),
        (np.zeros(3), "reshape"),
        ([[1, 2], [3]], "Row 1"),
        (None, "not a table"),
        (pl.LazyFrame({"a": ["x"]}).cast(pl.Int8), "lazy frame"),
    ],
)
def test_bad_tables(data, message):
    with pytest.raises(InputError, match=message):
        load_table(data)


@pytest.mark.parametrize("data", [np.zeros((1, 100_001)), sparse.coo_array((10**7, 10**4))])
def test_limits(data):
    with pytest.raises(LimitError):
        load_table(data)


def run_python(code):
    subprocess.run([sys.executable, "-c", code], check=True)


def test_plain_inputs_import_nothing_heavy():
    run_python("""
import io, sys, numpy
from skewcube.io.sources import open_source
for data in ({"a": ["x", 1.5]}, numpy.eye(3)):
    open_source(data)
assert "numba" not in sys.modules
open_source(io.BytesIO(b"a,b\\n1,x\\n"))
heavy = {"pandas", "pyarrow", "chardet", "python_calamine", "sqlalchemy"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
""")


def test_pandas_without_pyarrow():
    run_python("""
import sys
sys.modules["pyarrow"] = None
import pandas as pd
from skewcube.io.load import load_table
frame = pd.DataFrame({"a": ["x", None], "b": pd.array([1, None]), "c": pd.Categorical(["u", "v"])})
assert load_table(frame).frame.rows() == [("x", 1, "u"), (None, None, "v")]
""")
