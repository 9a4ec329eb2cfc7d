"""Waxman's second model (1988)."""

import math

import numpy as np
import pyarrow as pa
from pydantic import Field

from topospectra.models.base import (
    USUAL_NODES,
    Lengths,
    Model,
    Nodes,
    Parameters,
    Random,
    Target,
    as_table,
)
from topospectra.models.pairs import pair_count, pairs_at, successes


class Waxman2(Model):
    """As waxman, but each pair's distance is uniform from 0 to 1, so that this is a G(n, p)."""

    nodes: Nodes = USUAL_NODES
    alpha: float = Field(1, gt=0, le=1)
    """The chance of a link at distance 0."""
    beta: float = Field(0.2, gt=0, le=1)
    """The distance over which the chance falls by e."""
    lengths: Lengths = False

    def fit(self, target: Target) -> Parameters:
        return {"alpha": target.degree / (target.nodes - 1) / (self.beta * self._mass)}

    def links(self, rng: Random) -> pa.Table:
        p = self.alpha * self.beta * self._mass
        links = pairs_at(successes(rng, pair_count(self.nodes), p))
        # Given a link, its distance is exponential, cut off at 1.
        distances = -self.beta * np.log1p(-self._mass * rng.random(len(links)))
        return as_table(links, distances if self.lengths else None)

    @property
    def _mass(self) -> float:
        return -math.expm1(-1 / self.beta)
