"""Odd tables, odd options and damaged files end in a result or a SkewcubeError."""

import json
import os
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import skewcube

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
quick = settings(
    max_examples=int(os.environ.get("SKEWCUBE_EXAMPLES", "150")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

WIDE = st.integers(-(2**63) + 1, 2**63 - 1)
# The physical values of each type, which reach past what Python's dates can hold.
VALUES = {
    pl.Boolean: st.booleans(),
    pl.String: st.text(max_size=3),
    pl.Categorical: st.sampled_from(["a", "b", "", "nan"]),
    pl.Enum(["b", "a", "z"]): st.sampled_from("ab"),
    pl.Int8: st.integers(-128, 127),
    pl.Int64: WIDE,
    pl.UInt64: st.integers(0, 2**64 - 1),
    pl.Int128: st.integers(-(2**100), 2**100),
    pl.Float64: st.floats(),
    pl.Float32: st.floats(width=32),
    pl.Float16: st.floats(width=16),
    pl.Decimal(10, 2): st.decimals(-999, 999, places=2),
    pl.Date: st.integers(-(10**6), 4 * 10**6),
    pl.Datetime("ms"): WIDE,
    pl.Datetime("ns"): WIDE,
    pl.Datetime("us", "America/New_York"): WIDE,
    pl.Duration("ms"): WIDE,
    pl.Duration("ns"): WIDE,
    pl.Time: st.integers(0, 86_399 * 10**9),
    pl.Binary: st.binary(max_size=2),
    pl.Null: st.none(),
}
ODD = st.sampled_from(
    [
        *(None, True, 0, 1, -1, 2, 0.5, 1e308, 10**400, np.nan, np.inf, Decimal("0.5"), 1j),
        *(
            "",
            "a",
            "1",
            "nan",
            "2024-01-01",
            "2024-03-10 02:30",
            "\ud800",
            b"a",
            (),
            (1, 2),
            [],
            {},
        ),
        *(date.min, datetime.max, datetime(1, 1, 1, tzinfo=UTC), time(1), time(1, tzinfo=UTC)),
        *(timedelta(1), timedelta.max, np.datetime64(5, "ns"), np.arange(2), np.float32(0.1)),
        *(np.datetime64("NaT", "s"), np.array(2), Fraction(1, 3)),
    ]
)
NAME = st.sampled_from("abc")
OPTIONS = {
    "categorical": st.lists(NAME, max_size=2),
    "bins": st.integers(2, 250) | st.dictionaries(NAME, st.lists(ODD, max_size=2), max_size=1),
    "depth": st.sampled_from([1, 2, 50]),
    "min_skew": st.sampled_from([1e-300, 0.01, 1, 1e300]),
    "margin": st.sampled_from([0, 1]),
    "min_support": st.sampled_from([0, 1e-300, 0.3, 1]),
    "minimality": st.sampled_from(["fixed", "none"]),
    "direction": st.sampled_from(["higher", "lower"]),
}
SHARES = st.dictionaries(st.sampled_from([True, False, "a", "b", None, 1]), st.just(0.5) | ODD)
QUESTIONS = st.one_of(
    st.just({}),
    st.just({"reference": "uniform"}),
    st.fixed_dictionaries({"target": NAME}, optional={"event": ODD}),
    st.just({"target": "hit"}),
    st.fixed_dictionaries({"reference": st.dictionaries(NAME, SHARES, max_size=1)}),
    st.dictionaries(st.sampled_from(["counts", "weights"]), NAME, max_size=1),
    st.dictionaries(st.sampled_from(["target", "reference", "exclude", *OPTIONS]), ODD, max_size=1),
)


@st.composite
def tables(draw):
    rows = draw(st.sampled_from([40, 130, 65, 3, 1, 0]))
    rng = np.random.default_rng(draw(st.integers(0, 3)))
    columns = {"hit": rng.random(rows) < 0.3}
    for name in "abc":
        dtype = draw(st.sampled_from(list(VALUES)))
        pool = draw(st.lists(VALUES[dtype], min_size=2, max_size=6)) + [None] * draw(st.booleans())
        values = (
            pl.Series(pool).cast(dtype) if dtype.is_temporal() else pl.Series(pool, dtype=dtype)
        )
        columns[name] = values.gather(rng.integers(0, len(pool), rows))
    return pl.DataFrame(columns)


@quick
@given(tables(), QUESTIONS, st.fixed_dictionaries({}, optional=OPTIONS))
def test_odd_tables_with_odd_options(tmp_path_factory, data, question, options):
    try:
        findings = skewcube.find(data, alpha=None, **options | question)
    except skewcube.SkewcubeError:
        return
    path = tmp_path_factory.getbasetemp() / "odd.json"
    findings.save(path)
    loaded = skewcube.load(path)
    assert repr(loaded) == repr(findings) and len(loaded.to_polars()) == len(findings)
    if not question.keys() & {"counts", "weights"}:
        kept = data.drop_nulls(question.get("target") or []).fill_nan(None)
        kept = kept.drop_nulls(question.get("target") or [])
        for finding in loaded[:3]:
            assert finding.mask(kept).sum() == finding.rows


def places(node, path=()):
    """Every place in a JSON value, going into the first few items of each list."""
    yield path
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(min(len(node), 2)):
            yield from places(node[key], (*path, key))


@pytest.fixture(scope="module")
def searches(orders):
    data = orders.head(1500).with_columns(
        day=(pl.col("load") // 2).cast(pl.Date), guess=pl.col("late").shift(1, fill_value="no")
    )
    shares = {"shift": {"day": 0.5, "night": 0.5}}
    found = [
        skewcube.find(data, "late", depth=2),
        skewcube.find(data, "load", depth=1),
        skewcube.find(data, reference=shares, columns=["shift", "day"]),
        skewcube.find(data, reference="uniform", columns=["depot", "dock"]),
        skewcube.audit(data, "late", "guess", "fnr", depth=1, alpha=None, min_skew=0.05),
    ]
    assert all(found), found
    return data, [own.to_json() for own in (*found, found[0].check(data))]


DAMAGE = st.sampled_from(
    [
        *(
            ...,
            None,
            True,
            False,
            0,
            1,
            -1,
            2,
            0.5,
            -0.5,
            1e19,
            1e199,
            1e308,
            10**30,
            10**400,
            5e-324,
        ),
        *("", "load", "day", "late", "date", "timedelta", "float", "uniform", "error", "compare"),
        *("\ud800", [], [1], [[]], ["a", "b"], {}, {"column": "load", "missing": True}, np.nan),
    ]
)


@quick
@given(st.randoms(use_true_random=True), DAMAGE)
def test_damaged_saved_findings(tmp_path_factory, searches, random, damage):
    data, texts = searches
    saved = node = json.loads(random.choice(texts))
    *way, last = random.choice(list(places(saved))[1:])
    for key in way:
        node = node[key]
    if damage is ...:
        del node[last]
    else:
        node[last] = damage
    folder = tmp_path_factory.getbasetemp()
    (folder / "damaged.json").write_text(json.dumps(saved))
    try:
        findings = skewcube.load(folder / "damaged.json")
    except skewcube.SkewcubeError as error:
        assert "damaged.json" in str(error)
        return
    for use in (
        lambda: (repr(findings), findings.to_polars(), findings.to_dict(), findings._repr_html_()),
        lambda: [finding.mask(data) for finding in findings[:2]],
        lambda: findings.to_html(folder / "damaged.html"),
        lambda: repr(findings.check(data)),
        lambda: repr(findings.explain("shift = night", data)),
    ):
        with suppress(skewcube.SkewcubeError):
            use()


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"{}", b'{"format": 2}', b"\xff\0", b"[" * 10**5], ids=len
)
def test_files_that_are_not_findings(content, tmp_path):
    (tmp_path / "other.json").write_bytes(content)
    with pytest.raises(skewcube.InputError, match=r"other\.json"):
        skewcube.load(tmp_path / "other.json")
