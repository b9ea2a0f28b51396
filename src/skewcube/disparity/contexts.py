"""Searching the other columns for where a gap is wider, or hides behind an even total."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from math import exp
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from skewcube.columns.cells import Cells
from skewcube.columns.layout import Column, Layout
from skewcube.disparity.families import Family, Level, Standing
from skewcube.disparity.parting import Parting
from skewcube.disparity.tally import Tallier, Tally
from skewcube.engine.detail import with_detail
from skewcube.engine.encoded import Encoded
from skewcube.engine.feed import Feed
from skewcube.engine.prepare import Surveyed
from skewcube.engine.unit_guess import Guess
from skewcube.io.load import Table
from skewcube.measures.decisions import Decisions
from skewcube.measures.four_fifths import TABLE_SHARE
from skewcube.measures.intervals import Z95
from skewcube.measures.names import array_name
from skewcube.measures.pieces import Piece
from skewcube.measures.two_arms import MOST_ARMS, Experiment
from skewcube.options import Options
from skewcube.results.fairness_schema import saved_number
from skewcube.results.finding import Finding
from skewcube.results.listing import Listing
from skewcube.runtime.deadline import Stopped, check_time, until
from skewcube.runtime.progress import one_stage
from skewcube.runtime.threads import parallel_map, thread_count
from skewcube.search.run import search
from skewcube.search.space import Space

# A group with this many rows is searched, however small a share they are.
_ENOUGH_ROWS = 1000
# More searches side by side would only wait for Python.
_MOST_AT_ONCE = 4

# Whether the gap is turned round, so that the reference fares worse, and the saved form.
Context = tuple[bool, dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class TwoGroups(Experiment, Decisions):
    """A metric in two cells of a protected column. The arms are those cells' codes."""

    parting: Parting = field(repr=False)

    def derived(self, table: Table) -> Table:
        if self.treatment in table.dtypes:
            return table
        codes = pl.Series(self.treatment, self.parting.codes(Cells(table)))
        return replace(table, frame=pl.DataFrame([*table.frame, codes]))

    def read(self, piece: Piece) -> list[Piece]:
        """The bins are settled, so only the rows that count are kept."""
        kept, covered = self.in_arms(piece.cells), self.covered(piece.cells)
        own = piece.select(kept if covered is None else kept & covered, 0)
        return super().read(own) if own.cells.rows else []

    def own_rows(self, names: Collection[str], table: Table) -> list[Table]:
        """The rows of a batch that count, with these columns, if there are any."""
        frame = pl.DataFrame([own for own in table.frame if own.name in names])
        return [own.cells.table for own in self.split(replace(table, frame=frame), 0)[0]]


class Pairing(NamedTuple):
    """One search: a group of a single column against its reference."""

    standing: Standing
    group: int

    @property
    def codes(self) -> list[int]:
        codes = self.standing.family.codes[0]
        return [int(codes[own]) for own in (self.group, self.standing.reference)]

    @property
    def rows(self) -> int:
        return sum(int(self.standing.rows[own]) for own in (self.group, self.standing.reference))


class Candidate(NamedTuple):
    pairing: Pairing
    finding: Finding
    tests: float  # What its search multiplies the p-value of a cube of its size by.


class Searched(NamedTuple):
    """What one search gives."""

    contexts: list[Context]
    uncounted: list[Candidate]  # These share one more pass over a table that is not held.
    stop: str | None


