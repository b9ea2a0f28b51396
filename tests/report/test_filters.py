from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import combinations
from math import inf, nan

import numpy as np
import pandas as pd
import polars as pl
import pytest
from naive_report import run_filter

import skewcube
from skewcube.columns.conditions import (
    Contains,
    Equals,
    Except,
    Interval,
    Missing,
    OneOf,
    condition_from_dict,
)
from skewcube.columns.masks import mask_of
from skewcube.errors import OptionError
from skewcube.io.load import load_table
from skewcube.report.filters import DIALECTS

TEXTS = [
    *("O'Brien", 'say "hi"', "back\\slash\\", "`tick`", "two\r\nlines", "nul\0", "", " a", "%_"),
    *("nan", "None", "<NA>", "@x", "{0}", "\u202eé😀", "'); DROP TABLE df; --", "1"),
]
ORDERED = {
    "int": pl.Series([-(2**53), -1, 0, 2**53 - 1, 2**53]),
    "float": pl.Series([-inf, -1e-300, 0.1, 0.1 + 0.2, 9007199254.740993, 1e22, inf]),
    "float32": pl.Series([-inf, 0.1, 0.7, 16777216.0], dtype=pl.Float32),
    "date": pl.Series([date(1969, 12, 31), date(2024, 2, 29), date(9999, 12, 31)]),
    "datetime": pl.Series([datetime(1960, 1, 1), datetime(2024, 1, 1, 0, 0, 0, 1)]),
    "milliseconds": pl.Series(
        [datetime(2020, 1, 1), datetime(2024, 1, 1)], dtype=pl.Datetime("ms")
    ),
    "nanoseconds": pl.Series([datetime(2020, 1, 1), datetime(2024, 1, 1)], dtype=pl.Datetime("ns")),
    # The hour that comes twice when the clocks go back.
    "zoned": pl.Series([datetime(2024, 10, 27, hour, 30) for hour in range(3)])
    .dt.replace_time_zone("UTC")
    .dt.convert_time_zone("Europe/Paris"),
    "time": pl.Series([time(0), time(9, 30, 0, 5), time(23, 59)]),
    "duration": pl.Series([timedelta(days=-1, microseconds=1), timedelta(0), timedelta(days=400)]),
}


def filter_expression(conditions, dialect, dtypes):
    writer = DIALECTS[dialect]
    return writer.whole([writer.clause(condition, dtypes) for condition in conditions])


@pytest.fixture(params=["pandas", "pandas, Arrow types", "polars", "sql"])
def select(request):
    dialect = request.param.split(",")[0]

    def rows(frame, *conditions):
        # Conditions reach a filter by way of the saved form.
        conditions = [condition_from_dict(condition.to_dict()) for condition in conditions]
        dtypes = {name: type(dtype).__name__ for name, dtype in frame.schema.items()}
        dtypes = {name: dtype.replace("Decimal", "Float64") for name, dtype in dtypes.items()}
        for name, dtype in frame.schema.items():
            dtypes[name] += f" {dtype.time_zone}" if getattr(dtype, "time_zone", None) else ""
        frame = frame.with_row_index()
        if "Arrow" in request.param:
            frame = frame.to_pandas(use_pyarrow_extension_array=True)
        code = filter_expression(conditions, dialect, dtypes)
        return list(run_filter(code, dialect, frame)["index"])

    return rows


@pytest.mark.parametrize("kind", ORDERED)
def test_every_range_and_value_of_an_ordered_column(select, kind):
    values, size = ORDERED[kind].to_list(), len(ORDERED[kind])
    gaps = [None, nan] if ORDERED[kind].dtype.is_float() else [None]
    frame = pl.concat([ORDERED[kind], pl.Series(gaps, dtype=ORDERED[kind].dtype)]).to_frame("x")
    for at, value in enumerate(values):
        assert select(frame, Equals("x", value)) == [at]
        assert select(frame, Interval("x", value, None)) == list(range(at, size))
        assert select(frame, Interval("x", None, value)) == list(range(at))
    assert select(frame, Interval("x", values[0], values[-1])) == list(range(size - 1))
    assert select(frame, Interval("x", None, None)) == list(range(size))
    assert select(frame, OneOf("x", (values[0], values[-1]))) == [0, size - 1]
    assert select(frame, Except("x", (values[0], values[-1]))) == list(range(1, size - 1))
    assert select(frame, Except("x", (values[0],))) == list(range(1, size))
    assert select(frame, Missing("x")) == list(range(size, len(frame)))


