"""With no target: which columns copy or depend on each other, and the rules that nearly hold."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from skewcube.columns.conditions import Condition, Equals, Except, Missing
from skewcube.columns.layout import CategoryColumn
from skewcube.search.leads import Ranking
from skewcube.search.ledger import Ledger
from skewcube.search.pair_tables import by_pair, count_pairs
from skewcube.search.sharpening import Sharpener

Columns = tuple[int, ...]

_MOST_PAIRS = 400
# Past this many, a dependency is a lead only if it brings in no column that is in one already.
_DEPENDENCIES = 18
_INTERACTIONS, _RULES, _SHARPENED = 3, 4, 6
# A rule is broken by at most this share of the rows that would break it by chance.
_RARELY = 0.005


@dataclass
class Story:
    """Columns go by their place in the layout, and findings by theirs in the ledger."""

    copies: list[tuple[int, int, bool]] = field(
        default_factory=list
    )  # A column, its source, and if mutual.
    dependencies: list[tuple[Columns, float, int]] = field(default_factory=list)
    rules: list[dict[str, Any]] = field(default_factory=list)


def tell(ledger: Ledger, sharpening: bool) -> tuple[Ranking, Story]:
    """One lead for each dependency that the stronger ones do not imply, and for each rule."""
    space, found, story = ledger.space, ledger.entries.found, Story()
    order, ratios = ledger.entries.by_strength, ledger.entries.ratios
    signs = space.encoded.measure.signs(ledger.entries.own)
    order = order[np.argsort(signs[order] < 0, kind="stable")]
    owners = np.append(space.encoded.layout.owners[space.runs[:, 0]], -1)[found.cubes]
    groups: dict[Columns, list[int]] = {}
    for place, columns in zip(order.tolist(), owners[order].tolist(), strict=True):
        groups.setdefault(tuple(own for own in columns if own >= 0), []).append(place)
    pairs: list[Columns] = [own for own in groups if len(own) == 2]
    pairs = sorted(pairs, key=lambda own: -ratios[groups[own]].max())[:_MOST_PAIRS]
    information = _information(ledger, pairs, groups)
    story.copies = _copies(ledger, [own for own in pairs if information[own][1] > 0.999])
    twins = {(source, copy) for copy, source, mutual in story.copies if mutual and sharpening}
    spare = {copy for _, copy in twins}
    groups = {
        own: places for own, places in groups.items() if own in twins or spare.isdisjoint(own)
    }
    strongest = sorted(
        groups.keys() & information.keys(), key=lambda own: (-information[own][0], own)
    )

    leads = {own: groups[own][0] for own in _forest(strongest)}
    strengths = {own: information[own][1] for own in leads}
    for columns, place, strength in _interactions(ledger, groups):
        leads[columns], strengths[columns] = place, strength
    for columns, places in groups.items():
        if (
            all(set(columns).isdisjoint(own) for own in leads)
            if len(leads) < 5 * _DEPENDENCIES
            else False
        ):
            leads[columns], strengths[columns] = places[0], _cube_strength(ledger, places[0])
    if sharpening and ledger.features.have_detail:
        for columns in [own for own in leads if own not in twins][:_SHARPENED]:
            sign = int(signs[leads[columns]])
            sharpener = Sharpener(ledger, leads[columns], sign, (), space.rule, 0)
            leads[columns] = sharpener.run(float(ratios[leads[columns]]))[0]
    story.dependencies = sorted(
        ((own, strengths[own], leads[own]) for own in leads), key=lambda own: -own[1]
    )
    broken = _broken_rules(
        ledger, [own for pair in strongest if pair not in twins for own in groups[pair]]
    )
    story.rules = list(broken.values())

    lead_of = np.full(len(ledger.entries), -1)
    by_column = {column: own for own in reversed(leads) for column in own}
    for columns, places in groups.items():
        nearest = [
            own
            for size in (len(columns), 3, 2)
            for own in combinations(columns, size)
            if own in leads
        ]
        nearest += [by_column[own] for own in columns if own in by_column]
        lead_of[places] = leads[[*nearest, *leads][0]]
    listed = list(dict.fromkeys([*(own[2] for own in story.dependencies), *broken]))
    lead_of[listed] = listed
    return Ranking.of(ledger, listed, lead_of), story


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-np.sum(shares * np.log(shares)))


def _shared(table: np.ndarray) -> tuple[float, float]:
    """The information that a table's two sides share, and its part of the less varied side's."""
    sides = [_entropy(table.sum(axis=axis)) for axis in (0, 1)]
    shared = max(sum(sides) - _entropy(table), 0.0)
    return shared, min(shared / max(min(sides), 1e-12), 1.0)


def _tables(ledger: Ledger, axes: list[tuple[int, int]]) -> list[np.ndarray]:
    rising = [(min(own), max(own)) for own in axes]
    tables = by_pair(count_pairs(ledger.space, list(set(rising)))) if axes else {}
    return [
        tables[pair][..., 0] if pair == own else tables[pair][..., 0].T
        for pair, own in zip(rising, axes, strict=True)
    ]


def _information(
    ledger: Ledger, pairs: list[Columns], groups: dict[Columns, list[int]]
) -> dict[Columns, tuple[float, float]]:
    cubes = ledger.entries.found.cubes[[groups[own][0] for own in pairs], :2]
    axes = [(one, other) for one, other in ledger.space.runs[cubes, 0].tolist()] if pairs else []
    return dict(zip(pairs, map(_shared, _tables(ledger, axes)), strict=True))


def _copies(ledger: Ledger, pairs: list[Columns]) -> list[tuple[int, int, bool]]:
    """Those of some pairs in which one column, at its finest, fixes the other's value."""
    features, copies, spare = ledger.features.at, [], set()
    pairs = sorted(own for own in pairs if features.keys() >= set(own))
    tables = _tables(ledger, [(features[one].axis, features[other].axis) for one, other in pairs])
    for (one, other), table in zip(pairs, tables, strict=True):
        if (
            one in spare
            or other in spare
            or features[one].column.field.name == features[other].column.field.name
        ):
            continue
        forward, backward = (np.count_nonzero(table, axis=axis).max() == 1 for axis in (1, 0))
        if forward and backward:
            copies.append((other, one, True))
            spare.add(other)
        elif forward or backward:
            copy, source = (other, one) if forward else (one, other)
            if features[copy].column.holds_values:
                copies.append((copy, source, False))
    return [own for own in copies if own[2] or spare.isdisjoint(own[:2])]


