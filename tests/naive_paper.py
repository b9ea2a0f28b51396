"""The paper's definitions by brute force, and its Algorithms 1 and 2 as they are printed.

A cube is a frozenset of (variable, sign) pairs.
"""

from itertools import combinations, product
from math import comb, sqrt

import numpy as np

import skewcube
from skewcube.fourier.distributions import Distribution

METHODS = ["exhaustive", "fourier"]


def weighted(*weights):
    """A distribution from its weights on (+, −), or on (++, +−, −+, −−), and so on."""
    n = len(weights).bit_length() - 1
    return Distribution(list(product((1, -1), repeat=n)), weights)


def random_distribution(seed, n=4):
    rng = np.random.default_rng(seed)
    weights = rng.integers(0, 6, 2**n) * (rng.random(2**n) < rng.uniform(0.2, 1))
    weights[rng.integers(2**n)] += 1
    return weighted(*weights)


def cube(signs):
    """From a pattern such as "+.-", where a dot is a free variable."""
    return frozenset((i, int(f"{sign}1")) for i, sign in enumerate(signs) if sign != ".")


def subsets(items, sizes):
    return [subset for size in sizes for subset in combinations(items, size)]


def cubes_on(variables):
    signs = product((1, -1), repeat=len(variables))
    return [frozenset(zip(variables, each, strict=True)) for each in signs]


def all_cubes(n, depth):
    return [c for variables in subsets(range(n), range(1, depth + 1)) for c in cubes_on(variables)]


def parents(c):
    return [frozenset(kept) for kept in subsets(c, range(len(c)))]


def minimal_cubes(psi, depth, min_skew, margin, minimality="fixed"):
    """Each minimal skewed cube with its skew. Pass Fractions, so that ties are exact."""
    skews = {c: psi.skew(dict(c)) for c in [frozenset(), *all_cubes(psi.n, depth)]}

    def is_minimal(c):
        sign = 1 if skews[c] > 0 else -1
        allowed = (1 - margin) * (min_skew if minimality == "fixed" else abs(skews[c]))
        return minimality == "none" or all(sign * skews[d] <= allowed for d in parents(c))

    return {c: skew for c, skew in skews.items() if abs(skew) >= min_skew and is_minimal(c)}


def listed(findings):
    """The cubes of a result, with their skews."""
    saved = findings.to_dict()
    assert saved["complete"]
    cubes = {}
    for finding in saved["findings"]:
        pairs = ((int(c["column"][1:]), -1 if c["value"] else 1) for c in finding["conditions"])
        cubes[frozenset(pairs)] = finding["skew"]
    assert len(cubes) == len(saved["findings"])
    return cubes


def found(psi, depth, min_skew, margin, method, minimality="fixed"):
    """What `skewcube.find` lists when it takes the points as the exact distribution."""
    findings = skewcube.find(
        psi.points,
        counts=psi.counts,
        reference="uniform",
        depth=depth,
        min_skew=float(min_skew),
        margin=float(margin),
        minimality=minimality,
        method=method,
        alpha=None,
        min_support=0,
    )
    assert findings.method == method
    return listed(findings)


def printed_find_skew(psi, depth, min_skew, margin, sign, smallest=1, node=frozenset()):
    """Every cube that Algorithm 1 (sign +1) or 2 (sign −1) returns, over all its guesses."""
    skew, left = psi.skew(dict(node)), depth - len(node)
    if sign * skew > min_skew * (1 - margin):
        return [node]
    if left == 0 or (sign > 0 and 1 + skew < (1 + min_skew) / 2**left):
        return []
    free = [i for i in range(psi.n) if i not in dict(node)]
    inside = psi.restrict(dict(node))
    gap = margin * (sqrt(min_skew) if sign > 0 else min_skew)
    return [
        result
        for places in subsets(range(len(free)), range(smallest, left + 1))
        if abs(inside.coefficient(places)) >= gap / (left * comb(left, len(places)))
        for more in cubes_on([free[place] for place in places])
        for result in printed_find_skew(psi, depth, min_skew, margin, sign, smallest, node | more)
    ]
