"""Distances from one source when arcs have lengths: Dijkstra's algorithm on a binary heap."""

import math
from typing import NamedTuple

from topospectra.kernels.jit import ONE, ZERO, Floats, Integers, index, kernel


class Heap(NamedTuple):
    """Slot 1 is the top. A node is pushed again when its distance falls, so allow one per arc."""

    keys: Floats
    nodes: Integers


@kernel
def settle(
    starts: Integers,
    heads: Integers,
    lengths: Floats,
    source: int,
    heap: Heap,
    distances: Floats,
    settled: Integers,
) -> int:
    """Fill `distances`, and list the nodes reached in `settled`, nearest first. Return how many."""
    for node in range(len(distances)):
        distances[node] = math.inf
    distances[source] = 0.0
    size, count = _push(heap, ZERO, 0.0, source), 0
    while size:
        distance, node = heap.keys[1], heap.nodes[1]
        size = _pop(heap, size)
        if distance > distances[node]:
            continue
        settled[count] = node
        count += 1
        for arc in range(starts[node], starts[node + ONE]):
            head, onward = heads[arc], distance + lengths[arc]
            if onward < distances[head]:
                distances[head] = onward
                size = _push(heap, size, onward, head)
    return count


@kernel
def _push(heap: Heap, size: int, key: float, node: int) -> int:
    _rise(heap, size + ONE, key, node)
    return size + ONE


@kernel
def _pop(heap: Heap, size: int) -> int:
    """Sink the hole to the bottom without a branch, then let the last item rise from there."""
    hole = ONE
    while hole + hole < size:
        left = hole + hole
        child = left + index(heap.keys[left + ONE] < heap.keys[left])
        heap.keys[hole], heap.nodes[hole] = heap.keys[child], heap.nodes[child]
        hole = child
    _rise(heap, hole, heap.keys[size], heap.nodes[size])
    return size - ONE


@kernel
def _rise(heap: Heap, hole: int, key: float, node: int) -> None:
    while hole > ONE and heap.keys[hole >> ONE] > key:
        heap.keys[hole], heap.nodes[hole] = heap.keys[hole >> ONE], heap.nodes[hole >> ONE]
        hole >>= ONE
    heap.keys[hole], heap.nodes[hole] = key, node
