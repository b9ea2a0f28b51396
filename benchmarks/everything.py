"""Every public feature, on a tiny input, a usual one and ten times that, with peak memory.

    python benchmarks/everything.py [--data FOLDER] [--only WORD]

Each cell is warm seconds and the peak megabytes of a fresh process, input included. Commands are
timed whole, start-up included. Growth is the time at ten times the size over the usual time.
"""

import re
import resource
import subprocess
import sys
import tempfile
from functools import partial
from operator import call
from pathlib import Path

import numpy as np
import polars as pl
from timing import arguments, best, in_child, peak_megabytes, show

import skewcube
from skewcube import fourier

SIZES = (1_000, 100_000, 1_000_000)


def mixed(rows, seed=0):
    """Twelve columns that lean on a common cause, with an outcome, a score and weights."""
    random = np.random.default_rng(seed)
    cause = random.normal(size=rows)
    table = {f"n{i}": cause * i / 4 + random.normal(size=rows) for i in range(5)}
    for index, values in enumerate((2, 3, 5, 8, 12, 30, 60)):
        codes = (random.zipf(1.5, rows) + (cause > 0.5) * (index % 2)) % values
        table[f"c{index}"] = "v" + pl.Series(codes).cast(pl.String)
    score = 1 / (1 + np.exp(1.5 - cause))
    outcome = {"y": random.random(rows) < score, "score": score, "guess": score > 0.4}
    return pl.DataFrame(table | outcome | {"w": random.lognormal(size=rows)})


FEATURES = [f"n{i}" for i in range(5)] + [f"c{i}" for i in range(7)]


def searching(change=None, target="y", **options):
    def case(rows):
        table = mixed(rows)
        features = table.select(FEATURES)
        features = change(features, np.random.default_rng(1)) if change else features
        extra = [name for name in (target, options.get("weights")) if name]
        return partial(skewcube.find, features.hstack(table.select(extra)), target, **options)

    return case


