"""The connected caveman graph, of Watts (1999)."""

import numpy as np
from pydantic import Field

from topospectra.models.base import Links, Model, Parameters, Random, Target
from topospectra.models.pairs import pair_count, pairs_at


class Caveman(Model):
    """Cliques on a ring. In each, one link is moved to reach the clique before."""

    caves: int = Field(2, ge=2)
    """The number of cliques."""
    size: int = Field(5, ge=3)
    """The nodes in each."""

    def fit(self, target: Target) -> Parameters:
        if not target.has_degree:
            return {"caves": max(round(target.nodes / self.size), 2)}
        size = max(round(target.degree) + 1, 3)
        return {"caves": max(round(target.nodes / size), 2), "size": size}

    def links(self, rng: Random) -> Links:
        cave = pairs_at(np.arange(pair_count(self.size)))
        cave[0] = (0, -1)
        links = np.add.outer(self.size * np.arange(self.caves), cave).reshape(-1, 2)
        return np.asarray(links % (self.caves * self.size))
