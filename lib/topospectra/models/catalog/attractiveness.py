"""Initial attractiveness, of Dorogovtsev, Mendes and Samukhin (2000)."""

from pydantic import Field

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


class Attractiveness(Model):
    """As barabasi-albert, but a node attracts by the links that it has received, plus a.

    The degrees' exponent is 2 + a / m.
    """

    nodes: Nodes = USUAL_NODES
    m: Count = 2
    """The links of a new node."""
    a: float = Field(1, ge=0.01)
    """The initial attractiveness."""

    def fit(self, target: Target) -> Parameters:
        m = max(round(target.degree / 2), 1)
        return {"m": m} | ({"a": max(m * (target.exponent - 2), 0.01)} if target.exponent else {})

    def check(self) -> None:
        preference.check_start(self.nodes, self.m)

    def links(self, rng: Random) -> Links:
        return preference.attach(rng, self.nodes, self.m, self.a - self.m)
