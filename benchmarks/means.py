"""False alarms and power of the test for a mean, on seeded simulated tables. Nothing is timed.

Each table has eight columns of three values. docs/false-alarms.md holds the results.
"""

import numpy as np
import polars as pl
from timing import arguments, show

import skewcube

PLANTED = "c0 = a and c1 = a"


def table(random, rows):
    codes = random.integers(3, size=(8, rows))
    columns = {f"c{place}": np.array(list("abc"))[own] for place, own in enumerate(codes)}
    return pl.DataFrame(columns), codes


def power(draw, factor, rows):
    def run(random):
        frame, codes = table(random, rows)
        raised = np.where((codes[0] == 0) & (codes[1] == 0), factor, 1.0)
        return PLANTED in map(str, skewcube.find(frame, draw(random, rows) * raised, threads=1))

    return run


def alarm(one, other, rows):
    """Two halves with the same mean, and another tail."""

    def run(random):
        half = random.random(rows) < 0.5
        frame = table(random, rows)[0].with_columns(half=half)
        target = np.where(half, one(random, rows), other(random, rows))
        return len(skewcube.find(frame, target, threads=1)) > 0

    return run


def spikes(chance):
    return lambda random, rows: (random.random(rows) < chance) / chance


def lognormal(sigma):
    return lambda random, rows: random.lognormal(-(sigma**2) / 2, sigma, rows)


def gamma(shape):
    return lambda random, rows: random.gamma(shape, 1 / shape, rows)


def normal(deviation):
    return lambda random, rows: random.normal(1, deviation, rows)


CASES = {
    ("gamma(4) raised 1.4 times, 1,000 rows", "found"): power(gamma(4), 1.4, 1000),
    ("lognormal raised 2 times, 2,000 rows", "found"): power(lognormal(1), 2, 2000),
    ("lognormal halved, 2,000 rows", "found"): power(lognormal(1), 0.5, 2000),
    ("exponential against 200 in 0.5% of rows, 2,000 rows", "false alarms"): alarm(
        gamma(1), spikes(0.005), 2000
    ),
    ("exponential against 50 in 2% of rows, 1,000 rows", "false alarms"): alarm(
        gamma(1), spikes(0.02), 1000
    ),
    ("lognormal of sigma 0.25 against 2, 2,000 rows", "false alarms"): alarm(
        lognormal(0.25), lognormal(2), 2000
    ),
    ("normal of deviation 1 against 10, 1,000 rows", "false alarms"): alarm(
        normal(1), normal(10), 1000
    ),
    ("lognormal of sigma 2 throughout, 500 rows", "false alarms"): alarm(
        lognormal(2), lognormal(2), 500
    ),
    ("exponential against 1,000 in 0.1% of rows, 2,000 rows", "false alarms"): alarm(
        gamma(1), spikes(0.001), 2000
    ),
}


def main():
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=500, help="tables of each sort")
    args, rows = parser.parse_args(), []
    for seed, (names, run) in enumerate(CASES.items()):
        random = np.random.default_rng(seed)
        share = np.mean([run(random) for _ in range(3 if args.quick else args.runs)])
        rows.append([*names, f"{share:.1%}"])
    show(["Case", "Result", "Share"], rows)


if __name__ == "__main__":
    main()
