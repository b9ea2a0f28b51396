from fractions import Fraction as F
from itertools import product
from math import inf

import naive_heavy
import numpy as np
import pytest
from naive_heavy import fair_bits, plant_parity

from skewcube import LimitError, OptionError
from skewcube.fourier.bits import pack_columns
from skewcube.search import fourier_list, fourier_recursion
from skewcube.search.fourier_route import estimated_seconds, propose_sets

RULES = list(product(["relative", "fixed"], ["both", "higher", "lower"]))
HALF = F(1, 2)


def propose(bits, shares, depth, min_skew, margin, minimality="relative", direction="both"):
    return propose_sets(
        pack_columns(bits),
        len(bits),
        [float(share) for share in shares],
        depth=depth,
        min_skew=float(min_skew),
        margin=float(margin),
        minimality=minimality,
        direction=direction,
    )


def as_set(proposal):
    listed = [tuple(members) for sets in proposal.sets for members in sets.tolist()]
    assert len(listed) == len(set(listed))
    return set(listed)


def check(bits, shares, depth, min_skew, margin, rules=RULES):
    skew = naive_heavy.skews(bits, shares, depth)
    for rule in rules:
        proposal = propose(bits, shares, depth, min_skew, margin, *rule)
        assert [(s.shape[1], s.dtype) for s in proposal.sets] == [
            (size, np.int32) for size in range(1, depth + 1)
        ]
        assert as_set(proposal) == naive_heavy.minimal_sets(skew, min_skew, margin, *rule)
    return proposal


def weighted(weights):
    """Rows that follow weights on (+, −) or on (++, +−, −+, −−), and so on."""
    points = np.array(list(product((False, True), repeat=len(weights).bit_length() - 1)))
    return np.repeat(points, weights, axis=0)


def observed(bits):
    return [F(int(ones), len(bits)) for ones in bits.sum(axis=0)]


@pytest.fixture(params=["tabled", "plain"])
def listing(request, monkeypatch):
    if request.param == "plain":
        monkeypatch.setattr(fourier_list, "TABLE_LIMIT", 0)


@pytest.mark.parametrize(
    ("weights", "min_skew", "margin"),
    [
        ((2, 1), F(1, 3), 1),  # The paper's threshold ε√γ loses this cube.
        ((4, 1), 1, HALF),
        ((1, 0, 0, 0), 1, HALF),
        ((1, 1), HALF, HALF),
        ((1, 0), HALF, HALF),  # A node with no mass.
        ((0, 1), HALF, HALF),  # A negative coefficient.
        ((2, 0, 0, 1), HALF, HALF),  # A parent just under γ.
        ((1, 0, 8, 8), 1, HALF),  # A parent of small mass.
        ((1, 0, 8, 8), HALF, F(1, 10)),
        ((6, 1, 0, 2), HALF, HALF),
    ],
)
def test_the_cases_that_break_the_printed_algorithms(listing, weights, min_skew, margin):
    bits = weighted(weights)
    check(bits, [HALF] * bits.shape[1], 2, min_skew, margin)


@pytest.mark.parametrize("reference", ["uniform", "plain", "stated", "observed"])
def test_small_distributions_equal_the_oracle(reference, monkeypatch):
    if reference == "plain":
        monkeypatch.setattr(fourier_list, "TABLE_LIMIT", 0)
    rng = np.random.default_rng(len(reference))
    for _ in range(40):
        columns = int(rng.integers(2, 6))
        weights = rng.choice([0, 0, 1, 1, 2, 3, 8], 2**columns) + rng.integers(2) * 2
        weights[0] += 1
        bits = weighted(weights.tolist())
        shares = [HALF] * columns
        if reference == "stated":
            shares = [F(int(tenths), 10) for tenths in rng.integers(1, 10, columns)]
        elif reference == "observed":
            shares = observed(bits)
        min_skew = rng.choice([F(1, 5), F(1, 3), HALF, F(1), F(3)])
        margin = rng.choice([F(1, 10), F(1, 3), HALF, F(1)])
        check(bits, shares, int(rng.integers(1, 6)), min_skew, margin)


def test_a_cube_made_of_smaller_heavy_sets_alone_is_found(listing):
    """Three pairs add up to the skew, and the triple's own coefficient is 0."""
    bits = weighted([7, 3, 3, 3, 3, 3, 3, 7])
    assert as_set(check(bits, [HALF] * 3, 3, F(3, 4), F(2, 3), RULES[:1])) == {(0, 1, 2)}


