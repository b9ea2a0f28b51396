"""Bringing findings of an earlier format up to the next. Keys are added, and none changes."""

from collections.abc import Callable
from typing import Any


def _from_format_1(saved: dict[str, Any]) -> None:
    question = saved["question"]
    kind = {"audit": "audit", "compare": "drift"}.get(question["job"])
    levels = {"overall": "the overall figure", "in the baseline": "the baseline"}
    level = levels.get(question["against"], f"what is {question['against']}")
    question |= {
        "kind": kind or ("shares" if question["target"] is None else "target"),
        "comparison": "ratio",
        "threshold": f"at least {saved['options']['min_skew'] * 100:g}% {{side}} {level}",
    }
    saved |= {"scale": None, "arms": [], "units": [], "story": None, "changes": []}
    saved["options"]["sharpen"] = saved["search"]["allows_for_picking"] = False
    for finding in saved["findings"]:
        finding["sharpened"] = False
        for tested in (finding, finding.get("check", {})):
            tested["units"] = []


MIGRATIONS: dict[int, Callable[[dict[str, Any]], None]] = {1: _from_format_1}
