import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from naive_anomaly import nonempty_cubes, pid_scores, rows_in

from skewcube import LimitError, OptionError, PIDScore
from skewcube.anomaly import exact
from skewcube.anomaly.axes import Ranges
from skewcube.anomaly.grid import FittedGrid
from skewcube.io.load import load_table

CELLS = [
    st.booleans(),
    st.sampled_from(["a", "a", "b", "c", None]),
    st.integers(-3, 9),
    st.sampled_from([0.0, 0.0, 0.0, 0.25, 1.5, 7.0, 40.0, None]),
    st.integers(-(10**6), 10**6).map(lambda n: n / 997),
]


@st.composite
def tables(draw):
    size = draw(st.integers(4, 20))
    kinds = draw(st.lists(st.sampled_from(CELLS), min_size=1, max_size=3))
    columns = [st.lists(kind, min_size=size, max_size=size) for kind in kinds]
    varied = [draw(each.filter(lambda values: len(set(values)) > 1)) for each in columns]
    return {f"c{place}": values for place, values in enumerate(varied)}


def edges_of(table, bins):
    axes = FittedGrid(load_table(table), bins, (), 1).axes
    return {axis.name: axis.edges.tolist() for axis in axes if isinstance(axis, Ranges)}


@settings(max_examples=80, derandomize=True, deadline=None)
@given(tables(), st.integers(1, 3), st.integers(2, 4), st.sampled_from([0.5, 1, 1.5, 3]))
def test_scores_reasons_and_sparse_cubes_equal_a_brute_force(table, depth, bins, threshold):
    model = PIDScore(method="exact", depth=depth, bins=bins).fit(table)
    edges = edges_of(table, bins)
    scores = pid_scores(table, edges, depth)
    assert -model.score_samples(table) == pytest.approx(scores)

    for row, cube in enumerate(model.explain(table)):
        inside = rows_in(cube.conditions, table)
        assert row in inside
        assert (cube.seen, cube.sparsity) == (len(inside), pytest.approx(scores[row]))

    wanted = {
        cube: sparsity
        for cube, (_, sparsity) in nonempty_cubes(table, edges, depth).items()
        if sparsity >= threshold * (1 - 1e-9)
    }
    listed = model.sparse_cubes(threshold)
    assert len(listed) == len(wanted)
    assert {cube.conditions: cube.sparsity for cube in listed} == pytest.approx(wanted)
    assert [c.sparsity for c in listed] == sorted((c.sparsity for c in listed), reverse=True)


def test_more_rows_than_one_block_equal_a_brute_force():
    random = np.random.default_rng(1)
    table = {"x": random.exponential(size=4500).tolist(), "y": (random.random(4500) < 0.1).tolist()}
    scores = -PIDScore(method="exact", bins=4).fit(table).score_samples(table)
    assert scores == pytest.approx(pid_scores(table, edges_of(table, 4), 2))


# Weights 6, 1, 0, 2 on ++, +−, −+, −−. Row 6 is the point +−, which no minimal cube holds.
SQUARE = {"x1": [True] * 7 + [False] * 2, "x2": [True] * 6 + [False] * 3}


def test_the_score_is_a_maximum_of_its_own():
    model = PIDScore(method="exact").fit(SQUARE)
    assert -model.score_samples(SQUARE) == pytest.approx([1] * 6 + [9 / 4] * 3)
    assert str(model.explain(SQUARE)[6]) == "x1 = True and x2 = False: 1 row seen, 2.2 expected"
    # A skew of −1/2 is a sparsity of 2.
    assert any(6 in rows_in(cube.conditions, SQUARE) for cube in model.sparse_cubes(2))


def test_depth_three_sees_a_broken_parity_that_pairs_cannot():
    rows = [(a, b, a ^ b) for a in (0, 1) for b in (0, 1)] * 50 + [(1, 1, 1)]
    assert -PIDScore(method="exact").fit(rows).score_samples(rows)[-1] < 1.01
    scores = -PIDScore(method="exact", depth=3).fit(rows).score_samples(rows)
    assert scores[-1] == pytest.approx(201 / 8)


def test_a_tie_with_the_threshold_passes():
    table = {"c": list("aaaaaaabbc")}
    assert [cube.seen for cube in PIDScore().fit(table).sparse_cubes(10 / 3)] == [1]


@pytest.mark.parametrize(("columns", "depth"), [(40, 4), (1000, 2), (30, 10**9)])
def test_too_large_a_search_is_refused(columns, depth):
    X = np.random.default_rng(0).random((50, columns))
    with pytest.raises(LimitError, match="Lower depth or bins"):
        PIDScore(method="exact", depth=depth).fit(X)


def test_too_long_a_list_is_refused(mixed, monkeypatch):
    monkeypatch.setattr(exact, "MAX_LISTED", 100)
    with pytest.raises(LimitError, match="Raise the threshold"):
        PIDScore().fit(mixed).sparse_cubes(1)


@pytest.mark.parametrize("threshold", [0, -1, float("nan"), "2"])
def test_a_bad_threshold_is_named(threshold):
    with pytest.raises(OptionError, match="threshold"):
        PIDScore().fit(SQUARE).sparse_cubes(threshold)
