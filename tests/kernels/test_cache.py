"""A kernel whose cache file cannot be used is compiled again."""

import pytest

from skewcube.kernels import ahead
from skewcube.kernels.jit import before_compiling
from skewcube.runtime.forks import fresh_interpreter

MODULE = """
from skewcube.kernels.jit import kernel

@kernel
def double(number):
    return 2 * number
"""
RUN = """
import sys
sys.path.insert(0, sys.argv[1])
from doubling import double
print(*(double(eval(number)) for number in sys.argv[2:]), len(double.stats.cache_misses))
"""


@pytest.fixture
def run(python, tmp_path):
    (tmp_path / "doubling.py").write_text(MODULE)
    cache = str(tmp_path / "cache")
    return lambda *numbers: python(RUN, tmp_path, *numbers, NUMBA_CACHE_DIR=cache).split()


def test_damaged_and_unwritable_files(run, tmp_path):
    assert (run(1), run(1)) == (["2", "1"], ["2", "0"])
    (path,) = tmp_path.glob("cache/*/*.kernel")
    path.write_bytes(path.read_bytes()[:-100])
    assert (run(1), run(1)) == (["2", "1"], ["2", "0"])
    path.unlink()
    path.mkdir()
    assert run(1) == ["2", "1"]


def test_a_signature_has_one_name_whatever_else_is_saved(run, tmp_path):
    run(1)
    (first,) = tmp_path.glob("cache/*/*.kernel")
    content = first.read_bytes()
    first.unlink()
    run(1.5)
    first.write_bytes(content)  # As from a slow process, which began before the second.
    assert run(1, 1.5) == ["2", "3.0", "0"]
    (tmp_path / "doubling.py").write_text(MODULE.replace("2 *", "30 *"))
    assert run(1) == ["30", "1"]
    assert len(list(tmp_path.glob("cache/*/*.kernel"))) == 1


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ("import os; os.environ['NUMBA_DISABLE_JIT'] = '1'", "Unset NUMBA_DISABLE_JIT"),
        ("from numba.core import caching; del caching.NullCache", "does not work with Numba"),
    ],
)
def test_a_numba_that_cannot_serve(python, setup, message):
    code = "import sys; from skewcube.cli.main import main; sys.stderr = sys.stdout"
    said = python(f"{setup}\n{code}\nprint(main(['demo']))").splitlines()
    assert len(said) == 2 and message in said[0] and said[1] == "2"


def test_the_kernels_compiled_ahead_are_those_that_searches_use(python):
    code = """
import skewcube
from skewcube.kernels.ahead import late_kernels
flights = skewcube.datasets.flights()
skewcube.find(flights, "late", threads=1), skewcube.find(flights[:2000], "late", threads=1)
skewcube.find(flights, "distance", threads=1)
print([kernel.__name__ for kernel, types in late_kernels() if types not in kernel.signatures])
"""
    assert python(code).strip() == "[]"


def test_the_second_process_starts_only_on_a_first_run_and_ends_with_it(monkeypatch):
    started = []

    def start(main, **streams):
        started.append(fresh_interpreter(main, **streams))
        return started[-1]

    monkeypatch.setattr(ahead, "fresh_interpreter", start)
    monkeypatch.setattr(ahead, "thread_count", lambda threads: threads)
    for threads, is_first in ((1, True), (2, False), (2, True)):
        monkeypatch.setattr(ahead, "awaits_saving", lambda *_, own=is_first: own)
        with ahead.compiling_ahead(threads):
            before_compiling.get()(), before_compiling.get()()
    assert len(started) == 1 and started[0].returncode is not None


def test_numbas_setting_for_debuggers_changes_no_result(python, tmp_path, monkeypatch):
    code = "import skewcube; print(skewcube.inspect(skewcube.datasets.flights()))"
    expected = python(code)
    monkeypatch.setenv("NUMBA_DEBUGINFO", "1")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert python(code) == expected
