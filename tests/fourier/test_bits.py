import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from naive_heavy import fair_bits

import skewcube
from skewcube import InputError
from skewcube.fourier.bits import as_bits, pack_columns, pack_rows, unpack_rows


@pytest.mark.parametrize(
    "values",
    [[1, -1, 1], [1.0, -1.0, 1.0], [0, 1, 0], [False, True, False], np.array([0, 1, 0], np.uint8)],
)
def test_every_coding_gives_the_same_bits(values):
    assert as_bits(values).tolist() == [False, True, False]


def test_ones_alone_are_plus_one():
    assert not as_bits([1, 1]).any()
    assert as_bits([True, True]).all()


def test_a_frame_is_read():
    frame = pl.DataFrame({"a": [True, False], "b": [0, 1]})
    assert as_bits(frame).tolist() == [[True, False], [False, True]]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([[1, 2]], r"X\[0, 1\] is 2"),
        ([1.0, np.nan], r"X\[1\] is nan"),
        ([1, None], r"X\[1\] is nan"),
        ([-1, 0, 1], "both -1 and 0"),
        (["a"], "its type"),
        ([[1], [1, 1]], "rows of one length"),
    ],
)
def test_other_values_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        as_bits(values)


@pytest.mark.parametrize("shape", [(1, 1), (511, 3), (513, 3), (1024, 1), (9000, 1100)])
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, np.flip])
def test_packing_keeps_every_bit_and_pads_with_zeros(shape, layout):
    bits = layout(fair_bits(*shape))
    packed = pack_columns(bits)
    unpacked = np.unpackbits(packed.view(np.uint8), axis=1, bitorder="little")
    assert packed.shape[1] % 8 == 0
    assert np.array_equal(unpacked[:, : len(bits)].T, bits)
    assert not unpacked[:, len(bits) :].any()
    assert bits.flags.writeable


def test_booleans_held_as_objects_stay_bits_when_all_are_true():
    assert as_bits(pd.DataFrame(np.ones((3, 2), bool)).astype("boolean")).all()


def test_masked_values_are_refused():
    with pytest.raises(InputError, match="masked"):
        as_bits(np.ma.masked_array([1, -1], [False, True]))


@pytest.mark.parametrize("n", [1, 64, 65])
def test_rows_pack_and_unpack(n):
    bits = fair_bits(9, n)
    words = pack_rows(bits)
    assert (words[:, (n - 1) // 64] >> np.uint64((n - 1) % 64)).tolist() == bits[:, -1].tolist()
    assert np.array_equal(unpack_rows(words, n), bits)


@pytest.mark.parametrize("package", [skewcube, skewcube.fourier])
def test_every_public_name_loads(package):
    assert all(hasattr(package, name) for name in dir(package))
    assert not hasattr(package, "absent")


def test_the_package_loads_its_modules_on_demand():
    code = "import sys, skewcube.fourier.spectrum; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
