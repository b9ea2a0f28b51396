"""What users of subgroup, fairness and drift tools trip over."""

import sys

import numpy as np
import polars as pl
import pytest

import skewcube
from skewcube import find


def names(findings):
    return sorted(map(str, findings))


def test_every_library_spells_missing_the_same_way():
    pd, pa = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    values, y = ["a", "b", None, np.nan, "nan"] * 100, [0, 0, 1, 1, 0] * 100
    texts = [value if isinstance(value, str) else None for value in values]
    tables = [
        {"x": values, "y": y},
        pl.DataFrame({"x": texts, "y": y}),
        pa.table({"x": texts, "y": y}),
        *(
            pd.DataFrame({"x": pd.Series(values, dtype=dtype), "y": y})
            for dtype in (object, "str", "string", "category")
        ),
    ]
    for table in tables:
        assert {str(own): own.rows for own in find(table, "y")} == {
            "x is missing": 200,
            "x = a": 100,
            "x = b": 100,
            "x = nan": 100,
        }


def test_null_and_nan_in_numbers_are_one_condition():
    lead = find(pl.DataFrame({"x": [1.0, 2.0, None, np.nan] * 50, "y": [0, 0, 1, 1] * 50}), "y")[0]
    assert (str(lead), lead.rows) == ("x is missing", 100)


def test_empty_and_constant_columns_are_skipped_with_the_reason(orders):
    findings = find(orders.with_columns(none=None, nan=np.nan, one=1, word=pl.lit("a")), "late")
    assert findings.skipped == {
        **dict.fromkeys(["none", "nan"], "every value is missing"),
        **dict.fromkeys(["one", "word"], "it holds one value only"),
    }
    assert list(findings) == list(find(orders, "late"))
    assert "Skipped one, word: it holds one value only." in repr(findings)


def test_rows_without_a_target_are_left_out_and_counted(orders):
    findings = find(pl.concat([orders, orders.head(7).with_columns(late=None)]), "late")
    assert list(findings) == list(find(orders, "late"))
    assert "7 rows were left out because late is missing." in repr(findings)


def test_new_missing_values_are_drift():
    assert "x is missing" in names(
        skewcube.compare({"x": [1] * 50 + [None] * 50}, {"x": [1] * 100})
    )


@pytest.mark.parametrize("dtype", [pl.Boolean, pl.Int8, pl.Int64, pl.Float32, pl.Float64])
def test_an_outcome_in_any_type_gives_the_same_findings(orders, dtype):
    retyped = orders.with_columns((pl.col("late") == "yes").cast(dtype))
    assert list(find(retyped, "late")) == list(find(orders, "late"))


def test_float_codes_print_as_whole_numbers():
    findings = find({"x": [1.0, 2.0, np.nan] * 50, "y": [1, 0, 0] * 50}, "y", categorical=["x"])
    assert names(findings) == ["x = 1", "x = 2", "x is missing"]


def test_mistakes_get_our_own_message_with_the_names_that_exist(orders):
    with pytest.raises(skewcube.InputError, match=r"(?s)(?=.*'a')(?=.*'b')"):
        find({"a": [1, 2, 3], "b": [1, 2]})
    for option in ("target", "columns", "exclude", "categorical", "counts", "weights"):
        with pytest.raises(skewcube.InputError, match=r"Did you mean 'late'.*'shift', 'depot'"):
            find(orders, **{option: "lat"})
    with pytest.raises(skewcube.InputError, match="Choose from: 'no', 'yes'"):
        find(orders, "late", "Yes!")


