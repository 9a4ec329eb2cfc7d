"""The urn transfer model, of Levene, Fenner, Loizou and Wheeldon (2002)."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from topospectra.kernels import chance
from topospectra.kernels.jit import Integers, kernel
from topospectra.models.base import USUAL_NODES, Links, Model, Nodes, Parameters, Random, Target


class UrnTransfer(Model):
    """Each step adds a page with one in-link, or gives one to a page by its in-degree plus alpha.

    The in-degrees' exponent is 1 + (1 + alpha p) / (1 - p). The model says nothing of a link's
    source, which is uniform here.
    """

    directed: ClassVar[bool] = True
    usual_degree: ClassVar[float | None] = 8
    nodes: Nodes = USUAL_NODES
    p: float = Field(0.125, gt=0, lt=1)
    """The chance that a step adds a page: one over the mean in-degree."""
    alpha: float = Field(-0.37, ge=-0.999)
    """What is added to the in-degree."""

    def fit(self, target: Target) -> Parameters:
        p = min(1 / target.degree, 0.99)
        if not target.exponent:
            return {"p": p}
        return {"p": p, "alpha": max(((target.exponent - 1) * (1 - p) - 1) / p, -0.99)}

    def links(self, rng: Random) -> Links:
        births = np.append(0, np.cumsum(rng.geometric(self.p, self.nodes - 1)))
        heads = np.full(births[-1] + 1, -1)
        heads[births] = np.arange(self.nodes)
        _transfer(chance.seed_from(rng), self.alpha, heads, np.zeros(self.nodes, np.int64))
        # Sources among all pages, since the first few would have too few to choose from.
        tails = (heads + rng.integers(1, self.nodes, len(heads))) % self.nodes
        return np.column_stack([tails, heads])


@kernel
def _transfer(seed: int, alpha: float, heads: Integers, degrees: Integers) -> None:
    chance.start(seed)
    size = 0
    for step in range(len(heads)):
        if heads[step] < 0:
            heads[step] = chance.by_degree(heads, step, degrees, size, alpha)
        degrees[heads[step]] += 1
        size = max(size, heads[step] + 1)
