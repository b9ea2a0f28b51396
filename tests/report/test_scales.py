from math import inf

from hypothesis import given, settings
from hypothesis import strategies as st

from skewcube.report.scales import linear_scale, log_scale, ratio_scale

SIZES = st.floats(1e-12, 1e12)


@settings(derandomize=True, deadline=None)
@given(st.lists(SIZES | SIZES.map(float.__neg__) | st.just(0.0), min_size=1))
def test_a_linear_axis_holds_every_value(values):
    scale = linear_scale(values, "number", 4)
    slack = 1e-8 * (scale.high - scale.low)
    assert all(scale.low - slack <= value <= scale.high + slack for value in values)
    assert 2 <= len(set(scale.ticks.values())) == len(scale.ticks) <= 6


@settings(derandomize=True, deadline=None)
@given(st.lists(SIZES | st.sampled_from([0, 1, inf]), min_size=1))
def test_a_logarithmic_axis_keeps_zero_and_infinity_apart_from_the_rest(values):
    scale = log_scale(values, "×", 4)
    labels = list(scale.ticks.values())
    assert (labels[0] == "0", labels[-1] == "∞") == (0 in values, inf in values)
    assert 2 <= len(labels) <= 8
    for value in values:
        if 0 < value < inf:
            assert scale.low * (1 - 1e-9) <= value <= scale.high * (1 + 1e-9)
            assert 0 not in values or scale.place(value) > scale.place(0)
            assert inf not in values or scale.place(value) < scale.place(inf)


def test_round_ticks():
    assert list(linear_scale([0.12, 0.67], "share", 4).ticks.values()) == [
        "0%",
        "20%",
        "40%",
        "60%",
        "80%",
    ]
    assert list(log_scale([0.6, 4], "×", 4).ticks.values()) == ["0.5×", "1×", "2×", "5×"]


def test_a_linear_axis_leaves_out_a_zero_that_is_far_off():
    labels = linear_scale([1000.01, 1000.04], "number", 4).ticks.values()
    assert list(labels) == ["1,000.01", "1,000.02", "1,000.03", "1,000.04"]


def test_labels_that_would_overlap_are_dropped_and_the_ends_stay():
    scale = log_scale([0, 1e-4, 1], "×", 4)
    assert sorted(scale.legible(100)) == list(scale.ticks)
    assert sorted(scale.legible(4)) == [scale.low, scale.high]


def test_ratios_close_to_one_get_a_linear_axis():
    assert list(ratio_scale([0.96, 1.09], 4).ticks.values()) == ["0.95×", "1×", "1.05×", "1.1×"]
    assert all(ratio_scale(far, 4).logarithmic for far in ([2], [0, 1.01], [inf], [1]))
