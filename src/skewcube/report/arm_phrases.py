"""The plain words for a measure in two arms."""

from skewcube.columns.spelling import Value, spelled_value
from skewcube.measures.names import spoken_name
from skewcube.report.figures import Saved, change_text, figures, measure_text, value_text


def arm_words(arm: Value, saved: Saved) -> str:
    """An arm of an experiment, as in "variant = B". Empty text for other questions."""
    treatment = saved["question"].get("treatment")
    return f"{spoken_name(treatment)} = {spelled_value(arm)}" if treatment else ""


def arm_parts(score: Saved, saved: Saved, interval: bool) -> list[str]:
    """A score's two values and their difference, as clauses."""
    value, before, against = score["value"], score["expected_value"], saved["question"]["against"]
    if value is None and before is None:
        return ["no rows to score"]
    if before is None:
        return [f"{measure_text(value, saved)}, with no rows {against}"]
    if value is None:
        return [f"no rows, against {measure_text(before, saved)} {against}"]
    shown, arm = figures(score, saved), "arm" in score and arm_words(score["arm"], saved)
    ends = f" (95% interval {shown.interval})" if interval and shown.interval else ""
    return [
        f"{shown.value}{f' for {arm}' if arm else ''} against {shown.expected} {against}",
        f"{shown.gap}{ends}",
    ]


def overall_phrases(saved: Saved) -> list[str]:
    """The difference over all rows, for each arm."""
    scores = (own | {"expected_value": own["baseline_value"], "skew": 0.0} for own in saved["arms"])
    return [f"Overall: {', '.join(arm_parts(own, saved, True))}." for own in scores]


def cause_phrase(finding: Saved, saved: Saved) -> str:
    """What a finding adds to the change in a metric, and how. Empty text for other questions."""
    if "kind" not in finding:
        return ""
    now, before = finding["share"], finding["baseline_share"]
    shares = [value_text(own, "share", abs(now - before) or 1) for own in (before, now)]
    how = "mix: its share went from {} to {}".format(*shares)
    if finding["kind"] == "rate":
        how = f"rate: its own value moved, on a share of {shares[1]}"
    elif not now * before:
        how = f"mix: it is new, at {shares[1]}" if now else f"mix: it vanished, from {shares[0]}"
    return f"{how}; it adds {change_text(finding['rate'] + finding['mix'], saved)} to the change"


def remainder_phrase(saved: Saved) -> str:
    """The part of the change in a metric that no lead accounts for."""
    rests = [change_text(own["remainder"], saved) for own in saved["arms"] if "remainder" in own]
    return "".join(f"The rows outside the leads add {own} to the change." for own in rests)
