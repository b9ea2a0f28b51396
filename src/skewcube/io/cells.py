"""What one cell of text can mean: a number, a date, a duration, a Boolean, a gap or a word."""

import datetime as dt
import re
import unicodedata
from functools import lru_cache
from typing import Any, NamedTuple

MISSING = frozenset(
    ["NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "NaT", "#N/A", "<NA>", "\\N", "?"]
)
"""Missing in any column."""

TRUTHS = {
    **dict.fromkeys(["true", "wahr", "vrai", "verdadero", "yes"], True),
    **dict.fromkeys(["false", "falsch", "faux", "falso", "no"], False),
}

# Missing among numbers, dates and Booleans. Among words, "None" may well be an answer.
_GAP = re.compile(
    r"[+-]?nan|n[./]?a\.?|none|nil|\(?null\)?|missing|unknown|[-–—.?]{1,3}|0000-00-00( 00:00:00)?"
    r"|#(div/0!|value!|ref!|name\?|num!|null!|n/a)",
    re.IGNORECASE,
)
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(?P<group>[%s '’])(?:\d{2,3}(?P=group))*\d{3}"
_NUMBERS = {
    mark: re.compile(
        rf"(?:\d+|{_GROUPED % other}|(?=[{mark}]\d))(?:[{mark}]\d*)?{_EXPONENT}", re.ASCII
    )
    for mark, other in (".,", ",.")
}
_DRESSED = re.compile(
    r"(?P<open>\()?(?P<sign>[+-])?(?:(?P<front>[$€£¥₹]) ?(?P<inner>-)?)?"
    r"(?P<digits>[\d.,][\d.,'’ ]{0,400}?(?:[eE][+-]?\d+)?)"
    r"(?P<late>-)?(?: ?(?P<back>[$€£¥₹%]))?(?(open)\))",
    re.ASCII,
)
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, None)
}
_CLOCK = r"(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d)(?:[.,](?P<f>\d+))?)?(?: ?(?P<p>[AaPp][Mm]))?"
_TIME = re.compile(rf"(?:(?P<days>-?\d{{1,6}}) days?,? \+?)?{_CLOCK}", re.ASCII)
_DATES = [
    re.compile(
        rf"{day}(?:(?:T|,? +){_CLOCK}(?P<z> ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?)?", re.ASCII
    )
    for day in (
        r"(?P<Y>\d{4})(?P<by>[-/.])(?P<m>\d\d?)(?P=by)(?P<d>\d\d?)",
        r"(?P<a>\d\d?)(?P<by>[-/.])(?P<b>\d\d?)(?P=by)(?P<Y>\d{4})",
        r"(?P<a>\d\d?)(?P<by>/)(?P<b>\d\d?)/(?P<Y>\d\d)",
        r"(?P<a>\d\d)(?P<by>\.)(?P<b>\d\d)\.(?P<Y>\d\d)",
        r"(?P<d>\d\d?)[-. ]{0,2}(?P<name>[A-Za-z]{3,9})[-.,\ ]{0,2}(?P<Y>\d{4}|\d\d)",
        r"(?P<name>[A-Za-z]{3,9})\.? (?P<d>\d\d?),? (?P<Y>\d{4})",
    )
]


class Cell(NamedTuple):
    """A cell's family, the style within it, and its value under each of two conventions.

    The styles of a number are whole, huge, plain, point, comma, point? and comma?; those of a date
    are plain, day, month, either and dotted. `usual` is the value with a decimal point or with
    the day first, and `other` is the value with a decimal comma or with the month first.
    """

    family: str
    style: str = ""
    detail: str = ""
    """A number's unit; for a date, "clock" or "zone" if it has one."""
    usual: Any = None
    other: Any = None


WORD = Cell("word")


@lru_cache(maxsize=1 << 14)
def interpret(text: str) -> Cell:
    """Read one stripped cell.

    >>> interpret("1,234")
    Cell(family='number', style='comma?', detail='', usual=1234.0, other=1.234)
    """
    if len(text) > 400:
        return WORD
    if text in MISSING or _GAP.fullmatch(text):
        return Cell("gap", text)
    lower = text.lower()
    if lower in TRUTHS:
        return Cell("truth", text, "", TRUTHS[lower], TRUTHS[lower])
    if re.fullmatch("[+-]?inf(inity)?", lower):
        return Cell("number", "plain", "", float(lower), float(lower))
    if not text.isascii():
        if any(unicodedata.category(character) == "No" for character in text):
            return WORD  # 10² is not 102.
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    return _number(text) or _date(text) or _time(text) or WORD


def _number(text: str) -> Cell | None:
    if not (match := _DRESSED.fullmatch(text)):
        return None
    digits, unit = match["digits"], (match["front"] or "") + (match["back"] or "")
    signs = [sign for sign in match.group("open", "sign", "inner", "late") if sign]
    sign = -1 if signs and signs != ["+"] else 1
    values = [
        digits.replace(form["group"] or " ", "").replace(mark, ".") if form else None
        for mark, pattern in _NUMBERS.items()
        for form in [pattern.fullmatch(digits)]
    ]
    point, comma = values
    if len(signs) > 1 or not (point or comma):
        return None
    if re.match(r"0\d", text):
        return Cell("code")
    if point == comma and point and point.isdigit():
        whole = sign * int(point)
        if -(2**63) <= whole < 2**63:
            return Cell("number", "whole", unit, whole, whole)
        return Cell("number", "huge", unit, sign * float(point), sign * float(point))
    if point and comma:
        style = "plain" if point == comma else "point?" if "." in digits else "comma?"
    else:
        style = "point" if point else "comma"
    return Cell("number", style, unit, *(value and sign * float(value) for value in values))


def _date(text: str) -> Cell | None:
    if not (match := next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None)):
        return None
    parts = match.groupdict()
    detail = "zone" if parts["z"] else "clock" if parts["H"] else ""
    if "a" not in parts:
        month = _MONTHS.get(parts["name"].lower(), 0) if "name" in parts else int(parts["m"])
        usual = other = _moment(parts, month, int(parts["d"]))
    else:
        first, second = int(parts["a"]), int(parts["b"])
        usual, other = _moment(parts, second, first), _moment(parts, first, second)
    if usual and other:
        style = "plain" if usual == other else "dotted" if parts["by"] == "." else "either"
    else:
        style = "day" if usual else "month"
    return Cell("date", style, detail, usual, other) if usual or other else None


