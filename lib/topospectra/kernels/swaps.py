"""Kernighan and Lin's passes, which lower the cut between two clusters and keep their sizes.

As in Fiduccia and Mattheyses' version, the two sides take turns to give up their best node.
"""

from typing import NamedTuple

from topospectra.kernels.adjacency import Adjacency, neighbours
from topospectra.kernels.jit import Floats, Integers, kernel

LOCKED = -1


class Queues(NamedTuple):
    gains: Floats  # by node: by how much its move would lower the cut
    places: Integers  # by node: in its side's heap; LOCKED once it has moved, or if it has no side
    heaps: Integers  # a row for each side
    sizes: Integers
    moved: Integers


@kernel
def refine(
    graph: Adjacency,
    weights: Floats,
    groups: Integers,
    members: Integers,
    pair: tuple[int, int],
    queues: Queues,
) -> float:
    """`members` lists the nodes of the `pair` of groups. Return how much the cut fell."""
    fall = 0.0
    while True:
        volume = _fill(graph, weights, groups, members, pair, queues)
        gain, best, kept = 0.0, 1e-12 * volume, 0
        moves = 2 * min(queues.sizes[0], queues.sizes[1])
        for move in range(moves):
            node = queues.moved[move] = _pop(queues, move % 2)
            gain += queues.gains[node]
            for arc, other in enumerate(neighbours(graph, node), graph.starts[node]):
                if queues.places[other] != LOCKED:
                    is_left_behind = groups[other] == groups[node]
                    queues.gains[other] += (2 if is_left_behind else -2) * weights[arc]
                    _sift(queues, int(groups[other] == pair[1]), other, queues.places[other])
            if move % 2 and gain > best:
                best, kept = gain, move + 1
        for node in members:
            queues.places[node] = LOCKED
        if not kept:
            return fall
        for node in queues.moved[:kept]:
            groups[node] = pair[0] + pair[1] - groups[node]
        fall += best


@kernel
def _fill(
    graph: Adjacency,
    weights: Floats,
    groups: Integers,
    members: Integers,
    pair: tuple[int, int],
    queues: Queues,
) -> float:
    queues.sizes[0], queues.sizes[1], volume = 0, 0, 0.0
    for node in members:
        side, gain = int(groups[node] == pair[1]), 0.0
        for arc, other in enumerate(neighbours(graph, node), graph.starts[node]):
            gain += weights[arc] * (
                (groups[other] == pair[1 - side]) - (groups[other] == pair[side])
            )
            volume += weights[arc]
        queues.gains[node] = gain
        queues.sizes[side] += 1
        _sift(queues, side, node, queues.sizes[side] - 1)
    return volume


@kernel
def _pop(queues: Queues, side: int) -> int:
    top: int = queues.heaps[side, 0]
    queues.sizes[side] -= 1
    _sift(queues, side, queues.heaps[side, queues.sizes[side]], 0)
    queues.places[top] = LOCKED
    return top


@kernel
def _sift(queues: Queues, side: int, node: int, place: int) -> None:
    """Move `node` from `place` to where its gain belongs. Of equals, it goes on top."""
    heap, gains, size = queues.heaps[side], queues.gains, queues.sizes[side]
    while place and gains[heap[(place - 1) // 2]] <= gains[node]:
        parent = heap[(place - 1) // 2]
        heap[place], queues.places[parent], place = parent, place, (place - 1) // 2
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and gains[heap[child + 1]] > gains[heap[child]]
        if gains[heap[child]] <= gains[node]:
            break
        raised = heap[child]
        heap[place], queues.places[raised], place = raised, place, child
    heap[place], queues.places[node] = node, place
