"""Deciding what to search: one task builds the network, and orders the roots."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topospectra.engine import Arrays, Ref
from topospectra.engine.depot import Depot
from topospectra.graph.circuits import BlockPair
from topospectra.graph.sampling import RootSample
from topospectra.kernels.distances import ROOTS
from topospectra.kernels.jit import Floats, Integers
from topospectra.kernels.traversal import group_nearby, lowest_heads, split_in_two
from topospectra.routing.network import whole_network
from topospectra.routing.policy_graph import build_policy_network
from topospectra.routing.reduction import merged_network, reduced_network
from topospectra.routing.request import Request, SearchRules, Shape
from topospectra.routing.searcher import WIDTH
from topospectra.routing.tally import Ends, Roots, Totals

# How much dearer a search is by lengths, which shares nothing among roots.
LENGTH_COST = 20
SORTING_NEIGHBOURS = 6
NEARBY_NODES = 4096


class Plan(NamedTuple):
    network: Ref
    rules: SearchRules
    link_maps: list[Ref]
    stands_for: Integers
    roots: Roots
    ends: Ends | None  # None if the network's own target weights say it all
    work_per_root: int
    known: tuple[Totals, Floats] | None


def make_plan(
    depot: Depot,
    shape: Shape,
    request: Request,
    is_reduced: bool,
    component_sizes: Integers | None,
    block_pairs: Sequence[BlockPair],
) -> Plan:
    """A graph with no demand is reduced by `component_sizes`, the size of each node's component."""
    rules, blocks = request.rules, [block for block, _ in block_pairs]
    is_plain = request.demand is None and request.routing != "policy"
    demand = None if is_plain else request.from_roots(shape.node_count)
    if request.routing == "policy":
        assert demand
        routable = build_policy_network(depot, blocks, demand.transposed(), request)
    elif is_reduced and demand:
        routable = merged_network(depot, blocks, demand, request.is_reversed)
    elif is_reduced:
        assert component_sizes is not None
        routable = reduced_network(depot, blocks, component_sizes, request.pinned)
    else:
        routable = whole_network(depot, block_pairs, shape, rules)
    arrays, size, stands_for, link_maps, work, known = routable
    work *= LENGTH_COST if "lengths" in arrays else 1

    sends = demand.sends if demand else request.roots
    sends = np.ones(shape.node_count) if sends is None else sends
    members = np.flatnonzero(sends)
    sample = request.sample or RootSample(members, np.ones(len(members)), len(members))
    mask = stands_for[sample.nodes] >= 0
    members, probabilities = sample.nodes[mask], sample.probabilities[mask]
    weights = sends[members] / probabilities
    by_member = (weights, weights**2 * (1 - probabilities), 1 / probabilities)
    by_root = [np.bincount(stands_for[members], values, size) for values in by_member]
    ends = (
        Ends(*(d.merged(stands_for, size) for d in (demand, demand.as_pairs()))) if demand else None
    )
    roots = _order_roots(arrays, rules, by_root, ends)
    return Plan(depot.put(arrays), rules, link_maps, stands_for, roots, ends, work, known)


def _order_roots(
    arrays: Arrays, rules: SearchRules, by_root: Sequence[Floats], ends: Ends | None
) -> Roots:
    """Several nodes of the graph may be one root. A batch holds roots of one group."""
    weights, squares, counts = by_root
    if rules.routing == "policy":
        roots, width = arrays["root_order"][counts[arrays["root_order"]] > 0], ROOTS
    else:
        roots, width = np.flatnonzero((counts > 0) & (np.diff(arrays["starts"]) > 0)), WIDTH
        rows = arrays["starts"], arrays["heads"]
        roots = np.concatenate([_in_batches(*rows, side, width) for side in _sides(*rows, roots)])
    groups = ends.traffic.groups[roots] if ends else np.zeros(len(roots), np.int32)
    order = np.argsort(groups, kind="stable")
    roots, groups = roots[order].astype(np.uint32), groups[order]
    places = np.arange(len(roots)) - np.searchsorted(groups, groups)
    batches = np.cumsum(places % width == 0) - 1
    return Roots(roots, weights[roots], squares[roots] / weights[roots], counts[roots], batches)


def _sides(starts: Integers, heads: Integers, sources: Integers) -> list[Integers]:
    """In a bipartite graph, such as a mesh, the two sides never reach a node at the same depth."""
    sides, queue = np.zeros(len(starts) - 1, np.uint8), np.empty(len(starts), np.uint32)
    if not split_in_two(starts, heads, sides, queue):
        return [sources]
    return [sources[sides[sources] == side] for side in (1, 2)]


def _in_batches(starts: Integers, heads: Integers, sources: Integers, width: int) -> Integers:
    """Order the sources so that those in one batch have much the same distances to all nodes."""
    node_count = len(starts) - 1
    # Hubs have the lowest numbers, so these are each source's largest neighbours.
    hubs = np.full((len(sources), SORTING_NEIGHBOURS), node_count, np.uint32)
    lowest_heads(starts, heads, sources, hubs)
    order = np.lexsort(hubs.T[::-1])
    sources, grouped = sources[order].astype(np.uint32), np.empty(len(sources), np.uint32)
    waiting = np.zeros(node_count, np.uint8)
    waiting[sources] = 1
    seen_by, queue = np.full(node_count, -1, np.int32), np.empty(NEARBY_NODES, np.uint32)
    group_nearby(starts, heads, sources, hubs[order, 0], width, waiting, seen_by, queue, grouped)
    return grouped
