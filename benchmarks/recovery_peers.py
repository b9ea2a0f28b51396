"""Runs the peers for recovery.py, in their own environment.

Arguments: a CSV file, the least support, a JSON file to write, and the outcome columns.
Every peer searches to depth 3 with the same least support, for subgroups with more errors.
"""

import json
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import pandas as pd
import pysubgroup as ps
from divexplorer import DivergenceExplorer, DivergencePatternProcessor
from sliceline import Slicefinder

DEPTH, TOP = 3, 100


def pysubgroup(quality, features, errors, support):
    """Exhaustive search. The exponent 0.5 ranks as a binomial z-score does."""
    table = features.assign(error=errors)
    task = ps.SubgroupDiscoveryTask(
        table,
        ps.BinaryTarget("error", True),
        ps.create_selectors(table, ignore=["error"]),
        quality(0.5),
        result_set_size=TOP,
        depth=DEPTH,
        min_quality=0,
        constraints=[ps.MinSupportConstraint(int(support * len(table)))],
    )
    search = ps.Apriori()
    search.use_vectorization = quality is ps.StandardQF  # The other one fails with it.
    return [
        {own.attribute_name: own.attribute_value for own in subgroup.selectors}
        for _, subgroup in search.execute(task).to_descriptions()
    ]


def divexplorer(features, errors, support):
    """Its redundancy pruning at 0.02, then the patterns whose t is over 2, by falling t.

    It has no limit on depth, so longer patterns are dropped afterwards.
    """
    explorer = DivergenceExplorer(features.assign(error=errors.astype(int)))
    patterns = explorer.get_pattern_divergence(support, boolean_outcomes=["error"])
    patterns = patterns[patterns["length"] <= DEPTH]
    kept = DivergencePatternProcessor(patterns, "error").redundancy_pruning(0.02)
    kept = kept[(kept["error_div"] > 0) & (kept["error_t"] > 2)]
    ranked = kept.sort_values("error_t", ascending=False)["itemset"]
    return [dict(item.split("=", 1) for item in itemset) for itemset in ranked]


def sliceline(features, errors, support):
    """With alpha 0.99: at its default of 0.6, or at 0.95, the size term rules out small slices."""
    finder = Slicefinder(alpha=0.99, k=TOP, max_l=DEPTH, min_sup=support, verbose=False)
    finder.fit(features, errors.astype(float))
    return [
        {name: value for name, value in zip(features, row, strict=True) if value is not None}
        for row in finder.top_slices_
    ]


PEERS = {
    "pysubgroup, standard": partial(pysubgroup, ps.StandardQF),
    "pysubgroup, generalisation-aware": partial(pysubgroup, ps.GeneralizationAware_StandardQF),
    "DivExplorer": divexplorer,
    "sliceline": sliceline,
}


def main():
    warnings.simplefilter("ignore", RuntimeWarning)  # pysubgroup divides by empty subgroups.
    path, support, output, *outcomes = sys.argv[1:]
    table = pd.read_csv(path, keep_default_na=False)
    features = table.drop(columns=outcomes).astype(object)
    results = {}
    for name, peer in PEERS.items():
        # A small run first, so that no peer is charged for compiling.
        peer(features.iloc[:500, :3], table[outcomes[0]].to_numpy()[:500], 0.02)
        results[name] = []
        for outcome in outcomes:
            start = time.perf_counter()
            listed = peer(features, table[outcome].to_numpy(), float(support))
            results[name].append([listed, time.perf_counter() - start])
    Path(output).write_text(json.dumps(results))


if __name__ == "__main__":
    main()
