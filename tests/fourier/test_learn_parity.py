import numpy as np
import pytest
from naive_heavy import fair_bits

from skewcube import InputError, OptionError
from skewcube.fourier import learn_parity
from skewcube.fourier.bits import pack_columns
from skewcube.search.fourier_route import propose_sets


def noisy_parity(rows, columns, size, noise, seed=0):
    rng = np.random.default_rng([seed, 1])
    X = fair_bits(rows, columns, seed)
    members = tuple(sorted(rng.choice(columns, size, replace=False).tolist()))
    return X, np.bitwise_xor.reduce(X[:, members], axis=1) ^ (rng.random(rows) < noise), members


@pytest.mark.parametrize("method", ["auto", "scan", "hashing", "matmul"])
@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 6])
def test_each_finder_learns_each_size(method, size):
    X, y, members = noisy_parity(2000, 22, size, 0.1, seed=size)
    assert learn_parity(X, y, size, 0.1, method) == members


def test_four_among_two_thousand():
    X, y, members = noisy_parity(4096, 2000, 4, 0.1)
    assert learn_parity(X, y, 4, 0.1) == members


@pytest.mark.parametrize(("rows", "noise"), [(40, 0), (150, 0.1), (20_000, 0.4)])
def test_few_rows_and_much_noise(rows, noise):
    X, y, members = noisy_parity(rows, 40, 3, noise)
    assert learn_parity(X, y, 3, noise) == members


def test_codings_negation_and_a_loose_bound_on_noise():
    X, y, members = noisy_parity(1500, 30, 3, 0.05)
    assert learn_parity(1 - 2 * X, 1 - 2 * y, 3, 0.05) == members
    assert learn_parity(X.astype(int), ~y, 3, 0.3) == members


@pytest.mark.parametrize("method", ["scan", "hashing"])
def test_none_when_no_parity_of_that_size_fits(method):
    X, y, _ = noisy_parity(1500, 30, 4, 0.1)
    assert learn_parity(X, y, 3, 0.1, method) is None
    assert learn_parity(X, y, 4, 0.01, method) is None


def test_a_near_copy_of_a_column_is_not_mistaken_for_it():
    X = fair_bits(4000, 200)
    X[:, :50] = X[:, [199]] ^ (np.random.default_rng(1).random((4000, 50)) < 0.02)
    y = X[:, 60] ^ X[:, 70] ^ X[:, 199]
    assert learn_parity(X, y, 3, 0.1, "hashing") == (60, 70, 199)


def test_theorem_2_a_noisy_parity_is_the_only_minimal_skewed_cube():
    X, y, members = noisy_parity(1 << 14, 30, 3, 0.1)
    options = {"min_skew": 0.7, "margin": 0.8, "minimality": "fixed", "direction": "higher"}
    packed = pack_columns(np.column_stack([X, y]))
    proposal = propose_sets(packed, len(X), [0.5] * 31, depth=4, **options)
    assert [sets.tolist() for sets in proposal.sets] == [[], [], [], [[*members, 30]]]


def test_bad_input_is_named():
    X, y, _ = noisy_parity(30, 50, 3, 0.1)
    with pytest.raises(InputError, match="fits by chance"):
        learn_parity(X, y, 3, 0.1)
    with pytest.raises(InputError, match="one label for each"):
        learn_parity(X, y[1:], 3, 0.1)
    with pytest.raises(InputError, match="y must hold"):
        learn_parity(X, y + 2, 3, 0.1)
    with pytest.raises(OptionError, match="noise"):
        learn_parity(X, y, 3, 0.5)
    with pytest.raises(OptionError, match="only 50 columns"):
        learn_parity(X, y, 51, 0.1)
