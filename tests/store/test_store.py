import json
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

import topospectra as ts
from tests.graphs import links_of

RELATIONSHIPS = "# inferred clique: 10 20\n10|20|0\n30|7|-1\n10|30|-1\n10|30|-1\n"
NAME = "20250901.as-rel2.txt"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (RELATIONSHIPS, {}),
        ("src,dst,weight,length,capacity\nb,a,1,2,3\né,a,,5,6\nz,z,1,1,1\n", {"directed": True}),
    ],
)
def test_round_trip(write, store, running, content, options):
    path = write(content, NAME)
    ts.ingest(path, store=store, partitions=2, **running, **options)
    original = ts.read(path, **options)
    for date in ("2025-09-01", "20250901", "latest"):
        with ts.read(f"{store}/as-rel2@{date}", **running) as graph:
            columns = ("multiplicity", *original.attributes)
            assert links_of(graph, *columns) == links_of(original, *columns)
            assert (graph.ids, graph.describe()) == (original.ids, original.describe())
            assert graph.origin.reading.items() >= original.origin.reading.items()


@pytest.fixture
def tables(write, store):
    ts.ingest(write(RELATIONSHIPS, NAME), store=store, partitions=3)
    return next(store.glob("as-rel2/2025-09-01/data-*"))


QUERY = """
    SELECT a.id AS src, b.id AS dst, relationship FROM {edges} e
    JOIN {nodes} a ON a.index = e.src_index JOIN {nodes} b ON b.index = e.dst_index ORDER BY 1, 2
"""
LINKS = [(7, 30, 1), (10, 20, 0), (10, 30, -1)]


def test_pyarrow_and_duckdb_read_it(tables):
    assert pq.read_table(tables / "edges")["multiplicity"].to_pylist() == [1, 1, 2]
    names = {name: f"'{tables}/{name}/*.parquet'" for name in ("edges", "nodes")}
    assert duckdb.sql(QUERY.format(**names)).fetchall() == LINKS


@pytest.mark.spark
def test_spark_reads_it(spark, tables):
    frames = {name: spark.read.parquet(str(tables / name)) for name in ("edges", "nodes")}
    assert [tuple(row) for row in spark.sql(QUERY, **frames).collect()] == LINKS


def test_other_data_needs_replace(write, store):
    first = write("1 2\n", "2025-01-31.lab.txt")
    assert ts.ingest(first, store=store).run["changed"]
    before = files_in(store)
    assert not ts.ingest(first, store=store).run["changed"]
    second = write("3 4\n")
    for source, options in ((second, {}), (first, {"directed": True})):
        with pytest.raises(ts.UsageError, match="--replace"):
            ts.ingest(source, store=store, dataset="lab", date="2025-01-31", **options)
    assert files_in(store) == before
    ts.ingest(second, store=store, dataset="lab", date="2025-01-31", replace=True)
    assert links_of(ts.read(f"{store}/lab@latest")) == [(3, 4)]
    assert len(files_in(store)) == 2 * len(before)


@pytest.mark.parametrize("content", ["", "1|2|-1\n3|4"])
def test_bad_input_stores_nothing(write, store, running, content):
    with pytest.raises(ts.DataError):
        ts.ingest(write(content, NAME), store=store, **running)
    assert not store.exists()


def test_damage_is_noticed(tables, store):
    part = tables / "edges" / "part-00000.parquet"
    part.write_bytes(part.read_bytes().replace(b"\x15", b"\x16", 1))
    with pytest.raises(ts.DataError, match="checksum"):
        ts.read(f"{store}/as-rel2@latest")


def test_a_newer_format_is_refused(tables, store):
    manifest = tables.parent / "_manifest-000001.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 3}))
    with pytest.raises(ts.DataError, match="upgrade"):
        ts.read(f"{store}/as-rel2@latest")


def test_node_numbers_are_not_taken_for_ids(tables):
    with pytest.raises(ts.DataError, match="STORE/DATASET@DATE"):
        ts.read(tables / "edges")


@pytest.mark.parametrize(
    "names", [{"dataset": "../up"}, {"date": "../2025"}, {"date": "2025-02-30"}]
)
def test_names_stay_inside_the_store(write, store, names):
    with pytest.raises(ts.UsageError):
        ts.ingest(write("1 2\n"), store=store, **names)


def test_a_store_of_format_1_still_opens():
    """The fixture was written once, by version 0.1.0. Never write it again."""
    store = Path(__file__).parent / "format-1"
    graph = ts.read(f"{store}/as-rel2@2025-09-01")
    assert links_of(graph, "relationship") == LINKS
    assert graph.origin.reading["clique"] == [10, 20]
    graph = ts.read(f"{store}/lab@latest")
    assert (graph.directed, graph.ids.to_pylist()) == (True, ["a", "b", "z", "é"])
    assert links_of(graph, *graph.attributes) == [("b", "a", 1, 2, 3), ("é", "a", 4, 5, 6)]
    assert ts.snapshots(store, verify=True)["snapshots"]["dataset"].to_pylist() == [
        *("as-org2info", "as-rel2", "lab", "named")
    ]
    graph = ts.read(f"{store}/named@latest")
    assert graph.nodes.select(["name", "id"]).to_pydict() == {
        "name": ["TEN", "Twenty"],
        "id": [None, 2],
    }
    assert graph.origin.rejects["line"].to_pylist() == [2]


def test_verifying_names_the_damage_and_replacing_mends_it(tables, store, tmp_path):
    next(tables.glob("nodes/*")).unlink()
    with pytest.raises(ts.DataError, match="missing") as caught:
        ts.snapshots(store, verify=True)
    assert "nodes" in caught.value.result["snapshots"]["damage"][0].as_py()
    assert ts.ingest(tmp_path / NAME, store=store, replace=True).run["changed"]
    assert ts.snapshots(store / "as-rel2", verify=True)["snapshots"]["generation"].to_pylist() == [
        2
    ]


def test_a_replaced_snapshot_outlives_its_readers_by_a_day(tables, store, write):
    ts.ingest(write("1|2|-1\n", NAME), store=store, replace=True)
    ts.snapshots(store, clean=True)
    assert tables.exists()
    manifest = tables.parent / "_manifest-000002.json"
    aged = json.loads(manifest.read_text()) | {"written_at": "2025-09-01T00:00:00+00:00"}
    manifest.write_text(json.dumps(aged))
    ts.snapshots(store, clean=True, verify=True)
    assert not tables.exists()


def test_a_users_table_is_kept_by_date(tables, store, write):
    for date in ("20240101", "20251001", "20260101"):
        table = write(f"asn,name\n10,{date}\n", f"{date}.customers.csv")
        ts.ingest(table, store=store, input_format="nodes")
    graph = f"{store}/as-rel2@latest"
    assert ts.read(graph).nodes is None
    assert ts.read(graph, node_data=store / "customers").names[1].as_py() == "20251001"
    assert ts.read(graph, node_data=f"{store}/customers@latest").names[1].as_py() == "20260101"
