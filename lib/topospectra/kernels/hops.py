"""Counting pairs by their distance, from 512 roots at once, with one bit for each root.

Each depth is pushed from the frontier while that is small, and otherwise pulled into the nodes
that some root has yet to reach.
"""

from typing import NamedTuple

from topospectra.kernels.adjacency import Adjacency
from topospectra.kernels.bits import WORDS, get, has_any, nothing, popcount, put
from topospectra.kernels.compat import trailing_zeros
from topospectra.kernels.jit import ONE, ZERO, Integers, index, kernel

# Pushing along an arc costs about this many pulls.
PUSH_COST = 4


class Sweep(NamedTuple):
    """Working memory, by node. The first three are rows of bits, clear between searches."""

    seen: Integers
    arrived: Integers  # the roots that reach the node at this depth
    arriving: Integers  # and at the next
    frontier: Integers
    following: Integers
    flags: Integers  # whether the node is in `following`
    lanes: Integers  # two rows of bits: the roots that are still under way, and those a depth on


@kernel
def count_hops(
    leaving: Adjacency,
    entering: Adjacency,
    roots: Integers,
    sweep: Sweep,
    pairs: Integers,
    farthest: Integers,
) -> int:
    """Add to `pairs[depth, word]` those from each 64 roots, and set each root's `farthest`.

    Return the largest depth.
    """
    sweep.lanes[:] = ZERO
    for lane, root in enumerate(roots):
        sweep.arriving[root, lane // 64] = ONE << index(lane % 64)
        sweep.following[lane] = root
    size, depth = index(len(roots)), 0
    while size:
        work = _settle(leaving, sweep, size, pairs[depth])
        for word in range(WORDS):
            ended = sweep.lanes[0, word] & ~sweep.lanes[1, word]
            _set_each(farthest[64 * word :], ended, depth - 1)
            sweep.lanes[0, word] = sweep.lanes[1, word]
        if PUSH_COST * work < len(entering.heads) + len(sweep.flags):
            following = _push(leaving, sweep, size)
        else:
            following = _pull(entering, sweep)
        for position in range(size):
            put(sweep.arrived, sweep.frontier[position], nothing())
        size, depth = following, depth + 1
    for word in range(WORDS):
        _set_each(farthest[64 * word :], sweep.lanes[0, word], depth - 1)
    sweep.seen[:] = ZERO
    return depth - 1


@kernel
def _settle(leaving: Adjacency, sweep: Sweep, size: int, pairs: Integers) -> int:
    """Make the following nodes the frontier, and count their new roots. Return their arcs."""
    work, under_way = 0, nothing()
    for position in range(size):
        node = sweep.frontier[position] = sweep.following[position]
        for word in range(WORDS):
            pairs[word] += popcount(sweep.arriving[node, word])
        new = get(sweep.arriving, node)
        put(sweep.arrived, node, new)
        put(sweep.seen, node, get(sweep.seen, node) | new)
        put(sweep.arriving, node, nothing())
        under_way, sweep.flags[node] = under_way | new, 0
        work += leaving.starts[node + ONE] - leaving.starts[node]
    put(sweep.lanes, 1, under_way)
    return work


@kernel
def _push(leaving: Adjacency, sweep: Sweep, size: int) -> int:
    following = ZERO
    for position in range(size):
        node = sweep.frontier[position]
        roots = get(sweep.arrived, node)
        for arc in range(index(leaving.starts[node]), index(leaving.starts[node + ONE])):
            head = index(leaving.heads[arc])
            new = roots - get(sweep.seen, head)
            if has_any(new):
                put(sweep.arriving, head, get(sweep.arriving, head) | new)
                sweep.following[following] = head
                following += index(sweep.flags[head] == 0)
                sweep.flags[head] = 1
    return following


@kernel
def _pull(entering: Adjacency, sweep: Sweep) -> int:
    following, under_way = ZERO, get(sweep.lanes, 0)
    for node in range(index(len(sweep.flags))):
        seen = get(sweep.seen, node)
        if has_any(under_way - seen):
            roots = nothing()
            for arc in range(index(entering.starts[node]), index(entering.starts[node + ONE])):
                roots = roots | get(sweep.arrived, index(entering.heads[arc]))
            put(sweep.arriving, node, roots - seen)
            sweep.following[following] = node
            following += index(has_any(roots - seen))
    return following


@kernel
def _set_each(values: Integers, bits: int, value: int) -> None:
    while bits:
        values[trailing_zeros(bits)] = value
        bits &= bits - ONE
