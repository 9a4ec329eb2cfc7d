"""A process is killed just after it saves a checkpoint, and is run again."""

import signal
import subprocess
import sys

import pytest

import topospectra as ts
from topospectra.engine import open_engine

KILLED = """
import os, signal, sys
from topospectra.cli import main
from topospectra.routing import shards

shards.SHARD_WORK = 1e5
saves = []

def kill_at_third_save(event, arguments):
    if event == "os.rename" and "checkpoints" in arguments[1]:
        saves.append(arguments)
        if len(saves) == 3:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill_at_third_save)
main(sys.argv[1:])
"""


@pytest.mark.parametrize(
    ("command", "evidence"),
    [("pagerank", "resumed_at"), ("spectrum", "resumed_at"), ("stress", "shards_resumed")],
)
def test_a_rerun_goes_on_and_gives_the_same_bits(sample, tmp_path, monkeypatch, command, evidence):
    monkeypatch.setattr("topospectra.routing.shards.SHARD_WORK", 1e5)
    options = ["--work-dir", tmp_path, "--checkpoint-seconds", "0", "--threads", "1"]
    killed = subprocess.run([sys.executable, "-c", KILLED, command, sample, *options])
    assert killed.returncode == -signal.SIGKILL
    run = getattr(ts, command)

    other = run(sample, core=2, work_dir=tmp_path, threads=1)
    assert not other.run[command].get(evidence)

    rerun = run(sample, work_dir=tmp_path, threads=1)
    assert rerun.run[command][evidence] > 0
    assert rerun.tables == run(sample, threads=1).tables
    assert not list(tmp_path.iterdir())


def test_a_living_run_keeps_its_folder(tmp_path):
    (tmp_path / "work-0123456789abcdef").mkdir()
    first = open_engine(work_dir=tmp_path)
    (first.work.data / "file").write_json({})
    open_engine(work_dir=tmp_path).close()
    assert (first.work.data / "file").exists()
    first.close()
    assert [path.name for path in tmp_path.iterdir()] == ["work-0123456789abcdef"]
