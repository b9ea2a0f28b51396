import io
import subprocess
import sys

import matplotlib
import pytest
from edited_findings import as_differences, with_story, with_units
from matplotlib.figure import Figure
from report_reading import as_shown

import skewcube
from skewcube.report.plots import plot_leads


def drawn(saved):
    ax = plot_leads(as_shown(saved), Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    return ax


def test_each_lead_is_drawn_at_its_value_with_its_interval(saved):
    ax = drawn(saved)
    lines = {line.get_label(): list(line.get_xdata()) for line in ax.lines}
    assert lines["expected"][0] == pytest.approx(saved["overall"]["value"])
    for side, intervals in zip(("higher", "lower"), ax.collections, strict=True):
        leads = [
            f for f in saved["findings"] if f["lead"] and (f["skew"] > 0) == (side == "higher")
        ]
        assert lines[side] == [lead["value"] for lead in leads]
        ends = [list(segment[:, 0]) for segment in intervals.get_segments()]
        assert ends == [lead["interval"] for lead in leads]


def test_shares_of_rows_are_drawn_as_ratios_and_dollars_stay_text():
    # Matplotlib would refuse this as a formula.
    new = r"$\nosuch{$"
    saved = skewcube.compare({"x": ["a", "b", new] * 200}, {"x": ["a", "b", "c"] * 200}).to_dict()
    ax = drawn(saved)
    assert ax.get_yticklabels()[0].get_text().startswith(f"x = '{new}'")
    ticks = {label.get_text(): label.get_position()[0] for label in ax.get_xticklabels()}
    lines = {line.get_label(): line.get_xdata()[0] for line in ax.lines}
    assert lines == {"baseline": 1, "higher": ticks["∞"], "lower": ticks["0"]}


def test_an_empty_incomplete_result_makes_its_own_figure_and_says_both(saved):
    matplotlib.use("agg")
    ax = plot_leads(as_shown(saved | {"findings": [], "complete": False, "depth_finished": 1}))
    assert "Incomplete" in ax.get_title("left")
    assert ax.texts[0].get_text().startswith("No findings")
    matplotlib.pyplot.close(ax.figure)


def test_no_charting_library_is_imported_until_a_plot_is_drawn():
    code = "import sys, skewcube.report.html, skewcube.report.plots; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "skewcube.report.plots" in loaded
    assert "matplotlib" not in loaded


def test_differences_are_drawn_on_a_linear_axis(saved):
    signed = as_differences(saved)
    ax = drawn(signed)
    lower = next(line for line in ax.lines if line.get_label() == "lower")
    assert ax.get_xscale() == "linear"
    assert ax.get_xlim()[0] <= min(lower.get_xdata()) < 0
    # Where leads expect different values, the axis holds their differences.
    first = signed["findings"][0]
    first["expected_value"] -= 1
    ax = drawn(signed)
    assert ax.get_xscale() == "linear"
    assert ax.get_xlabel().startswith("observed − expected")
    assert ax.lines[1].get_xdata()[0] == pytest.approx(first["value"] - first["expected_value"])


def test_units_are_named(saved):
    ax = drawn(with_units(saved))
    assert "in 31 days" in ax.get_yticklabels()[0].get_text()
    assert ax.texts[0].get_text().startswith("Tested across 365 days")


def test_a_story_is_drawn_as_strengths_and_sentences(saved):
    told = with_story(saved)
    ax = drawn(told)
    strengths = [own["strength"] for own in told["story"]["dependencies"]]
    assert [bar.get_width() for bar in ax.patches] == strengths
    assert "If relationship = Husband" in ax.texts[-1].get_text()
    alone = told | {"findings": [], "story": told["story"] | {"dependencies": []}}
    assert "gain = 99999 has 244 rows" in drawn(alone).texts[0].get_text()
