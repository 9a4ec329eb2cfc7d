"""Failing each circuit of a backbone in turn."""

from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from topospectra.engine import Arrays, open_engine
from topospectra.errors import LimitError, require
from topospectra.formats.layout import ENDS
from topospectra.graph.graph import Graph, Origin
from topospectra.kernels.jit import Floats, Integers
from topospectra.results.cells import format_cell
from topospectra.results.findings import Findings, counted, named_values, with_nulls
from topospectra.routing.affected import find_affected
from topospectra.routing.assumptions import describe_estimate, list_routing_assumptions
from topospectra.routing.changes import VALUE_COLUMNS, Changes, build_graph, create_changes
from topospectra.routing.circuits import compute_utilisation, find_first_bundles, share_loads
from topospectra.routing.estimates import find_maximum
from topospectra.routing.loads import Estimate, get_directed_loads
from topospectra.routing.network import WAYS
from topospectra.routing.pairs import LOST, TRAFFIC_LOST, count_lost_pairs, count_outcomes
from topospectra.routing.request import Request
from topospectra.routing.router import choose_sample, route_sample
from topospectra.routing.samples import Sample
from topospectra.routing.utilisation import create_capacity_report, describe_capacities

# Failures times roots times links. It is some minutes' work.
MAX_SWEEP_WORK = 5e11
FAILURES_PER_TASK = 32
# A failure counts as worse than another only beyond this relative rounding error.
ROUNDING_ERROR = 1e-9
_METRICS = ("stress", "utilisation")


class _Sweep(NamedTuple):
    """All that a task needs to rebuild the graph. A backbone is small."""

    node_ids: pa.Array
    directed: bool
    attributes: tuple[str, ...]
    origin: Origin
    has_circuits: bool
    bundles: Arrays
    failure_indices: Integers  # by bundle: the failure that takes one of its circuits, or -1
    request: Request
    sample: Sample | None


class _State(NamedTuple):
    """By metric and bundle: its link's stress, and its own utilisation in the fuller direction."""

    values: Floats
    errors: Floats
    causes: Integers  # -1 if no failure makes it worse

    def keep_worse(self, other: _State) -> None:
        """Of failures that are as bad, the first is the cause, whatever the rounding."""
        is_worse = other.values > self.values * (1 + ROUNDING_ERROR)
        for array, other_array in zip(self, other, strict=True):
            np.copyto(array, other_array, where=is_worse)

    def copy(self) -> _State:
        return _State(*(array.copy() for array in self))


class _Routing(NamedTuple):
    state: _State
    circuit_loads: Floats
    totals: Floats  # pairs and traffic that have a route
    estimate: Estimate | None


def check_sweep(graph: Graph, request: Request) -> None:
    root_count = np.count_nonzero(request.from_roots(graph.node_count).sends)
    link_count = graph.link_count
    if min(root_count, request.samples or np.inf) * float(link_count) ** 2 > MAX_SWEEP_WORK:
        raise LimitError(
            f"--each-link would route {link_count:,} times over {link_count:,} links: name links "
            "with --cut, take a part of the graph with --core or --where, or route less with "
            "--sources"
        )


