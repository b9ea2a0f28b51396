"""Raw public tables at default options: time, memory, threads, start-up and the other measures.

python benchmarks/tables.py --data FOLDER
"""

import compileall
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import GRID, arguments, best, in_child, in_turns, once, peak_megabytes, show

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
    seconds = once(find)
    cubes = findings.header["search"]["cubes"]
    return [
        name,
        f"{cubes:,}",
        len(findings),
        len(findings.leads),
        best(find) if seconds < 1 else seconds,
        peak_megabytes(),
    ]


def start_up(folder):
    def run(*command, **settings):
        subprocess.run([sys.executable, *command], check=True, capture_output=True, **settings)

    compileall.compile_dir(skewcube.__path__[0], quiet=1)  # As pip does when it installs.
    find = ("-m", "skewcube", "find", folder / "adult.parquet", "--target", "income")
    imports = best(partial(run, "-c", "import numba, polars"), budget=3)
    whole, usage = (
        best(partial(run, *find), budget=5),
        best(partial(run, "-m", "skewcube", "--help")),
    )
    show(
        ["import numba, polars", "skewcube find, Adult", "times", "--help"],
        [[imports, whole, whole / imports, usage]],
    )
    with tempfile.TemporaryDirectory() as cache:
        fresh = partial(run, env=os.environ | {"NUMBA_CACHE_DIR": cache})
        code = "import skewcube as s; t = s.datasets.flights(); print(s.{})"
        calls = ("audit(t, 'late', t['hour'] > 16, 'fpr')", "find(t, 'distance')")
        commands = [("-m", "skewcube", "demo"), *(("-c", code.format(own)) for own in calls)]
        seconds = [once(partial(fresh, *own)) for own in commands]
    show(["first demo", "then an audit", "then a mean", "all"], [[*seconds, sum(seconds)]])


def defaults(folder):
    """What sharpening, units and a mean each add to the plain search of a rate."""
    rows = []
    for name, amount in {"adult": "hours_per_week", "flights": "arr_delay"}.items():
        find = partial(skewcube.find, raw_table(folder, name), "y")
        mean = partial(skewcube.find, pl.read_parquet(folder / f"{name}.parquet"), amount)
        calls = [
            partial(find, **GRID),
            partial(find, sharpen=False),
            find,
            partial(mean, **GRID),
            mean,
        ]
        grid, units, default, grid_mean, default_mean = in_turns(calls, 1)
        rows.append(
            [name, grid, units / grid, default / grid, grid_mean / grid, default_mean / default]
        )
    show(
        [
            "table",
            "grid, s",
            "units / grid",
            "default / grid",
            "mean / rate, grid",
            "mean / rate, default",
        ],
        rows,
    )


def large_result(folder):
    table = pl.read_parquet(folder / "communities_crime.parquet")[:, 5:48]
    find = partial(skewcube.find, table, depth=3, **GRID)
    with tempfile.TemporaryDirectory() as output:
        path = Path(output, "saved.json")
        steps = {
            "to_polars": find().to_polars,
            "save": partial(find().save, path),
            "to_html": partial(find().to_html, Path(output, "report.html")),
            "load": partial(skewcube.load, path),
        }
        show(["findings", "search", *steps], [[len(find()), *map(once, [find, *steps.values()])]])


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
        ["table", "subgroups", "findings", "leads", "seconds", "peak MB"],
        rows,
    )
    if not args.quick:
        defaults(folder)
        measures(folder)
        large_result(folder)
        start_up(folder)


if __name__ == "__main__":
    main()
