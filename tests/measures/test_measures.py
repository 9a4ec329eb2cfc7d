import math
import warnings

import igraph
import networkx as nx
import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.sparse import csgraph

import topospectra as ts
from tests.graphs import FAMILIES, as_igraph, awkward, by_name, by_node, rows_of
from topospectra.kernels.distances import UNREACHED
from topospectra.measures.distances import search_from
from topospectra.routing.rulers import hop_ruler


def check_against_igraph(graph):
    result, oracle = ts.measure(graph), as_igraph(graph)
    ours, nodes = by_name(result["measures"]), result["nodes"].to_pydict()
    plain = oracle.as_undirected()
    giant = plain.components().giant()
    expected = {
        "density": oracle.density(),
        "components": len(plain.components()),
        "strong_components": len(oracle.components()),
        "biconnected_components": len(plain.biconnected_components()),
        "bridges": len(plain.bridges()),
        "min_cut": giant.edge_connectivity(),
        "transitivity": plain.transitivity_undirected(),
        "assortativity": oracle.assortativity_degree(),
        "girth": plain.girth(),
        "mean_distance": oracle.average_path_length(),
        "diameter": oracle.diameter(),
    }
    expected = {name: value if math.isfinite(value) else None for name, value in expected.items()}
    assert {name: ours[name] for name in expected} == approx(expected)
    assert nodes["core"] == plain.coreness()
    assert nodes["eccentricity"] == oracle.eccentricity(mode="out")
    assert np.flatnonzero(nodes["cut_node"]).tolist() == sorted(plain.articulation_points())
    counts = [count * (2 - graph.directed) for *_, count in oracle.path_length_hist().bins()]
    assert result["distances"]["pairs"].to_pylist() == counts
    if not graph.directed:
        assert nodes["clustering"] == approx(plain.transitivity_local_undirected(mode="zero"))
    if not graph.has_relationships and not any("not unique" in note for note in result.summary):
        weights = "weight" if graph.weighted else None
        with warnings.catch_warnings(action="ignore"):
            scores = (oracle.hub_score(weights), oracle.authority_score(weights))
        assert np.array([nodes["hub"], nodes["authority"]]) == approx(np.array(scores), abs=1e-6)
    return result


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(4))
def test_equal_igraph_and_a_dense_spectrum(write, family, seed):
    network = awkward(family, seed)
    path = write("".join(f"{a} {b}\n" for a, b in rows_of(network)))
    ours = by_name(check_against_igraph(ts.read(path, directed=network.is_directed()))["measures"])
    plain = network.to_undirected()
    values = nx.normalized_laplacian_spectrum(plain)
    assert ours["eigenvalue_one_multiplicity"] == np.sum(np.abs(values - 1) < 1e-9)
    giant = plain.subgraph(max(nx.connected_components(plain), key=len))
    assert ours["spectral_gap"] == approx(nx.normalized_laplacian_spectrum(giant)[1])


@pytest.mark.parametrize(
    "name",
    [
        *("classics/karate.gml.zip", "classics/lesmiserables.gml.zip", "classics/football.gml"),
        *("classics/power.gml.zip", "classics/email-Eu-core.txt", "snap/as20000102.txt"),
        *("caida/19980101.as-rel.txt.bz2", "topozoo/Geant2012.graphml", "mtx/chesapeake.mtx"),
    ],
)
def test_equal_igraph_on_real_graphs(data, name):
    check_against_igraph(ts.read(data / name))


@pytest.mark.parametrize("name", ["caida/20020101.as-rel.txt", "caida/20250901.as-rel2.txt.bz2"])
def test_snapshots(data, expected, name):
    only = ["components", "cores", "triangles", "assortativity", "distances"]
    ours, theirs = by_name(ts.measure(data / name, only=only)["measures"]), expected[name]
    assert len(shared := ours.keys() & theirs.keys()) >= 7
    assert {key: ours[key] for key in shared} == approx({key: theirs[key] for key in shared})
    assert ours["mean_distance"] * ours["reachable_pairs"] == approx(theirs["stress_total"], abs=1)


