"""URLs that name a host, and the store and results on a file system with HDFS's semantics."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fsspec
import pyarrow.fs
import pytest
from fsspec.implementations.arrow import ArrowFSWrapper, HadoopFileSystem
from fsspec.registry import _registry

import topospectra as ts
from tests.graphs import links_of
from topospectra.files import Location, without_secrets

RENAME_LOCK = threading.Lock()


class LocalHdfs(HadoopFileSystem):
    """fsspec's HDFS class over the local disk, since Arrow's client needs Hadoop's libhdfs.so."""

    cachable = False
    address = ("namenode", 8020)

    def __init__(self, host="default", port=0, **options):
        if (host, port) != self.address:
            raise OSError(f"no name node at {host}:{port}")
        ArrowFSWrapper.__init__(self, pyarrow.fs.LocalFileSystem(), **options)

    def _open(self, path, mode="rb", **options):
        if mode == "wb":
            Path(path).parent.mkdir(parents=True, exist_ok=True)
        return super()._open(path, mode, **options)

    def mv(self, source, target):
        """HDFS moves into an existing directory and never overwrites. Arrow overwrites a file."""
        with RENAME_LOCK:
            if os.path.isdir(target):
                target = os.path.join(target, os.path.basename(source))
                if os.path.exists(target):
                    raise OSError("HDFS Rename failed")
            os.rename(source, target)


@pytest.fixture
def root(monkeypatch, tmp_path):
    monkeypatch.setitem(_registry, "hdfs", LocalHdfs)
    return f"hdfs://namenode:8020{tmp_path}/hdfs"


def test_store_and_output_keep_the_host(root, write):
    location = {"store": f"{root}/store", "dataset": "d", "date": "2025-01-01"}
    ts.ingest(write("1 2\n"), **location)
    ts.ingest(write("1 2\n2 3\n"), replace=True, **location)
    assert links_of(ts.read(f"{root}/store/d@latest")) == [(1, 2), (2, 3)]
    for _ in range(2):
        ts.degrees(f"{root}/store/d@latest", out=f"{root}/out/", work_dir=f"{root}/work")
    assert Location.of(f"{root}/out").children() == [
        ".topospectra.json",
        *("degrees.parquet", "distribution.parquet", "fits.parquet", "run.json"),
    ]


def test_pipeline_keeps_the_host(root, write):
    write("1 2\n", "incoming/20250101.txt")
    settings = f'store = "{root}/store"\nresults = "{root}/results"\n'
    settings += '[datasets.d]\nsource = "incoming"\n[analyses.degrees]\n'
    ts.run(write(settings, "pipeline.toml"))
    assert Location.of(f"{root}/results/_status.json").read_json()["state"] == "succeeded"


def test_kill_during_the_ledger_update_leaves_a_usable_directory(root, write):
    ts.pagerank(write("1 2\n"), out=root)
    ledger = Location.of(root) / ".topospectra.json"
    ledger.move_to(ledger.append_suffix(".pending"))
    ts.pagerank(write("1 2\n2 3\n"), out=root)
    assert ledger.parent.children() == [".topospectra.json", "pagerank.parquet", "run.json"]


def test_exclusive_write_has_one_winner(root):
    file = Location.of(f"{root}/manifest.json")

    def try_write(value):
        try:
            file.write_json(value, exclusive=True)
        except FileExistsError:
            return False
        return True

    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(try_write, range(8)))
    assert outcomes.count(True) == 1
    assert file.read_json() == outcomes.index(True)
    assert file.parent.children() == ["manifest.json"]


def test_single_slash_uses_the_default_name_node(root, write, monkeypatch, tmp_path):
    monkeypatch.setattr(LocalHdfs, "address", ("default", 0))
    monkeypatch.chdir(tmp_path)
    ts.ingest(write("1 2\n"), store=f"hdfs:{tmp_path}/store", dataset="d")
    ts.degrees(f"hdfs:{tmp_path}/store/d@latest", out=f"file:{tmp_path}/out")
    assert json.loads((tmp_path / "out/run.json").read_text())["graph"]["links"] == 1
    assert not list(tmp_path.glob("*:"))


def test_pipeline_does_not_resolve_a_single_slash_url(write, tmp_path):
    write("1 2\n", "incoming/20250101.txt")
    settings = f'store = "file:{tmp_path}/store"\nresults = "file:{tmp_path}/results"\n'
    ts.run(write(settings + '[datasets.d]\nsource = "incoming"\n', "pipeline.toml"))
    assert (tmp_path / "store/d/2025-01-01").exists()
    assert (tmp_path / "results/_status.json").exists()


@pytest.mark.parametrize("out", ["dbfs:/x", "hdfs:/x", "s3:/bucket/x", "unknown:/x", "https:/x"])
def test_unusable_single_slash_url_stops(root, write, monkeypatch, tmp_path, out):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ts.UsageError, match=f"cannot open {out}"):
        ts.degrees(write("1 2\n"), out=out)
    assert not list(tmp_path.glob("*:"))
    assert Location.of(f"./{out}").is_local


class ContainerFileSystem(fsspec.AbstractFileSystem):
    """As in adlfs, a path starts with the container, and the account is an option."""

    protocol = ("abfs", "abfss")

    @classmethod
    def _strip_protocol(cls, path):
        parts = fsspec.utils.infer_storage_options(path)
        return parts.get("username", "") + parts["path"]

    @staticmethod
    def _get_kwargs_from_urls(path):
        return {"account": fsspec.utils.infer_storage_options(path)["host"]}


def test_url_keeps_the_container_and_account(monkeypatch):
    monkeypatch.setitem(_registry, "abfss", ContainerFileSystem)
    url = "abfss://graphs@account.dfs.invalid/store"
    location = (Location.of(url) / "d" / "2025-01-01").parent
    assert location.url == str(location) == f"{url}/d"
    assert Location.of(location.url) == location
    assert without_secrets("abfss://user:key@host/x sftp://user@host/x") == (
        "abfss://host/x sftp://host/x"
    )
