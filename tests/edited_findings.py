"""Saved findings, edited to hold what each kind of report has to show."""

from copy import deepcopy

DAYS = {"columns": ["date"], "noun": "days", "count": 365, "exact": True, "chosen": True}
USERS = {
    "columns": ["user_id"],
    "noun": "values of user_id",
    "count": 1200,
    "exact": False,
    "chosen": False,
}


def as_differences(saved, factor=10.0, shift=-2.0, scale=1.5):
    """The same findings, of a signed outcome: `factor` times the value, plus `shift`."""
    saved = deepcopy(saved)
    saved["question"] |= {
        "comparison": "difference",
        "unit": "number",
        "measure": "mean residual",
        "text": "Where does the mean residual differ from overall?",
        "threshold": "at least 0.30 {side} the other rows",
    }
    overall = saved["overall"]["value"]
    scores = [saved["overall"], *saved["findings"]]
    scores += [parent for finding in saved["findings"] for parent in finding["parents"]]
    scores += [finding["check"] for finding in saved["findings"] if "check" in finding]
    for score in (own for own in scores if own["value"] is not None):
        value, expected = (factor * score[key] + shift for key in ("value", "expected_value"))
        score |= {"value": value, "expected_value": expected, "skew": (value - expected) / scale}
        score |= {"observed": value * score["rows"], "expected": expected * score["rows"]}
        if "interval" in score:
            score["interval"] = [factor * end + shift for end in score["interval"]]
    for pair in saved["pairs"]:
        pair["skew"] = [
            [skew and skew * overall * factor / scale for skew in line] for line in pair["skew"]
        ]
    return saved | {"scale": scale}


def with_units(saved):
    """Findings that each rest on 31 days, and on 30 of them when checked."""
    saved = deepcopy(saved)
    for finding in saved["findings"]:
        finding["units"] = [31]
        finding.get("check", {})["units"] = [30]
    return saved | {"units": [DAYS]}


def with_story(saved):
    """A story with some of every part, whose dependencies point at the first findings."""
    husband, male = (
        {"column": "relationship", "value": "Husband"},
        {"column": "sex", "value": "Male"},
    )
    dependencies = [
        {
            "columns": [condition["column"] for condition in finding["conditions"]],
            "strength": 0.54 / (place + 2),
            "finding": place,
        }
        for place, finding in enumerate(saved["findings"][:7])
    ]
    spike = {"conditions": [{"column": "gain", "value": 99999}], "rows": 244, "expected": 1.2}
    story = {
        "copies": [
            {"column": "education_num", "of": "education", "mutual": True},
            {"column": "region", "of": "depot", "mutual": False},
        ],
        "dependencies": dependencies,
        "rules": [{"when": [husband], "then": [male], "rows": 19716, "exceptions": 1}],
        "spikes": [spike],
    }
    return saved | {"story": story}