@dataclass(frozen=True)
class ContextSearch:
    """The searches over `columns`. They share the part of alpha that the table leaves."""

    surveyed: Surveyed
    tallier: Tallier
    columns: list[Column]
    options: Options
    given: Collection[str]  # The options that the caller set.

    def run(
        self, standings: Sequence[Standing], deadline: float
    ) -> tuple[list[dict[str, Any]], list[str]]:
        """The contexts as they are saved, and a note for each limit that stopped a search."""
        pairings = [own for one in standings if self.columns for own in _pairings(one)]
        level = Level(self.options.alpha, (1 - TABLE_SHARE) / max(len(pairings), 1))
        feed, most = self.surveyed.feed, max((own.rows for own in pairings), default=0)
        threads = min(thread_count(feed.threads), _MOST_AT_ONCE, feed.room_for(most) or 1)
        layout = None
        with one_stage("Searching contexts", len(pairings)) as advance:
            with suppress(Stopped), until(deadline):
                layout = self._layout() if pairings else None

            def search_one(pairing: Pairing) -> Searched | None:
                own = self._search(pairing, layout, level, deadline) if layout else None
                advance(1)
                return own

            searches = [own for own in parallel_map(search_one, pairings, threads) if own]
        stops = [f"A search for contexts stopped because {s.stop}." for s in searches if s.stop]
        if left := len(pairings) - len(searches):
            stops.append(
                f"time_limit was reached before {left} of {len(pairings)} searches for contexts."
            )
        found = [own for one in searches for own in one.contexts]
        found += self._counted([own for one in searches for own in one.uncounted], feed, level)
        found.sort(key=lambda own: (not own[1]["flagged"], own[0], own[1]["p_adjusted"] or 0))
        return [own for _, own in found], list(dict.fromkeys(stops))

    def _search(
        self, pairing: Pairing, shared: Layout, level: Level, deadline: float
    ) -> Searched | None:
        """None if the time ends before its rows are read."""
        options = replace(self.options, alpha=level.alpha and level.alpha * level.share)
        started = monotonic()
        try:
            with until(deadline):
                check_time()
                surveyed, space = self._space(pairing, shared, options)
        except Stopped:
            return None
        # Counting its contexts will take about as long as reading its rows did.
        deadline -= monotonic() - started
        outcome = search(space, deadline, "depth" in self.given)
        listing = Listing(surveyed, space, outcome, {}, deadline)
        candidates = [
            Candidate(pairing, own, exp(space.penalties[min(len(own.conditions), space.depth)]))
            for own in _widening(listing)
        ]
        if surveyed.feed is self.surveyed.feed:
            return Searched([], candidates, listing.stop)
        return Searched(self._counted(candidates, surveyed.feed, level), [], listing.stop)

    def _counted(self, candidates: list[Candidate], feed: Feed, level: Level) -> list[Context]:
        if not candidates:
            return []
        count = partial(self.tallier.count, [own.finding.conditions for own in candidates])
        tallied = zip(candidates, feed.fold(count, "Counting contexts").contexts, strict=True)
        return [own for pair in tallied for own in self._confirmed(*pair, level)]

    def _layout(self) -> Layout:
        """All searches share the bins of the whole table."""
        layout = Layout(self.columns)
        if not self.options.sharpen:
            return layout
        feed, fields = self.surveyed.feed, [own.field for own in self.columns]
        surveyed = Surveyed.of(feed, self.tallier.question, fields, self.options.min_support)
        return with_detail(surveyed, layout)

    def _space(self, pairing: Pairing, shared: Layout, options: Options) -> tuple[Surveyed, Space]:
        family, (arm, control) = pairing.standing.family, pairing.codes
        asked: Any = vars(self.tallier.question) | {
            "metric": family.criterion.metric,
            "groupings": family.groupings,
        }
        question = TwoGroups(
            **asked,
            parting=family.partings[0],
            treatment=array_name("treatment"),
            control=control,
            arms=(arm,),
            arm=arm,
        )
        feed = self.surveyed.feed
        if feed.room_for(pairing.rows):
            names = {*(own.field.name for own in self.columns), *self.tallier.columns}
            feed = feed.holding(partial(question.own_rows, names))
        surveyed = Surveyed.of(feed, question, [], options.min_support)
        surveyed = replace(surveyed, guesses=list(map(Guess, family.groupings)))
        keyed, fine = [*family.groupings, *shared.keyed], shared.every[len(shared.columns) :]
        encoded = Encoded.of(surveyed, Layout(shared.columns, keyed, fine))
        return surveyed, Space.of(encoded, options, "min_support" in self.given)

    def _confirmed(
        self, candidate: Candidate, tallies: list[Tally], level: Level
    ) -> Iterator[Context]:
        """The context, if the table's own comparison finds a wider gap in it, controls and all."""
        pairing, finding, tests = candidate
        standing, whole = pairing.standing, pairing.standing.gaps[pairing.group]
        criterion = standing.family.criterion
        family = Family(self.tallier, tallies, standing.family.places, criterion)
        group, reference = map(family.codes[0].tolist().index, pairing.codes)
        if (gap := family.gap(group, reference)) is None:
            return
        if turned := criterion.sign * finding.difference > 0:
            if family.partings[0].name in standing.against:
                return
            group, reference, gap, whole = reference, group, gap.reversed(), whole.reversed()
        harm, usual = (criterion.sign * np.diff(own.rates)[0] for own in (gap, whole))
        # Rows with no gap also stand out from rows that have one. So the gap itself must be real,
        # at a level that allows for the context having been picked.
        if harm > max(usual, 0) and level.passes(level.adjusted(exp(gap.log_p), tests)):
            p_adjusted = level.adjusted(finding.p_adjusted or 0.0, 1)
            p_adjusted = p_adjusted and min(p_adjusted, level.alpha or 1.0)  # Against rounding.
            saved = {
                "conditions": [own.to_dict() for own in finding.conditions],
                **family.numbers(group, reference),
                **level.judged([gap.ratio, gap.low(Z95), gap.high(Z95)], p_adjusted, criterion),
                "overall_ratio": saved_number(whole.ratio),
            }
            yield turned, saved


def _pairings(standing: Standing) -> list[Pairing]:
    """The largest groups of a single column. Where nobody or everybody is selected, none."""
    family, rows = standing.family, standing.rows
    large = [
        own
        for own, gap in standing.gaps.items()
        if len(family.places) == 1
        and (rows[own] >= _ENOUGH_ROWS or not standing.small[own])
        and 0 < gap.rates.sum() < 2
    ]
    return [Pairing(standing, own) for own in sorted(large, key=lambda own: -rows[own])[:MOST_ARMS]]


def _widening(findings: Sequence[Finding]) -> list[Finding]:
    """The leads, and the strongest mirror of each, whose gap lies on the side that they lean to.

    A context in which a gap closes may be the lead, with the rows where it is wide as its mirror.
    """
    firsts: dict[tuple[int, bool], Finding] = {}
    for place, own in enumerate(findings):
        lead = place if own.explained_by is None else own.explained_by
        firsts.setdefault((lead, own.skew > 0), own)
    return [own for own in firsts.values() if own.skew * own.difference > 0]
