import json
import os
import signal
import socket
import time

import numpy as np
import polars as pl
import pytest
from scale_tables import FEATURES, LOOPBACK, QUESTIONS, folder_of, in_memory, pieces, table

import skewcube
from skewcube.cli.main import main
from skewcube.errors import InputError, LimitError, OptionError
from skewcube.runtime.progress import Listener, listening

distributed = pytest.importorskip("distributed")
dd = pytest.importorskip("dask.dataframe")
pd = pytest.importorskip("pandas")
delayed = pytest.importorskip("dask").delayed


@pytest.fixture
def tall(monkeypatch):
    """Take any table for a tall one."""
    monkeypatch.setattr("skewcube.engine.dask.store.SHORT_BYTES", 0)
    monkeypatch.setattr("skewcube.engine.dask.store.NEAR_BYTES", 0)
    monkeypatch.setattr("skewcube.engine.dask.store.MAX_ROWS", 400)
    monkeypatch.setattr("skewcube.engine.dask.store._TASK_ROWS", 1000)
    monkeypatch.setattr("skewcube.engine.store._PASS_NUMBERS", 3000)


@pytest.fixture
def short(monkeypatch):
    """Make a task of every job."""
    monkeypatch.setattr("skewcube.engine.dask.store._TASK_WORK", 1)
    monkeypatch.setattr("skewcube.search.requests._NUMBERS", 500)


def dask_frame(parts):
    return dd.from_delayed([delayed(part) for part in parts], parts[-1][:0], verify_meta=False)


def partitioned(frame):
    return dask_frame([own.to_pandas(use_pyarrow_extension_array=True) for own in pieces(frame)])


def comes_true(condition):
    for _ in range(1000):
        if condition():
            return True
        time.sleep(0.02)
    return False


def is_idle(client):
    return comes_true(lambda: not client.cluster.scheduler.tasks)


def tasks_run(client):
    prefixes = client.cluster.scheduler.task_prefixes
    return {name: own.state_counts["memory"] for name, own in list(prefixes.items())}


@pytest.mark.parametrize("question", QUESTIONS)
def test_files_split_by_rows(question, client, tall, tmp_path):
    kind = "csv" if question in ("audit", "compare") else "parquet"
    tables = [folder_of(table(seed), tmp_path / str(seed), kind) for seed in (0, 1)]
    assert QUESTIONS[question](*tables, client=client).to_dict() == in_memory(question)
    assert is_idle(client)


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_dask_frame_split_by_sets(question, client, short):
    tables = [partitioned(table(seed)) for seed in (0, 1)]
    assert QUESTIONS[question](*tables, client=client).to_dict() == in_memory(question)
    assert is_idle(client)


@pytest.mark.parametrize("question", ["target", "compare"])
def test_a_dask_frame_with_no_client_is_streamed(question):
    tables = [partitioned(table(seed)) for seed in (0, 1)]
    assert QUESTIONS[question](*tables).to_dict() == in_memory(question)


def test_a_dask_frame_uses_the_default_client(client):
    before = tasks_run(client).get("skewcube_summarise", 0)
    with distributed.Client(client.scheduler.address):
        assert skewcube.inspect(partitioned(table())) == skewcube.inspect(table())
    assert tasks_run(client)["skewcube_summarise"] > before


def test_tall_tables_stay_on_the_workers(client, tall, monkeypatch):
    monkeypatch.setattr("skewcube.engine.dask.store._arrived", None)
    monkeypatch.setattr("skewcube.engine.dask.store.ClusterStore.blocks", None)
    monkeypatch.setattr("skewcube.engine.dask.feed.MAX_ROWS", 1700)
    assert QUESTIONS["mean"](table(), None, client=client).to_dict() == in_memory("mean")


@pytest.mark.parametrize("split", ["tall", "short"])
def test_covers_and_narrowed_sets(client, split, request, monkeypatch):
    request.getfixturevalue(split)
    monkeypatch.setattr("skewcube.search.requests.covers_pay", lambda *_: True)
    monkeypatch.setattr("skewcube.search.narrowing.LEAST_CELLS", 0)
    labels = {name: pl.col(name).rank("dense").mod(15).cast(pl.String) for name in ("age", "day")}
    frame = table().select(*FEATURES, "late").with_columns(**labels)
    found = skewcube.find(partitioned(frame), "late", depth=4, client=client)
    monkeypatch.undo()
    assert found == skewcube.find(frame, "late", depth=4) and len(found) > 0


def test_both_workers_judge_a_wide_search(client, short, monkeypatch):
    bits = np.random.default_rng(0).random((3000, 20)) < 0.5
    bits[:, 0] = bits[:, 7] ^ bits[:, 19]
    expected = skewcube.find(bits, method="exhaustive")
    ran = []
    submit = client.submit

    def record(*inputs, key, **options):
        ran.extend(options["workers"] if "search" in key else [])
        return submit(*inputs, key=key, **options)

    monkeypatch.setattr(client, "submit", record)
    assert skewcube.find(bits, method="exhaustive", client=client) == expected
    assert len(expected) > 0
    assert len(set(ran)) == 2


def test_the_fourier_route_and_many_categories(client, tall):
    random = np.random.default_rng(0)
    bits = random.random((3000, 20)) < 0.5
    bits[:, 0] = bits[:, 7] ^ bits[:, 19]
    names = {name: random.zipf(1.3, 6000).clip(max=60).astype(str) for name in "abc"}
    names["c"] = np.where(random.random(6000) < 0.3, names["a"], names["c"])
    for data, options in ((bits, {"method": "fourier"}), (names, {})):
        expected = skewcube.find(data, **options)
        assert len(expected) > 0
        assert skewcube.find(data, client=client, **options) == expected


