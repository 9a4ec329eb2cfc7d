"""Biconnected and strong components, by Tarjan's depth-first searches (1972)."""

from typing import NamedTuple

from topospectra.kernels.adjacency import Adjacency
from topospectra.kernels.jit import ONE, ZERO, Integers, index, kernel


class Search(NamedTuple):
    """By node, and zero at first."""

    parents: Integers
    found: Integers  # the node's place in the order of discovery, from 1
    low: Integers  # the earliest place that its subtree links to
    cursors: Integers  # how many of its arcs were tried
    order: Integers
    blocks: Integers  # the component of the link to its parent, named by its topmost child


@kernel
def label_blocks(graph: Adjacency, search: Search) -> None:
    """A root is its own parent, and its block means nothing."""
    count = 0
    for root in range(len(search.parents)):
        if not search.found[root]:
            count = _descend(graph, search, root, count)
    for node in search.order:
        parent = search.parents[node]
        is_top = search.low[node] >= search.found[parent]
        search.blocks[node] = node if is_top else search.blocks[parent]


@kernel
def _descend(graph: Adjacency, search: Search, root: int, count: int) -> int:
    node = search.parents[root] = root
    while True:
        if not search.found[node]:
            search.order[count], count = node, count + 1
            search.found[node] = search.low[node] = count
        arc = int(graph.starts[node]) + search.cursors[node]
        if arc < graph.starts[node + 1]:
            search.cursors[node] += 1
            head = int(graph.heads[arc])
            if search.found[head]:
                search.low[node] = min(search.low[node], search.found[head])
            else:
                search.parents[head], node = node, head
        elif node == root:
            return count
        else:
            node, low = search.parents[node], search.low[node]
            search.low[node] = min(search.low[node], low)


class Descent(NamedTuple):
    """By depth, but for `open_nodes`: those found and in no component yet, in the order found."""

    nodes: Integers
    cursors: Integers
    places: Integers  # in `open_nodes`
    open_nodes: Integers


@kernel
def label_strong(graph: Adjacency, low: Integers, descent: Descent) -> None:
    """`low` starts at zero, and ends as the number of nodes, plus 1, plus one of the component's.

    In between it is the earliest place among the open nodes, from 1, that a node is known to reach.
    """
    for root in range(index(len(low))):
        if not low[root]:
            _descend_strong(graph, low, descent, root)


@kernel
def _descend_strong(graph: Adjacency, low: Integers, descent: Descent, node: int) -> None:
    depth = opened = ZERO
    while True:
        if not low[node]:
            descent.open_nodes[opened], descent.places[depth], opened = node, opened, opened + ONE
            low[node], descent.nodes[depth] = opened, node
            descent.cursors[depth] = graph.starts[node]
        arc, end, least = index(descent.cursors[depth]), index(graph.starts[node + ONE]), low[node]
        while arc < end and low[index(graph.heads[arc])]:
            least, arc = min(least, low[index(graph.heads[arc])]), arc + ONE
        low[node], descent.cursors[depth] = least, arc
        if arc < end:
            node, depth = index(graph.heads[arc]), depth + ONE
            continue
        if least > descent.places[depth]:
            for place in range(index(descent.places[depth]), opened):
                low[descent.open_nodes[place]] = index(len(low)) + ONE + node
            opened = index(descent.places[depth])
        if not depth:
            return
        depth -= ONE
        node = index(descent.nodes[depth])
