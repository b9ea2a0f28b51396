"""The search, written the slow and obvious way, in exact fractions. The fast one must equal it.

Columns are lists. Those named in `ordered` get one bin for each value.
"""

from fractions import Fraction
from itertools import combinations, product
from math import comb, inf, log, prod

# The options under which the result is the list that the five rules define.
GRID = {"sharpen": False, "unit": None}


def exact(number):
    return Fraction(str(number))


class Condition:
    def __init__(self, column, rows, share, saved, bins=None):
        self.column, self.rows, self.share, self.saved, self.bins = column, rows, share, saved, bins


def conditions_of(name, column, is_ordered, reference):
    count = len(column)
    values = sorted({value for value in column if value is not None})
    if values and isinstance(values[0], bool):
        values = [False, True]
    missing = frozenset(row for row, value in enumerate(column) if value is None)
    stated = reference.get(name) if isinstance(reference, dict) else None
    fixed = reference == "uniform" or stated is not None
    if stated:
        values, is_ordered = sorted(stated), False
    if not any(value is not None for value in column):
        return []
    if len(values if fixed else set(column) - {None}) + bool(missing) < 2:
        return []

    def condition(chosen, saved, bins=None):
        rows = frozenset(row for row, value in enumerate(column) if value in chosen)
        share = Fraction(len(rows), count)
        if fixed:
            share = sum(exact(stated[v]) if stated else Fraction(1, len(values)) for v in chosen)
            share *= 1 - Fraction(len(missing), count)
        return Condition(name, rows, share, saved, bins)

    if is_ordered:
        bounds = [None, *values[1:], None]
        listed = [
            condition(values[low:high], (name, bounds[low], bounds[high]), (low, high))
            for low, high in combinations(range(len(values) + 1), 2)
            if missing or high - low < len(values)
        ]
    else:
        listed = [condition([value], (name, value)) for value in values]
    if missing:
        listed.append(Condition(name, missing, Fraction(len(missing), count), (name,)))
    return listed


def binomial_tail(hits, trials, chance, sign):
    span = range(hits, trials + 1) if sign > 0 else range(hits + 1)
    top, bottom = chance.numerator, chance.denominator
    ways = sum(comb(trials, k) * top**k * (bottom - top) ** (trials - k) for k in span)
    return Fraction(ways, bottom**trials)


def fisher_tail(hits, rows, all_hits, all_rows, sign):
    span = range(hits, rows + 1) if sign > 0 else range(hits + 1)
    ways = sum(comb(all_hits, k) * comb(all_rows - all_hits, rows - k) for k in span)
    return Fraction(ways, comb(all_rows, rows))


def entropy_term(seen, expected):
    return 0 if seen == 0 else inf if expected == 0 else seen * log(seen / expected)


