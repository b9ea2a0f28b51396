"""The leads of saved findings as a Matplotlib chart."""

import textwrap
from typing import TYPE_CHECKING, Any

from skewcube.report.leads import LeadChart, condition_texts, lead_chart, leads_by_side, side_of
from skewcube.report.phrases import Saved, counted, empty_phrase, incomplete_phrase
from skewcube.runtime.optional import require
from skewcube.runtime.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_A_SIDE = 10
_LABEL_WIDTH = 50
_INK = "#596372"
_STYLES = {"higher": ("#b8480a", "^"), "lower": ("#1d63ad", "v")}
# Users' text is never mathematics or TeX, whatever the settings say.
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def plot_leads(saved: Saved, ax: "Axes | None" = None) -> "Axes":
    """Draw the first leads on each side: observed against expected, with 95% intervals."""
    sides = leads_by_side(saved).values()
    positions = [position for side in sides for position in side[:_MOST_A_SIDE]]
    leads = [saved["findings"][position] for position in positions]
    labels = [_label(lead) for lead in leads]
    if ax is None:
        lines = max((label.count("\n") + 1 for label in labels), default=1)
        size = (9, max(3, 1.8 + len(leads) * (0.14 + 0.15 * lines)))
        ax = require("matplotlib.pyplot", "plot").subplots(figsize=size, layout="constrained")[1]
    total = sum(map(len, sides))
    title = [
        saved["question"]["text"],
        incomplete_phrase(saved),
        f"The first {len(leads)} of {total:,} leads" if len(leads) < total else "",
    ]
    heading = "\n".join(_wrapped(line, 60) for line in title if line)
    ax.set_title(heading, loc="left", fontsize=11, **_LITERAL)
    if not leads:
        message = _wrapped(empty_phrase(saved), 90)
        ax.text(0, 0.9, message, va="top", transform=ax.transAxes, **_LITERAL)
        ax.set_axis_off()
        return ax
    _draw(ax, lead_chart(saved, positions, 7), [side_of(lead) for lead in leads])
    ax.set_yticks(range(len(leads)), labels, fontsize=9, **_LITERAL)
    ax.set_ylim(len(leads) - 0.4, -0.6)
    return ax


def _draw(ax: "Axes", chart: LeadChart, sides: list[str]) -> None:
    scale = chart.scale
    ax.axvline(chart.marks[0].expected, color=_INK, linestyle="--", linewidth=1, label="expected")
    for side, (colour, marker) in _STYLES.items():
        rows = [row for row, its_side in enumerate(sides) if its_side == side]
        if not rows:
            continue
        marks = [map(scale.clamp, chart.marks[row]) for row in rows]
        observed, low, high, _ = zip(*marks, strict=True)
        ax.hlines(rows, low, high, color=colour, linewidth=3, alpha=0.45)
        ax.plot(observed, rows, marker, color=colour, clip_on=False, label=side)
    ax.set_xscale("log" if scale.logarithmic else "linear")
    ax.set_xticks(list(scale.ticks), list(scale.ticks.values()), **_LITERAL)
    ax.set_xlim(scale.low, scale.high)
    ax.set_xlabel(_wrapped(f"{chart.label}, with 95% interval", 70), **_LITERAL)
    ax.minorticks_off()
    ax.tick_params(axis="y", length=0, pad=8)
    ax.grid(axis="x", color="#dfe3e8")
    ax.set_axisbelow(True)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.legend(fontsize=9, loc="best")


def _label(lead: Saved) -> str:
    """A lead and its size, with lines that break between conditions where they can."""
    first, *others = condition_texts(lead["conditions"])
    lines = [first]
    for part in [*(f"and {text}" for text in others), f"({counted(lead['rows'], 'row')})"]:
        if len(lines[-1]) + len(part) < _LABEL_WIDTH:
            lines[-1] += f" {part}"
        else:
            lines.append(part)
    return "\n".join(_wrapped(line, _LABEL_WIDTH) for line in lines)


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width, max_lines=8, break_on_hyphens=False)
