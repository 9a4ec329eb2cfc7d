"""The exponential method, of Zegura, Calvert and Donahoo (1997)."""

import numpy as np
import pyarrow as pa
from pydantic import Field

from topospectra.kernels.jit import Floats
from topospectra.models import plane
from topospectra.models.base import USUAL_NODES, Lengths, Model, Nodes, Parameters, Random, Target


class Exponential(Model):
    """In a square, a link's chance at distance d is alpha * exp(-d / (diagonal - d))."""

    nodes: Nodes = USUAL_NODES
    alpha: float = Field(1, gt=0, le=1)
    """The chance of a link at distance 0."""
    lengths: Lengths = False

    def fit(self, target: Target) -> Parameters:
        return {"alpha": target.degree / (target.nodes - 1) / plane.mean_chance(_decay)}

    def links(self, rng: Random) -> pa.Table:
        return plane.by_distance(rng, self.nodes, lambda d: self.alpha * _decay(d), self.lengths)


def _decay(distances: Floats) -> Floats:
    return np.asarray(np.exp(-distances / np.maximum(plane.DIAGONAL - distances, 1e-12)))
