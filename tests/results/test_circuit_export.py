"""Exports and conversions that read back as the same circuits."""

import igraph
import networkx as nx
import pytest

import topospectra as ts
from tests.circuits import count_rows, generate_circuits, list_circuits, split_directions, to_csv
from tests.graphs import links_of

NAMES = ["a.csv", "a.txt", "a.parquet", "a.graphml"]
INPUTS = {
    "random": (to_csv(generate_circuits(4)), {}),
    "random arcs": (to_csv(split_directions(generate_circuits(5))), {"directed": True}),
    "symmetric arcs": ("1 2\n2 1\n", {"directed": True}),
    "parallel arcs": ("1 2\n2 1\n2 1\n", {"directed": True}),
    "parallel weights": ("1 2 0.1\n1 2 0.7\n1 2 0.2\n2 3 0\n2 3 0\n3 4 1\n", {}),
    "units": ("src,dst,capacity\n1,2,1T\n1,2,10G\n", {}),
    "unknown reverse capacity": ("src,dst,capacity\n1,2,5\n2,1,\n1,2,6\n2,1,6\n", {}),
    "missing weights": ("src,dst,weight,length\n1,2,,1\n1,2,3,2\n2,3,,1\n", {}),
    "awkward labels": ('src,dst,link_id,srlg\n1,2,-a,=b\n1,2,"#1 ""x""",\n2,3,007,a;b\n', {}),
    "relationships": (
        "src,dst,relationship,length,reverse_length\n2,1,-1,3,4\n2,1,-1,5,6\n2,3,0,1,2\n",
        {},
    ),
}


def assert_same_graph(actual, expected):
    assert actual.describe() == expected.describe()
    columns = ("multiplicity", *expected.attributes)
    assert repr(links_of(actual, *columns)) == repr(links_of(expected, *columns))
    assert actual.origin.reading.get("capacity_unit") == expected.origin.reading.get(
        "capacity_unit"
    )
    if expected.circuits:
        assert list_circuits(actual) == list_circuits(expected)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("case", INPUTS)
def test_export_reads_back_as_the_same_graph(write, tmp_path, name, case):
    text, options = INPUTS[case]
    graph = ts.read(write(text), partitions=3, **options)
    is_edge_list = name == "a.txt"
    ts.export(graph, out=tmp_path / name, to="edges" if is_edge_list else None)
    assert_same_graph(ts.read(tmp_path / name), graph)


@pytest.mark.parametrize("case", ["random", "symmetric arcs"])
def test_export_round_trip_on_each_engine(write, tmp_path, running, case):
    text, options = INPUTS[case]
    ts.export(write(text), out=tmp_path / "a.csv", partitions=2, **options, **running)
    with ts.read(tmp_path / "a.csv", **running) as graph:
        assert_same_graph(graph, ts.read(write(text), **options))


@pytest.mark.parametrize("convert", [ts.to_arrow, ts.to_pandas, ts.to_polars, ts.to_networkx])
@pytest.mark.parametrize("case", ["random", "units", "unknown reverse capacity", "relationships"])
def test_conversions_give_circuits_on_request(write, convert, case):
    graph = ts.read(write(INPUTS[case][0]))
    assert_same_graph(ts.read(convert(graph, circuits=True)), graph)


def test_conversions_give_merged_links_by_default(write):
    graph = ts.read(write(INPUTS["units"][0]))
    assert ts.to_arrow(graph).to_pylist() == [{"src": 1, "dst": 2, "capacity": 1010}]
    assert type(ts.to_networkx(graph)) is nx.Graph


def test_igraph_reads_each_circuit(write, tmp_path):
    rows = generate_circuits(6)
    ts.export(write(to_csv(rows)), out=tmp_path / "a.graphml")
    actual = igraph.read(tmp_path / "a.graphml").es["link_id"]
    assert sorted(actual) == sorted(row["link_id"] for row in rows)


def test_caida_format_reports_lost_circuits(write, tmp_path):
    result = ts.export(write(INPUTS["relationships"][0]), out=tmp_path / "a.txt")
    assert "length, circuits" in result.assumptions[-1]


@pytest.mark.spark
def test_spark_frames_give_circuits_on_request(write, spark):
    rows = generate_circuits(7)
    with ts.read(write(to_csv(rows)), engine="spark", partitions=2) as graph:
        with ts.read(ts.to_dataframe(graph, circuits=True)) as copy:
            assert_same_graph(copy, graph)
        edges = ts.to_graphframe(graph, circuits=True).edges.drop("multiplicity").collect()
        actual = count_rows([edge.asDict() for edge in edges], directed=True)
        assert actual == count_rows(split_directions(rows), directed=True)
