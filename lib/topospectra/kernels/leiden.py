"""Leiden's three steps (Traag, Waltman and van Eck, 2019), for modularity.

Nodes move to the cluster that gains most. Each cluster is then rebuilt from connected parts, and
those become the nodes of the next level. Of the parts that a node may join, it takes the best.
"""

from typing import NamedTuple

import numpy as np

from topospectra import progress
from topospectra.kernels.adjacency import AHEAD, Adjacency, look_ahead
from topospectra.kernels.grouping import group_starts, grouped
from topospectra.kernels.jit import ONE, ZERO, Floats, Integers, index, kernel, read_only
from topospectra.kernels.lanes import prefetch

# A gain below this share of a node's volume is rounding, on which two clusters could trade forever.
TIE = 1e-12


class Level(NamedTuple):
    starts: Integers
    heads: Integers
    weights: Floats  # those inside a node are left out
    volumes: Floats
    rate: float  # the resolution over the total volume


class Tally(NamedTuple):
    """One node's weight to each group that it touches."""

    weights: Floats  # by group; zero between uses
    groups: Integers


class Groups(NamedTuple):
    labels: Integers  # by node
    volumes: Floats
    sizes: Integers

    @classmethod
    def of(cls, labels: Integers, volumes: Floats) -> Groups:
        size = len(labels)
        return cls(labels, np.bincount(labels, volumes, size), np.bincount(labels, minlength=size))


def leiden(
    graph: Adjacency, weights: Floats, resolution: float, iterations: int, rng: np.random.Generator
) -> Integers:
    """Return connected clusters, numbered from 0."""
    volumes = np.zeros(graph.size)
    _add_rows(graph.starts, weights, volumes)
    first = Level(*graph, weights, volumes, resolution / volumes.sum())
    tally = Tally(np.zeros(graph.size), np.zeros(graph.size + 1, np.int32))
    clusters: Integers = np.arange(graph.size, dtype=np.int32)
    for _ in range(iterations):
        clusters = _climb(first, clusters, tally, rng)
    return clusters


def _climb(level: Level, labels: Integers, tally: Tally, rng: np.random.Generator) -> Integers:
    merges = []
    while True:
        progress.stop_if_asked()
        size = len(labels)
        order, nodes = rng.permutation(size).astype(np.int32), np.arange(size, dtype=np.int32)
        clusters, parts = Groups.of(labels, level.volumes), Groups.of(nodes, level.volumes)
        _move(level, clusters, order.copy(), np.ones(size, bool), np.empty_like(nodes), tally)
        _refine(level, clusters, parts, order, np.empty(size), tally)
        is_part = parts.sizes > 0
        merges.append(_without_gaps(parts.labels, is_part))
        if is_part.all():
            break
        labels = _without_gaps(labels[is_part], clusters.sizes > 0)
        level = _merged(level, merges[-1], parts.volumes[is_part], tally)
    labels = merges.pop()
    while merges:
        labels = labels.take(merges.pop())
    return labels


def _without_gaps(labels: Integers, is_used: np.ndarray) -> Integers:
    return (np.cumsum(is_used, dtype=np.int32) - 1).take(labels)


def _merged(level: Level, parts: Integers, volumes: Floats, tally: Tally) -> Level:
    firsts = group_starts(parts, len(volumes))
    members = grouped(parts, firsts, np.arange(len(parts), dtype=np.int32))
    arcs = np.zeros_like(firsts), np.empty_like(level.heads), np.empty_like(level.weights)
    _add_arcs(level, parts, firsts, members, tally, *arcs)
    starts, heads, weights = map(read_only, arcs)
    return Level(starts, heads[: starts[-1]], weights[: starts[-1]], volumes, level.rate)


@kernel
def _add_rows(starts: Integers, weights: Floats, sums: Floats) -> None:
    for node in range(len(sums)):
        sums[node] = weights[starts[node] : starts[node + 1]].sum()


@kernel
def _count(level: Level, node: int, labels: Integers, tally: Tally, found: int) -> int:
    """Add a node's arcs to the `found` groups of the tally. Return how many it then has."""
    for arc in range(index(level.starts[node]), index(level.starts[node + ONE])):
        group, weight = index(labels[index(level.heads[arc])]), level.weights[arc]
        tally.groups[found] = group
        found += index((tally.weights[group] == 0) & (weight > 0))
        tally.weights[group] += weight
    return found


@kernel
def _look_ahead(level: Level, order: Integers, place: int) -> None:
    """The order is random, so each node's row would otherwise be waited for."""
    look_ahead(Adjacency(level.starts, level.heads), order, place, index(len(order)))
    if place + AHEAD < index(len(order)):
        prefetch(level.volumes, order[place + AHEAD])
        prefetch(level.weights, level.starts[order[place + AHEAD]])


