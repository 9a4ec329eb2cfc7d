"""An AS graph as the policy kernel takes it: a graph of states, described in `kernels.policy`.

Only the senders, and the providers and siblings above them, need more than a customer route. Stubs
with the same providers merge into one node, which halves an AS graph.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from topospectra.engine import Arrays, Ref
from topospectra.engine.depot import Depot
from topospectra.engine.exchange import concatenate
from topospectra.formats.layout import (
    CUSTOMER,
    ENDS,
    PEER,
    PROVIDER,
    SIBLING,
    reversed_relationships,
)
from topospectra.graph.hierarchy import upward_arcs
from topospectra.graph.rows import as_csr, find_twins, reached_from
from topospectra.kernels.brandes import Network
from topospectra.kernels.distances import Wave, hop_distances
from topospectra.kernels.grouping import by_falling
from topospectra.kernels.jit import Floats, Integers, read_only
from topospectra.kernels.policy import CUSTOMER_ROUTE, PEER_ROUTE, PROVIDER_ROUTE
from topospectra.routing.demand import Demand
from topospectra.routing.network import WAYS, Routable, split_by_block
from topospectra.routing.request import Request, SearchRules
from topospectra.routing.tally import Totals

_KINDS = (CUSTOMER_ROUTE, PEER_ROUTE, PROVIDER_ROUTE)
# The export rules. By what an AS is to its neighbour: the kinds of the neighbour's route that are
# announced to it, each with the kind that it becomes.
_EXPORTS = {
    PROVIDER: [(CUSTOMER_ROUTE, CUSTOMER_ROUTE)],
    PEER: [(CUSTOMER_ROUTE, PEER_ROUTE)],
    CUSTOMER: [(kind, PROVIDER_ROUTE) for kind in _KINDS],
    SIBLING: [(kind, kind) for kind in _KINDS],
}
# The destinations are sorted by their distances below this many ASes of highest degree.
LANDMARK_COUNT = 32


class PolicyGraph(NamedTuple):
    """A *slot* is one direction of a link: its index, plus the link count if it is backward."""

    arrays: Arrays  # for a `PolicySearcher`, with `slots` by arc and `root_order` by node
    positions: Integers  # by node of the graph: its node here
    providers: sparse.csr_array  # by node of the graph: its providers and siblings, sorted
    leaders: Integers  # by node of the graph: the twin that stands for it
    is_fully_routed: bool

    @property
    def node_count(self) -> int:
        return len(self.arrays["root_order"])


def build_policy_graph(
    links: Arrays, senders: np.ndarray, rules: SearchRules, groups: Integers | None = None
) -> PolicyGraph:
    """`senders` marks the nodes that need routes. Twins merge within each of `groups`, if given."""
    graph_size = len(senders)
    providers = as_csr(graph_size, *upward_arcs(links, siblings=True))
    customer_counts = np.bincount(providers.indices, minlength=graph_size)
    is_routed = reached_from(providers, senders)
    if is_fully_routed := 2 * int(is_routed.sum()) > graph_size:
        is_routed[:] = True
    elif rules.preference == "length":
        # A shorter peer or provider route stops an AS from exporting its customer route.
        is_routed |= customer_counts > 0
    leaders = np.arange(graph_size)
    if groups is not None:
        is_distinct = (customer_counts > 0) | (np.diff(providers.indptr) == 0)
        is_used = links["relationship"] == PEER
        is_used &= is_routed[links["src"]] | is_routed[links["dst"]]
        is_distinct[links["src"][is_used]] = is_distinct[links["dst"][is_used]] = True
        leaders = find_twins(providers, np.where(is_distinct, -1 - leaders, groups))
        is_routed[leaders[is_routed]] = True

    is_leader = leaders == np.arange(graph_size)
    nodes = by_falling(is_routed.astype(int), customer_counts)
    nodes = nodes[is_leader[nodes]]
    positions = np.empty(graph_size, np.int32)
    positions[nodes] = np.arange(len(nodes))
    positions = positions[leaders]
    state_counts = [len(nodes), *[int(is_routed[nodes].sum())] * 2]
    arrays = _build_state_arcs(links, positions, is_leader, state_counts)
    state_nodes = np.concatenate([np.arange(count, dtype=np.uint32) for count in state_counts])
    arrays |= {
        "state_nodes": state_nodes,
        "state_kinds": np.repeat(np.array(_KINDS, np.uint8), state_counts),
        "ranks": nodes[state_nodes],
        "root_order": _order_destinations(links, providers, nodes),
    }
    arrays = {name: read_only(array) for name, array in arrays.items()}
    return PolicyGraph(arrays, positions, providers, leaders, is_fully_routed)


def _build_state_arcs(
    links: Arrays, positions: Integers, is_leader: np.ndarray, state_counts: Sequence[int]
) -> Arrays:
    """Traffic from a slot's tail to its head follows an announcement from the head to the tail."""
    tails = np.concatenate([links["src"], links["dst"]])
    heads = np.concatenate([links["dst"], links["src"]])
    roles = np.concatenate([links["relationship"], reversed_relationships(links["relationship"])])
    is_kept = is_leader[tails] & is_leader[heads]
    first_states = np.cumsum([0, *state_counts], dtype=np.int32)
    arcs = []
    for role, exports in _EXPORTS.items():
        slots = np.flatnonzero(is_kept & (roles == role)).astype(np.int32)
        announcers, receivers = positions[heads[slots]], positions[tails[slots]]
        for old_kind, new_kind in exports:
            mask = (announcers < state_counts[old_kind]) & (receivers < state_counts[new_kind])
            ends = announcers + first_states[old_kind], receivers + first_states[new_kind]
            arcs.append([column[mask] for column in (slots, *ends)])
    slots, *states = map(np.concatenate, zip(*arcs, strict=True))
    state_count = int(first_states[-1])
    csr = sparse.coo_array((slots, tuple(states)), (state_count, state_count)).tocsr()
    ones = np.ones(state_count)
    network = Network(csr.indptr.astype(np.uint32), csr.indices.astype(np.uint32), ones, ones)
    by_arc = {"slots": csr.data, "parallel": np.zeros(0)}
    return network._asdict() | by_arc | {"slot_count": np.array([len(tails)])}


