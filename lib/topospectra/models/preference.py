"""Growth in which each new node links to earlier ones by their degrees."""

import numpy as np

from topospectra.errors import require
from topospectra.kernels import chance
from topospectra.kernels.jit import Integers, kernel
from topospectra.models.base import Links, Random
from topospectra.models.pairs import pair_count, pairs_at


def link_counts(rng: Random, mean: float, steps: int) -> Integers:
    """A mean that is no whole number is met by the two around it."""
    return np.asarray(int(mean) + (rng.random(steps) < mean % 1), np.int64)


def check_start(nodes: int, links: float) -> None:
    least = int(np.ceil(links)) + 1
    require(
        nodes >= least, f"with {links:g} links a node, it starts from a clique of {least} nodes"
    )


def clique_and_room(rng: Random, nodes: int, links: float) -> tuple[Integers, Integers, Integers]:
    """Return the ends of a first clique's links with room after them, degrees, and later counts."""
    first = int(np.ceil(links)) + 1
    counts, clique = link_counts(rng, links, nodes - first), pairs_at(np.arange(pair_count(first)))
    ends = np.zeros(clique.size + 2 * counts.sum(), np.int32)
    ends[: clique.size] = clique.ravel()
    return ends, np.bincount(clique.ravel(), minlength=nodes).astype(np.int32), counts


def attach(rng: Random, nodes: int, links: float, offset: float) -> Links:
    """Draw each target in proportion to its degree plus `offset`."""
    ends, degrees, counts = clique_and_room(rng, nodes, links)
    _attach(chance.seed_from(rng), ends, degrees, counts, offset, np.full(nodes, -1, np.int32))
    return ends.reshape(-1, 2)


@kernel
def _attach(
    seed: int, ends: Integers, degrees: Integers, counts: Integers, offset: float, marks: Integers
) -> None:
    chance.start(seed)
    filled = len(ends) - 2 * counts.sum()
    for node, count in enumerate(counts, len(degrees) - len(counts)):
        before, end = filled, filled + 2 * count
        while filled < end:
            # Drawing all before looking at any lets the processor wait for them together.
            for place in range(filled, end, 2):
                ends[place] = chance.by_degree(ends, before, degrees, node, offset)
            for target in ends[filled:end:2]:
                ends[filled], ends[filled + 1] = target, node
                filled += 2 * (marks[target] != node)
                marks[target] = node
        if offset < 0:  # only then does a draw look at them
            for target in ends[before:filled]:
                degrees[target] += 1
