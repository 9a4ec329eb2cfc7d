import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import topospectra as ts
from tests.graphs import links_of


@pytest.fixture
def parquet(tmp_path):
    def parquet(columns, name="graph.parquet"):
        pq.write_table(pa.table(columns), tmp_path / name, row_group_size=2)
        return tmp_path / name

    return parquet


@pytest.mark.parametrize(
    "kind", [pa.int8(), pa.uint64(), pa.float64(), pa.string(), pa.decimal128(38, 0)]
)
def test_integer_ids_of_any_type(parquet, running, kind):
    ends = {"Target": pa.array([2, 3, 4]).cast(kind), "Source": pa.array([1, 2, 3]).cast(kind)}
    path = parquet(ends | {"weight": [0.5, None, 2], "note": list("abc")}, "no-extension")
    with ts.read(path, directed=True, partitions=2, **running) as graph:
        assert links_of(graph, "weight") == [(1, 2, 0.5), (2, 3, 1), (3, 4, 2)]


def test_text_ids(parquet):
    path = parquet({"p": pa.array(["007", "x"]).dictionary_encode(), "q": [7, 7]})
    assert links_of(ts.read(path)) == [("007", "7"), ("7", "x")]


def test_unknown_columns_have_to_be_named(parquet):
    path = parquet({"name": ["x"], "p": [1], "q": [2], "r": [3]})
    with pytest.raises(ts.DataError, match="--columns; the columns are name, p, q, r"):
        ts.read(path)
    assert links_of(ts.read(path, columns="q,r")) == [(2, 3)]


@pytest.mark.parametrize(("last", "cause"), [(None, "missing"), (2.5, "not an exact integer")])
def test_a_bad_row_is_named(parquet, running, last, cause):
    path = parquet({"src": [1, 2, 3, 4, 5], "dst": [2, 3, 4, 5, last]})
    with pytest.raises(ts.DataError, match=f"row 5: .*{cause}"):
        ts.read(path, partitions=200, **running)


def test_a_truncated_file(parquet):
    path = parquet({"src": [1], "dst": [2]})
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ts.DataError, match="truncated Parquet"):
        ts.read(path)
