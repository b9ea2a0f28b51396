"""The plain words that the page, the notebook view and the terminal share.

Each function takes saved findings (`Findings.to_dict()`) or a part of them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from skewcube.columns.conditions import condition_from_dict, describe
from skewcube.report.arm_phrases import arm_names, arm_parts
from skewcube.report.figures import (
    Figures,
    Saved,
    estimate_text,
    figures,
    has_arms,
    is_difference,
    value_text,
)

STRENGTH = (
    "Strength is the share of the less varied column's uncertainty that goes "
    "when the others are known."
)


class Headings(NamedTuple):
    """What a question calls the figures of a score."""

    value: str
    expected: str
    gap: str
    formula: str
    """How the gap comes from the other two."""


def headings(saved: Saved) -> Headings:
    """The names of a score's figures, for tables and axes."""
    compared = saved["question"]["job"] == "compare"
    value, expected = ("Current", "Baseline") if compared else ("Observed", "Expected")
    if has_arms(saved):
        value, expected, _ = arm_names(saved)
    gap, sign = ("Difference", "−") if is_difference(saved) else ("Ratio", "÷")
    return Headings(value, expected, gap, f"{value} {sign} {expected.lower()}")


def is_higher(score: Saved) -> bool:
    """Whether more was observed than expected, or with two arms a difference above the overall."""
    return bool(score["skew"] > 0 if score["skew"] else score["observed"] > score["expected"])


def counted(count: float, noun: str) -> str:
    """A count with its noun: "1 row", "4,210 rows"."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def p_text(p: float | None) -> str:
    """An adjusted p-value, which may have underflowed to 0."""
    if p is None:
        return "not tested"
    return "< 1e-300" if p < 1e-300 else f"{p:.2g}"


def score_phrase(score: Saved, saved: Saved, *, interval: bool = False) -> str:
    """A score in words: "27.2% against 12.7% overall, 2.1 times, 4,210 rows in 31 days".

    `interval` adds the 95% interval after the value. `saved` need not hold the findings.
    """
    return ", ".join(score_parts(score, saved, interval=interval))


def score_parts(
    score: Saved, saved: Saved, *, interval: bool = False, shown: Figures | None = None
) -> list[str]:
    """The clauses of `score_phrase`. `shown` holds the score's figures, if they are known."""
    if has_arms(saved):
        return [*arm_parts(score, saved, interval, shown), size_words(score, saved)]
    if score["value"] is None:
        return ["no rows to score"]
    if not score["rows"]:
        return ["no rows", _absence_words(score, saved)]
    shown, gap = shown or figures(score, saved), []
    if is_difference(saved):
        side = {"+": "higher", "-": "lower"}.get(shown.gap[0])
        gap = [f"{shown.gap[1:]} {side}" if side else "no difference"]
    elif score["expected"] and score["observed"]:
        gap = [f"{shown.gap.removesuffix('×')} times"]
    ends = f" (95% interval {shown.interval})" if interval and shown.interval else ""
    return [
        f"{shown.value}{ends} against {shown.expected} {saved['question']['against']}",
        *gap,
        size_words(score, saved),
    ]


def size_words(score: Saved, saved: Saved) -> str:
    """What a score rests on: "4,210 rows in 31 days"."""
    return f"{counted(score['rows'], 'row')} {units_words(score, saved)}".rstrip()


def baseline_rows(score: Saved, saved: Saved) -> int | None:
    """A subgroup's rows in the baseline, where its share tells them.

    Weighted shares do not, nor does a check, which may have had another baseline.
    """
    if "baseline_rows" not in saved or saved["question"]["weights"] or "verdict" in score:
        return None
    if has_arms(saved):
        return None
    return round((score["expected_value"] or 0) * saved["baseline_rows"])


def units_words(score: Saved, saved: Saved) -> str:
    """The units that a score rests on: "in 31 days". Empty text if rows are independent."""
    pairs = zip(saved["units"], score.get("units", []), strict=False)
    nouns = [unit["noun"] for unit in saved["units"]]
    counts = [
        f"one {unit['noun'].removeprefix('values of ')}"
        if count == 1 and unit["noun"].startswith("values of ")
        else _unit_count(unit, count, is_named=nouns.count(unit["noun"]) > 1)
        for unit, count in pairs
        if count
    ]
    return f"in {_listed(counts)}" if counts else ""


def units_phrase(saved: Saved) -> str:
    """The units across which findings had to hold. Empty text if rows are independent."""
    units = saved["units"]
    if not units:
        return ""
    named = [
        _unit_count(own, own["count"], not own["noun"].startswith("values of ")) for own in units
    ]
    advice = " To change that, set unit (--unit)." if any(own["chosen"] for own in units) else ""
    return f"Tested across {_listed(named)}, since rows of one may move together.{advice}"


def summary_phrase(saved: Saved) -> str:
    """How many findings and leads there are: "309 findings (200 higher, 109 lower), 18 leads"."""
    findings = saved["findings"]
    higher, leads = findings.higher, counted(len(findings.leads), "lead")
    sides = f"{higher:,} higher, {len(findings) - higher:,} lower"
    return f"{counted(len(findings), 'finding')} ({sides}), summed up by {leads}."


