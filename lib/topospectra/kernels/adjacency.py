"""A whole graph as lists of neighbours, which most kernels take."""

from typing import NamedTuple

import numpy as np

from topospectra.kernels.grouping import group_starts, grouped
from topospectra.kernels.jit import Integers, index, inlined, kernel, read_only
from topospectra.kernels.lanes import prefetch

AHEAD = index(5)


class Adjacency(NamedTuple):
    starts: Integers
    heads: Integers

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def degrees(self) -> Integers:
        return np.diff(self.starts)

    @property
    def tails(self) -> Integers:
        return np.repeat(np.arange(self.size, dtype=np.int32), self.degrees)

    def by_arc(self, tails: Integers, values: np.ndarray) -> np.ndarray:
        """Reorder values from the order of the `tails` that built this to that of `heads`."""
        return read_only(grouped(tails.astype(np.int32, copy=False), self.starts, values))


def from_arcs(size: int, tails: Integers, heads: Integers) -> Adjacency:
    """Each row keeps the order in which its arcs come."""
    tails = tails.astype(np.int32, copy=False)
    starts = group_starts(tails, size)
    rows = grouped(tails, starts, heads.astype(np.int32, copy=False))
    return Adjacency(read_only(starts), read_only(rows))


def from_links(size: int, src: Integers, dst: Integers) -> Adjacency:
    """Sorted links with src < dst give sorted rows."""
    return from_arcs(size, np.concatenate([dst, src]), np.concatenate([src, dst]))


@inlined
def neighbours(graph: Adjacency, node: int) -> Integers:
    return graph.heads[graph.starts[node] : graph.starts[node + 1]]


@kernel
def look_ahead(graph: Adjacency, order: Integers, place: int, end: int) -> None:
    """Fetch the rows that come next in an order that jumps about, and that stops at `end`."""
    if place + AHEAD + AHEAD < end:
        prefetch(graph.starts, order[place + AHEAD + AHEAD])
        prefetch(graph.heads, graph.starts[order[place + AHEAD]])
