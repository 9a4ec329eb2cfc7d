import functools
import gzip
import http.server
import json
import threading

import pytest

import topospectra as ts
from tests.graphs import links_of


def test_part_files(write, tmp_path, running):
    write("", "parts/part-0.csv")
    write("source,target\n1,2\n", "parts/part-1.csv")
    write(gzip.compress(b"2,3\n"), "parts/part-2.csv.gz")
    write("target,source\nx,3\n", "parts/zone=2/part-3.csv")
    write("source,target\n", "parts/part-4.csv")
    for marker in ("_SUCCESS", ".part-1.csv.crc", "_temporary/part-9.csv"):
        write("8,9\n", f"parts/{marker}")
    parts = tmp_path / "parts"
    for source in (
        parts,
        parts / "*",
        [parts / "part-[0-4]*", parts / "zone=2", parts / "part-1.csv"],
    ):
        with ts.read(source, directed=True, **running) as graph:
            assert links_of(graph, "multiplicity") == [("1", "2", 1), ("2", "3", 1), ("3", "x", 1)]


def test_parts_must_have_the_same_columns(write):
    parts = [write("src,dst\n1,2\n"), write("src,dst,weight\n2,3,4\n")]
    with pytest.raises(ts.DataError, match=r"graph-1\.txt: has the columns"):
        ts.read(parts)


def test_a_missing_input_is_named(tmp_path):
    for name in ("nothing.txt", "*.csv"):
        with pytest.raises(ts.DataError, match=str(tmp_path)):
            ts.read(tmp_path / name)


def test_a_name_that_looks_like_a_glob(write):
    assert links_of(ts.read(write("1 2\n", "links [old].txt"))) == [(1, 2)]


@pytest.fixture
def server(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{running.server_port}"
        running.shutdown()


def test_a_url_is_read_and_its_secrets_are_not_kept(write, server, running):
    write(gzip.compress(b"1|2|-1\n"), "as-rel.txt.gz")
    result = ts.degrees(f"http://name:secret@{server}/as-rel.txt.gz?key=secret", **running)
    assert result.run["inputs"][0]["path"] == f"http://{server}/as-rel.txt.gz"
    assert "secret" not in json.dumps(result.run)
    with pytest.raises(ts.DataError, match="404") as error:
        ts.read(f"http://name:secret@{server}/missing.txt?key=secret", **running)
    assert "secret" not in str(error.value)
