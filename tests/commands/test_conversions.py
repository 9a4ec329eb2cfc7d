import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import topospectra as ts
from tests.graphs import FAMILIES, awkward

LINKS = {
    "note": ["x", "y", "z"],
    "to": ["b", "c", "a"],
    "from": ["a", "b", "b"],
    "weight": [1, 2, 4],
}


@pytest.mark.parametrize("make", [pa.table, pd.DataFrame, pl.DataFrame])
def test_tables(make):
    expected = {"src": ["a", "b"], "dst": ["b", "c"], "weight": [5, 2]}
    assert ts.to_arrow(ts.read(make(LINKS))).to_pydict() == expected


@pytest.mark.spark
def test_an_object_on_spark(spark):
    with ts.read(nx.path_graph("abc"), engine="spark") as graph:
        assert list(ts.to_networkx(graph).edges) == [("a", "b"), ("b", "c")]


def test_pandas_indexes_and_categories():
    frame = pd.DataFrame({"a": ["x", "y"], "b": ["y", "z"]}, pd.Index([7, 9], name="row"))
    assert ts.to_pandas(ts.read(frame.astype("category"))).values.tolist() == frame.values.tolist()
    counts = pd.DataFrame(LINKS).groupby(["from", "to"])[["weight"]].sum()
    assert ts.to_polars(ts.read(counts, directed=True))["weight"].to_list() == [1, 4, 2]


@pytest.mark.parametrize("family", FAMILIES)
def test_networkx_and_scipy_there_and_back(family):
    network = awkward(family, 0, [1, 2, 5])
    for *_, data in network.edges(data=True):
        data["weight"] = np.int64(data.pop("value"))
    graph = ts.read(network)
    back, matrix = ts.to_networkx(graph), ts.to_scipy(graph)
    assert type(back) is type(network)
    assert nx.to_dict_of_dicts(back) == nx.to_dict_of_dicts(network)
    assert (matrix != nx.to_scipy_sparse_array(network, sorted(network))).nnz == 0
    assert (ts.to_scipy(ts.read(matrix)) != matrix).nnz == 0
    assert ts.pagerank(network).to_dict("pagerank") == pytest.approx(
        nx.pagerank(network, tol=1e-13, max_iter=999)
    )


def test_directions_survive():
    both_ways = ts.read(nx.DiGraph([(1, 2), (2, 1)]))
    assert (both_ways.directed, both_ways.link_count) == (True, 2)
    assert ts.read(ts.to_arrow(both_ways)).directed
    assert ts.read(nx.path_graph(3), directed=True).link_count == 4
    assert ts.read(nx.DiGraph([(1, 2), (2, 1)]), undirected=True).link_count == 1


@pytest.mark.parametrize("convert", [ts.to_arrow, ts.to_pandas, ts.to_polars, ts.to_networkx])
def test_relationships_survive(sample, convert):
    graph = ts.read(sample)
    assert ts.to_arrow(ts.read(convert(graph))) == ts.to_arrow(graph)


def test_nodes_of_any_type_and_parallel_links():
    assert ts.read(nx.grid_2d_graph(2, 2)).ids[0].as_py() == "(0, 0)"
    network = nx.MultiGraph([(1, 2), (1, 2), (1, 3), (2, 4), (3, 4)])
    loads = ts.stress(network, routing="ecmp", sources=1, targets=4).to_dict("stress")
    assert loads[1, 2] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pd.DataFrame({"a": [1, None], "b": [2, 3]}), "the table, link 2: a node id is missing"),
        (pd.DataFrame({"a": [1, "x"], "b": [2, 3]}), "one type"),
        (pd.DataFrame({"a": [], "b": []}), "empty"),
        (pd.DataFrame({"a": [1], "b": [2], "c": ["x"], "d": [1]}), "name the two ends"),
        (pd.Series([1, 2]), "the table"),
        (sparse.eye_array(2, 3), "square"),
        (sparse.csr_array([[0, -1], [-1, 0]]), "negative"),
        (sparse.csr_array([[0, np.nan], [1, 0]]), "NaN"),
        (nx.Graph([(1, "1")]), "read the same"),
        (nx.empty_graph(3), "empty"),
        (np.eye(2), "not as a ndarray"),
    ],
)
def test_what_is_refused(source, message):
    with pytest.raises(ts.TopospectraError, match=message):
        ts.read(source)


def test_objects_in_a_store_and_side_by_side(tmp_path):
    where = {"store": tmp_path, "dataset": "lab", "date": "2025-09-01"}
    assert ts.ingest(nx.path_graph("abc"), **where).run["changed"]
    assert not ts.ingest(nx.path_graph("abc"), **where).run["changed"]
    with pytest.raises(ts.TopospectraError, match="--replace"):
        ts.ingest(nx.path_graph("abd"), **where)
    result = ts.compare([nx.karate_club_graph(), nx.les_miserables_graph()], k=3, cores="none")
    assert result["graphs"]["nodes"].to_pylist() == [34, 77]


def test_results_convert_and_show():
    result = ts.degrees(nx.Graph([("<b>x</b>", "$y$")]))
    assert result.to_pandas("degrees").shape == result.to_polars("degrees").shape == (2, 2)
    assert "<td>&lt;b&gt;x&lt;/b&gt;</td>" in result._repr_html_()
    with pytest.raises(KeyError, match="did you mean 'degrees'"):
        result["degree"]
