"""The plain words for a measure in two arms."""

from collections import Counter

from skewcube.columns.spelling import Value, spelled_value
from skewcube.measures.metrics import METRICS
from skewcube.measures.names import spoken_name
from skewcube.report.figures import (
    Figures,
    Saved,
    change_text,
    figures,
    measure_text,
    share_steps,
    value_text,
)

NONE_STANDS_OUT = "No subgroup stands out from the overall difference."


def is_change(saved: Saved) -> bool:
    """Whether the arms are two tables, so that findings have parts of the overall change."""
    return any("remainder" in own for own in saved["arms"])


def arm_names(saved: Saved) -> tuple[str, str, str]:
    """What the two arms are called, and the kind of report."""
    if is_change(saved):
        return "Current", "Baseline", "Change in a metric"
    if saved["question"].get("treatment"):
        return "Treated", "Control", "Experiment"
    return "New", "Old", "Two models"


def arm_words(arm: Value, saved: Saved) -> str:
    """An arm of an experiment, as in "variant = B". Empty text for other questions."""
    treatment = saved["question"].get("treatment")
    return f"{spoken_name(treatment)} = {spelled_value(arm)}" if treatment else ""


def arm_parts(
    score: Saved, saved: Saved, interval: bool, shown: Figures | None = None
) -> list[str]:
    """A score's two values and their difference, as clauses."""
    value, before, against = score["value"], score["expected_value"], saved["question"]["against"]
    if value is None and before is None:
        return ["no rows to score"]
    if before is None:
        return [f"{measure_text(value, saved)}, with no rows {against}"]
    if value is None:
        return [f"no rows, against {measure_text(before, saved)} {against}"]
    shown, arm = shown or figures(score, saved), "arm" in score and arm_words(score["arm"], saved)
    ends = f" (95% interval {shown.interval})" if interval and shown.interval else ""
    return [
        f"{shown.value}{f' for {arm}' if arm else ''} against {shown.expected} {against}",
        f"{shown.gap}{ends}",
    ]


def overall_scores(saved: Saved) -> list[Saved]:
    """Each arm's overall figures, in the form of a score."""
    scores = [own | {"expected_value": own["baseline_value"], "skew": 0.0} for own in saved["arms"]]
    if not saved["question"].get("treatment"):
        return scores
    return [own | {"rows": own["rows"] + own["baseline_rows"]} for own in scores]


def overall_phrases(saved: Saved) -> list[str]:
    """The difference over all rows, for each arm."""
    return [f"Overall: {', '.join(arm_parts(own, saved, True))}." for own in overall_scores(saved)]


def answer_phrase(saved: Saved) -> str:
    """The overall difference and what the leads add to it, in a sentence or two."""
    overalls, leads = overall_scores(saved), saved["findings"].leads
    said = overall_phrases(saved)
    if len(overalls) > 1:
        gaps = (f"{figures(own, saved).gap} for {arm_words(own['arm'], saved)}" for own in overalls)
        said = [f"Overall, against the control: {'; '.join(gaps)}."]
    if not leads:
        return " ".join([*said, NONE_STANDS_OUT])
    if is_change(saved):
        rate, mix = (change_text(sum(own[key] for own in leads), saved) for key in ("rate", "mix"))
        rest = change_text(overalls[0]["remainder"], saved)
        adds = "The lead adds" if len(leads) == 1 else f"The {len(leads):,} leads add"
        return f"{said[0]} {adds} {rate} by rate and {mix} by mix, and the other rows {rest}."
    tally = Counter(verdict_word(own, saved) for own in leads)
    counts = ", ".join(f"{count:,} {word}" for word, count in tally.most_common())
    stand = "1 lead stands" if len(leads) == 1 else f"{len(leads):,} leads stand"
    return " ".join([*said, f"{stand} out from that: {counts}."])


def verdict_word(score: Saved, saved: Saved) -> str:
    """Which way a difference lies from 0, as far as its interval tells."""
    low, high = score["interval"] or (0, 0)
    if low <= 0 <= high:
        return "with no clear difference"
    question = saved["question"]
    metric = METRICS.get(question["metric"]) if question["kind"] == "rivals" else None
    if metric and metric.worse:
        return "worse" if (metric.worse > 0) == (low > 0) else "better"
    return "raised" if low > 0 else "lowered"


def kind_word(finding: Saved) -> str:
    """How a finding moved a metric: "rate", "mix", "new" or "vanished"."""
    if not finding["baseline_share"]:
        return "new"
    return str(finding["kind"]) if finding["share"] else "vanished"


def parts_words(rate: float, mix: float, saved: Saved) -> str:
    """A part of the change, taken apart: "rate +1.2, mix -0.3"."""
    texts = (change_text(own, saved).removesuffix(" points") for own in (rate, mix))
    return "rate {}, mix {}".format(*texts)


def movement_parts(finding: Saved, saved: Saved) -> list[str]:
    """A finding's value and share, before and after, as clauses."""
    shown, (before, now), kind = figures(finding, saved), _shares(finding), kind_word(finding)
    if kind == "new":
        return [f"{shown.value} now", f"on a share of {now}"]
    if kind == "vanished":
        return [f"{shown.expected} before", f"on a share of {before}"]
    return [f"{shown.expected} → {shown.value}", f"share {before} → {now}"]


def cause_phrase(finding: Saved, saved: Saved) -> str:
    """What a finding adds to the change in a metric, and how. Empty text for other questions."""
    if "kind" not in finding:
        return ""
    adds = change_text(finding["contribution"], saved)
    return cause_words(kind_word(finding), adds, *_shares(finding))


def cause_words(kind: str, adds: str, before: str, now: str) -> str:
    """The same, from a `kind_word`, what it adds, and its two shares."""
    how = {
        "rate": f"rate: its own value moved, on a share of {now}",
        "mix": f"mix: its share went from {before} to {now}",
        "new": f"mix: it is new, at {now}",
        "vanished": f"mix: it vanished, from {before}",
    }[kind]
    return f"{how}; it adds {adds} to the change"


def _shares(finding: Saved) -> list[str]:
    before, now = finding["baseline_share"], finding["share"]
    apart = float(share_steps(before, now, finding["kind"] == "mix"))
    return [value_text(own, "share", apart) for own in (before, now)]


def remainder_phrase(saved: Saved) -> str:
    """The part of the change in a metric that no lead accounts for."""
    rests = [change_text(own["remainder"], saved) for own in saved["arms"] if "remainder" in own]
    return "".join(f"The rows outside the leads add {own} to the change." for own in rests)
