"""A fairness audit in words, for the terminal, the page and the plot alike."""

from collections import defaultdict
from typing import Any

from skewcube.columns.conditions import condition_from_dict, describe
from skewcube.measures.four_fifths import (
    FOUR_FIFTHS,
    LEAST_ROWS,
    LEAST_SHARE,
    TABLE_SHARE,
    is_beyond,
)
from skewcube.report.figures import Saved, value_text
from skewcube.report.phrases import counted, units_phrase
from skewcube.report.scales import Scale

QUESTION = "Does any group fare worse than its reference group?"
_MOST_NAMED = 4


def line_of(metric: Saved) -> float:
    """The ratio past which a gap is harmful."""
    return 1 / FOUR_FIFTHS if metric["harm"] else FOUR_FIFTHS


def rows_of(saved: Saved, metric: Saved) -> list[Saved]:
    return [own for own in saved["table"] if own["metric"] == metric["name"]]


def families(saved: Saved) -> dict[tuple[str, ...], dict[str, dict[str, Saved]]]:
    """The table's rows by their columns, group and metric."""
    nested: Any = defaultdict(lambda: defaultdict(dict))
    for own in saved["table"]:
        nested[tuple(own["columns"])][own["group"]][own["metric"]] = own
    return nested


def rate(value: float | None) -> str:
    return value_text(value, "share")


def ratio(value: Any) -> str:
    """Two decimals, or as many as keep a ratio off the line that it is not on."""
    if value is None or value == "inf":
        return "n/a" if value is None else "∞"
    off = min(abs(value - line) for line in (FOUR_FIFTHS, 1 / FOUR_FIFTHS))
    digits = next((own for own in range(2, 6) if off >= 0.6 * 10**-own), 2)
    return f"{value:,.{digits if value < 100 else 0}f}"


def is_reference(row: Saved) -> bool:
    return row["group"] == row["reference"]


def interval(row: Saved) -> str:
    if row["low"] is None or is_reference(row):
        return ""
    return f"{ratio(row['low'])} to {ratio(row['high'])}"


def verdict(row: Saved, metric: Saved) -> str:
    """Empty for a group that is on the safe side of the line."""
    if row["flagged"] or is_reference(row):
        return "flagged" if row["flagged"] else "reference"
    if row["low"] is None:
        return "not assessed"
    past = row["ratio"] is not None and is_beyond(float(row["ratio"]), metric["harm"])
    return "may be chance" if past else ""


def remarks(row: Saved, metric: Saved) -> str:
    """The verdict, and what to bear in mind about the group."""
    marks = ["small"] * row["small"] + ["missing label"] * row["missing"]
    return ", ".join(filter(None, [verdict(row, metric), *marks]))


def answer(saved: Saved) -> str:
    groups = {own["group"] for own in saved["table"]}
    flagged = {own["group"] for own in saved["table"] if own["flagged"]}
    text = f"None of {counted(len(groups), 'group')} is flagged."
    if flagged:
        verb = "is" if len(flagged) == 1 else "are"
        text = f"{len(flagged):,} of {counted(len(groups), 'group')} {verb} flagged."
    if saved["findings"]:
        where = counted(len({context(own) for own in saved["findings"]}), "context")
        text += f" A gap is wider in {where}."
    return text + " The search for contexts is incomplete." * (not saved["complete"])


def basis(saved: Saved) -> str:
    """What was counted, and which way it was read."""
    kind = "adverse" if saved["adverse"] else "favourable"
    other = (
        "a benefit, set adverse=False (--no-"
        if saved["adverse"]
        else "a harm, set adverse=True (--"
    )
    parts = [f"{counted(saved['rows'], 'row')}. The {kind} decision is {saved['selected']}."]
    parts.append(f"If that is {other}adverse).")
    if saved["positive"]:
        parts.append(f"The truth is positive where {saved['positive']}.")
    if saved["control"]:
        parts.append(f"Ratios compare rows that are alike in {', '.join(saved['control'])}.")
    if saved["weights"]:
        parts.append(f"Rates are weighted by {saved['weights']}.")
    return " ".join(filter(None, [*parts, units_phrase(saved)]))


