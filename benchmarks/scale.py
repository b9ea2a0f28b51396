"""A folder of Parquet files with 12 mixed columns, searched at depth 3.

Parts: memory (peak memory at the full size), linear (time at several sizes), duckdb (against
GROUPING SETS) and workers (one against two Dask workers, and an estimate for a large cluster).
Each search runs in a fresh process, after one on a few rows has loaded the kernels.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from itertools import combinations
from multiprocessing import get_context
from pathlib import Path

from timing import arguments, show

import skewcube
from skewcube.runtime.progress import Listener, listening

PARTS = ("memory", "linear", "duckdb", "workers")
MEMORY_LIMIT = 1.5e9
FAR_ROWS, FAR_WORKERS, LINK_BYTES_PER_SECOND = 10**10, 100, 125e6
CUT = ["age", "visits", "amount", "latency", "day"]


def write_file(path, rows, seed):
    """Twelve columns and a target, with two planted subgroups."""
    import numpy as np
    import polars as pl

    random = np.random.default_rng(seed)

    def words(stem, count):
        shares = 1 / np.arange(1, count + 1)
        codes = random.choice(count, rows, p=shares / shares.sum())
        return pl.Series([f"{stem}{number}" for number in range(count)]).gather(codes)

    frame = pl.DataFrame(
        {
            "country": words("country", 20),
            "device": words("device", 4),
            "plan": words("plan", 3),
            "channel": words("channel", 8),
            "age": random.integers(18, 90, rows),
            "visits": random.poisson(6, rows),
            "amount": random.lognormal(3, 1, rows).round(2),
            "latency": pl.Series(random.exponential(80, rows)).set(
                pl.Series(random.random(rows) < 0.03), None
            ),
            "day": pl.Series(random.integers(19000, 19730, rows)).cast(pl.Date),
            "member": random.random(rows) < 0.3,
            "mobile": random.random(rows) < 0.6,
            "promoted": random.random(rows) < 0.05,
        }
    )
    risky = ((pl.col("device") == "device2") & (pl.col("age") >= 63) & pl.col("member")) | (
        (pl.col("country") == "country5") & pl.col("promoted")
    )
    draws = pl.Series(random.random(rows))
    frame = frame.with_columns(failed=pl.when(risky).then(0.2).otherwise(0.05) > draws)
    draft = path.with_name("_draft")
    frame.write_parquet(draft)
    draft.replace(path)


def generate(folder, count, rows):
    """The paths of the first `count` files. Those already there are kept."""
    folder = folder / f"{rows}-rows-each"
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"part-{number:03}.parquet" for number in range(count)]
    for seed, path in enumerate(paths):
        if not path.exists():
            write_file(path, rows, seed)
    return paths


class Stages(Listener):
    """The seconds of each stage."""

    def __init__(self):
        self.seconds, self.label, self.since = {}, "Opening", time.perf_counter()

    def begin(self, label, total):
        now = time.perf_counter()
        self.seconds[self.label] = self.seconds.get(self.label, 0.0) + now - self.since
        self.label, self.since = label, now


def staged(paths, **options):
    stages = Stages()
    with listening(stages):
        findings = skewcube.find(paths, target="failed", **options)
    stages.begin("Done", None)
    return stages.seconds, findings


def search(paths, warm):
    """The seconds of each stage, and this process's peak memory in bytes."""
    staged(warm)
    seconds, _ = staged(paths)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak * (1 if sys.platform == "darwin" else 1024)


def grouping_sets(paths):
    """DuckDB's seconds to bin and to count the same column sets, with nothing judged."""
    import duckdb

    with tempfile.TemporaryDirectory() as spill:
        db = duckdb.connect(config={"temp_directory": spill})
        db.execute("SET enable_progress_bar = false")
        started = time.perf_counter()
        db.read_parquet(list(map(str, paths))).create_view("logs")
        names = [name for name in db.table("logs").columns if name != "failed"]
        numbers = {name: "(day - DATE '1970-01-01')" if name == "day" else name for name in CUT}
        eighths = [step / 8 for step in range(1, 8)]
        asked = [
            f"approx_quantile({numbers[name]}, {eighths}::FLOAT[])"
            if name in CUT
            else f"list(DISTINCT {name})"
            for name in names
        ]
        learned = db.execute(f"SELECT {', '.join(asked)} FROM logs").fetchone()
        codes = []
        for name, values in zip(names, learned, strict=True):
            if name in CUT:
                code = " + ".join(f"({numbers[name]} >= {cut})::UTINYINT" for cut in values)
            else:
                is_text = isinstance(values[0], str)
                code = f"enum_code({name}::ENUM{tuple(values)})" if is_text else name
            codes.append(f"{code} AS {name}")
        db.execute(f"CREATE TABLE coded AS SELECT {', '.join(codes)}, failed FROM logs")
        binned = time.perf_counter()
        sets = [f"({', '.join(own)})" for size in (1, 2, 3) for own in combinations(names, size)]
        db.execute(
            f"CREATE TABLE counted AS SELECT {', '.join(names)}, count(*), count_if(failed) "
            f"FROM coded GROUP BY GROUPING SETS ({', '.join(sets)})"
        )
        return binned - started, time.perf_counter() - binned