def many_categories(table, random):
    codes = {f"c{i}": random.zipf(1.2, len(table)) % (200 * i + 50) for i in range(10)}
    codes |= {"copy": codes["c5"], "region": codes["c5"] // 4}
    return pl.DataFrame(codes).cast(pl.String)


def all_numeric(table, random):
    noise = random.normal(size=(len(table), 20))
    return pl.DataFrame(noise + table["n4"].to_numpy()[:, None])


def heavy_missingness(table, random):
    return table.select(
        pl.when(pl.Series(random.random(len(table)) < 0.3)).then(name) for name in table.columns
    )


def duplicated(table, _random):
    return table.hstack(table.rename(lambda name: f"{name} again"))


def wide_booleans(table, random):
    return pl.DataFrame(random.integers(2, size=(len(table), 150), dtype=np.uint8).view(bool))


def rare_events(rows):
    table = mixed(rows)
    rare = table["score"] >= table["score"].quantile(0.998)
    return partial(skewcube.find, table.select(FEATURES), rare)


def auditing(metric, predicted):
    return lambda rows: partial(
        skewcube.audit, mixed(rows), "y", predicted, metric, columns=FEATURES
    )


def logged(rows):
    """The mixed table as a log: with times, users of uneven activity, tags and arms."""
    random, table = np.random.default_rng(2), mixed(rows)
    user, seconds = (rows // 20 * random.random(rows) ** 2).astype(int), 90 * 86_400
    at = np.datetime64("2024-01-01", "ms") + 1000 * np.sort(random.integers(seconds, size=rows))
    mood = (
        random.normal(size=rows)[user] + random.normal(size=90)[at.astype("M8[D]").view("i8") % 90]
    )
    return table.with_columns(
        at=at,
        user_id=user,
        arm=random.choice(["control", "trial"], rows),
        y=random.random(rows) < table["score"].to_numpy() * np.exp(0.3 * mood),
        spend=table["score"] * table["w"] * np.exp(0.3 * mood),
        tags=pl.concat_list("c2", "c4"),
        older=pl.col("score") ** 0.8,
    )


def on_log(ask, *arguments, **options):
    columns = [*FEATURES, "at", "tags"]
    return lambda rows: partial(ask, logged(rows), *arguments, columns=columns, **options)


def against_earlier(share):
    def ask(table, **options):
        split = int(len(table) * (1 - share))
        return skewcube.compare(table[split:], table[:split], **options)

    return ask


def after_search(use):
    def case(rows):
        table = mixed(rows)
        return partial(use, skewcube.find(table, "y", columns=FEATURES), table)

    return case


def saved_and_loaded(findings, _table):
    with tempfile.TemporaryDirectory() as folder:
        findings.save(f"{folder}/saved.json")
        skewcube.load(f"{folder}/saved.json")


def reported(findings, _table):
    with tempfile.TemporaryDirectory() as folder:
        findings.to_html(f"{folder}/report.html")


def plotted(findings, _table):
    from matplotlib import pyplot

    pyplot.close(findings.plot().figure)


def on_bits(use, columns):
    def case(rows):
        bits = np.random.default_rng(0).integers(2, size=(rows, columns), dtype=np.uint8).view(bool)
        noise = np.random.default_rng(1).random(rows) < 0.1
        return partial(use, bits, bits[:, 1] ^ bits[:, 7] ^ bits[:, 20] ^ noise)

    return case


def on_truth_table(use):
    return lambda rows: partial(
        use, np.random.default_rng(0).choice([-1.0, 1.0], 1 << (rows - 1).bit_length())
    )


def queried(rows):
    def sparse(x):
        return x[:, 0] * x[:, 3] - 0.5 * x[:, 1] * x[:, 2] * x[:, -1]

    return partial(fourier.goldreich_levin, sparse, max(10, rows // 500), 0.25)


def sampled(rows):
    psi = fourier.constructions.noisy_parity(max(5, rows // 5000), [1, 2], noise=0.1)
    return partial(skewcube.find_in_distribution, psi.sample, psi.n)


LIBRARY = {
    "find, target": searching(),
    "find, independent": searching(target=None),
    "find, uniform": searching(target=None, reference="uniform"),
    "find, numeric target": searching(target="score"),
    "find, weights": searching(weights="w"),
    "find, pandas": lambda rows: partial(
        skewcube.find, mixed(rows).to_pandas(), "y", columns=FEATURES
    ),
    "find, many categories": searching(many_categories),
    "find, all numeric": searching(all_numeric),
    "find, rare events": rare_events,
    "find, heavy missingness": searching(heavy_missingness),
    "find, duplicated columns": searching(duplicated),
    "find, 150 Booleans": searching(wide_booleans),
    "find, depth 5": searching(depth=5, bins=4),
    "find, very many findings": searching(alpha=None),
    "audit, false positive rate": auditing("false_positive_rate", "guess"),
    "audit, calibration": auditing("calibration", "score"),
    "compare": lambda rows: partial(
        skewcube.compare, mixed(rows // 2), mixed(rows // 2, 1), columns=FEATURES
    ),
    "units, a rate": on_log(skewcube.find, "y"),
    "units, a mean": on_log(skewcube.find, "spend"),
    "units, a ratio": on_log(skewcube.find, "spend", per="w"),
    "units, a forecast": on_log(skewcube.find, "spend", expected="w"),
    "units, no target": on_log(skewcube.find),
    "units, a treatment": on_log(skewcube.find, "y", treatment="arm"),
    "units, two models": on_log(skewcube.audit, "y", "score", "brier", baseline="older"),
    "units, a metric's change": on_log(against_earlier(0.5), target="y"),
    "units, a daily gate": on_log(against_earlier(1 / 90)),
    "fairness": lambda rows: partial(
        skewcube.fairness, mixed(rows), "guess", groups=["c0", "c2"], columns=FEATURES[:5]
    ),
    "inspect": lambda rows: partial(skewcube.inspect, mixed(rows)),
    "check": after_search(lambda findings, table: findings.check(table)),
    "explain": after_search(lambda findings, table: findings.explain("n4 >= 1 and c1 = v1", table)),
    "mask": after_search(lambda findings, table: findings[0].mask(table)),
    "to_polars": after_search(lambda findings, _: findings.to_polars()),
    "save and load": after_search(saved_and_loaded),
    "to_html": after_search(reported),
    "plot": after_search(plotted),
    "PIDScore": lambda rows: partial(
        lambda table: skewcube.PIDScore().fit(table).score_samples(table), mixed(rows)
    ),
    "heavy_coefficients": on_bits(lambda x, _: fourier.heavy_coefficients(x, 3, 0.3), 200),
    "learn_parity": on_bits(lambda x, y: fourier.learn_parity(x, y, 3, 0.1), 200),
    "LowDegreeClassifier": on_bits(
        lambda x, y: skewcube.LowDegreeClassifier(3).fit(x, y).predict(x), 24
    ),
    "walsh_hadamard": on_truth_table(fourier.walsh_hadamard),
    "BooleanFunction": on_truth_table(
        lambda values: skewcube.BooleanFunction.from_truth_table(values).influences()
    ),
    "goldreich_levin": queried,
    "find_in_distribution": sampled,
}
COMMANDS = {
    "skewcube find, CSV": "find table.csv --target y --exclude score guess w",
    "skewcube find --report": "find table.parquet --target y --exclude score guess w "
    "--report out.html",
    "skewcube audit": "audit table.parquet --y-true y --y-pred guess --exclude score w",
    "skewcube compare": "compare table.parquet table.csv",
    "skewcube check": "check saved.json table.parquet",
    "skewcube inspect": "inspect table.csv",
    "skewcube anomalies": "anomalies table.parquet",
    "skewcube spectrum": "spectrum table.parquet",
}
REAL = {"bank_marketing": "y", "mushroom": "class", "compas_binned": "class"}


def time_library(name, rows):
    return best(LIBRARY[name](rows), budget=0.5), peak_megabytes()


def time_command(name, folder):
    command = [sys.executable, "-m", "skewcube", *COMMANDS[name].split()]
    seconds = best(
        partial(subprocess.run, command, cwd=folder, check=True, capture_output=True), budget=0
    )
    return seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1000


def time_real(path, target, depth):
    return best(partial(skewcube.find, path, target, depth=depth), budget=0.5), peak_megabytes()


def write_files(folder, rows):
    table = mixed(rows)
    table.write_csv(folder / "table.csv")
    table.write_parquet(folder / "table.parquet")
    skewcube.find(table, "y", columns=FEATURES).save(folder / "saved.json")


def line(name, results):
    cells = [f"{seconds:.3g} s, {megabytes} MB" for seconds, megabytes in results]
    print(f"| {name} | {' | '.join(cells)} | {results[-1][0] / results[-2][0]:.1f} |", flush=True)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--only", metavar="PATTERN", default="", help="the features to time")
    args = parser.parse_args()
    sizes, wanted = (500, 1000) if args.quick else SIZES, re.compile(args.only).search
    apart, depths = (call, (1, 2)) if args.quick else (in_child, (3, 4, 5))
    show(["feature", *(f"{rows:,} rows" for rows in sizes), "growth"], [], end="")
    for name in filter(wanted, LIBRARY):
        line(name, [apart(time_library, name, rows) for rows in sizes])
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root) / str(rows) for rows in sizes]
        for folder, rows in zip(folders, sizes, strict=True):
            folder.mkdir()
            apart(write_files, folder, rows)
        for name in filter(wanted, COMMANDS):
            line(name, [in_child(time_command, name, folder) for folder in folders])
    if args.data:
        print()
        show(["table, from its file", *(f"depth {own}" for own in depths), "growth"], [], end="")
        for name in filter(wanted, REAL):
            path = args.data / f"{name}.parquet"
            line(name, [apart(time_real, path, REAL[name], depth) for depth in depths])


if __name__ == "__main__":
    main()
