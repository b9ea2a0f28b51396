"""Time to fit and score with PIDScore, beside IsolationForest; and growth with the rows."""

import resource
import subprocess
import sys

import numpy as np
from anomaly_accuracy import labelled_sets
from sklearn.ensemble import IsolationForest
from timing import arguments, best, once, show

from skewcube import PIDScore

COLUMNS = 20


def linked_table(rows: int) -> np.ndarray:
    """Skewed columns that all depend on each other, so that every one gets its pairs."""
    random = np.random.default_rng(0)
    X = random.exponential(size=(rows, COLUMNS))
    X += random.exponential(size=(rows, 1))
    return X


def fit_and_score(model: PIDScore | IsolationForest, tables: list[np.ndarray]) -> None:
    for X in tables:
        model.fit(X).score_samples(X)


def compare(tables: list[np.ndarray], budget: float) -> list[float]:
    """Seconds for the default and for the forest on one core or all, whichever is quicker."""
    ours = best(lambda: fit_and_score(PIDScore(), tables), budget)
    forests = [IsolationForest(random_state=0, n_jobs=jobs) for jobs in (1, -1)]
    theirs = min(once(lambda forest=forest: fit_and_score(forest, tables)) for forest in forests)
    return [ours, theirs, theirs / ours]


def peak_megabytes(rows: int) -> float:
    """The peak of a fresh process that makes the table, fits it and scores it."""
    child = [sys.executable, __file__, "--peak-of", str(rows)]
    return float(subprocess.run(child, capture_output=True, check=True).stdout)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--peak-of", type=int, metavar="ROWS", help="print only the peak, in MB")
    args = parser.parse_args()
    if args.peak_of:
        fit_and_score(PIDScore(), [linked_table(args.peak_of)])
        unit = 1 if sys.platform == "darwin" else 1024
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)
        return

    sizes = [2_000, 4_000] if args.quick else [250_000, 500_000, 1_000_000]
    # Peaks come first: a child starts from the peak of its parent.
    peaks = [peak_megabytes(rows) for rows in sizes]
    budget = 0.0 if args.quick else 2.0
    tables = [X for _, X, _ in labelled_sets(args.data, args.quick)]
    fit_and_score(IsolationForest(), tables[:1])
    header = ["PIDScore, s", "IsolationForest, s", "Times faster"]
    show(["Fit and score", *header], [[f"{len(tables)} sets", *compare(tables, budget)]])
    lines = [
        [f"{rows:,}", *compare([linked_table(rows)], budget), round(peak)]
        for rows, peak in zip(sizes, peaks, strict=True)
    ]
    show([f"Rows of {COLUMNS} columns", *header, "PIDScore's peak, MB"], lines)


if __name__ == "__main__":
    main()