def fail_each_link(request: Request, changes: Changes) -> Findings:
    """Fail each circuit that is left after `changes`."""
    original, graph, bundles = *changes.graphs, changes.bundles[1]
    require(graph.link_count, "--each-link: no link is left after the other changes")
    request = request._replace(exact=not request.samples)
    sweep = _Sweep(
        node_ids=graph.ids,
        directed=graph.directed,
        attributes=graph.attributes,
        origin=Origin([], graph.origin.reading),
        has_circuits=bool(graph.circuits),
        bundles={name: column for name, column in bundles.items() if name != "row"},
        failure_indices=_index_failures(original, bundles),
        request=request,
        sample=choose_sample(request, graph),
    )
    normal = _route_bundles(sweep, graph, bundles | {"row": np.arange(len(bundles["row"]))}, -1)
    failures = np.arange(sweep.failure_indices.max() + 1)
    shares = np.array_split(failures, -(-len(failures) // FAILURES_PER_TASK))
    worst, rows, max_loads = normal.state.copy(), [], normal.circuit_loads
    for state, task_rows, task_loads in graph.engine.map(
        partial(_fail_circuits, sweep, normal), shares, track=True
    ):
        worst.keep_worse(state)
        rows += task_rows
        max_loads = np.maximum(max_loads, task_loads)

    # The first bundle of each failure gives its name.
    indices, first_rows = np.unique(sweep.failure_indices, return_index=True)
    labels = {end: graph.ids.take(bundles[end]) for end in ENDS}
    if "link_id" in bundles:
        labels["link_id"] = bundles["link_id"].cast(pa.string())
    failure_labels = {
        name: column.take(first_rows[indices >= 0]) for name, column in labels.items()
    }
    metrics = _METRICS if np.isfinite(worst.values[1]).any() else _METRICS[:1]
    tables = {
        "worst": _create_worst_table(sweep, labels, failure_labels, normal.state, worst, metrics),
        "failures": _create_failures_table(failure_labels, rows, metrics, bool(sweep.sample)),
    }
    tables = {"impact": _create_impact_table(sweep, rows, normal.state, worst, metrics)} | tables
    assumptions = list_routing_assumptions(original, request)
    if normal.estimate:
        assumptions.insert(0, describe_estimate(graph, request, normal.estimate, "Each load"))
    if graph.directed:
        assumptions.append("Each arc fails alone, or with the opposite arc of the same link_id.")
    report = create_capacity_report(bundles, max_loads, graph.ids)
    assumptions += describe_capacities(original, [report]).assumptions
    details = {"routing": request.routing, "exact": not sweep.sample}
    return Findings(tables, details, [_summarize(tables, metrics[-1])], assumptions)


def _index_failures(graph: Graph, bundles: Arrays) -> Integers:
    """Circuits with one link_id fail together. Of identical ones without, only the first fails."""
    if graph.circuits and "link_id" in graph.circuits[0].get():
        return np.asarray(bundles["link_id"].dictionary_encode().indices, int)
    columns = [bundles[name] for name in ("link", *VALUE_COLUMNS) if name in bundles]
    _, first_rows = np.unique(np.nan_to_num(columns, nan=-1), axis=1, return_index=True)
    indices = np.full(len(bundles["link"]), -1)
    indices[np.sort(first_rows)] = np.arange(len(first_rows))
    return indices


def _fail_circuits(
    sweep: _Sweep, normal: _Routing, failures: Integers
) -> tuple[_State, list[dict[str, float]], Floats]:
    """Return the worst state, a row for each failure, and each circuit's largest loads."""
    worst, rows, max_loads = normal.state.copy(), [], normal.circuit_loads.copy()
    with closing(open_engine(engine="local", threads=1)) as engine:
        nodes = Graph(engine, sweep.node_ids, [], 0, sweep.directed, sweep.attributes, sweep.origin)
        graph = build_graph(nodes, sweep.bundles, has_circuits=sweep.has_circuits)
        for failure in failures:
            counts = sweep.bundles["count"] - (sweep.failure_indices == failure)
            changes = create_changes(graph, sweep.bundles, counts, [], np.zeros(0, int))
            routing = _route_bundles(sweep, changes.graphs[1], changes.bundles[1], failure)
            worst.keep_worse(routing.state)
            surviving = changes.bundles[1]["row"]
            max_loads[:, surviving] = np.maximum(max_loads[:, surviving], routing.circuit_loads)
            rows.append(
                _count_losses(sweep, changes, normal, routing) | _find_maxima(routing.state)
            )
    return worst, rows, max_loads


def _route_bundles(sweep: _Sweep, graph: Graph, bundles: Arrays, cause: int) -> _Routing:
    loads = route_sample(graph, sweep.request, sweep.sample)
    arrays, rows = loads.gather(graph), bundles["row"]
    values, errors = np.full((2, len(_METRICS), len(sweep.failure_indices)), np.nan)
    circuit_loads = share_loads(bundles, get_directed_loads(arrays))
    utilisation = compute_utilisation(bundles, circuit_loads)
    values[:, rows] = arrays["stress"][bundles["link"]], np.fmax(*utilisation)
    if loads.estimate:
        way_errors = share_loads(bundles, np.array([arrays[f"{way}_stderr"] for way in WAYS]))
        forward, backward = compute_utilisation(bundles, way_errors)
        errors[0, rows] = arrays["stderr"][bundles["link"]]
        errors[1, rows] = np.where(utilisation[0] == values[1, rows], forward, backward)
    state = _State(values, errors, np.full(values.shape, cause))
    return _Routing(state, circuit_loads, loads.totals.by_kind.sum(axis=0)[:2], loads.estimate)


def _count_losses(
    sweep: _Sweep, changes: Changes, normal: _Routing, routing: _Routing
) -> dict[str, float]:
    if not sweep.sample:
        pair_count, traffic = normal.totals - routing.totals
        pair_count = max(round(pair_count), 0)
        return {"pairs_lost": pair_count, "traffic_lost": traffic if pair_count else 0.0}
    if sweep.request.routing == "policy":
        outcomes = count_outcomes(
            sweep.request, changes, find_affected(sweep.request, changes).moved
        )
    else:
        outcomes = count_lost_pairs(sweep.request, changes)
    totals, errors = outcomes.counts.sum(axis=1), np.sqrt(outcomes.total_variances)
    return {
        "pairs_lost": round(totals[LOST]),
        "traffic_lost": totals[TRAFFIC_LOST],
        "pairs_lost_stderr": errors[LOST],
        "traffic_lost_stderr": errors[TRAFFIC_LOST],
    }


def _find_maxima(state: _State, prefix: str = "max") -> dict[str, float]:
    maxima: dict[str, float] = {}
    for metric, values, errors in zip(_METRICS, state.values, state.errors, strict=True):
        name = f"{prefix}_{metric}"
        maxima[name], maxima[f"{name}_stderr"] = find_maximum(values, errors)
    maxima[f"{prefix}_stress"] = np.nan_to_num(maxima[f"{prefix}_stress"])
    return maxima


def _create_failures_table(
    labels: Arrays, rows: list[dict[str, float]], metrics: tuple[str, ...], is_estimate: bool
) -> pa.Table:
    """Put the most lost traffic first, then the largest utilisation, then the largest stress."""
    names = ["pairs_lost", "traffic_lost", *(f"max_{metric}" for metric in metrics)]
    error_names = [f"{name}_stderr" for name in names] if is_estimate else []
    columns = {name: np.array([row[name] for row in rows]) for name in names + error_names}
    # Equal losses may differ by rounding, and must still go by utilisation.
    keys = [-columns[name].astype(np.float32) for name in (*names[2:], "traffic_lost")]
    columns = {end: labels[end] for end in ENDS} | columns | labels
    return with_nulls(columns).take(np.lexsort(keys))


def _create_worst_table(
    sweep: _Sweep,
    labels: Arrays,
    failure_labels: Arrays,
    normal: _State,
    worst: _State,
    metrics: tuple[str, ...],
) -> pa.Table:
    """Return a row for each link, with the values of its fullest circuit."""
    links, first_rows = sweep.bundles["link"], find_first_bundles(sweep.bundles)
    columns = {end: labels[end].take(first_rows) for end in ENDS}
    extra_columns: Arrays = {}
    for index, metric in enumerate(metrics):
        for prefix, state in (("", normal), ("worst_", worst)):
            rows = np.lexsort([-state.values[index], links])[first_rows]
            columns[prefix + metric] = state.values[index, rows]
            if sweep.sample:
                extra_columns[f"{prefix}{metric}_stderr"] = state.errors[index, rows]
        causes = pa.array(worst.causes[index, rows], mask=worst.causes[index, rows] < 0)
        prefix = f"{metric}_cause" if index else "cause"
        for name, column in failure_labels.items():
            (columns if name in ENDS else extra_columns)[f"{prefix}_{name}"] = column.take(causes)
    if "link_id" in labels and len(metrics) > 1:
        extra_columns["link_id"] = labels["link_id"].take(rows)
    return with_nulls(columns | extra_columns).sort_by([(f"worst_{metrics[-1]}", "descending")])


def _create_impact_table(
    sweep: _Sweep,
    rows: list[dict[str, float]],
    normal: _State,
    worst: _State,
    metrics: tuple[str, ...],
) -> pa.Table:
    maxima = _find_maxima(normal) | _find_maxima(worst, "worst")
    names = [f"{prefix}_{metric}" for metric in metrics for prefix in ("max", "worst")]
    values = {"links_that_disconnect": sum(row["pairs_lost"] > 0 for row in rows)}
    if sweep.sample:
        names += [f"{name}_stderr" for name in names]
    return named_values(values | {name: maxima[name] for name in names})


def _summarize(tables: dict[str, pa.Table], metric: str) -> str:
    top = tables["worst"][:1].to_pylist()[0]
    value, cause = top[f"worst_{metric}"], "cause_" if metric == "stress" else f"{metric}_cause_"
    shown = format_cell("", value) if metric == "stress" else f"{value:.1%}"
    summary = (
        f"Of {counted(len(tables['failures']), 'link')} failed in turn, "
        f"{tables['impact']['value'][0].as_py():,.0f} cut some pair off. "
        f"The worst {metric} is {shown}, on {_format_link(top, '')}"
    )
    if top[f"{cause}src"] is None:
        return f"{summary}, with no failure."
    return f"{summary}, when {_format_link(top, cause)} fails."


def _format_link(row: dict[str, Any], prefix: str) -> str:
    ends = f"{row[f'{prefix}src']} - {row[f'{prefix}dst']}"
    return f"{ends} ({link_id})" if (link_id := row.get(f"{prefix}link_id")) else ends
