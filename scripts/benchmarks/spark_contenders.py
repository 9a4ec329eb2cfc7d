"""The contenders that run on the loopback cluster. Spark's start is not timed."""

import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

DAMPING = 0.85
TIMED_ITERATIONS = 30
# What topospectra needs for 1e-10. GraphFrames drops the mass of sinks, and is at 1e-3 by then.
ITERATIONS = 14
PARTITIONED = {"engine": "spark", "placement": "partitioned"}


def start_spark():
    from pyspark.sql import SparkSession

    session = SparkSession.builder.getOrCreate()
    session.sparkContext.parallelize(range(8), 8).count()
    return session


def per_iteration(run, session=None, jobs_each=1):
    """Take the median time between the jobs that end the iterations.

    The difference between two whole runs would not do: GraphFrames' set-up varies by more. With
    `jobs_each=None`, the commonest job runs several times in each iteration.
    """

    def way():
        started = time.perf_counter()
        outcome = run(TIMED_ITERATIONS)
        if not session:
            return (time.perf_counter() - started) / TIMED_ITERATIONS, outcome
        listed = session.sparkContext._jsc.sc().statusStore().jobsList(None)
        jobs = [listed.apply(at) for at in range(listed.size())]
        [(commonest, _)] = Counter(job.name() for job in jobs).most_common(1)
        ends = [job.completionTime() for job in jobs if job.name() == commonest]
        ends = sorted(end.get().getTime() for end in ends if end.isDefined())
        stride = jobs_each or len(ends) // TIMED_ITERATIONS
        return np.median(np.diff(ends[::stride][-TIMED_ITERATIONS:])) / 1000, outcome

    return way


def by_id(table):
    ranks = table.sort_by(table.column_names[0])["pagerank"].to_numpy()
    return ranks / ranks.sum()


def our_iteration(folder, settings, running=PARTITIONED):
    import topospectra as ts

    session = start_spark() if running is PARTITIONED else None
    graph = ts.read(f"{folder}/graph@latest", **running)
    ts.pagerank(graph, iterations=1)
    way = per_iteration(lambda iterations: ts.pagerank(graph, iterations=iterations), session)
    return [way], lambda result: by_id(result["pagerank"])


def our_job(folder, settings, running=PARTITIONED):
    import topospectra as ts

    if running is PARTITIONED:
        start_spark()
    options = {"directed": True, "out": folder / "ours", **running}
    ways = [lambda: ts.pagerank(folder / "edges", **options)]
    return ways, lambda _: by_id(pq.read_table(folder / "ours" / "pagerank.parquet"))


def on_one_thread(contender):
    return lambda folder, settings: contender(folder, settings, {"engine": "local", "threads": 1})


def fixed(graph, iterations):
    return graph.pageRank(1 - DAMPING, maxIter=iterations).vertices


def to_tolerance(graph, iterations):
    """A node stops sending once it changes by less than this share of the mean rank."""
    return graph.pageRank(1 - DAMPING, tol=1e-3).vertices


def by_pregel(graph, iterations):
    from graphframes import GraphFrame
    from graphframes.lib import Pregel
    from pyspark.sql import functions as sql

    vertices = graph.vertices.join(graph.outDegrees, "id", "left").cache()
    ranks = 1 - DAMPING + DAMPING * sql.coalesce(Pregel.msg(), sql.lit(0.0))
    walk = (
        GraphFrame(vertices, graph.edges)
        .pregel.setMaxIter(iterations)
        .setUseLocalCheckpoints(True)
        .withVertexColumn("pagerank", sql.lit(1.0), ranks)
        .sendMsgToDst(Pregel.src("pagerank") / Pregel.src("outDegree"))
        .aggMsgs(sql.sum(Pregel.msg()))
        .required_src_columns("pagerank", "outDegree")
    )
    return walk.run().select("id", "pagerank")


def graphframes_ranks(session, folder: Path, form, iterations):
    """The graph is given its vertices, and has no repeats."""
    from graphframes import GraphFrame

    vertices, edges = (session.read.parquet(str(folder / name)) for name in ("vertices", "edges"))
    ranks = form(GraphFrame(vertices, edges), iterations)
    ranks.write.parquet(str(folder / "theirs"), mode="overwrite")
    session.catalog.clearCache()
    for rdd in session.sparkContext._jsc.getPersistentRDDs().values():
        rdd.unpersist()


def graphframes_iteration(form, folder, settings):
    session = start_spark()
    run = partial(graphframes_ranks, session, folder, form)
    way = per_iteration(run, session, None if form is by_pregel else 1)
    return [way], lambda _: by_id(pq.read_table(folder / "theirs"))


def graphframes_job(form, folder, settings):
    ways = [partial(graphframes_ranks, start_spark(), folder, form, ITERATIONS)]
    return ways, lambda _: by_id(pq.read_table(folder / "theirs"))


def our_measure(folder, settings, running=PARTITIONED):
    """On the partitioned path, this is GraphFrames' algorithm."""
    import topospectra as ts

    if running is PARTITIONED:
        start_spark()
    graph = ts.read(f"{folder}/graph@latest", **running)
    if settings["only"] == "label-propagation":
        return [partial(ts.cluster, graph, method=settings["only"])], lambda r: r["clusters"][1]
    return [partial(ts.measure, graph, only=settings["only"])], lambda r: r["nodes"][1]


FORMS = {"GraphFrames": fixed, "GraphFrames, tol": to_tolerance, "GraphFrames, Pregel": by_pregel}
SPARK_CONTENDERS = {
    ("spark-iteration", "topospectra"): our_iteration,
    ("spark-iteration", "one local thread"): on_one_thread(our_iteration),
    **{("spark-iteration", name): partial(graphframes_iteration, f) for name, f in FORMS.items()},
    ("spark-job", "topospectra"): our_job,
    ("spark-job", "one local thread"): on_one_thread(our_job),
    **{("spark-job", name): partial(graphframes_job, form) for name, form in FORMS.items()},
    ("spark-measure", "topospectra"): our_measure,
    ("spark-measure", "one local thread"): on_one_thread(our_measure),
}
