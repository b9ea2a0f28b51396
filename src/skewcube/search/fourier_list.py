"""The one list of heavy sets from which the Fourier route grows cubes (Theorems 11 and 12).

A cube's skew is a signed sum, over the nonempty subsets S of its columns, of values no larger than
the *term* of S: its coefficient in the reference's orthonormal basis, times the largest value of
that basis function. Under the uniform reference, terms are Fourier coefficients.

The list holds every set whose term reaches εγ / 2^(k−1). A set of the full size k matters only as
the columns of a cube, so its term must also make up what its subsets' terms leave of γ. That is
usually most of γ, and far fewer rows can rule it out. The smaller terms are therefore tabulated
first, unless the table is too large or a plain list is cheaper.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb, inf, log, sqrt

import numpy as np

from skewcube.errors import LimitError
from skewcube.fourier.bits import padded_words
from skewcube.fourier.bounds import sampling_margin
from skewcube.fourier.finders import costs
from skewcube.fourier.finders.problem import (
    LIST_LIMIT,
    MISS,
    Job,
    Plan,
    Problem,
    miss_per_set,
    normal_tails,
)
from skewcube.fourier.finders.scan import Scan, as_panels, new_scratch, stem_runs
from skewcube.fourier.finders.screen import Screen, plan_screen
from skewcube.fourier.finders.sets import all_sets, binomials, coefficients, ranks
from skewcube.fourier.heavy import list_heavy, plan_sizes
from skewcube.kernels.fourier.parity_count import Stages
from skewcube.kernels.fourier.parity_scan import Terms, tabulate_terms
from skewcube.runtime.arrays import Floats, Sets, Words
from skewcube.runtime.threads import parallel_map

TIE = 1e-9
"""The relative slack in every comparison, so that rounding never decides a tie."""

TABLE_LIMIT = 1 << 26
"""The most terms in the table: 512 MB."""

_HASHABLE = 0.4
"""Below this threshold, hashing is not worth planning."""
_TRIAL_SETS = 512
_HARD_SETS_PER_COLUMN = 4
"""Sets expected to hold a heavy subset, too few for the trial sets to meet."""
_ROUNDING = 1e-13
"""The error of a coefficient in the table, apart from sampling."""


@dataclass(frozen=True)
class HeavyList:
    """For each size from 1, the listed sets and an upper bound on the magnitude of their terms."""

    sets: list[Sets]
    bounds: list[Floats]
    exact: bool
    finder: str


@dataclass(frozen=True)
class Request:
    """What the list is for. Every share lies strictly between 0 and 1."""

    rows: int
    shares: Floats
    depth: int
    min_skew: float
    threshold: float

    @property
    def columns(self) -> int:
        return len(self.shares)

    @property
    def scales(self) -> Floats:
        return 2 * np.minimum(self.shares, 1 - self.shares)

    @property
    def worst_odds(self) -> float:
        """The most that one column multiplies a coefficient's error by, on its way into a term."""
        return float(2 / self.scales.min() - 1)

    def trial_sets(self) -> Sets:
        """Random sets of the full size, the same on every call. For costs only."""
        draws = np.random.default_rng(0).integers(
            self.columns - self.depth + 1, size=(_TRIAL_SETS, self.depth)
        )
        return (np.sort(draws, axis=1) + np.arange(self.depth)).astype(np.int32)

    def noise(self, sets: Sets, rows: int) -> Floats:
        """The standard deviation of each set's term, on `rows` rows drawn from the reference."""
        return np.sqrt(2 / self.scales - 1)[sets].prod(axis=1) / sqrt(rows)

    def too_long(self) -> LimitError:
        return LimitError(
            f"The Fourier route would hold more than {LIST_LIMIT:,} sets of columns. Raise "
            f"min_skew or margin, lower depth, or use method='exhaustive'."
        )


@dataclass(frozen=True)
class PlainListing:
    """List the sets of each size with the cheapest finder. For the uniform reference only."""

    request: Request
    plans: list[Plan]

    @property
    def seconds(self) -> float:
        return sum(plan.seconds for plan in self.plans)

    def needed_by_chance(self, sets: Sets) -> Floats:
        """The term that each set of the full size needs, if the rows follow the reference."""
        return np.full(len(sets), self.request.threshold)

    def run(self, packed: Words, rng: np.random.Generator, threads: int | None) -> HeavyList:
        request = self.request
        try:
            heavy = list_heavy(packed, request.rows, request.threshold, self.plans, rng, threads)
        except LimitError:
            raise request.too_long() from None
        sets, bounds = [], []
        for size in range(1, request.depth + 1):
            level = [members for members in heavy if len(members) == size]
            sets.append(np.array(level, np.int32).reshape(-1, size))
            bounds.append(np.abs([heavy[members] for members in level]))
        return HeavyList(sets, bounds, all(plan.exact for plan in self.plans), self.plans[-1].name)


