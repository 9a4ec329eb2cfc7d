"""The hierarchical graph of Ravasz and Barabási (2003)."""

import math
from typing import ClassVar

import numpy as np
from pydantic import Field

from topospectra.models.base import Links, Model, Parameters, Random, Target
from topospectra.models.pairs import pair_count, pairs_at
from topospectra.models.replication import replicate


class RavaszBarabasi(Model):
    """From a clique of five, each step adds four copies and joins the centre to their rims."""

    usual_degree: ClassVar[float | None] = None
    levels: int = Field(1, ge=1, le=13)
    """With L levels there are 5^L nodes."""

    def fit(self, target: Target) -> Parameters:
        return {"levels": max(round(math.log(target.nodes, 5)), 1)}

    def links(self, rng: Random) -> Links:
        return replicate(pairs_at(np.arange(pair_count(5))), 5, np.arange(1, 5), 4, self.levels - 1)
