"""How good the leads are, under default options. Nothing is timed.

    pip install -r benchmarks/requirements/leads.txt
    python -m venv peers && peers/bin/pip install -r benchmarks/requirements/leads_peers.txt
    python benchmarks/leads.py --data FOLDER --peers-python peers/bin/python

Each function below says what its table measures. The peers are optional.
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from timing import arguments, show

import skewcube

HAS_TREES = find_spec("lightgbm") is not None
USUAL, RAISED, PLANTED_ROWS = 0.1, 0.3, 20_000
SHAPES = (("set",), ("cut",), ("band",), ("negation", "cut"), ("set", "cut"), ("negation", "set"))
FLIGHT_COLUMNS = ("month", "hour", "carrier", "origin", "dest", "distance")
OUTCOMES = {
    "adult": pl.col("income") == ">50K",
    "bank_marketing": pl.col("y") == "yes",
    "flights": pl.col("arr_delay") > 15,
    "compas_binned": pl.col("class") == 1,
    "communities_crime": pl.col("ViolentCrimesPerPop"),
    "mushroom": pl.col("class") == pl.col("class").first(),
    "splice": pl.col("class") == pl.col("class").first(),
}


def real_table(folder, name):
    """A table's features, and its outcome as numbers."""
    table = pl.read_parquet(folder / f"{name}.parquet").with_columns(outcome=OUTCOMES[name])
    table = table.drop_nulls("outcome").drop(*OUTCOMES[name].meta.root_names())
    features = table.drop("outcome", "split", "predicted", strict=False)
    features = features.select(FLIGHT_COLUMNS) if name == "flights" else features
    texts = pl.col(pl.String, pl.Categorical).cast(pl.String).fill_null("unknown")
    return features.with_columns(texts), table["outcome"].cast(pl.Float64).to_numpy()


def condition_rows(random, column, form):
    if form in ("cut", "band"):
        values = column.to_numpy()
        low, high = np.sort(random.choice(values, 2))
        return (values >= low) & (values < high) if form == "band" else values >= high
    counts = column.value_counts().sort("count", column.name, descending=True)
    common = counts.filter(pl.col("count") >= len(column) / 100)[column.name].to_list()
    if form == "negation":
        return (column != common[random.integers(min(3, len(common)))]).to_numpy()
    chosen = random.permutation(common)[: random.integers(2, 6)]
    return column.is_in(chosen.tolist()).to_numpy()


def planted_slice(random, features, shape):
    """A slice of 3 to 35% of the rows, from which each condition keeps out a fair part."""
    numbers = [own.name for own in features if own.dtype.is_numeric() and own.n_unique() > 12]
    texts = [own.name for own in features if own.dtype == pl.String and own.n_unique() > 2]
    while True:
        names = [random.choice(numbers if form in ("cut", "band") else texts) for form in shape]
        masks = [
            condition_rows(random, features[name], form)
            for name, form in zip(names, shape, strict=True)
        ]
        rows = np.all(masks, axis=0)
        needed = len(shape) == 1 or all(rows.sum() < 0.8 * own.sum() for own in masks)
        if 0.03 < rows.mean() < 0.35 and needed and len(set(names)) == len(names):
            return rows


def tree_leaves(train, outcome, table, leaves, **settings):
    """Each row's leaf in one LightGBM tree, which may split a category into any two sets."""
    import lightgbm

    def coded(frame):
        columns = (
            frame[name].cast(pl.Enum(kinds[name])).to_physical() if name in kinds else frame[name]
            for name in frame.columns
        )
        return np.column_stack([own.cast(pl.Float64).to_numpy() for own in columns])

    kinds = {own.name: own.unique().sort() for own in table if own.dtype == pl.String}
    places = [table.columns.index(name) for name in kinds]
    settings |= {"num_leaves": leaves, "verbose": -1, "num_threads": 1}
    rows = lightgbm.Dataset(coded(train), outcome, categorical_feature=places)
    return lightgbm.train(settings, rows, 1).predict(coded(table), pred_leaf=True).ravel()


