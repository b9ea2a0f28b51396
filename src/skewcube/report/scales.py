"""The axes of the charts, shared by the page and the plot."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor, inf, log, log10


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

    def place(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        if self.logarithmic:
            return round(log(self.clamp(value) / self.low) / log(self.high / self.low), 4)
        return round((self.clamp(value) - self.low) / (self.high - self.low), 4)


def linear_scale(values: Iterable[float], unit: str, steps: int) -> Scale:
    """An axis that holds 0 and the values, in at most about `steps` round steps."""
    held = [0, *values]
    least = (max(held) - min(held) or 1) / steps
    power = 10.0 ** floor(log10(least))
    step = next(power * digit for digit in (1, 2, 2.5, 5, 10) if power * digit >= least)
    first = floor(min(held) / step + 1e-9)
    marks = [n * step for n in range(first, max(first + 1, ceil(max(held) / step - 1e-9)) + 1)]
    labels = [f"{mark * 100:g}%" if unit == "share" else _short(mark) for mark in marks]
    return Scale(marks[0], marks[-1], False, dict(zip(marks, labels, strict=True)))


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


def _short(number: float) -> str:
    for size, letter in (1e9, "B"), (1e6, "M"), (1e3, "k"):
        if abs(number) >= size:
            return f"{number / size:g}{letter}"
    return f"{number:g}"
