"""Weights that span many orders of magnitude, or lie at the ends of float64."""

import random
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import topospectra as ts
from tests import naive
from tests.graphs import awkward, by_node, rows_of, vectors_of

EXTREME_SCALES = [2.0**1020, 2.0**500, 2.0**-500, 2.0**-1070]


def assign_weights(network, draw_weight):
    for link in network.edges:
        network.edges[link]["weight"] = draw_weight()
    return network


def get_eigenvalues(graph, **options):
    return ts.spectrum(graph, **options)["eigenvalues"]["eigenvalue"].to_numpy()


def count_eigenvalues_below(network, bound, unnormalized):
    """Count the negative pivots of L - bound * M in exact arithmetic (Sylvester's law)."""
    rows = {
        node: {other: -Fraction(link["weight"]) for other, link in network[node].items()}
        for node in network
    }
    for node, row in rows.items():
        strength = -sum(row.values())
        row[node] = strength - Fraction(bound) * (1 if unnormalized else strength)
    count = 0
    while rows:
        row = rows.pop(node := min(rows, key=lambda node: len(rows[node])))
        pivot = row.pop(node)
        count += pivot < 0
        for first in row:
            factor = rows[first].pop(node) / pivot
            for second, value in row.items():
                rows[first][second] = rows[first].get(second, 0) - factor * value
    return count


def assert_lowest_eigenvalues(network, actual, unnormalized, tolerance=1e-8):
    nullity = nx.number_connected_components(network)
    assert actual[:nullity].tolist() == [0] * nullity
    for index, value in enumerate(actual[nullity:], nullity):
        assert count_eigenvalues_below(network, value * (1 - tolerance), unnormalized) <= index
        assert count_eigenvalues_below(network, value * (1 + tolerance), unnormalized) > index


NETWORKS = {
    "small": lambda: nx.petersen_graph(),
    "ring": lambda: nx.cycle_graph(120),
    "tree": lambda: nx.random_labeled_tree(150, seed=1),
    "hubs": lambda: nx.barabasi_albert_graph(50, 2, seed=1),
    "two components": lambda: nx.disjoint_union(nx.ladder_graph(25), nx.star_graph(30)),
}


@pytest.mark.parametrize("unnormalized", [True, False])
@pytest.mark.parametrize("name", NETWORKS)
def test_laplacian_eigenvalues_are_accurate_with_weights_from_1_to_1e9(name, unnormalized):
    rng = random.Random(0)
    for draw_weight in (lambda: rng.choice([1, 10**9]), lambda: round(10 ** rng.uniform(0, 9))):
        network = assign_weights(NETWORKS[name](), draw_weight)
        options = {"matrix": "laplacian", "unnormalized": unnormalized, "all_components": True}
        assert_lowest_eigenvalues(network, get_eigenvalues(network, k=4, **options), unnormalized)


def test_laplacian_eigenvectors_beside_one_heavy_link(read):
    network = assign_weights(nx.cycle_graph(200), lambda: 1)
    network.edges[0, 1]["weight"] = 10**9
    result = ts.spectrum(read(rows_of(network)), matrix="laplacian", unnormalized=True, k=3)
    values, vectors = result["eigenvalues"]["eigenvalue"].to_numpy(), vectors_of(result)
    assert_lowest_eigenvalues(network, values, unnormalized=True)
    expected = np.linalg.eigh(nx.laplacian_matrix(network).toarray())[1][:, :3]
    assert np.abs(expected.T @ vectors) == pytest.approx(np.eye(3), abs=0.02)
    assert not result.run["spectrum"]["cuts_tie"]


def test_laplacian_without_memory_to_factorize_is_accurate_or_stops():
    network = assign_weights(nx.barabasi_albert_graph(300, 2, seed=0), lambda: 1)
    options = {"matrix": "laplacian", "unnormalized": True, "k": 3, "threads": 1, "memory": "250k"}
    network.edges[0, 1]["weight"] = 10**4
    expected = np.linalg.eigvalsh(nx.laplacian_matrix(network).toarray())[:3]
    assert get_eigenvalues(network, **options) == pytest.approx(expected, rel=1e-6, abs=1e-10)
    network.edges[0, 1]["weight"] = 10**12
    with pytest.raises(ts.ConvergenceError, match=r"12 orders of magnitude.*--unweighted"):
        ts.spectrum(network, max_iterations=2000, **options)


def test_laplacian_stops_if_float64_cannot_resolve_the_lowest_eigenvalues(write):
    with pytest.raises(ts.ConvergenceError, match="40 orders of magnitude"):
        ts.spectrum(write("1 2 1e40\n2 3 1\n3 4 1e40\n"), matrix="laplacian", unnormalized=True)


