import itertools
import random
from typing import get_args

import networkx as nx
import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.cluster import hierarchy

import topospectra as ts
from tests.graphs import (
    FAMILIES,
    as_igraph,
    awkward,
    by_name,
    clusters_of,
    four_cycles,
    rows_of,
)
from topospectra.options import LINKAGES, ClusterMethod

BARBELL = "1-2 2-3 1-3 3-4 4-5 5-6 4-6"
WITH_K = [method for method in get_args(ClusterMethod) if method != "label-propagation"]


@pytest.fixture
def save(write):
    return lambda rows: ts.read(write("".join(" ".join(map(str, row)) + "\n" for row in rows)))


def check_removals(graph):
    table, oracle = ts.cluster(graph, method="girvan-newman")["dendrogram"], as_igraph(graph)
    whole, weights = oracle.copy(), "weight" if graph.weighted else None
    for row in table.to_pylist():
        betweenness = oracle.edge_betweenness()
        link = oracle.get_eid(*graph.find([row["src"], row["dst"]]))
        scores = np.divide(betweenness, oracle.es["weight"] if graph.weighted else 1)
        assert row["betweenness"] == approx(betweenness[link])
        assert scores[link] == approx(scores.max())
        oracle.delete_edges([link])
        parts = oracle.components()
        assert row["clusters"] == len(parts)
        assert row["modularity"] == approx(whole.modularity(parts.membership, weights), abs=1e-12)
    assert oracle.ecount() == 0


@pytest.mark.parametrize("name", ["karate.gml.zip", "lesmiserables.gml.zip", "football.gml"])
def test_girvan_newman_removes_the_largest_betweenness(data, name):
    check_removals(ts.read(data / "classics" / name))


@pytest.mark.parametrize("family", FAMILIES)
def test_girvan_newman_on_awkward_graphs(save, family):
    for weights in (None, [0.5, 1, 30]):
        check_removals(save(rows_of(awkward(family, 0, weights).to_undirected())))


def test_girvan_newman_removes_a_link_of_weight_zero_first(save):
    graph = save([(1, 2, 1), (2, 3, 1), (3, 4, 1), (4, 5, 0)])
    assert ts.cluster(graph, method="girvan-newman")["dendrogram"]["src"][0].as_py() == 4


def test_girvan_newman_where_path_counts_overflow(save):
    first = ts.cluster(save(four_cycles(1030)), method="girvan-newman")["dendrogram"][:1]
    assert abs(first["src"][0].as_py() - 1545) <= 3


def test_girvan_newman_on_karate(karate):
    result = ts.cluster(karate, method="girvan-newman", k=4)
    first, _, third, fourth = clusters_of(result)
    assert (first, third, fourth) == ({1, 2, 4, 8, 12, 13, 14, 18, 20, 22}, {5, 6, 7, 11, 17}, {10})
    assert by_name(result["quality"])["modularity"] == approx(0.36325, abs=1e-5)


def test_the_barbell(read, write):
    result = ts.cluster(graph := read(BARBELL), method="girvan-newman")
    assert result["dendrogram"].select(["src", "dst"])[:1].to_pylist() == [{"src": 3, "dst": 4}]
    assert by_name(result["quality"])["modularity"] == approx(5 / 14)
    start = write("node,cluster\n1,a\n2,a\n4,a\n3,b\n5,b\n6,b\n")
    cuts = [
        ts.cluster(graph, partition=start, method=way)["quality"] for way in ([], "kernighan-lin")
    ]
    assert [by_name(quality)["cut"] for quality in cuts] == [5, 1]


@pytest.mark.parametrize(
    "method", ["leiden", "girvan-newman", "kernighan-lin", "spectral", "spectral-unnormalized"]
)
def test_weights(read, method):
    graph = read("1-2:10 2-3:1 3-4:10 4-1:1")
    assert clusters_of(ts.cluster(graph, method=method, k=2)) == [{1, 2}, {3, 4}]
    result = ts.cluster(graph, method=method)
    assert clusters_of(result) == [{1, 2}, {3, 4}]
    assert by_name(result["quality"])["modularity"] == approx(9 / 22)


# Single linkage splits off the ends of bridges first.
@pytest.mark.parametrize("method", [method for method in WITH_K if method != "single"])
def test_planted_blocks_are_found_with_or_without_k(save, method):
    network = nx.random_partition_graph([15] * 4, 0.9, 0.005, seed=1)
    rows, blocks = rows_of(network), network.graph["partition"]
    assert clusters_of(ts.cluster(save(rows), method=method, k=4)) == blocks
    assert clusters_of(ts.cluster(save(rows), method=method)) == blocks


@pytest.mark.parametrize("method", get_args(ClusterMethod))
def test_the_order_of_lines_does_not_matter(save, method):
    rows = rows_of(awkward("33 nodes", 0))
    shuffled = [row[::-1] for row in random.Random(0).sample(rows, len(rows))]
    one, other = (ts.cluster(save(own), method=method) for own in (rows, shuffled))
    assert one["clusters"] == other["clusters"]


