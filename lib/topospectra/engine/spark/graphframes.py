"""The library algorithms through GraphFrames, for graphs too large for one process."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from py4j.protocol import Py4JJavaError
from pyspark import SparkContext, StorageLevel
from pyspark.sql import SparkSession
lazy from graphframes import GraphFrame

from topospectra.engine.base import PROPAGATION_ROUNDS
from topospectra.engine.depot import Ref
from topospectra.engine.spark.frames import to_frame
from topospectra.engine.spark.session import failure, hadoop_url
from topospectra.errors import UsageError
from topospectra.files import Location
from topospectra.kernels.jit import Integers
from topospectra.options import Algorithm
lazy from topospectra.engine.spark.engine import SparkEngine


def jar_package() -> str:
    """Return the Maven coordinates of the JAR that fits graphframes-py."""
    try:
        version = metadata.version("graphframes-py")
    except metadata.PackageNotFoundError:
        raise UsageError("this needs graphframes-py: install topospectra's 'spark' extra") from None
    return f"io.graphframes:graphframes-spark4_2.13:{version}"


def graph_frame_class(session: SparkSession) -> Any:
    package, jvm = jar_package(), session.sparkContext._jvm
    assert jvm
    try:
        jvm.Thread.currentThread().getContextClassLoader().loadClass("org.graphframes.GraphFrame")
    except Py4JJavaError:
        raise UsageError(
            f"this needs GraphFrames' JAR: start Spark with --packages {package}"
        ) from None
    return GraphFrame


def run_graphframes(
    engine: SparkEngine, algorithm: Algorithm, node_count: int, blocks: Sequence[Ref]
) -> Integers:
    make_graph = graph_frame_class(engine.session)
    # GraphFrames changes SQL settings as it goes, so it gets a session of its own.
    session = engine.session.newSession()
    session.conf.set("spark.sql.shuffle.partitions", max(len(blocks), engine.slots))
    with engine.scratch() as folder, _left_as_found(session.sparkContext, folder / "checkpoints"):
        edges = to_frame(engine, session, folder / "edges", _ends, blocks)
        try:
            labelled, column = _call(make_graph(session.range(node_count), edges), algorithm)
            labelled.select("id", column).write.parquet(hadoop_url(folder / "labels"))
            labelled.unpersist()
        except Py4JJavaError as error:
            raise failure("GraphFrames failed", error) from None
        labels = np.zeros(node_count, np.int64)
        for name in (folder / "labels").children():
            if name.startswith("part-"):
                with (folder / "labels" / name).open() as file:
                    part = pq.ParquetFile(file).read()
                labels[part["id"].to_numpy()] = part[column].to_numpy()
    return labels


def _ends(block: Ref) -> pa.Table:
    links = block.get()
    return pa.table({end: links[end].astype(np.int64) for end in ("src", "dst")})


def _call(graph: Any, algorithm: Algorithm) -> tuple[Any, str]:
    level = StorageLevel.MEMORY_AND_DISK
    match algorithm:
        case "strong_components":
            # It stops by itself when every node is placed. A lower cap would cut it short.
            return graph.stronglyConnectedComponents(maxIter=2**31 - 1), "component"
        case "cores":
            return graph.k_core(storage_level=level), "kcore"
        case "triangles":
            return graph.triangleCount(storage_level=level), "count"
        case "label_propagation":
            return graph.labelPropagation(PROPAGATION_ROUNDS, storage_level=level), "label"


@contextmanager
def _left_as_found(context: SparkContext, checkpoints: Location) -> Iterator[None]:
    """Lend the context a checkpoint folder, and afterwards free whatever was cached meanwhile."""
    scala = context._jsc.sc()
    callers_folder, callers_rdds = scala.checkpointDir(), set(context._jsc.getPersistentRDDs())
    context.setCheckpointDir(hadoop_url(checkpoints))
    try:
        yield
    finally:
        getattr(scala, "checkpointDir_$eq")(callers_folder)
        for number, rdd in context._jsc.getPersistentRDDs().items():
            if number not in callers_rdds:
                rdd.unpersist()
