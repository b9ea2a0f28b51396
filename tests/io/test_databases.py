"""A query gives the rows, and so the findings, of the same table in a frame."""

import datetime as dt
import os
import pickle
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import traceback
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import skewcube
from skewcube import Query, ReadOptions
from skewcube.errors import InputError, OptionError
from skewcube.io import datasets, table
from skewcube.io.load import load_table
from skewcube.io.sources import open_source

duckdb = pytest.importorskip("duckdb")
psycopg = pytest.importorskip("psycopg")
sqlalchemy = pytest.importorskip("sqlalchemy")

PASSWORD = "tulip@marsh/41"
ALL = "SELECT * FROM orders WHERE shift LIKE '%' AND depot <> ':x'"


@pytest.fixture(scope="module")
def frame(orders):
    day = pl.date(2024, 1, 1) + pl.duration(days="load")
    late_start = pl.when(pl.int_range(pl.len()) > 5000).then(pl.col("load") / 4)
    return orders.with_columns(day=day, code=pl.col("dock").cast(pl.String), price=late_start)


def fill(connection, frame, mark):
    connection.execute(
        "CREATE TABLE orders (shift text, depot text, load bigint, dock bigint, late text, "
        "day date, code text, price double precision)"
    )
    rows = frame.cast({"day": pl.String}).rows()
    connection.cursor().executemany(f"INSERT INTO orders VALUES ({', '.join([mark] * 8)})", rows)
    connection.commit()


@pytest.fixture(scope="module")
def sqlite_file(frame, tmp_path_factory):
    path = tmp_path_factory.mktemp("sqlite") / "shop #1?.db"
    with closing(sqlite3.connect(path)) as connection:
        fill(connection, frame, "?")
    return path


@pytest.fixture(scope="module")
def duckdb_file(frame, tmp_path_factory):
    path = tmp_path_factory.mktemp("duckdb") / "shop.db"
    with duckdb.connect(path) as connection:
        connection.from_arrow(frame.to_arrow()).create("orders")
    return path


@pytest.fixture(scope="module")
def postgres(frame):
    """The address of a server of our own, on loopback."""
    places = [*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]]
    if not (initdb := shutil.which("initdb", path=os.pathsep.join(places))):
        pytest.skip("install PostgreSQL")
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # It refuses root.
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory(dir=user and "/tmp") as folder:

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)
        run("initdb", "-NUann", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--no-locale")
        run("pg_ctl", "start", "-wt300", "-llog", f"-o-F -h 127.0.0.1 -p {port} -k ''")
        try:
            address = f"postgresql://ann:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
            with psycopg.connect(address) as connection:
                fill(connection, frame, "%s")
            yield address
        finally:
            run("pg_ctl", "stop", "-mimmediate")


@pytest.fixture(
    params=[
        "sqlite_file",
        "sqlite_file address",
        "sqlite_file connection",
        "duckdb_file",
        "duckdb_file connection",
        "postgres",
        "postgres connection",
        "postgres engine",
    ]
)
def database(request):
    name, _, way = request.param.partition(" ")
    place = request.getfixturevalue(name)
    if way == "connection":
        driver = {"sqlite_file": sqlite3, "duckdb_file": duckdb, "postgres": psycopg}[name]
        with closing(driver.connect(place)) as connection:
            yield connection
    elif way == "engine":
        yield (engine := sqlalchemy.create_engine(place.replace(":", "+psycopg:", 1)))
        engine.dispose()
    else:
        yield f"sqlite:///{place}" if way else place


def test_rows_and_findings_are_those_of_the_frame(database, frame, monkeypatch):
    expected = skewcube.find(frame, target="late").to_dict()["findings"]
    monkeypatch.setattr(table, "_BATCH_ROWS", 8192)
    assert_frame_equal(load_table(Query(database, ALL)).frame, frame)
    monkeypatch.setattr(datasets, "LOADED_BYTES", 100)
    source = open_source(database, ReadOptions(query=ALL))
    assert source.streamed and len(source.parts) > 3
    sent = pickle.loads(pickle.dumps(source.parts))
    assert_frame_equal(pl.concat(own.frame for part in sent for own in part.batches()), frame)
    found = skewcube.find(Query(database, ALL), target="late").to_dict()["findings"]
    assert found == expected != []


def test_the_query_runs_once(database, monkeypatch):
    monkeypatch.setattr(datasets, "LOADED_BYTES", 100)
    part = open_source(Query(database, "SELECT random() AS x FROM orders")).parts[-1]
    assert_frame_equal(next(part.batches()).frame, next(part.batches()).frame)


def test_no_rows_and_bad_queries(database):
    assert load_table(Query(database, "SELECT load, dock FROM orders WHERE 0=1")).frame.shape == (
        0,
        2,
    )
    with pytest.raises(InputError, match="both named 'x'"):
        load_table(Query(database, "SELECT 1 AS x, 2 AS x"))
    with pytest.raises(InputError, match="nowhere"):
        load_table(Query(database, "SELECT * FROM nowhere"))


@pytest.mark.parametrize("name", ["sqlite_file", "duckdb_file", "postgres"])
def test_nothing_is_written(name, request, frame):
    database = request.getfixturevalue(name)
    for sql in ("DELETE FROM orders RETURNING load", "DROP TABLE orders"):
        with pytest.raises(InputError):
            load_table(Query(database, sql))
    assert load_table(Query(database, ALL)).frame.height == frame.height


@pytest.mark.parametrize("name", ["sqlite_file", "duckdb_file"])
def test_one_table_needs_no_query(name, request, frame, tmp_path):
    path = shutil.copy(request.getfixturevalue(name), tmp_path / "copy")
    assert_frame_equal(load_table(path).frame, frame)
    with closing((sqlite3 if name == "sqlite_file" else duckdb).connect(path)) as connection:
        connection.execute("CREATE TABLE people (name text)")
    with pytest.raises(InputError, match=r"'orders', 'people'.*--query"):
        load_table(path)


def test_text_among_sqlites_numbers(tmp_path):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t (price real, tags text, region text, raw blob)")
        rows = [(1.5, '["a"]', "NA", b"x"), ("", "[]", "07", 3), ("n/a", None, "", None)]
        connection.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows)
        frame = load_table(Query(connection, "SELECT * FROM t")).frame
    assert frame.drop("raw").rows() == [(1.5, ["a"], "NA"), (None, [], "07"), (None, None, "")]


