"""Each model against its definition, or what follows from it."""

import itertools
import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

from topospectra.models import pairs, plane
from topospectra.models.pairs import some_of
from topospectra.models.registry import configured
from topospectra.structure.power_laws import Histogram, fit_power_law


def shares(degrees):
    return np.bincount(degrees) / len(degrees)


def exponent(degrees, xmin):
    return fit_power_law(Histogram.of(np.array(degrees)), xmin).alpha


def clustering(graph):
    return graph.transitivity_avglocal_undirected(mode="zero")


def test_pairs_are_found_where_doubles_run_out():
    high = np.array([1, 2, 2**30 + 7, 2**31 - 2])
    for low in (0 * high, high - 1):
        assert pairs.pairs_at(high * (high - 1) // 2 + low).T.tolist() == [[*low], [*high]]


@pytest.mark.parametrize("name", ["gnp", "gnm", "waxman-2"])
def test_uniform_graphs_have_poisson_degrees(draw, name):
    graph = draw(name, nodes=50_000, degree=3)
    assert (graph.vcount(), graph.is_simple()) == (50_000, True)
    assert shares(graph.degree())[:6] == approx(stats.poisson.pmf(range(6), 3), rel=0.05)


def test_gnm_is_uniform_over_graphs(draw):
    seen = Counter(tuple(draw("gnm", seed, nodes=4, m=2).get_edgelist()) for seed in range(600))
    assert len(seen) == 15
    assert stats.chisquare(list(seen.values())).pvalue > 0.01


def test_a_degree_sequence_is_met_and_mixed(draw):
    degrees = [30, 20, 10, 0] + [3] * 200 + [1] * 50
    graph = draw("degree-sequence", degrees=degrees)
    assert (graph.degree(), graph.is_simple()) == (degrees, True)
    # Havel and Hakimi's regular graph, before any switch, is full of triangles.
    assert clustering(draw("degree-sequence", nodes=3000, degree=6)) < 0.01


def test_degree_sequences_are_refused_exactly_when_no_graph_has_them():
    for degrees in itertools.combinations_with_replacement(range(6), 5):
        try:
            is_accepted = bool(configured("degree-sequence", {"degrees": degrees}))
        except ValueError:
            is_accepted = False
        assert is_accepted == nx.is_graphical(degrees)


def test_plrg(draw):
    wanted, rng = [5, 3, 3, 2, 1, 1, 1], np.random.default_rng(0)
    assert (
        np.bincount(configured("plrg", {"degrees": wanted}).links(rng).ravel()).tolist() == wanted
    )
    counts = np.bincount(np.bincount(configured("plrg", {}, nodes=50_000).links(rng).ravel()))
    assert (counts.sum(), counts[2] / counts[4]) == (50_000, approx(2**2.2, rel=0.01))
    giants = [draw("plrg", nodes=50_000, exponent=b).components().giant().vcount() for b in (3, 4)]
    assert giants[0] > 5000 > 200 > giants[1]


def test_planted_partition(draw):
    graph = draw("planted-partition", nodes=1003, blocks=4, p_in=0.2, p_out=0.01)
    blocks = np.array(graph.get_edgelist()) * 4 // 1003
    inside = 3 * 251 * 125 + 250 * 249 / 2
    assert graph.is_simple()
    assert np.sum(blocks[:, 0] == blocks[:, 1]) == approx(0.2 * inside, rel=0.02)
    assert np.sum(blocks[:, 0] != blocks[:, 1]) == approx(0.01 * (1003 * 501 - inside), rel=0.05)


@pytest.mark.parametrize(
    ("name", "parameters", "chance"),
    [
        ("waxman", {"alpha": 0.3, "beta": 0.15}, lambda d: 0.3 * np.exp(-d / 0.15 / 2**0.5)),
        ("waxman", {"alpha": 1, "beta": 0.02}, lambda d: np.exp(-d / 0.02 / 2**0.5)),
        ("exponential", {"alpha": 0.05}, lambda d: 0.05 * np.exp(-d / (2**0.5 - d))),
        ("locality", {"alpha": 0.4, "beta": 0.01}, lambda d: np.where(d < 0.25, 0.4, 0.01)),
        ("locality", {"alpha": 0, "beta": 0.05}, lambda d: np.where(d < 0.25, 0, 0.05)),
    ],
)
def test_links_by_distance_match_a_loop_over_all_pairs(draw, name, parameters, chance):
    graph = draw(name, nodes=2000, lengths=True, **parameters)
    places = np.random.default_rng([0, 0]).random((2000, 2))
    distances = plane.distances(places, np.column_stack(np.triu_indices(2000, 1)))
    expected, bins = np.histogram(distances, 30, weights=chance(distances))
    found = np.histogram(graph.es["length"], bins)[0]
    assert graph.is_simple()
    assert np.all(np.abs(found - expected) <= 4 * np.sqrt(expected) + 1)
    assert plane.mean_chance(chance) == approx(chance(distances).mean(), rel=0.03)


def test_waxmans_second_model_has_exponential_lengths(draw):
    graph = draw("waxman-2", nodes=2000, alpha=0.1, beta=0.5, lengths=True)
    assert graph.density() == approx(0.1 * 0.5 * (1 - math.exp(-2)), rel=0.02)
    assert stats.kstest(graph.es["length"], stats.truncexpon(2, scale=0.5).cdf).pvalue > 0.01


def test_transit_stub(draw):
    graph = draw("transit-stub", transit_domains=6)
    assert (graph.vcount(), graph.is_connected(), graph.is_simple()) == (600, True, True)
    uplinks = {link.index for link in graph.es if link.source < 24 <= link.target}
    assert len(uplinks) == 6 * 4 * 3
    assert uplinks <= set(graph.bridges())
    extra = {"transit_stub_links": 20, "stub_stub_links": 30, "lengths": True}
    meshed = draw("transit-stub", transit_domains=6, **extra)
    assert (meshed.ecount(), meshed.is_simple()) == (graph.ecount() + 50, True)
    paths = meshed.get_shortest_paths(0, range(24), "length")
    assert max(map(max, paths)) < 24  # the weights keep transit traffic out of the stubs


def test_tiers(draw):
    graph = draw("tiers", mans=10)
    assert (graph.vcount(), graph.is_connected(), graph.is_simple()) == (360, True, True)
    assert min(graph.subgraph(range(10)).degree()) == 2
    assert len(graph.es.select(_between=(range(10), range(10, 360)))) == 20
    assert graph.degree(range(110, 120)) == [5, 1, 1, 1, 1] * 2
    assert draw("tiers", mans=30, wan_degree=1, man_uplinks=1).is_tree()
    assert draw("tiers", mans=1, wan_nodes=1, wan_degree=1, man_nodes=2, man_uplinks=1).is_tree()


def test_brite(draw):
    near, far = (draw("brite", nodes=20_000, beta=b, lengths=True) for b in (0.02, 1))
    assert (near.ecount(), near.is_simple()) == (2 * 20_000 - 3, True)
    # Growth alone gives degrees that fall off geometrically.
    assert shares(far.degree())[2:4] == approx([1 / 3, 2 / 9], rel=0.05)
    # Far from the border, a link's length has a gamma law with twice the reach as its mean.
    assert np.mean(near.es["length"]) == approx(2 * 0.02 * 1000 * 2**0.5, rel=0.08)
    by_degree = draw("brite", nodes=20_000, attachment="preferential")
    assert shares(by_degree.degree())[2:4] == approx([1 / 2, 1 / 5], rel=0.05)
    both = draw("brite", nodes=20_000, attachment="combined", beta=0.02, lengths=True)
    assert (both.maxdegree() > 2 * near.maxdegree(), np.mean(both.es["length"]) < 70) == (
        True,
        True,
    )
    flat = draw("brite", nodes=5000, incremental=False, beta=1)
    assert flat.is_simple()
    assert shares(flat.degree())[2:5] == approx(stats.poisson.pmf(range(3), 2), rel=0.1)


def test_brite_fills_cells_by_a_pareto_law():
    model = configured("brite", {"placement": "heavy-tailed", "side": 20_000}, nodes=100_000)
    points = model._by_cell(np.random.default_rng(0))
    counts = np.unique(points // 20_000 // 100 * 200 + points % 20_000 // 100, return_counts=True)[
        1
    ]
    assert len(set(points)) == 100_000
    assert [np.mean(counts >= x) for x in (2, 5, 10)] == approx([0.5, 0.2, 0.1], rel=0.1)


@pytest.mark.parametrize(
    ("nodes", "largest", "twos", "links"),
    [(3037, 684, 1486, 5007), (6000, 1189, 2866, 11_056), (11_000, 1944, 5134, 23_464)],
)
def test_inets_degrees(nodes, largest, twos, links):
    degrees = configured("inet", {}, nodes=nodes).degree_sequence()
    assert (len(degrees), np.sum(degrees == 2)) == (nodes, twos)
    assert (degrees[0], degrees.sum() / 2) == approx((largest, links), abs=1)


def test_inet_is_connected_and_fills_nearly_every_stub(draw):
    graph = draw("inet", nodes=3037)
    assert (graph.is_connected(), graph.is_simple()) == (True, True)
    assert 0.98 * 5007 <= graph.ecount() <= 5007


def test_glp(draw):
    graph = draw("glp", nodes=200_000)
    assert (np.mean(graph.degree()), graph.is_simple()) == (approx(4.260, rel=0.02), True)
    assert exponent(graph.degree(), 100) == approx(2.155, abs=0.08)
    plain = draw("glp", nodes=40_000, m=2, p=0, beta=0)
    assert shares(plain.degree())[2:4] == approx([1 / 2, 1 / 5], rel=0.05)


def test_watts_strogatz(draw):
    for p in (0, 0.1, 0.3):
        graph = draw("watts-strogatz", nodes=10_000, k=5, p=p)
        assert (graph.ecount(), graph.is_simple()) == (50_000, True)
        assert graph.transitivity_undirected() == approx(2 / 3 * (1 - p) ** 3, rel=0.04)


def test_a_nearly_complete_ring_can_be_rewired(draw):
    graph = draw("watts-strogatz", nodes=13, k=5, p=1)
    assert (graph.ecount(), graph.is_simple()) == (65, True)


def test_a_sparse_choice_of_numbers_is_distinct_and_even():
    rng = np.random.default_rng(0)
    draws = np.array([some_of(rng, 40, 5) for _ in range(4000)])
    assert np.all(np.diff(draws) > 0)
    assert stats.chisquare(np.bincount(draws.ravel())).pvalue > 0.01


def test_newman_watts(draw):
    graph = draw("newman-watts", nodes=20_000, k=5, p=0.2).simplify()
    assert shares(graph.degree())[10:14] == approx(stats.poisson.pmf(range(4), 2), rel=0.06)
    assert graph.transitivity_undirected() == approx(12 / (18 + 20 * 0.2 * 2.2), rel=0.01)


@pytest.mark.parametrize("r", [0, 2, 3])
def test_kleinberg(draw, r):
    graph = draw("kleinberg", side=40, r=r)
    assert (graph.ecount(), graph.is_simple()) == (2 * 40 * 39 + 1600, True)
    places = np.array(np.divmod(np.arange(1600), 40)).T
    apart = np.abs(places[:, np.newaxis] - places).sum(axis=2)
    weights = np.where(apart > 1, np.maximum(apart, 1.0) ** -r, 0)
    expected = (weights * np.log(np.maximum(apart, 1))).sum(axis=1) / weights.sum(axis=1)
    found = np.log(apart[tuple(np.transpose(graph.get_edgelist()))])
    assert found.sum() / 1600 == approx(expected.mean(), rel=0.05)


def test_caveman(draw):
    theirs = nx.connected_caveman_graph(10, 5).edges
    assert set(draw("caveman", caves=10, size=5).get_edgelist()) == {
        tuple(sorted(e)) for e in theirs
    }


def test_hierarchical_caveman(draw):
    graph = draw("hierarchical-caveman", depth=3, smallest=20, largest=20, p=0.4, scale=1.4)
    ends = np.array(graph.get_edgelist())
    depths = sum(ends[:, 0] // size == ends[:, 1] // size for size in (20, 400))
    assert (graph.vcount(), graph.is_connected(), graph.is_simple()) == (8000, True, True)
    expected = [20**j * 190 * 0.4 * 1.4**j for j in range(3)]
    assert np.all(np.abs(np.bincount(depths) - expected) < 3 * np.sqrt(expected))


@pytest.mark.parametrize(
    ("name", "parameters"),
    [("barabasi-albert", {}), ("attractiveness", {"a": 3}), ("holme-kim", {"p": 0})],
)
def test_preferential_attachment(draw, name, parameters):
    graph = draw(name, nodes=40_000, m=3, **parameters)
    assert (graph.ecount(), graph.is_simple()) == (3 * 40_000 - 6, True)
    law = [24 / (k * (k + 1) * (k + 2)) for k in range(3, 7)]
    assert shares(graph.degree())[3:7] == approx(law, rel=0.05)
    assert draw(name, nodes=10, m=2).ecount() == 17


@pytest.mark.parametrize("a", [0.5, 6])
def test_initial_attractiveness(draw, a):
    found = shares(draw("attractiveness", nodes=60_000, m=2, a=a).degree())
    assert found[2] == approx((2 + a) / (2 + a + 2 * a), rel=0.02)
    assert found[3] / found[2] == approx(a / (2 + a + a / 2), rel=0.06)


def test_holme_kim(draw):
    graph = draw("holme-kim", nodes=30_000, m=2, p=1)
    assert (clustering(graph), graph.is_simple()) == (approx(2 * np.pi**2 - 19, abs=0.005), True)


def test_copying(draw):
    uniform, copied = (draw("copying", nodes=30_000, k=3, beta=beta) for beta in (1, 0.3))
    assert (set(copied.outdegree()), copied.is_simple()) == ({3}, True)
    assert shares(uniform.indegree())[:3] == approx([1 / 4, 3 / 16, 9 / 64], rel=0.05)
    # A page is first linked to only by a uniform choice, at the rate k beta.
    assert shares(copied.indegree())[0] == approx(1 / (1 + 3 * 0.3), rel=0.03)
    assert len(set(map(tuple, copied.get_adjlist()))) / 30_000 == approx(0.3, rel=0.05)
    thinned = draw("copying", nodes=3000, deletion=0.4)
    assert (thinned.vcount(), thinned.ecount() < 6 * 3000) == (3000, True)


def test_linear_copying(draw):
    degrees = draw("linear-copying", nodes=200_000, d=1, alpha=0.3).indegree()
    assert shares(degrees)[0] == approx(1 / 1.3, rel=0.01)
    assert exponent(degrees, 20) == approx(1.7 / 0.7, abs=0.1)


def test_exponential_copying(draw):
    graph = draw("exponential-copying", nodes=100_000, growth=0.1, d=5, loops=2)
    assert (graph.vcount(), graph.ecount() / 100_000) == (100_000, approx(5, rel=0.05))
    # Pages multiply by 1 + p in a step, and in-degrees by 1 + dp / (d + g).
    law = 1 + math.log(1.1) / math.log(1 + 0.5 / 7)
    assert exponent(np.add(graph.indegree(), 2), 40) == approx(law, abs=0.15)


def test_urn_transfer(draw):
    degrees = draw("urn-transfer", nodes=100_000).indegree()
    rho = (1 - 0.37 * 0.125) / 0.875
    assert np.mean(degrees) == approx(8, rel=0.02)
    assert shares(degrees)[1] == approx(rho / (rho + 1 - 0.37), rel=0.02)
    assert exponent(degrees, 30) == approx(2.09, abs=0.06)


@pytest.mark.parametrize(("t", "distances"), [*enumerate([3, 21, 204, 2130, 22_245])])
def test_pseudofractal(draw, t, distances):
    graph = draw("pseudofractal", steps=t)
    assert (graph.vcount(), graph.ecount()) == (3 * (3**t + 1) / 2, 3 ** (t + 1))
    assert (np.sum(graph.distances()) / 2, graph.diameter()) == (distances, t + 1)


@pytest.mark.parametrize("t", [1, 2, 3, 4])
def test_deterministic_hierarchies(draw, t):
    graph = draw("barabasi-ravasz-vicsek", steps=t)
    assert (graph.vcount(), graph.ecount()) == (3**t, 2 * (3**t - 2**t))
    assert (graph.degree(0), graph.is_bipartite()) == (2 ** (t + 1) - 2, True)
    graph = draw("ravasz-barabasi", levels=t)
    assert (graph.vcount(), graph.ecount()) == (5**t, [10, 66, 394, 2226][t - 1])
    assert clustering(graph) == approx([1, 0.902316, 0.850142, 0.814990][t - 1], abs=1e-6)
