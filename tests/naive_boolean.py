"""Boolean Fourier analysis straight from the definitions."""

from itertools import combinations

import numpy as np


def cube(n):
    """Every ±1 input, with variable i as bit i of the row's number."""
    rows = [[-1 if index >> i & 1 else 1 for i in range(n)] for index in range(2**n)]
    return np.array(rows, int).reshape(2**n, n)


def subsets(n, degree=None):
    top = n if degree is None else degree
    return [members for size in range(top + 1) for members in combinations(range(n), size)]


def features(X, sets):
    return np.column_stack([X[:, list(members)].prod(axis=1) for members in sets]).astype(float)


def coefficients(table):
    n = len(table).bit_length() - 1
    sets = subsets(n)
    return dict(zip(sets, table @ features(cube(n), sets) / len(table), strict=True))


def weights(table):
    result = np.zeros(len(table).bit_length())
    for members, value in coefficients(table).items():
        result[len(members)] += value**2
    return result


def influences(table):
    index = np.arange(len(table))
    return [np.mean(table != table[index ^ 1 << i]) for i in range(len(table).bit_length() - 1)]


def noise_matrix(n, epsilon):
    """The chance that noise takes each input to each other."""
    distances = (cube(n)[:, None] != cube(n)).sum(axis=2)
    return epsilon**distances * (1 - epsilon) ** (n - distances)


def noise_sensitivity(table, epsilon):
    chances = noise_matrix(len(table).bit_length() - 1, epsilon)
    return (chances * (table[:, None] != table)).sum() / len(table)


def random_tree(rng, n, depth):
    """A full tree, which may test a variable twice on one path."""
    if depth == 0:
        return int(rng.choice([-1, 1]))
    return int(rng.integers(n)), random_tree(rng, n, depth - 1), random_tree(rng, n, depth - 1)


def walk(tree, x):
    while isinstance(tree, tuple):
        tree = tree[1] if x[tree[0]] == 1 else tree[2]
    return tree
