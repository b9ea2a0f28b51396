"""Numbers as text, with the digits that a reader needs and no more."""

from collections.abc import Mapping
from math import floor, inf, isfinite, log10
from typing import Any, NamedTuple

import numpy as np

Saved = Mapping[str, Any]

# Digits past these are the rounding of sums, which must not tip one figure two ways.
_TRUSTED_DIGITS = 13


class Figures(NamedTuple):
    """A score as it is printed."""

    value: str
    expected: str
    gap: str
    """The ratio as "2.1×", or the difference as "+1.50"."""
    interval: str
    """Empty if the score has none."""


def is_difference(saved: Saved) -> bool:
    """Whether values are set against each other by their difference, as ratios mean nothing."""
    return saved["question"]["comparison"] != "ratio"


def has_arms(saved: Saved) -> bool:
    """Whether a value is set against the same subgroup's in a baseline, control or old model."""
    return saved["question"]["comparison"] == "arms"


def gaps_of(values: Any, expected: Any) -> Any:
    """Values less what was expected, or 0 where either is NaN."""
    gaps = values - expected
    return np.where(np.abs(gaps) > 1e-11 * np.fmax(np.abs(values), np.abs(expected)), gaps, 0.0)


def gap_of(score: Saved) -> float:
    value, expected = score["value"], score["expected_value"]
    return 0.0 if None in (value, expected) else float(gaps_of(value, expected))


def figures(score: Saved, saved: Saved) -> Figures:
    """A score with enough digits to tell its numbers apart."""
    ends = score.get("interval") or ()
    apart, close = map(float, steps_for(gap_of(score), ends[1] - ends[0] if ends else 0, 0, saved))
    return Figures(
        measure_text(score["value"], saved, close),
        measure_text(score["expected_value"], saved, apart),
        gap_text(score, saved, apart),
        " to ".join(end_text(end, saved, close) for end in ends),
    )


def steps_for(gaps: Any, widths: Any, finest: Any, saved: Saved) -> tuple[Any, Any]:
    """What the digits of an expected value must tell apart, and those of a value and its ends."""
    apart = np.maximum(np.abs(gaps), finest)
    apart = np.where(apart > 0, apart, inf)
    close = np.minimum(apart, np.where(widths > 0, widths, inf))
    return close if has_arms(saved) else apart, close


def share_steps(before: Any, now: Any, is_mix: Any) -> Any:
    """What the digits of two shares must tell apart: each other, if their move is the cause."""
    return np.where(is_mix & (now != before), np.abs(now - before), 1.0)


def end_text(end: float, saved: Saved, apart: float) -> str:
    """One end of an interval."""
    if has_arms(saved):
        return change_text(end, saved, apart).removesuffix(" points")
    return measure_text(end, saved, apart)


def finest_gap(saved: Saved) -> float:
    """The smallest gap from the overall value, which sets the digits of the values around it."""
    if saved["question"]["against"] != "overall":
        return inf
    own = saved["findings"].own
    gaps = np.abs(gaps_of(own.value, own.expected_value))
    return float(gaps.min(initial=inf, where=gaps > 0))


def overall_text(saved: Saved) -> str:
    """The whole table's value, with the digits that the nearest finding gives it."""
    return measure_text(saved["overall"]["value"], saved, finest_gap(saved))


def measure_text(value: float | None, saved: Saved, apart: float = inf) -> str:
    """A value of the question's measure, told from any other that lies `apart` from it."""
    unit = saved["question"]["unit"]
    if value is None or not is_difference(saved):
        return value_text(value, unit, apart)
    # A signed mean may be next to 0, so its spread sets the digits and its own size does not.
    factor, sign = (100, "%") if unit == "share" else (1, "")
    step = min(saved["scale"] / (10 if has_arms(saved) else 100) or inf, apart) * factor
    step = min(step, 0.1 if unit == "share" else _level_step(saved))
    if not 1e-9 <= step < inf or abs(value) >= 1e15:
        return value_text(value, unit, apart)
    return f"{_trusted(value * factor):z,.{max(0, -_size(step))}f}{sign}"


def _level_step(saved: Saved) -> float:
    """The step that gives two arms' overall values three digits, however large their gap."""
    if not has_arms(saved):
        return inf
    levels = (abs(own[key]) for own in saved["arms"] for key in ("value", "baseline_value"))
    return max(levels) / 100 or inf


def gap_text(score: Saved, saved: Saved, apart: float = inf) -> str:
    """How a value stands to what was expected: "2.1×", "∞", "+1.50" or "-4.7 points"."""
    if not is_difference(saved):
        return ratio_text(score) + ("" if score["skew"] is None else "×")
    if score["skew"] is None:
        return "n/a"
    if not has_arms(saved):
        return change_text(score["skew"] * saved["scale"], saved, apart)
    scored = None not in (score["value"], score["expected_value"])
    return change_text(gap_of(score), saved, apart) if scored else "n/a"


def change_text(gap: float, saved: Saved, apart: float = inf) -> str:
    """A difference between values, with its sign."""
    text = measure_text(gap, saved, apart).replace("%", " points")
    return f"+{text}" if gap > 0 and text != measure_text(0, saved, apart) else text


def value_text(value: float | None, unit: str, apart: float = inf) -> str:
    """A share as "27.2%" or "0.043%", a number as "3.41". Only 0 and 1 print as 0% and 100%."""
    if value is None:
        return "n/a"
    if unit != "share":
        return _significant(value, 3, apart)
    if value in (0, 1):
        return f"{value:.0%}"
    step = min(apart, 1 - value if 0.999 < value < 1 else inf) * 100
    return f"{_significant(value * 100, 2, min(step, 0.1))}%"


def ratio_text(score: Saved) -> str:
    """Observed over expected as a bare number: "2.1", "0.24", or "∞". Only 1 prints as 1."""
    skew = score["skew"]
    if skew is None:
        return "∞" if score["observed"] else "n/a"
    return "1" if abs(skew) < 1e-9 else _significant(1 + skew, 2, abs(skew))


def estimate_text(count: float) -> str:
    """A count that need not be whole: "15,000", "1.2"."""
    return _significant(count, 2)


def _significant(number: float, digits: int, apart: float = inf) -> str:
    """At least `digits` significant digits, with an exponent only at the extremes."""
    if number == 0 or not isfinite(number):
        return f"{number:zg}"
    size = _size(number := _trusted(number))
    if abs(number) > 9.4 * 10.0**size:  # It may round up to another digit.
        size = _size(float(f"{number:.{digits}g}"))
    if apart < inf:
        digits = min(max(digits, 1 + size - _size(apart)), _TRUSTED_DIGITS)
    if not 1e-7 <= abs(number) < 1e15:
        return f"{number:.{digits}g}"
    return f"{number:,.{max(0, digits - 1 - size)}f}"


def _trusted(number: float) -> float:
    return float(f"{number:.{_TRUSTED_DIGITS}g}")


def _size(number: float) -> int:
    """The power of ten of the first digit."""
    return floor(log10(abs(number)) + 1e-9)
