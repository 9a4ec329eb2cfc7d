"""The copying model of Kleinberg, Kumar, Raghavan, Rajagopalan and Tomkins (1999)."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from topospectra.kernels import chance
from topospectra.kernels.jit import Integers, kernel
from topospectra.models import preference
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
from topospectra.models.web import as_arcs, from_clique, uniform_share


class Copying(Model):
    """Each new page links to k uniform pages, or copies its k links from uniform pages.

    Adding one page a step, as the source of its own links, is this project's choice.
    """

    directed: ClassVar[bool] = True
    usual_degree: ClassVar[float | None] = 7
    nodes: Nodes = USUAL_NODES
    k: Count = 7
    """The links of a new page."""
    beta: Chance = 0.1
    """The chance that they are uniform."""
    deletion: float = Field(0, ge=0, le=0.9)
    """The chance that a step also deletes a uniform page."""

    def fit(self, target: Target) -> Parameters:
        return {"k": max(round(target.degree), 1)} | uniform_share(target, "beta")

    def check(self) -> None:
        preference.check_start(self.nodes, self.k)

    def links(self, rng: Random) -> Links:
        first = self.k + 1
        # Before each lasting step come some in which a page is also deleted.
        lasting = np.cumsum(rng.geometric(1 - self.deletion, self.nodes - first)) - 1
        deletes = np.ones(lasting.max(initial=-1) + 1, bool)
        deletes[lasting] = False
        size = first + len(deletes)
        heads, alive, is_gone = from_clique(size, self.k), np.arange(size), np.zeros(size, bool)
        _grow(chance.seed_from(rng), self.beta, deletes, heads, alive, is_gone, np.full(size, -1))
        arcs = as_arcs(heads)
        return np.asarray((np.cumsum(~is_gone) - 1)[arcs[~is_gone[arcs].any(axis=1)]])


@kernel
def _grow(
    seed: int,
    beta: float,
    deletes: np.ndarray,
    heads: Integers,
    alive: Integers,
    is_gone: np.ndarray,
    marks: Integers,
) -> None:
    chance.start(seed)
    k = heads.shape[1]
    count = k + 1
    for node in range(k + 1, len(heads)):
        found = 0
        # After deletions there may be too little to copy, so the tries are limited.
        for _ in range(0 if chance.uniform() < beta else 100):
            for head in heads[alive[chance.below(count)]]:
                if found < k and marks[head] != node and not is_gone[head]:
                    marks[head], heads[node, found], found = node, head, found + 1
            if found == k:
                break
        while found < k:
            head = alive[chance.below(count)]
            if marks[head] != node:
                marks[head], heads[node, found], found = node, head, found + 1
        alive[count], count = node, count + 1
        if deletes[node - k - 1]:
            place, count = chance.below(count), count - 1
            is_gone[alive[place]], alive[place] = True, alive[count]
