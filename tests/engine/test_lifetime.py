"""Who closes an engine, and graphs that cross a process boundary."""

import multiprocessing
import pickle
import subprocess
import sys

import pytest

import topospectra as ts
from tests.graphs import links_of

FORK = """
import os, signal, sys
import topospectra as ts

path, sample, work_directory = sys.argv[1:]
graph = ts.read(path, threads=2, partitions=4, work_dir=work_directory)
expected = ts.pagerank(graph)["pagerank"]
expected_clusters = ts.cluster(large_graph := ts.read(sample), method="spectral", k=2)["clusters"]
if not (child := os.fork()):
    signal.alarm(120)  # a deadlock must not outlive the test
    with graph:
        assert ts.pagerank(graph)["pagerank"] == expected
        assert len(ts.degrees(graph, core=2)["degrees"]) == 3
    assert ts.cluster(large_graph, method="spectral", k=2)["clusters"] == expected_clusters
    sys.exit(0)
assert os.waitpid(child, 0)[1] == 0
assert os.listdir(work_directory)
assert ts.pagerank(graph)["pagerank"] == expected
"""


@pytest.mark.parametrize("options", [{}, {"core": 2}])
def test_closing_a_view_leaves_the_parent_open(write, tmp_path, running, options):
    work_directory = tmp_path / "work"
    with ts.read(write("1 2\n2 3\n1 3\n3 4\n"), work_dir=work_directory, **running) as graph:
        with ts.read(graph, **options) as view:
            ts.degrees(view)
        assert list(work_directory.iterdir())
        assert len(ts.degrees(graph)["degrees"]) == 4
    assert not list(work_directory.iterdir())


def test_view_with_its_own_engine_closes_it(write, tmp_path):
    view = ts.read(ts.read(write("1 2\n")))
    with ts.read(view, work_dir=tmp_path / "work") as moved:
        assert moved.engine is not view.engine
    assert not list((tmp_path / "work").iterdir())


def test_forked_child_uses_and_closes_a_graph(write, sample, tmp_path):
    path = write("1 2\n2 3\n1 3\n3 4\n")
    command = [sys.executable, "-c", FORK, path, sample, tmp_path / "work"]
    subprocess.run(command, check=True)


def test_pickled_graph_gives_the_same_results(write, tmp_path):
    with ts.read(write("a b 2\nb c 3\n"), partitions=2, work_dir=tmp_path / "work") as graph:
        expected = ts.pagerank(graph)["pagerank"]
        pickled = pickle.dumps(graph, protocol=4)
    with pickle.loads(pickled) as restored:
        assert ts.pagerank(restored)["pagerank"] == expected


@pytest.mark.spark
@pytest.mark.usefixtures("spark")
def test_spark_graph_refuses_another_process(write):
    def use_in_child():
        with graph, pytest.raises(ts.UsageError, match="forked process"):
            ts.degrees(graph)

    with ts.read(write("1 2\n"), engine="spark") as graph:
        with pytest.raises(ts.UsageError, match="cannot be pickled"):
            pickle.dumps(graph)
        child = multiprocessing.get_context("fork").Process(target=use_in_child)
        child.start()
        child.join()
        assert child.exitcode == 0
        assert links_of(pickle.loads(pickle.dumps(ts.read(graph, engine="local")))) == [(1, 2)]
    with pytest.raises(ts.UsageError, match="closed"):
        ts.degrees(graph)
