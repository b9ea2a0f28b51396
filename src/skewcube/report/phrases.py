"""The plain words that the page, the notebook view and the terminal share.

Each function takes saved findings (`Findings.to_dict()`) or a part of them.
"""

from collections.abc import Mapping
from math import floor, log10
from typing import Any

Saved = Mapping[str, Any]


def is_higher(score: Saved) -> bool:
    """Whether more was observed than expected."""
    return bool(score["observed"] > score["expected"])


def counted(count: float, noun: str) -> str:
    """A count with its noun: "1 row", "4,210 rows"."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def value_text(value: float | None, unit: str) -> str:
    """A share as "27.2%" or "0.043%", a number as "3.41". Only 0 and 1 print as 0% and 100%."""
    if value is None:
        return "n/a"
    if unit != "share":
        return _significant(value, 3)
    if value in (0, 1):
        return f"{value:.0%}"
    decimals = -floor(log10((1 - value) * 100)) if 0.999 < value < 1 else 1
    return f"{_significant(value * 100, 2)}%" if value < 0.01 else f"{value:.{decimals}%}"


def ratio_text(score: Saved) -> str:
    """Observed over expected as a bare number: "2.1", "0.24", or "∞". Only 1 prints as 1."""
    skew = score["skew"]
    if skew is None:
        return "∞" if score["observed"] else "n/a"
    if abs(skew) < 1e-9:
        return "1"
    if abs(skew) < 0.1:
        return f"{1 + skew:.{max(2, -floor(log10(abs(skew))))}f}"
    return _significant(1 + skew, 2)


def p_text(p: float | None) -> str:
    """An adjusted p-value, which may have underflowed to 0."""
    if p is None:
        return "not tested"
    return "< 1e-300" if p < 1e-300 else f"{p:.2g}"


def score_phrase(score: Saved, question: Saved) -> str:
    """A score in words: "27.2% against 12.7% overall, 2.1 times, 4,210 rows"."""
    if score["value"] is None:
        return "no rows to score"
    value, expected = (value_text(score[k], question["unit"]) for k in ("value", "expected_value"))
    if not score["expected"]:
        ratio = "none expected"
    elif not score["observed"]:
        ratio = f"none seen of {_significant(score['expected'], 2)} expected"
    else:
        ratio = f"{ratio_text(score)} times"
    rows = counted(score["rows"], "row")
    return f"{value} against {expected} {question['against']}, {ratio}, {rows}"


def summary_phrase(saved: Saved) -> str:
    """How many findings and leads there are: "309 findings (200 higher, 109 lower), 18 leads"."""
    findings = saved["findings"]
    higher = sum(map(is_higher, findings))
    leads = counted(sum(finding["lead"] for finding in findings), "lead")
    sides = f"{higher:,} higher, {len(findings) - higher:,} lower"
    return f"{counted(len(findings), 'finding')} ({sides}), summed up by {leads}."


def searched_phrase(saved: Saved) -> str:
    """How much was searched, and by which route."""
    search = saved["search"]
    route = ", by Fourier screening" if search["method"] == "fourier" else ", exhaustively"
    opening = "Searched" if saved["complete"] else "Set out to search"
    rows = counted(saved["rows"], "row")
    if "baseline_rows" in saved:
        rows += f" (against {saved['baseline_rows']:,.0f} in the baseline)"
    elif saved["question"].get("population", []) != []:
        rows += f" (those that the {saved['question']['measure']} covers)"
    return (
        f"{opening} {rows} and {counted(len(search['columns']), 'column')}{route}: "
        f"{counted(search['cubes'], 'subgroup')} of {_depth_words(saved['options']['depth'])}."
    )


def guarantee_phrase(saved: Saved) -> str:
    """What the list is sure to hold, and how likely it is to hold a false finding."""
    options = saved["options"]
    if not _depth_covered(saved):
        return f"The list may lack subgroups of any size. {_chance_of_error(saved)}"
    minimal = options["minimality"] != "none"
    demands = [
        _size_words(saved),
        f"is {_skew_words(saved)}",
        *(["is not explained by a broader subgroup"] if minimal else []),
        *(["passes the significance test"] if options["alpha"] is not None else []),
    ]
    return (
        f"The list holds every subgroup of {_depth_words(_depth_covered(saved))} that "
        f"{', '.join(demands[:-1])} and {demands[-1]}. Overlapping ranges of one pattern "
        f"are given once.{_chance_of_miss(saved)} {_chance_of_error(saved)}"
    )


def empty_phrase(saved: Saved) -> str:
    """What an empty result rules out, how much was searched, and which threshold to loosen."""
    return " ".join(["No findings.", *empty_parts(saved).values()])


def empty_parts(saved: Saved) -> dict[str, str]:
    """The sentences of `empty_phrase`, under their headings."""
    options, depth = saved["options"], _depth_covered(saved)
    if not depth:
        return {"Ruled out": "The search stopped early, so nothing is ruled out."}
    if not saved["search"]["columns"]:
        return {"Ruled out": "No column could be searched, so nothing is ruled out."}
    tested = options["alpha"] is not None
    # A subgroup may be skewed and still go unreported because a parent is nearly as skewed.
    beyond = [
        *(["chance"] if tested else []),
        *(["its broader subgroups"] if options["minimality"] != "none" else []),
    ]
    unexplained = f", beyond what {' or '.join(beyond)} would explain" if beyond else ""
    caveat = " A gap in a small subgroup may need more rows to show." if tested else ""
    loosen = [
        f"lower min_skew (now {options['min_skew']:g})",
        *([f"lower min_support (now {options['min_support']:g})"] * (options["min_support"] > 0)),
        *([f"raise alpha (now {options['alpha']:g})"] if tested else []),
    ]
    return {
        "Ruled out": f"No subgroup of {_depth_words(depth)} that {_size_words(saved)} is "
        f"{_skew_words(saved)}{unexplained}.{_chance_of_miss(saved)}{caveat}",
        "Scope": searched_phrase(saved),
        "Next": f"To look further, {', '.join(loosen)} or raise depth (now {options['depth']}).",
    }


def incomplete_phrase(saved: Saved) -> str:
    """What a search that a limit stopped did finish. Empty text for a complete search."""
    if saved["complete"]:
        return ""
    depth, asked = saved["depth_finished"], saved["options"]["depth"]
    finished = (
        f"It finished subgroups of {_depth_words(depth)}, of the {asked} asked for, "
        "so findings with more conditions may be missing."
        if depth
        else "It finished no depth, so any finding may be missing."
    )
    return f"Incomplete: the search stopped at a limit. {finished}"


def check_phrase(saved: Saved) -> str:
    """How many findings held on new data. Empty text if they were not checked."""
    check = saved.get("check")
    if not check:
        return ""
    return (
        f"Checked on {counted(check['rows'], 'new row')}: {check['holding']:,} of "
        f"{counted(len(saved['findings']), 'finding')} held."
    )


def notes(saved: Saved) -> list[str]:
    """The notes of the search, then those of the check on new data."""
    checked = saved["check"]["notes"] if saved.get("check") else []
    return [*saved["notes"], *(f"New data: {note}" for note in checked)]


def _significant(number: float, digits: int) -> str:
    """At least `digits` significant digits, with an exponent only at the extremes."""
    if number == 0 or not 1e-7 <= abs(number) < 1e15:
        return f"{number:.{digits}g}"
    size = floor(log10(abs(float(f"{number:.{digits}g}"))))
    return f"{number:,.{max(0, digits - 1 - size)}f}"


def _depth_covered(saved: Saved) -> int:
    return int(saved["options"]["depth"] if saved["complete"] else saved["depth_finished"])


def _depth_words(depth: int) -> str:
    return "1 condition" if depth == 1 else f"up to {depth} conditions"


def _size_words(saved: Saved) -> str:
    support = saved["options"]["min_support"]
    return f"covers at least {support * 100:g}% of the rows" if support else "has any size"


def _skew_words(saved: Saved) -> str:
    options = saved["options"]
    side = {"higher": "above", "lower": "below"}.get(options["direction"], "above or below")
    against = {"overall": "the overall figure", "in the baseline": "the baseline"}
    level = against.get(saved["question"]["against"], f"what is {saved['question']['against']}")
    return f"at least {options['min_skew'] * 100:g}% {side} {level}"


def _chance_of_miss(saved: Saved) -> str:
    miss = saved["search"]["miss_probability"]
    return f" Screening misses a subgroup with a chance of at most {miss:g}." if miss else ""


def _chance_of_error(saved: Saved) -> str:
    alpha = saved["options"]["alpha"]
    if alpha is None:
        return "No significance test was run, so findings describe these rows and may be chance."
    return f"The chance of even one false finding is at most {alpha * 100:g}%."
