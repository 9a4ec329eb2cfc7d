import bz2
import gzip
import random

import pyarrow as pa
import pytest

import topospectra as ts
from tests.graphs import links_of
from topospectra.formats import text

PATH = [(1, 2), (2, 3), (3, 10)]
WEIGHTED = [(1, 2, 0.5), (2, 3, 1500.0), (3, 10, 2.0)]


@pytest.mark.parametrize(
    "content",
    [
        "1 2\n2 3\n3 10",
        "1\t2\r\n2\t3\r\n3\t10\r\n",
        "1,2\r2,3\r3,10\r",
        "\ufeff1;2\n2;3\n3;10\n",
        "1|2\n\n2|3\n \n3|10\n\n",
        "  1   2 \n2\t 3\n3\t\t10\n",
        "1, 2\n2 , 3\n3,10,\n,,\n",
        '"1","2"\n"2","3"\n"3","10"\n',
        "# a, comment\n1 2\n% another | one\n2 3 # a remark\n  # indented\n3 10\n",
        "src,dst\n1,2\n2,3\n3,10\n",
        "TARGET;Source\n2;1\n3;2\n10;3\n",
        "left right\n1 2\n2 3\n3 10\n",
        "Links of the lab, March\n\nfrom,to\n1,2\n2,3\n3,10\n",
        "Links of the lab, March\n1 2\n2 3\n3 10\n",
        "Lab network,\n,\nA,B\n1,2\n2,3\n3,10\n",
        "sep=;\nsrc;dst\n1;2\n2;3\n3;10\n",
        ",source,target\n0,1,2\n1,2,3\n2,3,10\n",
        ",1,2\n,2,3\n,3,10\n",
        "src,dst\n1,2\n\ufeffsrc,dst\n2,3\n3,10\n",
        "src,dst,timestamp\n1,2,100\n2,3,200\n3,10,300\n",
        "src,dst,delay\n1,2,100\n2,3,200\n3,10,300\n",
        "1 2 {}\n2 3 {}\n3 10 {}\n",
        "1,\xa02\n2,3\n3,10\n",
        b"# caf\xe9\n1 2\n2 3\n3 10\n",
    ],
)
def test_as_people_save_it(write, content):
    graph = ts.read(write(content))
    assert (links_of(graph), graph.attributes, graph.directed) == (PATH, (), False)


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("1 2 0.5\n2 3 1.5e3\n3 10 2\n", None),
        ("1;2;0,5\n2;3;1500\n3;10;2,0\n", None),
        ("1 2 0,5\n2 3 1500\n3 10 2\n", None),
        ("1 2 .5 1001\n2 3 +1500 1002\n3 10 2. 1003\n", None),
        ("Weight (Gb/s),From Node,To Node\n0.5,1,2\n1500,2,3\n2,3,10\n", None),
        ("a,b,traffic\n1,2,0.5\n2,3,1500\n3,10,2\n", None),
        ("# weight src dst\n0.5 1 2\n1500 2 3\n2 3 10\n", None),
        ("x 2 1 0.5\nx 3 2 1500\nx 10 3 2\n", "_,dst,src,weight"),
        ("bytes,when,p,q\n0.5,x,1,2\n1500,y,2,3\n2,z,3,10\n", "p,q,bytes"),
    ],
)
def test_weights(write, content, columns):
    assert links_of(ts.read(write(content), columns=columns), "weight") == WEIGHTED


@pytest.mark.parametrize(
    ("content", "links"),
    [
        ("1,2", [(1, 2)]),
        ("src,dst\n1,2", [(1, 2)]),
        ("\ufeff1,2", [(1, 2)]),
        ("007,7\n", [("007", "7")]),
        ("r#1 r#2\n", [("r#1", "r#2")]),
        ("9007199254740993 9007199254740992\n", [(2**53, 2**53 + 1)]),
        ("-9223372036854775808 9223372036854775807\n", [(-(2**63), 2**63 - 1)]),
        ("9223372036854775808 1\n", [("1", "9223372036854775808")]),
        ("-0 0\n+1 1\n", [("+1", "1"), ("-0", "0")]),
        ("1 2\n2 NA\n", [("1", "2"), ("2", "NA")]),
        ("u v\nv w\n", [("u", "v"), ("v", "w")]),
        ("a b\nc d\n1 2\n", [("1", "2"), ("a", "b"), ("c", "d")]),
        ("New York,São Paulo\n", [("New York", "São Paulo")]),
        ("New York\tRio, RJ\nOslo\tBergen\n", [("Bergen", "Oslo"), ("New York", "Rio, RJ")]),
        ('"a, ""b""",c\n"#d",c\n', [("#d", "c"), ('a, "b"', "c")]),
        ('"New York" Oslo\n', [("New York", "Oslo")]),
        ("router_a,router_b\nx,y\n", [("x", "y")]),
        ("PAR1 LON2\n", [("LON2", "PAR1")]),
        ("10.0.0.1 10.0.0.2\n", [("10.0.0.1", "10.0.0.2")]),
    ],
)
def test_ids_are_labels(write, running, content, links):
    with ts.read(write(content), **running) as graph:
        assert links_of(graph) == links


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("1 2\n# note\n3\n4 5\n", 3, "expected 2 fields .* found 1"),
        ("1 2\r\n2 3\r\n3 4 5\r\n", 3, "found 3; .* --columns"),
        ("title here now\nsrc,dst\n1,2\n,3\n", 4, "a node id is empty"),
        ("1 2 1\n2 3 heavy\n3 4 1\n", 2, "the weight 'heavy' is not a plain number"),
        ("1 2 1\n2 3 nan\n3 4 1\n", 2, "the weight 'nan' is not a plain number"),
        ("1 2 1\n2 3 1e999\n", 2, "infinite"),
        ("1 2 1\n2 3 -4\n", 2, "-4.0 is negative"),
        ("1;2;1,234\n", 1, "'1,234' is not a plain number"),
        ("1;2;0,5\n2;3;1.234\n", 2, "decimal comma"),
        ("src,dst,length\n1,2,3\n2,3,0\n", 3, "not above zero"),
        ('a,b\n"c,d\ne,f\n', 2, "quote"),
        ("1 2 -1\n2 3 0\n", 1, "relationship codes.*--columns"),
        ("100 7 8\n120 8 9\n160 7 9\n", 1, "contact trace.*--columns time,src,dst"),
        ("1 2 {'weight': 3}\n", 1, "third field.*--columns"),
        ("1,2.0\n2,3.0\n", 1, "2 and 2.0"),
        ("1|2|-1\n2|3|5\n", 2, "the relationship 5 is not one of"),
        ("1,2\n#DIV/0!,3\n", 2, "spreadsheet's error"),
        ("# #N/A is not here\n1,2\n3,#N/A\n", 3, "#N/A is a spreadsheet's error"),
        ("1.0|2.0|-1\n", 1, "without a decimal point"),
        ('1|2|0|"bgp\nmore"\n1|3|-1|bgp\n', 1, "quote"),
        ("1|2|-1\n2|3", 2, "expected 3 fields"),
        ("1|2|-1\n2|x|0\n", 2, "'x' is not an AS number"),
        ("1|2|-1\n2|4294967296|0\n", 2, "not an AS number"),
        (b"a b\ncaf\xe9 b\n", 2, "not UTF-8"),
        ("1 2\n".encode("utf-16"), 1, "not UTF-8"),
        ("<html>404</html>\n", 1, "web page"),
    ],
)
def test_a_bad_line_is_named(write, running, content, line, cause):
    path = write(content)
    with pytest.raises(ts.DataError, match=f"{path.name}, line {line}: .*{cause}"):
        ts.read(path, **running)


