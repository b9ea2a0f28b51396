"""Simulated decisions with a known gap, and a logistic regression to set beside the audit."""

from math import erfc, sqrt

import numpy as np
import polars as pl


def by_chance(seed, rates, shares=None, rows=2000):
    """Groups g0, g1, ... that are selected at these rates, with columns that play no part."""
    random = np.random.default_rng(seed)
    group = random.choice(len(rates), rows, p=shares)
    return pl.DataFrame(
        {
            "group": np.char.add("g", group.astype(str)),
            "sex": random.choice(["f", "m"], rows),
            "region": random.choice(["east", "north", "south"], rows),
            "years": random.integers(0, 30, rows),
            "weight": random.lognormal(0, 0.8, rows),
            "truth": random.random(rows) < 0.4,
            "selected": random.random(rows) < np.array(rates)[group],
        }
    )


def by_people(seed, rates, people=80, each=25):
    """Each person has one group, a leaning of their own, and many decisions."""
    random = np.random.default_rng(seed)
    group = np.arange(people) % len(rates)
    chance = random.beta(3 * np.array(rates)[group], 3 * (1 - np.array(rates)[group]))
    person = np.repeat(np.arange(people), random.poisson(each, people) + 1)
    return pl.DataFrame(
        {
            "person_id": person,
            "group": np.char.add("g", group[person].astype(str)),
            "selected": random.random(len(person)) < chance[person],
        }
    )


def confounded(seed, kind, effect, rows=3000):
    """Women differ in what drives the decision, and lose `effect` in log odds besides.

    Returns the table, and the columns of the regression that is true of it.
    """
    random = np.random.default_rng(seed)
    female = random.random(rows) < 0.5
    if kind == "category":
        level = random.binomial(5, np.where(female, 0.35, 0.65))
        controls = {"department": np.char.add("d", level.astype(str))}
        design, odds = np.eye(6)[level, 1:], 0.6 * (level - 2.5)
    else:
        count = {"number": 1, "three numbers": 3}[kind]
        design = random.normal(size=(rows, count)) - female[:, None] / sqrt(count)
        controls = {f"x{at}": design[:, at] for at in range(count)}
        odds = (design + 0.5 / sqrt(count)) @ np.array([1.0, 0.5, 0.1][:count])
    selected = random.random(rows) < 1 / (1 + np.exp(1.8 + effect * female - odds))
    table = {"sex": np.where(female, "f", "m"), **controls, "selected": selected}
    return pl.DataFrame(table), design


def logistic_p(table, design):
    """The two-sided Wald p-value for sex."""
    x = np.column_stack([table["sex"] == "f", np.ones(len(table)), design]).astype(float)
    terms = np.zeros(x.shape[1])
    for _ in range(8):
        chance = 1 / (1 + np.exp(-x @ terms))
        variance = np.linalg.inv(x.T @ (x * (chance * (1 - chance))[:, None]))
        terms += variance @ x.T @ (table["selected"].to_numpy() - chance)
    return erfc(abs(terms[0]) / sqrt(2 * variance[0, 0]))


def coverage(results, rates):
    """The share of intervals that hold the true ratio."""
    true = {f"group = g{at}": rate for at, rate in enumerate(rates)}
    rows = pl.concat(own.table for own in results).filter(pl.col("group") != pl.col("reference"))
    held = [
        low <= true[group] / true[reference] <= high
        for group, reference, low, high in rows["group", "reference", "low", "high"].rows()
    ]
    return float(np.mean(held))
