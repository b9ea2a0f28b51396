"""Cells that read as numbers or dates one by one, but whose column says otherwise."""

import datetime as dt
import re

from skewcube.io.evidence import MOST_SAMPLES, Evidence

_YEARS_AHEAD = 15


def could_be_versions(found: Evidence) -> bool:
    """Whether 3.10, were it among these numbers, could be other than 3.1."""
    texts = found.samples["number"]
    alike = (re.fullmatch(r"\d+([.,](\d|[1-3]\d))?", text) for text in texts)
    return len(texts) <= MOST_SAMPLES and all(alike) and _any(r"[.,][1-9]", texts)


def are_codes(found: Evidence, point_is_likely: bool) -> bool:
    """Whether the numbers are versions such as 3.9 and 3.10, or ticked answers such as 1,2."""
    texts = found.samples["number"]
    if could_be_versions(found) and _any(r"[.,]\d0$", texts) and _any(r"[.,]\d$", texts):
        return True
    if "comma" not in found.styles("number"):
        return False
    ticks = [text.split(",") for text in texts if re.fullmatch(r"(\b[1-3]?\d,?)+", text)]
    pairs = 1 < len(ticks) == len(texts) and all(len({*t} - {"0"}) == len(t) for t in ticks)
    return (pairs and point_is_likely) or _any(r"^\d\d?(,\d\d?){2,}$", found.samples["word"])


def open_ends(found: Evidence) -> set[str]:
    """Cells such as 1939- or (5), where they are labels rather than negative amounts."""
    marked = found.samples["marked"]
    whole = found.styles("number").keys() <= {"whole", "marked"}
    years = all(re.fullmatch(r"\(?(1\d|20)\d\d.", text) for text in marked)
    return marked if whole and (years or len(marked) == 1) else set()


def are_months(found: Evidence) -> bool:
    """Whether Dec-15 is a month, since a run of years has several months; and 2011-12 too."""
    years = sorted(map(int, found.samples["year"]))
    run = years and years[-1] - years[0] < len(years) and not (years[0] == 1 and years[-1] >= 28)
    return "plain" in found.styles("month") or bool(run and len(found.samples["month"]) > 1)


def first_year(found: Evidence) -> int | None:
    """The start of the hundred years that hold a column's two-digit years; None if in doubt."""
    years, now = sorted(map(int, found.samples["year"])), dt.date.today().year - 2000
    if years and years[-1] <= 31 and len(years) >= 28 and years[0] == 1:
        return None  # These are days, and the year comes first.
    doubtful = [year for year in years if now < year < 69]
    if not doubtful or (doubtful[-1] <= now + _YEARS_AHEAD and years[0] <= now):
        return 1969
    # The years begin after their widest gap. They must reach 1969, and stop by today.
    gap, start = max(((b - a) % 100, b) for a, b in zip(years[-1:] + years, years, strict=False))
    return 1900 + start if gap > 5 and start <= doubtful[0] and years[-1] >= 69 else None


def _any(pattern: str, texts: set[str]) -> bool:
    return any(re.search(pattern, text) for text in texts)