def test_adjacency_eigenvalues_beside_one_heavy_link_are_accurate_or_stop():
    network = assign_weights(nx.barabasi_albert_graph(200, 2, seed=0), lambda: 1)
    for weight in (1e3, 1e9):
        network.edges[0, 1]["weight"] = weight
        expected = np.linalg.eigvalsh(nx.to_numpy_array(network))[::-1][:3]
        try:
            actual = get_eigenvalues(network, matrix="adjacency", k=3, max_iterations=2000)
        except ts.ConvergenceError:
            assert weight == 1e9
        else:
            assert actual == pytest.approx(expected, rel=1e-5)


def test_spectral_gap_is_accurate_across_a_light_link():
    network = assign_weights(nx.barbell_graph(20, 0), lambda: 10**12)
    network.edges[19, 20]["weight"] = 1
    gap = ts.measure(network, only="spectral_gap").to_dict("measures")["spectral_gap"]
    assert_lowest_eigenvalues(network, np.array([0, gap]), unnormalized=False)


def scale_network(network, scale):
    scaled = network.copy()
    for *_, link in scaled.edges(data=True):
        link["weight"] = link.pop("value") * scale
    return scaled


@pytest.mark.parametrize("scale", EXTREME_SCALES)
def test_spectra_do_not_depend_on_the_unit_of_weight(scale):
    network = awkward("65 nodes", 0, [1, 2, 3])
    graph = ts.read(scale_network(network, scale))
    for matrix in ("normalized", "similarity", "adjacency"):
        expected = np.sort(np.linalg.eigvals(naive.spectral_matrix(network, matrix)[1]).real)[::-1]
        expected *= scale if matrix == "adjacency" else 1
        actual = get_eigenvalues(graph, matrix=matrix, k=3)
        assert actual == pytest.approx(expected[:3], rel=1e-7, abs=1e-323)
    expected = np.linalg.eigvalsh(nx.laplacian_matrix(network, weight="value").toarray())[1:3]
    actual = get_eigenvalues(graph, matrix="laplacian", unnormalized=True, k=3)[1:]
    assert actual == pytest.approx(expected * scale, rel=1e-7, abs=1e-323)


@pytest.mark.parametrize("scale", EXTREME_SCALES)
def test_measures_do_not_depend_on_the_unit_of_weight(scale):
    network = awkward("directed", 0, [1, 2, 3])
    names = ["hubs", "spectral_gap", "eigenvalue_one"]
    actual, expected = (ts.measure(scale_network(network, s), only=names) for s in (scale, 1))
    assert actual.to_dict("measures") == pytest.approx(expected.to_dict("measures"))
    for column in ("hub", "authority"):
        scores = by_node(expected["nodes"], column)
        assert by_node(actual["nodes"], column) == pytest.approx(scores, abs=1e-7)


@pytest.mark.parametrize("scale", EXTREME_SCALES)
def test_clusters_do_not_depend_on_the_unit_of_weight(scale):
    network = awkward("17 nodes", 0, [1, 2, 3])
    methods = ["leiden", "girvan-newman", "kernighan-lin", "spectral-unnormalized", "average"]
    actual, expected = (ts.cluster(scale_network(network, s), method=methods) for s in (scale, 1))
    modularities = expected["methods"]["modularity"].to_pylist()
    assert actual["methods"]["modularity"].to_pylist() == pytest.approx(modularities)
    cut = expected.to_dict("quality")["cut"] * scale
    assert actual.to_dict("quality")["cut"] == (cut if cut < np.inf else None)


def test_results_outside_float64_are_errors(write):
    star = write("".join(f"0 {leaf} 1e308\n" for leaf in range(1, 10)))
    with pytest.raises(ts.DataError, match=r"eigenvalue is above 1\.8e308"):
        ts.spectrum(star, matrix="adjacency")
    with pytest.raises(ts.DataError, match="spanning tree's weights add up to"):
        ts.measure(star, only="spanning_tree")
    with pytest.raises(ts.DataError, match="too wide a range"):
        ts.spectrum(write("1 2 1e300\n2 3 1e-300\n"))


@pytest.mark.parametrize("command", [ts.pagerank, ts.spectrum, ts.cluster])
def test_repeated_links_whose_sum_overflows_are_an_error(write, command):
    with pytest.raises(ts.DataError, match="add up to"):
        command(write("1 2 1e308\n1 2 1e308\n2 3 1\n"))
