"""The locality method, of Zegura, Calvert and Donahoo (1997)."""

import numpy as np
import pyarrow as pa
from pydantic import Field

from topospectra.models import plane
from topospectra.models.base import (
    USUAL_NODES,
    Chance,
    Lengths,
    Model,
    Nodes,
    Parameters,
    Random,
    Target,
)

USUAL_NEAR_SHARE = 0.9


class Locality(Model):
    """Nodes lie in a unit square, with one chance of a link nearby and another further off."""

    nodes: Nodes = USUAL_NODES
    alpha: Chance = 1
    """The chance of a link within the radius."""
    beta: Chance = 0
    """The chance of a link beyond it."""
    radius: float = Field(0.25, ge=1e-6, le=1.4)
    """The distance that counts as near."""
    lengths: Lengths = False

    def fit(self, target: Target) -> Parameters:
        density = target.degree / (target.nodes - 1)
        near = plane.mean_chance(lambda d: d < self.radius)
        alpha = min(USUAL_NEAR_SHARE * density / near, 1)
        return {"alpha": alpha, "beta": min((density - alpha * near) / max(1 - near, 1e-9), 1)}

    def links(self, rng: Random) -> pa.Table:
        return plane.by_distance(
            rng,
            self.nodes,
            lambda d: np.where(d < self.radius, self.alpha, self.beta),
            self.lengths,
        )
