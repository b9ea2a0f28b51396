"""Reading conditions from text. Their values stay text until they meet a column."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from skewcube.columns.conditions import (
    Condition,
    Contains,
    Equals,
    Except,
    Interval,
    Missing,
    OneOf,
)
from skewcube.columns.parts import PARTS
from skewcube.columns.spelling import QUOTED, spelled_name, unquoted
from skewcube.errors import InputError

FORMS = (
    "'sex = Female', 'age < 30', '30 <= age <= 49', 'state in {OH, TX}', 'home != OWN', "
    "'job is missing', 'hour(at) = 3' or 'tags has math', joined by 'and'"
)

_PART = f"(?P<part>{'|'.join(PARTS)})"
_SET = rf"\{{(?P<set>(?>{QUOTED}|[^\"])*?)\}}"
# What may stand before and after a column, in the order in which readings are tried.
_SHAPES = (
    ("", r" +(?i:is +(?P<present>not +)?missing)"),
    ("", rf" +(?i:(?P<outside>not +)?in) *{_SET}"),
    ("", r" *(?P<sign>==?|!=) *(?P<value>.+)"),
    (rf"(?P<low>{QUOTED}|.+?) *(?P<rise><=?) *", r" *(?P<sign><=|<(?!=)) *(?P<value>.+)"),
    ("", r" *(?P<sign>[<>]=|[<>](?!=)) *(?P<value>.+)"),
    ("", r" +(?P<sign>(?i:has)) +(?P<value>.+)"),
)


def parse_cube(text: str, names: Sequence[str]) -> list[Condition]:
    """The conditions in a text, on a table with these columns.

    A range that was written with `>` or `<=` has that end as `above` or `through`, and no other.
    """
    names = sorted((own for own in names if mentions(text, own)), key=len, reverse=True)
    return [_condition(clause, names) for clause in _clauses(text, names)]


def mentions(text: str, name: str) -> bool:
    """Whether a text may name a column."""
    return name in text or spelled_name(name) in text


def split_subject(text: str, names: Sequence[str]) -> tuple[str, str | None]:
    """The column, and the part if there is one, in a text such as `hour(at)`."""
    match = None if text in names else re.fullmatch(rf"{_PART}\((.*)\)", text, re.DOTALL)
    name, part = (match[2], match[1]) if match else (text, None)
    return name if name in names else unquoted(name), part


def _clauses(text: str, names: list[str]) -> list[str]:
    """Split at each "and" that is not inside a column's name or a value."""
    opening = "(?:^|(?<= (?i:and) )|(?<=<)|(?<=< )|(?<=<=)|(?<=<= ))"
    whole = [opening + re.escape(name) for name in names if " and " in name.lower().strip()]
    marks = re.finditer("|".join([QUOTED, *whole, f" in {_SET}", "(?P<and> (?i:and) )"]), text)
    spans = [mark.span() for mark in marks if mark["and"]]
    lists = (rf"^ *{spelling} +has " for name in names for spelling in _spellings(name))
    begins_clause = re.compile("|".join([r"[<>=]| is | in *\{", *lists]), re.IGNORECASE)
    clauses, start = [], 0
    for (end, after), (until, _) in pairwise([*spans, (len(text), 0)]):
        if begins_clause.search(text[after:until]):
            clauses.append(text[start:end].strip())
            start = after
    return [*clauses, text[start:].strip()]


def _spellings(name: str) -> list[str]:
    """Patterns for a name. Left bare, one that begins with a quote would pass for a quoted one."""
    written = [] if name.startswith(("'", '"')) else [f'"{name}"', name]
    return [re.escape(own) for own in dict.fromkeys([spelled_name(name), *written])]


def _subjects(names: list[str]) -> Iterator[tuple[str, str]]:
    """Each column with a pattern for it. A column named hour(at) is printed in quotes."""
    for shape in (rf"{_PART}\({{}}\)", "{}"):
        yield from ((name, shape.format(own)) for name in names for own in _spellings(name))


def _condition(text: str, names: list[str]) -> Condition:
    for (before, after), (name, pattern) in product(_SHAPES, _subjects(names)):
        if match := re.fullmatch(before + pattern + after, text, re.DOTALL):
            return _built(name, match.groupdict())
    # What is left is a bare name with quotes in it, or a name to complain of.
    for before, after in _SHAPES:
        if match := re.fullmatch(rf"{before}(?P<name>{QUOTED}|[^<>=!]+?){after}", text, re.DOTALL):
            name, part = split_subject(match["name"], names)
            return _built(name, match.groupdict() | {"part": part})
    raise InputError(f"Cannot read the condition {text!r}. Write {FORMS}.")


def _built(name: str, found: dict[str, str | None]) -> Condition:
    part, sign = found.get("part"), (found.get("sign") or "").lower()
    if "present" in found:
        return Interval(name, None, None) if found["present"] else Missing(name)
    if "set" in found:
        listed = re.findall(rf"\s*({QUOTED}|[^,\s][^,]*?)\s*(?:,|$)", found["set"] or "")
        if not listed:
            raise InputError(f"The set of values of {name!r} is empty.")
        return (Except if found["outside"] else OneOf)(name, tuple(map(unquoted, listed)), part)
    value = unquoted(found["value"] or "")
    if sign == "has":
        return Contains(name, value)
    if sign == "!=":
        return Except(name, (value,), part)
    if sign in ("=", "=="):
        return Equals(name, value) if part is None else OneOf(name, (value,), part)
    ends = {sign: value}
    if low := found.get("low"):
        ends[">=" if found["rise"] == "<=" else ">"] = unquoted(low)
    above, through = ends.get(">"), ends.get("<=")
    return Interval(name, ends.get(">="), ends.get("<"), part=part, above=above, through=through)
