"""ROC AUC of PIDScore and IsolationForest on labelled sets, with and without noise columns.

Each set is a Parquet file in DATA/anomaly with a column `is_anomaly`. Both detectors fit and score
the whole set without its labels. In alphabetical order, the first, third, fifth... sets were used
to choose the default, and the others were held out.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from timing import arguments, show

from skewcube import PIDScore

NOISE_COLUMNS = 50


def labelled_sets(data: Path | None, quick: bool) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each set's name, features and labels. Without a folder, two small synthetic sets."""
    if data is None:
        for seed in range(2):
            random = np.random.default_rng(seed)
            X = random.normal(size=(500, 3)) @ random.random((3, 6))
            X[:20] += random.normal(size=(20, 6))
            yield f"synthetic {seed}", X, np.arange(500) < 20
        return
    for path in sorted((data / "anomaly").glob("*.parquet"))[: 2 if quick else None]:
        frame = pl.read_parquet(path)
        yield path.stem, frame.drop("is_anomaly").to_numpy(), frame["is_anomaly"].to_numpy()


def aucs(X: np.ndarray, truth: np.ndarray, seeds: int) -> list[float]:
    """The default's AUC, and IsolationForest's mean over seeds."""
    forests = [auc(IsolationForest(random_state=seed), X, truth) for seed in range(seeds)]
    return [auc(PIDScore(), X, truth), float(np.mean(forests))]


def auc(model: PIDScore | IsolationForest, X: np.ndarray, truth: np.ndarray) -> float:
    return roc_auc_score(truth, -model.fit(X).score_samples(X))


def main() -> None:
    args = arguments(__doc__).parse_args()
    seeds = 1 if args.quick else 3
    names, results = [], []
    for name, X, truth in labelled_sets(args.data, args.quick):
        random, shape = np.random.default_rng(0), (len(X), NOISE_COLUMNS)
        names.append(name)
        results.append(
            [
                *aucs(X, truth, seeds),
                auc(PIDScore(depth=1), X, truth),
                auc(PIDScore(method="exact"), X, truth),
                *aucs(np.hstack([X, random.random(shape)]), truth, seeds),
                *aucs(np.hstack([X, random.standard_normal(shape)]), truth, seeds),
            ]
        )

    def line(name: str, rows: list[list[float]]) -> list[str]:
        return [name, *(f"{mean:.3f}" for mean in np.mean(rows, axis=0))]

    header = ["Default", "Forest", "Depth 1", "Exact"]
    header += ["Default, uniform noise", "Forest, uniform noise"]
    header += ["Default, Gaussian noise", "Forest, Gaussian noise"]
    halves = {"Choosing half": slice(0, None, 2), "Held-out half": slice(1, None, 2)}
    means = [line(label, results[half]) for label, half in halves.items()]
    show(["Mean", *header], [*means, line("All sets", results)])
    for label, half in halves.items():
        sets = zip(names[half], results[half], strict=True)
        show([label, *header], [line(name, [row]) for name, row in sets])


if __name__ == "__main__":
    main()
