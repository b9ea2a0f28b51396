"""Findings as plain text."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from skewcube.columns.conditions import condition_from_dict, describe
from skewcube.measures.catalogue import saved_question
from skewcube.report.arm_phrases import cause_phrase, is_change, overall_phrases, remainder_phrase
from skewcube.report.figures import Saved, figures, value_text
from skewcube.report.phrases import (
    change_sentences,
    check_phrase,
    counted,
    dependency_words,
    empty_phrase,
    incomplete_phrase,
    is_higher,
    notes,
    p_text,
    score_phrase,
    searched_phrase,
    story_parts,
    units_phrase,
)
from skewcube.runtime.text import printable

_MOST_NAMED, _LEAST_ALIKE = 12, 3
_Lead = tuple[int, Saved]  # With its place among the findings.


def findings_text(
    header: Saved, shown: Sequence[Saved], total: int, most: int | None, hint: str
) -> str:
    """The question, up to `most` leads on each side, and any other findings under their leads."""
    lines = [header["question"]["text"], *_wrapped(incomplete_phrase(header))]
    lines += (line for own in overall_phrases(header) for line in _wrapped(own))
    if changes := change_sentences(header):
        lines += ["", "Changes", *(f"  {own}" for own in changes), ""]
    lines += _wrapped(searched_phrase(header) if total else empty_phrase(header))
    lines += _wrapped(units_phrase(header))
    lines += _wrapped(check_phrase({**header, "findings": range(total)}))
    # The story's dependencies and rules are its leads, so a summary gives them once.
    as_story = bool(header["story"]) and most is not None and not header.get("check")
    printed = 0
    for heading, sentences in story_parts(header).items():
        if as_story and heading == "Dependencies":
            lines += (told := _dependency_lines(header, shown, most))
            printed += len(told[2:]) // 2
            continue
        more = len(sentences) - len(some := sentences[:most])
        lines += [
            "",
            heading,
            *(f"  {own}" for own in some),
            *[f"  And {more:,} more."] * bool(more),
        ]
    under = defaultdict(list)
    for finding in shown:
        under[finding["explained_by"]].append(finding)
    than = " than the overall difference" if header["arms"] and not is_change(header) else ""
    for side, higher in () if as_story else (("Higher", True), ("Lower", False)):
        leads = [
            (at, own) for at, own in enumerate(shown) if own["lead"] and is_higher(own) == higher
        ]
        count, (leads, alike) = len(leads), (leads, {}) if most is None else _folded(leads, header)
        if leads:
            part = "" if most is None or len(leads) <= most else f"first {most} of "
            lines += ["", f"{side}{than} ({part}{counted(count, 'lead')})"]
        for number, (place, lead) in enumerate(leads[:most], start=1):
            lines += _finding_lines(lead, header, f"{number:>3}. ")
            for finding in under[place]:
                lines += _finding_lines(finding, header, "       - ")
            printed += 1 + len(under[place])
            if place in alike:
                lines += _alike_lines(alike[place], header)
                printed += len(alike[place])
    if total and (remainder := remainder_phrase(header)):
        lines += ["", remainder]
    if total > printed:
        others = counted(total - printed, "other finding")
        lines += ["", f"{others}, of {total:,} in all. To see them, use {hint}."]
    if unassessed := _unassessed(header):
        lines += ["", *_wrapped(unassessed)]
    return "\n".join(map(printable, lines))


def _folded(leads: list[_Lead], header: Saved) -> tuple[list[_Lead], dict[int, list[Saved]]]:
    """Where many leads each name one day or id, the strongest stands for the rest."""
    groups = defaultdict(list)
    for place, own in leads:
        if len(own["conditions"]) == 1 and 1 in own["units"] and not header.get("check"):
            groups[own["conditions"][0]["column"], own.get("arm")].append(place)
    shown = dict(leads)
    alike = {
        first: [shown.pop(own) for own in rest]
        for first, *rest in groups.values()
        if len(rest) >= _LEAST_ALIKE
    }
    return list(shown.items()), alike


def _alike_lines(leads: list[Saved], header: Saved) -> list[str]:
    prefix = _words(leads[0]).partition(" = ")[0] + " = "
    names = [f"{_words(own).removeprefix(prefix)} ({figures(own, header).value})" for own in leads]
    return [f"     {line}" for line in _wrapped(f"Likewise {_some(names)}", 95)]


def _dependency_lines(header: Saved, shown: Sequence[Saved], most: int | None) -> list[str]:
    """Each dependency's most telling cube, in two lines. Copies have been named already."""
    story = header["story"]
    copies = [{own["column"], own["of"]} for own in story["copies"] if own["mutual"]]
    others = [own for own in story["dependencies"] if set(own["columns"]) not in copies]
    part = f"first {most} of {len(others):,}, " * (len(others[:most]) < len(others))
    lines = ["", f"Dependencies ({part}each by its most telling subgroup)"] * bool(others)
    for number, dependency in enumerate(others[:most], start=1):
        strength, lead = dependency_words(dependency)[1], shown[dependency["finding"]]
        lines.append(f"{number:>3}. {_words(lead)} (strength {strength})")
        lines.append(f"     {score_phrase(lead, header, interval=True)}")
    return lines


