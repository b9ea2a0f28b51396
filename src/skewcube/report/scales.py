"""The axes of the charts, shared by the page and the plot."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import ceil, floor, inf, log, log10
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Scale:
    """An axis from `low` to `high`, with a label for each tick."""

    low: float
    high: float
    logarithmic: bool
    ticks: dict[float, str]

    def clamp(self, value: float) -> float:
        """The value, or the end of the axis that stands for it."""
        return min(max(value, self.low), self.high)

    def places(self, values: Any) -> Any:
        """How far along the axis values lie, from 0 to 1."""
        held = np.clip(values, self.low, self.high)
        if self.logarithmic:
            return np.round(np.log(held / self.low) / log(self.high / self.low), 4)
        return np.round((held - self.low) / (self.high - self.low), 4)

    def place(self, value: float) -> float:
        return float(self.places(value))

    def legible(self, letters: float) -> list[float]:
        """The ticks whose labels fit side by side on an axis so many letters long, ends first."""
        first, *inner, last = self.ticks
        kept: list[float] = []
        for tick in last, first, *inner:
            if all(
                abs(self.place(tick) - self.place(other)) * letters
                >= (len(self.ticks[tick]) + len(self.ticks[other]) + 1) / 2
                for other in kept
            ):
                kept.append(tick)
        return kept


def linear_scale(values: Iterable[float], unit: str, steps: int) -> Scale:
    """An axis that holds the values in about `steps` round steps, and 0 unless that is far off."""
    held = list(values)
    low, high = min(held), max(held)
    size = max(-low, high)
    if not 1e-12 * size < high - low < size / 3:
        low, high = min(low, 0), max(high, 0)
    least = (high - low or 1) / steps
    power = 10.0 ** floor(log10(least))
    step = next(power * digit for digit in (1, 2, 2.5, 5, 10) if power * digit >= least)
    first = floor(low / step + 1e-9)
    marks = [n * step for n in range(first, max(first + 1, ceil(high / step - 1e-9)) + 1)]
    labels = [f"{mark * 100:.14g}%" if unit == "share" else _short(mark, step) for mark in marks]
    return Scale(marks[0], marks[-1], False, dict(zip(marks, labels, strict=True)))


def ratio_scale(ratios: Iterable[float], steps: int) -> Scale:
    """An axis that holds 1 and the ratios: logarithmic, unless that would crowd them around 1."""
    held = [1, *ratios]
    if not 0 < max(held) - min(held) < max(held) / 3:
        return log_scale(held, "×", steps)
    scale = linear_scale(held, "number", steps)
    return replace(scale, ticks={tick: f"{label}×" for tick, label in scale.ticks.items()})


def log_scale(values: Iterable[float], suffix: str, steps: int) -> Scale:
    """A logarithmic axis. Where 0 or infinity is among the values, one more step stands for it."""
    held = set(values)
    finite = [value for value in held if 0 < value < inf] or [1]
    marks = _log_marks(min(finite), max(finite), steps)
    ticks = {mark: _short(mark) + suffix for mark in marks}
    step = marks[1] / marks[0]
    if min(held) <= 0:
        ticks = {marks[0] / step: "0"} | ticks
    if inf in held:
        ticks[marks[-1] * step] = "∞"
    return Scale(min(ticks), max(ticks), True, ticks)


def _log_marks(least: float, most: float, steps: int) -> list[float]:
    """Round numbers around the range: 1, 2, 5, 10 if they fit, else ever sparser powers of 10."""
    most = max(most, least * 1.001)
    first, last = floor(log10(least)), ceil(log10(most))
    for digits in (1, 2, 5), (1, 3):
        marks = [digit * 10.0**power for power in range(first, last + 1) for digit in digits]
        start = max((mark for mark in marks if mark <= least), default=marks[0])
        end = min((mark for mark in marks if mark >= most), default=marks[-1])
        marks = [mark for mark in marks if start <= mark <= end]
        if len(marks) <= steps + 1:
            return marks
    stride = ceil((last - first) / steps)
    return [10.0 ** (n * stride) for n in range(first // stride, ceil(last / stride) + 1)]


def _short(number: float, step: float = inf) -> str:
    for size, letter in (1e9, "B"), (1e6, "M"), (1e3, "k"):
        if abs(number) >= size and step >= size / 10:
            return f"{number / size:.14g}{letter}"
    return f"{number:,.14g}"
