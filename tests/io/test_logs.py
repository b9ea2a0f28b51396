"""Nested rows, optional fields, unusual types, and tables that keep a log of their files."""

import datetime as dt
import json
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

import skewcube
from skewcube.errors import InputError
from skewcube.io.load import load_table
from skewcube.io.sources import open_source

ROWS = [
    {"n": 1, "user": {"plan": "pro", "place": {"city": "Oslo"}}, "tags": ["a", "b"]},
    {"n": 2, "user": None, "tags": []},
    {"n": 3, "user": {"plan": "free", "place": None}, "tags": None},
]
FLAT = {
    "n": [1, 2, 3],
    "user.plan": ["pro", None, "free"],
    "user.place.city": ["Oslo", None, None],
    "tags": [["a", "b"], [], None],
}


def saved(method):
    def write(path):
        getattr(pl.DataFrame(ROWS), method)(path)
        return path

    return write


@pytest.mark.parametrize(
    "make",
    [
        lambda _: ROWS,
        lambda _: pl.DataFrame(ROWS),
        lambda _: pl.LazyFrame(ROWS),
        lambda _: pd.DataFrame(ROWS),
        lambda _: pl.DataFrame(ROWS).to_pandas(),
        lambda _: pl.DataFrame(ROWS).to_pandas(use_pyarrow_extension_array=True),
        lambda _: pa.Table.from_pylist(ROWS),
        *map(saved, ["write_parquet", "write_ipc", "write_ndjson", "write_json", "write_delta"]),
    ],
)
def test_structs_are_flattened_and_lists_kept(make, tmp_path):
    data = make(tmp_path / "rows")
    frame = load_table(data).frame
    assert frame.to_dict(as_series=False) == FLAT and frame["tags"].dtype == pl.List(pl.String)
    chosen = load_table(data, wanted=lambda name: name == "user.plan").frame
    assert chosen["user.plan"].to_list() == FLAT["user.plan"]


def test_dask_partitions_may_differ_in_their_fields():
    dask = pytest.importorskip("dask")
    with dask.config.set({"dataframe.convert-string": False}):
        rows = pytest.importorskip("dask.dataframe").from_pandas(pd.DataFrame(ROWS), npartitions=3)
        columns = skewcube.inspect(rows, columns=["user.plan"])["columns"]
    assert len(columns) == 1 and "user.plan" in columns[0].values()


def test_plain_values_among_dicts_are_kept():
    frame = load_table([{"user": {"plan": "pro"}}, {"user": "guest"}]).frame
    assert frame.to_dict(as_series=False) == {"user": [None, "guest"], "user.plan": ["pro", None]}


def test_vectors_are_left_alone():
    assert load_table({"v": [np.zeros(3), np.ones(3)]}).frame.dtypes == [pl.Object]


def test_json_files_differ_in_fields_and_are_typed_together(tmp_path):
    files = {
        "a": [{"zip": "1234", "day": "01/02/2024", "tags": [], "n": 1}],
        "b": [{"zip": "01234", "day": "13/02/2024", "tags": ["x"], "n": "2", "more": {"x": 1}}],
    }
    for name, rows in files.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    table = load_table(tmp_path)
    assert table.frame.rows() == [
        ("1234", dt.date(2024, 2, 1), [], 1, None),
        ("01234", dt.date(2024, 2, 13), ["x"], 2, 1),
    ]
    assert "'more.x' as missing" in table.notes[0]
    (tmp_path / "manifest.json").write_text('{"files": 2}')
    with pytest.raises(InputError, match=r"manifest\.json"):
        load_table(tmp_path)


def test_parquet_files_differ_in_a_structs_fields(tmp_path):
    pl.DataFrame({"user": [{"a": 1}]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"user": [{"b": "x", "a": 2}]}).write_parquet(tmp_path / "b.parquet")
    assert load_table(tmp_path).frame.rows() == [(1, None), (2, "x")]


