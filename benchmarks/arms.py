"""False alarms and power of the measures in two arms, and root causes of real incidents.

python benchmarks/arms.py [--runs N] [--only alarms|mix|incidents|recovery|time] [--data FOLDER]

Recovery is set beside econml's and causalml's trees where they are installed.
"""

import json
from importlib.util import find_spec
from statistics import NormalDist, median
from time import perf_counter

import numpy as np
import polars as pl
from timing import arguments

import skewcube


def people(random, rows):
    """Four categories and two numbers."""
    table = {f"c{at}": random.integers(2 + at, size=rows).astype(str) for at in range(4)}
    return pl.DataFrame(table | {f"x{at}": random.random(rows).round(3) for at in range(2)})


def level(table):
    """Groups differ a great deal before any treatment."""
    return 1 + 3 * (table["c1"] == "0").to_numpy() + (table["x0"] > 0.7).to_numpy()


OUTCOMES = {
    "events, 4% to 20%": lambda random, mean: random.random(len(mean)) < 0.04 * mean,
    "events, 0.2% to 1%": lambda random, mean: random.random(len(mean)) < 0.002 * mean,
    "normal": lambda random, mean: mean + random.normal(size=len(mean)),
    "lognormal, sigma 1.5": lambda random, mean: mean * random.lognormal(0, 1.5, len(mean)),
    "0 for 97%, else lognormal": lambda random, mean: (
        mean * (random.random(len(mean)) < 0.03) * random.lognormal(size=len(mean))
    ),
}
NULLS = {
    "shuffled": lambda mean, treated: mean,
    "one shift": lambda mean, treated: mean + treated,
    "one factor": lambda mean, treated: mean * (1 + treated),
}


def alarms(runs, _data):
    print("Runs with any finding, of", runs, "(experiment / comparison)\n")
    print("| Outcome | Treated |", " | ".join(NULLS), "|\n|---|---|---|---|---|")
    for name, draw in OUTCOMES.items():
        for share in (0.5, 0.05, 0.95):
            cells = []
            for null in NULLS.values():
                counts = np.zeros(2, int)
                for seed in range(runs):
                    random = np.random.default_rng(seed)
                    table, treated = people(random, 20_000), random.random(20_000) < share
                    table = table.with_columns(y=draw(random, null(level(table), treated)))
                    counts += [
                        bool(skewcube.find(table, "y", treatment=treated)),
                        bool(
                            skewcube.compare(
                                table.filter(treated), table.filter(~treated), target="y"
                            )
                        ),
                    ]
                cells.append("{} / {}".format(*counts))
            print(f"| {name} | {share:.0%} |", " | ".join(cells), "|", flush=True)


def mix(runs, _data):
    named = 0
    for seed in range(runs):
        random = np.random.default_rng(seed)
        baseline, current = people(random, 20_000), people(random, 30_000)
        current = current.filter((current["c1"] == "0") | pl.Series(random.random(30_000) < 0.5))
        tables = (
            own.with_columns(y=random.random(len(own)) < 0.04 * level(own))
            for own in (current, baseline)
        )
        leads = skewcube.compare(*tables, target="y").leads
        named += [(str(own), own.kind) for own in leads] == [("c1 = 0", "mix")]
    print(f"A pure change of mix gave its one lead, as mix, in {named} runs of {runs}.")


def causes_of(finding):
    """A set of values counts as one cause a value."""
    causes = [{}]
    for own in finding.conditions:
        values = own.to_dict().get("values", [own.to_dict().get("value", str(own))])
        causes = [cause | {own.column: value} for cause in causes for value in values]
    return causes


def incidents(_runs, data):
    rows = pl.read_parquet(data / "incidents.parquet")
    labels, right, given, times = json.loads((data / "incidents.json").read_text()), 0, 0, []
    for name, truth in labels.items():
        own = rows.filter(incident=int(name))
        tables = [
            own.filter(kept).drop("incident", "minute")
            for kept in (own["minute"] == 0, own["minute"] < 0)
        ]
        started = perf_counter()
        leads = skewcube.compare(*tables, target="stalled", per="viewers").leads
        times.append(perf_counter() - started)
        causes = [cause for lead in leads[:1] if lead.skew > 0 for cause in causes_of(lead)]
        right, given = right + sum(cause in truth for cause in causes), given + len(causes)
    f1 = 2 * right / (given + sum(map(len, labels.values())))
    print(f"Incidents: F1 {f1:.3f}; median {1000 * median(times):.1f} ms an incident.")