def test_awkward_values(select):
    frame = pl.DataFrame({"x": [*TEXTS, None]})
    for at, text in enumerate(TEXTS):
        assert select(frame, Equals("x", text)) == [at]
    assert select(frame, Missing("x")) == [len(TEXTS)]
    assert select(frame, OneOf("x", TEXTS[1:])) == list(range(1, len(TEXTS)))
    assert select(frame, Except("x", TEXTS[1:])) == [0]


def test_sets_of_other_types(select):
    frame = pl.DataFrame({"real": [1.0, 2.0, nan, 2.5], "flag": [True, False, None, True]})
    frame = frame.with_columns(size=pl.Series(["s", "m", None, "l"], dtype=pl.Enum([*"sml"])))
    assert select(frame, OneOf("real", (1, 2))) == [0, 1]
    assert select(frame, Except("real", (1, 2.5))) == [1]
    assert select(frame, Except("flag", (True,))) == [1]
    assert select(frame, Except("size", ("s", "l"))) == [1]


@pytest.mark.parametrize(
    "dtype", [pl.Date, pl.Datetime("ns"), pl.Datetime("us", "America/St_Johns")], ids=str
)
def test_parts_of_a_timestamp(select, dtype):
    moments = [datetime(1969, 1, 1) + timedelta(hours=41 * step) for step in range(400)]
    frame = pl.DataFrame({"x": pl.Series([*moments, None]).cast(dtype)})
    for part in ("weekday", "month", "hour")[: 2 + (dtype != pl.Date)]:
        ranges = [Interval("x", 3, below, part=part) for below in (4, 8)]
        for condition in (*ranges, OneOf("x", (1, 7), part), Except("x", (1,), part)):
            expected = np.flatnonzero(mask_of([condition], load_table(frame))).tolist()
            assert expected and select(frame, condition) == expected


def test_items_of_a_list(select):
    frame = pl.DataFrame({"x": [TEXTS, ["a", None], [], None], "n": [[1], [1, 2], None, []]})
    frame = frame.with_columns(
        pair=pl.Series([[1, 2], [3, 4], None, [2, 2]], dtype=pl.Array(int, 2))
    )
    for text in TEXTS:
        assert select(frame, Contains("x", text)) == [0]
    assert select(frame, Contains("x", "a"), Contains("n", 2)) == [1]
    assert select(frame, Contains("pair", 2)) == [0, 3]
    assert select(frame, Missing("x")) == [3]


@pytest.mark.parametrize(
    "labels",
    [
        [0, 1],
        [0.5, True],
        ["a.b", "c"],
        pd.to_datetime(["2024-01-01", "2024-01-02"]),
        [("a", "b"), ("c", "")],
        [("a", 2020), ("a", 2021)],
    ],
    ids=str,
)
def test_pandas_labels_that_are_not_text(labels):
    cells = np.arange(400) % 4
    frame = pd.DataFrame(dict(zip(labels, (cells >= 2, cells % 2), strict=True)))
    findings = skewcube.find(frame, cells == 3)
    assert max(len(own.conditions) for own in findings) == 2
    for own in findings:
        selected = run_filter(findings.filter_code(own), "pandas", frame)
        assert list(selected.index) == np.flatnonzero(own.mask(frame)).tolist()


@pytest.mark.parametrize("exclude", [None, "x"])
def test_sql_tells_apart_names_that_differ_in_case(exclude):
    cells = np.arange(1600) % 8
    frame = pl.DataFrame({"x": cells & 1, "X": cells & 2, "X_1": cells & 4, "y": cells == 7})
    findings = skewcube.find(frame, "y", exclude=exclude)
    assert findings
    for own in findings:
        selected = run_filter(findings.filter_code(own, "sql"), "sql", frame.with_row_index())
        assert list(selected["index"]) == np.flatnonzero(own.mask(frame)).tolist()


