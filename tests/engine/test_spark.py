import operator
import os

import numpy as np
import pyarrow.parquet as pq
import pytest

import topospectra as ts
from tests.graphs import by_link, by_node, links_of, vectors_of
from topospectra.engine import depot, open_engine

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("spark")]


def same(found, wanted):
    return found == pytest.approx(wanted, rel=1e-9, abs=0)


def test_tasks_run_in_other_processes():
    engine = open_engine(engine="spark")
    processes = set(engine.map(operator.call, [os.getpid] * 8))
    assert len(processes) >= 2
    assert os.getpid() not in processes
    engine.close()


@pytest.mark.parametrize(
    ("placement", "matrix"), [("partitioned", "similarity"), ("replicated", "normalized")]
)
def test_engines_agree(sample, placement, matrix):
    options = {"k": 9, "matrix": matrix, "personalize": [5, 900], "damping": 0.6}
    local = ts.analyze(sample, engine="local", **options)
    spark = ts.analyze(sample, engine="spark", placement=placement, partitions=3, **options)
    assert spark.run["pagerank"]["placement"] == spark.run["spectrum"]["placement"] == placement
    for name in ("degrees", "fits", "routes"):
        assert spark[name] == local[name]
    assert same(by_node(spark["pagerank"], "pagerank"), by_node(local["pagerank"], "pagerank"))
    assert same(by_link(spark["stress"]), by_link(local["stress"]))
    values = local["eigenvalues"]["eigenvalue"].to_numpy()
    assert same(spark["eigenvalues"]["eigenvalue"].to_numpy(), values)
    # A vector is as uncertain as its residual over the gap to the next eigenvalue.
    gap = np.abs(np.diff(values)).min()
    assert np.abs(vectors_of(spark) - vectors_of(local))[:, :-1].max() <= 2e-8 / gap


def test_estimates_agree(sample):
    local, spark = (ts.stress(sample, samples=200, engine=name) for name in ("local", "spark"))
    assert same(by_link(spark["stress"]), by_link(local["stress"]))
    errors = by_link(local["stress"], "stderr")
    assert by_link(spark["stress"], "stderr") == pytest.approx(errors, rel=1e-9, abs=1e-4)


@pytest.mark.parametrize(("partitions", "adaptive"), [(1, True), (7, False), (200, True)])
def test_partitioning_changes_nothing(spark, write, partitions, adaptive):
    path = write("".join(f"n{node} n{node * node % 199}\n" for node in range(230)))
    spark.conf.set("spark.sql.adaptive.enabled", adaptive)
    local = ts.read(path, engine="local", largest_component=True)
    with ts.read(path, engine="spark", partitions=partitions, largest_component=True) as graph:
        assert graph.ids == local.ids
        assert links_of(graph) == links_of(local)


def test_a_long_iteration_leaves_nothing_behind(spark, sample, tmp_path):
    context = spark.sparkContext
    settings, cached = context.getConf().getAll(), set(context._jsc.getPersistentRDDs())
    running = {"engine": "spark", "placement": "partitioned", "work_dir": tmp_path}
    scores = ts.pagerank(sample, iterations=200, **running)["pagerank"]
    wanted = ts.pagerank(sample, iterations=200, engine="local")["pagerank"]
    assert same(by_node(scores, "pagerank"), by_node(wanted, "pagerank"))
    assert not list(tmp_path.iterdir())
    assert set(context._jsc.getPersistentRDDs()) <= cached
    assert context.getConf().getAll() == settings


def test_a_graph_moves_between_engines(sample):
    graph = ts.read(sample, engine="local")
    on_spark = ts.degrees(graph, engine="spark")
    assert on_spark.run["engine"]["name"] == "spark"
    assert on_spark["degrees"] == ts.degrees(graph)["degrees"]


def test_spark_connect_is_refused(sample):
    with pytest.raises(ts.UsageError, match="Spark Connect"):
        ts.read(sample, master="sc://127.0.0.1")


def test_large_results_are_written_in_parts_by_the_executors(sample, tmp_path):
    running = {"engine": "spark", "placement": "partitioned", "partitions": 3}
    wanted = ts.stress(sample, engine="local")["stress"]
    result = ts.stress(sample, out=tmp_path, **running)
    ts.degrees(sample, out=tmp_path, **running)
    assert len(list(tmp_path.glob("stress.parquet/part-*.parquet"))) == 3
    assert len(pq.read_table(tmp_path / "degrees.parquet" / "part-00000.parquet")) == 1500
    for table in (pq.read_table(tmp_path / "stress.parquet"), result["stress"]):
        assert same(by_link(table), by_link(wanted))
    assert same(result.head("stress")["stress"].to_pylist(), wanted["stress"][:10].to_pylist())
    ts.stress(sample, engine="local", out=tmp_path)
    assert (tmp_path / "stress.parquet").is_file()


def test_no_link_reaches_the_driver(tmp_path, monkeypatch):
    ts.generate("rmat", nodes=64, out=tmp_path / "parts", engine="spark")
    read = depot._Filed.get

    def watched(ref):
        arrays = read(ref)
        assert not {"src", "key", "columns", "heads", "forward", "flows"} & arrays.keys()
        return arrays

    monkeypatch.setattr(depot._Filed, "get", watched)
    running = {"engine": "spark", "placement": "partitioned", "partitions": 2}
    ts.ingest(tmp_path / "parts", store=tmp_path, dataset="d", **running)
    with ts.read(f"{tmp_path}/d@latest", core=2, largest_component=True, **running) as graph:
        assert ts.analyze(graph, out=tmp_path / "out").run["pagerank"]["placement"] == "partitioned"
        for matrix in ("adjacency", "similarity"):
            ts.spectrum(graph, matrix=matrix)


@pytest.mark.parametrize(
    ("command", "process"),
    [(ts.pagerank, "driver"), (ts.spectrum, "driver"), (ts.stress, "executor")],
)
def test_what_cannot_fit_is_refused_with_the_setting(sample, command, process):
    with pytest.raises(ts.LimitError, match=rf"need [\d.]+ MB.* spark\.{process}\.memoryOverhead"):
        command(sample, engine="spark", memory="60k")


def test_executors_must_see_the_work_folder(sample):
    with pytest.raises(ts.UsageError, match=r"cannot see .* --work-dir"):
        ts.read(sample, engine="spark", work_dir="memory://only-the-driver")


def test_doctor():
    checks = ts.doctor(engine="spark")["checks"].to_pylist()
    assert {check["status"] for check in checks} == {"ok"}
    names = {check["name"].split()[0] for check in checks}
    assert names == {"driver", "java", "pyspark", "spark", "executor", "work", "graphframes"}
    assert ts.doctor(engine="spark", work_dir="memory://only-the-driver").run["failed"]