def _moment(parts: dict[str, Any], month: int, day: int) -> dt.datetime | None:
    """A date and time, in UTC if it names a zone; None if there is no such moment."""
    year = int(parts["Y"])
    if len(parts["Y"]) == 2:
        year += 2000 if year < 69 else 1900
    zone = re.sub(r"[^\d]", "", parts["z"] or "")
    offset = dt.timedelta(hours=int(zone[:2] or 0), minutes=int(zone[2:] or 0))
    try:
        moment = dt.datetime.combine(dt.date(year, month, day), _clock(parts))
        return moment + offset if "-" in (parts["z"] or "") else moment - offset
    except (ValueError, OverflowError):
        return None


def _clock(parts: dict[str, Any]) -> dt.time:
    hour, minute, second = (int(parts[key] or 0) for key in "HMS")
    if parts["p"] and hour <= 12:
        hour = hour % 12 + 12 * (parts["p"].lower() == "pm")
    return dt.time(hour, minute, second, int((parts["f"] or "").ljust(6, "0")[:6]))


def _time(text: str) -> Cell | None:
    """A time of day, or a duration as pandas writes it: 1 days 12:00:00."""
    if not (match := _TIME.fullmatch(text)):
        return None
    try:
        value = _clock(match.groupdict())
    except ValueError:
        return None
    if match["days"] is None:
        return Cell("time", "", "", value, value)
    length = dt.datetime.combine(dt.date.min, value) - dt.datetime.min
    length += dt.timedelta(days=int(match["days"]))
    return Cell("duration", "", "", length, length)