def test_awkward_names(select):
    for name in [*(text for text in TEXTS if text and "\0" not in text), "*", "^o.*$", "select"]:
        frame = pl.DataFrame({"other": [2, 1], name: [1, 2]})
        assert select(frame, Equals(name, 1)) == [0]


def test_booleans_and_ordered_categories_together(select):
    sizes = pl.Series(
        ["small", "o'k", "large", None, "large"], dtype=pl.Enum(["small", "o'k", "large"])
    )
    frame = pl.DataFrame({"size": sizes, "flag": [False, False, None, False, True]})
    upper = Interval("size", "o'k", None, levels=("o'k", "large"))
    assert select(frame, upper) == [1, 2, 4]
    assert select(frame, upper, Equals("flag", False)) == [1]
    assert select(frame, Equals("flag", True), upper) == [4]
    assert select(frame, Missing("flag"), upper) == [2]
    assert select(frame) == [0, 1, 2, 3, 4]


def test_decimals_are_cut_where_the_search_cut_them(select):
    prices = ["0.10", "0.30", "1.15", "8.20", "1234.57"]
    frame = pl.DataFrame({"price": [*map(Decimal, prices), None]})
    for at, price in enumerate(prices):
        assert select(frame, Interval("price", float(price), None)) == list(range(at, 5))
    assert select(frame, Missing("price")) == [5]


def test_types_that_only_pandas_has():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, 1, None, 2], dtype="Int64"),
            "share": pd.arrays.FloatingArray(np.array([1, 1, nan, 0]), np.arange(4) == 3),
            "flag": pd.array([True, True, False, None], dtype="boolean"),
            "text": pd.array(["a", "a", None, "b"], dtype="string"),
            "month": pd.PeriodIndex(["2024-01", "2024-02", "2024-03", None], freq="M"),
            "mixed": [1, "1", "a", None],
            "band": pd.cut([1, 2, 7, nan], [0, 5, 10]),
            "code": pd.Categorical([3, 3, 1, None], [3, 1], ordered=True),
        }
    )
    dtypes = {"share": "Float64", "month": "Datetime"}
    first_two = [
        Interval("count", None, 2),
        Interval("share", 1.0, None),
        Equals("flag", True),
        Equals("text", "a"),
        Interval("month", None, datetime(2024, 3, 1)),
        Equals("mixed", "1"),
        Interval("band", None, "(5, 10]", levels=("(0, 5]",)),
        Interval("code", None, 1, levels=(3,)),
    ]
    for cube in [*combinations(first_two, 1), *combinations(first_two, 2)]:
        code = filter_expression(cube, "pandas", dtypes)
        assert list(run_filter(code, "pandas", frame).index) == [0, 1], code
    code = filter_expression([Missing("share")], "pandas", dtypes)
    assert list(run_filter(code, "pandas", frame).index) == [2, 3]


@pytest.mark.parametrize("dialect", ["pandas", "polars", "sql"])
def test_the_search_and_its_filters_agree_on_weights_and_narrow_floats(dialect):
    step = np.arange(3000) % 20
    frame = pl.DataFrame({"x": (step / 10).astype("f4"), "y": step > 12, "w": np.arange(3000) % 3})
    findings = skewcube.find(frame, target="y", weights="w", bins={"x": [0.7, 1.3]})
    assert findings
    for finding in findings:
        code = findings.filter_code(finding, dialect)
        assert len(run_filter(code, dialect, frame)) == finding.rows, code


@pytest.mark.parametrize("dialect", ["pandas", "polars", "sql"])
def test_the_filter_of_a_narrow_float_category(dialect):
    step = np.arange(3000) % 3
    frame = pl.DataFrame({"x": (step / 10).astype("f4"), "y": step == 1})
    findings = skewcube.find(frame, target="y", categorical=["x"])
    assert len(run_filter(findings.filter_code(findings[0], dialect), dialect, frame)) == 1000


def test_a_filter_needs_a_finding_and_a_known_dialect(orders):
    findings = skewcube.find(orders, target="late", depth=1)
    with pytest.raises(OptionError, match="Did you mean 'pandas'"):
        findings.filter_code(findings[0], "panda")
    with pytest.raises(OptionError, match=r"such as findings\[0\]"):
        findings.filter_code(0)
