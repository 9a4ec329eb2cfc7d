"""A sample of each format that we parse, and the rule that any bytes in its place must keep."""

import io
import struct
import tarfile
import zipfile
from functools import cache

import networkx as nx

import topospectra as ts

RELATIONSHIPS = b"# input clique: 1 2\n1|2|0\n1|3|-1|bgp\n2|4|-1\n3|4|2\n"


def _zip():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("a/links.txt"), "1 2\n2 3\n")
    return data.getvalue()


def _tar():
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        (member := tarfile.TarInfo("links.txt")).size = 4
        archive.addfile(member, io.BytesIO(b"1 2\n"))
    return data.getvalue()[:1536]


def _mrt():
    """One TABLE_DUMP record, with the path 10 20 30."""
    path = b"\x40\x02\x08\x02\x03" + struct.pack(">3H", 10, 20, 30)
    body = struct.pack(">HH4sBBI4sHH", 0, 0, b"\n\0\0\0", 8, 1, 0, b"\n\0\0\1", 10, len(path))
    return struct.pack(">IHHI", 10**9, 12, 1, len(body + path)) + body + path


# By file name: the option that takes the file, and its sample.
SAMPLES = {
    "links.csv": ("graph", b'Title\nsrc;dst;weight;length\n"a";b;0,5;1\r\nb;c;2;1e3\n# note\n'),
    "links.txt": ("graph", b"# Directed graph\n1 2 3\n2 3 0.5\n3 1 7\n"),
    "as-rel.txt": ("graph", RELATIONSHIPS),
    "out.konect": ("graph", b"% bip positive\n% 2 2 2\n1 1 3 100\n2 1 1 120\n"),
    "trace.txt": ("graph", b"time a b\n20 1 2\n40 1 2\n80 2 3\n"),
    "g.net": (
        "graph",
        b'*Vertices 3\n1 "a b"\n2 c\n*Arcs\n1 2 3\n*Edgeslist\n1 2 3\n*Matrix\n0 1 0\n',
    ),
    "g.graph": ("graph", b"% note\n3 2 011 1\n5 2 7\n5 1 7 3 1\n5 2 1\n"),
    "g.mtx": ("graph", b"%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1.5\n3 1 2\n"),
    "g.gml": (
        "graph",
        b'graph [ node [ id 1 label "a" x 2 ] node [ id 2 ] edge [ source 1 target 2 value 3 ] ]',
    ),
    "g.graphml": (
        "graph",
        b'<graphml><key id="w" for="edge" attr.name="weight" attr.type="double"/><graph>'
        b'<node id="a"/><edge source="a" target="b"><data key="w">2</data></edge>'
        b"</graph></graphml>",
    ),
    "ark.txt": (
        "graph",
        b"#INFO: generation_tool\nT\t1\t2\nD\t1\t2\t0\nI\t2\t3_4\t1\t0\nD\t2\t1.5\n",
    ),
    "bgp.txt": ("graph", b"TABLE_DUMP2|1|B|10.0.0.1|10|10.0.0.0/8|10 20 20 {5,6} (7) 1.2 30|IGP\n"),
    "rib.mrt": ("graph", _mrt()),
    "g.zip": ("graph", _zip()),
    "g.tar": ("graph", _tar()),
    "nodes.csv": ("node_data", b'asn,name,country,size\n1,"A, B",gr,2.5\nAS2,C,US,\n'),
    "org.txt": (
        "node_data",
        b"# date: 202501\n# format:org_id|org_name|country\no|Org|GR\n"
        b"# format:aut|aut_name|org_id\n1|One|o\n",
    ),
    "rir.txt": ("node_data", b"2|x|20250101|1|1|20250101|0\nx|ZA|asn|1|3|20200101|allocated\n"),
    "overrides.csv": ("overrides", b"as1,as2,relationship\n1,2,provider\n3,9,0\n1,3,none\n"),
    "keep.txt": ("keep", b"node\n1\nAS2\n3\n"),
    "demand.csv": ("demand", b"src,dst,traffic\n1,2,5\n3,4,0.5\n"),
    "matrix.csv": ("demand", b",1,2\n1,-,3\n2,4,\n"),
    "partition.csv": ("partition", b"1,a\n2,a\n3,b\n4,b\n"),
}


@cache
def _as_graph():
    return ts.read(
        nx.DiGraph([(1, 2, {"relationship": 0}), (3, 4, {"relationship": -1})]), threads=1
    )


def is_accepted(path, content):
    """Anything but a result or one of our errors is a fault."""
    path.write_bytes(content)
    option = SAMPLES[path.name][0]
    try:
        if option == "graph":
            with ts.read(path, threads=1) as graph:
                assert graph.link_count > 0
        else:
            command = {"demand": ts.stress, "partition": ts.cluster}.get(option, ts.read)
            command(_as_graph(), **{option: path})
    except ts.TopospectraError:
        return False
    return True
