"""Reading circuits, and keeping them through views and edits."""

import random
from collections import defaultdict

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import topospectra as ts
from tests.circuits import count_rows, generate_circuits, list_circuits, split_directions, to_csv
from tests.graphs import links_of
from topospectra.graph.editing import edited, usual_links, with_nodes
from topospectra.graph.gathering import unweighted
from topospectra.graph.merging import link_keys, undirected


def assert_links_match_circuits(graph):
    """Each block of links must be the merge of its own block of circuits."""
    for links, circuits in zip(graph.blocks, graph.circuits, strict=True):
        groups = defaultdict(list)
        for row in pa.table(circuits.get()).to_pylist():
            groups[row["src"], row["dst"]].append(row)
        actual = pa.table(links.get()).to_pylist()
        assert [(link["src"], link["dst"]) for link in actual] == list(groups) == sorted(groups)
        for link, rows in zip(actual, groups.values(), strict=True):
            lengths = [row[name] for row in rows for name in row if name.endswith("length")]
            assert (link["multiplicity"], link["length"]) == (len(rows), min(lengths))
            assert np.nansum([link["capacity"]]) == np.nansum([row["capacity"] for row in rows])


@pytest.mark.parametrize("lists_directions", [False, True])
def test_circuits_equal_the_input_in_any_order(write, running, lists_directions):
    expected, results = generate_circuits(1), []
    rows = split_directions(expected) if lists_directions else list(expected)
    for partitions in (1, 4):
        random.Random(partitions).shuffle(rows)
        with ts.read(write(to_csv(rows)), partitions=partitions, **running) as graph:
            assert graph.attributes == ("length", "capacity")
            assert graph.describe()["circuits"] == len(expected)
            assert_links_match_circuits(graph)
            results.append(list_circuits(graph))
    assert count_rows(results[0]) == count_rows(expected)
    assert results[0] == results[1]


@pytest.mark.parametrize("seed", range(20))
def test_directions_without_ids_keep_each_arc(write, seed):
    circuits = generate_circuits(seed)
    rows = split_directions([{k: v for k, v in row.items() if k != "link_id"} for row in circuits])
    first = list_circuits(ts.read(write(to_csv(rows)), partitions=3))
    assert count_rows(split_directions(first), directed=True) == count_rows(rows, directed=True)
    random.Random(seed).shuffle(rows)
    assert list_circuits(ts.read(write(to_csv(rows)), partitions=1)) == first


@pytest.mark.parametrize("columns", [(), ("weight",), ("weight", "length", "capacity")])
@pytest.mark.parametrize("pair_count", [3, 4, 30])
def test_one_odd_or_missing_line_changes_no_other_link(read, columns, pair_count):
    rng = random.Random(pair_count)
    links = [
        (node, node + 1, *(rng.randint(1, 9) for _ in columns))
        for node in range(pair_count)
        for _ in range(1 + node % 2)
    ]
    options = {"columns": ["src", "dst", *columns]}
    expected = links_of(read(links, **options), "multiplicity", *columns)
    *lines, last = links + [(dst, src, *values) for src, dst, *values in links]
    assert links_of(read(lines, **options), "multiplicity", *columns) == expected
    odd = read([*lines, (*last[:2], *(100 for _ in columns))], **options)
    assert links_of(odd, "multiplicity", *columns)[:-1] == expected[:-1]
    assert links_of(odd, "multiplicity") == [link[:3] for link in expected]


@pytest.mark.parametrize(
    ("reciprocal_count", "pair_count", "lists_directions"),
    [
        (1, 1, True),
        (1, 2, False),
        (2, 3, True),
        (3, 5, False),
        (900, 1000, True),
        (899, 1000, False),
    ],
)
def test_nearly_every_pair_must_be_reciprocal(
    write, reciprocal_count, pair_count, lists_directions
):
    lines = [f"0 {node + 1} 2\n" for node in range(pair_count)]
    lines += [f"{node + 1} 0 2\n" for node in range(reciprocal_count)]
    graph = ts.read(write("".join(lines)), columns="src,dst,weight", partitions=3)
    expected = (1, 2) if lists_directions else (2, 4)
    assert links_of(graph, "multiplicity", "weight")[0][2:] == expected
    assert graph.origin.reading["both_ways"] == lists_directions