def _order_destinations(links: Arrays, providers: sparse.csr_array, nodes: Integers) -> Integers:
    """Sort `nodes` so that the lanes of a search reach most states at the same depth.

    Most routes descend from a large AS, so the distances below those decide the order.
    """
    graph_size = providers.shape[0]
    degrees = sum(np.bincount(links[end], minlength=graph_size) for end in ENDS)
    landmarks = by_falling(np.asarray(degrees))[:LANDMARK_COUNT]
    customers = providers.T.tocsr()
    distances = np.empty((len(landmarks), graph_size), np.int32)
    starts, heads, roots = (
        read_only(array.astype(np.uint32))
        for array in (customers.indptr, customers.indices, landmarks)
    )
    hop_distances(starts, heads, roots, Wave.of(graph_size), distances, None)
    keys = np.minimum(distances.take(nodes, axis=1), 255).astype(np.uint8)
    return np.lexsort(keys[::-1]).astype(np.uint32)


def build_policy_network(
    depot: Depot, blocks: Sequence[Ref], demand: Demand, request: Request
) -> Routable:
    rules, watched = request.rules, request.watched
    block_links = [block.get() for block in blocks]
    links = concatenate(block_links)
    watched, groups = np.zeros(0, int) if watched is None else watched, demand.groups.astype(int)
    groups[watched] = len(groups) + watched  # so that they have no twins
    graph = build_policy_graph(links, demand.sends > 0, rules, groups)
    positions, node_count = graph.positions, graph.node_count
    arrays = graph.arrays | {"watched": positions[watched]}
    if counts_detours := request.counts_detours and graph.is_fully_routed:
        # For the shortest paths to compare with. Twins are equally far from everything else.
        src, dst = positions[links["src"]], positions[links["dst"]]
        csr = as_csr(node_count, np.concatenate([dst, src]), np.concatenate([src, dst]))
        arrays["plain_starts"] = csr.indptr.astype(np.uint32)
        arrays["plain_heads"] = csr.indices.astype(np.uint32)
    link_map, known = _map_links(links, graph, demand, rules)
    known[0].extra_hops[0] = known[0].by_kind[PROVIDER_ROUTE, 0] * counts_detours
    link_maps = split_by_block(depot, link_map, block_links)
    routed_count = (len(arrays["copies"]) - node_count) // 2
    work = len(arrays["heads"]) * routed_count // node_count + 4 * routed_count
    return Routable(arrays, node_count, positions, link_maps, work, known)


