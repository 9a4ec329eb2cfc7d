"""Linear walks over a graph: components, hanging trees and groups of nearby nodes."""

from topospectra.kernels.jit import Bytes, Integers, index, kernel


@kernel
def join(parents: Integers, tails: Integers, heads: Integers) -> None:
    """Merge the sets that these links join, and point each node at its set's lowest member."""
    for link in range(len(tails)):
        first, second = root_of(parents, tails[link]), root_of(parents, heads[link])
        parents[max(first, second)] = min(first, second)
    for node in range(len(parents)):
        parents[node] = parents[parents[node]]


@kernel
def keep_if_joining(
    parents: Integers, tails: Integers, heads: Integers, order: Integers, is_kept: Integers
) -> None:
    """Kruskal's rule: take the links in `order`, and keep those that merge two sets."""
    for link in order:
        first, second = root_of(parents, tails[link]), root_of(parents, heads[link])
        parents[max(first, second)], is_kept[link] = min(first, second), first != second


@kernel
def root_of(parents: Integers, node: int) -> int:
    at = index(node)
    while index(parents[at]) != at:
        parents[at] = parents[index(parents[at])]
        at = index(parents[at])
    return at


@kernel
def fold_trees(
    starts: Integers, heads: Integers, degrees: Integers, parents: Integers, sizes: Integers
) -> None:
    """Remove leaves until none is left, adding each one's size to its parent's.

    Start with `parents[v] = v`. A removed node ends with degree 0.
    """
    for first in range(len(degrees)):
        leaf = first
        while degrees[leaf] == 1:
            arc = starts[leaf]
            while degrees[heads[arc]] == 0:
                arc += 1
            parent = heads[arc]
            parents[leaf] = parent
            sizes[parent] += sizes[leaf]
            degrees[leaf] = 0
            degrees[parent] -= 1
            leaf = parent


@kernel
def split_in_two(starts: Integers, heads: Integers, sides: Bytes, queue: Integers) -> bool:
    """Put the ends of each arc on sides 1 and 2, if that can be done. `sides` starts at 0."""
    taken = queued = 0
    for root in range(len(sides)):
        if not sides[root]:
            queue[queued], sides[root], queued = root, 1, queued + 1
        while taken < queued:
            node, taken = queue[taken], taken + 1
            for head in heads[starts[node] : starts[node + 1]]:
                if sides[head] == sides[node]:
                    return False
                if not sides[head]:
                    queue[queued], sides[head], queued = head, 3 - sides[node], queued + 1
    return True


@kernel
def lowest_heads(starts: Integers, heads: Integers, nodes: Integers, lowest: Integers) -> None:
    """Put each node's lowest neighbours, rising, in its row of `lowest`, which starts high."""
    for row, node in enumerate(nodes):
        for head in heads[starts[node] : starts[node + 1]]:
            place = lowest.shape[1] - 1
            if head < lowest[row, place]:
                while place and head < lowest[row, place - 1]:
                    lowest[row, place] = lowest[row, place - 1]
                    place -= 1
                lowest[row, place] = head


@kernel
def group_nearby(
    starts: Integers,
    heads: Integers,
    sources: Integers,
    hubs: Integers,
    width: int,
    waiting: Bytes,
    seen_by: Integers,
    queue: Integers,
    grouped: Integers,
) -> None:
    """Reorder `sources` into `grouped`, so that each run of `width` lies close together.

    Sources come sorted by `hubs`, a neighbour of each. A group takes those that share it, then the
    nearest that a bounded search finds. `waiting` marks the sources; `seen_by` starts at -1.
    """
    count = 0
    for position, seed in enumerate(sources):
        if not waiting[seed]:
            continue
        full = min(count - count % width + width, len(sources))
        for later in range(position, len(sources)):
            other = sources[later]
            if count == full or hubs[later] != hubs[position]:
                break
            if waiting[other]:
                grouped[count], waiting[other], count = other, 0, count + 1
        queue[0], seen_by[seed], taken, queued = seed, position, 0, 1
        while taken < queued and count < full:
            node, taken = queue[taken], taken + 1
            if waiting[node]:
                grouped[count], waiting[node], count = node, 0, count + 1
            for head in heads[starts[node] : starts[node + 1]]:
                if queued == len(queue):
                    break
                if seen_by[head] != position:
                    queue[queued], seen_by[head], queued = head, position, queued + 1
