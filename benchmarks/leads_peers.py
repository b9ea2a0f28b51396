"""Runs pysubgroup and AIF360's MDSS for leads.py, in their own environment.

Arguments: a CSV file, a NumPy file to write, and the outcome columns. Each peer's first answer is
saved as a mask of rows for each outcome.
"""

import logging
import sys
import warnings

import numpy as np
import pandas as pd
import pysubgroup as ps

BINS = 10


def pysubgroup(features, events):
    """Beam search to depth 3, over values, negated values, deciles and one-sided cuts at them."""
    table = features.assign(event=events)
    selectors = ps.create_selectors(table, nbins=BINS, intervals_only=False, ignore=["event"])
    equalities = [own for own in selectors if isinstance(own, ps.EqualitySelector)]
    task = ps.SubgroupDiscoveryTask(
        table,
        ps.BinaryTarget("event", True),
        selectors + [ps.NegatedSelector(own) for own in equalities],
        ps.StandardQF(0.5),
        result_set_size=1,
        depth=3,
    )
    return ps.BeamSearch().execute(task).to_descriptions()[0][1].covers(table)


def mdss(features, events):
    """A scan over sets of values, with numbers in deciles and BIC's penalty for each value."""
    from aif360.detectors.mdss_detector import bias_scan

    binned = features.apply(
        lambda own: pd.qcut(own, BINS, duplicates="drop") if own.dtype != object else own
    ).astype(str)
    subset, _ = bias_scan(
        binned,
        pd.Series(events.astype(int)),
        favorable_value=1,
        overpredicted=False,
        num_iters=3,
        penalty=np.log(len(events)) / 2,
    )
    held = [binned[name].isin(values) for name, values in subset.items()]
    return np.all([np.ones(len(events), bool), *held], axis=0)


def main():
    warnings.simplefilter("ignore")
    logging.disable()  # AIF360 lists the optional packages that it lacks.
    path, output, *outcomes = sys.argv[1:]
    table = pd.read_csv(path, keep_default_na=False)
    features = table.drop(columns=outcomes)
    features = features.astype(dict.fromkeys(features.select_dtypes(exclude="number"), object))
    masks = {
        name: [peer(features, table[own].to_numpy()) for own in outcomes]
        for name, peer in {"pysubgroup": pysubgroup, "AIF360 MDSS": mdss}.items()
    }
    np.savez(output, **masks)


if __name__ == "__main__":
    main()