def searched_phrase(saved: Saved) -> str:
    """How much was searched, and by which route."""
    search = saved["search"]
    route = ", by Fourier screening" if search["method"] == "fourier" else ", exhaustively"
    opening = "Searched" if saved["complete"] else "Set out to search"
    depth = saved["depth_finished"] if saved["complete"] else saved["options"]["depth"]
    rows = counted(saved["rows"], "row")
    if "baseline_rows" in saved:
        rows += f" (against {saved['baseline_rows']:,.0f} in the baseline)"
    elif saved["question"].get("population", []) != []:
        rows += f" (those that the {saved['question']['measure']} covers)"
    depth = min(saved["options"]["depth"], max(len(search["columns"]), 1))
    return (
        f"{opening} {rows} and {counted(len(search['columns']), 'column')}{route}: "
        f"{counted(search['cubes'], 'subgroup')} of {_depth_words(depth)}."
    )


def guarantee_phrase(saved: Saved) -> str:
    """What the list is sure to hold, and how likely it is to hold a false finding."""
    options = saved["options"]
    if not saved["depth_finished"]:
        return f"The list may lack subgroups of any size. {_chance_of_error(saved)}"
    minimal = options["minimality"] != "none"
    demands = [
        _size_words(saved),
        f"is {_threshold_words(saved)}",
        *(["is not explained by a broader subgroup"] if minimal else []),
        *(["passes the significance test"] if options["alpha"] is not None else []),
    ]
    return (
        f"The list holds every subgroup of {_depth_words(saved['depth_finished'])} that "
        f"{_listed(demands)}. Overlapping ranges of one pattern "
        f"are given once.{_chance_of_miss(saved)} {_chance_of_error(saved)}"
    )


def empty_phrase(saved: Saved) -> str:
    """What an empty result rules out, how much was searched, and which threshold to loosen."""
    return " ".join(["No findings.", *empty_parts(saved).values()])


def empty_parts(saved: Saved) -> dict[str, str]:
    """The sentences of `empty_phrase`, under their headings."""
    options, depth = saved["options"], saved["depth_finished"]
    if not depth:
        return {"Ruled out": "The search stopped early, so nothing is ruled out."}
    if not saved["search"]["columns"]:
        return {"Ruled out": "No column could be searched, so nothing is ruled out."}
    tested = options["alpha"] is not None
    # A subgroup may be skewed and still go unreported because a parent is nearly as skewed.
    beyond = [
        *(["chance"] if tested else []),
        *(["its broader subgroups"] if options["minimality"] != "none" else []),
        *(["one shift or one factor for all rows"] if tested and has_arms(saved) else []),
    ]
    unexplained = f", beyond what {' or '.join(beyond)} would explain" if beyond else ""
    caveat = " A gap in a small subgroup may need more rows to show." if tested else ""
    loosen = [
        f"lower min_skew (now {options['min_skew']:g})",
        *([f"lower min_support (now {options['min_support']:g})"] * (options["min_support"] > 0)),
        *([f"raise alpha (now {options['alpha']:g})"] if tested else []),
    ]
    if depth < len(saved["search"]["columns"]):
        loosen.append(f"raise depth (now {depth})")
    return {
        "Ruled out": f"No subgroup of {_depth_words(depth)} that {_size_words(saved)} is "
        f"{_threshold_words(saved)}{unexplained}.{_chance_of_miss(saved)}{caveat}",
        "Scope": searched_phrase(saved),
        "Next": f"To look further, {_listed(loosen, 'or')}.",
    }


def incomplete_phrase(saved: Saved) -> str:
    """What a search that fell short of its depth did finish. Empty text for any other."""
    depth, asked = saved["depth_finished"], saved["options"]["depth"]
    if saved["complete"]:
        sharpened = ", and sharpened the leads from there" * saved["options"]["sharpen"]
        return (depth < asked) * (
            f"Depth {asked} would take long on this table, so the search covered all subgroups of "
            f"{_depth_words(depth)}{sharpened}. To cover more, give depth={asked} (--depth)."
        )
    if depth == asked:
        return "Incomplete: every depth was searched, but a limit came before sharpening ended."
    finished = (
        f"It finished subgroups of {_depth_words(depth)}, of the {asked} asked for, "
        "so findings with more conditions may be missing."
        if depth
        else "It finished no depth, so any finding may be missing."
    )
    return f"Incomplete: the search stopped at a limit. {finished}"


def change_sentences(saved: Saved) -> list[str]:
    """How two tables differ as wholes. A check does not look at that again."""
    return [] if saved.get("check") else [own["text"] for own in saved["changes"]]


def check_phrase(saved: Saved) -> str:
    """How many findings held on new data. Empty text if they were not checked."""
    check = saved.get("check")
    if not check:
        return ""
    rows, total = counted(check["rows"], "new row"), len(saved["findings"])
    if not total:
        return f"There was no finding to check on the {rows}."
    held = f"Checked on {rows}: {check['holding']:,} of {counted(total, 'finding')} held."
    # Verdicts go by the new rows' own overall difference. With several arms, none is saved.
    if len(saved["arms"]) == 1:
        held += f" On those rows, the overall difference is {figures(check['overall'], saved).gap}."
    return held


