import random

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import topospectra as ts
from tests import naive
from tests.graphs import FAMILIES, awkward, by_node, rows_of, seeds
from topospectra.cli import main


def scores(graph, **options):
    return by_node(ts.pagerank(graph, **options)["pagerank"], "pagerank")


def distance(found, wanted):
    assert found.keys() == wanted.keys()
    return sum(abs(found[node] - wanted[node]) for node in wanted)


@pytest.mark.parametrize("family", FAMILIES)
def test_solves_the_linear_system(read, running, family):
    for seed in seeds(running):
        weights = [0, 0.5, 1, 30] if (seed + len(family)) % 2 else None
        network = awkward(family, seed, weights)
        graph = read(rows_of(network), directed=network.is_directed())
        assert distance(scores(graph), naive.pagerank(network)) <= 1e-10
        options = {"damping": 0.95, "personalize": list(network)[:2]}
        assert distance(scores(graph, **options), naive.pagerank(network, **options)) <= 1e-10


@pytest.mark.parametrize(
    ("sketch", "personalize", "wanted"),
    [
        ("1>2", [], {1: 20 / 57, 2: 37 / 57}),
        ("1>2 2>1 2>3 3>2", [], {1: 19 / 74, 2: 18 / 37, 3: 19 / 74}),
        ("1>2 3>1", [1], {1: 20 / 37, 2: 17 / 37, 3: 0}),
        ("4200000001>7", "4200000001", {4200000001: 20 / 37, 7: 17 / 37}),
        ("65546>7", ["AS1.10", 65546], {65546: 20 / 37, 7: 17 / 37}),
    ],
)
def test_small_cases(read, sketch, personalize, wanted):
    assert distance(scores(read(sketch), personalize=personalize), wanted) <= 1e-10


def test_the_tolerance_does_not_grow_with_the_nodes(tmp_path, running):
    isolated = np.arange(4, 3_000_004)
    table = pa.table({"src": np.append(isolated, [1, 2]), "dst": np.append(isolated, [2, 3])})
    pq.write_table(table, tmp_path / "graph.parquet")
    ranks = ts.pagerank(tmp_path / "graph.parquet", directed=True, **running)["pagerank"]
    third, second, first = ranks["pagerank"][:3].to_pylist()
    assert ranks["node"][:3].to_pylist() == [3, 2, 1]
    assert [second / first, third / first] == pytest.approx([1.85, 2.5725], rel=1e-6)


def test_walks_from_customer_to_provider(write, running):
    path = write("1|2|-1\n3|2|-1\n3|1|0\n4|3|2\n")
    arcs = nx.DiGraph([(2, 1), (2, 3), (1, 3), (3, 1), (3, 4), (4, 3)])
    assert distance(scores(path, **running), naive.pagerank(arcs)) <= 1e-10
    plain = naive.pagerank(arcs.to_undirected())
    assert distance(scores(path, undirected=True, **running), plain) <= 1e-10


def test_not_converging_is_an_error(read):
    with pytest.raises(ts.ConvergenceError, match="after 3 iterations"):
        ts.pagerank(read(rows_of(awkward("tree", 0))), max_iterations=3)


def test_an_unknown_node_is_named(read):
    with pytest.raises(ts.UsageError, match="no node '007'"):
        ts.pagerank(read("1-7"), personalize=[1, "007"])


@pytest.mark.parametrize(
    ("given", "wanted", "iterations"),
    [
        ("pr/dir-input", "pr/dir-output", 14),
        ("pr/undir-input", "pr/undir-output", 26),
        ("example/example-directed-input", "example/example-directed-PR", 2),
        ("example/example-undirected-input", "example/example-undirected-PR", 2),
    ],
)
def test_graphalytics(data, read, given, wanted, iterations):
    lists = [line.split() for line in (data / "graphalytics" / given).read_text().splitlines()]
    rows = [(nodes[0], other) for nodes in lists for other in nodes]
    graph = read(rows, directed="undir" not in given)
    reference = {int(node): score for node, score in np.loadtxt(data / "graphalytics" / wanted)}
    assert scores(graph, iterations=iterations) == pytest.approx(reference, rel=1e-4)


def test_with_little_memory_it_does_without_extrapolation(sample):
    roomy, tight = ts.pagerank(sample), ts.pagerank(sample, memory=9 * 8 * 1500, threads=1)
    assert tight.run["pagerank"]["iterations"] > roomy.run["pagerank"]["iterations"]
    ranks = by_node(roomy["pagerank"], "pagerank")
    assert by_node(tight["pagerank"], "pagerank") == pytest.approx(ranks, abs=1e-10)


def test_a_task_without_room_for_the_vectors_is_refused(sample):
    with pytest.raises(ts.LimitError, match="in each task"):
        ts.pagerank(sample, memory=9 * 8 * 1500, threads=8)


