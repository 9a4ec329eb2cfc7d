"""GML, GraphML, Pajek, Matrix Market, METIS, KONECT, Graphalytics and archives."""

import io
import tarfile
import zipfile

import igraph
import networkx as nx
import pytest
import scipy.io

import topospectra as ts
from tests.graphs import awkward, links_of


def in_igraph(graph):
    copy = igraph.Graph(len(graph), [(a - 1, b - 1) for a, b in graph.edges], graph.is_directed())
    copy.es["weight"] = [weight for *_, weight in graph.edges(data="weight")]
    return copy


def write_metis(graph, path):
    lines = [" ".join(f"{b} {d['weight']}" for b, d in graph[a].items()) for a in sorted(graph)]
    path.write_text("\n".join(["% a comment", f"{len(graph)} {len(graph.edges)} 001", *lines, ""]))


WRITERS = {
    "networkx.gml": nx.write_gml,
    "networkx.graphml": nx.write_graphml,
    "networkx.net": nx.write_pajek,
    "igraph.net": lambda graph, path: in_igraph(graph).write_pajek(str(path)),
    "scipy.mtx": lambda g, path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(g, sorted(g))),
    "own.graph": write_metis,
}


@pytest.mark.parametrize("family", ["disconnected", "directed sparse"])
@pytest.mark.parametrize("name", WRITERS)
def test_reads_what_other_tools_write(tmp_path, name, family):
    graph = nx.convert_node_labels_to_integers(awkward(family, 1), 1)
    graph = graph.to_undirected() if name == "own.graph" else graph
    nx.set_edge_attributes(
        graph, {link: 1 + at % 3 for at, link in enumerate(graph.edges)}, "weight"
    )
    WRITERS[name](graph, tmp_path / name)
    found = ts.read(tmp_path / name)
    order = tuple if graph.is_directed() else sorted
    wanted = sorted((*order((a, b)), weight) for a, b, weight in graph.edges(data="weight"))
    assert (found.directed, found.ids.to_pylist()) == (graph.is_directed(), sorted(graph))
    assert links_of(found, "weight") == wanted


ZOO = """graph [ label "directed 1"
  node [ id 0 label "None" Country "Greece" ] node [ id 1 label "None" ] node [ id 2 label "Łódź" ]
  edge [ source 0 target 1 LinkSpeedRaw 10.0 km 5 ] edge [ source 1 target 0 LinkSpeedRaw 2.5 km 3 ]
  edge [ source 1 target 2 km 7 ]
]"""


def test_repeated_labels_and_parallel_links(write):
    graph = ts.read(write(ZOO), length="km")
    assert links_of(graph, "multiplicity", "length") == [(0, 1, 2, 3.0), (1, 2, 1, 7.0)]
    assert links_of(graph, "capacity")[0] == (0, 1, 12.5)
    assert graph.nodes.to_pydict() == {
        "name": ["None", "None", "Łódź"],
        "country": ["Greece", None, None],
    }
    assert graph.require_nodes(["łódź"], "").tolist() == [2]
    with pytest.raises(ts.UsageError, match=r"nodes are called 'None': 1 \(.*\), 0 \("):
        ts.pagerank(graph, personalize="None")


