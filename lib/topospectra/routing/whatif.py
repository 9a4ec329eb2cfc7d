"""What cutting links, failing nodes and adding links does to routes and loads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from topospectra.engine import Arrays
from topospectra.engine.exchange import concatenate, take_rows
from topospectra.formats.layout import ENDS
from topospectra.graph.graph import Graph
from topospectra.graph.merging import key_ends
from topospectra.kernels.jit import Floats
from topospectra.results.cells import format_cell
from topospectra.results.findings import Findings, counted, named_values, ranked, with_nulls
from topospectra.routing.assumptions import describe_estimate, list_routing_assumptions
from topospectra.routing.changes import Changes
from topospectra.routing.circuits import compute_utilisation, reduce_by_link, share_loads
from topospectra.routing.estimates import find_maximum
from topospectra.routing.load_changes import LinkIndex, LoadChange, LoadSums, compute_load_change
from topospectra.routing.pairs import (
    OUTCOMES,
    TRAFFIC_LOST,
    Outcomes,
    count_outcomes,
    count_watched_outcomes,
)
from topospectra.routing.request import Request
from topospectra.routing.utilisation import create_capacity_report, describe_capacities

SIDES = ("before", "after")
# Subtracting sums leaves rounding errors of this relative size where nothing changed.
ROUNDING_ERROR = 1e-12


class _CircuitLoads(NamedTuple):
    """Of one graph."""

    loads: Floats  # by way, then bundle
    utilisation: Floats  # of the fuller way, by bundle
    link_utilisation: Floats  # over a `LinkIndex`
    max_utilisation: tuple[float, float] | None  # and its error


def compute_whatif(request: Request, changes: Changes) -> Findings:
    graph, index = changes.graphs[0], LinkIndex.from_changes(changes)
    request, change = compute_load_change(request, changes, index)
    if change.watched_hops:
        outcomes = count_watched_outcomes(request, changes, change.watched_hops)
    else:
        outcomes = count_outcomes(request, changes, change.affected.moved)
    sums = change.before, change.after
    noise = ROUNDING_ERROR * np.maximum(change.before.ways, change.after.ways).sum(axis=0)
    change.after.ways[change.after.ways <= noise] = 0
    circuits = []
    if graph.circuits or "capacity" in graph.attributes:
        circuits = [_share_among_circuits(changes, index, side, sums[side]) for side in (0, 1)]

    is_exact = not (change.estimate or outcomes.total_variances.any())
    tables = {
        "impact": _create_impact_table(outcomes, sums, circuits),
        "changes": _create_changes_table(graph, index, change, circuits, noise),
        "affected": _create_affected_table(graph, outcomes),
    }
    if graph.circuits:
        tables["circuits"] = _create_circuits_table(changes, circuits)
    details = {
        "routing": request.routing,
        "exact": is_exact,
        "roots_routed_again": int(change.affected.roots.sum()),
    }
    summary = [_summarize(outcomes, tables["changes"], has_failed_nodes=bool(len(changes.failed)))]
    assumptions = list_routing_assumptions(graph, request)
    if change.estimate:
        assumptions.insert(0, describe_estimate(graph, request, change.estimate, "Each load"))
    if estimated := [OUTCOMES[row] for row in np.flatnonzero(outcomes.total_variances[:-1])]:
        assumptions.insert(0, f"The counts of pairs {', '.join(estimated)} are estimates.")
    if circuits:
        report = create_capacity_report(changes.bundles[1], circuits[1].loads, graph.ids)
        capacities = describe_capacities(graph, [report])
        summary += [f"After the change, t{sentence[1:]}" for sentence in capacities.summary]
        assumptions += capacities.assumptions
    return Findings(tables, details, summary, assumptions)


def _share_among_circuits(
    changes: Changes, index: LinkIndex, side: int, sums: LoadSums
) -> _CircuitLoads:
    bundles, positions = changes.bundles[side], index.positions[side]
    loads = share_loads(bundles, sums.ways[:, positions])
    by_way = compute_utilisation(bundles, loads)
    by_bundle, by_link = np.fmax(*by_way), np.full(len(index.keys), np.nan)
    by_link[positions] = reduce_by_link(np.fmax, bundles, by_bundle)
    variances = np.broadcast_to(sums.variances, (3, len(index.keys)))[:2, positions]
    errors = compute_utilisation(bundles, share_loads(bundles, np.sqrt(variances)))
    maximum = find_maximum(by_way, errors) if np.isfinite(by_way).any() else None
    return _CircuitLoads(loads, by_bundle, by_link, maximum)


def _create_impact_table(
    outcomes: Outcomes, sums: Sequence[LoadSums], circuits: Sequence[_CircuitLoads]
) -> pa.Table:
    """Each value that is an estimate gets a further row, `NAME_stderr`."""
    totals, errors = outcomes.counts.sum(axis=1), np.sqrt(outcomes.total_variances)
    rows: dict[str, tuple[float | None, float | None]] = {
        f"pairs_{name}": (round(totals[row]), errors[row]) for row, name in enumerate(OUTCOMES)
    }
    for side, (name, load_sums) in enumerate(zip(SIDES, sums, strict=True)):
        pairs, traffic, hops = np.maximum(load_sums.totals, 0)
        pair_error, traffic_error, hop_error = np.sqrt(
            np.broadcast_to(load_sums.total_variances, 3)
        )
        rows[f"routed_pairs_{name}"] = round(pairs), pair_error
        rows[f"routed_traffic_{name}"] = traffic, traffic_error
        rows[f"mean_hops_{name}"] = None, None
        if round(pairs):
            error = np.hypot(hop_error, traffic_error * hops / traffic) / traffic
            rows[f"mean_hops_{name}"] = hops / traffic, error
        stress = load_sums.ways.sum(axis=0)
        variances = np.broadcast_to(load_sums.variances, (3, len(stress)))[-1]
        rows[f"max_stress_{name}"] = find_maximum(stress, np.sqrt(variances))
        if circuits and (maximum := circuits[side].max_utilisation):
            rows[f"max_utilisation_{name}"] = maximum
    rows["traffic_lost"] = totals[TRAFFIC_LOST], errors[TRAFFIC_LOST]
    values = {name: value for name, (value, _) in rows.items()}
    return named_values(values | {f"{name}_stderr": row[1] for name, row in rows.items() if row[1]})


def _create_changes_table(
    graph: Graph,
    index: LinkIndex,
    change: LoadChange,
    circuits: Sequence[_CircuitLoads],
    noise: Floats,
) -> pa.Table:
    before, after = change.before, change.after
    differences = np.where(np.abs(after.ways - before.ways) > noise, after.ways - before.ways, 0)
    is_changed = differences.any(axis=0)
    values = {
        "before": before.ways.sum(axis=0),
        "after": after.ways.sum(axis=0),
        "change": differences.sum(axis=0),
        "forward_after": after.ways[0],
        "backward_after": after.ways[1],
    }
    if "capacity" in graph.attributes:
        old, new = (state.link_utilisation for state in circuits)
        values |= {"utilisation_before": old, "utilisation_after": new}
        # Losing one of several circuits can fill the others without moving the link's load.
        is_changed |= ~np.isclose(old, new, 1e-9, 0, equal_nan=True) & (values["after"] > 0)
    if change.change_variances is not None:
        values["stderr"] = np.sqrt(change.change_variances)
        values["unbiased_change"] = values["change"] - (after.bias - before.bias)
        for name, sums in zip(SIDES, (before, after), strict=True):
            variances = np.broadcast_to(sums.variances, (3, len(index.keys)))
            values[f"{name}_stderr"] = np.sqrt(variances[-1])
    rows = np.flatnonzero(is_changed)
    rows = rows[np.argsort(-values["change"][rows], kind="stable")]
    ends = dict(zip(ENDS, map(graph.ids.take, key_ends(index.keys[rows])), strict=True))
    return with_nulls(ends | take_rows(values, rows))


def _create_affected_table(graph: Graph, outcomes: Outcomes) -> pa.Table:
    counts = outcomes.counts[: len(OUTCOMES)].round().astype(int)
    sources = np.flatnonzero(counts.any(axis=0))
    columns: Arrays = {"node": graph.ids.take(sources)}
    columns |= dict(zip(OUTCOMES, counts[:, sources], strict=True))
    for row in np.flatnonzero(outcomes.total_variances[: len(OUTCOMES)]):
        columns[f"{OUTCOMES[row]}_stderr"] = np.sqrt(outcomes.variances[row, sources])
    return ranked(columns | {"all": counts[:, sources].sum(axis=0)}, "all").drop_columns("all")


def _create_circuits_table(changes: Changes, circuits: Sequence[_CircuitLoads]) -> pa.Table:
    """Return a row for each circuit of either graph, with nulls where a graph lacks it."""
    graph, names = changes.graphs[0], ("link_id", *ENDS, "row")
    both = concatenate([{name: bundles[name] for name in names} for bundles in changes.bundles])
    rows = take_rows(both, np.unique(both["row"], return_index=True)[1])
    columns = {"link_id": rows["link_id"].cast(pa.string())}
    columns |= {end: graph.ids.take(rows[end]) for end in ENDS}
    for side, bundles, state in zip(SIDES, changes.bundles, circuits, strict=True):
        values = {"forward": state.loads[0], "backward": state.loads[1]}
        if "capacity" in graph.attributes:
            values["utilisation"] = state.utilisation
        for name, column in values.items():
            columns[f"{name}_{side}"] = np.full(len(rows["row"]), np.nan)
            columns[f"{name}_{side}"][bundles["row"]] = column
    keys = columns.get("utilisation_after", columns["forward_after"] + columns["backward_after"])
    return with_nulls(columns).take(np.argsort(-keys, kind="stable"))


def _summarize(outcomes: Outcomes, table: pa.Table, *, has_failed_nodes: bool) -> str:
    lost, gained, longer, shorter, _ = (round(count) for count in outcomes.counts.sum(axis=1))
    among = " among the nodes that are left" if has_failed_nodes else ""
    summary = (
        f"Of the ordered pairs{among}, {lost:,} lose every route and {gained:,} gain one; "
        f"{longer:,} get a longer route and {shorter:,} a shorter. "
        f"The load changes on {counted(len(table), 'link')}."
    )
    if len(table) and (top := table[:1].to_pylist()[0])["change"] > 0:
        summary += (
            f" {top['src']} - {top['dst']} gains most, "
            f"from {format_cell('', top['before'])} to {format_cell('', top['after'])}."
        )
    return summary
