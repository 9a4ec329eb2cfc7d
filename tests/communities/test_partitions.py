"""Quality, bridges and routes, with the partition of the paper on pocket switched networks."""

import networkx as nx
import pytest
from igraph import compare_communities
from pytest import approx  # noqa: PT013

import topospectra as ts
from tests.graphs import by_name, by_node, links_of

SMALL = {1: [1, 2, 4, 8, 12, 13, 14, 18, 20, 22], 3: [5, 6, 7, 11, 17], 4: [25, 26, 32]}
TABLE_1 = dict.fromkeys(range(1, 35), 2) | {n: c for c, nodes in SMALL.items() for n in nodes}
TABLE_2 = {
    (1, 2): {(1, 3), (1, 9), (2, 3), (2, 31), (4, 3), (8, 3), (14, 3), (14, 34), (20, 34)},
    (1, 3): {(1, 5), (1, 6), (1, 7), (1, 11)},
    (1, 4): {(1, 32)},
    (2, 4): {(24, 26), (28, 25), (29, 32), (33, 32), (34, 32)},
}


@pytest.fixture
def table_1(write):
    return write("".join(f"{node} {cluster}\n" for node, cluster in TABLE_1.items()))


@pytest.mark.parametrize("placement", ["auto", "partitioned"])
def test_the_papers_bridges_paths_and_quality(read, karate, table_1, placement):
    result, bridges = ts.cluster(read(links_of(karate), placement=placement), partition=table_1), {}
    for src, dst, *pair in zip(*result["bridges"].to_pydict().values(), strict=True):
        bridges.setdefault(tuple(pair), set()).add((src, dst))
    assert bridges == TABLE_2
    paths = result["cluster_paths"].to_pydict()
    assert paths["path"] == ["1 > 2", "1 > 3", "1 > 4", "2 > 1 > 3", "2 > 4", "3 > 1 > 4"]
    assert paths["bridges"] == [9, 4, 1, 0, 5, 0]
    values = by_name(result["quality"])
    found = [values[name] for name in ("modularity", "expansion", "conductance")]
    assert found == approx([0.38725, 1.26875, 0.30237], abs=1e-5)
    assert result["cluster_quality"]["leaving_share"][2].as_py() == approx(4 / 10)


def test_a_route_follows_the_chain_of_clusters(karate, table_1):
    route = ts.cluster(karate, partition=table_1, route=[17, 25])["route"].to_pydict()
    assert nx.is_path(nx.Graph(links_of(karate)), route["node"])
    assert route["cluster"] == [3, 3, 1, 4, 4]


def test_no_path(write):
    result = ts.cluster(write("1 2\n3 4\n"), route=[1, 4])
    assert (result["cluster_paths"]["path"].to_pylist(), len(result["route"])) == (["no path"], 0)


def test_agreement_with_labels_in_the_node_data(data):
    graph = ts.read(data / "classics/football.gml")
    result = ts.cluster(graph, labels="value")
    pair = list(by_node(result["clusters"], "cluster").values()), graph.nodes["value"].to_pylist()
    values = by_name(result["quality"])
    assert values["nmi"] == approx(compare_communities(*pair, "nmi"))
    assert values["adjusted_rand"] == approx(compare_communities(*pair, "adjusted_rand"))


def test_ranking(karate, table_1):
    result = ts.cluster(karate, method="all", k=[2, 3, 4], labels=table_1)
    ranking = result["ranking"].to_pydict()
    assert (len(result["methods"]), len(ranking["method"])) == (11 * 3 + 1, 12)
    assert ranking["score"] == sorted(ranking["score"], reverse=True)
    assert (max(ranking["modularity_score"]), min(ranking["modularity_score"])) == (4, 0)
    assert by_name(result["quality"])["modularity"] == approx(0.41979, abs=1e-5)


def test_refusals(karate, write):
    with pytest.raises(ts.UsageError, match="-k 35 is more than the graph's 34 nodes"):
        ts.cluster(karate, k=35)
    with pytest.raises(ts.DataError, match="lacks 32 nodes, such as 3"):
        ts.cluster(karate, partition=write("1 a\n2 b\n"))
    with pytest.raises(ts.UsageError, match="--distance needs --method single"):
        ts.cluster(karate, distance=2)
    with pytest.raises(ts.DataError, match="every weight is zero"):
        ts.cluster(write("1 2 0\n"))
