"""What only a process of its own shows: imports, signals, terminals and the kernel cache."""

import os
import select
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import skewcube

COMMAND = [sys.executable, "-m", "skewcube"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals or a terminal")
IMPORTED = "print(*{name.partition('.')[0] for name in sys.modules})"


def test_help_imports_nothing_heavy(python):
    code = "import sys, contextlib, skewcube.cli.main as cli\n"
    code += "with contextlib.suppress(SystemExit): cli.main(['find', '--help'])\n"
    printed = python(code + IMPORTED)
    assert "--min-skew" in printed
    assert not {"numba", "polars", "numpy"} & set(printed.splitlines()[-1].split())


def test_polars_data_needs_neither_pandas_nor_arrow(python, orders_file):
    code = f"""
import sys, polars as pl, skewcube
for table in pl.read_csv(sys.argv[1]), sys.argv[1]:
    findings = skewcube.find(table, "late")
    repr(findings), findings.to_polars(), findings.to_json(), findings[0].mask(table)
{IMPORTED}"""
    assert not {"pandas", "pyarrow", "matplotlib"} & set(python(code, orders_file).split())


def test_calls_from_several_threads(orders):
    table = pl.concat([orders] * 8)
    questions = [{"target": "late"}, {}, {"reference": "uniform"}, {"target": "load"}] * 3

    def ask(question):
        return skewcube.find(table, depth=2, **question).to_json()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(ask, questions)) == list(map(ask, questions))


@posix_only
def test_a_terminal_shows_progress_and_ctrl_c_ends_it_cleanly(tmp_path):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.integers(0, 8, (50_000, 200), np.int8))
    table.write_parquet(tmp_path / "long.parquet")
    (output := tmp_path / "out.json").write_text("earlier")
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [*COMMAND, "find", tmp_path / "long.parquet", "--output", output],
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        # A shell's background jobs start with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        shown = b""
        while b"Searching" not in shown and select.select([screen], [], [], 120)[0]:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        while b"Interrupted" not in shown and select.select([screen], [], [], 120)[0]:
            shown += os.read(screen, 4096)
    os.close(screen), os.close(terminal)
    assert process.returncode == 130 and b"Searching" in shown and b"Traceback" not in shown
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l"), "the cursor is hidden"
    assert output.read_text() == "earlier"


@posix_only
def test_a_reader_that_leaves_early_causes_no_traceback(orders_file):
    with subprocess.Popen(
        [*COMMAND, "inspect", orders_file], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 141


def test_only_the_first_run_speaks_of_compiling(orders_file, tmp_path):
    # `inspect` compiles just one small kernel.
    first, second = (
        subprocess.run(
            [*COMMAND, "inspect", orders_file],
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
            capture_output=True,
            text=True,
            check=True,
        )
        for _ in range(2)
    )
    assert first.stderr.count("Compiling") == 1 and second.stderr == ""
    assert first.stdout == second.stdout


@posix_only
def test_it_runs_with_no_folder_to_write_to(python, orders_file, tmp_path):
    """A file stands where each cache folder would go, which stops even the superuser."""
    package = tmp_path / "skewcube"
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(skewcube.__file__).parent, package, ignore=skipped)
    for folder in [own.parent for own in package.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    before = set(tmp_path.rglob("*"))
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(home))
    code = """
import sys, skewcube
from skewcube.kernels.count.codes import tally
print(skewcube.__path__[0], skewcube.inspect(sys.argv[1])["rows"])
print(bool(tally.signatures), tally.stats.cache_path)
"""
    printed = python(code, orders_file, PYTHONPATH=str(tmp_path), **places)
    assert printed == f"{package} 6000\nTrue None\n" and set(tmp_path.rglob("*")) == before
