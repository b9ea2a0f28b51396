"""False alarms and power where rows come in units, under default options. Nothing is timed.

python benchmarks/units.py --data FOLDER

Each unit gets four random traits, and each row two features of its own. A false alarm is a finding
that names a trait. docs/false-alarms.md holds the results.
"""

from itertools import product

import numpy as np
import polars as pl
from timing import arguments, show

import skewcube

TRAITS = ("plan", "region", "channel", "tier")
# The units, their mean rows, and the spread of the logarithm of their sizes.
DESIGNS = [
    (30, 1000, 0),
    (30, 100, 1.5),
    (100, 30, 1.5),
    (400, 10, 0),
    (1000, 2, 0),
    (10_000, 4, 1.5),
    (50_000, 6, 2.5),
]
EFFECTS = {
    "normal": lambda random, units: random.normal(size=units),
    "skewed": lambda random, units: random.lognormal(size=units) - 1.6,
    "3% broken": lambda random, units: 6.0 * (random.random(units) < 0.03) - 1,
}
OUTCOMES = ("rate", "mean", "no target")


def panel(random, design, effect, outcome, shift=0.0):
    """`shift` is added to the effect of the units with plan = a."""
    units, rows, spread = design
    sizes = np.rint(rows * random.lognormal(-(spread**2) / 2, spread, units)).clip(2, 1000)
    owners = np.repeat(np.arange(units), sizes.astype(int))
    traits = random.integers([[4], [4], [3], [2]], size=(4, units))
    level = (EFFECTS[effect](random, units) + shift * (traits[0] == 0))[owners]
    table = {"who": random.permutation(units)[owners]}
    table |= {
        name: np.array(list("abcd"))[own[owners]] for name, own in zip(TRAITS, traits, strict=True)
    }
    table |= {name: random.choice(list("xyz"), len(owners)) for name in ("page", "step")}
    noise = random.logistic(size=len(owners))
    if outcome == "no target":
        return pl.DataFrame(table | {"y": np.where(level + noise > 1, "yes", "no")}), None
    return pl.DataFrame(
        table | {"y": level + noise > 1 if outcome == "rate" else level + noise}
    ), "y"


def named(findings, columns):
    cubes = ({condition.column for condition in own.conditions} for own in findings)
    return any(cube & set(columns) and "who" not in cube for cube in cubes)


def false_alarms(runs):
    rows = []
    for seed, design in enumerate(DESIGNS):
        for effect in EFFECTS:
            random, shares = np.random.default_rng([seed, len(effect)]), []
            for outcome in OUTCOMES:
                tables = (panel(random, design, effect, outcome) for _ in range(runs))
                shares.append(np.mean([named(skewcube.find(*own), TRAITS) for own in tables]))
            sizes = f"{design[1]:,}" + (", very uneven" if design[2] else "")
            rows.append([f"{design[0]:,}", sizes, effect, *(f"{own:.1%}" for own in shares)])
    show(["Units", "Rows each", "Unit effects", *OUTCOMES], rows)


def power(runs):
    """Beside a search of one row for each unit, which holds its mean.

    Those means vary less than rows, so the default `min_skew` asks a smaller gap of them. The last
    two columns lower it, and leave only the tests to compete.
    """
    rows = []
    for design, shift in zip(DESIGNS, (3, 3.5, 1.7, 0.8, 0.7, 0.35, 0.06), strict=True):
        for outcome in OUTCOMES[:2]:
            random, found = np.random.default_rng(design[0]), []
            for _ in range(runs):
                table = panel(random, design, "normal", outcome, shift)[0]
                means = table.group_by("who", *TRAITS).agg(pl.col("y").mean()).drop("who")
                asked = product(({}, {"min_skew": 0.05}), (table, means))
                found.append([named(skewcube.find(own, "y", **k), ["plan"]) for k, own in asked])
            shares = (f"{own:.0%}" for own in np.mean(found, axis=0))
            rows.append(
                [
                    f"{design[0]:,}",
                    f"{design[1]:,}" + ", very uneven" * bool(design[2]),
                    outcome,
                    *shares,
                ]
            )
    found = ["Found", "On one row a unit", "Found at min_skew 0.05", "On one row a unit"]
    show(["Units", "Rows each", "Measure", *found], rows)


def real_tables(folder, runs):
    flights = pl.read_parquet(folder / "flights.parquet").with_columns(
        date=pl.date("year", "month", "day"), late=pl.col("arr_delay") > 15
    )
    flights = flights.select("date", "hour", "carrier", "origin", "distance", "late")
    days, random, alarms = flights["date"].dt.ordinal_day().to_numpy(), np.random.default_rng(0), []
    for _ in range(runs):
        lettered = flights.with_columns(letter=random.choice(list("abcd"), 366)[days])
        alarms.append(
            [
                named(skewcube.find(lettered, "late", unit=unit), ["letter"])
                for unit in ("auto", None)
            ]
        )
    shares = [f"{own:.0%}" for own in np.mean(alarms, axis=0)]
    show(["Flights, a random letter for each day", "With unit=None"], [shares])
    rows = []
    for name, target in {
        "adult": "income",
        "bank_marketing": "y",
        "mushroom": "class",
        "splice": None,
        "compas_binned": "class",
        "communities_crime": "ViolentCrimesPerPop",
    }.items():
        table = pl.read_parquet(folder / f"{name}.parquet")
        findings = skewcube.find(table, target, depth=2)
        kept = [
            len(skewcube.find(table, target, depth=2, unit=random.integers(units, size=len(table))))
            for units in (30, 400)
        ]
        taken = ", ".join(own["noun"] for own in findings.header["units"]) or "none"
        rows.append([name, taken, len(findings), *kept])
    show(["Table", "Unit taken", "Findings", "Across 30 harmless units", "Across 400"], rows)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=200, help="tables of each sort")
    args = parser.parse_args()
    runs = 1 if args.quick else args.runs
    if args.data:
        real_tables(args.data, runs // 2 + 1)
    power(runs)
    false_alarms(runs)


if __name__ == "__main__":
    main()