PEAK = """
import pathlib, numpy as np, polars as pl, skewcube
own = pathlib.Path("/proc/self")
def peak(): return int((own / "status").read_text().split("VmHWM:")[1].split()[0]) / 1024
{table}
skewcube.find(table.head(300), "y", depth=1)
(own / "clear_refs").write_text("5")  # Forget the peak so far.
before = peak()
findings = skewcube.find(table, "y", depth={depth})
print(peak() - before, *findings.skipped)
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the peak is read from /proc")


@linux_only
def test_a_million_ids_are_skipped_before_memory_is_spent_on_them(python, tmp_path):
    table = (
        "table = pl.select(n=pl.int_range(10**6))"
        ".select(id=pl.col('n').cast(str), x=pl.col('n') % 3, y=pl.col('n') % 3 == 0)"
    )
    megabytes, *skipped = python(PEAK.format(table=table, depth=3)).split()
    assert skipped == ["id"]
    assert float(megabytes) < 80  # A Python dict of the ids alone takes over 100.


@linux_only
def test_one_null_among_booleans_costs_no_memory(python):
    table = (
        "rng = np.random.default_rng(0)\n"
        "table = pl.DataFrame({str(n): pl.Series(rng.random(10**5) < 0.5) for n in range(200)})"
        ".with_columns(y=pl.col('0') & pl.col('1'))\n"
    )
    plain, with_null = (
        float(python(PEAK.format(table=table + change, depth=2)))
        for change in ("", "table[5, '7'] = None")
    )
    assert with_null < plain + 20  # One byte for each cell is 20 MB.


def test_thirty_identical_columns_at_depth_thirty():
    table = {f"x{number}": [True, False] * 500 for number in range(30)}
    with pytest.raises(skewcube.LimitError, match="Lower depth"):
        find(table, depth=30)
    stopped = find(table, depth=30, time_limit=1e-9)
    assert not stopped.complete and stopped.depth_finished == 1
    assert "time_limit was reached" in repr(stopped)


def test_a_copy_is_listed_and_noise_is_not():
    a, b = np.random.default_rng(0).random((2, 2000)) < 0.4
    findings = find({"A": a, "B": b, "C": a, "y": a}, "y", direction="higher")
    assert names(findings) == ["A = True", "C = True"] and len(findings.leads) == 1


def test_a_threshold_gives_one_open_interval():
    age = np.tile(np.arange(1, 101), 20)
    (lead,) = find({"age": age, "y": age >= 61}, "y", direction="higher").leads
    (condition,) = lead.conditions
    assert condition.below is None and abs(condition.start - 61) <= 100 / 8 / 2


def test_a_tiny_group_is_no_finding():
    group = ["tiny"] * 2 + ["large"] * 1000 + ["rest"] * 9000
    y = [1, 0] + [1, 0] * 500 + [1] * 500 + [0] * 8500
    assert names(find({"g": group, "y": y}, "y", direction="higher", min_support=0)) == [
        "g = large"
    ]


def test_a_tiny_difference_on_many_rows_is_no_finding():
    row = np.arange(10**6)
    table = {"g": row < 500_000, "y": row % 1000 < np.where(row < 500_000, 500, 503)}
    assert not find(table, "y")


def test_a_group_without_positives_does_not_look_clean():
    table = {"g": ["a"] * 200 + ["b"] * 200, "h": [0, 0, 1, 1] * 100}
    findings = skewcube.audit(table, [0, 1] * 100 + [0] * 200, [0, 1, 0, 0] * 100, "fnr")
    assert findings.unassessed == {"g = b": 200}
    assert "Not assessed" in repr(findings) and "g = b" in repr(findings)


def test_an_empty_result_says_what_was_searched_and_what_to_loosen(orders):
    findings = find(orders, "late", min_skew=50)
    assert f"{findings.header['search']['cubes']:,}" in repr(findings)
    assert "min_skew" in repr(findings)
    assert findings.to_polars().schema == find(orders, "late").to_polars().schema


@pytest.mark.parametrize("target", ["late", None])
def test_counts_stand_for_repeated_rows(orders, target):
    grouped = orders.group_by(pl.all()).len()
    assert list(find(grouped, target, counts="len")) == list(find(orders, target))


def test_counts_of_three_and_one_are_four_rows():
    counted = find({"x": ["a", "b"], "y": [0, 1]}, "y", counts=[3, 1], alpha=None)
    assert (
        list(counted) == list(find({"x": list("aaab"), "y": [0, 0, 0, 1]}, "y", alpha=None)) != []
    )


@pytest.mark.parametrize("role", ["counts", "weights"])
@pytest.mark.parametrize(("bad", "words"), [(-1, "negative"), (None, "missing"), (np.inf, "infin")])
def test_a_bad_weight_is_refused(role, bad, words):
    with pytest.raises(skewcube.InputError, match=f"'w'.*{words}"):
        find({"x": [0, 1], "y": [0, 1], "w": [1.0, bad]}, "y", **{role: "w"})


@pytest.mark.parametrize(
    "question",
    [{}, {"target": "late"}, {"target": "load"}, {"reference": "uniform"}, {"weights": "w"}],
    ids=str,
)
def test_row_order_and_threads_leave_no_trace(orders, question):
    table = pl.concat([orders] * 7).with_columns(w=1 / (pl.int_range(pl.len()) + 9999))
    shuffled = table.sample(fraction=1, shuffle=True, seed=1)
    first = find(table, threads=1, depth=2, **question)
    assert first and first.to_json() == find(shuffled, threads=4, depth=2, **question).to_json()


def test_the_hash_seed_leaves_no_trace(python, orders_file):
    code = """
import sys, skewcube
shares = {"depot": {"north": 0.1, "south": 0.2, "east": 0.3, "isle": 0.4}}
for question in {"target": "late"}, {"reference": "uniform"}, {"reference": shares}:
    print(skewcube.find(sys.argv[1], **question).check(sys.argv[1]).to_json())
"""
    assert python(code, orders_file, PYTHONHASHSEED="1") == python(
        code, orders_file, PYTHONHASHSEED="2"
    )


def test_dates_held_as_text_get_a_note():
    table = {"at": [f"2024-03-{day:02} 10:00" for day in range(1, 21)] * 5, "y": [0, 1] * 50}
    assert any("holds dates as text" in own for own in skewcube.find(table, "y").notes)
