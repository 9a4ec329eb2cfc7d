"""Circuits in the store. The fixtures were written once; never write them again."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import topospectra as ts
from tests.circuits import generate_circuits, list_circuits, to_csv
from tests.graphs import links_of

FIXTURES = Path(__file__).parent
SNAPSHOT = {"dataset": "wan", "date": "2025-03-01"}
# The source of format-1-merged, which a release without circuits wrote.
MERGED_SOURCE = "src,dst,length,capacity,link_id\nx,y,1,10,a\nx,y,3,40,b\ny,z,2,10,c\n"


def test_circuits_survive_the_store(write, tmp_path, running):
    path = write(to_csv(generate_circuits(8)).replace("capacity", "capacity (Gbps)", 1))
    manifest = ts.ingest(path, store=tmp_path, partitions=3, **SNAPSHOT, **running).run["manifest"]
    assert manifest["format_version"] == 2
    with ts.read(f"{tmp_path}/wan@latest", **running) as graph:
        assert list_circuits(graph) == list_circuits(ts.read(path))
        assert graph.origin.reading["capacity_unit"] == "Gbit/s"
    assert not ts.ingest(path, store=tmp_path, **SNAPSHOT).run["changed"]


def test_a_snapshot_without_circuits_has_format_1(write, tmp_path):
    result = ts.ingest(write("src,dst,length\n1,2,3\n2,1,3\n"), store=tmp_path, **SNAPSHOT)
    assert result.run["manifest"]["format_version"] == 1
    assert "merged_circuits" not in ts.read(f"{tmp_path}/wan@latest").origin.reading


def test_a_table_with_other_risk_groups_is_other_data(tmp_path):
    table = pd.DataFrame({"src": [1], "dst": [2], "srlg": ["east"]})
    ts.ingest(table, store=tmp_path, **SNAPSHOT)
    with pytest.raises(ts.UsageError, match="--replace"):
        ts.ingest(table.assign(srlg="west"), store=tmp_path, **SNAPSHOT)


def test_a_store_of_format_2_opens():
    graph = ts.read(f"{FIXTURES}/format-2/wan@2025-03-01")
    assert [tuple(row.values()) for row in list_circuits(graph)] == [
        ("x", "y", 1, 5, 10, 10, "a", "east;west"),
        ("x", "y", 3, 3, 40, 20, "b", None),
        ("y", "z", 2, 2, None, None, None, "east"),
    ]
    assert graph.origin.reading["capacity_unit"] == "Gbit/s"


def test_merged_circuits_open_and_route_as_stored(write):
    graph = ts.read(f"{FIXTURES}/format-1-merged/wan@latest")
    expected = [("x", "y", 2, 1, 50), ("y", "z", 1, 2, 10)]
    assert links_of(graph, "multiplicity", "length", "capacity") == expected
    assert graph.origin.reading["merged_circuits"]
    result = ts.stress(graph, routing="ecmp", demand=write("x,y,5\n"))
    assert max(result["stress"]["forward_utilisation"].to_pylist()) == pytest.approx(0.1)


@pytest.mark.parametrize("replace", [False, True])
def test_ingesting_again_restores_merged_circuits(write, tmp_path, replace):
    store = shutil.copytree(FIXTURES / "format-1-merged", tmp_path / "store")
    path = write(MERGED_SOURCE)
    for options in ({"directed": True}, {"length": "capacity"}):
        with pytest.raises(ts.UsageError, match="--replace"):
            ts.ingest(path, store=store, **SNAPSHOT, **options)
    assert ts.ingest(path, store=store, replace=replace, **SNAPSHOT).run["changed"]
    graph = ts.read(f"{store}/wan@latest")
    assert [row["link_id"] for row in list_circuits(graph)] == ["a", "b", "c"]
    assert "merged_circuits" not in graph.origin.reading
    assert not ts.ingest(path, store=store, replace=replace, **SNAPSHOT).run["changed"]