@pytest.mark.parametrize("write", [pa.parquet.write_table, pa.feather.write_feather])
@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([0, None], pa.timestamp("us", "+05:30")), dt.datetime(1970, 1, 1, tzinfo=dt.UTC)),
        (pa.array([Decimal("1.5"), None], pa.decimal256(50, 2)), 1.5),
        (pa.array([Decimal("1.5"), None], pa.decimal256(10, 2)), 1.5),
        (pa.array(pd.PeriodIndex(["2020-02", None], freq="M").array), dt.datetime(2020, 2, 1)),
        (pa.array(pd.PeriodIndex(["2020Q2", None], freq="Q").array), dt.datetime(2020, 4, 1)),
    ],
)
def test_types_that_polars_lacks(write, column, expected, tmp_path, capfd):
    rows = pa.table({"n": [1, 2], "x": column})
    write(rows, tmp_path / "rows")
    for data in (tmp_path / "rows", tmp_path, rows):
        assert load_table(data).frame.rows() == [(1, expected), (2, None)]
        assert load_table(data, wanted=lambda name: name == "n").frame["n"].to_list() == [1, 2]
    assert capfd.readouterr().err == ""


def test_an_interval_in_parquet_is_skipped_by_name(tmp_path, capfd):
    rows = pytest.importorskip("duckdb").sql("SELECT range % 2 n, to_days(1) wait FROM range(9)")
    rows.write_parquet(str(tmp_path / "rows.parquet"))
    assert list(skewcube.find(tmp_path / "rows.parquet").skipped) == ["wait"]
    assert capfd.readouterr().err == ""


def test_a_delta_table_gives_its_current_rows(orders, tmp_path):
    pytest.importorskip("deltalake")
    path, options = tmp_path / "orders", {"partition_by": ["shift"]}
    for rows in (orders[:100], orders[100:500], orders):
        rows.write_delta(path, mode="overwrite", delta_write_options=options)
    source, expected = open_source(path), skewcube.find(orders, target="late")
    assert (
        skewcube.find(path, target="late").to_dict()["findings"] == expected.to_dict()["findings"]
    )
    orders.write_delta(path, mode="append")
    assert sum(len(own.frame) for own in source.parts[0].batches()) == len(orders)
    with pytest.raises(skewcube.OptionError, match="takes no query"):
        load_table(skewcube.Query(path, "SELECT 1"))
    for data in (tmp_path, path / "shift=day", path / "**" / "*.parquet", [path, path]):
        with pytest.raises(InputError, match="Delta Lake"):
            load_table(data)


@pytest.mark.parametrize(
    ("log", "kind"), [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/1.commit", "Hudi")]
)
def test_other_logs_are_refused(tmp_path, log, kind):
    for path in (tmp_path / log, tmp_path / "data" / "a.parquet"):
        path.parent.mkdir()
        pl.DataFrame({"n": [1]}).write_parquet(path)
    for data in (tmp_path, tmp_path / "data"):
        with pytest.raises(InputError, match=kind):
            load_table(data)


@pytest.mark.parametrize("method", ["write_csv", "write_parquet"])
def test_a_file_that_is_replaced_stops_the_run(tmp_path, method):
    getattr(pl.DataFrame({"n": [1, 2], "w": "a"}), method)(tmp_path / "rows")
    (part,) = open_source(tmp_path).parts
    assert len(list(part.batches())) == 1
    getattr(pl.DataFrame({"n": [3, 4], "w": "b"}), method)(tmp_path / "rows")
    with pytest.raises(InputError, match="changed while it was being read"):
        list(part.batches())


def test_a_lazy_scan_from_another_folder_gives_our_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"n": [1]}).write_parquet("rows.parquet")
    sent = pickle.dumps(open_source(pl.scan_parquet("rows.parquet")).parts[0])
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(InputError, match="Cannot read the lazy frame"):
        list(pickle.loads(sent).batches())
