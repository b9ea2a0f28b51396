"""Slices planted in Adult's real columns: who recovers them, and how much must a user read?

Errors are simulated at 10%, and at 25 to 35% in five slices of one to three conditions. On
noise they are 10% everywhere. A slice is recovered when its exact conditions are listed. "Rows
to read" is the place in the list of the last slice recovered. pysubgroup and sliceline are
asked for their best 100; recovery_peers.py has each peer's settings.

    python -m venv peers && peers/bin/pip install -r benchmarks/requirements/recovery.txt
    python benchmarks/recovery.py --data FOLDER --peers-python peers/bin/python
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import arguments, best, show

import skewcube

SUPPORT, USUAL = 0.01, 0.1
PLANTED = [
    ({"workclass": "State-gov"}, 0.25),
    ({"occupation": "Sales", "sex": "Female"}, 0.3),
    ({"education": "Masters", "age": "46-55"}, 0.35),
    ({"marital_status": "Divorced", "hours_per_week": "41-50"}, 0.3),
    ({"age": "26-35", "education": "HS-grad", "occupation": "Craft-repair"}, 0.35),
]


def simulated(features, seeds):
    """For each seed, errors with the slices planted; then as many with nothing planted."""
    chance = np.full(features.height, USUAL)
    for conditions, rate in PLANTED:
        inside = np.all([features[name].to_numpy() == own for name, own in conditions.items()], 0)
        chance[inside] = np.maximum(chance[inside], rate)
    random = np.random.default_rng(0)
    return {
        f"{name}{seed}": random.random(features.height) < rate
        for name, rate in (("planted", chance), ("noise", USUAL))
        for seed in range(seeds)
    }


def ours(features, outcomes):
    results = {"skewcube, leads": [], "skewcube, all findings": []}
    for errors in outcomes.values():
        options = {"min_support": SUPPORT, "direction": "higher", "threads": 1}
        search = partial(skewcube.find, features, errors, True, **options)
        findings, seconds = search(), best(lambda search=search: list(search()), budget=0.3)
        for runs, shown in zip(results.values(), (findings.leads, findings), strict=True):
            runs.append([[{c.column: c.value for c in own.conditions} for own in shown], seconds])
    return results


def peers(python, features, outcomes):
    with tempfile.TemporaryDirectory() as folder:
        table, output = Path(folder, "table.csv"), Path(folder, "results.json")
        features.with_columns(**outcomes).write_csv(table)
        script = Path(__file__).with_name("recovery_peers.py")
        command = [python, script, table, str(SUPPORT), output, *outcomes]
        subprocess.run(command, check=True, stdout=sys.stderr)
        return json.loads(output.read_text())


def summary(runs):
    lists, seconds = zip(*runs, strict=True)
    planted, noise = lists[: len(lists) // 2], lists[len(lists) // 2 :]
    places = [[own.index(cube) + 1 for cube, _ in PLANTED if cube in own] for own in planted]
    means = [
        [len(own) for own in places],
        [max(own, default=np.nan) for own in places],
        [len(own) for own in planted],
        [len(own) for own in noise],
        seconds[: len(planted)],
    ]
    return [float(np.mean(own)) for own in means]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--peers-python", metavar="PATH", help="the Python that has the peers")
    parser.add_argument("--seeds", type=int, default=2, help="draws of the errors")
    args = parser.parse_args()
    if args.data is None:
        parser.error("give --data, the folder that holds adult_errors_binned.parquet")
    features = pl.read_parquet(args.data / "adult_errors_binned.parquet").drop("y")
    if args.quick:
        features = features.select(sorted({name for own, _ in PLANTED for name in own})).head(8000)
    outcomes = simulated(features, 1 if args.quick else args.seeds)
    results = ours(features, outcomes)
    if args.peers_python:
        results |= peers(args.peers_python, features, outcomes)
    header = [f"Recovered of {len(PLANTED)}", "Rows to read", "Rows listed", "Listed on noise"]
    show(["Tool", *header, "Seconds"], [[name, *summary(runs)] for name, runs in results.items()])


if __name__ == "__main__":
    main()