def in_child(work, *inputs):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(work, *inputs).result()


def on_workers(count, paths, warm):
    """The seconds of each stage, the bytes that the workers held and sent, and the tasks."""
    from distributed import Client, LocalCluster, get_task_stream

    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=count, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster,
        Client(cluster) as client,
    ):
        client.run(warm_up, warm)
        staged(warm, client=client)
        with get_task_stream(client) as stream:
            seconds, findings = staged(paths, client=client)
    sizes = {}
    for task in stream.data:
        kind = task["key"].partition("-")[0].removeprefix("skewcube_")
        sizes.setdefault(kind, []).append(task["nbytes"])
    return seconds, sizes, findings


def warm_up(paths):
    import os

    os.environ["POLARS_MAX_THREADS"] = "1"
    skewcube.find(paths, target="failed", threads=1)


def compare_workers(paths, warm, rows):
    (one, _, first), (two, sizes, second) = (on_workers(count, paths, warm) for count in (1, 2))
    assert first == second
    for seconds in (one, two):
        seconds["All"] = sum(seconds.values())
    show(
        [f"{rows:,} rows", "one worker, s", "two workers, s", "ratio"],
        [[label, one[label], two[label], one[label] / two[label]] for label in one],
    )
    growth = FAR_ROWS / rows
    held, sent = sum(sizes["encode"]), sum(sizes.get("count", []))
    tasks, stored = sum(map(len, sizes.values())), sum(path.stat().st_size for path in paths)
    # Two workers' time, times two, includes what they lose by working together.
    computing = 2 * two["All"] * growth / FAR_WORKERS
    moving = (2 * stored + sent) * growth / FAR_WORKERS / LINK_BYTES_PER_SECOND
    scheduling = tasks * growth * 1e-3
    show(
        ["", "measured", f"estimate for {FAR_ROWS:,} rows on {FAR_WORKERS} workers"],
        [
            ["Parquet, GB", stored / 1e9, stored * growth / 1e9],
            ["encoded rows for each worker, GB", held / 2e9, held * growth / FAR_WORKERS / 1e9],
            ["counts sent, GB", sent / 1e9, sent * growth / 1e9],
            ["tasks", tasks, round(tasks * growth)],
            ["computing, s", two["All"], computing],
            ["network at 1 Gbit/s for each worker, s", "", moving],
            ["scheduling at 1 ms a task, s", "", scheduling],
            ["all three with no overlap, s", "", computing + moving + scheduling],
        ],
    )


def main():
    parser = arguments(__doc__)
    for part in PARTS:
        parser.add_argument(f"--{part}", action="store_true", help="run this part (default: all)")
    parser.add_argument("--rows", type=int, default=200_000_000, help="the full size")
    parser.add_argument("--folder", type=Path, help="keep the generated files here, for reuse")
    args = parser.parse_args()
    parts = [part for part in PARTS if getattr(args, part)] or PARTS
    each, files = (2_000, 10) if args.quick else (2_000_000, max(1, args.rows // 2_000_000))
    with ExitStack() as stack:
        folder = args.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # Files are written by a child, since a process passes its peak memory on to its children.
        warm = in_child(generate, folder, 2, 2_000)

        def first(share):
            count = max(1, round(files * share))
            return in_child(generate, folder, count, each), count * each

        if "memory" in parts:
            paths, rows = first(1)
            seconds, peak = in_child(search, paths, warm)
            show(
                ["rows", "peak GB", "limit GB", "seconds", *seconds],
                [
                    [
                        f"{rows:,}",
                        peak / 1e9,
                        MEMORY_LIMIT / 1e9,
                        sum(seconds.values()),
                        *seconds.values(),
                    ]
                ],
            )
        if "linear" in parts:
            lines = []
            for paths, rows in map(first, (0.05, 0.1, 0.2, 0.4)):
                seconds, peak = in_child(search, paths, warm)
                total = sum(seconds.values())
                lines.append([f"{rows:,}", total, 1e9 * total / rows, peak / 1e9])
            show(["rows", "seconds", "ns a row", "peak GB"], lines)
        if "duckdb" in parts:
            paths, rows = first(0.05)
            ours = sum(in_child(search, paths, warm)[0].values())
            binning, counting = in_child(grouping_sets, paths)
            show(
                ["rows", "skewcube, s", "DuckDB bins, s", "DuckDB counts, s", "ratio"],
                [[f"{rows:,}", ours, binning, counting, (binning + counting) / ours]],
            )
        if "workers" in parts:
            paths, rows = first(0.2)
            compare_workers(paths, warm, rows)


if __name__ == "__main__":
    main()
