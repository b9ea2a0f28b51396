import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

from skewcube.cli.main import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        try:
            status = main([str(own) for own in arguments])
        except SystemExit as stop:
            status = stop.code
        return Ran(status, *capsys.readouterr())

    return run


@pytest.fixture
def python():
    """Run code in a fresh interpreter, and return what it printed."""

    def run(code, *arguments, **environment):
        done = subprocess.run(
            [sys.executable, "-c", code, *map(str, arguments)],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def orders():
    """Lateness with a strong cause, a weak one, an interaction and a small group."""
    rng, rows = np.random.default_rng(0), 6000
    shift = rng.choice(["day", "night"], rows, p=[0.7, 0.3])
    depot = rng.choice(["north", "south", "east", "isle"], rows, p=[0.4, 0.3, 0.28, 0.02])
    load = rng.integers(1, 101, rows) + 20 * (shift == "night")
    rate = 0.1 + 0.2 * (shift == "night") + 0.2 * (load > 80) + 0.4 * (depot == "isle")
    rate += 0.2 * ((depot == "east") & (shift == "night"))
    return pl.DataFrame(
        {
            "shift": shift,
            "depot": depot,
            "load": load,
            "dock": rng.integers(1, 5, rows),
            "late": np.where(rng.random(rows) < rate, "yes", "no"),
        }
    )


@pytest.fixture(scope="session")
def orders_file(orders, tmp_path_factory):
    path = tmp_path_factory.mktemp("orders") / "orders.csv"
    orders.write_csv(path)
    return path
