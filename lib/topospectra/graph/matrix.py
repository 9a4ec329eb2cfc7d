"""Sparse matrices made from a graph's arcs, in CSR blocks of about equal work."""

from functools import partial
from typing import NamedTuple

import numpy as np

from topospectra.engine import Arrays, Ref
from topospectra.engine.base import Site
from topospectra.engine.depot import Depot
from topospectra.engine.exchange import exchange
from topospectra.graph.arcs import ArcsOf, arc_counts
from topospectra.graph.graph import Graph
from topospectra.kernels.grouping import by_falling, group_starts, grouped
from topospectra.kernels.jit import Integers

# Starting and storing a row takes about as long as this many entries.
ROW_COST = 3


class Order(NamedTuple):
    """The nodes that a matrix's rows or columns stand for."""

    nodes: Integers  # by position
    positions: Integers  # by node; -1 if it is left out

    @classmethod
    def of(cls, nodes: Integers, node_count: int) -> Order:
        positions = np.full(node_count, -1, np.int32)
        positions[nodes] = np.arange(len(nodes), dtype=np.int32)
        return cls(nodes, positions)

    @classmethod
    def by_falling(
        cls, degrees: Integers, kept: np.ndarray | None = None, then: Integers | None = None
    ) -> Order:
        """Hubs side by side stay in the cache, and equal rows in a run cost no mispredictions."""
        nodes = by_falling(degrees) if then is None else by_falling(degrees, then)
        return cls.of(nodes if kept is None else nodes[kept[nodes]], len(degrees))


class RowBlock(NamedTuple):
    first: int
    end: int
    ref: Ref  # starts, columns and, if there are any, weights


class Matrix(NamedTuple):
    blocks: list[RowBlock]
    site: Site

    @property
    def row_count(self) -> int:
        return self.blocks[-1].end


def build_matrix(
    graph: Graph, arcs_of: ArcsOf, rows: Order, columns: Order, *, transposed: bool = False
) -> Matrix:
    """Give an arc the entry (tail, head), or (head, tail) if `transposed`."""
    engine = graph.engine
    counts = arc_counts(graph, arcs_of)
    work = np.cumsum(counts[int(transposed)].take(rows.nodes) + ROW_COST)
    block_count = engine.block_count(int(work[-1]))
    cuts = np.unique(np.searchsorted(work, work[-1] * np.arange(1, block_count) // block_count) + 1)
    cuts = cuts[cuts < len(work)]
    bounds = [0, *cuts.tolist(), len(work)]
    emit = partial(_entries, arcs_of, transposed, rows.positions, columns.positions)
    blocks = exchange(engine, graph.blocks, emit, cuts, partial(_compress, engine.depot, bounds))

    site = engine.site(int(counts[0].sum()) * (12 if graph.weighted else 4))
    if site.engine is not engine:
        filed = [block.ref for block in blocks]
        blocks = [block._replace(ref=site.engine.depot.put(block.ref.get())) for block in blocks]
        engine.depot.drop(filed)
    return Matrix(blocks, site)


def _entries(
    arcs_of: ArcsOf, transposed: bool, rows: Integers, columns: Integers, block: Ref
) -> Arrays:
    arcs = arcs_of(block.get())
    if transposed:
        arcs = arcs.reversed()
    arcs = arcs._replace(tails=rows.take(arcs.tails), heads=columns.take(arcs.heads))
    arcs = arcs.where((arcs.tails | arcs.heads) >= 0)
    entries = {"key": arcs.tails, "columns": arcs.heads.view(np.uint32)}
    return entries if arcs.weights is None else entries | {"weights": arcs.weights}


def _compress(depot: Depot, bounds: list[int], number: int, entries: Arrays) -> RowBlock:
    first, end = bounds[number], bounds[number + 1]
    rows = entries.pop("key")
    rows -= first
    starts = group_starts(rows, end - first)
    arrays = {name: grouped(rows, starts, column) for name, column in entries.items()}
    return RowBlock(first, end, depot.put(arrays | {"starts": starts}))
