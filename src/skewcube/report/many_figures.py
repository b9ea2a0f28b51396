"""The figures of all findings and parents at once, as `figures` gives them one by one."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf, nan
from typing import Any

import numpy as np

from skewcube.measures.arms import Parts
from skewcube.measures.measure import Scores
from skewcube.report.figures import (
    Saved,
    change_text,
    end_text,
    finest_gap,
    gap_text,
    gaps_of,
    has_arms,
    is_difference,
    measure_text,
    share_steps,
    steps_for,
    value_text,
)
from skewcube.report.records import saved_subgroup


def many_figures(scores: Scores, intervals: Sequence[Any], saved: Saved) -> list[list[str]]:
    """The fields of `Figures`: three for each score, then one for each interval.

    The scores after those with an interval are parents, and get no more digits than findings need.
    """
    count, total = len(intervals), len(scores.rows)
    skews, values, expected = scores[3:]
    ends = np.array([own or (nan, nan) for own in intervals], np.float64).T
    widths, finest = np.zeros(total), np.full(total, finest_gap(saved))
    widths[:count], finest[:count], gaps = ends[1] - ends[0], 0, gaps_of(values, expected)
    apart, close = steps_for(gaps, widths, finest, saved)
    texts = partial(_texts, saved)

    def gap(at: int) -> str:
        return gap_text(
            saved_subgroup((), *[own.item(at) for own in scores]), saved, apart.item(at)
        )

    # Scores that lack a number are worded one by one.
    shown = np.where(
        np.isfinite(skews + values + expected), gaps if has_arms(saved) else skews, nan
    )
    lows, highs = (texts(end_text, np.nan_to_num(own), close[:count]) for own in ends)
    return [
        texts(measure_text, values, close),
        texts(measure_text, expected, apart),
        _by_bisection(gap, shown, apart if is_difference(saved) else np.ones(len(shown))),
        [
            f"{low} to {high}" if own else ""
            for own, low, high in zip(intervals, lows, highs, strict=True)
        ],
    ]


def many_changes(parts: Sequence[Parts], saved: Saved) -> list[list[str]]:
    """What each of some findings adds to a change, and its share before and now, as text."""
    every = Parts._make(map(np.array, zip(*parts, strict=True)))
    shares = np.asarray(every.baseline_share), np.asarray(every.share)
    steps = share_steps(*shares, every.kind == "mix")
    adds = _texts(saved, change_text, np.asarray(every.contribution), np.full(len(parts), inf))
    return [adds, *(_texts("share", value_text, own, steps) for own in shares)]


def _texts(
    context: Any, text: Callable[..., str], numbers: np.ndarray, steps: np.ndarray
) -> list[str]:
    finite = np.isfinite(numbers)
    return _by_bisection(
        lambda at: text(numbers.item(at) if finite[at] else None, context, steps.item(at)),
        np.where(finite, numbers, inf),
        steps,
    )


def _by_bisection(text: Callable[[int], str], numbers: np.ndarray, steps: np.ndarray) -> list[str]:
    """The text of each place. Numbers between two that read alike, to one digit, read so too."""
    digits = np.floor(np.log10(steps) + 1e-9)
    order = np.argsort(numbers)
    order = order[np.argsort(digits[order].clip(-999, 999).astype(np.int16), kind="stable")]
    numbers, digits = numbers[order], digits[order]
    apart = np.append(True, (digits[1:] != digits[:-1]) | np.isnan(numbers[1:]))
    opens = apart | np.append(True, numbers[1:] != numbers[:-1])
    places, firsts = order[opens].tolist(), np.flatnonzero(apart[opens]).tolist()
    texts: list[Any] = [None] * len(places)
    waiting = [
        (first, end - 1) for first, end in zip(firsts, [*firsts[1:], len(places)], strict=True)
    ]
    for at in {at for ends in waiting for at in ends}:
        texts[at] = text(places[at])
    while waiting:
        first, last = waiting.pop()
        if texts[first] == texts[last]:
            texts[first:last] = [texts[first]] * (last - first)
        elif (middle := (first + last) // 2) > first:
            texts[middle] = text(places[middle])
            waiting += (first, middle), (middle, last)
    placed = np.empty(len(order), object)
    placed[order] = np.array(texts, object)[opens.cumsum() - 1]
    return placed.tolist()