@pytest.mark.parametrize("family", ["directed", "directed sparse"])
def test_each_node_may_have_its_own_unit_of_weight(read, family):
    network = awkward(family, 0, [1, 2, 3])
    units = [2.0**1022, 2.0**-1074, 1.0]
    rows = [(tail, head, weight * units[tail % 3]) for tail, head, weight in rows_of(network)]
    assert distance(scores(read(rows, directed=True)), naive.pagerank(network)) <= 1e-10


@pytest.mark.parametrize("weight", [1e308, 5e-324])
def test_equal_extreme_weights_give_the_unweighted_scores(write, weight):
    network = awkward("core with trees", 0)
    path = write("".join(f"{src} {dst} {weight}\n" for src, dst in rows_of(network)))
    assert distance(scores(path), naive.pagerank(network)) <= 1e-10


@pytest.mark.parametrize("family", ["directed sparse", "disconnected"])
def test_personalization_weights_match_networkx(read, running, family):
    for seed in seeds(running):
        network, rng = awkward(family, seed), random.Random(seed)
        weights = {node: rng.choice([0, 0.1, 2]) for node in rng.sample(list(network), 8)}
        expected = nx.pagerank(network, personalization=weights, tol=1e-14, max_iter=1000)
        graph = read(rows_of(network), directed=network.is_directed())
        assert distance(scores(graph, personalize=weights), expected) <= 1e-9


ARCS = nx.DiGraph([(1, 2), (2, 3), (3, 1), (3, 4), (5, 1)])
WEIGHTS = {1: 3, 4: 1, 5: 0}


@pytest.fixture(scope="module")
def personalized():
    return pytest.approx(nx.pagerank(ARCS, personalization=WEIGHTS, tol=1e-14, max_iter=1000))


@pytest.mark.parametrize(
    "personalize",
    [
        {np.int64(1): np.float32(0.75), "4": 0.25},
        {1: 1.5e308, 4: 0.5e308},
        ["1=3", 4, 4, "5=0"],
        ["1=2", "AS1=1", "4=1"],
        pd.Series(WEIGHTS),
        pd.Series([0, 0.75, 0, 0, 0.25])[1:],
        pd.Series([1, 1, 4, 1], name="asn").value_counts(),
        pd.DataFrame({"asn": [1, 4], "users": [3, 1]}).set_index("asn")["users"],
    ],
)
def test_forms_of_personalization_weights(personalized, personalize):
    assert scores(ARCS, personalize=personalize) == personalized


def test_personalization_weights_in_analyze_and_on_the_command_line(personalized, write, tmp_path):
    result = ts.analyze(ARCS, personalize=WEIGHTS)
    assert result.to_dict("pagerank") == personalized
    recorded = result.run["parameters"]["pagerank"]
    assert recorded["personalize"] == ["1", "4", "5"]
    assert recorded["personalize_weights"] == [3, 1, 0]

    path = write("".join(f"{src} {dst}\n" for src, dst in ARCS.edges))
    options = ["--directed", "--personalize", "1=3", "4=1", "--out", str(tmp_path / "out")]
    assert main(["pagerank", str(path), *options]) == 0
    assert by_node(pq.read_table(tmp_path / "out/pagerank.parquet"), "pagerank") == personalized


def test_personalization_weights_in_a_pipeline(personalized, write, tmp_path):
    write("".join(f"{src} {dst}\n" for src, dst in ARCS.edges), "incoming/20250901.txt")
    settings = """
        store = "store"
        results = "results"
        datasets.lab = { source = "incoming", directed = true }
        analyses.pagerank.personalize = { 1 = 3, 4 = 1.0, 5 = 0 }
    """
    ts.run(write(settings, "pipeline.toml"))
    [path] = (tmp_path / "results/pagerank").rglob("*.parquet")
    assert by_node(pq.read_table(path), "pagerank") == personalized


def test_personalization_by_a_column_of_ids_or_an_id_with_an_equals_sign():
    column = pd.DataFrame({"node": [1, 4]})["node"]
    assert scores(ARCS, personalize=column) == scores(ARCS, personalize=[1, 4])
    network = nx.DiGraph([("a", "a=2")])
    assert scores(network, personalize="a=2") == pytest.approx({"a": 0, "a=2": 1})


@pytest.mark.parametrize(
    ("personalize", "message"),
    [
        ({1: 0, 2: 0}, "every weight is 0"),
        ({1: -1}, "weight of '1' must be finite and not negative, got -1"),
        (["1=inf"], "got inf"),
        ({1: "high"}, r"personalize\[1\] = 'high': expected a number"),
        (pd.Series({1: np.nan}), r"personalize\[1\] = nan"),
        (["1=high"], "--personalize 1=high"),
        ({9: 1}, "no node '9'"),
        (pd.Series([1, 4]), "ambiguous"),
    ],
)
def test_invalid_personalization_is_a_usage_error(personalize, message):
    with pytest.raises(ts.UsageError, match=message):
        ts.pagerank(ARCS, personalize=personalize)
