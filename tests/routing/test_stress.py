import itertools

import igraph
import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csgraph

import topospectra as ts
from tests import naive
from tests.graphs import FAMILIES, awkward, by_link, four_cycles, links_of, rows_of, seeds
from topospectra.routing import loads as routed

WITH_LENGTHS = "src,dst,length"


@pytest.mark.parametrize("family", FAMILIES)
def test_equals_listing_every_path(read, running, family):
    for seed in seeds(running):
        graph = awkward(family, seed)
        result = ts.stress(read(rows_of(graph), directed=graph.is_directed()))
        loads, pairs = naive.stress(graph)
        table = result["stress"]
        assert by_link(table) == pytest.approx(loads, rel=1e-12)
        assert np.allclose(table["share"], table["stress"].to_numpy() / pairs)
        assert np.allclose(table["forward"], table["stress"].to_numpy() / (2 - graph.is_directed()))
        assert np.allclose(np.add(table["forward"], table["backward"]), table["stress"])
        assert result["routes"].select(["kind", "pairs", "hops"]).to_pydict() == {
            "kind": ["shortest", "unreachable"],
            "pairs": [pairs, len(graph) * (len(graph) - 1) - pairs],
            "hops": [round(sum(loads.values())), 0],
        }


@pytest.mark.parametrize("family", ["grid", "twins", "disconnected", "directed", "17 nodes"])
def test_lengths_tie_as_decimals_do(read, running, family):
    for seed in seeds(running):
        graph = awkward(family, seed, values=[0.1, 0.2, 0.3, 0.7])
        result = ts.stress(read(rows_of(graph), directed=graph.is_directed(), columns=WITH_LENGTHS))
        assert by_link(result["stress"]) == pytest.approx(naive.stress(graph)[0], rel=1e-12)
        assert result.run["stress"]["cost"] == "length"


@pytest.mark.parametrize(
    ("sketch", "loads"),
    [
        ("3-4 1-2 2-3", {(3, 4): 6, (1, 2): 6, (2, 3): 8}),
        ("1-2 2-2 2-3 7-8", {(1, 2): 4, (2, 3): 4, (7, 8): 2}),
        ("1-2:1 2-3:1 1-3:5 3-4:1", {(1, 2): 6, (2, 3): 8, (1, 3): 0, (3, 4): 6}),
    ],
)
def test_small_cases(read, sketch, loads):
    result = ts.stress(read(sketch, columns=WITH_LENGTHS if ":" in sketch else None))
    assert by_link(result["stress"]) == loads
    assert result.run["reading"]["self_loops"] == sketch.count("2-2")


def test_a_decimal_tie_holds_in_any_line_order(read):
    for links in itertools.permutations(["1-2:0.1", "2-3:0.2", "1-3:0.3"]):
        result = ts.stress(read(" ".join(links), columns=WITH_LENGTHS))
        assert by_link(result["stress"]) == {(1, 2): 3, (2, 3): 3, (1, 3): 1}


def test_a_weight_is_not_a_length(read):
    result = ts.stress(read("1-2:1 2-3:1 1-3:5"))
    assert set(by_link(result["stress"]).values()) == {2}
    assert "by hops (--routing). This routing ignores weights." in result.assumptions[0]


def test_path_counts_beyond_64_bits(read):
    loads = by_link(ts.stress(read(four_cycles(70)))["stress"])
    assert [loads[0, 1], loads[0, 2], loads[208, 210]] == pytest.approx([211] * 3)
    assert sum(loads.values()) == pytest.approx(2_087_680)


@pytest.mark.parametrize("directed", [False, True])
def test_path_counts_beyond_floating_point(read, directed):
    rows = four_cycles(1100)
    loads = by_link(ts.stress(read(rows, directed=directed))["stress"])
    matrix = nx.to_scipy_sparse_array(nx.DiGraph(rows))
    distances = csgraph.shortest_path(matrix, directed=directed)
    assert sum(loads.values()) == pytest.approx(distances[np.isfinite(distances)].sum(), rel=1e-9)
    assert loads[0, 1] == pytest.approx(1 + 3298 / 2 if directed else 3301, rel=1e-9)


def test_pairs_beyond_32_bits(read):
    table = ts.stress(read([(0, leaf) for leaf in range(1, 80_000)]))["stress"]
    assert set(table["stress"].to_pylist()) == {159_998}
    assert np.allclose(table["share"], 2.5e-5, rtol=1e-12, atol=0)


@pytest.mark.parametrize("memory", ["260k", "600k"])
def test_lanes_narrow_to_fit_the_memory(read, memory):
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(15, 20))
    loads = by_link(ts.stress(read(graph.edges, memory=memory))["stress"])
    halves = nx.edge_betweenness_centrality(graph, normalized=False)
    assert loads == pytest.approx({link: 2 * half for link, half in halves.items()}, rel=1e-12)


@pytest.mark.parametrize("name", ["konect/out.opsahl-powergrid", "konect/foodweb-baydry.konect"])
def test_real_graphs_equal_igraph(data, running, name):
    with ts.read(data / name, **running) as graph:
        links = links_of(graph)
        peer = igraph.Graph(links, directed=graph.directed).edge_betweenness()
        loads = dict(zip(links, np.multiply(peer, 2 - graph.directed), strict=True))
        assert by_link(ts.stress(graph)["stress"]) == pytest.approx(loads, rel=1e-10)


@pytest.mark.parametrize(("family", "lengths"), [("twins", None), ("disconnected", [1, 2])])
def test_a_graph_too_large_to_reduce(read, monkeypatch, family, lengths):
    monkeypatch.setattr(routed, "MOST_REDUCED_LINKS", 0)
    graph = awkward(family, 0, lengths)
    result = ts.stress(read(rows_of(graph), columns=lengths and WITH_LENGTHS))
    assert by_link(result["stress"]) == pytest.approx(naive.stress(graph)[0], rel=1e-12)


def test_sums_that_do_not_fit_go_to_disk(read):
    rows = nx.gnm_random_graph(200, 9000, seed=1, directed=True).edges
    tables = [
        ts.stress(read(rows, directed=True, memory=memory, threads=1), samples=50)["stress"]
        for memory in ("100k", "1G")
    ]
    for column in ("stress", "stderr"):
        assert by_link(tables[0], column) == pytest.approx(by_link(tables[1], column))
