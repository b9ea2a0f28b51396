"""PIDScore by the definition: every cube is built, and every row tested against it."""

from itertools import combinations, product

from skewcube.columns.conditions import Equals, Interval, Missing


def holds(condition, value):
    if value is None or value != value:
        return isinstance(condition, Missing)
    if isinstance(condition, Equals):
        return value == condition.value
    if isinstance(condition, Missing):
        return False
    if condition.levels is not None:
        return value in condition.levels
    return (condition.start is None or value >= condition.start) and (
        condition.below is None or value < condition.below
    )


def rows_in(conditions, table):
    size = len(next(iter(table.values())))
    return [r for r in range(size) if all(holds(c, table[c.column][r]) for c in conditions)]


def conditions_of(name, values, edges=None):
    """Each condition on a column, with its volume. `edges` are those of a numeric column."""
    if edges is None:
        domain = sorted({value for value in values if value is not None})
        if isinstance(domain[0], bool):
            domain = [False, True]
        slots = len(domain)
        volumes = {Equals(name, value): 1 / slots for value in domain}
    else:
        slots, bounds = len(edges) - 1, [None, *edges[1:-1], None]
        volumes = {
            Interval(name, bounds[a], bounds[b]): (edges[b] - edges[a]) / (edges[-1] - edges[0])
            for a, b in combinations(range(slots + 1), 2)
        }
    if None in values:
        volumes = {c: volume * slots / (slots + 1) for c, volume in volumes.items()}
        return volumes | {Missing(name): 1 / (slots + 1)}
    return {c: volume for c, volume in volumes.items() if c != Interval(name, None, None)}


def nonempty_cubes(table, edges, depth):
    """{conditions: (rows, sparsity)}, over the columns that vary."""
    size = len(next(iter(table.values())))
    columns = [
        conditions_of(name, values, edges.get(name))
        for name, values in table.items()
        if len(set(values)) > 1
    ]
    cubes = {}
    for count in range(1, depth + 1):
        for chosen in combinations(columns, count):
            for cube in product(*chosen):
                volume = 1.0
                for column, condition in zip(chosen, cube, strict=True):
                    volume *= column[condition]
                if rows := rows_in(cube, table):
                    cubes[cube] = rows, volume * size / len(rows)
    return cubes


def pid_scores(table, edges, depth):
    scores = [1.0] * len(next(iter(table.values())))
    for rows, sparsity in nonempty_cubes(table, edges, depth).values():
        for row in rows:
            scores[row] = max(scores[row], sparsity)
    return scores
