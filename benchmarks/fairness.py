"""The fairness audit: its time beside fairlearn's, its false flags, its intervals and its power.

python benchmarks/fairness.py --data FOLDER [--only time|errors]
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import arguments, best, once, show

import skewcube

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from fair_tables import by_chance, by_people, confounded, coverage, logistic_p

audit = partial(skewcube.fairness, y_pred="selected")


def real_tables(folder):
    compas = pl.read_parquet(folder / "compas_binned.parquet")
    yield "COMPAS", compas.rename({"class": "truth", "predicted": "selected"})
    adult = pl.read_parquet(folder / "adult.parquet")
    scores = pl.read_parquet(folder / "adult_scores.parquet")["score"]
    labels = {"truth": pl.col("income") == ">50K", "selected": scores > 0.5}
    yield "Adult", adult.with_columns(**labels).drop("income", "split")


def times(name, table, bootstraps):
    from fairlearn import metrics

    names = ("selection_rate", "false_positive_rate", "false_negative_rate")
    theirs = once(
        lambda: metrics.MetricFrame(
            metrics={own: getattr(metrics, own) for own in names},
            y_true=table["truth"].to_numpy().astype(int),
            y_pred=table["selected"].to_numpy().astype(int),
            sensitive_features=table["race", "sex"].to_pandas(),
            n_boot=bootstraps,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        )
    )
    call = partial(audit, table, y_true="truth", groups=["race", "sex"])
    alone, whole = best(partial(call, contexts=False)), best(call)
    return [name, theirs, alone, f"{theirs / alone:,.0f}", whole, f"{theirs / whole:,.0f}"]


def false_flags(runs):
    five = partial(by_chance, rates=[0.15] * 5, shares=[0.5, 0.25, 0.15, 0.07, 0.03])
    for name, make, options in (
        ("two groups", partial(by_chance, rates=[0.1] * 2), {}),
        ("five uneven groups", five, {}),
        ("with sex, and three metrics", five, {"groups": ["group", "sex"], "y_true": "truth"}),
        ("survey weights", five, {"weights": "weight"}),
        ("80 people, 26 rows each", partial(by_people, rates=[0.3] * 2), {}),
    ):
        flags = [audit(make(seed), **{"groups": "group"} | options).flagged for seed in range(runs)]
        yield [name, f"{np.mean(flags):.1%}"]


def intervals(runs):
    for name, make, rates, options in (
        ("two equal groups", by_chance, [0.3] * 2, {}),
        ("six equal groups", by_chance, [0.3] * 6, {}),
        ("60%, 45% and 52%", by_chance, [0.6, 0.45, 0.52], {}),
        ("rare, in 300 rows", partial(by_chance, rows=300), [0.08, 0.04, 0.06], {}),
        ("survey weights", by_chance, [0.6, 0.45, 0.52], {"weights": "weight"}),
        ("a control", by_chance, [0.6, 0.45, 0.52], {"control": "years"}),
        ("80 people, 26 rows each", by_people, [0.4, 0.3], {}),
    ):
        tables = (make(seed, rates) for seed in range(runs))
        results = (audit(own, groups="group", contexts=False, **options) for own in tables)
        yield [name, f"{coverage(results, rates):.1%}"]


def power(runs):
    for kind in ("category", "number", "three numbers"):
        for effect in (0.0, 0.35):
            found = []
            for seed in range(runs):
                table, design = confounded(seed, kind, effect)
                call = partial(audit, table, groups="sex")
                alike = call(control=table.columns[1:-1])
                tested = alike.table["p_adjusted"].min() <= 0.05
                raw = call(contexts=False).flagged
                found.append([raw, alike.flagged, tested, logistic_p(table, design) <= 0.05])
            yield [kind, effect, *(f"{own:.1%}" for own in np.mean(found, axis=0))]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=["time", "errors"], help="run one part")
    parser.add_argument("--runs", type=int, default=1000, help="simulated tables for each figure")
    args = parser.parse_args()
    runs, bootstraps = (5, 2) if args.quick else (args.runs, 1000)
    if args.data and args.only != "errors":
        header = ["Table", "MetricFrame, s", "Table alone, s", "Times", "With contexts, s", "Times"]
        show(header, [times(*own, bootstraps) for own in real_tables(args.data)])
    if args.only != "time":
        show(["Fair decisions", "Runs with a flag"], list(false_flags(runs)))
        show(["True rates", "Intervals that cover"], list(intervals(runs)))
        header = ["Control", "Lost log odds", "Flagged without it", "Flagged", "p ≤ 0.05"]
        show([*header, "Logistic regression"], list(power(runs)))


if __name__ == "__main__":
    main()
