from dataclasses import replace
from itertools import combinations

import array_api_strict
import naive_heavy
import numpy as np
import pytest
from naive_heavy import fair_bits, plant_parity

from skewcube import InputError, LimitError, OptionError
from skewcube.fourier import heavy, heavy_coefficients
from skewcube.fourier.bits import pack_columns
from skewcube.fourier.finders import choose, hashing, matmul, scan
from skewcube.fourier.finders.problem import Problem
from skewcube.fourier.finders.sets import all_sets, ranks
from skewcube.fourier.spectrum import Spectrum

METHODS = ["auto", "scan", "hashing", "matmul"]


def candidates(plan, bits, seed=0):
    jobs = plan.jobs(pack_columns(bits), np.random.default_rng(seed), 1)
    return [tuple(members) for job in jobs for sets in job for members in sets.tolist()]


@pytest.mark.parametrize("method", METHODS)
def test_each_finder_equals_the_oracle(method):
    bits = fair_bits(1000, 14)
    plant_parity(bits, [0, 3], -0.7, seed=1)
    plant_parity(bits, [1, 2, 5], 0.6, seed=2)  # A tie.
    plant_parity(bits, [4, 6, 7], 0.598, seed=3)
    plant_parity(bits, [8, 9, 10, 13], -0.6, seed=4)
    bits[:, 11] = True
    found = heavy_coefficients(bits, 4, 0.6, method)
    assert isinstance(found, Spectrum)
    assert found == naive_heavy.coefficients(bits, 4, 0.6)
    assert {(1, 2, 5), (8, 9, 10, 13), (11,)} <= set(found)
    assert list(found.values()) == sorted(found.values(), key=lambda value: -abs(value))


@pytest.mark.parametrize(
    ("rows", "columns", "degree", "threshold"),
    [(1, 3, 5, 1), (100, 70, 2, 0.02), (50, 300, 2, 0.2), (9000, 20, 3, 0.01), (64, 12, 6, 0.25)],
)
def test_the_scan_is_right_at_the_edges_of_its_tiles(rows, columns, degree, threshold):
    bits = fair_bits(rows, columns)
    expected = naive_heavy.coefficients(bits, degree, threshold)
    assert heavy_coefficients(bits, degree, threshold, "scan") == expected


