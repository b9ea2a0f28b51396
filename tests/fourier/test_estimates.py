"""Estimated measures, the lecture's bounds, and the plots."""

import pickle
from math import ceil, log

import naive_boolean as naive
import numpy as np
import pytest
from matplotlib.figure import Figure

from skewcube import BooleanFunction, LimitError, OptionError
from skewcube.fourier import bounds, families

MEASURES = {
    "coefficient": lambda f: f.coefficient([2]),
    "mean": lambda f: f.coefficient([]),
    "distance": lambda f: f.distance_to_parity([0, 1, 2]),
    "inner product": lambda f: f.inner_product(families.dictator(f.n)),
    "weights": lambda f: f.weight_by_degree(3),
    "degree": lambda f: f.concentration_degree(0.3),
    "influences": lambda f: f.influences(),
    "sensitivity": lambda f: f.noise_sensitivity(0.1),
    "sensitivities": lambda f: f.noise_sensitivity([0.01, 0.3]),
    "stability": lambda f: f.noise_stability(0.5),
    "operator": lambda f: f.noise_operator(0.2, naive.cube(f.n)[:5]),
}


@pytest.mark.parametrize("name", MEASURES)
@pytest.mark.parametrize("f", [families.majority(9), families.tribes(3, 3)], ids=str)
def test_intervals_hold_the_exact_value(f, name):
    exact, estimate = MEASURES[name](f), MEASURES[name](f.estimated(accuracy=0.03))
    low, high = estimate.interval
    assert exact.exact and exact.samples == 0 and "estimated" not in repr(exact)
    assert not estimate.exact and estimate.confidence == 0.95 and "estimated" in repr(estimate)
    assert np.all(low <= exact) and np.all(exact <= high)
    assert np.all(high - low <= (3 if name == "degree" else 0.0601))
    restored = pickle.loads(pickle.dumps(estimate))
    assert np.array_equal(restored.interval, estimate.interval)


def test_a_large_function_is_estimated_with_the_samples_of_lemma_1():
    f, truth = BooleanFunction.from_halfspace(np.ones(41)), families.majority(41)
    coefficient = f.coefficient([0])
    assert coefficient.samples == ceil(2 / 0.01**2 * log(2 / 0.05))
    assert coefficient == pytest.approx(truth.coefficient([0]), abs=0.01)
    assert coefficient == f.coefficient([0]) != f.estimated(seed=1).coefficient([0])
    assert f.noise_sensitivity(0.1) == pytest.approx(truth.noise_sensitivity(0.1), abs=0.01)
    spectrum = f.spectrum(degree=2, threshold=0.05)
    assert spectrum == pytest.approx(truth.spectrum(degree=2), abs=0.01)
    assert spectrum[(0,)].samples == bounds.coefficient_samples(0.01, count=862)
    low, high = f.estimated(accuracy=0.05).concentration_degree(0.15).interval
    assert 0 < low <= truth.concentration_degree(0.15) <= high


def test_intervals_hold_as_often_as_they_say():
    f = families.majority(7)
    draws = [f.estimated(0.1, 0.8, seed).coefficient([0]) for seed in range(200)]
    assert np.mean([low <= 5 / 16 <= high for low, high in (d.interval for d in draws)]) >= 0.8


def test_parts_of_an_estimate_stay_estimates_and_arithmetic_is_plain():
    influences = families.tribes(2, 2).estimated().influences()
    for part in (influences[1], influences[1:], influences.copy(), next(iter(influences))):
        assert not part.exact and part.samples == influences.samples
    assert influences[1].interval == tuple(end[1] for end in influences.interval)
    assert sorted("abcd"[place] for place in influences.argsort()) == list("abcd")
    assert type(np.concatenate([influences, influences])) is np.ndarray
    assert type(2 * influences) is np.ndarray and type(influences.sum()) is np.float64


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("epsilon", [0.001, 0.1, 0.5])
def test_bounds_hold_beside_the_measured_values(seed, epsilon):
    rng = np.random.default_rng(seed)
    for f, source in [
        (BooleanFunction.from_tree(naive.random_tree(rng, 40, 4), 40), "tree depth"),
        (BooleanFunction.from_halfspace(rng.normal(size=12), rng.normal()), "Peres"),
        (families.majority(101 * seed + 1), "Section 3.3"),
        (families.tribes(seed + 2, 3), "Theorem 4"),
        (families.parity(seed + 1), "noise sensitivity"),
    ]:
        rows = f.bounds(epsilon)
        assert any(source in row.source for row in rows)
        for row in rows:
            assert row.order_only == ("Theorem 4" in row.source or "Theorem 5" in row.source)
            assert row.order_only == ("constant is unknown" in str(row))
            assert row.order_only or row.measured <= row.bound + 1e-12


def test_bounds_beside_estimates():
    for row in BooleanFunction.from_halfspace(np.arange(30)).estimated(0.05).bounds(0.1):
        assert "estimated" in str(row)
        assert row.order_only or row.measured.interval[0] <= row.bound


def test_a_circuit_counts_shared_gates_once_and_not_gates_never():
    shared = ("or", 0, ("not", 1))
    f = BooleanFunction.from_circuit(("or", ("and", shared, 2), ("not", ("and", shared, 3))))
    assert f.bounds(0.25)[0].bound == bounds.circuit_degree(4, 3, 0.25) == 16


def test_sample_sizes_and_their_limits():
    assert bounds.learner_samples(20, 2, 0.1, 0.01) == ceil(2 * 211 / 0.1 * log(2 * 211 / 0.01))
    assert bounds.term_count(3, 10**9) == 8
    with pytest.raises(OptionError, match="tau"):
        bounds.learner_samples(5, 2, 0)
    with pytest.raises(LimitError):
        bounds.learner_samples(10**6, 10**5, 0.1)
    with pytest.raises(LimitError):
        bounds.circuit_degree(10**6, 10**6, 0.1)


def test_plots_show_the_measures_and_mark_estimates():
    f = families.majority(5)
    weights, noise = Figure().subplots(2)
    assert f.plot_weights(weights) is weights
    f.estimated(0.1).plot_weights(weights, label="$sampled^$")
    f.plot_noise_sensitivity(noise)
    assert weights.lines[0].get_ydata().tolist() == f.weight_by_degree().tolist()
    assert len(weights.collections) == 1 and "estimated" in weights.lines[1].get_label()
    rates, values = noise.lines[0].get_data()
    assert values.tolist() == f.noise_sensitivity(rates).tolist()
    weights.figure.draw_without_rendering()
