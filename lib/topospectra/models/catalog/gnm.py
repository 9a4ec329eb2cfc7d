"""G(n, m), of Erdős and Rényi (1959)."""

from topospectra.errors import require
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
from topospectra.models.pairs import pair_count, pairs_at, some_of


class Gnm(Model):
    """A uniform choice among the graphs with n nodes and m links."""

    nodes: Nodes = USUAL_NODES
    m: Count = 1
    """The number of links."""

    def fit(self, target: Target) -> Parameters:
        return {"m": round(target.nodes * target.degree / 2)}

    def check(self) -> None:
        most = pair_count(self.nodes)
        require(self.m <= most, f"{self.nodes:,} nodes have {most:,} pairs, not {self.m:,}")

    def links(self, rng: Random) -> Links:
        return pairs_at(some_of(rng, pair_count(self.nodes), self.m))
