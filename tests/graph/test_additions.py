"""Node data, overrides and the choice of columns."""

import pytest

import topospectra as ts
from tests.graphs import by_link, by_node, links_of

GRAPH = "1|2|-1\n1|3|-1\n2|3|0\n3|70000|-1\n"
WANTED = {
    "name": ["A, Inc.", "=B", None, "D"],
    "country": ["NA", "GR", "GR", "US"],
    "continent": ["Africa", "Europe", "Europe", "North America"],
}


@pytest.mark.parametrize(
    "text",
    [
        'node,name,country\n1,"A, Inc.",NA\n2,=B,GR\n3,,GR\n70000,D,US\n9,Absent,US\n',
        "\ufeffsep=;\r\nOur ASes, 2025\r\n\r\nName;ASN;CC\r\nA, Inc.;AS1;na\r\n"
        "=B;2;gr\r\n;3;GR\r\n;;\r\nD;1.4464;US",
        "AS number\tAS name\tCountry code\t\n1.0\tA, Inc.\tNA\n"
        "2.0\t=B\tGR\n3.0\t\tGR\n70000.0\tD\tUS\n",
        '# id|name|country\n1 | A, Inc. | NA\n2|=B|GR\n# a note\n2|=B|GR\n3||GR\n70000|"D"|US\n',
        "# format:aut|changed|name|org_id|source\n1||A, Inc.|n|\n2||=B|g|\n3|||g|\n70000||D|u|\n"
        "# format:org_id|changed|name|country|source\nn||x|y|NA|\ng||G|GR|\nu||U|US|\n",
    ],
)
def test_a_node_table_as_people_save_it(write, text):
    graph = ts.read(write(GRAPH), node_data=write(text))
    assert graph.nodes.select(list(WANTED)).to_pydict() == WANTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("node,name\n1,A, Inc.\n2,B\n3,C\n", "line 2: expected 2 fields"),
        ("node,name\n1,A\n1,B\n", "line 3: 1 is described otherwise on line 2"),
        ('node,name\n1,A\n"70,000",B\n', "line 3: '70,000' is no number"),
        ("node,name\n1,A\n#N/A,B\n", "line 3: '#N/A' is no number"),
        ("node,name\n8,A\n", "none of its ids"),
        ('node,name\n1,"A\n2,B\n3,C\n', "line 2: a quote is never closed"),
        ("1,A,GR\n2,B,US\n", "needs a header"),
        ("node name country\n1 GR\n", "line 2: expected 3 fields"),
        ("node,name\n1,A\n".encode("utf-16"), "UTF-8"),
        (b"node,name\n1,T\xe9l\n", "line 2: this is not UTF-8"),
    ],
)
def test_an_unclear_node_table_is_refused(write, text, cause):
    with pytest.raises(ts.DataError, match=cause):
        ts.read(write(GRAPH), node_data=write(text))


def test_a_delegation_covers_a_run_of_ases_and_later_tables_win(write):
    rir = write(
        "2|r|20240105|3|0|20240105|0\nr|*|asn|*|2|summary\nr|NA|asn|1|3|0|allocated\nr|ZZ|asn|70000|1||available\n"
    )
    graph = ts.read(write(GRAPH), node_data=[rir, write("asn,country\n2,GR\n")])
    assert graph.nodes["country"].to_pylist() == ["NA", "GR", "NA", None]
    assert graph.nodes["continent"].to_pylist() == ["Africa", "Europe", "Africa", None]


@pytest.fixture
def named(write, running):
    table = write("node,name,country,size\n1,One,NA,5\n2,Two,GR,5\n3,Three,GR,7\n70000,Four,US,5\n")
    with ts.read(write(GRAPH), node_data=table, **running) as graph:
        yield graph


def test_names_appear_in_results(named):
    result = ts.analyze(named)
    assert by_node(result["pagerank"], "name") == {1: "One", 2: "Two", 3: "Three", 70000: "Four"}
    assert by_link(result["stress"], "dst_name")[3, 70000] == "Four"
    assert "Three" in result.pages["report.html"]


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("country=gr", [2, 3]),
        ("CC = GR, US", [2, 3, 70000]),
        (["continent!=North America", "size=5"], [1, 2]),
    ],
)
def test_where(named, where, ids):
    assert ts.read(named, where=where).ids.to_pylist() == ids


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("country=XX", "no node has the country 'XX'; there are GR, NA, US"),
        ("contry=GR", "did you mean 'country'"),
        ("GR", "such as country=GR"),
    ],
)
def test_a_bad_condition(named, where, cause):
    with pytest.raises(ts.UsageError, match=cause):
        ts.read(named, where=where)


@pytest.mark.parametrize(
    "text",
    [
        "3|2|-1\n1|3|none\n5|1|2\n8|9|none\n",
        "From;To;Relationship\r\nAS2;AS3;Customer\r\n3;1;none\r\n1;5;sibling\r\n3;2;provider\r\n",
    ],
)
def test_overrides(write, running, text):
    with ts.read(write(GRAPH), overrides=write(text), partitions=2, **running) as graph:
        assert links_of(graph, "relationship") == [(1, 2, -1), (1, 5, 2), (2, 3, 1), (3, 70000, -1)]
        assert {"added": 1, "changed": 1, "removed": 1}.items() <= graph.origin.reading[
            "overrides"
        ].items()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1|2|1\n", "line 1: expected two ASes"),
        ("1 2 peer\n2 1 provider\n", "line 2: an earlier line"),
        ("1,1,peer", "itself"),
    ],
)
def test_bad_overrides(write, text, cause):
    with pytest.raises(ts.DataError, match=cause):
        ts.read(write(GRAPH), overrides=write(text))


def test_length_and_capacity_by_name_or_number(write):
    path = write("a,b,km,gbps\nx,y,5,10\nx,y,3,10\ny,z,1,\n")
    for options in ({"length": "KM", "capacity": "gbps"}, {"length": "3", "capacity": 4}):
        graph = ts.read(path, **options)
        assert graph.attributes == ("length", "capacity")
        assert links_of(graph, "length", "capacity")[0] == ("x", "y", 3.0, 20.0)
    with pytest.raises(ts.UsageError, match="no such column; the columns are a, b, km, gbps"):
        ts.read(path, length="miles")
    with pytest.raises(ts.UsageError, match="read the files again"):
        ts.stress(ts.read(path), length="km")
    loads = ts.stress(ts.read(write("1 2 1\n2 3 1\n1 3 5\n")), length="weight")["stress"]
    assert by_link(loads) == {(1, 2): 4, (2, 3): 4, (1, 3): 0}


def test_accents_have_one_spelling(write):
    links = write("Zürich Oslo\nZu\u0308rich Bern\n")
    graph = ts.read(links, node_data=write("node;users\nZu\u0308rich;2,5\nOslo;4\n"))
    assert graph.ids.to_pylist() == ["Bern", "Oslo", "Zürich"]
    assert graph.nodes["users"].to_pylist() == [None, 4, 2.5]


@pytest.mark.parametrize("cell", ["#DIV/0!", "#VALUE!", "two"])
def test_an_override_that_names_no_as(write, cell):
    with pytest.raises(ts.DataError, match=f"line 2: '{cell}' is not an AS number"):
        ts.read(write(GRAPH), overrides=write(f"1,2,peer\n{cell},3,none\n"))


def test_a_header_without_both_ends(write):
    with pytest.raises(ts.DataError, match="lacks src or dst"):
        ts.read(write("dst,weight\nOslo,1.5\n"))