@pytest.mark.parametrize(
    ("text", "directed", "links"),
    [
        ('*Vertices 3\n1 "a b"\n2 "c"\n3 "d"\n*Arcs\n*Edges\n2 1\n', False, [("a b", "c")]),
        ("*Vertices 3\n*Arcslist\n1 2 3\n", True, [(1, 2), (1, 3)]),
        ("*vertices 3\n*arcs\n1 2\n*edges\n2 3 c Blue\n", True, [(1, 2), (2, 3), (3, 2)]),
        ("*Vertices 2\n*Matrix\n0 0\n1 0\n", True, [(2, 1)]),
        ("% bip unweighted\n1 1\n1 2\n", False, [("left:1", "right:1"), ("left:1", "right:2")]),
        ("% asym positive\n1 2 1 1200000000\n", True, [(1, 2)]),
        ('<graphml><graph><edge source="a" target="b"/></graph></graphml>', False, [("a", "b")]),
    ],
)
def test_forms_of_a_file(write, text, directed, links):
    graph = ts.read(write(text))
    assert (graph.directed, links_of(graph)) == (directed, links)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.gml", ZOO[:150], "not valid GML"),
        ("a.gml", "graph [" + " a [" * 5000, "not valid GML"),
        ("a.graphml", "<graphml><graph><node id='1'>", "not valid GraphML"),
        ("a.graphml", "<graphml><graph/><graph/></graphml>", "holds 2 graphs"),
        ("a.graphml", '<!DOCTYPE a [<!ENTITY b "c">]><graphml><graph/></graphml>', "entities"),
        ("a.net", "*Vertices 2\n*Edges\n1 3\n", "line 3: .*3 is not among"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 2\n", "2 x 3"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n", "Truncated"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 -1\n", "--unweighted"),
        ("a.graph", "3 2\n2\n1 3\n", "announces 2 links, and lists 3 ends"),
        ("a.graph", "1 2\n2 3\n3 4\n", "--input-format edges"),
        ("a.txt", "<!DOCTYPE html><html>Not found", "web page"),
        ("a.txt", "# format:aut|changed|aut_name\n", "--node-data"),
    ],
)
def test_damage_is_named(write, name, text, cause):
    with pytest.raises(ts.DataError, match=cause):
        ts.read(write(text, name))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.net", "*Vertices 2000000000\n*Edges\n1 2\n"),
        ("a.graph", "2000000000 1\n2\n1\n"),
        (
            "a.mtx",
            "%%MatrixMarket matrix coordinate pattern general\n2000000000 2000000000 1\n1 2\n",
        ),
    ],
)
def test_a_header_cannot_claim_all_the_memory(write, name, text):
    with pytest.raises(ts.LimitError, match="announces 2,000,000,000 nodes"):
        ts.read(write(text, name))


def test_graphalytics_brings_isolated_nodes_and_its_direction(write, running):
    write("1\n2\n9\n", "g.v")
    write("graph.g.directed = true\n", "g.properties")
    write("1 0.5\n", "g-PR")
    edges = write("2 1 0.5\n", "g.e")
    for source in (edges, edges.parent):
        with ts.read(source, length=3, **running) as graph:
            assert (graph.ids.to_pylist(), links_of(graph, "length")) == ([1, 2, 9], [(2, 1, 0.5)])


def archive(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
            for name, text in members.items():
                zipped.writestr(name, text)
        return path
    with tarfile.open(path, f"w:{path.suffix[1:].replace('tgz', 'gz').replace('tar', '')}") as tar:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return path


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tgz", "a.tar.bz2", "a.tar.xz"])
@pytest.mark.parametrize(
    "members",
    [
        {
            "./p/1.csv": "1,2\n",
            "../../2.csv": "2,3\n",
            "README.md": "4 5",
            "__MACOSX/._1.csv": "\0",
        },
        {"k/out.k": "% sym\n1 2\n2 3\n", "k/meta.k": "name: k", "k/ent.k.name": "x"},
        {"n.net": "*Vertices 3\n*Edges\n1 2\n2 3\n", "n.txt": "The file n.net holds"},
    ],
)
def test_archives(tmp_path, name, members):
    assert links_of(ts.read(archive(tmp_path / name, members))) == [(1, 2), (2, 3)]
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tgz", "a.tar.bz2", "a.tar.xz"])
def test_a_truncated_archive_is_refused(tmp_path, name):
    path = archive(tmp_path / name, {"a.txt": "".join(f"{n} {n * n}\n" for n in range(9000))})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ts.DataError, match="truncated or damaged"):
        ts.read(path)


def test_an_archive_of_two_graphs_or_of_endless_zeros_is_refused(tmp_path):
    with pytest.raises(ts.DataError, match="name only one"):
        ts.read(archive(tmp_path / "a.zip", {"a.gml": ZOO, "b.gml": ZOO}))
    with pytest.raises(ts.LimitError, match="times its own size"):
        ts.read(archive(tmp_path / "b.zip", {"a.txt": "0" * 10**8}))
