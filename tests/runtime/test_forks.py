"""Calls in a forked child, whose parent has already started Polars' threads."""

import os

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs forks")

EVERY_CALL = """
import faulthandler, multiprocessing, os, sys, polars as pl, skewcube
os.chdir(sys.argv[2])
table = pl.concat([pl.read_csv(sys.argv[1])] * 50, rechunk=False).with_columns(
    flag=pl.col("load") > 50,
    share=pl.col("dock") / 4,
    price=pl.col("dock").cast(pl.Decimal(5, 2)),
    day=pl.col("dock").cast(pl.Date),
    moment=pl.col("dock").cast(pl.Datetime("ms", "Europe/Paris")),
    stamp=pl.col("dock").cast(pl.Date).cast(pl.String),
    clock=(pl.col("dock") * 10**9).cast(pl.Time),
    wait=pl.col("dock").cast(pl.Duration("ms")),
    code=pl.col("depot").cast(pl.Categorical),
    level=pl.col("shift").cast(pl.Enum(["day", "night"])),
    id=pl.int_range(pl.len()).cast(pl.String),
    nested=pl.concat_list("dock"),
    nothing=None,
)
table = table.with_columns(pl.when(pl.int_range(pl.len()) % 9 > 0).then(pl.exclude("late")))
table = table.with_columns(pl.when(pl.int_range(pl.len()) % 7 > 0).then("late"))
guess = table["late"].reverse()
table.write_parquet("all.parquet")
os.mkdir("parts")
for name in "ab":
    table.head(3000).drop("nested", "wait").write_csv(f"parts/{name}.csv")
lazy = pl.scan_parquet("all.parquet").head(20_000)

def work(name):
    faulthandler.dump_traceback_later(300, exit=True)
    findings = skewcube.find(table, "late", categorical="dock", depth=1)
    findings.save(name), findings.to_html(name + ".html")
    results = [findings, skewcube.load(name), findings.to_polars().rows(), repr(findings)]
    results += [own.mask(table).sum() for own in findings.leads]
    results += [findings.check(table), repr(findings.explain("load < 9", table))]
    results.append(skewcube.audit(table, "late", guess, "fpr", depth=1))
    results.append(skewcube.compare(table[:1000], table, depth=1))
    for data in "all.parquet", "parts/a.csv", "parts", lazy:
        results.append(skewcube.find(data, "late", depth=1, exclude="dock"))
    results.append(findings[0].mask("all.parquet").sum())
    try:
        skewcube.find("all.parquet", read=skewcube.ReadOptions(format="xlsx"))
    except skewcube.SkewcubeError as error:
        results.append(repr(error))
    faulthandler.cancel_dump_traceback_later()
    return results

before = work("parent")
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(work, ["child"]).get(400) == before)
"""

PANDAS = """
import multiprocessing, sys, pandas as pd, polars as pl, skewcube
pl.read_csv(sys.argv[1])
table = pd.concat([pd.read_csv(sys.argv[1])] * 50, ignore_index=True)
table = table.assign(
    dock=table.dock.astype("Int64"),
    level=pd.Categorical(table.depot, ordered=True),
    moment=pd.to_datetime(table.dock, unit="D", utc=True).dt.tz_convert("Europe/Paris"),
).drop(index=range(0, len(table), 9)).reindex(table.index)

def work():
    findings = skewcube.find(table, "late", depth=1, exclude="load")
    return findings, findings[0].mask(table).sum()

before = work()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(work).get(200) == before)
"""

LONG_FILE = """
import multiprocessing, os, sys, polars as pl, skewcube
os.chdir(sys.argv[2])
pl.concat([pl.read_csv(sys.argv[1])] * 50).with_columns(arm=pl.col("dock") % 2).write_csv("t.csv")

def work():
    arms = [{"treatment": "shift", "control": "day"}, {"treatment": "arm"}]
    found = [skewcube.find("t.csv", "late", depth=1, **own) for own in arms]
    return found, skewcube.fairness("t.csv", "late", groups="depot", depth=1).to_dict()

before = work()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(work).get(200) == before)
"""

IMPORTED_LATE = """
import faulthandler, os, sys, polars as pl
pl.read_csv(sys.argv[1])
if not os.fork():
    faulthandler.dump_traceback_later(120, exit=True)
    from skewcube.errors import InputError
    from skewcube.io.load import load_table
    print(load_table(sys.argv[1]).frame.shape)
    try:
        load_table(pl.LazyFrame({"a": ["x"]}).cast(pl.Int8))
    except InputError as error:
        print(str(error).partition(":")[0])
    sys.exit()
os.wait()
"""


def test_every_call_gives_the_parents_result(python, orders_file, tmp_path):
    assert python(EVERY_CALL, orders_file, tmp_path) == "True\n"


def test_a_pandas_frame_gives_the_parents_result(python, orders_file):
    pytest.importorskip("pandas")
    assert python(PANDAS, orders_file) == "True\n"


def test_a_file_that_is_held_in_short_types_gives_the_parents_result(python, orders_file, tmp_path):
    assert python(LONG_FILE, orders_file, tmp_path) == "True\n"


@pytest.mark.skipif(not os.path.exists("/proc/self/stat"), reason="only Linux tells of the fork")
def test_the_fork_may_come_before_the_import(python, orders_file):
    assert python(IMPORTED_LATE, orders_file) == "(6000, 5)\nCannot read the lazy frame\n"
