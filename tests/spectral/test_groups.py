import networkx as nx
import numpy as np
import pytest

import topospectra as ts
from tests import naive
from tests.graphs import awkward, rows_of, vectors_of

# The ASes of tables III and I in Gkantsidis, Mihail and Zegura (2003).
GREEK = {15536, 15948, 20813, 6802, 3268, 13092, 2546, 3323, 5470, 5489}
GREEK |= {6744, 6867, 8248, 8253, 8278, 8617, 8618, 8643, 8700, 8762}
LARGE = {3257, 3303, 293, 5511, 3549, 3582, 4513, 6461, 1668, 1299, 3356, 701, 3561}
LARGE |= {6395, 8918, 4565, 1239, 6079, 6259, 2497, 2914, 2828, 2548, 5459, 5650}


def groups_of(result, strength="strong", prefix=""):
    members = {}
    for row in result[f"{prefix}groups"].to_pylist():
        members.setdefault((row["vector"], row["end"]), set()).add(row["node"])
    rows = result[f"{prefix}group_summary"].to_pylist()
    return {
        key: members[key]
        for row in rows
        if row["strength"] == strength
        for key in [(row["vector"], row["end"])]
    }


def saved(write, network):
    return ts.read(
        write("".join(f"{a} {b}\n" for a, b in network.edges)), directed=network.is_directed()
    )


def likeness(group, block):
    return len(group & block) / len(group | block)


@pytest.mark.parametrize("sizes", [[200, 400], [100, 150, 200], [60, 90, 120, 150]])
@pytest.mark.parametrize("matrix", ["normalized", "similarity"])
@pytest.mark.parametrize("seed", range(3))
def test_recovers_planted_blocks(write, sizes, matrix, seed):
    network = nx.random_partition_graph(sizes, 0.25, 0.01, seed, directed=matrix == "similarity")
    groups = groups_of(ts.spectrum(saved(write, network), k=12, matrix=matrix))
    for block in network.graph["partition"]:
        assert max(likeness(group, block) for group in groups.values()) >= 0.95
    assert max(vector for vector, _ in groups) <= len(sizes)


@pytest.mark.parametrize(
    "network",
    [
        nx.gnm_random_graph(600, 3000, 1),
        nx.gnm_random_graph(300, 6000, 2),
        nx.barabasi_albert_graph(800, 4, 3),
        nx.random_regular_graph(8, 500, 4),
    ],
)
def test_without_structure_every_group_is_weak(write, network):
    result = ts.spectrum(saved(write, network), k=20)
    assert not groups_of(result)
    assert len(groups_of(result, "weak")) == 39


def test_again_inside_a_group(write):
    chances = [
        [0.5 if a == b else 0.06 if a // 2 == b // 2 else 0.002 for b in range(4)] for a in range(4)
    ]
    network = nx.stochastic_block_model([60] * 4, chances, seed=1)
    graph, blocks = saved(write, network), network.graph["partition"]
    outer = groups_of(ts.spectrum(graph, k=2))[2, "positive"]
    inner = groups_of(ts.spectrum(graph, k=2, inside="2:positive"))
    assert outer in (blocks[0] | blocks[1], blocks[2] | blocks[3])
    assert sorted(inner.values(), key=min) == [block for block in blocks if block <= outer]


def test_a_groups_figures(read, write):
    graph = read([*nx.complete_graph(5).edges, *nx.complete_graph(range(5, 12)).edges, (4, 5)])
    table = write(
        "node,name,country\n" + "".join(f"{n},N{n},{'GR' if n < 4 else 'US'}\n" for n in range(12))
    )
    row = ts.spectrum(graph, k=2, node_data=table)["group_summary"].to_pylist()[1]
    assert (row["size"], row["country"], row["country_share"]) == (5, "GR", 0.8)
    assert row["inside_ratio"] == pytest.approx(10 / 11)
    assert row["members"].startswith("N")


def test_the_papers_groups_in_2002(data):
    graph = ts.read(data / "caida/20020101.as-rel.txt")
    found = [
        groups_of(ts.spectrum(graph, matrix="similarity")),
        groups_of(ts.analyze(graph), prefix="similarity_"),
    ]
    for groups in found:
        assert any(len(group & GREEK) >= 18 and len(group) <= 60 for group in groups.values())
    vectors = ts.spectrum(graph, matrix="similarity", core=3)["eigenvectors"]
    assert len(LARGE & set(vectors.sort_by([("v1", "descending")])["node"][:30].to_pylist())) >= 18
    law = ts.spectrum(graph, matrix="adjacency", k=20).run["spectrum"]
    assert law["eigenvalue_exponent"] == pytest.approx(-0.5174, abs=5e-5)


@pytest.mark.parametrize(
    "options",
    [
        {"vectors": "right"},
        {"lazy": True},
        {"matrix": "similarity", "common": "customers"},
        {"matrix": "laplacian"},
        {"matrix": "laplacian", "unnormalized": True},
    ],
    ids=str,
)
def test_the_other_forms(read, options):
    is_directed = "common" in options
    network = awkward("directed" if is_directed else "65 nodes", 1, [1, 2.5])
    result = ts.spectrum(read(rows_of(network), directed=is_directed), k=4, **options)
    if options.get("matrix") == "laplacian":
        make = nx.laplacian_matrix if "unnormalized" in options else nx.normalized_laplacian_matrix
        matrix = make(network, sorted(network), "value").toarray()
    else:
        walk = naive.spectral_matrix(
            network.reverse() if is_directed else network, options.get("matrix")
        )[1]
        matrix = walk if "vectors" in options else walk.T
        matrix = (np.eye(len(walk)) + matrix) / 2 if "lazy" in options else matrix
    wanted = np.sort(np.linalg.eigvals(matrix).real)[
        :: 1 if options.get("matrix") == "laplacian" else -1
    ]
    values, vectors = result["eigenvalues"]["eigenvalue"].to_numpy(), vectors_of(result)
    assert values == pytest.approx(wanted[:4], abs=1e-8)
    assert matrix @ vectors == pytest.approx(vectors * values, abs=1e-6)
