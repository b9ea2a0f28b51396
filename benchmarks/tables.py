"""Raw public tables at default options: time, memory, threads, start-up and the other measures.

python benchmarks/tables.py --data FOLDER
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import arguments, best, in_child, once, peak_megabytes, show

import skewcube


def raw_table(folder, name):
    """A table with a two-valued target named y, and without what gives the target away."""
    table = pl.read_parquet(folder / f"{name}.parquet")
    source, target = {
        "adult": ("income", pl.col("income") == ">50K"),
        "flights": ("arr_delay", pl.col("arr_delay") > 15),
        "communities_crime": ("ViolentCrimesPerPop", pl.col("ViolentCrimesPerPop") > 0.3),
    }[name]
    return table.with_columns(y=target).drop(source)


def time_table(folder, name, depth):
    find = partial(skewcube.find, raw_table(folder, name), "y", depth=depth)
    findings = find()
    two, one = (best(partial(find, threads=threads), budget=2) for threads in (2, 1))
    cubes = findings.header["search"]["cubes"]
    return [
        name,
        f"{cubes:,}",
        len(findings),
        len(findings.leads),
        two,
        one / two,
        peak_megabytes(),
    ]


def start_up(folder):
    def run(*command, **settings):
        subprocess.run([sys.executable, *command], check=True, capture_output=True, **settings)

    find = ("-m", "skewcube", "find", folder / "adult.parquet", "--target", "income")
    imports = best(partial(run, "-c", "import numba, polars"), budget=3)
    whole, usage = (
        best(partial(run, *find), budget=5),
        best(partial(run, "-m", "skewcube", "--help")),
    )
    with tempfile.TemporaryDirectory() as cache:
        first = once(partial(run, *find, env=os.environ | {"NUMBA_CACHE_DIR": cache}))
    show(
        ["import numba, polars", "skewcube find, Adult", "times", "--help", "first run"],
        [[imports, whole, whole / imports, usage, first]],
    )


def measures(folder):
    table = raw_table(folder, "adult")
    score = pl.read_parquet(folder / "adult_scores.parquet")["score"].to_numpy()
    weights = np.random.default_rng(0).lognormal(size=len(score))
    halves = [table.filter(pl.col("split") == own).drop("y", "split") for own in ("test", "train")]
    table = table.drop("split")
    audit, find = partial(skewcube.audit, table, "y"), partial(skewcube.find, table, "y")
    calls = {
        "find": find,
        "error": partial(audit, score > 0.5),
        "false_positive_rate": partial(audit, score > 0.5, "false_positive_rate"),
        "selection_rate": partial(audit, score > 0.5, "selection_rate"),
        "compare": partial(skewcube.compare, *halves),
        "calibration": partial(audit, score, "calibration"),
        "log_loss": partial(audit, score, "log_loss"),
        "find with weights": partial(find, weights=weights),
        "log_loss with weights": partial(audit, score, "log_loss", weights=weights),
    }
    seconds = {name: best(call) for name, call in calls.items()}
    show(
        ["on Adult", "seconds", "times find"],
        [[k, v, v / seconds["find"]] for k, v in seconds.items()],
    )


def main():
    args = arguments(__doc__).parse_args()
    folder, depth = Path(args.data), 2 if args.quick else 3
    rows = [
        in_child(time_table, folder, name, depth)
        for name in ("adult", "flights", "communities_crime")
    ]
    show(
        ["table", "subgroups", "findings", "leads", "seconds", "two threads over one", "peak MB"],
        rows,
    )
    if not args.quick:
        measures(folder)
        start_up(folder)


if __name__ == "__main__":
    main()
