"""Standard output that takes only a part of the result."""

import os
import subprocess
import sys

import pytest

pytest.importorskip("resource")

LIMITED = """
import resource, signal, sys
from skewcube.cli.main import process
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
sys.exit(process())
"""


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_disk_gives_one_line(orders_file, tmp_path, command, unbuffered):
    arguments = ["inspect", orders_file, "--format", "json"]
    assert command(*arguments).status == 0
    with (tmp_path / "result.json").open("w") as result:
        done = subprocess.run(
            [sys.executable, "-c", LIMITED, *arguments],
            stdout=result,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and "Cannot write to standard output" in line