@pytest.mark.parametrize(
    ("name", "nested"),
    [("postgres", """'{"plan": "pro"}'::jsonb"""), ("duckdb_file", "{'plan': 'pro'}")],
)
def test_types(name, nested, request):
    sql = f"""SELECT 1.10::numeric(5, 2) AS n, interval '36 hours' AS wait, ARRAY['a'] AS tags,
        timestamptz '2024-01-01 05:30:00+05:30' AS moment, {nested} AS who, true AS ok"""
    (row,) = load_table(Query(request.getfixturevalue(name), sql)).frame.to_dicts()
    assert row == {
        "n": 1.1,
        "wait": dt.timedelta(hours=36),
        "tags": ["a"],
        "moment": dt.datetime(2024, 1, 1, tzinfo=dt.UTC),
        "who.plan": "pro",
        "ok": True,
    }


def test_two_queries_compare(sqlite_file):
    day, night = (f"SELECT load FROM orders WHERE shift = '{own}'" for own in ("day", "night"))
    assert len(skewcube.compare(Query(sqlite_file, night), Query(sqlite_file, day))) > 0


def test_a_query_on_a_plain_file_is_refused(orders_file):
    with pytest.raises(OptionError, match="takes no query"):
        load_table(orders_file, ReadOptions(query=ALL))


def test_the_password_is_never_shown(postgres, command, tmp_path):
    host = postgres.rpartition("@")[2]
    by_parameter = f"postgres://{host}?user=ann&password={quote(PASSWORD, safe='')}"
    saved, report = tmp_path / "saved.json", tmp_path / "report.html"
    shown = []
    for address in (postgres, by_parameter):
        for verb in (["find", "--target", "late"], ["anomalies"]):
            ran = command(*verb, address, "--query", ALL, "--output", saved, "--report", report)
            assert ran.status == 0
            shown += [*ran[1:], saved.read_text(), report.read_text()]
    for arguments in (
        [postgres],
        [postgres, "--query", "SELECT nothing"],
        [postgres.replace("41", "42"), "--query", ALL],
        [postgres.replace("postgresql", "nosuch"), "--query", ALL],
        ["orders.csv", postgres],
    ):
        ran = command("find", *arguments)
        assert ran.status == 2
        shown.append(ran.err)
    with pytest.raises(InputError) as refusal:
        load_table(query := Query(f"{postgres}?nosuch={quote(PASSWORD)}", ALL))
    shown += [repr(query), *traceback.format_exception(refusal.value)]
    assert [text for text in shown if "tulip" in text or "marsh" in text] == []