def verdict_meanings(saved: Saved) -> dict[str, str]:
    """What each verdict of a check says about a finding."""
    options = saved["options"]
    lean, doubt = "The new rows lean the same way", "The new rows show no gap."
    if options["alpha"] is not None:
        causes = "chance" if options["minimality"] == "none" else "chance or a broader subgroup"
        lean += f", beyond what {causes} would explain"
        doubt = (
            f"On the new rows, {causes} could explain it. It may be gone, or they may be too few."
        )
    other_way = "lean the other way" + " from their overall difference" * has_arms(saved)
    return {
        "holds": f"{lean}, and by enough to be listed.",
        "weaker": f"{lean}, but by too little to be listed.",
        "not confirmed": doubt,
        "reversed": f"The new rows {other_way}, if only slightly.",
        "no rows": "The new data has no rows to score it on.",
    }


def story_parts(saved: Saved) -> dict[str, list[str]]:
    """With no target, how the columns relate: sentences under headings, the most telling first."""
    story = saved["story"]
    if not story:
        return {}
    parts = {
        "Copies": list(map(_copy_sentence, story["copies"])),
        "Dependencies": list(map(_dependency_sentence, story["dependencies"])),
        "Rules": list(map(_rule_sentence, story["rules"])),
        "Spikes": list(map(_spike_sentence, story["spikes"])),
    }
    return {heading: sentences for heading, sentences in parts.items() if sentences}


def dependency_words(dependency: Saved) -> tuple[str, str]:
    """The columns of a dependency, and its strength."""
    return _listed(dependency["columns"]), value_text(dependency["strength"], "share")


def cube_words(conditions: Sequence[Saved]) -> str:
    """Saved conditions as one cube."""
    return describe([condition_from_dict(own) for own in conditions])


def notes(saved: Saved) -> list[str]:
    """The notes of the search, then those of the check on new data."""
    checked = saved["check"]["notes"] if saved.get("check") else []
    return [*saved["notes"], *(f"New data: {note}" for note in checked)]


def _copy_sentence(copy: Saved) -> str:
    if copy["mutual"]:
        return f"{copy['column']} and {copy['of']} are copies of each other."
    return f"{copy['column']} is determined by {copy['of']}."


def _dependency_sentence(dependency: Saved) -> str:
    columns, strength = dependency_words(dependency)
    return f"{columns} depend on each other, with strength {strength}."


def _rule_sentence(rule: Saved) -> str:
    exceptions = counted(rule["exceptions"], "exception") if rule["exceptions"] else "no exception"
    return (
        f"If {cube_words(rule['when'])}, then {cube_words(rule['then'])} "
        f"({counted(rule['rows'], 'row')}, {exceptions})."
    )


def _spike_sentence(spike: Saved) -> str:
    return (
        f"{cube_words(spike['conditions'])} has {counted(spike['rows'], 'row')}, "
        f"where the values near it suggest {estimate_text(spike['expected'])}."
    )


def _listed(items: Sequence[str], joiner: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else items[0]


def _unit_count(unit: Saved, count: float, is_named: bool) -> str:
    plural, space, rest = unit["noun"].partition(" ")
    about, noun = "" if unit["exact"] else "about ", plural.removesuffix("s" * (count == 1))
    return (
        f"{about}{count:,.0f} {noun}{space}{rest}" + f" ({', '.join(unit['columns'])})" * is_named
    )


def _absence_words(score: Saved, saved: Saved) -> str:
    """What a subgroup with no rows was expected to have."""
    question, share = saved["question"], value_text(score["expected_value"], "share")
    if question["job"] == "compare":
        before = baseline_rows(score, saved)
        return f"against {f'{before:,} ({share})' if before else share} in the baseline"
    count = f"{share} of all" if question["weights"] else estimate_text(score["expected"])
    return f"where {count} were expected"


def _depth_words(depth: int) -> str:
    return "1 condition" if depth == 1 else f"up to {depth} conditions"


def _size_words(saved: Saved) -> str:
    support = saved["options"]["min_support"]
    return f"covers at least {support * 100:g}% of the rows" if support else "has any size"


def _threshold_words(saved: Saved) -> str:
    options = saved["options"]
    side = {"higher": "above", "lower": "below"}.get(options["direction"], "above or below")
    return saved["question"]["threshold"].replace("{side}", side)


def _chance_of_miss(saved: Saved) -> str:
    miss = saved["search"]["miss_probability"]
    return f" Screening misses a subgroup with a chance of at most {miss:g}." if miss else ""


def _chance_of_error(saved: Saved) -> str:
    alpha = saved["options"]["alpha"]
    if alpha is None:
        return "No significance test was run, so findings describe these rows and may be chance."
    return f"The chance of even one false finding is at most {alpha * 100:g}%."
