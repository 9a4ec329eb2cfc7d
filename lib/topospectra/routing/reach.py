"""One AS's view of the Internet, under BGP policy."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from topospectra.engine import Arrays
from topospectra.errors import require
from topospectra.formats.layout import ENDS, RELATIONSHIP_NAMES, reversed_relationships
from topospectra.graph.graph import Graph
from topospectra.graph.hierarchy import gathered_links, upward_arcs
from topospectra.graph.selection import select_nodes
from topospectra.kernels import policy
from topospectra.kernels.jit import Floats, Integers, read_only
from topospectra.kernels.policy import KIND_BITS, KIND_MASK, NO_ROUTE, PROVIDER_ROUTE
from topospectra.results.findings import Findings, counted, ranked
from topospectra.routing.assumptions import describe_policy
from topospectra.routing.policy_graph import PolicyGraph, build_policy_graph
from topospectra.routing.policy_search import (
    DRIVER_SEARCH_BYTES,
    PolicySearcher,
    fold_states,
    index_columns,
)
from topospectra.routing.request import Request, SearchRules
from topospectra.routing.stress import POLICY_KINDS
from topospectra.routing.tally import Roots, Sums, Tally

_KINDS = pa.array([*POLICY_KINDS, "unreachable"])
_ROLES = pa.array(map(RELATIONSHIP_NAMES.get, range(-1, 3)))
STRANGER = 3


class _View(NamedTuple):
    """Arrays by destination, then arrays by node of the policy graph."""

    keys: Integers
    next_hops: Integers
    counts: Integers  # the destinations for which a node is a next hop, and is passed
    transit: Floats
    slot_flows: Floats
    peering_gains: Floats  # the destinations and traffic that it would take off transit


def compute_reach(
    graph: Graph, request: Request, *, node: str, to: str | None, candidates: Sequence[str]
) -> Findings:
    links, size, demand = gathered_links(graph, "reach"), graph.node_count, request.demand
    [source] = graph.require_nodes([node], "--node")
    destination = graph.require_nodes([to], "--to")[0] if to is not None else None
    candidate_mask = select_nodes(graph, candidates, "--candidates") if candidates else None
    traffic = (
        demand.sends[source] * demand.toward(demand.groups[source]) if demand else np.ones(size)
    )
    traffic[source] = 0
    require(traffic.any(), f"{node} sends no traffic under this --demand")

    policy_graph = build_policy_graph(links, np.arange(size) == source, request.rules)
    view = _compute_view(graph, policy_graph, request.rules, source, traffic)
    positions, others = policy_graph.positions, np.flatnonzero(np.arange(size) != source)
    keys, next_hops = view.keys[positions[others]], view.next_hops[positions[others]]
    kinds, roles = keys & KIND_MASK, _roles(links, source, size)
    lost, counted_by = kinds == NO_ROUTE, partial(_by_node, graph, traffic.sum())
    tails, heads = (np.concatenate([links[a], links[b]]) for a, b in (ENDS, ENDS[::-1]))
    sent = np.bincount(heads, view.slot_flows * (tails == source), size)
    through = np.column_stack([view.counts[0, positions], sent])
    carried = np.column_stack([view.counts[1, positions], view.transit[positions]])
    in_cone = view.peering_gains[:, positions].T
    neighbours = np.flatnonzero(roles != STRANGER)
    strangers = (roles == STRANGER) & (np.arange(size) != source)
    tables = {
        "routes": pa.table(
            {
                "kind": _KINDS,
                "destinations": np.bincount(kinds, minlength=4),
                "traffic": np.bincount(kinds, traffic[others], 4),
            }
        ),
        "neighbours": counted_by(
            neighbours, through, relationship=_ROLES.take(roles[neighbours] + 1)
        ),
        "dependencies": counted_by(np.flatnonzero(carried[:, 0]), carried),
        "captives": pa.table({"node": graph.ids.take(_captives(links, source, size))}),
        "candidates": counted_by(
            np.flatnonzero(
                strangers & (in_cone[:, 0] > 0 if candidate_mask is None else candidate_mask)
            ),
            in_cone,
        ),
        "destinations": pa.table(
            {
                "node": graph.ids.take(others),
                "kind": _KINDS.take(kinds),
                "hops": pa.array(keys >> KIND_BITS, mask=lost),
                "next_hop": graph.ids.take(pa.array(next_hops, mask=lost)),
            }
        ),
    }
    summary = _summary(graph.ids[source], tables)
    if destination is not None:
        path = _find_path(policy_graph, request.rules, source, destination)
        tables["route"], sentence = _route(graph, links, path, destination)
        summary.append(sentence)
    assumptions = [describe_policy(request)]
    return Findings(tables, {"node": graph.ids[source].as_py()}, summary, assumptions)


def _compute_view(
    graph: Graph, policy_graph: PolicyGraph, rules: SearchRules, source: int, traffic: Floats
) -> _View:
    order, threads = policy_graph.arrays["root_order"], graph.engine.driver
    weights = traffic[policy_graph.arrays["ranks"][order]]
    roots = Roots.from_nodes(order, weights)._replace(batches=np.arange(len(order)) // 1024)
    task = partial(_search_view, policy_graph, rules, int(policy_graph.positions[source]))
    shares = [roots.take(rows) for rows in np.array_split(np.arange(len(order)), threads.slots)]
    return _View(*map(sum, zip(*threads.map(task, shares), strict=True)))  # type: ignore[arg-type]


def _search_view(graph: PolicyGraph, rules: SearchRules, source: int, roots: Roots) -> _View:
    """Other destinations' entries stay 0, so that the views of several tasks add up."""
    arrays, node_count = graph.arrays, graph.node_count
    searcher = PolicySearcher(arrays, DRIVER_SEARCH_BYTES, roots, rules)
    states, columns = searcher.states, index_columns(np.array([source]), node_count)
    sums = Sums(len(states.nodes), len(arrays["heads"]), DRIVER_SEARCH_BYTES, Tally(False, False))
    sent = read_only((states.nodes == source) * 1.0)
    keys, next_hops = np.zeros((2, node_count), np.int32)
    counts, gains = np.zeros((2, node_count), np.int64), np.zeros((2, node_count))
    for found in searcher.search(roots):
        destinations, search, end = found.roots.nodes, found.search, found.end
        keys[destinations] = batch_keys = searcher.get_route_keys(found, columns, 1)[:, 0]
        lowest = np.full(len(destinations), node_count, np.int32)
        on_route = np.empty(end, np.uint16)
        policy.trace_source(
            states, search, end, found.chosen, source, arrays["ranks"], on_route, lowest, counts
        )
        next_hops[destinations] = lowest
        # A new peer's route wins if it is no longer than the provider's, or whatever its length.
        hops = (batch_keys >> KIND_BITS) - 1 if rules.preference == "length" else node_count
        max_hops = np.where(batch_keys & KIND_MASK == PROVIDER_ROUTE, hops, -1).astype(np.int32)
        policy.count_customer_routes(states, search, end, max_hops, found.roots.weights, gains)
        searcher.add_flows(found, sent, sums)
    fold_states(arrays, sums)
    assert sums.transit is not None
    return _View(keys, next_hops, counts, sums.transit, sums.flows, gains)


