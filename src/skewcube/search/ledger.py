"""The findings of a search, on the grid and off it, with all that took their rows to learn."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf, log
from typing import Any

import numpy as np

from skewcube.columns.conditions import Condition
from skewcube.engine.cubes import Cubes, region_sums
from skewcube.engine.regions import Aside, Members, Region, View
from skewcube.kernels.interpret import on_arrays
from skewcube.kernels.judge.hurdles import is_notable
from skewcube.kernels.measures.rule import FIXED, TOLERANCE, Rule, is_minimal
from skewcube.search.examiner import worst_on_sums
from skewcube.search.features import Features, Term, members_of
from skewcube.search.found import Found
from skewcube.search.run import Outcome
from skewcube.search.space import Space

# Up to this factor on its variance, a lead must stand out as its interval does.
_HEAVY_FACTOR = 10.0


@dataclass
class Entries:
    """Findings, each with a row of the arrays."""

    found: Found
    log_p: np.ndarray  # NaN where sums tell it, and it can wait until the finding is read.
    ratios: np.ndarray  # Log likelihood ratios, against the whole table.
    penalties: np.ndarray  # The log of what each p-value is multiplied by.
    units: np.ndarray
    factors: np.ndarray  # What the units multiply the variance of each value by.
    sharpened: np.ndarray

    @classmethod
    def of(cls, space: Space, outcome: Outcome) -> Entries:
        found, count = outcome.found, len(outcome.found.cubes)
        support = space.examiner.support(found)
        penalties = np.array(space.penalties)[found.sizes]
        facts = outcome.log_p, found.ratios(space.rule), penalties
        return cls(found, *facts, *support, np.zeros(count, np.bool_))

    def __len__(self) -> int:
        return len(self.log_p)

    @cached_property
    def own(self) -> np.ndarray:
        """Each finding's own sums."""
        return self.found.own

    @cached_property
    def by_strength(self) -> np.ndarray:
        """The places by falling log likelihood ratio."""
        # Single precision, so that rounding does not break a tie.
        rounded = self.ratios.clip(max=1e38).astype(np.float32)
        return np.lexsort((*self.found.cubes.T[::-1], self.found.sizes, -rounded))

    def _arrays(self) -> list[np.ndarray]:
        return [self.log_p, self.ratios, self.penalties, self.units, self.factors, self.sharpened]

    def take(self, chosen: np.ndarray) -> Entries:
        return Entries(self.found.take(chosen), *(own[chosen] for own in self._arrays()))

    def then(self, more: Entries) -> Entries:
        found = Found(*map(np.concatenate, zip(self.found, more.found, strict=True)))
        return Entries(
            found, *map(np.concatenate, zip(self._arrays(), more._arrays(), strict=True))
        )


