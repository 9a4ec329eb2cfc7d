"""Scope, estimates and discarded data of the analyses that do not route."""

import networkx as nx

import topospectra as ts
from tests.graphs import routes

DISCONNECTED = nx.disjoint_union(nx.complete_graph(4), nx.path_graph(2))


def test_largest_component_is_an_assumption():
    assert ts.spectrum(DISCONNECTED).assumptions == [
        "The normalized matrix leaves out 2 nodes outside its largest component."
    ]
    assert ts.simulate("walk", DISCONNECTED).assumptions == [
        "The walk covers only the largest component: 4 of 6 nodes."
    ]


def test_sampled_distances_are_an_assumption():
    result = ts.measure(nx.cycle_graph(30), only="distances", samples=4)
    assert result.assumptions == ["Distances are estimates, from 4 sources."]


def test_discarded_routes_are_an_assumption(write):
    result = ts.infer(write(routes(["1 2 3", "4 2 3", "1 2 1"])))
    assert "Left out 1 route with a loop." in result.assumptions


def test_lossy_export_is_an_assumption(tmp_path):
    graph = nx.disjoint_union(nx.path_graph(2), nx.empty_graph(1))
    [assumption] = ts.export(graph, out=tmp_path / "links.csv").assumptions
    assert "1 isolated node" in assumption