@pytest.mark.spark
@pytest.mark.parametrize("family", ["core with trees", "directed"])
def test_spark_agrees_with_local(spark, write, family):
    network = awkward(family, 0)
    path = write("".join(f"{a} {b}\n" for a, b in rows_of(network)))
    options = {"also": ["colouring", "spanning_tree"], "directed": network.is_directed()}
    ours = ts.measure(path, engine="spark", partitions=2, **options)
    local = ts.measure(path, engine="local", **options)
    assert by_name(ours["measures"]) == approx(by_name(local["measures"]))
    for name, column in local["nodes"].to_pydict().items():
        assert ours["nodes"][name].to_pylist() == approx(column, abs=1e-7)


@pytest.mark.parametrize("case", ["dir", "undir", "example-directed", "example-undirected"])
@pytest.mark.parametrize("measure", ["bfs", "lcc", "wcc"])
def test_graphalytics(data, write, case, measure):
    folder = data / "graphalytics" / ("example" if "example" in case else measure)
    answer = f"{case}-{measure.upper() if 'example' in case else 'output'}"
    lines = [line.split() for line in (folder / f"{case}-input").read_text().splitlines() if line]
    text = "".join(f"{tail} {head}\n" for tail, *heads in lines for head in heads or [tail])
    graph = ts.read(write(text), directed="undir" not in case)
    rows = sorted(np.loadtxt(folder / answer).tolist())
    expected = np.array(rows)[:, 1]
    nodes = ts.measure(graph, only=["components", "triangles"])["nodes"]
    if measure == "lcc":
        assert nodes["clustering"].to_pylist() == approx(expected, abs=1e-4)
    elif measure == "wcc":
        same = [np.equal.outer(own, own) for own in (expected, nodes["component"].to_numpy())]
        assert np.array_equal(*same)
    else:
        root, is_reached = np.flatnonzero(expected == 0), expected < 1e18
        counts = np.bincount(expected[is_reached].astype(int))
        assert search_from(graph, root)[0].ravel().tolist() == counts.tolist()
        csr = as_igraph(graph).get_adjacency_sparse()
        hops = hop_ruler(csr.indptr, csr.indices)(root)[0]
        assert hops.tolist() == np.where(is_reached, expected, UNREACHED).tolist()


@pytest.mark.parametrize("roots", [1, 5, 64])
def test_hops_through_narrow_and_wide_frontiers(roots):
    """A path leads into a random graph, and another leads out of it."""
    network = nx.gnm_random_graph(600, 1500, seed=roots, directed=True)
    nx.add_path(network, [*range(600, 700), 0])
    nx.add_path(network, [1, *range(700, 800)])
    csr, chosen = nx.to_scipy_sparse_array(network), np.arange(690, 690 - roots, -1)
    expected = csgraph.shortest_path(csr, indices=chosen, unweighted=True)
    hops = hop_ruler(csr.indptr, csr.indices)(chosen)
    assert np.array_equal(hops, np.where(np.isfinite(expected), expected, UNREACHED))


def test_a_long_path_takes_several_batches_and_many_depths(read):
    result = ts.measure(read([(n, n + 1) for n in range(1199)]), only="distances")
    assert result["distances"]["pairs"].to_pylist() == list(range(2398, 0, -2))
    assert result["nodes"]["eccentricity"].to_pylist() == [max(n, 1199 - n) for n in range(1200)]


def test_sampled_distances_have_an_honest_error(sample):
    graph = ts.read(sample)
    exact = by_name(ts.measure(graph, only="distances")["measures"])["mean_distance"]
    runs = [ts.measure(graph, only="distances", samples=768, seed=seed) for seed in range(60)]
    values = [by_name(run["measures"]) for run in runs]
    scores = [(own["mean_distance"] - exact) / own["mean_distance_stderr"] for own in values]
    assert (abs(np.mean(scores)) < 0.4, 0.7 < np.std(scores) < 1.5) == (True, True)
    assert ("diameter" in values[0], runs[0]["nodes"]["eccentricity"].null_count) == (False, 732)


