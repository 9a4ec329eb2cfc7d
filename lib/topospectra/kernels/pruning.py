"""Searches that remove nodes as they go: the girth, and the nullity's reduction by leaves."""

from typing import NamedTuple

from topospectra.kernels.adjacency import Adjacency, neighbours
from topospectra.kernels.jit import Integers, kernel

GONE = -1


class Ball(NamedTuple):
    """Working memory, by node."""

    seen_by: Integers  # -1 at first
    depths: Integers
    queue: Integers


@kernel
def girth(graph: Adjacency, degrees: Integers, ball: Ball) -> int:
    """Return 0 for a forest. Each node goes after its search, and with it any trees that leaves."""
    best = len(degrees) + 1
    for node in range(len(degrees)):
        if 0 <= degrees[node] < 2:
            _remove_with_trees(graph, degrees, node, ball.queue)
    for node in range(len(degrees)):
        if degrees[node] != GONE and best > 3:
            best = _shortest_cycle(graph, degrees, node, best, ball)
            _remove_with_trees(graph, degrees, node, ball.queue)
    return best if best <= len(degrees) else 0


@kernel
def _remove_with_trees(graph: Adjacency, degrees: Integers, first: int, stack: Integers) -> None:
    stack[0], degrees[first], height = first, GONE, 1
    while height:
        height -= 1
        for other in neighbours(graph, stack[height]):
            if degrees[other] > 2:
                degrees[other] -= 1
            elif degrees[other] != GONE:
                stack[height], degrees[other], height = other, GONE, height + 1


@kernel
def _shortest_cycle(graph: Adjacency, degrees: Integers, root: int, best: int, ball: Ball) -> int:
    ball.queue[0], ball.seen_by[root], ball.depths[root], taken, queued = root, root, 0, 0, 1
    while taken < queued and 2 * ball.depths[ball.queue[taken]] + 1 < best:
        depth = ball.depths[ball.queue[taken]]
        for other in neighbours(graph, ball.queue[taken]):
            if degrees[other] == GONE:
                continue
            if ball.seen_by[other] != root:
                ball.seen_by[other], ball.depths[other] = root, depth + 1
                ball.queue[queued], queued = other, queued + 1
            elif ball.depths[other] >= depth:
                best = min(best, depth + ball.depths[other] + 1)
        taken += 1
    return best


@kernel
def remove_leaf_pairs(graph: Adjacency, degrees: Integers, stack: Integers) -> None:
    """Remove a leaf and its neighbour, again and again. That keeps the nullity of the matrix."""
    for first in range(len(degrees)):
        stack[0], height = first, 1
        while height:
            leaf, height = stack[height - 1], height - 1
            if degrees[leaf] != 1:
                continue
            for parent in neighbours(graph, leaf):
                if degrees[parent] != GONE:
                    break
            degrees[leaf] = degrees[parent] = GONE
            for other in neighbours(graph, parent):
                if degrees[other] != GONE:
                    degrees[other] -= 1
                    if degrees[other] == 1:
                        stack[height], height = other, height + 1
