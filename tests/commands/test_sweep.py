"""Every command on every awkward graph. Each analysis's own tests check the values."""

import re

import networkx as nx
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import topospectra as ts

GRAPHS = {
    "one link": nx.path_graph(2),
    "isolated nodes": nx.disjoint_union(nx.path_graph(3), nx.empty_graph(4)),
    "star": nx.star_graph(30),
    "long path": nx.path_graph(100),
    "clique": nx.complete_graph(12),
    "many components": nx.disjoint_union_all([nx.path_graph(2), nx.cycle_graph(3)] * 20),
}
ALL_MEASURES = {"also": ["clique", "colouring", "spanning_tree"]}
COMMANDS = [
    (ts.degrees, {"bootstrap": 3}),
    (ts.pagerank, {}),
    *((ts.spectrum, {"matrix": name}) for name in ("normalized", "similarity", "laplacian")),
    (ts.spectrum, {"matrix": "adjacency", "stars": True}),
    *((ts.stress, {"routing": name}) for name in ("shortest", "single", "ecmp", "policy")),
    (ts.stress, {"samples": 2, "demand": "gravity"}),
    (ts.stress, {"error": 0.1}),
    (ts.whatif, {"cut": (0, 1)}),
    (ts.whatif, {"fail": 0, "routing": "policy"}),
    (ts.whatif, {"each_link": True}),
    (ts.reach, {"node": 0, "to": 1}),
    (ts.hierarchy, {}),
    (ts.traffic, {}),
    (ts.linkrank, {}),
    (ts.measure, ALL_MEASURES),
    *(
        (lambda graph, name: ts.simulate(name, graph, runs=2), {"name": name})
        for name in ("attack", "percolation", "epidemic", "walk")
    ),
    (ts.cluster, {"method": "all", "route": (0, 1)}),
    (ts.cluster, {"method": "all", "k": 2}),
    (ts.cluster, {"around": 0}),
    (ts.compare, {"models": "plrg", "seeds": 1, "k": 3}),
    (lambda graph: ts.diff(graph, graph), {}),
    (ts.analyze, {}),
]
EXPECTED_REFUSALS = "relationships|no link is left|more than one link"


@pytest.mark.parametrize("kind", ["undirected", "directed", "relationships"])
@pytest.mark.parametrize("name", GRAPHS)
def test_no_crash_or_nan(name, kind):
    network = (nx.Graph if kind == "undirected" else nx.DiGraph)()
    network.add_nodes_from(GRAPHS[name])
    network.add_edges_from(
        GRAPHS[name].edges, **{"relationship": -1} if kind == "relationships" else {}
    )
    graph = ts.read(network)
    for command, options in COMMANDS:
        try:
            result = command(graph, **options)
        except ts.TopospectraError as error:
            if not re.search(EXPECTED_REFUSALS, str(error)):
                raise
            continue
        assert not re.search(r"\b(nan|inf|None)\b", " ".join(result.summary)), options
        for title, table in result.items():
            for column in table.columns:
                if pa.types.is_floating(column.type):
                    assert pc.all(pc.is_finite(column), min_count=0).as_py(), (options, title)
