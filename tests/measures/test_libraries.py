import networkx as nx
import pytest

import topospectra as ts
from tests.graphs import awkward, by_link, by_name, by_node, rows_of


def groups(table, column):
    nodes = by_node(table, column)
    return [{node for node in nodes if nodes[node] == at} for at in range(len(set(nodes.values())))]


def check(graph, network):
    only = ["components", "strong_components", "cores", "triangles"]
    result, plain = ts.measure(graph, only=only), network.to_undirected()
    weak = sorted(nx.connected_components(plain), key=lambda group: (-len(group), min(group)))
    strong = nx.strongly_connected_components(network.to_directed())
    assert groups(result["nodes"], "component") == weak
    assert groups(result["nodes"], "strong_component") == sorted(
        strong, key=lambda group: (-len(group), min(group))
    )
    assert by_node(result["nodes"], "core") == nx.core_number(plain)
    assert by_node(result["nodes"], "triangles") == nx.triangles(plain)
    totals = by_name(result["measures"])
    assert (totals["components"], totals["largest_component"]) == (len(weak), len(weak[0]))
    assert totals["triangles"] == sum(nx.triangles(plain).values()) / 3


@pytest.mark.parametrize("family", ["one link", "clique", "disconnected", "directed"])
def test_equal_networkx(read, family):
    network = awkward(family, 0)
    check(read(rows_of(network), directed=network.is_directed()), network)


@pytest.mark.spark
@pytest.mark.slow
def test_graphframes_equals_networkx_and_leaves_the_session_as_it_was(spark, write, tmp_path):
    network = nx.gnm_random_graph(14, 45, seed=3, directed=True)
    network.add_edges_from([(0, 20), (20, 21), (30, 31), (31, 30)])
    network.add_node(40)
    path = write("".join(f"{a} {b}\n" for a, b in rows_of(network)))
    context = spark.sparkContext

    def state():
        cached = set(context._jsc.getPersistentRDDs())
        is_cache_empty = spark._jsparkSession.sharedState().cacheManager().isEmpty()
        return context.getCheckpointDir(), cached, is_cache_empty, spark.sql("SET").collect()

    before = state()
    running = {"engine": "spark", "placement": "partitioned", "work_dir": tmp_path / "work"}
    with ts.read(path, directed=True, **running) as graph:
        check(graph, network)
    assert state() == before
    assert spark.getActiveSession()._jsparkSession.equals(spark._jsparkSession)
    assert not list((tmp_path / "work").iterdir())


@pytest.mark.parametrize("degree", [0.8, 1.2, 2, 5])
def test_strong_components_of_sparse_random_graphs(degree):
    for seed in range(10):
        network = nx.gnm_random_graph(200, int(200 * degree), seed, directed=True)
        labels = ts.measure(network, only="strong_components").to_dict("nodes")
        found = {frozenset(nodes) for nodes in nx.utils.groups(labels).values()}
        assert found == set(map(frozenset, nx.strongly_connected_components(network)))


@pytest.mark.parametrize("between", [1, 2, 4, 9])
def test_a_cut_between_dense_parts_may_be_smaller_than_any_degree(between):
    for seed in range(6):
        parts = [nx.gnp_random_graph(size, 0.6, seed) for size in (14, 20, 17)]
        network = nx.disjoint_union_all(parts)
        network.add_edges_from(
            (at + first, at + first + 20) for at in range(between) for first in (0, 20)
        )
        result = ts.measure(network, only="min_cut")
        assert result.to_dict("measures")["min_cut"] == nx.edge_connectivity(network)
        network.remove_edges_from(by_link(result["min_cut"], "src"))
        assert not nx.is_connected(network)


def test_a_graph_that_is_placed_in_this_process_is_not_refused_there():
    network = nx.gnm_random_graph(100, 2000, 0)
    result = ts.measure(network, only=["cores", "triangles"], memory=64 * 2000, threads=1)
    assert result.to_dict("nodes", "core") == nx.core_number(network)
    assert result.to_dict("nodes", "triangles") == nx.triangles(network)
