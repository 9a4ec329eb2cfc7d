"""Simulated annealing of a connected set of nodes around a centre, for Virtanen's fitness."""

import math
from typing import NamedTuple

from topospectra.kernels import chance
from topospectra.kernels.adjacency import Adjacency, neighbours
from topospectra.kernels.jit import Floats, Integers, kernel

OUTSIDE = -1
SIZE, INSIDE, LEAVING = range(3)


class Cluster(NamedTuple):
    members: Integers  # a list, with the centre first
    counts: Integers  # of the members, and of the links inside and leaving


class Room(NamedTuple):
    """Working memory, by node."""

    places: Integers  # among the members, or OUTSIDE
    is_near: Integers  # whether it is the centre or next to it
    was_examined: Integers
    is_queued: Integers
    changed: Integers  # a list


@kernel
def fitness(counts: Integers) -> float:
    size, inside, leaving = float(counts[SIZE]), float(counts[INSIDE]), float(counts[LEAVING])
    return 2 * inside**2 / (size * (size - 1) * (inside + leaving)) if inside else 0.0


@kernel
def anneal(
    graph: Adjacency,
    centre: int,
    seed: int,
    temperatures: Floats,
    own: Cluster,
    best: Cluster,
    room: Room,
) -> None:
    """Start from the centre and its neighbours, and leave in `best` any set that is fitter."""
    chance.start(seed)
    _toggle(graph, own, room, centre)
    for node in neighbours(graph, centre):
        _toggle(graph, own, room, node)
    for temperature in temperatures:
        before = fitness(own.counts)
        if before > fitness(best.counts):
            _copy(own, best)
        node = own.members[chance.below(own.counts[SIZE])]
        if node == centre or chance.uniform() < 0.5:
            others = neighbours(graph, node)
            node = others[chance.below(len(others))]
        changes = _move(graph, own, room, node) if node != centre else 0
        if fitness(own.counts) < before * (1 + temperature * math.log(1 - chance.uniform())):
            for node in room.changed[:changes]:
                _toggle(graph, own, room, node)
    for node in own.members[: own.counts[SIZE]]:
        room.places[node] = OUTSIDE
    own.counts[:] = 0


@kernel
def _copy(own: Cluster, best: Cluster) -> None:
    for place in range(own.counts[SIZE]):
        best.members[place] = own.members[place]
    for place, count in enumerate(own.counts):
        best.counts[place] = count


@kernel
def _toggle(graph: Adjacency, own: Cluster, room: Room, node: int) -> None:
    links, others, place = 0, neighbours(graph, node), room.places[node]
    for other in others:
        links += room.places[other] != OUTSIDE
    sign = 1 if place == OUTSIDE else -1
    own.counts[SIZE] += sign
    own.counts[INSIDE] += sign * links
    own.counts[LEAVING] += sign * (len(others) - 2 * links)
    if place == OUTSIDE:
        own.members[own.counts[SIZE] - 1], room.places[node] = node, own.counts[SIZE] - 1
    else:
        last = own.members[own.counts[SIZE]]
        own.members[place], room.places[last] = last, place
        room.places[node] = OUTSIDE
    room.was_examined[node] = True


@kernel
def _move(graph: Adjacency, own: Cluster, room: Room, node: int) -> int:
    """Add a node, or drop it and all that it alone ties to the centre. Return how many changed."""
    _toggle(graph, own, room, node)
    room.changed[0], changes = node, 1
    if room.places[node] == OUTSIDE:
        for first in neighbours(graph, node):
            if room.places[first] != OUTSIDE and not room.is_near[first]:
                end = _list_if_loose(graph, room, first, changes)
                for loose in room.changed[changes:end]:
                    _toggle(graph, own, room, loose)
                changes = end
    return changes


@kernel
def _list_if_loose(graph: Adjacency, room: Room, first: int, start: int) -> int:
    """Add a member's part to `changed`, unless it reaches the centre. Return the list's end."""
    room.changed[start], room.is_queued[first] = first, True
    taken, end, is_loose = start, start + 1, True
    while is_loose and taken < end:
        for other in neighbours(graph, room.changed[taken]):
            if room.places[other] != OUTSIDE and not room.is_queued[other]:
                if room.is_near[other]:
                    is_loose = False
                    break
                room.changed[end], room.is_queued[other], end = other, True, end + 1
        taken += 1
    for node in room.changed[start:end]:
        room.is_queued[node] = False
    return end if is_loose else start
