"""The small world of Newman and Watts (1999)."""

import numpy as np

from topospectra.errors import require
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
    clamp,
)


class NewmanWatts(Model):
    """A ring lattice with shortcuts added between uniform nodes. Nothing is removed."""

    nodes: Nodes = USUAL_NODES
    k: Count = 5
    """A node's neighbours on either side."""
    p: Chance = 0.1
    """The shortcuts for each link of the ring."""

    def fit(self, target: Target) -> Parameters:
        if not target.has_degree:
            return {}
        k = max(int(target.degree / 2), 1)
        return {"k": k, "p": clamp(target.degree / (2 * k) - 1, 0, 1)}

    def check(self) -> None:
        require(2 * self.k < self.nodes, f"k={self.k} needs over {2 * self.k} nodes")

    def links(self, rng: Random) -> Links:
        tails, steps = np.divmod(np.arange(self.nodes * self.k), self.k)
        ring = np.column_stack([tails, (tails + steps + 1) % self.nodes])
        shortcuts = rng.integers(self.nodes, size=(rng.binomial(len(ring), self.p), 2))
        return np.concatenate([ring, shortcuts])
