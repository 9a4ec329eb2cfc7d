"""The deterministic scale-free graph of Barabási, Ravasz and Vicsek (2001)."""

import math
from typing import ClassVar

import numpy as np
from pydantic import Field

from topospectra.models.base import Links, Model, Parameters, Random, Target
from topospectra.models.replication import replicate


class BarabasiRavaszVicsek(Model):
    """From one node, each step adds two copies and joins the root to their bottom nodes."""

    usual_degree: ClassVar[float | None] = None
    steps: int = Field(1, ge=1, le=19)
    """After t steps there are 3^t nodes."""

    def fit(self, target: Target) -> Parameters:
        return {"steps": max(round(math.log(target.nodes, 3)), 1)}

    def links(self, rng: Random) -> Links:
        return replicate(np.zeros((0, 2), np.int64), 1, np.array([0]), 2, self.steps)