def _find_path(graph: PolicyGraph, rules: SearchRules, source: int, destination: int) -> list[int]:
    """Return the route that takes the lowest next hop at each tie, or [] if there is none."""
    roots = Roots.from_nodes(graph.positions[[destination]])
    searcher = PolicySearcher(
        graph.arrays, DRIVER_SEARCH_BYTES, roots, rules._replace(ties="lowest")
    )
    [(_, search, end, _, _)] = searcher.search(roots)
    nodes, first_steps = graph.arrays["ranks"][search.nodes[:end]], search.first_steps[1 : end + 1]
    announcers = np.repeat(nodes[1:], np.diff(first_steps))
    next_hops = dict(zip(nodes[search.ends[: first_steps[-1]]], announcers, strict=True))
    path = [source]
    while path[-1] in next_hops:
        path.append(int(next_hops[path[-1]]))
    return path if path[-1] == destination else []


def _roles(links: Arrays, node: int, size: int) -> Integers:
    """Return what each AS is to this one."""
    roles = np.full(size, STRANGER)
    first, second = links["src"] == node, links["dst"] == node
    roles[links["dst"][first]] = reversed_relationships(links["relationship"][first])
    roles[links["src"][second]] = links["relationship"][second]
    return roles


def _captives(links: Arrays, node: int, size: int) -> Integers:
    customers, providers = upward_arcs(links)
    own = customers[providers == node]
    return np.sort(own[np.bincount(customers, minlength=size)[own] == 1])


def _by_node(graph: Graph, total: float, nodes: Integers, sums: Floats, **first: Any) -> pa.Table:
    columns = {
        "destinations": sums[nodes, 0].astype(int),
        "traffic": sums[nodes, 1],
        "share": sums[nodes, 1] / total,
    }
    return ranked({"node": graph.ids.take(nodes)} | first | columns, "traffic")


def _route(graph: Graph, links: Arrays, path: list[int], destination: int) -> tuple[pa.Table, str]:
    roles = [RELATIONSHIP_NAMES[_roles(links, a, graph.node_count)[b]] for a, b in pairwise(path)]
    ids = graph.ids.take(np.array(path, int))
    table = pa.table(
        {
            "hop": np.arange(len(path)),
            "node": ids,
            "relationship": pa.array([None, *roles][: len(path)], pa.string()),
        }
    )
    if not path:
        return table, f"It has no route to {graph.ids[destination]}."
    return table, f"Its route to {graph.ids[destination]} is {' '.join(map(str, ids.to_pylist()))}."


def _summary(node: object, tables: dict[str, pa.Table]) -> list[str]:
    by_customers, by_peers, by_providers, lost = tables["routes"]["destinations"].to_pylist()
    summary = (
        f"{node} reaches {by_customers:,} ASes through customers, {by_peers:,} through peers and "
        f"{by_providers:,} through providers, and has no route to {lost:,}. It is the only "
        f"provider of {counted(len(tables['captives']), 'customer')}."
    )
    for top in tables["dependencies"][:1].to_pylist():
        summary += (
            f" It depends most on {top['node']}, which {top['share']:.1%} of its traffic crosses."
        )
    for top in tables["candidates"][:1].to_pylist():
        summary += f" Peering with {top['node']} would move most off transit: {top['share']:.1%}."
    return [summary]
