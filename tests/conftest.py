import os
from pathlib import Path

import pytest

os.environ.setdefault("MPLBACKEND", "agg")


@pytest.fixture(scope="session")
def real_table():
    """The path of a public table by name. They are not ours to ship, so they may be absent."""
    folder = Path(os.environ.get("SKEWCUBE_DATA", Path(__file__).parents[2] / "shared" / "data"))

    def path(name):
        if not (folder / f"{name}.parquet").exists():
            pytest.skip(f"set SKEWCUBE_DATA to a folder with {name}.parquet")
        return folder / f"{name}.parquet"

    return path