def test_traffic_counts_by_direction_add_up(read):
    graph = read("1-2:1 2-1:1 2-3:5 3-2:7 3-4:2 4-3:1", columns="src,dst,weight")
    assert links_of(graph, "multiplicity", "weight") == [(1, 2, 1, 2), (2, 3, 1, 12), (3, 4, 1, 3)]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("x,1,2,3 y,2,1,4", [("x", 3, 3), ("y", 4, 4)]),
        ("x,1,2,3 x,1,2,3", [("x", 3, 3)]),
        ("x,1,2,3 x,2,1,4 y,2,3,1 z,3,2,2", [("x", 3, 4), ("y", 1, 1), ("z", 2, 2)]),
        ("w,1,2,3 x,2,1,4 y,2,3,1 z,3,2,2", [("w", 3, 4), ("y", 1, 2)]),
        ("x,1,2,3 x,2,1,4 ,2,3,1 ,3,2,2", [("x", 3, 4), (None, 1, 2)]),
    ],
)
def test_link_ids_decide_which_lines_are_one_circuit(write, lines, expected):
    graph = ts.read(write("\n".join(["link_id,src,dst,cost", *lines.split()])))
    actual = [(r["link_id"], r["length"], r["reverse_length"]) for r in list_circuits(graph)]
    assert actual == expected


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("x,1,2,3, y,2,3,1, z,3,4,1, x,8,9,3,", "'x' is used for both 1 - 2 and 8 - 9"),
        ("x,1,2,3, x,1,2,4,", "'x' is listed twice in one direction"),
        ("x,1,2,3,5 x,2,1,4,", "reverse_length of one line differs"),
        ("x,1,2,3,0", "line 2: the reverse_length 0.0 is not above zero"),
    ],
)
def test_inconsistent_circuits_are_refused(write, running, lines, message):
    path = write("\n".join(["link_id,src,dst,length,reverse_length", *lines.split()]))
    with pytest.raises(ts.DataError, match=message):
        ts.read(path, partitions=3, **running)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("src,dst,reverse_length\n1,2,3\n", {}, "no length column"),
        ("src,dst,length,reverse_length\n1,2,3,4\n", {"directed": True}, "--undirected"),
        ("1,2,3,4\n", {"columns": "src,dst,length,reverse_lenght"}, "mean 'reverse_length'"),
    ],
)
def test_misplaced_reverse_columns_are_refused(write, text, options, message):
    with pytest.raises(ts.UsageError, match=message):
        ts.read(write(text), **options)


@pytest.mark.parametrize(
    "text",
    [
        "src,dst,weight\n1,2,3\n1,2,4\n",
        "src,dst,length,capacity\n1,2,3,4\n2,3,1,\n",
        "src,dst,length,reverse_length\n1,2,3,\n2,3,1,1\n",
        "src,dst,length\n1,2,3\n2,1,3\n",
    ],
)
def test_circuits_are_absent_when_links_describe_them(write, text):
    assert ts.read(write(text)).circuits is None


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("Circuit ID,A Router,Z Router,metric_az,metric_za,Capacity,SRLGs", {}),
        ("link_id,from,to,IGP metric,reverse_metric,capacity,risk_groups", {}),
        ("link_id,here,there,out,back,capacity,fate", {"columns": True}),
        ("", {"columns": True}),
    ],
)
def test_roles_come_from_the_header_or_the_option(write, running, header, options):
    if options:
        options = {"columns": "link_id,src,dst,length,reverse_length,capacity,srlg"}
    text = f'{header}\n007,p,q,10,30,100G,"west, east"\n8,p,q,20,,40G\n9,q,r,5,5,1G,2 1\n'
    with ts.read(write(text), **options, **running) as graph:
        assert [tuple(row.values()) for row in list_circuits(graph)] == [
            ("p", "q", 10, 30, 100, 100, "007", "east;west"),
            ("p", "q", 20, 20, 40, 40, "8", None),
            ("q", "r", 5, 5, 1, 1, "9", "1;2"),
        ]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("src,dst,metric\n1,2,7\n", {}, 7),
        ("src,dst,Cost\n1,2,7\n", {}, 7),
        ("src,dst,cost,reverse_cost,length\n1,2,7,1,9\n", {}, 9),
        ("src,dst,metric_az,metric_za,km\n1,2,7,1,9\n", {"length": "km"}, 9),
    ],
)
def test_metric_and_cost_are_lengths_unless_another_column_is(read, text, options, expected):
    graph = read([line.split(",") for line in text.split()], **options)
    assert (links_of(graph, "length"), graph.circuits) == ([(1, 2, expected)], None)


def test_a_text_column_called_metric_is_not_a_length(write):
    assert ts.read(write("src,dst,metric\n1,2,loss\n")).attributes == ()


@pytest.mark.parametrize("kind", ["parquet", "pandas", "networkx", "graphml", "gml"])
def test_other_inputs_have_the_same_roles(tmp_path, kind):
    expected = generate_circuits(2)
    rows = [row | {"srlg": row["srlg"].split(";") if row["srlg"] else None} for row in expected]
    source = tmp_path / f"circuits.{kind}"
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), source)
    elif kind == "pandas":
        source = pd.DataFrame(expected)
    else:
        network = nx.MultiGraph() if kind == "networkx" else nx.MultiDiGraph()
        for row in expected if kind == "graphml" else rows:
            data = {k: v for k, v in row.items() if v is not None and k not in ("src", "dst")}
            if kind == "networkx":
                data["source"] = row["src"]
            network.add_edge(row["src"], row["dst"], **data)
        if kind == "networkx":
            source = network
        elif kind == "gml":
            source.write_text("\n".join(nx.generate_gml(network)).replace("directed 1", ""))
        else:
            text = "\n".join(nx.generate_graphml(network, edge_id_from_attribute="link_id"))
            source.write_text(text.replace('"directed"', '"undirected"'))
    assert count_rows(list_circuits(ts.read(source))) == count_rows(expected)


