import itertools

import networkx as nx
import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import linalg, optimize

import topospectra as ts
from tests.graphs import FAMILIES, awkward, by_name, rows_of
from topospectra.kernels.adjacency import from_links
from topospectra.kernels.percolation import Bins, remove_largest


@pytest.fixture
def save(write):
    return lambda network: write("".join(f"{a} {b}\n" for a, b in rows_of(network)))


def curve(result, name):
    table = result["curve"]
    return table.filter(np.equal(table[0].to_pylist(), name)).to_pydict()


def test_attack_on_a_star(save):
    result = ts.simulate("attack", save(nx.star_graph(99)), points=11)
    attacked = curve(result, "degree")
    assert attacked["largest"] == approx([1] + [0.01] * 9 + [0])
    assert attacked["mean_other"][:3] == [0, 1, 1]
    assert attacked["mean_distance"][:2] == [approx(1.98, abs=0.01), None]
    assert by_name(result["thresholds"])["robustness_degree"] == approx(0.0099)


def test_random_failure_of_a_clique_costs_only_the_failed(save):
    failed = curve(ts.simulate("attack", save(nx.complete_graph(100)), points=6), "random")
    assert failed["largest"] == approx(1 - np.array(failed["removed"]))


def test_the_recomputed_attack_always_takes_a_largest_degree():
    network = nx.gnm_random_graph(80, 200, 1)
    rows = from_links(80, *np.array(sorted(map(sorted, network.edges))).T)
    remove_largest(rows, bins := Bins.of(rows.degrees, np.arange(80)))
    for node in bins.order[::-1]:
        assert network.degree[node] == max(degree for _, degree in network.degree)
        network.remove_node(node)


def test_percolation_of_a_random_graph_follows_the_theory(tmp_path):
    ts.generate("gnp", nodes=40_000, degree=4, out=tmp_path / "g.txt")
    result = ts.simulate("percolation", tmp_path / "g.txt", points=11, runs=4)
    giant = optimize.brentq(lambda s: 1 - np.exp(-2 * s) - s, 0.1, 1)
    assert curve(result, "bond")["largest"][5] == approx(giant, rel=0.02)
    assert curve(result, "site")["largest"][5] == approx(giant / 2, rel=0.02)
    assert curve(result, "bond")["susceptibility"][1] == approx(1 / (1 - 0.4), rel=0.03)
    assert list(by_name(result["thresholds"]).values()) == approx([0.25] * 5, abs=0.02)


def test_percolation_thresholds_of_the_square_lattice(save):
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(150, 150))
    found = by_name(ts.simulate("percolation", save(grid))["thresholds"])
    assert (found["site_peak"], found["bond_peak"]) == approx((0.593, 0.5), abs=0.03)


@pytest.mark.parametrize("model", ["sis", "sir"])
def test_epidemics_follow_the_exact_markov_chain(save, model):
    network = nx.Graph([(0, 1), (1, 2), (0, 2), (2, 3), (3, 4)])
    states = list(itertools.product("SIR", repeat=5))
    rates = np.zeros((len(states),) * 2)
    for (at, state), node in itertools.product(enumerate(states), network):
        ill = sum(state[other] == "I" for other in network[node])
        to, rate = {"S": ("I", 1.5 * ill), "I": (model[2].upper(), 0.7), "R": ("R", 0)}[state[node]]
        rates[at, states.index((*state[:node], to, *state[node + 1 :]))] += rate
        rates[at, at] -= rate
    chances = [linalg.expm(rates * t)[states.index(tuple("SSSIS"))] for t in (0, 1, 2)]
    options = {"infection": 1.5, "recovery": 0.7, "duration": 2, "points": 3, "start": 3}
    ours = curve(ts.simulate("epidemic", save(network), runs=3000, **options), model)
    for column, letter in (("infected", "I"), ("recovered", "R")):
        exact = np.dot(chances, [state.count(letter) / 5 for state in states])
        assert ours[column] == approx(exact, abs=0.02)


def test_epidemic_thresholds_of_a_star(save):
    found = by_name(ts.simulate("epidemic", save(nx.star_graph(49)))["thresholds"])
    assert (found["spectral_threshold"], found["mean_field_threshold"]) == approx((1 / 7, 2 / 50))


@pytest.mark.parametrize("family", FAMILIES)
def test_mixing_equals_powers_of_the_dense_matrix(save, family):
    network = awkward(family, 0).to_undirected()
    result = ts.simulate("walk", save(network), runs=1)
    giant = network.subgraph(max(nx.connected_components(network), key=len))
    matrix, found = nx.to_numpy_array(giant), by_name(result["thresholds"])
    settled, step = matrix.sum(axis=0) / matrix.sum(), matrix / matrix.sum(axis=1, keepdims=True)
    step = (step + np.eye(len(step))) / 2 if nx.is_bipartite(giant) else step

    def distance(steps):
        return np.abs(np.linalg.matrix_power(step, int(steps)) - settled).sum(axis=1).max() / 2

    assert distance(found["mixing_time"]) <= 0.25 < distance(found["mixing_time"] - 1)
    assert result["curve"]["distance"].to_pylist() == approx(
        [distance(steps) for steps in result["curve"]["steps"].to_pylist()], abs=1e-9
    )
    moduli = np.sort(np.abs(np.linalg.eigvals(step)))
    assert found["second_modulus"] == approx(moduli[-2], abs=1e-7)
    assert found["mixing_lower_bound"] <= found["mixing_time"] <= found["mixing_upper_bound"]


@pytest.mark.parametrize(
    ("network", "steps"),
    [(nx.cycle_graph(20), 190), (nx.complete_graph(20), 19 * sum(1 / n for n in range(1, 20)))],
)
def test_cover_times(save, network, steps):
    found = by_name(ts.simulate("walk", save(network), runs=2000)["thresholds"])
    assert found["cover_time"] == approx(steps, rel=0.04)


@pytest.mark.parametrize("process", ["attack", "percolation", "epidemic", "walk"])
def test_one_seed_gives_one_result_on_each_engine(save, running, process):
    path = save(awkward("core with trees", 0))
    ours = ts.simulate(process, path, runs=2, partitions=2, **running)
    local = ts.simulate(process, path, runs=2, threads=1, engine="local")
    assert by_name(ours["thresholds"]) == approx(by_name(local["thresholds"]))


def test_refusals(sample):
    with pytest.raises(ts.UsageError, match="--infection is for an epidemic"):
        ts.simulate("attack", sample, infection=0.1)
    with pytest.raises(ts.LimitError, match="lower --duration"):
        ts.simulate("epidemic", sample, infection=1e9)
