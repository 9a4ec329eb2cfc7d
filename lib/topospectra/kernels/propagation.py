"""Label propagation (Raghavan, Albert and Kumara, 2007), one node at a time."""

import numpy as np

from topospectra.kernels import chance
from topospectra.kernels.adjacency import Adjacency, look_ahead
from topospectra.kernels.jit import ONE, ZERO, Integers, index, kernel


def propagate(graph: Adjacency, rounds: int, rng: np.random.Generator) -> Integers:
    """Each round takes, in a new order, the nodes next to a label that has changed."""
    labels, is_due = np.arange(graph.size, dtype=np.int32), graph.degrees > 0
    votes, candidates = np.zeros((2, graph.size + 1), np.int32)
    for _ in range(rounds):
        order = rng.permutation(np.flatnonzero(is_due))
        _vote(graph, order, chance.seed_from(rng), labels, is_due, votes, candidates)
    return labels


@kernel
def _vote(
    graph: Adjacency,
    order: Integers,
    seed: int,
    labels: Integers,
    is_due: np.ndarray,
    votes: Integers,
    candidates: Integers,
) -> None:
    """A node keeps its label if none is more common around it. Chance breaks other ties."""
    chance.start(seed)
    for place in range(index(len(order))):
        look_ahead(graph, order, place, index(len(order)))
        node, most, tied = index(order[place]), 0, ZERO
        arcs = range(index(graph.starts[node]), index(graph.starts[node + ONE]))
        for arc in arcs:
            label = index(labels[index(graph.heads[arc])])
            votes[label] += 1
            most = max(most, votes[label])
        is_content, is_due[node] = votes[index(labels[node])] == most, False
        for arc in arcs:
            label = candidates[tied] = labels[index(graph.heads[arc])]
            tied += index(votes[index(label)] == most)
            votes[index(label)] = 0
        if not is_content:
            label = labels[node] = candidates[chance.below(tied) if tied > ONE else 0]
            for arc in arcs:
                is_due[index(graph.heads[arc])] |= labels[index(graph.heads[arc])] != label
