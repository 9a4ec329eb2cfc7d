import networkx as nx
import numpy as np
import pytest
from scipy.sparse.linalg import eigsh

import topospectra as ts
from tests import naive
from tests.graphs import FAMILIES, awkward, by_node, rows_of, seeds, vectors_of

MATRICES = ["adjacency", "normalized", "similarity"]


def check(graph, network, k, matrix, all_components=False):
    nodes, dense = naive.spectral_matrix(network, matrix, all_components)
    k = min(k, len(nodes))
    result = ts.spectrum(graph, k=k, matrix=matrix, all_components=all_components)
    wanted = np.sort(np.linalg.eigvals(dense).real)[::-1]
    values, vectors = result["eigenvalues"]["eigenvalue"].to_numpy(), vectors_of(result)
    assert result["eigenvectors"]["node"].to_pylist() == list(nodes)
    assert values == pytest.approx(wanted[:k], abs=1e-8 * wanted[0])
    assert np.abs(dense.T @ vectors - vectors * values).max() <= 1e-6 * wanted[0]
    assert np.linalg.norm(vectors, axis=0) == pytest.approx(1)
    assert np.linalg.matrix_rank(vectors, tol=1e-3) == k
    assert np.all(vectors.max(axis=0) >= -0.999 * vectors.min(axis=0))
    details = result.run["spectrum"]
    assert details["largest_residual"] <= 1e-8
    assert details["nodes_left_out"] == len(network) - len(nodes)
    assert details["cuts_tie"] == (k < len(nodes) and wanted[k - 1] - wanted[k] < 1e-9 * wanted[0])
    return details


@pytest.mark.parametrize("family", FAMILIES)
def test_equals_a_dense_solver(read, running, family):
    for seed in seeds(running):
        is_weighted = (seed + len(family)) % 2 and "directed" not in family
        network = awkward(family, seed, [0.5, 1, 30] if is_weighted else None)
        graph = read(rows_of(network), directed=network.is_directed())
        for matrix in MATRICES:
            check(graph, network, 1 + 3 * seed, matrix, all_components=seed % 3 == 1)


HARD = {
    "star": lambda: nx.star_graph(300),
    "clique": lambda: nx.complete_graph(120),
    "complete bipartite": lambda: nx.complete_bipartite_graph(60, 90),
    "long path": lambda: nx.path_graph(900),
    "hypercube": lambda: nx.hypercube_graph(8),
    "many triangles": lambda: nx.disjoint_union_all([nx.cycle_graph(3)] * 80),
    "pendant paths": lambda: nx.Graph(
        [(0, a) for a in range(1, 200)] + [(a, -a) for a in range(1, 200)]
    ),
    "cliques on a ring": lambda: nx.connected_caveman_graph(40, 8),
    "scale-free": lambda: nx.barabasi_albert_graph(600, 2, seed=1),
    "dense": lambda: nx.gnp_random_graph(300, 0.5, seed=1),
}


@pytest.mark.parametrize("name", HARD)
def test_repeated_and_crowded_eigenvalues(read, running, name):
    network = nx.convert_node_labels_to_integers(HARD[name]())
    graph = read(network.edges)
    for matrix in MATRICES:
        for k in (1, 5, 20):
            assert check(graph, network, k, matrix, all_components=True)["products"] > 1


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_the_size_of_the_weights_is_of_no_matter(read, scale):
    network = awkward("65 nodes", 0, [scale, 3 * scale, 1000 * scale])
    for matrix in MATRICES:
        check(read(rows_of(network)), network, 4, matrix)


def test_a_star_does_not_oscillate(read):
    result = ts.spectrum(read("1-2 1-3 1-4 1-5"), k=1, matrix="adjacency")
    assert result["eigenvalues"]["eigenvalue"].to_pylist() == pytest.approx([2])
    assert vectors_of(result)[:, 0] == pytest.approx([2**-0.5] + [8**-0.5] * 4)


def test_finds_each_copy_of_an_eigenvalue(read):
    result = ts.spectrum(read("0-1 1-2 0-3 3-4 0-5 5-6"), k=3, matrix="adjacency")
    assert result["eigenvalues"]["eigenvalue"].to_pylist() == pytest.approx([2, 1, 1])


def test_says_when_k_cuts_a_tie(read):
    graph = read("1-2 2-3 3-4 4-5 5-6 6-1")
    for k in range(2, 7):
        result = ts.spectrum(graph, k=k, matrix="adjacency")
        values = result["eigenvalues"]["eigenvalue"].to_pylist()
        assert values == pytest.approx([2, 1, 1, -1, -1, -2][:k])
        assert ("cuts a tie" in " ".join(result.summary)) == (k in (2, 4))


def test_the_lowest_id_settles_a_tied_sign(read):
    for seed, sketch in enumerate(["1-2 2-3", "3-2 2-1"]):
        table = ts.spectrum(read(sketch), matrix="adjacency", seed=seed)["eigenvectors"]
        assert by_node(table, "v2") == pytest.approx({1: 2**-0.5, 2: 0, 3: -(2**-0.5)})


def test_similarity_relates_customers_of_one_provider(write, running):
    path = write("1|11|-1\n1|12|-1\n2|12|-1\n2|13|-1\n3|14|-1\n")
    result = ts.spectrum(path, matrix="similarity", **running)
    assert by_node(result["eigenvectors"], "v1") == pytest.approx(
        {11: 6**-0.5, 12: 2 * 6**-0.5, 13: 6**-0.5}
    )
    assert "leaves out 4 nodes" in " ".join(result.summary)


def test_refusals(read):
    graph = read(nx.path_graph(500).edges, memory="400k")
    with pytest.raises(ts.ConvergenceError, match="did not converge"):
        ts.spectrum(graph, k=2, max_iterations=10)
    with pytest.raises(ts.UsageError, match="500 nodes"):
        ts.spectrum(graph, k=501)
    with pytest.raises(ts.LimitError, match="--memory"):
        ts.spectrum(graph, k=100)


@pytest.mark.parametrize("k", [1, 10])
def test_a_large_clustered_graph_is_ordered_by_cluster_and_solved_alike(tmp_path, k):
    blocks = {"blocks": 70, "p_in": 0.008, "p_out": 2e-5}
    ts.generate("planted-partition", nodes=70_000, parameters=blocks, out=tmp_path / "g.parquet")
    graph = ts.read(tmp_path / "g.parquet", threads=2)
    result, matrix = ts.spectrum(graph, k=k, matrix="adjacency"), ts.to_scipy(graph)
    values, vectors = result["eigenvalues"]["eigenvalue"].to_numpy(), vectors_of(result)
    assert graph.derived("local clusters", lambda: None) is not None
    assert values == pytest.approx(eigsh(matrix, k, which="LA", tol=1e-9, ncv=80, rng=0)[0][::-1])
    assert np.linalg.norm(matrix @ vectors - vectors * values, axis=0).max() < 1e-6