@pytest.mark.parametrize(("reverse_length", "link_count"), [(1, 3), (80, 6)])
def test_a_directed_file_stays_directed_unless_symmetric(
    tmp_path, running, reverse_length, link_count
):
    network = nx.complete_graph(3, nx.DiGraph)
    nx.set_edge_attributes(network, 1, "length")
    network.edges[1, 0]["length"] = reverse_length
    nx.write_graphml(network, tmp_path / "arcs.graphml")
    with ts.read(tmp_path / "arcs.graphml", **running) as graph:
        assert (graph.directed, graph.link_count) == (link_count == 6, link_count)


def test_dropping_directions_pairs_opposite_arcs(write, running):
    path = write("# Directed graph\nsrc,dst,length\n1,2,3\n2,1,8\n2,3,1\n3,4,2\n4,5,2\n4,5,6\n")
    with ts.read(path, **running) as arcs, ts.read(path, undirected=True, **running) as links:
        assert list_circuits(undirected(arcs)) == list_circuits(links)
        assert [tuple(row.values()) for row in list_circuits(links)[:2]] == [
            (1, 2, 3, 8),
            (2, 3, 1, 1),
        ]


def test_views_and_edits_keep_circuits(write, running):
    rows = generate_circuits(3)
    with ts.read(write(to_csv(rows)), partitions=4, **running) as graph:
        view = ts.read(graph, keep=write("5\n6\n7\n8\n"))
        expected = [row for row in rows if min(row["src"], row["dst"]) >= 5]
        assert count_rows(list_circuits(view)) == count_rows(expected)
        assert_links_match_circuits(view)
        assert list_circuits(with_nodes(view, ["0"])) == list_circuits(view)

        ends = np.array([[rows[0]["src"]], [rows[0]["dst"]]])
        changed = edited(graph, link_keys(*ends, directed=False), usual_links(graph, *ends))
        new = dict.fromkeys(rows[0]) | {"length": 1, "reverse_length": 1}
        new |= {end: rows[0][end] for end in ("src", "dst")}
        expected = [row for row in rows if {row["src"], row["dst"]} != {new["src"], new["dst"]}]
        assert count_rows(list_circuits(changed)) == count_rows([*expected, new])
        assert_links_match_circuits(changed)


def test_a_view_drops_circuits_that_its_links_describe(read, write):
    graph = read("1-2:3 1-2:4 2-3:1", columns="src,dst,length")
    assert graph.circuits
    assert ts.read(graph, keep=write("2\n3\n")).circuits is None


def test_overrides_keep_circuits(write, running):
    path = write("src,dst,relationship,length,link_id\n2,1,-1,3,x\n2,1,-1,5,y\n2,3,0,1,z\n")
    overrides = write("2 1 customer\n2 3 none\n9 1 provider\n")
    with ts.read(path, overrides=overrides, **running) as graph:
        assert graph.has_parallel_links
        assert links_of(graph, "multiplicity", "relationship") == [(1, 2, 2, -1), (1, 9, 1, 1)]
        actual = [(row["link_id"], row["length"]) for row in list_circuits(graph)]
        assert actual == [("x", 3), ("y", 5), (None, 1)]


def test_roles_chosen_later_apply_to_circuits(write, running):
    path = write("src,dst,gbps,length,reverse_length,link_id\n1,2,10,3,4,x\n2,1,40,5,6,y\n")
    with ts.read(path, **running) as graph:
        for roles in ({"capacity": "gbps"}, {"length": "gbps"}):
            later, expected = ts.read(graph, **roles), ts.read(path, **roles)
            assert list_circuits(later) == list_circuits(expected)
            assert later.origin.reading == expected.origin.reading
        assert list_circuits(unweighted(graph)) == [
            {"src": 1, "dst": 2, "link_id": link_id} for link_id in "xy"
        ]


@pytest.mark.parametrize("lines", ["1 2 10\n1 2 40\n", "1 2 10\n2 1 40\n"])
@pytest.mark.parametrize("role", ["length", "capacity"])
def test_merged_weights_cannot_become_circuit_values(write, lines, role):
    with pytest.raises(ts.UsageError, match=f"read the files again with --{role}"):
        ts.read(ts.read(write(lines)), **{role: "weight"})
