"""Girvan and Newman's loop: remove the link of most stress per weight, and reroute."""

from typing import NamedTuple

from topospectra.kernels import brandes
from topospectra.kernels.adjacency import Adjacency
from topospectra.kernels.brandes import Network, Search
from topospectra.kernels.jit import Floats, Integers, kernel
from topospectra.kernels.lanes import Rows

GONE = -1.0
# Stresses this close are a tie, which goes to the link that comes first by id.
TIE = 1e-9


class Links(NamedTuple):
    graph: Adjacency
    by_arc: Integers  # each arc's link
    src: Integers
    dst: Integers
    weights: Floats
    stress: Floats  # GONE once the link is removed


class Room(NamedTuple):
    """Working memory for one component, whose nodes are numbered in the order of a search."""

    members: Integers
    places: Integers  # by node of the graph; -1 outside
    network: Network
    by_arc: Integers
    flows: Floats
    search: Search
    sources: Integers  # 0, 1, 2 and so on
    ones: Rows  # the sources' weights
    width: int


@kernel
def remove_links(
    links: Links, room: Room, removed: Integers, stresses: Floats, splits: Integers
) -> float:
    """Fill the last three, a link at a time. Return a bound on the counts of paths."""
    counts = 0.0
    for step in range(len(removed)):
        top = _find_next_removal(links)
        removed[step], stresses[step] = top, links.stress[top]
        links.stress[top] = GONE
        node, other = links.src[top], links.dst[top]
        while node >= 0:
            own, has_other = route_component(links, room, node, other)
            splits[step] += not has_other
            counts, node = max(counts, own), -1 if has_other else other
    return counts


@kernel
def _find_next_removal(links: Links) -> int:
    """Return the link of highest stress / weight. Cross-multiplying allows a weight of 0."""
    best, best_stress, best_weight = -1, 0.0, 0.0
    for link in range(len(links.stress)):
        stress, weight = links.stress[link], links.weights[link]
        if stress != GONE and (best < 0 or stress * best_weight > best_stress * weight * (1 + TIE)):
            best, best_stress, best_weight = link, stress, weight
    return best


@kernel
def route_component(links: Links, room: Room, first: int, sought: int) -> tuple[float, bool]:
    """Set its links' stress. Return a bound on the path counts, and whether it has `sought`."""
    size, arcs = _gather(links, room, first)
    has_sought = room.places[sought] >= 0
    for node in room.members[:size]:
        room.places[node] = -1
    own, network = room.search, room.network
    search = Search(
        own.rows,
        own.nodes,
        own.masks,
        own.depths,
        own.first_steps,
        own.arcs,
        own.ends,
        own.unseen[:size],
        own.latest[:size],
    )
    counts = 0.0
    for start in range(0, size, room.width):
        sources = room.sources[start : min(start + room.width, size)]
        end, found = brandes.count_paths_by_hops(network, None, sources, search)
        brandes.spread_flow(
            network, None, search, len(sources), end, room.ones, room.flows, None, None
        )
        counts = max(counts, found)
    for arc in range(arcs):
        # With all sources, the two ways of a link carry the same.
        links.stress[room.by_arc[arc]], room.flows[arc] = 2 * room.flows[arc], 0.0
    return counts, has_sought


@kernel
def _gather(links: Links, room: Room, first: int) -> tuple[int, int]:
    graph, network = links.graph, room.network
    room.members[0], room.places[first], size, arcs, taken = first, 0, 1, 0, 0
    while taken < size:
        node = room.members[taken]
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            if links.stress[links.by_arc[arc]] != GONE:
                head = graph.heads[arc]
                if room.places[head] < 0:
                    room.members[size], room.places[head], size = head, size, size + 1
                network.heads[arcs], room.by_arc[arcs] = room.places[head], links.by_arc[arc]
                arcs += 1
        taken += 1
        network.starts[taken] = arcs
    return size, arcs
