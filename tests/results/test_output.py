import csv
import hashlib
import json

import pyarrow.parquet as pq
import pytest

import topospectra as ts


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_tables_and_the_run_record(write, tmp_path):
    path, out = write("1 2\n2 3\n3 3\n"), tmp_path / "new" / "out"
    result = ts.analyze(path, out=out, damping=0.5)
    for name, table in result.items():
        assert pq.read_table(out / f"{name}.parquet") == table
    run = json.loads((out / "run.json").read_text())
    assert run["version"] == ts.__version__
    assert run["inputs"][0]["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert (run["parameters"]["pagerank"]["damping"], run["reading"]["self_loops"]) == (0.5, 1)
    assert {"read", "degrees", "pagerank", "spectrum", "stress", "write"} <= run["seconds"].keys()
    assert {*run["files"], "run.json", ".topospectra.json"} == contents(out).keys()


def test_commands_share_a_folder(write, tmp_path):
    path, out = write("1 2\n"), tmp_path / "out"
    write("mine", "out/notes.txt")
    for command in (ts.degrees, ts.pagerank, ts.degrees):
        command(path, out=out)
    assert {"notes.txt", "degrees.parquet", "pagerank.parquet"} <= contents(out).keys()


@pytest.mark.parametrize("name", ["pagerank.csv", "run.json"])
def test_other_peoples_files_are_safe(write, tmp_path, name):
    write("mine", f"out/{name}")
    with pytest.raises(ts.UsageError, match="not written by topospectra"):
        ts.pagerank(write("1 2\n"), out=tmp_path / "out", format="csv")
    assert contents(tmp_path / "out") == {name: b"mine"}


def test_a_failed_run_leaves_the_earlier_result(write, tmp_path):
    path, out = write("1 2\n2 3\n"), tmp_path / "out"
    ts.analyze(path, out=out)
    before = contents(out)
    with pytest.raises(ts.UsageError):
        ts.analyze(write("4 5\n"), k=3, out=out)
    assert contents(out) == before


def test_ids_stay_text_in_a_spreadsheet(write, tmp_path):
    ts.degrees(write("=1+1,@x\n-5,+a\n"), out=tmp_path / "out", format="csv")
    with open(tmp_path / "out" / "degrees.csv") as file:
        assert {row["node"] for row in csv.DictReader(file)} == {"'=1+1", "'@x", "-5", "'+a"}


def test_any_file_system(write):
    ts.ingest(write("1 2\n"), store="memory://store", dataset="d")
    result = ts.degrees("memory://store/d@latest", out="memory://out")
    assert ts.read("memory://out/distribution.parquet", columns="degree,nodes").link_count == 1
    assert result["degrees"]["node"].to_pylist() == [1, 2]
