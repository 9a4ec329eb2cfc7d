import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import topospectra as ts
from tests.graphs import links_of, routes

TEXT = b'src,dst,weight\n1,2,1\n3\n2,3,x\n#N/A,4,1\n3,4,-1\n"5,6\n4,5,2\n\xff,1,1\n7,#REF!,1\n'


def test_bad_lines_stop_the_ingest_unless_allowed(write, tmp_path, running):
    path, store = write(TEXT, "d.csv"), tmp_path / "store"
    for allowed in (None, 6):
        with pytest.raises(ts.DataError, match=r"d.csv, line \d"):
            ts.ingest(path, store=store, max_rejects=allowed, **running)
    assert not store.exists()

    rejects = ts.ingest(path, store=store, max_rejects=7, **running)["rejects"]
    assert rejects["line"].to_pylist() == [3, 4, 5, 6, 7, 9, 10]
    assert set(rejects["file"].to_pylist()) == {str(path)}
    causes = ["found 1", "'x' is not", "#N/A", "negative", "quote", "UTF-8", "#REF!"]
    assert all(
        cause in reason for cause, reason in zip(causes, rejects["reason"].to_pylist(), strict=True)
    )
    assert links_of(ts.read(f"{store}/d@latest"), "weight") == [(1, 2, 1.0), (4, 5, 2.0)]
    ts.degrees(f"{store}/d@latest", out=tmp_path / "out")
    assert pq.read_table(tmp_path / "out/rejects.parquet") == rejects


def test_lines_are_numbered_and_the_allowance_counted_across_splits(write):
    lines = ["oops" if n % 20_000 == 777 else f"{n} {n + 1}" for n in range(100_000)]
    path = write("\n".join(lines))
    rejects = ts.degrees(path, max_rejects=5, partitions=7)["rejects"]
    assert rejects["line"].to_pylist() == list(range(778, 100_000, 20_000))
    with pytest.raises(ts.DataError, match="more bad lines than --max-rejects 4"):
        ts.read(path, max_rejects=4, partitions=7)


def test_other_formats(write, tmp_path):
    pq.write_table(pa.table({"src": [1, None], "dst": [2, 3]}), tmp_path / "a.parquet")
    for path in (tmp_path / "a.parquet", write(routes(["1 2", "1 x"])), write("1|2|-1\n1|3|7\n")):
        result = ts.degrees(path, max_rejects=1)
        assert (result["rejects"]["line"].to_pylist(), len(result["degrees"])) == ([2], 2)