def planted(rows, columns, share):
    rng = np.random.default_rng(5)
    bits = rng.random((rows, columns)) < share
    tail = slice(rows - rows * 3 // 5, rows)
    bits[tail, 20] = bits[tail, 3] ^ bits[tail, 11]
    bits[tail, 5] = bits[tail, 17]
    bits[bits[:, 1] & bits[:, 2], 8] = False
    return bits


@pytest.mark.parametrize(
    ("share", "reference"), [(HALF, "stated"), (F(2, 5), "stated"), (F(3, 10), "observed")]
)
def test_sampling_changes_nothing_whatever_the_order(share, reference, monkeypatch):
    # On so few columns, sampling would not pay.
    monkeypatch.setattr(fourier_list.costs, "GATHER_BIT", 1e-14)
    bits = np.asfortranarray(planted(1 << 17, 21, float(share)))
    shares = observed(bits) if reference == "observed" else [share] * 21
    proposal = check(bits, shares, 3, HALF, HALF, [("fixed", "lower"), ("relative", "both")])
    assert proposal.miss_probability == 1e-6
    assert (3, 11, 20) in as_set(proposal)
    ordered = bits[np.lexsort(bits.T)]
    assert as_set(propose(ordered, shares, 3, HALF, HALF)) == as_set(proposal)


@pytest.mark.parametrize("share", [0.5, 0.45])
def test_a_table_made_from_a_sample_loses_no_tie(share):
    rng = np.random.default_rng(0)
    bits = np.tile(planted(2000, 21, share), (200, 1))
    packed, shares = pack_columns(bits), np.full(21, share)
    request = fourier_list.Request(len(bits), shares, 3, min_skew=0.5, threshold=0.0625)
    whole, sample, *_ = fourier_list._table_samples(request)
    exact, sampled = (
        fourier_list.TabledListing(request, rows).run(packed, rng, 1) for rows in (whole, sample)
    )
    for size in (0, 1):
        bounds = dict(zip(map(tuple, sampled.sets[size]), sampled.bounds[size], strict=True))
        for members, term in zip(exact.sets[size], exact.bounds[size], strict=True):
            assert bounds[tuple(members)] >= term
    assert [3, 11, 20] in sampled.sets[2].tolist()


def test_wide_data_under_both_references():
    bits = fair_bits(1 << 15, 300)
    plant_parity(bits, [4, 150, 299], 0.6)
    plant_parity(bits, [270, 290], -0.6, seed=1)
    for shares in ([HALF] * 300, observed(bits)):
        assert as_set(propose(bits, shares, 3, 0.2, 0.2)) == {(4, 150, 299), (270, 290)}


def test_constant_columns_are_passed_over():
    bits = weighted([5, 1, 1, 5])
    bits = np.column_stack([np.ones(12, bool), bits[:, 0], np.zeros(12, bool), bits[:, 1]])
    assert as_set(check(bits, observed(bits), 3, HALF, HALF, RULES[:1])) == {(1, 3)}
    assert as_set(propose(bits[:, :1], [1], 2, HALF, HALF)) == set()
    with pytest.raises(OptionError, match="share of 0"):
        propose(bits, [0, HALF, 0, HALF], 2, HALF, HALF)


@pytest.mark.parametrize("options", [(0.5, 0), (0, 0.5), (0.5, 0.5, "none")])
def test_what_the_route_cannot_take_is_refused(options):
    with pytest.raises(OptionError, match="exhaustive"):
        propose(fair_bits(10, 3), [HALF] * 3, 2, *options)


def test_a_flooded_list_is_refused(listing, monkeypatch):
    monkeypatch.setattr(fourier_list, "LIST_LIMIT", 1000)
    monkeypatch.setattr("skewcube.fourier.heavy.LIST_LIMIT", 1000)
    with pytest.raises(LimitError, match="exhaustive"):
        propose(fair_bits(100, 40), [HALF] * 40, 3, 0.2, 0.2)


def test_a_flooded_recursion_is_refused(monkeypatch):
    monkeypatch.setattr(fourier_recursion, "_UNION_LIMIT", 100)
    with pytest.raises(LimitError, match="exhaustive"):
        propose(np.zeros((4, 12), bool), [HALF] * 12, 3, 3, HALF)


def test_the_estimate_is_infinite_where_the_route_is_no_use():
    assert 0 < estimated_seconds(1 << 20, [0.5] * 500, 3, 0.5, 0.5, 1) < inf
    assert estimated_seconds(500, [0.5] * 500, 3, 0.2, 0.2, 1) == inf
    assert estimated_seconds(1 << 16, [0.01] * 500, 3, 0.5, 0.5, 1) == inf
    assert estimated_seconds(1 << 20, [0.5] * 500, 3, 0.5, 0, 1) == inf
    assert estimated_seconds(1 << 20, [0.4] * 5000, 5, 0.5, 0.5, 1) == inf
