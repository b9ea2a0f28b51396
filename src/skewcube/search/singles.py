"""Single conditions at full resolution: each repeated value, and fine cuts into the tails."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skewcube.columns.conditions import Condition, overlap, subject
from skewcube.columns.layout import CategoryColumn, OrderedColumn
from skewcube.columns.repeats import LEAST_ROWS
from skewcube.engine.detail import RepeatedValues
from skewcube.engine.regions import Members, sums_by_key
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.judge import sharpen
from skewcube.kernels.judge.hurdles import is_notable
from skewcube.kernels.measures.rule import Rule
from skewcube.measures.trials import log_p_inside, log_ratios
from skewcube.runtime.threads import parallel_map
from skewcube.search.features import Feature, Term
from skewcube.search.ledger import Ledger
from skewcube.search.sharpening import best_terms

# A fine run restates a finding that overlaps it and has this part of its log likelihood ratio.
_AS_GOOD = 0.8
# A number stands alone if its neighbours on both sides have at most this part of its effect.
_ALONE = 0.5
_NEIGHBOURS = 50


class _Single(NamedTuple):
    term: Term
    condition: Condition
    sign: int
    ratio: float


def fine_rule(ledger: Ledger) -> Rule:
    """The rule for single conditions. The default `min_support` gives way to ten rows."""
    space, measure = ledger.space, ledger.space.encoded.measure
    rule = measure.rule_for(space.options)
    if space.support_is_given:
        return rule
    least = (LEAST_ROWS - 1e-6) * float(measure.whole[rule.size]) / measure.rows
    return rule._replace(
        least_size=min(rule.least_size, least),
        least_observed=min(rule.least_observed, least) if rule.least_observed < np.inf else np.inf,
    )


def add_singles(ledger: Ledger) -> None:
    """List the values that stand out, and then the runs that say what nothing listed does."""
    rule, entries = fine_rule(ledger), ledger.entries
    ones = np.flatnonzero(entries.found.sizes == 1).tolist()
    listed = [
        _Single(term, ledger.features.condition(term), sign, ratio)
        for (term,), sign, ratio in zip(
            map(ledger.terms_of, ones), *_weighed(ledger, entries.own[ones]), strict=True
        )
    ]
    for propose in (_values, _runs):
        known: dict[tuple[str, int], list[_Single]] = {}
        for own in listed:
            known.setdefault((subject(own.condition), own.sign), []).append(own)
        singles = [
            own
            for own in propose(ledger, rule)
            if not any(
                map(partial(_restates, own), known.get((subject(own.condition), own.sign), []))
            )
        ]
        if singles:
            cubes, conditions = ([[own[part]] for own in singles] for part in (0, 1))
            places = ledger.admit(cubes, conditions, rule)  # type: ignore[arg-type]
            listed += [own for own, place in zip(singles, places, strict=True) if place >= 0]


def _restates(own: _Single, other: _Single) -> bool:
    if own.term.form == sharpen.VALUE:
        return own.term.members == other.term.members or str(own.condition) == str(other.condition)
    return other.ratio >= _AS_GOOD * own.ratio and overlap(own.condition, other.condition)


def _weighed(ledger: Ledger, sums: np.ndarray) -> tuple[list[int], list[float]]:
    """The sign and log likelihood ratio of each of some cubes."""
    measure = ledger.space.encoded.measure
    return measure.signs(sums).tolist(), log_ratios(measure.rule, sums, measure.whole).tolist()


def _values(ledger: Ledger, rule: Rule) -> Iterator[_Single]:
    encoded, features = ledger.space.encoded, ledger.features
    by_label = {own.column.field.label: own for own in features.at.values()}
    places = {own.field.label: at for at, own in enumerate(encoded.layout.columns)}
    sources: list[tuple[int, Any, np.ndarray]] = [
        (own.axis, own.column, np.diff(encoded.running[own.axis, : own.shape[0] + 1], axis=0))
        for own in features.at.values()
        if own.column.holds_values
    ]
    keyed = [
        (line, own.column)
        for line, own in enumerate(encoded.layout.keyed)
        if isinstance(own, RepeatedValues)
    ]

    def count(source: tuple[int, CategoryColumn]) -> tuple[int, Any, np.ndarray]:
        line, column = source
        request = partial(sums_by_key, line, len(column.values) + 1, rule.measures)
        return ~line, column, encoded.store.total(request)

    sources += parallel_map(count, keyed, encoded.store.threads if encoded.store.in_memory else 1)
    if not sources:
        return
    sizes = [len(sums) for _, _, sums in sources]
    every, owners = np.concatenate([own[2] for own in sources]), np.repeat(range(len(sizes)), sizes)
    codes = np.concatenate([np.arange(size) for size in sizes])
    lengths = np.array([on_arrays(sharpen.value_length)(size) for size in sizes])[owners]
    levels = ledger.levels(features.log_multiplier(1, lengths))
    some = np.flatnonzero(on_arrays(is_notable)(rule, every.T))
    signs = encoded.measure.signs(every[some])
    some = some[log_p_inside(rule, every[some], encoded.whole, signs, True) <= -levels[some]]
    for owner in np.unique(owners[some]).tolist():
        (line, column, _), own = sources[owner], some[owners[some] == owner]
        label = column.field.label
        if isinstance(column, CategoryColumn):
            own = own[codes[own] < len(column.values)]
        if (feature := by_label.get(label)) and isinstance(feature.column, OrderedColumn):
            own = own[_stand_alone(ledger, feature, column, codes[own], every[own], levels[own])]
        for place, sign, ratio in zip(own.tolist(), *_weighed(ledger, every[own]), strict=True):
            code, width = int(codes[place]), 256 if line >= 0 else sizes[owner]
            term = Term(
                places.get(label, -1), Members.run(line, code, code + 1, width), lengths[place]
            )
            condition = (
                feature.condition(term)
                if feature and line >= 0
                else column.condition(0, code, code + 1)
            )
            yield _Single(term, condition, sign, ratio)


def _stand_alone(
    ledger: Ledger,
    feature: Feature,
    source: Any,
    codes: np.ndarray,
    sums: np.ndarray,
    levels: np.ndarray,
) -> np.ndarray:
    """Which values of an ordered column differ from their neighbours, beyond any trend."""
    encoded, column = ledger.space.encoded, feature.column
    assert isinstance(column, OrderedColumn)
    measure, bins = encoded.measure, len(column.cuts) + 1
    if source is not column:
        values = [source.values[code] for code in codes.tolist()]
        numbers = [0 if own is None else column.field.number_for(own) for own in values]
        codes = np.where(
            [own is None for own in values], bins, np.searchsorted(column.cuts, numbers, "right")
        )
    is_missing, codes = codes >= bins, codes.clip(max=bins - 1).astype(np.intp)
    running, size = encoded.running[feature.axis, : bins + 1], measure.rule.size
    reach = np.maximum(sums[:, size], _NEIGHBOURS * encoded.whole[size] / measure.rows)
    lows = (running[:, size].searchsorted(running[codes, size] - reach, "right") - 1).clip(0)
    highs = running[:, size].searchsorted(running[codes + 1, size] + reach).clip(max=bins)
    signs, alone = measure.signs(sums), np.ones(len(codes), np.bool_)
    for side in (running[codes + 1] - running[lows], running[highs] - running[codes]):
        alone &= signs * measure.effects(side - sums) <= _ALONE * signs * measure.effects(sums)
    log_p = log_p_inside(measure.rule, sums, running[highs] - running[lows], signs)
    return is_missing | (alone & (log_p <= -levels / 2))


def _runs(ledger: Ledger, rule: Rule) -> Iterator[_Single]:
    """The best run of each ordered column, and then the best one beside it."""
    encoded = ledger.space.encoded
    features = [own for own in ledger.features.at.values() if own.shape[sharpen.BINS] > 2]
    if not features:
        return
    cells = np.zeros((len(features), 256, rule.measures + 1))
    counted = np.diff(encoded.running[[own.axis for own in features]], axis=1)
    cells[:, : counted.shape[1]] = counted
    for sign in [1] * rule.higher + [-1] * rule.lower:
        profiles, standing, taken = cells, features, np.zeros((len(features), 256), np.uint8)
        for turn in range(2):
            best = best_terms(rule, encoded.whole, sign, 1.0, profiles, standing, runs_only=True)
            kept = [at for at, own in enumerate(best.ratios) if own > best.lengths[at]]
            for at in (own for own in kept if not (best.flags[own] & taken[own]).any()):
                term = best.term(at)
                yield _Single(term, standing[at].condition(term), sign, best.ratios[at])
            if turn or not kept:
                break
            profiles, standing = profiles[kept], [standing[at] for at in kept]
            profiles[best.flags[kept] > 0] = 0
            taken = best.flags[kept]
