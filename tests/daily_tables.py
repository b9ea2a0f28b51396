"""Orders over many days, which differ by weekday, by hour and by chance."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

START = datetime(2024, 1, 5)


def orders(seed, days=57, rows=600, wobble=0.3, weekly=True):
    """`wobble` is how far each day's mix of shops, prices and failures strays."""
    random = np.random.default_rng(seed)
    weekend = weekly & ((np.arange(days) + START.weekday()) % 7 >= 5)
    sizes = random.poisson(rows * np.where(weekend, 0.4, 1) * random.lognormal(0, wobble / 6, days))
    day = np.repeat(np.arange(days), sizes)
    count = len(day)
    pulls = wobble * random.normal(size=(days, 5))
    pulls[:, 0] -= 4 * weekend
    shop = (pulls[day] + random.gumbel(size=(count, 5))).argmax(axis=1)
    failing = 0.03 * np.exp(2 * wobble * random.normal(size=days))
    seconds = np.sort(day * 86_400 + random.integers(0, 86_400, count))
    return pl.DataFrame(
        {
            "at": np.datetime64(START, "us") + seconds.astype("m8[s]"),
            "shop": np.array(["office", "mall", "web", "app", "kiosk"])[shop],
            "pay": random.choice(["card", "cash", "gift"], count, p=[0.6, 0.3, 0.1]),
            "price": random.lognormal(3 + wobble / 3 * random.normal(size=days)[day], 0.5).round(2),
            "age": random.integers(18, 80, count),
            "failed": random.random(count) < failing[day],
        }
    )


def parted(table, last=timedelta(days=1), form=lambda table: table):
    """The rows of the last span and those before it, each put in some form."""
    end = datetime.combine(table["at"].max().date(), START.time()) + timedelta(days=1)
    is_current, formed = table["at"] >= end - last, form(table)
    return formed.filter(is_current), formed.filter(~is_current)


def alarms(findings):
    return [*map(str, findings.changes), *map(str, findings.leads)]