@dataclass(frozen=True)
class TabledListing:
    """Tabulate the smaller terms on `sample`, then scan the sets of the full size."""

    request: Request
    sample: Screen

    @property
    def seconds(self) -> float:
        request = self.request
        trial = request.trial_sets()
        scan = self._scan(trial, self.needed_by_chance(trial))
        sums = scan.problem.sets * 2**request.depth * costs.SUBSET_SUM
        return self.sample.seconds + scan.seconds + sums

    def needed_by_chance(self, sets: Sets) -> Floats:
        """The term that each set of the full size needs, if the rows follow the reference."""
        rows = self.request.rows if self.sample.exact else 64 * int(self.sample.ends[0])
        normal = np.random.default_rng(0).standard_normal
        return self._needed(sets, lambda part: self.request.noise(part, rows) * normal(len(part)))

    def run(self, packed: Words, rng: np.random.Generator, threads: int | None) -> HeavyList:
        request, columns = self.request, self.request.columns
        stages = self.sample.draw(packed, rng, threads)
        terms = self._tabulate(stages, threads)
        sets, bounds = [], []
        for size in range(1, request.depth):
            level = terms.table[terms.offsets[size - 1] : terms.offsets[size]]
            least = request.threshold - self._term_error(size)
            heavy = (level >= least) | (level <= -least)
            if np.count_nonzero(heavy) > LIST_LIMIT:
                raise request.too_long()
            stem, last = np.nonzero(heavy)
            sets.append(np.column_stack([all_sets(columns, size - 1)[stem], last.astype(np.int32)]))
            bounds.append(np.abs(level[stem, last]) + self._term_error(size))

        def look_up(part: Sets) -> Floats:
            stem = terms.offsets[part.shape[1] - 1] + ranks(part[:, :-1], columns)
            return terms.table[stem, part[:, -1]]

        trial = request.trial_sets()
        scan = self._scan(trial, self._needed(trial, look_up))
        scan = replace(scan, terms=terms, drawn=None if self.sample.exact else stages)
        survivors: list[Sets] = []
        held = 0

        def hold(job: Job) -> None:
            nonlocal held
            for found in job:
                if len(found):
                    survivors.append(found)
                    held += len(found)
                if held > LIST_LIMIT:
                    raise request.too_long()

        parallel_map(hold, scan.jobs(packed, rng, threads), threads)
        sets.append(np.concatenate([trial[:0], *survivors]))
        bounds.append(np.full(len(sets[-1]), inf))  # The recursion counts them on all rows.
        return HeavyList(sets, bounds, self.sample.exact and scan.exact, scan.name)

    @property
    def _error(self) -> float:
        """How far any coefficient behind the table may lie from its value on all rows."""
        return _ROUNDING + (0.0 if self.sample.exact else float(self.sample.slacks[0]))

    def _term_error(self, size: int) -> float:
        return self._error * self.request.worst_odds**size

    @property
    def _reach(self) -> float:
        depth = self.request.depth
        unsure = sum(comb(depth, size) * self._term_error(size) for size in range(1, depth))
        return self.request.min_skew * (1 - TIE) - unsure

    def _needed(self, sets: Sets, term: Callable[[Sets], Floats]) -> Floats:
        depth = self.request.depth
        subsets = (list(s) for size in range(1, depth) for s in combinations(range(depth), size))
        spent = sum(np.abs(term(sets[:, subset])) for subset in subsets)
        return np.maximum(self.request.threshold, self._reach - spent)

    def _scan(self, trial: Sets, needed: Floats) -> Scan:
        request = self.request
        count = comb(request.columns, request.depth)
        miss = miss_per_set(MISS / 2, count)
        problem = Problem(request.rows, request.columns, request.depth, request.threshold, miss)
        error = self._error * ((2 - request.scales.min()) ** request.depth - 1)
        scales = request.scales[trial].prod(axis=1)
        gaps = np.append(scales * needed, scales.mean() * request.threshold) - error
        hard = min(count, _HARD_SETS_PER_COLUMN * request.columns)
        sets = np.append(np.full(len(trial), count / len(trial)), hard)
        screen = plan_screen(problem, gaps, sets, tiled=True)
        return Scan(problem, screen, reach=self._reach, error=error)

    def _tabulate(self, stages: Stages, threads: int | None) -> Terms:
        request, columns = self.request, self.request.columns
        offsets = np.cumsum([0] + [comb(columns, size) for size in range(request.depth - 1)])
        scales, means = request.scales, 1 - 2 * request.shares
        table = np.full((offsets[-1], columns), np.nan)
        terms = Terms(table, offsets, binomials(columns, request.depth), scales, means / scales)
        singles = coefficients(stages.packed, stages.rows[0], all_sets(columns, 1), threads)
        table[0] = (singles - means) / scales
        if request.depth == 2:
            return terms
        panels = as_panels(stages, columns)

        def fill(stems: Sets) -> None:
            first = offsets[stems.shape[1]] + ranks(stems[:1], columns)[0]
            tabulate_terms(stages, panels, stems, terms, new_scratch(), table[first:])

        for size in range(2, request.depth):
            parallel_map(fill, stem_runs(columns, size, panels.shape[1]), threads)
        return terms