def headline(saved: Saved, metric: Saved) -> str:
    """One metric's flagged groups: those of single columns first, and of those the largest."""
    flagged = [own for own in rows_of(saved, metric) if own["flagged"]]
    if not flagged:
        assessed = any(interval(own) for own in rows_of(saved, metric))
        return "no group is flagged." if assessed else "no two groups could be compared."
    flagged.sort(key=lambda own: (len(own["columns"]), -own["rows"]))
    named = [own for own in flagged if len(own["columns"]) == len(flagged[0]["columns"])]
    texts = [
        f"{own['group']} ({rate(own['value'])}, ratio {ratio(own['ratio'])} to {own['reference']})"
        for own in named[:_MOST_NAMED]
    ]
    more = [counted(len(flagged) - len(texts), "more group")] * (len(flagged) > len(texts))
    return f"{'higher' if metric['harm'] else 'lower'} for {'; '.join(texts + more)}."


def context(finding: Saved) -> str:
    return describe([condition_from_dict(own) for own in finding["conditions"]])


def context_gap(finding: Saved, saved: Saved) -> str:
    words = {own["name"]: own["words"] for own in saved["metrics"]}[finding["metric"]]
    return (
        f"{words} {rate(finding['value'])} for {finding['group']} "
        f"({counted(finding['rows'], 'row')}) against {rate(finding['reference_value'])} for "
        f"{finding['reference']}; ratio {ratio(finding['ratio'])} ({interval(finding)}), and "
        f"{ratio(finding['overall_ratio'])} over all rows"
    )


def no_contexts(saved: Saved) -> str:
    if not saved["searched"]:
        return "No other columns were searched for contexts."
    columns = counted(len(saved["searched"]), "other column")
    return f"No gap was found to be wider anywhere in {columns}."


def unknown(saved: Saved) -> list[str]:
    """How many rows lack a label: for each column, and for their intersection."""
    notes = []
    for columns, groups in families(saved).items():
        firsts = (next(iter(own.values())) for own in groups.values())
        if len(columns) in (1, len(saved["groups"])):
            rows = sum(own["group_rows"] for own in firsts if own["missing"])
            notes.append(f"{' or '.join(columns)}: {rows:,}")
    return [f"Rows with a missing label. {'; '.join(notes)}."]


def method(saved: Saved) -> list[str]:
    """What a reader needs in order to interpret the table."""
    named = f" Where it was named ({', '.join(saved['against'])}), it is that group."
    chance = " No test was made: the rows are taken as the whole population."
    if (alpha := saved["alpha"]) is not None:
        chance = (
            f" Its adjusted p-value must also be at most {alpha:g}. That allows for every group "
            f"and metric and for the choice of reference, and keeps {1 - TABLE_SHARE:.0%} of the "
            "chance of a false flag for the contexts."
        )
    control = (
        "A ratio is Mantel and Haenszel's, over the rows that have their like in the reference, "
        "so it need not equal the ratio of the two rates."
    )
    return [
        "A ratio is a group's rate over its reference's, with a 95% interval. The reference is the "
        f"best-off group that is not small.{named * bool(saved['against'])} A small group has "
        f"under {LEAST_SHARE:.0%} of all rows, or under {LEAST_ROWS} that the metric counts.",
        *[control] * bool(saved["control"]),
        f"A group is flagged if its ratio is below {FOUR_FIFTHS:g}, or above {1 / FOUR_FIFTHS:g} "
        f"where a higher rate is the harm.{chance}",
        "A group that is not flagged has not been shown to be treated fairly: see its interval. "
        "This is a statistical summary, and no finding of compliance with any law.",
    ]


def ratio_axis(rows: list[Saved]) -> Scale:
    """A logarithmic axis in powers of 2 that holds the ratios, from 1/16 to 16 at the most."""
    ratios = [1.0, *(float(own["ratio"]) for own in rows if own["ratio"] is not None)]
    low = next((2.0**-power for power in range(1, 4) if 2.0**-power <= min(ratios)), 1 / 16)
    high = next((2.0**power for power in range(1, 4) if 2.0**power >= max(ratios)), 16.0)
    ticks = [2.0**power for power in range(-4, 5) if low <= 2.0**power <= high]
    return Scale(
        low, high, True, {own: f"{own:g}" if own >= 1 else f"1/{1 / own:g}" for own in ticks}
    )