class Search:
    """`events` is a set of rows. With `compare`, they are the current table's."""

    def __init__(self, table, ordered=(), events=None, compare=False, reference=None, **options):
        self.count = len(next(iter(table.values())))
        self.events, self.compare = events, compare
        defaults = {"depth": 3, "min_skew": 0.2, "margin": 0.2, "alpha": 0.05, "min_support": 0.001}
        self.options = defaults | {"minimality": "relative", "direction": "both"} | options
        self.columns = [
            [c for c in conditions_of(name, column, name in ordered, reference) if self.large((c,))]
            for name, column in table.items()
        ]

    def rows(self, cube):
        return frozenset(range(self.count)).intersection(*(c.rows for c in cube))

    def shares(self, cube):
        """The cube's observed and expected shares."""
        rows = self.rows(cube)
        if self.events is None:
            return Fraction(len(rows), self.count), prod((c.share for c in cube), start=Fraction(1))
        observed = Fraction(len(rows & self.events), len(self.events))
        if self.compare:
            return observed, Fraction(len(rows - self.events), self.count - len(self.events))
        return observed, Fraction(len(rows), self.count)

    def large(self, cube):
        observed, expected = self.shares(cube)
        either = self.events is None or self.compare
        return (max(observed, expected) if either else expected) >= exact(
            self.options["min_support"]
        )

    def skew(self, cube):
        observed, expected = self.shares(cube)
        return observed / expected - 1 if expected else inf if observed else 0

    def effect(self, cube):
        """The gap on the measure's scale: for a rate p, the smaller of p and 1 - p."""
        if self.events is None or self.compare:
            return self.skew(cube)
        rate = Fraction(len(self.events), self.count)
        return self.skew(cube) * rate / min(rate, 1 - rate)

    def rest(self, cube):
        """The share of the other rows, where rule 2 measures the gap against them."""
        return 1 if self.events is None or self.compare else 1 - self.shares(cube)[1]

    def skewed(self, cube, sign):
        gap = sign * self.effect(cube)
        return gap > 0 and gap >= exact(self.options["min_skew"]) * self.rest(cube)

    def minimal(self, cube, parent):
        skew, inherited = self.effect(cube), self.effect(parent)
        margin = exact(self.options["margin"])
        if self.options["minimality"] == "none":
            return True
        own = (
            abs(skew)
            if self.options["minimality"] == "relative"
            else exact(self.options["min_skew"])
        )
        inherited = inherited if skew > 0 else -inherited
        return inherited < inf and inherited <= (0 if margin == 1 else (1 - margin) * own)

    def p_adjusted(self, cube, parent):
        sign, rows, around = 1 if self.skew(cube) > 0 else -1, self.rows(cube), self.rows(parent)
        if self.events is None:
            mass = self.shares(parent)[1]
            p = (
                binomial_tail(len(rows), len(around), self.shares(cube)[1] / mass, sign)
                if mass
                else 1
            )
        else:
            hits, all_hits = len(rows & self.events), len(around & self.events)
            p = fisher_tail(hits, len(rows), all_hits, len(around), sign)
        cubes = sum(prod(map(len, chosen)) for chosen in combinations(self.columns, len(cube)))
        return p * 2 * self.options["depth"] * cubes

    def passes(self, cube, parents):
        alpha = self.options["alpha"]
        return all(self.minimal(cube, parent) for parent in parents) and (
            alpha is None
            or all(self.p_adjusted(cube, parent) <= exact(alpha) for parent in parents)
        )

    def parents(self, cube):
        sizes = [0] if self.options["minimality"] == "none" else range(len(cube))
        return [parent for size in sizes for parent in combinations(cube, size)]

    def likelihood_ratio(self, cube):
        rows = self.rows(cube)
        if self.events is None:
            hits, trials, chance = len(rows), self.count, self.shares(cube)[1]
        else:
            hits, trials, chance = (
                len(rows & self.events),
                len(rows),
                Fraction(len(self.events), self.count),
            )
        return entropy_term(hits, trials * chance) + entropy_term(
            trials - hits, trials * (1 - chance)
        )

    def rank(self, cube):
        spans = [c.bins or (0, 1) for c in cube]
        ratio = float(f"{self.likelihood_ratio(cube):.10g}")
        return -ratio, -prod(high - low for low, high in spans), spans

    def restates(self, cube, kept):
        pairs = [
            (one.bins, other.bins)
            for one, other in zip(cube, kept, strict=True)
            if one is not other
        ]
        if any(
            None in pair or pair[0][0] >= pair[1][1] or pair[1][0] >= pair[0][1] for pair in pairs
        ):
            return False
        inside = all(outer[0] <= own[0] and own[1] <= outer[1] for own, outer in pairs)
        return not (inside and self.passes(cube, [kept]))

    def findings(self):
        """Each finding's skew and adjusted p-value, by its conditions."""
        found, options = {}, self.options
        signs = {"both": (1, -1), "higher": (1,), "lower": (-1,)}[options["direction"]]
        for size in range(1, options["depth"] + 1):
            for chosen, sign in product(combinations(self.columns, size), signs):
                passing = [
                    cube
                    for cube in product(*chosen)
                    if self.skewed(cube, sign)
                    and self.large(cube)
                    and self.passes(cube, self.parents(cube))
                ]
                kept = []
                for cube in sorted(passing, key=self.rank):
                    if not any(self.restates(cube, other) for other in kept):
                        kept.append(cube)
                for cube in kept:
                    p = options["alpha"] and float(
                        max(self.p_adjusted(cube, q) for q in self.parents(cube))
                    )
                    found[tuple(c.saved for c in cube)] = (float(self.skew(cube)), p)
        return found


def as_naive(findings):
    """The library's findings in the form that `Search.findings` gives."""

    def saved(condition):
        own = condition.to_dict()
        return tuple(own[key] for key in ("column", "value", "from", "below") if key in own)

    return {tuple(map(saved, own.conditions)): (own.skew, own.p_adjusted) for own in findings}
