"""Core numbers, triangles, a colouring, and how alike the ends of links are."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from topospectra.kernels.adjacency import AHEAD, Adjacency, from_arcs, look_ahead
from topospectra.kernels.grouping import by_falling, count
from topospectra.kernels.jit import ONE, ZERO, Floats, Integers, index, kernel, read_only
from topospectra.kernels.lanes import prefetch

# Threads take turns at runs of this many nodes, so that each gets some hubs.
RUN = 64
Map = Callable[[Callable[[int], Integers], Sequence[int]], Iterable[Integers]]


def core_numbers(graph: Adjacency) -> tuple[Integers, Integers]:
    """Also return an order in which no node has more later neighbours than its core number."""
    degrees, order = graph.degrees.astype(np.int32), np.empty(graph.size + 1, np.int32)
    _peel(graph, degrees, np.arange(graph.size, dtype=np.int32), order)
    return degrees.astype(np.int64), order[:-1]


@kernel
def _peel(graph: Adjacency, degrees: Integers, left: Integers, order: Integers) -> None:
    """For each core in turn, remove all that falls to its number. A node's degree ends as that."""
    core, remaining, taken, queued = 0, index(len(left)), ZERO, ZERO
    while remaining:
        kept = ZERO
        for place in range(remaining):
            node = order[queued] = left[kept] = left[place]
            queued += index(degrees[index(node)] == core)
            kept += index(degrees[index(node)] > core)
        while taken < queued:
            look_ahead(graph, order, taken, queued)
            gone, taken = index(order[taken]), taken + ONE
            for arc in range(index(graph.starts[gone]), index(graph.starts[gone + ONE])):
                other = order[queued] = graph.heads[arc]
                degree = degrees[index(other)]
                degrees[index(other)] = degree - (degree > core)
                queued += index(degree == core + 1)
        core, remaining = core + 1, kept


def triangle_counts(
    size: int, src: Integers, dst: Integers, values: Integers | None, share: Map, threads: int
) -> Integers:
    """Add up, for each node, the `values` of the links that face it in its triangles, or ones."""
    degrees, ranks = np.zeros(size, np.int64), np.empty(size, np.int32)
    count(src, degrees)
    count(dst, degrees)
    ranks[by_falling(degrees)] = np.arange(size, dtype=np.int32)
    # Each link points at its larger end, which keeps every row short.
    one, other = ranks.take(src), ranks.take(dst)
    tails = np.maximum(one, other)
    upward = from_arcs(size, tails, np.minimum(one, other, out=one))
    by_arc = None if values is None else upward.by_arc(tails, values.astype(np.uint8))

    def close(turn: int) -> Integers:
        sums = np.zeros(size, np.int64)
        _close(upward, by_arc, turn, threads, np.zeros(size, np.uint8), sums)
        return sums

    return np.take(sum(share(close, range(threads))), ranks)


@kernel
def _close(
    graph: Adjacency,
    values: Integers | None,
    turn: int,
    turns: int,
    marks: Integers,
    sums: Integers,
) -> None:
    for first in range(turn * RUN, len(marks), turns * RUN):
        for node in range(index(first), index(min(first + RUN, len(marks)))):
            _close_at(graph, values, node, marks, sums)


@kernel
def _close_at(
    graph: Adjacency, values: Integers | None, node: int, marks: Integers, sums: Integers
) -> None:
    starts, heads = graph.starts, graph.heads
    first, end = index(starts[node]), index(starts[node + ONE])
    for arc in range(first, end):
        marks[index(heads[arc])] = _value(values, arc)
    for arc in range(first, end):
        prefetch(heads, starts[heads[min(arc + AHEAD, index(len(heads)) - ONE)]])
        middle, facing_node, facing_middle = index(heads[arc]), 0, 0
        for onward in range(index(starts[middle]), index(starts[middle + ONE])):
            top = index(heads[onward])
            closes = marks[top] != 0
            facing_node += closes * _value(values, onward)
            facing_middle += marks[top]
            sums[top] += closes * _value(values, arc)
        sums[node] += facing_node
        sums[middle] += facing_middle
    for arc in range(first, end):
        marks[index(heads[arc])] = 0


@kernel
def _value(values: Integers | None, arc: int) -> int:
    return 1 if values is None else values[arc]


def greedy_colours(graph: Adjacency) -> Integers:
    """By falling degree, each node takes the lowest colour that no neighbour has."""
    degrees, colours = graph.degrees, np.zeros(graph.size, np.int32)
    _colour(graph, read_only(by_falling(degrees)), colours, np.full(degrees.max() + 2, -1))
    return np.subtract(colours, 1, dtype=np.int64)


@kernel
def _colour(graph: Adjacency, order: Integers, colours: Integers, barred_for: Integers) -> None:
    """Colours count from 1."""
    for place in range(index(len(order))):
        look_ahead(graph, order, place, index(len(order)))
        node, colour = index(order[place]), ONE
        for arc in range(index(graph.starts[node]), index(graph.starts[node + ONE])):
            barred_for[index(colours[index(graph.heads[arc])])] = place
        while index(barred_for[colour]) == place:
            colour += ONE
        colours[node] = colour


@kernel
def moments(
    src: Integers, dst: Integers, of_tails: Integers, of_heads: Integers, means: Floats
) -> tuple[float, float, float]:
    """Sum, over links, the product of the ends' deviations from the `means`, and their squares."""
    products = tail_squares = head_squares = 0.0
    tail_mean, head_mean = means[0], means[1]
    for link in range(index(len(src))):
        tail, head = of_tails[index(src[link])] - tail_mean, of_heads[index(dst[link])] - head_mean
        products += tail * head
        tail_squares += tail * tail
        head_squares += head * head
    return products, tail_squares, head_squares