def _forest(pairs: list[Columns]) -> list[Columns]:
    """Chow and Liu's forest: a pair is left out if stronger ones already join its columns."""
    trees: dict[int, set[int]] = {}
    kept: list[Columns] = []
    for one, other in pairs:
        is_new = one not in trees and other not in trees
        if other not in trees.get(one, ()) and (is_new or len(kept) < _DEPENDENCIES):
            joined = trees.get(one, {one}) | trees.get(other, {other})
            trees |= dict.fromkeys(joined, joined)
            kept.append((one, other))
    return kept


def _cells(ledger: Ledger, places: Any, size: int) -> np.ndarray:
    """For cubes of one size, the rows that meet or fail each condition."""
    found = ledger.entries.found
    cells = found.take(np.asarray(places)).sums[:, 0].reshape(-1, *[2] * size).copy()
    for axis in range(1, size + 1):
        lower, upper = np.moveaxis(cells, axis, 0)
        lower -= upper
    return cells.clip(0)


def _cube_strength(ledger: Ledger, place: int) -> float:
    size = int(ledger.entries.found.sizes[place])
    cells = _cells(ledger, [place], size)[0]
    return max(_shared(np.moveaxis(cells, axis, 0).reshape(2, -1))[1] for axis in range(size))


def _interactions(
    ledger: Ledger, groups: dict[Columns, list[int]]
) -> list[tuple[Columns, int, float]]:
    """Sets of three columns or more whose dependency no fewer of them account for."""
    entries = ledger.entries
    scored: list[tuple[float, float, Columns, int]] = []
    for size in sorted({len(own) for own in groups if len(own) > 2}):
        sets = [own for own in groups if len(own) == size]
        places = np.array([groups[own][0] for own in sets])
        cells = _cells(ledger, places, size).reshape(len(sets), -1) + 0.5
        parity = 1 - 2 * (np.bitwise_count(np.arange(1 << size)).astype(np.int64) & 1)
        scores = (np.log(cells) @ parity) ** 2 / (2 * (1 / cells).sum(axis=1))
        levels = ledger.levels(entries.penalties[places]).clip(5) * entries.factors[places]
        scored += zip(
            scores.tolist(), (scores > levels).tolist(), sets, places.tolist(), strict=True
        )
    chosen: list[tuple[Columns, int, float]] = []
    mixed = 0
    for _, is_real, columns, place in sorted(scored, reverse=True):
        smaller = (own for size in range(2, len(columns)) for own in combinations(columns, size))
        inside = sum(own in groups for own in smaller)
        # Where two pairs inside it depend already, those are what a reader should hear of.
        if (not inside or (is_real and inside == 1 and mixed < _INTERACTIONS)) and len(
            chosen
        ) < _DEPENDENCIES:
            chosen.append((columns, place, _cube_strength(ledger, place)))
            mixed += inside
    return chosen


def _broken_rules(ledger: Ledger, places: list[int]) -> dict[int, dict[str, Any]]:
    """The pairs of values that all but never meet, by the place of the finding that says so."""
    found = ledger.entries.found.take(np.array(places, np.intp))
    rows = ledger.space.rule.rows
    sums = found.sums.reshape(len(places), 4, found.sums.shape[1])
    with np.errstate(all="ignore"):
        rarity = sums[:, 3, 0] / sums[:, 3, -1]
    rules: dict[int, dict[str, Any]] = {}
    for at in np.argsort(rarity, kind="stable").tolist():
        if len(rules) == _RULES or rarity[at] > _RARELY:
            break
        if not rarity[at]:
            continue
        terms = ledger.terms_of(places[at])
        conditions = [ledger.condition_of(own) for own in terms]
        opposites = [
            _opposite(ledger, term.place, own) for term, own in zip(terms, conditions, strict=True)
        ]
        sides = [side for side in (0, 1) if opposites[side]]
        if sides:
            then = min(
                sides,
                key=lambda side: (isinstance(opposites[side], Except), -sums[at, 1 + side, 0]),
            )
            rules[places[at]] = {
                "when": [conditions[1 - then].to_dict()],
                "then": [opposites[then].to_dict()],  # type: ignore[union-attr]
                "rows": round(sums[at, 2 - then, rows]),
                "exceptions": round(sums[at, 3, rows]),
                "broken_by": [own.to_dict() for own in conditions],
            }
    return rules


def _opposite(ledger: Ledger, place: int, condition: Condition) -> Condition | None:
    """What a row meets if it has a value and fails a condition, where that is short to say."""
    column = ledger.space.encoded.layout.columns[place]
    if isinstance(condition, Missing) or column.field.is_derived:
        return None
    if column.widths() == [2] and not (isinstance(column, CategoryColumn) and column.has_rest):
        return next(
            own for code in (0, 1) if (own := column.condition(0, code, code + 1)) != condition
        )
    return Except(condition.column, (condition.value,)) if isinstance(condition, Equals) else None
