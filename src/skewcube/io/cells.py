"""What one cell of text can mean: a number, a date, a Boolean, a list, a gap, a word and so on."""

import ast
import datetime as dt
import json
import re
import unicodedata
from contextlib import suppress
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
_MONEY = r"[A-Z]{0,2}[$£¤¥₠-⃀฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|zł|Kč"
_DRESSED = re.compile(
    rf"(?P<sign>[-+(])?(?:(?P<front>{_MONEY}) *(?P<inner>[-(])?)?"
    r"(?P<digits>[\d.,][\d.,'’ ]{0,400}?(?:[eE][+-]?\d+)?)"
    rf"(?P<late>-)?(?: ?(?P<back>{_MONEY}|%))?(?P<close>\))?",
    re.ASCII,
)
_ITEM = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""")
_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM.pattern})[,\s]*+)*+\]")
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:cut]: at for at, name in enumerate(_NAMES.split(), 1) for cut in (3, 4, None)}
_CLOCK = r"(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d)(?:[.,](?P<f>\d+))?)?(?: ?(?P<p>[AaPp][Mm]))?"
_TIME = re.compile(rf"(?:(?P<days>-?\d{{1,6}}) days?,? \+?)?{_CLOCK}", re.ASCII)
_ZONE = r" ?(?:Z|UTC|GMT)|(?: ?UTC| ?GMT| )?(?P<offset>[+-]\d\d?(?::?\d\d)?)(?: UTC|\[[\w/]+\])?"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
_DATES = [
    re.compile(rf"{_WEEKDAY}{day}(?:(?:[T:]|,? +){_CLOCK}(?P<z>{_ZONE})?)?", re.ASCII)
    for day in (
        r"(?P<Y>\d{4})(?P<by>[-/.])(?P<m>\d\d?)(?P=by)(?P<d>\d\d?)",
        r"(?P<a>\d\d?)(?P<by>[-/.])(?P<b>\d\d?)(?P=by)(?P<Y>\d{4})",
        r"(?P<a>\d\d?)(?P<by>/)(?P<b>\d\d?)/(?P<Y>\d\d)",
        r"(?P<a>\d\d)(?P<by>\.)(?P<b>\d\d)\.(?P<Y>\d\d)",
        r"(?P<d>\d\d?)[-./ ]{0,2}(?P<m>[A-Za-z]{3,9})[-.,/ ]{0,2}(?P<Y>\d{4}|\d\d)",
        r"(?P<m>[A-Za-z]{3,9})\.? (?P<d>\d\d?),? (?P<Y>\d{4})",
    )
]
_MONTHS_OF_YEARS = [
    re.compile(r"(?P<m>[A-Za-z]{3,9})[-.,/' ]{0,2}(?P<Y>(?:19|20)?\d\d)", re.ASCII),
    re.compile(r"(?P<m>\d\d?)[-/](?P<Y>(?:19|20)\d\d)", re.ASCII),
    re.compile(r"(?P<Y>(?:19|20)\d\d)(?:[-/M]|[ ]?(?=\D))(?P<m>\d\d|[A-Za-z]{3,9})", re.ASCII),
]


class Cell(NamedTuple):
    """A cell's family, the style within it, and its value under each of two conventions.

    The styles of a number are whole, marked (as in 5-), huge, plain, point, comma, point? and
    comma?; those of a date are plain, day, month, either and dotted. `usual` is the value with a
    decimal point or the day first, and `other` is that with a decimal comma or the month first.
    """

    family: str
    style: str = ""
    detail: str = ""
    """A number's unit; for a date, "clock" or "zone" if it has one."""
    usual: Any = None
    other: Any = None
    short_year: str = ""


WORD = Cell("word")


@lru_cache(maxsize=1 << 14)
def interpret(text: str) -> Cell:
    """Read one stripped cell.

    >>> interpret("1,234")[:5]
    ('number', 'comma?', '', 1234.0, 1.234)
    """
    if _LIST.fullmatch(text):
        return _list(text)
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
    return _number(text) or _date(text) or _month(text) or _time(text) or WORD