@pytest.mark.parametrize("content", ["", "\n\n", "# only a comment\n", "src,dst\n", "1 1\n2 2\n"])
def test_an_empty_graph_is_an_error(write, running, content):
    with pytest.raises(ts.DataError, match=r"graph-0\.txt: the graph is empty"):
        ts.read(write(content), **running)


def test_caida(write):
    content = "# input clique: 1 2\n1|2|0|bgp\n# step 2|more\nAS3|1.10|-1|bgp,mlp\n3|1|-1|mlp\n"
    graph = ts.read(write(content))
    assert links_of(graph, "relationship") == [(1, 2, 0), (1, 3, 1), (3, 65546, -1)]
    assert graph.origin.reading["clique"] == [1, 2]


def test_codes_can_be_named_either_way_round(write):
    path = write("1,2,-1\n")
    assert links_of(ts.read(path, columns="src,dst,relationship"), "relationship") == [(1, 2, -1)]
    assert links_of(ts.read(path, columns="dst,src,relationship"), "relationship") == [(1, 2, 1)]


def test_a_file_may_say_that_it_is_directed(write):
    assert links_of(ts.read(write("# Directed graph\n2 1\n"))) == [(2, 1)]
    assert not ts.read(write("# Directed graph\n2 1\n"), undirected=True).directed
    assert not ts.read(write("# Directed graph\n1 2\n2 1\n")).directed
    assert not ts.read(write("# Undirected graph\n2 1\n")).directed


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_archives(write, running, suffix):
    lines = [f"{node} {node * 7 + 1}\n".encode() for node in range(60_000)]
    # Parallel compressors write several streams into one file.
    archive = b"".join(COMPRESSORS[suffix](b"".join(half)) for half in (lines[:99], lines[99:]))
    assert ts.read(write(archive, f"whole.{suffix}"), **running).link_count == 60_000
    for size in (0, 20, len(archive) // 2, len(archive) - 1):
        with pytest.raises(ts.DataError, match=rf"cut\.{suffix}, line \d+.* archive is"):
            ts.read(write(archive[:size], f"cut.{suffix}"), **running)


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_a_line_is_numbered_across_splits(write, running, line_break):
    lines = ["src dst", *(f"{node} {node + 1}" for node in range(3000)), "7"]
    with pytest.raises(ts.DataError, match="line 3002:"):
        ts.read(write(line_break.join(lines)), partitions=7, **running)


def test_a_line_is_numbered_across_chunks(write):
    count = text.CHUNK_BYTES // 4
    with pytest.raises(ts.DataError, match=f"line {count + 1}:"):
        ts.read(write("1 2\r\n" * count + "3\n"), partitions=1)


def test_an_endless_line_is_refused(write):
    with pytest.raises(ts.LimitError, match="line 2: the line is longer"):
        ts.read(write("1 2\n" + "x" * 2**21))


def test_any_bytes_give_a_graph_or_a_clear_error(write):
    rng = random.Random(0)
    pieces = [*'112 \t,;|"#%-.\r\n\n\n', "src", "dst", "weight", "é", "-1", "0", "1e5", "\ufeff"]
    outcomes = set()
    for _ in range(1500):
        path = write("".join(rng.choices(pieces, k=rng.randrange(30))), "fuzz.txt")
        try:
            outcomes.add(ts.read(path, threads=1).link_count > 0)
        except ts.DataError as error:
            outcomes.add("fuzz.txt" in str(error) and "named")
    assert outcomes == {True, "named"}
