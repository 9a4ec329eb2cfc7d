"""Running one method, or several to rank them, and describing the partition that results."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from topospectra import progress
from topospectra.communities import scalable, vectors
from topospectra.communities.bridges import find_bridges, find_route
from topospectra.communities.girvan_newman import girvan_newman
from topospectra.communities.kernighan_lin import kernighan_lin
from topospectra.communities.quality import quality
from topospectra.communities.spectral import spectral
from topospectra.communities.task import Found, Task
from topospectra.errors import ConvergenceError, LimitError
from topospectra.graph.graph import Graph
from topospectra.graph.partition import Partition
from topospectra.graph.scaling import scale_weights
from topospectra.options import LINKAGES
from topospectra.results.findings import Findings, counted, named_values

METHODS: dict[str, Callable[[Task], Found]] = {
    "leiden": scalable.leiden,
    "label-propagation": scalable.label_propagation,
    "girvan-newman": girvan_newman,
    "kernighan-lin": kernighan_lin,
    "spectral": partial(spectral, "random-walk"),
    "spectral-symmetric": partial(spectral, "symmetric"),
    "spectral-unnormalized": partial(spectral, "unnormalized"),
    "kmeans": vectors.kmeans,
    **{name: partial(vectors.linkage, name) for name in LINKAGES},
}
GIVEN = "given"
TOP_SCORE = 4


class Outcome(NamedTuple):
    method: str
    partition: Partition
    values: dict[str, Any]
    findings: Findings


def judged(graph: Graph, method: str, partition: Partition, truth: Partition | None) -> Outcome:
    values, table = quality(graph, partition, truth)
    return Outcome(method, partition, values, Findings({"cluster_quality": table}, {}, []))


def run_method(method: str, task: Task, truth: Partition | None) -> Outcome:
    started = time.perf_counter()
    scaled_task = task._replace(graph=scale_weights(task.graph).graph)
    groups, tables, note, assumptions = METHODS[method](scaled_task)
    seconds = time.perf_counter() - started
    outcome = judged(task.graph, method, Partition.of(groups), truth)
    outcome.values["seconds"], notes = seconds, [note] * bool(note)
    if task.k and outcome.values["clusters"] != task.k:
        notes.append(f"The nodes are too much alike for {task.k:,} clusters.")
    findings = Findings(dict(tables), {}, notes, assumptions)
    return outcome._replace(findings=outcome.findings.joined(findings))


def rank_methods(
    methods: Sequence[str], counts: Sequence[int | None], task: Task, truth: Partition | None
) -> Outcome:
    """Return the run of best modularity. A method that is past its limit is left out."""
    runs: list[tuple[int | None, Outcome]] = []
    notes, seconds = [], dict[str, float]()
    for method in methods:
        try:
            with progress.stage(method, seconds):
                for k in [None] if method == "label-propagation" else counts:
                    runs.append((k, run_method(method, task._replace(k=k), truth)))
        except (LimitError, ConvergenceError) as error:
            if method == methods[-1] and not runs:
                raise
            notes.append(f"{method} is left out: {error}.")
    table = pa.Table.from_pylist([{"method": run.method, "k": k} | run.values for k, run in runs])
    table = table.set_column(1, "k", table["k"].cast(pa.int64()))
    ranking = _ranking(table)
    notes.append(f"By their mean score, from best: {', '.join(ranking['method'].to_pylist())}.")
    best = max((run for _, run in runs), key=lambda run: round(run.values["modularity"], 12))
    tables = {"ranking": ranking, "methods": table}
    return best._replace(findings=Findings(tables, {}, notes).joined(best.findings))


def _ranking(runs: pa.Table) -> pa.Table:
    """Average over k, and scale each figure from 0 for the worst method up to TOP_SCORE."""
    names = [n for n in runs.column_names if n not in ("method", "k", "cut", "leaving_share")]
    means = runs.group_by("method", use_threads=False).aggregate([(n, "mean") for n in names])
    columns = {"method": means["method"]} | {name: means[f"{name}_mean"] for name in names}
    # One cluster leaks nothing, and is no clustering: it neither scores nor sets the scale.
    scores, splits = {}, columns["clusters"].to_numpy() > 1
    for name, sign in (("modularity", 1), ("expansion", -1), ("conductance", -1)):
        own = (sign * columns[name].to_numpy()).round(12)
        scale = own[splits] if splits.any() else own
        shortfalls = (scale.max() - own) / (np.ptp(scale) or 1)
        scores[f"{name}_score"] = np.where(splits, TOP_SCORE * (1 - shortfalls), 0)
    first = {"method": columns["method"], "score": np.mean([*scores.values()], axis=0)}
    return pa.table(first | columns | scores).sort_by([("score", "descending")])


def describe(graph: Graph, outcome: Outcome, route: Sequence[str]) -> Findings:
    method, partition, values, extras = outcome
    largest = int(np.bincount(partition.numbers).max())
    subject = "The partition has" if method == GIVEN else f"The method {method} finds"
    summary = (
        f"{subject} {counted(values['clusters'], 'cluster')}, the "
        f"largest of {counted(largest, 'node')}, with a modularity of {values['modularity']:.5f}."
    )
    if "nmi" in values:
        summary += (
            f" Against the labels, NMI is {values['nmi']:.3f} and the adjusted Rand index "
            f"{values['adjusted_rand']:.3f}."
        )
    tables = {
        "clusters": pa.table({"node": graph.ids, "cluster": partition.by_node()}),
        "quality": named_values(values),
    }
    findings = Findings(tables, {"method": method, "clusters": values["clusters"]}, [summary])
    findings = findings.joined(extras).joined(find_bridges(graph, partition))
    return findings.joined(find_route(graph, partition, route)) if route else findings
