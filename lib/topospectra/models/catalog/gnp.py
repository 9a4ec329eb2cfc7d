"""G(n, p), of Gilbert (1959)."""

from topospectra.models.base import (
    USUAL_NODES,
    Chance,
    Links,
    Model,
    Nodes,
    Parameters,
    Random,
    Target,
)
from topospectra.models.pairs import pair_count, pairs_at, successes


class Gnp(Model):
    """Each pair of nodes is linked with the same chance."""

    nodes: Nodes = USUAL_NODES
    p: Chance = 0
    """The chance of each link."""

    def fit(self, target: Target) -> Parameters:
        return {"p": target.degree / (target.nodes - 1)}

    def links(self, rng: Random) -> Links:
        return pairs_at(successes(rng, pair_count(self.nodes), self.p))
