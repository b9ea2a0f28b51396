"""The whole `find` call beside the counting alone of pyfim (C) and rusket (Rust).

    pip install -r benchmarks/requirements/peers.txt
    python benchmarks/peers.py --data FOLDER [--pysubgroup PYTHON]

Each side gets its input dictionary-encoded, in the form that it likes best. A peer counts the
frequent item sets of all rows, then those of the events, with the fastest of its algorithms.
"""

import subprocess
import tempfile
from functools import partial
from math import ceil
from pathlib import Path
from statistics import geometric_mean

import fim
import numpy as np
import polars as pl
import rusket
from rusket import _rusket
from timing import GRID, arguments, in_turns, once, show

import skewcube

PYSUBGROUP = """
import sys, time, pandas, pysubgroup as ps
table, depth, support = pandas.read_parquet(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])
task = ps.SubgroupDiscoveryTask(
    table, ps.BinaryTarget("y", True), ps.create_selectors(table, ignore=["y"]), ps.WRAccQF(),
    result_set_size=100, depth=depth, constraints=[ps.MinSupportConstraint(support * len(table))],
)
start = time.perf_counter()
ps.DFS(ps.BitSetRepresentation).execute(task)
print(time.perf_counter() - start)
"""


def cases(folder):
    """Each table's name, features, events, depth and support."""
    for name, target, event, depth, support in [
        ("adult_errors_binned", "y", 1, 4, 0.001),
        ("flights_late_binned", "y", 1, 3, 0.001),
        ("splice", "class", None, 3, 0.01),
        ("mushroom", "class", None, 4, 0.001),
    ] * (folder is not None):
        table = pl.read_parquet(folder / f"{name}.parquet")
        event = table[target].min() if event is None else event
        yield name, table.drop(target), table[target] == event, depth, support
    bits = np.random.default_rng(0).random((30_000, 37)) < 0.5
    yield "random bits", pl.DataFrame(bits[:, 1:]), pl.Series(bits[:, 0]), 3, 0.001
    for rows, values, depth in ((250_000, [2, 3, 4, 5, 7, 10, 16], 4), (10_000, [5] * 53, 3)):
        random = np.random.default_rng(rows)
        cause = random.random(rows)
        draws = (np.where(random.random(rows) < 0.2, cause, random.random(rows)) for _ in values)
        table = {
            f"c{at}": (own**2 * values[at]).astype(int).astype(str) for at, own in enumerate(draws)
        }
        events = pl.Series(random.random(rows) < 0.1 + 0.3 * cause)
        yield f"simulated, {rows:,} x {len(values)}", pl.DataFrame(table), events, depth, 0.001


def encoded(column):
    if column.dtype == pl.Boolean:
        return column
    return column.cast(pl.Enum(column.drop_nulls().unique().sort()))


def item_numbers(features):
    """One item for each value of each column."""
    codes = [own.to_physical().cast(pl.Int32).fill_null(-1).rank("dense") - 1 for own in features]
    firsts = np.cumsum([0] + [own.max() + 1 for own in codes])
    return (np.column_stack(codes) + firsts[:-1]).astype(np.int32), int(firsts[-1])


def pyfim_runs(parts, depth, support):
    lists = [part.tolist() for part in parts]
    for mine in (fim.eclat, fim.fpgrowth, fim.apriori):
        yield [partial(mine, rows, supp=100 * support, zmax=depth) for rows in lists]


def one_hot(items, kinds):
    table = np.zeros((len(items), kinds), np.uint8)
    np.put_along_axis(table, items, 1, axis=1)
    return table


def rusket_runs(parts, kinds, depth, support):
    """rusket's compiled functions, called directly."""
    dense, sparse = [], []
    for part in parts:
        limits = (ceil(support * len(part)), depth)
        starts = np.arange(0, part.size + 1, part.shape[1], dtype=np.int32)
        dense.append((one_hot(part, kinds), *limits))
        sparse.append((starts, part.ravel(), kinds, *limits))
    for algorithm in ("eclat", "fpgrowth"):
        for form, inputs in (("dense", dense), ("csr", sparse)):
            yield [partial(getattr(_rusket, f"{algorithm}_from_{form}"), *own) for own in inputs]


def rusket_public_runs(parts, kinds, depth, support):
    """The same counts through rusket's documented calls, which also build a frame of them."""
    tables = [one_hot(part, kinds).view(bool) for part in parts]
    for mine in (rusket.eclat, rusket.fpgrowth):
        yield [partial(mine, table, min_support=support, max_len=depth) for table in tables]


def fastest(runs):
    """The algorithm that is quickest on a first try."""
    return min((lambda both=both: [call() for call in both] for both in runs), key=once)


def pysubgroup_seconds(python, table, depth, support):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.parquet"
        table.with_columns(pl.exclude("y").cast(pl.String)).write_parquet(path)
        command = [python, "-W", "ignore", "-c", PYSUBGROUP, path, str(depth), str(support)]
        return float(subprocess.run(command, check=True, capture_output=True).stdout)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--pysubgroup", metavar="PYTHON", help="a Python that has pysubgroup")
    args, rows = parser.parse_args(), []
    for name, features, events, depth, support in cases(args.data):
        if args.quick:
            features, events, depth = features[::20], events[::20], 2
        features = pl.DataFrame([encoded(column) for column in features])
        table = features.with_columns(y=events)
        items, kinds = item_numbers(features)
        parts = [items, items[events.to_numpy()]]
        peers = [
            fastest(pyfim_runs(parts, depth, support)),
            fastest(rusket_public_runs(parts, kinds, depth, support)),
            fastest(rusket_runs(parts, kinds, depth, support)),
        ]
        find = partial(skewcube.find, table, "y", True, depth=depth, min_support=support, **GRID)
        ours, pyfim, public, direct = in_turns([find, *peers], 1 if args.quick else 2)
        context = args.pysubgroup and pysubgroup_seconds(args.pysubgroup, table, depth, support)
        ratios = [min(pyfim, public) / ours, min(pyfim, public, direct) / ours]
        rows.append([name, depth, ours, pyfim, public, direct, context or "-", *ratios])
        print(name, *(f"{own:.3g}" for own in (ours, pyfim, public, *ratios)), flush=True)
    means = [geometric_mean(row[place] for row in rows) for place in (-2, -1)]
    names = ["pyfim", "rusket", "rusket's kernels", "pysubgroup"]
    header = ["table", "depth", "find", *names, "times the faster peer", "times its kernels"]
    show(header, [*rows, ["geometric mean", *[""] * 6, *means]])


if __name__ == "__main__":
    main()
