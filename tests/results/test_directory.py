"""What a run may replace in an output directory, and how it accounts for the rest."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import topospectra as ts
from topospectra.files import Location
from topospectra.results.output import save

TWO_TRIANGLES = "1 2\n2 3\n1 3\n3 4\n4 5\n5 6\n4 6\n"


@pytest.fixture
def graph(write):
    return write(TWO_TRIANGLES)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def read_files(directory):
    paths = [path for path in directory.rglob("*") if path.is_file()]
    return {str(path.relative_to(directory)): path.read_bytes() for path in paths}


def get_commands_by_file(directory):
    """Also check that run.json accounts for every file exactly once."""
    run = json.loads((directory / "run.json").read_text())
    pairs = [(name, r["command"]) for r in [run, *run["earlier_runs"]] for name in r["files"]]
    expected = read_files(directory).keys() - {"run.json", ".topospectra.json"}
    assert sorted(name for name, _ in pairs) == sorted(expected)
    return dict(pairs)


def downgrade_ledger(directory):
    """Give the directory the form that version 0.1 wrote."""
    ledger = directory / ".topospectra.json"
    ledger.write_text(json.dumps(list(json.loads(ledger.read_text()))))
    run = json.loads((directory / "run.json").read_text())
    del run["earlier_runs"]
    (directory / "run.json").write_text(json.dumps(run))


@pytest.mark.parametrize("name", ["links.csv", "run.json"])
def test_edited_file_is_not_replaced(graph, out, monkeypatch, name):
    ts.linkrank(graph, k=1, out=out, format="csv")
    (out / name).write_bytes((out / name).read_bytes().replace(b"1", b"7"))
    expected = read_files(out)
    monkeypatch.chdir(out)
    with pytest.raises(ts.UsageError, match=f"{name} has changed"):
        ts.linkrank(graph, k=1, out=".", format="csv")
    assert read_files(out) == expected


def test_edited_figure_is_not_replaced(graph, out):
    ts.cluster(graph, out=out)
    [figure, *_] = out.glob("*.svg")
    figure.write_text("<svg/>")
    with pytest.raises(ts.UsageError, match="has changed"):
        ts.cluster(graph, out=out)
    assert figure.read_text() == "<svg/>"


def test_users_file_among_parts_is_not_deleted(graph, out):
    save(ts.pagerank(graph), Location.of(out), "parquet", in_parts=True)
    (out / "pagerank.parquet/notes.txt").write_text("mine")
    with pytest.raises(ts.UsageError, match="has changed"):
        ts.pagerank(graph, out=out)


@pytest.mark.parametrize("source", ["out/links.csv", "out/link?.csv", "alias.csv", "handle"])
def test_input_graph_is_not_replaced(graph, out, monkeypatch, source):
    ts.linkrank(graph, k=1, out=out, format="csv")
    monkeypatch.chdir(out.parent)
    (out.parent / "alias.csv").symlink_to(out / "links.csv")
    expected = read_files(out)
    source = ts.read(out / "links.csv") if source == "handle" else source
    with pytest.raises(ts.UsageError, match=r"links\.csv is an input"):
        ts.linkrank(source, k=1, out=out, format="csv")
    assert read_files(out) == expected


def test_input_of_an_option_is_not_replaced(graph, out):
    ts.cluster(graph, out=out, format="csv")
    with pytest.raises(ts.UsageError, match=r"clusters\.csv is an input"):
        ts.cluster(graph, partition=out / "clusters.csv", out=out, format="csv")
    ts.degrees(graph, node_data=out / "clusters.csv", out=out)


def test_reference_graph_is_not_replaced(write, out):
    paths = ["1 2 3", "4 2 3", "3 2 1"]
    rows = [f"TABLE_DUMP2|0|B|192.0.2.1|{path[0]}|192.0.2.0/24|{path}|IGP\n" for path in paths]
    routes = write("".join(rows))
    ts.infer(routes, out=out)
    with pytest.raises(ts.UsageError, match="is an input"):
        ts.infer(routes, reference=out / "relationships.parquet", out=out)


def test_table_of_another_command_is_moved_and_accounted_for(graph, out):
    cut_links = ts.measure(graph, out=out)["bridges"]
    result = ts.cluster(graph, out=out)
    assert pq.read_table(out / "bridges.parquet") == result["bridges"]
    assert pq.read_table(out / "_earlier/measure/bridges.parquet") == cut_links
    assert get_commands_by_file(out)["_earlier/measure/bridges.parquet"] == "measure"
    assert "_earlier/measure/bridges.parquet" in result.summary[-1]

    ts.measure(graph, out=out)
    commands = get_commands_by_file(out)
    assert {name: commands[name] for name in commands if "bridges" in name} == {
        "bridges.parquet": "measure",
        "_earlier/cluster/bridges.parquet": "cluster",
    }


def test_leftover_table_keeps_the_record_of_its_run(graph, out):
    ts.pagerank(graph, damping=0.5, out=out, format="csv")
    result = ts.pagerank(graph, out=out)
    [earlier] = result.run["earlier_runs"]
    assert earlier["files"] == ["pagerank.csv"]
    assert earlier["parameters"]["pagerank"]["damping"] == 0.5
    assert "pagerank.csv" in result.summary[-1]
    (out / "pagerank.csv").write_text("mine")
    assert ts.pagerank(graph, out=out).run["earlier_runs"] == []


def test_copied_directory_is_usable(graph, out, tmp_path):
    ts.degrees(graph, out=out)
    copy = shutil.copytree(out, tmp_path / "copy", copy_function=shutil.copyfile)
    ts.pagerank(graph, out=copy)
    assert get_commands_by_file(copy)["degrees.parquet"] == "degrees"


@pytest.mark.parametrize("table_format", ["csv", "parquet"])
def test_directory_of_version_0_1_is_usable_and_loses_nothing(graph, write, out, table_format):
    for command in (ts.degrees, ts.pagerank):
        command(graph, out=out, format=table_format)
    downgrade_ledger(out)
    old_content = (out / f"pagerank.{table_format}").read_bytes()
    ts.pagerank(write("1 2\n"), out=out, format=table_format)
    assert get_commands_by_file(out)[f"degrees.{table_format}"] is None
    ts.degrees(graph, out=out, format=table_format)
    [backup] = out.glob("_earlier/*/*")
    assert backup.read_bytes() == old_content
    assert None not in get_commands_by_file(out).values()


@pytest.mark.parametrize("table_format", ["csv", "parquet"])
def test_users_table_in_a_directory_of_version_0_1_stays(graph, out, table_format):
    ts.pagerank(graph, out=out, format=table_format)
    downgrade_ledger(out)
    (out / "pagerank.csv").write_text("node,name\n1,mine\n")
    pq.write_table(pa.table({"node": [1]}), out / "pagerank.parquet")
    with pytest.raises(ts.UsageError, match="has changed"):
        ts.pagerank(graph, out=out, format=table_format)
