from pathlib import Path

import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def compas():
    path = Path(__file__).resolve().parents[3] / "shared" / "data" / "compas_binned.parquet"
    if not path.exists():
        pytest.skip("the real tables are absent")
    return pl.read_parquet(path)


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
