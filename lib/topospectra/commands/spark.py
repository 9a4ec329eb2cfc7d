"""The public functions that only concern Spark."""

from typing import Any, Unpack

lazy import pyarrow as pa

from topospectra.options import Running, checked
from topospectra.results.result import Result
lazy from topospectra.commands.diagnosis import run_checks
lazy from topospectra.commands.frames import graph_frame, links_frame
lazy from topospectra.commands.opening import open_graph
lazy from topospectra.graph.graph import Graph


def doctor(**options: Unpack[Running]) -> Result:
    """Check Java, versions, the work folder, the executors' environment and GraphFrames' JAR.

    Run it as you would run a job. The exit code is 1 if a check fails.
    """
    checks = list(run_checks(checked(options, Running)))
    run = {"command": "doctor", "failed": any(check.status == "failed" for check in checks)}
    lines = [f"{status:8}{name}: {detail}" for name, status, detail in checks]
    return Result({"checks": pa.Table.from_pylist([c._asdict() for c in checks])}, run, lines)


def to_dataframe(graph: Graph, *, circuits: bool = False) -> Any:
    """Return a Spark DataFrame with a row for each link: src, dst, multiplicity and attributes.

    It reads from the graph's work folder, so it lasts until the graph is closed or Python exits.

    Args:
        circuits: Return a row for each parallel link, with the columns that `to_arrow` gives.
    """
    return links_frame(_on_spark(graph), both_ways=False, circuits=circuits)


def to_graphframe(graph: Graph, *, circuits: bool = False) -> Any:
    """Return a GraphFrame, in which an undirected link is an edge each way.

    It lasts as long as the frame from `to_dataframe` does.

    Args:
        circuits: Give each parallel link its own edges, with the values of their direction.
    """
    return graph_frame(_on_spark(graph), circuits=circuits)


def _on_spark(graph: Graph) -> Graph:
    is_there = graph.engine.describe()["name"] == "spark"
    return graph if is_there else open_graph(graph, {"engine": "spark"})