@kernel
def _shift(groups: Groups, group: int, volume: float, count: int) -> None:
    groups.sizes[group] += count
    groups.volumes[group] = groups.volumes[group] + count * volume if groups.sizes[group] else 0.0


@kernel
def _move(
    level: Level,
    clusters: Groups,
    queue: Integers,
    is_queued: np.ndarray,
    empties: Integers,
    tally: Tally,
) -> None:
    """The queue is a ring. A node that moves puts its neighbours outside back on it."""
    size, spare = index(len(queue)), 0
    for cluster in range(size):
        empties[spare] = cluster
        spare += clusters.sizes[cluster] == 0
    place, end, waiting = ZERO, ZERO, size
    while waiting:
        _look_ahead(level, queue, place)
        node = index(queue[place])
        place, waiting, is_queued[node] = _after(place, size), waiting - ONE, False
        own, volume = index(clusters.labels[node]), level.volumes[node]
        found = _count(level, node, clusters.labels, tally, ZERO)
        _shift(clusters, own, volume, -1)
        best, most = own, tally.weights[own] - level.rate * volume * clusters.volumes[own]
        most += TIE * volume
        if most < 0:
            best, most = index(empties[spare - 1]), 0.0
        for at in range(found):
            other = index(tally.groups[at])
            gain = tally.weights[other] - level.rate * volume * clusters.volumes[other]
            tally.weights[other] = 0
            if gain > most:
                best, most = other, gain
        if best != own:
            spare -= clusters.sizes[best] == 0
            empties[spare], clusters.labels[node] = own, best
            spare += clusters.sizes[own] == 0
            for arc in range(index(level.starts[node]), index(level.starts[node + ONE])):
                head = index(level.heads[arc])
                if (clusters.labels[head] != best) & ~is_queued[head]:
                    queue[end], is_queued[head] = head, True
                    end, waiting = _after(end, size), waiting + ONE
        _shift(clusters, best, volume, 1)


@kernel
def _after(place: int, size: int) -> int:
    return place + ONE if place + ONE < size else ZERO


@kernel
def _refine(
    level: Level, clusters: Groups, parts: Groups, order: Integers, ties: Floats, tally: Tally
) -> None:
    """Merge lone nodes into parts of their cluster. A part is named after a node that it keeps.

    `ties` is each part's weight to the rest of its cluster. Both sides must be well tied to that.
    """
    for node in range(index(len(order))):
        own, weight = clusters.labels[node], 0.0
        for arc in range(index(level.starts[node]), index(level.starts[node + ONE])):
            weight += level.weights[arc] * (clusters.labels[index(level.heads[arc])] == own)
        ties[node] = weight
    for place in range(index(len(order))):
        _look_ahead(level, order, place)
        node = index(order[place])
        own, volume = clusters.labels[node], level.volumes[node]
        whole = clusters.volumes[own]
        if parts.sizes[node] != 1 or not _is_well_tied(level, ties[node], volume, whole):
            continue
        best, most, between = node, -TIE * volume, 0.0
        for at in range(_count(level, node, parts.labels, tally, ZERO)):
            part = index(tally.groups[at])
            weight, tally.weights[part] = tally.weights[part], 0
            if clusters.labels[part] == own:
                gain = weight - level.rate * volume * parts.volumes[part]
                if gain > most and _is_well_tied(level, ties[part], parts.volumes[part], whole):
                    best, most, between = part, gain, weight
        if best != node:
            _shift(parts, node, volume, -1)
            _shift(parts, best, volume, 1)
            parts.labels[node] = best
            ties[best] += ties[node] - 2 * between


@kernel
def _is_well_tied(level: Level, weight: float, volume: float, whole: float) -> bool:
    return weight + TIE * volume >= level.rate * volume * (whole - volume)


@kernel
def _add_arcs(
    level: Level,
    parts: Integers,
    firsts: Integers,
    members: Integers,
    tally: Tally,
    starts: Integers,
    heads: Integers,
    weights: Floats,
) -> None:
    """Fill the last three with the arcs between the parts, whose `members` stand side by side."""
    arcs = ZERO
    for part in range(index(len(firsts) - 1)):
        found = ZERO
        for place in range(index(firsts[part]), index(firsts[part + ONE])):
            _look_ahead(level, members, place)
            found = _count(level, index(members[place]), parts, tally, found)
        for at in range(found):
            other = index(tally.groups[at])
            heads[arcs], weights[arcs], tally.weights[other] = other, tally.weights[other], 0
            arcs += index(other != part)
        starts[part + ONE] = arcs