@dataclass(frozen=True)
class SingleListing:
    """At depth 1 there is nothing to rule out: the recursion counts every column."""

    request: Request
    seconds = 0.0

    def needed_by_chance(self, sets: Sets) -> Floats:
        return np.zeros(len(sets))

    def run(self, packed: Words, rng: np.random.Generator, threads: int | None) -> HeavyList:
        columns = self.request.columns
        return HeavyList([all_sets(columns, 1)], [np.full(columns, inf)], True, "scan")


Listing = PlainListing | TabledListing | SingleListing


def plan_listing(request: Request) -> Listing:
    """The cheapest way to make the list."""
    rows, columns, depth = request.rows, request.columns, request.depth
    if depth == 1:
        return SingleListing(request)
    options: list[Listing] = []
    if columns * sum(comb(columns, size) for size in range(depth - 1)) <= TABLE_LIMIT:
        options += [TabledListing(request, sample) for sample in _table_samples(request)]
    # A plain list can win only by hashing, or when no table fits.
    if np.all(request.shares == 0.5) and (not options or request.threshold >= _HASHABLE):
        options.append(PlainListing(request, plan_sizes(rows, columns, depth, request.threshold)))
    if not options:
        raise LimitError(
            f"Under a reference that is not uniform, the Fourier route cannot take {columns:,} "
            f"columns at depth {depth}. Lower depth, pass fewer columns, or use "
            f"method='exhaustive'."
        )
    return min(options, key=lambda option: option.seconds)


def _table_samples(request: Request) -> list[Screen]:
    """All rows, and samples on which a term of 0 would hardly ever be listed."""
    columns, depth = request.columns, request.depth
    terms = sum(comb(columns, size) for size in range(1, depth))
    miss = MISS / 2 / (2 * terms)

    def seconds(words: int) -> float:
        counting = terms * costs.TILE_WORD + columns * costs.COPY_WORD
        return words * counting + terms * depth * costs.COPY_WORD

    whole = padded_words(request.rows)
    samples = [Screen.whole(request.rows, seconds(whole))]
    deviations = sqrt(2 * log(1 / miss)) + sqrt(2 * log(2 * terms))
    enough = (deviations * request.worst_odds ** (depth - 1) / request.threshold) ** 2
    for rows in (enough, 4 * enough):
        if rows < request.rows / 2:
            ends = np.array([padded_words(int(rows) + 1)])
            cost = seconds(ends[0]) + rows * columns * costs.GATHER_BIT
            samples.append(Screen(request.rows, ends, sampling_margin(64 * ends, miss), cost))
    return samples


def listed_by_chance(listing: Listing) -> list[float]:
    """How many sets of each size sampling noise alone would list."""
    request = listing.request
    trial = request.trial_sets()
    counts = []
    for size in range(1, request.depth + 1):
        needed = listing.needed_by_chance(trial) if size == request.depth else request.threshold
        share = normal_tails(needed / request.noise(trial[:, :size], request.rows)).mean()
        counts.append(comb(request.columns, size) * float(share))
    return counts
