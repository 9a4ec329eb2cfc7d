import itertools
import random
from collections import Counter

import networkx as nx
import pytest

import topospectra as ts
from tests.graphs import by_link, links_of, routes


def gao(paths, method, noise=1, ratio=60):
    """The three algorithms, a path at a time."""
    degree = nx.Graph(hop for path in paths for hop in itertools.pairwise(path)).degree
    tops = {path: max(range(len(path)), key=lambda at: degree[path[at]]) for path in paths}
    served = Counter(
        (a, b) if at < top else (b, a)
        for path, top in tops.items()
        for at, (a, b) in enumerate(itertools.pairwise(path))
    )
    kinds = {}
    for u, v in list(served):
        up, down = served[u, v], served[v, u]
        both = up and down and (method == "basic" or (up > noise) == (down > noise))
        kinds[frozenset((u, v))] = "sibling" if both else v if up > noise or not down else u
    barred = set()
    for path, top in tops.items():
        links = [frozenset(hop) for hop in itertools.pairwise(path)]
        barred.update(link for at, link in enumerate(links) if at not in (top - 1, top))
        if 0 < top < len(path) - 1 and "sibling" not in (kinds[links[top - 1]], kinds[links[top]]):
            barred.add(links[top - (degree[path[top - 1]] <= degree[path[top + 1]])])
    for link in kinds.keys() - barred if method == "peering" else ():
        if max(degree[end] for end in link) < ratio * min(degree[end] for end in link):
            kinds[link] = "peer"
    return kinds


@pytest.mark.parametrize("method", ["basic", "refined", "peering"])
@pytest.mark.parametrize("seed", range(6))
def test_equals_the_definition(write, method, seed):
    rng, graph = random.Random(seed), nx.barabasi_albert_graph(60, 2, seed)
    pairs = (rng.sample(range(60), 2) for _ in range(150))
    paths = {tuple(node + 1 for node in nx.shortest_path(graph, *pair)) for pair in pairs}
    text = routes(" ".join(map(str, path)) for path in paths)
    table = ts.infer(write(text), method=method, degree_ratio=3)["relationships"]
    found = {
        frozenset(link): {-1: link[0], 0: "peer", 2: "sibling"}[code]
        for link, code in by_link(table, "relationship").items()
    }
    assert found == gao(paths, method, ratio=3)


def test_the_result_is_a_graph_and_is_compared_with_a_reference(write, tmp_path, running):
    parts = [write(routes(["5 9 6", "6 9 7 1"])), write(routes(["5 9 8"]))]
    reference = write("9|5|-1\n6|9|-1\n9|7|0\n7|1|-1\n2|3|0\n")
    result = ts.infer(parts, method="basic", reference=reference, out=tmp_path / "out", **running)
    assert (result.run["infer"]["common_links"], result.run["infer"]["agreement"]) == (4, 0.5)
    rows = {tuple(row.values()) for row in result["agreement"].to_pylist()}
    assert rows == {
        ("provider", "provider", 2),
        ("provider", "customer", 1),
        ("peer", "provider", 1),
    }
    graph = ts.read(tmp_path / "out/relationships.parquet")
    assert links_of(graph, "relationship") == [
        (1, 7, 1),
        (5, 9, 1),
        (6, 9, 1),
        (7, 9, 1),
        (8, 9, 1),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_precision_and_recall_match_sets_of_labelled_links(write, seed):
    rng, network = random.Random(seed), nx.barabasi_albert_graph(60, 2, seed)
    network = nx.convert_node_labels_to_integers(network, first_label=1)
    paths = (nx.shortest_path(network, *rng.sample(range(1, 61), 2)) for _ in range(150))
    reference = [(*rng.sample(link, 2), rng.choice([-1, -1, 0, 2])) for link in network.edges][5:]
    result = ts.infer(
        write(routes(" ".join(map(str, path)) for path in paths)),
        reference=write("".join("{}|{}|{}\n".format(*row) for row in reference)),
    )
    inferred = [tuple(row.values()) for row in result["relationships"].to_pylist()]
    common = {frozenset(row[:2]) for row in inferred} & {frozenset(row[:2]) for row in reference}

    def select_links(rows, code):
        links = (row[:2] for row in rows if row[2] == code and frozenset(row[:2]) in common)
        return set(links if code == -1 else map(frozenset, links))

    for row, code in zip(result["accuracy"].to_pylist(), (-1, 0, 2), strict=True):
        actual, expected = select_links(inferred, code), select_links(reference, code)
        correct_count = len(actual & expected)
        assert row["precision"] == (correct_count / len(actual) if actual else None)
        assert row["recall"] == correct_count / len(expected)
        assert result.run["infer"]["recall"][row["relationship"]] == row["recall"]
        assert f"recall {row['recall']:.1%}" in " ".join(result.summary)


def test_a_real_table_mostly_agrees_with_caida(data):
    result = ts.infer(
        data / "mrt/bview.20020722.2337.gz.bgp.gz", reference=data / "caida/20020101.as-rel.txt"
    )
    assert result.run["infer"]["common_links"] > 9000
    assert result.run["infer"]["agreement"] > 0.85
