"""The queries in docs/store.md, before, during and after a replacement."""

import re
import shutil
from pathlib import Path

import duckdb
import pytest

import topospectra as ts
from topospectra.store.snapshot import Snapshot
from topospectra.store.upkeep import read_checked

MANUAL = (Path(__file__).parents[2] / "docs" / "store.md").read_text()
PATTERN_QUERY, MANIFEST_QUERY = re.findall(r"(?s)```sql\n(.*?)```", MANUAL)
VERSIONS = [[(1, 2, -1), (2, 3, 0)], [(4, 5, 0), (4, 9, -1), (5, 9, 0)], [(6, 7, 2)]]


@pytest.fixture
def ingest(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def ingest(links, store="store"):
        path = write("".join("|".join(map(str, link)) + "\n" for link in links), "20250901.as-rel2")
        ts.ingest(path, store=store, replace=True, partitions=2)

    return ingest


def run_query(query):
    with duckdb.connect() as connection:
        return sorted(connection.execute(query).fetchall())


def test_both_queries_give_the_newest_version(ingest):
    for links in VERSIONS:
        ingest(links)
        assert run_query(PATTERN_QUERY) == run_query(MANIFEST_QUERY) == links


def test_the_manifest_query_is_right_at_each_step_of_a_replacement(ingest):
    old, new, _ = VERSIONS
    ingest(old)
    shutil.copytree("store", "finished")
    ingest(new, "finished")
    directory, finished = (Path(store, "as-rel2/2025-09-01") for store in ("store", "finished"))
    for part in finished.glob("data-2-*/*/*.parquet"):
        (directory / part.relative_to(finished)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(part, directory / part.relative_to(finished))
        assert run_query(MANIFEST_QUERY) == old
    shutil.copy(finished / "_manifest-000002.json", directory)
    assert run_query(MANIFEST_QUERY) == new
    # If the writer is killed here, its next run moves the old tables.
    ingest(new)
    assert run_query(PATTERN_QUERY) == new


def test_a_reader_of_the_replaced_version_can_finish(ingest):
    ingest(VERSIONS[0])
    snapshot = Snapshot.named("store/as-rel2@latest")
    parts = [part for parts in snapshot.manifest()["files"].values() for part in parts]
    expected = [read_checked(snapshot.folder, part) for part in parts]
    for links in VERSIONS[1:]:
        ingest(links)
        assert [read_checked(snapshot.folder, part) for part in parts] == expected
