"""The fast transform against the textbook one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from skewcube.errors import InputError, LimitError, OptionError
from skewcube.fourier import transform
from skewcube.fourier.transform import walsh_hadamard


def textbook(values):
    result = np.array(values, dtype=np.int64)
    for stage in range(result.shape[-1].bit_length() - 1):
        pairs = result.reshape(-1, 2, 1 << stage)
        pairs[:, 0], pairs[:, 1] = pairs[:, 0] + pairs[:, 1], pairs[:, 0] - pairs[:, 1]
    return result


def test_natural_order_and_no_scaling():
    index = np.arange(64)
    matrix = (-1) ** np.bitwise_count(index[:, None] & index).astype(int)
    assert np.array_equal(walsh_hadamard(np.eye(64)), matrix)
    assert np.array_equal(textbook(np.eye(64)), matrix)
    assert walsh_hadamard([1, 0, 1, 0, 0, 1, 1, 0]).tolist() == [4, 2, 0, -2, 0, 2, 0, 2]


@pytest.mark.parametrize("bits", range(23))
def test_every_length_and_type(bits):
    signs = np.random.default_rng(bits).choice([-1, 1], (3 if bits < 20 else 1, 1 << bits))
    expected = textbook(signs)
    for given, result in [("f4", "f4"), ("f8", "f8"), ("i1", "i4"), ("i4", "i4"), ("i8", "i8")]:
        values = signs.astype(given)
        found = walsh_hadamard(values)
        assert found.dtype == result
        assert np.array_equal(found, expected)
        assert np.array_equal(values, signs)
        if given == result:
            assert walsh_hadamard(values, inplace=True) is values
            assert np.array_equal(values, expected)
    assert np.array_equal(walsh_hadamard(signs < 0), expected)


@pytest.mark.parametrize("bits", [14, 18, 19, 24, 25])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_sums_survive_the_narrow_types(bits, sign):
    values = np.full(1 << bits, sign, np.int8)
    values[len(values) // 2 :] *= -1
    found = walsh_hadamard(values)
    assert found[len(values) // 2] == sign << bits
    assert np.count_nonzero(found) == 1


@pytest.mark.parametrize("tile", [13, 16, 19])
def test_long_rounds_and_several_rounds_of_columns(monkeypatch, tile):
    walsh_hadamard(np.ones(1 << 20))  # The scratch space takes its size from the real settings.
    for name, value in {"_LEAF": 10, "_BLOCK": 12, "_TILE": tile}.items():
        monkeypatch.setattr(transform, name, value)
    for bits in (16, 17, 18, 19):
        values = np.random.default_rng(bits).integers(-99, 99, 1 << bits)
        assert np.array_equal(walsh_hadamard(values, threads=1), textbook(values))


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "u2", "u4", "u8", "f2", ">f8", ">i4"])
def test_other_types(dtype):
    values = np.random.default_rng(0).integers(0, 120, 256)
    assert np.array_equal(walsh_hadamard(values.astype(dtype)), textbook(values))


def test_axes_views_and_empty_batches():
    cube = np.random.default_rng(0).integers(-9, 9, (32, 3, 64))
    expected = textbook(cube.transpose(2, 1, 0).copy()).transpose(2, 1, 0)
    assert np.array_equal(walsh_hadamard(cube, axis=0), expected)
    assert np.array_equal(walsh_hadamard(cube[..., ::-2]), textbook(cube[..., ::-2].copy()))
    assert np.array_equal(walsh_hadamard(cube, axis=0, inplace=True), expected)
    assert np.array_equal(cube, expected)
    assert walsh_hadamard(np.ones((0, 64))).shape == (0, 64)


def test_integers_widen_or_refuse_but_never_wrap():
    assert walsh_hadamard(np.full(64, 2**31 - 1, np.int32))[0] == 64 * (2**31 - 1)
    assert walsh_hadamard(np.full(64, -128, np.int8))[0] == -128 * 64
    assert walsh_hadamard([2**62, 2**61 + 1]).tolist() == [3 * 2**61 + 1, 2**61 - 1]
    for values in ([2**62, 2**62], [0, -(2**63)], np.array([2**63, 0], np.uint64)):
        with pytest.raises(LimitError, match="overflows int64"):
            walsh_hadamard(values)
    small = np.ones(128, np.int8)
    with pytest.raises(LimitError, match="overflows int8"):
        walsh_hadamard(small, inplace=True)
    assert (small == 1).all()
    assert walsh_hadamard(small[:64], inplace=True)[0] == small[0] == 64


def test_concurrent_calls_do_not_share_scratch():
    rows = np.random.default_rng(0).integers(-9, 9, (8, 1 << 17))
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(walsh_hadamard, rows)), textbook(rows))


@pytest.mark.parametrize(
    ("values", "options", "error", "message"),
    [
        ([1, 2, 3], {}, InputError, "power of two, not 3"),
        ([], {}, InputError, "power of two, not 0"),
        (4, {}, InputError, "single number"),
        (["a", "b"], {}, InputError, "real numbers"),
        ([1j, 1], {}, InputError, "real numbers"),
        ([[1, 2], [1]], {}, InputError, "one length"),
        ([1, 2], {"inplace": True}, InputError, "writeable NumPy array"),
        (np.ones(2, bool), {"inplace": True}, InputError, "signed integers"),
        ([1, 2], {"axis": 1}, OptionError, "axis"),
        (np.broadcast_to(np.int8(1), 1 << 44), {}, LimitError, "memory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(values, options, error, message):
    with pytest.raises(error, match=message):
        walsh_hadamard(values, **options)
