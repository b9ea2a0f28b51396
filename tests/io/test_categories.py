"""Categories and durations that pandas saved come back as they were in its frame."""

import pytest
from polars.testing import assert_frame_equal

from skewcube.io import typed
from skewcube.io.load import load_table
from skewcube.io.sources import open_source

pd = pytest.importorskip("pandas")
pytest.importorskip("pyarrow")


def sizes(order=("small", "unused", "medium", "large")):
    values = [None, None, "large", "small", "medium", "large"]
    return pd.DataFrame({"size": pd.Categorical(values, order, ordered=True), "n": range(6)})


@pytest.mark.parametrize(
    "write",
    [
        lambda frame, path: frame.to_parquet(path),
        lambda frame, path: frame.to_parquet(path, row_group_size=2),
        lambda frame, path: frame.to_feather(path, chunksize=2),
    ],
)
def test_an_order_is_kept(tmp_path, write):
    for name in "ab":
        write(sizes(), tmp_path / name)
    expected = load_table(sizes())
    batches = [batch for part in open_source(tmp_path).parts for batch in part.batches()]
    with (tmp_path / "a").open("rb") as stream:
        tables = [load_table(tmp_path / "a"), load_table(stream), *batches]
    for table in tables:
        assert table.ordered == expected.ordered == {"size"}
        assert_frame_equal(table.frame, expected.frame)


def test_files_that_disagree_have_no_order(tmp_path):
    sizes().to_parquet(tmp_path / "a.parquet")
    sizes(["large", "medium", "small"]).to_parquet(tmp_path / "b.parquet")
    table = load_table(tmp_path)
    assert not table.ordered and table.frame["size"].count() == 8


def test_without_pyarrow_a_note_tells_of_the_order(tmp_path, monkeypatch):
    sizes().to_parquet(tmp_path / "a.parquet")
    monkeypatch.setattr(typed, "find_spec", lambda _: None)
    assert "'size' as unordered" in load_table(tmp_path / "a.parquet").notes[0]


def test_durations_in_a_csv_file(tmp_path):
    frame = pd.DataFrame({"wait": pd.to_timedelta(["36h", "-5h", "1.5s", None]), "n": range(4)})
    frame.to_csv(tmp_path / "a.csv", index=False)
    assert load_table(tmp_path / "a.csv").frame.rows() == load_table(frame).frame.rows()
