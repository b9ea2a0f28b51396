"""Tables in parts give the rows and types that they give whole."""

import datetime as dt
import pickle

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from skewcube.errors import InputError
from skewcube.io import datasets, decoding, table
from skewcube.io.load import load_table
from skewcube.io.sources import open_source

FRAME = pl.DataFrame({"n": range(1000), "word": ["a", "b", None, "d"] * 250})


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(table, "_BATCH_ROWS", 64)
    monkeypatch.setattr(datasets, "PART_ROWS", 256)
    monkeypatch.setattr(decoding, "FIRST_CHUNK_BYTES", 100)
    monkeypatch.setattr(decoding, "CHUNK_BYTES", 300)


def streamed(data, **options):
    source = open_source(data, **options)
    assert source.streamed
    passes = [
        [batch.frame for part in parts for batch in part.batches()]
        for parts in (source.parts, pickle.loads(pickle.dumps(source.parts)))
    ]
    assert all(frame.schema == passes[0][0].schema and len(frame) <= 96 for frame in passes[0])
    frame = pl.concat(passes[0])
    assert_frame_equal(pl.concat(passes[1]), frame)
    assert_frame_equal(load_table(data, **options).frame, frame)
    assert source.size in (None, frame.height)
    return frame


def write(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    writers = {".csv": frame.write_csv, ".parquet": frame.write_parquet, ".arrow": frame.write_ipc}
    writers.get(path.suffix, frame.write_ndjson)(path)
    return path


@pytest.mark.parametrize("ending", ["csv", "parquet", "arrow", "jsonl"])
def test_folder_glob_and_list(tmp_path, ending):
    folder = tmp_path / "logs [1]"
    pieces = [FRAME[:0], FRAME[:2], FRAME[2:3].select("word", "n"), FRAME[3:]]
    paths = [write(piece, folder / f"{place}.{ending}") for place, piece in enumerate(pieces)]
    for name in ("_SUCCESS", f".0.{ending}.crc", "README.md"):
        (folder / name).write_text("not data")
    for data in (folder, str(folder / f"*.{ending}"), paths):
        assert_frame_equal(streamed(data), FRAME)
    assert "README.md" in open_source(folder).notes[0]


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_single_file_streams_only_when_large(tmp_path, ending, monkeypatch):
    path = write(FRAME, tmp_path / f"one.{ending}")
    assert not open_source(path).streamed
    monkeypatch.setattr(datasets, "LOADED_BYTES", 100)
    assert_frame_equal(streamed(path), FRAME)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_no_rows(tmp_path, ending):
    write(FRAME[:0], tmp_path / f"one.{ending}")
    assert streamed(tmp_path).shape == (0, 2)


def test_lazy_frame():
    assert_frame_equal(streamed(FRAME.lazy().filter(pl.col("n") > 5)), FRAME[6:])
    unused = streamed(FRAME.lazy(), wanted=lambda name: False)
    assert (unused.shape, unused.dtypes) == (FRAME.shape, [pl.Null] * 2)


@pytest.mark.parametrize("cut", [1, 150, 299])
def test_types_come_from_all_files(tmp_path, cut):
    rows = [",01/02/2024,1,5,1.234", *["1,01/02/2024,1,5,2"] * 298, "2.5,13/02/2024,01,<5,3"]
    for name, some in {"a.csv": rows[:cut], "b.csv": rows[cut:]}.items():
        (tmp_path / name).write_text("\n".join(["x,day,code,odd,y", *some]))
    (tmp_path / "c.csv").touch()
    frame = streamed(tmp_path)
    assert frame.row(0) == (None, dt.date(2024, 2, 1), "1", 5, 1.234)
    assert frame.row(-1) == (2.5, dt.date(2024, 2, 13), "01", None, 3.0)


def test_parquet_types_widen(tmp_path):
    write(
        pl.DataFrame(
            {"n": pl.Series([1], dtype=pl.Int8), "w": pl.Series([None], dtype=pl.Float64)}
        ),
        tmp_path / "a.parquet",
    )
    write(pl.DataFrame({"n": [2.5], "w": ["x"]}), tmp_path / "b.parquet")
    assert streamed(tmp_path).rows() == [(1.0, None), (2.5, "x")]
    write(pl.DataFrame({"n": ["3"], "w": ["x"]}), tmp_path / "c.parquet")
    with pytest.raises(InputError, match=r"'n' is String in .*c\.parquet"):
        open_source(tmp_path)
    assert streamed(tmp_path, wanted=lambda name: name == "w").height == 3


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_hive_keys(tmp_path, ending):
    for folder in ("year=2023/city=New%20York", "year=2024/city=__HIVE_DEFAULT_PARTITION__"):
        write(FRAME[:1], tmp_path / folder / f"part.{ending}")
    for data in (tmp_path, tmp_path / "**" / f"*.{ending}"):
        assert streamed(data).rows() == [(0, "a", 2023, "New York"), (0, "a", 2024, None)]


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("fault", ["lacks", "adds", "damaged"])
def test_bad_file_is_named(tmp_path, ending, fault):
    write(FRAME, tmp_path / f"a.{ending}")
    frames = {"lacks": FRAME.drop("word"), "adds": FRAME.with_columns(more=1), "damaged": FRAME}
    bad = write(frames[fault], tmp_path / f"bad.{ending}")
    if fault == "damaged":
        bad.write_bytes(bad.read_bytes()[:-4])
    with pytest.raises(InputError, match=rf"bad\.{ending}"):
        open_source(tmp_path)


def test_paths_that_hold_no_table(tmp_path):
    with pytest.raises(InputError, match="no data files"):
        open_source(tmp_path)
    write(FRAME, tmp_path / "adult.csv")
    with pytest.raises(InputError, match="Did you mean 'adult"):
        open_source(tmp_path / "adlt.csv")
    write(FRAME, tmp_path / "adult.parquet")
    with pytest.raises(InputError, match="different formats"):
        open_source(tmp_path)
