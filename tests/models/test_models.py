import networkx as nx
import numpy as np
import pytest

import topospectra as ts
from tests.graphs import by_name, links_of
from topospectra.models.registry import configured
from topospectra.options import model_names


@pytest.mark.parametrize("name", ["g.txt", "g.csv", "g.txt.bz2", "g.zst", "g.parquet", "parts"])
@pytest.mark.parametrize(("model", "directed"), [("internet", False), ("rmat", True)])
def test_one_seed_gives_one_graph_in_every_form(tmp_path, model, directed, name):
    for out in (name, "reference.txt"):
        ts.generate(model, nodes=256, seed=5, out=tmp_path / out)
    graph, reference = ts.read(tmp_path / name), ts.read(tmp_path / "reference.txt")
    assert (graph.directed, graph.has_relationships) == (directed, not directed)
    assert links_of(graph, *graph.attributes) == links_of(reference, *graph.attributes)


def test_parts_are_the_same_on_each_engine(tmp_path, running):
    ts.generate("rmat", nodes=2**17, degree=9, out=tmp_path / "parts", **running)
    second = np.loadtxt(tmp_path / "parts" / "part-00001.txt", dtype=int)
    assert np.array_equal(
        second.T, configured("rmat", {}, nodes=2**17, degree=9).block(0, 1).columns
    )


def test_rmat_draws_quadrants_as_defined():
    arcs = configured("rmat", {}, nodes=16, degree=2**16).block(0, 0)
    counts = np.bincount(arcs["src"].to_numpy() * 16 + arcs["dst"].to_numpy(), minlength=256)
    chances = np.array([0.57, 0.19, 0.19, 0.05])
    chances = np.kron(np.kron(chances, chances), np.kron(chances, chances))
    assert np.sort(counts) / len(arcs) == pytest.approx(np.sort(chances), abs=1e-3)


def test_the_sample_is_like_the_internet(tmp_path):
    ts.generate("internet", out=tmp_path / "sample.txt")
    graph = ts.read(tmp_path / "sample.txt", largest_component=True)
    links = links_of(graph, "relationship")
    assert graph.node_count == 10_000
    assert {kind for _, _, kind in links} == {-1, 0}
    assert nx.is_directed_acyclic_graph(nx.DiGraph((a, b) for a, b, kind in links if kind))
    assert 1.8 < by_name(ts.degrees(graph)["fits"])["alpha"] < 2.6


@pytest.mark.parametrize("name", model_names())
def test_one_seed_gives_one_graph_of_about_the_size_asked_for(tmp_path, name):
    graphs = []
    for number, seed in enumerate((1, 1, 2)):
        ts.generate(name, nodes=4096, seed=seed, out=tmp_path / f"{number}.txt")
        graphs.append(ts.read(tmp_path / f"{number}.txt"))
    first, again, other = map(links_of, graphs)
    is_fixed = name in ("caveman", "pseudofractal", "barabasi-ravasz-vicsek", "ravasz-barabasi")
    assert (first == again, first == other) == (True, is_fixed)
    assert 2000 < graphs[0].node_count < 7000
    assert all(row["description"] for row in ts.generators(name)["parameters"].to_pylist())


@pytest.mark.parametrize("name", ["glp", "watts-strogatz", "waxman"])
def test_each_engine_draws_the_same(tmp_path, running, name):
    ts.generate(name, nodes=500, out=tmp_path / "ours.txt", **running)
    ts.generate(name, nodes=500, out=tmp_path / "local.txt", engine="local", threads=1)
    assert (tmp_path / "ours.txt").read_text() == (tmp_path / "local.txt").read_text()


def test_nodes_without_links_survive_the_file(tmp_path):
    ts.generate("gnm", nodes=1000, parameters=["m=100"], out=tmp_path / "g.csv")
    graph = ts.read(tmp_path / "g.csv")
    assert (graph.node_count, graph.link_count) == (1000, 100)


@pytest.mark.parametrize(
    ("name", "parameters", "tolerance"),
    [
        ("gnp", {"p": 0.002}, 0.03),
        ("waxman", {"alpha": 0.01}, 0.03),
        ("barabasi-albert", {"m": 3.4}, 0.02),
        ("watts-strogatz", {"k": 4, "p": 0.2}, 0.06),
        ("holme-kim", {"m": 4, "p": 0.6}, 0.25),
        ("glp", {"m": 2, "beta": 0.9}, 0.2),
        ("planted-partition", {"blocks": 8, "p_in": 0.03, "p_out": 0.001}, 0.05),
        ("urn-transfer", {"p": 0.25}, 0.06),
    ],
)
def test_like_recovers_a_models_own_parameters(tmp_path, name, parameters, tolerance):
    ts.generate(name, nodes=5000, parameters=parameters, out=tmp_path / "real.txt")
    fitted = ts.generate(name, like=tmp_path / "real.txt", out=tmp_path / "like.txt").run["model"]
    assert {key: fitted[key] for key in parameters} == pytest.approx(parameters, rel=tolerance)


@pytest.mark.parametrize("name", sorted(set(model_names()) - {"inet"}))
def test_every_model_can_imitate_a_graph(tmp_path, sample, name):
    ts.generate(name, like=sample, out=tmp_path / "g.parquet")
    assert 400 < ts.read(tmp_path / "g.parquet").node_count < 4000


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("rmat", {"nodes": 1000}, "power of two"),
        ("inet", {"nodes": 70_000}, "laws hold from 3,037 to 21,000"),
        ("inet", {"degree": 5}, "sets its own degrees"),
        ("gnp", {"parameters": "p=1.5"}, "p=1.5, which should be less than or equal to 1"),
        ("gnp", {"nodes": 5, "degree": 9}, "this size and degree would need p=2.25"),
        ("gnp", {"degree": 3, "parameters": "p=0.1"}, "--degree sets gnp's p"),
        ("gnm", {"nodes": 4, "parameters": "m=7"}, "have 6 pairs"),
        ("glp", {"parameters": "betta=0.1"}, "did you mean 'beta'"),
        ("glp", {"parameters": "beta=nan"}, "finite"),
        ("glp", {"parameters": "beta"}, "NAME=VALUE"),
        ("waxmann", {}, "did you mean 'waxman'"),
        ("kleinberg", {"parameters": {"side": 3, "q": 9}}, "lower q"),
        ("transit-stub", {"nodes": 100, "parameters": "p_stub=0"}, "hardly ever connected"),
    ],
)
def test_refusals(tmp_path, name, options, cause):
    with pytest.raises(ts.UsageError, match=cause):
        ts.generate(name, out=tmp_path / "g.txt", **options)
    assert not list(tmp_path.iterdir())


def test_a_file_is_not_replaced(write):
    with pytest.raises(ts.UsageError, match="exists"):
        ts.generate("internet", out=write("mine"))
