"""False alarms, power and interval coverage of every kind of test, on seeded simulated tables.

Nothing here is timed. docs/false-alarms.md describes the tables and holds the results.
"""

from dataclasses import dataclass
from itertools import combinations
from math import comb
from statistics import NormalDist

import numpy as np
import polars as pl
from timing import arguments, show

import skewcube

ROWS, VALUES, DEPTH, ALPHA = 4000, 4, 3, 0.05
NAMES = "abcd"
SHARES = np.array([0.3, 0.5, 0.17, 0.03])
PLANTED = "a = 0 and b = 0"
# The thresholds on skew are all but off, so that only the test holds back false alarms.
OPTIONS = {"min_skew": 0.001, "margin": 0, "categorical": list(NAMES), "threads": 1}
# Each kind of test, and the factor on the planted subgroup's share, rate or mean.
KINDS = {
    "independent": 2.5,
    "uniform": 2.0,
    "stated shares": 2.0,
    "target, rate 20%": 2.0,
    "target, rate 1%": 8.0,
    "compare": 2.0,
    "lognormal loss": 3.0,
    "calibration": 2.0,
}
PRODUCTS = ("independent", "uniform", "stated shares")
WEIGHTINGS = ("none", "lognormal", "by features", "by outcome", "by hidden stratum")


@dataclass
class Sample:
    codes: np.ndarray  # One row for each column.
    outcome: np.ndarray  # In a comparison, whether the row is current.
    predicted: np.ndarray
    weights: np.ndarray

    def keep(self, rows):
        return Sample(
            self.codes[:, rows], self.outcome[rows], self.predicted[rows], self.weights[rows]
        )

    @property
    def inside(self):
        return (self.codes[0] == 0) & (self.codes[1] == 0)


def population(kind, random, rows, factor):
    shares = np.full(VALUES, 1 / VALUES) if kind == "uniform" else SHARES
    draws = random.random((len(NAMES), rows))
    if kind not in PRODUCTS:  # Each column copies a shared cause in half of the rows.
        draws = np.where(random.random(draws.shape) < 0.5, random.random(rows), draws)
    codes = np.searchsorted(np.cumsum(shares)[:-1], draws)
    predicted = 0.5 * random.random(rows) ** (1 + codes[2])
    sample = Sample(codes, random.random(rows) < 0.5, predicted, np.ones(rows))
    raised = np.where(sample.inside, factor, 1.0)
    if kind in PRODUCTS or kind == "compare":
        thinned = random.random(rows) * factor > raised
        return sample.keep(~(thinned & sample.outcome if kind == "compare" else thinned))
    if kind == "lognormal loss":
        sample.outcome = raised * random.lognormal(0, 1.5, rows)
    else:
        rate = predicted if kind == "calibration" else 0.01 if kind.endswith(" 1%") else 0.2
        sample.outcome = random.random(rows) < raised * rate
    return sample


def draw(kind, weighting, random, factor):
    """A sample whose weighted shares, rates and means are the population's."""
    designed = weighting.startswith("by")
    sample = population(kind, random, ROWS * (3 if kind in PRODUCTS else 2) * 3**designed, factor)
    if designed:
        codes, outcome = sample.codes, sample.outcome
        weights = np.where(codes[0] == 0, 1.0, 4.0) * np.where(codes[2] == 2, 3.0, 1.0)
        if weighting == "by outcome":  # Events and large losses respond less often.
            hidden = outcome > 5 if kind == "lognormal loss" else outcome
            weights = np.where(codes[0] == 0, 1.0, 2.0) * np.where(hidden, 4.0, 1.0)
        elif weighting == "by hidden stratum":  # A few heavy rows hold many of the events.
            hidden = outcome > 5 if kind == "lognormal loss" else outcome
            weights = np.where(random.random(len(hidden)) < np.where(hidden, 0.5, 0.1), 20.0, 1.0)
        sample.weights = weights
        sample = sample.keep(random.random(len(weights)) * weights < 1)
    elif weighting == "lognormal":
        sample.weights = random.lognormal(0, 1, len(sample.weights))
    return sample.keep(slice(ROWS))


def ask(kind, sample, weighted):
    """The findings, and the arguments with which `explain` reads the same rows."""
    frame, options = pl.DataFrame(dict(zip(NAMES, sample.codes, strict=True))), dict(OPTIONS)
    if weighted:
        frame, options["weights"] = frame.with_columns(w=sample.weights), "w"
    if kind in PRODUCTS:
        stated = {name: dict(enumerate(SHARES)) for name in NAMES}
        reference = stated if kind == "stated shares" else kind
        return skewcube.find(frame, reference=reference, **options), {"data": frame}
    if kind == "compare":
        current, baseline = frame.filter(sample.outcome), frame.filter(~sample.outcome)
        rows = {"data": current, "baseline": baseline}
        return skewcube.compare(current, baseline, **options), rows
    frame = frame.with_columns(y=sample.outcome)
    if kind == "calibration":
        frame = frame.with_columns(p=sample.predicted)
        return skewcube.audit(frame, "y", "p", "calibration", **options), {"data": frame}
    event = None if kind == "lognormal loss" else True
    return skewcube.find(frame, "y", event, **options), {"data": frame}