def caveats(header: Saved, total: int) -> list[str]:
    """What `findings_text` says that a bare list of findings would hide."""
    said = [
        incomplete_phrase(header),
        *change_sentences(header),
        "" if total else empty_phrase(header),
        units_phrase(header),
        _unassessed(header),
    ]
    return [text for text in said if text]


def _words(subgroup: Saved) -> str:
    return describe([condition_from_dict(own) for own in subgroup["conditions"]])


def _wrapped(text: str, width: int = 100) -> list[str]:
    return textwrap.wrap(printable(text), width, break_long_words=False, break_on_hyphens=False)


def _finding_lines(finding: Saved, header: Saved, marker: str) -> Iterator[str]:
    indent = " " * len(marker)
    yield marker + _words(finding)
    yield indent + score_phrase(finding, header, interval=finding["lead"])
    if cause := cause_phrase(finding, header):
        yield indent + cause
    if check := finding.get("check"):
        score = "" if check["value"] is None else f"; {score_phrase(check, header)}"
        yield f"{indent}new rows: {check['verdict']}{score}"


def _unassessed(header: Saved) -> str:
    names = [f"{_words(own)} ({counted(own['rows'], 'row')})" for own in header["unassessed"]]
    reason = f"the {header['question']['measure']} covers too few of their rows"
    return f"Not assessed, as {reason}: {_some(names)}." if names else ""


def remarks(header: Saved) -> Iterator[str]:
    """The columns that were skipped, and the notes."""
    by_reason = defaultdict(list)
    for own in header["skipped"]:
        by_reason[own["reason"]].append(own["column"])
    for reason, columns in by_reason.items():
        yield f"Skipped {_some(columns)}: {reason}."
    yield from notes(header)


def _some(
    names: list[str], joiner: str = ", ", rest: str = "and {:,} more (see the JSON output)"
) -> str:
    more = [rest.format(len(names) - _MOST_NAMED)] if len(names) > _MOST_NAMED else []
    return joiner.join(names[:_MOST_NAMED] + more)


def explanation_text(saved: Saved, header: Saved) -> str:
    """A subgroup's numbers, its parents', and why it was or was not reported."""
    # Of several arms, one was scored, and the reader may not have named it.
    arm = {"arm": saved_question(header["question"]).arm_name} if len(header["arms"]) > 1 else {}
    lines = [_words(saved), f"  {score_phrase({**saved, **arm}, header)}"]
    if saved["interval"]:
        interval, p = figures(saved, header).interval, p_text(saved["p_adjusted"])
        lines.append(f"  95% interval {interval}; adjusted p-value {p}")
    lines += [
        "",
        *_wrapped(f"{'Reported' if saved['reported'] else 'Not reported'}. {saved['reason']}"),
    ]
    lines += ["", "Parents"]
    lines += [f"  {_words(own)}: {score_phrase(own, header)}" for own in saved["parents"]]
    if len(saved["conditions"]) > 1 and all(
        own["skew"] is not None for own in saved["contributions"]
    ):
        lines += ["", "What each condition adds to the skew"]
        lines += [
            f"  {own['skew']:+.3f}  {condition_from_dict(own['condition'])}"
            for own in saved["contributions"]
        ]
    return "\n".join(map(printable, lines))


def inspection_text(inspection: Saved) -> str:
    """One line for each column: its kind, its missing share, and its bins or why it is skipped."""
    rows = [("column", "kind", "missing", "searched as")]
    for own in inspection["columns"]:
        name = own["column"]
        bins = [cell.removeprefix(f"{name} = ") for cell in own["bins"]]
        use = f"skipped: {own['skipped']}" if own["skipped"] else _some(bins, "; ", "{:,} more")
        rows.append((printable(name), own["kind"], value_text(own["missing"], "share"), use))
    width = min(max(len(row[0]) for row in rows), 40)
    lines = [
        f"{name:<{width}}  {kind:<8}  {missing:>7}  {use}" for name, kind, missing, use in rows
    ]
    heading = f"{counted(inspection['rows'], 'row')}, {counted(len(rows) - 1, 'column')}"
    return "\n".join(map(printable, [heading, "", *lines]))
