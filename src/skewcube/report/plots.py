"""The leads of saved findings, or the story of their columns, as a Matplotlib chart."""

import textwrap
from typing import Any

lazy from matplotlib.axes import Axes

from skewcube.report import phrases
from skewcube.report.figures import Saved
from skewcube.report.leads import LeadChart, condition_texts, lead_chart, leads_by_side, side_of
from skewcube.runtime.optional import require
from skewcube.runtime.text import printable

_MOST_A_SIDE = 10
_MOST_SENTENCES = 3
_LABEL_WIDTH = 50
INK = "#596372"
STYLES = {"higher": ("#b8480a", "^"), "lower": ("#1d63ad", "v")}
# Users' text is never mathematics or TeX, whatever the settings say.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def plot_leads(saved: Saved, ax: Axes | None = None) -> Axes:
    """Draw the first leads on each side with their 95% intervals.

    With no target, draw the strongest dependencies between columns instead, if there are any.
    """
    dependencies = (saved["story"] or {}).get("dependencies", [])
    if dependencies:
        noun, total, shown = "dependencies", len(dependencies), dependencies[:_MOST_A_SIDE]
        labels = [wrapped(phrases.dependency_words(own)[0], _LABEL_WIDTH) for own in shown]
    else:
        sides = leads_by_side(saved).values()
        shown = [position for side in sides for position in side[:_MOST_A_SIDE]]
        noun, total = "leads", sum(map(len, sides))
        labels = [_label(saved["findings"][position], saved) for position in shown]
    footnote = _footnote(saved)
    if ax is None:
        lines = max((label.count("\n") + 1 for label in labels), default=1)
        height = max(3, 1.8 + len(labels) * (0.14 + 0.15 * lines)) + 0.17 * footnote.count("\n")
        pyplot = require("matplotlib.pyplot", "plot")
        ax = pyplot.subplots(figsize=(9, height), layout="constrained")[1]
    title = [
        "Which columns depend on which?" if dependencies else saved["question"]["text"],
        phrases.incomplete_phrase(saved),
        f"The first {len(shown)} of {total:,} {noun}" if len(shown) < total else "",
    ]
    heading = "\n".join(wrapped(line, 60) for line in title if line)
    ax.set_title(heading, loc="left", fontsize=11, **LITERAL)
    if not shown:
        message = f"{wrapped(phrases.empty_phrase(saved), 90)}\n\n{footnote}".rstrip()
        ax.text(0, 0.9, message, va="top", transform=ax.transAxes, **LITERAL)
        ax.set_axis_off()
        return ax
    if dependencies:
        _draw_strengths(ax, shown)
    else:
        directions = [side_of(saved["findings"][position]) for position in shown]
        _draw_leads(ax, lead_chart(saved, shown, 7), directions, phrases.headings(saved).expected)
    ax.set_yticks(range(len(labels)), labels, fontsize=9, **LITERAL)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0, pad=8)
    ax.grid(axis="x", color="#dfe3e8")
    ax.set_axisbelow(True)
    ax.spines[["top", "right", "left"]].set_visible(False)
    if footnote:
        below: dict[str, Any] = {"xycoords": (ax, ax.xaxis.label), "textcoords": "offset points"}
        ax.annotate(footnote, (0, 0), (0, -10), va="top", fontsize=9, **below, **LITERAL)
    return ax


def _footnote(saved: Saved) -> str:
    """What the chart cannot draw: the units, and the rest of the story."""
    lines = [phrases.units_phrase(saved)]
    for heading, sentences in phrases.story_parts(saved).items():
        if heading != "Dependencies":
            cut = f", the first {_MOST_SENTENCES} of {len(sentences):,}"
            lines += ["", heading + cut * (len(sentences) > _MOST_SENTENCES)]
            lines += sentences[:_MOST_SENTENCES]
    return "\n".join(wrapped(line, 75) for line in lines).strip()


def _draw_strengths(ax: Axes, dependencies: list[Saved]) -> None:
    strengths = [own["strength"] for own in dependencies]
    bars = ax.barh(range(len(strengths)), strengths, height=0.6, color=INK)
    texts = [phrases.dependency_words(own)[1] for own in dependencies]
    ax.bar_label(bars, texts, padding=4, fontsize=9, **LITERAL)
    ax.set_xticks([0, 0.5, 1], ["0%", "50%", "100%"], **LITERAL)
    ax.set_xlim(0, 1)
    ax.set_xlabel(wrapped(phrases.STRENGTH, 70), fontsize=9, **LITERAL)


def _draw_leads(ax: Axes, chart: LeadChart, sides: list[str], expected: str) -> None:
    scale = chart.scale
    level = chart.marks[0].expected
    ax.axvline(level, color=INK, linestyle="--", linewidth=1, label=expected.lower())
    for side, (colour, marker) in STYLES.items():
        rows = [row for row, its_side in enumerate(sides) if its_side == side]
        if not rows:
            continue
        marks = [map(scale.clamp, chart.marks[row]) for row in rows]
        observed, low, high, _ = zip(*marks, strict=True)
        ax.hlines(rows, low, high, color=colour, linewidth=3, alpha=0.45)
        ax.plot(observed, rows, marker, color=colour, clip_on=False, label=side)
    ax.set_xscale("log" if scale.logarithmic else "linear")
    ax.set_xticks(list(scale.ticks), list(scale.ticks.values()), **LITERAL)
    ax.set_xlim(scale.low, scale.high)
    ax.set_xlabel(wrapped(f"{chart.label}, with 95% interval", 70), **LITERAL)
    ax.minorticks_off()
    ax.legend(fontsize=9, loc="best")


def _label(lead: Saved, saved: Saved) -> str:
    """A lead and its size, with lines that break between conditions where they can."""
    first, *others = condition_texts(lead["conditions"])
    lines = [first]
    for part in [*(f"and {text}" for text in others), f"({phrases.size_words(lead, saved)})"]:
        if len(lines[-1]) + len(part) < _LABEL_WIDTH:
            lines[-1] += f" {part}"
        else:
            lines.append(part)
    return "\n".join(wrapped(line, _LABEL_WIDTH) for line in lines)


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width, max_lines=8, break_on_hyphens=False)
