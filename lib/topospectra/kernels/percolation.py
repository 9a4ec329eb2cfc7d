"""Components as links come in, and the order of an attack on the largest degrees."""

from typing import NamedTuple

import numpy as np

from topospectra.kernels.adjacency import Adjacency, neighbours
from topospectra.kernels.grouping import group_starts, grouped
from topospectra.kernels.jit import Floats, Integers, kernel
from topospectra.kernels.traversal import root_of


class Bins(NamedTuple):
    """Batagelj and Zaversnik's queue: `order` stays sorted by degree as degrees fall."""

    degrees: Integers
    order: Integers
    places: Integers
    starts: Integers  # by degree

    @classmethod
    def of(cls, degrees: Integers, nodes: Integers) -> Bins:
        """Nodes of one degree start in the order of `nodes`."""
        keys = degrees.take(nodes).astype(np.int32)
        starts = group_starts(keys, int(keys.max()) + 1)
        order, places = grouped(keys, starts, nodes.astype(np.int32)), np.empty_like(keys)
        places[order] = np.arange(len(order))
        return cls(degrees.astype(np.int32), order, places, starts)


@kernel
def _lower_degree(bins: Bins, node: int) -> None:
    start = bins.starts[bins.degrees[node]]
    first = bins.order[start]
    bins.order[bins.places[node]], bins.order[start] = first, node
    bins.places[first], bins.places[node] = bins.places[node], start
    bins.starts[bins.degrees[node]] += 1
    bins.degrees[node] -= 1


@kernel
def add_links(
    src: Integers, dst: Integers, parents: Integers, sizes: Integers, log: Floats
) -> None:
    """Row i of `log` gets, after i links, the largest size, the merges, and the linked pairs."""
    largest, merges, squares = 1.0, 0.0, 0.0
    for link in range(len(src) + 1):
        log[link, 0], log[link, 1], log[link, 2] = largest, merges, squares
        if link < len(src):
            small, large = root_of(parents, src[link]), root_of(parents, dst[link])
            if sizes[small] > sizes[large]:
                small, large = large, small
            if small != large:
                merges, squares = merges + 1, squares + 2.0 * sizes[small] * sizes[large]
                parents[small] = large
                sizes[large] += sizes[small]
                largest = max(largest, sizes[large])


@kernel
def remove_largest(graph: Adjacency, bins: Bins) -> None:
    """Take nodes from the end of the order, which stays sorted by the degrees that are left."""
    for position in range(len(bins.order) - 1, -1, -1):
        for other in neighbours(graph, bins.order[position]):
            if bins.places[other] < position:
                _lower_degree(bins, other)