def _list(text: str) -> Cell:
    """Quoted texts in brackets, as JSON, Python and NumPy write them."""
    with suppress(ValueError, SyntaxError):
        items = [(json.loads if x[0] == '"' else ast.literal_eval)(x) for x in _ITEM.findall(text)]
        return Cell("list", usual=[item.encode().decode() for item in items])
    return WORD


def _number(text: str) -> Cell | None:
    # In 5,- and 5.- the dash stands for no cents.
    if not (match := _DRESSED.fullmatch(re.sub(r"(?<=\d[.,])[-–—]{1,2}", "00", text))):
        return None
    digits, unit = match["digits"], (match["front"] or "") + (match["back"] or "")
    signs = [sign for sign in match.group("sign", "inner", "late") if sign]
    sign = -1 if signs and signs != ["+"] else 1
    values = [
        digits.replace(form["group"] or " ", "").replace(mark, ".") if form else None
        for mark, pattern in _NUMBERS.items()
        for form in [pattern.fullmatch(digits)]
    ]
    point, comma = values
    if len(signs) > 1 or (signs == ["("]) != bool(match["close"]) or not (point or comma):
        return None
    if re.match(r"0\d", text):
        return Cell("code")
    if point == comma and point and point.isdigit():
        whole = sign * int(point)
        if -(2**63) <= whole < 2**63:
            style = "marked" if text in (f"{point}-", f"({point})") else "whole"
            return Cell("number", style, unit, whole, whole)
        return Cell("number", "huge", unit, sign * float(point), sign * float(point))
    if point and comma:
        style = "plain" if point == comma else "point?" if "." in digits else "comma?"
    else:
        style = "point" if point else "comma"
    usual, other = (value and sign * float(value) for value in values)
    return Cell("number", style, unit, usual, other)


def _date(text: str) -> Cell | None:
    if not (match := next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None)):
        return None
    parts = match.groupdict()
    if re.search(r" \d\d?:\d\d-\d\d?:\d\d$", text):
        return None  # 10:00-11:00 is more likely an hour than a time with its zone.
    detail = "zone" if parts["z"] else "clock" if parts["H"] else ""
    if "a" not in parts:
        usual = other = _moment(parts, "m", "d")
    else:
        usual, other = _moment(parts, "b", "a"), _moment(parts, "a", "b")
    if usual and other:
        style = "plain" if usual == other else "dotted" if parts["by"] == "." else "either"
    else:
        style = "day" if usual else "month"
    short = parts["Y"] * (len(parts["Y"]) == 2)
    return Cell("date", style, detail, usual, other, short) if usual or other else None


def _month(text: str) -> Cell | None:
    """A month's first day. Dec-15 may be a day instead, and 2011-12 a season."""
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _MONTHS_OF_YEARS)), None)
    if not match or not (start := _moment(match.groupdict() | {"d": "1"}, "m", "d")):
        return None
    short = match["Y"] * (len(match["Y"]) == 2)
    season = text[4:] in (f"-{(start.year + 1) % 100:02}", f"/{(start.year + 1) % 100:02}")
    style = "day?" if "01" <= short <= "31" else "season?" if season else "plain"
    return Cell("month", style, "", start.date(), start.date(), short)


def _moment(parts: dict[str, Any], month_key: str, day_key: str) -> dt.datetime | None:
    """A date and time, in UTC if it names a zone; None if there is no such moment."""
    year, offset = int(parts["Y"]), parts.get("offset") or "+"
    if len(parts["Y"]) == 2:
        year += 2000 if year < 69 else 1900
    digits = int(offset[1:].replace(":", "") or 0) * (1 if offset[3:] else 100)
    ahead = dt.timedelta(hours=digits // 100, minutes=digits % 100)
    with suppress(ValueError, OverflowError):
        month = _MONTHS.get(parts[month_key].lower()) or int(parts[month_key])
        moment = dt.datetime.combine(dt.date(year, month, int(parts[day_key])), _clock(parts))
        return moment + ahead if offset[0] == "-" else moment - ahead
    return None


def _clock(parts: dict[str, Any]) -> dt.time:
    hour, minute, second = (int(parts.get(key) or 0) for key in "HMS")
    if parts.get("p") and hour <= 12:
        hour = hour % 12 + 12 * (parts["p"].lower() == "pm")
    return dt.time(hour, minute, second, int((parts.get("f") or "").ljust(6, "0")[:6]))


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
