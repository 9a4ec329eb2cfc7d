import random

import numpy as np
import pyarrow as pa
import pytest

import topospectra as ts
from topospectra.graph.selection import select_nodes

LINKS = "1|2|-1\n1|3|-1\n1|4|-1\n1|5|-1\n2|5|-1\n6|2|-1\n6|7|-1\n"
NAMES = """node,name,organisation
1,ACMENET,"Acme, Inc."
2,AS-EDGE,The Acme Edge Company
3,ACME,"Acme, Inc."
4,NET1,Other
5,NET10,Other
6,ZENITH,Zenith
7,ZENITH-LAB,Zenith
"""


@pytest.fixture
def graph(write):
    return ts.read(write(LINKS), node_data=write(NAMES, "names.csv"))


@pytest.mark.parametrize(
    ("command", "options", "option"),
    [
        (ts.reach, {"node": "Acme"}, "--node"),
        (ts.reach, {"node": 1, "to": "Acme"}, "--to"),
        (ts.reach, {"node": 1, "candidates": "Acme"}, "--candidates"),
        (ts.stress, {"sources": "Acme"}, "--sources"),
        (ts.whatif, {"fail": "Acme"}, "--fail"),
        (ts.whatif, {"cut": "Acme,1"}, "--cut"),
        (ts.pagerank, {"personalize": {"Acme": 1}}, "--personalize"),
        (ts.cluster, {"around": "Acme"}, "--around"),
        (ts.measure, {"between": ["Acme", 2]}, "--between"),
    ],
)
def test_ambiguous_name_lists_matches_by_degree(graph, command, options, option):
    matches = r"1 \(ACMENET; Acme, Inc.; degree 4\), 2 \(AS-EDGE;.*\), 3 \(ACME;.*degree 1\)"
    with pytest.raises(ts.UsageError, match=f"{option}.*several nodes match 'Acme': {matches}"):
        command(graph, **options)


def test_exact_name_is_accepted_if_no_partial_match_is_larger(graph):
    indices = graph.require_nodes(["acmenet", " Zenith", "NET1", "zenith-lab", "AS3"], "--node")
    assert graph.ids.take(indices).to_pylist() == [1, 6, 4, 7, 3]


def test_partial_match_is_listed_and_not_chosen(graph):
    with pytest.raises(ts.UsageError, match=r"no node 'edge', but these match in part: 2 \("):
        graph.require_nodes(["edge"], "--node")


def test_exact_name_always_wins_among_routers(write):
    names = write("node,name\n1,Bern-Core\n2,Bern\n", "names.csv")
    routers = ts.read(write("1 2\n1 3\n"), node_data=names)
    assert routers.require_nodes(["bern"], "--node").tolist() == [1]


def test_cloudflare_is_ambiguous(data):
    graph = ts.read(
        data / "caida/20250901.as-rel2.txt.bz2",
        node_data=data / "asmeta/20260101.as-org2info.txt.gz",
    )
    with pytest.raises(ts.UsageError, match=r"match 'Cloudflare': 13335 \(CLOUDFLARENET"):
        ts.reach(graph, node="Cloudflare")
    indices = graph.require_nodes(["AS13335", "Google"], "--node")
    assert graph.ids.take(indices).to_pylist() == [13335, 15169]


@pytest.mark.parametrize("make_id", [int, "é{}".format, "Z{}".format])
def test_find_matches_a_dictionary_for_few_and_many_nodes(make_id):
    rng = random.Random(0)
    ids = [make_id(number) for number in rng.sample(range(10, 990), 500)]
    graph = ts.read(pa.table({"src": ids[:-1], "dst": ids[1:]}))
    indices = {node: index for index, node in enumerate(graph.ids.to_pylist())}
    queries = [*map(make_id, range(1000)), "", "absent", "ü"]
    expected = [indices.get(node, -1) for node in queries]
    assert graph.find(queries).tolist() == expected
    for start in range(0, len(queries), 20):
        assert graph.find(queries[start : start + 20]).tolist() == expected[start : start + 20]


@pytest.mark.parametrize("has_relationships", [False, True])
def test_selecting_many_names_scales_linearly(write, has_relationships):
    """A scan of all names for each name would take 2.5e9 steps."""
    count = 50_000
    links = {"src": np.zeros(count, int), "dst": np.arange(1, count + 1)}
    if has_relationships:
        links["relationship"] = np.full(count, -1)
    names = [f"site{node}" for node in range(1, count + 1)]
    rows = "".join(f"{node},{name}\n" for node, name in enumerate(names, 1))
    graph = ts.read(pa.table(links), node_data=write("node,name\n" + rows, "names.csv"))
    assert select_nodes(graph, names, "--sources").tolist() == [False] + [True] * count
