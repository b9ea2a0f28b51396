"""Matplotlib charts of one function. Pass the same axes again to compare several."""

from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from skewcube.fourier.functions.analysis import Analysis
from skewcube.fourier.functions.quantities import Quantities
from skewcube.runtime.optional import require

_MOST_MARKERS = 60
_RATES = 0.5 * np.linspace(0, 1, 41) ** 2  # Closer together near 0, where the curve is steepest.


def plot_weights(function: Analysis, ax: Axes | None, label: str) -> Axes:
    weights = function.weight_by_degree()
    marker = "o" if len(weights) <= _MOST_MARKERS else ""
    ax = _draw(ax, np.arange(len(weights)), weights, label, marker)
    ax.set(xlabel="degree", ylabel="Fourier weight")
    ax.locator_params(axis="x", integer=True)
    return ax


def plot_noise_sensitivity(function: Analysis, ax: Axes | None, label: str) -> Axes:
    ax = _draw(ax, _RATES, function.noise_sensitivity(_RATES), label, marker="")
    ax.set(xlabel="chance that each bit flips", ylabel="noise sensitivity")
    return ax


def _draw(ax: Axes | None, places: Any, values: Quantities, label: str, marker: str) -> Axes:
    if ax is None:
        ax = require("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
    if not values.exact:
        label += f" (estimated, with {100 * values.confidence:g}% band)"
    (line,) = ax.plot(places, np.asarray(values), marker=marker, markersize=4, label=label)
    if not values.exact:
        ax.fill_between(places, *values.interval, color=line.get_color(), alpha=0.25, linewidth=0)
    ax.update_datalim([(0, 0)])
    ax.spines[["top", "right"]].set_visible(False)
    for text in ax.legend(fontsize=9).get_texts():
        text.set_parse_math(False)
    return ax
