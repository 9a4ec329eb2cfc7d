"""Walks along provider links."""

from topospectra.kernels.jit import Floats, Integers, kernel


@kernel
def add_to_ancestors(
    starts: Integers,
    heads: Integers,
    nodes: Integers,
    weights: Floats,
    seen_by: Integers,
    queue: Integers,
    sums: Floats,
) -> None:
    """Add each node's weight to all that it reaches, itself included. `seen_by` starts at -1."""
    for position, first in enumerate(nodes):
        queue[0], seen_by[first], taken, queued = first, position, 0, 1
        while taken < queued:
            node, taken = queue[taken], taken + 1
            sums[node] += weights[position]
            for head in heads[starts[node] : starts[node + 1]]:
                queue[queued] = head
                queued += seen_by[head] != position
                seen_by[head] = position


@kernel
def peel(
    starts: Integers, heads: Integers, waiting: Integers, queue: Integers, rounds: Integers
) -> None:
    """Remove each node once nothing is `waiting` for it, which its arcs then count down.

    `rounds` starts at -1, and gets the round in which each node goes.
    """
    queued = 0
    for node in range(len(waiting)):
        if waiting[node] == 0:
            queue[queued], rounds[node], queued = node, 0, queued + 1
    taken = 0
    while taken < queued:
        node, taken = queue[taken], taken + 1
        for head in heads[starts[node] : starts[node + 1]]:
            waiting[head] -= 1
            if waiting[head] == 0:
                queue[queued], rounds[head], queued = head, rounds[node] + 1, queued + 1
