"""Branch and bound for the largest clique, on sets of bits, with bounds by greedy colouring.

The method is San Segundo's BBMC. Its stack lies in arrays, so that a search can pause.
"""

from typing import NamedTuple

import numpy as np

from topospectra.kernels.adjacency import Adjacency, neighbours
from topospectra.kernels.compat import trailing_zeros
from topospectra.kernels.jit import ONE, ZERO, Integers, index, kernel

ROOT, DEPTH, BEST = range(3)


class Search(NamedTuple):
    """Nodes are numbered so that each has few lower neighbours. A root's are its `members`."""

    state: Integers  # at ROOT, DEPTH (-1 between roots) and BEST
    best: Integers  # the nodes of the largest clique so far
    places: Integers  # by node: its place among the members, or -1
    rows: Integers  # by member: the bits of its neighbours
    candidates: Integers  # bits, by depth. The last two rows are for colouring.
    branches: Integers  # by depth: the members to try, by rising colour
    colours: Integers  # theirs
    left: Integers  # by depth: how many of the branches are untried


@kernel
def advance(lower: Adjacency, search: Search, steps: int) -> bool:
    """Take some steps. Return whether the search is over."""
    state, left = search.state, search.left
    for _ in range(steps):
        depth = state[DEPTH]
        if depth < 0:
            state[ROOT] += 1
            if state[ROOT] == len(search.places):
                return True
            members = neighbours(lower, state[ROOT])
            if len(members) >= state[BEST]:
                _load(lower, search, members)
                _descend(lower, search, 0)
        elif not left[depth] or 1 + depth + search.colours[depth, left[depth] - 1] <= state[BEST]:
            state[DEPTH] -= 1
        else:
            left[depth] -= 1
            member = search.branches[depth, left[depth]]
            search.candidates[depth, member >> 6] &= ~(ONE << index(member & 63))
            for word, bits in enumerate(search.rows[member]):
                search.candidates[depth + 1, word] = search.candidates[depth, word] & bits
            _descend(lower, search, depth + 1)
    return False


@kernel
def _load(lower: Adjacency, search: Search, members: Integers) -> None:
    search.candidates[0] = ZERO
    for place, node in enumerate(members):
        search.places[node], search.rows[place] = place, ZERO
        search.candidates[0, place >> 6] |= ONE << index(place & 63)
    for place, node in enumerate(members):
        for neighbour in neighbours(lower, node):
            other = search.places[neighbour]
            if other >= 0:
                search.rows[place, other >> 6] |= ONE << index(other & 63)
                search.rows[other, place >> 6] |= ONE << index(place & 63)
    for node in members:
        search.places[node] = -1


@kernel
def _descend(lower: Adjacency, search: Search, depth: int) -> None:
    """The root and one branch from each depth above form a clique. Colour its candidates."""
    state = search.state
    if 1 + depth > state[BEST]:
        state[BEST], search.best[depth] = 1 + depth, state[ROOT]
        for above in range(depth):
            member = search.branches[above, search.left[above]]
            search.best[above] = neighbours(lower, state[ROOT])[member]
    uncoloured, free = search.candidates[-1], search.candidates[-2]
    for word, bits in enumerate(search.candidates[depth]):
        uncoloured[word] = bits
    count = colour = 0
    while uncoloured.any():
        colour += 1
        for word, bits in enumerate(uncoloured):
            free[word] = bits
        for word in range(len(free)):
            while free[word]:
                member = 64 * word + np.int64(trailing_zeros(free[word]))
                uncoloured[word] &= ~(ONE << index(member & 63))
                free[word] &= free[word] - ONE
                for later in range(word, len(free)):
                    free[later] &= ~search.rows[member, later]
                if 1 + depth + colour > state[BEST]:
                    search.branches[depth, count], search.colours[depth, count] = member, colour
                    count += 1
    state[DEPTH], search.left[depth] = depth, count
