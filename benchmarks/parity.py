"""Learning noisy parities: against a popcount scan, as columns grow, and finder by finder.

python benchmarks/parity.py --plot parity.png
"""

import tracemalloc
from functools import partial
from math import comb
from pathlib import Path
from statistics import mean

import numpy as np
from timing import arguments, best, once, show
from wide import fair_bits, full_pass

from skewcube import LimitError
from skewcube.fourier import heavy_coefficients, learn_parity
from skewcube.fourier.bits import pack_columns
from skewcube.fourier.heavy import plan_sizes

ROWS, NOISE, SCAN_ROWS = 4096, 0.1, 512
WIDTHS = {
    3: (1000, 2000, 4000, 8000),
    4: (500, 1000, 2000, 4000),
    5: (200, 300, 450, 700),
    6: (120, 180, 270, 400),
}
# (columns, degree, threshold): from strong and wide, where products should do best, to weak.
CONTESTS = [(20_000, 2, 0.9), (5000, 2, 0.5), (200, 3, 0.8), (60, 4, 0.8), (1000, 2, 0.2)]


def learning_times(columns, size, trials):
    """Seconds for each of several parities. The search ends at a random round, so they vary."""
    X, times = fair_bits(ROWS, columns), []
    for seed in range(trials):
        rng = np.random.default_rng([seed, columns])
        members = tuple(sorted(rng.choice(columns, size, replace=False).tolist()))
        y = np.bitwise_xor.reduce(X[:, members], axis=1) ^ (rng.random(ROWS) < NOISE)

        def learn(y=y, seed=seed, members=members):
            assert learn_parity(X, y, size, NOISE, seed=seed) == members

        times.append(once(learn))
    return times


def scan_rate(size, columns):
    """Sets a second, in a tiled popcount scan of 512 rows on all cores."""
    packed = pack_columns(fair_bits(SCAN_ROWS, columns))
    return comb(columns, size) / best(partial(full_pass, packed, SCAN_ROWS, size, 0.6), most=2)


def headline(columns, scanned, trials):
    times = learning_times(columns, 4, trials)
    scan = comb(columns, 4) / scan_rate(4, scanned)
    X = fair_bits(ROWS, columns)
    unrelated = np.random.default_rng(1).random(ROWS) < 0.5
    giving_up = once(partial(learn_parity, X, unrelated, 4, NOISE))
    tracemalloc.start()
    learning_times(columns, 4, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"Size 4, {columns} columns, {ROWS} rows, noise {NOISE}, {trials} parities; seconds.")
    print(f"The scan is extrapolated from {scanned} columns.\n")
    show(
        ["scan", "mean", "slowest", "times faster", "no parity", "peak MB"],
        [[scan, mean(times), max(times), scan / mean(times), giving_up, peak / 1e6]],
    )


def growth(widths, trials, plot):
    times = {
        size: [mean(learning_times(columns, size, trials)) for columns in widths[size]]
        for size in widths
    }
    slopes = {size: np.polyfit(np.log(widths[size]), np.log(times[size]), 1)[0] for size in widths}
    show(
        ["size", "columns: mean seconds", "fitted exponent", "scan", "paper"],
        [
            [
                size,
                ", ".join(f"{n}: {t:.3g}" for n, t in zip(widths[size], times[size], strict=True)),
                float(slopes[size]),
                size,
                0.8 * size,
            ]
            for size in widths
        ],
    )
    if plot:
        from matplotlib.figure import Figure

        axes = Figure(layout="constrained").subplots()
        for size in widths:
            label = f"size {size}: n^{slopes[size]:.1f} (scan n^{size}, paper n^{0.8 * size:.1f})"
            axes.loglog(widths[size], times[size], "o-", label=label)
        axes.set(xlabel="columns, n", ylabel="mean seconds", title=f"learn_parity, noise {NOISE}")
        axes.legend()
        axes.figure.savefig(plot)


def finders(contests, patience):
    """Complete lists. A finder that its plan expects to outlast `patience` is not run."""
    table = []
    for columns, degree, threshold in contests:
        X = fair_bits(ROWS, columns).copy()
        X[:, -1] = np.bitwise_xor.reduce(X[:, : degree - 1], axis=1)
        row = [columns, degree, threshold, plan_sizes(ROWS, columns, degree, threshold)[-1].name]
        for method in ("scan", "hashing", "matmul"):
            try:
                plans = plan_sizes(ROWS, columns, degree, threshold, method)
            except LimitError:
                row.append("refused")
                continue
            estimate = sum(plan.seconds for plan in plans)
            work = partial(heavy_coefficients, X, degree, threshold, method)
            taken = f"{once(work):.3g}" if estimate <= patience else "not run"
            row.append(f"{taken} ({estimate:.3g})")
        table.append(row)
    print("Seconds on all cores (the plan's estimate for one core)\n")
    show(["columns", "degree", "threshold", "auto", "scan", "hashing", "matmul"], table)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--plot", type=Path, help="where to save the plot of time against n")
    parser.add_argument("--trials", type=int, default=10, help="parities learned for each point")
    args = parser.parse_args()
    for method in ("scan", "hashing", "matmul"):  # Load the kernels.
        heavy_coefficients(fair_bits(ROWS, 10), 2, 0.5, method)
    if args.quick:
        headline(100, 40, 2)
        growth(dict.fromkeys(WIDTHS, (20, 30)), 1, args.plot)
        finders([(30, 2, 0.8)], 1)
    else:
        headline(2000, 600, 2 * args.trials)
        growth(WIDTHS, args.trials, args.plot)
        finders(CONTESTS, 12)
