"""The arcs of a graph's matrices, and sums over them.

A is the undirected adjacency matrix. A' has the graph's own directions: a directed graph's arcs,
or with AS relationships an arc from customer to provider and both arcs for peers and siblings.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple, cast

import numpy as np

from topospectra.engine import Arrays, Ref
from topospectra.formats.layout import CUSTOMER, PROVIDER
from topospectra.graph.components import link_ends
from topospectra.graph.graph import Graph
from topospectra.kernels import grouping
from topospectra.kernels.jit import Floats, Integers, read_only


class Arcs(NamedTuple):
    tails: Integers
    heads: Integers
    weights: Floats | None

    def where(self, kept: np.ndarray) -> Arcs:
        if kept.all():
            return self
        weights = None if self.weights is None else self.weights[kept]
        return Arcs(self.tails[kept], self.heads[kept], weights)

    def reversed(self) -> Arcs:
        return Arcs(self.heads, self.tails, self.weights)


ArcsOf = Callable[[Arrays], Arcs]


def as_listed(links: Arrays) -> Arcs:
    return _strong(Arcs(links["src"], links["dst"], links.get("weight")))


def both_ways(links: Arrays) -> Arcs:
    return _strong(_doubled(links))


def up_and_across(links: Arrays) -> Arcs:
    kinds = links["relationship"]
    return _strong(_doubled(links).where(np.concatenate([kinds != PROVIDER, kinds != CUSTOMER])))


def _doubled(links: Arrays) -> Arcs:
    src, dst = links["src"], links["dst"]
    weights = np.tile(links["weight"], 2) if "weight" in links else None
    return Arcs(np.concatenate([src, dst]), np.concatenate([dst, src]), weights)


def _strong(arcs: Arcs) -> Arcs:
    """An arc of weight zero is no entry in a matrix."""
    return arcs if arcs.weights is None else arcs.where(arcs.weights > 0)


def directed_arcs(graph: Graph) -> ArcsOf:
    """Return the function that gives a block's arcs in A'."""
    if graph.has_relationships:
        return up_and_across
    return as_listed if graph.directed else both_ways


def sum_over_blocks(
    graph: Graph, task: Callable[[Sequence[Ref]], np.ndarray], blocks: Sequence[Ref] = ()
) -> np.ndarray:
    """Give each slot a run of the graph's blocks, or of these, and add up what the tasks return."""
    return reduce(np.add, graph.engine.map(task, graph.engine.share_out(blocks or graph.blocks)))


def count_nodes(graph: Graph, lists_of: Callable[[Arrays], Sequence[Integers]]) -> Integers:
    """Count each node in each list that `lists_of` makes of a block: one row for each list."""
    return sum_over_blocks(graph, partial(_count_nodes, graph.node_count, lists_of))


def _count_nodes(
    node_count: int, lists_of: Callable[[Arrays], Sequence[Integers]], blocks: Sequence[Ref]
) -> Integers:
    counts: list[Integers] = []
    for block in blocks:
        for row, nodes in enumerate(lists_of(block.get())):
            if row == len(counts):
                counts.append(np.zeros(node_count, np.int64))
            grouping.count(nodes, counts[row])
    return np.array(counts)


def arc_counts(graph: Graph, arcs_of: ArcsOf) -> Integers:
    """Return how many arcs leave each node, and how many enter it."""
    if arcs_of is both_ways and not graph.weighted:
        return np.broadcast_to(degrees_of(graph), (2, graph.node_count))
    return graph.derived(arcs_of, lambda: count_nodes(graph, partial(_ends, arcs_of)))


def _ends(arcs_of: ArcsOf, links: Arrays) -> Sequence[Integers]:
    arcs = arcs_of(links)
    return arcs.tails, arcs.heads


def out_strengths(graph: Graph, arcs_of: ArcsOf) -> Floats:
    """Return the weight of the arcs that leave each node."""
    if not graph.weighted:
        return np.asarray(arc_counts(graph, arcs_of)[0], np.float64)
    return sum_over_blocks(graph, partial(_out_strengths, graph.node_count, arcs_of))


def _out_strengths(node_count: int, arcs_of: ArcsOf, blocks: Sequence[Ref]) -> Floats:
    strengths = np.zeros(node_count)
    for block in blocks:
        arcs = arcs_of(block.get())
        grouping.add(arcs.tails, cast("Floats", arcs.weights), strengths)
    return strengths


def degrees_of(graph: Graph) -> Integers:
    """Count each node's links: on a directed graph, in plus out."""
    task = partial(_degrees, graph.node_count)
    return graph.derived("degrees", lambda: read_only(sum_over_blocks(graph, task).astype(int)))


def _degrees(node_count: int, blocks: Sequence[Ref]) -> Integers:
    degrees = np.zeros(node_count, np.uint32)  # half as much for the cache, and to send
    for block in blocks:
        for nodes in link_ends(block.get()):
            grouping.count(nodes, degrees)
    return degrees


def pushed(graph: Graph, arcs_of: ArcsOf, values: Floats) -> Floats:
    """Send each tail's value, times the arc's weight, to the head. Return the sums."""
    return sum_over_blocks(graph, partial(_pushed, arcs_of, values))


def _pushed(arcs_of: ArcsOf, values: Floats, blocks: Sequence[Ref]) -> Floats:
    sums = np.zeros(len(values))
    for block in blocks:
        tails, heads, weights = arcs_of(block.get())
        grouping.add(heads, values.take(tails) * (1 if weights is None else weights), sums)
    return sums
