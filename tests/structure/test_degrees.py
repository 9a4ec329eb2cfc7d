import pytest

import topospectra as ts
from tests.graphs import awkward, by_name, by_node, rows_of


@pytest.mark.parametrize("family", ["one link", "clique", "disconnected", "directed sparse"])
def test_equal_networkx(read, family):
    network = awkward(family, 0, values=[0, 2.5])
    result = ts.degrees(read(rows_of(network), directed=network.is_directed()))
    kinds = ["degree", "in_degree", "out_degree"] if network.is_directed() else ["degree"]
    assert result["degrees"].column_names == ["node", *kinds]
    for kind in kinds:
        degrees = dict(getattr(network, kind))
        assert by_node(result["degrees"], kind) == degrees
        rows = [row for row in result["distribution"].to_pylist() if row["kind"] == kind]
        assert [row["degree"] for row in rows] == sorted(set(degrees.values()))
        for row in rows:
            assert row["nodes"] == sum(d == row["degree"] for d in degrees.values())
            assert row["ccdf"] == sum(d >= row["degree"] for d in degrees.values()) / len(degrees)


def test_by_relationship(write, running):
    table = ts.degrees(write("5|2|-1\n5|9|-1\n1|5|-1\n5|4|0\n7|5|2\n"), **running)["degrees"]
    assert table.to_pylist()[0] == {
        "node": 5,
        "degree": 5,
        "in_degree": 4,
        "out_degree": 3,
        "providers": 1,
        "customers": 2,
        "peers": 1,
        "siblings": 1,
    }
    assert by_node(table, "providers") == {5: 1, 2: 1, 9: 1, 1: 0, 4: 0, 7: 0}


def test_a_regular_graph_has_no_law(write):
    fits = by_name(ts.degrees(write("1 2\n2 3\n3 1\n"))["fits"])
    assert (fits["mean"], fits["rank_exponent"]) == (2, 0)
    assert fits["alpha"] is fits["degree_exponent"] is None
