"""The chart of two arms in Matplotlib."""

from typing import Any

lazy from matplotlib.axes import Axes

from skewcube.report import arm_phrases, phrases
from skewcube.report.arm_charts import ArmChart, ChartRow, Span, arm_chart
from skewcube.report.figures import Saved
from skewcube.report.plots import INK, LITERAL, STYLES, wrapped
from skewcube.runtime.optional import require

# Rate and mix may pull opposite ways, so each has a lane of its own.
_LANES = {"rate": (-0.16, 0.3), "mix": (0.16, 0.3), "rest": (0.0, 0.4)}
_BETWEEN_ARMS = 0.5


def plot_arms(saved: Saved, ax: Axes | None = None) -> Axes:
    """Draw the waterfall of a change, or each arm's differences with their 95% intervals."""
    chart = arm_chart(saved)
    rows: list[ChartRow] = []
    heights: list[float] = []
    for number, group in enumerate(chart.groups):
        heights += [len(rows) + at + number * _BETWEEN_ARMS for at in range(len(group))]
        rows += group
    labels = [_label(row, saved) for row in rows]
    said = [chart.caption, phrases.check_phrase(saved), phrases.units_phrase(saved)]
    footnote = "\n".join(wrapped(line, 75) for line in said if line)
    if ax is None:
        lines = max(2, *(label.count("\n") + 1 for label in labels))
        height = 2.6 + (heights[-1] + 1) * (0.14 + 0.15 * lines) + 0.17 * footnote.count("\n")
        pyplot = require("matplotlib.pyplot", "plot")
        ax = pyplot.subplots(figsize=(10, height), layout="constrained")[1]
    title = [saved["question"]["text"], phrases.incomplete_phrase(saved)]
    title += [] if saved["findings"] else [arm_phrases.NONE_STANDS_OUT]
    heading = "\n".join(wrapped(line, 60) for line in title if line)
    ax.set_title(heading, loc="left", fontsize=11, **LITERAL)
    marks: dict[str, Any] = {}
    if "zero" in chart.key:
        marks["zero"] = ax.axvline(0, color="black", linewidth=1)
    for row, at in zip(rows, heights, strict=True):
        marks = _draw_row(ax, row, at) | marks
    ax.set_yticks(heights, labels, fontsize=9, **LITERAL)
    ax.set_ylim(heights[-1] + 0.5, -0.5)
    _frame(ax, chart, marks, footnote)
    return ax


def _label(row: ChartRow, saved: Saved) -> str:
    if row.position is None:
        return wrapped(row.name, 45)
    lead = saved["findings"][row.position]
    verdict = f"; new rows: {lead['check']['verdict']}" if lead.get("check") else ""
    return wrapped(f"{phrases.cube_words(lead['conditions'])} ({row.tag}{verdict})", 45)


def _draw_row(ax: Axes, row: ChartRow, at: float) -> dict[str, Any]:
    """Draw one row, and return a mark of each kind for the legend."""
    colour, marker = STYLES.get(row.side, (INK, "D"))
    marks = {span.kind: _draw_span(ax, span, at, colour) for span in row.spans}
    ends = [at - 0.5, at + 0.5]
    marks["reference"] = ax.plot([row.reference or 0] * 2, ends, "--", color=INK, linewidth=1)[0]
    if row.point is not None:
        ax.plot(row.point, at, marker, color=colour, clip_on=False)
    if row.checked is not None:
        hollow: dict[str, Any] = {"color": colour, "fillstyle": "none", "clip_on": False}
        marks["checked"] = ax.plot(row.checked, at + 0.25, "o", **hollow)[0]
    beside: dict[str, Any] = {"xycoords": ax.get_yaxis_transform(), "textcoords": "offset points"}
    text = f"{row.figure}\n{row.remark}".strip()
    ax.annotate(text, (1, at), (10, 0), va="center", fontsize=9, **beside, **LITERAL)
    return marks


def _draw_span(ax: Axes, span: Span, at: float, colour: str) -> Any:
    kind, start, end = span
    if kind == "interval":
        return ax.hlines(at, start, end, color=colour, linewidth=3, alpha=0.45)
    offset, height = _LANES[kind]
    colour = INK if kind == "rest" else STYLES["higher" if end > start else "lower"][0]
    fill: dict[str, Any] = {"fill": False, "hatch": "/////"} if kind == "mix" else {"color": colour}
    return ax.barh(at + offset, end - start, height, start, edgecolor=colour, **fill)


def _frame(ax: Axes, chart: ArmChart, marks: dict[str, Any], footnote: str) -> None:
    scale = chart.scale
    ax.set_xticks(list(scale.ticks), list(scale.ticks.values()), **LITERAL)
    ax.set_xlim(scale.low, scale.high)
    ax.set_xlabel(wrapped(chart.label, 70), **LITERAL)
    ax.tick_params(axis="y", length=0, pad=8)
    ax.grid(axis="x", color="#dfe3e8")
    ax.set_axisbelow(True)
    ax.spines[["top", "right", "left"]].set_visible(False)
    below: dict[str, Any] = {"xycoords": (ax, ax.xaxis.label), "textcoords": "offset points"}
    note = ax.annotate(footnote, (0, 0), (0, -30), va="top", fontsize=9, **below, **LITERAL)
    note.set_visible(bool(footnote))
    # The legend lies a fixed distance under the axis, however tall the chart is.
    under = require("matplotlib.transforms", "plot").ScaledTranslation(
        0, -0.5, ax.figure.dpi_scale_trans
    )
    ax.legend(
        [marks[kind] for kind in chart.key],
        list(chart.key.values()),
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=ax.transAxes + under,
        borderaxespad=0,
        ncols=len(chart.key),
        frameon=False,
        fontsize=8,
    )
