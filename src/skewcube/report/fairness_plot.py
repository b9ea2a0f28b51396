"""A fairness audit's ratios against the four-fifths line, as a Matplotlib chart."""

lazy from matplotlib.axes import Axes

from skewcube.report import fairness_words as words
from skewcube.report.figures import Saved
from skewcube.report.plots import INK, LITERAL, STYLES, wrapped
from skewcube.runtime.optional import require

_MOST_ROWS = 48


def plot_ratios(saved: Saved, ax: Axes | None = None) -> Axes:
    """Draw each metric's groups with their 95% intervals. Of too many, the flagged come first."""
    metrics = saved["metrics"]
    blocks = [_chosen(words.rows_of(saved, own), _MOST_ROWS // len(metrics)) for own in metrics]
    shown = [row for block in blocks for row in block]
    if ax is None:
        size = (9, 2.2 + 0.22 * (len(shown) + len(metrics)))
        ax = require("matplotlib.pyplot", "plot").subplots(figsize=size, layout="constrained")[1]
    scale, harm, headings = words.ratio_axis(shown), STYLES["higher"][0], []
    labels: list[str] = []
    for metric, block in zip(metrics, blocks, strict=True):
        headings.append(len(labels))
        labels.append(metric["words"].capitalize())
        line, span = words.line_of(metric), (len(labels) - 0.5, len(labels) + len(block) - 0.5)
        end = scale.high if metric["harm"] else scale.low
        ax.fill_betweenx(span, line, end, color=harm, alpha=0.08, linewidth=0)
        ax.vlines(line, *span, color=harm, linestyle="--", linewidth=1)
        for row in block:
            at, colour = len(labels), harm if row["flagged"] else INK
            remarks = words.remarks(row, metric)
            labels.append(wrapped(row["group"], 200)[:70] + f" ({remarks})" * bool(remarks))
            if row["ratio"] is not None:
                ratio, *ends = (scale.clamp(float(row[key])) for key in ("ratio", "low", "high"))
                ax.hlines(at, ends[0], ends[1], color=colour, linewidth=3, alpha=0.45)
                ax.plot(
                    ratio, at, "D" if row["flagged"] else "o", color=colour, ms=5, clip_on=False
                )
    ax.axvline(1, color=INK, linewidth=1)
    ax.set_xscale("log")
    ax.set_xticks(list(scale.ticks), list(scale.ticks.values()), **LITERAL)
    ax.set_xlim(scale.low, scale.high)
    ax.minorticks_off()
    ax.set_yticks(range(len(labels)), labels, fontsize=9, **LITERAL)
    for place in headings:
        ax.get_yticklabels()[place].set_fontweight("bold")
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0, pad=8)
    ax.spines[["top", "right", "left"]].set_visible(False)
    cut = f" {len(shown)} of the table's {len(saved['table']):,} rows are drawn."
    title = words.answer(saved) + cut * (len(shown) < len(saved["table"]))
    ax.set_title(wrapped(title, 55), loc="left", fontsize=11, **LITERAL)
    label = (
        f"Ratio to the reference, with 95% interval. Shaded: past four fifths. {words.basis(saved)}"
    )
    ax.set_xlabel(wrapped(label, 65), fontsize=9, **LITERAL)
    return ax


def _chosen(rows: list[Saved], most: int) -> list[Saved]:
    def rank(row: Saved) -> tuple[int, ...]:
        return len(row["columns"]), not (row["flagged"] or words.is_reference(row)), -row["rows"]

    kept = sorted(range(len(rows)), key=lambda place: rank(rows[place]))[:most]
    return [rows[place] for place in sorted(kept)]
