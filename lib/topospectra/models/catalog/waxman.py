"""Waxman's first model (1988)."""

import numpy as np
import pyarrow as pa
from pydantic import Field

from topospectra.kernels.jit import Floats
from topospectra.models import plane
from topospectra.models.base import USUAL_NODES, Lengths, Model, Nodes, Parameters, Random, Target


class Waxman(Model):
    """Nodes lie in a square, and a link's chance is alpha * exp(-distance / (beta * diagonal))."""

    nodes: Nodes = USUAL_NODES
    alpha: float = Field(1, gt=0, le=1)
    """The chance of a link at distance 0."""
    beta: float = Field(0.2, gt=0, le=1)
    """The share of the diagonal over which the chance falls by e."""
    lengths: Lengths = False

    def fit(self, target: Target) -> Parameters:
        return {"alpha": target.degree / (target.nodes - 1) / plane.mean_chance(self._decay)}

    def links(self, rng: Random) -> pa.Table:
        return plane.by_distance(
            rng, self.nodes, lambda d: self.alpha * self._decay(d), self.lengths
        )

    def _decay(self, distances: Floats) -> Floats:
        return np.asarray(np.exp(-distances / (self.beta * plane.DIAGONAL)))
