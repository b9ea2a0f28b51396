"""Slow and obvious versions of the heavy coefficients and the minimal skewed cubes."""

from fractions import Fraction
from itertools import combinations, product
from math import prod

import numpy as np


def coefficients(bits, degree, threshold):
    """Every coefficient of 1 to `degree` columns that reaches the threshold."""
    signs = 1 - 2 * bits.astype(np.int64)
    found = {}
    for size in range(1, degree + 1):
        for members in combinations(range(bits.shape[1]), size):
            total = int(signs[:, members].prod(axis=1).sum())
            if abs(total) >= Fraction(str(threshold)) * len(bits):
                found[members] = total / len(bits)
    return found


def skews(bits, shares, depth):
    """The exact skew of every cube that the reference allows, keyed by (column, value) pairs."""
    found = {(): Fraction(0)}
    for size in range(1, depth + 1):
        for members in combinations(range(bits.shape[1]), size):
            cells = np.bincount(bits[:, members] @ 2 ** np.arange(size)[::-1], minlength=2**size)
            for values, rows in zip(product((0, 1), repeat=size), cells.tolist(), strict=True):
                cube = tuple(zip(members, values, strict=True))
                due = prod(shares[column] if bit else 1 - shares[column] for column, bit in cube)
                if due:
                    found[cube] = Fraction(rows, len(bits)) / due - 1
    return found


def minimal_sets(skew, min_skew, margin, minimality, direction):
    """The columns of every minimal cube, by the definition."""
    found = set()
    for cube, own in skew.items():
        sign = 1 if own > 0 else -1
        if abs(own) < min_skew or direction == ("lower" if sign > 0 else "higher"):
            continue
        bar = (1 - margin) * (abs(own) if minimality == "relative" else min_skew)
        parents = (parent for size in range(len(cube)) for parent in combinations(cube, size))
        if all(sign * skew[parent] <= bar for parent in parents):
            found.add(tuple(column for column, _ in cube))
    return found


def fair_bits(rows, columns, seed=0):
    return np.random.default_rng(seed).integers(0, 2, (rows, columns), dtype=np.uint8).view(bool)


def plant_parity(bits, members, coefficient, seed=0):
    """Rewrite the last of `members`, so that their coefficient is exactly `coefficient`."""
    odd = np.random.default_rng(seed).permutation(len(bits)) < round(
        len(bits) * (1 - coefficient) / 2
    )
    bits[:, members[-1]] = np.bitwise_xor.reduce(bits[:, members[:-1]], axis=1) ^ odd
