"""Preferential attachment, of Barabási and Albert (1999)."""

from pydantic import Field

from topospectra.models import preference
from topospectra.models.base import USUAL_NODES, Links, Model, Nodes, Parameters, Random, Target


class BarabasiAlbert(Model):
    """From a clique, each new node links to m others, drawn in proportion to their degrees."""

    nodes: Nodes = USUAL_NODES
    m: float = Field(2, ge=1)
    """The links of a new node. A fraction is met by the two whole numbers around it."""

    def fit(self, target: Target) -> Parameters:
        return {"m": max(target.degree / 2, 1)}

    def check(self) -> None:
        preference.check_start(self.nodes, self.m)

    def links(self, rng: Random) -> Links:
        return preference.attach(rng, self.nodes, self.m, 0.0)
