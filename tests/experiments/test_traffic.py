from collections import Counter

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import topospectra as ts
from tests import naive
from tests import naive_routing as routed
from tests.graphs import awkward, by_link, by_node, rows_of


def explicit(clusters, pattern, percent):
    count, sizes, mix, demand = len(clusters), Counter(clusters.values()), percent / 100, {}
    for source, own in clusters.items():
        within = pattern == "intracluster"
        partners = sizes[own] - 1 if within else count - sizes[own]
        for target, other in clusters.items():
            if target != source:
                demand[source, target] = (
                    1 - mix + (mix * (count - 1) / partners if (own == other) == within else 0)
                )
    return demand


def check(result, paths):
    found = by_node(result["clusters"], "cluster")
    clusters = {
        node: ("none", node) if cluster is None else cluster for node, cluster in found.items()
    }
    for row in result["traffic"].to_pylist():
        demand = explicit(clusters, row["pattern"], row["percent"])
        on_arcs, _ = routed.loads(paths, demand)
        assert row["max_stress"] == pytest.approx(
            max(load + on_arcs[b, a] for (a, b), load in on_arcs.items())
        )
        assert row["mean_hops"] == pytest.approx(
            on_arcs.total() / sum(demand[pair] for pair in paths)
        )
        assert row["relative"] == pytest.approx(
            row["max_stress"] / result["traffic"]["max_stress"][0].as_py()
        )


@pytest.mark.parametrize("routing", ["shortest", "single", "ecmp"])
@pytest.mark.parametrize("family", ["twins", "disconnected"])
def test_equals_routing_the_explicit_matrix(write, family, routing):
    network = awkward(family, 1)
    graph = write("".join(f"{a} {b}\n" for a, b in rows_of(network)))
    check(
        ts.traffic(graph, routing=routing, percents=[0, 30, 100]), routed.paths_of(network, routing)
    )


def test_a_given_partition_under_policy_and_its_exported_demand(read, write, tmp_path):
    rows = routed.as_graph(1)
    graph = read(rows, columns="src,dst,relationship")
    partition = write("".join(f"{node}\t{'xyz'[node % 3]}\n" for node in graph.ids.to_pylist()))
    options = {"routing": "policy", "partition": partition, "percents": [0, 60]}
    result = ts.traffic(graph, **options, export="intercluster:60", out=tmp_path / "out")
    check(result, routed.policy_paths(rows))
    again = ts.stress(graph, routing="policy", demand=tmp_path / "out/demand.parquet")["stress"]
    assert again["stress"][0].as_py() == pytest.approx(result["traffic"]["max_stress"][-1].as_py())
    with pytest.raises(ts.DataError, match="lacks 21 nodes"):
        ts.traffic(graph, partition=write(f"{rows[0][0]},x\n"))


def test_the_clusters_are_the_ends_of_the_left_vectors(write):
    network = nx.connected_watts_strogatz_graph(150, 4, 0.3, seed=1)
    values, vectors = np.linalg.eig(naive.spectral_matrix(network, "normalized")[1].T)
    wanted = {}
    for number, column in enumerate(np.argsort(-values)[1:75]):
        vector = vectors[:, column].real
        order = np.argsort(-vector * np.sign(vector[np.abs(vector).argmax()]))
        wanted = (
            dict.fromkeys(order[:37], 2 * number)
            | dict.fromkeys(order[-37:], 2 * number + 1)
            | wanted
        )
    result = ts.traffic(write("".join(f"{a} {b}\n" for a, b in network.edges)))
    assert by_node(result["clusters"], "cluster") == wanted


def test_the_core_of_2002(data):
    result = ts.traffic(data / "caida/20020101.as-rel.txt", core=3, percents=[20, 100])
    within, _, between, _ = relative = result["traffic"]["relative"].to_pylist()
    assert relative[1] < within < 1 < between < relative[3]
    assert result.run["traffic"]["unplaced"] == 0


def path_matrix(network, links, sources=None, targets=None):
    columns = [
        np.isin(
            range(len(links)),
            [links.index(hop if hop in links else hop[::-1]) for hop in nx.utils.pairwise(path)],
        )
        for (source, target), [(path, _)] in routed.paths_of(network, "single").items()
        if source in (sources or network) and target in (targets or network)
    ]
    return np.array(columns, float).T