def tree_answers(features, events):
    """The leaves over three standard errors above the mean, strongest first, to depth 3."""
    leaves = tree_leaves(features, events, features, 8, max_depth=3)
    masks = [leaves == own for own in np.unique(leaves)]
    scores = [(events[own] - events.mean()).sum() / own.sum() ** 0.5 for own in masks]
    order = np.argsort(scores)[::-1]
    return [masks[at] for at in order if scores[at] > 3 * events.std()]


def peer_answers(python, features, outcomes):
    names = [f"outcome{at}" for at in range(len(outcomes))]
    with tempfile.TemporaryDirectory() as folder:
        table, output = Path(folder, "table.csv"), Path(folder, "masks.npz")
        features.with_columns(**dict(zip(names, outcomes, strict=True))).write_csv(table)
        script = Path(__file__).with_name("leads_peers.py")
        subprocess.run([python, script, table, output, *names], check=True, stdout=sys.stderr)
        with np.load(output) as masks:
            return {name: [[own] for own in masks[name]] for name in masks}


def planted(args):
    """One slice raised from 10% to 30% in real columns: the first answer's Jaccard index."""
    overlaps, counts = defaultdict(list), defaultdict(list)
    shapes, rows = SHAPES * max(1, args.runs // 50), 2000 if args.quick else PLANTED_ROWS
    for seed, name in enumerate(("adult", "bank_marketing", "flights")):
        random = np.random.default_rng([args.seed, seed])
        features = real_table(args.data, name)[0].sample(rows, seed=seed)
        slices = [planted_slice(random, features, shape) for shape in shapes]
        outcomes = [random.random(len(own)) < np.where(own, RAISED, USUAL) for own in slices]
        found = (skewcube.find(features, own, True).leads for own in outcomes)
        answers = {"skewcube": [[own.mask(features) for own in leads] for leads in found]}
        if HAS_TREES:
            answers["LightGBM tree"] = [tree_answers(features, own) for own in outcomes]
        if args.peers_python:
            answers |= peer_answers(args.peers_python, features, outcomes)
        for tool, lists in answers.items():
            for truth, masks in zip(slices, lists, strict=True):
                first = masks[0] if masks else ~truth
                overlaps[tool].append((first & truth).sum() / (first | truth).sum())
                counts[tool].append(len(masks))
    lines = []
    for tool, own in overlaps.items():
        listed = np.mean(counts[tool]) if tool in ("skewcube", "LightGBM tree") else "top 1 asked"
        lines.append([tool, *np.reshape(own, (-1, len(SHAPES))).mean(axis=0), np.mean(own), listed])
    show(["Tool", *map(" and ".join, SHAPES), "Mean Jaccard", "Answers a slice"], lines)


def many_valued(random, rows):
    return pl.DataFrame(
        {
            "state": random.integers(50, size=rows).astype(str),
            "product": random.zipf(1.3, rows).clip(max=2000).astype(str),
            "code": random.integers(200, size=rows),
            "income": random.lognormal(10, 1, rows).round(-2),
            "score": random.normal(size=rows),
            "plan": random.choice(list("abcd"), rows),
        }
    )


def false_alarms(args):
    """Tables of noise with many-valued columns: the share in which anything is found."""
    calls = {
        "rate of 10%": lambda table, draw: skewcube.find(table, draw < 0.1, True),
        "rate of 1%": lambda table, draw: skewcube.find(table, draw < 0.01, True),
        "skewed mean": lambda table, draw: skewcube.find(table, np.log(draw) ** 2),
        "compare": lambda table, draw: skewcube.compare(
            *map(table.filter, (draw < 0.3, draw > 0.3))
        ),
        "no target": lambda table, _: skewcube.find(table),
    }
    results = []
    for rows in (2000, 20_000):
        random = np.random.default_rng([args.seed, rows])
        tables = ((many_valued(random, rows), random.random(rows)) for _ in range(args.runs))
        alarms = [[bool(call(*own)) for call in calls.values()] for own in tables]
        results.append([f"{rows:,}", *(f"{own:.1%}" for own in np.mean(alarms, axis=0))])
    show(["Rows", *calls], results)


def coverage(args):
    """A faint slice: how often the first lead's interval holds the true value of its own rows."""
    results, rows = [], 5000
    for (measure, shift), off_grid in product((("rate", 0.09), ("mean", 0.26)), (False, True)):
        random, held = np.random.default_rng([args.seed, off_grid]), []
        for _ in range(4 * args.runs):
            table = pl.DataFrame({name: random.choice(list("wxyz"), rows) for name in "abcde"})
            table = table.with_columns(size=random.normal(size=rows))
            second = table["size"] > 0.45 if off_grid else table["b"] == "x"
            raised = shift * ((table["a"] == "w") & second).to_numpy()
            truth = raised + (USUAL if measure == "rate" else 0)
            drawn = random.random(rows) < truth if measure == "rate" else random.normal(truth)
            for lead in skewcube.find(table, drawn).leads[:1]:
                held.append(lead.interval[0] <= truth[lead.mask(table)].mean() <= lead.interval[1])
        shares = (f"{own:.0%}" for own in (len(held) / (4 * args.runs), np.mean(held or [np.nan])))
        results.append([measure, "off the grid" if off_grid else "on it", *shares, len(held)])
    show(["Measure", "Slice", "Power", "Interval holds the truth", "Leads"], results)


def explained(columns, outcome, is_train):
    """The variance of the other rows that least squares on the training rows explains."""
    design = np.column_stack([np.ones(len(outcome)), *columns])
    fitted = design @ np.linalg.lstsq(design[is_train], outcome[is_train])[0]
    return 1 - np.mean((outcome - fitted)[~is_train] ** 2) / outcome[~is_train].var()


def variance(args):
    """The k leads that are strongest alone, against a tree of k + 1 leaves, on held-out rows."""
    rows, ratios, sizes = [], [], (3, 5, 10)
    for name in OUTCOMES if HAS_TREES else ():
        features, outcome = real_table(args.data, name)
        is_train = np.random.default_rng(args.seed).random(len(outcome)) < 0.5
        train, seen = features.filter(is_train), outcome[is_train]
        leads = skewcube.find(train, seen, depth=2 if args.quick else 3).leads
        leads.sort(key=lambda own: -own.rows * (own.value - own.expected_value) ** 2)
        masks, pairs = [own.mask(features) for own in leads], []
        for size in sizes:
            leaves = tree_leaves(train, seen, features, size + 1)
            cells = [leaves == own for own in np.unique(leaves)]
            pairs.append([explained(own, outcome, is_train) for own in (masks[:size], cells)])
        rows.append([name, len(leads), *(f"{ours:.3f} / {theirs:.3f}" for ours, theirs in pairs)])
        ratios.append([ours / theirs for ours, theirs in pairs])
    if rows:
        rows.append(["mean ratio", "", *np.mean(ratios, axis=0)])
        show(["Table", "Leads", *(f"k = {own}: leads / tree" for own in sizes)], rows)


def causes_of(lead):
    """A set of values counts as one cause for each."""
    listed = [getattr(own, "values", None) or [own.value] for own in lead.conditions]
    columns = [own.column for own in lead.conditions]
    if any("except" in own.to_dict() for own in lead.conditions):
        return {frozenset({("no cause", str(lead))})}
    return {frozenset(zip(columns, values, strict=True)) for values in product(*listed)}


def forecasts(args):
    """Real volumes with planted causes: the leads against each case's list of causes."""
    cases = pl.read_parquet(args.data / "forecasts.parquet")
    right = listed = wanted = 0
    for case, causes in json.loads((args.data / "forecasts.json").read_text()).items():
        table = cases.filter(case=int(case)).drop("case")
        leads = skewcube.find(table, target="real", expected="predict", min_support=0).leads
        named = set().union(*map(causes_of, leads))
        right += len(named & {frozenset(own.items()) for own in causes})
        listed, wanted = listed + len(named), wanted + len(causes)
    show(
        ["Causes", "Named", "Right", "F1"], [[wanted, listed, right, 2 * right / (wanted + listed)]]
    )


def main():
    parts = {own.__name__: own for own in (planted, variance, forecasts, coverage, false_alarms)}
    parser = arguments(__doc__)
    parser.add_argument("--peers-python", metavar="PATH", help="the Python that has the peers")
    parser.add_argument("--runs", type=int, default=200, help="tables of each sort")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    args.runs = 1 if args.quick else args.runs
    for name in args.only:
        if args.data or name in ("coverage", "false_alarms"):
            parts[name](args)


if __name__ == "__main__":
    main()
