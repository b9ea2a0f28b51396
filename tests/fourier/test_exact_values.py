"""The lists of the paper's constructions, through both routes of `find`."""

from fractions import Fraction

import pytest
from naive_paper import METHODS, found, minimal_cubes, random_distribution

from skewcube.fourier.constructions import dual_bch, noisy_parity, subcube, tribes

HALF, THIRD = Fraction(1, 2), Fraction(1, 3)

# The distribution; depth, min_skew and margin; positive and negative cubes; the sup norm.
VALUES = {
    "point mass of 4": (subcube(4), (2, 3, HALF), (6, 0), 16),
    "point mass of 6": (subcube(6), (3, 7, HALF), (20, 0), 64),
    "point mass of 6, low skew": (subcube(6), (3, 1, HALF), (6, 6), 64),
    "2 tribes of 3": (tribes(2, 3), (2, 1, HALF), (15, 9), 8),
    "3 tribes of 2": (tribes(3, 2), (3, 1, THIRD), (11, 8), 4),
    "BCH 7, 4": (dual_bch(7, 4), (4, 1, 1), (56, 56), 8),
    "BCH 15, 4": (dual_bch(15, 4), (4, 1, 1), (840, 840), 1024),
    "BCH 15, 6": (dual_bch(15, 6), (6, 1, 1), (960, 960), 64),
    "noisy parity": (noisy_parity(3, [0, 1], 0.25), (3, HALF, 1), (4, 4), Fraction(3, 2)),
}


def by_sign(cubes):
    return sum(skew > 0 for skew in cubes.values()), sum(skew < 0 for skew in cubes.values())


@pytest.mark.parametrize("name", VALUES)
def test_sup_norms(name):
    psi, _, _, sup_norm = VALUES[name]
    assert psi.sup_norm == sup_norm


@pytest.mark.parametrize("name", [name for name in VALUES if VALUES[name][0].n < 15])
def test_lists_by_brute_force(name):
    psi, options, counts, _ = VALUES[name]
    assert by_sign(minimal_cubes(psi, *options)) == counts


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", VALUES)
def test_lists_through_find(name, method):
    psi, options, counts, _ = VALUES[name]
    cubes = found(psi, *options, method)
    assert by_sign(cubes) == counts
    assert cubes == pytest.approx({c: float(psi.skew(dict(c))) for c in cubes})


@pytest.mark.parametrize("method", METHODS)
def test_the_point_mass_under_the_relative_rule(method):
    assert by_sign(found(subcube(6), 3, 1, HALF, method, "relative")) == (41, 6)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rule", ["fixed", "relative"])
@pytest.mark.parametrize("options", [(3, HALF, HALF), (4, 1, THIRD), (2, THIRD, 1)])
def test_find_equals_the_definition(options, rule, method):
    for seed in range(12):
        psi = random_distribution(seed)
        assert (
            found(psi, *options, method, rule).keys() == minimal_cubes(psi, *options, rule).keys()
        )