def _map_links(
    links: Arrays, graph: PolicyGraph, demand: Demand, rules: SearchRules
) -> tuple[Arrays, tuple[Totals, Floats]]:
    """Return the link map, and the totals and transit of the traffic between twins.

    A twin's link takes a share of the flow in its leader's slots. Twins reach one another in two
    hops, through their providers.
    """
    link_count, leaders, kinds = len(links["src"]), graph.leaders, links["relationship"]
    slots = np.arange(2 * link_count, dtype=np.uint32).reshape(2, link_count)
    shares, known = np.ones(slots.shape), np.zeros(slots.shape)

    paid = np.flatnonzero((kinds == PROVIDER) | (kinds == CUSTOMER))
    up_ways = (kinds[paid] == PROVIDER).astype(int)
    customers = np.where(up_ways, links["dst"][paid], links["src"][paid])
    providers = np.where(up_ways, links["src"][paid], links["dst"][paid])
    keys = customers.astype(np.int64) << 32 | providers
    order = np.argsort(keys)
    leader_keys = leaders[customers].astype(np.int64) << 32 | providers
    leader_links = order[np.searchsorted(keys[order], leader_keys)]

    first_entries = graph.providers.indptr[customers]
    if rules.ties == "lowest":
        fractions = (graph.providers.indices[first_entries] == providers) * 1.0
    else:
        fractions = 1 / (graph.providers.indptr[customers + 1] - first_entries)
    sent, received = (
        _compute_twin_traffic(side, leaders) for side in (demand, demand.transposed())
    )
    for ways, volumes, twin_traffic in (
        (up_ways, demand.sends, sent),
        (1 - up_ways, demand.receives, received),
    ):
        volume, merged = volumes[customers], np.bincount(leaders, volumes)[leaders[customers]]
        slots[ways, paid] = ways[leader_links] * link_count + paid[leader_links]
        shares[ways, paid] = np.divide(
            volume, merged, out=np.ones(len(volume)), where=volume != merged
        )
        known[ways, paid] = fractions * twin_traffic[customers]

    totals, pair_count = Totals.zeros(), _compute_twin_traffic(demand.as_pairs(), leaders).sum()
    totals.by_kind[PROVIDER_ROUTE] = pair_count, sent.sum(), 2 * sent.sum()
    transit = np.bincount(providers, fractions * sent[customers], len(leaders))
    suffixes: Arrays = {"": slots, "_share": shares, "_known": known}
    link_map = {
        way + suffix: rows[index]
        for index, way in enumerate(WAYS)
        for suffix, rows in suffixes.items()
    }
    return link_map, (totals, transit)


def _compute_twin_traffic(demand: Demand, leaders: Integers) -> Floats:
    """Return what each node sends to its twins."""
    others = np.bincount(leaders, demand.receives)[leaders] - demand.receives
    return np.asarray(demand.sends * demand.within_groups() * others)