def test_bow_tie(read):
    graph = read("1>2 2>3 3>1 4>1 3>5 4>6 6>5 4>7 8>5 9>7 10>11")
    parts = list(by_node(ts.measure(graph, only="bow_tie")["nodes"], "bow_tie").values())
    assert parts == ["core"] * 3 + ["in", "out", "tubes"] + ["tendrils"] * 3 + ["disconnected"] * 2


@pytest.mark.parametrize("seed", range(12))
def test_cuts_cliques_colours_and_trees(write, seed):
    rng = np.random.default_rng(seed)
    network = nx.random_partition_graph([45, 40], 0.2 + seed / 17, 0.002, seed)
    network.add_edge(0, 84)
    nx.set_edge_attributes(network, {e: int(rng.integers(5)) for e in network.edges}, "weight")
    graph = ts.read(write("".join(f"{a} {b} {w}\n" for a, b, w in rows_of(network))))
    result, oracle = (
        ts.measure(graph, also=["clique", "colouring", "spanning_tree"]),
        as_igraph(graph),
    )
    values, nodes = by_name(result["measures"]), result["nodes"].to_pydict()
    members = np.flatnonzero(nodes["in_clique"])
    assert values["clique"] == values["clique_at_most"] == len(members) == oracle.clique_number()
    assert oracle.subgraph(members).density() == 1
    assert all(nodes["colour"][a] != nodes["colour"][b] for a, b in network.edges)
    assert values["spanning_tree_cost"] == nx.minimum_spanning_tree(network).size("weight")
    assert len(result["spanning_tree"]) == 84
    assert values["min_cut"] == oracle.edge_connectivity()
    cut = ts.measure(graph, only="min_cut", between=[1, 2])["min_cut"]
    assert len(cut) == oracle.edge_connectivity(1, 2)
    network.remove_edges_from(zip(*cut.to_pydict().values(), strict=True))
    assert not nx.has_path(network, 1, 2)


def test_a_clique_search_that_runs_out_of_time_gives_bounds(tmp_path):
    ts.generate("gnp", nodes=400, parameters="p=0.9", out=tmp_path / "g.txt")
    graph = ts.read(tmp_path / "g.txt")
    result = ts.measure(graph, only="clique", time_limit=0.05)
    values, members = by_name(result["measures"]), np.flatnonzero(result["nodes"]["in_clique"])
    assert 30 < values["clique"] == len(members) < values["clique_at_most"] < 200
    assert as_igraph(graph).subgraph(members).density() == 1


@pytest.mark.parametrize(("name", "girth"), [("Petersen", 5), ("Heawood", 6), ("McGee", 7)])
def test_girth_of_cages(write, name, girth):
    text = "".join(f"{a} {b}\n" for a, b in igraph.Graph.Famous(name).get_edgelist())
    assert by_name(ts.measure(write(text), only="girth")["measures"])["girth"] == girth


def test_small_worldness_is_one_for_a_random_graph(tmp_path):
    ts.generate("gnp", nodes=3000, degree=20, out=tmp_path / "g.txt")
    values = by_name(ts.measure(tmp_path / "g.txt", only=["small_world", "distances"])["measures"])
    assert values["random_mean_distance"] == approx(values["mean_distance"], rel=0.02)
    assert values["small_worldness"] == approx(1, abs=0.1)


def test_exponents(data):
    values = by_name(ts.measure(data / "caida/20020101.as-rel.txt", only="exponents")["measures"])
    found = (values["rank_exponent"], values["eigenvalue_exponent"])
    assert found == approx((-0.7527, -0.5174), abs=1e-4)


def test_the_hop_exponent_of_a_ring_is_about_one(write):
    path = write("".join(f"{n} {(n + 1) % 500}\n" for n in range(500)))
    assert by_name(ts.measure(path, only="distances")["measures"])["hop_exponent"] == approx(
        1, 0.03
    )


def test_what_does_not_fit_is_left_out_unless_it_is_asked_for(sample):
    graph = ts.read(sample, memory="200K")
    assert any(note.startswith("girth is left out") for note in ts.measure(graph).summary)
    with pytest.raises(ts.LimitError, match="the girth would need"):
        ts.measure(graph, only="girth")
