"""The small world of Watts and Strogatz (1998)."""

from typing import ClassVar

import numpy as np

from topospectra.errors import require
from topospectra.kernels import chance
from topospectra.kernels.jit import Integers, kernel
from topospectra.models.base import (
    USUAL_NODES,
    Chance,
    Count,
    Links,
    Model,
    Nodes,
    Parameters,
    Random,
    Target,
)
from topospectra.models.pairs import successes
from topospectra.models.web import as_arcs


class WattsStrogatz(Model):
    """A ring lattice in which one end of each link may move to a uniform node."""

    usual_degree: ClassVar[float | None] = 10
    nodes: Nodes = USUAL_NODES
    k: Count = 5
    """A node's neighbours on either side."""
    p: Chance = 0.1
    """The chance that a link is rewired."""

    def fit(self, target: Target) -> Parameters:
        k = max(round(target.degree / 2), 1)
        if target.clustering is None or k == 1:
            return {"k": k}
        # A triangle stays if none of its three links moves.
        kept = target.clustering / (3 * (k - 1) / (2 * (2 * k - 1)))
        return {"k": k, "p": 1 - min(kept, 1) ** (1 / 3)}

    def check(self) -> None:
        require(2 * self.k + 2 < self.nodes, f"k={self.k} needs over {2 * self.k + 2} nodes")

    def links(self, rng: Random) -> Links:
        ring = np.append(np.arange(1, self.nodes), np.arange(self.k))
        heads = np.lib.stride_tricks.sliding_window_view(ring, self.k).copy()
        moving, degrees = successes(rng, heads.size, self.p), np.full(self.nodes, 2 * self.k)
        _rewire(chance.seed_from(rng), heads, moving, degrees)
        return as_arcs(heads)


@kernel
def _rewire(seed: int, heads: Integers, moving: Integers, degrees: Integers) -> None:
    """Go round the ring once for each distance, as the paper does."""
    chance.start(seed)
    size = len(heads)
    for link in moving:
        place, node = divmod(link, size)
        while degrees[node] < size - 1:
            other = chance.below(size)
            if other != node and other not in heads[node] and node not in heads[other]:
                degrees[heads[node, place]] -= 1
                degrees[other] += 1
                heads[node, place] = other
                break
