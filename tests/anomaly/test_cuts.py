import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from skewcube import PIDScore
from skewcube.anomaly.cuts import bin_edges


def edges(values, bins=16):
    distinct, before = np.unique(np.sort(np.array(values, float)), return_index=True)
    return bin_edges(distinct, before, len(values), bins)


def test_few_values_get_a_bin_each_and_so_do_holes():
    assert edges([1, 2, 2, 3, 7]).tolist() == [1, 2, 3, 4, 7, 8]


def test_whole_numbers_get_whole_cuts():
    cuts = edges(np.random.default_rng(0).geometric(0.01, 500))
    assert len(cuts) > 10
    assert np.array_equal(cuts, np.round(cuts))


def test_a_heavy_value_gets_its_own_bin_and_the_rest_is_still_cut():
    cuts = edges([0] * 900 + list(range(1, 1000, 10)))
    assert cuts[:2].tolist() == [0, 1]
    assert len(cuts) > 10


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.floats() | st.integers(-5, 5), min_size=2, max_size=40), st.integers(2, 8))
def test_any_numbers_give_finite_scores_without_a_warning(values, bins):
    X = np.array([0, *values], float)[:, None]
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        model = PIDScore(bins=bins).fit(X)
        assert np.isfinite(model.score_samples(np.vstack([X, -X]))).all()
        assert len(model.explain(X)) == len(X)
