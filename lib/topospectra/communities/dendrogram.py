"""Cutting a sequence of merges, each given by one node of either side."""

import numpy as np

from topospectra.graph.gathering import adjacency, arc_weights
from topospectra.graph.graph import Graph
from topospectra.kernels.adjacency import Adjacency, neighbours
from topospectra.kernels.jit import Floats, Integers, kernel, read_only
from topospectra.kernels.traversal import join


def cut(graph: Graph, merges: Integers, k: int | None) -> tuple[Integers, Floats]:
    """Stop at k clusters or at the best modularity. Also return that after each merge, from 0."""
    rows, size = adjacency(graph, "a dendrogram"), graph.node_count
    shares = arc_weights(graph, "a dendrogram")
    shares = shares / shares.sum()
    volumes, gains = np.bincount(rows.tails, shares, size), np.empty(len(merges))
    start = -volumes @ volumes
    owners, following = np.tile(np.arange(size), (2, 1))
    _gains(rows, shares, merges.astype(np.int64), owners, following, owners * 0 + 1, volumes, gains)
    modularities = np.cumsum(np.append(start, gains))
    count = size - k if k else int(np.argmax(modularities.round(12)))
    groups = np.arange(size, dtype=np.int32)
    join(groups, *(read_only(side.astype(np.int32)) for side in merges[:count].T))
    return groups, modularities


@kernel
def _gains(
    graph: Adjacency,
    shares: Floats,
    merges: Integers,
    owners: Integers,
    following: Integers,
    sizes: Integers,
    volumes: Floats,
    gains: Floats,
) -> None:
    """A cluster's members form a ring by `following`. The smaller side joins the larger."""
    for step in range(len(merges)):
        small, large = owners[merges[step, 0]], owners[merges[step, 1]]
        if sizes[small] > sizes[large]:
            small, large = large, small
        between, node = 0.0, small
        for _ in range(sizes[small]):
            for arc, other in enumerate(neighbours(graph, node), graph.starts[node]):
                between += shares[arc] * (owners[other] == large)
            node = following[node]
        for _ in range(sizes[small]):
            owners[node], node = large, following[node]
        gains[step] = 2 * (between - volumes[small] * volumes[large])
        following[small], following[large] = following[large], following[small]
        sizes[large] += sizes[small]
        volumes[large] += volumes[small]
