"""Reading 1 GB of CSV against Polars' own reader, a database's memory, and how limits refuse."""

import gzip
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import arguments, in_child, in_turns, once, peak_megabytes, show

import skewcube
from skewcube.io.load import load_table

MEMORY_CAP = 2 << 30
REFUSAL = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, ({cap}, {cap}))
from skewcube.errors import LimitError
from skewcube.io.load import load_table
try:
    {call}
except LimitError:
    sys.exit(0)
sys.exit("It was not refused.")
"""
ORDERS = """
WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < {})
SELECT 'country-' || n % 41 AS country, 'device-' || n % 5 AS device, 'plan-' || n % 3 AS plan,
    18 + n % 71 AS age, n % 4999 AS distance, CAST(n % 99991 AS double precision) / 100 AS price,
    n % 13 AS items, CASE WHEN n % 101 < 10 + n % 5 * 3 THEN 'yes' ELSE 'no' END AS late
FROM counter
"""


def log_rows(rows: int) -> pl.DataFrame:
    """Twelve columns of the kinds that a log has, some with gaps."""
    rng = np.random.default_rng(0)

    def words(stem: str, count: int) -> pl.Series:
        return pl.Series([f"{stem}-{n}" for n in range(count)]).gather(
            rng.integers(count, size=rows)
        )

    frame = pl.DataFrame(
        {
            "day": np.datetime64("2024-01-01") + rng.integers(365, size=rows),
            "age": rng.integers(18, 90, rows),
            "items": rng.poisson(3, rows),
            "distance": rng.integers(5000, size=rows),
            "price": rng.lognormal(3, 1, rows).round(2),
            "score": rng.random(rows).round(6),
            "country": words("country", 40),
            "device": words("device", 5),
            "plan": words("plan", 3),
            "channel": words("channel", 12),
            "late": rng.random(rows) < 0.1,
            "delay": rng.normal(0, 30, rows).round(1),
        }
    )
    return frame.with_columns(pl.when(pl.col("items") > 0).then(pl.col("delay", "device")))


def reading(folder: Path, size: int) -> None:
    path, frame = folder / "log.csv", log_rows(min(500_000, size // 100))
    body = frame.write_csv(include_header=False).encode()
    frame.write_csv(folder / "small.csv")
    with path.open("wb") as file:
        frame.clear().write_csv(file)
        for _ in range(-(-size // len(body))):
            file.write(body)
    works = {
        "pl.read_csv": pl.read_csv,
        "load_table": load_table,
        "find(depth=1)": lambda path: skewcube.find(path, depth=1),
    }
    for work in works.values():
        work(folder / "small.csv")
    calls = [partial(work, path) for work in works.values()]
    seconds = dict(zip(works, in_turns(calls, 3), strict=True))
    print(f"{path.stat().st_size / 1e9:.2f} GB of CSV")
    rows = [[name, time, time / seconds["pl.read_csv"]] for name, time in seconds.items()]
    show(["call", "seconds", "times read_csv"], rows)
    path.unlink()


def search_peak(*query: str) -> float:
    skewcube.find(skewcube.Query(*query), target="late")
    return peak_megabytes() / 1000


def databases(folder: Path, rows: int, server: str | None) -> None:
    """The peak memory of a whole search, in a fresh process. The server makes up its rows."""
    with closing(sqlite3.connect(folder / "shop.db")) as connection:
        connection.execute(f"CREATE TABLE orders AS {ORDERS.format(rows)}")
    queries = {"SQLite": [str(folder / "shop.db"), "SELECT * FROM orders"]}
    queries |= {"PostgreSQL": [server, ORDERS.format(rows)]} if server else {}
    peaks = [[name, in_child(search_peak, *query)] for name, query in queries.items()]
    show([f"{rows:,} rows of 8 columns", "peak GB"], peaks)


def limits(folder: Path, size: int) -> None:
    """Each in a fresh process, so the time includes starting Python."""
    megabyte = b"x" * (1 << 20)
    (folder / "wide.csv").write_bytes((b"a," * 2_000_000 + b"a\n") * 3)
    (folder / "cell.csv").write_bytes(b"a,b\n1," + megabyte * 10 + b"\n")
    (folder / "quote.csv").write_bytes(b"a,b\n" + b"1,x\n" * 10**5 + b'1,"' + b"x,y\n" * 10**7)
    (folder / "line.csv.gz").write_bytes(gzip.compress(megabyte) * 10_000)
    files = {
        "2 million columns": "wide.csv",
        "a cell of 10 MB": "cell.csv",
        "a quote left open for 40 MB": "quote.csv",
        "a gzipped line of 10 GB": "line.csv.gz",
    }
    if size >= 10**9:
        with zipfile.ZipFile(
            folder / "book.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as book:
            book.writestr("[Content_Types].xml", "")
            with book.open("xl/worksheets/sheet1.xml", "w", force_zip64=True) as sheet:
                for _ in range(2100):
                    sheet.write(megabyte)
        files["a workbook that unpacks to 2.2 GB"] = "book.xlsx"
    calls = {name: f"load_table({str(folder / file)!r})" for name, file in files.items()}
    calls["a sparse matrix of 10^11 cells"] = (
        "from scipy.sparse import coo_array; load_table(coo_array((10**7, 10**4)))"
    )

    def refuse(call: str) -> float:
        command = [sys.executable, "-c", REFUSAL.format(cap=MEMORY_CAP, call=call)]
        return once(lambda: subprocess.run(command, check=True))

    show(
        ["refused under a 2 GB cap", "seconds"],
        [[name, refuse(call)] for name, call in calls.items()],
    )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--postgres", metavar="ADDRESS", help="a PostgreSQL server of your own")
    args = parser.parse_args()
    size = 10**6 if args.quick else 10**9
    with tempfile.TemporaryDirectory() as folder:
        limits(Path(folder), size)
        reading(Path(folder), size)
        databases(Path(folder), size // 100, args.postgres)
