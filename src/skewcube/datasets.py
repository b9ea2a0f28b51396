"""The table that ships with skewcube."""

from importlib.resources import files

import polars as pl

from skewcube.io.load import load_table


def flights() -> pl.DataFrame:
    """60,000 flights that left New York City in 2013. `late` is over 15 minutes late on arrival.

    A sample of nycflights13 (CC0), which Hadley Wickham compiled from data of the US Bureau of
    Transportation Statistics.

    >>> flights().columns
    ['date', 'month', 'weekday', 'hour', 'carrier', 'origin', 'dest', 'distance', 'late']
    """
    with (files("skewcube") / "data" / "flights.parquet").open("rb") as file:
        return load_table(file).frame
