import gzip
import zipfile

import pyarrow as pa
import pytest

import topospectra as ts

NESTED = """<graphml><graph><edge source="a" target="b"/>
<node id="a"><graph><edge source="c" target="d"/></graph></node></graph></graphml>"""


@pytest.mark.parametrize(
    ("line", "message"),
    [(b"1" * 999 + b" 2\n", "200 times"), (b"# comment\n", "no link in"), (b"x", "line is longer")],
    ids=["links", "comments", "one line"],
)
def test_a_small_file_that_grows_without_end(write, line, message):
    megabyte = gzip.compress(line * (2**20 // len(line)))
    with pytest.raises(ts.LimitError, match=message):
        ts.read(write(megabyte * 2000, "links.gz"))


def test_long_ids():
    assert ts.read(pa.table({"src": ["a" * 2**16], "dst": ["b"]})).link_count == 1
    with pytest.raises(ts.DataError, match="id is longer"):
        ts.read(pa.table({"src": ["a" * 2**16 + "a"], "dst": ["b"]}))


@pytest.mark.parametrize(
    ("text", "message"),
    [("graph [ " + "a [ " * 10**4, "recursion"), (NESTED, "nested")],
    ids=["gml", "graphml"],
)
def test_nesting(write, text, message):
    with pytest.raises(ts.DataError, match=message):
        ts.read(write(text))


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("node_data", "x|ZA|asn|1|65000|20200101|allocated\n" * 200, "delegates over"),
        ("node_data", "x|ZA|asn|1|0|20200101|allocated\n", "delegates no"),
        ("demand", ",1,2\n1,,\n2,,\n", "no demand"),
    ],
    ids=["many ASes", "no ASes", "no cells"],
)
def test_tables_of_too_much_or_nothing(write, option, text, message):
    with pytest.raises(ts.TopospectraError, match=message):
        ts.stress(write("1 2\n"), **{option: write(text)})


def test_an_archive_cannot_choose_where_it_lands(tmp_path, monkeypatch):
    (scratch := tmp_path / "a/b").mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    with zipfile.ZipFile(tmp_path / "g.zip", "w") as archive:
        archive.writestr("../../up.txt", "1 2\n")
        archive.writestr(f"{tmp_path}/absolute.txt", "2 3\n")
    assert ts.read(tmp_path / "g.zip").link_count == 2
    assert not list(tmp_path.rglob("*.txt"))
