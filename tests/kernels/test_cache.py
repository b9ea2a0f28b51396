"""A kernel whose cache file cannot be used is compiled again."""

import pytest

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