@pytest.mark.parametrize("method", ["scan", "hashing"])
@pytest.mark.parametrize("order", ["as drawn", "sorted", "last rows", "same bit of each word"])
def test_the_order_of_the_rows_changes_nothing(method, order):
    rows = 1 << 16
    bits = fair_bits(rows, 150)
    bits[rows // 2 :, 149] = bits[rows // 2 :, 7] ^ bits[rows // 2 :, 80]
    value = 1 - 2 * np.mean(bits[:, 7] ^ bits[:, 80] ^ bits[:, 149])
    shuffle = {
        "as drawn": np.random.default_rng(0).permutation(rows),
        "sorted": np.lexsort(bits[:, [7, 80, 149]].T),
        "last rows": np.arange(rows),
        "same bit of each word": np.arange(rows).reshape(64, -1).T.ravel(),
    }[order]
    assert not choose(Problem(rows, 150, 3, value, 1e-12), method).exact
    assert heavy_coefficients(bits[shuffle], 3, value, method) == {(7, 80, 149): value}


@pytest.mark.parametrize("planner", [scan.plan, hashing.plan, matmul.plan])
def test_misses_stay_within_the_stated_chance(planner):
    """With a loose bound, misses are common enough to count. Every planted pair is a tie."""
    bits = fair_bits(1 << 14, 400)
    planted = [(column, column + 200) for column in range(200)]
    for pair in planted:
        plant_parity(bits, pair, 0.5 if pair[0] % 2 else -0.5, seed=pair[0])
    plan = planner(Problem(len(bits), 400, 2, 0.5, miss=0.1))
    assert not plan.exact
    missed = [len(set(planted) - set(candidates(plan, bits, seed))) for seed in range(5)]
    assert np.mean(missed) <= 0.1 * len(planted)


def test_hashing_walks_crowded_buckets_to_their_end():
    bits = np.repeat(fair_bits(600, 1), 44, axis=1)
    plan = replace(hashing.plan(Problem(600, 44, 4, 0.9, 1e-6)), rounds=1)
    found = candidates(plan, bits)
    assert len(found) == len(set(found)) == np.prod(plan.split.counts) > 16 * hashing.BATCH


def test_hashing_deals_fewer_columns_when_the_halves_would_not_fit(monkeypatch):
    monkeypatch.setattr(hashing, "_MOST_HALVES", 100)
    bits = fair_bits(600, 40)
    plant_parity(bits, [1, 20, 30, 39], 0.9)
    assert heavy_coefficients(bits, 4, 0.8, "hashing") == {(1, 20, 30, 39): 0.9}


@pytest.mark.parametrize(("power", "group"), [(1, 8), (2, 4), (3, 2)])
def test_matmul_amplifies_and_aggregates(power, group):
    bits = fair_bits(2000, 30)
    plant_parity(bits, [2, 11, 29], -0.8)
    found = candidates(matmul.plan_with(Problem(2000, 30, 3, 0.8, 1e-6), power, group, 4.0), bits)
    assert (2, 11, 29) in found
    assert len(set(found)) < 4060 / 2


def test_matmul_runs_in_a_strict_array_namespace():
    bits = fair_bits(500, 12)
    plant_parity(bits, [0, 5, 9], 0.8)
    assert heavy_coefficients(bits, 3, 0.7, "matmul", xp=array_api_strict) == {(0, 5, 9): 0.8}


def test_auto_hashes_strong_correlations_and_scans_weak_ones():
    assert choose(Problem(4096, 2000, 4, 0.75, 1e-12)).name == "hashing"
    assert choose(Problem(1 << 20, 500, 3, 0.06, 1e-12)).name == "scan"


def test_the_scan_reads_no_more_rows_of_a_longer_table():
    short, long = (scan.plan(Problem(rows, 500, 3, 0.0625, 1e-12)) for rows in (1 << 17, 1 << 20))
    assert short.screen.ends[0] == long.screen.ends[0]
    assert long.screen.ends[-1] <= 1.6 * short.screen.ends[-1]


def test_sets_are_listed_in_order_of_rank():
    sets = all_sets(9, 4)
    assert sorted(map(tuple, sets.tolist())) == list(combinations(range(9), 4))
    assert ranks(sets, 9).tolist() == list(range(len(sets)))


def test_a_list_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(heavy, "LIST_LIMIT", 1000)
    with pytest.raises(LimitError, match="Raise the threshold"):
        heavy_coefficients(np.ones((10, 200)), 4, 0.5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("degree", "threshold"), [(8, 0.1), (2000, 0.9), (5, 1e-300)])
def test_a_search_too_long_is_refused(method, degree, threshold):
    with pytest.raises(LimitError, match="would take weeks"):
        heavy_coefficients(fair_bits(4096, 5000), degree, threshold, method)


@pytest.mark.parametrize(
    "options",
    [
        {"degree": 0},
        {"degree": 1.5},
        {"threshold": 0},
        {"threshold": np.nan},
        {"threshold": "1"},
        {"method": "fast"},
        {"threads": 0},
        {"seed": -1},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        heavy_coefficients(fair_bits(10, 3), **{"degree": 2, "threshold": 0.5, **options})


@pytest.mark.parametrize("X", [[1, -1], np.ones((0, 3)), np.ones((3, 0))])
def test_a_bad_shape_is_refused(X):
    with pytest.raises(InputError, match="2-D"):
        heavy_coefficients(X, 2, 0.5)


def test_a_negative_count_of_the_largest_is_refused():
    with pytest.raises(OptionError, match="count"):
        Spectrum({(0,): 0.5}).largest(-1)
