import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest
from scale_tables import LOOPBACK

from skewcube.cli.main import main
from skewcube.search import exhaustive, growth, requests

os.environ.setdefault("MPLBACKEND", "agg")
# A shell starts a background job with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def real_table():
    """The path of a public table by name. They are not ours to ship, so they may be absent."""
    folder = Path(os.environ.get("SKEWCUBE_DATA", Path(__file__).parents[2] / "shared" / "data"))

    def path(name):
        if not (folder / f"{name}.parquet").exists():
            pytest.skip(f"set SKEWCUBE_DATA to a folder with {name}.parquet")
        return folder / f"{name}.parquet"

    return path


@pytest.fixture(scope="session")
def compas(real_table):
    return pl.read_parquet(real_table("compas_binned"))


@pytest.fixture(scope="session")
def scored():
    """Makes a model's results. It is `harm` times as noisy for young people in the north."""

    def make(seed, rows=6000, harm=4.0):
        random = np.random.default_rng(seed)
        region = random.choice(["east", "north", "south"], rows)
        age = random.choice([20, 30, 40, 50], rows)
        noise = np.where((region == "north") & (age < 30), harm, 1.0)
        truth, amount = random.random(rows) < 0.4, random.normal(50, 10, rows)
        guess = truth ^ (random.random(rows) < 0.12 * noise)
        return pl.DataFrame(
            {
                "region": region,
                "age": age,
                "member": random.random(rows) < 0.5,
                "truth": truth.astype(int),
                "guess": guess.astype(int),
                "chance": np.where(guess, 0.8, 0.1) + random.uniform(-0.05, 0.05, rows),
                "amount": amount,
                "estimate": amount + noise * random.normal(size=rows),
            }
        )

    return make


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


@pytest.fixture
def force(monkeypatch):
    """Make the exhaustive route take one way, whatever that costs."""

    def take(way):
        monkeypatch.undo()
        grown = way.startswith("growth")
        monkeypatch.setattr(exhaustive, "_growth_pays", lambda *_: grown)
        monkeypatch.setattr(requests, "covers_pay", lambda *_: way == "covers")
        if way == "growth in small batches":
            monkeypatch.setattr(growth, "BATCH_VECTORS", 2)
        if way == "growth out of memory":
            monkeypatch.setattr(growth, "KEPT_VECTORS", 3)

    return take


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client
