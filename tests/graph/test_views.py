import networkx as nx
import pytest

import topospectra as ts
from tests.graphs import awkward, links_of, rows_of


@pytest.mark.parametrize("family", ["core with trees", "disconnected", "directed"])
def test_apply_in_order(read, write, family):
    network = awkward(family, 2)
    kept = list(network)[3:]
    listed = write("# wanted\n" + "".join(f"{node}\n" for node in [*kept, "absent"]))
    options = {"keep": listed, "core": 2, "largest_component": True}
    graph = read(rows_of(network), directed=network.is_directed(), **options)
    core = nx.k_core(network.subgraph(kept).to_undirected(), 2)
    wanted = network.subgraph(max(nx.connected_components(core), key=len))
    assert graph.ids.to_pylist() == sorted(wanted)
    assert nx.utils.edges_equal(links_of(graph), wanted.edges, directed=network.is_directed())
    assert graph.origin.views["keep"]["ids_not_found"] == 1


def test_a_view_leaves_the_graph_whole(read):
    graph = read("1-2 2-3 1-3 3-4")
    assert len(ts.degrees(graph, core=2)["degrees"]) == 3
    assert len(ts.degrees(graph)["degrees"]) == 4
    with pytest.raises(ts.DataError, match="no link is left after --core"):
        ts.degrees(graph, core=3)


@pytest.mark.parametrize(
    "text",
    ["router\nb c\n", "node\r\nrouter\r\nb c", "Ours\n\nsite;id\nx;router\ny;b c\n", "router, b c"],
)
def test_a_list_as_people_type_it(write, text):
    graph = ts.read(write("router,b c\nb c,d\nd,router\n"), keep=write(text))
    assert graph.ids.to_pylist() == ["b c", "router"]
