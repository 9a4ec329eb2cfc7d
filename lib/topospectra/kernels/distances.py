"""Hop distances from up to 64 roots at once, with one bit for each root."""

from typing import NamedTuple

import numpy as np

from topospectra.kernels.bits import popcount
from topospectra.kernels.jit import ONE, ZERO, Integers, index, kernel

ROOTS = 64
DIGITS = 31
UNREACHED = 2**23 - 1
# The nodes whose digits stay in the cache while they are spelled out for each root.
RUN = 512
# With more than one in so many nodes on the frontier, a pass over them all is quicker than a list.
WIDE = 16


class Wave(NamedTuple):
    """Working memory, by node."""

    seen: Integers
    arrived: Integers  # the roots that reach the node at this depth
    arriving: Integers  # and at the next
    frontier: Integers
    following: Integers  # one longer than the others
    digits: Integers  # a row for each binary digit of the depths: the roots for which it is 1

    @classmethod
    def of(cls, size: int) -> Wave:
        lists, digits = np.empty((2, size + 1), np.uint32), np.empty((DIGITS, size), np.uint64)
        seen, arrived, arriving = np.empty((3, size), np.uint64)
        return cls(seen, arrived, arriving, lists[0], lists[1], digits)


@kernel
def hop_distances(
    starts: Integers,
    heads: Integers,
    roots: Integers,
    wave: Wave,
    distances: Integers | None,
    pairs: Integers | None,
) -> None:
    """Fill row i of `distances` for root i, with UNREACHED where due, or count `pairs` by depth."""
    digits = search_levels(starts, heads, roots, wave, distances is not None, pairs)
    if distances is not None:
        for first in range(0, len(wave.seen), RUN):
            for lane in range(len(roots)):
                _spell_out(wave, digits, index(lane), first, distances[lane, first : first + RUN])


@kernel
def search_levels(
    starts: Integers,
    heads: Integers,
    roots: Integers,
    wave: Wave,
    records_depths: bool,
    pairs: Integers | None,
) -> int:
    """Search breadth first. Return how many rows of `wave.digits` hold the depths."""
    seen, arrived, arriving = wave.seen, wave.arrived, wave.arriving
    for node in range(len(seen)):
        seen[node] = arriving[node] = ZERO
    size = ZERO
    for lane, root in enumerate(roots):
        arriving[root] = ONE << index(lane)
        wave.following[size] = root
        size += ONE
    depth = digits = 0
    while size:
        if records_depths and depth >> digits:
            wave.digits[digits], digits = ZERO, digits + 1
        for position in range(size):
            node = wave.frontier[position] = wave.following[position]
            lanes = arrived[node] = arriving[node]
            seen[node] |= lanes
            arriving[node] = ZERO
            for digit in range(digits):
                wave.digits[digit, node] |= lanes * index(depth >> digit & 1)
            if pairs is not None:
                pairs[depth] += popcount(lanes)
        if WIDE * size > len(seen):
            size = _flood(starts, heads, wave, size)
        else:
            size = _advance(starts, heads, wave, size)
        depth += 1
    return digits


@kernel
def _advance(starts: Integers, heads: Integers, wave: Wave, size: int) -> int:
    following = ZERO
    for position in range(size):
        node = wave.frontier[position]
        lanes = wave.arrived[node]
        for arc in range(starts[node], starts[node + ONE]):
            head = heads[arc]
            new, before = lanes & ~wave.seen[head], wave.arriving[head]
            wave.arriving[head] = before | new
            wave.following[following] = head
            following += index((before == ZERO) & (new != ZERO))
    return following


@kernel
def _flood(starts: Integers, heads: Integers, wave: Wave, size: int) -> int:
    """As `_advance`, with one lookup for each arc. The next frontier comes in the nodes' order."""
    for position in range(size):
        node = wave.frontier[position]
        lanes = wave.arrived[node]
        for arc in range(starts[node], starts[node + ONE]):
            wave.arriving[heads[arc]] |= lanes
    following = ZERO
    for node in range(index(len(wave.seen))):
        new = wave.arriving[node] = wave.arriving[node] & ~wave.seen[node]
        wave.following[following] = node
        following += index(new != ZERO)
    return following


@kernel
def _spell_out(wave: Wave, digits: int, lane: int, first: int, row: Integers) -> None:
    """These loops vectorise. Writing each distance as it is found takes several times as long."""
    seen = wave.seen[first:]
    for node in range(index(len(row))):
        row[node] = 0 if seen[node] >> lane & ONE else UNREACHED
    for digit in range(index(digits)):
        ones = wave.digits[digit, first:]
        for node in range(index(len(row))):
            row[node] |= (ones[node] >> lane & ONE) << digit


@kernel
def trace(
    starts: Integers, heads: Integers, hops: Integers, firsts: Integers, paths: Integers
) -> None:
    """List the way from each of `firsts` to the root of `hops`, by the first arcs that near it."""
    place = 0
    for node in firsts:
        for _ in range(0 if hops[node] == UNREACHED else hops[node] + 1):
            paths[place], arc, place = node, starts[node], place + 1
            if hops[node]:
                while hops[heads[arc]] >= hops[node]:
                    arc += 1
                node = heads[arc]
