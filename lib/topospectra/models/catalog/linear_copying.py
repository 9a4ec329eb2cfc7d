"""Copying with linear growth, of Kumar and others (2000)."""

from typing import ClassVar

from pydantic import Field

from topospectra.kernels import chance
from topospectra.kernels.jit import Integers, kernel
from topospectra.models import preference
from topospectra.models.base import (
    USUAL_NODES,
    Count,
    Links,
    Model,
    Nodes,
    Parameters,
    Random,
    Target,
)
from topospectra.models.web import as_arcs, from_clique, uniform_share


class LinearCopying(Model):
    """Each new page takes a prototype. Each of its links is uniform, or else the prototype's.

    The in-degrees' exponent is (2 - alpha) / (1 - alpha).
    """

    directed: ClassVar[bool] = True
    usual_degree: ClassVar[float | None] = 7
    nodes: Nodes = USUAL_NODES
    d: Count = 7
    """The links of a new page."""
    alpha: float = Field(0.09, gt=0, lt=1)
    """The chance that a link is uniform."""

    def fit(self, target: Target) -> Parameters:
        return {"d": max(round(target.degree), 1)} | uniform_share(target, "alpha")

    def check(self) -> None:
        preference.check_start(self.nodes, self.d)

    def links(self, rng: Random) -> Links:
        heads = from_clique(self.nodes, self.d)
        _grow(chance.seed_from(rng), self.alpha, heads)
        return as_arcs(heads)


@kernel
def _grow(seed: int, alpha: float, heads: Integers) -> None:
    chance.start(seed)
    for node in range(heads.shape[1] + 1, len(heads)):
        for place, copied in enumerate(heads[chance.below(node)]):
            heads[node, place] = chance.below(node) if chance.uniform() < alpha else copied
