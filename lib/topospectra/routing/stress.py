"""Link stress: the tables and sentences for a routed demand."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from topospectra.engine import Arrays
from topospectra.graph.graph import Graph
from topospectra.graph.hierarchy import gathered_links, provider_cycles
from topospectra.kernels.jit import Floats
from topospectra.results.findings import Findings, counted, ranked
from topospectra.results.links import link_table
from topospectra.routing.accuracy import route_within
from topospectra.routing.assumptions import (
    describe_estimate,
    describe_paths,
    get_cost_name,
    list_routing_assumptions,
)
from topospectra.routing.loads import Loads, get_directed_loads
from topospectra.routing.request import Request
from topospectra.routing.router import route
from topospectra.routing.utilisation import compute_circuit_loads

POLICY_KINDS = ("customer", "peer", "provider")
_OPTIONAL_COLUMNS = (
    "stderr", "unbiased_stress", "capacity", "forward_utilisation", "backward_utilisation",
)  # fmt: skip


def compute_stress(
    graph: Graph, request: Request, *, error: float | None, confidence: float
) -> Findings:
    request = request._replace(counts_detours=True)
    loads, bound = (
        route_within(graph, request, error, confidence) if error else (route(graph, request), None)
    )
    routes, estimate = _routes(graph, request, loads), loads.estimate
    pairs, traffic, hops = (sum(routes[name][:-1]) for name in ("pairs", "traffic", "hops"))
    population = int(np.count_nonzero(request.from_roots(graph.node_count).sends))
    details = {
        "routing": request.routing,
        "exact": not estimate,
        "sources": estimate.root_count if estimate else population,
        "cost": get_cost_name(graph, request),
        "mean_hops": hops / traffic if traffic else None,
        "shards": loads.shards,
        "shards_resumed": loads.resumed,
    }
    blocks, circuits = loads.blocks, Findings({}, {}, [])
    if graph.circuits or "capacity" in graph.attributes:
        blocks, circuits = compute_circuit_loads(graph, blocks)
    transit = {"node": graph.ids, "transit": loads.transit, "share": loads.transit / (traffic or 1)}
    tables = {
        "stress": link_table(graph, blocks, partial(_columns, traffic or 1), by="stress"),
        "routes": pa.table(routes),
        "transit": ranked(transit, "transit"),
    }
    assumptions, paths = list_routing_assumptions(graph, request), describe_paths(graph, request)
    if estimate:
        assumptions.insert(0, describe_estimate(graph, request, estimate, "Link stress"))
        sentence = f"Link stress is an estimate, {paths}; stderr holds each link's standard error."
    else:
        sentence = (
            f"Link stress is exact, for all {pairs:,} ordered pairs that have a route, {paths}."
        )
    if traffic:
        sentence += f" A route takes {hops / traffic:.3f} hops on average."
    if lost := routes["pairs"][-1]:
        is_count_exact = not (estimate and estimate.total_errors[0])
        sentence += (
            f" {'Another' if is_count_exact else 'About'} {counted(lost, 'pair')} cannot be routed."
        )
    summary = [sentence]
    if bound and estimate:
        details["bound"] = bound._asdict()
        summary.append(
            f"With {confidence:.6g} confidence, no link's stress is off by more than "
            f"{bound.error * bound.demand:,.6g}, which is {bound.error:g} of all the demand."
        )
    if loads.totals.extra_hops.any():
        tables["detours"], details["mean_extra_hops"], sentence = _detours(loads.totals.extra_hops)
        summary.append(sentence)
    if request.routing == "policy":
        details |= {"ties": request.ties, "preference": request.preference}
        summary += provider_cycles(graph, gathered_links(graph, "--routing policy"))
    findings = Findings(tables, details, summary, assumptions).joined(circuits)
    return findings._replace(summary=[*circuits.summary, *summary])


def _routes(graph: Graph, request: Request, loads: Loads) -> dict[str, list[Any]]:
    kinds = POLICY_KINDS if request.routing == "policy" else ("shortest",)
    pairs, traffic, hops = loads.totals.by_kind[: len(kinds)].T
    wanted_pairs = wanted = float(graph.node_count) * (graph.node_count - 1)
    if demand := request.demand:
        wanted_pairs, wanted = demand.as_pairs().volumes().sum(), demand.volumes().sum()
    elif not loads.estimate and get_cost_name(graph, request) == "hops":
        hops = hops.round()
    lost = max(round(wanted_pairs) - sum(map(round, pairs)), 0)
    return {
        "kind": [*kinds, "unreachable"],
        "pairs": [*map(round, pairs), lost],
        "hops": [*hops.tolist(), 0.0],
        "traffic": [*traffic.tolist(), max(wanted - traffic.sum(), 0.0) * bool(lost)],
    }


def _detours(pairs: Floats) -> tuple[pa.Table, float, str]:
    extra, shares = np.flatnonzero(pairs), pairs / pairs.sum()
    mean = float(shares[extra] @ extra)
    table = pa.table(
        {"extra_hops": extra, "pairs": pairs[extra].round().astype(int), "share": shares[extra]}
    )
    sentence = (
        f"{1 - shares[0]:.1%} of these routes are longer than a shortest path; on average, a route "
        f"is {mean:.3f} hops longer."
    )
    return table, mean, sentence


def _columns(traffic: float, arrays: Arrays) -> Arrays:
    stress, (forward, backward) = arrays["stress"], get_directed_loads(arrays)
    columns = {
        "stress": stress,
        "forward": forward,
        "backward": backward,
        "share": stress / traffic,
    }
    optional = [name for name in _OPTIONAL_COLUMNS if name in arrays]
    return columns | {name: pa.array(arrays[name], from_pandas=True) for name in optional}