def leaves_that_differ(leaves, outcome, treated):
    """A tree's leaves whose effect differs from the others', at 5% shared among the leaves."""
    bar, found = NormalDist().inv_cdf(1 - 0.025 / len(np.unique(leaves))), []
    for mask in (leaves == own for own in np.unique(leaves)):
        groups = [outcome[side & arm] for side in (mask, ~mask) for arm in (treated, ~treated)]
        if min(map(len, groups)) > 1:
            gap = np.dot([1, -1, -1, 1], [own.mean() for own in groups])
            found += [mask] * bool(gap > bar * sum(own.var() / len(own) for own in groups) ** 0.5)
    return found


def by_skewcube(table, outcome, treated):
    leads = skewcube.find(table, outcome, True, treatment=treated, direction="higher").leads
    return [own.mask(table) for own in leads]


def by_econml(table, outcome, treated):
    from econml.cate_interpreter import SingleTreeCateInterpreter
    from econml.dml import CausalForestDML
    from sklearn.dummy import DummyClassifier
    from sklearn.linear_model import LinearRegression

    features = table.to_dummies(pl.selectors.string()).to_numpy()
    models = {"model_y": LinearRegression(), "model_t": DummyClassifier()}
    forest = CausalForestDML(**models, discrete_treatment=True, min_samples_leaf=50, random_state=0)
    forest.fit(outcome.astype(float), treated, X=features)
    tree = SingleTreeCateInterpreter(max_depth=3, min_samples_leaf=100, random_state=0)
    leaves = tree.interpret(forest, features).tree_model_.apply(features)
    return leaves_that_differ(leaves, outcome, treated)


def by_causalml(table, outcome, treated):
    from causalml.inference.tree import UpliftTreeClassifier

    features = table.to_dummies(pl.selectors.string()).to_numpy()
    tree = UpliftTreeClassifier(control_name="0", max_depth=4, min_samples_leaf=100, random_state=0)
    tree.fit(features, treated.astype(int).astype(str), outcome.astype(int))
    leaves = np.unique(tree.predict(features), axis=0, return_inverse=True)[1].ravel()
    return leaves_that_differ(leaves, outcome, treated)


def recovery(runs, _data):
    methods = {"skewcube": by_skewcube, "econml": by_econml, "causalml": by_causalml}
    slices = [
        (pl.col("c2") == "1") & (pl.col("x1") > 0.5),
        (pl.col("c0") == "1") & (pl.col("c3") == "2"),
        pl.col("x1") < 0.15,
    ]
    print("| Method | Recovered | With a false group | With nothing planted |\n|---|---|---|---|")
    for name in filter(find_spec, methods):
        counts = np.zeros(3, int)
        for seed in range(runs):
            random = np.random.default_rng(seed)
            table, treated = people(random, 20_000), random.random(20_000) < 0.5
            planted = table.select(slices[seed % 3]).to_series().to_numpy()
            chance, draws = 0.05 * level(table) + 0.02 * treated, random.random(20_000)
            found = methods[name](table, draws < chance + 0.12 * treated * planted, treated)
            counts += [
                any((own & planted).sum() >= 0.8 * (own | planted).sum() for own in found),
                any((own & planted).sum() < 0.5 * own.sum() for own in found),
                bool(methods[name](table, draws < chance, treated)),
            ]
        print(f"| {name} |", " | ".join(f"{own} of {runs}" for own in counts), "|", flush=True)


def time(_runs, data):
    """Each two-arm call over the plain one on the same rows."""
    for name, targets in {
        "adult": ("income", "hours_per_week"),
        "bank_marketing": ("y", "balance"),
    }.items():
        table = pl.read_parquet(data / f"{name}.parquet")
        arm = np.random.default_rng(0).random(len(table)) < 0.5
        halves = table.filter(arm), table.filter(~arm)
        for target in targets:
            calls = {
                "find": lambda table=table, target=target: skewcube.find(table, target),
                "treatment": lambda table=table, target=target, arm=arm: skewcube.find(
                    table, target, treatment=arm
                ),
                "compare": lambda halves=halves, target=target: skewcube.compare(
                    *halves, target=target
                ),
            }
            seconds = dict.fromkeys(calls, np.inf)
            for key, call in [*calls.items()] * 2:
                started = perf_counter()
                call()
                seconds[key] = min(seconds[key], perf_counter() - started)
            ratios = (f"{key} {seconds[key] / seconds['find']:.2f}x" for key in list(calls)[1:])
            print(f"{name}, {target}: find {seconds['find']:.3f} s;", ", ".join(ratios))


if __name__ == "__main__":
    parts = {own.__name__: own for own in (alarms, mix, incidents, recovery, time)}
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--only", choices=parts)
    args = parser.parse_args()
    for name in [args.only] if args.only else parts:
        if args.data or name not in ("incidents", "time"):
            parts[name](1 if args.quick else args.runs, args.data)
