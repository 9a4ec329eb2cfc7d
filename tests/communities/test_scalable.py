import itertools
import random
from collections import Counter

import igraph
import networkx as nx
import pytest

import topospectra as ts
from tests.graphs import FAMILIES, as_igraph, awkward, by_name, by_node, rows_of


@pytest.mark.parametrize(
    "running",
    ["local", pytest.param("spark", marks=[pytest.mark.spark, pytest.mark.slow])],
    indirect=True,
)
def test_finds_cliques(read):
    network = nx.disjoint_union_all([nx.complete_graph(size) for size in (9, 12, 7, 1)])
    network.add_edges_from([(8, 20), (19, 27)])
    result = ts.cluster(read(rows_of(network), placement="partitioned"), method="label-propagation")
    assert list(by_node(result["clusters"], "cluster").values()) == [1] * 9 + [0] * 12 + [2] * 7 + [
        3
    ]


def test_one_seed_gives_one_partition(sample):
    first, second = (ts.cluster(sample, method="label-propagation", seed=1) for _ in "ab")
    assert first["clusters"] == second["clusters"]


def test_one_label_does_not_flood_a_graph_whose_ids_follow_its_links(data):
    result = ts.cluster(data / "large/download.tsv.com-dblp.tar.bz2", method="label-propagation")
    assert result["clusters"]["cluster"].to_pylist().count(0) < len(result["clusters"]) / 5


@pytest.mark.parametrize("seed", range(5))
def test_leiden_finds_the_optimum_of_karate(karate, seed):
    assert by_name(ts.cluster(karate, seed=seed)["quality"])["modularity"] > 0.41978


def test_leiden_is_close_to_igraphs_and_its_clusters_are_connected(data):
    graph = ts.read(data / "caida/20250901.as-rel2.txt.bz2")
    result, oracle = ts.cluster(graph), as_igraph(graph)
    igraph.set_random_number_generator(random.Random(0))
    theirs = oracle.community_leiden("modularity", n_iterations=4).modularity
    ours = igraph.VertexClustering(oracle, result["clusters"]["cluster"].to_pylist())
    assert by_name(result["quality"])["modularity"] == pytest.approx(ours.modularity)
    assert ours.modularity > theirs - 0.005
    assert all(part.is_connected() for part in ours.subgraphs())


def undirected_cases(values):
    for family, seed in itertools.product(FAMILIES, range(3)):
        if not (network := awkward(family, seed, values)).is_directed():
            yield network


@pytest.mark.parametrize("values", [None, [0.001, 1, 30]])
@pytest.mark.parametrize("resolution", [0.5, 1, 3])
def test_leiden_leaves_connected_clusters_of_which_no_two_gain_by_merging(values, resolution):
    for network in undirected_cases(values):
        nx.set_edge_attributes(network, nx.get_edge_attributes(network, "value"), "weight")
        labels = ts.cluster(network, resolution=resolution).to_dict("clusters")
        clusters = nx.utils.groups(labels)
        assert all(nx.is_connected(network.subgraph(nodes)) for nodes in clusters.values())
        total = 2 * network.size("weight")
        for pair in {(labels[a], labels[b]) for a, b in network.edges if labels[a] != labels[b]}:
            one, other = map(clusters.get, pair)
            volumes = nx.volume(network, one, "weight") * nx.volume(network, other, "weight")
            assert nx.cut_size(network, one, other, "weight") <= resolution * volumes / total + 1e-9


def test_a_link_of_weight_zero_ties_nothing_together(read):
    triangles = [(0, 1, 1), (1, 2, 1), (0, 2, 1), (3, 4, 1), (4, 5, 1), (3, 5, 1)]
    clusters = ts.cluster(read([*triangles, (2, 3, 0), (5, 6, 0)])).to_dict("clusters")
    assert list(clusters.values()) == [0, 0, 0, 1, 1, 1, 2]


def test_each_node_ends_with_a_most_common_label_around_it():
    for network in undirected_cases(None):
        labels = ts.cluster(network, method="label-propagation").to_dict("clusters")
        for node in network:
            votes = Counter(labels[other] for other in network[node])
            assert votes[labels[node]] == max(votes.values(), default=0)
