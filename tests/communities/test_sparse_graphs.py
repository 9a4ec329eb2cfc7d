"""Graphs with hubs and weakly attached sets, on which the textbook methods degenerate."""

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import adjusted_rand_score

import topospectra as ts
from tests.graphs import clusters_of
from topospectra.commands.study_settings import SPECTRAL_METHODS


@pytest.fixture(scope="module")
def blocks_with_tails():
    """Two planted blocks of 150 nodes, and four paths that hang from them."""
    network = nx.Graph(nx.random_partition_graph([150, 150], 0.08, 0.008, seed=0).edges)
    for tail in range(4):
        nx.add_path(network, [80 * tail, *range(300 + 8 * tail, 308 + 8 * tail)])
    return network


@pytest.mark.parametrize("method", SPECTRAL_METHODS)
def test_regularization_recovers_blocks_behind_dangling_paths(blocks_with_tails, method):
    def score_blocks(result):
        labels = result["clusters"]["cluster"].to_numpy()[:300]
        return adjusted_rand_score(np.arange(300) // 150, labels)

    result = ts.cluster(blocks_with_tails, method=method, k=2)
    assert score_blocks(result) > 0.9
    assert "regularized" in " ".join(result.summary)
    plain = ts.cluster(blocks_with_tails, method=method, k=2, regularization=0)
    assert score_blocks(plain) < 0.1


def test_many_small_components_do_not_hide_the_blocks(blocks_with_tails):
    network = blocks_with_tails.copy()
    pairs = [{node, node + 1} for node in range(1000, 1080, 2)]
    network.add_edges_from(map(tuple, pairs))
    result = ts.cluster(network, method="spectral")
    assert clusters_of(result)[-len(pairs) :] == pairs
    assert result.to_dict("quality")["modularity"] > 0.4


@pytest.mark.parametrize("method", SPECTRAL_METHODS)
def test_a_grid_keeps_the_fiedler_cut(method):
    network = nx.convert_node_labels_to_integers(nx.grid_2d_graph(20, 6))
    result = ts.cluster(network, method=method, k=2)
    assert clusters_of(result) == [set(range(60)), set(range(60, 120))]
    assert "regularized" not in " ".join(result.summary)


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("20250901.as-rel2.txt.bz2", "spectral"),
        ("20020101.as-rel.txt", "spectral-symmetric"),
        ("20020101.as-rel.txt", "spectral-unnormalized"),
    ],
)
def test_spectral_partition_of_an_as_graph_is_useful(data, name, method):
    result = ts.cluster(data / "caida" / name, method=method, k=6)
    labels = result["clusters"]["cluster"].to_numpy()
    assert result.to_dict("quality")["modularity"] > 0.35
    assert np.bincount(labels).max() < 0.7 * len(labels)


def test_two_clusters_of_a_large_star():
    """Merging the leaves one at a time would take 4e10 steps."""
    count = 200_000
    star = pa.table({"src": np.zeros(count, int), "dst": np.arange(1, count + 1)})
    labels = ts.cluster(star, k=2)["clusters"]["cluster"].to_numpy()
    assert np.bincount(labels).tolist() == [count, 1]
    assert labels[0] == 0
