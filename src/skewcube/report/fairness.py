"""A fairness audit for a terminal, as a page, and in a notebook."""

import textwrap
from collections.abc import Iterator

from skewcube.report import fairness_words as words
from skewcube.report.figures import Saved
from skewcube.report.pages import render
from skewcube.report.phrases import counted, p_text
from skewcube.runtime.text import printable


def fairness_page(saved: Saved) -> str:
    """One self-contained page with no script. It holds aggregates only."""
    return render("fairness.html", saved=saved, words=words, p_text=p_text, counted=counted)


def fairness_notebook(saved: Saved) -> str:
    """A fragment with no script and only inline styles."""
    return render("fairness_notebook.html", saved=saved, words=words, p_text=p_text)


def fairness_text(saved: Saved, most: int | None = None, hint: str = "") -> str:
    """The answer, the contexts, and up to `most` rows of each metric's table."""
    lines = [words.QUESTION, words.answer(saved), *_wrapped(words.basis(saved)), ""]
    for metric in saved["metrics"]:
        lines += _wrapped(f"{metric['words'].capitalize()}: {words.headline(saved, metric)}", "  ")
    for metric in saved["metrics"]:
        rows, side = words.rows_of(saved, metric), "above" if metric["harm"] else "below"
        lines += ["", f"{metric['words'].capitalize()} (flagged {side} {words.line_of(metric):g})"]
        lines += _table_lines(rows[:most], metric)
        if hidden := len(rows) - len(rows[:most]):
            lines.append(f"  And {counted(hidden, 'more group')}. To see them, use {hint}.")
    lines += ["", "Where a gap is wider" if saved["findings"] else words.no_contexts(saved)]
    for number, own in enumerate(saved["findings"][:most], start=1):
        lines.append(f"{number:>3}. {words.context(own)}{'  (flagged)' * own['flagged']}")
        lines += _wrapped(" " * 5 + words.context_gap(own, saved), " " * 5)
    if hidden := len(saved["findings"]) - len(saved["findings"][:most]):
        lines.append(f"  And {counted(hidden, 'more context')}, in .findings.")
    lines.append("")
    for note in (*words.unknown(saved), *saved["notes"], *words.method(saved)):
        lines += _wrapped(note)
    return "\n".join(map(printable, lines))


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(printable(text), 100, subsequent_indent=indent, break_on_hyphens=False)


def _table_lines(rows: list[Saved], metric: Saved) -> Iterator[str]:
    cells = [["group", "rows", "rate", "ratio", "95% interval", "adj. p", ""]] + [
        [
            printable(own["group"]),
            f"{own['rows']:,}",
            words.rate(own["value"]),
            words.ratio(own["ratio"]),
            words.interval(own),
            "" if own["p_adjusted"] is None else p_text(own["p_adjusted"]),
            words.remarks(own, metric),
        ]
        for own in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for name, *numbers, remark in cells:
        parts = [
            name.ljust(min(widths[0], 60)),
            *map(str.rjust, numbers, widths[1:-1], strict=True),
            remark,
        ]
        yield "  ".join(["", *parts]).rstrip()
