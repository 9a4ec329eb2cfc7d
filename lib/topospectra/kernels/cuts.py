"""Minimum cuts by counts of links, with paths that augment a flow into a growing set of nodes."""

from typing import NamedTuple

from topospectra.kernels.adjacency import Adjacency, neighbours
from topospectra.kernels.jit import Integers, kernel


class Flow(NamedTuple):
    reverse: Integers  # by arc
    spare: Integers  # by arc: what more it can carry, 1 at first
    absorbs: Integers  # by node
    visits: Integers  # by node: the last search that came here
    through: Integers  # by node: the arc by which it came
    queue: Integers


@kernel
def dominate(graph: Adjacency, order: Integers, is_covered: Integers) -> int:
    """Keep at the front of `order` each node that no kept one is next to. Return how many."""
    kept = 0
    for node in order:
        if not is_covered[node]:
            order[kept], kept = node, kept + 1
            for other in neighbours(graph, node):
                is_covered[other] = True
    return kept


@kernel
def smallest_cut(
    graph: Adjacency, flow: Flow, order: Integers, floor: int, best: int, side: Integers
) -> int:
    """Separate some node of `order` from all before it, by fewer than `best` links.

    Return how many nodes are put in `side`; 0 if there is no such cut. As in Matula's method, the
    flow of earlier rounds stays: it only circulates through the nodes that absorb, and it shortens
    later paths. A cut of `floor` links ends the search.
    """
    searches, size = 0, 0
    flow.absorbs[order[0]] = 1
    for node in order[1:]:
        for paths in range(best):
            searches += 1
            reached = _augment(graph, flow, node, searches)
            if reached:
                best, size = paths, reached
                for position in range(reached):
                    side[position] = flow.queue[position]
                break
        flow.absorbs[node] = 1
        if best <= floor:
            break
    return size


@kernel
def _augment(graph: Adjacency, flow: Flow, source: int, search: int) -> int:
    """Send one unit, and return 0. If there is no way, return how many nodes were reached."""
    flow.queue[0], flow.visits[source], taken, queued = source, search, 0, 1
    while taken < queued:
        node, taken = flow.queue[taken], taken + 1
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            head = graph.heads[arc]
            if flow.spare[arc] and flow.visits[head] != search:
                flow.visits[head], flow.through[head] = search, arc
                flow.queue[queued], queued = head, queued + 1
                if flow.absorbs[head]:
                    while head != source:
                        back = flow.reverse[flow.through[head]]
                        flow.spare[flow.through[head]] -= 1
                        flow.spare[back] += 1
                        head = graph.heads[back]
                    return 0
    return queued
