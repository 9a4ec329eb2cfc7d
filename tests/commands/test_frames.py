import gc

import pytest

import topospectra as ts
from tests.graphs import links_of

pytestmark = pytest.mark.spark


def test_from_a_dataframe_and_back(spark):
    rows = [(2, 1, 0.5), (1, 2, 1.0), (3, 2, 2.0)]
    graph = ts.read(spark.createDataFrame(rows, "source long, target long, weight double"))
    assert (graph.engine.describe()["name"], graph.directed) == ("spark", False)
    frame = ts.to_dataframe(graph)
    del graph
    gc.collect()
    assert frame.columns == ["src", "dst", "multiplicity", "weight"]
    assert sorted(map(tuple, frame.collect())) == [(1, 2, 2, 1.5), (2, 3, 1, 2.0)]


def test_from_a_graphframe(spark):
    from graphframes import GraphFrame

    vertices = spark.createDataFrame([("a",), ("b",), ("alone",)], "id string")
    edges = spark.createDataFrame(
        [("b", "a", "friend")], "src string, dst string, relationship string"
    )
    with ts.read(GraphFrame(vertices, edges)) as graph:
        assert (graph.ids.to_pylist(), links_of(graph)) == (["a", "alone", "b"], [("b", "a")])
        assert graph.origin.reading["self_loops"] == 0


def test_a_local_graph_to_a_graphframe_and_back(spark, write):
    graph = ts.read(write("5|2|-1\n5|9|0\n7|7|0\n"), engine="local")
    frame = ts.to_graphframe(graph)
    assert (frame.vertices.count(), frame.edges.count()) == (4, 4)
    with ts.read(frame) as again:
        assert again.ids == graph.ids
        assert links_of(again, "relationship") == links_of(graph, "relationship")
