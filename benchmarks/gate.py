"""The drift gate on flights, under default options: false alarms, and planted faults caught.

python benchmarks/gate.py --data FOLDER

Each day is set against its previous 56. A fault counts as caught only if the alarm names it.
Nothing is timed. docs/drift.md holds the results.
"""

from datetime import date, datetime, timedelta
from itertools import pairwise

import numpy as np
import polars as pl
from timing import arguments, show

import skewcube

DAY = pl.date("year", "month", "day")
AMOUNTS = ("distance", "air_time", "dep_delay", "arr_delay")
CARRIERS = ("UA", "B6", "EV", "DL", "AA", "MQ", "US", "WN")


def changed(table, column, rows, value):
    own = pl.when(rows).then(value).otherwise(column).cast(table.schema[column]).alias(column)
    return table.with_columns(own), column


def other_units(table, random):
    column, factor = [("distance", 1.609), ("air_time", 60), ("air_time", 1 / 60)][
        random.integers(3)
    ]
    airport = pl.col("origin") == str(random.choice(["EWR", "JFK", "LGA"]))
    return changed(table, column, airport, pl.col(column) * factor)


def sentinel(table, random):
    rows = pl.Series(random.permutation(table.height) < 0.02 * table.height)
    return changed(table, str(random.choice(AMOUNTS)), rows, int(random.choice([-9999, 9999])))


def renamed(table, random):
    column = str(random.choice(["carrier", "origin", "dest"]))
    common = table.group_by(column).len().sort("len", column, descending=True)[column][:8]
    old = str(random.choice(common))
    return changed(table, column, pl.col(column) == old, pl.lit(old.lower()))


def nulls(table, random):
    column = str(random.choice([*AMOUNTS, "tailnum", "dep_time"]))
    return changed(table, column, pl.col("carrier") == str(random.choice(CARRIERS)), None)


def dropped(table, random):
    column = str(random.choice(table.columns))
    return table.drop(column), column


FAULTS = {
    "other units at one airport": other_units,
    "a sentinel in 2% of rows": sentinel,
    "a renamed category": renamed,
    "nulls for one carrier": nulls,
    "a dropped column": dropped,
    "doubled rows": lambda table, random: (pl.concat([table, table]), None),
}


def days_of(flights, step):
    """Each day with its rows and its baseline."""
    for number in range(56, 365, step):
        day = date(2013, 1, 1) + timedelta(number)
        before = DAY.is_between(day - timedelta(56), day, closed="left")
        yield day, flights.filter(day == DAY), flights.filter(before)


def named(findings):
    """The columns that an alarm names, with None for the row count."""
    conditions = (own for finding in findings for own in finding.conditions)
    return {own.column for own in (*conditions, *findings.changes)}


def untouched(flights, step):
    alarms, days = [], 0
    for day, current, baseline in days_of(flights, step):
        findings, days = skewcube.compare(current, baseline), days + 1
        if said := [*findings.changes, *findings.leads]:
            cancelled = current["dep_time"].null_count() / current.height
            late = f"{current['dep_delay'].mean():.0f}"
            alarms.append([f"{day:%a %d %b}", f"{cancelled:.0%}", late, str(said[0])])
    show(["Day", "Cancelled", "Mean delay", "First lead or change"], alarms)
    print(f"{len(alarms)} of {days} untouched days alarm.\n")


def other_spans(flights, step):
    """Untouched weeks against 13, and hours against 14 days."""
    hour, rows = DAY.cast(pl.Datetime) + pl.duration(hours="hour"), []
    first = datetime(2013, 1, 1)
    for name, length, history, stride in (("weeks", 168, 2184, 168), ("hours", 1, 336, 53)):
        alarms = []
        for start in range(history, 365 * 24 - length, stride * step):
            ends = [first + timedelta(hours=start + own) for own in (-history, 0, length)]
            baseline, current = (
                flights.filter(hour.is_between(*own, closed="left")) for own in pairwise(ends)
            )
            if current.height:
                alarms.append(bool(named(skewcube.compare(current, baseline))))
        rows.append([name, f"{sum(alarms)} of {len(alarms)}"])
    show(["Untouched", "Alarms"], rows)


def planted(flights, step):
    random, rows = np.random.default_rng(0), []
    for name, plant in FAULTS.items():
        caught = []
        for _, current, baseline in days_of(flights, step):
            damaged, column = plant(current, random)
            caught.append(column in named(skewcube.compare(damaged, baseline)))
        rows.append([name, f"{sum(caught)} of {len(caught)}"])
    show(["Fault", "Caught"], rows)


if __name__ == "__main__":
    parser = arguments(__doc__)
    args = parser.parse_args()
    if args.data is None:
        parser.error("give --data, the folder that holds flights.parquet")
    table = pl.read_parquet(args.data / "flights.parquet")
    untouched(table, 150 if args.quick else 1)
    planted(table, 310 if args.quick else 8)
    other_spans(table, 50 if args.quick else 1)
