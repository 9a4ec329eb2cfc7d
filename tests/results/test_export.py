import igraph
import pytest

import topospectra as ts
from tests.graphs import links_of


@pytest.mark.parametrize("name", ["a.csv", "a.graphml", "a.txt.bz2", "a.parquet", "a.graphml.gz"])
@pytest.mark.parametrize(
    "text",
    [
        "3|1|-1\n1|2|-1\n2|3|0\n3|4|2\n",
        "# Directed graph\n2 1 0.5\n2 3 2\n",
        "src,dst,length,capacity\n1,2,3,\n2,3,1,5\n",
    ],
)
def test_round_trip(write, tmp_path, name, text):
    graph = ts.read(write(text), partitions=2)
    ts.export(graph, out=tmp_path / name)
    copy = ts.read(tmp_path / name)
    assert (copy.directed, copy.attributes) == (graph.directed, graph.attributes)
    assert repr(links_of(copy, *copy.attributes)) == repr(links_of(graph, *graph.attributes))


def test_igraph_reads_the_graphml_with_its_node_data(write, tmp_path, running):
    names = write('node,name\n"<a>",A & B\nc,C\n')
    ts.export(write("<a> b\nc c\n"), node_data=names, out=tmp_path / "a.graphml", **running)
    graph = igraph.read(tmp_path / "a.graphml")
    assert (graph.vs["id"], graph.vs["name"], graph.get_edgelist()) == (
        ["<a>", "b", "c"],
        ["A & B", "", "C"],
        [(0, 1)],
    )


def test_caidas_format_puts_the_provider_first(write, tmp_path):
    ts.export(write("3|1|-1\n1|2|0\n"), out=tmp_path / "a.dat", to="caida")
    assert (tmp_path / "a.dat").read_text().splitlines()[1:] == ["1|2|0", "3|1|-1"]


def test_what_cannot_be_written_is_refused_and_what_is_lost_is_said(write, tmp_path):
    graph = write("=a b\nc c\n")
    assert "1 isolated node" in " ".join(ts.export(graph, out=tmp_path / "a.csv").summary)
    assert "'=a" in (tmp_path / "a.csv").read_text()
    for options, cause in (
        ({"out": tmp_path / "a.csv"}, "exists"),
        ({"out": tmp_path / "b", "to": "caida"}, "needs AS"),
    ):
        with pytest.raises(ts.UsageError, match=cause):
            ts.export(graph, **options)
    assert not (tmp_path / "b").exists()
