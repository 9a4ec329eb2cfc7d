"""The main job under spark-submit on a real standalone cluster, while its processes are killed."""

import json
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest

import topospectra as ts
from scripts import cluster
from tests.graphs import by_link, by_node

pytestmark = [pytest.mark.spark, pytest.mark.slow]

JOBS = Path(__file__).parents[2] / "jobs"
OPTIONS = {"k": 2, "matrix": "adjacency", "damping": 0.7}


def wait_for(driver, folder, pattern):
    deadline = time.monotonic() + 300
    while not (found := list(folder.glob(pattern))):
        assert driver.poll() is None, f"the job ended before there was a {pattern}"
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def kill(process):
    for victim in [process, *process.children(recursive=True)]:
        victim.kill()


def executors(folder):
    running = [p for p in cluster.processes(folder) if p.status() != psutil.STATUS_ZOMBIE]
    return [p for p in running if any("ExecutorBackend" in word for word in p.cmdline())]


def test_results_survive_killed_executors_and_a_killed_driver(standalone, tmp_path):
    master, folder = standalone
    graph, work, out = tmp_path / "graph.txt", tmp_path / "work", tmp_path / "out"
    ts.generate("internet", nodes=100_000, degree=16, out=graph)
    options = [f"--{name}={value}".replace("--k=", "-k=") for name, value in OPTIONS.items()]
    options += ["--placement", "partitioned", "--work-dir", work, "--out", out]
    command = cluster.submission(master, JOBS / "analyze.py", graph, *options)

    driver = psutil.Popen([*command, "--checkpoint-seconds", "0"], env=cluster.environment())
    try:
        victims = set()
        for analysis in ("pagerank", "spectrum", "stress"):
            wait_for(driver, work, f"*/checkpoints/{analysis}-*/*.arrow")
            victim = min(executors(folder), key=psutil.Process.create_time)
            victims.add(victim.pid)
            kill(victim)
        # A shard that ends after this shows that the job outlived the third loss too.
        finished = len(list(work.glob("*/checkpoints/stress-*/*.arrow")))
        while len(wait_for(driver, work, "*/checkpoints/stress-*/*.arrow")) <= finished:
            time.sleep(0.01)
    finally:
        kill(driver)
        driver.wait()
    assert len(victims) == 3
    assert not out.exists()

    subprocess.run(command, env=cluster.environment(), check=True)
    details = json.loads((out / "run.json").read_text())["stress"]
    assert 0 < details["shards_resumed"] < details["shards"]
    assert not list(work.iterdir())
    check(out, ts.analyze(graph, engine="local", **OPTIONS))


def check(out, wanted):
    found = {name: pq.read_table(out / f"{name}.parquet") for name in wanted}
    assert len(found["stress"]) == len(wanted["stress"])
    assert by_link(found["stress"]) == pytest.approx(by_link(wanted["stress"]), rel=1e-9)
    ranks = by_node(wanted["pagerank"], "pagerank")
    assert by_node(found["pagerank"], "pagerank") == pytest.approx(ranks, rel=1e-9)
    assert np.allclose(found["eigenvectors"]["v2"], wanted["eigenvectors"]["v2"], atol=1e-6)


def test_without_the_jar_only_graphframes_features_stop(standalone, write):
    script = """
import sys
from topospectra.cli import main
options = [sys.argv[1], "--placement", "partitioned", "--only"]
print("exit codes", [main(["measure", *options, name]) for name in ("components", "cores")])
"""
    command = cluster.submission(standalone[0], write(script, "job.py"), write("1 2"))
    job = subprocess.run(command, env=cluster.environment(), capture_output=True, text=True)
    assert "exit codes [0, 2]" in job.stdout
    assert "--packages io.graphframes:graphframes-spark" in job.stdout + job.stderr