def normal_alarm(kind, sample):
    """Whether a z-test inside each parent, with the same correction, reports anything."""
    weights, shape = sample.weights, (VALUES,) * len(NAMES)
    values = sample.outcome - (sample.predicted if kind == "calibration" else 0.0)
    cells = np.ravel_multi_index(sample.codes, shape)
    parts = (weights, weights**2, weights * values, weights * values**2)
    tables = np.stack([np.bincount(cells, own, np.prod(shape)).reshape(shape) for own in parts])

    def sums(kept):
        dropped = tuple(1 + axis for axis in range(len(NAMES)) if axis not in kept)
        return tables.sum(axis=dropped, keepdims=True)

    def share(axis):
        seen = sums([axis])[0] / weights.sum()
        fixed = {"uniform": np.full(VALUES, 1 / VALUES), "stated shares": SHARES}
        return fixed.get(kind, seen).reshape(seen.shape)

    def z(cube, parent):
        size, squares, total, _ = sums(cube)
        all_size, all_squares, all_total, all_second = sums(parent)
        if kind in PRODUCTS:
            chance = np.ones_like(size)
            for axis in set(cube) - set(parent):
                chance = chance * share(axis)
            return (size - chance * all_size) / np.sqrt(chance * (1 - chance) * all_squares)
        mean, part = all_total / all_size, size / all_size
        spread = (1 - part) ** 2 * squares + part**2 * (all_squares - squares)
        return (total - mean * size) / np.sqrt((all_second / all_size - mean**2) * spread)

    for size in range(1, DEPTH + 1):
        bar = -NormalDist().inv_cdf(ALPHA / (2 * DEPTH * comb(len(NAMES), size) * VALUES**size))
        for cube in combinations(range(len(NAMES)), size):
            parents = [own for kept in range(size) for own in combinations(cube, kept)]
            with np.errstate(divide="ignore", invalid="ignore"):
                scores = np.stack([z(cube, parent) for parent in parents])
            scores[~np.isfinite(scores)] = 0
            if (scores.min(axis=0) >= bar).any() or (scores.max(axis=0) <= -bar).any():
                return True
    return False


def planted_gaps(kind, sample):
    """The planted subgroup's weighted gap from the rest of each parent."""
    inside, weights = sample.inside, sample.weights
    tops, bottoms = weights * sample.outcome, weights
    if kind == "calibration":
        bottoms = weights * sample.predicted
    parents = (sample.codes[0] == 0, sample.codes[1] == 0, np.ones_like(inside))
    own, *rests = (
        tops[rows].sum() / bottoms[rows].sum()
        for rows in (inside, *(parent & ~inside for parent in parents))
    )
    return [own - rest for rest in rests]


def ceiling(gaps):
    """The power of a test that was told each gap's true variance, with the same correction."""
    bar = -NormalDist().inv_cdf(ALPHA / (2 * DEPTH * comb(len(NAMES), 2) * VALUES**2))
    return (gaps / gaps.std(axis=0) >= bar).all(axis=1).mean()


def true_value(kind, random):
    """The planted subgroup's share, rate or mean when nothing is planted."""
    everyone = population(kind, random, 2_000_000, 1.0)
    if kind in PRODUCTS or kind == "compare":
        return everyone.inside.mean()
    return everyone.outcome[everyone.inside].mean()


def trial(kind, weighting, random, truth):
    weighted = weighting != "none"
    noise = draw(kind, weighting, random, 1.0)
    findings, rows = ask(kind, noise, weighted)
    low, high = findings.explain(PLANTED, **rows, threads=1).interval
    raised = draw(kind, weighting, random, KINDS[kind])
    planted = ask(kind, raised, weighted)[0]
    columns = [{condition.column for condition in own.conditions} for own in planted]
    return (
        len(findings) > 0,
        normal_alarm(kind, noise),
        any(own > {"a", "b"} for own in columns),
        PLANTED in map(str, planted),
        low <= truth <= high,
        *planted_gaps(kind, raised),
    )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=500, help="tables of each sort")
    parser.add_argument("--only", default="", help="the tests whose names hold this text")
    args = parser.parse_args()
    rows = []
    for number, kind in enumerate(KINDS):
        truth = true_value(kind, np.random.default_rng(number))
        for place, weighting in enumerate(WEIGHTINGS):
            if args.only not in kind or (kind in PRODUCTS and weighting == "by outcome"):
                continue
            random = np.random.default_rng([number, place])
            runs = 3 if args.quick else args.runs
            results = np.array([trial(kind, weighting, random, truth) for _ in range(runs)])
            cells = [f"{rate:.1%}" for rate in results[:, :5].mean(axis=0)]
            cells.insert(4, "" if kind in PRODUCTS else f"{ceiling(results[:, 5:]):.1%}")
            rows.append([kind, weighting, *cells])
    headings = ["False alarms", "With a z-test", "False children", "Power", "Ceiling", "Coverage"]
    show(["Test", "Weights", *headings], rows)


if __name__ == "__main__":
    main()