@pytest.mark.parametrize("method", WITH_K)
def test_disconnected_graphs(save, method):
    triangles = save([(1, 2), (2, 3), (1, 3), (4, 5), (5, 6), (4, 6)])
    assert clusters_of(ts.cluster(triangles, method=method, k=2)) == [{1, 2, 3}, {4, 5, 6}]
    graph = save(rows_of(awkward("disconnected", 0)))
    for k in (1, 3, 14, graph.node_count):
        result = ts.cluster(graph, method=method, k=k)
        assert len(clusters_of(result)) == k or any("too much alike" in s for s in result.summary)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_method_covers_awkward_graphs(save, family):
    network = awkward(family, 1).to_undirected()
    result = ts.cluster(save(rows_of(network)), method="all")
    assert len(result["methods"]) == len(get_args(ClusterMethod))
    best = nx.community.modularity(network, clusters_of(result))
    assert best == approx(max(result["methods"]["modularity"].to_pylist()), abs=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_kernighan_lin_is_balanced_and_no_worse_than_networkx(save, seed):
    network = awkward("33 nodes", seed, values=[1, 2, 5])
    groups = clusters_of(ts.cluster(save(rows_of(network)), method="kernighan-lin", k=3))
    assert list(map(len, groups)) == [11] * 3
    halves = clusters_of(ts.cluster(save(rows_of(network)), method="kernighan-lin", k=2))
    theirs = nx.community.kernighan_lin_bisection(network, weight="value", seed=seed)
    assert nx.cut_size(network, *halves, "value") <= nx.cut_size(network, *theirs, "value")


@pytest.mark.parametrize("method", LINKAGES)
def test_linkage_equals_scipys_on_rows_of_distances(karate, method):
    expected = hierarchy.linkage(np.array(as_igraph(karate).distances(), float), method)
    result = ts.cluster(karate, method=method, distance=4.5)
    assert result["dendrogram"]["distance"].to_pylist() == approx(expected[:, 2])
    assert len(clusters_of(result)) == 34 - np.argmax(expected[:, 2] > 4.5)


@pytest.mark.parametrize("method", ["kmeans", "average"])
def test_coordinates(write, method):
    places = write("node,x,y\n1,0,0\n2,9,9\n3,0,1\n4,9,8.5\n", "places.csv")
    options = {"node_data": places, "coordinates": ["x", "y"], "method": method, "k": 2}
    assert clusters_of(ts.cluster(write("1 2\n2 3\n3 4\n"), **options)) == [{1, 3}, {2, 4}]


def test_spectral_clustering_on_partitioned_links(read):
    network = nx.ring_of_cliques(3, 6)
    result = ts.cluster(read(rows_of(network), placement="partitioned"), method="spectral", k=3)
    assert clusters_of(result) == [set(range(at, at + 6)) for at in (0, 6, 12)]
    assert (len(result["bridges"]), by_name(result["quality"])["cut"]) == (3, 3)


def test_a_cave_is_its_members_local_cluster(save):
    graph = save(nx.connected_caveman_graph(2000, 5).edges)
    for node in range(100, 105):
        result = ts.cluster(graph, around=node)
        values = by_name(result["quality"])
        assert clusters_of(result) == [set(range(100, 105))]
        assert (values["fitness"], values["nodes_examined"] < 40) == (approx(81 / 110), True)


@pytest.mark.parametrize("seed", range(12))
def test_the_local_cluster_is_the_fittest_connected_set(save, seed):
    network = nx.connected_watts_strogatz_graph(12, 4, 0.5, seed=seed)

    def fitness_of(nodes):
        inside = network.subgraph(nodes)
        return nx.density(inside) * inside.size() / (inside.size() + nx.cut_size(network, nodes))

    sets = ({0, *rest} for n in range(12) for rest in itertools.combinations(range(1, 12), n))
    best = max(fitness_of(own) for own in sets if nx.is_connected(network.subgraph(own)))
    result = ts.cluster(save(network.edges), around=0)
    assert by_name(result["quality"])["fitness"] == approx(best) == fitness_of(*clusters_of(result))


@pytest.mark.parametrize("method", ["girvan-newman", "kmeans", "average"])
def test_a_costly_method_is_refused_at_once(tmp_path, method):
    ts.generate("gnm", nodes=20_000, out=tmp_path / "g.txt")
    graph = ts.read(tmp_path / "g.txt")
    with pytest.raises(ts.LimitError, match="--core, or use leiden"):
        ts.cluster(graph, method=method)


def test_a_single_cluster_ranks_last():
    result = ts.cluster(nx.complete_graph(8), method=["label-propagation", "kernighan-lin"], k=2)
    assert result.to_dict("ranking") == {"kernighan-lin": 4, "label-propagation": 0}
