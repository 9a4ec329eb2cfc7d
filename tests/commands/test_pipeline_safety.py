"""Pipelines that overlap, are terminated, or meet a user's files."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import topospectra as ts

SETTINGS = """
store = "store"
results = "results"
[datasets.sample]
source = "incoming"
[analyses.pagerank]
damping = 0.5
"""
PARTITION = "dataset=sample/date=2020-01-01"
# The run blocks when it reaches the analysis. With the signal masked, it acts like a long kernel.
BLOCKED_RUN = """
import signal, sys, threading
import topospectra as ts
from topospectra import cli
from topospectra.commands.settings import PageRank

def block(*_):
    if mode == "kernel":
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    print("blocked", flush=True)
    threading.Event().wait()

PageRank.run = block
mode = sys.argv.pop()
if mode == "library":
    ts.run(sys.argv[-1])
sys.exit(cli.main(sys.argv[1:] if mode == "job" else None))
"""


@pytest.fixture
def pipeline(write):
    for month in (1, 2):
        write("1 2\n2 3\n", f"incoming/20200{month}01.txt")
    return write(SETTINGS, "pipeline.toml")


def read_status(directory):
    return json.loads((directory / "results/_status.json").read_text())


def count_analyses(result):
    steps = result["steps"].to_pylist()
    return sum((step["task"], step["status"]) == ("pagerank", "done") for step in steps)


@pytest.mark.parametrize("mode", ["library", "job", "kernel"])
def test_sigterm_gives_the_status_failed(pipeline, tmp_path, mode):
    command = [sys.executable, "-c", BLOCKED_RUN, "run", pipeline, mode]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        assert process.stdout.readline() == "blocked\n"
        assert read_status(tmp_path)["state"] == "running"
        process.terminate()
        assert "Traceback" not in process.stderr.read()
    status = read_status(tmp_path)
    assert status["exit_code"] == process.returncode == 128 + signal.SIGTERM
    assert (status["state"], status["error"]) == ("failed", "terminated by SIGTERM")
    assert [step["task"] for step in status["steps"]] == ["sync", "sync"]
    assert count_analyses(ts.run(pipeline)) == 2
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_runs_with_one_status_file_do_each_analysis_once(pipeline, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(ts.run, [pipeline] * 3))
    assert sum(map(count_analyses, results)) == 2
    assert read_status(tmp_path)["state"] == "succeeded"


def test_overlapping_runs_with_their_own_status_files_succeed(pipeline, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: ts.run(pipeline, status=tmp_path / name), "abc"))
    assert count_analyses(ts.run(pipeline)) == 0
    assert len(list(tmp_path.glob("results/pagerank/pagerank/*/*/*"))) == 2
    assert not list(tmp_path.rglob(".staging*"))


def test_status_does_not_replace_another_file(pipeline):
    with pytest.raises(ts.UsageError, match="is not a status file"):
        ts.run(pipeline, status=pipeline)
    assert pipeline.read_text() == SETTINGS


@pytest.mark.parametrize("has_ledger", [True, False])
@pytest.mark.parametrize("name", ["part-00000.parquet", "notes.txt"])
def test_users_file_in_a_partition_is_not_replaced(pipeline, tmp_path, name, has_ledger):
    ts.run(pipeline)
    if not has_ledger:  # as version 0.1 left it
        for ledger in tmp_path.rglob(".ledger"):
            ledger.unlink()
    users_file = tmp_path / "results/pagerank/pagerank" / PARTITION / name
    users_file.write_text("mine")
    pipeline.write_text(SETTINGS.replace("0.5", "0.6"))
    with pytest.raises(ts.UsageError, match="has changed") as raised:
        ts.run(pipeline)
    assert users_file.read_text() == "mine"
    assert count_analyses(raised.value.result) == 1