def check_linkrank(result, network, **ends):
    links = list(by_link(result["links"], "v1"))
    matrix = path_matrix(network, links, **ends)
    values = result["singular_values"]["singular_value"].to_numpy()
    assert values == pytest.approx(np.linalg.svd(matrix, compute_uv=False)[: len(values)], rel=1e-7)
    vectors = np.column_stack([result["links"][f"v{at + 1}"] for at in range(len(values))])
    assert vectors.T @ vectors == pytest.approx(np.eye(len(values)), abs=1e-6)
    assert matrix @ (matrix.T @ vectors) == pytest.approx(
        vectors * values**2, abs=1e-6 * values[0] ** 2
    )
    assert result["links"]["load"].to_numpy().sum() == pytest.approx(matrix.sum(), rel=0.2)


@pytest.mark.parametrize(
    ("family", "lengths"),
    [
        ("twins", None),
        ("disconnected", None),
        ("directed", None),
        ("star", None),
        ("clique", None),
        ("grid", [1, 2]),
    ],
)
def test_linkrank_equals_a_dense_svd(write, family, lengths):
    network = awkward(family, 1, lengths)
    graph = write("".join(" ".join(map(str, row)) + "\n" for row in rows_of(network)))
    result = ts.linkrank(graph, directed=network.is_directed(), length=lengths and 3)
    check_linkrank(result, network)


def test_linkrank_finds_repeated_values_and_takes_some_of_the_pairs(read):
    network = nx.disjoint_union_all([nx.path_graph(25)] * 3)
    graph = read(network.edges)
    check_linkrank(ts.linkrank(graph, k=3), network)
    ends = {"sources": list(range(20)), "targets": list(range(15, 25))}
    check_linkrank(ts.linkrank(graph, k=2, **ends), network, **ends)


@pytest.mark.spark
def test_linkrank_with_its_trees_on_the_executors(write, spark):
    network = nx.path_graph(25)
    path = write("".join(f"{a} {b}\n" for a, b in network.edges))
    check_linkrank(ts.linkrank(path, k=3, engine="spark", placement="partitioned"), network)


@pytest.mark.parametrize("targets", [30, 150])
def test_linkrank_when_most_links_carry_no_path(write, targets):
    network = nx.gnm_random_graph(150, 1500, seed=1)
    ends = {"sources": [0, 1], "targets": list(range(targets))}
    result = ts.linkrank(write("".join(f"{a} {b}\n" for a, b in network.edges)), k=3, **ends)
    check_linkrank(result, network, **ends)
    unused = result["links"].filter(result["links"]["load"].to_numpy() == 0)
    assert (len(unused) > 1000, np.abs(unused["v1"]).max() < 1e-7) == (True, True)


def test_linkrank_searches_again_for_the_trees_that_it_has_no_room_to_keep(write):
    network = nx.random_labeled_tree(300, seed=1)
    path = write("".join(f"{a} {b}\n" for a, b in network.edges))
    roomy, tight = (ts.linkrank(path, k=2, threads=1, memory=size) for size in ("1G", "200K"))
    for name in ("v1", "v2", "load"):
        assert by_link(tight["links"], name) == pytest.approx(by_link(roomy["links"], name))


def test_a_cut_is_a_group_of_links_and_a_sample_says_so(write):
    network = nx.disjoint_union_all([nx.complete_graph(12)] * 3)
    bridges = [(0, 12), (14, 24)]
    graph = ts.read(write("".join(f"{a} {b}\n" for a, b in [*network.edges, *bridges])))
    result = ts.linkrank(graph, k=2)
    assert set(by_link(result["links"][:2], "v1")) == set(bridges)
    wanted = stats.spearmanr(result["links"]["v1"].cast("float32"), result["links"]["load"])
    assert result.run["linkrank"]["rank_correlation"] == pytest.approx(wanted.statistic)
    assert set(by_link(result["link_groups"], "end")) & set(bridges)
    assert "an estimate from 9 sources" in ts.linkrank(graph, samples=9).assumptions[0]