def test_lazy_frames_arrays_and_objects(client):
    assert QUESTIONS["target"](table().lazy(), None, client=client).to_dict() == in_memory("target")
    frame = table().select(FEATURES).to_pandas().assign(thing=object())
    late = table()["late"].to_numpy()
    assert skewcube.find(frame, late, client=client) == skewcube.find(frame, late)


@pytest.mark.parametrize("on_cluster", [False, True])
def test_partitions_may_differ_in_categories_and_types(on_cluster, client):
    frame = table().select("city", "age", "score", "late").to_pandas()
    frame["code"] = frame["city"].map({"Ayr": 7, "Bath": 8, "Cork": 9, "Derry": 10})
    frame["size"] = pd.cut(frame["age"], [0, 30, 50, 99], labels=["S", "M", "L"])
    frame["age"] = frame["age"].where(frame.index != 5000) + 0.5 * (frame.index > 4000)
    categories = {"city": "category", "code": "category"}
    parts = [own.astype(categories) for own in pieces(frame)]
    parts[3] = parts[3].astype({"age": int})
    parts[1] = parts[1].assign(score=None)
    options = {"client": client} if on_cluster else {}
    findings = skewcube.find(dask_frame(parts), "late", **options)
    assert findings.to_dict() == skewcube.find(frame.astype(categories), "late").to_dict()
    parts[3] = parts[3].assign(age="old")
    with pytest.raises(InputError, match=r"'age'.*partition 3"):
        skewcube.find(dask_frame(parts), "late", **options)


def test_the_command_line_takes_an_address(client, tmp_path, capsys):
    folder, clients = folder_of(table(), tmp_path / "t"), client.cluster.scheduler.clients
    before = set(clients)
    flags = ["--target", "late", "--format", "json", "--scheduler", client.scheduler.address]
    assert main(["find", str(folder), *flags, "--columns", *FEATURES]) == 0
    assert json.loads(capsys.readouterr().out) == in_memory("target")
    assert comes_true(lambda: set(clients) <= before)


def test_errors_on_workers_arrive_as_themselves(client, tmp_path):
    with pytest.raises(InputError, match="'score' has missing values"):
        skewcube.find(table(), "late", weights="score", client=client)
    path = folder_of(table(), tmp_path / "t") / "part-3.parquet"
    whole = path.read_bytes()
    path.write_bytes(whole[:4] + bytes(5000) + whole[5004:])
    with pytest.raises(InputError, match=r"part-3\.parquet") as caught:
        skewcube.find(path.parent, "late", client=client)
    assert caught.tb
    assert is_idle(client)


def test_a_dask_frame_with_no_rows(client):
    with pytest.raises(InputError, match="no rows"):
        skewcube.find(partitioned(table()[:0]), "late", client=client)


class Once(Listener):
    """Acts once, on the first progress of a stage."""

    def __init__(self, label, act):
        self.label, self.act, self.current = label, act, None

    def begin(self, label, total):
        self.current = label

    def advance(self, amount):
        if self.current == self.label and self.act:
            act, self.act = self.act, None
            act()


@pytest.mark.parametrize("label", ["Reading", "Encoding", "Searching"])
def test_ctrl_c_releases_everything(label, client, tall):
    interrupt = Once(label, lambda: signal.raise_signal(signal.SIGINT))
    with listening(interrupt), pytest.raises(KeyboardInterrupt) as caught:
        skewcube.find(partitioned(table()), "late", client=client)
    assert caught.tb  # Held, as a notebook holds it.
    assert is_idle(client)


def test_time_limit_on_a_cluster(client, tall, monkeypatch):
    monkeypatch.setattr("skewcube.runtime.deadline.monotonic", lambda: np.inf)
    findings = QUESTIONS["target"](table(), None, time_limit=9, client=client)
    assert (findings.complete, findings.depth_finished) == (False, 1)
    assert findings == QUESTIONS["target"](table(), None, time_limit=9)


def test_workers_keep_to_their_own_threads(client):
    def pool_size():
        import polars

        return polars.thread_pool_size()

    skewcube.inspect(table(), client=client)
    assert set(client.run(pool_size).values()) == {1}


@pytest.mark.parametrize("split", ["tall", "short"])
def test_killing_a_worker_changes_nothing(split, client, request, monkeypatch):
    request.getfixturevalue(split)
    monkeypatch.setattr("skewcube.engine.dask.feed.MAX_ROWS", 1700)
    client.wait_for_workers(2)
    processes = client.run(os.getpid)

    def kill():
        # The worker that holds encoded rows. Its nanny starts another.
        holding = client.has_what()
        shards = ("skewcube_encode", "skewcube_join")
        victim = next(
            own for own, keys in holding.items() if any(key.startswith(shards) for key in keys)
        )
        os.kill(processes[victim], getattr(signal, "SIGKILL", signal.SIGTERM))

    data = table() if split == "tall" else partitioned(table())
    with listening(Once("Searching", kill)):
        assert QUESTIONS["target"](data, None, client=client).to_dict() == in_memory("target")
    assert comes_true(lambda: len(client.nthreads().keys() - processes.keys()) == 1)


def test_an_unreachable_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr("skewcube.engine.dask.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at '{address}'"):
        skewcube.find(table(), "late", client=address)


def test_a_cluster_with_no_workers_is_explained(monkeypatch):
    monkeypatch.setattr("skewcube.engine.dask.cluster.WORKER_SECONDS", 0.2)
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster,
        pytest.raises(LimitError, match="dask worker tcp:"),
    ):
        skewcube.find(table(), "late", client=cluster.scheduler_address)


def test_a_client_of_the_wrong_type_is_refused():
    with pytest.raises(OptionError, match="client must be"):
        skewcube.find(table(), "late", client=4)
