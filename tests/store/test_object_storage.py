"""The store, the results and the work folder on an S3 server on loopback."""

import os
import subprocess
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import topospectra as ts
from scripts import cluster
from tests.graphs import by_link, by_node, links_of
from topospectra.files import Location


def table(url):
    location = Location.of(url)
    return pq.read_table(location.path, filesystem=location.system)


@pytest.mark.usefixtures("s3")
def test_the_local_engine():
    ts.generate("rmat", nodes=256, out="s3://bucket/local/parts")
    ts.ingest("s3://bucket/local/parts", store="s3://bucket/local/store", dataset="d")
    for _ in range(2):
        result = ts.analyze("s3://bucket/local/store/d@latest", out="s3://bucket/local/out")
    assert table("s3://bucket/local/out/stress.parquet") == result["stress"]
    written = {*result.run["files"], "run.json", ".topospectra.json"}
    out = Location.of("s3://bucket/local/out")
    assert set(out.system.find(out.path)) == {f"{out.path}/{name}" for name in written}


ON_SPARK = """
import sys
from pathlib import Path
from pyspark import SparkFiles
from pyspark.sql import SparkSession
import topospectra as ts

spark = SparkSession.builder.getOrCreate()
running = {"work_dir": "s3a://bucket/work", "placement": "partitioned", "partitions": 3}
with ts.read("s3a://bucket/store/by-local@latest", **running) as graph:
    ts.pagerank(graph, iterations=5, out="s3a://bucket/out")
    ts.stress(graph, out="s3a://bucket/out")
    ts.ingest(ts.to_dataframe(graph), store="s3a://bucket/store", dataset="by-spark", **running)
    for url in ("out/stress.parquet", "store/by-local/*/*/edges"):
        assert spark.read.parquet(f"s3a://bucket/{url}").count() == graph.link_count
    assert list(Path(SparkFiles.getRootDirectory()).glob("topospectra-*/*"))
assert not list(Path(SparkFiles.getRootDirectory()).glob("topospectra-*"))
assert not spark.sparkContext._jsc.getPersistentRDDs()
"""


@pytest.mark.spark
@pytest.mark.slow
def test_both_engines_share_a_store(s3, sample, write):
    import pyspark

    ts.ingest(sample, store="s3://bucket/store", dataset="by-local", partitions=3)
    hadoop = next(Path(pyspark.__file__).parent.glob("jars/hadoop-client-api-*.jar"))
    arguments = ["--packages", f"org.apache.hadoop:hadoop-aws:{hadoop.stem.split('-')[-1]}"]
    connector = {
        "endpoint": s3,
        "endpoint.region": "us-east-1",
        "path.style.access": "true",
        "access.key": os.environ["AWS_ACCESS_KEY_ID"],
        "secret.key": os.environ["AWS_SECRET_ACCESS_KEY"],
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    }
    for name, value in connector.items():
        arguments += ["--conf", f"spark.hadoop.fs.s3a.{name}={value}"]
    command = cluster.submission("local[2]", *arguments, write(ON_SPARK, "job.py"))
    subprocess.run(command, env=cluster.environment(), check=True)

    graph, stored = ts.read(sample), ts.read("s3://bucket/store/by-spark@latest")
    assert links_of(stored, "relationship") == links_of(graph, "relationship")
    loads = by_link(ts.stress(graph)["stress"])
    assert by_link(table("s3://bucket/out/stress.parquet")) == pytest.approx(loads, rel=1e-9)
    ranks = by_node(ts.pagerank(graph, iterations=5)["pagerank"], "pagerank")
    assert by_node(table("s3://bucket/out/pagerank.parquet"), "pagerank") == pytest.approx(ranks)
    # SeaweedFS lists emptied folders for a while, so count bytes.
    assert not Location.of("s3://bucket/work").system.du("bucket/work")