@dataclass
class Ledger:
    """Conditions off the grid are numbered after those on it."""

    space: Space
    entries: Entries
    terms: list[Term] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.features = Features(self.space)

    def levels(self, penalties: np.ndarray) -> np.ndarray:
        """The -log p that each of these must reach."""
        alpha = self.space.options.alpha
        return penalties - (inf if alpha is None else log(alpha) + TOLERANCE)

    def lead_levels(self, places: Any) -> np.ndarray:
        """The log likelihood ratio on rows that some findings need, to be real across units."""
        entries, rule = self.entries, self.space.rule
        levels, factors = self.levels(entries.penalties[places]), entries.factors[places].copy()
        if len(some := np.flatnonzero((factors > _HEAVY_FACTOR) & (entries.log_p[places] < 0))):
            # A few heavy units blur a cube's value far more than they do its test.
            own = np.arange(len(entries))[places][some]
            signs = self.space.encoded.measure.signs(entries.own[own])
            on_rows = worst_on_sums(rule, entries.found.take(own), signs)
            factors[some] = (on_rows / entries.log_p[own]).clip(_HEAVY_FACTOR, factors[some])
        return levels * factors

    def terms_of(self, place: int) -> tuple[Term, ...]:
        """The conditions of one finding."""
        grid, names = len(self.space.runs), self.entries.found.cubes[place].tolist()
        return tuple(
            self.features.term(own) if own < grid else self.terms[own - grid]
            for own in names
            if own >= 0
        )

    def members_of(self, place: int) -> tuple[Members, ...]:
        return members_of(self.terms_of(place))

    def condition_of(self, term: Term) -> Condition:
        if term.members.line < 0:
            return self.conditions[self.terms.index(term)]
        return self.features.condition(term)

    def sums_of(self, cubes: Sequence[Sequence[Term]], aside: Aside) -> np.ndarray:
        """The sums of each cube's rows that are not set aside."""
        regions = [Region(members_of(own), aside) for own in cubes]
        return region_sums(self.space.encoded.store, regions, self.space.rule.measures)

    def place_of(self, cube: Sequence[Term]) -> int:
        """The place of the finding that has just these conditions, or -1."""
        space, found = self.space, self.entries.found
        places = [
            *space.encoded.layout.owners[space.runs[:, 0]].tolist(),
            *(own.place for own in self.terms),
        ]
        columns = np.array([*places, -1])[found.cubes[:, : len(cube)]]
        alike = (found.sizes == len(cube)) & (columns == [own.place for own in cube]).all(axis=1)
        wanted = [own.members for own in cube]
        return next(
            (
                at
                for at in np.flatnonzero(alike).tolist()
                if [own.members for own in self.terms_of(at)] == wanted
            ),
            -1,
        )

    def listed(self, cube: Sequence[Term], rule: Rule, sign: int) -> int:
        """The place of a cube that is a finding, new or not, or else -1."""
        cube = sorted(cube, key=lambda own: own.place)
        if (known := self.place_of(cube)) >= 0:
            return known
        return int(self.admit([cube], [list(map(self.condition_of, cube))], rule, sign)[0])

    def admit(
        self,
        cubes: Sequence[Sequence[Term]],
        conditions: Sequence[Sequence[Condition]],
        rule: Rule,
        sign: int | None = None,
    ) -> np.ndarray:
        """List the findings among some cubes of one size, and return their places, or -1."""
        space, size, terms = self.space, len(cubes[0]), [own for cube in cubes for own in cube]
        measure, view = (
            space.encoded.measure,
            View(space.encoded.store, [own.members for own in terms]),
        )
        names = np.full((len(cubes), max(space.depth, 1)), -1, np.int32)
        names[:, :size] = np.arange(len(terms)).reshape(-1, size)
        kept = np.arange(1 << size)[:, None] >> np.arange(names.shape[1]) & 1
        # Padding comes last in each subset.
        subsets = -np.sort(-np.where(kept, names[:, None], -1), axis=2).reshape(-1, names.shape[1])
        sums, named = np.tile(space.encoded.whole, (len(subsets), 1)), subsets[:, 0] >= 0
        sums[named] = view.total(Cubes(view.runs, subsets[named], rule.measures).count)
        shares = np.array([*map(self.features.share, terms), 1.0])
        sums[:, -1] = rule.total * shares[subsets].prod(axis=1)
        found = Found(names, sums)
        effects = measure.effects(sums).reshape(len(cubes), -1)
        passing = on_arrays(is_notable)(rule, found.own.T)
        parents = effects[:, :-1] if rule.minimality == FIXED else effects[:, :1]
        passing &= on_arrays(is_minimal)(rule, effects[:, -1:], parents).all(axis=1)
        signs = measure.signs(found.own)
        passing &= signs == (sign or signs)

        examiner = space.examiner.viewing(view, [own for cube in conditions for own in cube])
        lengths = np.array([sum(own.length for own in cube) for cube in cubes])
        penalties, log_p = self.features.log_multiplier(size, lengths), np.zeros(len(cubes))
        if space.options.alpha is not None:
            some, levels = np.flatnonzero(passing), self.levels(penalties)
            log_p[some] = examiner.worst(found.take(some), signs[some], levels[some])
            passing &= log_p <= -levels
        some, places = np.flatnonzero(passing), np.full(len(cubes), -1)
        if len(some):
            found = found.take(some)
            support, first = examiner.support(found), len(space.runs) + len(self.terms)
            found.cubes[:, :size] = first + np.arange(len(some) * size).reshape(-1, size)
            self.terms += [own for place in some.tolist() for own in cubes[place]]
            self.conditions += [own for place in some.tolist() for own in conditions[place]]
            places[some] = len(self.entries) + np.arange(len(some))
            marks = np.ones(len(some), np.bool_)
            self.entries = self.entries.then(
                Entries(found, log_p[some], found.ratios(rule), penalties[some], *support, marks)
            )
        return places
